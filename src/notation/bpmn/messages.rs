//! Message flows between pools, and the environment that stands in for whatever is not modelled.

use rustc_hash::FxHashSet;

use super::reader::Reader;
use super::xml::Element;
use crate::notation::flow::{Kind, Message, NodeId, ScopeId, Trigger};

/// Where a message flow starts or ends.
#[derive(Clone, Copy)]
enum End<'a> {
    Node(NodeId),
    /// A pool or a process as a whole.
    Pool(Element<'a>),
}

impl<'a> Reader<'a> {
    /// Adds the message flows of every collaboration, and lets the environment send what nothing else does.
    pub fn exchange_messages(&mut self, root: Element<'a>) {
        let mut addressed = FxHashSet::default();
        for collaboration in root.all("collaboration") {
            self.associations.extend(collaboration.all("association"));
            for flow in collaboration.all("messageFlow") {
                match (self.end(flow, "sourceRef"), self.end(flow, "targetRef")) {
                    (Some(source), Some(target)) => addressed.extend(self.message_flow(flow, source, target)),
                    _ => {
                        let pools = collaboration.all("participant");
                        let scopes = pools.filter_map(|pool| self.scopes.follow(pool, "processRef")).collect();
                        self.report_defect(flow, scopes, format!("the message flow {} lacks an end", flow.id()));
                    }
                }
            }
        }
        for node in self.graph.nodes().filter(|node| !addressed.contains(node)) {
            let element = self.elements[node.index()];
            let expects = element.tag() == "receiveTask"
                || (can_catch(element) && self.definition(element, "messageEventDefinition").is_some());
            if expects {
                self.graph[node].triggers.push(Trigger::Outside("the environment sends a message".into()));
            }
        }
    }

    fn end(&self, flow: Element, attribute: &str) -> Option<End<'a>> {
        let is_pool = |element: &Element| matches!(element.tag(), "participant" | "process");
        let pool = || self.definitions.follow(flow, attribute).filter(is_pool).map(End::Pool);
        self.nodes.follow(flow, attribute).map(End::Node).or_else(pool)
    }

    fn is_modelled(&self, pool: Element) -> bool {
        self.scopes
            .get(pool.attribute("processRef").unwrap_or(pool.id()))
            .is_some_and(|scope| !self.graph[scope].nodes.is_empty())
    }

    /// Adds one message flow, and gives the node that waits for it.
    fn message_flow(&mut self, flow: Element<'a>, source: End<'a>, target: End<'a>) -> Option<NodeId> {
        let name = self.message_name(flow);
        for (end, other) in [(source, target), (target, source)] {
            match (end, other) {
                (End::Node(node), _) => _ = self.talkers.insert(node),
                (End::Pool(pool), End::Node(node)) if self.is_modelled(pool) => {
                    let pool = pool.name();
                    self.note(node, format!("has a message flow that ends on the border of \"{pool}\", which is treated as the environment"));
                }
                _ => {}
            }
        }
        let End::Node(target) = target else { return None };
        let target = self.receiver(target)?;
        let trigger = match source {
            End::Node(source) => {
                let (sender, receiver) = (self.process_of(source), self.process_of(target));
                let message =
                    self.graph.add_message(Message { id: flow.id().into(), name, source, target, sender, receiver });
                self.graph[source].sends.push(message);
                Trigger::Message(message)
            }
            End::Pool(pool) => {
                let quoted = |name: String, otherwise: &str| {
                    if name.is_empty() { otherwise.into() } else { format!("\"{name}\"") }
                };
                Trigger::Outside(format!(
                    "{} sends {}",
                    quoted(pool.name(), "the environment"),
                    quoted(name, "a message")
                ))
            }
        };
        self.graph[target].triggers.push(trigger);
        Some(target)
    }

    /// The node that takes a message addressed to `target`.
    fn receiver(&mut self, target: NodeId) -> Option<NodeId> {
        let element = self.elements[target.index()];
        match self.graph[target].kind {
            Kind::Handler { body, .. } => {
                self.graph[body].nodes.iter().copied().find(|node| self.elements[node.index()].tag() == "startEvent")
            }
            Kind::Activity(_) => Some(target),
            _ if can_catch(element) => Some(target),
            _ => {
                self.report_node_defect(target, "has a message flow into it, but cannot wait for a message");
                None
            }
        }
    }

    /// The name of a message flow, or else that of its message.
    pub fn message_name(&self, flow: Element) -> String {
        let message = self.definitions.follow(flow, "messageRef");
        Some(flow.name()).filter(|name| !name.is_empty()).or(message.map(Element::name)).unwrap_or_default()
    }

    /// The process that the node is drawn in.
    pub fn process_of(&self, node: NodeId) -> ScopeId {
        let mut scope = self.graph[node].scope;
        while let Some(&parent) = self.parents.get(&scope) {
            scope = self.graph[parent].scope;
        }
        scope
    }
}

fn can_catch(element: Element) -> bool {
    matches!(element.tag(), "startEvent" | "intermediateCatchEvent" | "boundaryEvent")
}
