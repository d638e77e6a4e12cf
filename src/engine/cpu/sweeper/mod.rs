//! The sweeps of the contract, on all threads.

mod passes;
mod worklist;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::expander::{Batch, Successors};
use super::kernel::CpuKernel;
use super::keyset::KeySet;
use super::lanes::{BATCH_SIZE, Lanes};
use super::marks::Marks;
use super::store::{Store, StoreBuffers};
use super::worker::WorkerPool;
use crate::engine::context::lock;
use crate::engine::sweep::SweepResult;

/// One run of one sweep.
pub struct Sweeper<'a> {
    /// The kernel whose edges are followed: the inverse one in a backward search.
    pub cpu_kernel: &'a CpuKernel<'a>,
    /// The workers for that kernel.
    pub workers: &'a WorkerPool,
    pub store: &'a Store,
    pub set: &'a KeySet,
    pub marks: &'a Marks,
    pub output: SweepOutput,
}

/// What the threads of a sweep accumulate.
#[derive(Default)]
pub struct SweepOutput {
    pub result: Mutex<SweepResult>,
    /// Whether an in-degree did not fit its mark.
    pub has_overflowed: AtomicBool,
    pub lookup_count: AtomicU64,
}

impl Sweeper<'_> {
    fn merge_result(&self, result: SweepResult) {
        let mut total = lock(&self.output.result);
        *total = total.merge(result);
    }

    /// The handles and the slots of `successors`, with their marks prefetched.
    fn find_successors<'b>(&self, successors: Successors<'b>, buffers: &'b mut StoreBuffers) -> (&'b [u64], &'b [u64]) {
        let (handles, slots) = self.store.find(self.set, successors.states, Some(successors.lanes), buffers);
        self.marks.prefetch(slots);
        self.output.lookup_count.fetch_add(slots.len() as u64, Relaxed);
        (handles, slots)
    }
}

/// The lanes of `batch` that are not cut off.
fn find_expanded_lanes(batch: &mut Batch) -> Lanes {
    batch.all_lanes & !batch.find_cutoff_lanes()
}

/// For each lane, the union of `step_sets` over its enabled steps, if any of `tested_sets` is of interest.
fn get_enabled_sets(batch: &mut Batch, step_sets: &[u32], tested_sets: u32) -> [u32; BATCH_SIZE] {
    if tested_sets == 0 { [0; BATCH_SIZE] } else { batch.get_enabled_acceptance(step_sets) }
}

/// The entry of `sets` at `index`, or none past its end.
fn get_sets(sets: &[u32], index: u32) -> u32 {
    sets.get(index as usize).copied().unwrap_or(0)
}
