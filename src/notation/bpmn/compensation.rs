//! Compensation. Each throw is followed by an activity that runs a copy of each handler, once for each completion.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::Reader;
use super::xml::{ById, Element};
use crate::notation::flow::{Activity, Escape, Kind, Launch, Node, NodeId, ScopeId, Throw, Trigger, closure};

/// The most activities with compensation handlers in one file. Their order has quadratic size.
pub(super) const MAX_COMPENSABLE: usize = 2048;

/// What the reader has seen of compensation.
#[derive(Default)]
pub(super) struct Compensation<'a> {
    /// The activity of each compensation boundary event.
    pub boundaries: ById<'a, NodeId>,
    /// The handler of each activity that has one.
    pub handlers: FxHashMap<NodeId, NodeId>,
    /// The events that throw, with their definitions.
    pub throws: Vec<(NodeId, Element<'a>)>,
    /// The scope that compensates each list of activities.
    bodies: FxHashMap<Vec<NodeId>, ScopeId>,
    /// The entries of every scope's `compensable`.
    counted: FxHashSet<(ScopeId, NodeId)>,
}

impl<'a> Reader<'a> {
    /// Keeps an activity from starting by itself and from counting as dead. Only copies of it ever run.
    pub fn reserve_for_compensation(&mut self, node: NodeId) {
        if let Kind::Activity(activity) = &mut self.graph[node].kind {
            activity.undoes = Some(node);
        }
    }

