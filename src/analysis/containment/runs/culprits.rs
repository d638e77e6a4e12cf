//! Which subjects are to blame: a few whose hiding leaves the models with the same runs.
//!
//! Each difference is narrowed to a *conflict*, a least set of subjects that still shows it. The culprits meet every
//! conflict (Reiter, *A Theory of Diagnosis from First Principles*, 1987), and are chosen greedily.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::Trial;
use super::difference::Difference;
use crate::analysis::containment::automaton::Automaton;
use crate::analysis::containment::result::Level;
use crate::engine::Stop;

/// The most conflicts that are looked for. Past that, the findings are those so far.
const MOST_CONFLICTS: usize = 400;
/// The most states and edges that are gone through for them.
const EFFORT: usize = 50_000_000;

/// Subjects that differ between the models even when all others are hidden.
#[derive(Clone)]
pub(super) struct Conflict {
    /// The likeliest culprit first.
    pub subjects: Vec<usize>,
    pub difference: Difference,
    /// The letters that were hidden when the difference was found.
    pub hidden: FixedBitSet,
}

pub(super) struct Culprits {
    /// In the order in which they came to light.
    pub subjects: Vec<usize>,
    pub conflicts: Vec<Conflict>,
    /// Whether hiding them leaves no difference.
    pub explain_all: bool,
}

impl Trial<'_> {
    /// The culprits besides the subjects that are `absent`.
    pub(super) fn culprits(&self, absent: &FixedBitSet) -> Result<Culprits, Stop> {
        let size: usize = self.high.words.iter().chain(&self.low.words).map(|words| words.bytes() / 12).sum();
        let most = (EFFORT / size.max(1)).clamp(4, MOST_CONFLICTS);
        let mut conflicts: Vec<Conflict> = Vec::new();
        loop {
            let subjects = hitting_set(&conflicts, self.pair.alphabet.subjects.len());
            let lens = self.lens(&absent.ones().chain(subjects.iter().copied()).collect())?;
            let first = lens.differences(self.pair, self.low)?.into_iter().next();
            let explain_all = first.is_none();
            let conflict = first.filter(|_| conflicts.len() < most).map(|it| self.narrowed(it, lens.hidden));
            match conflict.transpose()?.filter(|conflict| !conflict.subjects.is_empty()) {
                Some(conflict) => conflicts.push(conflict),
                None => return Ok(Culprits { subjects, conflicts, explain_all }),
            }
        }
    }

    /// Hides as many more subjects as leaves `difference` a run of one model only, trying large batches first.
    pub(super) fn narrowed(&self, difference: Difference, unseen: FixedBitSet) -> Result<Conflict, Stop> {
        let (alphabet, word, mut hidden) = (self.pair.alphabet, difference.word(), unseen.clone());
        let other = if difference.level() == Level::Low { self.high } else { self.low };
        let subject = |letter: u32| alphabet.letters[letter as usize].subject;
        let shown = alphabet.views[difference.view].letters.iter().filter(|&&letter| !hidden.contains(letter));
        // What is tried last is likeliest to stay: the letters at which the runs part.
        let near = difference.next.into_iter().chain(difference.rival).chain(difference.instead.iter().copied());
        let ranked = near.chain(word.iter().rev().copied()).chain(shown.map(|&letter| letter as u32)).map(subject);
        let mut ranked: Vec<_> = ranked.collect::<indexmap::IndexSet<_>>().into_iter().collect();
        if let Some(rival) = difference.rival.and_then(|rival| ranked.iter().position(|&it| it == subject(rival))) {
            ranked.swap(0, rival);
        }
        let (mut batches, mut kept) = (vec![ranked.as_slice()], Vec::new());
        while let Some(batch) = batches.pop() {
            self.limits.context.check_limits()?;
            let (batch_set, mut more): (FixedBitSet, _) = (batch.iter().copied().collect(), hidden.clone());
            more.extend((0..alphabet.letters.len()).filter(|&at| batch_set.contains(alphabet.letters[at].subject)));
            let leaves_none = kept.is_empty() && batches.is_empty();
            if !leaves_none && !can_show(&other.words[difference.view], &more, &word, difference.next.is_none()) {
                hidden = more;
            } else if batch.len() > 1 {
                let (likelier, rest) = batch.split_at(batch.len() / 2);
                batches.extend([likelier, rest]);
            } else {
                kept.extend(batch);
            }
        }
        kept.reverse();
        Ok(Conflict { subjects: kept, difference, hidden: unseen })
    }
}

/// Whether `words` has a run that looks like `word` when `hidden` is, and then `ends` or need not.
fn can_show(words: &Automaton, hidden: &FixedBitSet, word: &[u32], ends: bool) -> bool {
    let is_hidden = |letter: u32| hidden.contains(letter as usize);
    let mut open = vec![words.start];
    for letter in word.iter().copied().filter(|&letter| !is_hidden(letter)).map(Some).chain([None]) {
        let (mut reached, mut next) = (FixedBitSet::with_capacity(words.states()), Vec::new());
        while let Some(state) = open.pop() {
            let outlook = words.outlook(state);
            if outlook.is_unknown || (letter.is_none() && (outlook.ends || !ends)) {
                return true;
            } else if !reached.put(state as usize) {
                open.extend(words.edges(state).iter().filter(|edge| is_hidden(edge.letter)).map(|edge| edge.to));
                next.extend(letter.and_then(|letter| words.after(state, letter)));
            }
        }
        open = next;
    }
    false
}

/// A few subjects, out of `count`, among which each conflict has one.
fn hitting_set(conflicts: &[Conflict], count: usize) -> Vec<usize> {
    let mut open: Vec<_> = conflicts.iter().map(|conflict| conflict.subjects.as_slice()).collect();
    let mut chosen = Vec::new();
    loop {
        let mut uses = vec![0; count];
        open.iter().copied().flatten().for_each(|&subject| uses[subject] += 1);
        let alone = open.iter().find(|subjects| subjects.len() == 1).map(|subjects| &subjects[0]);
        let Some(&best) = alone.or_else(|| open.iter().copied().flatten().min_by_key(|&&it| Reverse(uses[it]))) else {
            break;
        };
        open.retain(|subjects| !subjects.contains(&best));
        chosen.push(best);
    }
    for subject in chosen.clone() {
        let is_met = |conflict: &Conflict| conflict.subjects.iter().any(|it| *it != subject && chosen.contains(it));
        if conflicts.iter().filter(|conflict| conflict.subjects.contains(&subject)).all(is_met) {
            chosen.retain(|&other| other != subject);
        }
    }
    let likeliest: indexmap::IndexSet<_> = conflicts.iter().map(|conflict| conflict.subjects[0]).collect();
    if likeliest.len() <= chosen.len() {
        return likeliest.into_iter().collect();
    }
    chosen.sort_by_key(|subject| conflicts.iter().position(|conflict| conflict.subjects.contains(subject)));
    chosen
}
