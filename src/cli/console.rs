//! Standard output for results, and standard error for everything else. Styles reach only a terminal.

use std::borrow::Cow;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};

use super::exit::Exit;
use crate::report::words::printable;
use crate::report::{FileResult, json};

/// In bytes.
const LONGEST_REMARK: usize = 4000;

static HAS_LEFT_STANDARD_OUTPUT: AtomicBool = AtomicBool::new(false);
static HAS_PRINTED_JSON: AtomicBool = AtomicBool::new(false);

/// Leaves standard output to an output file. Results go to standard error from now on.
pub fn leave_standard_output() {
    HAS_LEFT_STANDARD_OUTPUT.store(true, Relaxed);
}

/// Writes a result that may carry styles.
pub fn print(text: &str) -> Result<()> {
    if HAS_LEFT_STANDARD_OUTPUT.load(Relaxed) {
        write(anstream::stderr(), text)
    } else {
        write(anstream::stdout(), text)
    }
}

/// Writes a result that may be no text.
pub fn print_bytes(bytes: &[u8]) -> Result<()> {
    if HAS_LEFT_STANDARD_OUTPUT.load(Relaxed) { write(io::stderr(), bytes) } else { write(io::stdout(), bytes) }
}

pub fn print_json(value: &serde_json::Value) -> Result<()> {
    let text = json::text(value);
    HAS_PRINTED_JSON.store(true, Relaxed);
    print_bytes(text.as_bytes())
}

/// Writes the pieces of `message` to standard error, and those of `json` as the result unless one has been printed.
pub fn write_without_allocating(message: &[&str], json: &[&str]) {
    message.iter().for_each(|piece| write_unlocked(true, piece));
    if !HAS_PRINTED_JSON.load(Relaxed) {
        json.iter().for_each(|piece| write_unlocked(HAS_LEFT_STANDARD_OUTPUT.load(Relaxed), piece));
    }
}

/// Writes `text` without the standard library's locks, which a thread that has stopped may hold.
#[cfg(unix)]
fn write_unlocked(is_standard_error: bool, text: &str) {
    let descriptor = if is_standard_error { libc::STDERR_FILENO } else { libc::STDOUT_FILENO };
    // SAFETY: `text` is valid for reads of its length.
    unsafe { libc::write(descriptor, text.as_ptr().cast(), text.len()) };
}

#[cfg(not(unix))]
fn write_unlocked(is_standard_error: bool, text: &str) {
    let _ = if is_standard_error {
        io::stderr().write_all(text.as_bytes())
    } else {
        io::stdout().write_all(text.as_bytes())
    };
}

fn write(mut output: impl Write, text: impl AsRef<[u8]>) -> Result<()> {
    let written = output.write_all(text.as_ref()).and_then(|()| output.flush());
    unless_closed(written).context("the result cannot be written")
}

/// A reader that has closed the pipe wants no more, which is no error.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// The exit code of a command that has `ended`, after telling of any error.
pub fn conclude(ended: Result<Exit>) -> Exit {
    ended.unwrap_or_else(|cause| {
        error(&format!("{cause:#}"));
        Exit::BadInput
    })
}

pub fn error(message: &str) {
    remark(AnsiColor::Red.on_default().bold(), "error", message);
}

pub fn note(message: &str) {
    remark(Style::new().bold(), "note", message);
}

pub fn warning(message: &str) {
    remark(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

pub fn stopped(message: &str) {
    remark(AnsiColor::Yellow.on_default().bold(), "stopped", message);
}

/// Tells of a file's warnings, and of what cut any of its searches short.
pub fn remarks(result: &FileResult) {
    for sentence in result.all_warnings() {
        warning(&format!("{}: {sentence}", result.name));
    }
    for part in result.unchecked.iter().filter(|part| part.is_refused()) {
        error(&format!("{}: {}", result.name, part.error));
    }
    for checked in &result.behaviours {
        if let Some(stop) = &checked.outcome.stop {
            stopped(&format!("{}: {stop}", result.title(checked)));
        }
    }
}

fn remark(style: Style, kind: &str, message: &str) {
    progress(&format!("{style}{kind}:{style:#} {}\n", printable(&abridged(message))));
}

/// `message` without its middle, if that quotes more than anyone reads. The place and the remedy are at the ends.
fn abridged(message: &str) -> Cow<'_, str> {
    if message.len() <= LONGEST_REMARK {
        return message.into();
    }
    let [end, start] =
        [LONGEST_REMARK / 2, message.len() - LONGEST_REMARK / 2].map(|at| message.floor_char_boundary(at));
    format!("{} ... {}", &message[..end], &message[start..]).into()
}

/// Writes to standard error. If that is closed, there is nowhere left to complain.
pub fn progress(text: &str) {
    let _ = write(anstream::stderr(), text);
}
