//! Expands the frontier on all threads.
//!
//! When the store refuses an insertion, every worker pauses, the store grows, and the refused batch is generated again.
//! Successors come in a fixed order, so those that were already inserted are skipped.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::expander::Successors;
use super::frontier::{Chunk, ChunkWriter, MAX_CHUNK_SIZE};
use super::history::LevelHistory;
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;
use super::parallel::run_jobs;
use super::store::{Store, StoreBuffers};
use super::work_stealing::WorkStealingRanges;
use super::worker::{Worker, WorkerPool};
use crate::engine::Stop;
use crate::engine::backend::Outbox;
use crate::engine::context::lock;
use crate::engine::position::SearchCounters;
use crate::engine::probe_results::ProbeResults;

/// A frontier of fewer words than this is not worth waking a thread.
const MIN_PARALLEL_WORDS: u64 = 512;
/// A search with fewer states than this starts its threads only for a wide frontier.
pub const MIN_PARALLEL_STATES: u64 = 4096;
/// Chunks shrink until a level has this many for each thread, or they are one batch.
const CHUNKS_PER_THREAD: u64 = 16;
const STRESS_CHUNK_SIZE: usize = 16;

/// Whether the frontier of `counters` is worth more than one thread.
pub fn is_parallel_level(cpu_kernel: &CpuKernel, counters: &SearchCounters) -> bool {
    let word_count = counters.frontier_size() * cpu_kernel.kernel.word_count() as u64;
    let min_word_count = MIN_PARALLEL_WORDS * if counters.states < MIN_PARALLEL_STATES { 4 } else { 1 };
    let is_large = counters.frontier_size() > BATCH_SIZE as u64 && word_count >= min_word_count;
    cpu_kernel.context.thread_count() > 1 && (is_large || cpu_kernel.context.options.stress.small_capacities)
}

/// The expansion of some chunks of the frontier.
pub struct Expansion<'a> {
    pub cpu_kernel: &'a CpuKernel<'a>,
    pub workers: &'a WorkerPool,
    /// A chunk is removed once it is expanded, unless it has a fault or an overflow.
    pub chunks: &'a [Mutex<Option<Chunk>>],
    /// Receives the expanded chunks.
    pub history: Option<&'a LevelHistory>,
    /// Receives the successors, which are then not inserted.
    pub outbox: Option<Outbox<'a>>,
    /// Receives the new states.
    pub next_level: &'a Mutex<Vec<Chunk>>,
    /// Receives the expanded chunks with cut-off states, if no earlier level has any.
    pub cutoff_chunks: &'a Mutex<Vec<Chunk>>,
}

/// What all jobs of an expansion share.
struct SharedState<'a> {
    known_results: &'a ProbeResults,
    depth: usize,
    chunk_size: usize,
    chunk_ranges: WorkStealingRanges,
    transition_count: AtomicU64,
    should_pause: AtomicBool,
}

/// How far the expansion of one chunk has come.
#[derive(Default)]
struct ChunkProgress {
    chunk_index: usize,
    /// The number of batches that are done. The counts below are theirs.
    batch_count: usize,
    /// The number of successors of the next batch that are already inserted.
    inserted_count: usize,
    transition_count: u64,
    deadlock_count: u64,
    has_cutoff: bool,
    has_fault_or_overflow: bool,
}

/// What one job has produced.
#[derive(Default)]
#[repr(align(128))]
struct WorkerOutput {
    writer: ChunkWriter,
    /// The chunk that a pause has interrupted.
    paused_chunk: Option<ChunkProgress>,
    lookup_count: u64,
    deadlock_count: u64,
    has_deadlock: bool,
    has_cutoff: bool,
    has_fault_or_overflow: bool,
    satisfied_probes: Vec<usize>,
    fired_steps: Vec<usize>,
    maxima: Vec<i32>,
}

