//! The rate of random memory accesses, which is the ceiling for the rate of lookups in a large visited set.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use prefetch_index::prefetch_index;

use super::cpu::PageArray;
use super::gpu::GpuBackend;
use super::{EngineChoice, Options, SearchContext, Stop};

/// The size of the CPU's array, which is far larger than any cache.
const ARRAY_BYTES: u64 = 1 << 30;
const LOADS_PER_THREAD: u64 = 1 << 24;
/// How many loads ahead a thread prefetches, as the visited set does.
const PREFETCH_DISTANCE: u64 = 32;

/// Independent loads of random words of a large array each second, on the engine and the device that `options` name.
pub fn measure_random_access(options: &Options) -> Result<f64, Stop> {
    let context = SearchContext::new(options);
    if options.engine == EngineChoice::Gpu {
        return GpuBackend::open(options)?.measure_random_access(&context);
    }
    let index_bits = (ARRAY_BYTES.min(context.budget.remaining_bytes() / 2) / 8).max(2).ilog2();
    let array = PageArray::<AtomicU64>::new(1 << index_bits, &context.budget)?;
    let words = &*array;
    let thread_count = context.thread_count();
    // Pages that were never written all map to one page of zeros.
    context.run_on_threads(true, |thread| {
        let part = words.chunks(words.len().div_ceil(thread_count)).nth(thread).unwrap_or_default();
        part.iter().step_by(512).for_each(|word| word.store(1, Relaxed));
        context.check_limits()
    })?;
    let get_index = |counter: u64| {
        let product = counter.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((product ^ product >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (u64::BITS - index_bits)) as usize
    };
    let started = Instant::now();
    context.run_on_threads(true, |thread| {
        let counters = thread as u64 * LOADS_PER_THREAD..(thread as u64 + 1) * LOADS_PER_THREAD;
        let loads = counters.map(|counter| {
            prefetch_index(words, get_index(counter + PREFETCH_DISTANCE));
            words[get_index(counter)].load(Relaxed)
        });
        std::hint::black_box(loads.sum::<u64>());
        context.check_limits()
    })?;
    Ok((thread_count as u64 * LOADS_PER_THREAD) as f64 / started.elapsed().as_secs_f64())
}
