//! The witness of a weak until under fairness: a path to its goal, to a state with no successor, or into a fair cycle.

use super::labelling::PathSegment;
use super::plan::{Plan, Until};
use crate::analysis::fairness::FairnessGroups;
use crate::analysis::temporal::{Acceptance, CycleFinder, descend_to_cycle};
use crate::engine::{MarkTest, Path, PathQuery, PathResult, Search, Stop, Transition};
use crate::model::State;

/// A fair path that makes `until`, the node at `node_index`, true in `from`. `None` if the marks do not have its
/// parts. The window of `plan` must start at bit 0.
pub fn find_fair_segment(
    search: &mut Search,
    groups: &FairnessGroups,
    plan: &Plan,
    node_index: usize,
    until: Until,
    from: &State,
) -> Result<Option<PathSegment>, Stop> {
    let node = &plan.nodes[node_index];
    let (Some(pin), Some(cycle_pin), Some(cycle_bits)) = (node.pin, node.cycle_pin, plan.cycle_bits) else {
        return Ok(None);
    };
    let goal_pin = plan.nodes[until.goal.node].pin;
    let is_goal = |mark: u32| goal_pin.is_some_and(|pin| (mark >> pin & 1 == 1) != until.goal.negated);
    // The path to a goal or to one of `targets`, and whether the witness ends there.
    let find_stem = |search: &mut Search, targets: MarkTest| {
        let query = PathQuery {
            start: from,
            passable: MarkTest::with_bits(1 << pin),
            is_goal_state: &|mark, transitions| is_goal(mark) || transitions.is_empty() || targets.passes(mark),
            is_goal_transition: &|_| false,
            destination: None,
            is_exhaustive: true,
        };
        let PathResult::Found { path, is_terminal } = search.find_local_path(&query)? else {
            return Err(Stop::Internal("a state satisfies a weak until but has no path that shows it".into()));
        };
        let mark = search.get_marks(std::slice::from_ref(&path.end))?.pop().flatten();
        Ok((path, is_terminal || mark.is_some_and(is_goal)))
    };
    let acceptance = Acceptance::from_fairness(groups);
    let survivors = MarkTest::with_bits(1 << cycle_pin);
    let (mut stem, is_complete) = find_stem(search, survivors)?;
    let mut cycle = None;
    if !is_complete && search.has_shortest_local_paths() {
        // The stem is shortest only if it goes to the nearest state that lies on a fair cycle.
        let all_groups: Vec<_> = (0..groups.count).collect();
        let finder = CycleFinder::new(acceptance, &all_groups, cycle_bits.alive_index);
        finder.select_candidates(search, cycle_pin)?;
        while cycle.is_none() {
            let is_complete;
            (stem, is_complete) = find_stem(search, finder.get_candidate_test())?;
            if is_complete {
                break;
            }
            cycle = finder.find_cycle_through(search, &stem.end)?;
        }
    } else if !is_complete {
        let descent;
        (descent, cycle) = descend_to_cycle(search, acceptance, &stem.end, survivors)?;
        stem.transitions.extend(descent.transitions);
        stem.end = descent.end;
    }
    Ok(Some(build_segment(search, stem, cycle)))
}

fn build_segment(search: &Search, mut path: Path, cycle: Option<Vec<Transition>>) -> PathSegment {
    let loop_start = cycle.is_some().then_some(path.transitions.len());
    path.transitions.extend(cycle.into_iter().flatten());
    PathSegment { steps: search.get_steps(&path), loop_start, end: path.end }
}
