//! The edges of a chart, with the pins that they pass and the borders of structured nodes that they cross.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Sheet;
use crate::notation::flow::{Condition, Flow, FlowId, Joining, Launch, NodeId, Splitting, Storage};
use crate::notation::uml::activity::chart::{Edge, Guard, Kind};

/// One end of an edge: a node, or a pin as seen from outside its action or from inside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct End {
    node: usize,
    is_inside: bool,
    is_source: bool,
}

/// The helpers that several edges share.
type Shared = FxHashMap<End, NodeId>;

impl Sheet<'_, '_> {
    /// Gives the flows that interrupt a region, each with that region.
    pub(super) fn add_edges(&mut self) -> Vec<(usize, FlowId)> {
        let chart = self.chart;
        let (mut shared, mut interrupting) = (Shared::default(), Vec::new());
        let plain_first =
            [false, true].map(|it| chart.edges.iter().filter(move |edge| edge.interrupts.is_some() == it));
        for edge in plain_first.into_iter().flatten() {
            let (from, to) = (self.end(edge.source, edge.target, true), self.end(edge.target, edge.source, false));
            let is_optional = self.can_do_without(edge.target) && !to.is_inside;
            let source = self.source(from, edge, &mut shared);
            if is_optional && self.graph()[source].splitting == Splitting::Race {
                continue;
            }
            let mut target = self.target(to, is_optional, &mut shared);
            let is_only_input = chart.nodes[edge.target].kind.is_action() && self.inputs(edge.target).count() == 1;
            match (edge.weight, &edge.unsupported) {
                (Some(weight), _)
                    if is_only_input
                        && !to.is_inside
                        && chart.nodes[edge.source].kind != Kind::DataStore
                        && self.graph()[source].splitting != Splitting::Race =>
                {
                    self.graph()[target].start_quantity = weight;
                    self.graph()[target].joining = Joining::Any;
                }
                (_, Some(predicate)) => target = self.insert_cutoff(edge, target, predicate),
                _ => {}
            }
            let flow = self.cross(edge, (from, source), (to, target));
            interrupting.extend(edge.interrupts.map(|region| (region, flow)));
        }
        interrupting
    }

    /// A node in front of `target`, at which a token on `edge` cuts the search off because of `predicate`.
    fn insert_cutoff(&mut self, edge: &Edge, target: NodeId, predicate: &str) -> NodeId {
        let scope = self.graph()[target].scope;
        let helper = self.helper(edge.target, scope);
        let node = &self.chart.nodes[edge.target];
        (self.graph()[helper].name, self.graph()[helper].noun) = (node.name.clone(), node.kind.noun());
        self.graph()[helper].unsupported = Some(format!("{predicate}, which is not modelled"));
        self.graph().link(helper, target);
        helper
    }

    /// Whether edges other than `excluded` lead from the node `from` to the node `to`, pins counting as their action.
    fn has_other_path(&self, from: usize, to: usize, excluded: &Edge) -> bool {
        let mut visited = FxHashSet::from_iter([from]);
        let mut pending = vec![from];
        while let Some(node) = pending.pop() {
            let edges = self.index.pins[node].iter().chain([&node]).flat_map(|&end| &self.index.outgoing[end]);
            let others = edges.map(|&index| &self.chart.edges[index]).filter(|edge| !std::ptr::eq(*edge, excluded));
            pending.extend(others.map(|edge| self.chart.host(edge.target)).filter(|&next| visited.insert(next)));
        }
        visited.contains(&to)
    }

    fn end(&self, node: usize, other: usize, is_source: bool) -> End {
        let host = self.chart.host(node);
        let has_content = matches!(self.chart.nodes[host].kind, Kind::Structured(_)) && self.bodies.contains_key(&host);
        let faces_inwards = self.chart.host(other) == host && node != other;
        let faces_inwards = faces_inwards && is_source != (self.chart.nodes[node].kind == Kind::OutputPin);
        let is_inside =
            has_content && (faces_inwards || self.around(self.chart.host(other)).any(|outer| outer == host));
        End { node, is_inside, is_source }
    }

    /// The structured nodes that an end is in, outermost first.
    fn path(&self, end: End) -> Vec<usize> {
        let host = self.chart.host(end.node);
        let mut path: Vec<_> = end.is_inside.then_some(host).into_iter().chain(self.around(host)).collect();
        path.reverse();
        path
    }

    /// Whether `node` is an optional pin of an action that has something else to wait for.
    fn can_do_without(&self, node: usize) -> bool {
        let is_optional = |pin: usize| self.chart.nodes[pin].kind == Kind::InputPin { is_optional: true };
        is_optional(node) && self.inputs(self.chart.host(node)).any(|edge| !is_optional(edge.target))
    }

    /// The edges into an action and its input pins.
    fn inputs(&self, action: usize) -> impl Iterator<Item = &Edge> {
        let pins = self.index.pins[action].iter().copied().filter(|&pin| self.chart.nodes[pin].kind != Kind::OutputPin);
        pins.chain([action]).flat_map(|end| &self.index.incoming[end]).map(|&edge| &self.chart.edges[edge])
    }

