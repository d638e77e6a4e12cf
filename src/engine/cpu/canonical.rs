//! Puts the successors of a quotient into their canonical forms.

use super::compile::FAULT_OR_OVERFLOW;
use super::evaluate::{RoutineResult, interpret_routine};
use super::kernel::CpuKernel;
use super::lanes::BATCH_SIZE;

/// Rewrites the packed `states`. Returns the indices of those whose form does not fit the layout, in order.
pub fn canonicalise_states(cpu_kernel: &CpuKernel, states: &mut [u64], values: &mut Vec<u64>) -> Vec<usize> {
    let kernel = &cpu_kernel.kernel;
    let word_count = kernel.word_count();
    let mut overflow_indices = Vec::new();
    if let Some(search) = &kernel.canonical_search {
        for (index, packed) in states.chunks_exact_mut(word_count).enumerate() {
            let mut state = kernel.layout.unpack(packed);
            search.0(&mut state);
            match kernel.layout.pack(&state) {
                Some(canonical) => packed.copy_from_slice(&canonical),
                None => overflow_indices.push(index),
            }
        }
    }
    let Some(routine) = &cpu_kernel.canonical else { return overflow_indices };
    let lanes: [u8; BATCH_SIZE] = std::array::from_fn(|lane| lane as u8);
    let mut output_lanes = [0; BATCH_SIZE];
    for (batch_index, outputs) in states.chunks_mut(BATCH_SIZE * word_count).enumerate() {
        let inputs = outputs.to_vec();
        let count = outputs.len() / word_count;
        let output_count = cpu_kernel.get_code(routine, count).map(|code| {
            // SAFETY: the code is the live kernel's, for this routine and this number of words. It has no tests,
            // `count` is from 1 to `BATCH_SIZE`, and the inputs and both outputs have capacity for that many.
            unsafe { code(inputs.as_ptr(), lanes.as_ptr(), count, outputs.as_mut_ptr(), output_lanes.as_mut_ptr()) }
        });
        // Compiled code does not say which states overflow.
        if output_count.is_none_or(|output_count| output_count >= FAULT_OR_OVERFLOW) {
            for (index, (input, output)) in
                inputs.chunks_exact(word_count).zip(outputs.chunks_exact_mut(word_count)).enumerate()
            {
                let result = interpret_routine(&routine.routine, &kernel.tables, input, output, values);
                overflow_indices.extend((result != RoutineResult::Passed).then_some(batch_index * BATCH_SIZE + index));
            }
        }
    }
    overflow_indices
}
