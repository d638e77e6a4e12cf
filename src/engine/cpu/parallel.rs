//! Parallel loops on the threads of a search.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::engine::{SearchContext, Stop};

/// Calls `run_job` with each index below `job_count`, in parallel, and returns the first error.
///
/// Unlike a broadcast, it wakes only as many threads as it needs, and never waits for a thread to wake.
pub fn run_jobs(
    context: &SearchContext,
    job_count: usize,
    run_job: impl Fn(usize) -> Result<(), Stop> + Sync,
) -> Result<(), Stop> {
    if job_count <= 1 {
        return run_job(0);
    }
    let first_error = OnceLock::new();
    let run_and_record = &|job_index| {
        if let Err(stop) = run_job(job_index) {
            first_error.get_or_init(|| stop);
        }
    };
    context.get_pool()?.scope(|scope| {
        (1..job_count).for_each(|job_index| scope.spawn(move |_| run_and_record(job_index)));
        run_and_record(0);
    });
    first_error.into_inner().map_or(Ok(()), Err)
}

/// Splits `0..length` into ranges of `task_size`, and calls `run_task` with each on up to `thread_count` threads.
/// Ranges start in ascending order. The first error, or a limit of `context`, ends the loop.
pub fn for_each_range(
    context: &SearchContext,
    thread_count: usize,
    length: usize,
    task_size: usize,
    run_task: impl Fn(Range<usize>) -> Result<(), Stop> + Sync,
) -> Result<(), Stop> {
    let next_start = AtomicUsize::new(0);
    run_jobs(context, thread_count.min(length.div_ceil(task_size)), |_| {
        while let start = next_start.fetch_add(task_size, Relaxed)
            && start < length
        {
            let result = context.check_limits().and_then(|()| run_task(start..length.min(start + task_size)));
            result.inspect_err(|_| next_start.store(length, Relaxed))?;
        }
        Ok(())
    })
}