    fn source(&mut self, end: End, edge: &Edge, shared: &mut Shared) -> NodeId {
        let (chart, host) = (self.chart, self.chart.host(end.node));
        let exit = self.ends[&host].exit;
        let scope = if end.is_inside { self.bodies[&host] } else { self.graph()[exit].scope };
        if edge.guard == Guard::Never {
            return self.helper(end.node, scope);
        }
        let is_store = |node: usize| chart.nodes[node].kind == Kind::DataStore;
        // A node that only a data store leads to would never stop, so it gets one copy of each value instead.
        let reads = is_store(end.node)
            && (chart.nodes[chart.host(edge.target)].kind.is_action() || chart.nodes[edge.target].kind == Kind::Join)
            && (edge.target == chart.host(edge.target) || self.index.incoming[edge.target].len() == 1)
            && self.inputs(chart.host(edge.target)).any(|input| !is_store(input.source));
        let competes = host != end.node && self.index.outgoing[end.node].len() > 1;
        if !(end.is_inside || reads || competes) {
            return exit;
        }
        *shared.entry(end).or_insert_with(|| {
            let helper = self.helper(end.node, scope);
            let splitting = if reads || competes { Splitting::Race } else { Splitting::All };
            let graph = self.graph();
            (graph[helper].splitting, graph[helper].storage) = (splitting, reads.then_some(Storage::Store));
            if end.is_inside {
                graph[helper].launch = Launch::Together;
            } else {
                graph.link(exit, helper);
            }
            helper
        })
    }

    /// An action takes a token from each pin, and a pin from any of its edges.
    fn target(&mut self, end: End, is_optional: bool, shared: &mut Shared) -> NodeId {
        let host = self.chart.host(end.node);
        let entry = self.ends[&host].entry;
        let merges = host != end.node && self.index.incoming[end.node].len() > 1;
        if !(end.is_inside || is_optional || merges) {
            return entry;
        }
        let scope = if end.is_inside { self.bodies[&host] } else { self.graph()[entry].scope };
        *shared.entry(end).or_insert_with(|| {
            let helper = self.helper(end.node, scope);
            if !end.is_inside && !is_optional {
                self.graph().link(helper, entry);
            }
            helper
        })
    }

    /// Cuts the search off at the nodes that lead to `node`, so that it cannot deadlock by waiting for too much.
    fn mark_unsupported_entries(&mut self, node: usize, predicate: &str) {
        let predicate = format!("leads to {} that {predicate}", self.chart.nodes[node].mention());
        let sources: Vec<_> = self.inputs(node).map(|edge| self.chart.host(edge.source)).collect();
        sources.into_iter().for_each(|source| self.mark_unsupported(source, &predicate));
    }

    /// Adds the flow of `edge`. One that crosses the border of a structured node passes it as if by a pin.
    /// That adds no order if other edges put its outer end before or after the node anyway. Otherwise it is cut off.
    fn cross(&mut self, edge: &Edge, (from, mut source): (End, NodeId), (to, mut target): (End, NodeId)) -> FlowId {
        let (leaves, enters) = (self.path(from), self.path(to));
        let common = leaves.iter().zip(&enters).take_while(|(one, other)| one == other).count();
        let mut condition = match &edge.guard {
            Guard::Always | Guard::Never => Condition::Always,
            Guard::When(text) => Condition::When(text.clone()),
            Guard::Else => Condition::Otherwise,
        };
        let flow = |source, target, condition| Flow {
            id: edge.id.clone(),
            name: edge.label.clone(),
            source,
            target,
            condition,
        };
        for &left in leaves[common..].iter().rev() {
            let outer_target = enters.get(common).copied().unwrap_or(self.chart.host(edge.target));
            if !self.has_other_path(leaves[common], outer_target, edge) {
                self.mark_unsupported(left, "has an edge across its border that lets a token leave before it ends");
            }
            let border = self.helper(left, self.bodies[&left]);
            self.graph().add_flow(flow(source, border, condition));
            let decides = |&inner: &usize| matches!(self.chart.nodes[inner].kind, Kind::Decision { .. });
            let is_certain = !self.index.content[left].iter().any(decides);
            condition = if is_certain { Condition::Always } else { Condition::When(String::new()) };
            source = self.ends[&left].exit;
        }
        for &entered in enters[common..].iter().rev() {
            let outer_source = leaves.get(common).copied().unwrap_or(self.chart.host(edge.source));
            let is_only_input = self.inputs(entered).next().is_none() && self.index.content[entered].len() == 1;
            if !is_only_input && !self.has_other_path(outer_source, enters[common], edge) {
                let predicate = "has an edge across its border that lets a token enter after it starts";
                self.mark_unsupported(entered, predicate);
                self.mark_unsupported_entries(entered, predicate);
            }
            let border = self.helper(entered, self.bodies[&entered]);
            self.graph()[border].launch = Launch::Together;
            self.graph().add_flow(flow(border, target, Condition::Always));
            target = self.ends[&entered].entry;
        }
        // The lowering interrupts only where the flow is sure to be the one that gets the token.
        let splitting = self.graph()[source].splitting;
        let is_sure = splitting == Splitting::One || (splitting == Splitting::All && condition == Condition::Always);
        if edge.interrupts.is_some() && !is_sure {
            let scope = self.graph()[source].scope;
            let border = self.helper(from.node, scope);
            self.graph().add_flow(flow(source, border, std::mem::replace(&mut condition, Condition::Always)));
            source = border;
        }
        self.graph().add_flow(flow(source, target, condition))
    }
}
