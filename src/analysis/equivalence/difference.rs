//! How two systems differ, in their own words.

use rustc_hash::FxHashMap;

use super::Side;
use super::alphabet::Alphabet;
use super::search::Trail;
use super::subject::Origin;
use super::words::Parting;
use crate::analysis::evidence::replay;
use crate::engine::{SearchContext, Stop};
use crate::lts::{Graph, SILENT};

/// Something that a system does next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// A visible action.
    Named(String),
    /// A silent step, where the equivalence counts those.
    Silent,
    /// Silent steps for ever.
    Divergence,
}

/// How much a [`Difference`] claims.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// However the other side shows the shared actions, it cannot go on with the action.
    Trace,
    /// However the able side shows them, it can go on with the action. The other has a way after which it cannot.
    Refusal,
    /// One side takes steps that the other has no equivalent answer to. The runs end in states that offer different things.
    Choice,
}

/// Why two systems are not related: after `shared`, the side that is `able` can do `action`, and the other cannot.
#[derive(Clone, Debug)]
pub struct Difference {
    /// For which runs that is so.
    pub kind: Kind,
    /// What both show first.
    pub shared: Vec<Action>,
    /// The side that can go on.
    pub able: Side,
    /// What it can do.
    pub action: Action,
    /// All that the other side can do.
    pub instead: Vec<Action>,
    /// An action of the other side alone that is named much like `action`.
    pub near_miss: Option<String>,
    /// A run of each side that shows `shared`. That of the able side goes on to `action`.
    pub runs: [Run; 2],
}

/// Steps from the initial state. Those of a model have been replayed on the interpreter.
#[derive(Clone, Debug, Default)]
pub struct Run {
    /// In order.
    pub steps: Vec<Move>,
    /// The position from which they repeat for ever.
    pub loop_start: Option<usize>,
}

/// One step of a [`Run`].
#[derive(Clone, Debug, Default)]
pub struct Move {
    /// The step as a trace shows it.
    pub label: String,
    /// Who takes it. May be empty.
    pub actor: String,
    /// The id of its element. May be empty.
    pub element: String,
    /// A guard or timer that it takes for granted.
    pub assumption: Option<String>,
    /// In a transition system, the state that it leads to.
    pub target: Option<u32>,
    /// How many of the shared actions, and of the one after them, it shows.
    pub shows: usize,
}

/// Two systems in one graph.
pub struct Arena<'a> {
    pub graph: &'a Graph,
    pub initials: [u32; 2],
    /// The numbers of each side's first state and first edge.
    pub offsets: [(u32, usize); 2],
    pub origins: [&'a Origin; 2],
    /// The quotient in whose states a [`Parting`] is given, and the class there of each state.
    pub quotient: &'a Graph,
    pub class_of: &'a [u32],
    pub alphabet: &'a Alphabet,
    pub skips_silent: bool,
    pub context: &'a SearchContext,
}

