//! The sets of steps that fairness applies to.

use rustc_hash::FxHashMap;

use crate::model::{Fairness, Model};

/// The fairness groups of a model's steps, numbered from zero.
pub struct FairnessGroups {
    /// The kind of fairness.
    pub fairness: Fairness,
    /// The group of each step, by its index. Empty without fairness.
    pub of_step: Vec<Option<u32>>,
    /// The number of groups.
    pub count: u32,
}

impl FairnessGroups {
    /// Each combination of a rule's options is a group of its own, so a choice that recurs is made every way.
    pub fn new(model: &Model, fairness: Fairness) -> Self {
        let mut indices = FxHashMap::default();
        let steps = model.steps().filter(|_| fairness != Fairness::None);
        let of_step = steps.map(|step| {
            let rule = model.rule(step.rule);
            let next = indices.len() as u32;
            let key = (rule.fairness_group?, (rule.combinations() > 1).then_some(step));
            Some(*indices.entry(key).or_insert(next))
        });
        Self { fairness, of_step: of_step.collect(), count: indices.len() as u32 }
    }

    /// The group of the step at this index. Idling has none.
    pub fn get_group(&self, step: Option<usize>) -> Option<u32> {
        *self.of_step.get(step?)?
    }
}
