//! An XMI activity that is the entry, exit, effect or `do` activity of a state machine, as a list of actions.

use rustc_hash::FxHashMap;

use super::code::{Action, Guard, Term};
use super::syntax::actions;
use crate::notation::uml::xmi::Element;

/// The most nodes that are visited in one activity. Each branch of a decision visits what follows it again.
const MAX_VISITS: usize = 200;

/// The actions of `activity`, or `None` if it has no node that sends, calls or assigns.
pub(super) fn read_actions(activity: Element) -> Option<Vec<Action>> {
    let effects: Vec<_> = activity.descendants().filter_map(|node| Some((node, read_node(node)?))).collect();
    if effects.is_empty() {
        return None;
    }
    let mut outgoing = FxHashMap::<_, Vec<_>>::default();
    for edge in activity.descendants().filter(|element| element.kind() == "ControlFlow") {
        if let Some((source, target)) = edge.get("source").zip(edge.get("target")) {
            outgoing.entry(source).or_default().push((edge, target));
        }
    }
    let has_structure = activity.descendants().any(|node| {
        matches!(node.kind(), "ConditionalNode" | "LoopNode" | "ExpansionRegion")
            || (node.kind() == "DecisionNode" && !outgoing.contains_key(&node))
    });
    let mut walker = Walker { outgoing, visited: Vec::new() };
    let in_file_order = || effects.iter().flat_map(|(_, actions)| actions.clone()).collect();
    let has_decision = activity.descendants().any(|node| node.kind() == "DecisionNode");
    let ordered = match walker.find_start() {
        _ if has_structure => None,
        _ if walker.outgoing.is_empty() => Some(in_file_order()),
        start => start.and_then(|start| walker.walk_from(start)),
    };
    let is_complete = walker.outgoing.is_empty() || effects.iter().all(|(node, _)| walker.visited.contains(node));
    let is_single_action = effects.len() == 1 && !has_decision && !has_structure;
    Some(ordered.filter(|_| is_complete).or_else(|| is_single_action.then(in_file_order)).unwrap_or_else(|| {
        let cause = format!(
            "runs the activity \"{}\", whose loops or parallel actions are not modelled within a step",
            activity.label()
        );
        [Action::Unsupported(cause)].into_iter().chain::<Vec<_>>(in_file_order()).collect()
    }))
}

/// Follows the control flows of an activity.
struct Walker<'x> {
    /// Each node's edges, with their targets.
    outgoing: FxHashMap<Element<'x>, Vec<(Element<'x>, Element<'x>)>>,
    visited: Vec<Element<'x>>,
}

impl<'x> Walker<'x> {
    /// The only node that has outgoing and no incoming control flows.
    fn find_start(&self) -> Option<Element<'x>> {
        let targets: rustc_hash::FxHashSet<_> = self.outgoing.values().flatten().map(|(_, target)| target).collect();
        let mut starts = self.outgoing.keys().filter(|node| !targets.contains(node));
        starts.next().copied().filter(|_| starts.next().is_none())
    }

    /// The actions from `node` on, or `None` past a fork or in a loop.
    fn walk_from(&mut self, node: Element<'x>) -> Option<Vec<Action>> {
        if self.visited.len() >= MAX_VISITS {
            return None;
        }
        self.visited.push(node);
        let mut edges = self.outgoing.get(&node).cloned().unwrap_or_default();
        if edges.len() > 1 && node.kind() != "DecisionNode" {
            return None;
        }
        let read_guard = |edge: Element| Guard::parse(&edge.get("guard").and_then(Element::text).unwrap_or_default());
        edges.sort_by_key(|&(edge, _)| read_guard(edge) == Guard::Else);
        let mut following = Vec::new();
        for (index, &(edge, target)) in edges.iter().enumerate().rev() {
            let branch = self.walk_from(target)?;
            following = match read_guard(edge) {
                // After a decision node, a constant is the value that the decision input must have.
                Guard::When(term, text) if term.literal().is_none() => vec![Action::If(term, text, branch, following)],
                _ if index + 1 == edges.len() => branch,
                _ => vec![Action::If(Term::Unknown, format!("{} is taken", edge.label()), branch, following)],
            };
        }
        Some(read_node(node).into_iter().flatten().chain(following).collect())
    }
}

fn read_node(element: Element) -> Option<Vec<Action>> {
    let get_receiver = || element.get("target")?.name_of("type");
    Some(match element.kind() {
        "SendSignalAction" | "BroadcastSignalAction" => {
            let signal = element.name_of("signal").unwrap_or_else(|| element.name());
            vec![Action::Send { signal, to: get_receiver(), arguments: Vec::new() }]
        }
        "CallOperationAction" => {
            let is_synchronous = element.value("isSynchronous") != Some("false");
            vec![Action::Call {
                name: element.name_of("operation")?,
                on: get_receiver(),
                text: String::new(),
                is_synchronous,
            }]
        }
        "AddStructuralFeatureValueAction" => vec![Action::Assign(element.name_of("structuralFeature")?, Term::Unknown)],
        "OpaqueAction" => actions(&element.text().unwrap_or_else(|| element.name())),
        _ => return None,
    })
}
