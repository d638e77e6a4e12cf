//! Results as one JSON object.

use std::time::Duration;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value, json};

use super::results::severity;
use super::{Checked, FileResult, UncheckedPart, words, worst};
use crate::analysis::{Answer, Outcome, Verdict};
use crate::engine::{Counters, EngineKind, Statistics};
use crate::input::InputError;
use crate::model::{Model, Step, Trace};

type Object = Map<String, Value>;

/// `value` as indented text. JSON leaves DEL, the C1 controls and the marks of text direction unescaped, and a terminal
/// would obey them.
pub fn text(value: &Value) -> String {
    let text = format!("{value:#}\n");
    if text.bytes().all(|byte| byte < 0x7f) {
        return text;
    }
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\x7f'.. if words::steers(letter) => escaped += &format!("\\u{:04x}", u32::from(letter)),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// The result for one file. Several behaviours are summed up at the top, and listed under `behaviours`.
pub fn file(result: &FileResult) -> Value {
    let mut object = Object::from_iter([("file".into(), result.name.as_str().into())]);
    object.extend(summary(&result.behaviours.iter().collect::<Vec<_>>()));
    add_unchecked_parts(&mut object, result.unchecked.iter().map(|part| (result, part)));
    object.insert("warnings".into(), result.all_warnings().cloned().collect());
    if result.behaviours.len() > 1 {
        let behaviour = |checked: &Checked| {
            let name = ("name".to_owned(), Value::from(checked.model.name()));
            Value::Object([name].into_iter().chain(summary(&[checked])).collect())
        };
        object.insert("behaviours".into(), result.behaviours.iter().map(behaviour).collect());
    }
    object.into()
}

/// The results for many files: summed up at the top, and listed under `files`.
pub fn files(results: &[Result<FileResult, InputError>]) -> Value {
    let read = || results.iter().flatten();
    let mut object = summary(&read().flat_map(|result| &result.behaviours).collect::<Vec<_>>());
    add_unchecked_parts(&mut object, read().flat_map(|result| result.unchecked.iter().map(move |part| (result, part))));
    let verdicts = results.iter().map(|result| result.as_ref().map_or(Verdict::Incomplete, FileResult::verdict));
    object.insert("verdict".into(), words::verdict(worst(verdicts)).into());
    if results.iter().any(Result::is_err) {
        object.insert("complete".into(), false.into());
    }
    let warnings = read().flat_map(|result| result.all_warnings().map(|text| format!("{}: {text}", result.name)));
    object.insert("warnings".into(), warnings.collect());
    let refusal = |error: &InputError| json!({"file": error.origin, "error": error.to_string()});
    object.insert("files".into(), results.iter().map(|result| result.as_ref().map_or_else(refusal, file)).collect());
    object.into()
}

/// Lists `parts` under `unchecked`, and marks the summary in `object` and each unchecked property as incomplete.
fn add_unchecked_parts<'a>(object: &mut Object, parts: impl Iterator<Item = (&'a FileResult, &'a UncheckedPart)>) {
    let mut entries = Vec::new();
    let mut property_names = IndexSet::new();
    for (result, UncheckedPart { behaviour, property, error }) in parts {
        entries.push(
            json!({"file": result.name, "behaviour": behaviour, "property": property, "error": error.to_string()}),
        );
        match property {
            Some(name) => _ = property_names.insert(name.as_str()),
            None => object["complete"] = false.into(),
        }
    }
    let is_violated = |object: &Object| object.get("verdict").is_some_and(|it| it == words::verdict(Verdict::Violated));
    let incomplete = words::verdict(Verdict::Incomplete);
    if !entries.is_empty() && object.contains_key("verdict") && !is_violated(object) {
        object["verdict"] = incomplete.into();
    }
    if let Some(Value::Array(properties)) = object.get_mut("properties") {
        let create_entry = |name: &str| json!({"name": name, "verdict": incomplete});
        let mut listed_names = FxHashSet::default();
        for property in properties.iter_mut() {
            if let Some(&name) = property["name"].as_str().and_then(|name| property_names.get(name)) {
                listed_names.insert(name);
                if !property.as_object().is_some_and(is_violated) {
                    *property = create_entry(name);
                }
            }
        }
        properties.extend(property_names.into_iter().filter(|name| !listed_names.contains(name)).map(create_entry));
    }
    object.insert("unchecked".into(), entries.into());
}

