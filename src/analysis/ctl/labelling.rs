//! The interface between the evaluation of a plan and the search for its witness.

use super::plan::{Plan, Until};
use crate::engine::Stop;
use crate::model::{State, Step};

/// A part of a run.
pub struct PathSegment {
    pub steps: Vec<Step>,
    /// The index in `steps` from which they repeat.
    pub loop_start: Option<usize>,
    pub end: State,
}

/// The states of a model with the pinned nodes of one plan evaluated.
pub trait Labelling {
    /// The mark of each of `states`, or `None` for one that was not visited.
    fn get_marks(&mut self, states: &[State]) -> Result<Vec<Option<u32>>, Stop>;

    /// A path that makes `until`, the node at index `node`, true in `from`, if the engine can find one.
    fn find_segment(
        &mut self,
        plan: &Plan,
        node: usize,
        until: Until,
        from: &State,
    ) -> Result<Option<PathSegment>, Stop>;
}
