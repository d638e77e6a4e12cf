//! Clauses about formulas and runs, for readers who know no temporal logic.

use crate::model::{Finding, Model};
use crate::property::{Atom, Formula, abridged};

/// A finding stops growing at this many sentences about its formula.
const MAX_SENTENCES: usize = 8;

/// How a formula's truth is spread over a run.
#[derive(Clone, Copy)]
pub enum Span {
    /// At one point.
    Now,
    /// At every point from one on.
    Globally,
    /// At every point up to one.
    Historically,
    /// At infinitely many points.
    InfinitelyOften,
    /// In every state that can be reached from one.
    AllReachable,
}

/// Says that `formula` is `truth` over `span`.
pub fn format_clause(formula: &Formula, truth: bool, span: Span) -> String {
    if let Formula::Not(inner) = formula {
        return format_clause(inner, !truth, span);
    }
    let is_event = matches!(formula, Formula::Atom(Atom::Event(_), _));
    let predicate = match (span, is_event, truth) {
        (Span::Now, true, true) => "occurs",
        (Span::Now, true, false) => "does not occur",
        (Span::Globally | Span::AllReachable, true, true) => "occurs at every step",
        (Span::Globally, true, false) => "never occurs",
        (Span::Historically, true, true) => "has occurred at every step",
        (Span::Historically, true, false) => "has not occurred",
        (Span::InfinitelyOften, true, true) => "occurs again and again",
        (Span::InfinitelyOften, true, false) => "is left out again and again",
        (Span::AllReachable, true, false) => "cannot occur",
        (Span::Now, false, true) => "is true",
        (Span::Now, false, false) => "is false",
        (Span::Globally, false, true) => "stays true",
        (Span::Globally, false, false) => "is never true",
        (Span::Historically, false, true) => "has always been true",
        (Span::Historically, false, false) => "has never been true",
        (Span::InfinitelyOften, false, true) => "is true again and again",
        (Span::InfinitelyOften, false, false) => "is false again and again",
        (Span::AllReachable, false, true) => "cannot become false",
        (Span::AllReachable, false, false) => "cannot become true",
    };
    format!("{} {predicate}", abridged(&formula.to_string()))
}

/// The point of a run after `step_count` steps.
pub fn describe_position(step_count: usize) -> String {
    if step_count == 0 { "the start".into() } else { format!("step {step_count}") }
}

/// Adds to `finding` that `formula` is `truth` over `span` from `point`, and the elements of its events.
pub fn add_sentence(finding: &mut Finding, model: &Model, formula: &Formula, truth: bool, span: Span, point: &str) {
    let clause = format_clause(formula, truth, span);
    let sentence = match span {
        Span::Now => format!("At {point}, {clause}."),
        Span::Globally | Span::AllReachable => format!("From {point} on, {clause}."),
        Span::Historically => format!("Up to {point}, {clause}."),
        Span::InfinitelyOften => format!("On this run, {clause}."),
    };
    let is_redundant =
        !finding.sentences.is_empty() && ["true", "false"].contains(&&*formula.to_string().to_lowercase());
    if !is_redundant && finding.sentences.len() < MAX_SENTENCES && !finding.sentences.contains(&sentence) {
        finding.sentences.push(sentence);
        add_event_elements(finding, model, formula);
    }
}

fn add_event_elements(finding: &mut Finding, model: &Model, formula: &Formula) {
    if let Formula::Atom(Atom::Event(rules), _) = formula {
        for element in rules.iter().map(|&rule| &model.rule(rule).element) {
            if !element.is_empty() && !finding.elements.contains(element) {
                finding.elements.push(element.clone());
            }
        }
    }
    formula.operands().into_iter().for_each(|operand| add_event_elements(finding, model, operand));
}
