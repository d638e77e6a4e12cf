//! A process-wide flag with which a global allocator stops every search while the process is out of memory.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Stop;

/// The cause of [`Stop::OutOfMemory`] after a failed allocation.
pub const ALLOCATION_FAILURE: &str =
    "the command needs more memory than this process may have; raise the limit, such as that of `ulimit -v`";

static IS_EXHAUSTED: AtomicBool = AtomicBool::new(false);

/// Sets whether searches must stop for lack of memory. It does not allocate.
pub fn set_memory_exhausted(is_exhausted: bool) {
    IS_EXHAUSTED.store(is_exhausted, Relaxed);
}

/// Fails while the flag of [`set_memory_exhausted`] is set.
pub(super) fn check_memory_available() -> Result<(), Stop> {
    if IS_EXHAUSTED.load(Relaxed) { Err(Stop::OutOfMemory(ALLOCATION_FAILURE.into())) } else { Ok(()) }
}
