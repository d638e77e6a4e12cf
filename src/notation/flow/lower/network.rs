//! Gives sending and receiving their meaning, and so turns actions into rules.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::moves::{Move, has};
use super::{Action, Actions, Game};
use crate::model::{Cutoff, Expr, ModelBuilder, Node, Queue, Rule, RuleId, Statement, VarId};
use crate::notation::Network;
use crate::notation::flow::narrator::Deed;
use crate::notation::flow::{FlowError, Kind, Launch, MessageId};

/// A queue holds at most this many times the token bound, however many flows share it.
const MAX_QUEUE_FACTOR: usize = 8;
/// The most groups that are tried for one sender under rendezvous.
const MAX_ATTEMPTS: usize = 100_000;

/// What the rules mean.
#[derive(Default)]
pub(super) struct Wiring {
    /// For each rule, the nodes that take part in it.
    pub deeds: Vec<(RuleId, Vec<Deed>)>,
    /// The queue of each message that shares one with others. An entry is a message's index plus one.
    pub queues: FxHashMap<MessageId, Queue>,
    /// For each message that starts a process, the condition that it is next in line.
    pub startable: Vec<Expr>,
    /// The conjuncts and statements that the abstraction adds to each rule that it changes.
    pub abstract_patches: Vec<(RuleId, Vec<Expr>, Vec<Statement>)>,
}

pub(super) fn wire(game: &Game, mut actions: Actions, builder: &mut ModelBuilder) -> Result<Wiring, FlowError> {
    std::mem::take(&mut actions.cutoffs).into_iter().for_each(|cutoff| builder.cutoff(cutoff));
    let list = std::mem::take(&mut actions.list);
    let mut wiring = Wiring { queues: queues(game, builder), ..Wiring::default() };
    if game.options.network == Network::Rendezvous {
        let meetings = Meetings::new(game, &list);
        for action in list.iter().filter(|action| !meetings.is_passive(action)) {
            meetings.complete(action, &mut |parties| {
                parties.iter().try_for_each(|party| actions.charge(party.deed.site.1, &party.body))?;
                let body = parties.iter().fold(Move::default(), |all, party| all.and(&party.body));
                wiring.add(game, parties, body, builder);
                Ok(())
            })?;
        }
        return Ok(wiring);
    }
    for mut action in list {
        let optional = std::mem::take(&mut action.body.optional);
        let mut body = std::mem::replace(&mut action.body, Move { optional, ..Move::default() });
        if let Some(message) = body.receives {
            let receipt = wiring.receipt(game, message);
            let (run, node) = action.deed.site;
            if game.places.run(run).owner.is_none() && game.graph[node].launch == Launch::Alternative {
                wiring.startable.push(Expr::all(receipt.guard.clone()));
            }
            actions.charge(node, &receipt)?;
            body = body.and(&receipt);
        }
        for message in std::mem::take(&mut body.sends) {
            body.effect.push(game.places.messages[&message].increase(1));
            body.effect.extend(wiring.queues.get(&message).into_iter().flat_map(|queue| queue.push(entry(message))));
        }
        wiring.add(game, &[&action], body, builder);
    }
    Ok(wiring)
}

fn entry(message: MessageId) -> i32 {
    message.index() as i32 + 1
}

fn queues(game: &Game, builder: &mut ModelBuilder) -> FxHashMap<MessageId, Queue> {
    let graph = game.graph;
    let mut channels: BTreeMap<_, BTreeSet<MessageId>> = BTreeMap::new();
    for &message in game.places.messages.keys() {
        let channel = match game.options.network {
            Network::Bag | Network::Rendezvous => continue,
            Network::FifoPair => (Some(graph[message].sender), Some(graph[message].receiver)),
            Network::FifoInbox => (None, Some(graph[message].receiver)),
            Network::FifoGlobal => (None, None),
        };
        channels.entry(channel).or_default().insert(message);
    }
    let mut queues = FxHashMap::default();
    for ((_, receiver), messages) in channels.into_iter().filter(|(_, messages)| messages.len() > 1) {
        let name = receiver.map_or("the queue".into(), |receiver| format!("the queue to \"{}\"", graph[receiver].name));
        let burst = messages.iter().map(|&message| graph[graph[message].source].sends.len()).fold(1, usize::max);
        let capacity = messages.len().min(MAX_QUEUE_FACTOR) * usize::from(game.options.token_bound) + burst;
        let capacity = u16::try_from(capacity).unwrap_or(u16::MAX);
        let queue = builder.queue(&name, 0..=graph.messages().len() as i32, capacity);
        if messages.len() > MAX_QUEUE_FACTOR || capacity == u16::MAX {
            let most = i32::from(capacity) - burst as i32;
            builder.cutoff(Cutoff {
                condition: queue.length.get().above(most),
                cause: format!("more than {most} messages gather in {name}; raise the limit with --token-bound"),
                element: messages.first().map(|&message| graph[message].id.clone()).unwrap_or_default(),
            });
        }
        queues.extend(messages.into_iter().map(|message| (message, queue)));
    }
    queues
}

