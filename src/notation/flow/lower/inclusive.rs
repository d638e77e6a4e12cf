//! The inclusive join (BPMN 2.0.2, 13.4.3).
//!
//! It waits for each token that can reach one of its empty flows, unless that token can also reach a filled one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Game;
use super::moves::{Move, has, lacks};
use crate::model::{Expr, Statement, VarId};
use crate::notation::flow::places::{RunId, Site};
use crate::notation::flow::shape::closure;
use crate::notation::flow::{NodeId, Splitting};

/// The most pairs of a flow into a join and a node before it, over all joins.
const MAX_LOOKS: usize = 4_000_000;

/// The flows of a join that a token can reach, and those of them that excuse it when they are filled.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Prospects {
    reachable: Vec<VarId>,
    excusing: Vec<VarId>,
}

impl Game<'_> {
    /// Whether the joins have given up, so that their rules must not be used.
    pub(super) fn is_tangled(&self) -> bool {
        self.looks.get() > MAX_LOOKS
    }

    pub(super) fn inclusive_join(&self, site: Site) -> Move {
        let inputs = self.inputs(site);
        let filled = |flows: &[VarId]| flows.iter().copied().map(has).collect::<Vec<_>>();
        let mut guard = vec![Expr::any(filled(&inputs))];
        for (Prospects { reachable, excusing }, tokens) in self.awaited(site) {
            if excusing.len() < inputs.len() {
                let nothing_empty = (reachable != excusing).then(|| Expr::all(filled(&reachable)));
                let absent = Expr::all(tokens.into_iter().map(lacks));
                guard.push(Expr::any(filled(&excusing).into_iter().chain(nothing_empty).chain([absent])));
            }
        }
        Move::when(guard).then(inputs.iter().map(|&input| Statement::when(has(input), [input.increase(-1)])))
    }

    /// The places before the join, grouped by what their tokens can reach.
    fn awaited(&self, (run, join): Site) -> BTreeMap<Prospects, Vec<VarId>> {
        let graph = self.graph;
        let reach = self.reach(run, join, self.sole_entrance(join));
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (&node, reachable) in &reach {
            let holdings = self.at((run, node));
            let waiting = [holdings.launched, holdings.gathered, holdings.caught].into_iter().flatten();
            let waiting = waiting.filter(|&variable| self.get_role(variable).is_token());
            let before = self.inputs((run, node)).into_iter().filter(|_| !graph.races(node));
            let prospects = |excusing| Prospects { reachable: reachable.clone(), excusing };
            let plain = groups.entry(prospects(reachable.clone())).or_default();
            plain.extend(waiting.chain(before).chain(holdings.legs.iter().copied()));
            // The token of a race can go to any of its targets, so it counts as being at the gateway.
            for &flow in graph[node].incoming.iter().filter(|_| graph.races(node)) {
                let source = graph[flow].source;
                let at = if graph[source].splitting == Splitting::Race { source } else { node };
                let reachable = reach.get(&at).unwrap_or(reachable);
                let prospects = Prospects { reachable: reachable.clone(), excusing: reachable.clone() };
                groups.entry(prospects).or_default().push(self.flow(run, flow));
            }
            // What has come from a boundary event does not excuse the activity.
            let onward = graph[node].outgoing.iter().flat_map(|&flow| match graph[flow].target {
                target if target == join => vec![self.flow(run, flow)],
                target => reach.get(&target).cloned().unwrap_or_default(),
            });
            if !holdings.activations.is_empty() {
                let running = holdings.activations.iter().map(|activation| activation.active);
                groups.entry(prospects(sorted(onward.collect()))).or_default().extend(running);
            }
        }
        groups.into_iter().map(|(key, tokens)| (key, sorted(tokens))).filter(|(_, tokens)| !tokens.is_empty()).collect()
    }

    /// For each node after `entrance`, the flows of `join` that it can reach without passing `join`.
    fn reach(&self, run: RunId, join: NodeId, entrance: Option<NodeId>) -> FxHashMap<NodeId, Vec<VarId>> {
        let counts = |node: &NodeId| *node != join && Some(*node) != entrance;
        let mut reach: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &flow in self.graph[join].incoming.iter().take_while(|_| !self.is_tangled()) {
            let last = [self.graph[flow].source].into_iter().filter(counts);
            for node in closure(last, |node| self.graph.predecessors(node).filter(counts)) {
                self.looks.update(|looks| looks + 1);
                reach.entry(node).or_default().push(self.flow(run, flow));
            }
        }
        reach.into_iter().map(|(node, flows)| (node, sorted(flows))).collect()
    }

    /// The split of the closed block that `join` ends, if it ends one. Tokens before that split can reach every
    /// flow of the join, so they need no look, and a chain of such blocks takes linear time.
    fn sole_entrance(&self, join: NodeId) -> Option<NodeId> {
        let graph = self.graph;
        let position = |node: NodeId| self.shape.positions[node.index()];
        let mut block = vec![join];
        let mut frontier: BTreeMap<_, _> = graph.predecessors(join).map(|node| (position(node), node)).collect();
        while frontier.len() > 1 {
            let (latest, node) = frontier.pop_last()?;
            if latest >= position(*block.last()?) || graph.predecessors(node).next().is_none() {
                return None;
            }
            self.looks.update(|looks| looks + 1);
            block.push(node);
            frontier.extend(graph.predecessors(node).map(|earlier| (position(earlier), earlier)));
        }
        let (_, entrance) = frontier.pop_last()?;
        block.sort_unstable();
        let is_inside = |node: NodeId| block.binary_search(&node).is_ok();
        let is_closed = block.iter().all(|&node| node == join || graph.successors(node).all(is_inside));
        let is_simple = graph[entrance].boundaries.is_empty() && graph[entrance].splitting != Splitting::Race;
        (is_closed && is_simple && !is_inside(entrance)).then_some(entrance)
    }
}

fn sorted(mut variables: Vec<VarId>) -> Vec<VarId> {
    variables.sort_unstable();
    variables.dedup();
    variables
}