impl Arena<'_> {
    pub fn difference(&self, kind: Kind, parting: &Parting) -> Result<Difference, Stop> {
        let actions = |labels: &[u32]| labels.iter().map(|&label| self.action(label)).collect();
        let (able, other) = (parting.able as usize, parting.able.other() as usize);
        Ok(Difference {
            kind,
            shared: actions(&parting.word),
            able: parting.able,
            action: self.action(parting.label),
            instead: actions(&parting.instead),
            near_miss: self.alphabet.near_miss(parting.label, able, other).map(String::from),
            runs: [self.run(Side::First, parting)?, self.run(Side::Second, parting)?],
        })
    }

    fn action(&self, label: u32) -> Action {
        match self.alphabet.names.get(label as usize) {
            Some(_) if label == SILENT => Action::Silent,
            Some(name) => Action::Named(name.clone()),
            None => Action::Divergence,
        }
    }

    fn run(&self, side: Side, parting: &Parting) -> Result<Run, Stop> {
        let (start, end) = (self.initials[side as usize], parting.ends[side as usize]);
        let is_end = |state: u32| end.is_none_or(|class| self.class_of[state as usize] == class);
        if side != parting.able {
            return self.moves(side, &self.path(start, &parting.word, is_end)?, None);
        }
        let mut edges = if end.is_some() { self.path(start, &parting.word, is_end)? } else { Vec::new() };
        let rest = if end.is_some() { &[] } else { &parting.word[..] };
        let last = |edges: &[u32]| edges.last().map_or(start, |&edge| self.graph.edge(edge as usize).1);
        if self.action(parting.label) != Action::Divergence {
            edges.extend(self.path(last(&edges), &[rest, &[parting.label]].concat(), |_| true)?);
            return self.moves(side, &edges, None);
        }
        let diverges = |state: u32| self.quotient.edges(self.class_of[state as usize]).any(|it| it.0 == parting.label);
        edges.extend(self.path(last(&edges), rest, diverges)?);
        // Each state of a divergent class has a silent step within it.
        let mut met = FxHashMap::default();
        loop {
            let state = last(&edges);
            if let Some(loop_start) = met.insert(state, edges.len()) {
                return self.moves(side, &edges, Some(loop_start));
            }
            let is_inert = |(label, to): (u32, u32)| {
                label == SILENT && self.class_of[to as usize] == self.class_of[state as usize]
            };
            let edge = self.graph.positions(state).find(|&edge| is_inert(self.graph.edge(edge)));
            edges.push(edge.ok_or_else(lost)? as u32);
        }
    }

    /// The edges of a shortest path from `start` that shows `word` and ends in a state that `is_goal`.
    fn path(&self, start: u32, word: &[u32], is_goal: impl Fn(u32) -> bool) -> Result<Vec<u32>, Stop> {
        let (mut trail, mut memory) = (Trail::new((start, 0)), self.context.reserve_memory(0)?);
        for number in 0.. {
            let Some((state, shown)) = trail.get(number) else { break };
            if shown == word.len() && is_goal(state) {
                return Ok(trail.way_to(number));
            }
            memory.resize(trail.bytes())?;
            self.context.check_limits()?;
            for edge in self.graph.positions(state) {
                let (label, target) = self.graph.edge(edge);
                if label == SILENT && self.skips_silent {
                    trail.add((target, shown), number, edge as u32);
                } else if word.get(shown) == Some(&label) {
                    trail.add((target, shown + 1), number, edge as u32);
                }
            }
        }
        Err(lost())
    }

    /// `edges` as the steps that they come from. A loop has only silent edges, each of which is a whole step.
    fn moves(&self, side: Side, edges: &[u32], loop_start: Option<usize>) -> Result<Run, Stop> {
        let (origin, (first_state, first_edge)) = (self.origins[side as usize], self.offsets[side as usize]);
        let all_steps: Vec<_> = origin.source.iter().flat_map(|model| model.steps()).collect();
        let (mut moves, mut steps) = (Vec::<Move>::new(), Vec::new());
        for (position, (label, target)) in
            edges.iter().map(|&it| (it as usize - first_edge, self.graph.edge(it as usize)))
        {
            if position < origin.transitions {
                let own = origin.steps.get(position) as usize;
                moves.push(match &origin.source {
                    Ok(model) => {
                        let rule = model.rule(all_steps[own].rule);
                        steps.push(all_steps[own]);
                        Move {
                            label: model.label(all_steps[own]),
                            actor: rule.actor.clone(),
                            element: rule.element.clone(),
                            assumption: rule.assumption.clone(),
                            ..Move::default()
                        }
                    }
                    Err(names) => {
                        Move { label: names[own].clone(), target: Some(target - first_state), ..Move::default() }
                    }
                });
            }
            moves.last_mut().ok_or_else(lost)?.shows += usize::from(label != SILENT || !self.skips_silent);
        }
        let loop_start = loop_start.map(|start| moves.len() - (edges.len() - start));
        origin.source.iter().try_for_each(|model| replay(model, steps.clone(), loop_start).map(drop))?;
        Ok(Run { steps: moves, loop_start })
    }
}

fn lost() -> Stop {
    Stop::Internal("no run shows a difference".into())
}
