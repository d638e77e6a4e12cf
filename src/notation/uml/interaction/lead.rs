//! How many iterations of a loop can be under way at once, and when that number cannot affect deadlocks.
//!
//! A schedule has slots for a finite number of iterations. Starting one more sets a cutoff, so nothing is decided from
//! a truncated set of runs. Deadlocks, and the events of each single lifeline, are found with a small lead:
//!
//! An event waits only for events of its own iteration, of earlier ones and from outside the loop, and no event
//! disables another. So for the same decisions, running the iterations in turn blocks exactly if some order does, and
//! gives each lifeline the same events. Mutual exclusion within a `par` and general orderings across the loop's border
//! break that argument. For such loops [`may_lead_affect_deadlocks`] is true, and the cutoff always applies.

use std::collections::{BTreeMap, BTreeSet};

use super::{Fragment, Interaction, Item, Occurrence, Operator, Sort, occurrences};

/// The most iterations for which a limit on the lead is looked for.
const MAX_PROVEN_LEAD: u32 = 8;

/// How many iterations of `body` can be under way at once, or `u32::MAX` if its messages set no limit.
pub(super) fn count_concurrent_iterations(
    body: &[Item],
    lanes: &BTreeSet<usize>,
    get_lane: impl Fn(Occurrence) -> Option<usize>,
) -> u32 {
    // For each lane, the lanes whose start of an iteration causally precedes its end of that iteration.
    let mut predecessors: BTreeMap<_, _> = lanes.iter().map(|&lane| (lane, BTreeSet::from([lane]))).collect();
    let mut at_send = BTreeMap::new();
    for item in body {
        let Item::Occurrence(occurrence) = item else { continue };
        let Some(known) = get_lane(*occurrence).and_then(|lane| predecessors.get_mut(&lane)) else { continue };
        known.extend(at_send.insert(occurrence.message, known.clone()).unwrap_or_default());
    }
    // Once a lane has started an iteration, it has finished the one before.
    let mut reached = predecessors.clone();
    for iteration_count in 1..=MAX_PROVEN_LEAD {
        if reached.values().all(|known| known.len() == lanes.len()) {
            return if lanes.len() == 1 { 1 } else { iteration_count + 1 };
        }
        for known in reached.values_mut() {
            *known = known.iter().flat_map(|lane| &predecessors[lane]).copied().collect();
        }
    }
    u32::MAX
}

/// Whether `fragment` has a critical region or a reply, which can exclude the events of a parallel operand.
pub(super) fn has_mutual_exclusion(interaction: &Interaction, fragment: &Fragment) -> bool {
    let mut items = fragment.operands.iter().flat_map(|operand| &operand.items);
    fragment.operator == Operator::Critical
        || items.any(|item| match item {
            Item::Fragment(inner) => has_mutual_exclusion(interaction, inner),
            Item::Occurrence(occurrence) => interaction.messages[occurrence.message].sort == Sort::Reply,
        })
}

/// Whether limiting `loop_fragment` to a lead may add or remove deadlocks. `is_in_exclusive_par` says that a `par` with
/// mutual exclusion encloses it, and `exceeds_lead` that its minimum number of iterations is above the lead.
pub(super) fn may_lead_affect_deadlocks(
    interaction: &Interaction,
    loop_fragment: &Fragment,
    is_in_exclusive_par: bool,
    exceeds_lead: bool,
) -> bool {
    let inside: Vec<_> = loop_fragment.operands.iter().flat_map(|operand| occurrences(&operand.items)).collect();
    let crosses_border = |(before, after): &(_, _)| inside.contains(before) != inside.contains(after);
    interaction.orderings.iter().any(crosses_border)
        || (is_in_exclusive_par && (exceeds_lead || has_mutual_exclusion(interaction, loop_fragment)))
}
