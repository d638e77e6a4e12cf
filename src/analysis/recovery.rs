//! Claims that a goal stays reachable from every reachable state. A state that is cut off counts as a goal.

use super::evidence::{explain_evidence, find_trace};
use super::terminal_cycle::extend_into_terminal_cycle;
use super::{Answer, Verdict};
use crate::engine::{Assignment, BackwardOperators, Gate, Goal, MarkTest, Search, Stop};
use crate::model::{Evidence, Model, Subject};

/// The number of goals in one backward fixpoint. Each takes two bits of a mark.
const GOALS_PER_FIXPOINT: usize = 16;

/// The indices of the probes for `option-to-complete`.
#[derive(Clone, Copy)]
pub(super) struct CompletionProbes {
    /// True in final and in cut-off states.
    pub goal: usize,
    /// The condition of a progress certificate. If no state satisfies it, only a deadlock can violate the claim.
    pub livelock: Option<usize>,
}

/// Sets `answer` to violated if some state cannot reach a final one. There must be no deadlock.
pub(super) fn check_completion(
    model: &Model,
    search: &mut Search,
    probes: CompletionProbes,
    answer: &mut Answer,
) -> Result<(), Stop> {
    if probes.livelock.is_some_and(|probe| search.probe_results().probes[probe].is_none()) {
        return Ok(());
    }
    // A search with an inverse kernel needs no levels, unless there is a trace to find.
    if !search.has_history() && search.can_search_backward() && find_unreachable_goal(search, &[probes.goal])?.is_none()
    {
        return Ok(());
    }
    search.restore_history()?;
    let Some((_, cannot_reach_goal)) = find_unreachable_goal(search, &[probes.goal])? else { return Ok(()) };
    answer.verdict = Verdict::Violated;
    let (stem, _) = find_trace(model, search, Goal::Marked(cannot_reach_goal))?;
    let trace = extend_into_terminal_cycle(model, &stem)?.unwrap_or(stem);
    let fallback = || "No run can finish from here on.".into();
    answer.finding = explain_evidence(model, &answer.name, Evidence::Run(&trace), fallback);
    answer.trace = Some(trace);
    Ok(())
}

/// Sets `answer` to violated if some state can reach none where some subject is enabled. `initial_probe` is true in
/// the initial state, and the probes of `subjects` follow it.
pub(super) fn check_liveness(
    model: &Model,
    search: &mut Search,
    initial_probe: usize,
    subjects: &[Subject],
    each_occurs: bool,
    answer: &mut Answer,
) -> Result<(), Stop> {
    // If the initial state stays reachable, so does every state.
    if each_occurs && find_unreachable_goal(search, &[initial_probe])?.is_none() {
        return Ok(());
    }
    // A subject that is never enabled has the shortest trace, so those go first.
    let mut probes: Vec<_> = (initial_probe + 1..=initial_probe + subjects.len()).collect();
    probes.sort_by_key(|&probe| search.probe_results().probes[probe].is_some());
    for probes in probes.chunks(GOALS_PER_FIXPOINT) {
        let Some((probe, cannot_reach_goal)) = find_unreachable_goal(search, probes)? else { continue };
        answer.verdict = Verdict::Violated;
        let subject = &subjects[probe - initial_probe - 1];
        let (trace, _) = find_trace(model, search, Goal::Marked(cannot_reach_goal))?;
        let fallback = || format!("{} cannot occur from here on.", subject.name);
        answer.finding = explain_evidence(model, &answer.name, Evidence::NoLongerPossible(subject, &trace), fallback);
        answer.trace = Some(trace);
        break;
    }
    Ok(())
}

/// The first of `probes` that is unreachable from some state, and the test for the marks of such states.
fn find_unreachable_goal(search: &mut Search, probes: &[usize]) -> Result<Option<(usize, MarkTest)>, Stop> {
    let goal_bits = (0..2 * probes.len() as u8).step_by(2);
    let goal_mask = goal_bits.clone().fold(0, |mask, bit| mask | 1 << bit);
    let gates = goal_bits.clone().map(|bit| Gate::set(bit + 1, true)).collect();
    search.assign_marks(&Assignment { keep: 0, probes: probes.iter().copied().zip(goal_bits).collect(), gates })?;
    search.compute_fixpoints(BackwardOperators {
        exists_until: goal_mask,
        exists_eventually: goal_mask,
        ..Default::default()
    })?;
    let unreachable_mask = goal_mask & !search.assign_marks(&Assignment::from_gates(u32::MAX, []))?.all;
    let bit = unreachable_mask.trailing_zeros();
    Ok((unreachable_mask != 0).then(|| (probes[bit as usize / 2], MarkTest { mask: 1 << bit, value: 0 })))
}
