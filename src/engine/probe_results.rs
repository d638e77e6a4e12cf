//! What a search has established about its expanded states.

use super::SearchRequirements;
use crate::encode::Kernel;

/// The results of the probes on the expanded states. A depth is that of the first level with such a state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProbeResults {
    /// For each condition probe, the depth at which it is satisfied.
    pub probes: Vec<Option<usize>>,
    /// For each maximum probe, the highest value. A higher value does not count as a new result.
    pub maxima: Vec<i32>,
    /// For each step, whether it has fired. Empty without [`SearchRequirements::fired`].
    pub fired: Vec<bool>,
    /// The depth of a state that has no enabled step and is not final. Never set in a product.
    pub deadlock: Option<usize>,
    /// The depth of a state that is cut off.
    pub cutoff: Option<usize>,
    /// For each probe, whether it is no longer evaluated, because a finished level satisfies it.
    pub(super) retired: Vec<bool>,
}

impl ProbeResults {
    pub(super) fn new(kernel: &Kernel, requirements: SearchRequirements) -> Self {
        Self {
            probes: vec![None; kernel.probes.len()],
            maxima: vec![i32::MIN; kernel.probes.len()],
            fired: vec![false; if requirements.fired { kernel.steps.len() } else { 0 }],
            deadlock: None,
            cutoff: None,
            retired: vec![false; kernel.probes.len()],
        }
    }

    /// The number of results, which grows with each new one.
    pub(super) fn count_results(&self) -> usize {
        let depths = self.probes.iter().chain([&self.deadlock, &self.cutoff]);
        depths.flatten().count() + self.fired.iter().filter(|&&has_fired| has_fired).count()
    }

    /// Stops the evaluation of the satisfied probes. Call it only between levels, so that the faults which a probe
    /// raises do not depend on the order of the states in a level.
    pub(super) fn retire_satisfied_probes(&mut self) {
        self.retired = self.probes.iter().map(Option::is_some).collect();
    }
}
