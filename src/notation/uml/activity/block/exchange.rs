//! The tokens that pass a block's border within one step, held against its contract.
//!
//! They must make up exactly one transition. The side that is not drawn picks its own rounds: a called block its
//! outputs, and the surroundings of the checked block its inputs.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Breach;
use super::net::{Net, Party};
use super::step::{Exchange, Step};
use crate::model::Expr;
use crate::notation::uml::activity::chart::{Contract, Transition};
use crate::notation::wording::listing;

impl Party {
    /// The first round that the drawn activity provides.
    fn first_heard(self) -> usize {
        usize::from(self == Self::Own)
    }
}

impl Exchange {
    /// The state that the candidates leave, or 0 if there are none.
    fn get_source(&self, contract: &Contract) -> usize {
        self.candidates.iter().flatten().next().map_or(0, |&candidate| contract.transitions[candidate].source)
    }
}

/// The transitions for which `fits` holds, by their source.
fn by_source(net: &Net, party: Party, fits: impl Fn(&Transition) -> bool) -> BTreeMap<usize, Vec<usize>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (position, transition) in net.parties[&party].0.transitions.iter().enumerate().filter(|(_, it)| fits(it)) {
        groups.entry(transition.source).or_default().push(position);
    }
    groups
}

impl Step {
    /// The steps that a called block, or the surroundings of this one, can begin.
    pub(super) fn initiatives(net: &Net, party: Party) -> Vec<Self> {
        let round = 1 - party.first_heard();
        // A transition to the end with no event only lets the surroundings end the block.
        let begins =
            |it: &Transition| it.rounds.first().map_or(it.target != 0, |inputs| inputs.is_empty() == (round == 1));
        let (origin, name) = match party {
            Party::Called(node) => (node, net.title(node)),
            Party::Own => (0, net.chart.name.clone()),
        };
        let begin = |(source, candidates): (usize, Vec<usize>)| {
            let mut step = Self::default();
            step.guard.push(net.is_in_state(party, source));
            step.exchanges.insert(party, Exchange { candidates: Some(candidates), round, ..Exchange::default() });
            let mut steps = step.speak(net, party);
            for step in &mut steps {
                step.origin = step.exchanges[&party].ports.first().copied().unwrap_or(origin);
                step.cause = std::mem::take(&mut step.shown).join(" + ");
                step.cause += if step.cause.is_empty() { &name } else { "" };
            }
            steps
        };
        by_source(net, party, begins).into_iter().flat_map(begin).collect()
    }

    /// The cases of what the side that is not drawn does next.
    fn speak(self, net: &Net, party: Party) -> Vec<Self> {
        let (exchange, transitions) = (&self.exchanges[&party], &net.parties[&party].0.transitions);
        let mut choices: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for &candidate in exchange.candidates.iter().flatten() {
            choices.entry(transitions[candidate].rounds.get(exchange.round)).or_default().push(candidate);
        }
        let mut cases = Vec::new();
        for (names, candidates) in choices {
            let ports: Vec<_> = names.into_iter().flatten().flat_map(|name| net.ports(party, name)).collect();
            let mut step = self.clone();
            let exchange = step.exchanges.entry(party).or_default();
            (exchange.candidates, exchange.round) = (Some(candidates), exchange.round + 1);
            exchange.ports.extend(&ports);
            step.shown.extend(ports.iter().map(|&port| net.title(port)));
            let emit =
                |steps: Vec<Self>, &port: &usize| steps.into_iter().flat_map(|it| it.leave(net, port, &[])).collect();
            cases.extend(ports.iter().fold(vec![step], emit));
        }
        cases
    }

    /// The transitions that fit once the party has heard what has arrived, by their source.
    fn fitting(&self, net: &Net, party: Party) -> BTreeMap<usize, Vec<usize>> {
        let exchange = &self.exchanges[&party];
        let heard: BTreeSet<_> = exchange.arrived.iter().map(|&port| net.chart.nodes[port].name.clone()).collect();
        let round = if exchange.candidates.is_some() { exchange.round } else { party.first_heard() };
        let mut groups = by_source(net, party, |it| {
            let is_in_turn =
                exchange.candidates.is_some() || round == 0 || it.rounds.first().is_some_and(BTreeSet::is_empty);
            heard.len() == exchange.arrived.len() && is_in_turn && it.rounds.get(round) == Some(&heard)
        });
        if let Some(candidates) = &exchange.candidates {
            groups.values_mut().for_each(|group| group.retain(|candidate| candidates.contains(candidate)));
            groups.retain(|_, group| !group.is_empty());
        }
        groups
    }

