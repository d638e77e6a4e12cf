//! The search: one contract, and an engine each for the CPU and the GPU.

#[cfg(test)]
#[path = "../../tests/e2e/adapter.rs"]
mod adapter;
mod auto;
mod backend;
mod cgroup;
mod context;
mod cpu;
pub(crate) mod exhaustion;
mod faults;
mod gpu;
mod halving;
mod local_search;
mod marking;
mod memory;
mod migration;
mod options;
mod partitioned;
mod paths;
mod position;
mod probe_results;
mod random_access;
mod requirements;
mod reservation;
mod search;
mod selector;
mod self_test;
mod state_graph;
mod statistics;
mod stop;
mod subgraph;
mod sweep;
mod tuning;
mod warm_up;

pub use gpu::{AdapterSummary, adapters, is_driver_thread_running};
pub use options::{EngineChoice, Options, Progress, ProgressListener, Stress};
pub use random_access::measure_random_access;
pub use state_graph::StateGraph;
pub use statistics::{Counters, EngineKind, Statistics, Timings};
pub use stop::Stop;
pub use tuning::GpuTuning;

#[cfg(test)]
pub(crate) use adapter::has_adapter;
pub(crate) use context::SearchContext;
pub(crate) use local_search::{PathQuery, PathResult};
pub(crate) use marking::Direction;
pub(crate) use paths::{Goal, Path, Transition};
pub(crate) use requirements::{History, Pause, SearchRequirements};
pub(crate) use reservation::MemoryReservation;
pub(crate) use search::Search;
pub(crate) use subgraph::Subgraph;
pub(crate) use sweep::{AcceptanceCondition, Assignment, BackwardOperators, CycleBits, Gate, MarkTest};
