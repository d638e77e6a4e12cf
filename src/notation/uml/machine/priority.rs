//! Message priorities of UML-RT. A queue is ordered by priority, and first-in, first-out within one.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use super::code::Action;

/// The priorities whose order is known, most urgent first.
const RANKED_PRIORITIES: [&str; 5] = ["PRIORITY_PANIC", "PRIORITY_HIGH", "", "PRIORITY_LOW", "PRIORITY_BACKGROUND"];

/// The priority of a message as the code spells it. The default is the normal priority.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Priority(String);

impl Priority {
    pub fn new(spelling: &str) -> Self {
        if spelling == "PRIORITY_NORMAL" { Self::default() } else { Self(spelling.into()) }
    }

    /// Its index in the order of urgency, if that is known.
    pub(super) fn get_rank(&self) -> Option<usize> {
        RANKED_PRIORITIES.iter().position(|spelling| *spelling == self.0)
    }
}

/// The priorities with which each signal is posted, by receiver, signal and sender.
pub(super) fn collect_priorities(machines: &[Machine]) -> Vec<BTreeMap<(&str, usize), BTreeSet<&Priority>>> {
    let mut priorities = vec![BTreeMap::<_, BTreeSet<_>>::new(); machines.len()];
    for (sender, machine) in machines.iter().enumerate() {
        machine.visit_actions(&mut |action| {
            if let Action::Post { signal, receiver, priority, .. } = action {
                priorities[*receiver].entry((signal.as_str(), sender)).or_default().insert(priority);
            }
        });
    }
    priorities
}

/// Cuts the search off at each send with a priority that the receiver's queue cannot order.
pub(super) fn mark_unordered_sends(machines: &mut [Machine]) {
    let is_unordered = |(priorities, receiver): (BTreeMap<_, BTreeSet<&Priority>>, &Machine)| {
        let distinct: BTreeSet<_> = priorities.values().flatten().collect();
        distinct.len() > 1
            && (receiver.defers_by_code()
                || distinct.iter().any(|priority| priority.get_rank().is_none())
                || priorities.values().any(|of_signal| of_signal.len() > 1))
    };
    let unordered: Vec<_> = collect_priorities(machines).into_iter().zip(&*machines).map(is_unordered).collect();
    for machine in machines {
        machine.rewrite_actions(|action| match &action {
            Action::Post { signal, receiver, priority, .. }
                if unordered[*receiver] && *priority != Priority::default() =>
            {
                let cause = format!("sends \"{signal}\" with the priority {}, whose order is not modelled", priority.0);
                vec![Action::Unsupported(cause), action]
            }
            _ => vec![action],
        });
    }
}
