//! Bit patterns that every predecessor of a packed state matches. They invert a step where it only sets and adds
//! constants, and leave out the fields that it computes.

use super::{Kernel, Layout, Patch, Routine, System};
use crate::model::{Rule, VarId};

/// The most patterns for which a filter costs less than expanding the states.
const MAX_PATTERNS: usize = 512;

/// A set of packed states: those whose bits under one of the masks equal the corresponding values.
#[derive(Debug)]
pub struct StatePatterns {
    word_count: usize,
    /// For each pattern and word, the mask and the value.
    words: Vec<[u64; 2]>,
}

impl StatePatterns {
    /// Each pattern, as a mask and a value for each word.
    pub fn iter(&self) -> impl Iterator<Item = &[[u64; 2]]> {
        self.words.chunks_exact(self.word_count)
    }

    /// Whether the packed `state` matches some pattern.
    #[inline]
    pub fn matches(&self, state: &[u64]) -> bool {
        self.iter().any(|pattern| pattern.iter().zip(state).all(|(&[mask, value], word)| word & mask == value))
    }
}

/// Computes [`StatePatterns`] for the predecessors of states under one kernel.
pub struct PredecessorFilter<'a> {
    kernel: &'a Kernel,
    /// Each step's routine, with the words and bits whose earlier value the successor does not determine.
    steps: Vec<(&'a Routine, Vec<(usize, u64)>)>,
}

impl<'a> PredecessorFilter<'a> {
    /// The filter for `kernel`, which is lowered from `system`.
    pub fn new(system: &System, kernel: &'a Kernel) -> Self {
        let layout = &kernel.layout;
        let automaton_bits = system.observer().map(|observer| get_field_bits(layout, observer.variable));
        let describe_step = |rule: &Rule, routine: &'a Routine| {
            let mut unknown_bits = Vec::from_iter(automaton_bits);
            if !routine.words.is_empty() {
                let is_computed = |word: usize| routine.words.iter().any(|&(computed, _)| computed as usize == word);
                let written_bits = rule.writes().into_iter().map(|variable| get_field_bits(layout, variable));
                unknown_bits.extend(written_bits.filter(|&(word, _)| is_computed(word)));
            }
            (routine, unknown_bits)
        };
        let rules = system.steps().iter().map(|step| system.model().rule(step.rule));
        let idle = system.observer().map(|observer| (&observer.idle, &kernel.idle));
        let steps = rules.zip(&kernel.steps).chain(idle);
        let steps = steps.filter_map(|(rule, routine)| Some(describe_step(rule, routine.as_ref()?))).collect();
        Self { kernel, steps }
    }

    /// Patterns that all predecessors of `successor` match, or `None` if no useful ones exist.
    pub fn get_patterns(&self, successor: &[u64]) -> Option<StatePatterns> {
        // A canonical form can differ from the step's result in any bit.
        if self.kernel.canonical.is_some() || self.kernel.canonical_search.is_some() {
            return None;
        }
        let inverses = self.steps.iter().filter_map(|(routine, unknown)| invert_step(routine, unknown, successor));
        let mut patterns: Vec<_> = inverses.collect();
        patterns.sort_unstable();
        patterns.dedup();
        (patterns.len() <= MAX_PATTERNS)
            .then(|| StatePatterns { word_count: successor.len(), words: patterns.concat() })
    }
}

/// The word of the field that holds `variable`, and its bits there.
fn get_field_bits(layout: &Layout, variable: VarId) -> (usize, u64) {
    let field = layout.field(variable);
    (field.word as usize, u64::from(field.domain.mask()) << field.shift)
}

/// The pattern of the states from which `routine` may lead to `successor`, or `None` if there are none.
fn invert_step(routine: &Routine, unknown_bits: &[(usize, u64)], successor: &[u64]) -> Option<Vec<[u64; 2]>> {
    // A patch never carries out of a field, so subtracting its addend restores every field that it does not clear.
    let undo_patch = |patch: &Patch| successor[patch.word as usize].wrapping_sub(patch.add);
    if routine.patches.iter().any(|patch| undo_patch(patch) & patch.clear != 0) {
        return None;
    }
    let mut pattern: Vec<_> = successor.iter().map(|&word| [u64::MAX, word]).collect();
    for patch in &routine.patches {
        pattern[patch.word as usize] = [!patch.clear, undo_patch(patch)];
    }
    for &(word, bits) in unknown_bits {
        pattern[word] = pattern[word].map(|half| half & !bits);
    }
    for test in &routine.tests {
        let bits = ((1 << test.width) - 1) << test.shift;
        let [mask, value] = &mut pattern[test.word as usize];
        let code = ((*value & bits) >> test.shift) as u32;
        if *mask & bits == bits && (test.low..=test.high).contains(&code) == test.negated {
            return None;
        }
        if *mask & bits == 0 && test.low == test.high && !test.negated {
            *mask |= bits;
            *value |= u64::from(test.low) << test.shift;
        }
    }
    Some(pattern)
}
