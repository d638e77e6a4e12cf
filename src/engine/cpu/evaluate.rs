//! An interpreter for routines that are used too seldom to be worth compiling.

use std::sync::Arc;

use crate::encode::{Op, Routine, Value, wrapping};

/// The result of a routine on one state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RoutineResult {
    Rejected,
    Passed,
    FaultOrOverflow,
}

/// Runs `routine` on `state`, which passes its tests. `output` gets the successor, or in its first word the measure.
pub fn interpret_routine(
    routine: &Routine,
    tables: &[Arc<[i32]>],
    state: &[u64],
    output: &mut [u64],
    values: &mut Vec<u64>,
) -> RoutineResult {
    values.clear();
    for &op in &routine.program {
        let get_word = |value: Value| values[value.index()];
        let get_integer = |value: Value| get_word(value) as i32;
        let from_integer = |value: i32| u64::from(value as u32);
        values.push(match op {
            Op::Const(value) => from_integer(value),
            Op::Word(index) => state[index as usize],
            Op::Extract { word: source, shift, mask } => get_word(source) >> get_integer(shift) & u64::from(mask),
            Op::Insert { word: target, shift, mask, code } => {
                get_word(target) & !(u64::from(mask) << get_integer(shift))
                    | (get_word(code) & u64::from(mask)) << get_integer(shift)
            }
            Op::Binary(op, left, right) => from_integer(wrapping(op, get_integer(left), get_integer(right))),
            Op::Select(test, then, otherwise) => get_word(if get_integer(test) != 0 { then } else { otherwise }),
            Op::Lookup(table, index) => from_integer(tables[table.0 as usize][get_integer(index) as usize]),
        });
    }
    if values[routine.passes.index()] == 0 {
        return RoutineResult::Rejected;
    }
    output.copy_from_slice(state);
    for (index, value) in routine.words.iter().copied().chain(routine.measure.map(|measure| (0, measure))) {
        output[index as usize] = values[value.index()];
    }
    let mut fault_or_overflow = values[routine.fault_or_overflow.index()];
    for patch in &routine.patches {
        let before = output[patch.word as usize];
        output[patch.word as usize] = (before & !patch.clear).wrapping_add(patch.add);
        fault_or_overflow |= before & !output[patch.word as usize] & patch.overflow_mask;
    }
    if fault_or_overflow == 0 { RoutineResult::Passed } else { RoutineResult::FaultOrOverflow }
}
