//! The shortest runs that one deterministic automaton has and the other lacks, one of each kind.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use crate::analysis::containment::automaton::{Automaton, Limits, Numbering};
use crate::analysis::containment::result::{Kind, Level};
use crate::engine::Stop;

/// The most lost letters whose kind is worked out.
const MOST_EXAMINED: usize = 64;

/// Where two automata part.
#[derive(Clone, Debug)]
pub(super) struct Difference {
    pub kind: Kind,
    pub view: usize,
    /// What both can do.
    pub common: Vec<u32>,
    /// What only one can then do: a letter, or else to end.
    pub next: Option<u32>,
    /// The letters that the other could do there.
    pub instead: Vec<u32>,
    /// For a lost order, the letter that now always comes first.
    pub rival: Option<u32>,
}

impl Difference {
    /// The model that has the run.
    pub fn level(&self) -> Level {
        if self.kind < Kind::Loop { Level::Low } else { Level::High }
    }

    /// The letters of the run.
    pub fn word(&self) -> Vec<u32> {
        self.common.iter().copied().chain(self.next).collect()
    }
}

/// Two least automata of one view.
pub(super) struct Contest<'a> {
    pub view: usize,
    pub high: &'a Automaton,
    pub low: &'a Automaton,
    pub limits: Limits<'a>,
}

/// The pairs of states that a walk has reached, each with how.
#[derive(Default)]
struct Ways(Vec<(usize, u32)>);

impl Ways {
    fn word(&self, at: usize) -> Vec<u32> {
        let back = std::iter::successors(Some(at), |&at| Some(self.0[at.checked_sub(1)?].0));
        let mut word: Vec<_> = back.filter_map(|at| Some(self.0[at.checked_sub(1)?].1)).collect();
        word.reverse();
        word
    }
}

/// The high-level states that a low-level run may be in, its own state, and the watched letters that it has done.
#[derive(Clone)]
struct Position {
    high: Vec<u32>,
    low: u32,
    done: FixedBitSet,
}

/// What is known of the letters to which a low-level run may return.
#[derive(Default)]
struct Rework {
    /// For each letter that has been out of place, the high-level states from which it can still occur.
    ahead: FxHashMap<u32, FixedBitSet>,
    /// For each that a run may return to, the high-level states just after it.
    resumptions: FxHashMap<u32, Vec<u32>>,
    ruled_out: FixedBitSet,
    /// The letters to which a run has returned.
    repeated: FixedBitSet,
}

fn letters(automaton: &Automaton, state: u32) -> Vec<u32> {
    automaton.edges(state).iter().map(|edge| edge.letter).collect()
}

