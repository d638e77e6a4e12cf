//! Results for a CI system: as tests in JUnit XML, and as alerts in SARIF.

mod junit;
mod sarif;
mod suites;

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

pub use junit::junit;
pub use sarif::sarif;

use crate::input::{InputError, Source};
use crate::model::{Model, Trace};

/// The results for one behaviour, or the refusal of one file.
pub struct Suite<'a> {
    title: String,
    /// The file to open, as the user named it.
    file: &'a str,
    time: Duration,
    warnings: Vec<Cow<'a, str>>,
    cases: Vec<Case<'a>>,
}

/// One property.
struct Case<'a> {
    name: String,
    /// What stays the same from file to file and from run to run.
    rule: String,
    status: Status<'a>,
    /// Whole sentences.
    sentences: Vec<String>,
    /// The elements to blame, the likeliest first.
    blamed: Vec<Mention<'a>>,
    run: Option<Run<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Status<'a> {
    Passed,
    Violated,
    Undecided,
    /// Not as it should be, but of no weight for the verdict.
    Advice,
    Refused(&'a InputError),
    /// A behaviour or a property for which no search ran.
    Unchecked(&'a InputError),
}

/// A file that was read.
#[derive(Clone, Copy)]
struct File<'a> {
    source: &'a Arc<Source>,
    notation: &'static str,
}

/// An element of a file.
#[derive(Clone, Copy)]
struct Mention<'a> {
    file: File<'a>,
    id: &'a str,
}

#[derive(Clone, Copy)]
struct Run<'a> {
    file: File<'a>,
    model: &'a Model,
    trace: &'a Trace,
}

impl<'a> File<'a> {
    fn mentions(self, ids: &'a [String]) -> impl Iterator<Item = Mention<'a>> {
        ids.iter().map(move |id| Mention { file: self, id })
    }
}

impl<'a> Run<'a> {
    /// The element of each step.
    fn mentions(self) -> impl DoubleEndedIterator<Item = Mention<'a>> {
        self.trace.steps().iter().map(move |step| Mention { file: self.file, id: &self.model.rule(step.rule).element })
    }
}

impl Case<'_> {
    /// The verdict and its cause, on one line.
    fn message(&self) -> String {
        let verdict = match self.status {
            Status::Refused(error) => return super::words::printable(&error.to_string()),
            Status::Passed => "Holds",
            Status::Violated => "Violated",
            Status::Undecided => "Not decided",
            Status::Unchecked(_) => "Not checked",
            Status::Advice => "Advice",
        };
        super::words::printable(format!("{verdict}: {}. {}", self.name, self.sentences.join(" ")).trim_end())
    }
}
