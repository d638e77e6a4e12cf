//! Invariants that follow from how rules add to counters. Unlike value ranges they are proven, and need no check.

use std::collections::BTreeMap;

use super::counting::{get_increment, get_lower_bound};
use super::{System, ValueRanges};
use crate::model::{Statement, Target, VarId};

/// Elimination is cubic, so it takes only this many counters.
const MAX_COUNTER_COUNT: usize = 400;
/// How deep the search for an exclusive group recurses.
const MAX_SEARCH_DEPTH: usize = 400;

/// A variable that is `constant` plus a weighted sum of others, and so need not be stored.
#[derive(Clone, Debug)]
pub(super) struct Derived {
    pub constant: i32,
    pub terms: Vec<(i32, VarId)>,
}

/// Flags of which at most one is set, and which can therefore share a field.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub members: Vec<VarId>,
    /// Whether one is always set.
    pub is_never_empty: bool,
}

/// What rules do to a variable that starts at zero or above, stays there, and is only counted or cleared.
#[derive(Clone, Default)]
struct Counter {
    /// By rule, the most that it adds.
    changes: BTreeMap<usize, i64>,
    /// Whether every rule adds exactly that, in one statement, and tests that the result is not negative.
    is_exact: bool,
}

pub(super) struct Counters<'a> {
    system: &'a System,
    counters: Vec<Option<Counter>>,
    rule_count: usize,
}

impl<'a> Counters<'a> {
    /// Excludes the variables for which `is_array_element` returns true.
    pub fn new(system: &'a System, is_array_element: impl Fn(VarId) -> bool) -> Self {
        let variables = (0..).map(VarId).zip(system.model().variables());
        let is_renamed = system.model().canonicaliser().is_some();
        let is_candidate = |variable_id, range: &std::ops::RangeInclusive<i32>| {
            *range.start() == 0 && !is_array_element(variable_id) && !is_renamed
        };
        let create_counter = || Counter { is_exact: true, ..Counter::default() };
        let mut counters: Vec<_> = variables
            .map(|(variable_id, variable)| is_candidate(variable_id, &variable.range).then(create_counter))
            .collect();
        system.observer().into_iter().for_each(|observer| counters[observer.variable.index()] = None);
        for (rule_index, rule) in system.rules().enumerate() {
            let lower_bounds: BTreeMap<_, _> = rule.guard.iter().filter_map(get_lower_bound).collect();
            for top_level in &rule.effect {
                top_level.visit(&mut |statement| {
                    let Statement::Assign(Target::Var(variable), value) = statement else { return };
                    let Some(counter) = &mut counters[variable.index()] else { return };
                    match get_increment(*variable, value) {
                        Some(amount) if std::ptr::eq(statement, top_level) => {
                            let is_covered = amount + lower_bounds.get(variable).copied().unwrap_or(0).max(0) >= 0;
                            counter.is_exact &= is_covered && !counter.changes.contains_key(&rule_index);
                            *counter.changes.entry(rule_index).or_default() += amount;
                        }
                        Some(..=0) => counter.is_exact = false,
                        _ if value.as_const() == Some(0) => counter.is_exact = false,
                        _ => counters[variable.index()] = None,
                    }
                });
            }
        }
        Self { system, counters, rule_count: system.rules().count() }
    }

    fn get_initial(&self, variable: VarId) -> i64 {
        self.system.model().variable(variable).initial.into()
    }

    fn iter_changing(&self) -> impl Iterator<Item = (VarId, &Counter)> {
        let counters = (0..)
            .map(VarId)
            .zip(&self.counters)
            .filter_map(|(variable_id, counter)| Some((variable_id, counter.as_ref()?)));
        counters.filter(|(_, counter)| !counter.changes.is_empty())
    }

    /// Each counter that changes, by itself. A rule adds no more than its row says.
    pub fn iter_rows(&self) -> impl Iterator<Item = Row> {
        self.iter_changing().map(|(variable_id, counter)| Row::new(variable_id, counter))
    }

    /// Disjoint groups, each within a set of counters whose sum starts at one or less and never increases.
    pub fn find_exclusive_groups(&self, value_ranges: &ValueRanges) -> Vec<Group> {
        let is_flag = |variable_id: VarId| value_ranges.0[variable_id.index()].is_flag();
        let flags: Vec<_> = self
            .iter_changing()
            .map(|(variable_id, _)| variable_id)
            .filter(|&variable_id| is_flag(variable_id))
            .collect();
        let mut search = GroupSearch::new(self, &flags);
        // Starting from the marked flags gives whole processes, not parts of them.
        let (marked, unmarked): (Vec<VarId>, Vec<_>) =
            flags.iter().partition(|&&variable_id| self.get_initial(variable_id) > 0);
        marked.into_iter().chain(unmarked).filter_map(|seed| search.find_group(seed)).collect()
    }

