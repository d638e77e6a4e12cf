//! Runs that cannot finish, and messages that are left when they do.

use rustc_hash::FxHashSet;

use super::blame::{Awaited, Reason};
use super::{EXAMINED, EXPLAINED, Story, Storyteller};
use crate::model::Trace;
use crate::notation::Network;
use crate::notation::flow::places::{Role, Site};
use crate::notation::flow::shape::closure;
use crate::notation::flow::{Joining, MessageId, NodeId, Splitting, Trigger};
use crate::notation::wording::listing;

/// One thing that a stuck node lacks.
struct Need {
    /// What the node does, after "it".
    clause: String,
    elements: Vec<String>,
    /// It lacks this only because another node is stuck.
    is_consequence: bool,
}

impl Storyteller {
    pub(super) fn unfinished(&self, trace: &Trace, story: &mut Story) {
        let round = trace.loop_start().unwrap_or(trace.steps().len())..trace.steps().len();
        let mut moving: Vec<_> =
            round.flat_map(|position| self.deeds_at(trace, position)).map(|deed| deed.site.1).collect();
        let mut sites = self.waiting(trace.last_state());
        sites.retain(|(_, node)| !moving.contains(node));
        let stuck: Vec<_> = sites.iter().map(|site| site.1).collect();
        if !moving.is_empty() {
            let mut seen = FxHashSet::default();
            moving.retain(|&node| seen.insert(node));
            return self.endless(&moving, story);
        }
        let waits: Vec<_> = sites.iter().take(EXAMINED).map(|&site| (site, self.needs(trace, site, &stuck))).collect();
        let is_root = |needs: &[Need]| needs.iter().any(|need| !need.is_consequence);
        let has_roots = waits.iter().any(|(_, needs)| is_root(needs));
        for ((run, node), needs) in waits.iter().filter(|(_, needs)| !has_roots || is_root(needs)).take(EXPLAINED) {
            let process = &self.graph[self.places.run(self.places.run(*run).process).scope].name;
            let who = if self.processes().len() > 1 && !process.is_empty() {
                format!("\"{process}\"")
            } else {
                self.graph.dialect.whole().into()
            };
            story.say(format!("{who} gets stuck at {}", self.graph.introduce(*node)));
            story.blame(&self.graph[*node].id);
            let mut needs: Vec<_> = needs.iter().collect();
            needs.sort_by_key(|need| need.is_consequence);
            let needs_one = self.graph[*node].joining == Joining::Any && self.graph[*node].sends.is_empty();
            for (position, need) in needs.into_iter().take(EXPLAINED).enumerate() {
                let subject = if needs_one && position > 0 { "Or it" } else { "It" };
                story.say(format!("{subject} {}", need.clause));
                need.elements.iter().for_each(|element| story.blame(element));
            }
        }
    }

    /// The nodes at which tokens wait. An activity whose body has tokens is left to those.
    fn waiting(&self, state: &[i32]) -> Vec<Site> {
        let graph = &*self.graph;
        let mut sites = Vec::new();
        for place in self.occupied(state) {
            match place.role {
                Role::Flow(flow) => sites.push((place.run, graph[flow].target)),
                Role::At(node) => sites.push((place.run, node)),
                Role::Ready => {
                    sites.extend(graph.launched(self.places.run(place.run).scope).map(|node| (place.run, node)))
                }
                Role::Running(node) => {
                    let activations = self.places.sites[&(place.run, node)].activations.iter();
                    let bodies =
                        activations.filter(|stay| stay.active == place.variable).flat_map(|stay| &stay.working);
                    let mut tokens =
                        bodies.filter_map(|(_, body)| *body).flat_map(|body| &self.places.run(body).tokens);
                    sites.extend(tokens.all(|token| state[token.index()] == 0).then_some((place.run, node)));
                }
                _ => {}
            }
        }
        let mut seen = FxHashSet::default();
        sites.retain(|site| seen.insert(site.1));
        sites
    }

