//! How far a search has come.

use super::Pause;

/// The transitions and deadlocks of some expanded states.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ExpansionCounts {
    pub transitions: u64,
    pub deadlocks: u64,
}

/// The counts of one search, or of one partition of it.
#[derive(Clone, Debug)]
pub(super) struct SearchCounters {
    /// The sizes of the levels that are wholly found. The last is the frontier, which is empty at the end.
    pub levels: Vec<u64>,
    /// The states found, including those of the level after the frontier.
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    /// `transitions` and `deadlocks` without the frontier's share.
    pub before_frontier: ExpansionCounts,
    /// Whether a state of the frontier has a fault, or a successor that the layout cannot represent.
    pub has_fault_or_overflow: bool,
    /// The sum of `levels`.
    states_up_to_frontier: u64,
}

impl SearchCounters {
    /// The counters of a search that has expanded nothing and has `frontier_size` states.
    pub fn new(frontier_size: u64) -> Self {
        Self {
            levels: vec![frontier_size],
            states: frontier_size,
            transitions: 0,
            deadlocks: 0,
            before_frontier: ExpansionCounts::default(),
            has_fault_or_overflow: false,
            states_up_to_frontier: frontier_size,
        }
    }

    /// The depth of the frontier, which is also the number of expanded levels.
    pub fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    pub fn frontier_size(&self) -> u64 {
        self.levels[self.depth()]
    }

    pub fn is_finished(&self) -> bool {
        self.frontier_size() == 0
    }

    pub fn expansion_counts(&self) -> ExpansionCounts {
        ExpansionCounts { transitions: self.transitions, deadlocks: self.deadlocks }
    }

    pub fn reset_expansion_counts(&mut self, counts: ExpansionCounts) {
        self.transitions = counts.transitions;
        self.deadlocks = counts.deadlocks;
    }

    /// Records that the frontier is expanded, so that the states found after it become the frontier.
    pub fn finish_level(&mut self) {
        self.levels.push(self.states - self.states_up_to_frontier);
        self.states_up_to_frontier = self.states;
        self.before_frontier = self.expansion_counts();
    }

    pub fn get_position(&self) -> SearchPosition {
        SearchPosition { depth: self.depth(), state_count: self.states }
    }

    pub fn should_pause(&self, pause: Pause) -> bool {
        self.is_finished() || self.states >= pause.states || self.depth() >= pause.levels
    }
}

/// Where a paused search is, possibly in the middle of a level.
#[derive(Clone, Copy, Debug)]
pub(super) struct SearchPosition {
    /// The depth of the frontier.
    pub depth: usize,
    /// The number of visited states.
    pub state_count: u64,
}

/// A part of the retained levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LevelKind {
    /// The expanded states at this depth. Without history, only some at the frontier's depth are retained.
    Expanded(usize),
    /// The states of the frontier that are not expanded.
    Frontier,
    /// The states of the level after the frontier that are found so far.
    Next,
}

impl SearchPosition {
    /// The parts of a store at this position, in the order in which they are exported and imported.
    pub fn list_level_kinds(self, has_history: bool) -> impl Iterator<Item = LevelKind> {
        let first_depth = if has_history { 0 } else { self.depth };
        (first_depth..=self.depth).map(LevelKind::Expanded).chain([LevelKind::Frontier, LevelKind::Next])
    }
}
