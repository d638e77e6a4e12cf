//! Exit codes.

use std::io::Write;
use std::process::ExitCode;

use crate::analysis::Verdict;

pub const HELP: &str = "\
Exit codes:
  0  Everything holds, or the exploration finished
  1  Something is violated
  2  Bad usage or input
  3  Nothing was found violated, but the search stopped early, memory ran out, or a part was not checked";

#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    Violated = 1,
    BadInput = 2,
    Incomplete = 3,
}

impl Exit {
    /// Ends the process, whatever its threads are doing.
    pub fn now(self) -> ! {
        if cfg!(unix) && crate::engine::is_driver_thread_running() {
            // A reader that has closed the pipe changes no exit code.
            let _ = std::io::stdout().flush();
            self.exit_without_cleanup();
        }
        std::process::exit(self as i32)
    }

    /// Like [`Exit::now`], without the exit handlers of libraries, which may allocate or wait for a lock.
    pub fn exit_without_cleanup(self) -> ! {
        #[cfg(unix)]
        // SAFETY: `_exit` has no precondition.
        unsafe {
            libc::_exit(self as i32)
        }
        #[cfg(not(unix))]
        self.now()
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Holds | Verdict::Value(_) => Self::Success,
            Verdict::Violated => Self::Violated,
            Verdict::Incomplete => Self::Incomplete,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