    fn needs(&self, trace: &Trace, (run, node): Site, stuck: &[NodeId]) -> Vec<Need> {
        let (graph, this, state) = (&*self.graph, &self.graph[node], trace.last_state());
        let is_empty = |flow: &&_| state[self.places.flows[&(run, **flow)].index()] == 0;
        let is_past_join =
            this.splitting == Splitting::Race && this.outgoing.first().is_some_and(|flow| !is_empty(&flow));
        let joins = this.joining != Joining::Any && this.incoming.len() > 1 && !is_past_join;
        let mut needs = Vec::new();
        let gathered = self.places.sites[&(run, node)].gathered.map(|gathered| state[gathered.index()]);
        if let Some(count) = gathered.filter(|&count| count > 0 && count < this.start_quantity.into()) {
            let clause = format!("needs {} tokens to start, and gets only {count}", this.start_quantity);
            needs.push(Need { clause, elements: Vec::new(), is_consequence: false });
        }
        for &flow in this.incoming.iter().filter(|_| joins).filter(is_empty).take(EXAMINED) {
            let source = graph[flow].source;
            let reason = self.reason(trace, Awaited { node: source, flow: Some(flow), waiter: Some(node) }, stuck);
            if this.joining == Joining::All || matches!(reason, Reason::HeldUp(_)) {
                let (what, verb) = match graph[source].is_work() && graph[source].outgoing.len() == 1 {
                    true => (graph.mention(source), "happen"),
                    false => (format!("a token from {}", graph.mention(source)), "come"),
                };
                needs.push(self.need(format!("waits for {what}"), verb, reason, &graph[flow].id));
            }
        }
        let listeners: Vec<_> = if is_past_join { graph.targets(node).collect() } else { vec![node] };
        for trigger in listeners.into_iter().flat_map(|listener| &graph[listener].triggers).take(EXAMINED) {
            match trigger {
                &Trigger::Message(message) => needs.push(self.missing_message(trace, message, node, stuck)),
                Trigger::Signal(_) => needs.extend(self.missing_signal(trace, trigger, node, stuck)),
                Trigger::Outside(_) | Trigger::Timer { .. } | Trigger::Escape(..) => {}
            }
        }
        if self.network == Network::Rendezvous {
            for &message in this.sends.iter().take(EXAMINED) {
                let target = graph[message].target;
                let reason = self.reason(trace, Awaited { node: target, flow: None, waiter: Some(node) }, stuck);
                let start = format!("must hand {} to {}", graph.name_message(message), graph.mention(target));
                needs.push(self.need(start, "happen", reason, &graph[message].id));
            }
        }
        needs
    }

    fn need(&self, start: String, verb: &str, reason: Reason, element: &str) -> Need {
        let graph = &*self.graph;
        let mut elements = vec![element.to_owned()];
        let is_consequence = matches!(reason, Reason::HeldUp(_));
        let end = match reason {
            Reason::RuledOut(clause, culprit) => {
                elements.push(graph[culprit].id.clone());
                format!(", which cannot {verb} once {clause}")
            }
            Reason::HeldUp(other) => format!(", which cannot {verb} while {} waits too", graph.mention(other)),
            Reason::ComesLater => format!(", which can {verb} only after it"),
            Reason::Unreachable => format!(", which cannot {verb} because no flow leads there from a start"),
            Reason::Spent => format!(", which is used up and does not {verb} again"),
            Reason::Unknown => format!(", which cannot {verb} any more"),
        };
        Need { clause: start + &end, elements, is_consequence }
    }

    fn missing_message(&self, trace: &Trace, message: MessageId, waiter: NodeId, stuck: &[NodeId]) -> Need {
        let graph = &*self.graph;
        let (source, id) = (graph[message].source, &graph[message].id);
        let start = format!("waits for {} from {}", graph.name_message(message), graph.mention(source));
        if let Some(ahead) = self.ahead_of(message, trace.last_state()) {
            let clause = format!("{start}, which is queued behind {}", graph.mention_message(ahead));
            return Need { clause, elements: vec![id.clone(), graph[ahead].id.clone()], is_consequence: false };
        }
        self.need(
            start,
            "come",
            self.reason(trace, Awaited { node: source, flow: None, waiter: Some(waiter) }, stuck),
            id,
        )
    }