    /// Adds the nodes that compensate. The error is an activity past [`MAX_COMPENSABLE`].
    pub fn compensate(&mut self) -> Result<(), Element<'a>> {
        self.attach_compensation_handlers();
        let mut compensable = self.graph.nodes().filter(|node| self.compensation.handlers.contains_key(node));
        if let Some(surplus) = compensable.nth(MAX_COMPENSABLE) {
            return Err(self.elements[surplus.index()]);
        } else if self.compensation.handlers.is_empty() {
            return Ok(());
        }
        self.graph.scopes().for_each(|scope| self.order_completions(scope));
        self.graph.nodes().for_each(|node| self.compensate_on_cancel(node));
        for (event, definition) in std::mem::take(&mut self.compensation.throws) {
            let activities = self.collect_targets(event, definition);
            let Some(body) = self.create_compensation_body(activities, self.graph[event].scope) else { continue };
            let waits = definition.flag("waitForCompletion") != Some(false);
            let outgoing = if waits { std::mem::take(&mut self.graph[event].outgoing) } else { Vec::new() };
            let runner =
                Node { outgoing: outgoing.clone(), ..self.create_runner(event, self.graph[event].scope, body) };
            let runner = self.add_for(self.elements[event.index()], runner);
            outgoing.into_iter().for_each(|flow| self.graph[flow].source = runner);
            self.graph.link(event, runner);
        }
        Ok(())
    }

    fn attach_compensation_handlers(&mut self) {
        for association in std::mem::take(&mut self.associations) {
            for (from, to) in [("sourceRef", "targetRef"), ("targetRef", "sourceRef")] {
                let ends =
                    self.compensation.boundaries.follow(association, from).zip(self.nodes.follow(association, to));
                let Some((host, handler)) = ends.filter(|&(_, handler)| self.graph[handler].is_work()) else {
                    continue;
                };
                self.compensation.handlers.insert(host, handler);
                if self.graph[handler].incoming.is_empty() {
                    self.reserve_for_compensation(handler);
                }
                if self.graph[handler].get_compensated().is_some() && !self.graph[handler].outgoing.is_empty() {
                    self.report_node_defect(handler, "is a compensation handler, so no sequence flow may leave it");
                }
            }
        }
    }

    /// The scope that `node` contains, as opposed to one that it calls.
    fn get_embedded_body(&self, node: NodeId) -> Option<ScopeId> {
        self.graph[node].body().filter(|body| self.parents.get(body) == Some(&node))
    }

    /// The activities with handlers that `node` is or contains. Those inside one count only if `is_deep`.
    fn collect_compensable(&self, node: NodeId, is_deep: bool) -> Vec<NodeId> {
        if !matches!(self.graph[node].kind, Kind::Activity(Activity { undoes: None, .. })) {
            return Vec::new();
        }
        let own = self.compensation.handlers.contains_key(&node).then_some(node);
        let body = self.get_embedded_body(node).filter(|_| is_deep || own.is_none());
        own.into_iter().chain(body.map_or_default(|body| self.collect_compensable_in(body, is_deep))).collect()
    }

    fn collect_compensable_in(&self, scope: ScopeId, is_deep: bool) -> Vec<NodeId> {
        self.graph[scope].nodes.iter().flat_map(|&node| self.collect_compensable(node, is_deep)).collect()
    }

    /// The activities that the throw `event` compensates. In an event subprocess, the scope around that counts too.
    fn collect_targets(&self, event: NodeId, definition: Element) -> Vec<NodeId> {
        if let Some(activity) = self.nodes.follow(definition, "activityRef") {
            return self.collect_compensable(activity, false);
        }
        let scope = self.graph[event].scope;
        let handler = self.parents.get(&scope).filter(|parent| self.elements[parent.index()].is("triggeredByEvent"));
        let scopes = [scope].into_iter().chain(handler.map(|&handler| self.graph[handler].scope));
        scopes.flat_map(|scope| self.collect_compensable_in(scope, false)).collect()
    }

    /// Adds the order that the flows of `scope` give to the compensable activities in it, the back edges aside.
    fn order_completions(&mut self, scope: ScopeId) {
        let graph = &self.graph;
        let order = graph.flow_order(scope);
        let contents: FxHashMap<_, _> = order.iter().map(|&it| (it, self.collect_compensable(it, true))).collect();
        let holders: Vec<_> = order.iter().copied().filter(|node| !contents[node].is_empty()).collect();
        if holders.len() < 2 {
            return;
        }
        let positions: FxHashMap<_, _> = order.iter().copied().zip(0..).collect();
        let edges = order.iter().flat_map(|&node| graph.successors(node).map(move |next| (node, next)));
        let components = kosaraju_scc(&DiGraphMap::<_, ()>::from_edges(edges)).into_iter().zip(0..);
        let components: FxHashMap<_, _> =
            components.flat_map(|(members, index)| members.into_iter().map(move |node| (node, index))).collect();
        let is_forward =
            |from: NodeId, to: NodeId| components[&from] != components[&to] || positions[&from] < positions[&to];
        let mut pairs = Vec::new();
        for &holder in &holders {
            let reached = closure([holder], |node| graph.successors(node).filter(move |&next| is_forward(node, next)));
            let later_holders = holders.iter().filter(|&other| *other != holder && reached.contains(other));
            let later: Vec<_> = later_holders.flat_map(|other| &contents[other]).copied().collect();
            pairs.extend(contents[&holder].iter().map(|&activity| (activity, later.clone())));
        }
        for (activity, later) in pairs {
            self.graph.compensation_order.entry(activity).or_default().extend(later);
        }
    }

    /// `scope`, then the scopes that contain it.
    fn list_enclosing_scopes(&self, scope: ScopeId) -> Vec<ScopeId> {
        std::iter::successors(Some(scope), |inner| Some(self.graph[*self.parents.get(inner)?].scope)).collect()
    }

    /// Makes the runs from the scope of `activity` out to the one that also holds `thrower_scope` count its completions.
    fn count_completions(&mut self, activity: NodeId, thrower_scope: ScopeId) {
        let around_thrower = self.list_enclosing_scopes(thrower_scope);
        // A compensation event subprocess runs after its subprocess has ended, in whichever run compensates that.
        let mut parents = around_thrower.iter().filter_map(|scope| self.parents.get(scope));
        let runs_later = parents.any(|&parent| self.graph[parent].get_compensated().is_some());
        for scope in self.list_enclosing_scopes(self.graph[activity].scope) {
            if self.compensation.counted.insert((scope, activity)) {
                self.graph[scope].compensable.push(activity);
            }
            if around_thrower.contains(&scope) && !runs_later {
                break;
            }
        }
    }

    /// A scope with a copy of the handler of each of `activities`, if there is any.
    fn create_compensation_body(&mut self, activities: Vec<NodeId>, thrower_scope: ScopeId) -> Option<ScopeId> {
        activities.iter().for_each(|&activity| self.count_completions(activity, thrower_scope));
        if activities.is_empty() || self.compensation.bodies.contains_key(&activities) {
            return self.compensation.bodies.get(&activities).copied();
        }
        let scope = self.graph.add_scope("");
        for &activity in activities.iter().rev() {
            let handler = self.compensation.handlers[&activity];
            let mut copy = self.graph[handler].clone();
            let Kind::Activity(work) = &mut copy.kind else { continue };
            work.undoes = Some(activity);
            if !copy.boundaries.is_empty() {
                copy.unsupported = Some("is a compensation handler with boundary events, which is not modelled".into());
            }
            let (incoming, outgoing, boundaries) = Default::default();
            let copy = Node { scope, launch: Launch::Together, incoming, outgoing, boundaries, ..copy };
            self.add_for(self.elements[handler.index()], copy);
        }
        self.compensation.bodies.insert(activities, scope);
        Some(scope)
    }

    /// An auxiliary node in `scope` that acts for `origin`.
    fn create_auxiliary(&self, origin: NodeId, scope: ScopeId, purpose: &str, kind: Kind) -> Node {
        let origin = &self.graph[origin];
        let name = if origin.name.is_empty() { purpose.into() } else { format!("{purpose} for {}", origin.name) };
        Node {
            name,
            actor: origin.actor.clone(),
            auxiliary: true,
            ..Node::new(&origin.id, "compensation", scope, kind)
        }
    }

    fn create_runner(&self, origin: NodeId, scope: ScopeId, body: ScopeId) -> Node {
        let kind = Kind::Activity(Activity { body: Some(body), ..Activity::default() });
        self.create_auxiliary(origin, scope, "Compensation", kind)
    }

    /// If `transaction` can be cancelled, gives it a handler that compensates its run and then passes the cancellation on.
    fn compensate_on_cancel(&mut self, transaction: NodeId) {
        let Some(scope) = self.get_embedded_body(transaction).filter(|_| self.graph[transaction].is_work()) else {
            return;
        };
        let (trigger, throw) = (Trigger::Escape(Escape::Cancel, None), Throw::Escape(Escape::Cancel, None));
        let is_caught = self.graph[transaction].boundaries.iter().any(|&it| self.graph[it].triggers.contains(&trigger));
        if !is_caught && !self.graph[scope].nodes.iter().any(|&node| self.graph[node].throws.contains(&throw)) {
            return;
        }
        let Some(body) = self.create_compensation_body(self.collect_compensable_in(scope, false), scope) else {
            return;
        };
        let handler_scope = self.graph.add_scope("");
        let create_event = |purpose| self.create_auxiliary(transaction, handler_scope, purpose, Kind::Passage);
        let nodes = [
            Node { launch: Launch::Alternative, triggers: vec![trigger], ..create_event("Cancellation") },
            self.create_runner(transaction, handler_scope, body),
            Node { throws: Vec::from_iter(is_caught.then_some(throw)), ..create_event("End of compensation") },
            self.create_auxiliary(
                transaction,
                scope,
                "Cancellation",
                Kind::Handler { body: handler_scope, interrupting: true },
            ),
        ];
        let [start, runner, end, _] = nodes.map(|node| self.add_for(self.elements[transaction.index()], node));
        self.graph.link(start, runner);
        self.graph.link(runner, end);
    }
}
