//! PlantUML text: the front end that all kinds of diagram share, and a reader for each kind.

mod activity;
mod block;
mod condition;
mod decoration;
mod kind;
mod line;
pub(super) mod locations;
mod macros;
pub mod pictures;
mod preprocess;
pub mod sequence;
pub mod state;
#[cfg(test)]
mod tests;
pub mod text;

use super::behaviours::Behaviours;
use super::{Document, ReadOptions};
use crate::diagram::Diagram;
use crate::input::{InputError, Source};
use crate::model::Model;
pub use block::{Block, blocks};
pub use kind::Kind;
pub use line::Line;

pub(super) const NAME: &str = "PlantUML";

/// Reads one diagram, and adds to the warnings.
type Reader = fn(&Block, &ReadOptions, &mut Vec<String>) -> Result<Model, InputError>;

const READERS: &[(Kind, Reader)] = &[
    // One line each.
    (Kind::Activity, activity::read),
    (Kind::LegacyActivity, activity::read),
];

/// Reads all diagrams of one kind.
type JointReader = fn(&[Block], &ReadOptions, &mut Behaviours);

/// The kinds whose diagrams can refer to each other.
const JOINT_READERS: &[(Kind, JointReader)] = &[(Kind::State, state::read), (Kind::Sequence, sequence::read)];

/// Whether `text` has a line that opens a diagram.
pub fn recognise(text: &str) -> bool {
    text.split(['\n', '\r']).any(|line| text::keyword(line.trim_start(), "@startuml").is_some())
}

/// Reads every diagram of a file. One that cannot be checked is skipped with a warning, if another remains.
pub fn read(source: &Source, options: &ReadOptions) -> Result<Document, InputError> {
    let mut found = Behaviours::default();
    let blocks = blocks(source, &mut found.warnings)?;
    let has_warnings = !found.warnings.is_empty();
    JOINT_READERS.iter().for_each(|(_, read)| read(&blocks, options, &mut found));
    for block in blocks.into_iter().filter(|block| JOINT_READERS.iter().all(|(kind, _)| *kind != block.kind)) {
        let error = || block.error("the diagram is no activity, sequence or state diagram, so it has no behaviour");
        match READERS.iter().find(|(kind, _)| *kind == block.kind) {
            Some((_, read)) => found.lower(&block.name, |warnings| read(&block, options, warnings)),
            None if is_declarative(&block, has_warnings) => found.ignore_diagram(error()),
            None => found.add(&block.name, Err(error())),
        }
    }
    let nothing = InputError::new(&source.name, "holds no diagram").remedy("put one between @startuml and @enduml");
    found.finish(NAME, nothing)
}

/// Whether `block` is a structure diagram or has no commands. If the preprocessor `has_warnings`, it may have lost some.
fn is_declarative(block: &Block, has_warnings: bool) -> bool {
    block.kind == Kind::Structure || (block.lines.is_empty() && !has_warnings)
}

/// Whether `text` is one diagram that includes a structure view of the C4 library and no behavioural view.
fn is_static_c4_diagram(text: &str) -> bool {
    let list_lines = |prefix: &'static str| text.lines().filter(move |line| line.trim_start().starts_with(prefix));
    let includes_any = |views: &[&str]| list_lines("!include").any(|line| views.iter().any(|view| line.contains(view)));
    list_lines("@startuml").count() == 1
        && includes_any(&["C4_Context", "C4_Container", "C4_Component", "C4_Deployment"])
        && !includes_any(&["C4_Sequence", "C4_Dynamic"])
        && ["participant ", "state ", "start", "[*]", "(*)"]
            .into_iter()
            .all(|prefix| list_lines(prefix).next().is_none())
}

/// False if `source` has only structure diagrams, styles and definitions. An empty or malformed file counts as behaviour.
pub(super) fn has_behaviour(source: &Source) -> bool {
    if is_static_c4_diagram(&source.text) {
        return false;
    }
    let mut warnings = Vec::new();
    let Ok(blocks) = blocks(source, &mut warnings) else { return true };
    let starts_definition =
        |line: &str| ["!", "skinparam", "<style"].iter().any(|start| line.trim().starts_with(start));
    let is_empty = blocks.iter().all(|block| block.lines.is_empty()) && !source.text.lines().any(starts_definition);
    is_empty || !blocks.iter().all(|block| is_declarative(block, !warnings.is_empty()))
}

/// The picture of each diagram of a file that can be read.
pub(super) fn draw(source: &Source) -> Result<Diagram, InputError> {
    let (blocks, mut diagram) = (blocks(source, &mut Vec::new())?, Diagram::default());
    for block in blocks.iter().filter(|block| matches!(block.kind, Kind::Activity | Kind::LegacyActivity)) {
        activity::draw(block, &mut diagram);
    }
    pictures::draw(&blocks, &mut diagram);
    Ok(diagram)
}
