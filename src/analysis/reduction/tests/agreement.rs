//! Every verdict of a reduced search is that of the full one, and it meets a cutoff or fault if the full one does.

use fastrand::Rng;

use super::random;
use crate::analysis::reachability::{self, ReachabilitySearch};
use crate::analysis::reduction::strategy::reduced_agenda;
use crate::analysis::{Answer, Outcome, Verdict};
use crate::engine::{Options, SearchContext, Stop};
use crate::model::{Expr, Meaning, Model, VarId};
use crate::notation::bpmn::tests::sketch;
use crate::property::{Atom, Formula, Property, Question};

const SEEDS: u64 = 20;

fn ask(question: Question) -> Property {
    Property { name: format!("{question:?}"), question }
}

fn state(condition: Expr) -> Formula {
    Formula::Atom(Atom::State(condition), String::new())
}

fn properties(model: &Model, random: &mut Rng) -> Vec<Property> {
    let variables = model.variables().len();
    let events = model.names().iter().filter_map(|(_, meaning)| match meaning {
        Meaning::Event(rules) => Some(rules.clone()),
        _ => None,
    });
    let event = random.choice(events.collect::<Vec<_>>()).or_else(|| Some(vec![model.steps().last()?.rule]));
    let mut condition = || state(random::condition(random, variables, 2));
    let questions = [
        Question::Reach(condition()),
        Question::Reach(Formula::And(vec![condition(), condition()])),
        Question::Invariant(condition()),
        Question::Reach(Formula::And(vec![Formula::Atom(Atom::Event(event.unwrap()), String::new()), condition()])),
        Question::Bound(VarId(random.u32(..variables as u32)).get()),
    ];
    model.claims().iter().map(Property::from).chain(questions.map(ask)).collect()
}

fn met_trouble(outcome: &Outcome) -> bool {
    assert!(matches!(outcome.stop, None | Some(Stop::Fault(_) | Stop::Unbounded { .. })), "{:?}", outcome.stop);
    outcome.stop.is_some()
}

/// Compares the searches for each property alone, since together they leave less to reduce. Returns in how many of
/// them states were left out.
fn compare(model: &Model, properties: &[Property], case: &str) -> usize {
    let context = SearchContext::new(&Options { max_states: Some(20_000), ..Options::default() });
    // This stays open, so that both searches go on to the end.
    let endless = ask(Question::Reach(state(false.into())));
    let reduced = |properties: &[&Property]| {
        reduced_agenda(model, properties).map(|agenda| ReachabilitySearch::decide(Ok(agenda), properties, &context))
    };
    let Some(plain) = reduced(&[&endless]) else { return 0 };
    let whole = reachability::decide(model, &[&endless], &context);
    if matches!(whole.stop, Some(Stop::MaxStates(_))) {
        return 0;
    }
    assert_eq!(met_trouble(&plain), met_trouble(&whole), "{case}: {model:?}");
    if met_trouble(&whole) {
        return usize::from(plain.statistics.states < whole.statistics.states);
    }
    assert_eq!(plain.statistics.deadlocks, whole.statistics.deadlocks, "{case}: {model:?}");
    let full = reachability::decide(model, &Vec::from_iter(properties), &context);
    let is_smaller = |(property, expected): (&Property, &Answer)| {
        let Some(outcome) = reduced(&[property, &endless]) else { return false };
        assert_ne!(expected.verdict, Verdict::Incomplete);
        assert_eq!(outcome.answers[0].verdict, expected.verdict, "{case}, {}: {model:?}", property.name);
        outcome.statistics.states < whole.statistics.states
    };
    properties.iter().zip(&full.answers).map(is_smaller).filter(|&is_smaller| is_smaller).count()
}

fn agree_on(generate: fn(&mut Rng) -> Model) {
    let mut reductions = 0;
    for seed in random::seeds(SEEDS) {
        let mut random = Rng::with_seed(seed);
        let model = generate(&mut random);
        reductions += compare(&model, &properties(&model, &mut random), &format!("seed {seed}"));
    }
    assert!(reductions as u64 > SEEDS / 2);
}

#[test]
fn on_random_nets() {
    agree_on(random::net);
}

#[test]
fn on_random_programs() {
    agree_on(random::program);
}

#[test]
fn on_random_diagrams() {
    agree_on(random::diagram);
}

#[test]
fn a_second_token_is_seen_although_the_first_could_always_leave_in_time() {
    let model = sketch::model("s>p p>A>x p>B>C>D>x x>E>e p>F>G>e2");
    let safe = Property::from(&model.claims()[0]);
    let context = SearchContext::new(&Options::default());
    let outcome = ReachabilitySearch::decide(Ok(reduced_agenda(&model, &[&safe]).unwrap()), &[&safe], &context);
    assert_eq!((safe.name.as_str(), outcome.answers[0].verdict), ("safe", Verdict::Violated));
}
