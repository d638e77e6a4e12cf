//! Handles the failures under `ulimit -v` or `ulimit -d` that bypass the global allocator.
//!
//! Thread stacks, compiled code, the C library and the GPU driver allocate for themselves. They fail by a panic, an abort
//! or a segmentation fault. While the process is near its limit, each of those counts as running out of memory.

use memmap2::MmapMut;

use super::out_of_memory::exit_with_cause;
use crate::engine::adapters;
use crate::engine::exhaustion::ALLOCATION_FAILURE;

/// More than the largest mapping outside the global allocator: a shader compiler's stack, or a driver's libraries.
const PROBE_BYTES: usize = 384 << 20;

const DRIVER_FAILURE: &str = "no GPU driver can be loaded within the memory that this process may have; raise the limit, such as that of `ulimit -v`";

/// Whether a failure may have been caused by the limit on address space.
fn is_near_limit() -> bool {
    MmapMut::map_anon(PROBE_BYTES).is_err()
}

/// Ends the process if no GPU adapter is found near the limit. A driver that fails to load looks like a missing one.
pub fn require_driver_memory() {
    if platform::has_limit() && adapters().is_empty() && is_near_limit() {
        exit_with_cause(DRIVER_FAILURE);
    }
}

/// Installs the handlers if the process has a limit. Call it before any thread starts.
pub fn install_handlers() {
    if !platform::has_limit() {
        return;
    }
    platform::configure_process();
    let default_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        exit_if_near_limit();
        default_hook(panic);
    }));
}

/// Ends the process as out of memory if it is near its limit. Call it after a failure that has no known cause.
pub fn exit_if_near_limit() {
    if platform::has_limit() && is_near_limit() {
        exit_with_cause(ALLOCATION_FAILURE);
    }
}

#[cfg(target_os = "linux")]
mod platform {
    pub fn has_limit() -> bool {
        [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().any(|resource| {
            let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: `limit` is valid for writes.
            unsafe { libc::getrlimit(resource, &raw mut limit) == 0 && limit.rlim_cur != libc::RLIM_INFINITY }
        })
    }

    pub fn configure_process() {
        // glibc would reserve 64 MiB of address space for the arena of each thread.
        #[cfg(target_env = "gnu")]
        // SAFETY: `mallopt` has no precondition.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
        }
        for signal in [libc::SIGABRT, libc::SIGBUS, libc::SIGSEGV] {
            // SAFETY: a zeroed `sigaction` is valid and has an empty mask. `handle_signal` has the signature of a handler
            // without `SA_SIGINFO`, and it takes no lock and does not allocate.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = handle_signal as extern "C" fn(libc::c_int) as libc::sighandler_t;
                // The fault may be a stack that cannot grow.
                action.sa_flags = libc::SA_ONSTACK;
                libc::sigaction(signal, &raw const action, std::ptr::null_mut());
            }
        }
    }

    extern "C" fn handle_signal(signal: libc::c_int) {
        super::exit_if_near_limit();
        // SAFETY: both functions are async-signal-safe. The default action ends the process once this returns.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

/// Elsewhere only the global allocator's failures are handled.
#[cfg(not(target_os = "linux"))]
mod platform {
    pub fn has_limit() -> bool {
        false
    }

    pub fn configure_process() {}
}
