//! The subset construction over the runs of a scenario.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Cast, Matching, observed};
use crate::model::{Cutoff, Exchange, Interpreter, Model, State};
use crate::notation::uml::interaction::{Lowered, Occurrence, Order, lower_in_order};

/// The state in which the whole scenario has happened.
pub const SHOWN: i32 = 0;
/// The state in which it no longer can.
pub const DEPARTED: i32 = 1;
/// The first of the other states, which are numbered by how many events lead to them.
pub const START: i32 = 2;

/// The most work on one scenario, in slots of its states that are stored or looked at.
const MAX_WORK: usize = 20_000_000;

pub struct Progress {
    /// The state after each letter.
    pub next: Vec<i32>,
    /// What the scenario can do here.
    pub expected: Vec<Occurrence>,
    /// The cutoff of a loop whose next iteration `next` lacks.
    pub cutoff: Option<Cutoff>,
}

pub struct Automaton {
    /// The number of each thing that the system can be seen to do.
    pub letters: FxHashMap<Exchange, usize>,
    pub states: Vec<Progress>,
    pub first: i32,
}

/// A state of the scenario itself.
struct Point {
    state: State,
    /// The decisions and occurrences that can come next, with the points after them. Filled in when first needed.
    moves: Option<Vec<(Option<Occurrence>, usize)>>,
}

/// The states of the scenario that have been met.
struct Points<'a> {
    lowered: &'a Lowered,
    all: Vec<Point>,
    known: FxHashMap<State, usize>,
    work: usize,
}

impl Points<'_> {
    fn spend(&mut self, amount: usize) -> Result<(), String> {
        self.work += amount;
        if self.work > MAX_WORK {
            Err("the scenario allows too many orders of its messages to check".into())
        } else {
            Ok(())
        }
    }

    fn add(&mut self, state: State) -> usize {
        *self.known.entry(state.clone()).or_insert_with(|| {
            self.all.push(Point { state, moves: None });
            self.all.len() - 1
        })
    }

    fn moves(&self, point: usize) -> &[(Option<Occurrence>, usize)] {
        self.all[point].moves.as_deref().unwrap_or_default()
    }

    /// `points` with all that decisions lead to.
    fn close(&mut self, mut points: Vec<usize>) -> Result<BTreeSet<usize>, String> {
        let mut closed = BTreeSet::new();
        while let Some(point) = points.pop() {
            self.spend(8)?;
            let is_cut_off = self.lowered.model.cutoffs().iter().any(|cutoff| self.holds(&cutoff.condition, point));
            if self.all[point].moves.is_none() && !is_cut_off {
                self.spend(self.all[point].state.len())?;
                let successors = Interpreter::new(&self.lowered.model).successors(&self.all[point].state);
                let successors = successors.map_err(|fault| fault.to_string())?.into_iter();
                let moves =
                    successors.map(|(step, next)| (self.lowered.occurrences[step.rule.index()], self.add(next)));
                self.all[point].moves = Some(moves.collect());
            }
            if closed.insert(point) {
                points.extend(
                    self.moves(point).iter().filter(|(occurrence, _)| occurrence.is_none()).map(|(_, next)| next),
                );
            }
        }
        Ok(closed)
    }

    fn holds(&self, condition: &crate::model::Expr, point: usize) -> bool {
        Interpreter::new(&self.lowered.model).holds(condition, &self.all[point].state) == Ok(true)
    }

    /// Whether an `ignore` or `consider` lets a message called `name` pass at `point`.
    fn tolerates(&self, name: &str, point: usize) -> bool {
        self.lowered
            .filters
            .iter()
            .any(|(operator, is_in_force)| operator.hides(name) && self.holds(is_in_force, point))
    }
}

impl Automaton {
    pub fn new(
        cast: &Cast,
        system: &Model,
        matching: Matching,
        lead: u16,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        // One more iteration than a queue holds, so that the system's own cutoff comes first.
        let lead = lead.saturating_add(1);
        let lowered =
            lower_in_order(&cast.scenario, &Order::Lanes(&|occurrence| cast.lane(occurrence)), lead, warnings)?;
        let (mut letters, mut names) = (FxHashMap::default(), Vec::new());
        for exchange in system.rules().iter().flat_map(|rule| &rule.exchanges).filter_map(observed) {
            letters.entry(exchange.clone()).or_insert_with(|| {
                names.push(exchange.name);
                names.len() - 1
            });
        }
        let sink = |state| Progress { next: vec![state; names.len()], expected: Vec::new(), cutoff: None };
        let mut automaton = Self { letters, states: vec![sink(SHOWN), sink(DEPARTED)], first: START };
        let letter_of = |&occurrence: &Occurrence| Some((occurrence, automaton.letter(&cast.exchange(occurrence))?));
        let letters: FxHashMap<_, _> = lowered.occurrences.iter().flatten().filter_map(letter_of).collect();
        let mut points = Points { lowered: &lowered, all: Vec::new(), known: FxHashMap::default(), work: 0 };
        let (mut subsets, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |reached: Vec<usize>, points: &mut Points, subsets: &mut Vec<BTreeSet<usize>>| {
            let subset = points.close(reached)?;
            Ok::<_, String>(match subset.iter().any(|&point| points.holds(lowered.model.is_final(), point)) {
                true => SHOWN,
                false if subset.is_empty() => DEPARTED,
                false => *numbers.entry(subset.clone()).or_insert_with(|| {
                    subsets.push(subset);
                    START + subsets.len() as i32 - 1
                }),
            })
        };
        let initial = points.add(lowered.model.initial_state());
        automaton.first = number(vec![initial], &mut points, &mut subsets)?;
        if automaton.first == SHOWN {
            warnings
                .push(format!("The scenario \"{}\" demands no message, so every run shows it.", cast.scenario.name));
        }
        while let Some(subset) = subsets.get(automaton.states.len() - START as usize).cloned() {
            let mut next = Vec::new();
            for (letter, name) in names.iter().enumerate() {
                let mut reached = Vec::new();
                for &point in &subset {
                    let matches = |occurrence: &Option<Occurrence>| {
                        occurrence.is_some_and(|it| letters.get(&it) == Some(&letter))
                    };
                    let before = reached.len();
                    reached.extend(points.moves(point).iter().filter(|(it, _)| matches(it)).map(|(_, after)| after));
                    // Where anything may pass, taking a message at once loses nothing.
                    let stays = if matching == Matching::Loose {
                        reached.len() == before
                    } else {
                        points.tolerates(name, point)
                    };
                    reached.extend(stays.then_some(point));
                }
                next.push(number(reached, &mut points, &mut subsets)?);
            }
            let expected =
                subset.iter().flat_map(|&point| points.moves(point)).filter_map(|(occurrence, _)| *occurrence);
            // A loose match never needs more than the minimum number of iterations.
            let mut cutoffs = lowered.model.cutoffs().iter().zip(&lowered.minimum_fits_cutoff);
            let cutoff = cutoffs.find(|&(cutoff, &minimum_fits)| {
                !(matching == Matching::Loose && minimum_fits)
                    && subset.iter().any(|&point| points.holds(&cutoff.condition, point))
            });
            let cutoff = cutoff.map(|(cutoff, _)| cutoff.clone());
            automaton.states.push(Progress { next, expected: expected.collect(), cutoff });
        }
        Ok(automaton)
    }

    /// The letter that `exchange` is, if the system has it and a scenario can see it.
    pub fn letter(&self, exchange: &Exchange) -> Option<usize> {
        self.letters.get(&observed(exchange)?).copied()
    }
}
