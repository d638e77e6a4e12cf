//! Labelled transition systems that are held edge by edge.

mod graph;
mod labels;
mod multi_action;

pub use graph::{Graph, MAX_STATES, MAX_TRANSITIONS};
pub(crate) use labels::Labels;
pub(crate) use multi_action::{join_multi_action, split_multi_action};

/// The label of a transition that shows nothing.
pub const SILENT: u32 = 0;
/// What [`SILENT`] is called.
pub const SILENT_NAME: &str = "tau";

/// A graph with an initial state, and with names for its labels.
#[derive(Clone, Debug)]
pub struct Lts {
    /// The states and transitions.
    pub graph: Graph,
    /// The state in which every run starts.
    pub initial: u32,
    /// The name of each label. The first is that of [`SILENT`].
    pub names: Vec<String>,
}
