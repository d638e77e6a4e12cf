//! What the drawing alone tells, before any token moves.

use std::ops::Range;

use petgraph::algo::dominators::simple_fast;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::handler_regions::HandlerRegions;
use super::{
    Defect, FlowId, Graph, Joining, Kind, Launch, NodeId, Ordering, ScopeId, Splitting, Storage, Throw, Trigger,
};

/// Every node that `next` leads to from `roots`, the roots included.
pub(in crate::notation) fn closure<Next: IntoIterator<Item = NodeId>>(
    roots: impl IntoIterator<Item = NodeId>,
    mut next: impl FnMut(NodeId) -> Next,
) -> FxHashSet<NodeId> {
    let mut found = FxHashSet::default();
    let mut open: Vec<_> = roots.into_iter().collect();
    while let Some(node) = open.pop() {
        if found.insert(node) {
            open.extend(next(node));
        }
    }
    found
}

impl Graph {
    /// The targets of the node's flows.
    pub fn targets(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self[node].outgoing.iter().map(|&flow| self[flow].target)
    }

    /// Where a token can go from the node: along its flows, or to a boundary event.
    pub fn successors(&self, node: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + '_ {
        self.targets(node).chain(self[node].boundaries.iter().copied())
    }

    /// Where a token at the node can have come from.
    pub fn predecessors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self[node].incoming.iter().map(|&flow| self[flow].source).chain(self.host(node))
    }

    /// The activity that a boundary event watches.
    pub fn host(&self, node: NodeId) -> Option<NodeId> {
        match self[node].kind {
            Kind::Boundary { host, .. } => Some(host),
            _ => None,
        }
    }

    /// The nodes of `scope` that can get a token when it starts.
    pub fn launched(&self, scope: ScopeId) -> impl Iterator<Item = NodeId> + '_ {
        self[scope].nodes.iter().copied().filter(|&node| self[node].launch != Launch::No)
    }

    /// Whether the node competes with others for the token of the gateway before it.
    pub fn races(&self, node: NodeId) -> bool {
        self[node].incoming.iter().any(|&flow| self[self[flow].source].splitting == Splitting::Race)
    }

    /// The nodes of `scope`, each branch in one piece and each node after those that lead to it, loops aside.
    pub fn flow_order(&self, scope: ScopeId) -> Vec<NodeId> {
        let mut seen = FxHashSet::default();
        let mut order = Vec::with_capacity(self[scope].nodes.len());
        for root in self.launched(scope).chain(self[scope].nodes.iter().copied()) {
            let first = order.len();
            let mut open = vec![(root, false)];
            while let Some((node, finished)) = open.pop() {
                if finished {
                    order.push(node);
                } else if seen.insert(node) {
                    open.push((node, true));
                    open.extend(self.successors(node).map(|next| (next, false)));
                }
            }
            order[first..].reverse();
        }
        order
    }

    /// `scopes`, and the bodies of their nodes at any depth.
    pub fn collect_scopes(&self, scopes: &[ScopeId]) -> FxHashSet<ScopeId> {
        let mut found = FxHashSet::default();
        let mut pending = scopes.to_vec();
        while let Some(scope) = pending.pop() {
            if found.insert(scope) {
                pending.extend(self[scope].nodes.iter().filter_map(|&node| self[node].body()));
            }
        }
        found
    }

    /// The defects that concern `processes`, or a scope inside them.
    pub(super) fn find_defects(&self, processes: &[ScopeId]) -> Vec<&Defect> {
        let scopes = if self.defects.is_empty() { FxHashSet::default() } else { self.collect_scopes(processes) };
        let is_relevant =
            |defect: &&Defect| defect.scopes.is_empty() || defect.scopes.iter().any(|scope| scopes.contains(scope));
        self.defects.iter().filter(is_relevant).collect()
    }

    /// The nodes of `scope` that need no flow to get going.
    pub(super) fn roots(&self, scope: ScopeId) -> impl Iterator<Item = NodeId> + '_ {
        let is_root =
            |&node: &NodeId| self[node].launch != Launch::No || matches!(self[node].kind, Kind::Handler { .. });
        self[scope].nodes.iter().copied().filter(is_root)
    }

    /// The node's successors, and the first nodes of its body.
    fn leads_to(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.successors(node).chain(self[node].body().into_iter().flat_map(|body| self.roots(body)))
    }

    /// The nodes, at any depth of `processes`, that a token can reach without passing `avoided`.
    pub(super) fn reachable(&self, processes: &[ScopeId], avoided: Option<NodeId>) -> FxHashSet<NodeId> {
        let allowed = |node: &NodeId| Some(*node) != avoided;
        let roots = processes.iter().flat_map(|&process| self.roots(process));
        closure(roots.filter(allowed), |node| self.leads_to(node).filter(allowed))
    }

    /// The catchers in `processes` whose signal is thrown by something other than their own handler, which is all
    /// that a token reaches only through them.
    pub(super) fn signalled(&self, processes: &[ScopeId]) -> FxHashSet<NodeId> {
        let throws_signal = |node: NodeId| self[node].throws.iter().any(|throw| matches!(throw, Throw::Signal(_)));
        let live = self.reachable(processes, None);
        if !live.iter().any(|&node| throws_signal(node)) {
            return FxHashSet::default();
        }
        let dominated = self.dominated(processes, &live);
        let mut throwers: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        for (&node, span) in &dominated {
            for throw in &self[node].throws {
                if let Throw::Signal(key) = throw {
                    throwers.entry(key).or_default().push(span.start);
                }
            }
        }
        let is_signalled = |catcher: &NodeId| {
            let of_key =
                |trigger: &Trigger| if let Trigger::Signal(key) = trigger { throwers.get(key.as_str()) } else { None };
            self[*catcher].triggers.iter().filter_map(of_key).flatten().any(|at| !dominated[catcher].contains(at))
        };
        live.into_iter().filter(is_signalled).collect()
    }

    /// Numbers the `live` nodes so that each comes first in the range of those that are reached only through it.
    fn dominated(&self, processes: &[ScopeId], live: &FxHashSet<NodeId>) -> FxHashMap<NodeId, Range<usize>> {
        let first = processes.iter().flat_map(|&process| self.roots(process)).map(|root| (None, Some(root)));
        let onward = live.iter().flat_map(|&node| self.leads_to(node).map(move |next| (Some(node), Some(next))));
        let dominators = simple_fast(&DiGraphMap::<_, ()>::from_edges(first.chain(onward)), None);
        let mut children: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &node in live {
            children.entry(dominators.immediate_dominator(Some(node)).flatten()).or_default().push(node);
        }
        let mut below = |parent| children.remove(&parent).into_iter().flatten().map(|child| (child, None));
        let (mut open, mut spans, mut count) = (Vec::from_iter(below(None)), FxHashMap::default(), 0);
        while let Some((node, start)) = open.pop() {
            if let Some(start) = start {
                spans.insert(node, start..count);
            } else {
                open.push((node, Some(count)));
                open.extend(below(Some(node)));
                count += 1;
            }
        }
        spans
    }
}

