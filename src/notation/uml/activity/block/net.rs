//! The resting places of a block's tokens.

use std::collections::BTreeMap;

use crate::model::{Expr, ModelBuilder, VarId};
use crate::notation::flow::sentence;
use crate::notation::uml::activity::chart::{Chart, Contract, Edge, Index, Kind};

/// Head-room for a queue. Its cutoff stops it long before.
const PLENTY: i32 = 1 << 24;

/// A block whose contract must be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Party {
    /// The one that this node calls.
    Called(usize),
    /// The one that is being checked.
    Own,
}

/// One of the things that a node needs a token from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Inlet {
    Edge(usize),
    Pin(usize),
}

pub(super) struct Net<'a> {
    pub chart: &'a Chart,
    pub index: Index,
    /// Each contract, and the variable that holds its state.
    pub parties: BTreeMap<Party, (&'a Contract, VarId)>,
    /// The tokens in initial nodes, timers and accept event actions, by node.
    pub waiting: BTreeMap<usize, VarId>,
    /// The tokens at each node that needs several.
    pub joins: BTreeMap<usize, BTreeMap<Inlet, VarId>>,
    /// The tokens between partitions, by edge.
    pub queues: BTreeMap<usize, VarId>,
    /// For each multi-session block, the number of sessions in each state of its contract from 1 on.
    pub session_counters: BTreeMap<Party, Vec<VarId>>,
    /// The value of a session counter that stands for itself and all higher ones.
    pub saturated_count: i32,
    /// The nodes that have no meaning among building blocks, each with a predicate that says why.
    unsupported_nodes: BTreeMap<usize, String>,
}

impl<'a> Net<'a> {
    pub fn new(
        charts: &'a [Chart],
        root: usize,
        token_bound: u16,
        builder: &mut ModelBuilder,
        warnings: &mut Vec<String>,
    ) -> Self {
        let chart = &charts[root];
        let mut net = Self {
            chart,
            index: chart.index(),
            parties: BTreeMap::new(),
            waiting: BTreeMap::new(),
            joins: BTreeMap::new(),
            queues: BTreeMap::new(),
            session_counters: BTreeMap::new(),
            saturated_count: i32::from(token_bound) + 1,
            unsupported_nodes: BTreeMap::new(),
        };
        warnings.extend_from_slice(&chart.warnings);
        let mut warn = |clause: String| warnings.push(sentence(format!("in \"{}\", {clause}", chart.name)));
        let has_content = |node: usize| !net.index.content[node].is_empty();
        let is_protected = |node: usize| chart.handlers.iter().any(|handler| handler.protected == node);
        for (node, this) in chart.nodes.iter().enumerate() {
            let predicate = match this.kind {
                _ if is_protected(node) => "has an exception handler",
                Kind::Structured(_) if has_content(node) => "has content",
                Kind::Raise(_) => "raises an exception",
                Kind::DataStore => "keeps tokens",
                _ => continue,
            };
            net.unsupported_nodes.insert(node, predicate.into());
        }
        let mut parties: Vec<_> = chart.contract.iter().map(|contract| (Party::Own, &chart.name, contract)).collect();
        for (node, this) in chart.nodes.iter().enumerate() {
            match this.kind {
                Kind::Call(callee) if let Some(contract) = &charts[callee].contract => {
                    parties.push((Party::Called(node), &this.name, contract));
                    continue;
                }
                Kind::Initial | Kind::Accept(_) => {
                    let starts =
                        net.index.incoming[node].is_empty() && (this.kind == Kind::Initial || chart.contract.is_none());
                    net.waiting.insert(node, builder.variable(net.title(node), 0..=1, starts.into()));
                }
                Kind::Call(_) | Kind::Buffer => {
                    warn(format!(
                        "{} has no external state machine, so tokens pass straight through it",
                        this.mention()
                    ));
                }
                _ => {}
            }
            let inlets = net.inlets(node);
            if inlets.len() > 1 {
                let name = |number| format!("input {number} of {}", net.title(node));
                let places = inlets
                    .into_iter()
                    .zip(1..)
                    .map(|(inlet, number)| (inlet, builder.variable(name(number), 0..=1, 0)));
                net.joins.insert(node, places.collect());
            }
        }
        for (party, name, contract) in parties {
            net.parties.insert(party, (contract, builder.enumeration(name, contract.states.clone(), 0)));
            if matches!(party, Party::Called(node) if chart.multi_session_calls.contains(&node)) {
                let range = 0..=net.saturated_count;
                let declare = |state| builder.variable(format!("sessions of {name} in {state}"), range.clone(), 0);
                net.session_counters.insert(party, contract.states[1..].iter().map(declare).collect());
            }
        }
        for (position, edge) in chart.edges.iter().enumerate() {
            let (from, to) = (&chart.nodes[edge.source].partition, &chart.nodes[edge.target].partition);
            if from != to && !from.is_empty() && !to.is_empty() {
                net.queues.insert(position, builder.variable(net.mention_queue(position), 0..=PLENTY, 0));
            }
        }
        net
    }

