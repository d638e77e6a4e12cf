//! External state machines, as Arctis saves them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::notation::uml::activity::chart::{Contract, Transition};
use crate::notation::uml::xmi::Element;

/// The state machine with the stereotype `esm` that `activity` owns.
pub(super) fn read(activity: Element) -> Option<Contract> {
    let machine = activity.all("ownedBehavior").find(|behaviour| behaviour.stereotype("esm").is_some())?;
    let is_output = |parameter: Element| matches!(parameter.value("direction"), Some("out" | "return"));
    let outputs: FxHashMap<_, _> = activity.all("ownedParameter").map(|it| (it.name(), is_output(it))).collect();
    let states: Vec<_> = machine.descendants().filter(|element| element.kind() == "State").collect();
    let numbers: FxHashMap<_, _> = states.iter().copied().zip(1..).collect();
    let read = |transition: Element| {
        let end = |feature| transition.get(feature).map(|vertex| numbers.get(&vertex).copied().unwrap_or(0));
        let mut rounds: Vec<BTreeSet<String>> = Vec::new();
        for name in parameters(transition) {
            let is_output = *outputs.get(&name)?;
            while rounds.is_empty() || rounds.len().is_multiple_of(2) != is_output {
                rounds.push(BTreeSet::new());
            }
            rounds.last_mut()?.insert(name);
        }
        Some(Transition { id: transition.id().into(), source: end("source")?, target: end("target")?, rounds })
    };
    let mut transitions = Vec::new();
    let mut defect = None;
    for transition in machine.descendants().filter(|element| element.kind() == "Transition") {
        match read(transition) {
            Some(transition) => transitions.push(transition),
            None => {
                defect = Some(format!(
                    "in the external state machine of \"{}\", the transition \"{}\" names a state or a parameter that does \
                 not exist",
                    activity.label(),
                    transition.label()
                ))
            }
        }
    }
    let states = ["off".to_owned()].into_iter().chain(states.into_iter().map(Element::label)).collect();
    Some(Contract { states, transitions, defect })
}

/// The parameters of a transition in order: from its stereotype `event`, or else from a name such as `a+b / c; d`.
fn parameters(transition: Element) -> Vec<String> {
    let Some(event) = transition.stereotype("event") else {
        let name = transition.name();
        return name.split(['/', '+', ';']).map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect();
    };
    event.all("triggers").chain(event.all("effects")).map(|node| node.get("parameter").unwrap_or(node).name()).collect()
}
