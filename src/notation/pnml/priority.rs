//! Priorities and stochastic timing, which decide whether an enabled transition may fire.

use std::collections::BTreeSet;

use roxmltree::Node;

use super::labels::{children, content, error, label};
use crate::input::{InputError, Source};

/// The `toolspecific` data in which ProM and pm4py save stochastic nets.
pub const STOCHASTIC_TOOL: &str = "StochasticPetriNet";

/// Delay distributions with no upper bound, under which each enabled timed transition can be the next to fire.
const UNBOUNDED_DISTRIBUTIONS: &[&str] = &["EXPONENTIAL", "GAMMA", "LOGNORMAL", "NORMAL", "UNDEFINED", "WEIBULL"];

/// A transition may fire only if none with a greater priority is enabled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It has a random delay.
    #[default]
    Timed,
    /// It fires without delay.
    Immediate(i64),
}

/// The value of the property `key` in the stochastic data of `transition`.
pub fn find_stochastic_property(transition: Node<'_, '_>, key: &str) -> Option<String> {
    let data = children(transition, "toolspecific").filter(|data| data.attribute("tool") == Some(STOCHASTIC_TOOL));
    data.flat_map(|data| children(data, "property"))
        .find(|property| property.attribute("key") == Some(key))
        .map(content)
}

/// The priority of each of `transitions`.
pub fn read_priorities(source: &Source, transitions: &[Node<'_, '_>]) -> Result<Vec<Priority>, InputError> {
    let mut priorities = Vec::with_capacity(transitions.len());
    // Priority numbers that no known convention orders: tools disagree on whether a higher number wins.
    let mut unordered_numbers = BTreeSet::new();
    let mut timed_numbers = BTreeSet::new();
    let has_stochastic_transition = transitions.iter().any(|&transition| is_stochastic(transition));
    for &transition in transitions {
        validate_rate(source, transition)?;
        let stochastic_number = find_stochastic_property(transition, "priority");
        let number = stochastic_number.or_else(|| label(transition, "priority"));
        let is_ambiguous = if !is_stochastic(transition) {
            // ProM and pm4py leave a transition without data if they found no distribution for it.
            priorities.push(Priority::Timed);
            unordered_numbers.insert(number.clone());
            unordered_numbers.len() > 1 || (has_stochastic_transition && number.is_some())
        } else if is_immediate(source, transition)? {
            let number = number.as_deref().unwrap_or("0");
            let invalid =
                |_| error(source, transition, format!("has the priority \"{number:.40}\", which is no integer"));
            priorities.push(Priority::Immediate(number.parse().map_err(invalid)?));
            false
        } else {
            priorities.push(Priority::Timed);
            timed_numbers.insert(number);
            timed_numbers.len() > 1
        };
        if is_ambiguous {
            let remedy = "give all transitions the same one, and use inhibitor arcs";
            return Err(error(source, transition, "has a priority whose order tools disagree on").remedy(remedy));
        }
    }
    Ok(priorities)
}

/// Whether `transition` belongs to a generalised stochastic net, as PIPE, ProM and pm4py save them.
fn is_stochastic(transition: Node<'_, '_>) -> bool {
    label(transition, "timed").is_some()
        || ["distributionType", "priority"].iter().any(|key| find_stochastic_property(transition, key).is_some())
}

/// Whether the stochastic `transition` has no delay. Fails if its delay could exclude a firing order.
fn is_immediate(source: &Source, transition: Node<'_, '_>) -> Result<bool, InputError> {
    match (find_stochastic_property(transition, "distributionType").as_deref(), label(transition, "timed").as_deref()) {
        (Some("IMMEDIATE"), _) | (None, None | Some("false")) => Ok(true),
        (None, Some("true")) => Ok(false),
        (Some(distribution), _) if UNBOUNDED_DISTRIBUTIONS.contains(&distribution) => Ok(false),
        (Some(distribution), _) => Err(create_timing_error(source, transition, "delay distribution", distribution)),
        (None, Some(value)) => Err(create_timing_error(source, transition, "`timed` value", value)),
    }
}

/// Fails unless the rate and the weight of `transition` are positive constants. With zero it would never fire.
fn validate_rate(source: &Source, transition: Node<'_, '_>) -> Result<(), InputError> {
    for (name, value) in
        [("rate", label(transition, "rate")), ("weight", find_stochastic_property(transition, "weight"))]
    {
        if let Some(value) = value.filter(|value| !value.parse::<f64>().is_ok_and(|number| number > 0.0)) {
            return Err(create_timing_error(source, transition, name, &value));
        }
    }
    Ok(())
}

fn create_timing_error(source: &Source, transition: Node<'_, '_>, name: &str, value: &str) -> InputError {
    error(source, transition, format!("has the {name} \"{value:.40}\", which may exclude some firing orders"))
        .remedy("use immediate and exponential transitions with constant rates")
}
