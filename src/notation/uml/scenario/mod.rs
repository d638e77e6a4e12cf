//! Scenarios, after Inverardi, Muccini and Pelliccione: whether the runs of a system show a sequence diagram.
//!
//! The diagram becomes a deterministic automaton over what the system's rules send and receive, and one more variable
//! of the model follows it.

mod automaton;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use super::interaction::{End, Interaction, Occurrence, Sort, key};
use crate::model::{Cutoff, Exchange, Expr, Finding, Model, Phase, Trace, VarId};
use crate::notation::ReadOptions;
use crate::notation::wording::listing;
use automaton::{Automaton, DEPARTED, SHOWN, START};

/// What else a run may do while it shows a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// Nothing: from its start, its messages are those of the scenario.
    Strict,
    /// Any other messages, before and between those of the scenario.
    Loose,
}

/// A system that is watched for a scenario. It stops once it has shown the scenario or departed from it.
pub struct Watched {
    /// The system, with the variable that follows the scenario.
    pub model: Model,
    progress: VarId,
    automaton: Automaton,
    cast: Cast,
}

/// A scenario with the part of the system that each lifeline stands for, or nothing for the environment.
struct Cast {
    scenario: Interaction,
    parts: Vec<String>,
}

/// The parts of `model` that send or receive, by [`key`].
fn parts(model: &Model) -> BTreeMap<String, &str> {
    let ends = model.rules().iter().flat_map(|rule| &rule.exchanges).flat_map(|it| [&it.sender, &it.receiver]);
    ends.filter(|name| !name.is_empty()).map(|name| (key(name), name.as_str())).collect()
}

/// For each lifeline of `scenario`, the part of `model` with its name, its class's name or its id.
fn casting(scenario: &Interaction, model: &Model) -> Vec<String> {
    let parts = parts(model);
    let part = |names: [&String; 3]| names.iter().find_map(|name| parts.get(&key(name))).map(|&part| part.into());
    scenario.lifelines.iter().map(|it| part([&it.name, &it.class, &it.id]).unwrap_or_default()).collect()
}

/// The one of `models` that `scenario` is about. An error is a clause that says why there is none.
pub fn subject<'m>(scenario: &Interaction, models: &[&'m Model]) -> Result<&'m Model, String> {
    let named = |model: &Model| casting(scenario, model).iter().filter(|part| !part.is_empty()).count();
    match models.iter().filter(|model| named(model) > 0).collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        [] => {
            let known: Vec<_> =
                models.iter().flat_map(|model| parts(model).into_values()).map(|it| format!("\"{it}\"")).collect();
            Err(format!(
                "no lifeline of the scenario is a part of the model that has messages; those are {}",
                listing(known)
            ))
        }
        [first, second, ..] => Err(format!(
            "the scenario has lifelines of both \"{}\" and \"{}\", which send each other nothing; --select picks one",
            first.name(),
            second.name()
        )),
    }
}

/// What `exchange` is to a scenario. The environment's own half of a message is nothing.
fn observed(exchange: &Exchange) -> Option<Exchange> {
    let part = if exchange.phase == Phase::Sent { &exchange.sender } else { &exchange.receiver };
    (!part.is_empty()).then(|| Exchange { name: key(&exchange.name), ..exchange.clone() })
}

fn words(exchange: &Exchange) -> String {
    let Exchange { name, sender, receiver, phase } = exchange;
    let other = |part: &str| if part.is_empty() { "the environment".to_owned() } else { part.into() };
    match phase {
        Phase::Sent => format!("{sender} sends \"{name}\" to {}", other(receiver)),
        Phase::Received => format!("{receiver} receives \"{name}\" from {}", other(sender)),
        Phase::Discarded => format!("{receiver} discards \"{name}\" from {}", other(sender)),
    }
}

impl Cast {
    fn exchange(&self, Occurrence { message, end }: Occurrence) -> Exchange {
        let message = &self.scenario.messages[message];
        let [sender, receiver] =
            [message.sender, message.receiver].map(|it| it.map_or_default(|at| self.parts[at].clone()));
        let phase = if end == End::Send { Phase::Sent } else { Phase::Received };
        Exchange { name: message.name.clone(), sender, receiver, phase }
    }

    /// All is on one lane, in the order drawn, but for asynchronous receipts, which have a lane for each two parts.
    fn lane(&self, occurrence: Occurrence) -> Option<usize> {
        let (message, exchange) = (&self.scenario.messages[occurrence.message], observed(&self.exchange(occurrence))?);
        let lags = (message.sort, occurrence.end) == (Sort::Asynchronous, End::Receive) && !exchange.sender.is_empty();
        let pair = message.sender.unwrap_or(0) * self.parts.len() + message.receiver.unwrap_or(0);
        (!message.name.is_empty()).then_some(if lags { pair + 1 } else { 0 })
    }

