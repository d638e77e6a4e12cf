//! The CPU's backend, and the part of the engine contract that searches and reads levels.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::explore::{Expansion, is_parallel_level};
use super::export::{StateSource, StoreReader};
use super::frontier::Chunk;
use super::history::LevelHistory;
use super::import::{HandleSelection, StoreWriter};
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;
use super::marks::Marks;
use super::pattern_index::PatternIndex;
use super::store::{Store, StoreBuffers};
use super::worker::WorkerPool;
use crate::encode::WordSize;
use crate::engine::backend::{
    Backend, BackendDescription, LevelFilter, LevelReader, Outbox, Partition, StateSink, StateStore,
};
use crate::engine::context::lock;
use crate::engine::memory::Lease;
use crate::engine::position::SearchCounters;
use crate::engine::probe_results::ProbeResults;
use crate::engine::{EngineKind, History, Pause, SearchContext, SearchRequirements, Stop};

/// The number of chunks that each thread expands in one call of [`Partition::expand_frontier`].
const OUTBOX_CHUNKS_PER_THREAD: usize = 4;

/// Compiled code on all cores.
pub struct CpuBackend {
    pub word_size: WordSize,
}

impl Default for CpuBackend {
    fn default() -> Self {
        Self { word_size: WordSize::Bits64 }
    }
}

impl Backend for CpuBackend {
    fn describe(&self, context: &SearchContext) -> BackendDescription {
        let device = match context.thread_count() {
            1 => "1 thread".into(),
            thread_count => format!("{thread_count} threads"),
        };
        BackendDescription { engine: EngineKind::Cpu, device, is_software_adapter: false }
    }

    fn word_size(&self) -> WordSize {
        self.word_size
    }

    fn has_slow_compiler(&self) -> bool {
        false
    }

    fn create_store<'s>(
        &self,
        kernel: &Arc<CpuKernel<'s>>,
        requirements: SearchRequirements,
    ) -> Result<Box<dyn StateStore<'s> + 's>, Stop> {
        Ok(Box::new(CpuStore::new(kernel, requirements)?))
    }
}

pub(super) struct CpuStore<'s> {
    pub cpu_kernel: Arc<CpuKernel<'s>>,
    pub requirements: SearchRequirements,
    pub store: Store,
    pub workers: WorkerPool,
    /// The expanded states, including those at the frontier's depth.
    pub history: Arc<LevelHistory>,
    /// The depth of the frontier.
    pub depth: usize,
    /// A chunk is `None` once it is expanded.
    pub frontier: Vec<Mutex<Option<Chunk>>>,
    /// The index of the first chunk that [`Partition::expand_frontier`] has not taken.
    next_chunk: usize,
    /// The part of the level after the frontier that is found so far.
    pub next_level: Mutex<Vec<Chunk>>,
    /// Expanded chunks at the frontier's depth that may hold the first cut-off states.
    pub cutoff_chunks: Mutex<Vec<Chunk>>,
    /// The same for the level that was finished last.
    pub previous_cutoff_chunks: Vec<Chunk>,
    /// The number of states that an import will insert.
    pub imported_count: u64,
    pub marks: Option<Marks>,
    /// The kernel of the last backward search, with its workers.
    pub inverse: Option<(CpuKernel<'s>, WorkerPool)>,
    /// Whether the history may hold slots, so that the visited set must not change.
    pub has_cached_slots: bool,
    /// For the size of each level in the counters, and for the copy in the statistics.
    level_sizes_lease: Lease,
}

impl<'s> CpuStore<'s> {
    pub fn new(cpu_kernel: &Arc<CpuKernel<'s>>, requirements: SearchRequirements) -> Result<Self, Stop> {
        let history = LevelHistory::new(requirements.history != History::Kept, &cpu_kernel.context.budget);
        if requirements.history == History::Dropped {
            history.drop_levels();
        }
        Ok(Self {
            cpu_kernel: Arc::clone(cpu_kernel),
            requirements,
            store: Store::new(&cpu_kernel.kernel.layout, requirements.marks, cpu_kernel.context)?,
            workers: WorkerPool::new(cpu_kernel)?,
            history,
            depth: 0,
            frontier: Vec::new(),
            next_chunk: 0,
            level_sizes_lease: cpu_kernel.context.budget.create_empty_lease(),
            next_level: Mutex::default(),
            cutoff_chunks: Mutex::default(),
            previous_cutoff_chunks: Vec::new(),
            imported_count: 0,
            marks: None,
            inverse: None,
            has_cached_slots: false,
        })
    }

