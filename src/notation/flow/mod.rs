//! Token flow, whatever notation draws it: a graph, its lowering to a model, and the words for its faults.

mod editor;
mod graph;
mod handler_regions;
mod lower;
mod narrator;
mod outline;
mod places;
mod shape;
mod uml;
mod wording;

use std::sync::Arc;

pub use graph::{
    Activity, AdHocCompletion, Behaviour, Condition, Defect, Escape, Flow, FlowId, Graph, Joining, Kind, Launch,
    Message, MessageId, Node, NodeId, Ordering, Region, Repetition, ScopeId, Splitting, StartContext, Throw, Trigger,
};

pub(super) use shape::closure;
pub use uml::{Dialect, Storage};
pub(super) use wording::sentence;

use super::ReadOptions;
use super::behaviours::{MAX_FILE_SIZE, TOO_MANY, size};
use crate::model::{BuildError, Model};

/// The most branches that one inclusive split chooses among.
pub const MAX_OPTIONAL_BRANCHES: usize = 16;
/// The highest count of rounds, instances or timer expiries that a graph may state.
pub const MAX_REPETITIONS: u32 = 1 << 23;
/// The most scopes inside one another.
pub const MAX_NESTING: usize = 64;

/// Why a graph cannot be lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FlowError {
    #[error("{0} chooses among more than {MAX_OPTIONAL_BRANCHES} branches at once")]
    TooManyBranches(String),
    #[error("{0} is nested more than {MAX_NESTING} levels deep")]
    TooDeep(String),
    #[error("the diagram is too large once its calls and instances are unfolded, at {0}")]
    TooLarge(String),
    #[error(
        "too many nodes lie before the inclusive joins, at {0}; pair each join with a split, or use other gateways"
    )]
    TooTangled(String),
    #[error("{TOO_MANY}")]
    TooMany,
    #[error(transparent)]
    Build(#[from] BuildError),
}

/// One model for each of `behaviours`. What is approximated is added to `warnings`.
pub fn lower(
    graph: Graph,
    behaviours: &[Behaviour],
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Vec<Result<Model, FlowError>> {
    let shape = shape::Shape::of(&graph);
    let graph = Arc::new(graph);
    let (mut models, mut total) = (Vec::new(), 0);
    for behaviour in behaviours {
        if total > MAX_FILE_SIZE {
            return behaviours.iter().map(|_| Err(FlowError::TooMany)).collect();
        }
        let model = lower::model(&graph, &shape, behaviour, options, warnings);
        total += match &model {
            Ok(model) => size(model),
            // Finding that out was work too.
            Err(FlowError::TooLarge(_) | FlowError::TooTangled(_)) => MAX_FILE_SIZE / 4,
            Err(_) => 0,
        };
        models.push(model);
    }
    models
}
