//! Extracts an accepted cycle from the states that an elimination has left.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Acceptance, Elimination};
use crate::engine::{
    Assignment, BackwardOperators, CycleBits, Direction, Gate, MarkTest, Path, PathQuery, PathResult, Search, Stop,
    Transition,
};
use crate::model::{Fairness, Interpreter, State};

/// The attempts to close a cycle with bounded searches, before they become exhaustive.
const MAX_BOUNDED_ATTEMPTS: usize = 4;

/// Decides which of some candidate states lie on an accepted cycle of candidates.
pub struct CycleFinder<'a> {
    acceptance: Acceptance<'a>,
    /// The index of the candidates' bit. The finder overwrites the bits above it.
    candidate_index: u8,
    bits: CycleBits,
    elimination: Elimination,
}

impl<'a> CycleFinder<'a> {
    /// The candidates must enable no fairness groups but `groups`.
    pub fn new(acceptance: Acceptance<'a>, groups: &[u32], candidate_index: u8) -> Self {
        let bits = CycleBits { alive_index: candidate_index + 1 };
        Self { acceptance, candidate_index, bits, elimination: Elimination::new(bits, acceptance, groups) }
    }

    /// Passes the marks of the candidates.
    pub fn get_candidate_test(&self) -> MarkTest {
        MarkTest::with_bits(1 << self.candidate_index)
    }

    /// Removes the candidates that lead to no accepted cycle. The search must have its history.
    pub fn remove_downstream_candidates(&self, search: &mut Search) -> Result<(), Stop> {
        self.eliminate_candidates(search, self.candidate_index, Direction::Backward)
    }

    /// Makes the states with the bit at `source_index` the candidates, less those to which no accepted cycle leads.
    pub fn select_candidates(&self, search: &mut Search, source_index: u8) -> Result<(), Stop> {
        self.eliminate_candidates(search, source_index, Direction::Forward)
    }

    fn eliminate_candidates(&self, search: &mut Search, source_index: u8, direction: Direction) -> Result<(), Stop> {
        self.apply_gates(search, [Gate::copy(self.bits.alive_index, source_index)])?;
        self.elimination.run(search, direction)?;
        self.apply_gates(search, [Gate::copy(self.candidate_index, self.bits.alive_index)])
    }

    /// A short accepted cycle through the candidate `entry`. If there is none, `entry` is no candidate afterwards,
    /// and other states on no accepted cycle may not be either. The search must have its history.
    pub fn find_cycle_through(&self, search: &mut Search, entry: &State) -> Result<Option<Vec<Transition>>, Stop> {
        if let Attempt::Closed(cycle) = close_cycle(search, self.acceptance, entry, self.get_candidate_test(), false)? {
            return Ok(Some(cycle));
        }
        if !self.isolate_component(search, entry)? {
            return Ok(None);
        }
        match close_cycle(search, self.acceptance, entry, MarkTest::with_bits(self.bits.alive()), true)? {
            Attempt::Closed(cycle) => Ok(Some(cycle)),
            _ => Err(Stop::Internal("an accepting component has no accepted cycle".into())),
        }
    }

    /// Whether `entry` lies on an accepted cycle. If so, the alive states are then its accepting component.
    fn isolate_component(&self, search: &mut Search, entry: &State) -> Result<bool, Stop> {
        let candidate = self.candidate_index;
        let alive = self.bits.alive_index;
        let update_candidates = |table| [Gate { output: candidate, left: candidate, right: alive, table }];
        // No cycle leaves what `entry` leads to, so that set can be pruned by itself. If nothing in it can be removed,
        // its only source component, which is that of `entry`, is accepting.
        loop {
            self.apply_gates(search, [Gate::copy(alive, candidate)])?;
            search.prune_unreachable(self.bits, entry)?;
            self.apply_gates(search, update_candidates(Gate::LEFT & !Gate::RIGHT))?;
            let has_removed = self.elimination.run(search, Direction::Forward)?.has_removed;
            self.apply_gates(search, update_candidates(Gate::OR))?;
            let mark = search.get_marks(std::slice::from_ref(entry))?.pop().flatten();
            if !mark.is_some_and(|mark| self.get_candidate_test().passes(mark)) {
                return Ok(false);
            } else if !has_removed {
                break;
            }
        }
        self.apply_gates(search, [Gate::copy(alive + 1, alive), Gate::set(alive, false)])?;
        search.mark_state(entry, self.bits.alive())?;
        search.compute_fixpoints(BackwardOperators { exists_until: self.bits.alive(), ..Default::default() })?;
        Ok(true)
    }

    fn apply_gates(&self, search: &mut Search, gates: impl IntoIterator<Item = Gate>) -> Result<(), Stop> {
        search.assign_marks(&Assignment::from_gates(self.bits.alive_and_below(), gates)).map(drop)
    }
}

/// A path from `start`, and an accepted cycle from its end unless that has no successor. `survivors` must pass the
/// states that a backward elimination has left, and `start` among them. It takes no sweep, but the path may be longer
/// than need be (Clarke, Grumberg, McMillan and Zhao, 1995).
pub fn descend_to_cycle(
    search: &mut Search,
    acceptance: Acceptance,
    start: &State,
    survivors: MarkTest,
) -> Result<(Path, Option<Vec<Transition>>), Stop> {
    let mut stem = Path { transitions: Vec::new(), end: start.clone() };
    let mut attempt_count = 0;
    loop {
        attempt_count += 1;
        let (path, is_terminal) =
            match close_cycle(search, acceptance, &stem.end, survivors, attempt_count > MAX_BOUNDED_ATTEMPTS)? {
                Attempt::Closed(cycle) => return Ok((stem, Some(cycle))),
                Attempt::Terminal(path) => (path, true),
                // An exhaustive attempt fails only if it has left the component, which cannot go on for ever.
                Attempt::Open(path) if attempt_count > MAX_BOUNDED_ATTEMPTS && path.transitions.is_empty() => {
                    return Err(Stop::Internal("a state that survived the elimination leads to no cycle".into()));
                }
                Attempt::Open(path) => (path, false),
            };
        stem.transitions.extend(path.transitions);
        stem.end = path.end;
        if is_terminal {
            return Ok((stem, None));
        }
    }
}

