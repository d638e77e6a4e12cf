//! A shorthand for diagrams, and ways to observe them.
//!
//! `a>b>c` are sequence flows; `a?>b` has a condition; `a~b` is a message flow. An id that starts with a capital is
//! also a name, and by default a task. Otherwise its first letter gives its default kind: `s`tart, `e`nd, e`x`clusive,
//! `p`arallel, inclusive (`o`) or event-based (`g`). `kind.definition:id,attribute=value` declares a node, and a
//! final `{` opens it up to `}`. Words in angle brackets are copied, with `·` for a space.

use std::collections::BTreeSet;

use crate::analysis::{self, Answer, CheckOptions, Verdict};
use crate::engine::Options;
use crate::input::Source;
use crate::model::{Interpreter, Meaning, Model};
use crate::notation::{self, Document, Network, ReadOptions};
use crate::property::{self, Logic, Property};

/// The longest run that [`runs`] follows.
const LONGEST_RUN: usize = 6;

fn declare(word: &str) -> (String, &str) {
    let (kind, rest) = word.split_once(':').unwrap();
    let (kind, definition) = kind.split_once('.').unwrap_or((kind, ""));
    let tag = match kind {
        "start" => "startEvent",
        "end" => "endEvent",
        "catch" => "intermediateCatchEvent",
        "throw" => "intermediateThrowEvent",
        "on" => "boundaryEvent",
        "sub" | "handler" => "subProcess",
        tag => tag,
    };
    let mut parts = rest.split(',');
    let id = parts.next().unwrap();
    let (mut attributes, mut reference) = (format!("id='{id}'"), String::new());
    attributes += &if id.starts_with(char::is_uppercase) { format!(" name='{id}'") } else { String::new() };
    attributes += if kind == "handler" { " triggeredByEvent='true'" } else { "" };
    for (name, value) in parts.map(|part| part.split_once('=').unwrap()) {
        match (name, definition) {
            ("ref", "link") => reference = format!("name='{value}'"),
            ("ref", "compensate") => reference = format!("activityRef='{value}'"),
            ("ref", _) => reference = format!("{definition}Ref='{value}'"),
            ("host", _) => attributes += &format!(" attachedToRef='{value}'"),
            _ => attributes += &format!(" {name}='{value}'"),
        }
    }
    let inside = match definition {
        "" => String::new(),
        "timer" => "<timerEventDefinition><timeDuration/></timerEventDefinition>".into(),
        _ => format!("<{definition}EventDefinition {reference}/>"),
    };
    (format!("<{tag} {attributes}>{inside}"), tag)
}

