//! BPMN 2.0 processes, collaborations and choreographies, read into the token-flow graph.

mod activities;
mod behaviours;
pub(super) mod colouring;
mod compensation;
pub(super) mod diagram;
mod events;
pub mod generate;
mod messages;
mod reader;
mod sequence;
#[cfg(test)]
pub(crate) mod tests;
mod unsupported;
mod validation;
mod xml;

use super::behaviours::Behaviours;
use super::{Document, ReadOptions, flow};
use crate::input::{InputError, Source};

pub(super) const NAME: &str = "BPMN";

/// Reads every behaviour of a BPMN file. One that cannot be checked is skipped with a warning, if another remains.
pub fn read(source: &Source, xml: &roxmltree::Document<'_>, options: &ReadOptions) -> Result<Document, InputError> {
    let (graph, behaviours, warnings) = reader::read(source, xml::Element::root(xml))?;
    let mut found = Behaviours::default();
    found.warnings = warnings;
    let lowered = flow::lower(graph, &behaviours, options, &mut found.warnings);
    for (behaviour, model) in behaviours.iter().zip(lowered) {
        found.add(&behaviour.name, model.map_err(|refusal| InputError::new(&source.name, refusal.to_string())));
    }
    let nothing = InputError::new(&source.name, "holds no behaviour to check")
        .remedy("a BPMN process or choreography needs at least one activity, event or gateway");
    found.finish(NAME, nothing)
}
