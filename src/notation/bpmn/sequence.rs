//! Sequence flows, and where tokens start.

use rustc_hash::FxHashSet;

use super::reader::Reader;
use super::xml::{Element, local_name};
use crate::notation::flow::{
    Activity, Condition, Flow, FlowId, Joining, Kind, Launch, Node, NodeId, Ordering, ScopeId, Splitting, StartContext,
    Trigger,
};

impl Reader<'_> {
    /// Adds the sequence flows. They alone say what is connected, whatever `incoming` and `outgoing` list.
    pub fn connect(&mut self) {
        for (element, scope) in std::mem::take(&mut self.flows) {
            if self.compensation.boundaries.follow(element, "sourceRef").is_some() {
                self.associations.push(element);
                continue;
            }
            let (source, target) =
                (self.node_near(scope, element, "sourceRef"), self.node_near(scope, element, "targetRef"));
            let (node, fault) = match (source, target) {
                (Some(source), Some(target)) => match self.find_flow_defect(source, target) {
                    Some(defect) => defect,
                    None => {
                        let condition = self.condition(source, element);
                        let (id, name) = (element.id().into(), element.name());
                        self.graph.add_flow(Flow { id, name, source, target, condition });
                        continue;
                    }
                },
                (Some(source), None) => (source, "that leads nowhere"),
                (None, Some(target)) => (target, "that comes from nowhere"),
                (None, None) => {
                    self.report_defect(
                        element,
                        vec![scope],
                        format!("the sequence flow {} connects nothing", element.id()),
                    );
                    continue;
                }
            };
            self.report_node_defect(node, format!("has a sequence flow {fault}, {}", element.id()));
        }
        self.free_unconditioned_splits();
    }

    /// The node to blame and a relative clause, if no sequence flow may lead from `source` to `target`.
    fn find_flow_defect(&self, source: NodeId, target: NodeId) -> Option<(NodeId, &'static str)> {
        let is_handler = |node: &NodeId| matches!(self.graph[*node].kind, Kind::Handler { .. });
        if self.graph[source].scope != self.graph[target].scope {
            Some((source, "that crosses the border of a pool or subprocess"))
        } else if let Some(handler) = [source, target].into_iter().find(is_handler) {
            Some((handler, "that no event subprocess may have"))
        } else if matches!(self.elements[target.index()].tag(), "boundaryEvent" | "startEvent") {
            Some((target, "that leads into it"))
        } else if self.graph[source].kind == Kind::End {
            Some((source, "that leaves it"))
        } else {
            None
        }
    }

    fn condition(&self, source: NodeId, flow: Element) -> Condition {
        let this = &self.graph[source];
        let text = flow.child("conditionExpression").map(Element::text);
        let decides = this.joining == Joining::Inclusive || this.splitting == Splitting::One;
        let is_default = self.elements[source.index()].attribute("default").map(local_name) == Some(flow.id());
        match text {
            _ if !decides && !this.is_work() => Condition::Always,
            _ if is_default => Condition::Otherwise,
            None if this.splitting != Splitting::One => Condition::Always,
            text => Condition::When(text.unwrap_or_default()),
        }
    }

    /// An inclusive split with no condition at all may take any of its flows.
    fn free_unconditioned_splits(&mut self) {
        for gateway in self.graph.nodes() {
            let flows = self.graph[gateway].outgoing.clone();
            let has_text =
                |flow: &FlowId| matches!(&self.graph[*flow].condition, Condition::When(it) if !it.is_empty());
            if self.graph[gateway].joining != Joining::Inclusive || flows.iter().any(has_text) {
                continue;
            }
            for flow in flows {
                if self.graph[flow].condition == Condition::Always {
                    self.graph[flow].condition = Condition::When(String::new());
                }
            }
        }
    }

    /// Says which nodes get a token when their scope starts.
    pub fn launch(&mut self) {
        for scope in self.graph.scopes() {
            self.launch_scope(scope);
        }
        let called = self.called();
        let processes: Vec<_> =
            self.outermost.iter().map(|&(_, scope)| scope).filter(|it| called.contains(it)).collect();
        let thrown_signals = self.collect_thrown_signals();
        processes.into_iter().for_each(|process| self.assign_start_contexts(process, &thrown_signals));
    }

    /// A call starts `process` at a start event with no trigger, if it has one, and ignores the others.
    fn assign_start_contexts(&mut self, process: ScopeId, thrown_signals: &FxHashSet<String>) {
        let starts = self.graph.launched(process).filter(|&start| self.graph[start].launch == Launch::Alternative);
        let (mut plain, triggered): (Vec<_>, Vec<_>) = starts.partition(|&start| self.graph[start].triggers.is_empty());
        let is_thrown = |trigger: &Trigger| matches!(trigger, Trigger::Signal(key) if thrown_signals.contains(key));
        // A call must not wait for a signal that is meant to start an instance of its own.
        if plain.is_empty() && triggered.iter().any(|&start| self.graph[start].triggers.iter().any(is_thrown)) {
            let start_events = triggered.iter().filter(|start| self.elements[start.index()].tag() == "startEvent");
            let start_events: Vec<_> = start_events.copied().collect();
            plain = start_events.into_iter().map(|start| self.add_untriggered_start(start)).collect();
        }
        if plain.is_empty() || triggered.is_empty() {
            return;
        }
        plain.into_iter().for_each(|start| self.graph[start].start_context = StartContext::Called);
        triggered.into_iter().for_each(|start| self.graph[start].start_context = StartContext::Standalone);
    }

    /// Adds an alternative to `start` that has no trigger and leads to the same flows.
    fn add_untriggered_start(&mut self, start: NodeId) -> NodeId {
        let element = self.elements[start.index()];
        let outgoing = std::mem::take(&mut self.graph[start].outgoing);
        let original = &self.graph[start];
        let passage = Node {
            name: original.name.clone(),
            actor: original.actor.clone(),
            auxiliary: true,
            ..Node::new(&original.id, original.noun, original.scope, Kind::Passage)
        };
        let alternative = self.add_for(element, Node { launch: Launch::Alternative, ..passage.clone() });
        let merge = self.add_for(element, Node { outgoing: outgoing.clone(), ..passage });
        outgoing.into_iter().for_each(|flow| self.graph[flow].source = merge);
        self.graph.link(start, merge);
        self.graph.link(alternative, merge);
        alternative
    }

    fn launch_scope(&mut self, scope: ScopeId) {
        let nodes = self.graph[scope].nodes.clone();
        let is_ad_hoc = self.graph[scope].ordering != Ordering::Flows;
        let is_start = |element: Element| element.tag() == "startEvent" && !is_ad_hoc;
        let has_start = nodes.iter().any(|node| is_start(self.elements[node.index()]));
        let is_handler = self.parents.get(&scope).is_some_and(|&parent| self.graph[parent].noun == "event subprocess");
        for node in nodes {
            let (element, this) = (self.elements[node.index()], &self.graph[node]);
            let is_reserved = matches!(
                this.kind,
                Kind::Boundary { .. } | Kind::Handler { .. } | Kind::Activity(Activity { undoes: Some(_), .. })
            );
            let instantiates = element.is("instantiate") && !is_ad_hoc && !is_handler;
            if is_start(element) && !this.auxiliary {
                self.graph[node].launch = Launch::Alternative;
            } else if !this.incoming.is_empty() || is_reserved || this.launch != Launch::No {
            } else if instantiates && this.splitting == Splitting::Race {
                for event in self.graph.targets(node).collect::<Vec<_>>() {
                    self.graph[event].launch = Launch::Alternative;
                }
            } else if instantiates {
                self.graph[node].launch = Launch::Alternative;
            } else if element.tag() == "intermediateCatchEvent" && self.link_definition(node).is_some() {
            } else if has_start {
                self.note(node, "has no incoming flow, so it never starts");
            } else {
                self.graph[node].launch = Launch::Together;
            }
        }
    }
}
