//! Unexpanded states, as chunks of handles.

use std::sync::{Arc, Mutex};

use super::lanes::BATCH_SIZE;
use crate::engine::Stop;
use crate::engine::memory::{Budget, Lease};

/// The most states in a [`Chunk`].
pub const MAX_CHUNK_SIZE: usize = 4 * BATCH_SIZE;
/// The heap's headers for a chunk, and its entries in the lists of chunks.
const CHUNK_OVERHEAD_BYTES: usize = 32 + 2 * size_of::<Mutex<Option<Chunk>>>();

/// The part of a level that one worker takes at a time.
pub struct Chunk {
    pub handles: Vec<u64>,
    /// The step that found each state. No step sleeps after step 0, so that suits a state of unknown origin.
    incoming_steps: Vec<u16>,
    /// The index of the chunk in the level before that filled this one. In that order, duplicates meet in the cache.
    pub parent_index: usize,
    _lease: Lease,
}

impl Chunk {
    /// `incoming_steps` may be shorter than `handles`.
    pub fn new(
        handles: &[u64],
        incoming_steps: &[u16],
        parent_index: usize,
        budget: &Arc<Budget>,
    ) -> Result<Self, Stop> {
        let byte_count = handles.len() * (size_of::<u64>() + size_of::<u16>()) + CHUNK_OVERHEAD_BYTES;
        let _lease = budget.lease(byte_count as u64)?;
        let mut chunk = Self { handles: Vec::new(), incoming_steps: Vec::new(), parent_index, _lease };
        let reservation =
            chunk.handles.try_reserve_exact(handles.len()).and(chunk.incoming_steps.try_reserve_exact(handles.len()));
        reservation.map_err(|error| Stop::OutOfMemory(error.to_string()))?;
        chunk.handles.extend_from_slice(handles);
        chunk.incoming_steps.extend_from_slice(incoming_steps);
        chunk.incoming_steps.resize(handles.len(), 0);
        Ok(chunk)
    }

    /// The handles and the incoming steps, a batch at a time.
    pub fn iter_batches(&self) -> impl Iterator<Item = (&[u64], &[u16])> {
        self.handles.chunks(BATCH_SIZE).zip(self.incoming_steps.chunks(BATCH_SIZE))
    }
}

/// Collects new states into chunks.
#[derive(Default)]
pub struct ChunkWriter {
    pub chunks: Vec<Chunk>,
    /// The states that are not in a chunk yet.
    pub handles: Vec<u64>,
    pub incoming_steps: Vec<u16>,
}

impl ChunkWriter {
    /// Moves states into chunks of up to `max_size`, while at least `min_size` are left.
    pub fn flush(
        &mut self,
        min_size: usize,
        max_size: usize,
        parent_index: usize,
        budget: &Arc<Budget>,
    ) -> Result<(), Stop> {
        let mut flushed_count = 0;
        let mut parts = self.handles.chunks(max_size).zip(self.incoming_steps.chunks(max_size));
        let result =
            parts.by_ref().filter(|(handles, _)| handles.len() >= min_size).try_for_each(|(handles, steps)| {
                self.chunks.try_reserve(1).map_err(|error| Stop::OutOfMemory(error.to_string()))?;
                self.chunks.push(Chunk::new(handles, steps, parent_index, budget)?);
                flushed_count += handles.len();
                Ok(())
            });
        self.handles.drain(..flushed_count);
        self.incoming_steps.drain(..flushed_count);
        result
    }

    /// Takes over everything that `other` holds.
    pub fn append(&mut self, other: &mut Self) {
        self.chunks.extend(std::mem::take(&mut other.chunks));
        self.handles.append(&mut other.handles);
        self.incoming_steps.append(&mut other.incoming_steps);
    }
}
