//! Helpers for the tests of the concurrent sets.

use std::num::NonZeroUsize;
use std::sync::Barrier;

use crate::engine::{Options, SearchContext};

pub fn create_context(thread_count: usize) -> SearchContext {
    SearchContext::new(&Options { threads: NonZeroUsize::new(thread_count), ..Options::default() })
}

/// Starts `run` on `thread_count` threads at once, with each thread's index, and returns the results in order.
pub fn run_threads<T: Send>(thread_count: usize, run: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let barrier = Barrier::new(thread_count);
    let run_after_barrier = &|thread_index| {
        barrier.wait();
        run(thread_index)
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..thread_count).map(|index| scope.spawn(move || run_after_barrier(index))));
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}
