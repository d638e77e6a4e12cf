//! A comparison as lines of text.

use super::{Compared, Containment, offer, run_title};
use crate::analysis::Verdict;
use crate::analysis::containment::{Check, Method};
use crate::report::text::{BOLD, style, trace};
use crate::report::words::{self, count, duration, printable};

/// The verdict for each pair, then its faults, then what holds.
pub fn paragraphs(result: &Containment) -> String {
    let of_pair = |pair: &Compared| {
        let search = &pair.comparison.statistics;
        let states = if result.method == Method::Graph { String::new() } else { count(search.states, "state") + ", " };
        let headline = printable(&result.headline(pair));
        let mut paragraphs = vec![format!("{BOLD}{headline}{BOLD:#} ({states}{})", duration(search.timings.total()))];
        let (explained, bare): (Vec<_>, Vec<_>) = pair.comparison.checks.iter().partition(|it| it.fault.is_some());
        paragraphs.extend(explained.into_iter().map(|check| heading(check) + &explanation(pair, check)));
        paragraphs.extend((!bare.is_empty()).then(|| Vec::from_iter(bare.into_iter().map(heading)).join("\n")));
        paragraphs.extend(pair.describe_rework().map(|text| format!("  rework    {}", printable(&text))));
        paragraphs
    };
    Vec::from_iter(result.pairs.iter().flat_map(of_pair)).join("\n\n") + "\n"
}

fn heading(check: &Check) -> String {
    let (style, name) = (style(check.verdict), printable(&check.name));
    let aside =
        if check.is_advice && check.verdict != Verdict::Holds { " (this does not bear on the verdict)" } else { "" };
    let formula = check.formula.iter().map(|formula| format!("\n            {}", printable(formula)));
    format!("  {style}{:<8}{style:#}  {name}{aside}{}", words::verdict(check.verdict), String::from_iter(formula))
}

fn explanation(pair: &Compared, check: &Check) -> String {
    let Some(fault) = &check.fault else { return String::new() };
    let label = offer(fault);
    let run = fault.run.iter().map(|(level, run)| {
        format!("\n\n    {}\n{}", run_title(*level), trace::lines(pair.model(*level), run).join("\n"))
    });
    let (cause, suggestion) = (printable(&fault.cause), printable(&fault.suggestion));
    format!("\n    {cause}\n    {BOLD}{label}:{BOLD:#} {suggestion}{}", String::from_iter(run))
}