    /// The cause of a cutoff at each token on `edge`, if it or its target is not modelled.
    pub fn find_cutoff_cause(&self, edge: &Edge) -> Option<String> {
        let node = self.chart.host(edge.target);
        let of_node = self.unsupported_nodes.get(&node).or(self.chart.unsupported_nodes.get(&node));
        let predicate = edge.unsupported.as_ref().or(of_node)?;
        Some(format!("{} {predicate}, which is not modelled among building blocks", self.chart.nodes[node].mention()))
    }

    fn inlets(&self, node: usize) -> Vec<Inlet> {
        let kind = &self.chart.nodes[node].kind;
        if !kind.is_action() && !matches!(kind, Kind::Join | Kind::Fork) {
            return Vec::new();
        }
        let pins = self.index.pins[node].iter().filter(|&&pin| !self.index.incoming[pin].is_empty());
        self.index.incoming[node]
            .iter()
            .map(|&edge| Inlet::Edge(edge))
            .chain(pins.map(|&pin| Inlet::Pin(pin)))
            .collect()
    }

    /// The node as traces show it. A pin follows its action, after a dot.
    pub fn title(&self, node: usize) -> String {
        let (this, host) = (&self.chart.nodes[node], self.chart.host(node));
        let own = if this.name.is_empty() { this.kind.noun() } else { &this.name };
        if host == node { own.into() } else { format!("{}.{own}", self.title(host)) }
    }

    /// What properties can call the node.
    pub fn names(&self, node: usize) -> impl Iterator<Item = String> + use<> {
        let this = &self.chart.nodes[node];
        [this.id.clone()]
            .into_iter()
            .chain((!this.name.is_empty()).then(|| self.title(node)))
            .filter(|name| !name.is_empty())
    }

    pub fn mention_queue(&self, edge: usize) -> String {
        let edge = &self.chart.edges[edge];
        let end = |node: usize| format!("\"{}\" in {}", self.title(node), self.chart.nodes[node].partition);
        format!("the queue from {} to {}", end(edge.source), end(edge.target))
    }

    /// The pins of a called block, or the parameter nodes of this one, that have this name.
    pub fn ports(&self, party: Party, name: &str) -> Vec<usize> {
        let is_parameter =
            |node: &usize| matches!(self.chart.nodes[*node].kind, Kind::InputParameter | Kind::OutputParameter);
        let mut ports = match party {
            Party::Called(node) => self.index.pins[node].clone(),
            Party::Own => (0..self.chart.nodes.len()).filter(is_parameter).collect(),
        };
        ports.retain(|&port| self.chart.nodes[port].name == name);
        ports
    }

    /// The variables of a node, which are all zero when it is idle.
    pub fn variables(&self, node: usize) -> impl Iterator<Item = VarId> + '_ {
        let called = self.parties.get(&Party::Called(node)).map(|(_, variable)| variable);
        let sessions = self.session_counters.get(&Party::Called(node)).into_iter().flatten();
        let joined = self.joins.get(&node).into_iter().flat_map(BTreeMap::values);
        self.waiting.get(&node).into_iter().chain(called).chain(sessions).chain(joined).copied()
    }

    /// The id of each element that holds tokens, its variable, and whether that counts them.
    pub fn holders(&self) -> Vec<(String, VarId, bool)> {
        let nodes = self.chart.nodes.iter().enumerate();
        let at_nodes = nodes.flat_map(|(node, this)| {
            let is_counter = self.session_counters.contains_key(&Party::Called(node));
            self.variables(node).map(move |variable| (this.id.clone(), variable, is_counter))
        });
        at_nodes
            .chain(self.queues.iter().map(|(&edge, &queue)| (self.chart.edges[edge].id.clone(), queue, true)))
            .collect()
    }

    /// The surroundings may end the block, or else no token waits and every called block may be ended.
    pub fn is_at_rest(&self) -> Expr {
        let may_end = |&(contract, state): &(&Contract, VarId)| {
            let silent = contract.transitions.iter().filter(|it| it.rounds.is_empty() && it.target == 0);
            Expr::any(silent.map(|it| state.get().equals(it.source as i32)))
        };
        let blocks = self.parties.values().map(|party| party.1.get().equals(0).or(may_end(party)));
        let sessions = self.session_counters.iter().flat_map(|(party, counters)| {
            let transitions = &self.parties[party].0.transitions;
            let must_go_on = |&(_, state): &(_, usize)| {
                !transitions.iter().any(|exit| (exit.source, exit.target) == (state, 0) && exit.rounds.is_empty())
            };
            counters.iter().zip(1..).filter(must_go_on).map(|(counter, _)| counter).collect::<Vec<_>>()
        });
        let places =
            self.waiting.values().chain(self.joins.values().flat_map(BTreeMap::values)).chain(self.queues.values());
        let is_empty = Expr::all(places.chain(sessions).map(|place| place.get().equals(0)).chain(blocks));
        Expr::any(self.parties.get(&Party::Own).map(may_end).into_iter().chain([is_empty]))
    }
}
