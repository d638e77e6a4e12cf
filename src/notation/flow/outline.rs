//! The outline of a behaviour, by which it is compared with another.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::{Lower, Redrawer};
use super::narrator::Deed;
use super::{
    Activity, Behaviour, Condition, FlowId, Graph, Joining, Kind, Launch, MessageId, NodeId, Repetition, ScopeId,
    Splitting,
};
use crate::model::RuleId;
use crate::model::outline::{Element, Form, Link, LinkKind, Node, Occurrence, Outline, Routing, START};
use crate::notation::ReadOptions;

/// The outline of `behaviour`, whose rules do `deeds`. Its editor will `lower` the graphs that it makes.
pub(super) fn of(
    graph: &Arc<Graph>,
    behaviour: &Behaviour,
    options: &ReadOptions,
    deeds: &[(RuleId, Vec<Deed>)],
    lower: Lower,
) -> Outline {
    let outline = Outline { network: options.network, message_bound: options.token_bound, ..Outline::default() };
    let mut sketch =
        Sketch { graph, outline, nodes: Vec::new(), flows: Vec::new(), placed: Vec::new(), at: FxHashMap::default() };
    sketch.place_nodes(&behaviour.processes);
    sketch.link_nodes();
    sketch.list_elements(deeds);
    let Sketch { outline, nodes, flows, .. } = sketch;
    let editor =
        Redrawer { graph: graph.clone(), behaviour: behaviour.clone(), options: options.clone(), nodes, flows, lower };
    Outline { editor: Some(Arc::new(editor)), ..outline }
}

struct Sketch<'a> {
    graph: &'a Graph,
    outline: Outline,
    /// What each node and each link of the outline stands for.
    nodes: Vec<Option<NodeId>>,
    flows: Vec<Option<FlowId>>,
    /// The graph's nodes, in the order of their flows.
    placed: Vec<NodeId>,
    at: FxHashMap<NodeId, usize>,
}