    pub fn get_reader(&self) -> StoreReader<'_> {
        StoreReader { cpu_kernel: &self.cpu_kernel, store: &self.store, workers: &self.workers }
    }

    /// Expands the frontier's `chunks`, into `outbox` if there is one. Returns whether there is a new probe result.
    fn expand_chunks(
        &mut self,
        chunks: Range<usize>,
        outbox: Option<Outbox>,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        if self.has_cached_slots {
            return Err(Stop::Internal("a search advanced after a backward fixpoint".into()));
        }
        self.marks = None;
        // Any other history decides for itself how much memory it can have.
        if self.requirements.history == History::WhileTiny && !History::WhileTiny.keeps(counters.states * 8) {
            self.history.drop_levels();
        }
        let expansion = Expansion {
            cpu_kernel: &self.cpu_kernel,
            workers: &self.workers,
            chunks: &self.frontier[chunks],
            history: Some(&*self.history).filter(|history| !history.is_dropped()),
            outbox,
            next_level: &self.next_level,
            cutoff_chunks: &self.cutoff_chunks,
        };
        self.history.run_droppable(|| expansion.run(&mut self.store, counters, results))
    }

    /// Expands and finishes one level. Returns whether the search must pause.
    fn advance_level(
        &mut self,
        pause: Pause,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        let has_new_results = self.expand_chunks(0..self.frontier.len(), None, counters, results)?;
        if counters.has_fault_or_overflow {
            return Ok(true);
        }
        self.finish_level(counters)?;
        Ok(has_new_results || counters.should_pause(pause))
    }

    fn read_filtered(&self, source: &StateSource, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        let reader = self.get_reader();
        let word_count = self.cpu_kernel.kernel.word_count();
        match filter {
            LevelFilter::Matching(patterns) => {
                let index = PatternIndex::new(patterns, word_count, source.get_part_count(&self.store) * BATCH_SIZE);
                let select_matches =
                    |states: &[u64], output: &mut Vec<u64>| index.select_matches(states, word_count, output);
                reader.read_selected(source, |_, _| Ok(()), select_matches, sink)
            }
            LevelFilter::Marked(test) => {
                let retain_marked = |handles: &mut Vec<u64>, buffers: &mut StoreBuffers| {
                    let mut slots = self.store.find_slots(self.store.get_key_set()?, handles, buffers).iter();
                    handles.retain(|_| slots.next().is_some_and(|&slot| test.passes(self.get_mark(slot))));
                    Ok(())
                };
                reader.read_selected(source, retain_marked, |states, output| output.extend_from_slice(states), sink)
            }
            // The caller evaluates these on all threads.
            LevelFilter::All | LevelFilter::Deadlock | LevelFilter::Probe(_) => reader.read_states(source, sink),
        }
    }

    pub fn get_mark(&self, slot: u64) -> u32 {
        self.marks.as_ref().map_or(0, |marks| marks.get(slot))
    }
}

impl Partition for CpuStore<'_> {
    fn advance(&mut self, pause: Pause, counters: &mut SearchCounters, results: &mut ProbeResults) -> Result<(), Stop> {
        while !is_parallel_level(&self.cpu_kernel, counters) {
            if self.advance_level(pause, counters, results)? {
                return Ok(());
            }
        }
        // Inside the pool, this thread takes part in each level, instead of sleeping and being woken after it.
        self.cpu_kernel.context.get_pool()?.install(|| {
            while !self.advance_level(pause, counters, results)? {}
            Ok(())
        })
    }

    fn expand_frontier(
        &mut self,
        outbox: Outbox,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        let chunk_count = self.frontier.len();
        let end = chunk_count.min(self.next_chunk + OUTBOX_CHUNKS_PER_THREAD * self.cpu_kernel.context.thread_count());
        let start = std::mem::replace(&mut self.next_chunk, end);
        self.expand_chunks(start..end, Some(outbox), counters, results)?;
        Ok(end < chunk_count)
    }

    fn insert_received(&mut self, states: &[u64], counters: &mut SearchCounters) -> Result<(), Stop> {
        let Self { cpu_kernel, store, workers, history, next_level, .. } = self;
        let append_chunk = |index: usize, handles: &[u64]| {
            let chunk = Chunk::new(handles, &[], index, &cpu_kernel.context.budget)?;
            lock(next_level).push(chunk);
            Ok(())
        };
        let mut writer = StoreWriter { cpu_kernel, store, workers, imported_count: 0 };
        let result = history.run_droppable(|| writer.insert_states(states, HandleSelection::New, &append_chunk));
        counters.states = store.state_count();
        result
    }

    fn finish_level(&mut self, counters: &mut SearchCounters) -> Result<(), Stop> {
        let level_sizes_bytes = (2 * size_of::<u64>() * counters.levels.capacity()) as u64;
        if level_sizes_bytes > self.level_sizes_lease.bytes() {
            self.level_sizes_lease.resize(level_sizes_bytes)?;
        }
        self.frontier.clear();
        self.frontier.extend(lock(&self.next_level).drain(..).map(|chunk| Mutex::new(Some(chunk))));
        self.previous_cutoff_chunks = std::mem::take(&mut lock(&self.cutoff_chunks));
        self.depth += 1;
        self.next_chunk = 0;
        counters.finish_level();
        Ok(())
    }
}

impl LevelReader for CpuStore<'_> {
    fn has_history(&self) -> bool {
        !self.history.is_dropped()
    }

    fn read_level(&mut self, depth: usize, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        if depth > self.depth || (depth < self.depth && !self.has_history()) {
            return Err(Stop::Internal(format!("level {depth} was read, but is not retained")));
        }
        self.read_filtered(&StateSource::History(&self.history, self.history.get_blocks(depth)), filter, sink)?;
        if depth == self.depth {
            self.read_filtered(&StateSource::Frontier(&self.frontier), filter, sink)?;
        }
        Ok(())
    }

    fn read_fault_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.get_reader().read_states(&StateSource::Frontier(&self.frontier), sink)
    }

    fn read_cutoff_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.get_reader().read_states(&StateSource::Chunks(&self.previous_cutoff_chunks), sink)
    }
}
