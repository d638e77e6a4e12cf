//! What the searches of one call share: limits, threads and clocks.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::memory::Budget;
use super::{Counters, Options, Progress, Stop, Timings};

/// The options, budgets, thread pool and timers of all searches in one call.
pub struct SearchContext {
    pub(super) options: Options,
    pub(super) budget: Arc<Budget>,
    /// The user's limit for a GPU with dedicated memory. The GPU backend also applies the driver's budget.
    pub(super) device_budget: Arc<Budget>,
    started: Instant,
    pool: OnceLock<Result<ThreadPool, Stop>>,
    timings: Mutex<Timings>,
    counters: Mutex<Counters>,
}

/// A part of [`Timings`] that is measured apart from the search.
#[derive(Clone, Copy)]
pub(super) enum Phase {
    Setup,
    Compile,
}

impl SearchContext {
    /// Starts the clock.
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            budget: Budget::new(options.memory),
            device_budget: Budget::new(options.memory.or(Some(u64::MAX))),
            started: Instant::now(),
            pool: OnceLock::new(),
            timings: Mutex::default(),
            counters: Mutex::default(),
        }
    }

    /// An error once the user has interrupted, or time or memory has run out. Long loops call this often.
    pub fn check_limits(&self) -> Result<(), Stop> {
        if self.options.interrupt.load(Relaxed) {
            Err(Stop::Interrupted)
        } else if self.options.timeout.is_some_and(|timeout| self.started.elapsed() >= timeout) {
            Err(Stop::Timeout)
        } else {
            super::exhaustion::check_memory_available()
        }
    }

    /// Like [`SearchContext::check_limits`], for a search that has found `states`.
    pub(super) fn check_state_count(&self, states: u64) -> Result<(), Stop> {
        self.options
            .max_states
            .filter(|&limit| states > limit)
            .map_or_else(|| self.check_limits(), |limit| Err(Stop::MaxStates(limit)))
    }

    pub(super) fn report_progress(&self, states: u64, transitions: u64, depth: usize) {
        if let Some(listener) = &self.options.progress {
            let bytes = self.budget.used() + self.device_budget.used();
            listener(Progress { states, transitions, depth: depth as u64, bytes });
        }
    }

    pub(super) fn thread_count(&self) -> usize {
        // Cached, because `available_parallelism` reads several cgroup files.
        static CORES: LazyLock<Option<NonZeroUsize>> = LazyLock::new(|| std::thread::available_parallelism().ok());
        self.options.threads.or_else(|| *CORES).map_or(1, NonZeroUsize::get).min(1024)
    }

    /// The threads, which start on first use.
    pub(super) fn get_pool(&self) -> Result<&ThreadPool, Stop> {
        let start = || ThreadPoolBuilder::new().num_threads(self.thread_count()).build();
        let failed = |error| Stop::OutOfMemory(format!("threads cannot start: {error}"));
        self.pool.get_or_init(|| start().map_err(failed)).as_ref().map_err(Stop::clone)
    }

    /// Runs `work` on each thread with that thread's index. Unless `parallel`, only the calling thread runs it, as index 0.
    pub(super) fn run_on_threads(
        &self,
        parallel: bool,
        work: impl Fn(usize) -> Result<(), Stop> + Sync,
    ) -> Result<(), Stop> {
        if !parallel || self.thread_count() == 1 {
            return work(0);
        }
        self.get_pool()?.broadcast(|thread| work(thread.index())).into_iter().collect()
    }

    /// Applies `work` to each of `items` on the thread pool, and returns the results in order.
    pub(super) fn map_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> R + Sync,
    ) -> Result<Vec<R>, Stop> {
        self.check_limits()?;
        Ok(self.get_pool()?.install(|| items.par_iter().map(&work).collect()))
    }

    pub(super) fn measure_phase<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let result = work();
        let mut timings = lock(&self.timings);
        *match phase {
            Phase::Setup => &mut timings.setup,
            Phase::Compile => &mut timings.compile,
        } += started.elapsed();
        result
    }

    /// Updates the work counters. It takes a lock, so call it once for each level or submission.
    pub(super) fn add_counters(&self, update: impl FnOnce(&mut Counters)) {
        update(&mut lock(&self.counters));
    }

    /// The work so far, over all searches.
    pub fn counters(&self) -> Counters {
        *lock(&self.counters)
    }

    /// The time of each phase so far, summed over all searches.
    pub fn timings(&self) -> Timings {
        let timings = *lock(&self.timings);
        Timings { search: self.started.elapsed().saturating_sub(timings.setup + timings.compile), ..timings }
    }
}

/// Locks `mutex`. Poisoning is ignored, because a panic in another thread already ends the search.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
