//! The sequences of actions that states can show: the subset construction, and a search for where two states differ.

use super::lists::{Lists, is_subset};
use super::search::Trail;
use super::walker::Walker;
use super::{Relation, Side};
use crate::engine::{SearchContext, Stop};
use crate::lts::Graph;

/// The sets of states that the same actions lead to, numbered as they are met.
pub struct Subsets<'a> {
    pub walker: Walker<'a>,
    sets: Lists<u32>,
}

impl<'a> Subsets<'a> {
    pub fn new(walker: Walker<'a>) -> Self {
        Self { walker, sets: Lists::default() }
    }

    fn start(&mut self, state: u32) -> u32 {
        self.sets.number(&self.walker.closure([state]))
    }

    /// Each label that `set` can show, in order, with the set that it leads to.
    fn moves(&mut self, set: u32) -> Vec<(u32, u32)> {
        let moves = self.walker.moves(self.sets.get(set));
        moves.into_iter().map(|(label, targets)| (label, self.sets.number(&targets))).collect()
    }

    /// The deterministic graph whose state 0 shows what `initial` does.
    pub fn determinise(mut self, initial: u32, context: &SearchContext) -> Result<Graph, Stop> {
        let (mut graph, mut memory) = (Graph::default(), context.reserve_memory(0)?);
        self.start(initial);
        while graph.states() < self.sets.count() {
            graph.push_state(self.moves(graph.states() as u32));
            memory.resize_for_graph(&graph, self.sets.bytes())?;
            context.check_limits()?;
        }
        Ok(graph)
    }
}

/// Where two states part: after `word`, the side that is `able` can show `label`.
pub struct Parting {
    pub word: Vec<u32>,
    pub label: u32,
    pub able: Side,
    /// For each side, the state that it must have reached, unless any will do.
    pub ends: [Option<u32>; 2],
    /// What the other side can show instead.
    pub instead: Vec<u32>,
}

/// The pairs of sets that the same words lead to from two states, shortest word first.
pub struct Race<'a> {
    subsets: Subsets<'a>,
    pairs: Trail<[u32; 2]>,
    /// The label of a loop that marks a state. It can end a word, but no word goes on after it.
    mark: Option<u32>,
    context: &'a SearchContext,
}

impl<'a> Race<'a> {
    pub fn new(walker: Walker<'a>, starts: [u32; 2], mark: Option<u32>, context: &'a SearchContext) -> Self {
        let mut subsets = Subsets::new(walker);
        Self { pairs: Trail::new(starts.map(|state| subsets.start(state))), subsets, mark, context }
    }

    /// A shortest word that breaks `relation`, if one is found before the walker has done `most_work`.
    pub fn lone_word(&mut self, relation: Relation, most_work: usize) -> Result<Option<Parting>, Stop> {
        let (mut memory, mut next) = (self.context.reserve_memory(0)?, 0);
        let bounded = || Side::BOTH.into_iter().filter(move |&side| relation.bounds(side));
        while let Some(pair) = self.pairs.get(next).filter(|_| self.subsets.walker.work < most_work) {
            memory.resize(self.subsets.sets.bytes() + self.pairs.bytes())?;
            self.context.check_limits()?;
            next += 1;
            let sets = pair.map(|set| self.subsets.sets.get(set));
            if bounded().all(|side| is_subset(sets[side as usize], sets[side.other() as usize])) {
                continue;
            }
            let moves = pair.map(|set| self.subsets.moves(set));
            let after = |side: Side, label: u32| {
                let moves = &moves[side as usize];
                moves.binary_search_by_key(&label, |&(label, _)| label).ok().map(|at| moves[at].1)
            };
            let offers = |side: Side| moves[side as usize].iter().map(|&(label, _)| label);
            let lone = |able: Side| Some((able, offers(able).find(|&it| after(able.other(), it).is_none())?));
            if let Some((able, label)) = bounded().find_map(lone) {
                let (word, instead) = (self.pairs.way_to(next - 1), offers(able.other()).collect());
                return Ok(Some(Parting { word, label, able, ends: [None; 2], instead }));
            }
            for &(label, first) in moves[0].iter().filter(|&&(label, _)| Some(label) != self.mark) {
                after(Side::Second, label).into_iter().for_each(|to| self.pairs.add([first, to], next - 1, label));
            }
        }
        Ok(None)
    }

    /// Among the pairs met so far, the first in which one side always offers a label and the other need not.
    pub fn lone_refusal(&mut self, most_work: usize) -> Result<Option<Parting>, Stop> {
        for number in 0.. {
            let Some(pair) = self.pairs.get(number) else { break };
            self.context.check_limits()?;
            let Subsets { walker, sets } = &mut self.subsets;
            let mut offers = [Vec::new(), Vec::new()];
            for (offers, set) in offers.iter_mut().zip(pair) {
                for &state in sets.get(set) {
                    if walker.work > most_work {
                        return Ok(None);
                    }
                    offers.push((state, walker.offers([state])));
                }
            }
            for able in Side::BOTH {
                let mut certain = offers[able as usize][0].1.clone();
                offers[able as usize].iter().for_each(|(_, own)| certain.retain(|it| own.binary_search(it).is_ok()));
                let refusal = offers[able.other() as usize].iter().find_map(|(state, own)| {
                    Some((*state, own, *certain.iter().find(|label| own.binary_search(label).is_err())?))
                });
                if let Some((state, own, label)) = refusal {
                    let ends = Side::BOTH.map(|side| (side != able).then_some(state));
                    return Ok(Some(Parting {
                        word: self.pairs.way_to(number),
                        label,
                        able,
                        ends,
                        instead: own.clone(),
                    }));
                }
            }
        }
        Ok(None)
    }
}