    /// Those of `candidates` that the ones before them determine.
    pub fn find_derived(&self, candidates: impl Iterator<Item = VarId>) -> Vec<(VarId, Derived)> {
        let get_exact_counter = |variable_id: VarId| {
            Some((
                variable_id,
                self.counters[variable_id.index()]
                    .as_ref()
                    .filter(|counter| counter.is_exact && !counter.changes.is_empty())?,
            ))
        };
        let mut basis = Vec::<Row>::new();
        let mut derived = Vec::new();
        for (variable_id, counter) in candidates.filter_map(get_exact_counter).take(MAX_COUNTER_COUNT) {
            let Some(row) = basis.iter().try_fold(Row::new(variable_id, counter), Row::eliminate) else { continue };
            if row.changes.is_empty() {
                derived.extend(self.solve_for(variable_id, &row.weights).map(|solution| (variable_id, solution)));
            } else {
                basis.push(row);
            }
        }
        derived
    }

    /// `variable`, from a sum with these weights that never changes.
    fn solve_for(&self, variable: VarId, weights: &BTreeMap<VarId, i64>) -> Option<Derived> {
        let sign = Some(weights[&variable]).filter(|weight| weight.abs() == 1)?;
        let total = weights.iter().try_fold(0i64, |sum, (&variable_id, weight)| {
            sum.checked_add(weight.checked_mul(self.get_initial(variable_id))?)
        })?;
        let others = weights.iter().filter(|&(&variable_id, _)| variable_id != variable);
        let terms = others
            .map(|(&variable_id, weight)| Some((i32::try_from(weight.checked_mul(-sign)?).ok()?, variable_id)))
            .collect::<Option<_>>()?;
        Some(Derived { constant: total.checked_mul(sign)?.try_into().ok()?, terms })
    }
}

/// A weighted sum of counters, and what each rule adds to it.
#[derive(Clone)]
pub(super) struct Row {
    pub changes: BTreeMap<usize, i64>,
    pub weights: BTreeMap<VarId, i64>,
}

impl Row {
    fn new(variable_id: VarId, counter: &Counter) -> Self {
        let changes = counter.changes.iter().map(|(&rule, &amount)| (rule, amount)).filter(|&(_, amount)| amount != 0);
        Self { changes: changes.collect(), weights: [(variable_id, 1)].into() }
    }

    /// This row, with no change by the first rule that changes `other`. `None` if the numbers grow too large.
    fn eliminate(self, other: &Self) -> Option<Self> {
        self.cancel(other, *other.changes.first_key_value()?.0)
    }

    /// Likewise for `rule`, which changes `other`.
    pub fn cancel(mut self, other: &Self, rule: usize) -> Option<Self> {
        let Some(&own_change) = self.changes.get(&rule) else { return Some(self) };
        let other_change = other.changes[&rule];
        subtract_scaled(&mut self.changes, other_change, &other.changes, own_change)?;
        subtract_scaled(&mut self.weights, other_change, &other.weights, own_change)?;
        let divisor = self.weights.values().try_fold(0, |divisor, weight| Some(gcd(divisor, weight.checked_abs()?)))?;
        self.changes.values_mut().chain(self.weights.values_mut()).for_each(|value| *value /= divisor);
        Some(self)
    }
}

/// `own * own_factor - other_terms * other_factor`.
fn subtract_scaled<K: Ord + Copy>(
    own: &mut BTreeMap<K, i64>,
    own_factor: i64,
    other_terms: &BTreeMap<K, i64>,
    other_factor: i64,
) -> Option<()> {
    for value in own.values_mut() {
        *value = value.checked_mul(own_factor)?;
    }
    for (&key, value) in other_terms {
        let entry = own.entry(key).or_default();
        *entry = entry.checked_sub(value.checked_mul(other_factor)?)?;
    }
    own.retain(|_, value| *value != 0);
    Some(())
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A backtracking search for sets of flags whose sum never increases.
struct GroupSearch<'a> {
    counters: &'a Counters<'a>,
    /// By rule, the flags that it changes and by how much.
    changed_flags: Vec<Vec<(VarId, i64)>>,
    is_grouped: Vec<bool>,
    /// The current set, its initial sum, and what each rule adds to that sum.
    chosen: Vec<VarId>,
    is_chosen: Vec<bool>,
    token_count: i64,
    net_changes: Vec<i64>,
    remaining_effort: usize,
}

