//! The orders in which orthogonal regions fire, exit and enter within one step.
//!
//! UML leaves that order open. Regions whose accesses do not conflict commute, so only the others are permuted.

use std::collections::{BTreeMap, BTreeSet};

use super::firing::Firing;
use super::path::{Path, Slot};
use crate::model::{Expr, Node};

/// The number of path comparisons that count as one unit of work.
const COMPARISONS_PER_WORK_UNIT: usize = 64;

/// What one region accesses in a step, over all of its paths.
#[derive(Clone, Default)]
pub struct AccessSet {
    reads: BTreeSet<Slot>,
    writes: BTreeSet<Slot>,
    /// Queues, scenarios and observers all see the order of sends.
    has_send: bool,
    has_termination: bool,
}

impl AccessSet {
    fn conflicts_with(&self, other: &Self) -> bool {
        let affects = |first: &Self, second: &Self| {
            first.has_termination
                || !first.writes.is_disjoint(&second.reads)
                || !first.writes.is_disjoint(&second.writes)
        };
        (self.has_send && other.has_send) || affects(self, other) || affects(other, self)
    }
}

impl Firing<'_> {
    /// Applies `update` to the access set of each region that is being run.
    fn record_access(&self, update: impl Fn(&mut AccessSet)) {
        self.access_sets.borrow_mut().iter_mut().for_each(update);
    }

    pub(super) fn record_reads(&self, expression: &Expr) {
        self.record_access(|accesses| {
            expression.visit(&mut |part| match *part.node() {
                Node::Var(variable) => accesses.reads.extend([Slot::from(variable)]),
                Node::Local(local) => accesses.reads.extend([Slot::from(local)]),
                _ => {}
            });
        });
    }

    pub(super) fn record_write(&self, slot: impl Into<Slot>) {
        let slot = slot.into();
        self.record_access(|accesses| accesses.writes.extend([slot]));
    }

    pub(super) fn record_send(&self) {
        self.record_access(|accesses| accesses.has_send = true);
    }

    pub(super) fn record_termination(&self) {
        self.record_access(|accesses| accesses.has_termination = true);
    }

    /// The paths that apply `run_item` to each of `items`, one per region, in every order that gives a different result.
    pub(super) fn interleave_regions(
        &self,
        start: Path,
        items: &[usize],
        run_item: impl Fn(Path, usize) -> Vec<Path>,
    ) -> Vec<Path> {
        if items.len() < 2 {
            return items.iter().fold(vec![start], |paths, &item| self.each(paths, |path| run_item(path, item)));
        }
        let mut accesses = vec![AccessSet::default(); items.len()];
        let mut conflicting = BTreeSet::new();
        // Another order can take other branches and access more, so the conflicts are computed to a fixed point.
        loop {
            let mut run_recorded = |paths: Vec<Path>, index: usize| {
                self.access_sets.borrow_mut().push(std::mem::take(&mut accesses[index]));
                let paths = self.each(paths, |path| run_item(path, items[index]));
                accesses[index] = self.access_sets.borrow_mut().pop().unwrap_or_default();
                paths
            };
            let independent = (0..items.len()).filter(|index| !conflicting.contains(index));
            let paths = independent.fold(vec![start.clone()], &mut run_recorded);
            let paths = self.permute_regions(paths, &conflicting, run_recorded);
            if !self.afford(items.len().pow(2) / COMPARISONS_PER_WORK_UNIT) {
                return paths;
            }
            let has_conflict = |&index: &usize| {
                (0..items.len()).any(|other| other != index && accesses[index].conflicts_with(&accesses[other]))
            };
            let previous = std::mem::replace(&mut conflicting, (0..items.len()).filter(has_conflict).collect());
            if previous == conflicting {
                return paths;
            }
        }
    }

    /// Continues `paths` with `indices` in every order. Orders with equal results are merged after each region.
    fn permute_regions(
        &self,
        paths: Vec<Path>,
        indices: &BTreeSet<usize>,
        mut run_region: impl FnMut(Vec<Path>, usize) -> Vec<Path>,
    ) -> Vec<Path> {
        let mut paths_by_finished = BTreeMap::from([(BTreeSet::new(), paths)]);
        for _ in indices {
            for (finished, paths) in std::mem::take(&mut paths_by_finished) {
                for &index in indices.difference(&finished) {
                    if !self.afford(1) {
                        return Vec::new();
                    }
                    let key = finished.iter().copied().chain([index]).collect();
                    let distinct: &mut Vec<Path> = paths_by_finished.entry(key).or_default();
                    for path in run_region(paths.clone(), index) {
                        let is_affordable = self.afford(distinct.len() / COMPARISONS_PER_WORK_UNIT);
                        if is_affordable && !distinct.iter().any(|other| have_equal_results(other, &path)) {
                            distinct.push(path);
                        }
                    }
                }
            }
        }
        paths_by_finished.into_values().flatten().collect()
    }
}

fn have_equal_results(left: &Path, right: &Path) -> bool {
    left.exchanges == right.exchanges
        && left.values == right.values
        && left.sent_arguments == right.sent_arguments
        && left.seen == right.seen
        && left.is_over == right.is_over
        && have_equal_members(&left.guard, &right.guard)
        && have_equal_members(&left.assumptions, &right.assumptions)
        && have_equal_members(&left.fired, &right.fired)
        && have_equal_members(&left.entered, &right.entered)
}

fn have_equal_members<Item: PartialEq>(left: &[Item], right: &[Item]) -> bool {
    left.iter().all(|item| right.contains(item)) && right.iter().all(|item| left.contains(item))
}
