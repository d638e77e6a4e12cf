//! What a search counted and cost.

use std::fmt;
use std::time::Duration;

/// The engine that ran a search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineKind {
    /// The CPU.
    #[default]
    Cpu,
    /// Compute shaders.
    Gpu,
}

impl fmt::Display for EngineKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Cpu => "cpu",
            Self::Gpu => "gpu",
        })
    }
}

/// Where the time went.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timings {
    /// Opening the device and choosing the layout.
    pub setup: Duration,
    /// Lowering the model and compiling code or shaders.
    pub compile: Duration,
    /// Everything else.
    pub search: Duration,
}

impl Timings {
    /// All of it.
    pub fn total(&self) -> Duration {
        self.setup + self.compile + self.search
    }
}

/// The work that the engines did, over all searches of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counters {
    /// Successors that were looked up in the visited set while exploring.
    pub lookups: u64,
    /// Keys that moved to a larger hash table.
    pub rehashed_keys: u64,
    /// States that were found, and then lost to a restart.
    pub discarded_states: u64,
    /// States that moved to another engine or layout.
    pub migrated_states: u64,
    /// Compiled GPU pipelines that contain the model's kernel.
    pub pipelines: u64,
    /// Other compiled GPU pipelines.
    pub utility_pipelines: u64,
    /// Command buffers that were submitted to a GPU.
    pub submissions: u64,
    /// Bytes that were copied between the host and a GPU, in either direction.
    pub transferred_bytes: u64,
}

impl std::iter::Sum for Counters {
    fn sum<I: Iterator<Item = Self>>(counters: I) -> Self {
        counters.fold(Self::default(), |total, next| Self {
            lookups: total.lookups + next.lookups,
            rehashed_keys: total.rehashed_keys + next.rehashed_keys,
            discarded_states: total.discarded_states + next.discarded_states,
            migrated_states: total.migrated_states + next.migrated_states,
            pipelines: total.pipelines + next.pipelines,
            utility_pipelines: total.utility_pipelines + next.utility_pipelines,
            submissions: total.submissions + next.submissions,
            transferred_bytes: total.transferred_bytes + next.transferred_bytes,
        })
    }
}

/// The counts of a search, finished or not.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    /// Whether every reachable state was expanded.
    pub complete: bool,
    /// Distinct states found.
    pub states: u64,
    /// Pairs of a state and a step that is enabled in it.
    pub transitions: u64,
    /// States with no enabled step that are not final.
    pub deadlocks: u64,
    /// The number of states at each distance from the initial one.
    pub levels: Vec<u64>,
    /// The engine that finished the search.
    pub engine: EngineKind,
    /// The adapter's name, or the number of threads.
    pub device: String,
    /// Whether the device is a GPU emulated on the CPU.
    pub software_adapter: bool,
    /// The width of a packed state.
    pub state_bits: u32,
    /// The most bytes held at once for tables, frontiers and marks.
    pub peak_bytes: u64,
    /// Where the time went.
    pub timings: Timings,
    /// The work that the engines did.
    pub counters: Counters,
}

impl Statistics {
    /// The greatest distance of a state from the initial one.
    pub fn depth(&self) -> usize {
        self.levels.len().saturating_sub(1)
    }

    /// Peak bytes for each state found.
    pub fn bytes_per_state(&self) -> f64 {
        self.peak_bytes as f64 / self.states.max(1) as f64
    }
}
