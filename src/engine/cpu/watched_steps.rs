//! Finds the few steps that a sparse batch can take, without testing all the others.
//!
//! Each disabled step watches one of its tests that failed in the previous state, as a clause watches a
//! literal (Moskewicz et al., 2001). A state then costs as much as it differs from the previous one.

use std::ops::Range;

use super::kernel::CpuKernel;

/// The most states in a sparse batch.
const MAX_STATE_COUNT: usize = 16;
/// A state costs about as much here as this many steps cost a whole batch otherwise.
const STEPS_PER_STATE: usize = 64;

/// The tests of one field, by their indices in the kernel.
struct FieldTests {
    bits: u64,
    /// Those that one code alone passes or fails, sorted by that code.
    point_tests: Vec<u32>,
    range_tests: Vec<u32>,
}

pub struct WatchedSteps {
    fields: Vec<FieldTests>,
    /// For each word, the indices of its fields.
    words: Vec<Range<usize>>,
    previous_state: Vec<u64>,
    /// For each test, the steps that watch it.
    watchers: Vec<Vec<u32>>,
    unwatched_steps: Vec<u32>,
}

impl WatchedSteps {
    /// Whether watching is faster than testing each step on `state_count` states.
    pub fn is_worthwhile(cpu_kernel: &CpuKernel, state_count: usize) -> bool {
        state_count <= MAX_STATE_COUNT && state_count * STEPS_PER_STATE <= cpu_kernel.steps.len()
    }

    pub fn new(cpu_kernel: &CpuKernel) -> Self {
        let tests = &cpu_kernel.tests;
        let mut fields = Vec::new();
        let mut words = vec![0..0; cpu_kernel.kernel.word_count()];
        let mut test_indices = Vec::from_iter(cpu_kernel.steps.iter().flat_map(|step| step.tests.iter().copied()));
        test_indices.sort_unstable();
        test_indices.dedup();
        let get_field = |&index: &u32| tests[index as usize].get_word_and_mask();
        for field_tests in test_indices.chunk_by(|left, right| get_field(left) == get_field(right)) {
            let (word, bits) = get_field(&field_tests[0]);
            let is_point = |&index: &u32| tests[index as usize].low == tests[index as usize].high;
            let (point_tests, range_tests) = field_tests.iter().copied().partition(is_point);
            fields.push(FieldTests { bits, point_tests, range_tests });
            words[word] = fields.len() - 1 - words[word].len()..fields.len();
        }
        let unwatched_steps = (0..cpu_kernel.steps.len() as u32).collect();
        Self {
            fields,
            previous_state: vec![0; words.len()],
            words,
            watchers: vec![Vec::new(); tests.len()],
            unwatched_steps,
        }
    }

    /// Sets `candidates` to the indices of the steps whose tests one of `states` passes, in order.
    pub fn find_candidates(&mut self, cpu_kernel: &CpuKernel, states: &[u64], candidates: &mut Vec<u32>) {
        candidates.clear();
        for state in states.chunks_exact(self.previous_state.len()) {
            self.update_watches(cpu_kernel, state);
            self.unwatched_steps.retain(|&step| {
                let failed_test = cpu_kernel.steps[step as usize]
                    .tests
                    .iter()
                    .find(|&&index| !cpu_kernel.tests[index as usize].passes(state));
                failed_test.inspect(|&&test| self.watchers[test as usize].push(step)).is_none()
            });
            candidates.extend(&self.unwatched_steps);
        }
        candidates.sort_unstable();
        candidates.dedup();
    }

    /// Moves to `unwatched_steps` the steps that watch a test which `state` passes.
    fn update_watches(&mut self, cpu_kernel: &CpuKernel, state: &[u64]) {
        let get_test = |&index: &u32| &cpu_kernel.tests[index as usize];
        for ((previous_word, &word), fields) in self.previous_state.iter_mut().zip(state).zip(&self.words) {
            let before = std::mem::replace(previous_word, word);
            if before == word {
                continue;
            }
            for field in self.fields[fields.clone()].iter().filter(|field| field.bits & (before ^ word) != 0) {
                let point_tests = [before, word].map(|word| {
                    let code = ((word & field.bits) >> field.bits.trailing_zeros()) as u32;
                    let start = field.point_tests.partition_point(|index| get_test(index).low < code);
                    field.point_tests[start..].iter().take_while(move |index| get_test(index).low == code)
                });
                for &index in point_tests
                    .into_iter()
                    .flatten()
                    .chain(&field.range_tests)
                    .filter(|index| get_test(index).passes(state))
                {
                    self.unwatched_steps.append(&mut self.watchers[index as usize]);
                }
            }
        }
    }
}
