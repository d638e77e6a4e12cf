//! Activities from XMI.

mod contract;
mod kinds;
mod structured;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::chart::{Chart, Edge, Guard, Handler, Kind, Node, Region};
use crate::notation::flow::{MAX_NESTING, sentence};
use crate::notation::uml::xmi::{Element, Xmi};
use crate::wording::single_spaced;

/// Every activity of the model, and of the files beside it.
pub fn charts(xmi: &Xmi) -> Vec<Chart> {
    let activities: Vec<_> = xmi.everything().filter(|element| element.kind() == "Activity").collect();
    let positions = activities.iter().copied().zip(0..).collect();
    let read = |&activity: &Element| {
        let (chart, elements, nodes, members) = Default::default();
        Reader { activity, positions: &positions, chart, elements, nodes, members }.read()
    };
    activities.iter().map(read).collect()
}

struct Reader<'a, 'x> {
    activity: Element<'x>,
    /// The position of each activity's chart.
    positions: &'a FxHashMap<Element<'x>, usize>,
    chart: Chart,
    /// The element of each node that has one. They come first.
    elements: Vec<Element<'x>>,
    nodes: FxHashMap<Element<'x>, usize>,
    /// What the activity owns, without what its own behaviours and classes own.
    members: Vec<Element<'x>>,
}

fn is_edge(element: &Element) -> bool {
    matches!(element.kind(), "ControlFlow" | "ObjectFlow")
}

/// A guard on one line, without the square brackets that people type around it.
fn unbracketed(text: &str) -> String {
    let inner = text.strip_circumfix('[', ']');
    single_spaced(inner.unwrap_or(text))
}

/// Whether Arctis draws `element` in the `variant` of its shape, which is where it saves that meaning.
fn has_arctis_shape(element: Element, variant: &str) -> bool {
    element.stereotypes().any(|shape| shape.value("aux1") == Some(variant))
}

/// Whether `element`, its content or a stereotype of those has the Arctis statement `select all`.
fn selects_all_sessions(element: Element) -> bool {
    let is_statement = |text: &str| {
        let mut words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        ["select", "all"].iter().all(|expected| words.next() == Some(expected))
    };
    let parts = [element].into_iter().chain(element.descendants());
    parts.flat_map(|part| [part].into_iter().chain(part.stereotypes())).any(|part| {
        part.attributes().any(|(_, value)| is_statement(value)) || part.text().is_some_and(|text| is_statement(&text))
    })
}

fn is_partition(element: &Element) -> bool {
    element.kind() == "ActivityPartition" || matches!(element.tag(), "partition" | "subpartition")
}