impl Trigger {
    /// Whether `throw` is of the kind and key that this waits for.
    pub(super) fn hears(&self, throw: &Throw) -> bool {
        match (self, throw) {
            (Self::Signal(heard), Throw::Signal(key)) => heard == key,
            (Self::Escape(heard, wanted), Throw::Escape(kind, code)) => {
                heard == kind && (wanted.is_none() || wanted == code)
            }
            _ => false,
        }
    }
}

/// Facts about a graph that every run of a scope shares.
pub(super) struct Shape {
    /// [`Graph::flow_order`] of each scope.
    pub orders: Vec<Vec<NodeId>>,
    /// Each node's position in that order.
    pub positions: Vec<usize>,
    /// The nodes of each scope that all get a token when it starts.
    pub together: Vec<Vec<NodeId>>,
    /// The handlers of each scope.
    pub handlers: Vec<Vec<NodeId>>,
    /// The nodes that two tokens of one run may reach. All others need no bound, no counter and no second activation.
    pub crowded: FxHashSet<NodeId>,
    /// Where the runs that non-interrupting boundary events and ad hoc scopes start are kept apart.
    pub handler_regions: HandlerRegions,
    /// Some spawner or event subprocess can start several runs.
    pub has_repeating_events: bool,
    /// The region that each flow interrupts.
    pub interrupted: FxHashMap<FlowId, usize>,
    /// The region in which each node listens.
    pub listening: FxHashMap<NodeId, usize>,
    /// The other nodes of each scope that take kept tokens.
    pub takers: Vec<Vec<NodeId>>,
}