    /// The message at the front of the queue in which `message` waits.
    fn ahead_of(&self, message: MessageId, state: &[i32]) -> Option<MessageId> {
        let front = self.queues.get(&message)?.items.element(0)?;
        let ahead = self.graph.messages().nth(usize::try_from(state[front.index()] - 1).ok()?)?;
        (ahead != message && state[self.places.messages[&message].index()] > 0).then_some(ahead)
    }

    fn missing_signal(&self, trace: &Trace, trigger: &Trigger, waiter: NodeId, stuck: &[NodeId]) -> Option<Need> {
        let graph = &*self.graph;
        let throwers: Vec<_> =
            graph.nodes().filter(|&node| graph[node].throws.iter().any(|throw| trigger.hears(throw))).collect();
        let early = throwers.iter().copied().find(|&thrower| self.count_starts(trace, thrower) > 0);
        let thrower = early.or(throwers.first().copied())?;
        let (start, id) = (format!("waits for the signal from {}", graph.mention(thrower)), &graph[thrower].id);
        if early.is_some() {
            let clause = format!("{start}, which came too early and was lost");
            return Some(Need { clause, elements: vec![id.clone()], is_consequence: false });
        }
        Some(self.need(
            start,
            "come",
            self.reason(trace, Awaited { node: thrower, flow: None, waiter: Some(waiter) }, stuck),
            id,
        ))
    }

    fn endless(&self, moving: &[NodeId], story: &mut Story) {
        let graph = &*self.graph;
        let onward = closure(moving.iter().copied(), |node| graph.successors(node));
        let is_work = |node: &&NodeId| graph[**node].is_work() && !graph[**node].name.is_empty();
        let named: Vec<_> = moving.iter().filter(is_work).collect();
        let shown = if named.is_empty() { moving.iter().collect() } else { named };
        let through = listing(shown.into_iter().map(|&node| graph.mention(node)));
        moving.iter().for_each(|&node| story.blame(&graph[node].id));
        let returns = closure(moving.iter().copied(), |node| graph.predecessors(node));
        let leads_back = |node: NodeId| graph.targets(node).any(|next| returns.contains(&next));
        let forks = |&&node: &&NodeId| {
            graph[node].splitting == Splitting::All && graph[node].outgoing.len() > 1 && leads_back(node)
        };
        if onward.iter().all(|node| returns.contains(node)) {
            story.say(format!("the loop through {through} has no exit, so {} never ends", graph.dialect.whole()));
        } else if let Some(&fork) = moving.iter().find(forks) {
            story.say(format!("the loop through {through} never ends"));
            story.say(format!("{} sends a token back into it on every round", graph.introduce(fork)));
        } else {
            story.say(format!(
                "the loop through {through} can go on for ever, and no way out of it lets every token finish"
            ));
        }
    }

    pub(super) fn stranded(&self, trace: &Trace, story: &mut Story) {
        let (graph, state) = (&*self.graph, trace.last_state());
        let left = self.occupied(state).filter_map(|place| match place.role {
            Role::Message(message) if self.places.is_owed(graph, message) => Some(message),
            _ => None,
        });
        for message in left.take(EXPLAINED) {
            story.say(format!("{} is still undelivered when the run ends", graph.mention_message(message)));
            story.blame(&graph[message].id);
            let target = graph[message].target;
            let name = graph.introduce(target);
            match (
                self.ahead_of(message, state),
                self.reason(trace, Awaited { node: target, flow: None, waiter: None }, &[]),
            ) {
                (_, Reason::RuledOut(clause, culprit)) => {
                    story.say(format!("{name} cannot happen once {clause}"));
                    story.blame(&graph[culprit].id);
                }
                (_, Reason::Spent) => story.say(format!("{name} receives fewer messages than are sent to it")),
                (_, Reason::Unreachable) => story.say(format!("no flow leads to {name} from a start")),
                (Some(ahead), _) => story.say(format!("it is queued behind {}", graph.mention_message(ahead))),
                _ => {}
            }
        }
    }
}
