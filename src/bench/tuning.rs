//! `bench --tune`: coordinate descent over the parameters of the GPU engine.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::tour::{LADDERS, subject};
use super::{Counts, Subject};
use crate::analysis;
use crate::engine::{EngineChoice, GpuTuning, Options, Statistics, Stop};
use crate::notation::families::Family;

/// The search time from which a generated model is large enough to tune on.
const MIN_SEARCH_TIME: Duration = Duration::from_millis(150);
/// How much faster than the best so far a candidate must be, so that noise does not choose it.
const MIN_SPEEDUP: f64 = 1.02;

/// For each parameter, the candidates that differ from a tuning in it.
const CANDIDATES: [fn(GpuTuning) -> Vec<GpuTuning>; 4] = [
    |base| [32, 64, 128, 256].map(|workgroup_size| GpuTuning { workgroup_size, ..base }).into(),
    |base| [0, 1, 2, 4].map(|gather_factor| GpuTuning { gather_factor, ..base }).into(),
    |base| [true, false].map(|load_first| GpuTuning { load_first, ..base }).into(),
    |base| [35, 50, 65].map(|load_factor| GpuTuning { load_factor, ..base }).into(),
];

/// The speed of one tuning.
#[derive(Clone, Debug, Serialize)]
pub struct TuningTrial {
    /// The value for `--gpu-tuning`.
    pub gpu_tuning: String,
    /// The geometric mean over the models, by the search time of each one's fastest run.
    pub states_per_second: f64,
}

/// The trials of one sweep.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TuningResults {
    /// The adapter's name.
    pub device: String,
    /// Whether the adapter runs on the CPU.
    pub software_adapter: bool,
    /// The names of the models.
    pub models: Vec<String>,
    /// In the order taken. The first has the default parameters.
    pub trials: Vec<TuningTrial>,
    /// The tuning to use, or `None` if no trial finished.
    pub best: Option<TuningTrial>,
    /// What ended the sweep early.
    #[serde(skip)]
    pub stop: Option<Stop>,
}

/// One sweep in progress.
pub struct Tuner<'a> {
    options: Options,
    run_count: NonZeroUsize,
    deadline: Option<Instant>,
    listener: &'a mut dyn FnMut(&TuningTrial),
    /// The counts of each subject in its first run.
    expected_counts: Vec<Counts>,
    results: TuningResults,
}

impl<'a> Tuner<'a> {
    /// A sweep on the adapter that `options` name, within their timeout. `listener` receives each trial.
    pub fn new(options: Options, run_count: NonZeroUsize, listener: &'a mut dyn FnMut(&TuningTrial)) -> Self {
        Self {
            deadline: options.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            options: Options { engine: EngineChoice::Gpu, ..options },
            expected_counts: Vec::new(),
            results: TuningResults::default(),
            run_count,
            listener,
        }
    }

    /// Sweeps the parameters on `subjects`, or on generated models if there are none.
    pub fn tune(mut self, subjects: Vec<Subject>) -> TuningResults {
        self.results.stop = self.sweep_parameters(subjects).err();
        self.results
    }

    fn sweep_parameters(&mut self, mut subjects: Vec<Subject>) -> Result<(), Stop> {
        if subjects.is_empty() {
            subjects = self.generate_subjects()?;
        }
        self.results.models = subjects.iter().map(|subject| subject.name.clone()).collect();
        let mut best_tuning = GpuTuning::for_options(&self.options)?;
        let mut best = self.run_trial(&subjects, best_tuning)?;
        self.results.best = Some(best.clone());
        for list_candidates in CANDIDATES {
            let base = best_tuning;
            for tuning in list_candidates(base).into_iter().filter(|&tuning| tuning != base) {
                let trial = self.run_trial(&subjects, tuning)?;
                if trial.states_per_second > best.states_per_second * MIN_SPEEDUP {
                    best_tuning = tuning;
                    best = trial;
                    self.results.best = Some(best.clone());
                }
            }
        }
        Ok(())
    }

    /// For each family, the smallest model that takes [`MIN_SEARCH_TIME`].
    fn generate_subjects(&self) -> Result<Vec<Subject>, Stop> {
        let mut subjects = Vec::new();
        for (family, first_size) in LADDERS.into_iter().filter_map(|(name, size)| Some((Family::named(name)?, size))) {
            for size in first_size.. {
                let subject = subject(family, size).map_err(|error| Stop::Internal(error.to_string()))?;
                if self.explore_subject(&subject, self.options.gpu_tuning)?.timings.search >= MIN_SEARCH_TIME {
                    subjects.push(subject);
                    break;
                }
            }
        }
        Ok(subjects)
    }

    fn explore_subject(&self, subject: &Subject, gpu_tuning: Option<GpuTuning>) -> Result<Statistics, Stop> {
        let timeout = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let outcome = analysis::explore(&subject.model, &Options { timeout, gpu_tuning, ..self.options.clone() });
        outcome.stop.map_or(Ok(outcome.statistics), Err)
    }

    fn run_trial(&mut self, subjects: &[Subject], tuning: GpuTuning) -> Result<TuningTrial, Stop> {
        let mut log_rate_sum = 0.0;
        for (index, subject) in subjects.iter().enumerate() {
            let mut best_rate = 0.0f64;
            for _ in 0..self.run_count.get() {
                let statistics = self.explore_subject(subject, Some(tuning))?;
                let counts = Counts::from(&statistics);
                if index == self.expected_counts.len() {
                    self.expected_counts.push(counts);
                }
                let expected = self.expected_counts[index];
                if counts != expected {
                    return Err(Stop::Device(format!(
                        "{tuning} finds {counts} in {}, expected {expected}",
                        subject.name
                    )));
                }
                best_rate = best_rate.max(counts.states as f64 / statistics.timings.search.as_secs_f64().max(1e-6));
                self.results.device = statistics.device;
                self.results.software_adapter = statistics.software_adapter;
            }
            log_rate_sum += best_rate.ln();
        }
        let trial = TuningTrial {
            gpu_tuning: tuning.to_string(),
            states_per_second: (log_rate_sum / subjects.len() as f64).exp(),
        };
        (self.listener)(&trial);
        self.results.trials.push(trial.clone());
        Ok(trial)
    }
}
