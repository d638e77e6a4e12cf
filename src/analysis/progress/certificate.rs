//! Conditions on single states that prove, if no reachable state meets them, that a goal stays reachable.
//!
//! Steps that decrease a ranking function cannot repeat for ever in a finite state space. So if each state outside the
//! goal takes one of them, every state reaches the goal.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::effects::StepEffect;
use super::guards::GuardIndex;
use super::ranking::find_decreasing_steps;
use crate::encode::System;
use crate::model::Expr;

/// The most terms in a probe. A larger one would cost more to compile than the sweeps that it spares.
const MAX_PROBE_TERMS: usize = 16_384;

/// The steps of a system, classified by a ranking function.
pub struct ProgressCertificate {
    effects: Vec<Option<StepEffect>>,
    is_decreasing: Vec<bool>,
    /// The system's persistent sets, and last the steps that are in none.
    step_sets: Vec<Vec<usize>>,
    cutoff: Expr,
}

impl ProgressCertificate {
    /// `None` for a quotient, whose steps also permute the variables.
    pub fn new(system: &System) -> Option<Self> {
        let model = system.model();
        if model.canonicaliser().is_some() {
            return None;
        }
        let effects = StepEffect::compute_all(model);
        let is_decreasing = find_decreasing_steps(&effects, model.variables().len());
        let mut step_sets = system.persistent_sets().to_vec();
        let mut is_in_set = vec![false; effects.len()];
        step_sets.iter().flatten().for_each(|&step| is_in_set[step] = true);
        step_sets.push((0..effects.len()).filter(|&step| !is_in_set[step]).collect());
        Some(Self { effects, is_decreasing, step_sets, cutoff: system.cutoff() })
    }

    /// A condition that is true at least in the states outside `goal` where the search takes some step but no
    /// decreasing one. It is often constant false. `None` if it would be too large.
    pub fn build_livelock_condition(&self, goal: &Expr) -> Option<Expr> {
        let (_, persistent_sets) = self.step_sets.split_last()?;
        let mut cases = Vec::new();
        for (set_index, steps) in self.step_sets.iter().enumerate() {
            let mut progress_guards = self.collect_guards(steps, |step| self.is_decreasing[step]);
            // The last set is taken only where no step of a persistent set is enabled.
            if set_index == persistent_sets.len() {
                progress_guards.extend(persistent_sets.iter().flat_map(|steps| self.collect_guards(steps, |_| true)));
            }
            let index: GuardIndex = progress_guards.iter().copied().collect();
            let mut other_guards = self.collect_guards(steps, |step| !self.is_decreasing[step]);
            other_guards.retain(|guard| !index.is_implied_by(guard));
            if !other_guards.is_empty() {
                let is_other_enabled = Expr::any(other_guards.into_iter().cloned());
                cases.push(negate_all(progress_guards).and(is_other_enabled));
            }
        }
        if cases.is_empty() { Some(false.into()) } else { self.restrict_to_non_goal(Expr::any(cases), goal) }
    }

    /// A condition that is true in the states outside `goal` that enable no decreasing step, deadlocks included. `None`
    /// if it would be too large, or if the search is reduced.
    pub fn build_stall_condition(&self, goal: &Expr) -> Option<Expr> {
        let [steps] = &self.step_sets[..] else { return None };
        self.restrict_to_non_goal(negate_all(self.collect_guards(steps, |step| self.is_decreasing[step])), goal)
    }

    fn collect_guards(&self, steps: &[usize], is_selected: impl Fn(usize) -> bool) -> IndexSet<&Expr, FxBuildHasher> {
        let effects = steps.iter().filter(|&&step| is_selected(step)).filter_map(|&step| self.effects[step].as_ref());
        effects.map(|effect| &effect.guard).collect()
    }

    /// `condition`, in the states that are neither in `goal` nor cut off. `None` if it is too large.
    fn restrict_to_non_goal(&self, condition: Expr, goal: &Expr) -> Option<Expr> {
        // Guards are not evaluated in a state that is cut off, so their faults must not be raised there.
        let condition = Expr::all([!self.cutoff.clone(), condition, !goal.clone()]);
        let mut term_count = 0;
        condition.visit(&mut |_| term_count += 1);
        (term_count <= MAX_PROBE_TERMS).then_some(condition)
    }
}

fn negate_all<'a>(guards: impl IntoIterator<Item = &'a Expr>) -> Expr {
    Expr::all(guards.into_iter().map(|guard| !guard.clone()))
}