    fn warn(&self, warnings: &mut Vec<String>) {
        for (lifeline, _) in self.scenario.lifelines.iter().zip(&self.parts).filter(|(_, part)| part.is_empty()) {
            if !lifeline.stereotypes.iter().any(|stereotype| stereotype == "actor") {
                warnings.push(format!(
                    "The lifeline \"{}\" is no part of the model, so it is the environment.",
                    lifeline.name
                ));
            }
        }
        for (at, message) in self.scenario.messages.iter().enumerate() {
            let is_seen =
                [End::Send, End::Receive].iter().any(|&end| self.lane(Occurrence { message: at, end }).is_some());
            if !is_seen && (message.sort != Sort::Reply || !message.name.is_empty()) {
                let reason = if message.name.is_empty() { "has no name" } else { "stays in the environment" };
                warnings.push(format!("The scenario's message at {} {reason}, and is left out.", message.id));
            }
        }
    }
}

impl Watched {
    /// Watches `model` for `scenario`. An error is a clause that says why that cannot be done.
    pub fn new(
        model: &Model,
        scenario: &Interaction,
        matching: Matching,
        options: &ReadOptions,
        warnings: &mut Vec<String>,
    ) -> Result<Self, String> {
        let cast = Cast { scenario: scenario.clone(), parts: casting(scenario, model) };
        cast.warn(warnings);
        let automaton = Automaton::new(&cast, model, matching, options.token_bound, warnings)?;
        let mut builder = model.extend();
        let progress =
            builder.variable("the progress of the scenario", 0..=automaton.states.len() as i32 - 1, automaton.first);
        let table = |letter| automaton.states.iter().map(|state| state.next[letter]).collect();
        let tables: Vec<_> =
            (0..automaton.letters.len()).map(|letter| builder.table("the scenario", table(letter))).collect();
        for (state, number) in automaton.states.iter().zip(0..) {
            let Some(cutoff) = &state.cutoff else { continue };
            builder.cutoff(Cutoff { condition: progress.get().equals(number), ..cutoff.clone() });
        }
        for rule in builder.rules_mut() {
            rule.guard.push(progress.get().at_least(START));
            let letters = rule.exchanges.iter().filter_map(|exchange| automaton.letter(exchange));
            rule.effect.extend(letters.map(|letter| progress.set(tables[letter].get(progress))));
        }
        Ok(Self { model: builder.build().map_err(|error| error.to_string())?, progress, automaton, cast })
    }

    /// True once the run has shown the scenario.
    pub fn is_shown(&self) -> Expr {
        self.progress.get().equals(SHOWN)
    }

    /// A number that is higher the further a run has got with a scenario that it has not finished.
    pub fn progress(&self) -> Expr {
        self.progress.get()
    }

    /// What the scenario has next in `state`.
    fn expected(&self, state: i32) -> String {
        let next = self.automaton.states[state as usize].expected.iter().map(|&it| words(&self.cast.exchange(it)));
        next.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(", or ")
    }

    /// Says which of the messages that the scenario has next in `state` the system does not have at all.
    fn foreign(&self, state: i32) -> impl Iterator<Item = String> {
        let next = self.automaton.states[state as usize].expected.iter().map(|&it| self.cast.exchange(it));
        let foreign = next.filter(|exchange| self.automaton.letter(exchange).is_none());
        foreign.map(|exchange| format!("The model has no step in which {}.", words(&exchange)))
    }

    /// Why no run shows the scenario, given one that gets as far as any.
    pub fn explain_furthest(&self, trace: &Trace) -> Finding {
        let state = trace.last_state()[self.progress.index()];
        let mut finding = Finding::says(match trace.steps() {
            [] => format!("No run even starts the scenario, in which {}.", self.expected(state)),
            _ => format!("No run gets further than this one. In the scenario, {} next.", self.expected(state)),
        });
        finding.sentences.extend(self.foreign(state));
        finding
    }

    /// `trace` as a finite run if it departs from the scenario, where the system itself could go on.
    pub fn up_to_departure(&self, trace: &Trace) -> Trace {
        let departs = trace.last_state()[self.progress.index()] == DEPARTED;
        let finite = departs.then(|| Trace::replay(&self.model, trace.steps().to_vec(), None).ok());
        finite.flatten().unwrap_or_else(|| trace.clone())
    }

    /// Why `trace` does not show the scenario.
    pub fn explain_miss(&self, trace: &Trace) -> Finding {
        let mut state = self.automaton.first;
        for (rule, number) in trace.steps().iter().map(|step| self.model.rule(step.rule)).zip(1..) {
            for exchange in &rule.exchanges {
                let next =
                    self.automaton.letter(exchange).map_or(state, |it| self.automaton.states[state as usize].next[it]);
                if next == DEPARTED {
                    let sentence = format!(
                        "In step {number}, {}. In the scenario, {} next.",
                        words(exchange),
                        self.expected(state)
                    );
                    let sentences = [sentence].into_iter().chain(self.foreign(state)).collect();
                    return Finding { sentences, elements: vec![rule.element.clone()] };
                }
                state = next;
            }
        }
        let ending = if trace.loop_start().is_some_and(|start| start < trace.steps().len()) {
            "goes on for ever"
        } else {
            "ends"
        };
        let mut finding =
            Finding::says(format!("This run {ending} short of the scenario, in which {} next.", self.expected(state)));
        finding.sentences.extend(self.foreign(state));
        finding
    }
}
