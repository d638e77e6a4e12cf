//! The analysis as a whole: from a model and what is looked for in it, to the groups of steps that go first.

use super::effort::Effort;
use super::knowledge::Knowledge;
use super::{persistence, proviso};
use crate::encode::Probe;
use crate::model::Model;

/// The operations allowed for reading the rules, and for comparing them: a fixed number, and more for each step or
/// variable. Past that, fewer steps are preferred or none.
const READING: (usize, usize) = (1 << 21, 32);
const COMPARING: (usize, usize) = (1 << 24, 512);

/// Groups for [`System::set_persistent_sets`](crate::encode::System::set_persistent_sets) that preserve `probes`, deadlocks, cutoffs, faults and
/// which steps can still fire.
pub(in crate::analysis) fn preferred_groups(model: &Model, probes: impl IntoIterator<Item = Probe>) -> Vec<Vec<usize>> {
    let cutoffs = model.cutoffs().iter().map(|cutoff| &cutoff.condition);
    let conditions = cutoffs.chain(Some(model.is_final()).filter(|condition| condition.may_fault()));
    let watched: Vec<_> = probes.into_iter().chain(conditions.cloned().map(Probe::Condition)).collect();
    let size = model.steps().count() + model.variables().len();
    let [reading, comparing] = [READING, COMPARING].map(|(fixed, each)| Effort::new(fixed + each * size));
    let Some(knowledge) = Knowledge::new(model, &watched, &reading) else { return Vec::new() };
    let persistent = persistence::groups(&knowledge, model.variables().len(), &comparing);
    let mut groups = proviso::acyclic(persistent, &knowledge.footprints[..knowledge.steps]);
    // Choices come last, so that what needs none is done once and not in each branch.
    groups.sort_by_key(|group| (group.len() > 1, group[0]));
    groups
}
