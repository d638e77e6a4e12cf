//! One device as a [`Backend`].

use std::sync::Arc;

use super::adapter::{ADAPTERS, choose_adapter};
use super::config::GpuConfig;
use super::device::Device;
use super::emit::KernelCode;
use super::pipeline::PipelineRequest;
use super::shaders::{Stage, TableLayout};
use super::state_store::GpuStore;
use super::visited::VisitedSetKind;
use crate::encode::{Kernel, WordSize};
use crate::engine::backend::{Backend, BackendDescription, StateStore};
use crate::engine::cpu::CpuKernel;
use crate::engine::{EngineKind, GpuTuning, Options, SearchContext, SearchRequirements, Stop};

/// Compute shaders on one device.
pub struct GpuBackend {
    pub(super) device: Arc<Device>,
    pub(super) config: GpuConfig,
}

impl GpuBackend {
    /// The adapter that `options` name, or else the best.
    pub fn open(options: &Options) -> Result<Self, Stop> {
        let device = Device::open(choose_adapter(options.device.as_deref())?, options.stress.lose_device_after)?;
        let config = GpuConfig::new(&device.summary, device.features, options)?;
        tracing::debug!(name = device.summary.name, ?config.features, config.is_discrete, "opened a device");
        Ok(Self { device, config })
    }

    /// Like [`GpuBackend::open`], but `None` unless the adapter is expected to be faster than the CPU.
    pub fn open_for_auto(options: &Options) -> Option<Self> {
        let (_, summary) = &ADAPTERS[choose_adapter(options.device.as_deref()).ok()?];
        let is_forced = options.stress.migrate_at.is_some() || options.stress.discrete_profile;
        (summary.is_treated_as_hardware() || is_forced).then(|| Self::open(options).ok())?
    }

    /// Puts the pipelines that every search of `kernel` needs into the cache. Call it on a driver thread.
    pub fn precompile(&self, kernel: &Kernel, requirements: SearchRequirements) -> Result<(), Stop> {
        let Self { device, config } = self;
        check_kernel(kernel)?;
        let code = KernelCode::new(kernel, config.stress.tabular_kernel);
        let layout = VisitedSetKind::new(kernel, requirements.marks, config).get_initial_layout(config);
        PipelineRequest::new(
            device,
            config,
            Stage::Explore { records_fired: requirements.fired },
            &layout,
            Some(&code),
        )?
        .compile()?;
        for stage in [Stage::Plan, Stage::CountKeys] {
            PipelineRequest::new(device, config, stage, &TableLayout::default(), None)?.compile()?;
        }
        Ok(())
    }
}

impl GpuTuning {
    /// The parameters that a search on a GPU uses under `options`.
    pub fn for_options(options: &Options) -> Result<Self, Stop> {
        GpuBackend::open(options).map(|backend| backend.config.tuning)
    }
}

fn check_kernel(kernel: &Kernel) -> Result<(), Stop> {
    match kernel.canonical_search {
        Some(_) => {
            Err(Stop::Unavailable("only the CPU engine can search for the canonical forms of this model".into()))
        }
        None => Ok(()),
    }
}

impl Backend for GpuBackend {
    fn describe(&self, _: &SearchContext) -> BackendDescription {
        let summary = &self.device.summary;
        BackendDescription {
            engine: EngineKind::Gpu,
            device: summary.name.clone(),
            is_software_adapter: summary.software,
        }
    }

    fn word_size(&self) -> WordSize {
        WordSize::Bits32
    }

    fn has_slow_compiler(&self) -> bool {
        true
    }

    fn create_store<'s>(
        &self,
        cpu_kernel: &Arc<CpuKernel<'s>>,
        requirements: SearchRequirements,
    ) -> Result<Box<dyn StateStore<'s> + 's>, Stop> {
        check_kernel(&cpu_kernel.kernel)?;
        Ok(Box::new(GpuStore::new(Arc::clone(&self.device), self.config, cpu_kernel, requirements)?))
    }
}
