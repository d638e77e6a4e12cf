//! Removes the states that lie on no accepted cycle, by sweeps on the search's own engine.
//!
//! This is OWCTY (Černá and Pelánek, 2003), with Emerson and Lei's rule for strong fairness.

use crate::analysis::fairness::FairnessGroups;
use crate::analysis::progress::Transience;
use crate::engine::{AcceptanceCondition, CycleBits, Direction, Search, Stop, Transition};
use crate::model::{Expr, Fairness};

/// What an accepted cycle must visit.
#[derive(Clone, Copy)]
pub struct Acceptance<'a> {
    /// The groups that it must be fair to.
    pub groups: &'a FairnessGroups,
    /// The colours of each of the automaton's edges.
    pub edge_colours: &'a [u64],
    /// The colours that it must visit.
    pub colours: u64,
}

impl<'a> Acceptance<'a> {
    /// Accepts every fair cycle.
    pub fn from_fairness(groups: &'a FairnessGroups) -> Self {
        Self { groups, edge_colours: &[], colours: 0 }
    }

    pub(super) fn get_colours(&self, transition: Transition) -> u64 {
        self.edge_colours.get(transition.edge).copied().unwrap_or(0)
    }
}

/// The conditions that the sweeps check, for some of the fairness groups.
pub struct Elimination {
    bits: CycleBits,
    conditions: Vec<AcceptanceCondition>,
}

/// What [`Elimination::run`] did.
pub struct EliminationResult {
    pub has_removed: bool,
    pub has_survivor: bool,
}

/// An acceptance set.
#[derive(Clone, Copy)]
enum AcceptanceSet {
    Colour(u32),
    Group(u32),
}

impl Elimination {
    /// Checks the automaton's colours, and fairness to each of `groups`.
    pub fn new(bits: CycleBits, acceptance: Acceptance, groups: &[u32]) -> Self {
        let colours = (0..u64::BITS).filter(|colour| acceptance.colours >> colour & 1 == 1).map(AcceptanceSet::Colour);
        let sets: Vec<_> = colours.chain(groups.iter().copied().map(AcceptanceSet::Group)).collect();
        let conditions = sets.chunks(bits.max_set_count() as usize).map(|sets| build_condition(acceptance, sets));
        Self { bits, conditions: conditions.collect() }
    }

    /// Removes alive states until none can be.
    pub fn run(&self, search: &mut Search, direction: Direction) -> Result<EliminationResult, Stop> {
        let mut has_removed = search.trim_acyclic(self.bits, direction)?;
        let mut conditions = self.conditions.iter().cycle();
        // The number of conditions in a row that have removed nothing.
        let mut stable_count = 0;
        while search.has_alive_state(self.bits)? {
            let Some(condition) = conditions.next().filter(|_| stable_count < self.conditions.len()) else {
                return Ok(EliminationResult { has_removed, has_survivor: true });
            };
            stable_count += 1;
            if search.prune_unaccepted(self.bits, direction, condition)? {
                search.trim_acyclic(self.bits, direction)?;
                has_removed = true;
                stable_count = 0;
            }
        }
        Ok(EliminationResult { has_removed, has_survivor: false })
    }
}

/// Removes the alive states that static analysis excludes from every fair cycle on which `invariant` stays true.
/// The bits above the alive one must be clear. Returns the groups that a surviving state may still enable.
pub fn prune_transient(
    search: &mut Search,
    bits: CycleBits,
    groups: &FairnessGroups,
    invariant: &Expr,
) -> Result<Vec<u32>, Stop> {
    let Transience { is_never_enabled } = Transience::new(search.system().model(), groups, invariant, search.states());
    if is_never_enabled.contains(&true) {
        search.prune_enabling(bits, &is_never_enabled)?;
    }
    let possible_steps = (0..is_never_enabled.len()).filter(|&step| !is_never_enabled[step]);
    let mut remaining_groups: Vec<_> = possible_steps.filter_map(|step| groups.get_group(Some(step))).collect();
    remaining_groups.sort_unstable();
    remaining_groups.dedup();
    Ok(remaining_groups)
}

fn build_condition(acceptance: Acceptance, sets: &[AcceptanceSet]) -> AcceptanceCondition {
    let mut condition = AcceptanceCondition { edge_sets: vec![0; acceptance.edge_colours.len()], ..Default::default() };
    let mut group_sets = vec![0; acceptance.groups.count as usize];
    for (index, &set) in sets.iter().enumerate() {
        let bit = 1 << index;
        match set {
            AcceptanceSet::Colour(colour) => {
                let edges = condition.edge_sets.iter_mut().zip(acceptance.edge_colours);
                edges.filter(|&(_, colours)| colours >> colour & 1 == 1).for_each(|(sets, _)| *sets |= bit);
                condition.required |= bit;
            }
            AcceptanceSet::Group(group) if acceptance.groups.fairness == Fairness::Weak => {
                group_sets[group as usize] = bit;
                condition.required |= bit;
                condition.weak |= bit;
            }
            AcceptanceSet::Group(group) => {
                group_sets[group as usize] = bit;
                condition.strong |= bit;
            }
        }
    }
    if condition.weak | condition.strong != 0 {
        let get_sets = |group: &Option<u32>| group.map_or(0, |group| group_sets[group as usize]);
        condition.step_sets = acceptance.groups.of_step.iter().map(get_sets).collect();
    }
    condition
}
