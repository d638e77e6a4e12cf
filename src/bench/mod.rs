//! Runs the same models on every engine, confirms that the counts agree, and measures the speed.

mod campaign;
mod contender;
mod measurement;
pub mod report;
mod tour;
mod tuning;

pub use campaign::Campaign;
pub use contender::Contender;
pub use measurement::{Counts, Measurement, Record, Results, Subject};
pub use tour::{DEFAULT_BUDGET, tour};
pub use tuning::{Tuner, TuningTrial};

#[cfg(test)]
mod tests;
