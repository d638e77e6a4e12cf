//! The contract between [`Search`](super::Search) and the engines.
//!
//! A [`Backend`] creates a [`StateStore`], which has four jobs with a trait each. States cross the contract packed,
//! one after another, with one `u64` for each word of the layout.

use std::sync::Arc;

use super::cpu::CpuKernel;
use super::position::{LevelKind, SearchCounters, SearchPosition};
use super::probe_results::ProbeResults;
use super::sweep::{MarkTest, Sweep, SweepResult};
use super::{EngineKind, Pause, SearchContext, SearchRequirements, Stop};
use crate::encode::{StatePatterns, StateTranscoder, WordSize};

/// Receives packed states, one block at a time.
pub(super) type StateSink<'a> = &'a mut dyn FnMut(&[u64]) -> Result<(), Stop>;

/// Receives the successors that a partition generates, from any of its threads.
pub(super) type Outbox<'a> = &'a (dyn Fn(&[u64]) + Sync);

/// How a backend appears in [`Statistics`](super::Statistics).
pub(super) struct BackendDescription {
    pub engine: EngineKind,
    pub device: String,
    pub is_software_adapter: bool,
}

/// A kind of processor that can hold and expand states.
pub(super) trait Backend: Send + Sync {
    fn describe(&self, context: &SearchContext) -> BackendDescription;

    /// The word size of the layouts that its stores take.
    fn word_size(&self) -> WordSize;

    /// Whether a new layout costs a compilation that is worth much sampling and some spare bits to avoid.
    fn has_slow_compiler(&self) -> bool;

    /// A store with no states. Call [`Snapshot::restore_position`] next.
    fn create_store<'s>(
        &self,
        kernel: &Arc<CpuKernel<'s>>,
        requirements: SearchRequirements,
    ) -> Result<Box<dyn StateStore<'s> + 's>, Stop>;
}

/// The visited set and the levels of one search, for one kernel.
pub(super) trait StateStore<'s>: Partition + LevelReader + Snapshot<'s> + MarkStore {}

impl<'s, T: Partition + LevelReader + Snapshot<'s> + MarkStore> StateStore<'s> for T {}

/// Level-synchronous breadth-first search over the states that a store owns.
///
/// A state with a fault, or with a successor that overflows the layout, sets
/// [`SearchCounters::has_fault_or_overflow`]. The rest of the frontier is still expanded, but the level is not
/// finished: a superset of those states stays unexpanded and uncounted, so that the search can resume after widening.
pub(super) trait Partition {
    /// The fused path of a store that owns all states. Expands whole levels, at least one, until
    /// [`SearchCounters::should_pause`], a new entry in `results`, or a fault or overflow. After an error, the
    /// counts are those so far and the levels can still be read.
    fn advance(&mut self, pause: Pause, counters: &mut SearchCounters, results: &mut ProbeResults) -> Result<(), Stop>;

    /// Expands a bounded part of the frontier into `outbox`, and inserts nothing. Returns whether any is left.
    fn expand_frontier(
        &mut self,
        outbox: Outbox,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop>;

    /// Inserts `states`, and adds the new ones to the level after the frontier.
    fn insert_received(&mut self, states: &[u64], counters: &mut SearchCounters) -> Result<(), Stop>;

    /// Makes the level after the expanded frontier the frontier.
    fn finish_level(&mut self, counters: &mut SearchCounters) -> Result<(), Stop>;
}

/// The states that the reader of a level looks for.
#[derive(Clone, Copy)]
pub(super) enum LevelFilter<'a> {
    All,
    /// The states that match one of the patterns.
    Matching(&'a StatePatterns),
    Deadlock,
    /// The states that satisfy the probe with this index.
    Probe(usize),
    Marked(MarkTest),
}

/// Read access to the levels, for traces and diagnostics.
pub(super) trait LevelReader {
    /// Whether every level so far can be read.
    fn has_history(&self) -> bool;

    /// Reads a superset of the states at `depth` that pass `filter`, in no particular order. Without history, only
    /// the frontier can be read.
    fn read_level(&mut self, depth: usize, filter: LevelFilter, sink: StateSink) -> Result<(), Stop>;

    /// Reads a superset of the frontier's states that have a fault or an overflow.
    fn read_fault_candidates(&mut self, sink: StateSink) -> Result<(), Stop>;

    /// Reads a superset of the cut-off states in the level that was finished last, if no earlier level has any.
    fn read_cutoff_candidates(&mut self, sink: StateSink) -> Result<(), Stop>;
}

/// Export and import of a paused search, for migration, widening and checkpoints.
pub(super) trait Snapshot<'s> {
    /// Reads all visited states, in no particular order. A store that has run out of device memory can still be read.
    fn export_visited(&mut self, sink: StateSink) -> Result<(), Stop>;

    /// Reads one part of the retained levels.
    fn export_level(&mut self, kind: LevelKind, sink: StateSink) -> Result<(), Stop>;

    /// Initializes an empty store at `position`. Call `insert_visited` and `append_to_level` next.
    fn restore_position(&mut self, position: SearchPosition) -> Result<(), Stop>;

    /// Inserts `states` into the visited set alone, and returns the size of that set.
    fn insert_visited(&mut self, states: &[u64]) -> Result<u64, Stop>;

    /// Like `insert_visited`, and also appends all of `states` to a part of the levels. The parts must be filled in
    /// the order of [`SearchPosition::list_level_kinds`].
    fn append_to_level(&mut self, kind: LevelKind, states: &[u64]) -> Result<u64, Stop>;

    /// A copy of this store for `kernel`, made where the states are. `None` if the states must pass through the host,
    /// or if `transcoder` cannot represent one of them.
    fn reencode(
        &mut self,
        _kernel: &Arc<CpuKernel<'s>>,
        _transcoder: &StateTranscoder,
        _counters: &SearchCounters,
    ) -> Result<Option<Box<dyn StateStore<'s> + 's>>, Stop> {
        Ok(None)
    }
}

/// A mark on every state, and sweeps over the marks. All of this requires [`SearchRequirements::marks`].
pub(super) trait MarkStore {
    /// Runs one sweep. Marks are undefined after an expansion, until an assignment that keeps no bit.
    fn sweep(&mut self, sweep: Sweep) -> Result<SweepResult, Stop>;

    /// The mark of each of `states`, or `None` for a state that is not visited.
    fn get_marks(&mut self, states: &[u64]) -> Result<Vec<Option<u32>>, Stop>;

    /// Reads the states whose mark passes `test`.
    fn read_marked(&mut self, test: MarkTest, sink: StateSink) -> Result<(), Stop>;
}
