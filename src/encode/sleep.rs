//! Steps whose successor need not be looked up, because the same level reaches it in another order.
//!
//! Let a state `s` be found by step `a` from `p`, and let `b < a` be enabled in `s`. If `b` can always go first, then
//! `b(s) = a(b(p))`, and `b(p)` is no deeper than `s`. There `a` is either taken, or skipped in favour of a still
//! later step, and that cannot go on for ever. So every state is found, at its true depth, whichever step is
//! remembered for `s`. This is a sleep set (Godefroid, 1996) that depends on the last step alone. It skips lookups
//! only: all transitions are still counted.

use std::collections::BTreeMap;

use super::counting::{get_increment, get_lower_bound};
use super::{Routine, System};
use crate::model::{Rule, Statement, Target, VarId};

/// The table is quadratic in the number of steps.
const MAX_STEP_COUNT: usize = 4096;
/// The `required` of a counter that the guard does not test.
const UNTESTED: i64 = i64::MIN / 2;

/// How a rule accesses one variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    /// Tests a lower bound and adds a constant.
    Counts {
        required: i64,
        increment: i64,
    },
    /// Assigns a constant, without reading.
    Sets(i32),
    Reads,
    Changes,
}

impl Access {
    /// Whether a rule with the access `second`, fired after one with this access, could have gone first to the same effect.
    fn commutes_with(self, second: Self) -> bool {
        match (self, second) {
            (
                Self::Counts { required, increment },
                Self::Counts { required: second_required, increment: second_increment },
            ) => {
                // The least value from which both fire in this order.
                let min_value = required.max(second_required - increment);
                (second_required == UNTESTED || min_value >= second_required)
                    && (required == UNTESTED || min_value + second_increment >= required)
            }
            (Self::Sets(first), Self::Sets(second)) => first == second,
            _ => !self.writes() && !second.writes(),
        }
    }

    fn writes(self) -> bool {
        !matches!(self, Self::Reads | Self::Counts { increment: 0, .. })
    }
}

/// For each step, the earlier steps that sleep in a state which it has found.
#[derive(Debug)]
pub struct SleepSets {
    rows: Vec<u64>,
    row_word_count: usize,
}

impl SleepSets {
    /// `None` where no step ever sleeps. `can_cut_off` is whether the layout admits a state that is cut off.
    pub(super) fn new(system: &System, steps: &[Option<Routine>], can_cut_off: bool) -> Option<Self> {
        // An automaton sees the order of steps, and a reduced search may not take the other order.
        if steps.len() > MAX_STEP_COUNT || system.observer().is_some() || !system.persistent_sets().is_empty() {
            return None;
        }
        // In a quotient, the step that found a state may be another one once its objects are renamed.
        if system.model().canonicaliser().is_some() {
            return None;
        }
        let row_word_count = steps.len().div_ceil(64);
        let mut classes = BTreeMap::<VarId, BTreeMap<Access, Vec<usize>>>::new();
        let cutoff_variables = Rule::new("").when(if can_cut_off { system.cutoff() } else { false.into() }).reads();
        let mut rows = Vec::new();
        let mut earlier_steps = vec![0; row_word_count];
        for (index, (step, routine)) in system.steps().iter().zip(steps).enumerate() {
            rows.extend_from_slice(&earlier_steps);
            let Some(routine) = routine else { continue };
            let accesses = classify_accesses(system.model().rule(step.rule), routine.can_fault_or_overflow());
            // The other order must not pass through a state that is not expanded.
            if !accesses.iter().any(|(variable, access)| access.writes() && cutoff_variables.contains(variable)) {
                earlier_steps[index / 64] |= 1 << (index % 64);
            }
            accesses.into_iter().for_each(|(variable, access)| {
                classes.entry(variable).or_default().entry(access).or_default().push(index)
            });
        }
        for classes in classes.values() {
            for (first, incoming_steps) in classes {
                let mut dependent_bits = vec![0u64; row_word_count];
                let dependent_steps =
                    classes.iter().filter(|(second, _)| !first.commutes_with(**second)).flat_map(|(_, steps)| steps);
                dependent_steps.for_each(|index| dependent_bits[index / 64] |= 1 << (index % 64));
                for incoming_step in incoming_steps {
                    rows[incoming_step * row_word_count..]
                        .iter_mut()
                        .zip(&dependent_bits)
                        .for_each(|(row, dependent_bits)| *row &= !dependent_bits);
                }
            }
        }
        rows.iter().any(|&row| row != 0).then_some(Self { rows, row_word_count })
    }

