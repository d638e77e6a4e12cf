//! Inserts given states into a store on all threads. A part that is refused is redone after the store has grown.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use super::export::{StateSource, StoreReader};
use super::frontier::MAX_CHUNK_SIZE;
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;
use super::parallel::run_jobs;
use super::store::{Store, StoreBuffers};
use super::worker::{Worker, WorkerPool};
use crate::encode::StateTranscoder;
use crate::engine::Stop;
use crate::engine::context::lock;

/// Which handles an import passes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HandleSelection {
    /// Those of all states, once for each part.
    All,
    /// Those of the states that were not in the store before, in up to one call for each attempt.
    New,
}

/// Receives the index of a part and some of its handles, on any thread.
pub type HandleSink<'a> = &'a (dyn Fn(usize, &[u64]) -> Result<(), Stop> + Sync);

/// Exclusive access to a store, for inserting states.
pub struct StoreWriter<'a> {
    pub cpu_kernel: &'a CpuKernel<'a>,
    pub store: &'a mut Store,
    pub workers: &'a WorkerPool,
    /// The number of states in the whole import, if that is known, else zero.
    pub imported_count: u64,
}

/// One attempt to insert one part.
struct PartInserter<'a> {
    store: &'a Store,
    buffers: &'a mut StoreBuffers,
    selection: HandleSelection,
    handles: &'a mut Vec<u64>,
    is_refused: bool,
}

impl PartInserter<'_> {
    fn insert_states(&mut self, states: &[u64]) {
        let insertion = self.store.insert(states, None, self.buffers);
        self.is_refused |= !insertion.is_complete;
        match self.selection {
            HandleSelection::All => self.handles.extend_from_slice(insertion.handles),
            HandleSelection::New => {
                self.handles.extend(insertion.new_indices.iter().map(|&index| insertion.handles[index as usize]));
            }
        }
    }
}

impl StoreWriter<'_> {
    /// Inserts the packed `states`.
    pub fn insert_states(&mut self, states: &[u64], selection: HandleSelection, sink: HandleSink) -> Result<(), Stop> {
        let part_words = MAX_CHUNK_SIZE * self.cpu_kernel.kernel.word_count();
        self.insert_parts(states.len().div_ceil(part_words), selection, sink, |index, _, inserter| {
            inserter.insert_states(&states[index * part_words..states.len().min((index + 1) * part_words)]);
            Ok(())
        })
    }

    /// Inserts the states of `source`, which `reader` holds in another layout, and passes all their handles to
    /// `sink`. Returns `false` if `transcoder` cannot represent one of the states.
    pub fn insert_transcoded(
        &mut self,
        reader: StoreReader,
        source: &StateSource,
        transcoder: &StateTranscoder,
        sink: HandleSink,
    ) -> Result<bool, Stop> {
        let is_representable = AtomicBool::new(true);
        self.insert_parts(
            source.get_part_count(reader.store),
            HandleSelection::All,
            sink,
            |index, job_index, inserter| {
                let Worker { scratch, states, .. } = &mut *reader.workers.lock_worker(job_index, reader.cpu_kernel);
                let mut handles = Vec::with_capacity(MAX_CHUNK_SIZE);
                if is_representable.load(Relaxed) {
                    source.read_part(index, reader.store, &mut handles)?;
                }
                for batch in handles.chunks(BATCH_SIZE) {
                    match transcoder.transcode(reader.store.decompress(batch, scratch, states)) {
                        Some(states) => inserter.insert_states(&states),
                        None => is_representable.store(false, Relaxed),
                    }
                }
                Ok(())
            },
        )?;
        Ok(is_representable.into_inner())
    }

    /// Calls `insert_part` with each index below `part_count` and that of the job, again if an insertion is refused.
    fn insert_parts(
        &mut self,
        part_count: usize,
        selection: HandleSelection,
        sink: HandleSink,
        insert_part: impl Fn(usize, usize, &mut PartInserter) -> Result<(), Stop> + Sync,
    ) -> Result<(), Stop> {
        let Self { cpu_kernel, workers, imported_count, .. } = *self;
        let context = cpu_kernel.context;
        let job_count = workers.reserve_workers(part_count, cpu_kernel);
        let next_part = AtomicUsize::new(0);
        let take_part = || Some(next_part.fetch_add(1, Relaxed)).filter(|&index| index < part_count);
        let refused_parts = Vec::from_iter((0..job_count).map(|_| Mutex::new(None)));
        loop {
            let store = &*self.store;
            let should_pause = AtomicBool::new(false);
            run_jobs(context, job_count, |job_index| {
                let buffers = &mut workers.lock_worker(job_index, cpu_kernel).scratch;
                let mut refused_part = lock(&refused_parts[job_index]);
                let mut handles = Vec::new();
                while !should_pause.load(Relaxed)
                    && let Some(index) = refused_part.take().or_else(take_part)
                {
                    handles.clear();
                    let mut inserter =
                        PartInserter { store, buffers, selection, handles: &mut handles, is_refused: false };
                    insert_part(index, job_index, &mut inserter)?;
                    if inserter.is_refused {
                        *refused_part = Some(index);
                        should_pause.store(true, Relaxed);
                    }
                    if !handles.is_empty() && (refused_part.is_none() || selection == HandleSelection::New) {
                        sink(index, &handles)?;
                    }
                    if index > 0 {
                        context.check_limits()?;
                    }
                }
                Ok(())
            })?;
            if !should_pause.into_inner() {
                return Ok(());
            }
            self.store.grow(imported_count, context)?;
        }
    }
}
