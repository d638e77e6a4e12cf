//! Signals and exceptions, which connect nodes anywhere in an activity and in those that it calls.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Translation;
use crate::notation::flow::{self, Escape, Launch, Message, MessageId, NodeId, ScopeId, Splitting, Storage, Trigger};
use crate::notation::uml::activity::chart::{Event, Kind};

/// The nodes that send, accept, raise and catch.
#[derive(Default)]
pub(super) struct Events<'a> {
    senders: FxHashMap<&'a str, Vec<NodeId>>,
    accepters: Vec<(NodeId, &'a [Event])>,
    /// The accept event actions that no edge leads to.
    pub unprompted: Vec<NodeId>,
    /// For each raise exception action, its type and the supertypes of that.
    pub raised: Vec<&'a [String]>,
    /// The handlers, with the types that they catch.
    pub catchers: Vec<(NodeId, &'a [String])>,
}

impl<'a> Events<'a> {
    pub fn note(&mut self, node: NodeId, kind: &'a Kind) {
        match kind {
            Kind::Send(signal) => self.senders.entry(signal).or_default().push(node),
            Kind::Accept(events) => self.accepters.push((node, events)),
            _ => {}
        }
    }
}

impl Translation<'_> {
    /// Gives each node its triggers, and says whether the activity accepts a signal of its own.
    pub(super) fn connect_events(&mut self, process: ScopeId) -> bool {
        let events = std::mem::take(&mut self.events);
        let mut messages: FxHashMap<&str, MessageId> = FxHashMap::default();
        for &(node, awaited) in &events.accepters {
            for event in awaited {
                let graph = &mut self.graph;
                let trigger = match event {
                    Event::Signal(name) if events.senders.contains_key(name.as_str()) => {
                        Trigger::Message(*messages.entry(name).or_insert_with(|| {
                            let (senders, id) = (&events.senders[name.as_str()], format!("{name} in flight"));
                            let (source, sender, receiver) = (senders[0], process, process);
                            let message = Message { id, name: name.clone(), source, target: node, sender, receiver };
                            let message = graph.add_message(message);
                            senders.iter().for_each(|&sender| graph[sender].sends.push(message));
                            message
                        }))
                    }
                    Event::Time => Trigger::Outside(format!("{} expires", graph.introduce(node))),
                    _ => Trigger::Outside(format!("the event for {} comes from outside", graph.mention(node))),
                };
                graph[node].triggers.push(trigger);
            }
        }
        let regions = self.graph.regions.iter().zip(0..);
        let regions: FxHashMap<_, _> =
            regions.flat_map(|(it, at)| it.members.iter().map(move |&node| (node, at))).collect();
        events.unprompted.iter().for_each(|&node| self.keep_listening(node, regions.get(&node).copied()));
        for &(catcher, types) in &events.catchers {
            let is_caught = |raised: &&&[String]| raised.is_empty() || raised.iter().any(|it| types.contains(it));
            let mut codes: BTreeSet<_> =
                events.raised.iter().filter(is_caught).map(|raised| raised.first().cloned()).collect();
            if types.is_empty() || codes.contains(&None) {
                codes = BTreeSet::from([None]);
            } else if codes.is_empty() {
                codes.insert(types.first().cloned());
            }
            self.graph[catcher].triggers = codes.into_iter().map(|code| Trigger::Escape(Escape::Error, code)).collect();
        }
        !messages.is_empty()
    }

    /// An accept event action that no edge leads to stays enabled: while its region holds a token, if it is in one.
    /// Each event from outside that does not interrupt the region starts a run of its own.
    fn keep_listening(&mut self, node: NodeId, region: Option<usize>) {
        let graph = &mut self.graph;
        let interrupts =
            |region: usize| graph[node].outgoing.iter().any(|it| graph.regions[region].interrupting.contains(it));
        let is_listener =
            graph[node].receives().count() < graph[node].triggers.len() && !region.is_some_and(interrupts);
        let this = &graph[node];
        let mut permit = flow::Node::new(&this.id, "wait", this.scope, flow::Kind::Passage);
        (permit.auxiliary, permit.launch, permit.splitting) = (true, Launch::Together, Splitting::Race);
        permit.storage = Some(Storage::Store);
        let permit = graph.add_node(permit);
        graph[node].is_listener = is_listener;
        // Outside a region, its own token keeps the activity from ending before the first event.
        if !is_listener || region.is_some() {
            graph[node].launch = Launch::No;
        }
        graph.link(permit, node);
        region.into_iter().for_each(|region| graph.regions[region].listeners.push(node));
    }
}
