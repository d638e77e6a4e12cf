//! UML behaviours, and the XMI files in which modelling tools save them.

pub mod activity;
pub mod interaction;
pub mod machine;
pub mod pictures;
pub mod realtime;
pub mod scenario;
pub mod xmi;

use super::behaviours::Behaviours;
use super::{Document, ReadOptions};
use crate::diagram::Diagram;
use crate::input::{InputError, Source};
use xmi::Xmi;

pub(super) const NAME: &str = "UML";
/// The root elements of XMI files.
pub(super) const ROOTS: &[&str] =
    &["XMI", "Model", "Package", "Activity", "Interaction", "StateMachine", "Collaboration"];

/// Each kind of behaviour adds those that it finds in the file.
const KINDS: &[fn(&Xmi, &ReadOptions, &mut Behaviours)] = &[
    // One line each.
    activity::read,
    machine::xmi::read,
    realtime::read,
    interaction::xmi::read,
];

fn behaviours(xmi: &Xmi, options: &ReadOptions) -> Behaviours {
    let mut found = Behaviours::default();
    KINDS.iter().for_each(|read| read(xmi, options, &mut found));
    for error in xmi.unread_files() {
        let file_name = error.origin.rsplit(['/', '\\']).next().unwrap_or_default();
        found.add(file_name, Err(error.clone()));
    }
    found
}

/// Reads every behaviour of an XMI file. One that cannot be checked is skipped, if another remains.
pub fn read(source: &Source, xml: &roxmltree::Document<'_>, options: &ReadOptions) -> Result<Document, InputError> {
    let found = behaviours(&Xmi::load(source, xml), options);
    let nothing = InputError::new(&source.name, "holds no behaviour to check")
        .remedy("save a UML 2 model with an activity, an interaction or a state machine that is not empty");
    found.finish(NAME, nothing)
}

/// Whether the file declares something, but has nothing to check and nothing wrong. Other files refer to such a one.
pub(super) fn is_library(source: &Source, xml: &roxmltree::Document<'_>) -> bool {
    let declares = xml.descendants().any(|node| node.tag_name().name() == "packagedElement");
    declares && behaviours(&Xmi::load(source, xml), &ReadOptions::default()).is_empty()
}

/// The picture of each behaviour of an XMI file.
pub(super) fn draw(source: &Source) -> Result<Diagram, InputError> {
    let (xmi, mut diagram) = (Xmi::parse(source)?, Diagram::default());
    activity::draw::draw(&activity::charts(&xmi), &mut diagram);
    pictures::draw(&xmi, &mut diagram);
    Ok(diagram)
}
