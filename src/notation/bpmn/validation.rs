//! Where the standard allows start and boundary events.

use super::reader::Reader;
use super::xml::Element;
use crate::notation::flow::{Kind, NodeId};

impl<'a> Reader<'a> {
    /// Reports each start and boundary event that stands where it may not.
    pub fn check_event_positions(&mut self) {
        for node in self.graph.nodes() {
            let element = self.elements[node.index()];
            let defect = match element.tag() {
                "startEvent" => self.find_start_defect(node, element),
                "boundaryEvent" => self.find_boundary_defect(node, element),
                _ => None,
            };
            if let Some(predicate) = defect {
                self.report_node_defect(node, predicate);
            }
        }
    }

    /// The kinds of the event's definitions, such as `timer`.
    fn list_trigger_kinds(&self, event: Element<'a>) -> Vec<&'a str> {
        self.event_definitions(event).into_iter().map(|it| it.tag().trim_end_matches("EventDefinition")).collect()
    }

    fn find_start_defect(&self, start: NodeId, element: Element<'a>) -> Option<String> {
        let kinds = self.list_trigger_kinds(element);
        let parent = self.parents.get(&self.graph[start].scope).map(|parent| self.elements[parent.index()]);
        if parent.is_some_and(|parent| parent.tag() == "adHocSubProcess" && !parent.is("triggeredByEvent")) {
            return Some("is in an ad hoc subprocess, which may have no start events".into());
        }
        let in_event_subprocess = parent.is_some_and(|parent| parent.is("triggeredByEvent"));
        let is_allowed = |kind: &&str| match *kind {
            "message" | "timer" | "conditional" | "signal" => parent.is_none() || in_event_subprocess,
            "error" | "escalation" | "compensate" => in_event_subprocess,
            _ => false,
        };
        if let Some(kind) = kinds.iter().find(|kind| !is_allowed(kind)) {
            let container = match parent {
                None => "a process",
                Some(_) if in_event_subprocess => "an event subprocess",
                Some(_) => "an ordinary subprocess",
            };
            return Some(format!("has a trigger of the type {kind}, which cannot start {container}"));
        }
        let is_non_interrupting = element.flag("isInterrupting") == Some(false);
        match in_event_subprocess {
            true if kinds.is_empty() => Some("has no trigger, which an event subprocess needs".into()),
            true if is_non_interrupting && kinds.contains(&"error") => Some(MUST_INTERRUPT.into()),
            _ => None,
        }
    }

    fn find_boundary_defect(&self, event: NodeId, element: Element<'a>) -> Option<String> {
        let kinds = self.list_trigger_kinds(element);
        let host = self.graph.host(event)?;
        if let Some(kind) = kinds.iter().find(|kind| matches!(**kind, "link" | "terminate")) {
            Some(format!("has a trigger of the type {kind}, which no boundary event may have"))
        } else if matches!(self.graph[host].kind, Kind::Handler { .. }) && !self.has_engine_extensions {
            Some("is attached to an event subprocess, which may have no boundary events".into())
        } else if kinds.contains(&"cancel") && !matches!(self.graph[host].noun, "transaction" | "choreography task") {
            Some("catches a cancellation, but is not attached to a transaction".into())
        } else if element.flag("cancelActivity") == Some(false) && kinds.contains(&"error") {
            Some(MUST_INTERRUPT.into())
        } else if element.flag("cancelActivity") == Some(false) && kinds.contains(&"cancel") {
            Some("catches a cancellation, so it must interrupt".into())
        } else {
            None
        }
    }
}

const MUST_INTERRUPT: &str = "catches an error, so it must interrupt";
