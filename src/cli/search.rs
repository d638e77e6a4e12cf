//! The engine options, and running searches under them.

use std::num::NonZeroUsize;
use std::sync::Once;
use std::time::{Duration, Instant};

use super::exit::Exit;
use super::{address_limit, console, progress, values, watch};
use crate::analysis::Outcome;
use crate::engine::{EngineChoice, GpuTuning, Options, Statistics, Stop};
use crate::input::InputError;

const ENGINES: &[(&str, EngineChoice)] =
    &[("auto", EngineChoice::Auto), ("cpu", EngineChoice::Cpu), ("gpu", EngineChoice::Gpu)];
const MOST_THREADS: i64 = 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "Engine")]
pub struct EngineArguments {
    /// Where to search; auto starts on the CPU and moves a large search to a hardware GPU
    #[arg(long, default_value = "auto", value_parser = values::one_of(ENGINES))]
    engine: EngineChoice,
    /// The adapter's number in `statewave devices`, or a part of its name
    #[arg(long)]
    device: Option<String>,
    /// Parameters of the GPU engine, as `statewave bench --tune` prints them
    #[arg(long, value_name = "SETTINGS")]
    gpu_tuning: Option<GpuTuning>,
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_THREADS))]
    threads: Option<u16>,
    /// The most memory for states, such as 500MB or 8GiB [default: most of what is free]
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    pub memory: Option<u64>,
    /// The longest that the whole command may take, such as 90, 500ms or 2h
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    timeout: Option<Duration>,
    /// Stop a search once it has found more states than this, such as 50000 or 2e6
    #[arg(long, value_name = "N", value_parser = values::count)]
    max_states: Option<u64>,
}

impl EngineArguments {
    /// The options, with Ctrl-C connected to them.
    pub fn options(&self) -> Options {
        if self.engine == EngineChoice::Gpu {
            address_limit::require_driver_memory();
        }
        Options {
            engine: self.engine,
            device: self.device.clone(),
            threads: self.threads.and_then(|threads| NonZeroUsize::new(threads.into())),
            memory: self.memory,
            timeout: self.timeout,
            max_states: self.max_states,
            interrupt: watch::interrupt(),
            gpu_tuning: self.gpu_tuning,
            // `Exit::now` skips the exit handlers while such a thread runs.
            detach_driver_threads: cfg!(unix),
            ..Options::default()
        }
    }
}

/// Runs the searches of one command, which share its time limit.
pub struct Searcher<'a> {
    arguments: &'a EngineArguments,
    started: Instant,
    software_note: Once,
}

impl<'a> Searcher<'a> {
    pub fn new(arguments: &'a EngineArguments) -> Self {
        Self { arguments, started: Instant::now(), software_note: Once::new() }
    }

    /// Runs `work`, which reads and searches. If a limit fails to stop it, `conclude` reports and the process ends.
    pub fn guard<T>(&self, work: impl FnOnce() -> T, conclude: impl FnOnce(Stop) -> anyhow::Result<Exit> + Send) -> T {
        watch::guard(self.time_left(), work, conclude)
    }

    pub fn time_left(&self) -> Option<Duration> {
        self.arguments.timeout.map(|limit| limit.saturating_sub(self.started.elapsed()))
    }

    /// Runs `search` on a model from `file`. An engine that cannot run at all is bad usage.
    pub fn run(&self, file: &str, search: impl FnOnce(&Options) -> Outcome) -> Result<Outcome, InputError> {
        self.run_for(file, |options| Ok(search(options)), |outcome| (&outcome.statistics, outcome.stop.as_ref()))
    }

    /// The same for any result, of which `ending` gives the counts and what cut the search short.
    pub fn run_for<T>(
        &self,
        file: &str,
        search: impl FnOnce(&Options) -> Result<T, InputError>,
        ending: impl FnOnce(&T) -> (&Statistics, Option<&Stop>),
    ) -> Result<T, InputError> {
        let options = Options { timeout: self.time_left(), ..self.arguments.options() };
        let outcome = progress::show(file, |progress| watch::searching(|| search(&Options { progress, ..options })))?;
        let (statistics, stop) = ending(&outcome);
        if let Some(Stop::Unavailable(cause)) = stop {
            return Err(InputError::new(file, cause));
        }
        if let Some(Stop::Device(_)) = stop {
            address_limit::exit_if_near_limit();
        }
        if statistics.software_adapter {
            let device = &statistics.device;
            let message = format!("{device} is a software adapter: the shaders ran on the CPU, not on a GPU");
            self.software_note.call_once(|| console::note(&message));
        }
        Ok(outcome)
    }
}
