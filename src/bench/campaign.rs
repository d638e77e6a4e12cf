//! Takes measurements, and keeps them.

use std::num::NonZeroUsize;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::{Contender, Measurement, Results, Subject};
use crate::analysis::{self, CheckOptions};
use crate::engine::{Options, Stop, measure_random_access};
use crate::property::Property;

/// The number of states from which lookups are compared with random memory accesses. Fewer fit a cache.
const MIN_UNCACHED_STATES: u64 = 1_000_000;

/// A benchmark in progress.
pub struct Campaign<'a> {
    options: Options,
    runs: NonZeroUsize,
    listener: &'a mut dyn FnMut(&Measurement),
    results: Results,
}

impl<'a> Campaign<'a> {
    /// Each measurement repeats its search `runs` times, and `listener` hears of it as soon as it is taken.
    pub fn new(options: Options, runs: NonZeroUsize, listener: &'a mut dyn FnMut(&Measurement)) -> Self {
        Self { options, runs, listener, results: Results::default() }
    }

    /// Explores `subject` on `contender`. Gives nothing once the user has interrupted.
    pub fn measure(
        &mut self,
        subject: &Subject,
        contender: &Contender,
        deadline: Option<Instant>,
    ) -> Option<&Measurement> {
        if self.options.interrupt.load(Ordering::Relaxed) {
            return None;
        }
        let (mut runs, mut stop) = (Vec::new(), None);
        while runs.len() < self.runs.get() && stop.is_none() {
            let outcome = analysis::explore(&subject.model, &self.get_options(contender, deadline));
            if outcome.stop.is_none() || runs.is_empty() {
                runs.push(outcome.statistics);
            } else if outcome.stop == Some(Stop::Timeout) {
                // The finished runs stand; there are just fewer of them.
                break;
            }
            stop = outcome.stop;
        }
        runs.sort_by_key(|run| run.timings.total());
        let is_large = stop.is_none() && runs[0].states >= MIN_UNCACHED_STATES;
        let measurement = Measurement {
            subject: subject.clone(),
            contender: contender.clone(),
            check_time: stop.is_none().then(|| self.time_check(subject, contender, deadline)).flatten(),
            random_access_rate: is_large.then(|| self.get_random_access_rate(contender, deadline)).flatten(),
            runs,
            stop,
        };
        (self.listener)(&measurement);
        self.results.measurements.push(measurement);
        self.results.measurements.last()
    }

    fn get_options(&self, contender: &Contender, deadline: Option<Instant>) -> Options {
        let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Options { timeout, ..contender.options(&self.options) }
    }

    /// The time of `check --no-reduction` on `subject`, if that has properties and decides them.
    fn time_check(&self, subject: &Subject, contender: &Contender, deadline: Option<Instant>) -> Option<Duration> {
        let properties = Some(Property::defaults(&subject.model)).filter(|properties| !properties.is_empty())?;
        let check_options = CheckOptions { no_reduction: true, ..CheckOptions::default() };
        let started = Instant::now();
        let outcome =
            analysis::check(&subject.model, &properties, check_options, &self.get_options(contender, deadline));
        outcome.stop.is_none().then(|| started.elapsed())
    }

    /// Measured once for each contender.
    fn get_random_access_rate(&self, contender: &Contender, deadline: Option<Instant>) -> Option<f64> {
        let earlier = self.results.measurements.iter().filter(|measurement| measurement.contender == *contender);
        let known_rate = earlier.rev().find_map(|measurement| measurement.random_access_rate);
        known_rate.or_else(|| measure_random_access(&self.get_options(contender, deadline)).ok())
    }

    /// How often each search is repeated.
    pub fn runs(&self) -> usize {
        self.runs.get()
    }

    /// The measurements so far.
    pub fn results(&self) -> &Results {
        &self.results
    }
}
