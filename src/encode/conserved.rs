//! The ranges that invariants prove, for uses that cannot widen an estimate later as a search does.

use std::collections::BTreeMap;

use super::interval::Interval;
use super::invariants::{Counters, Row};
use super::{System, ValueRanges};
use crate::model::{Model, Statement, Target, VarId};

const MAX_SUM_COUNT: usize = 2000;
const MAX_EFFORT: usize = 10_000_000;

/// Each variable's declared range, narrowed where a sum of counters never increases.
pub(crate) fn conserved_ranges(model: &Model) -> Vec<Interval> {
    let mut ranges: Vec<Interval> = model.variables().iter().map(|variable| (&variable.range).into()).collect();
    let mut is_indexed = vec![false; ranges.len()];
    for rule in model.rules() {
        rule.visit_statements(&mut |statement| {
            if let Statement::Assign(Target::Element(array, _), _) = statement {
                is_indexed[array.first.index()..][..array.length()].fill(true);
            }
        });
    }
    let system = System::new(model.clone(), Vec::new());
    let counters = Counters::new(&system, |variable| is_indexed[variable.index()]);
    let mut limit_range =
        |variable: VarId, maximum: i64| ranges[variable.index()].high = ranges[variable.index()].high.min(maximum);
    let groups = counters.find_exclusive_groups(&ValueRanges::from_initial_values(&system));
    groups.iter().flat_map(|group| &group.members).for_each(|&member| limit_range(member, 1));
    for Row { weights, .. } in find_non_increasing_sums(counters.iter_rows().take(MAX_SUM_COUNT).collect()) {
        let total: i128 = weights
            .iter()
            .map(|(&variable, &weight)| i128::from(weight) * i128::from(model.variable(variable).initial))
            .sum();
        weights.into_iter().for_each(|(variable, weight)| {
            limit_range(variable, (total / i128::from(weight)).try_into().unwrap_or(i64::MAX))
        });
    }
    ranges
}

/// Farkas's algorithm: rule by rule, each sum that increases is balanced by each that decreases. It may miss some.
fn find_non_increasing_sums(mut sums: Vec<Row>) -> Vec<Row> {
    let mut effort = 0;
    while effort < MAX_EFFORT {
        // For each rule, how many sums it decreases and how many it increases.
        let mut sign_counts = BTreeMap::<usize, [usize; 2]>::new();
        for (&rule, &amount) in sums.iter().flat_map(|sum| &sum.changes) {
            sign_counts.entry(rule).or_default()[usize::from(amount > 0)] += 1;
            effort += 1;
        }
        let increasing_rules = sign_counts.into_iter().filter(|(_, [_, increasing])| *increasing > 0);
        let Some((rule, _)) = increasing_rules.min_by_key(|(_, [decreasing, increasing])| decreasing * increasing)
        else {
            break;
        };
        let increasing_sums: Vec<_> =
            sums.extract_if(.., |sum| sum.changes.get(&rule).is_some_and(|&amount| amount > 0)).collect();
        let decreasing_sums: Vec<_> = sums.extract_if(.., |sum| sum.changes.contains_key(&rule)).collect();
        let pairs = decreasing_sums
            .iter()
            .flat_map(|decreasing| increasing_sums.iter().map(move |increasing| (decreasing, increasing)))
            .take(4 * MAX_SUM_COUNT);
        let mut balanced: Vec<_> =
            pairs.filter_map(|(decreasing, increasing)| decreasing.clone().cancel(increasing, rule)).collect();
        balanced.sort_by_key(|sum| sum.weights.len());
        let mut signatures = Vec::from_iter(sums.iter().map(compute_signature));
        for sum in balanced {
            effort += sums.len();
            let signature = compute_signature(&sum);
            let is_subset = |(other, bits): (&Row, &[u64; 4])| {
                bits.iter().zip(signature).all(|(other_bits, own_bits)| other_bits & !own_bits == 0)
                    && other.weights.keys().all(|variable| sum.weights.contains_key(variable))
            };
            if sums.len() < MAX_SUM_COUNT && !sums.iter().zip(&signatures).any(is_subset) {
                sums.push(sum);
                signatures.push(signature);
            }
        }
    }
    sums.retain(|sum| sum.changes.values().all(|&amount| amount < 0));
    sums
}

/// A Bloom filter of the counters in `sum`, which refutes most subset tests.
fn compute_signature(sum: &Row) -> [u64; 4] {
    let mut bits = [0; 4];
    sum.weights.keys().for_each(|variable| bits[variable.index() / 64 % 4] |= 1 << (variable.index() % 64));
    bits
}
