//! The benchmark that needs no arguments: known counts first, then ever larger models for as long as time allows.

use std::time::{Duration, Instant};

use super::{Campaign, Contender, Counts, Measurement, Subject};
use crate::engine::Statistics;
use crate::input::InputError;
use crate::notation::families::Family;
use crate::notation::{self, ReadOptions};

/// Leaves a margin under five minutes.
pub const DEFAULT_BUDGET: Duration = Duration::from_secs(270);

/// Counts that SPIN and Rumur give too.
const KNOWN: [(&str, usize, Counts); 3] = [
    ("philosophers", 5, Counts { states: 573, transitions: 2_365, deadlocks: 1 }),
    ("philosophers", 9, Counts { states: 92_205, transitions: 685_089, deadlocks: 1 }),
    ("philosophers", 13, Counts { states: 14_835_837, transitions: 159_222_869, deadlocks: 1 }),
];
/// Known models up to this size are explored first, whatever the time left.
const QUICK_STATES: u64 = 100_000;
/// The families that are grown, with the size that each starts from.
pub(super) const LADDERS: [(&str, usize); 2] = [("philosophers", 10), ("choreography", 5)];
/// The part of the time that is kept for thread scaling.
const SCALING_SHARE: f64 = 0.1;
/// How much more work the second size of a family is taken to be than the first.
const FIRST_GROWTH: f64 = 8.0;
/// The time of one check, in explorations.
const CHECK_COST: usize = 2;
/// A larger table costs more for each transition.
const CAUTION: f64 = 1.4;

/// Measures generated models on all `contenders`, within `budget`.
pub fn tour(campaign: &mut Campaign<'_>, contenders: &[Contender], budget: Duration) -> Result<(), InputError> {
    let started = Instant::now();
    let end = started.checked_add(budget).unwrap_or(started + DEFAULT_BUDGET);
    for (name, size, _) in KNOWN.into_iter().filter(|(.., counts)| counts.states <= QUICK_STATES) {
        for subject in Family::named(name).map(|family| subject(family, size)).transpose()?.iter() {
            contenders.iter().for_each(|contender| _ = campaign.measure(subject, contender, Some(end)));
        }
    }
    let families = LADDERS.into_iter().filter_map(|(name, first)| Some((Family::named(name)?, first)));
    let ladders: Vec<_> =
        families.flat_map(|ladder| contenders.iter().map(move |contender| (ladder, contender))).collect();
    for (done, &((family, first), contender)) in ladders.iter().enumerate() {
        let share = left_until(end).mul_f64((1.0 - SCALING_SHARE) / (ladders.len() - done) as f64);
        climb(campaign, family, first, contender, Instant::now() + share)?;
    }
    contenders.iter().for_each(|contender| scale_threads(campaign, contender, end));
    Ok(())
}

pub(super) fn subject(family: &Family, size: usize) -> Result<Subject, InputError> {
    let source = family.generate(size)?;
    let model = notation::read(&source, &ReadOptions::default())?.models.swap_remove(0);
    let known = KNOWN.into_iter().find(|&(name, known, _)| (name, known) == (family.name, size));
    Ok(Subject { name: source.name, group: family.name.into(), model, known: known.map(|(.., counts)| counts) })
}

fn left_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

/// Measures one size after another, while the next is expected to end before `deadline`.
fn climb(
    campaign: &mut Campaign<'_>,
    family: &Family,
    first: usize,
    contender: &Contender,
    deadline: Instant,
) -> Result<(), InputError> {
    let runs = (campaign.runs() + CHECK_COST) as f64;
    let (mut expected, mut earlier_transitions) = (0.0, None);
    for size in first.max(*family.sizes.start())..=*family.sizes.end() {
        if expected * runs >= left_until(deadline).as_secs_f64() {
            break;
        }
        let measured = campaign.measure(&subject(family, size)?, contender, Some(deadline));
        let Some(search) = measured.filter(|measured| measured.stop.is_none()).map(Measurement::median) else { break };
        expected = next_seconds(search, earlier_transitions.replace(search.transitions));
    }
    Ok(())
}

/// The time that one run of the next size should take.
pub(super) fn next_seconds(last: &Statistics, earlier_transitions: Option<u64>) -> f64 {
    let growth = earlier_transitions.map_or(FIRST_GROWTH, |earlier| last.transitions as f64 / earlier.max(1) as f64);
    (last.timings.setup + last.timings.compile).as_secs_f64() + last.timings.search.as_secs_f64() * growth * CAUTION
}

/// Measures the largest subject that the time allows with fewer threads.
fn scale_threads(campaign: &mut Campaign<'_>, contender: &Contender, deadline: Instant) {
    let Contender::Cpu(threads) = contender else { return };
    // With perfect scaling, the halved numbers of threads together take twice as long as one thread does.
    let slowdown = (2 * threads.get() * (campaign.runs() + CHECK_COST)) as f64;
    let fits = |measured: &&Measurement| {
        measured.contender == *contender
            && measured.median().timings.total().as_secs_f64() * slowdown < left_until(deadline).as_secs_f64()
    };
    let largest = campaign.results().finished().filter(fits).max_by_key(|measured| measured.median().transitions);
    if let Some(subject) = largest.map(|measured| measured.subject.clone()) {
        contender.with_fewer_threads().iter().for_each(|fewer| _ = campaign.measure(&subject, fewer, Some(deadline)));
    }
}
