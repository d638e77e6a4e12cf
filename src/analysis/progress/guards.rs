//! A syntactic test of whether one guard implies another.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::Expr;

/// The most guards that are indexed by one conjunct, which keeps a query linear in the length of its guard.
const MAX_GUARDS_PER_CONJUNCT: usize = 8;

/// A set of guards, each indexed by one of its conjuncts.
#[derive(Default)]
pub struct GuardIndex<'a> {
    by_conjunct: FxHashMap<&'a Expr, Vec<&'a Expr>>,
    has_constant_true: bool,
}

impl<'a> GuardIndex<'a> {
    pub fn insert(&mut self, guard: &'a Expr) {
        self.has_constant_true |= guard.as_const().is_some_and(|value| value != 0);
        let get_bucket_size = |conjunct: &&Expr| self.by_conjunct.get(conjunct).map_or(0, Vec::len);
        let Some(key) = guard.conjuncts().iter().min_by_key(get_bucket_size) else { return };
        let bucket = self.by_conjunct.entry(key).or_default();
        if bucket.len() < MAX_GUARDS_PER_CONJUNCT && !bucket.contains(&guard) {
            bucket.push(guard);
        }
    }

    /// Whether `guard` has all conjuncts of some guard in the set. It may miss an implication, but never invents one.
    pub fn is_implied_by(&self, guard: &Expr) -> bool {
        let conjuncts: FxHashSet<_> = guard.conjuncts().iter().collect();
        let mut candidates = guard.conjuncts().iter().filter_map(|conjunct| self.by_conjunct.get(conjunct)).flatten();
        self.has_constant_true
            || candidates.any(|candidate| candidate.conjuncts().iter().all(|conjunct| conjuncts.contains(conjunct)))
    }
}

impl<'a> FromIterator<&'a Expr> for GuardIndex<'a> {
    fn from_iter<I: IntoIterator<Item = &'a Expr>>(guards: I) -> Self {
        let mut index = Self::default();
        guards.into_iter().for_each(|guard| index.insert(guard));
        index
    }
}
