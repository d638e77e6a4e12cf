//! Decides properties on a model's [`Abstraction`] where that preserves them, and on the model itself otherwise.

mod stuttering;

use super::temporal::merge_statistics;
use super::{Answer, CheckOptions, Outcome, Verdict, routing};
use crate::engine::{SearchContext, Stop};
use crate::model::{Abstraction, ClaimKind, Fairness, Model, Trace};
use crate::property::{Atom, Formula, Property, Question};

/// Decides `properties`. Every trace in the outcome is a run of `model` itself.
pub(super) fn decide(model: &Model, properties: &[Property], check: CheckOptions, context: &SearchContext) -> Outcome {
    let mut outcome = match model.abstraction().filter(|_| !properties.is_empty()) {
        Some(abstraction) => {
            let outcome = Outcome { answers: properties.iter().map(Answer::open).collect(), ..Outcome::default() };
            AbstractionChecker { model, abstraction, properties, check, context, outcome }.decide_all()
        }
        None => routing::decide(model, properties, check, context),
    };
    // A constant claim needs no search, so a search that stopped early does not leave it undecided.
    for (property, answer) in properties.iter().zip(&mut outcome.answers) {
        if matches!(&property.question, Question::Builtin(ClaimKind::Never(bad)) if bad.as_const() == Some(0)) {
            answer.verdict = Verdict::Holds;
        }
    }
    let is_decided = !properties.is_empty() && outcome.answers.iter().all(|answer| !is_undecided(answer));
    outcome.stop.take_if(|stop| is_decided && matches!(stop, Stop::Unbounded { .. }));
    outcome
}

fn is_undecided(answer: &Answer) -> bool {
    answer.verdict == Verdict::Incomplete
}

struct AbstractionChecker<'a> {
    model: &'a Model,
    abstraction: &'a Abstraction,
    properties: &'a [Property],
    check: CheckOptions,
    context: &'a SearchContext,
    outcome: Outcome,
}

impl AbstractionChecker<'_> {
    fn decide_all(mut self) -> Outcome {
        let all_indices = 0..self.properties.len();
        let (preserved, others): (Vec<_>, Vec<_>) =
            all_indices.clone().partition(|&index| self.is_preserved(&self.properties[index]));
        if self.check.no_reduction {
            // The abstraction serves only where the model has no finite enumeration. The search of an infinite model
            // continues up to `max_states`, so that limit can end it first.
            self.decide_exactly(&Vec::from_iter(all_indices));
            if matches!(self.outcome.stop, Some(Stop::Unbounded { .. } | Stop::MaxStates(_))) {
                let undecided = preserved.into_iter().filter(|&index| is_undecided(&self.outcome.answers[index]));
                self.decide_abstractly(&undecided.collect::<Vec<_>>());
                if !self.outcome.answers.iter().any(is_undecided) {
                    self.outcome.stop = None;
                }
            }
        } else {
            self.decide_abstractly(&preserved);
            let is_exact_needed = |&index: &usize| is_undecided(&self.outcome.answers[index]);
            self.decide_exactly(&others.into_iter().filter(is_exact_needed).collect::<Vec<_>>());
        }
        self.outcome.statistics.complete &= self.outcome.stop.is_none();
        self.outcome
    }

    /// Whether the abstraction gives `property` the verdict that the model would.
    fn is_preserved(&self, property: &Property) -> bool {
        let is_state_atom =
            |part: &Formula| matches!(part, Formula::Atom(Atom::State(value), _) if value.as_const().is_none());
        let is_hidden_event = |part: &Formula| match part {
            Formula::Atom(Atom::Event(rules), _) => {
                rules.iter().any(|rule| self.abstraction.hidden_rules.binary_search(rule).is_ok())
            }
            _ => false,
        };
        match &routing::simplest_form(property).question {
            Question::Builtin(_) => self.abstraction.preserved_claims.contains(&property.name),
            _ if !self.abstraction.preserves_events => false,
            Question::Invariant(formula) | Question::Reach(formula) => !formula.contains(&is_state_atom),
            Question::Ltl(formula) => {
                self.check.fairness.unwrap_or(self.model.default_fairness()) == Fairness::Strong
                    && stuttering::ignores_silent_steps(formula)
                    && !formula.contains(&is_hidden_event)
            }
            Question::Bound(_) | Question::Ctl(_) | Question::Ocl(_) => false,
        }
    }

    /// Decides the properties at `indices` on the abstraction, and moves their traces to the model.
    fn decide_abstractly(&mut self, indices: &[usize]) {
        let answers = self.search(&self.abstraction.model, indices, true);
        let mut untraced = Vec::new();
        for (&index, mut answer) in indices.iter().zip(answers) {
            if answer.trace.take_if(|trace| !is_run_of(self.model, trace)).is_some() {
                untraced.push(index);
            }
            self.outcome.answers[index] = answer;
        }
        // The verdicts stand, so this search supplies traces only, and a limit that stops it is not reported.
        let stop = self.outcome.stop.clone();
        for (&index, answer) in untraced.iter().zip(self.search(self.model, &untraced, false)) {
            if answer.trace.is_some() {
                self.outcome.answers[index] = answer;
            }
        }
        self.outcome.stop = stop;
    }

    fn decide_exactly(&mut self, indices: &[usize]) {
        for (&index, answer) in indices.iter().zip(self.search(self.model, indices, false)) {
            self.outcome.answers[index] = answer;
        }
    }

    /// The answers of `model` to the properties at `indices`. All else that the search reports goes into the outcome.
    fn search(&mut self, model: &Model, indices: &[usize], is_abstract: bool) -> Vec<Answer> {
        if indices.is_empty() {
            return Vec::new();
        }
        let properties: Vec<_> = indices.iter().map(|&index| self.properties[index].clone()).collect();
        let mut result = routing::decide(model, &properties, self.check, self.context);
        if result.statistics.states > self.outcome.statistics.states {
            self.outcome.reduced = result.reduced || is_abstract;
        }
        merge_statistics(&mut self.outcome.statistics, result.statistics);
        self.outcome.stop = self.outcome.stop.take().or(result.stop);
        self.outcome.warnings.extend(result.warnings);
        let fault_answers = result.answers.split_off(indices.len());
        if self.outcome.answers.len() == self.properties.len() {
            self.outcome.answers.extend(fault_answers);
        }
        result.answers
    }
}

/// Whether the steps of `trace` lead to the same state in `model`.
fn is_run_of(model: &Model, trace: &Trace) -> bool {
    // Where the abstraction is deadlocked, the model may still start a further instance.
    let loop_start = trace.loop_start().filter(|&start| start < trace.steps().len());
    Trace::replay(model, trace.steps().to_vec(), loop_start).is_ok_and(|run| run.last_state() == trace.last_state())
}
