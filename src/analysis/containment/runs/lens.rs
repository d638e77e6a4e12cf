//! The comparison with some subjects hidden, by which one fault is told from another.

use std::borrow::Cow;

use fixedbitset::FixedBitSet;

use super::difference::{Contest, Difference};
use super::language::Runs;
use crate::analysis::containment::alphabet::Pair;
use crate::analysis::containment::automaton::{Automaton, Limits};
use crate::engine::Stop;

/// The most missing letters for which it is worked out whether their branches are gone too.
const MOST_AVOIDED: usize = 64;

/// The high-level model's runs, with some subjects hidden.
pub(super) struct Lens<'a> {
    /// The hidden subjects' letters.
    pub hidden: FixedBitSet,
    /// By view: the runs that the low-level model may have, and those that it must have, if they are fewer.
    views: Vec<(Cow<'a, Automaton>, Option<Automaton>)>,
    limits: Limits<'a>,
}

impl<'a> Lens<'a> {
    /// A letter that is `missing` and hidden may have taken its branch with it.
    pub fn new(
        pair: &Pair,
        high: &'a Runs,
        subjects: &FixedBitSet,
        missing: &FixedBitSet,
        limits: Limits<'a>,
    ) -> Result<Self, Stop> {
        let letters = pair.alphabet.letters.iter().enumerate();
        let hidden = letters.filter(|(_, letter)| subjects.contains(letter.subject)).map(|(at, _)| at).collect();
        let mut lens = Self { hidden, views: Vec::new(), limits };
        for words in &high.words {
            let (all, mut due) = (words.letters(), None);
            let gone: FixedBitSet = all.intersection(missing).filter(|&it| lens.hidden.contains(it)).collect();
            for letter in gone.ones().take(MOST_AVOIDED) {
                let fewer = due.as_ref().unwrap_or(words).avoiding(letter as u32, limits)?;
                if fewer.states() > 1 && all.difference(&fewer.letters()).all(|lost| gone.contains(lost)) {
                    due = Some(fewer);
                }
            }
            let due = due.map(|due| due.words(&lens.hidden, limits)).transpose()?;
            lens.views.push((lens.see(words)?, due));
        }
        Ok(lens)
    }

    fn see<'w>(&self, words: &'w Automaton) -> Result<Cow<'w, Automaton>, Stop> {
        if words.letters().is_disjoint(&self.hidden) {
            return Ok(Cow::Borrowed(words));
        }
        words.words(&self.hidden, self.limits).map(Cow::Owned)
    }

    /// The high-level runs of `view`.
    pub fn high(&self, view: usize) -> &Automaton {
        &self.views[view].0
    }

    /// The shortest difference of each kind in each view, the first kind first.
    pub fn differences(&self, pair: &Pair, low: &Runs) -> Result<Vec<Difference>, Stop> {
        Ok(self.compare_runs(pair, low)?.0)
    }

    /// The [differences](Self::differences), and the letters whose repetition is accepted as rework.
    pub fn compare_runs(&self, pair: &Pair, low: &Runs) -> Result<(Vec<Difference>, FixedBitSet), Stop> {
        let may_repeat = |&letter: &usize| pair.allows_rework && pair.is_unique(letter);
        let unique = (0..pair.alphabet.letters.len()).filter(may_repeat).collect();
        let mut reworked = FixedBitSet::new();
        let mut found = Vec::new();
        for (view, ((allowed, due), words)) in self.views.iter().zip(&low.words).enumerate() {
            let low = self.see(words)?;
            let shows_nothing = !self.hidden.is_clear() && allowed.letters().is_clear() && low.letters().is_clear();
            if low != *allowed && !shows_nothing {
                let contest = Contest { view, high: allowed, low: &low, limits: self.limits };
                found.extend(contest.extra(&unique, &mut reworked)?);
                found.extend(Contest { high: due.as_ref().unwrap_or(allowed), ..contest }.lost()?);
            }
        }
        found.sort_by_key(|difference| (difference.kind, difference.common.len()));
        Ok((found, reworked))
    }
}
