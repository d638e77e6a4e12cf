//! Steps that no fair cycle can even enable.
//!
//! A step is *transient* if it decreases a weighted sum of variables that no step of a cycle increases. Under strong
//! fairness, no fair cycle enables a group of transient steps. So it takes no step whose guard implies one of theirs,
//! which makes more steps transient.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::effects::StepEffect;
use super::guards::GuardIndex;
use super::postcondition::falsifies;
use super::simplex::maximize_negative_rows;
use crate::analysis::fairness::FairnessGroups;
use crate::model::{Expr, Fairness, Model, Node, VarId};

/// The most rounds of elimination. Each settles one more level of nested loops.
const MAX_ROUNDS: usize = 16;
/// The operations that all linear programs may take: a constant, and some for each state of the search.
const BASE_SOLVER_BUDGET: u64 = 100_000;
const SOLVER_BUDGET_PER_STATE: u64 = 32;
/// The factors by which the solver's weights are scaled, in the hope of making them integers.
const WEIGHT_SCALES: [f64; 3] = [1.0, 840.0, 1_000_000.0];

/// A sparse vector of upper bounds on the changes of variables.
type Changes = Vec<(VarId, i64)>;

/// What static analysis knows of the fair cycles on which a condition stays true.
pub struct Transience {
    /// For each step, whether no such cycle has a state that enables it.
    pub is_never_enabled: Vec<bool>,
}

impl Transience {
    /// The analysis takes time in proportion to `state_count`, the size of the search that it serves.
    pub fn new(model: &Model, groups: &FairnessGroups, invariant: &Expr, state_count: u64) -> Self {
        let steps: Vec<_> = model.steps().collect();
        let mut is_never_enabled = vec![false; steps.len()];
        if model.canonicaliser().is_some() {
            return Self { is_never_enabled };
        }
        let effects = StepEffect::compute_all(model);
        let all_steps = effects.iter().enumerate().filter_map(|(index, effect)| Some((index, effect.as_ref()?)));
        let mut recurrent: Vec<_> =
            all_steps.clone().filter(|&(index, _)| !falsifies(model, steps[index], invariant)).collect();
        let mut solver_budget = BASE_SOLVER_BUDGET + SOLVER_BUDGET_PER_STATE * state_count;
        for _ in 0..MAX_ROUNDS {
            remove_unreplenished(&mut recurrent, model.variables().len());
            remove_linearly_ranked(&mut recurrent, &mut solver_budget);
            let mut may_fire = vec![false; groups.count as usize];
            let recurrent_groups = recurrent.iter().filter_map(|&(index, _)| groups.get_group(Some(index)));
            recurrent_groups.for_each(|group| may_fire[group as usize] = true);
            // Under weak fairness a step counts only if it stays enabled, as it does when its guard cannot change.
            let recurrent_rules: BTreeSet<_> = recurrent
                .iter()
                .filter(|_| groups.fairness == Fairness::Weak)
                .map(|&(index, _)| steps[index].rule)
                .collect();
            let written: BTreeSet<_> = recurrent_rules.into_iter().flat_map(|rule| model.rule(rule).writes()).collect();
            let mut forbidden_guards = GuardIndex::default();
            for (index, effect) in all_steps.clone() {
                let is_starved = groups.get_group(Some(index)).is_some_and(|group| !may_fire[group as usize]);
                if is_starved && !reads_any(&effect.guard, &written) {
                    is_never_enabled[index] = true;
                    forbidden_guards.insert(&effect.guard);
                }
            }
            let previous_count = recurrent.len();
            recurrent.retain(|(_, effect)| !forbidden_guards.is_implied_by(&effect.guard));
            if recurrent.len() == previous_count {
                break;
            }
        }
        Self { is_never_enabled }
    }
}

fn reads_any(expr: &Expr, variables: &BTreeSet<VarId>) -> bool {
    let mut is_read = false;
    expr.visit(&mut |part| match part.node() {
        Node::Var(variable) => is_read |= variables.contains(variable),
        Node::Element(array, _) => is_read |= array.elements().any(|element| variables.contains(&element)),
        _ => {}
    });
    is_read
}

/// Repeatedly removes the steps that decrease a variable which none of `steps` increases. It takes linear time.
fn remove_unreplenished(steps: &mut Vec<(usize, &StepEffect)>, variable_count: usize) {
    let mut producer_counts = vec![0usize; variable_count];
    let mut consumers = vec![Vec::new(); variable_count];
    // For each decreased set, its step's position in `steps` and the number of its variables that have a producer.
    let mut sets = Vec::new();
    for (position, (_, effect)) in steps.iter().enumerate() {
        effect.iter_increased().for_each(|variable| producer_counts[variable.index()] += 1);
        for set in effect.iter_decreased_sets() {
            set.iter().for_each(|variable| consumers[variable.index()].push(sets.len()));
            sets.push((position, set.len()));
        }
    }
    let mut is_removed = vec![false; steps.len()];
    let mut exhausted: Vec<_> = (0..variable_count).filter(|&variable| producer_counts[variable] == 0).collect();
    while let Some(variable) = exhausted.pop() {
        for &set in &consumers[variable] {
            let (position, replenished_count) = &mut sets[set];
            *replenished_count -= 1;
            if *replenished_count == 0 && !std::mem::replace(&mut is_removed[*position], true) {
                for output in steps[*position].1.iter_increased() {
                    producer_counts[output.index()] -= 1;
                    exhausted.extend((producer_counts[output.index()] == 0).then_some(output.index()));
                }
            }
        }
    }
    let mut is_removed = is_removed.into_iter();
    steps.retain(|_| is_removed.next() == Some(false));
}

/// Removes the steps that decrease a weighted sum which none of `steps` increases.
fn remove_linearly_ranked(steps: &mut Vec<(usize, &StepEffect)>, budget: &mut u64) {
    let constraints: IndexSet<_, FxBuildHasher> = steps.iter().flat_map(|(_, effect)| iter_cases(effect)).collect();
    let mut variables = IndexSet::<_, FxBuildHasher>::default();
    let mut to_entry = |&(variable, change): &(VarId, i64)| (variables.insert_full(variable).0, change as f64);
    let rows: Vec<_> = constraints.iter().map(|changes| changes.iter().map(&mut to_entry).collect()).collect();
    let Some(real_weights) = maximize_negative_rows(&rows, variables.len(), budget) else { return };
    for scale in WEIGHT_SCALES {
        let to_integer = |weight: &f64| (weight * scale).round().clamp(0.0, f64::from(u32::MAX)) as i128;
        let weights: FxHashMap<_, _> = variables.iter().copied().zip(real_weights.iter().map(to_integer)).collect();
        let weigh = |changes: &Changes| -> i128 {
            changes.iter().map(|(variable, change)| weights[variable] * i128::from(*change)).sum()
        };
        // The solver rounds, so only this exact check is trusted.
        if constraints.iter().all(|changes| weigh(changes) <= 0) {
            steps.retain(|(_, effect)| iter_cases(effect).any(|changes| weigh(&changes) == 0));
            return;
        }
    }
}

/// Vectors of which at least one bounds the changes of each firing of the step.
fn iter_cases(effect: &StepEffect) -> impl Iterator<Item = Changes> {
    let decreased = effect.decreases_one_of.iter().map(|&variable| Some((variable, -1)));
    let cases = decreased.chain(effect.decreases_one_of.is_empty().then_some(None));
    cases.map(|extra_change| effect.max_changes.iter().copied().chain(extra_change).collect())
}
