//! What each metaclass of activity node does.

use super::Reader;
use crate::notation::uml::activity::chart::{Event, Kind, Structure};
use crate::notation::uml::xmi::Element;

/// The most supertypes of an exception that are looked at.
const MAX_SUPERTYPES: usize = 64;

/// The features of actions that hold pins. Eclipse does not write the types of these.
const OUTPUTS: &[&str] =
    &["result", "outputValue", "output", "structuredNodeOutput", "returnInformation", "loopVariable"];
const INPUTS: &[&str] = &[
    "argument",
    "inputValue",
    "input",
    "structuredNodeInput",
    "loopVariableInput",
    "target",
    "object",
    "value",
    "exception",
    "first",
    "second",
    "insertAt",
    "removeAt",
    "collection",
    "replyValue",
    "request",
];

/// Whether `name` is one that a tool makes up, such as `ControlFlow3`.
pub(super) fn is_made_up(name: &str, element: Element) -> bool {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit()).replace(' ', "") == element.kind()
}

/// The names of the types that a feature refers to.
pub(super) fn type_names(element: Element, feature: &str) -> Vec<String> {
    let names: Vec<_> = element.all(feature).map(Element::label).collect();
    if names.is_empty() { element.name_of(feature).into_iter().collect() } else { names }
}

fn lineage(exception: Element) -> Vec<String> {
    let mut types: Vec<_> = exception.get("type").into_iter().collect();
    for next in 0..MAX_SUPERTYPES {
        let Some(known) = types.get(next).copied() else { break };
        types.extend(known.all("generalization").filter_map(|link| link.get("general")));
    }
    if types.is_empty() { type_names(exception, "type") } else { types.into_iter().map(Element::label).collect() }
}

fn event(trigger: Element) -> Event {
    let Some(event) = trigger.get("event") else { return Event::Other };
    match event.get("signal") {
        Some(signal) => Event::Signal(signal.label()),
        None if event.kind() == "TimeEvent" => Event::Time,
        None => Event::Other,
    }
}

impl<'x> Reader<'_, 'x> {
    /// What `element` is, if it is a node. Whatever an edge `is_connected` to is one.
    pub(super) fn kind_of(&mut self, element: Element<'x>, is_connected: bool, is_target: bool) -> Option<Kind> {
        let is_on_action = element.parent().is_some_and(|parent| self.nodes.contains_key(&parent));
        let is_optional = || element.get("lowerValue").and_then(Element::text).is_some_and(|lower| lower == "0");
        Some(match element.kind() {
            "InitialNode" => Kind::Initial,
            "ActivityFinalNode" => Kind::ActivityFinal,
            "FlowFinalNode" => Kind::FlowFinal,
            "DecisionNode" => Kind::Decision { has_input_flow: element.get("decisionInputFlow").is_some() },
            "MergeNode" => Kind::Merge,
            "ForkNode" => Kind::Fork,
            "JoinNode" => Kind::Join,
            "CentralBufferNode" | "ObjectNode" => Kind::Buffer,
            "DataStoreNode" => Kind::DataStore,
            "ActivityParameterNode" => match element.get("parameter").and_then(|it| it.value("direction")) {
                Some("out" | "return") => Kind::OutputParameter,
                _ if is_target => Kind::OutputParameter,
                _ => Kind::InputParameter,
            },
            "ValuePin" | "ActionInputPin" if !is_connected => return None,
            "InputPin" | "ValuePin" | "ActionInputPin" => Kind::InputPin { is_optional: is_optional() },
            "OutputPin" => Kind::OutputPin,
            "ExpansionNode" if element.get("regionAsOutput").is_some() => Kind::OutputPin,
            "ExpansionNode" => Kind::InputPin { is_optional: false },
            "" if is_on_action && OUTPUTS.contains(&element.tag()) => Kind::OutputPin,
            "" if is_on_action && INPUTS.contains(&element.tag()) => Kind::InputPin { is_optional: is_optional() },
            "StructuredActivityNode" | "SequenceNode" | "LoopNode" | "ConditionalNode" => {
                Kind::Structured(Structure::Plain)
            }
            "ExpansionRegion" => Kind::Structured(Structure::Expansion {
                sequential: element.value("mode").is_none_or(|mode| mode == "iterative"),
            }),
            "CallBehaviorAction" | "CallOperationAction" => self.call(element),
            "SendSignalAction" | "BroadcastSignalAction" => {
                Kind::Send(element.get("signal").map_or_else(|| element.name(), Element::label))
            }
            "AcceptEventAction" | "AcceptCallAction" => {
                let events: Vec<_> = element.all("trigger").map(event).collect();
                Kind::Accept(if events.is_empty() { vec![Event::Signal(element.label())] } else { events })
            }
            "RaiseExceptionAction" => Kind::Raise(element.get("exception").map_or_default(lineage)),
            "Activity" if is_connected && element != self.activity => Kind::Call(*self.positions.get(&element)?),
            kind if kind.ends_with("Action") && element.tag() != "fromAction" => Kind::Action,
            // Enterprise Architect saves an object node as an instance.
            "InstanceSpecification" | "Class" | "Artifact" if is_connected => Kind::Buffer,
            _ if is_connected && element != self.activity => {
                self.warn(format!("\"{}\" is no activity node, and is taken as an action", element.label()));
                Kind::Action
            }
            _ => return None,
        })
    }

    /// The node's own name, or else that of what it calls, sends or stands for.
    pub(super) fn name_of(&self, element: Element, kind: &Kind) -> String {
        let own = Some(element.name()).filter(|name| !name.is_empty());
        let features = ["behavior", "operation", "signal", "parameter"];
        let borrowed = || features.iter().find_map(|feature| element.get(feature)).map(Element::name);
        let awaited = || match kind {
            Kind::Accept(_) => element.get("trigger")?.get("event")?.get("signal").map(Element::name),
            _ => None,
        };
        own.or_else(borrowed).or_else(awaited).unwrap_or_default()
    }

    /// The kind of the call that is the next node to be added, and that is not modelled because of `predicate`.
    fn mark_unsupported_call(&mut self, predicate: &str) -> Kind {
        self.chart.unsupported_nodes.insert(self.chart.nodes.len(), predicate.into());
        Kind::Action
    }

    fn call(&mut self, action: Element<'x>) -> Kind {
        let methods: Vec<_> =
            action.all("behavior").chain(action.all("operation").flat_map(|it| it.all("method"))).collect();
        let obstacle = match methods.as_slice() {
            [] if action.references("behavior").next().is_some_and(|link| !link.contains("://")) => {
                "calls a behaviour that is not at hand"
            }
            [] => return Kind::Action,
            [method] => match self.positions.get(method) {
                Some(_) if action.value("isSynchronous") == Some("false") => {
                    return self.mark_unsupported_call("does not wait for the activity that it calls");
                }
                Some(&callee) => return Kind::Call(callee),
                None if matches!(method.kind(), "StateMachine" | "Interaction") => {
                    "calls a behaviour that is no activity"
                }
                None => return Kind::Action,
            },
            _ if methods.iter().any(|method| self.positions.contains_key(method)) => {
                return self.mark_unsupported_call("calls an operation with several methods");
            }
            _ => return Kind::Action,
        };
        self.warn(format!("\"{}\" {obstacle}, so it is taken as one step", action.label()));
        Kind::Action
    }
}
