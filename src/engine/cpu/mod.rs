//! The search in compiled code on all cores.

mod atomic;
mod bitmap;
mod bucket;
mod canonical;
mod compile;
mod evaluate;
mod expander;
mod explore;
mod export;
mod frontier;
mod history;
mod import;
mod interner;
mod kernel;
mod keyset;
mod lanes;
mod mark_store;
mod marks;
mod pages;
mod parallel;
mod pattern_index;
mod quotient;
mod rehash;
mod snapshot;
mod spill_file;
mod state_store;
mod store;
mod sweeper;
#[cfg(test)]
mod testing;
mod tree;
mod watched_steps;
mod work_stealing;
mod worker;

pub(super) use expander::{Batch, Expander, Label};
pub(super) use kernel::CpuKernel;
pub(super) use lanes::{BATCH_SIZE, Lanes};
pub(super) use pages::PageArray;
pub(super) use state_store::CpuBackend;