impl Wiring {
    fn receipt(&self, game: &Game, message: MessageId) -> Move {
        let in_flight = game.places.messages[&message];
        match self.queues.get(&message) {
            Some(queue) => Move::when([has(in_flight), queue.front().equals(entry(message))])
                .then([in_flight.increase(-1)])
                .then(queue.pop()),
            None => Move::take(in_flight),
        }
    }

    fn add(&mut self, game: &Game, parties: &[&Action], body: Move, builder: &mut ModelBuilder) {
        let labels: Vec<_> = parties.iter().map(|party| party.label.as_str()).collect();
        let mut rule = Rule {
            element: game.graph[parties[0].deed.site.1].id.clone(),
            actor: parties[0].actor.clone(),
            assumption: (!body.assumptions.is_empty()).then(|| body.assumptions.join(" and ")),
            fairness_group: Some(self.deeds.len() as u32),
            effect: body.effect,
            ..Rule::new(labels.join(" + "))
        };
        for conjunct in body.guard.into_iter().filter(|conjunct| conjunct.as_const().is_none_or(|value| value == 0)) {
            rule = rule.when(conjunct);
        }
        rule.guard.sort_by_key(|conjunct| !matches!(conjunct.node(), Node::Binary(..)));
        parties.iter().for_each(|party| choose(&mut rule, &party.body.optional));
        let rule = builder.rule(rule);
        if !body.abstract_guard.is_empty() || !body.abstract_effect.is_empty() {
            self.abstract_patches.push((rule, body.abstract_guard, body.abstract_effect));
        }
        self.deeds.push((rule, parties.iter().map(|party| party.deed).collect()));
    }
}

/// Lets `rule` give a token to any of `flows`, and to at least one.
fn choose(rule: &mut Rule, flows: &[(String, Statement)]) {
    let choices = rule.choices.len()..rule.choices.len() + flows.len();
    for (choice, (answer, give)) in choices.clone().zip(flows) {
        rule.choices.push(vec![String::new(), answer.clone()]);
        rule.effect.push(Statement::when(Expr::choice(choice), [give.clone()]));
    }
    if !flows.is_empty() {
        rule.guard.push(Expr::any(choices.map(Expr::choice)));
    }
}

/// Finds the groups of actions that take one step together under rendezvous.
struct Meetings<'a> {
    game: &'a Game<'a>,
    receivers: FxHashMap<MessageId, Vec<&'a Action>>,
}

impl<'a> Meetings<'a> {
    fn new(game: &'a Game<'a>, actions: &'a [Action]) -> Self {
        let mut receivers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for action in actions {
            action.body.receives.into_iter().for_each(|message| receivers.entry(message).or_default().push(action));
        }
        Self { game, receivers }
    }

    /// Whether the action happens only as part of a sender's step. An exchange is its own sender.
    fn is_passive(&self, action: &Action) -> bool {
        action.body.receives.is_some() && !matches!(self.game.graph[action.deed.site.1].kind, Kind::Exchange(_))
    }

    /// Calls `found` with each group in which `sender`'s messages, and those of its receivers, are all received.
    fn complete(
        &self,
        sender: &'a Action,
        found: &mut impl FnMut(&[&Action]) -> Result<(), FlowError>,
    ) -> Result<(), FlowError> {
        let mut open = vec![(vec![sender], self.written(sender))];
        for _ in 0..MAX_ATTEMPTS {
            let Some((parties, touched)) = open.pop() else { return Ok(()) };
            let Some(message) = parties.iter().flat_map(|party| &party.body.sends).nth(parties.len() - 1) else {
                found(&parties)?;
                continue;
            };
            for &receiver in self.receivers.get(message).into_iter().flatten().rev() {
                // Two receivers that need the same token, or of which one interrupts the other, cannot both fire.
                let writes = self.written(receiver);
                if writes.is_disjoint(&touched) && parties.iter().all(|party| party.deed.site != receiver.deed.site) {
                    open.push(([parties.as_slice(), &[receiver]].concat(), &touched | &writes));
                }
            }
        }
        Err(FlowError::TooLarge(self.game.graph.introduce(sender.deed.site.1)))
    }

    /// The tokens that the action may move, and the counters that it changes whatever the state.
    fn written(&self, action: &Action) -> BTreeSet<VarId> {
        let writes = |statements: Vec<Statement>| Rule::default().then(statements).writes();
        let (certain, conditional) =
            action.body.effect.iter().cloned().partition(|statement| matches!(statement, Statement::Assign(..)));
        let is_token = |variable: &VarId| self.game.places.all[variable.index()].role.is_token();
        writes(conditional).into_iter().filter(is_token).chain(writes(certain)).collect()
    }
}
