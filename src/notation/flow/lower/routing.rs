//! How tokens get into a node and out of it.

use super::moves::{Move, each, has, lacks, product};
use super::{Actions, Game, Phase};
use crate::model::{Expr, Statement, VarId};
use crate::notation::flow::places::{Role, RunId, Site};
use crate::notation::flow::{
    Condition, FlowError, FlowId, Joining, Kind, Launch, MAX_OPTIONAL_BRANCHES, NodeId, Ordering, Splitting,
};

/// A process with more nodes that consume tokens keeps its counters when it is over, so that its rules stay linear.
const MAX_TIDYING_SINKS: usize = 16;

impl Game<'_> {
    pub(super) fn flow(&self, run: RunId, flow: FlowId) -> VarId {
        self.places.flows[&(run, flow)]
    }

    /// The variables of the node's incoming flows, each once.
    pub(super) fn inputs(&self, (run, node): Site) -> Vec<VarId> {
        let mut inputs: Vec<_> = self.graph[node].incoming.iter().map(|&flow| self.flow(run, flow)).collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    /// The places from which one token is enough to enter the node.
    pub(super) fn doorsteps(&self, site: Site) -> Vec<VarId> {
        let holdings = self.at(site);
        let flows = match holdings.gathered {
            Some(gathered) => vec![gathered],
            None if self.graph[site.1].joining == Joining::Any || self.graph[site.1].incoming.len() < 2 => {
                self.inputs(site)
            }
            None => Vec::new(),
        };
        flows.into_iter().chain(holdings.launched).collect()
    }

    pub(super) fn gather(&self, site: Site, actions: &mut Actions) -> Result<(), FlowError> {
        let Some(gathered) = self.at(site).gathered else { return Ok(()) };
        let moves = self.inputs(site).into_iter().map(|input| Move::take(input).then([gathered.increase(1)]));
        actions.add(site, Phase::aside("is reached"), moves.collect())
    }

    /// The ways in which the node takes tokens, whatever it waits for.
    pub(super) fn entries(&self, site @ (run, node): Site) -> Vec<Move> {
        let (this, run_of_node) = (&self.graph[node], self.places.run(run));
        let quantity = i32::from(this.start_quantity);
        let take = |door: VarId| match self.at(site).gathered == Some(door) {
            true => Move::when([door.get().above(quantity - 1)]).then([door.increase(-quantity)]),
            false => self.take(door),
        };
        let mut entries: Vec<_> = self.doorsteps(site).into_iter().map(take).collect();
        match this.joining {
            Joining::All if this.incoming.len() > 1 => {
                entries.push(self.inputs(site).into_iter().fold(Move::default(), |all, one| all.and(&self.take(one))));
            }
            Joining::Inclusive if this.incoming.len() > 1 => entries.push(self.inclusive_join(site)),
            _ => {}
        }
        entries = each(entries, &Move::when(self.listens(site)));
        if this.is_listener {
            entries = each(entries, &self.start_handler_run(site));
        }
        if let (Launch::Alternative, Some(ready)) = (this.launch, run_of_node.ready) {
            entries.push(Move::take(ready).then(self.launch_together(run)));
        }
        let (Ordering::AdHoc { sequential, .. }, Some(owner)) =
            (self.graph[run_of_node.scope].ordering, run_of_node.owner)
        else {
            return entries;
        };
        if this.launch == Launch::Together {
            entries.push(Move::when([has(owner.running)]).and(&self.start_handler_run(site)));
        }
        let is_running = |token: &VarId| matches!(self.places.all[token.index()].role, Role::Running(_));
        let others = run_of_node.tokens.iter().copied().filter(|token| sequential && is_running(token));
        each(entries, &Move::when(others.map(lacks)))
    }

    /// The ways in which the node takes tokens and is triggered in the same step.
    pub(super) fn arrivals(&self, site @ (run, node): Site) -> Vec<Move> {
        let stimuli = self.stimuli(node);
        let is_start = self.graph[node].launch == Launch::Alternative;
        let launch = if is_start { self.launch_together(run) } else { Vec::new() };
        let mut caught = self.at(site).caught.map(Move::take);
        let mut arrivals = product(&self.entries(site), &stimuli);
        if let (true, None, Some(ready)) = (is_start, self.places.run(run).owner, self.places.run(run).ready) {
            // A message or a signal starts an instance whenever none is running, so it needs no token.
            let takes_ready = |arrival: &Move| arrival.guard.first() == Some(&has(ready));
            arrivals.retain(|arrival| arrival.receives.is_none() || !takes_ready(arrival));
            let restart = Move::when(self.quiet(run)).then([ready.set(0)]).then(self.forget(run));
            caught = caught.map(|signal| signal.and(&restart));
            let restart = restart.then(launch.clone());
            arrivals.extend(each(self.graph[node].receives().map(Move::receiving).collect(), &restart));
        }
        arrivals.extend(caught.map(|signal| signal.then(launch)));
        arrivals
    }

    fn launch_together(&self, run: RunId) -> Vec<Statement> {
        let together = &self.shape.together[self.places.run(run).scope.index()];
        let launch = |&node: &NodeId| match (self.at((run, node)).launched, self.graph[node].get_compensated()) {
            (Some(tokens), Some(activity)) => self.claim_completions(run, activity, tokens),
            (tokens, _) => tokens.map(|tokens| tokens.increase(1)).into_iter().collect(),
        };
        together.iter().flat_map(launch).collect()
    }

    /// Starts `run`.
    pub(super) fn launch(&self, run: RunId) -> Vec<Statement> {
        self.places.run(run).ready.map_or_else(|| self.launch_together(run), |ready| vec![ready.increase(1)])
    }

    /// The ways in which an event or gateway acts and passes its token on.
    pub(super) fn departures(&self, site: Site) -> Result<Vec<Move>, FlowError> {
        let count = self.at(site).ended.map(|ended| Statement::when(ended.get().below(2), [ended.increase(1)]));
        let first = Move::sending(&self.graph[site.1].sends).then(count).then(self.wake_waiters(site.1));
        let departures = product(&product(&[first], &self.tokens_out(site)?), &self.throws(site));
        Ok(each(departures, &Move::doing(self.tidy(site))))
    }

    /// The ways in which an activity passes its token on.
    pub(super) fn exits(&self, site: Site) -> Result<Vec<Move>, FlowError> {
        Ok(each(self.tokens_out(site)?, &Move::doing(self.tidy(site))))
    }

    /// Once a process is over, what it has counted would only multiply the states of the others.
    fn tidy(&self, (run, node): Site) -> Option<Statement> {
        let this_run = self.places.run(run);
        let is_alone = this_run.span.len() == self.places.all.len();
        if !self.graph[node].outgoing.is_empty() || this_run.owner.is_some() || is_alone {
            return None;
        }
        let sinks = self.graph[this_run.scope].nodes.iter().filter(|&&other| self.graph[other].outgoing.is_empty());
        let forget = if sinks.into_iter().nth(MAX_TIDYING_SINKS).is_none() { self.forget(run) } else { Vec::new() };
        let is_proper = self.at((run, node)).ended.map(|ended| ended.get().below(2));
        (!forget.is_empty()).then(|| Statement::when(Expr::all(self.quiet(run).chain(is_proper)), forget))
    }

    fn tokens_out(&self, (run, node): Site) -> Result<Vec<Move>, FlowError> {
        let (graph, outgoing) = (self.graph, &self.graph[node].outgoing);
        let give = |flow: FlowId| self.give(run, flow);
        let decide = |flow: FlowId| Move {
            answer: Some(graph.answer(flow)),
            assumptions: self.condition_text(flow).into_iter().collect(),
            ..give(flow)
        };
        match (graph[node].splitting, outgoing.as_slice()) {
            (_, []) => Ok(vec![Move::default()]),
            (_, &[only]) | (Splitting::Race, &[only, ..]) => Ok(vec![give(only)]),
            (Splitting::One, _) => Ok(outgoing.iter().map(|&flow| decide(flow)).collect()),
            (Splitting::All, _) => {
                let with = |wanted: fn(&Condition) -> bool| -> Vec<FlowId> {
                    outgoing.iter().copied().filter(|&flow| wanted(&graph[flow].condition)).collect()
                };
                let always = with(|condition| *condition == Condition::Always);
                let optional = with(|condition| matches!(condition, Condition::When(_)));
                let mut otherwise = with(|condition| *condition == Condition::Otherwise);
                // At an inclusive gateway a flow with no condition counts as true, which rules out the default flow.
                if graph[node].joining == Joining::Inclusive && !always.is_empty() {
                    otherwise.clear();
                }
                if optional.len() > MAX_OPTIONAL_BRANCHES {
                    return Err(FlowError::TooManyBranches(graph.introduce(node)));
                }
                let mut ways = match optional.as_slice() {
                    [] => Vec::new(),
                    &[only] => vec![decide(only)],
                    _ => vec![self.some_of((run, node), &optional)],
                };
                if !always.is_empty() || !otherwise.is_empty() {
                    ways.push(otherwise.iter().fold(Move::default(), |all, &flow| all.and(&decide(flow))));
                }
                Ok(each(ways, &always.iter().fold(Move::default(), |all, &flow| all.and(&give(flow)))))
            }
        }
    }

    fn some_of(&self, (run, node): (RunId, NodeId), flows: &[FlowId]) -> Move {
        let optional = flows.iter().map(|&flow| (self.graph.answer(flow), self.add_tokens(run, flow))).collect();
        let is_guarded = flows.iter().any(|&flow| self.condition_text(flow).is_some());
        let assumption = || format!("the conditions after {} allow this choice", self.graph.mention(node));
        Move { optional, assumptions: is_guarded.then(assumption).into_iter().collect(), ..Move::default() }
    }

    fn condition_text(&self, flow: FlowId) -> Option<String> {
        match &self.graph[flow].condition {
            Condition::When(text) if !text.is_empty() => Some(format!("the condition \"{text}\" holds")),
            _ => None,
        }
    }

    /// Whether the node is a handler that ends the rest of its scope.
    pub(super) fn interrupts_scope(&self, node: NodeId) -> bool {
        matches!(self.graph[node].kind, Kind::Handler { interrupting: true, .. })
    }
}
