//! What the readers' tests share: reading a text, and searching it with the interpreter alone.

use std::collections::BTreeSet;

use super::{Document, ReadOptions};
use crate::analysis::{self, CheckOptions, Verdict};
use crate::engine::Options;
use crate::input::Source;
use crate::model::{Interpreter, Meaning, Model, State};
use crate::property::{self, Logic, Property};

pub fn document(text: &str) -> Document {
    super::read(&Source::new("test", text), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}"))
}

pub fn model(text: &str) -> Model {
    document(text).models.remove(0)
}

/// The result of `properties`: `holds`, `violated: ` with the names, or `incomplete: ` with the cause.
fn summarize_check(model: &Model, properties: &[Property]) -> String {
    let outcome = analysis::check(model, properties, CheckOptions::default(), &Options::default());
    let violated = outcome.answers.iter().filter(|answer| answer.verdict == Verdict::Violated);
    match (outcome.verdict(), &outcome.stop) {
        (Verdict::Violated, _) => {
            format!("violated: {}", Vec::from_iter(violated.map(|answer| answer.name.as_str())).join(" "))
        }
        (Verdict::Incomplete, Some(stop)) => format!("incomplete: {stop}"),
        (verdict, _) => format!("{verdict:?}").to_lowercase(),
    }
}

/// The [summary](summarize_check) of the default properties of the first model in `text`.
pub fn check_defaults(text: &str) -> String {
    let model = model(text);
    summarize_check(&model, &Property::defaults(&model))
}

/// The verdict of the LTL `formula` on the first model in `text`.
pub fn check_ltl(text: &str, formula: &str) -> Verdict {
    let model = model(text);
    let property = property::parse(Logic::Ltl, &Source::new("formula", formula), &model).unwrap();
    analysis::check(&model, &[property], CheckOptions::default(), &Options::default()).verdict()
}

/// Asserts that each text is refused with a message that contains its fragment.
pub fn assert_refused<Text: AsRef<str>>(cases: impl IntoIterator<Item = (Text, &'static str)>) {
    for (text, fragment) in cases {
        let error = super::read(&Source::new("test", text.as_ref()), &ReadOptions::default()).err();
        let message = error.unwrap_or_else(|| panic!("nothing was refused for {fragment:?}")).to_string();
        assert!(message.contains(fragment), "{message:?} lacks {fragment:?}");
    }
}

/// The numbers of states and transitions, and the states with no step left.
pub fn search(model: &Model) -> (usize, usize, Vec<State>) {
    let mut interpreter = Interpreter::new(model);
    let mut seen = BTreeSet::from([model.initial_state()]);
    let (mut pending, mut transitions, mut stuck) = (vec![model.initial_state()], 0, Vec::new());
    while let Some(state) = pending.pop() {
        let successors = interpreter.successors(&state).unwrap();
        transitions += successors.len();
        stuck.extend(successors.is_empty().then_some(state));
        pending.extend(successors.into_iter().map(|(_, next)| next).filter(|next| seen.insert(next.clone())));
    }
    (seen.len(), transitions, stuck)
}

/// The values of `names` in the one state where the model of `text` stops.
pub fn values_at_end<const N: usize>(text: &str, names: [&str; N]) -> [i32; N] {
    let model = model(text);
    let [end] = <[State; 1]>::try_from(search(&model).2).expect("one last state");
    names.map(|name| match model.names().iter().find(|(known, _)| known == name) {
        Some((_, Meaning::Value(value))) => Interpreter::new(&model).evaluate(value, &end).unwrap(),
        other => panic!("{name} is {other:?}"),
    })
}
