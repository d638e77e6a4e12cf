//! The buffers that a thread needs to work on a store, within the memory budget.

use std::sync::{Mutex, MutexGuard, OnceLock};

use super::expander::Expander;
use super::frontier::MAX_CHUNK_SIZE;
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;
use super::store::StoreBuffers;
use crate::engine::Stop;
use crate::engine::context::lock;
use crate::engine::memory::Lease;

/// The workers of a store take at most this fraction of the budget, but there is always one.
const BUDGET_SHARE_DIVISOR: u64 = 8;
/// Up to this size, the first worker is part of the process's fixed cost, like its code and the model.
const UNBUDGETED_BYTES: u64 = 1 << 20;
/// An estimate of a running thread's stack, heap arena and partial chunks.
const THREAD_OVERHEAD_BYTES: usize = 128 << 10;

/// On cache lines of its own, since a thread writes to its worker all the time.
#[repr(align(128))]
pub struct Worker {
    pub expander: Expander,
    pub scratch: StoreBuffers,
    /// The decompressed states of a batch.
    pub states: Vec<u64>,
}

/// Up to one worker for each thread, created on first use.
pub struct WorkerPool {
    workers: Vec<OnceLock<Mutex<Worker>>>,
    worker_bytes: u64,
    /// The number of workers that may exist, and the lease that covers them.
    reservation: Mutex<(usize, Lease)>,
}

impl WorkerPool {
    pub fn new(cpu_kernel: &CpuKernel) -> Result<Self, Stop> {
        let word_count = cpu_kernel.kernel.word_count();
        // The decompressed batch, and as much again for an export or an import.
        let state_bytes = 2 * BATCH_SIZE * word_count * size_of::<u64>();
        let store_bytes = StoreBuffers::get_byte_count(word_count, MAX_CHUNK_SIZE);
        let worker_bytes =
            (Expander::get_byte_count(cpu_kernel) + state_bytes + store_bytes + THREAD_OVERHEAD_BYTES) as u64;
        let lease = cpu_kernel.context.budget.lease(worker_bytes.saturating_sub(UNBUDGETED_BYTES))?;
        let workers = (0..cpu_kernel.context.thread_count()).map(|_| OnceLock::new()).collect();
        Ok(Self { workers, worker_bytes, reservation: Mutex::new((1, lease)) })
    }

    /// Reserves memory for up to `requested_count` workers. Returns how many can be used, which is at least one.
    pub fn reserve_workers(&self, requested_count: usize, cpu_kernel: &CpuKernel) -> usize {
        let requested_count = requested_count.clamp(1, self.workers.len());
        let (reserved_count, lease) = &mut *lock(&self.reservation);
        while *reserved_count < requested_count
            && let bytes = lease.bytes() + self.worker_bytes
            && cpu_kernel.context.budget.allows_total(bytes * BUDGET_SHARE_DIVISOR)
            && lease.resize(bytes).is_ok()
        {
            *reserved_count += 1;
        }
        requested_count.min(*reserved_count)
    }

    /// The worker for the thread or job with `index`. If the budget allows too few workers, several indices share one.
    pub fn lock_worker(&self, index: usize, cpu_kernel: &CpuKernel) -> MutexGuard<'_, Worker> {
        let create_worker = || {
            Mutex::new(Worker {
                expander: Expander::new(cpu_kernel),
                scratch: StoreBuffers::default(),
                states: Vec::new(),
            })
        };
        let get_or_create =
            || self.workers[index % self.reserve_workers(index + 1, cpu_kernel)].get_or_init(create_worker);
        lock(self.workers[index].get().unwrap_or_else(get_or_create))
    }
}
