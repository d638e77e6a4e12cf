//! JUnit XML. An undecided property is an error, since CI systems show a skipped test as a success.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Case, Status, Suite};
use crate::markup::Escaped;
use crate::report::text::trace;
use crate::report::words::printable;

/// A `testsuite` for each of `suites`, with a `testcase` for each property.
pub fn junit(suites: &[Suite<'_>]) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    xml += &format!("<testsuites name=\"statewave\" {}>\n", totals(suites));
    let mut seen = FxHashMap::default();
    for suite in suites {
        let (title, file) = (text(&suite.title), text(suite.file));
        let (totals, skipped) = (totals(std::slice::from_ref(suite)), count(suite, "skipped"));
        xml += &format!("  <testsuite name=\"{title}\" {totals} skipped=\"{skipped}\" file=\"{file}\">\n");
        // The properties of a behaviour share their searches, and so its time.
        let share = suite.time.as_secs_f64() / suite.cases.len() as f64;
        for case in &suite.cases {
            // Of tests with one name, some systems keep only one.
            let name = match seen.entry((&suite.title, &case.name)).and_modify(|count| *count += 1).or_insert(1) {
                1 => text(&case.name),
                number => format!("{} ({number})", text(&case.name)),
            };
            xml += &format!("    <testcase classname=\"{title}\" name=\"{name}\" time=\"{share:.3}\"{}\n", rest(case));
        }
        if !suite.warnings.is_empty() {
            xml += &format!("    <system-err>{}</system-err>\n", lines(&suite.warnings));
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

/// The element that tells of a status, and its type.
fn verdict(status: Status<'_>) -> Option<(&'static str, &'static str)> {
    match status {
        Status::Passed => None,
        Status::Violated => Some(("failure", "violated")),
        Status::Undecided | Status::Unchecked(_) => Some(("error", "incomplete")),
        Status::Refused(_) => Some(("error", "refused")),
        Status::Advice => Some(("skipped", "advice")),
    }
}

fn count(suite: &Suite<'_>, element: &str) -> usize {
    suite.cases.iter().filter(|case| verdict(case.status).is_some_and(|(tag, _)| tag == element)).count()
}

fn totals(suites: &[Suite<'_>]) -> String {
    let tests: usize = suites.iter().map(|suite| suite.cases.len()).sum();
    let [failures, errors] = ["failure", "error"].map(|tag| suites.iter().map(|it| count(it, tag)).sum::<usize>());
    let seconds = suites.iter().map(|suite| suite.time).sum::<Duration>().as_secs_f64();
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{seconds:.3}\"")
}

/// What follows the attributes of a `testcase`.
fn rest(case: &Case<'_>) -> String {
    let steps = case.run.iter().flat_map(|run| [String::new()].into_iter().chain(trace::lines(run.model, run.trace)));
    let steps: Vec<_> = steps.map(|line| anstream::adapter::strip_str(&line).to_string()).collect();
    let inner = match verdict(case.status) {
        None if case.sentences.is_empty() && steps.is_empty() => return "/>".into(),
        None => format!("<system-out>{}</system-out>", lines(case.sentences.iter().chain(&steps))),
        // Some systems show only the message, and others only the content.
        Some((tag, kind)) => {
            let message = case.message();
            let content = lines([&message].into_iter().chain(&steps));
            format!("<{tag} type=\"{kind}\" message=\"{}\">{content}</{tag}>", Escaped(&message))
        }
    };
    format!(">\n      {inner}\n    </testcase>")
}

/// CI systems print these texts to terminals too.
fn text(text: &str) -> String {
    Escaped(&printable(text)).to_string()
}

fn lines(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().map(|line| text(line.as_ref())).collect::<Vec<_>>().join("\n")
}
