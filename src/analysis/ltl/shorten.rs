//! The shortest way to write one infinite run. The product's lasso can be longer, since the automaton must close too.

use crate::model::{Step, Trace};

/// The steps and the loop's start for the same run as `trace`.
pub fn shorten_lasso(trace: &Trace) -> (Vec<Step>, Option<usize>) {
    let steps = trace.steps();
    let mut cursor = trace.cursor();
    let Some(mut start) = trace.loop_start().filter(|&start| start < steps.len()) else {
        return (steps.to_vec(), trace.loop_start());
    };
    let cycle = &steps[start..];
    let is_period = |&period: &usize| {
        cycle.len().is_multiple_of(period)
            && cursor.seek(start + period) == trace.last_state()
            && cycle[period..] == cycle[..cycle.len() - period]
    };
    let period = (1..cycle.len()).find(is_period).unwrap_or(cycle.len());
    // Steps that end in one state start in one state if they change the same.
    let get_transition = |index: usize| (steps[index], trace.changes(index));
    while start > 0 && get_transition(start - 1) == get_transition(start - 1 + period) {
        start -= 1;
    }
    (steps[..start + period].to_vec(), Some(start))
}
