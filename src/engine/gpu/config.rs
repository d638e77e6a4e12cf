//! The choices that follow from an adapter and the options, before any model is known.

use super::adapter::AdapterSummary;
use super::features::DeviceFeatures;
use crate::engine::{GpuTuning, Options, Stop, Stress};

/// The largest shard. A table grows one old shard at a time, so smaller ones need less memory for that.
const MAX_SHARD_BYTES: u64 = 1 << 30;

/// How the engine uses one device.
#[derive(Clone, Copy, Debug)]
pub struct GpuConfig {
    pub features: DeviceFeatures,
    pub tuning: GpuTuning,
    /// Whether allocating and scanning are cheap and compiling is not: tables start large, and one pipeline serves
    /// all their sizes. Otherwise tables stay small, and pipelines are specialised to them.
    pub is_discrete: bool,
    /// Whether the driver ends an invocation's loops after 65,535 iterations in total.
    pub has_loop_limit: bool,
    pub max_shard_bytes: u64,
    /// The most storage bindings in one shader.
    pub max_bindings: u32,
    pub stress: Stress,
}

impl GpuConfig {
    pub fn new(adapter: &AdapterSummary, features: DeviceFeatures, options: &Options) -> Result<Self, Stop> {
        let stress = options.stress;
        let is_discrete = adapter.is_treated_as_hardware() || stress.discrete_profile;
        let default_tuning = if is_discrete { GpuTuning::HARDWARE } else { GpuTuning::SOFTWARE };
        Ok(Self {
            features: if stress.small_capacities && !stress.discrete_profile {
                DeviceFeatures::default()
            } else {
                features
            },
            tuning: options.gpu_tuning.unwrap_or(default_tuning).validate().map_err(Stop::Unavailable)?,
            is_discrete,
            has_loop_limit: adapter.has_loop_limit(),
            max_shard_bytes: adapter.binding_bytes.min(MAX_SHARD_BYTES),
            max_bindings: adapter.bindings,
            stress,
        })
    }

    /// The number of queue entries of `entry_words` words that a workgroup gathers.
    pub fn get_gather_capacity(&self, entry_words: usize) -> u32 {
        // Every device has 16 KiB of workgroup memory.
        const MAX_WORDS: u32 = 4000;
        match self.stress.small_capacities {
            true => 4,
            false => (self.tuning.gather_factor * self.tuning.workgroup_size).min(MAX_WORDS / entry_words as u32),
        }
    }
}