impl Expansion<'_> {
    /// Returns whether `results` has a new entry. It does not finish the level in `counters`.
    pub fn run(
        &self,
        store: &mut Store,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        let context = self.cpu_kernel.context;
        let requested_count = if is_parallel_level(self.cpu_kernel, counters) { self.chunks.len() } else { 1 };
        let job_count = self.workers.reserve_workers(requested_count, self.cpu_kernel);
        let shared = SharedState {
            known_results: results,
            depth: counters.depth(),
            chunk_size: self.choose_chunk_size(counters),
            chunk_ranges: WorkStealingRanges::new(self.chunks.len(), job_count),
            transition_count: counters.transitions.into(),
            should_pause: false.into(),
        };
        let outputs = Vec::from_iter((0..job_count).map(|_| Mutex::new(WorkerOutput::default())));
        let result = self.expand_with_growth(store, &shared, &outputs);
        counters.states = store.state_count();
        counters.transitions = shared.transition_count.into_inner();
        let chunk_size = shared.chunk_size;

        // The last few states of all jobs share chunks, so that a thin level needs no threads.
        let mut writer = ChunkWriter::default();
        let mut has_new_results = false;
        let mut lookup_count = 0;
        for mut output in outputs.iter().map(lock) {
            has_new_results |= output.record_results(counters, results);
            lookup_count += output.lookup_count;
            writer.append(&mut output.writer);
        }
        context.add_counters(|counters| counters.lookups += lookup_count);
        result?;
        writer.flush(1, chunk_size, usize::MAX, &context.budget)?;
        writer.chunks.sort_by_key(|chunk| chunk.parent_index);
        lock(self.next_level).append(&mut writer.chunks);
        Ok(has_new_results)
    }

    fn choose_chunk_size(&self, counters: &SearchCounters) -> usize {
        let context = self.cpu_kernel.context;
        if context.options.stress.small_capacities {
            return STRESS_CHUNK_SIZE;
        }
        let even_share = counters.frontier_size() / (CHUNKS_PER_THREAD * context.thread_count() as u64);
        (even_share as usize / BATCH_SIZE * BATCH_SIZE).clamp(BATCH_SIZE, MAX_CHUNK_SIZE)
    }

    fn expand_with_growth(
        &self,
        store: &mut Store,
        shared: &SharedState,
        outputs: &[Mutex<WorkerOutput>],
    ) -> Result<(), Stop> {
        let context = self.cpu_kernel.context;
        loop {
            run_jobs(context, outputs.len(), |job_index| {
                let worker = &mut *self.workers.lock_worker(job_index, self.cpu_kernel);
                let output = &mut *lock(&outputs[job_index]);
                let result = self.run_job(job_index, store, shared, worker, output);
                output.fired_steps.extend(worker.expander.take_fired_steps());
                result.inspect_err(|_| shared.should_pause.store(true, Relaxed))
            })?;
            if !shared.should_pause.swap(false, Relaxed) {
                return context.check_state_count(store.state_count());
            }
            store.grow(0, context)?;
        }
    }

    /// Expands chunks until there are none, or some job needs a pause.
    fn run_job(
        &self,
        job_index: usize,
        store: &Store,
        shared: &SharedState,
        worker: &mut Worker,
        output: &mut WorkerOutput,
    ) -> Result<(), Stop> {
        let context = self.cpu_kernel.context;
        let take_chunk = || {
            let chunk_index = shared.chunk_ranges.take_index(job_index)?;
            Some(ChunkProgress { chunk_index, ..ChunkProgress::default() })
        };
        let mut last_index = usize::MAX;
        while let Some(mut progress) = output.paused_chunk.take().or_else(take_chunk) {
            last_index = progress.chunk_index;
            let mut entry = lock(&self.chunks[progress.chunk_index]);
            let Some(chunk) = &*entry else { continue };
            for batch in chunk.iter_batches().skip(progress.batch_count) {
                context.check_state_count(store.state_count())?;
                if shared.should_pause.load(Relaxed)
                    || !self.expand_batch(batch, store, shared, worker, output, &mut progress)?
                {
                    shared.should_pause.store(true, Relaxed);
                    output.paused_chunk = Some(progress);
                    return Ok(());
                }
            }
            output.has_deadlock |= progress.deadlock_count > 0;
            output.has_cutoff |= progress.has_cutoff;
            if progress.has_fault_or_overflow {
                // The chunk stays unexpanded and uncounted.
                output.has_fault_or_overflow = true;
                continue;
            }
            if let Some(history) = self.history {
                history.append_block(shared.depth, &chunk.handles)?;
            }
            let is_first_cutoff = shared.known_results.cutoff.is_none_or(|depth| depth == shared.depth);
            if let Some(chunk) = entry.take().filter(|_| progress.has_cutoff && is_first_cutoff) {
                lock(self.cutoff_chunks).push(chunk);
            }
            output.deadlock_count += progress.deadlock_count;
            let earlier_transitions = shared.transition_count.fetch_add(progress.transition_count, Relaxed);
            if job_index == 0 {
                context.report_progress(
                    store.state_count(),
                    earlier_transitions + progress.transition_count,
                    shared.depth,
                );
            }
        }
        output.writer.flush(BATCH_SIZE / 2, shared.chunk_size, last_index, &context.budget)
    }

    /// Returns whether the batch is done. If not, the store has refused a successor.
    fn expand_batch(
        &self,
        (handles, incoming_steps): (&[u64], &[u16]),
        store: &Store,
        shared: &SharedState,
        worker: &mut Worker,
        output: &mut WorkerOutput,
        progress: &mut ChunkProgress,
    ) -> Result<bool, Stop> {
        let Worker { expander, scratch, states } = worker;
        let mut batch = expander.load(self.cpu_kernel, store.decompress(handles, scratch, states));
        output.maxima.resize(self.cpu_kernel.probes.len(), i32::MIN);
        for probe in self.cpu_kernel.probes.iter().flatten() {
            let index = probe.index as usize;
            if probe.routine.measure.is_some() {
                output.maxima[index] = output.maxima[index].max(batch.evaluate_maximum(probe));
            } else if !shared.known_results.retired[index]
                && !batch.evaluate_condition(Some(probe), batch.all_lanes).is_empty()
            {
                output.satisfied_probes.push(index);
            }
        }
        if output.satisfied_probes.len() > 2 * self.cpu_kernel.probes.len() {
            output.satisfied_probes.sort_unstable();
            output.satisfied_probes.dedup();
        }
        let cutoff_lanes = batch.find_cutoff_lanes();
        batch.apply_sleep_sets(incoming_steps);
        let mut successor_count = 0;
        let mut is_accepted = Ok(true);
        let terminal_lanes = batch.expand(batch.all_lanes & !cutoff_lanes, &mut |successors| {
            successor_count += successors.lanes.len();
            if successor_count > progress.inserted_count && matches!(is_accepted, Ok(true)) {
                is_accepted = self.insert_successors(successors, store, scratch, shared, output, progress.chunk_index);
                if matches!(is_accepted, Ok(true)) {
                    progress.inserted_count = successor_count;
                }
            }
        });
        if !is_accepted? {
            return Ok(false);
        }
        progress.batch_count += 1;
        progress.inserted_count = 0;
        progress.transition_count += successor_count as u64 + batch.sleeping_transition_count;
        progress.deadlock_count += u64::from(batch.find_deadlocks(terminal_lanes).count());
        progress.has_cutoff |= !cutoff_lanes.is_empty();
        progress.has_fault_or_overflow |= !batch.fault_or_overflow_lanes.is_empty();
        Ok(true)
    }

    /// Returns whether the store or the outbox has accepted all of `successors`.
    fn insert_successors(
        &self,
        successors: Successors,
        store: &Store,
        buffers: &mut StoreBuffers,
        shared: &SharedState,
        output: &mut WorkerOutput,
        chunk_index: usize,
    ) -> Result<bool, Stop> {
        if let Some(outbox) = self.outbox {
            output.lookup_count += successors.lanes.len() as u64;
            outbox(successors.states);
            return Ok(true);
        }
        let insertion = store.insert(successors.states, Some(successors.lanes), buffers);
        output.lookup_count += insertion.handles.len() as u64;
        let writer = &mut output.writer;
        writer.handles.extend(insertion.new_indices.iter().map(|&index| insertion.handles[index as usize]));
        // Steps sleep only where they are few enough for their indices to fit.
        let get_step = |&index: &u32| successors.labels[index as usize].step as u16;
        writer.incoming_steps.extend(insertion.new_indices.iter().map(get_step));
        writer.flush(shared.chunk_size, shared.chunk_size, chunk_index, &self.cpu_kernel.context.budget)?;
        Ok(insertion.is_complete)
    }
}

impl WorkerOutput {
    /// Adds this output's counts and results to the search's. Returns whether any result is new.
    fn record_results(&self, counters: &mut SearchCounters, results: &mut ProbeResults) -> bool {
        let mut has_new_results = false;
        let mut record_depth = |first_depth: &mut Option<usize>| {
            has_new_results |= first_depth.is_none();
            first_depth.get_or_insert(counters.depth());
        };
        self.satisfied_probes.iter().for_each(|&probe| record_depth(&mut results.probes[probe]));
        if self.has_deadlock {
            record_depth(&mut results.deadlock);
        }
        if self.has_cutoff {
            record_depth(&mut results.cutoff);
        }
        for &step in &self.fired_steps {
            has_new_results |= results.fired.get_mut(step).is_some_and(|has_fired| !std::mem::replace(has_fired, true));
        }
        for (maximum, &own_maximum) in results.maxima.iter_mut().zip(&self.maxima) {
            *maximum = own_maximum.max(*maximum);
        }
        counters.deadlocks += self.deadlock_count;
        counters.has_fault_or_overflow |= self.has_fault_or_overflow;
        has_new_results
    }
}
