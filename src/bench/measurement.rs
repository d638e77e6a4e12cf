//! What is measured, and the figures that come of it.

use std::fmt;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Contender;
use crate::engine::{Statistics, Stop};
use crate::model::Model;
use crate::report::words::count;

/// A model to measure.
#[derive(Clone, Debug)]
pub struct Subject {
    /// Tells it from all other subjects.
    pub name: String,
    /// Subjects of one group share a plot.
    pub group: String,
    /// The model.
    pub model: Model,
    /// Its counts, where an independent tool has given them.
    pub known: Option<Counts>,
}

/// What every engine must agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Counts {
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
}

impl From<&Statistics> for Counts {
    fn from(search: &Statistics) -> Self {
        Self { states: search.states, transitions: search.transitions, deadlocks: search.deadlocks }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [states, transitions, deadlocks] =
            [(self.states, "state"), (self.transitions, "transition"), (self.deadlocks, "deadlock")]
                .map(|(number, noun)| count(number, noun));
        write!(formatter, "{states}, {transitions} and {deadlocks}")
    }
}

/// The runs of one contender on one subject.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// What was explored.
    pub subject: Subject,
    /// Who explored it.
    pub contender: Contender,
    /// The finished runs, quickest first, or else the one that was stopped.
    pub runs: Vec<Statistics>,
    /// Why no run finished, or what went wrong in a later one.
    pub stop: Option<Stop>,
    /// The time of one unreduced check of the built-in properties, if there are any and it decided them.
    pub check_time: Option<Duration>,
    /// The contender's random memory accesses each second, if the subject is too large for its caches.
    pub random_access_rate: Option<f64>,
}

/// A measurement as one row of a table. Times are those of the median run, and rates count its search time.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Record {
    pub model: String,
    pub engine: &'static str,
    pub device: String,
    pub software_adapter: bool,
    pub threads: Option<usize>,
    pub complete: bool,
    pub states: u64,
    pub transitions: u64,
    pub deadlocks: u64,
    pub depth: usize,
    pub runs: usize,
    pub seconds: f64,
    pub seconds_min: f64,
    pub seconds_max: f64,
    pub setup_seconds: f64,
    pub compile_seconds: f64,
    pub search_seconds: f64,
    pub states_per_second: f64,
    pub transitions_per_second: f64,
    pub state_bits: u32,
    pub bytes_per_state: f64,
    pub stop: Option<String>,
    pub check_seconds: Option<f64>,
    pub lookups_per_second: f64,
    pub random_accesses_per_second: Option<f64>,
    /// The ratio of the last two.
    pub share_of_ceiling: Option<f64>,
}

impl Measurement {
    /// The run with the median time, or the slower of the middle two.
    pub fn median(&self) -> &Statistics {
        &self.runs[self.runs.len() / 2]
    }

    /// The contender as tables and plots name it.
    pub fn engine(&self) -> String {
        let search = self.median();
        match &self.contender {
            Contender::Cpu(threads) => format!("cpu, {}", count(threads.get() as u64, "thread")),
            Contender::Gpu(device) if search.software_adapter => {
                format!("software adapter {device}, {}", search.device)
            }
            Contender::Gpu(device) => format!("gpu {device}, {}", search.device),
        }
    }

    /// The figures.
    pub fn record(&self) -> Record {
        let search = self.median();
        let seconds = |run: &Statistics| run.timings.total().as_secs_f64();
        let rate = |count: u64| count as f64 / search.timings.search.max(Duration::from_micros(1)).as_secs_f64();
        let threads = if let Contender::Cpu(threads) = self.contender { Some(threads.get()) } else { None };
        Record {
            model: self.subject.name.clone(),
            engine: if threads.is_some() { "cpu" } else { "gpu" },
            device: search.device.clone(),
            software_adapter: search.software_adapter,
            threads,
            complete: search.complete,
            states: search.states,
            transitions: search.transitions,
            deadlocks: search.deadlocks,
            depth: search.depth(),
            runs: self.runs.len(),
            seconds: seconds(search),
            seconds_min: seconds(&self.runs[0]),
            seconds_max: seconds(&self.runs[self.runs.len() - 1]),
            setup_seconds: search.timings.setup.as_secs_f64(),
            compile_seconds: search.timings.compile.as_secs_f64(),
            search_seconds: search.timings.search.as_secs_f64(),
            states_per_second: rate(search.states),
            transitions_per_second: rate(search.transitions),
            state_bits: search.state_bits,
            bytes_per_state: search.bytes_per_state(),
            stop: self.stop.as_ref().map(ToString::to_string),
            check_seconds: self.check_time.map(|time| time.as_secs_f64()),
            lookups_per_second: rate(search.counters.lookups),
            random_accesses_per_second: self.random_access_rate,
            share_of_ceiling: self.random_access_rate.map(|ceiling| rate(search.counters.lookups) / ceiling),
        }
    }
}

/// All measurements of one benchmark.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// In the order taken.
    pub measurements: Vec<Measurement>,
}

impl Results {
    /// One sentence for each measurement whose counts differ from the known ones, or else from the first found.
    pub fn mismatches(&self) -> Vec<String> {
        let mut references = FxHashMap::default();
        let mut mismatches = Vec::new();
        for measurement in &self.measurements {
            let Subject { name, known, .. } = &measurement.subject;
            let wrong = measurement.runs.iter().filter(|run| run.complete).map(Counts::from).find_map(|found| {
                let first = || (found, format!("{} found", measurement.engine()));
                let (expected, witness) = references
                    .entry(name)
                    .or_insert_with(|| known.map_or_else(first, |known| (known, "it has".into())));
                (found != *expected)
                    .then(|| format!("{name}: {} found {found}, but {witness} {expected}.", measurement.engine()))
            });
            mismatches.extend(wrong);
        }
        mismatches
    }

    /// The subjects whose counts were confirmed, by a known result or by a second contender.
    pub fn confirmed(&self) -> usize {
        let mut witnesses = FxHashMap::default();
        for measurement in self.finished() {
            *witnesses.entry(&measurement.subject.name).or_insert(usize::from(measurement.subject.known.is_some())) +=
                1;
        }
        witnesses.values().filter(|&&witnesses| witnesses > 1).count()
    }

    /// The measurements that explored their whole subject.
    pub fn finished(&self) -> impl Iterator<Item = &Measurement> {
        self.measurements.iter().filter(|measurement| measurement.median().complete)
    }

    /// For each subject that the CPU explored with several numbers of threads: those, with their speed-ups
    /// over the fewest.
    pub fn thread_scaling(&self) -> Vec<(String, Vec<(usize, f64)>)> {
        let records = self.finished().map(Measurement::record);
        let rates = records.filter_map(|record| Some((record.model, (record.threads?, record.states_per_second))));
        let mut scaling = grouped(rates);
        for (_, points) in &mut scaling {
            points.sort_by_key(|&(threads, _)| threads);
            points.dedup_by_key(|&mut (threads, _)| threads);
            let base = points[0].1;
            points.iter_mut().for_each(|(_, rate)| *rate /= base);
        }
        scaling.retain(|(_, points)| points.len() > 1);
        scaling
    }
}

/// The values of each key, with the keys in the order of first mention.
pub(super) fn grouped<T>(pairs: impl IntoIterator<Item = (String, T)>) -> Vec<(String, Vec<T>)> {
    let mut groups: Vec<(String, Vec<T>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (key, value) in pairs {
        let position = *positions.entry(key.clone()).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, values)) => values.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
