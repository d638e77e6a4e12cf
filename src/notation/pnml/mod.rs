//! Place/transition nets in PNML (ISO/IEC 15909-2), with the special arcs that editors add.

mod labels;
mod lower;
mod narrator;
mod net;
mod parser;
mod priority;
mod soundness;
#[cfg(test)]
mod tests;
mod validation;

use super::behaviours::Behaviours;
use super::{Document, ReadOptions};
use crate::input::{InputError, Source};

pub(super) const NAME: &str = "PNML";

/// Reads every net of a PNML file. One that cannot be checked is listed in [`Document::skipped`], if another remains.
pub fn read(source: &Source, xml: &roxmltree::Document<'_>, _options: &ReadOptions) -> Result<Document, InputError> {
    validation::validate_labels(source, xml.root_element())?;
    let mut behaviours = Behaviours::default();
    for node in labels::children(xml.root_element(), "net") {
        behaviours.lower(&parser::identify(node).1, |_| {
            let net = parser::parse(source, node)?;
            lower::lower(net).map_err(|cause| labels::error(source, node, cause))
        });
    }
    behaviours.finish(NAME, InputError::new(&source.name, "holds no net"))
}
