//! Works out every step of a block, by following its tokens and splitting cases wherever the state matters.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Breach;
use super::net::{Inlet, Net, Party};
use super::step::{Step, Token, Visit};
use crate::model::{Expr, Statement, VarId};
use crate::notation::uml::activity::chart::{Event, Guard, Kind};

/// The most moves of tokens, in all steps together, each weighed by the length of its step so far.
const MAX_WORK: usize = 20_000_000;

/// The most iterations of a loop that are followed within one step, if each has an effect.
const MAX_ITERATIONS_WITH_EFFECT: usize = 2;

impl Step {
    pub fn label(&self) -> String {
        if self.shown.is_empty() { self.cause.clone() } else { format!("{} -> {}", self.cause, self.shown.join(", ")) }
    }

    pub fn effect(&self) -> impl Iterator<Item = Statement> + '_ {
        let values = self.values.iter().map(|(variable, &value)| variable.set(value));
        let session_moves = self.session_moves.iter().flat_map(|session_move| session_move.list_statements());
        session_moves.chain(values).chain(self.queued.iter().map(|(queue, &change)| queue.increase(change)))
    }

    /// The cases in which `node` passes a token on: to one of its edges or, if it forks, to all.
    pub fn leave(mut self, net: &Net, node: usize, trail: &[Visit]) -> Vec<Self> {
        let (chart, kind) = (net.chart, &net.chart.nodes[node].kind);
        self.distinct_node_count += usize::from(!self.passed.contains(&node));
        self.passed.push(node);
        let pins = net.index.pins[node].iter().filter(|&&pin| chart.nodes[pin].kind == Kind::OutputPin);
        let edges = pins.chain([&node]).flat_map(|&end| &net.index.outgoing[end]).copied();
        let edges: Vec<_> = edges.filter(|&edge| chart.edges[edge].guard != Guard::Never).collect();
        let token = |edge: usize| Token { edge, is_delivered: false, trail: trail.to_vec() };
        if edges.len() < 2 || kind.is_action() || matches!(kind, Kind::Fork | Kind::Join) {
            self.effect_count += usize::from(edges.len() > 1);
            self.tokens.extend(edges.into_iter().rev().map(token));
            return vec![self];
        }
        let choose = |edge: usize| {
            let mut step = self.clone();
            let label = Some(&chart.edges[edge].label).filter(|label| !label.is_empty());
            step.assumptions.extend(label.map(|label| format!("\"{}\" takes [{label}]", net.title(node))));
            step.tokens.push(token(edge));
            step
        };
        edges.into_iter().map(choose).collect()
    }

    /// Whether the variable is set: what the step has written, or else what the state says.
    fn is_set(&self, variable: VarId) -> Expr {
        self.values.get(&variable).map_or_else(|| variable.get().equals(1), |&value| (value == 1).into())
    }

    fn create_visit(&self, edge: usize) -> Visit {
        Visit { edge, distinct_node_count: self.distinct_node_count, effect_count: self.effect_count }
    }

    /// Ends whatever waits or runs at `nodes`.
    pub fn clear(&mut self, net: &Net, nodes: impl IntoIterator<Item = usize>) {
        self.values.extend(nodes.into_iter().flat_map(|node| net.variables(node)).map(|variable| (variable, 0)));
    }

    /// The cases after `token` has moved to the end of its edge.
    fn advance(mut self, net: &Net, Token { edge, is_delivered, mut trail }: Token) -> Vec<Self> {
        let (chart, this) = (net.chart, &net.chart.edges[edge]);
        if let Some(region) = this.interrupts.filter(|_| !is_delivered) {
            self.clear(net, chart.regions[region].members.iter().copied());
            self.effect_count += 1;
        }
        if let Some(cause) = net.find_cutoff_cause(this) {
            self.unsupported = Some((this.id.clone(), cause));
            return vec![self];
        }
        if let Some(&queue) = net.queues.get(&edge).filter(|_| !is_delivered) {
            *self.queued.entry(queue).or_default() += 1;
            return vec![self];
        }
        trail.push(self.create_visit(edge));
        let (port, node) = (this.target, chart.host(this.target));
        let is_output = chart.nodes[node].kind == Kind::OutputParameter;
        let party = if is_output { Party::Own } else { Party::Called(node) };
        if net.parties.contains_key(&party) {
            self.passed.push(port);
            self.shown.push(net.title(port));
            self.exchanges.entry(party).or_default().arrived.push(port);
            return vec![self];
        }
        let Some(places) = net.joins.get(&node) else { return self.enter(net, node, &trail) };
        self.effect_count += 1;
        let own = places[&if port == node { Inlet::Edge(edge) } else { Inlet::Pin(port) }];
        let is_last = Expr::all(places.values().filter(|&&place| place != own).map(|&place| self.is_set(place)));
        let mut cases = Vec::new();
        if is_last.as_const() != Some(0) {
            let mut last = self.clone();
            last.guard.push(is_last.clone());
            last.values.extend(places.values().map(|&place| (place, 0)));
            cases = last.enter(net, node, &trail);
        }
        if is_last.as_const().is_none_or(|value| value == 0) {
            self.guard.push(!is_last);
            self.values.insert(own, 1);
            cases.push(self);
        }
        cases
    }

    fn enter(mut self, net: &Net, node: usize, trail: &[Visit]) -> Vec<Self> {
        let this = &net.chart.nodes[node];
        match &this.kind {
            Kind::Accept(events) => {
                let place = net.waiting[&node];
                if events.contains(&Event::Time) {
                    let fault = format!("{} is started while it is still running", this.mention());
                    self.breaches.push(Breach::of_timer(self.is_set(place), fault, &this.id));
                }
                self.values.insert(place, 1);
                return vec![self];
            }
            Kind::ActivityFinal => drop(self.ended.insert(this.partition.clone())),
            kind if kind.is_action() => self.shown.push(net.title(node)),
            _ => {}
        }
        self.leave(net, node, trail)
    }
}

