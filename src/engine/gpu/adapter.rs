//! Lists the adapters, and chooses one.

use std::sync::LazyLock;

use wgpu::{
    Adapter, Backends, DeviceType, DownlevelFlags, Instance, InstanceDescriptor, InstanceFlags, MemoryBudgetThresholds,
};

use super::features::DeviceFeatures;
use crate::engine::Stop;

/// The storage bindings that shaders use besides the shards of tables.
pub(super) const FIXED_BINDINGS: u32 = 5;
/// The percentage of the driver's memory budget at which an allocation fails. Past the budget, some systems page.
const MAX_BUDGET_PERCENT: u8 = 95;
/// The first major version of Mesa whose lavapipe is known to run loops of any length.
const FIRST_MESA_WITHOUT_LOOP_LIMIT: u32 = 26;

/// A GPU, or an emulation of one.
#[derive(Clone, Debug)]
pub struct AdapterSummary {
    /// Its name.
    pub name: String,
    /// Vulkan, Metal or DirectX 12.
    pub backend: String,
    /// The driver and its version.
    pub driver: String,
    /// Whether it runs on the CPU.
    pub software: bool,
    /// The most bytes in one storage binding.
    pub binding_bytes: u64,
    /// The most storage bindings in one shader.
    pub bindings: u32,
    /// The optional features that the engine uses: `subgroups`, `64-bit atomics` and `binding arrays`.
    pub features: Vec<&'static str>,
}

impl AdapterSummary {
    /// Whether it is a hardware GPU, or `STATEWAVE_GPU_PROFILE=discrete` asks to treat it as one.
    pub fn is_treated_as_hardware(&self) -> bool {
        !self.software || std::env::var_os("STATEWAVE_GPU_PROFILE").is_some_and(|profile| profile == "discrete")
    }

    /// Whether the driver ends an invocation's loops after 65,535 iterations in total.
    pub(super) fn has_loop_limit(&self) -> bool {
        let version = self.driver.split_once("Mesa ").and_then(|(_, version)| version.split('.').next()?.parse().ok());
        self.software && version.is_none_or(|major: u32| major < FIRST_MESA_WITHOUT_LOOP_LIMIT)
    }
}

/// Best first. Loading the drivers is slow, so it happens once and only on demand.
pub(super) static ADAPTERS: LazyLock<Vec<(Adapter, AdapterSummary)>> = LazyLock::new(|| {
    if Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let descriptor = InstanceDescriptor {
        // Dispatch sizes come from our own shader and stay within the limit, so they need no validation.
        flags: InstanceFlags::empty(),
        memory_budget_thresholds: MemoryBudgetThresholds {
            for_resource_creation: Some(MAX_BUDGET_PERCENT),
            for_device_loss: None,
        },
        ..InstanceDescriptor::new_without_display_handle()
    };
    let mut adapters = pollster::block_on(Instance::new(descriptor.with_env()).enumerate_adapters(Backends::PRIMARY));
    let required_flags = DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::INDIRECT_EXECUTION;
    adapters.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(required_flags));
    let preference = [
        DeviceType::DiscreteGpu,
        DeviceType::IntegratedGpu,
        DeviceType::VirtualGpu,
        DeviceType::Other,
        DeviceType::Cpu,
    ];
    adapters.sort_by_key(|adapter| preference.iter().position(|&kind| kind == adapter.get_info().device_type));
    let summaries = adapters.into_iter().map(|adapter| {
        let summary = summarize_adapter(&adapter);
        (adapter, summary)
    });
    // The visited set and its marks take a binding each.
    summaries.filter(|(_, summary)| summary.bindings >= FIXED_BINDINGS + 2).collect()
});

fn summarize_adapter(adapter: &Adapter) -> AdapterSummary {
    let info = adapter.get_info();
    let limits = adapter.limits();
    // Metal counts the uniform buffer against the same limit.
    let buffer_count = limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1);
    let features = DeviceFeatures::new(adapter.features(), &limits);
    let features = [
        (features.subgroups, "subgroups"),
        (features.wide_atomics, "64-bit atomics"),
        (features.binding_arrays, "binding arrays"),
    ];
    AdapterSummary {
        backend: format!("{:?}", info.backend),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        software: info.device_type == DeviceType::Cpu,
        binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
        bindings: limits.max_storage_buffers_per_shader_stage.min(buffer_count),
        features: features.into_iter().filter_map(|(is_offered, name)| is_offered.then_some(name)).collect(),
        name: info.name,
    }
}

/// All adapters, best first. `auto` uses the first if it is no software adapter; `gpu` uses it in any case.
pub fn adapters() -> Vec<AdapterSummary> {
    ADAPTERS.iter().map(|(_, summary)| summary.clone()).collect()
}

/// The index of the adapter that `device` names by its index or a part of its name, or else of the best.
pub(super) fn choose_adapter(device: Option<&str>) -> Result<usize, Stop> {
    if ADAPTERS.is_empty() {
        let hint = "install a Vulkan, Metal or DirectX 12 driver, or use --engine cpu";
        return Err(Stop::Unavailable(format!("there is no GPU adapter; {hint}")));
    }
    let Some(device) = device else { return Ok(0) };
    let by_index = device.parse().ok().filter(|&index| index < ADAPTERS.len());
    let lowercase = device.to_lowercase();
    let by_name = || ADAPTERS.iter().position(|(_, summary)| summary.name.to_lowercase().contains(&lowercase));
    let unknown = || Stop::Unavailable(format!("no adapter is called {device:?}; `statewave devices` lists them"));
    by_index.or_else(by_name).ok_or_else(unknown)
}
