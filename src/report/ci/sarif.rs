//! SARIF 2.1.0. What holds has no result, since code-scanning services show each result as an alert.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::{Case, File, Mention, Run, Status, Suite};
use crate::input::{Location, Source};
use crate::notation::locations::{self, Locations};
use crate::report::words::printable;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// A longer run keeps its end, where the fault is.
const MOST_STEPS: usize = 1_000;
const MOST_RELATED: usize = 100;
/// Code-scanning services refuse a longer id of a rule.
const LONGEST_RULE: usize = 255;
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// One run with a result for all that does not hold. Paths within `root` are relative to it.
pub fn sarif(suites: &[Suite<'_>], root: &Path) -> Value {
    let (map, mut rules) = (Map::new(suites, root), IndexSet::with_hasher(FxBuildHasher));
    let (mut results, mut notifications) = (Vec::new(), Vec::new());
    for suite in suites {
        let whole = map.location(&Location::start_of(suite.file));
        let notify = |level, text: &str| json!({"level": level, "message": message(text), "locations": [whole]});
        notifications.extend(suite.warnings.iter().map(|warning| notify("warning", warning)));
        for case in suite.cases.iter().filter(|case| case.status != Status::Passed) {
            let rule = Rule::of(case);
            let mut result = json!({"ruleId": rule.id, "level": rule.level, "message": message(&case.message())});
            result["ruleIndex"] = rules.insert_full(rule).0.into();
            map.place(suite, case, &mut result);
            results.push(result);
            notifications.extend(is_open(case).then(|| notify("error", &case.message())));
        }
    }
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "statewave",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Value::from_iter(rules.iter().map(Rule::descriptor)),
            }},
            "invocations": [{
                "executionSuccessful": !suites.iter().flat_map(|suite| &suite.cases).any(is_open),
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn is_open(case: &Case<'_>) -> bool {
    matches!(case.status, Status::Undecided | Status::Refused(_) | Status::Unchecked(_))
}

/// Brackets would make a link of a name, and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(printable(text), |text, (plain, escaped)| text.replace(plain, escaped))})
}

#[derive(PartialEq, Eq, Hash)]
struct Rule {
    id: String,
    level: &'static str,
    description: String,
}

impl Rule {
    fn of(case: &Case<'_>) -> Self {
        let own: String = printable(&case.rule).chars().take(LONGEST_RULE - "advice/".len()).collect();
        let (id, level, description) = match case.status {
            Status::Refused(_) => ("statewave/refused".into(), "error", "A file cannot be checked".into()),
            Status::Undecided | Status::Unchecked(_) => {
                ("statewave/incomplete".into(), "warning", "A property is not decided".into())
            }
            Status::Advice => (format!("advice/{own}"), "note", format!("Advice: {own}")),
            Status::Violated | Status::Passed => (own.clone(), "error", format!("Violated: {own}")),
        };
        Self { id, level, description }
    }

    fn descriptor(&self) -> Value {
        let (id, level, description) = (&self.id, self.level, message(&self.description));
        json!({"id": id, "shortDescription": description, "defaultConfiguration": {"level": level}})
    }
}

/// Where the elements that results mention stand in their files.
struct Map<'a> {
    root: &'a Path,
    files: FxHashMap<*const Source, Locations>,
}

impl<'a> Map<'a> {
    fn new(suites: &[Suite<'_>], root: &'a Path) -> Self {
        let mut wanted = FxHashMap::<_, (File<'_>, FxHashSet<_>)>::default();
        for case in suites.iter().flat_map(|suite| &suite.cases).filter(|case| case.status != Status::Passed) {
            for Mention { file, id } in case.blamed.iter().copied().chain(case.run.into_iter().flat_map(Run::mentions))
            {
                wanted.entry(Arc::as_ptr(file.source)).or_insert((file, FxHashSet::default())).1.insert(id);
            }
        }
        let locate = |(key, (file, ids)): (_, (File<'_>, _))| (key, locations::find(file.source, file.notation, &ids));
        Self { root, files: wanted.into_iter().map(locate).collect() }
    }

    fn find(&self, mention: Mention<'_>) -> Option<Value> {
        let mut location = self.location(self.files.get(&Arc::as_ptr(mention.file.source))?.get(mention.id)?);
        location["logicalLocations"] = json!([{"name": printable(mention.id), "kind": "element"}]);
        Some(location)
    }

    /// Points `result` at what is to blame, or else at the last step of its run, or else at the file.
    fn place(&self, suite: &Suite<'_>, case: &Case<'_>, result: &mut Value) {
        let mut blamed = case.blamed.iter().filter_map(|&mention| self.find(mention));
        let last_step = || case.run?.mentions().rev().find_map(|mention| self.find(mention));
        let file = match case.status {
            // The origin of an error can also be an option, such as `--ltl`.
            Status::Refused(error) | Status::Unchecked(error) if !error.origin.starts_with("--") => error.location(),
            _ => Location::start_of(suite.file),
        };
        result["locations"] = json!([blamed.next().or_else(last_step).unwrap_or_else(|| self.location(&file))]);
        let numbered = |(mut location, id): (Value, usize)| {
            location["id"] = id.into();
            location
        };
        let related: Vec<_> = blamed.zip(1..=MOST_RELATED).map(numbered).collect();
        if !related.is_empty() {
            result["relatedLocations"] = related.into();
        }
        if let Some(run) = case.run.filter(|run| !run.trace.steps().is_empty()) {
            result["codeFlows"] = json!([self.flow(run)]);
        }
    }

    fn flow(&self, run: Run<'_>) -> Value {
        let (steps, name) = (run.trace.steps(), &run.file.source.name);
        let left_out = steps.len().saturating_sub(MOST_STEPS);
        let step = |(position, mention): (usize, Mention<'_>)| {
            let mut location = self.find(mention).unwrap_or_else(|| self.location(&Location::start_of(name)));
            let actor = &run.model.rule(steps[position].rule).actor;
            let actor = if actor.is_empty() { String::new() } else { format!("{actor}: ") };
            let note = if run.trace.loop_start() == Some(position) { " (the steps repeat from here)" } else { "" };
            location["message"] = message(&format!("{actor}{}{note}", run.model.label(steps[position])));
            json!({"executionOrder": position + 1, "location": location})
        };
        let extent = if left_out > 0 { format!("The last {MOST_STEPS} steps of a run") } else { "A run".into() };
        let locations = Value::from_iter(run.mentions().enumerate().skip(left_out).map(step));
        json!({"message": message(&format!("{extent} of {name}.")), "threadFlows": [{"locations": locations}]})
    }

    fn location(&self, Location { file, line, column }: &Location) -> Value {
        let region = json!({"startLine": line, "startColumn": column});
        json!({"physicalLocation": {"artifactLocation": {"uri": uri(file, self.root)}, "region": region}})
    }
}

/// A relative reference for a file within `root`, and a `file` URI for any other.
fn uri(file: &str, root: &Path) -> String {
    let whole = root.join(file);
    let real = whole.canonicalize().unwrap_or_else(|_| whole.clone());
    let within = whole.strip_prefix(root).ok().filter(|path| path.iter().all(|part| part != ".."));
    let within = within.or_else(|| real.strip_prefix(root.canonicalize().ok()?).ok());
    let path = within.unwrap_or(&real).to_string_lossy();
    let path = path.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string();
    match within {
        Some(_) => encoded,
        None => format!("file:///{}", encoded.trim_start_matches('/').replace("%3A", ":")),
    }
}
