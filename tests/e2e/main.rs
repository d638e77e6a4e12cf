//! Tests that run the `statewave` binary as a user would.

mod adapter;
mod aiger;
mod bench;
#[cfg(unix)]
mod browser;
mod ci;
mod command;
mod commands;
mod contain;
mod engines;
mod equivalence;
mod examples;
mod export;
mod henshin;
mod limits;
mod manual;
mod names;
#[cfg(target_os = "linux")]
mod out_of_memory;
#[cfg(unix)]
mod outputs;
mod pictures;
#[cfg(unix)]
mod report;
mod uml_machines;
mod uml_realtime;
mod unchecked;

use statewave::engine::adapters;