impl Contest<'_> {
    fn difference(&self, kind: Kind, common: Vec<u32>, next: Option<u32>, instead: Vec<u32>) -> Difference {
        Difference { kind, view: self.view, common, next, instead, rival: None }
    }

    /// The runs that only the low-level model has. It may return to the letters that are `unique`, and those to which
    /// it does are added to `reworked`.
    pub fn extra(&self, unique: &FixedBitSet, reworked: &mut FixedBitSet) -> Result<Vec<Difference>, Stop> {
        // Remembering every letter done would multiply the states, so a letter is watched once it proves to matter.
        let mut rework = Rework::default();
        loop {
            if let Some(found) = self.walk(unique, &mut rework)? {
                reworked.union_with(&rework.repeated);
                return Ok(found);
            }
        }
    }

    /// `None` if it has met a letter that must be watched from the start.
    fn walk(&self, unique: &FixedBitSet, rework: &mut Rework) -> Result<Option<Vec<Difference>>, Stop> {
        let (high, low, watched) = (self.high, self.low, rework.resumptions.len());
        let first = Position { high: vec![high.start], low: low.start, done: FixedBitSet::new() };
        let mut seen = FxHashMap::from_iter([((first.high.clone(), first.low), vec![FixedBitSet::new()])]);
        let (mut open, mut ways) = (std::collections::VecDeque::from([(0, first)]), Ways::default());
        let (mut found, is_partial) = (Vec::<Difference>::new(), high.is_partial());
        while let Some((at, here)) = open.pop_front() {
            self.limits.check(ways.0.len() * 4 * size_of::<Position>())?;
            if here.high.iter().any(|&state| high.outlook(state).is_unknown) {
                continue;
            }
            let mut note = |kind, next, ways: &Ways| {
                if found.iter().all(|known| known.kind != kind) {
                    found.push(self.difference(kind, ways.word(at), next, letters(high, here.high[0])));
                }
            };
            if low.outlook(here.low).ends && !here.high.iter().any(|&state| high.outlook(state).ends) {
                note(Kind::Response, None, &ways);
            }
            for edge in low.edges(here.low) {
                let (letter, mut next) = (edge.letter, Vec::new());
                let (mut is_ahead, mut is_past) = (false, false);
                for &state in &here.high {
                    match high.after(state, letter) {
                        Some(after) => next.push(after),
                        None if rework.ahead.entry(letter).or_insert_with(|| high.ahead_of(letter))[state as usize] => {
                            is_ahead = true;
                        }
                        None => is_past = true,
                    }
                }
                if is_past && unique.contains(letter as usize) && self.watch(letter, rework) {
                    // Where a run resumes is not known until all high-level states are.
                    if is_partial {
                        continue;
                    } else if here.done.contains(letter as usize) {
                        next.extend(&rework.resumptions[&letter]);
                        rework.repeated.grow_and_insert(letter as usize);
                    }
                }
                if next.is_empty() {
                    note(if is_ahead { Kind::Precedence } else { Kind::Exclusion }, Some(letter), &ways);
                    continue;
                }
                next.sort_unstable();
                next.dedup();
                let mut done = here.done.clone();
                done.extend(rework.resumptions.contains_key(&letter).then_some(letter as usize));
                // A run that has done less is allowed less, so it speaks for those that have done more.
                let known = seen.entry((next.clone(), edge.to)).or_default();
                if !known.iter().any(|less| less.is_subset(&done)) {
                    known.push(done.clone());
                    ways.0.push((at, letter));
                    open.push_back((ways.0.len(), Position { high: next, low: edge.to, done }));
                }
            }
        }
        Ok((rework.resumptions.len() == watched).then_some(found))
    }

    /// Watches `letter` if the low-level model can repeat it, and says whether it can.
    fn watch(&self, letter: u32, rework: &mut Rework) -> bool {
        if !rework.resumptions.contains_key(&letter) && !rework.ruled_out.contains(letter as usize) {
            if self.low.repeats(letter) {
                rework.resumptions.insert(letter, self.high.entered_by(letter));
            } else {
                rework.ruled_out.grow_and_insert(letter as usize);
            }
        }
        rework.resumptions.contains_key(&letter)
    }

    /// The runs that only the high-level model has.
    pub fn lost(&self) -> Result<Vec<Difference>, Stop> {
        let (high, low) = (self.high, self.low);
        let (mut reached, mut ways) = (Numbering::from_iter([(high.start, low.start)]), Ways::default());
        let (mut found, mut examined) = (Vec::<Difference>::new(), 0);
        for at in 0.. {
            let Some(&(above, below)) = reached.get_index(at).filter(|_| examined < MOST_EXAMINED) else { break };
            self.limits.check(reached.len() * 64)?;
            if low.outlook(below).is_unknown {
                continue;
            }
            let mut lacking = Vec::new();
            for edge in high.edges(above) {
                match low.after(below, edge.letter) {
                    Some(after) if reached.insert((edge.to, after)) => ways.0.push((at, edge.letter)),
                    Some(_) => {}
                    None => lacking.push(Some(edge.letter)),
                }
            }
            lacking.extend((high.outlook(above).ends && !low.outlook(below).ends).then_some(None));
            for next in lacking.into_iter().take(MOST_EXAMINED) {
                examined += 1;
                let choice = self.difference(Kind::Choice, ways.word(at), next, letters(low, below));
                let difference = self.named(choice, (above, below));
                if found.iter().all(|known| known.kind != difference.kind) {
                    found.push(difference);
                }
            }
        }
        Ok(found)
    }

    /// Gives a lost run a more telling kind, if one fits.
    fn named(&self, lost: Difference, (above, below): (u32, u32)) -> Difference {
        let Some(letter) = lost.next else { return lost };
        let overtakes = |&other: &u32| self.high.commute(above, letter, other);
        match lost.instead.iter().copied().find(overtakes) {
            _ if lost.common.contains(&letter) && !self.low.ahead_of(letter)[below as usize] => {
                Difference { kind: Kind::Loop, ..lost }
            }
            Some(rival) if self.low.ahead_of(letter)[below as usize] => {
                Difference { kind: Kind::Concurrency, rival: Some(rival), ..lost }
            }
            _ if lost.common.contains(&letter) => Difference { kind: Kind::Loop, ..lost },
            _ => lost,
        }
    }
}