/// The result of [`close_cycle`].
enum Attempt {
    Closed(Vec<Transition>),
    /// The walk has come to a state with no successor.
    Terminal(Path),
    /// The walk so far, from whose end no way on was found.
    Open(Path),
}

/// Walks from `entry` to the nearest edge that the acceptance condition still requires, until there is none, then back.
fn close_cycle(
    search: &mut Search,
    acceptance: Acceptance,
    entry: &State,
    passable: MarkTest,
    is_exhaustive: bool,
) -> Result<Attempt, Stop> {
    let groups = acceptance.groups;
    let mut walk = Path { transitions: Vec::new(), end: entry.clone() };
    let mut coverage = Coverage::default();
    coverage.add_state(search, acceptance, entry);
    loop {
        let missing_colours = acceptance.colours & !coverage.colours;
        let starved_groups = coverage.find_starved_groups(groups.fairness);
        let is_accepted = missing_colours == 0 && starved_groups.is_empty();
        if is_accepted && walk.end == *entry && !walk.transitions.is_empty() {
            return Ok(Attempt::Closed(walk.transitions));
        }
        let is_goal_state = |_, transitions: &[Transition]| {
            let disables_starved_group = || {
                let enabled = transitions.iter().filter_map(|transition| groups.get_group(transition.step));
                !starved_groups.is_subset(&enabled.collect())
            };
            // On the way back, a state with no successor is only a dead end.
            if transitions.is_empty() {
                !is_accepted || walk.transitions.is_empty()
            } else {
                groups.fairness == Fairness::Weak && !is_accepted && disables_starved_group()
            }
        };
        let is_goal_transition = |transition: Transition| {
            acceptance.get_colours(transition) & missing_colours != 0
                || groups.get_group(transition.step).is_some_and(|group| starved_groups.contains(&group))
        };
        let result = search.find_local_path(&PathQuery {
            start: &walk.end,
            passable,
            is_goal_state: &is_goal_state,
            is_goal_transition: &is_goal_transition,
            destination: is_accepted.then_some(entry),
            is_exhaustive,
        })?;
        let (path, ending) = match result {
            PathResult::Found { path, is_terminal: false } => (path, None),
            PathResult::Found { path, is_terminal: true } => (path, Some(Attempt::Terminal as fn(Path) -> Attempt)),
            PathResult::Unreachable(path) => (path, Some(Attempt::Open as fn(Path) -> Attempt)),
            PathResult::Unknown => return Ok(Attempt::Open(walk)),
        };
        if ending.is_none() {
            coverage.add_path(search, acceptance, &walk.end, &path)?;
        }
        walk.transitions.extend(path.transitions);
        walk.end = path.end;
        if let Some(ending) = ending {
            return Ok(ending(walk));
        }
    }
}

/// What a walk has visited.
#[derive(Default)]
struct Coverage {
    colours: u64,
    fired_groups: FxHashSet<u32>,
    state_count: usize,
    /// For each group, how many of those states enable it.
    enabled_counts: FxHashMap<u32, usize>,
}

impl Coverage {
    fn add_state(&mut self, search: &Search, acceptance: Acceptance, state: &State) {
        let mut interpreter = Interpreter::new(search.system().model());
        let steps = search.system().steps().iter().zip(&acceptance.groups.of_step);
        let enabled_steps = steps.filter(|&(&step, _)| !matches!(interpreter.fire(state, step), Ok(None)));
        for group in enabled_steps.filter_map(|(_, &group)| group).collect::<BTreeSet<_>>() {
            *self.enabled_counts.entry(group).or_default() += 1;
        }
        self.state_count += 1;
    }

    /// Adds `path`, which starts in `start`.
    fn add_path(&mut self, search: &Search, acceptance: Acceptance, start: &State, path: &Path) -> Result<(), Stop> {
        if path.transitions.is_empty() {
            return Err(Stop::Internal("the kernel and the interpreter disagree on the enabled steps".into()));
        }
        let mut interpreter = Interpreter::new(search.system().model());
        let mut state = start.clone();
        for &transition in &path.transitions {
            self.colours |= acceptance.get_colours(transition);
            self.fired_groups.extend(acceptance.groups.get_group(transition.step));
            // No guard reads what idling or the automaton changes.
            if let Some(step) = transition.step.filter(|_| acceptance.groups.count > 0) {
                let successor = interpreter.fire(&state, search.system().steps()[step]).ok().flatten();
                state = successor.ok_or_else(|| Stop::Internal(format!("step {step} of a cycle is not enabled")))?;
                self.add_state(search, acceptance, &state);
            }
        }
        Ok(())
    }

    /// The groups that `fairness` requires to fire and that have not.
    fn find_starved_groups(&self, fairness: Fairness) -> BTreeSet<u32> {
        let counts = self.enabled_counts.iter();
        let required = counts.filter(|&(_, &count)| fairness == Fairness::Strong || count == self.state_count);
        required.map(|(&group, _)| group).filter(|group| !self.fired_groups.contains(group)).collect()
    }
}
