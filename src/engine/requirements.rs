//! What an analysis requires of a search, and when the search returns control to it.

/// The size of the expanded levels up to which [`History::WhileSmall`] retains them.
const SMALL_HISTORY_BYTES: u64 = 16 << 20;

/// Which expanded levels stay readable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum History {
    /// None. A trace costs a second search.
    #[default]
    Dropped,
    /// All while a second search would cost little more than its setup, then none.
    WhileTiny,
    /// All while the store has memory to spare, then none.
    WhileSmall,
    /// All, as a backward fixpoint requires.
    Kept,
}

impl History {
    /// Whether levels of `bytes` bytes in total are retained.
    pub(super) fn keeps(self, bytes: u64) -> bool {
        match self {
            Self::Dropped => false,
            Self::WhileTiny => bytes <= SMALL_HISTORY_BYTES / 16,
            Self::WhileSmall => bytes <= SMALL_HISTORY_BYTES,
            Self::Kept => true,
        }
    }
}

/// The capabilities that an analysis will use.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchRequirements {
    /// Which levels to retain.
    pub history: History,
    /// Whether there will be sweeps or mark lookups.
    pub marks: bool,
    /// Whether to record which steps fire.
    pub fired: bool,
}

/// When a search pauses, apart from new probe results. It pauses only between levels.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    /// Once this many states are found.
    pub states: u64,
    /// Once this many levels are expanded.
    pub levels: usize,
}

impl Pause {
    /// Only for new probe results.
    pub const NEVER: Self = Self { states: u64::MAX, levels: usize::MAX };

    /// The earlier of `self` and `other`.
    pub(super) fn min(self, other: Self) -> Self {
        Self { states: self.states.min(other.states), levels: self.levels.min(other.levels) }
    }
}