impl<'a> GroupSearch<'a> {
    fn new(counters: &'a Counters<'a>, flags: &[VarId]) -> Self {
        let unset = vec![false; counters.counters.len()];
        let changed_flags = vec![Vec::new(); counters.rule_count];
        let net_changes = vec![0; counters.rule_count];
        let mut search = Self {
            counters,
            changed_flags,
            is_grouped: unset.clone(),
            chosen: Vec::new(),
            is_chosen: unset,
            token_count: 0,
            net_changes,
            remaining_effort: 20_000,
        };
        for &flag in flags {
            for (rule, amount) in search.get_changes(flag) {
                search.changed_flags[rule].push((flag, amount));
                search.remaining_effort += 200;
            }
        }
        search
    }

    fn get_changes(&self, flag: VarId) -> impl Iterator<Item = (usize, i64)> + use<'a> {
        self.counters.counters[flag.index()]
            .iter()
            .flat_map(|counter| &counter.changes)
            .map(|(&rule, &amount)| (rule, amount))
    }

    fn update_sums(&mut self, flag: VarId, sign: i64) {
        self.is_chosen[flag.index()] = sign > 0;
        self.token_count += sign * self.counters.get_initial(flag);
        for (rule, amount) in self.get_changes(flag) {
            self.net_changes[rule] += sign * amount;
            self.remaining_effort = self.remaining_effort.saturating_sub(1);
        }
    }

    fn backtrack_to(&mut self, length: usize) {
        self.chosen.split_off(length).into_iter().for_each(|flag| self.update_sums(flag, -1));
    }

    /// The flags that could balance `rule`, which changes `neighbour`: new and nearby ones first.
    fn list_candidates(&mut self, rule: usize, neighbour: VarId) -> Vec<VarId> {
        self.remaining_effort = self.remaining_effort.saturating_sub(self.changed_flags[rule].len());
        let balances_rule =
            |&&(flag, amount): &&(VarId, i64)| amount * self.net_changes[rule] < 0 && !self.is_chosen[flag.index()];
        let mut flags: Vec<_> = self.changed_flags[rule].iter().filter(balances_rule).map(|&(flag, _)| flag).collect();
        flags.sort_by_key(|flag| (self.is_grouped[flag.index()], flag.0.abs_diff(neighbour.0)));
        flags
    }

    /// Adds `flag`, and whatever keeps the rules that change the flags from `checked_count` on from increasing the sum.
    fn add_flag(&mut self, flag: VarId, checked_count: usize, remaining_attempts: &mut usize, depth: usize) -> bool {
        let previous_length = self.chosen.len();
        self.chosen.push(flag);
        self.update_sums(flag, 1);
        if self.token_count <= 1 && depth < MAX_SEARCH_DEPTH && self.remaining_effort > 0 {
            let find_increasing_rule = |index: usize| {
                self.get_changes(self.chosen[index])
                    .find(|&(rule, _)| self.net_changes[rule] > 0)
                    .map(|(rule, _)| (index, rule))
            };
            let Some((index, rule)) = (checked_count..self.chosen.len()).find_map(find_increasing_rule) else {
                return true;
            };
            for other in self.list_candidates(rule, self.chosen[index]) {
                if self.add_flag(other, index, remaining_attempts, depth + 1) {
                    return true;
                }
                *remaining_attempts = remaining_attempts.saturating_sub(1);
                if *remaining_attempts == 0 {
                    break;
                }
            }
        }
        self.backtrack_to(previous_length);
        false
    }

    fn try_add_flag(&mut self, flag: VarId) -> bool {
        self.add_flag(flag, self.chosen.len(), &mut 200, 0)
    }

    fn find_group(&mut self, seed: VarId) -> Option<Group> {
        if self.is_grouped[seed.index()] || !self.try_add_flag(seed) {
            return None;
        }
        // Follow the token wherever it leaves the set.
        let mut next = 0;
        while let Some(&flag) = self.chosen.get(next) {
            for (rule, _) in self.get_changes(flag) {
                if self.net_changes[rule] < 0 {
                    self.list_candidates(rule, flag)
                        .into_iter()
                        .any(|other| !self.is_grouped[other.index()] && self.try_add_flag(other));
                }
            }
            next += 1;
        }
        let mut members: Vec<_> = self.chosen.iter().copied().filter(|flag| !self.is_grouped[flag.index()]).collect();
        let is_exact =
            |flag: &VarId| self.counters.counters[flag.index()].as_ref().is_some_and(|counter| counter.is_exact);
        let is_balanced = members
            .iter()
            .all(|flag| is_exact(flag) && self.get_changes(*flag).all(|(rule, _)| self.net_changes[rule] == 0));
        let is_never_empty = self.token_count == 1 && is_balanced && members.len() == self.chosen.len();
        self.backtrack_to(0);
        members.sort_unstable();
        let saves_bits = members.len() + usize::from(is_never_empty) > 2;
        members.iter().for_each(|flag| self.is_grouped[flag.index()] = saves_bits);
        saves_bits.then_some(Group { members, is_never_empty })
    }
}
