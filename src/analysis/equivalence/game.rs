//! The bisimulation game on a quotient, for two states that no single word tells apart.
//!
//! One side takes a step that the other has no equivalent answer to. The other answers as well as it can, and the game
//! goes on until the two offer different actions.

use super::Side;
use super::search::Trail;
use super::walker::Walker;
use super::words::Parting;
use crate::engine::{SearchContext, Stop};
use crate::lts::SILENT;

pub struct Game<'a> {
    /// On a graph in which no two states are equivalent.
    pub walker: Walker<'a>,
    /// Whether the state from which an answer takes its step counts too.
    pub is_branching: bool,
    /// The label of the loop on a divergent state.
    pub mark: Option<u32>,
    pub context: &'a SearchContext,
}

/// A label that is shown or skipped, with the attacker's and the defender's state after it.
type Answer = (u32, [u32; 2]);

impl Game<'_> {
    /// A shortest play from `starts`. If any allows it, the defender always keeps the attacker's offers where it can.
    pub fn play(&mut self, starts: [u32; 2]) -> Result<Parting, Stop> {
        let play = self.search(starts, true)?.map_or_else(|| self.search(starts, false), |play| Ok(Some(play)))?;
        play.ok_or_else(|| Stop::Internal("nothing tells two classes apart".into()))
    }

    fn search(&mut self, starts: [u32; 2], is_choosy: bool) -> Result<Option<Parting>, Stop> {
        let (mut pairs, mut memory, graph) = (Trail::new(starts), self.context.reserve_memory(0)?, self.walker.graph);
        for number in 0.. {
            let Some(pair) = pairs.get(number) else { break };
            let offers = pair.map(|state| self.walker.offers([state]));
            for able in Side::BOTH {
                let instead = &offers[able.other() as usize];
                if let Some(&label) = offers[able as usize].iter().find(|it| instead.binary_search(it).is_err()) {
                    let mut word = pairs.way_to(number);
                    word.retain(|&label| !self.walker.skips(label) && Some(label) != self.mark);
                    return Ok(Some(Parting { word, label, able, ends: pair.map(Some), instead: instead.clone() }));
                }
            }
            for attacker in Side::BOTH {
                let (from, defender) = (pair[attacker as usize], pair[attacker.other() as usize]);
                let near = self.walker.closure([defender]);
                for attack in graph.edges(from) {
                    memory.resize(pairs.bytes())?;
                    self.context.check_limits()?;
                    let mut answers = self.answers([from, defender], &near, attack, is_choosy);
                    if is_choosy {
                        self.keep_best(&mut answers);
                    }
                    for (label, [one, other]) in answers {
                        pairs.add(if attacker == Side::First { [one, other] } else { [other, one] }, number, label);
                    }
                }
            }
        }
        Ok(None)
    }

    /// The answers to `attack`, or none if one of them matches it. Skipped steps lead the defender to `near`.
    fn answers(
        &mut self,
        [from, defender]: [u32; 2],
        near: &[u32],
        attack: (u32, u32),
        is_choosy: bool,
    ) -> Vec<Answer> {
        let ((label, to), graph) = (attack, self.walker.graph);
        let steps = near.iter().flat_map(|&via| graph.edges(via).filter(|it| it.0 == label).map(move |it| (via, it.1)));
        if !self.is_branching {
            let ends = if self.walker.skips(label) { near.to_vec() } else { self.walker.closure(steps.map(|it| it.1)) };
            return if ends.contains(&to) {
                Vec::new()
            } else {
                ends.into_iter().map(|end| (label, [to, end])).collect()
            };
        }
        if near.contains(&from) || attack == (SILENT, defender) || graph.edges(defender).any(|edge| edge == attack) {
            return Vec::new();
        }
        let mut answers = Vec::from_iter((label == SILENT).then_some((SILENT, [to, defender])));
        for (via, end) in steps {
            answers.extend((end != to).then_some((label, [to, end])));
            answers.extend((end == to || !is_choosy).then_some((SILENT, [from, via])));
        }
        answers
    }

    /// Drops the answers that lose at once, unless all do.
    fn keep_best(&mut self, answers: &mut Vec<Answer>) {
        let mut holds_out = |(_, [one, other]): &Answer| self.walker.offers([*one]) == self.walker.offers([*other]);
        let best: Vec<_> = answers.iter().copied().filter(&mut holds_out).collect();
        if !best.is_empty() {
            *answers = best;
        }
    }
}
