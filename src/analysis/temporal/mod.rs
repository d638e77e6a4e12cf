//! What LTL and CTL share: accepted cycles and the sentences of findings.

mod components;
mod cycles;
mod elimination;
#[cfg(test)]
pub(super) mod naive;
#[cfg(test)]
pub(super) mod random;
pub(super) mod sentences;
#[cfg(test)]
mod tests;

pub(super) use components::Components;
pub(super) use cycles::{CycleFinder, descend_to_cycle};
pub(super) use elimination::{Acceptance, Elimination, prune_transient};

use crate::engine::Statistics;

/// Keeps in `total` the counts of the largest search so far, and the time and memory of all.
pub(super) fn merge_statistics(total: &mut Statistics, latest: Statistics) {
    (total.timings, total.peak_bytes) = (latest.timings, latest.peak_bytes);
    if (latest.states, latest.complete) > (total.states, total.complete) {
        *total = Statistics { deadlocks: total.deadlocks.max(latest.deadlocks), ..latest };
    }
}
