//! Ends a command that runs out of memory with exit code 3, and with as much of its result as possible.
//!
//! There are three stages, each for when the one before it fails:
//!
//! 1. A reserve is freed and the allocation is retried. The search stops at its next check, with its counts and verdicts.
//! 2. The failing thread sleeps. The watchdog frees a second reserve, and reports the results of finished searches.
//! 3. The failing thread writes a fixed message, without allocating, and ends the process.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::time::Duration;

use super::console;
use super::exit::Exit;
use crate::engine::Stop;
use crate::engine::exhaustion::{ALLOCATION_FAILURE, set_memory_exhausted};

/// How long a failing thread waits for the watchdog, which may need a lock that the thread holds.
const REPORT_TIMEOUT: Duration = Duration::from_secs(5);

static SEARCH_RESERVE: Reserve = Reserve::new();
static REPORT_RESERVE: Reserve = Reserve::new();
/// Why a thread has stopped for lack of memory. It has no character that JSON escapes.
static FATAL_CAUSE: OnceLock<&str> = OnceLock::new();
static WATCHDOG_COUNT: AtomicUsize = AtomicUsize::new(0);
static IS_JSON_REQUESTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_WATCHDOG: Cell<bool> = const { Cell::new(false) };
}

/// A block that is never written, so that it takes address space and no resident memory.
struct Reserve(AtomicPtr<u8>);

impl Reserve {
    const LAYOUT: Layout = Layout::new::<[u8; 4 << 20]>();

    const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    /// Allocates the block unless it is held, and returns whether it is held now. Only the main thread calls this.
    fn acquire(&self) -> bool {
        if self.0.load(Acquire).is_null() {
            // SAFETY: the size of `LAYOUT` is not zero.
            self.0.store(unsafe { System.alloc(Self::LAYOUT) }, Release);
        }
        !self.0.load(Acquire).is_null()
    }

    fn release(&self) {
        let block = self.0.swap(null_mut(), AcqRel);
        if !block.is_null() {
            // SAFETY: `acquire` allocated `block` with `LAYOUT`, and the swap gives it to only one caller.
            unsafe { System.dealloc(block, Self::LAYOUT) };
        }
    }
}

/// Allocates the reserves. Call it before any other work.
pub fn initialize() {
    IS_JSON_REQUESTED.store(std::env::args_os().any(|argument| argument == "--json"), Relaxed);
    REPORT_RESERVE.acquire();
    SEARCH_RESERVE.acquire();
}

/// Lets searches run again after stage 1, if enough memory has been freed since.
pub fn restore_reserve() {
    if FATAL_CAUSE.get().is_none() && SEARCH_RESERVE.acquire() {
        set_memory_exhausted(false);
    }
}

/// Stage 1, after `allocate` has returned null. It returns a valid block, or not at all.
#[cold]
pub fn retry_allocation(allocate: &dyn Fn() -> *mut u8) -> *mut u8 {
    set_memory_exhausted(true);
    SEARCH_RESERVE.release();
    let block = allocate();
    if block.is_null() { exit_with_cause(ALLOCATION_FAILURE) } else { block }
}

/// Stages 2 and 3. It neither allocates nor frees, so a signal handler can call it.
pub fn exit_with_cause(cause: &'static str) -> ! {
    let cause = FATAL_CAUSE.get_or_init(|| cause);
    set_memory_exhausted(true);
    if WATCHDOG_COUNT.load(Relaxed) > 0 && !IS_WATCHDOG.get() {
        std::thread::sleep(REPORT_TIMEOUT);
    }
    static IS_EXITING: AtomicBool = AtomicBool::new(false);
    while IS_EXITING.swap(true, Relaxed) {
        std::thread::sleep(REPORT_TIMEOUT);
    }
    let json = [r#"{"complete": false, "verdict": "incomplete", "stop": "out of memory: "#, cause, "\"}\n"];
    console::write_without_allocating(
        &["stopped: out of memory: ", cause, "\n"],
        if IS_JSON_REQUESTED.load(Relaxed) { &json } else { &[] },
    );
    Exit::Incomplete.exit_without_cleanup()
}

/// The promise, until this is dropped, that some thread polls [`Watchdog::find_fatal_stop`].
pub struct Watchdog(());

impl Watchdog {
    /// Announces a watchdog. Call it before its thread starts, so that a failure during the start waits for it.
    pub fn register() -> Self {
        WATCHDOG_COUNT.fetch_add(1, Relaxed);
        Self(())
    }

    /// The stop to report if a thread has reached stage 2. The caller must then end the process.
    pub fn find_fatal_stop(&self) -> Option<Stop> {
        IS_WATCHDOG.set(true);
        let cause = FATAL_CAUSE.get()?;
        REPORT_RESERVE.release();
        Some(Stop::OutOfMemory((*cause).into()))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        WATCHDOG_COUNT.fetch_sub(1, Relaxed);
    }
}
