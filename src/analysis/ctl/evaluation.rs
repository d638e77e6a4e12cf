//! Evaluates plans in the bits of the marks. Each has a window of bits, so that one sweep serves several.

use std::collections::VecDeque;

use super::compiler::{Conditions, Propagation, Stage, compile_plan};
use super::fair_path::find_fair_segment;
use super::labelling::{Labelling, PathSegment};
use super::plan::{Plan, Until};
use crate::analysis::fairness::FairnessGroups;
use crate::analysis::temporal::{Acceptance, Elimination, prune_transient};
use crate::engine::{Assignment, CycleBits, Direction, Gate, Goal, MarkTest, Search, Stop};
use crate::model::{Expr, State};

/// A plan that is being evaluated.
struct Job {
    plan_index: usize,
    /// The index of the lowest bit of its window.
    base: u8,
    window_mask: u32,
    stages: VecDeque<Stage>,
}

/// Evaluates `plans`, and calls `on_finished` with the index of each as soon as its marks are ready.
pub fn evaluate_plans(
    search: &mut Search,
    plans: &[&Plan],
    conditions: &Conditions,
    groups: &FairnessGroups,
    mut on_finished: impl FnMut(usize, &mut dyn Labelling) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut waiting = plans.iter().enumerate().peekable();
    let mut running = Vec::<Job>::new();
    // The gates that complete the last broadcast.
    let mut broadcast_gates = Vec::new();
    loop {
        let mut keep = running.iter().fold(0, |mask, job| mask | job.window_mask);
        let mut used_bits = keep;
        while let Some((base, window_mask)) = waiting.peek().and_then(|(_, plan)| find_window(used_bits, plan.width)) {
            let Some((plan_index, plan)) = waiting.next() else { break };
            running.push(Job { plan_index, base, window_mask, stages: compile_plan(plan, conditions, base) });
            used_bits |= window_mask;
        }
        if running.is_empty() {
            return waiting.next().map_or(Ok(()), |_| Err(Stop::Unavailable("a CTL formula is too large".into())));
        }
        // Assignments are cheap, so each job runs up to its next propagation, and all of those then run together.
        let mut propagation = Propagation::default();
        let mut any_mark = None;
        let mut runnable = Vec::from_iter(&mut running);
        while !runnable.is_empty() {
            let mut assignment = Assignment::from_gates(keep, std::mem::take(&mut broadcast_gates));
            runnable.retain_mut(|job| {
                job.stages.pop_front().is_some_and(|stage| merge_stage(stage, &mut assignment, &mut propagation))
            });
            let is_needed_for_broadcast = propagation.broadcast != 0 && any_mark.is_none();
            if !assignment.probes.is_empty() || !assignment.gates.is_empty() || is_needed_for_broadcast {
                any_mark = Some(search.assign_marks(&assignment)?.any);
                keep = used_bits;
            }
        }
        let broadcast = propagation.broadcast & any_mark.unwrap_or(0);
        broadcast_gates.extend((0..32).filter(|bit| broadcast >> bit & 1 == 1).map(|bit| Gate::set(bit, true)));
        if let Some((bits, invariant)) = &propagation.fair_cycles {
            keep_fair_path_ends(search, *bits, groups, invariant)?;
        }
        search.compute_fixpoints(propagation.operators)?;
        // A job's last stage has no propagation, so one that has just had some is not finished.
        for job in running.extract_if(.., |job| job.stages.is_empty()) {
            on_finished(job.plan_index, &mut MarkWindow { search, groups, base: job.base })?;
        }
    }
}

/// Removes alive states until each has no successor or leads, through alive states, to one that has none or to a fair
/// cycle. All those without a successor or on a fair cycle stay. `invariant` must be true in every alive state.
fn keep_fair_path_ends(
    search: &mut Search,
    bits: CycleBits,
    groups: &FairnessGroups,
    invariant: &Expr,
) -> Result<(), Stop> {
    if !search.has_alive_state(bits)? {
        return Ok(());
    }
    let remaining_groups = prune_transient(search, bits, groups, invariant)?;
    // The eliminations work one bit higher, so that the states with no successor can wait in the alive bit.
    let outer = bits.alive_index;
    let inner_bits = CycleBits { alive_index: outer + 1 };
    let inner = inner_bits.alive_index;
    let apply_gates = |search: &mut Search, gates: &[Gate]| {
        search.assign_marks(&Assignment::from_gates(inner_bits.alive_and_below(), gates.iter().copied()))
    };
    if apply_gates(search, &[Gate::copy(inner, outer)])?.any & bits.alive() == 0 {
        return Ok(());
    }
    search.prune_enabling(inner_bits, &vec![true; search.system().steps().len()])?;
    let swap =
        [outer, inner, outer].map(|output| Gate { output, left: outer, right: inner, table: Gate::LEFT ^ Gate::RIGHT });
    apply_gates(search, &swap)?;
    // Forward sweeps use a worklist, so they cost far less than the backward passes that they spare.
    let elimination = Elimination::new(inner_bits, Acceptance::from_fairness(groups), &remaining_groups);
    if elimination.run(search, Direction::Forward)?.has_survivor {
        elimination.run(search, Direction::Backward)?;
        apply_gates(search, &[Gate { output: outer, left: outer, right: inner, table: Gate::OR }])?;
    }
    Ok(())
}

/// Adds the work of `stage` to that of the other jobs. Returns whether its job can go on before the propagation.
fn merge_stage(stage: Stage, assignment: &mut Assignment, propagation: &mut Propagation) -> bool {
    assignment.keep &= !stage.probes.iter().fold(0, |mask, (_, bit)| mask | 1 << bit);
    assignment.probes.extend(stage.probes);
    assignment.gates.extend(stage.gates);
    let Some(own_propagation) = stage.propagation else { return true };
    *propagation = std::mem::take(propagation).merge(own_propagation);
    false
}

/// The lowest `width` adjacent bits that are not in `used_bits`: the index of the first, and their mask.
fn find_window(used_bits: u32, width: u8) -> Option<(u8, u32)> {
    let mut windows = (0..=32u8.checked_sub(width)?).map(|base| (base, u32::MAX >> (32 - width) << base));
    windows.find(|(_, mask)| mask & used_bits == 0)
}

/// One plan's bits of the marks.
struct MarkWindow<'a, 's> {
    search: &'a mut Search<'s>,
    groups: &'a FairnessGroups,
    base: u8,
}

impl Labelling for MarkWindow<'_, '_> {
    fn get_marks(&mut self, states: &[State]) -> Result<Vec<Option<u32>>, Stop> {
        Ok(self.search.get_marks(states)?.into_iter().map(|mark| mark.map(|mark| mark >> self.base)).collect())
    }

    fn find_segment(
        &mut self,
        plan: &Plan,
        node: usize,
        until: Until,
        from: &State,
    ) -> Result<Option<PathSegment>, Stop> {
        if plan.requires_fair_path(until) {
            return find_fair_segment(self.search, self.groups, plan, node, until, from);
        }
        let is_global = plan.is_eventually(until) && *from == self.search.system().model().initial_state();
        let Some(pin) = plan.nodes[until.goal.node].pin.filter(|_| is_global) else { return Ok(None) };
        let mask = 1 << (self.base + pin);
        let value = if until.goal.negated { 0 } else { mask };
        let path = self.search.find_path(Goal::Marked(MarkTest { mask, value }))?;
        Ok(Some(PathSegment { steps: self.search.get_steps(&path), loop_start: None, end: path.end }))
    }
}
