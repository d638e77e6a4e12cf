//! The engines, through the library.

mod agreement;
mod counters;
mod limits;
mod migration;
mod oracle;
pub mod random;

use statewave::engine::{EngineChoice, Options, Stress};
use statewave::model::Model;
use statewave::notation::families::Family;
use statewave::notation::{self, ReadOptions};

pub use crate::adapter::has_adapter;

fn on(engine: EngineChoice, stress: Stress) -> Options {
    Options { engine, stress, ..Options::default() }
}

fn philosophers(seats: usize) -> Model {
    let source = Family::named("philosophers").unwrap().generate(seats).unwrap();
    notation::read(&source, &ReadOptions::default()).unwrap().models.remove(0)
}
