//! From a model to machine words: which values occur, where their bits go, and the rules as word operations.

mod conserved;
mod counting;
mod field_range;
mod interval;
mod invariants;
mod inverse;
mod items;
mod kernel;
mod layout;
mod lower;
mod ordering;
mod placement;
mod predecessors;
mod program;
mod pumping;
mod routine;
mod sampler;
mod sleep;
mod system;
mod transcoder;
mod value_range;

pub(crate) use conserved::conserved_ranges;
pub(crate) use counting::{get_increment, get_lower_bound};
pub(crate) use interval::Interval;
pub use kernel::Kernel;
pub use layout::{Layout, WordSize};
pub use predecessors::{PredecessorFilter, StatePatterns};
pub use program::{Op, Value, prune, wrapping};
pub use routine::{Patch, Routine, Test};
pub use sampler::RangeSampler;
pub use sleep::SleepSets;
pub use system::{Probe, System};
pub use transcoder::{OutOfRangeValues, StateTranscoder};
pub use value_range::ValueRanges;
