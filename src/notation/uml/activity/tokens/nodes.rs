//! The nodes of a chart, and which of them start.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Ends, Sheet};
use crate::notation::flow::{
    self, Activity, Escape, FlowId, Joining, Launch, NodeId, Region, Repetition, ScopeId, Splitting, Storage, Throw,
};
use crate::notation::uml::activity::chart::{Kind, Structure};

impl Sheet<'_, '_> {
    pub(super) fn add_nodes(&mut self) {
        let chart = self.chart;
        let handled: FxHashSet<_> =
            chart.handlers.iter().flat_map(|handler| [handler.protected, handler.body]).collect();
        let crossings =
            chart.edges.iter().map(|edge| [edge.source, edge.target].map(|end| chart.nodes[chart.host(end)].owner));
        let crossed: FxHashSet<_> = crossings.filter(|[from, to]| from != to).flatten().flatten().collect();
        for (node, this) in chart.nodes.iter().enumerate() {
            let Kind::Structured(structure) = this.kind else { continue };
            let has_edges = |&end: &usize| !self.index.incoming[end].is_empty() || !self.index.outgoing[end].is_empty();
            let is_wired = has_edges(&node) || self.index.pins[node].iter().any(has_edges) || handled.contains(&node);
            if structure == Structure::Plain && !is_wired && crossed.contains(&node) {
                self.groups.insert(node);
            } else if !self.index.content[node].is_empty() {
                let body = self.graph().add_scope(&this.name);
                self.bodies.insert(node, body);
            }
        }
        for (node, this) in chart.nodes.iter().enumerate() {
            if !this.kind.is_pin() && !self.groups.contains(&node) {
                let scope = self.scope_within(self.around(node).next());
                let added = self.add_node(node, scope, handled.contains(&node));
                self.ends.insert(node, Ends { entry: added, exit: added });
                self.origins.push((node, added));
            }
        }
        self.add_handlers();
    }

    fn add_node(&mut self, node: usize, scope: ScopeId, is_handled: bool) -> NodeId {
        let this = &self.chart.nodes[node];
        let mut added = flow::Node::new(&this.id, this.kind.noun(), scope, flow::Kind::Passage);
        (added.name, added.actor) = (this.name.clone(), this.partition.clone());
        let mut activity = Activity { body: self.bodies.get(&node).copied(), ..Activity::default() };
        match &this.kind {
            Kind::Initial | Kind::InputParameter => {
                (added.launch, added.splitting) = (Launch::Together, self.offering(node))
            }
            Kind::ActivityFinal => (added.kind, added.throws) = (flow::Kind::End, vec![Throw::Terminate]),
            Kind::FlowFinal => added.kind = flow::Kind::End,
            Kind::Decision { has_input_flow: true } => {
                (added.joining, added.splitting) = (Joining::All, Splitting::One)
            }
            Kind::Decision { .. } | Kind::Merge => added.splitting = Splitting::One,
            Kind::Fork | Kind::Join => added.joining = Joining::All,
            Kind::Buffer => (added.splitting, added.storage) = (Splitting::Race, Some(Storage::Buffer)),
            Kind::Raise(types) => {
                added.throws.push(Throw::Escape(Escape::Error, types.first().cloned()));
                self.translation.events.raised.push(types);
                added.joining = Joining::All;
                // A handler can watch only what runs, so the action becomes the content of one that does.
                if is_handled {
                    let body = self.graph().add_scope(&this.name);
                    self.graph().add_node(flow::Node { scope: body, launch: Launch::Together, ..added.clone() });
                    (added.throws, added.auxiliary) = (Vec::new(), true);
                    added.kind = flow::Kind::Activity(Activity { body: Some(body), ..Activity::default() });
                }
            }
            &Kind::Structured(Structure::Expansion { sequential }) => {
                activity.repetition = Repetition::Instances { minimum: 0, maximum: None, sequential, enough: None };
            }
            Kind::Structured(Structure::Part) | Kind::LooseEnd => added.auxiliary = true,
            _ => {}
        }
        if this.kind.is_action() && !matches!(this.kind, Kind::Raise(_)) {
            (added.kind, added.joining) = (flow::Kind::Activity(activity), Joining::All);
        }
        let added = self.graph().add_node(added);
        self.translation.events.note(added, &this.kind);
        added
    }

    /// An initial node or an object node offers each token to all its edges, and one of them gets it.
    pub(super) fn offering(&self, node: usize) -> Splitting {
        if self.index.outgoing[node].len() > 1 { Splitting::Race } else { Splitting::All }
    }

