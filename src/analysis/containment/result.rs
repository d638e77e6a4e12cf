//! What a comparison found.

use serde::Serialize;

use crate::analysis::Verdict;
use crate::engine::{Statistics, Stop};
use crate::model::Trace;

/// All that a comparison found.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// The counts of the low-level model's largest search, and the time of all.
    pub statistics: Statistics,
    /// What cut a search short.
    pub stop: Option<Stop>,
    /// What was decided. Each violated one is a root cause of its own.
    pub checks: Vec<Check>,
    /// Sentences for the user.
    pub warnings: Vec<String>,
    /// The elements whose repetition was accepted as rework.
    pub reworked: Vec<ReworkedElement>,
}

/// An element that the low-level model repeats where the high-level model cannot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReworkedElement {
    /// Its name in the high-level model.
    pub name: String,
    /// Its ids in the low-level diagram.
    pub low_ids: Vec<String>,
}

impl Comparison {
    /// Violated if anything is, else incomplete if anything is left open, else holds. Advice does not count.
    pub fn verdict(&self) -> Verdict {
        let some = |verdict| self.checks.iter().any(|check| check.verdict == verdict && !check.is_advice);
        [Verdict::Violated, Verdict::Incomplete]
            .into_iter()
            .find(|&verdict| some(verdict))
            .unwrap_or(if self.checks.is_empty() && self.stop.is_some() { Verdict::Incomplete } else { Verdict::Holds })
    }

    /// The root causes, in order.
    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.checks.iter().filter(|check| !check.is_advice).filter_map(|check| check.fault.as_ref())
    }
}

/// One thing that was decided.
#[derive(Clone, Debug)]
pub struct Check {
    /// A short name, or a constraint as a sentence.
    pub name: String,
    /// A constraint as a formula.
    pub formula: Option<String>,
    /// The answer.
    pub verdict: Verdict,
    /// It is about the high-level model alone, and does not bear on the verdict.
    pub is_advice: bool,
    /// What is wrong, if it is violated.
    pub fault: Option<Fault>,
}

impl Check {
    /// A check with nothing to explain.
    pub(super) fn bare(name: impl Into<String>, verdict: Verdict) -> Self {
        Self { name: name.into(), formula: None, verdict, is_advice: false, fault: None }
    }

    /// A violated check that is named after its fault.
    pub(super) fn of(fault: Fault) -> Self {
        let name = format!("{}: {}", fault.kind.name(), crate::wording::list(fault.elements.clone(), "and"));
        Self { fault: Some(fault), ..Self::bare(name, Verdict::Violated) }
    }
}

/// One of the two models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The high-level model.
    High,
    /// The detailed model.
    Low,
}

/// A root cause.
#[derive(Clone, Debug, Default)]
pub struct Fault {
    /// What sort of difference it makes.
    pub kind: Kind,
    /// The names of the elements to blame.
    pub elements: Vec<String>,
    /// What is wrong, in sentences.
    pub cause: String,
    /// What to do, in sentences.
    pub suggestion: String,
    /// The suggestion as changes to the low-level diagram. They have been tried, after those of earlier faults, and
    /// remove this fault. Empty if the suggestion is untried.
    pub changes: Vec<Change>,
    /// The ids to mark in the high-level diagram.
    pub high_ids: Vec<String>,
    /// The ids to mark in the low-level diagram.
    pub low_ids: Vec<String>,
    /// A run that one model has and the other lacks, with the model that has it.
    pub run: Option<(Level, Trace)>,
}

/// The sorts of difference. One that fits several has the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The low-level model never performs an element.
    #[default]
    Missing,
    /// It ends while an element is still due.
    Response,
    /// It performs an element too early.
    Precedence,
    /// It performs an element that is ruled out by then.
    Exclusion,
    /// It cannot repeat what could repeat.
    Loop,
    /// It has lost an order of parallel elements.
    Concurrency,
    /// It has lost any other run.
    Choice,
    /// It draws no path from one element to another that should follow.
    Link,
    /// It breaks a rule of an architectural pattern.
    Pattern,
    /// The participants of a choreography cannot keep to it by its messages alone.
    Realizability,
}

impl Kind {
    /// The word in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Response => "response",
            Self::Precedence => "precedence",
            Self::Exclusion => "exclusion",
            Self::Loop => "loop",
            Self::Concurrency => "concurrency",
            Self::Choice => "choice",
            Self::Link => "link",
            Self::Pattern => "pattern",
            Self::Realizability => "realizability",
        }
    }
}

/// One change to a diagram. Elements are given by their ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Change {
    AddActivity { id: String, name: String },
    AddGateway { id: String, kind: &'static str },
    RemoveFlow { id: String, from: String, to: String },
    AddFlow { from: String, to: String },
    ChangeGateway { id: String, kind: &'static str },
    Swap { one: String, other: String },
    Rename { id: String, name: String },
}