    /// Lets one party react to the tokens that have reached it. One that cannot yet may get more from another.
    pub(super) fn react(mut self, net: &Net) -> Vec<Self> {
        let waiting = self.exchanges.iter().filter(|(_, exchange)| !exchange.arrived.is_empty());
        let waiting = waiting.map(|(&party, _)| (party, self.fitting(net, party)));
        let Some((party, fitting)) = waiting.min_by_key(|(_, fitting)| fitting.is_empty()) else { return vec![self] };
        let exchange = self.exchanges.entry(party).or_default();
        exchange.ports.append(&mut exchange.arrived);
        if exchange.is_closed {
            return vec![self];
        }
        let is_first = exchange.candidates.is_none();
        exchange.round = 1 + if is_first { party.first_heard() } else { exchange.round };
        let (contract, state) = net.parties[&party];
        let mut cases = Vec::new();
        for (&source, candidates) in &fitting {
            let mut step = self.clone();
            step.guard.extend(is_first.then(|| net.is_in_state(party, source)));
            step.exchanges.entry(party).or_default().candidates = Some(candidates.clone());
            cases.extend(step.speak(net, party));
        }
        if is_first && net.session_counters.contains_key(&party) {
            cases.extend(self.miss_session(net, party, &Vec::from_iter(fitting.into_keys())));
        } else if fitting.is_empty() || (is_first && fitting.len() < contract.states.len()) {
            let source = self.exchanges[&party].get_source(contract);
            self.guard.push(Expr::all(fitting.keys().map(|&source| state.get().differs(source as i32))));
            cases.push(self.breach(net, party, "", source));
        }
        cases
    }

    /// Lets one party finish its transition.
    pub(super) fn close(mut self, net: &Net) -> Vec<Self> {
        let Some((&party, exchange)) = self.exchanges.iter_mut().find(|(_, it)| !it.is_closed) else {
            return vec![self];
        };
        exchange.is_closed = true;
        let (contract, _) = net.parties[&party];
        let source = exchange.get_source(contract);
        let candidates = exchange.candidates.iter().flatten().map(|&candidate| &contract.transitions[candidate]);
        let (complete, longer): (Vec<_>, Vec<_>) = candidates.partition(|it| it.rounds.len() <= exchange.round);
        if complete.is_empty() {
            let due =
                longer.iter().map(|it| listing(it.rounds[exchange.round].iter().map(|name| format!("\"{name}\""))));
            let due = Vec::from_iter(due.collect::<BTreeSet<_>>()).join(", or ");
            return vec![self.breach(net, party, &due, source)];
        }
        let last = exchange.ports.last().map(|&port| net.chart.nodes[port].partition.clone());
        let finish = |target: usize| {
            let mut step = self.clone();
            step.ended.extend(last.clone().filter(|_| party == Party::Own && target == 0));
            step.move_party(net, party, source, target)
        };
        complete.iter().map(|it| it.target).collect::<BTreeSet<_>>().into_iter().flat_map(finish).collect()
    }

    /// Records that the party's contract is broken, because `due` does not follow or because nothing fits. The step goes
    /// on as if the block had not noticed. For a multi-session block, `session_state` is the state of the session.
    pub(super) fn breach(mut self, net: &Net, party: Party, due: &str, session_state: usize) -> Self {
        let exchange = self.exchanges.entry(party).or_default();
        exchange.is_closed = true;
        let ports = listing(exchange.ports.iter().map(|&port| format!("\"{}\"", net.title(port))));
        let passes = if exchange.ports.len() > 1 { "tokens pass" } else { "a token passes" };
        let lack = if due.is_empty() { String::new() } else { format!(" without {due} in the same step") };
        let elements = exchange.ports.iter().map(|&port| net.chart.nodes[net.chart.host(port)].id.clone()).collect();
        let (contract, state) = net.parties[&party];
        let block = if let Party::Called(node) = party { net.title(node) } else { net.chart.name.clone() };
        // The state variable of a multi-session block stays zero.
        let is_session = net.session_counters.contains_key(&party);
        let state_names = contract.states[if is_session { session_state } else { 0 }..].to_vec();
        self.breaches.push(Breach {
            condition: true.into(),
            is_own: party == Party::Own,
            fault: format!("{passes} {ports}{lack}"),
            contract: Some((block, state, state_names)),
            elements,
        });
        self
    }
}
