//! Why a search ends before it has seen everything.

use indicatif::HumanBytes;

/// The cause of an incomplete search.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The memory budget, in bytes, is spent.
    #[error("the memory budget of {} is spent; raise it with --memory", HumanBytes(*.0))]
    MemoryBudget(u64),
    /// The system or the device refused an allocation.
    #[error("out of memory: {0}")]
    OutOfMemory(String),
    /// The time limit has passed.
    #[error("the time limit has passed; raise it with --timeout")]
    Timeout,
    /// More than this many states were found.
    #[error("the model has more than {0} states; raise the limit with --max-states")]
    MaxStates(u64),
    /// The user stopped the search.
    #[error("the search was interrupted")]
    Interrupted,
    /// The device was lost, or did not do all that it was asked to.
    #[error("the device failed: {0}; try --engine cpu")]
    Device(String),
    /// The engine that was asked for cannot run here or cannot take this model. This is bad usage.
    #[error("{0}")]
    Unavailable(String),
    /// Some states were not expanded, or the model is infinite.
    #[error("{cause}")]
    Unbounded {
        /// What grows.
        cause: String,
        /// The id of the element that grows.
        element: String,
    },
    /// A step or a property has no meaning in a reachable state.
    #[error("{0}")]
    Fault(String),
    /// One of statewave's checks on its own work failed.
    #[error("an internal check failed, which is a bug in statewave: {0}")]
    Internal(String),
}

impl Stop {
    pub(super) fn missing_store() -> Self {
        Self::OutOfMemory("the search could not restart".into())
    }

    pub(super) fn missing_marks() -> Self {
        Self::Internal("a search that does not require marks has used them".into())
    }

    pub(super) fn too_many_predecessors() -> Self {
        Self::OutOfMemory("a state has more than 2^30 transitions into it".into())
    }
}
