//! Tasks, subprocesses, calls and choreography activities, with their loop markers.

use super::reader::{Reader, has_nodes};
use super::xml::{Element, local_name};
use crate::notation::flow::{
    Activity, AdHocCompletion, Kind, Launch, MAX_REPETITIONS, Message, MessageId, Node, NodeId, Ordering, Repetition,
    ScopeId,
};

impl<'a> Reader<'a> {
    /// Reads an activity. The error is an element that is nested too deeply.
    pub fn activity(&mut self, node: NodeId, element: Element<'a>, depth: usize) -> Result<(), Element<'a>> {
        let repetition = read_repetition(element);
        if element.tag() == "choreographyTask" {
            self.choreography_task(node, element, repetition);
            return Ok(());
        }
        let is_call = element.tag().starts_with("call");
        let body = if is_call { self.callee(node, element) } else { self.embedded(node, element, depth)? };
        let receives_first = !element.tag().ends_with("ask") || element.tag() == "receiveTask";
        self.graph[node].kind = Kind::Activity(Activity { body, repetition, receives_first, undoes: None });
        if element.is("triggeredByEvent") {
            self.event_subprocess(node, element, body);
        } else if element.is("isForCompensation") {
            self.reserve_for_compensation(node);
        }
        let read_quantity = |name| element.attribute(name).and_then(|text| text.parse::<u64>().ok()).unwrap_or(1);
        match ["startQuantity", "completionQuantity"].map(|name| u16::try_from(read_quantity(name).max(1))) {
            [Ok(start), Ok(completion)] => {
                self.graph[node].start_quantity = start;
                self.graph[node].completion_quantity = completion;
            }
            _ => self.mark_unsupported(node, "has a startQuantity or completionQuantity above 65535"),
        }
        Ok(())
    }

    fn callee(&mut self, node: NodeId, element: Element) -> Option<ScopeId> {
        let reference = element.attribute("calledElement").or(element.attribute("calledChoreographyRef"))?;
        if self.definitions.get(reference).is_none() {
            self.note(node, format!("calls {reference}, which is not in this file, so it is treated as a task"));
        }
        self.scopes.get(reference)
    }

    fn embedded(&mut self, node: NodeId, element: Element<'a>, depth: usize) -> Result<Option<ScopeId>, Element<'a>> {
        if !has_nodes(element) {
            return Ok(None);
        }
        let body = self.graph.add_scope(element.name());
        self.parents.insert(body, node);
        if element.tag() == "adHocSubProcess" {
            let has_condition = element.child("completionCondition").is_some_and(|it| !it.text().is_empty());
            let completion = match element.flag("cancelRemainingInstances") {
                _ if !has_condition => AdHocCompletion::WhenEmpty,
                Some(false) => AdHocCompletion::WhenIdle,
                _ => AdHocCompletion::Anytime,
            };
            let sequential = element.attribute("ordering") == Some("Sequential");
            self.graph[body].ordering = Ordering::AdHoc { sequential, completion };
        }
        let actor = self.graph[node].actor.clone();
        self.contents(element, body, &actor, depth + 1)?;
        Ok(Some(body))
    }

    fn event_subprocess(&mut self, node: NodeId, element: Element<'a>, body: Option<ScopeId>) {
        self.graph[node].noun = "event subprocess";
        let (Some(body), Some(start)) = (body, element.child("startEvent")) else {
            match body {
                Some(_) => self.report_node_defect(node, "has no start event"),
                None => self.note(node, "has no contents, so it never starts"),
            }
            return self.reserve_for_compensation(node);
        };
        let defines = |tag| self.event_definitions(start).iter().any(|definition| definition.tag() == tag);
        if defines("compensateEventDefinition") {
            let owner = self.parents.get(&self.graph[node].scope).copied();
            self.compensation.handlers.extend(owner.map(|owner| (owner, node)));
            return self.reserve_for_compensation(node);
        }
        let interrupting = start.flag("isInterrupting").unwrap_or(true) || defines("errorEventDefinition");
        self.graph[node].kind = Kind::Handler { body, interrupting };
    }

    /// An exchange cannot repeat or be interrupted by itself, so one that must gets an activity around it.
    fn choreography_task(&mut self, node: NodeId, element: Element<'a>, repetition: Repetition) {
        let mut exchange = node;
        if repetition != Repetition::Once || self.hosts.contains(element.id()) {
            let body = self.graph.add_scope(element.name());
            self.parents.insert(body, node);
            exchange =
                self.add_for(element, Node { scope: body, launch: Launch::Together, ..self.graph[node].clone() });
            self.graph[node].kind = Kind::Activity(Activity { body: Some(body), repetition, ..Activity::default() });
            self.graph[node].auxiliary = true;
        }
        self.graph[exchange].kind = Kind::Exchange(self.legs(exchange, element));
        self.talkers.insert(exchange);
    }

    /// The messages of a choreography task, the initiator's first. A task that lists none has one.
    fn legs(&mut self, node: NodeId, task: Element<'a>) -> Vec<MessageId> {
        let bands: Vec<_> = task.all("participantRef").filter_map(Element::raw_text).map(local_name).collect();
        let initiator = task.attribute("initiatingParticipantRef").map(local_name).or(bands.first().copied());
        let partner = bands.iter().copied().find(|&band| Some(band) != initiator);
        let [initiator, partner] = [initiator, partner].map(|party| self.party(party.unwrap_or_default()));
        let references = task.all("messageFlowRef").filter_map(Element::raw_text);
        let flows: Vec<_> = references.filter_map(|reference| self.definitions.get(reference)).collect();
        let mut legs = Vec::new();
        for (position, flow) in flows.into_iter().enumerate() {
            let source = self.definitions.follow(flow, "sourceRef").filter(|source| source.tag() == "participant");
            let is_reply = source.map_or(position > 0, |source| self.party(source.id()) != initiator);
            legs.push((is_reply, flow.id().to_owned(), self.message_name(flow)));
        }
        if legs.is_empty() {
            legs.push((false, String::new(), String::new()));
        }
        legs.sort_by_key(|(is_reply, ..)| *is_reply);
        let add = |(is_reply, id, name)| {
            let (sender, receiver) = if is_reply { (partner, initiator) } else { (initiator, partner) };
            self.graph.add_message(Message { id, name, source: node, target: node, sender, receiver })
        };
        legs.into_iter().map(add).collect()
    }

    /// The empty scope that stands for a participant of a choreography.
    fn party(&mut self, id: &'a str) -> ScopeId {
        self.scopes.get(id).unwrap_or_else(|| {
            let scope = self.graph.add_scope(self.definitions.get(id).map_or_default(Element::name));
            self.scopes.add(id, scope);
            scope
        })
    }
}

fn read_repetition(element: Element) -> Repetition {
    let parse_count = |text: &str| text.parse::<u32>().ok().filter(|&count| count <= MAX_REPETITIONS);
    if let Some(marker) = element.child("standardLoopCharacteristics") {
        let test_before = marker.is("testBefore");
        let maximum = marker.attribute("loopMaximum").and_then(parse_count);
        return Repetition::Loop { test_before, maximum: maximum.map(|maximum| maximum.max(u32::from(!test_before))) };
    }
    let instances = |count: Option<u32>, sequential, enough| Repetition::Instances {
        minimum: count.unwrap_or(0),
        maximum: count,
        sequential,
        enough,
    };
    if let Some(marker) = element.child("multiInstanceLoopCharacteristics") {
        let text = |tag| marker.child(tag).map(Element::text).filter(|text| !text.is_empty());
        let count = text("loopCardinality").and_then(|it| parse_count(it.trim_matches(['=', '$', '#', '{', '}', ' '])));
        return instances(count, marker.is("isSequential"), text("completionCondition"));
    }
    match element.attribute("loopType") {
        Some("Standard") => Repetition::Loop { test_before: false, maximum: None },
        Some("MultiInstanceSequential") => instances(None, true, None),
        Some("MultiInstanceParallel") => instances(None, false, None),
        _ => Repetition::Once,
    }
}
