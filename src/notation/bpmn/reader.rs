//! Walks the file and builds the graph: first every node, then what connects them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compensation::{Compensation, MAX_COMPENSABLE};
use super::xml::{ById, Element, local_name};
use crate::input::{InputError, Source};
use crate::notation::flow::{
    Behaviour, Defect, Graph, Joining, Kind, MAX_NESTING, Node, NodeId, ScopeId, Splitting, sentence,
};

/// The most catches that one link throw goes to.
pub(super) const MAX_CATCHES: usize = 256;

/// The graph of a file, its behaviours, and warnings.
pub(super) fn read(source: &Source, root: Element) -> Result<(Graph, Vec<Behaviour>, Vec<String>), InputError> {
    let mut reader = Reader::default();
    reader.index(root);
    reader.has_engine_extensions = root.declares_engine();
    for (element, scope) in reader.outermost.clone() {
        let actor = reader.pools.get(element.id()).map_or_default(Element::name);
        reader.contents(element, scope, &actor, 0).map_err(|too_deep| {
            source.error_at(too_deep.offset(), format!("subprocesses are nested more than {MAX_NESTING} levels deep"))
        })?;
    }
    reader.attach_boundaries();
    reader.connect();
    reader.link().map_err(|link| {
        let cause = format!("more than {MAX_CATCHES} link catch events have this name");
        source.error_at(link.offset(), cause).remedy("give each its own")
    })?;
    reader.exchange_messages(root);
    reader.check_event_positions();
    reader.find_unsupported_nodes();
    reader.compensate().map_err(|activity| {
        source.error_at(activity.offset(), format!("more than {MAX_COMPENSABLE} activities have compensation handlers"))
    })?;
    reader.launch();
    reader.break_recursion();
    let behaviours = reader.behaviours(root);
    let Reader { mut graph, notes, node_defects, mut warnings, .. } = reader;
    for (node, predicate) in node_defects {
        let description = sentence(format!("{} {predicate}", graph.introduce(node)));
        let defect = Defect { scopes: vec![graph[node].scope], description, elements: vec![graph[node].id.clone()] };
        graph.defects.push(defect);
    }
    // They also bear on checks that leave out `well-formed`.
    warnings.extend(graph.defects.iter().map(|defect| defect.description.clone()));
    warnings.extend(notes.into_iter().map(|(node, note)| sentence(format!("{} {note}", graph.introduce(node)))));
    Ok((graph, behaviours, warnings))
}

