//! The threads and the memory of a call, for an analysis that works on a graph of its own.

use super::memory::Lease;
use super::{EngineChoice, SearchContext, Statistics, Stop};
use crate::lts::{Graph, MAX_STATES, MAX_TRANSITIONS};

/// Bytes of the budget that an analysis holds, until this is dropped.
pub struct MemoryReservation(Lease);

impl MemoryReservation {
    /// Changes how many bytes are held.
    pub fn resize(&mut self, bytes: usize) -> Result<(), Stop> {
        self.0.resize(bytes as u64)
    }

    /// Holds the bytes of a growing `graph` and `extra_bytes`. An error if it is too large for its indices.
    pub fn resize_for_graph(&mut self, graph: &Graph, extra_bytes: usize) -> Result<(), Stop> {
        check_graph_size(graph.states(), graph.transitions())?;
        self.resize(graph.bytes() + extra_bytes)
    }
}

/// An error if a [`Graph`] cannot have that many states and transitions.
pub fn check_graph_size(states: usize, transitions: usize) -> Result<(), Stop> {
    if states > MAX_STATES || transitions > MAX_TRANSITIONS {
        return Err(Stop::OutOfMemory("a transition system has over 2^31 states or 2^32 transitions".into()));
    }
    Ok(())
}

impl SearchContext {
    /// Takes `bytes` from the memory budget, unless the call must stop.
    pub fn reserve_memory(&self, bytes: usize) -> Result<MemoryReservation, Stop> {
        self.check_limits()?;
        self.budget.lease(bytes as u64).map(MemoryReservation)
    }

    /// Whether the options require the GPU engine.
    pub fn requires_gpu(&self) -> bool {
        self.options.engine == EngineChoice::Gpu
    }

    /// The counts of a `graph` that needs no search. An error if it has more states than a search may find.
    pub fn get_graph_statistics(&self, graph: &Graph) -> Result<Statistics, Stop> {
        let states = graph.states() as u64;
        let transitions = graph.transitions() as u64;
        self.check_state_count(states)?;
        let device = format!("{} thread{}", self.thread_count(), if self.thread_count() == 1 { "" } else { "s" });
        Ok(Statistics { complete: true, states, transitions, device, ..Statistics::default() })
    }

    /// Gives `statistics` the time and the memory of the whole call.
    pub fn record_totals(&self, statistics: &mut Statistics) {
        statistics.timings = self.timings();
        statistics.counters = self.counters();
        statistics.peak_bytes = self.budget.peak().max(self.device_budget.peak());
    }

    /// Runs `work`, whose parallel iterators then use this call's threads.
    pub fn run_in_pool<T: Send>(&self, work: impl FnOnce() -> Result<T, Stop> + Send) -> Result<T, Stop> {
        self.get_pool()?.install(work)
    }
}