impl Shape {
    pub fn of(graph: &Graph) -> Self {
        let orders: Vec<Vec<NodeId>> = graph.scopes().map(|scope| graph.flow_order(scope)).collect();
        let mut positions = vec![0; graph.nodes().len()];
        for (position, node) in orders.iter().flat_map(|order| order.iter().enumerate()) {
            positions[node.index()] = position;
        }
        let is_handler = |node: &NodeId| matches!(graph[*node].kind, Kind::Handler { .. });
        let is_together = |node: &NodeId| graph[*node].launch == Launch::Together;
        let regions = || graph.regions.iter().zip(0..);
        let listening: FxHashMap<_, _> =
            regions().flat_map(|(region, number)| region.listeners.iter().map(move |&node| (node, number))).collect();
        let takes = |node: &NodeId| {
            let is_optional = listening.contains_key(node) || graph[*node].is_listener;
            !is_optional && graph.predecessors(*node).any(|source| graph[source].storage.is_some())
        };
        let crowded = crowded(graph);
        Self {
            has_repeating_events: crowded.iter().any(|node| graph.is_spawner(*node) || is_handler(node)),
            takers: orders.iter().map(|order| order.iter().copied().filter(takes).collect()).collect(),
            interrupted: regions()
                .flat_map(|(region, at)| region.interrupting.iter().map(move |&it| (it, at)))
                .collect(),
            listening,
            together: graph.scopes().map(|scope| graph.launched(scope).filter(is_together).collect()).collect(),
            handlers: orders.iter().map(|order| order.iter().copied().filter(is_handler).collect()).collect(),
            orders,
            positions,
            crowded,
            handler_regions: HandlerRegions::new(graph),
        }
    }

    /// Whether two tokens of one run can reach `node`, so that `safe` and `proper-completion` must watch it.
    pub fn can_collide(&self, node: NodeId) -> bool {
        self.crowded.contains(&node) && !self.handler_regions.separates_runs(node)
    }
}

/// Two tokens meet only after a merge that follows a fork, or after an event that can fire again and again.
fn crowded(graph: &Graph) -> FxHashSet<NodeId> {
    let spawns = |node: NodeId| matches!(graph[node].kind, Kind::Boundary { interrupting: false, .. });
    let forks = |&node: &NodeId| {
        let splits = graph[node].splitting == Splitting::All && graph[node].outgoing.len() > 1;
        let runs_beside_scope = matches!(graph[node].kind, Kind::Handler { interrupting: false, .. });
        splits || runs_beside_scope || graph[node].boundaries.iter().any(|&event| spawns(event))
    };
    let starts_several = |&scope: &ScopeId| {
        let together = graph.launched(scope).any(|node| graph[node].launch == Launch::Together);
        graph[scope].ordering != Ordering::Flows || (together && graph.launched(scope).count() > 1)
    };
    let branches = graph.nodes().filter(forks).flat_map(|fork| graph.successors(fork));
    let launched = graph.scopes().filter(starts_several).flat_map(|scope| graph.launched(scope));
    let concurrent = closure(branches.chain(launched), |node| graph.successors(node));

    let merges = |node: NodeId| {
        let is_launched = graph[node].launch != Launch::No;
        let ways_in = graph[node].incoming.len() + usize::from(is_launched);
        ways_in > 1 && (is_launched || graph[node].joining != Joining::All) && concurrent.contains(&node)
    };
    let recurs = |node: NodeId| !matches!(graph[node].triggers.as_slice(), [Trigger::Timer { repetitions: 0 | 1, .. }]);
    let only_copies = |node: NodeId| {
        let is_store = |source: NodeId| graph[source].storage == Some(Storage::Store);
        !graph[node].incoming.is_empty() && graph.predecessors(node).all(is_store)
    };
    let repeats = |node: NodeId| match graph[node].kind {
        Kind::Handler { body, interrupting: false } => {
            graph.launched(body).count() > 1 || graph.launched(body).any(recurs)
        }
        _ if graph.is_spawner(node) => !spawns(node) || recurs(node),
        _ => only_copies(node) || graph[node].completion_quantity > 1,
    };
    closure(graph.nodes().filter(|&node| merges(node) || repeats(node)), |node| graph.successors(node))
}