    /// A handler's body runs in place of the protected node, whose edges go on after either.
    fn add_handlers(&mut self) {
        let chart = self.chart;
        let mut entries: FxHashMap<usize, NodeId> = FxHashMap::default();
        for handler in &chart.handlers {
            let (Ends { entry: protected, mut exit }, body) = (self.ends[&handler.protected], self.ends[&handler.body]);
            let scope = self.graph()[protected].scope;
            if self.graph()[body.entry].scope != scope {
                self.mark_unsupported(handler.protected, "shares its exception handler with another structured node");
                continue;
            }
            if exit == protected {
                exit = self.helper(handler.protected, scope);
                self.graph().link(protected, exit);
                self.ends.insert(handler.protected, Ends { entry: protected, exit });
            }
            // Each handler gets a body of its own, so that the flow goes on after the node that it protects.
            let mut entry = body.entry;
            if entries.insert(handler.body, entry).is_some() {
                entry = self.add_node(handler.body, scope, true);
            }
            let mut catcher = flow::Node::new(&handler.id, "exception handler", scope, flow::Kind::Passage);
            catcher.actor.clone_from(&chart.nodes[handler.protected].partition);
            let graph = self.graph();
            let catcher = graph.add_node(catcher);
            graph.attach(catcher, protected, true);
            graph.link(catcher, entry);
            graph.link(entry, exit);
            self.origins.extend([(handler.protected, catcher), (handler.body, entry)]);
            self.translation.events.catchers.push((catcher, &handler.types));
        }
    }

    /// Every action that no edge leads to starts with its scope.
    pub(super) fn launch(&mut self) {
        let chart = self.chart;
        let has_initial_node = chart.nodes.iter().any(|node| node.kind == Kind::Initial);
        for (node, this) in chart.nodes.iter().enumerate() {
            let Some(&Ends { entry, .. }) = self.ends.get(&node) else { continue };
            let is_reached = !self.graph()[entry].incoming.is_empty();
            match this.kind {
                Kind::Initial if self.index.outgoing[node].len() > 1 => {
                    self.warn(node, "has several edges and one token, which takes only one of them");
                }
                _ if is_reached || chart.needs_initial_node => {}
                Kind::Buffer | Kind::DataStore if !self.index.outgoing[node].is_empty() => {
                    self.warn(node, "has no incoming edge, and is taken to hold a token from the start");
                    self.graph()[entry].launch = Launch::Together;
                }
                _ if this.kind.is_action() => {
                    if has_initial_node
                        && this.kind == Kind::Action
                        && this.owner.is_none()
                        && self.index.pins[node].is_empty()
                    {
                        self.warn(node, "has no incoming edge, so it starts with the activity");
                    }
                    self.graph()[entry].launch = Launch::Together;
                    if matches!(this.kind, Kind::Accept(_)) {
                        self.translation.events.unprompted.push(entry);
                    }
                }
                _ => {}
            }
        }
    }

    /// Adds the violations of `well-formed`.
    pub(super) fn add_defects(&mut self) {
        for (id, description) in self.chart.list_defects() {
            let defect = flow::Defect { scopes: vec![self.scope], description, elements: vec![id] };
            self.graph().defects.push(defect);
        }
    }

    /// Adds the interruptible regions. `flows` are the flows of the edges that interrupt one.
    pub(super) fn add_regions(&mut self, flows: &[(usize, FlowId)]) {
        let mut stand_ins: FxHashMap<usize, Vec<NodeId>> = FxHashMap::default();
        self.origins.iter().for_each(|&(node, added)| stand_ins.entry(node).or_default().push(added));
        let mut interrupting = vec![Vec::new(); self.chart.regions.len()];
        flows.iter().for_each(|&(region, flow)| interrupting[region].push(flow));
        for (region, interrupting) in self.chart.regions.iter().zip(interrupting) {
            let graph = &mut self.translation.graph;
            let Some(scope) = interrupting.first().map(|&flow| graph[graph[flow].source].scope) else { continue };
            let members = region.members.iter().filter_map(|member| stand_ins.get(member)).flatten().copied();
            let members = members.filter(|&member| graph[member].scope == scope).collect();
            let interrupting =
                interrupting.into_iter().filter(|&flow| graph[graph[flow].source].scope == scope).collect();
            graph.regions.push(Region { members, interrupting, listeners: Vec::new() });
        }
    }
}
