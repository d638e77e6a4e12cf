//! The search in WGSL compute shaders.

mod adapter;
mod backend;
mod config;
mod control;
mod device;
mod dispatcher;
mod emit;
mod explore;
mod export;
mod features;
mod geometry;
mod marks;
mod passes;
mod pipeline;
mod program;
mod queue;
mod random_access;
mod shaders;
mod state_store;
mod sweeps;
mod table;
#[cfg(test)]
mod tests;
mod visited;

pub use adapter::{AdapterSummary, adapters};
pub(super) use backend::GpuBackend;
pub use pipeline::is_driver_thread_running;
pub(super) use pipeline::spawn_driver_thread;