/// What the searches behind `outcomes` counted and cost, summed up.
pub(super) fn counts(outcomes: &[&Outcome]) -> Object {
    let all = || outcomes.iter().map(|outcome| &outcome.statistics);
    let sum = |count: fn(&Statistics) -> u64| all().map(count).sum::<u64>();
    let seconds = |time: fn(&Statistics) -> Duration| all().map(time).sum::<Duration>().as_secs_f64();
    // The search that mattered most speaks for the engine and the packing.
    let idle = Statistics::default();
    let main = all().max_by_key(|search| (search.engine == EngineKind::Gpu, search.states)).unwrap_or(&idle);
    let stop = outcomes.iter().find_map(|outcome| outcome.stop.as_ref());
    fields(json!({
        "complete": all().all(|search| search.complete),
        "reduced": outcomes.iter().any(|outcome| outcome.reduced),
        "states": sum(|search| search.states),
        "transitions": sum(|search| search.transitions),
        "deadlocks": sum(|search| search.deadlocks),
        "depth": all().map(Statistics::depth).max().unwrap_or(0),
        "engine": main.engine.to_string(),
        "device": main.device,
        "software_adapter": main.software_adapter,
        "seconds": seconds(|search| search.timings.total()),
        "timings": {
            "setup": seconds(|search| search.timings.setup),
            "compile": seconds(|search| search.timings.compile),
            "search": seconds(|search| search.timings.search),
        },
        "state_bits": main.state_bits,
        "bytes_per_state": main.bytes_per_state(),
        "peak_bytes": all().map(|search| search.peak_bytes).max().unwrap_or(0),
        "counters": all().map(|search| search.counters).sum::<Counters>(),
        "stop": stop.map(ToString::to_string),
    }))
}

pub(super) fn summary(behaviours: &[&Checked]) -> Object {
    let mut object = counts(&Vec::from_iter(behaviours.iter().map(|checked| &checked.outcome)));
    let answers = merged_answers(behaviours);
    if !answers.is_empty() {
        let verdict = worst(behaviours.iter().map(|checked| checked.outcome.verdict()));
        object.insert("verdict".into(), words::verdict(verdict).into());
        object.insert("properties".into(), answers.into_iter().map(|(model, found)| answer(model, found)).collect());
    }
    object
}

/// The worst answer of each name, in the order of first mention.
fn merged_answers<'a>(behaviours: &[&'a Checked]) -> Vec<(&'a Model, &'a Answer)> {
    let mut merged: Vec<(&Model, &Answer)> = Vec::new();
    let mut positions = FxHashMap::default();
    for checked in behaviours {
        for answer in &checked.outcome.answers {
            let position = *positions.entry(&answer.name).or_insert(merged.len());
            match merged.get_mut(position) {
                None => merged.push((&checked.model, answer)),
                Some(kept) if severity(answer.verdict) > severity(kept.1.verdict) => *kept = (&checked.model, answer),
                Some(_) => {}
            }
        }
    }
    merged
}

fn answer(model: &Model, answer: &Answer) -> Value {
    let mut object = fields(match answer.verdict {
        Verdict::Value(value) => json!({"name": answer.name, "value": value}),
        verdict => json!({"name": answer.name, "verdict": words::verdict(verdict)}),
    });
    if !answer.finding.sentences.is_empty() {
        let finding = json!({"sentences": answer.finding.sentences, "elements": answer.finding.elements});
        object.insert("finding".into(), finding);
    }
    object.extend(answer.trace.as_ref().map(|run| ("trace".into(), trace(model, run))));
    object.into()
}

pub(super) fn trace(model: &Model, trace: &Trace) -> Value {
    let step = |&step: &Step| {
        let rule = model.rule(step.rule);
        let mut object = fields(json!({"label": model.label(step), "element": rule.element}));
        object.extend((!rule.actor.is_empty()).then(|| ("actor".into(), rule.actor.as_str().into())));
        object.extend(rule.assumption.as_deref().map(|assumption| ("assumption".into(), assumption.into())));
        object
    };
    json!({"steps": trace.steps().iter().map(step).collect::<Vec<_>>(), "loop_start": trace.loop_start()})
}

pub(super) fn fields(object: Value) -> Object {
    match object {
        Value::Object(fields) => fields,
        _ => Object::new(),
    }
}
