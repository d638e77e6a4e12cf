//! Which transitions an event sets off: inner states come before outer ones, and each region has its turn.

use std::collections::BTreeSet;

use super::code::{Guard, Term};
use super::firing::{Firing, MAX_SEGMENTS};
use super::path::Path;
use super::syntax::after;
use super::variables::Truth;
use super::{Kind, Trigger};
use crate::model::Expr;

/// Transitions that fire together, with the condition for choosing them.
#[derive(Clone)]
pub struct Selection {
    pub transitions: Vec<usize>,
    pub condition: Expr,
}

/// How a state or region responds to a signal. Each condition includes that the states concerned are active.
pub struct Response {
    pub selections: Vec<Selection>,
    /// That some transition is sure to fire.
    pub consumes: Expr,
    /// That an active state defers it.
    pub defers: Expr,
}

impl Firing<'_> {
    /// When `transition` can be taken from its active source, with the junctions that follow it.
    pub fn enabling(&self, transition: usize) -> Truth {
        let chart = self.chart;
        let joined = chart.joined(&transition);
        let sources = joined.iter().filter(|_| joined.len() > 1).map(|&other| chart.machine.transitions[other].source);
        let are_ready =
            Expr::all(sources.map(|source| chart.is_reached(source).and(chart.are_over(&chart.inner[source]))));
        Truth::exactly(are_ready).and(self.guard(transition)).and(self.onward(transition, &mut Vec::new()))
    }

    /// When one of `transitions`, which have one source and one trigger, can be taken.
    pub fn any_enabled(&self, transitions: &[usize]) -> Truth {
        let truths: Vec<_> = transitions.iter().map(|&transition| self.enabling(transition)).collect();
        let only_guards =
            || transitions.iter().zip(&truths).all(|(&transition, truth)| *truth == self.guard(transition));
        if self.are_exhaustive(transitions) && only_guards() { Truth::exactly(true.into()) } else { Truth::any(truths) }
    }

    /// Whether a guard of `transitions` is true whatever cannot be evaluated: one is `else`, or another's negation.
    fn are_exhaustive(&self, transitions: &[usize]) -> bool {
        let guards = || transitions.iter().map(|&transition| &self.chart.machine.transitions[transition].guard);
        let texts: BTreeSet<_> =
            guards().filter_map(|it| if let Guard::When(_, text) = it { Some(text.as_str()) } else { None }).collect();
        let negates = |text: &&str| {
            ["!", "not"].iter().filter_map(|word| after(text, word)).any(|rest| {
                // In `!a && b` the negation covers only a part.
                texts.contains(rest)
                    && !matches!(Term::parse(rest), Term::And(..) | Term::Or(..) | Term::Binary(..) | Term::If(..))
            })
        };
        guards().any(|guard| *guard == Guard::Else) || texts.iter().any(negates)
    }

    fn onward(&self, transition: usize, passed: &mut Vec<usize>) -> Truth {
        let (chart, vertex) = (self.chart, self.chart.machine.transitions[transition].target);
        let is_open = Truth::exactly(true.into());
        let is_static = matches!(chart.kind(vertex), Kind::Junction | Kind::Join);
        if !is_static || passed.contains(&vertex) || passed.len() > MAX_SEGMENTS || !self.afford(passed.len() + 1) {
            return is_open;
        }
        passed.push(vertex);
        let branches = &chart.outgoing[vertex];
        let further: Vec<_> = branches.iter().map(|&branch| self.onward(branch, passed)).collect();
        passed.pop();
        if self.are_exhaustive(branches) && further.iter().all(|truth| *truth == is_open) {
            return is_open;
        }
        Truth::any(branches.iter().zip(further).map(|(&branch, further)| self.guard(branch).and(further)))
    }

    /// `transition` alone, wherever its source is active and its own guard can be true.
    pub fn alone(&self, transition: usize) -> Selection {
        let source = self.chart.machine.transitions[transition].source;
        Selection {
            transitions: vec![transition],
            condition: self.chart.is_reached(source).and(self.enabling(transition).may),
        }
    }

    /// The response of `regions`, which lie side by side in `owner`.
    pub fn respond(&self, regions: &[usize], owner: Option<usize>, signal: &str) -> Response {
        let chart = self.chart;
        let stays = |selection: &Selection| {
            let is_inside = |region: usize| {
                let around = chart.machine.regions[region].into_iter().flat_map(|state| chart.machine.lineage(state));
                owner.is_none() || around.into_iter().any(|state| Some(state) == owner)
            };
            selection.transitions.iter().all(|&transition| chart.scope(transition).is_none_or(is_inside))
        };
        let mut together = vec![Selection { transitions: Vec::new(), condition: true.into() }];
        let (mut leaving, mut consumes, mut defers) = (Vec::new(), Vec::new(), Vec::new());
        for &region in regions {
            let responses: Vec<_> =
                chart.concerned(signal, region).map(|state| self.respond_in(state, signal)).collect();
            let consumed = Expr::any(responses.iter().map(|response| response.consumes.clone()));
            defers.extend(responses.iter().map(|response| response.defers.clone()));
            // A transition that leaves the owner conflicts with those of all other regions, so it fires alone.
            let (mut options, out): (Vec<_>, Vec<_>) =
                responses.into_iter().flat_map(|it| it.selections).partition(stays);
            let yields = Expr::any(out.iter().map(|selection| selection.condition.clone()));
            leaving.extend(out);
            options.push(Selection { transitions: Vec::new(), condition: (!consumed.clone()).or(yields) });
            consumes.push(consumed);
            if !self.afford(together.len() * (options.len() - 1)) {
                break;
            }
            together = together.iter().flat_map(|first| options.iter().map(|second| first.with(second))).collect();
        }
        together.retain(|selection| !selection.transitions.is_empty());
        together.append(&mut leaving);
        Response { selections: together, consumes: Expr::any(consumes), defers: Expr::any(defers) }
    }

    fn respond_in(&self, state: usize, signal: &str) -> Response {
        let chart = self.chart;
        let Response { mut selections, consumes, defers } = self.respond(&chart.inner[state], Some(state), signal);
        let trigger = Trigger::Signal(signal.into());
        let is_left_over = !consumes.clone().or(defers.clone());
        let own: Vec<_> =
            chart.leaving(state).filter(|&transition| chart.triggers(transition).contains(&trigger)).collect();
        for &transition in &own {
            let alone = self.alone(transition);
            selections.push(Selection { condition: alone.condition.and(is_left_over.clone()), ..alone });
        }
        let is_active = |condition: Expr| match condition.as_const() {
            Some(0) => condition,
            _ => chart.is_active(state).and(condition),
        };
        let fires = self.any_enabled(&own).must;
        let is_deferred = chart.machine.vertices[state].defers.iter().any(|deferred| deferred == signal);
        Response {
            selections,
            consumes: consumes.or(is_active(fires.and(!defers.clone()))),
            defers: defers.or(is_active(is_deferred.into())),
        }
    }

    /// Every way to fire `selection` from `path`, in each order of its regions.
    pub fn run(&self, path: &Path, selection: &Selection) -> Vec<Path> {
        let chart = self.chart;
        let sources = selection.transitions.iter().map(|&transition| chart.machine.transitions[transition].source);
        let Some(start) = path.assuming(&Expr::all(sources.map(|source| chart.is_reached(source)))) else {
            return Vec::new();
        };
        let Some(start) = start.assuming(&selection.condition) else { return Vec::new() };
        self.interleave_regions(start.clone(), &selection.transitions, |mut path, transition| {
            self.record_reads(&chart.area_of(chart.machine.transitions[transition].source).active.get());
            // An earlier transition may have left the source by way of a choice.
            let mut around = chart.machine.lineage(chart.machine.transitions[transition].source);
            if around.any(|state| path.exited.contains(&chart.machine.vertices[state].region)) {
                return vec![path];
            }
            (path.frozen, path.is_committed) = (start.values.clone(), false);
            self.note_guard(&mut path, transition);
            self.fire(path, transition)
        })
    }
}

impl Selection {
    fn with(&self, other: &Self) -> Self {
        let transitions = [&self.transitions[..], &other.transitions].concat();
        Self { transitions, condition: self.condition.clone().and(other.condition.clone()) }
    }
}
