//! Reads states out of a store, on all threads and in bounded memory.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::frontier::Chunk;
use super::history::{BlockKind, LevelHistory};
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;
use super::parallel::run_jobs;
use super::store::{Store, StoreBuffers};
use super::worker::{Worker, WorkerPool};
use crate::engine::Stop;
use crate::engine::backend::StateSink;
use crate::engine::context::lock;

/// A worker pauses for the sink once it has collected this many words.
const OUTPUT_WORDS: usize = 1 << 13;
/// Fewer parts than this for each thread are not worth waking it.
const MIN_PARTS_PER_WORKER: usize = 2;

/// Some stored states, in parts of at most a chunk's size.
#[derive(Clone)]
pub enum StateSource<'a> {
    /// The visited states whose slot the function accepts.
    Visited(&'a (dyn Fn(u64) -> bool + Sync)),
    History(&'a LevelHistory, Range<usize>),
    Frontier(&'a [Mutex<Option<Chunk>>]),
    Chunks(&'a [Chunk]),
}

impl StateSource<'_> {
    pub fn get_part_count(&self, store: &Store) -> usize {
        match self {
            Self::Visited(_) => store.segment_count(),
            Self::History(_, blocks) => blocks.len(),
            Self::Frontier(chunks) => chunks.len(),
            Self::Chunks(chunks) => chunks.len(),
        }
    }

    /// Replaces `handles` by those of the part with `index`.
    pub fn read_part(&self, index: usize, store: &Store, handles: &mut Vec<u64>) -> Result<(), Stop> {
        handles.clear();
        match self {
            Self::Visited(is_selected) => store.read_segment(index, is_selected, handles),
            Self::History(history, blocks) => {
                if history.read_block(blocks.start + index, handles)? == BlockKind::Slots {
                    let set = store.get_key_set()?;
                    handles.iter_mut().for_each(|slot| *slot = store.key_to_handle(set.get_key(*slot)));
                }
            }
            Self::Frontier(chunks) => handles.extend(lock(&chunks[index]).iter().flat_map(|chunk| &chunk.handles)),
            Self::Chunks(chunks) => handles.extend(&chunks[index].handles),
        }
        Ok(())
    }

    /// Replaces `slots` by those of the part with `index`. The history keeps them, so the store must not change.
    pub fn read_slots(
        &self,
        index: usize,
        store: &Store,
        buffers: &mut StoreBuffers,
        slots: &mut Vec<u64>,
    ) -> Result<(), Stop> {
        slots.clear();
        let Self::History(history, blocks) = self else {
            self.read_part(index, store, slots)?;
            store.find_slots(store.get_key_set()?, slots, buffers).clone_into(slots);
            return Ok(());
        };
        if history.read_block(blocks.start + index, slots)? == BlockKind::Handles {
            store.find_slots(store.get_key_set()?, slots, buffers).clone_into(slots);
            history.cache_slots(blocks.start + index, slots);
        }
        Ok(())
    }
}

/// Shared access to a store that no thread is changing.
#[derive(Clone, Copy)]
pub struct StoreReader<'a> {
    pub cpu_kernel: &'a CpuKernel<'a>,
    pub store: &'a Store,
    pub workers: &'a WorkerPool,
}

impl StoreReader<'_> {
    /// Passes all states of `source` to `sink`.
    pub fn read_states(&self, source: &StateSource, sink: StateSink) -> Result<(), Stop> {
        self.read_selected(source, |_, _| Ok(()), |states, output| output.extend_from_slice(states), sink)
    }

    /// Passes states of `source` to `sink`. `filter_handles` removes handles before they are decompressed, and
    /// `select_states` copies packed states to the output. No limit is checked, except by `sink`.
    pub fn read_selected(
        &self,
        source: &StateSource,
        filter_handles: impl Fn(&mut Vec<u64>, &mut StoreBuffers) -> Result<(), Stop> + Sync,
        select_states: impl Fn(&[u64], &mut Vec<u64>) + Sync,
        sink: StateSink,
    ) -> Result<(), Stop> {
        let part_count = source.get_part_count(self.store);
        let job_count = self.workers.reserve_workers(part_count / MIN_PARTS_PER_WORKER, self.cpu_kernel);
        let outputs = Vec::from_iter((0..job_count).map(|_| Mutex::new(Vec::new())));
        let next_part = AtomicUsize::new(0);
        // Few threads collect more each, so that a pause is always worth its cost.
        let output_words = OUTPUT_WORDS * (16 / job_count).max(1);
        while next_part.load(Relaxed) < part_count {
            run_jobs(self.cpu_kernel.context, job_count, |job_index| {
                let Worker { scratch, states, .. } = &mut *self.workers.lock_worker(job_index, self.cpu_kernel);
                let mut output = lock(&outputs[job_index]);
                let mut handles = Vec::new();
                while output.len() < output_words
                    && let index = next_part.fetch_add(1, Relaxed)
                    && index < part_count
                {
                    source.read_part(index, self.store, &mut handles)?;
                    filter_handles(&mut handles, scratch)?;
                    for batch in handles.chunks(BATCH_SIZE) {
                        select_states(self.store.decompress(batch, scratch, states), &mut output);
                    }
                }
                Ok(())
            })?;
            for mut output in outputs.iter().map(lock) {
                sink(&output)?;
                output.clear();
            }
        }
        Ok(())
    }
}
