//! The watchdog, which ends work that does not stop by itself after the time limit, Ctrl-C or a failed allocation.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::console;
use super::exit::Exit;
use super::out_of_memory::{self, Watchdog};
use crate::engine::Stop;

/// How long work may go on once it should stop. Small files are read in this time, and get their usual result.
const GRACE: Duration = Duration::from_secs(1);
/// The same for a search, which stops by itself and then has traces to build and memory to give back. It also gets
/// a tenth of the time that the command has had.
const SEARCH_GRACE: Duration = Duration::from_secs(3);
const LOOK: Duration = Duration::from_millis(50);

static INTERRUPT: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_SEARCHING: AtomicBool = AtomicBool::new(false);

/// Set by the first Ctrl-C; the second ends the process. Until this is called, Ctrl-C acts as it always does.
pub fn interrupt() -> Arc<AtomicBool> {
    static HANDLER: Once = Once::new();
    let on_signal = || {
        if INTERRUPT.swap(true, Relaxed) {
            Exit::Incomplete.now();
        }
    };
    // Without a handler Ctrl-C still ends the process, and only the counts are lost.
    HANDLER.call_once(|| _ = ctrlc::set_handler(on_signal));
    Arc::clone(&INTERRUPT)
}

/// Runs `search`, which minds the limits itself.
pub fn searching<T>(search: impl FnOnce() -> T) -> T {
    out_of_memory::restore_reserve();
    let was_searching = IS_SEARCHING.swap(true, Relaxed);
    let result = search();
    IS_SEARCHING.store(was_searching, Relaxed);
    result
}

fn is_searching() -> bool {
    IS_SEARCHING.load(Relaxed)
}

/// Runs `work`. If that goes on long after Ctrl-C or `timeout`, or runs out of memory, `conclude` reports in its
/// place and the process ends.
pub fn guard<T>(
    timeout: Option<Duration>,
    work: impl FnOnce() -> T,
    conclude: impl FnOnce(Stop) -> Result<Exit> + Send,
) -> T {
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel();
        let watchdog = Watchdog::register();
        let watch = move || {
            if let Some(stop) = overrun(timeout, &ended, &watchdog) {
                console::conclude(conclude(stop)).now();
            }
        };
        // Where the system grants no thread, searches still stop by themselves.
        let _ = std::thread::Builder::new().spawn_scoped(scope, watch);
        work()
    })
}

/// For a command that has no partial result to show.
pub fn give_up(stop: Stop) -> Result<Exit> {
    console::stopped(&stop.to_string());
    Ok(Exit::Incomplete)
}

/// Waits until the work has `ended`, or else has used up its grace.
fn overrun(timeout: Option<Duration>, ended: &Receiver<()>, watchdog: &Watchdog) -> Option<Stop> {
    let started = Instant::now();
    let (mut due, mut outside_searches) = (None, Duration::ZERO);
    while ended.recv_timeout(LOOK) == Err(RecvTimeoutError::Timeout) {
        if let Some(stop) = watchdog.find_fatal_stop() {
            return Some(stop);
        }
        let now = started.elapsed();
        let stop = match timeout {
            _ if INTERRUPT.load(Relaxed) => Stop::Interrupted,
            Some(limit) if now >= limit => Stop::Timeout,
            _ => continue,
        };
        let due = *due.get_or_insert(now);
        outside_searches += if is_searching() { Duration::ZERO } else { LOOK };
        if outside_searches > GRACE || now > due + due / 10 + SEARCH_GRACE {
            return Some(stop);
        }
    }
    None
}
