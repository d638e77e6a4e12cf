//! The items that a layout packs, and their order.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::field_range::FieldRange;
use super::invariants::{Counters, Derived, Group};
use super::ordering::compute_force_order;
use super::value_range::ValueRange;
use super::{System, ValueRanges};
use crate::model::{Array, Expr, Node, Rule, Statement, Target, VarId};

/// A state of at most this many bits costs no less with fewer bits.
pub(super) const NARROW_STATE_BITS: u32 = 24;

/// Variables that share a field range.
pub(super) enum LayoutItem {
    Variable(VarId, ValueRange),
    /// An array with a computed index. Its elements share one field range.
    Array(Array, ValueRange),
    Group(Group),
}

/// The items that need fields, in the order of the variables, and the variables that need none.
pub(super) fn collect_items(system: &System, value_ranges: &ValueRanges) -> (Vec<LayoutItem>, Vec<(VarId, Derived)>) {
    let mut items = Vec::new();
    let mut is_assigned = vec![false; value_ranges.0.len()];
    for array in find_indexed_arrays(system) {
        array.elements().for_each(|element| is_assigned[element.index()] = true);
        let value_range = array
            .elements()
            .fold(value_ranges.0[array.first.index()], |union, element| union.merge(value_ranges.0[element.index()]));
        items.push((array.first, LayoutItem::Array(array, value_range)));
    }
    let counters = Counters::new(system, |variable| is_assigned[variable.index()]);
    for group in counters.find_exclusive_groups(value_ranges) {
        group.members.iter().for_each(|member| is_assigned[member.index()] = true);
        items.push((group.members[0], LayoutItem::Group(group)));
    }
    let get_width = |variable: &VarId| FieldRange::new(&value_ranges.0[variable.index()], 0).width();
    let mut remaining_variables: Vec<_> =
        (0..value_ranges.0.len() as u32).map(VarId).filter(|variable| !is_assigned[variable.index()]).collect();
    // Computing a value costs time, so it pays only for counters in a state that is not narrow already.
    remaining_variables.sort_by_key(|variable| value_ranges.0[variable.index()].get_shortest_cover().1);
    let is_narrow = remaining_variables.iter().map(get_width).sum::<u32>() <= NARROW_STATE_BITS;
    let mut derived = counters.find_derived(remaining_variables.iter().copied().filter(|_| !is_narrow));
    derived.retain(|(variable, _)| get_width(variable) > 1);
    derived.iter().for_each(|(variable, _)| is_assigned[variable.index()] = true);
    remaining_variables.retain(|variable| !is_assigned[variable.index()]);
    items.extend(
        remaining_variables
            .into_iter()
            .map(|variable| (variable, LayoutItem::Variable(variable, value_ranges.0[variable.index()]))),
    );
    items.sort_by_key(|&(first, _)| first);
    (items.into_iter().map(|(_, item)| item).collect(), derived)
}

/// `items`, with those that rules use together adjacent.
pub(super) fn reorder_items(items: Vec<LayoutItem>, system: &System) -> Vec<LayoutItem> {
    let mut item_indices = vec![None; system.model().variables().len()];
    for (index, item) in items.iter().enumerate() {
        match item {
            LayoutItem::Variable(variable, _) => item_indices[variable.index()] = Some(index),
            LayoutItem::Array(array, _) => {
                array.elements().for_each(|element| item_indices[element.index()] = Some(index))
            }
            LayoutItem::Group(group) => {
                group.members.iter().for_each(|member| item_indices[member.index()] = Some(index))
            }
        }
    }
    let get_used_items = |rule: &Rule| {
        BTreeSet::from_iter(rule.reads().union(&rule.writes()).filter_map(|variable| item_indices[variable.index()]))
    };
    let sets: Vec<_> = system.rules().map(get_used_items).filter(|set| set.len() > 1).map(Vec::from_iter).collect();
    let mut ranked: Vec<_> = compute_force_order(items.len(), &sets).into_iter().zip(items).collect();
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, item)| item).collect()
}

/// The arrays that are read or written at a computed index.
fn find_indexed_arrays(system: &System) -> Vec<Array> {
    let mut read = FxHashSet::default();
    let mut written = FxHashSet::default();
    let mut record_read = |expr: &Expr| {
        if let Node::Element(array, _) = expr.node() {
            read.insert(*array);
        }
    };
    system.conditions().for_each(|condition| condition.visit(&mut record_read));
    for rule in system.rules() {
        rule.visit_expressions(&mut record_read);
        rule.visit_statements(&mut |statement| {
            if let Statement::Assign(Target::Element(array, _), _) = statement {
                written.insert(*array);
            }
        });
    }
    read.union(&written).copied().collect()
}