impl<'x> Reader<'_, 'x> {
    fn read(mut self) -> Chart {
        let activity = self.activity;
        (self.chart.id, self.chart.name) = (activity.id().into(), activity.label());
        // The entry, exit, effect or `do` activity of a state machine runs as part of that machine.
        let is_action = matches!(activity.tag(), "entry" | "exit" | "effect" | "doActivity");
        self.chart.is_local = activity.is_local() && !is_action;
        self.chart.is_system = activity.stereotype("system").is_some_and(|it| it.value("base_Activity").is_some());
        self.chart.contract = contract::read(activity);
        let mut open: Vec<_> = activity.children().collect();
        open.reverse();
        while let Some(element) = open.pop() {
            if !matches!(element.tag(), "ownedBehavior" | "nestedClassifier" | "eAnnotations")
                && element.kind() != "Activity"
            {
                self.members.push(element);
                let first = open.len();
                open.extend(element.children());
                open[first..].reverse();
            }
        }
        self.add_nodes();
        self.find_owners();
        self.find_partitions();
        let regions = self.add_regions();
        for edge in self.members.clone().into_iter().filter(is_edge) {
            self.add_edge(edge, &regions);
        }
        self.link_connectors();
        for (node, element) in self.elements.clone().into_iter().enumerate() {
            if let Some(text) = element.get("joinSpec").and_then(Element::text) {
                self.chart.apply_join_specification(node, &text);
            }
            if has_arctis_shape(element, "multi") {
                self.chart.multi_session_calls.insert(node);
                let inputs: Vec<_> = [element].into_iter().chain(element.descendants()).collect();
                let is_incoming = |edge: &Element| edge.get("target").is_some_and(|target| inputs.contains(&target));
                let edges = self.members.iter().copied().filter(is_edge).filter(is_incoming);
                if edges.chain([element]).any(selects_all_sessions) {
                    self.chart.unsupported_nodes.insert(node, "gets tokens by `select all`".into());
                }
            }
        }
        self.add_handlers();
        self.unfold_structures();
        self.chart
    }

    fn warn(&mut self, clause: String) {
        self.chart.warnings.push(sentence(format!("in \"{}\", {clause}", self.chart.name)));
    }

    fn node_of(&self, element: Element<'x>, feature: &str) -> Option<usize> {
        self.nodes.get(&element.get(feature)?).copied()
    }

    fn nodes_of(&self, element: Element<'x>, features: &[&str]) -> Vec<usize> {
        let listed = features.iter().flat_map(|feature| element.all(feature));
        listed.filter_map(|node| self.nodes.get(&node).copied()).collect()
    }

    /// Some tools keep nodes outside the activity, which then has only the edges between them.
    fn add_nodes(&mut self) {
        let members = self.members.clone();
        let ends = members
            .iter()
            .copied()
            .filter(is_edge)
            .flat_map(|edge| edge.get("source").into_iter().chain(edge.get("target")));
        let ends: Vec<_> = ends.collect();
        let connected: FxHashSet<_> = ends.iter().copied().collect();
        let targets: FxHashSet<_> = members.iter().copied().filter(is_edge).filter_map(|it| it.get("target")).collect();
        let hosts = ends.iter().filter(|end| end.kind().ends_with("Pin")).filter_map(|pin| pin.parent());
        for element in members.iter().copied().chain(ends.iter().copied()).chain(hosts) {
            if self.nodes.contains_key(&element) {
                continue;
            }
            if let Some(kind) = self.kind_of(element, connected.contains(&element), targets.contains(&element)) {
                let node = self.chart.add(Node::new(element.id(), self.name_of(element, &kind), kind));
                self.nodes.insert(element, node);
                self.elements.push(element);
            }
        }
    }

    fn find_owners(&mut self) {
        let mut owners: Vec<_> =
            self.elements.iter().map(|element| self.nodes.get(&element.parent()?).copied()).collect();
        for (node, &element) in self.elements.iter().enumerate() {
            for feature in ["inStructuredNode", "regionAsInput", "regionAsOutput"] {
                owners[node] = self.node_of(element, feature).or(owners[node]);
            }
        }
        for (node, &element) in self.elements.iter().enumerate() {
            for (feature, kind) in
                [("inputElement", Kind::InputPin { is_optional: false }), ("outputElement", Kind::OutputPin)]
            {
                for pin in self
                    .nodes_of(element, &[feature])
                    .into_iter()
                    .filter(|&it| self.elements[it].kind() == "ExpansionNode")
                {
                    (owners[pin], self.chart.nodes[pin].kind) = (Some(node), kind.clone());
                }
            }
        }
        for node in 0..owners.len() {
            let is_pin = self.chart.nodes[node].kind.is_pin();
            let fits = |owner: &usize| match &self.chart.nodes[*owner].kind {
                Kind::Structured(_) => true,
                kind => is_pin && kind.is_action(),
            };
            let is_circular =
                std::iter::successors(owners[node], |&it| owners[it]).take(2 * MAX_NESTING).any(|it| it == node);
            owners[node] = owners[node].filter(fits).filter(|_| !is_circular);
            self.chart.nodes[node].owner = owners[node];
            if is_pin && owners[node].is_none() {
                self.chart.nodes[node].kind = Kind::Buffer;
            }
        }
    }

    /// A node that names no partition is in that of its owner. Of nested partitions, the innermost counts.
    fn find_partitions(&mut self) {
        let mut partitions: Vec<_> = self
            .elements
            .iter()
            .map(|node| node.all("inPartition").last().or(node.parent().filter(is_partition)))
            .collect();
        for &partition in self.members.iter().filter(|element| is_partition(element)) {
            for node in self.nodes_of(partition, &["node", "containedNode"]) {
                partitions[node] = Some(partition);
            }
        }
        let name = |partition: Element| {
            let represented = partition.name().is_empty().then(|| partition.name_of("represents")).flatten();
            represented.filter(|name| !name.is_empty()).unwrap_or_else(|| partition.label())
        };
        for node in 0..partitions.len() {
            let outwards = std::iter::successors(Some(node), |&inner| self.chart.nodes[inner].owner);
            let partition = outwards.take(MAX_NESTING).find_map(|outer| partitions[outer]);
            self.chart.nodes[node].partition = partition.map_or_default(name);
        }
    }

    /// Gives the region that each edge interrupts.
    fn add_regions(&mut self) -> FxHashMap<Element<'x>, usize> {
        let (mut regions, mut interrupting) = (FxHashMap::default(), FxHashMap::default());
        for &region in self.members.iter().filter(|element| element.kind() == "InterruptibleActivityRegion") {
            let members = self.nodes_of(region, &["node", "containedNode"]);
            interrupting.extend(region.all("interruptingEdge").map(|edge| (edge, regions.len())));
            regions.insert(region, regions.len());
            self.chart.regions.push(Region { id: region.id().into(), name: region.name(), members });
        }
        for (node, element) in self.elements.iter().enumerate() {
            for &region in element.all("inInterruptibleRegion").filter_map(|region| regions.get(&region)) {
                self.chart.regions[region].members.push(node);
            }
        }
        for region in &mut self.chart.regions {
            region.members.sort_unstable();
            region.members.dedup();
        }
        let edges = self.members.iter().copied().filter(is_edge);
        interrupting.extend(edges.filter_map(|edge| Some((edge, *regions.get(&edge.get("interrupts")?)?))));
        interrupting
    }

    fn add_edge(&mut self, edge: Element<'x>, interrupting: &FxHashMap<Element<'x>, usize>) {
        let (Some(source), Some(target)) = (self.node_of(edge, "source"), self.node_of(edge, "target")) else {
            return self.drop_malformed(edge, format!("the edge \"{}\" does not join two nodes", edge.label()));
        };
        let weight = edge.get("weight").and_then(Element::text).filter(|weight| !matches!(weight.as_str(), "0" | "1"));
        let unsupported =
            weight.as_ref().map(|weight| format!("has the weight {weight} on its edge \"{}\"", edge.label()));
        let weight = weight.and_then(|weight| weight.parse().ok()).filter(|&weight| weight > 1);
        let decides = matches!(self.chart.nodes[source].kind, Kind::Decision { .. } | Kind::Merge);
        let text = unbracketed(&edge.get("guard").and_then(Element::text).unwrap_or_default());
        let guard = match text.to_lowercase().as_str() {
            "" | "true" => Guard::Always,
            "else" => Guard::Else,
            // After a decision node, it is the value that the token must have.
            "false" if !decides => Guard::Never,
            _ => Guard::When(text.clone()),
        };
        let name = Some(unbracketed(&edge.name()))
            .filter(|name| decides && !name.is_empty() && !kinds::is_made_up(name, edge));
        let label = match guard {
            Guard::Always if self.chart.nodes[source].kind != Kind::Merge && decides => name.unwrap_or(text),
            Guard::Always => name.unwrap_or_default(),
            _ => text,
        };
        let id = if edge.id().is_empty() { format!("edge{}", self.chart.edges.len() + 1) } else { edge.id().into() };
        self.chart.edges.push(Edge {
            id,
            label,
            source,
            target,
            guard,
            interrupts: interrupting.get(&edge).copied(),
            weight,
            unsupported,
        });
    }

    /// Merge nodes of one name are a connector: those that no edge leaves lead to those that no edge enters, or
    /// else to those that are drawn as a connector.
    fn link_connectors(&mut self) {
        let index = self.chart.index();
        let mut connectors = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        let is_marked = |node: usize| has_arctis_shape(self.elements[node], "connector");
        let nodes = self.chart.nodes.iter().enumerate();
        for (position, node) in nodes.filter(|(_, node)| node.kind == Kind::Merge && !node.name.is_empty()) {
            let (entries, exits) = connectors.entry(node.name.clone()).or_default();
            match (index.incoming[position].is_empty(), index.outgoing[position].is_empty()) {
                (false, true) => entries.push(position),
                (true, false) => exits.push(position),
                (false, false) if is_marked(position) => exits.push(position),
                _ => {}
            }
        }
        for (entries, mut exits) in connectors.into_values() {
            if exits.iter().any(|&exit| index.incoming[exit].is_empty()) {
                exits.retain(|&exit| index.incoming[exit].is_empty());
            }
            // With several exits the first entry passes on the tokens of the others, which keeps the number of edges linear.
            let Some((&first, others)) = entries.split_first().filter(|_| !exits.is_empty()) else { continue };
            let create_edge = |source, target| Edge { source, target, ..Edge::default() };
            if let [exit] = exits[..] {
                self.chart.edges.extend(entries.iter().map(|&entry| create_edge(entry, exit)));
            } else {
                self.chart.edges.extend(others.iter().map(|&entry| create_edge(entry, first)));
                self.chart.edges.extend(exits.iter().map(|&exit| create_edge(first, exit)));
            }
        }
    }

    /// Records that `element` is left out because of the defect that `clause` states.
    fn drop_malformed(&mut self, element: Element, clause: String) {
        self.warn(format!("{clause}, so it is dropped"));
        self.chart.defects.push((element.id().into(), sentence(clause)));
    }

    fn add_handlers(&mut self) {
        for handler in self.members.clone().into_iter().filter(|element| element.kind() == "ExceptionHandler") {
            let owner = || self.nodes.get(&handler.parent()?).copied();
            let ends = self.node_of(handler, "protectedNode").or_else(owner).zip(self.node_of(handler, "handlerBody"));
            let is_action = |node: usize| self.chart.nodes[node].kind.is_action();
            let Some((protected, body)) =
                ends.filter(|&(one, other)| one != other && is_action(one) && is_action(other))
            else {
                self.drop_malformed(
                    handler,
                    format!("the exception handler {} does not join two actions", handler.id()),
                );
                continue;
            };
            let types = kinds::type_names(handler, "exceptionType");
            self.chart.nodes[body].owner = self.chart.nodes[protected].owner.filter(|&owner| owner != body);
            self.chart.handlers.push(Handler { id: handler.id().into(), protected, body, types });
        }
    }
}
