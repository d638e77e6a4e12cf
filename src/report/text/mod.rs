//! Results as lines of text. They carry ANSI styles, which the writer strips where there is no terminal.

pub(super) mod trace;

use anstyle::{AnsiColor, Style};
use indicatif::HumanBytes;

use super::words::{self, count, duration, magnitude, printable};
use super::{Checked, FileResult};
use crate::analysis::{Answer, Verdict};
use crate::input::InputError;

pub(super) const BOLD: Style = Style::new().bold();

/// The counts of each behaviour in a file, and any fault that exploring met.
pub fn exploration(result: &FileResult) -> String {
    format_file(result, counts)
}

/// The verdicts for each behaviour in a file, with their causes and traces.
pub fn check(result: &FileResult) -> String {
    format_file(result, headline)
}

/// Each behaviour's heading and answers, and then the unchecked parts.
fn format_file(result: &FileResult, format_heading: fn(&FileResult, &Checked) -> String) -> String {
    let format_behaviour = |checked| [format_heading(result, checked)].into_iter().chain(answers(checked));
    paragraphs(result.behaviours.iter().flat_map(format_behaviour).chain(format_unchecked_parts(result)))
}

/// A heading and one paragraph for each unchecked part, or nothing if there is none.
fn format_unchecked_parts(result: &FileResult) -> impl Iterator<Item = String> {
    let part_count = count(result.unchecked.len() as u64, "part");
    let heading = format!("{BOLD}{}{BOLD:#}: {part_count} not checked", printable(&result.name));
    let parts = result.unchecked.iter().map(|part| {
        let (status, style) = if part.is_refused() {
            ("refused", style(Verdict::Violated))
        } else {
            ("incomplete", style(Verdict::Incomplete))
        };
        let cause = printable(&part.error.to_string());
        format!("  {style}{status:<10}{style:#}  {}\n    {cause}", printable(&part.format_title()))
    });
    result.unchecked.first().map(|_| heading).into_iter().chain(parts)
}

/// Like [`check`], for one file among many: where all is well, one line for each behaviour.
pub fn check_briefly(result: &FileResult) -> String {
    let mut all_answers = result.behaviours.iter().flat_map(|checked| &checked.outcome.answers);
    if result.unchecked.is_empty() && all_answers.all(|answer| answer.verdict == Verdict::Holds) {
        result.behaviours.iter().map(|checked| headline(result, checked) + "\n").collect()
    } else {
        check(result) + "\n"
    }
}

/// How many files got each verdict, and which ones need a look.
pub fn summary(results: &[Result<FileResult, InputError>]) -> String {
    let with = |verdict| -> Vec<_> {
        let accepted = results.iter().flatten().filter(|result| !result.has_refused_property());
        accepted.filter(|result| result.verdict() == verdict).map(|result| &result.name).collect()
    };
    let refused = results.iter().filter_map(|result| match result {
        Ok(result) => result.has_refused_property().then_some(&result.name),
        Err(error) => Some(&error.origin),
    });
    let mut tally = format!("{} passed", with(Verdict::Holds).len());
    let mut lines = Vec::new();
    for (word, verdict, names) in [
        ("violated", Verdict::Violated, with(Verdict::Violated)),
        ("incomplete", Verdict::Incomplete, with(Verdict::Incomplete)),
        ("refused", Verdict::Violated, refused.collect()),
    ] {
        if !names.is_empty() {
            tally += &format!(", {} {word}", names.len());
        }
        let style = style(verdict);
        lines.extend(names.iter().map(|name| format!("  {style}{word:<10}{style:#}  {}\n", printable(name))));
    }
    format!("\n{BOLD}{}: {tally}{BOLD:#}\n{}", count(results.len() as u64, "file"), lines.concat())
}

fn paragraphs(paragraphs: impl Iterator<Item = String>) -> String {
    paragraphs.collect::<Vec<_>>().join("\n\n") + "\n"
}

