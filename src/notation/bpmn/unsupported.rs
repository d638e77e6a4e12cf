//! Constructs that the token game models only in some uses. In the others, reaching one makes a check incomplete.

use super::reader::Reader;
use crate::notation::flow::{Joining, NodeId, Trigger};

impl Reader<'_> {
    /// Needs the sequence flows and the message flows.
    pub fn find_unsupported_nodes(&mut self) {
        for node in self.graph.nodes() {
            let element = self.elements[node.index()];
            if element.tag() == "complexGateway" && self.graph[node].incoming.len() > 1 {
                // Its condition may hold as soon as any token arrives.
                self.graph[node].joining = Joining::Any;
                self.mark_unsupported(node, "joins flows by a condition that cannot be evaluated");
            }
            if element.attribute("eventGatewayType") == Some("Parallel")
                && self.graph[node].incoming.is_empty()
                && self.graph.targets(node).any(|event| self.graph[event].receives().next().is_some())
            {
                self.mark_unsupported(node, "starts an instance on any of several messages, which is not modelled");
            }
            if element.is("parallelMultiple") && self.event_definitions(element).len() > 1 {
                self.combine_triggers(node);
            }
            if self.graph[node].start_quantity > 1 && self.graph.races(node) {
                self.mark_unsupported(node, "has a startQuantity after an event-based gateway, which is not modelled");
            }
            let marker = element.child("multiInstanceLoopCharacteristics");
            let throws_events = marker.is_some_and(|marker| match marker.attribute("behavior") {
                Some("None") => marker.attribute("noneBehaviorEventRef").is_some(),
                Some("One") => marker.attribute("oneBehaviorEventRef").is_some(),
                Some("Complex") => marker.child("complexBehaviorDefinition").is_some(),
                _ => false,
            });
            if throws_events {
                self.mark_unsupported(node, "throws events as its instances complete, which is not modelled");
            }
        }
    }

    /// Makes an event wait for all its triggers. Those from outside come at any time, so they need no waiting for.
    fn combine_triggers(&mut self, event: NodeId) {
        let triggers = &self.graph[event].triggers;
        let is_modelled = |trigger: &Trigger| !matches!(trigger, Trigger::Outside(_) | Trigger::Timer { .. });
        let is_timer = |trigger: &Trigger| matches!(trigger, Trigger::Timer { .. });
        match (triggers.iter().filter(|it| is_modelled(it)).count(), triggers.iter().filter(|it| is_timer(it)).count())
        {
            (0, 0) => {}
            (0, 1) => self.graph[event].triggers.retain(is_timer),
            (1, timer_count) if timer_count == 0 || self.graph.host(event).is_none() => {
                self.graph[event].triggers.retain(is_modelled);
            }
            _ => self.mark_unsupported(event, "waits for several modelled triggers at once, which is not modelled"),
        }
    }
}
