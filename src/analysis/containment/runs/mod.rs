//! The default method: both models must have the same runs over the high-level model's elements.

mod culprits;
mod diagnosis;
mod difference;
mod language;
mod lens;
mod neighbours;
mod repair;
mod space;

use fixedbitset::FixedBitSet;

use self::language::Runs;
use self::lens::Lens;
use self::space::Effort;
use super::alphabet::Pair;
use super::automaton::{Automaton, Limits};
use super::parts::{Part, list_parts};
use super::result::{Check, Comparison, Fault, ReworkedElement};
use crate::analysis::Verdict;
use crate::engine::{Options, SearchContext, Statistics, Stop};

/// The name of the one check, where there is no fault to name.
const NAME: &str = "containment";
/// Up to this many states a search visits every interleaving, so that its runs are shortest ones.
const REDUCE_PAST: u64 = 20_000;
/// Models with the same steps have the same runs, so these are compared only up to this many states.
const SAME_UP_TO: u64 = 200_000;

/// Both models with their runs.
struct Trial<'a> {
    pair: &'a Pair<'a>,
    high: &'a Runs,
    low: &'a Runs,
    /// The letters that only the high-level model performs.
    missing: FixedBitSet,
    /// The letters of each subject.
    spellings: Vec<Vec<usize>>,
    limits: Limits<'a>,
}

pub(super) fn compare(pair: &Pair, options: &Options, context: &SearchContext) -> Comparison {
    let (mut comparison, limits) = (Comparison::default(), Limits { context, bytes: options.memory });
    let is_same = are_the_same(pair) && list_parts(pair).is_empty();
    let give_up_past = if is_same { SAME_UP_TO } else { u64::MAX };
    let effort = Effort { limits, reduce_past: REDUCE_PAST, give_up_past, accepts_partial: true };
    if let Err(stop) = decide(pair, options, effort, &mut comparison) {
        let is_too_large = matches!(stop, Stop::Unbounded { .. } | Stop::MemoryBudget(_) | Stop::MaxStates(_));
        if is_too_large && is_same {
            comparison.warnings.push("The runs are too many to compare, but both models have the same steps.".into());
            comparison.checks.push(Check::bare(NAME, Verdict::Holds));
        } else {
            comparison.checks.push(Check::bare(NAME, Verdict::Incomplete));
            comparison.stop = Some(stop);
        }
    }
    comparison
}

/// The least automaton of the high-level model's runs in each view.
pub(super) fn words(pair: &Pair, limits: Limits) -> Result<Vec<Automaton>, Stop> {
    let effort = Effort { limits, reduce_past: REDUCE_PAST, give_up_past: u64::MAX, accepts_partial: false };
    Ok(Runs::new(pair, None, effort, &mut Statistics::default())?.words)
}

fn decide(pair: &Pair, options: &Options, effort: Effort, comparison: &mut Comparison) -> Result<(), Stop> {
    let high = Runs::new(pair, None, effort, &mut comparison.statistics)?;
    let low = Runs::new(pair, Some(&high), effort, &mut comparison.statistics)?;
    let performed = low.letters();
    let is_missing = |&letter: &usize| match low.cut_short {
        None => !performed.contains(letter),
        Some(_) => pair.low.elements(letter).len() == 0,
    };
    let missing = high.letters().ones().filter(is_missing).collect();
    let mut spellings = vec![Vec::new(); pair.alphabet.subjects.len()];
    pair.alphabet.letters.iter().enumerate().for_each(|(at, letter)| spellings[letter.subject].push(at));
    let trial = Trial { pair, high: &high, low: &low, missing, spellings, limits: effort.limits };
    let (differences, reworked_letters) = trial.lens(&FixedBitSet::new())?.compare_runs(pair, &low)?;
    comparison.reworked = trial.list_reworked(&reworked_letters);
    let first = differences.into_iter().next();
    let mut faults = trial.find_missing_parts();
    if first.is_some() || !trial.missing.is_clear() {
        faults.extend(trial.faults(first, options, &mut comparison.warnings));
    }
    let cut_short = low.cut_short.clone().or(high.cut_short.clone());
    if faults.is_empty() {
        cut_short.map_or(Ok(()), Err)?;
        comparison.checks.push(Check::bare(NAME, Verdict::Holds));
        return Ok(());
    }
    comparison.checks.extend(faults.into_iter().map(Check::of));
    comparison.stop = cut_short;
    Ok(())
}

/// Whether the models have the same variables and rules, and each letter stands for the same rules in both.
fn are_the_same(Pair { alphabet, high, low, .. }: &Pair) -> bool {
    let [above, below] = [high, low].map(|side| {
        let rules = side.model.rules().iter().map(|rule| (&rule.guard, &rule.effect, &rule.choices));
        let tables = side.model.tables().iter().map(|table| &table.entries);
        let letters = (0..alphabet.letters.len()).map(|letter| side.rules(letter));
        // A cutoff may stand for a construct that the rules omit.
        let cutoffs: Vec<_> = side.model.cutoffs().iter().map(|cutoff| &cutoff.cause).collect();
        (side.model.initial_state(), Vec::from_iter(rules), Vec::from_iter(tables), Vec::from_iter(letters), cutoffs)
    });
    above == below
}

impl<'a> Trial<'a> {
    fn lens(&self, hidden_subjects: &FixedBitSet) -> Result<Lens<'a>, Stop> {
        Lens::new(self.pair, self.high, hidden_subjects, &self.missing, self.limits)
    }

    /// One entry for each subject of `letters`.
    fn list_reworked(&self, letters: &FixedBitSet) -> Vec<ReworkedElement> {
        let subjects: FixedBitSet = letters.ones().map(|letter| self.subject(letter as u32)).collect();
        let describe_subject = |subject: usize| ReworkedElement {
            name: self.pair.alphabet.subjects[subject].clone(),
            low_ids: self.pair.low.ids(self.letters_of(subject)),
        };
        subjects.ones().map(describe_subject).collect()
    }

    /// A fault for each mapped part that never occurs, unless its whole element is missing or is never due.
    fn find_missing_parts(&self) -> Vec<Fault> {
        let high_letters = self.high.letters();
        let is_missing = |part: &&Part| {
            let mut letters = self.letters_of(self.subject(part.letter as u32));
            let is_due = letters.any(|letter| high_letters.contains(letter) && !self.missing.contains(letter));
            let rules = part.get_rules();
            let is_decided = rules.is_empty() || self.low.cut_short.is_none();
            is_due && is_decided && !rules.iter().any(|rule| self.low.fired_rules.contains(rule.index()))
        };
        list_parts(self.pair).iter().filter(is_missing).map(|part| part.create_fault(self.pair)).collect()
    }

    fn subject(&self, letter: u32) -> usize {
        self.pair.alphabet.letters[letter as usize].subject
    }

    /// The letters of `subject`, in the order of the high-level outline.
    fn letters_of(&self, subject: usize) -> impl Iterator<Item = usize> + '_ {
        self.spellings[subject].iter().copied()
    }
}