/// The cases in which a step can begin.
fn beginnings(net: &Net) -> Vec<Step> {
    let mut steps = Vec::new();
    for (&node, &place) in &net.waiting {
        let this = &net.chart.nodes[node];
        let mut step = Step { origin: node, cause: net.title(node), ..Step::default() };
        let listens = this.kind != Kind::Initial && net.index.incoming[node].is_empty();
        match net.parties.get(&Party::Own).filter(|_| listens) {
            Some((_, state)) => step.guard.push(state.get().differs(0)),
            None => step.guard.push(place.get().equals(1)),
        }
        step.values.extend((!listens).then_some((place, 0)));
        match &this.kind {
            Kind::Accept(events) if events.contains(&Event::Time) => step.cause += " expires",
            Kind::Accept(_) => step.assumptions.push(format!("the event for \"{}\" comes", net.title(node))),
            _ => {}
        }
        steps.extend(step.leave(net, node, &[]));
    }
    for (&edge, &queue) in &net.queues {
        let this = &net.chart.edges[edge];
        steps.push(Step {
            origin: this.target,
            cause: format!("{} arrives from {}", net.title(this.source), net.chart.nodes[this.source].partition),
            guard: vec![queue.get().above(0)],
            queued: BTreeMap::from([(queue, -1)]),
            tokens: vec![Token { edge, is_delivered: true, trail: Vec::new() }],
            ..Step::default()
        });
    }
    steps.extend(net.parties.keys().flat_map(|&party| Step::initiatives(net, party)));
    steps
}

/// How often `token` has passed its edge with different effects of its step.
fn count_iterations_with_effect(token: &Token) -> usize {
    let visits = token.trail.iter().filter(|visit| visit.edge == token.edge);
    visits.map(|visit| visit.effect_count).collect::<BTreeSet<_>>().len()
}

/// Every case of every step.
pub(super) fn all(net: &Net) -> Result<Vec<Step>, String> {
    let (mut open, mut finished, mut work) = (beginnings(net), Vec::new(), 0);
    open.reverse();
    while let Some(mut step) = open.pop() {
        work += 64 + step.passed.len() + step.tokens.len();
        if work > MAX_WORK {
            return Err(format!(
                "the steps of \"{}\" have too many cases; split it into smaller blocks",
                net.chart.name
            ));
        }
        let first = open.len();
        match step.tokens.pop() {
            _ if step.unsupported.is_some() => finished.push(step),
            // The iteration since the last visit has changed nothing, so the cases from there cover this one.
            Some(token) if token.trail.contains(&step.create_visit(token.edge)) => {}
            Some(token) if count_iterations_with_effect(&token) > MAX_ITERATIONS_WITH_EFFECT => {
                let node = &net.chart.nodes[net.chart.edges[token.edge].target];
                let cause = format!(
                    "the loop through {} has no resting place, and emits tokens more than \
                     {MAX_ITERATIONS_WITH_EFFECT} times in one step",
                    node.mention()
                );
                finished.push(Step { unsupported: Some((node.id.clone(), cause)), ..step });
            }
            Some(token) => open.extend(step.advance(net, token)),
            None if step.exchanges.values().any(|exchange| !exchange.arrived.is_empty()) => {
                open.extend(step.react(net))
            }
            None if step.exchanges.values().any(|exchange| !exchange.is_closed) => open.extend(step.close(net)),
            None => {
                let is_ended = |node: usize| {
                    let partitions =
                        net.index.pins[node].iter().chain([&node]).map(|&it| &net.chart.nodes[it].partition);
                    partitions.into_iter().all(|it| it.is_empty() || step.ended.contains(it) || step.ended.contains(""))
                };
                let nodes = if step.ended.is_empty() { 0..0 } else { 0..net.chart.nodes.len() };
                let ended: Vec<_> = nodes.filter(|&node| is_ended(node)).collect();
                work += ended.len();
                step.clear(net, ended);
                finished.push(step);
            }
        }
        open[first..].reverse();
    }
    Ok(finished)
}
