//! `statewave bench`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::common::CommonArguments;
use super::exit::Exit;
use super::models::{self, ModelArguments};
use super::output::{self, OutputFile};
use super::search::Searcher;
use super::{console, watch};
use crate::bench::{self, Campaign, Contender, Measurement, Results, Subject, report};
use crate::engine::{Options, Stop};
use crate::report::words::printable;

/// Wide enough for the names of generated models.
const NAME_WIDTH: usize = 16;

#[derive(clap::Args)]
pub struct Arguments {
    /// Model files or folders [default: generated models of growing size, for under 5 minutes or --timeout]
    #[arg(value_name = "MODEL")]
    paths: Vec<PathBuf>,
    /// How often to repeat each search
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Measure the given models with 1, 2, 4 and so on threads too
    #[arg(long)]
    scaling: bool,
    /// Sweep the parameters of the GPU engine instead, and print the best
    #[arg(long, conflicts_with_all = ["scaling", "csv", "report"])]
    tune: bool,
    /// Write the measurements as CSV
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write a page with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArguments,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let searcher = Searcher::new(&arguments.common.engine);
    let paths = searcher.guard(|| super::discovery::find_models(&arguments.paths), watch::give_up);
    let paths = paths.into_iter().collect::<Result<Vec<_>, _>>()?;
    output::spare(&paths)?;
    let (csv, page) = (OutputFile::optional(arguments.csv.as_ref())?, OutputFile::optional(arguments.report.as_ref())?);
    let subjects = searcher.guard(|| subjects(&paths, &arguments.common.model), watch::give_up)?;
    if arguments.tune {
        let options = Options { timeout: searcher.time_left(), ..arguments.common.engine.options() };
        return super::tune::run(subjects, options, arguments.runs, arguments.common.json);
    }
    let results = measure(arguments, &subjects, searcher.time_left())?;
    if arguments.common.json {
        console::print_json(&report::json(&results))?;
    } else {
        let sentences: String = report::conclusion(&results).iter().map(|text| printable(text) + "\n").collect();
        console::print(&format!("\n{sentences}"))?;
    }
    if let Some(file) = csv {
        file.write(report::csv(&results)?)?;
    }
    if let Some(file) = page {
        file.write(report::html(&results)?)?;
    }
    if results.mismatches().is_empty()
        && results.measurements.iter().any(|measurement| matches!(measurement.stop, Some(Stop::Device(_))))
    {
        super::address_limit::exit_if_near_limit();
    }
    Ok(exit(arguments, &results))
}

fn subjects(paths: &[PathBuf], arguments: &ModelArguments) -> Result<Vec<Subject>> {
    let mut subjects = Vec::new();
    for path in paths {
        let source = models::open(path)?;
        let models = arguments.read_with_symmetry(&source)?.models;
        let alone = models.len() == 1;
        subjects.extend(models.into_iter().zip(1..).map(|(model, number)| {
            let name = if alone { source.name.clone() } else { format!("{} #{number}", source.name) };
            Subject { group: name.clone(), name, model, known: None }
        }));
    }
    Ok(subjects)
}

fn measure(arguments: &Arguments, subjects: &[Subject], timeout: Option<Duration>) -> Result<Results> {
    let options = arguments.common.engine.options();
    let mut contenders = Contender::all(&options);
    ensure!(!contenders.is_empty(), "there is no GPU adapter to measure; see `statewave devices`");
    let width =
        subjects.iter().map(|subject| subject.name.chars().count()).max().unwrap_or(NAME_WIDTH).max("model".len());
    // Beside JSON, the table is progress. If standard output fails, printing the conclusion says so.
    let show = |line: String| if arguments.common.json { console::progress(&line) } else { _ = console::print(&line) };
    show(report::heading(width));
    let mut listener = |measurement: &Measurement| show(report::line(measurement, width));
    let mut campaign = Campaign::new(options, arguments.runs, &mut listener);
    if subjects.is_empty() {
        bench::tour(&mut campaign, &contenders, timeout.unwrap_or(bench::DEFAULT_BUDGET))?;
    } else if arguments.scaling {
        contenders.splice(0..0, contenders[0].with_fewer_threads());
    }
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    for subject in subjects {
        contenders.iter().for_each(|contender| _ = campaign.measure(subject, contender, deadline));
    }
    Ok(campaign.results().clone())
}

fn exit(arguments: &Arguments, results: &Results) -> Exit {
    // Generated models are meant to grow until they meet a limit.
    let is_planned = |stop: &Stop| {
        arguments.paths.is_empty()
            && results.finished().next().is_some()
            && matches!(stop, Stop::Timeout | Stop::MemoryBudget(_) | Stop::OutOfMemory(_) | Stop::MaxStates(_))
    };
    let stops = || results.measurements.iter().filter_map(|measurement| measurement.stop.as_ref());
    if !results.mismatches().is_empty() {
        Exit::Violated
    } else if stops().any(|stop| matches!(stop, Stop::Unavailable(_))) {
        Exit::BadInput
    } else if !stops().all(is_planned) || arguments.common.engine.options().interrupt.load(Ordering::Relaxed) {
        Exit::Incomplete
    } else {
        Exit::Success
    }
}
