//! How a search is run, and what ends it early.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::tuning::GpuTuning;

/// Which engine to search with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EngineChoice {
    /// The CPU, then a hardware GPU once the search is large enough to gain from one.
    #[default]
    Auto,
    /// Compiled code on the CPU's cores.
    Cpu,
    /// Compute shaders, on a software adapter if there is no other.
    Gpu,
}

/// How far a running search has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// States found.
    pub states: u64,
    /// Transitions followed.
    pub transitions: u64,
    /// The level being expanded.
    pub depth: u64,
    /// Bytes held.
    pub bytes: u64,
}

/// Receives [`Progress`] many times a second, so it should be quick.
pub type ProgressListener = Arc<dyn Fn(Progress) + Send + Sync>;

/// Settings that send small searches down the paths that otherwise only large ones or other drivers take.
/// They change no answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stress {
    /// Start with tiny tables, shards, queues and batches, so that all of them must grow. Without
    /// `discrete_profile`, also use no optional feature of a GPU.
    pub small_capacities: bool,
    /// Start from the initial state's values alone, so that the layout must widen.
    pub narrow_layout: bool,
    /// Drive a GPU's kernel from tables, however small it is.
    pub tabular_kernel: bool,
    /// Treat a software adapter as a discrete GPU, as `STATEWAVE_GPU_PROFILE=discrete` does.
    pub discrete_profile: bool,
    /// Let the searches for a cycle give up after a few states, so that their fallbacks run. Lassos may be longer.
    pub short_local_searches: bool,
    /// Make compare-exchange fail spuriously, as Metal's may.
    pub spurious_failures: bool,
    /// Destroy the device after this many submissions.
    pub lose_device_after: Option<u32>,
    /// Give the device this many bytes of its own, and no more.
    pub device_bytes: Option<u64>,
    /// Let `auto` migrate to a GPU once this many states are found, even to a software adapter.
    pub migrate_at: Option<u64>,
    /// Distribute the states over this many partitions, unless the search requires marks.
    pub partition_count: Option<NonZeroUsize>,
}

/// How to run a search.
#[derive(Clone, Default)]
pub struct Options {
    /// Which engine.
    pub engine: EngineChoice,
    /// The adapter's number in [`adapters`](super::adapters), or a part of its name.
    pub device: Option<String>,
    /// CPU threads. By default, one for each core.
    pub threads: Option<NonZeroUsize>,
    /// The most bytes for tables and frontiers. By default, most of what the machine and its cgroup have free.
    pub memory: Option<u64>,
    /// The longest that one call may take.
    pub timeout: Option<Duration>,
    /// Stop once more states than this are found.
    pub max_states: Option<u64>,
    /// Set this to stop the search.
    pub interrupt: Arc<AtomicBool>,
    /// Receives the progress.
    pub progress: Option<ProgressListener>,
    /// Parameters of the GPU engine. By default, those for the kind of adapter.
    pub gpu_tuning: Option<GpuTuning>,
    /// Lets a call return while a thread of its own is still inside a GPU driver, which cannot be interrupted. Set it
    /// only if the process ends without running exit handlers, since those unload the driver.
    pub detach_driver_threads: bool,
    /// For testing the engines.
    pub stress: Stress,
}