/// The graph so far, and what is still to be resolved.
#[derive(Default)]
pub(super) struct Reader<'a> {
    pub graph: Graph,
    /// The top-level elements, with the participants and message flows inside them.
    pub definitions: ById<'a, Element<'a>>,
    /// The participant of each process, by the process's id.
    pub pools: ById<'a, Element<'a>>,
    /// The processes and choreographies that have nodes.
    pub outermost: Vec<(Element<'a>, ScopeId)>,
    /// Those by id, and the participants of choreographies.
    pub scopes: ById<'a, ScopeId>,
    /// The subprocess that each embedded scope belongs to.
    pub parents: FxHashMap<ScopeId, NodeId>,
    pub nodes: ById<'a, NodeId>,
    /// Tools repeat ids from one process to the next, so a flow looks in its own scope first.
    pub local_nodes: FxHashMap<ScopeId, ById<'a, NodeId>>,
    /// The element of each node that has one, by the node's index.
    pub elements: Vec<Element<'a>>,
    pub lanes: ById<'a, Element<'a>>,
    /// The ids of the activities that have boundary events.
    pub hosts: FxHashSet<&'a str>,
    pub boundaries: Vec<(Element<'a>, ScopeId)>,
    pub flows: Vec<(Element<'a>, ScopeId)>,
    pub associations: Vec<Element<'a>>,
    pub compensation: Compensation<'a>,
    /// The nodes at which a message flow starts or ends.
    pub talkers: FxHashSet<NodeId>,
    /// Warnings about nodes, as predicates. They are worded last, when a nameless node's neighbours are known.
    pub notes: Vec<(NodeId, String)>,
    /// Violations of `well-formed` by nodes, likewise.
    pub node_defects: Vec<(NodeId, String)>,
    pub warnings: Vec<String>,
    /// The file declares the namespace of an engine that allows more than the standard does.
    pub has_engine_extensions: bool,
}

/// What BPMN calls the flow node with this tag.
pub(super) fn noun(tag: &str) -> Option<&'static str> {
    Some(match tag {
        "task" | "userTask" | "manualTask" | "serviceTask" | "scriptTask" | "businessRuleTask" => "task",
        "sendTask" => "send task",
        "receiveTask" => "receive task",
        "subProcess" => "subprocess",
        "adHocSubProcess" => "ad hoc subprocess",
        "transaction" => "transaction",
        "callActivity" => "call activity",
        "choreographyTask" => "choreography task",
        "subChoreography" => "sub-choreography",
        "callChoreography" => "call choreography",
        "exclusiveGateway" => "exclusive gateway",
        "parallelGateway" => "parallel gateway",
        "inclusiveGateway" => "inclusive gateway",
        "eventBasedGateway" => "event-based gateway",
        "complexGateway" => "complex gateway",
        "startEvent" => "start event",
        "endEvent" => "end event",
        "boundaryEvent" => "boundary event",
        "intermediateCatchEvent" | "intermediateThrowEvent" | "implicitThrowEvent" | "event" => "event",
        _ => return None,
    })
}

/// Whether the element holds any flow node.
pub(super) fn has_nodes(element: Element) -> bool {
    element.children().any(|child| noun(child.tag()).is_some())
}

impl<'a> Reader<'a> {
    pub fn note(&mut self, node: NodeId, predicate: impl Into<String>) {
        self.notes.push((node, predicate.into()));
    }

    /// Records that `node` violates `well-formed`.
    pub fn report_node_defect(&mut self, node: NodeId, predicate: impl Into<String>) {
        self.node_defects.push((node, predicate.into()));
    }

    /// Records that `element`, which has no node, violates `well-formed` in `scopes`.
    pub fn report_defect(&mut self, element: Element, scopes: Vec<ScopeId>, clause: String) {
        self.graph.defects.push(Defect { scopes, description: sentence(clause), elements: vec![element.id().into()] });
    }

    /// Records that the behaviour of `node` is not modelled, so that no verdict depends on it.
    pub fn mark_unsupported(&mut self, node: NodeId, predicate: &str) {
        self.graph[node].unsupported = Some(predicate.into());
    }

    fn index(&mut self, root: Element<'a>) {
        for element in root.children() {
            self.definitions.add(element.id(), element);
            for part in element.all("participant").chain(element.all("messageFlow")) {
                self.definitions.add(part.id(), part);
                if let Some(process) = part.attribute("processRef") {
                    self.pools.add(process, part);
                    self.pools.add(local_name(process), part);
                }
            }
        }
        for element in root.children().filter(|child| matches!(child.tag(), "process" | "choreography")) {
            if has_nodes(element) {
                let pool = self.pools.get(element.id()).map(Element::name).filter(|name| !name.is_empty());
                let scope = self.graph.add_scope(pool.unwrap_or_else(|| element.name()));
                self.scopes.add(element.id(), scope);
                self.outermost.push((element, scope));
            }
        }
    }

    /// Reads the children of a process or subprocess. The error is an element that is nested too deeply.
    pub fn contents(
        &mut self,
        parent: Element<'a>,
        scope: ScopeId,
        actor: &str,
        depth: usize,
    ) -> Result<(), Element<'a>> {
        if depth > MAX_NESTING {
            return Err(parent);
        }
        self.note_lanes(parent);
        self.hosts
            .extend(parent.all("boundaryEvent").filter_map(|event| event.attribute("attachedToRef")).map(local_name));
        for element in parent.children() {
            match element.tag() {
                "sequenceFlow" => self.flows.push((element, scope)),
                "association" => self.associations.push(element),
                "boundaryEvent" => self.boundaries.push((element, scope)),
                tag if noun(tag).is_none() => {}
                tag => {
                    let node = self.add_node(element, scope, actor);
                    if tag.ends_with("Gateway") {
                        self.gateway(node, element);
                    } else if tag.ends_with("vent") {
                        self.event(node, element);
                    } else {
                        self.activity(node, element, depth)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Gives each node its innermost named lane.
    fn note_lanes(&mut self, parent: Element<'a>) {
        let mut lanes: Vec<_> = parent.all("laneSet").flat_map(|set| set.all("lane")).collect();
        let mut next = 0;
        while let Some(&lane) = lanes.get(next) {
            lanes.extend(lane.all("childLaneSet").flat_map(|set| set.all("lane")));
            next += 1;
        }
        for lane in lanes.into_iter().rev().filter(|lane| lane.attribute("name").is_some()) {
            for member in lane.all("flowNodeRef").filter_map(Element::raw_text) {
                self.lanes.add(member, lane);
            }
        }
    }

    pub fn add_node(&mut self, element: Element<'a>, scope: ScopeId, actor: &str) -> NodeId {
        let actor = self.lanes.get(element.id()).map_or_else(|| actor.into(), Element::name);
        let plain = Node::new(element.id(), noun(element.tag()).unwrap_or("element"), scope, Kind::Passage);
        let node = self.add_for(element, Node { name: element.name(), actor, ..plain });
        self.nodes.add(element.id(), node);
        if !self.local_nodes.entry(scope).or_default().add(element.id(), node) {
            self.report_node_defect(
                node,
                format!("has the id {} of an earlier element, which gets all their flows", element.id()),
            );
        }
        node
    }

    /// Adds a node that stands for `element`, or for a part of it.
    pub fn add_for(&mut self, element: Element<'a>, node: Node) -> NodeId {
        self.elements.push(element);
        self.graph.add_node(node)
    }

    /// The node that an attribute of `element`, which is in `scope`, refers to.
    pub fn node_near(&self, scope: ScopeId, element: Element, attribute: &str) -> Option<NodeId> {
        let local = self.local_nodes.get(&scope).and_then(|nodes| nodes.follow(element, attribute));
        local.or_else(|| self.nodes.follow(element, attribute))
    }

    fn gateway(&mut self, node: NodeId, element: Element) {
        let waits_for_all = element.attribute("eventGatewayType") == Some("Parallel");
        (self.graph[node].joining, self.graph[node].splitting) = match element.tag() {
            "exclusiveGateway" => (Joining::Any, Splitting::One),
            "parallelGateway" => (Joining::All, Splitting::All),
            "eventBasedGateway" if waits_for_all => (Joining::Any, Splitting::All),
            "eventBasedGateway" => (Joining::Any, Splitting::Race),
            _ => (Joining::Inclusive, Splitting::All),
        };
    }
}