pub(super) fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Holds => AnsiColor::Green.on_default(),
        Verdict::Violated => AnsiColor::Red.on_default().bold(),
        Verdict::Incomplete => AnsiColor::Yellow.on_default().bold(),
        Verdict::Value(_) => AnsiColor::Cyan.on_default(),
    }
}

fn counts(result: &FileResult, checked: &Checked) -> String {
    let search = &checked.outcome.statistics;
    let warn = style(Verdict::Incomplete);
    let extent = if search.complete { String::new() } else { format!("{warn}incomplete{warn:#}, stopped at ") };
    let software = if search.software_adapter { ", a software adapter" } else { "" };
    let rate = search.states as f64 / search.timings.total().as_secs_f64().max(1e-9);
    [
        format!(
            "{BOLD}{}{BOLD:#}: {extent}{}, {}, {}, depth {}",
            printable(&result.title(checked)),
            count(search.states, "state"),
            count(search.transitions, "transition"),
            count(search.deadlocks, "deadlock"),
            search.depth(),
        ),
        format!("  engine  {} ({}{software})", search.engine, printable(&search.device)),
        format!("  time    {}, {} states/s", duration(search.timings.total()), magnitude(rate)),
        format!(
            "  memory  {}, {:.1} bytes for each state of {}",
            HumanBytes(search.peak_bytes),
            search.bytes_per_state(),
            count(search.state_bits.into(), "bit"),
        ),
    ]
    .join("\n")
}

fn headline(result: &FileResult, checked: &Checked) -> String {
    let (answers, search) = (&checked.outcome.answers, &checked.outcome.statistics);
    let tally = words::tally(answers);
    let seen = if search.complete { "" } else { " seen" };
    let reduced = if checked.outcome.reduced { " in a reduced search" } else { "" };
    let (title, time) = (printable(&result.title(checked)), duration(search.timings.total()));
    format!("{BOLD}{title}{BOLD:#}: {tally} ({}{seen}{reduced}, {time})", count(search.states, "state"))
}

/// One paragraph for each answer with something to explain, worst first. Bare built-in ones share a line.
fn answers(checked: &Checked) -> Vec<String> {
    let all = &checked.outcome.answers;
    let width = if all.iter().any(|answer| answer.verdict == Verdict::Incomplete) { 10 } else { 8 };
    let heading = |verdict, names: &str| {
        let style = style(verdict);
        format!("  {style}{:<width$}{style:#}  {}", words::verdict(verdict), printable(names))
    };
    let mut paragraphs = Vec::new();
    for verdict in [Verdict::Violated, Verdict::Incomplete, Verdict::Holds] {
        let (bare, explained): (Vec<_>, Vec<_>) = (all.iter().filter(|answer| answer.verdict == verdict))
            .partition(|answer| answer.finding.sentences.is_empty() && answer.trace.is_none());
        for answer in explained {
            paragraphs.push(heading(verdict, &words::property(answer)) + &explanation(checked, answer));
        }
        let builtin: Vec<_> =
            bare.iter().filter(|answer| answer.builtin).map(|answer| words::property(answer)).collect();
        let named = bare.iter().filter(|answer| !answer.builtin).map(|answer| answer.name.clone());
        let lines = (!builtin.is_empty()).then(|| builtin.join(", ")).into_iter().chain(named);
        paragraphs.push(lines.map(|names| heading(verdict, &names)).collect::<Vec<_>>().join("\n"));
    }
    let values = all.iter().filter_map(|answer| match answer.verdict {
        Verdict::Value(value) => Some(heading(answer.verdict, &format!("{}: {value}", answer.name))),
        _ => None,
    });
    paragraphs.push(values.collect::<Vec<_>>().join("\n"));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs
}

fn explanation(checked: &Checked, answer: &Answer) -> String {
    let sentences = answer.finding.sentences.iter().map(|sentence| format!("\n    {}", printable(sentence)));
    let run = answer.trace.iter().map(|run| format!("\n\n{}", trace::lines(&checked.model, run).join("\n")));
    sentences.chain(run).collect()
}
