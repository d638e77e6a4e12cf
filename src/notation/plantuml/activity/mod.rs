//! Activity diagrams, in the current and the legacy syntax.

mod current;
mod legacy;
mod statement;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashMap;

use super::{Block, Kind, Line};
use crate::diagram::Diagram;
use crate::input::InputError;
use crate::model::Model;
use crate::notation::ReadOptions;
use crate::notation::uml::activity;
use crate::notation::uml::activity::chart::{self, Chart, Edge, Guard, Node};

/// The activity that `block` draws.
fn chart(block: &Block) -> Result<Chart, InputError> {
    let chart = Chart { name: block.name.clone(), is_local: true, needs_initial_node: true, ..Chart::default() };
    let mut pen = Pen { chart, partition: String::new(), ids: FxHashMap::default() };
    match block.kind {
        Kind::LegacyActivity => legacy::read(&block.lines, &mut pen)?,
        _ => current::read(&block.lines, &mut pen)?,
    }
    pen.chart.id = pen.chart.nodes.first().map_or_default(|first| format!("from {}", first.id));
    Ok(pen.chart)
}

pub(super) fn draw(block: &Block, diagram: &mut Diagram) {
    activity::draw::draw(chart(block).ok().as_slice(), diagram);
}

pub(super) fn read(block: &Block, options: &ReadOptions, warnings: &mut Vec<String>) -> Result<Model, InputError> {
    activity::lower(&[chart(block)?], 0, options, warnings).map_err(|cause| block.error(cause))
}

/// Draws a chart. A node's id is the number of its line.
struct Pen {
    chart: Chart,
    /// The partition of the next node.
    partition: String,
    /// How many nodes each line number has.
    ids: FxHashMap<u32, usize>,
}

const DECISION: chart::Kind = chart::Kind::Decision { has_input_flow: false };

impl Pen {
    fn node(&mut self, line: &Line, name: &str, kind: chart::Kind) -> usize {
        let id = match *self.ids.entry(line.number).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("line{}", line.number),
            count => format!("line{}_{count}", line.number),
        };
        self.chart.add(Node { partition: self.partition.clone(), ..Node::new(id, name, kind) })
    }

    /// Only the label of an edge out of a decision is a guard.
    fn edge(&mut self, source: usize, target: usize, label: &str) {
        let from = &self.chart.nodes[source];
        let guard = match from.name.as_str() {
            _ if from.kind != DECISION || label.is_empty() => Guard::Always,
            "" => Guard::When(label.into()),
            question => Guard::When(format!("{question} {label}")),
        };
        let id = format!("{}_edge{}", from.id, self.chart.edges.len() + 1);
        self.chart.edges.push(Edge { id, label: label.into(), source, target, guard, ..Edge::default() });
    }
}

fn unknown(line: &Line) -> InputError {
    line.error(format!("`{}` is no command of an activity diagram", line.text))
}
