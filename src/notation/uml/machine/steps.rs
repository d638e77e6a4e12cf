//! The steps of one machine: its start, its completions, and what it does with each event.

use std::collections::{BTreeMap, BTreeSet};

use super::chart::UNSTARTED;
use super::code::Term;
use super::dispatch::Selection;
use super::firing::Firing;
use super::path::Path;
use super::{Kind, Trigger};
use crate::model::Expr;

/// Why a step happens.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Start,
    /// A completion, or the rest of a step that has paused.
    Completion,
    /// The completion of this state, which enables nothing.
    Settling(usize),
    /// A signal, a timer or a change, in words.
    Event(String),
    Deferral(String),
    Discard(String),
}

/// A run-to-completion step.
pub struct Move {
    pub cause: Cause,
    pub path: Path,
}

impl Firing<'_> {
    /// Every step.
    pub fn moves(&self) -> Vec<Move> {
        let chart = self.chart;
        let mut start = Path::default();
        start.guard.push(chart.life.get().equals(UNSTARTED));
        self.system.variables.initial(chart.position).for_each(|(variable, value)| start.know(variable, value));
        let mut moves = caused(&Cause::Start, self.start(start));
        let mut urgent = BTreeMap::<usize, BTreeMap<usize, Expr>>::new();
        let mut add_urgent = |vertex: usize, condition: Expr| {
            urgent.entry(chart.machine.vertices[vertex].region).or_default().insert(vertex, condition);
        };
        for state in (0..chart.machine.vertices.len()).filter(|&vertex| chart.kind(vertex) == Kind::State) {
            self.completions(state, &mut moves).into_iter().for_each(|condition| add_urgent(state, condition));
        }
        let first_event = moves.len();
        let inbound =
            self.mailbox().into_iter().flat_map(|mailbox| &mailbox.letters).map(|letter| letter.signal.as_str());
        let timeouts = chart.machine.timers.iter().map(|timer| timer.signal.as_str());
        for signal in chart.machine.signals().into_iter().chain(inbound).chain(timeouts).collect::<BTreeSet<_>>() {
            self.signal(signal, self.system.routes.is_external(chart.machine, signal), &mut moves);
        }
        self.spontaneous(&mut moves);
        let events = first_event..moves.len();
        self.resumptions(&mut moves).into_iter().for_each(|pause| add_urgent(pause, chart.is_active(pause)));
        moves[events].iter_mut().for_each(|step| self.yield_to(&urgent, &mut step.path));
        for Move { path, .. } in
            moves.iter_mut().filter(|step| step.cause != Cause::Start && !step.path.fired.is_empty())
        {
            path.effect.extend(self.mailbox().and_then(|mailbox| mailbox.cursor).map(|cursor| cursor.set(0)));
        }
        moves
    }

    /// Makes `path` wait while any of the conditions in `urgent`, by region and vertex, is true. Those of vertices
    /// that its guard rules out are left out.
    fn yield_to(&self, urgent: &BTreeMap<usize, BTreeMap<usize, Expr>>, path: &mut Path) {
        let chart = self.chart;
        let Some(before) = Path::default().given(&Expr::all(path.guard.clone())) else { return };
        let is_ruled_out =
            |state: usize| before.known(chart.area_of(state).active).is_some_and(|it| it != chart.code(state));
        for (&region, conditions) in urgent {
            let area = &chart.areas[region];
            let mut around = chart.machine.regions[region].into_iter().flat_map(|owner| chart.machine.lineage(owner));
            match before.known(area.active) {
                _ if around.any(is_ruled_out) => {}
                Some(0) => {}
                Some(code) => path.guard.extend(conditions.get(&area.rests[code as usize - 1]).map(|it| !it.clone())),
                None => path.guard.extend(conditions.values().map(|condition| !condition.clone())),
            }
        }
    }

    /// Adds the steps from the completion of `state`, and returns when one of them comes before all events.
    fn completions(&self, state: usize, moves: &mut Vec<Move>) -> Option<Expr> {
        let chart = self.chart;
        let own: Vec<_> = chart.leaving(state).filter(|&transition| chart.triggers(transition).is_empty()).collect();
        let truth = self.any_enabled(&own);
        let is_busy = chart.machine.vertices[state].is_busy;
        // What cannot be evaluated may come true later, and so may the other sources of a join.
        let waits = |transition: &usize| self.enabling(*transition).is_free() || chart.joined(transition).len() > 1;
        let settled = chart.area_of(state).settled.filter(|_| !is_busy && !own.iter().any(waits));
        let is_fresh = settled.map_or(true.into(), |settled| settled.get().equals(0));
        let is_complete = chart.is_active(state).and(chart.are_over(&chart.inner[state])).and(is_fresh);
        let activity_is_done = chart.machine.vertices[state].activity_is_done.iter();
        let activity_is_done = activity_is_done.map(|term| self.system.variables.truth(chart.position, term).must);
        let is_complete = is_complete.and(Expr::all(activity_is_done));
        let complete = Path::default().assuming(&is_complete).filter(|_| !own.is_empty())?;
        for &transition in &own {
            let mut from = complete.clone();
            // An internal transition does not enter its state again, so the state does not complete again.
            settled
                .filter(|_| chart.scope(transition).is_none())
                .into_iter()
                .for_each(|settled| from.effect.push(settled.set(1)));
            moves.extend(caused(&Cause::Completion, self.run(&from, &self.alone(transition))));
        }
        let Some(settled) = settled else { return (!is_busy).then(|| is_complete.and(truth.must)) };
        if let Some(mut path) = complete.assuming(&!truth.may) {
            path.set(settled, 1);
            moves.push(Move { cause: Cause::Settling(state), path });
        }
        Some(is_complete)
    }

    /// Adds the steps that go on from a pause, and returns the pseudostates at which one can be.
    fn resumptions(&self, moves: &mut Vec<Move>) -> BTreeSet<usize> {
        let (chart, mut done) = (self.chart, BTreeSet::new());
        loop {
            let Some(pause) = self.pauses.borrow().difference(&done).next().copied() else { break };
            done.insert(pause);
            let paths = self.each(Path::default().assuming(&chart.is_reached(pause)), |mut path| {
                path.set(chart.area_of(pause).active, 0);
                (path.frozen, path.is_committed) = (path.values.clone(), true);
                self.branch(path, pause)
            });
            moves.extend(caused(&Cause::Completion, paths));
        }
        done
    }

    /// Adds the steps that timers and changes set off. Each belongs to its own transition.
    fn spontaneous(&self, moves: &mut Vec<Move>) {
        let chart = self.chart;
        let states = (0..chart.machine.vertices.len()).filter(|&vertex| chart.kind(vertex) == Kind::State);
        for transition in states.flat_map(|state| chart.leaving(state)) {
            for trigger in chart.triggers(transition) {
                let (text, term) = match trigger {
                    Trigger::Time(text) => (text.clone(), Term::Unknown),
                    Trigger::Change(term, text) => (format!("when {text}"), term.clone()),
                    Trigger::Activity => ("do".into(), Term::Number(1)),
                    Trigger::Signal(_) | Trigger::Any => continue,
                };
                let (truth, alone) = (self.system.variables.truth(chart.position, &term), self.alone(transition));
                let path =
                    Path { assumptions: Vec::from_iter(truth.is_free().then(|| text.clone())), ..Path::default() };
                let is_due = if *trigger == Trigger::Activity { true.into() } else { self.is_drained() };
                let selection = Selection { condition: alone.condition.and(truth.may).and(is_due), ..alone };
                moves.extend(caused(&Cause::Event(text), self.run(&path, &selection)));
            }
        }
    }
}

fn caused(cause: &Cause, paths: Vec<Path>) -> Vec<Move> {
    paths.into_iter().map(|path| Move { cause: cause.clone(), path }).collect()
}
