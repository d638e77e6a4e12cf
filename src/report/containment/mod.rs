//! The results of `contain`, as text, as JSON and as a page.

mod html;
mod json;
mod text;

use std::sync::Arc;

pub use html::page;
pub use json::object;
pub use text::paragraphs;

use super::words::count;
use super::{FileResult, worst};
use crate::analysis::Verdict;
use crate::analysis::containment::{Comparison, Fault, Level, Method};
use crate::engine::Stop;
use crate::input::Source;
use crate::model::Model;
use crate::wording::{list, quoted};

/// One of the two files.
#[derive(Clone, Debug)]
pub struct Operand {
    /// Its text.
    pub source: Arc<Source>,
    /// The name of its notation.
    pub notation: &'static str,
}

/// Two behaviours, and how they compare.
#[derive(Clone, Debug)]
pub struct Compared {
    /// The high-level one.
    pub high: Model,
    /// The detailed one.
    pub low: Model,
    /// What was found.
    pub comparison: Comparison,
}

impl Compared {
    pub(super) fn model(&self, level: Level) -> &Model {
        if level == Level::High { &self.high } else { &self.low }
    }

    /// The sentences that name the reworked elements, if there are any.
    pub(super) fn describe_rework(&self) -> Option<String> {
        let names = self.comparison.reworked.iter().map(|element| quoted(&element.name));
        let names = Some(list(names, "and")).filter(|names| !names.is_empty())?;
        Some(format!(
            "The low-level model can repeat {names} where the high-level model cannot. \
             This is accepted as rework; --no-rework makes it a fault."
        ))
    }
}

/// All results for two files.
#[derive(Clone, Debug)]
pub struct Containment {
    /// The high-level file.
    pub high: Operand,
    /// The detailed file.
    pub low: Operand,
    /// How they were compared.
    pub method: Method,
    /// What reading them gave cause to say.
    pub warnings: Vec<String>,
    /// One for each high-level behaviour.
    pub pairs: Vec<Compared>,
}

impl Containment {
    /// The result for the files `high` and `low`, when the work on them was given up for `stop`.
    pub(crate) fn unfinished(high: String, low: String, method: Method, stop: &Stop) -> Self {
        let [high, low] =
            [high, low].map(|name| FileResult::unfinished(name, None, stop.clone(), false).behaviours.remove(0));
        let comparison = Comparison { stop: Some(stop.clone()), ..Comparison::default() };
        Self {
            high: Operand { source: high.source, notation: high.notation },
            low: Operand { source: low.source, notation: low.notation },
            method,
            warnings: Vec::new(),
            pairs: vec![Compared { high: high.model, low: low.model, comparison }],
        }
    }

    /// The worst verdict of any pair.
    pub fn verdict(&self) -> Verdict {
        worst(self.pairs.iter().map(|pair| pair.comparison.verdict()))
    }

    /// The warnings of the readers, then those of each comparison.
    pub fn all_warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().chain(self.pairs.iter().flat_map(|pair| &pair.comparison.warnings))
    }

    /// What to call the two sides of `pair`. Behaviours are named where the files' names do not tell them apart.
    pub(super) fn names(&self, pair: &Compared) -> [String; 2] {
        let is_plain = self.pairs.len() == 1 && self.high.source.name != self.low.source.name;
        [(&self.high, &pair.high), (&self.low, &pair.low)].map(|(file, model)| {
            if is_plain { file.source.name.clone() } else { format!("\"{}\" of {}", model.name(), file.source.name) }
        })
    }

    /// The verdict for `pair` as a clause.
    fn headline(&self, pair: &Compared) -> String {
        let [high, low] = self.names(pair);
        match pair.comparison.verdict() {
            Verdict::Violated => {
                let noun = if self.method == Method::Ltl { "violation" } else { "fault" };
                format!("{low} does not contain {high}: {}", count(pair.comparison.faults().count() as u64, noun))
            }
            Verdict::Incomplete => format!("whether {low} contains {high} is not decided"),
            _ if self.method == Method::Ltl => format!("{low} satisfies the constraints of {high}"),
            _ if self.method == Method::Graph => format!("{low} has the nodes, links and cycles of {high}"),
            _ => format!("{low} contains {high}"),
        }
    }
}

/// What introduces a fault's run.
fn run_title(level: Level) -> &'static str {
    match level {
        Level::High => "The high-level model has this run, and the low-level model has not:",
        Level::Low => "The low-level model has this run, and the high-level model has not:",
    }
}

/// What introduces a fault's suggestion.
pub(super) fn offer(fault: &Fault) -> &'static str {
    if fault.changes.is_empty() { "Suggestion" } else { "Tested repair" }
}
