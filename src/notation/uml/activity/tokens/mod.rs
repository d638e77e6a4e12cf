//! Charts as a token-flow graph.

mod edges;
mod events;
mod nodes;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{Chart, Index, Kind};
use crate::model::Model;
use crate::notation::ReadOptions;
use crate::notation::flow::{self, Behaviour, Dialect, FlowError, Graph, MAX_NESTING, NodeId, ScopeId, sentence};

/// The model of the chart at `root`, with the charts that it calls inside it.
pub(super) fn lower(
    charts: &[Chart],
    root: usize,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Model, FlowError> {
    let mut graph = Graph::default();
    graph.dialect = Dialect::Uml;
    let (scopes, open, events) = Default::default();
    let mut translation = Translation { charts, graph, scopes, open, events, warnings };
    let process = translation.scope_of(root)?;
    let has_messages = translation.connect_events(process);
    let behaviour = Behaviour { name: charts[root].name.clone(), processes: vec![process], has_messages };
    flow::lower(translation.graph, &[behaviour], options, warnings).remove(0)
}

struct Translation<'a> {
    charts: &'a [Chart],
    graph: Graph,
    /// The scope of each chart that is done.
    scopes: FxHashMap<usize, ScopeId>,
    /// The charts that are under way, the caller first.
    open: Vec<usize>,
    events: events::Events<'a>,
    warnings: &'a mut Vec<String>,
}

/// The graph's nodes for one node of a chart.
#[derive(Clone, Copy)]
struct Ends {
    /// Where its incoming edges end.
    entry: NodeId,
    /// Where its outgoing edges start.
    exit: NodeId,
}

/// The translation of one chart.
struct Sheet<'a, 't> {
    translation: &'t mut Translation<'a>,
    chart: &'a Chart,
    index: Index,
    scope: ScopeId,
    /// The scope that each call and each structured node runs.
    bodies: FxHashMap<usize, ScopeId>,
    /// The structured nodes that only group their content.
    groups: FxHashSet<usize>,
    ends: FxHashMap<usize, Ends>,
    /// Each node of the graph, after the node of the chart that it stands for.
    origins: Vec<(usize, NodeId)>,
}

impl<'a> Translation<'a> {
    fn scope_of(&mut self, position: usize) -> Result<ScopeId, FlowError> {
        if let Some(&scope) = self.scopes.get(&position) {
            return Ok(scope);
        }
        let chart = &self.charts[position];
        let depth =
            |node: usize| std::iter::successors(Some(node), |&it| chart.nodes[it].owner).take(MAX_NESTING + 1).count();
        if self.open.len() >= MAX_NESTING || (0..chart.nodes.len()).any(|node| depth(node) > MAX_NESTING) {
            return Err(FlowError::TooDeep(format!("a node of \"{}\"", chart.name)));
        }
        self.warnings.extend_from_slice(&chart.warnings);
        let mut recursive_calls = Vec::new();
        self.open.push(position);
        let mut bodies = FxHashMap::default();
        for (node, this) in chart.nodes.iter().enumerate() {
            match this.kind {
                Kind::Call(callee) if self.open.contains(&callee) => recursive_calls.push(node),
                Kind::Call(callee) if !self.charts[callee].is_empty() => {
                    bodies.extend([(node, self.scope_of(callee)?)])
                }
                _ => {}
            }
        }
        self.open.pop();
        let scope = self.graph.add_scope(&chart.name);
        self.scopes.insert(position, scope);
        let (groups, ends, origins) = Default::default();
        let mut sheet = Sheet { translation: self, chart, index: chart.index(), scope, bodies, groups, ends, origins };
        sheet.add_nodes();
        recursive_calls.into_iter().for_each(|node| sheet.mark_unsupported(node, "is recursive"));
        chart.unsupported_nodes.iter().for_each(|(&node, predicate)| sheet.mark_unsupported(node, predicate));
        let flows = sheet.add_edges();
        sheet.launch();
        sheet.add_regions(&flows);
        sheet.add_defects();
        Ok(scope)
    }

    fn warn(&mut self, chart: &Chart, clause: String) {
        self.warnings.push(sentence(format!("in \"{}\", {clause}", chart.name)));
    }
}

impl Sheet<'_, '_> {
    fn graph(&mut self) -> &mut Graph {
        &mut self.translation.graph
    }

    fn warn(&mut self, node: usize, clause: &str) {
        self.translation.warn(self.chart, format!("{} {clause}", self.chart.nodes[node].mention()));
    }

    /// Cuts the search off where `node` could act. `predicate` says what it does that is not modelled.
    fn mark_unsupported(&mut self, node: usize, predicate: &str) {
        if let Some(&Ends { entry, .. }) = self.ends.get(&node) {
            self.graph()[entry].unsupported = Some(format!("{predicate}, which is not modelled"));
        }
    }

    /// The structured nodes around `node` that run their content, nearest first.
    fn around(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        let owners = std::iter::successors(self.chart.nodes[node].owner, |&inner| self.chart.nodes[inner].owner);
        owners.filter(|owner| !self.groups.contains(owner))
    }

    /// The scope inside a structured node, or else that of the chart.
    fn scope_within(&self, structure: Option<usize>) -> ScopeId {
        structure.map_or(self.scope, |structure| self.bodies[&structure])
    }

    /// A node that only passes tokens on, on behalf of `node`.
    fn helper(&mut self, node: usize, scope: ScopeId) -> NodeId {
        let this = &self.chart.nodes[node];
        let helper = flow::Node::new(&this.id, this.kind.noun(), scope, flow::Kind::Passage);
        let name = match &self.chart.nodes[self.chart.host(node)].name {
            host if this.kind.is_pin() && !host.is_empty() && !this.name.is_empty() => format!("{host}.{}", this.name),
            _ if this.kind.is_action() => String::new(),
            _ => this.name.clone(),
        };
        let noun = if this.kind.is_action() { "flow" } else { helper.noun };
        let helper =
            self.graph().add_node(flow::Node { name, noun, actor: this.partition.clone(), auxiliary: true, ..helper });
        self.origins.push((self.chart.host(node), helper));
        helper
    }
}
