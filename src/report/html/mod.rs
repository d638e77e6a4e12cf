//! One page that works offline: the verdicts, the diagrams, and a player for the traces.

mod objects;
mod runs;

use std::cmp::Reverse;

use minijinja::{Value, context};
use serde_json::json;

use super::results::severity;
use super::words::{self, count, duration};
use super::{Checked, FileResult, page, sequence, svg};
use crate::analysis::{Answer, Verdict};
use crate::diagram::{Diagram, Page};
use crate::input::InputError;
use crate::model::Trace;
use crate::notation::henshin::Encoding;

/// The script's modules, each after those that it imports.
const MODULES: [&str; 8] = [
    include_str!("script/dom.js"),
    include_str!("script/run.js"),
    include_str!("script/viewport.js"),
    include_str!("script/objects.js"),
    include_str!("script/canvas.js"),
    include_str!("script/tables.js"),
    include_str!("script/player.js"),
    include_str!("script/main.js"),
];

/// The report on files that were checked or refused.
pub fn page(results: &[Result<FileResult, InputError>]) -> Result<String, InputError> {
    let code = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = code.filter(|line| !line.starts_with("import ")).collect();
    let title = match results {
        [Ok(only)] => only.name.clone(),
        _ => count(results.len() as u64, "file"),
    };
    let files = results.iter().flatten().map(|result| Ok(file(result, &result.diagram()?)));
    let context = context! {
        files => files.collect::<Result<Value, InputError>>()?,
        refused => Value::from_iter(results.iter().filter_map(|result| result.as_ref().err()).map(ToString::to_string)),
    };
    page::render(
        &title,
        include_str!("page.css").to_owned() + &svg::style(),
        script,
        include_str!("page.html"),
        context,
    )
}

fn file(result: &FileResult, diagram: &Diagram) -> Value {
    let faults = diagram.with_hosts(result.blamed());
    let sheet = |page: &Page| {
        context! {
            name => page.name.as_str(),
            element => page.element.as_str(),
            automatic => page.automatic,
            svg => Value::from_safe_string(svg::inline(page, &faults)),
        }
    };
    let mut behaviours: Vec<_> = result.behaviours.iter().map(|checked| runs::behaviour(checked, diagram)).collect();
    let (mut charts, mut warnings) = (Vec::new(), diagram.warnings.clone());
    for (number, checked) in result.behaviours.iter().enumerate() {
        for (index, answer) in checked.outcome.answers.iter().enumerate() {
            // The script finds the picture of a run by its behaviour and answer.
            let element = format!("run {number} {index}");
            if let Some(objects) = object_diagram(checked, answer) {
                warnings.extend(objects.is_partial.then(|| {
                    format!("The diagram for {} shows only the objects around the run's changes.", answer.name)
                }));
                behaviours[number]["evidence"][index]["film"] = objects.changes;
                charts.push(Page { element, ..objects.page });
            } else if let Some(chart) = answer.trace.as_ref().and_then(|trace| sequence::chart(&checked.model, trace)) {
                charts.push(chart.page("This run", &element));
            }
        }
    }
    let data = json!({ "hosts": Vec::from_iter(&diagram.hosts), "behaviours": behaviours });
    context! {
        name => result.name.as_str(),
        verdict => words::verdict(result.verdict()),
        tally => format_tally(result),
        unchecked => Value::from_iter(result.unchecked.iter().map(|part| format!("{}: {}", part.format_title(), part.error))),
        behaviours => Value::from_iter(result.behaviours.iter().map(behaviour)),
        warnings => Value::from_iter(result.all_warnings().chain(&warnings).map(String::as_str)),
        has_objects => result.behaviours.iter().any(|checked| checked.model.origin::<Encoding>().is_some()),
        pages => Value::from_iter(diagram.pages.iter().chain(&charts).map(sheet)),
        // JSON has `<` only in strings, and without it nothing can end the script element.
        data => Value::from_safe_string(data.to_string().replace('<', "\\u003c")),
    }
}

/// Such as "all 5 properties hold, 1 part not checked".
fn format_tally(result: &FileResult) -> String {
    let tally = words::tally(result.behaviours.iter().flat_map(|checked| &checked.outcome.answers));
    match result.unchecked.len() {
        0 => tally,
        part_count => format!("{tally}, {} not checked", count(part_count as u64, "part")),
    }
}

/// The objects along the answer's trace, or in the initial state if it only blames some.
fn object_diagram(checked: &Checked, answer: &Answer) -> Option<objects::Objects> {
    let (encoding, blamed) = (checked.model.origin::<Encoding>()?, checked.blamed(answer));
    let start = Trace::replay(&checked.model, Vec::new(), None).ok().filter(|_| !blamed.is_empty());
    Some(objects::draw(encoding, answer.trace.as_ref().or(start.as_ref())?, blamed))
}

fn behaviour(checked: &Checked) -> Value {
    let search = &checked.outcome.statistics;
    let mut answers: Vec<_> = checked.outcome.answers.iter().enumerate().collect();
    answers.sort_by_key(|(_, answer)| Reverse(severity(answer.verdict).0));
    context! {
        name => checked.model.name(),
        states => count(search.states, "state"),
        reduced => checked.outcome.reduced,
        complete => search.complete,
        time => duration(search.timings.total()),
        engine => search.engine.to_string().to_uppercase(),
        software => search.software_adapter,
        stop => checked.outcome.stop.as_ref().map(ToString::to_string),
        answers => Value::from_iter(answers.into_iter().map(|(index, it)| answer(checked, index, it))),
    }
}

/// A cause in cOCL is indented, and has code between backticks. Every second piece is code.
fn sentence(checked: &Checked, text: &str) -> Value {
    let (words, is_about_objects) = (text.trim_start(), checked.model.origin::<Encoding>().is_some());
    let pieces = words.splitn(if is_about_objects { usize::MAX } else { 1 }, '`');
    context! { depth => (text.len() - words.len()) / 2, pieces => Value::from_iter(pieces) }
}

fn answer(checked: &Checked, index: usize, answer: &Answer) -> Value {
    let value = match answer.verdict {
        Verdict::Value(value) => format!(": {value}"),
        _ => String::new(),
    };
    context! {
        index => index,
        name => words::property(answer) + &value,
        verdict => words::verdict(answer.verdict),
        sentences => Value::from_iter(answer.finding.sentences.iter().map(|it| sentence(checked, it))),
        has_evidence => answer.trace.is_some() || !checked.blamed(answer).is_empty(),
    }
}