    /// The sleep sets of an inverse kernel, whose steps undo the steps of `system` at the sorted indices `forward_steps`.
    /// They are valid in any search order, over a complete state space with no fault and no cutoff.
    ///
    /// Let `s` be found by undoing `a` in `p`, and let `b < a` lead from `q` to `s`. If `a` can always go before `b`,
    /// then `a(q)` is found by undoing `b` in `p`, and `q` by undoing `a` there.
    pub(super) fn for_inverse(system: &System, forward_steps: &[usize]) -> Option<Self> {
        if forward_steps.len() > MAX_STEP_COUNT {
            return None;
        }
        let row_word_count = forward_steps.len().div_ceil(64);
        let mut rows = vec![0; forward_steps.len() * row_word_count];
        let mut steps_by_access = BTreeMap::<VarId, BTreeMap<Access, Vec<usize>>>::new();
        for (index, &forward_step) in forward_steps.iter().enumerate() {
            let earlier_count = forward_steps.partition_point(|&other| other < forward_step);
            rows[index * row_word_count..][..earlier_count / 64].fill(u64::MAX);
            rows[index * row_word_count + earlier_count / 64] = (1 << (earlier_count % 64)) - 1;
            for (variable, access) in classify_accesses(system.model().rule(system.steps()[forward_step].rule), false) {
                steps_by_access.entry(variable).or_default().entry(access).or_default().push(index);
            }
        }
        for steps_by_access in steps_by_access.values() {
            for (&second, second_steps) in steps_by_access {
                let mut dependent = vec![0u64; row_word_count];
                let first_steps = steps_by_access.iter().filter(|(first, _)| !first.commutes_with(second));
                first_steps.flat_map(|(_, steps)| steps).for_each(|index| dependent[index / 64] |= 1 << (index % 64));
                for step in second_steps {
                    rows[step * row_word_count..]
                        .iter_mut()
                        .zip(&dependent)
                        .for_each(|(row, dependent)| *row &= !dependent);
                }
            }
        }
        rows.iter().any(|&row| row != 0).then_some(Self { rows, row_word_count })
    }

    /// The number of words in a row.
    pub fn row_word_count(&self) -> usize {
        self.row_word_count
    }

    /// 64 of the bits in the row of `step`. The row of step 0 is empty, so it suits a state of unknown origin.
    #[inline(always)]
    pub fn get_word(&self, step: usize, word: usize) -> u64 {
        self.rows[step * self.row_word_count + word]
    }
}

/// With `may_fault`, additions count as any other change, since their order decides where a range is left.
fn classify_accesses(rule: &Rule, may_fault: bool) -> BTreeMap<VarId, Access> {
    let mut accesses = BTreeMap::new();
    let mut residual = Rule::default();
    for conjunct in &rule.guard {
        match get_lower_bound(conjunct) {
            Some((variable, required)) if !may_fault && !accesses.contains_key(&variable) => {
                _ = accesses.insert(variable, Access::Counts { required, increment: 0 })
            }
            _ => residual.guard.push(conjunct.clone()),
        }
    }
    for statement in &rule.effect {
        let simple_access = match statement {
            Statement::Assign(Target::Var(variable), value) => {
                match (accesses.get(variable), value.as_const(), get_increment(*variable, value)) {
                    (None, Some(constant), _) => Some((*variable, Access::Sets(constant))),
                    (None, _, Some(increment)) if !may_fault => {
                        Some((*variable, Access::Counts { required: UNTESTED, increment }))
                    }
                    (Some(&Access::Counts { required, increment }), _, Some(extra_increment)) => {
                        Some((*variable, Access::Counts { required, increment: increment + extra_increment }))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        match simple_access {
            Some((variable, access)) => _ = accesses.insert(variable, access),
            None => residual.effect.push(statement.clone()),
        }
    }
    for variable in residual.reads() {
        accesses
            .entry(variable)
            .and_modify(|access| *access = if access.writes() { Access::Changes } else { Access::Reads })
            .or_insert(Access::Reads);
    }
    accesses.extend(residual.writes().into_iter().map(|variable| (variable, Access::Changes)));
    accesses
}