/// The file for a sketch. One that opens no process or choreography is the inside of a process.
pub fn xml(sketch: &str) -> String {
    let is_whole = sketch.contains("process:") || sketch.contains("choreography:");
    let sketch = if is_whole { sketch.to_owned() } else { format!("process:main{{ {sketch} }}") };
    let id_of = |word: &'_ str| word.split_once(':').map(|(_, rest)| rest.split([',', '{']).next().unwrap().to_owned());
    let mut declared: BTreeSet<_> = sketch.split_whitespace().filter_map(id_of).collect();
    let (mut body, mut collaboration, mut open) = (String::new(), String::new(), Vec::new());
    for word in sketch.split_whitespace() {
        if word == "}" {
            body += &format!("</{}>", open.pop().unwrap());
        } else if word.starts_with('<') {
            body += &word.replace('·', " ");
        } else if let Some((from, to)) = word.split_once('~') {
            collaboration += &format!("<messageFlow id='{from}-{to}' sourceRef='{from}' targetRef='{to}'/>");
        } else if word.starts_with("participant:") && open.is_empty() {
            collaboration += &format!("{}</participant>", declare(word).0);
        } else if word.contains(':') {
            let (start, tag) = declare(word.trim_end_matches('{'));
            body += &start;
            open.push(tag);
            body += &if word.ends_with('{') { String::new() } else { format!("</{}>", open.pop().unwrap()) };
        } else {
            let chain: Vec<_> = word.split('>').collect();
            for id in chain.iter().map(|id| id.trim_end_matches('?')).filter(|id| declared.insert((*id).into())) {
                let kinds =
                    ["start", "end", "exclusiveGateway", "parallelGateway", "inclusiveGateway", "eventBasedGateway"];
                let kind = "sexpog".find(&id[..1]).map_or("task", |position| kinds[position]);
                let declaration = format!("{kind}:{id}");
                let (start, tag) = declare(&declaration);
                body += &format!("{start}</{tag}>");
            }
            for pair in chain.windows(2) {
                let [from, to] = [pair[0], pair[1]].map(|id| id.trim_end_matches('?'));
                let condition =
                    if pair[0].ends_with('?') { "<conditionExpression>so</conditionExpression>" } else { "" };
                body += &format!(
                    "<sequenceFlow id='{from}-{to}' sourceRef='{from}' targetRef='{to}'>{condition}</sequenceFlow>"
                );
            }
        }
    }
    let root = "definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'";
    format!("<{root}><collaboration id='all'>{collaboration}</collaboration>{body}</definitions>")
}

pub fn read(text: &str, network: Network) -> Document {
    let options = ReadOptions { network, ..ReadOptions::default() };
    notation::read(&Source::new("test", text), &options).unwrap_or_else(|error| panic!("{error}"))
}

pub fn model(sketch: &str) -> Model {
    read(&xml(sketch), Network::Bag).models.remove(0)
}

pub fn warnings(sketch: &str) -> String {
    read(&xml(sketch), Network::Bag).warnings.join(" ")
}

/// The orders in which the one-letter names occur, in the runs that stop. One that is stuck ends with `!`.
pub fn runs_of(model: &Model) -> String {
    let mut letters = vec![String::new(); model.rules().len()];
    for (name, meaning) in
        model.names().iter().filter(|(name, _)| name.len() == 1 && name.starts_with(char::is_uppercase))
    {
        let Meaning::Event(rules) = meaning else { continue };
        rules.iter().for_each(|rule| letters[rule.index()] += name);
    }
    let mut interpreter = Interpreter::new(model);
    let (mut open, mut seen, mut runs) =
        (vec![(String::new(), model.initial_state())], BTreeSet::new(), BTreeSet::new());
    while let Some((run, state)) = open.pop() {
        if run.len() > LONGEST_RUN || !seen.insert((run.clone(), state.clone())) {
            continue;
        }
        let successors = interpreter.successors(&state).unwrap();
        if successors.is_empty() {
            let end = if interpreter.holds(model.is_final(), &state).unwrap() { "" } else { "!" };
            runs.insert(if run.is_empty() && end.is_empty() { "-".into() } else { format!("{run}{end}") });
        }
        open.extend(successors.into_iter().map(|(step, next)| (format!("{run}{}", letters[step.rule.index()]), next)));
    }
    Vec::from_iter(runs).join(" ")
}

#[track_caller]
pub fn assert_runs(sketch: &str, expected: &str) {
    assert_eq!(runs_of(&model(sketch)), expected, "{sketch}");
}

/// The answers to the built-in properties that do not hold.
pub fn faults_of(model: &Model) -> Vec<Answer> {
    let claims = model.claims().iter().filter(|claim| claim.by_default);
    let properties: Vec<_> = claims.map(Property::from).collect();
    let outcome = analysis::check(model, &properties, CheckOptions::default(), &Options::default());
    assert_eq!(outcome.answers.len(), properties.len(), "{:?}", outcome.stop);
    outcome.answers.into_iter().filter(|answer| answer.verdict != Verdict::Holds).collect()
}

/// The names of those properties. An undecided one ends with `?`.
pub fn verdicts_of(model: &Model) -> String {
    let name = |answer: Answer| answer.name + if answer.verdict == Verdict::Incomplete { "?" } else { "" };
    faults_of(model).into_iter().map(name).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_violates(sketch: &str, expected: &str) {
    assert_eq!(verdicts_of(&model(sketch)), expected, "{sketch}");
}

/// The answer to the LTL formula or pattern `rule`, and what stopped the search.
pub fn check_rule(model: &Model, rule: &str) -> (Verdict, String) {
    let property = property::parse(Logic::Ltl, &Source::new("rule", rule), model).unwrap();
    let outcome = analysis::check(model, &[property], CheckOptions::default(), &Options::default());
    (outcome.answers[0].verdict, outcome.stop.map_or_default(|stop| stop.to_string()))
}

#[track_caller]
pub fn assert_rule(sketch: &str, rule: &str, expected: Verdict) {
    let (verdict, stop) = check_rule(&model(sketch), rule);
    assert_eq!(verdict, expected, "{rule} in {sketch}: {stop}");
}

/// Asserts that `rule` is undecided, for a cause that contains `fragment`.
#[track_caller]
pub fn assert_cut_off(sketch: &str, rule: &str, fragment: &str) {
    let (verdict, stop) = check_rule(&model(sketch), rule);
    assert!(verdict == Verdict::Incomplete && stop.contains(fragment), "{rule} in {sketch} is {verdict:?}: {stop}");
}

/// The sentences of the finding for the built-in property `name`, or nothing if it holds.
pub fn get_finding(sketch: &str, name: &str) -> String {
    let answer = faults_of(&model(sketch)).into_iter().find(|answer| answer.name == name);
    answer.map_or_default(|answer| answer.finding.sentences.join(" "))
}