impl Sketch<'_> {
    fn add(&mut self, node: Node, origin: Option<NodeId>) -> usize {
        self.outline.nodes.push(node);
        self.nodes.push(origin);
        self.nodes.len() - 1
    }

    fn imply(&mut self, from: usize, to: usize) {
        self.link(Link { id: String::new(), from, to, kind: LinkKind::Implied }, None);
    }

    fn link(&mut self, link: Link, origin: Option<FlowId>) {
        self.outline.links.push(link);
        self.flows.push(origin);
    }

    /// A scope that is called twice is shown inside its first caller only, since sharing it would make a cycle.
    fn place_nodes(&mut self, processes: &[ScopeId]) {
        let graph = self.graph;
        self.add(Node { mention: "the start".into(), splits: Routing::Parallel, ..Node::default() }, None);
        let mut open: Vec<(ScopeId, Option<usize>)> = processes.iter().rev().map(|&scope| (scope, None)).collect();
        let mut seen: FxHashSet<_> = processes.iter().copied().collect();
        while let Some((scope, owner)) = open.pop() {
            let has_choice = graph.launched(scope).any(|node| graph[node].launch == Launch::Alternative);
            let splits = if has_choice { Routing::Exclusive } else { Routing::Parallel };
            let opening = self.add(Node { mention: "the start".into(), splits, ..Node::default() }, None);
            self.imply(owner.map_or(START, |owner| self.outline.entry(owner)), opening);
            for node in graph.flow_order(scope) {
                let (this, body) = (&graph[node], graph[node].body().filter(|&body| seen.insert(body)));
                let at = self.place(node, body.is_some());
                open.extend(body.map(|body| (body, Some(at))));
                let is_handler = matches!(this.kind, Kind::Handler { .. });
                if this.launch != Launch::No || is_handler {
                    self.imply(opening, self.outline.entry(at));
                }
                if let Some(owner) = owner.filter(|_| this.outgoing.is_empty() && !is_handler) {
                    self.imply(at, owner);
                }
            }
        }
    }

    fn place(&mut self, node: NodeId, has_body: bool) -> usize {
        let (graph, this) = (self.graph, &self.graph[node]);
        let is_conditional = |&flow: &FlowId| graph[flow].condition != Condition::Always;
        let splits = match this.splitting {
            Splitting::One | Splitting::Race => Routing::Exclusive,
            Splitting::All if this.outgoing.iter().any(is_conditional) => Routing::Inclusive,
            Splitting::All => Routing::Parallel,
        };
        let joins = match this.joining {
            Joining::Any => Routing::Exclusive,
            Joining::Inclusive => Routing::Inclusive,
            Joining::All => Routing::Parallel,
        };
        let routes = this.splitting != Splitting::All || this.joining != Joining::Any;
        let named = Node { id: this.id.clone(), mention: graph.mention(node), ..Node::default() };
        let entry =
            (has_body || !this.boundaries.is_empty()).then(|| self.add(Node { joins, ..named.clone() }, Some(node)));
        let drawn = Node {
            is_gateway: this.kind == Kind::Passage && routes && this.triggers.is_empty() && this.sends.is_empty(),
            joins: if entry.is_some() { Routing::Exclusive } else { joins },
            repeats: matches!(self.repetition(node), Repetition::Loop { .. }),
            splits,
            entry,
            ..named
        };
        let at = self.add(drawn, Some(node));
        if let Some(entry) = entry.filter(|_| !has_body) {
            self.imply(entry, at);
        }
        self.placed.push(node);
        self.at.insert(node, at);
        at
    }

    fn repetition(&self, node: NodeId) -> &Repetition {
        match &self.graph[node].kind {
            Kind::Activity(Activity { repetition, .. }) => repetition,
            _ => &Repetition::Once,
        }
    }

    fn link_nodes(&mut self) {
        let graph = self.graph;
        for node in self.placed.clone() {
            let from = self.at[&node];
            for &flow in &graph[node].outgoing {
                let (id, to) = (graph[flow].id.clone(), self.outline.entry(self.at[&graph[flow].target]));
                let kind = if id.is_empty() { LinkKind::Implied } else { LinkKind::Flow };
                self.link(Link { id, from, to, kind }, Some(flow));
            }
            for boundary in &graph[node].boundaries {
                self.imply(self.outline.entry(from), self.at[boundary]);
            }
            for &message in &graph[node].sends {
                let Some(&to) = self.at.get(&graph[message].target) else { continue };
                self.link(Link { id: graph[message].id.clone(), from, to, kind: LinkKind::Message }, None);
            }
        }
    }

    fn list_elements(&mut self, deeds: &[(RuleId, Vec<Deed>)]) {
        let graph = self.graph;
        let mut occurrences: FxHashMap<NodeId, Vec<RuleId>> = FxHashMap::default();
        let mut receipts: FxHashMap<MessageId, Vec<RuleId>> = FxHashMap::default();
        for (rule, deed) in deeds.iter().flat_map(|(rule, deeds)| deeds.iter().map(move |deed| (*rule, deed))) {
            // An activity stands for its work on a whole collection, so it is performed for an empty one too.
            if deed.occurs || deed.is_empty {
                occurrences.entry(deed.site.1).or_default().push(rule);
            }
            deed.received.into_iter().for_each(|message| receipts.entry(message).or_default().push(rule));
        }
        for &node in &self.placed {
            let (this, at) = (&graph[node], self.at[&node]);
            let legs = if let Kind::Exchange(legs) = &this.kind { legs.as_slice() } else { &[] };
            let party = |scope: ScopeId| match graph[scope].name.as_str() {
                "" if !legs.is_empty() => format!("participant {}", scope.index()),
                name => name.into(),
            };
            for (position, message) in legs.iter().copied().chain(this.receives()).enumerate() {
                let takes_tasks_name = graph[message].name.is_empty() && position == 0 && !legs.is_empty();
                self.outline.elements.push(Element {
                    name: if takes_tasks_name { this.name.clone() } else { graph[message].name.clone() },
                    id: graph[message].id.clone(),
                    kind: Occurrence::Receipt,
                    sender: party(graph[message].sender),
                    receiver: party(graph[message].receiver),
                    rules: receipts.remove(&message).unwrap_or_default(),
                    node: at,
                    has_instances: false,
                });
            }
            let talks = this.is_message_event || !this.sends.is_empty() || this.receives().next().is_some();
            if !this.auxiliary && (this.is_work() || talks || matches!(this.kind, Kind::Handler { .. })) {
                let has_instances = matches!(self.repetition(node), Repetition::Instances { .. });
                self.outline.elements.push(Element {
                    name: this.name.clone(),
                    id: this.id.clone(),
                    rules: occurrences.remove(&node).unwrap_or_default(),
                    node: at,
                    has_instances,
                    ..Element::default()
                });
            }
            if !legs.is_empty() {
                self.outline.form = Form::Choreography;
            }
        }
        self.outline.elements.retain(|element| !element.name.is_empty() || element.kind == Occurrence::Receipt);
    }
}
