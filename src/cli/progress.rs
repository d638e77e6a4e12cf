//! A live line on the terminal while a long search runs.

use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

use crate::engine::{Progress, ProgressListener};
use crate::report::words::{count, magnitude, printable};

/// A search that ends within this time shows nothing.
const PATIENCE: Duration = Duration::from_millis(400);
const REDRAW: Duration = Duration::from_millis(100);

/// Runs `work`, and gives it a listener if there is a terminal to show progress on.
pub fn show<T>(title: &str, work: impl FnOnce(Option<ProgressListener>) -> T) -> T {
    if !std::io::stderr().is_terminal() {
        return work(None);
    }
    let latest = Arc::new(Mutex::new(None));
    let heard = Arc::clone(&latest);
    let listener = move |progress| {
        if let Ok(mut latest) = heard.try_lock() {
            *latest = Some(progress);
        }
    };
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel();
        // If the thread cannot start, the search runs without a progress line.
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || draw(title, &latest, &ended));
        work(Some(Arc::new(listener)))
    })
}

fn draw(title: &str, latest: &Mutex<Option<Progress>>, ended: &Receiver<()>) {
    let started = Instant::now();
    let still_working = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    if !still_working(PATIENCE) {
        return;
    }
    let style = ProgressStyle::with_template("{spinner} {wide_msg}").unwrap_or(ProgressStyle::default_spinner());
    let line = ProgressBar::new_spinner().with_style(style);
    while still_working(REDRAW) {
        let (progress, elapsed) = (latest.lock().ok().and_then(|latest| *latest), started.elapsed());
        let status = progress.map_or_else(|| "preparing".into(), |progress| describe(progress, elapsed));
        line.set_message(format!("{} s  {status}  {}", elapsed.as_secs(), printable(title)));
        line.tick();
    }
    line.finish_and_clear();
}

fn describe(Progress { states, depth, bytes, .. }: Progress, elapsed: Duration) -> String {
    let rate = magnitude(states as f64 / elapsed.as_secs_f64());
    format!("{} ({rate}/s), depth {depth}, {}", count(states, "state"), HumanBytes(bytes))
}
