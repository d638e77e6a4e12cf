//! `--engine auto`: prepares a GPU while the CPU searches, moves a large search there, and takes it back if the device
//! fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use super::backend::{Backend, LevelFilter};
use super::cpu::CpuBackend;
use super::gpu::GpuBackend;
use super::position::SearchCounters;
use super::search::get_sampling_effort;
use super::{EngineChoice, History, Options, Pause, Search, SearchRequirements, Stop};
use crate::encode::{Kernel, Layout, RangeSampler, System, ValueRanges};
use crate::model::State;

/// The search time after which a GPU is prepared. Shorter searches end before a driver has loaded.
const PREPARATION_DELAY: Duration = Duration::from_millis(250);
/// The smallest frontier that keeps a GPU busy.
const MIN_FRONTIER_SIZE: u64 = 20_000;
/// The smallest memory budget that a driver's own memory does not dwarf.
const MIN_BUDGET_BYTES: u64 = 1 << 30;
/// The number of frontier states from which the GPU's layout is sampled.
const SAMPLE_SIZE: usize = 1024;

/// The assumed ratio of a GPU's search speed to the CPU's.
const GPU_SPEEDUP: u32 = 8;
/// The time that a GPU needs for a level, however small.
const LEVEL_LATENCY: Duration = Duration::from_micros(30);
/// The time to export, transcode and upload one word of a state.
const MIGRATION_NANOS_PER_WORD: u64 = 10;

/// Where `auto` is in its choice of an engine.
pub(super) enum AutoSelection {
    /// The search is on the CPU, and too small for a GPU so far.
    Waiting,
    Preparing(Preparation),
    /// The search is on a GPU, and returns to the CPU if that fails.
    OnGpu,
    /// The engine will not change.
    Fixed,
}

/// A thread that opens a GPU and compiles the search's pipeline.
pub(super) struct Preparation {
    /// `None` once it is joined.
    thread: Option<JoinHandle<Option<PreparedGpu>>>,
    is_cancelled: Arc<AtomicBool>,
    /// See [`Options::detach_driver_threads`].
    may_detach: bool,
    /// The number of bits in the CPU's layout at the start. If that changes, the prepared layout is out of date.
    cpu_state_bits: u32,
}

struct PreparedGpu {
    backend: GpuBackend,
    /// The ranges of the layout that the pipeline is compiled for.
    value_ranges: ValueRanges,
}

/// What a [`Preparation`] works on.
struct PreparationInput {
    options: Options,
    system: System,
    requirements: SearchRequirements,
    value_ranges: ValueRanges,
    frontier_sample: Vec<State>,
}

impl AutoSelection {
    pub fn new(options: &Options) -> Self {
        let has_enough_memory = options.memory.is_none_or(|bytes| bytes >= MIN_BUDGET_BYTES);
        if options.engine == EngineChoice::Auto && has_enough_memory { Self::Waiting } else { Self::Fixed }
    }

    /// When the search must next call [`Search::try_switch_to_gpu`].
    pub fn get_next_pause(&self, counters: &SearchCounters, options: &Options) -> Pause {
        let states = match self {
            Self::Waiting => options.stress.migrate_at.unwrap_or(counters.states + 5 * MIN_FRONTIER_SIZE),
            Self::Preparing(_) => counters.states + MIN_FRONTIER_SIZE,
            Self::OnGpu | Self::Fixed => u64::MAX,
        };
        Pause { states, ..Pause::NEVER }
    }
}

impl PreparationInput {
    fn prepare_gpu(mut self, is_cancelled: &AtomicBool) -> Option<PreparedGpu> {
        let backend = GpuBackend::open_for_auto(&self.options)?;
        let is_needed = || !is_cancelled.load(Relaxed);
        for state in &self.frontier_sample {
            self.value_ranges.include_state(state);
        }
        let effort = get_sampling_effort(&backend);
        RangeSampler::default().sample(
            &self.system,
            &self.frontier_sample,
            effort,
            &mut self.value_ranges,
            is_needed,
            || None,
        );
        let layout =
            Layout::new(&self.system, &self.value_ranges, backend.word_size(), !self.options.stress.narrow_layout);
        let kernel = Kernel::new(&self.system, layout).filter(|_| is_needed())?;
        let compiled = backend.precompile(&kernel, self.requirements);
        compiled.inspect_err(|stop| tracing::debug!(cause = %stop, "the GPU cannot take this model")).ok()?;
        Some(PreparedGpu { backend, value_ranges: self.value_ranges })
    }
}

impl Drop for Preparation {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Relaxed);
        if let Some(thread) = self.thread.take().filter(|_| !self.may_detach) {
            // A panic there only means that there is no GPU to use.
            let _ = thread.join();
        }
    }
}

impl Search<'_> {
    /// Starts to prepare a GPU, or continues on one that is prepared. Call it between levels.
    pub(super) fn try_switch_to_gpu(&mut self) -> Result<(), Stop> {
        let forced_at = self.context.options.stress.migrate_at;
        let is_forced = forced_at.is_some_and(|states| self.counters.states >= states);
        let is_wide = forced_at.is_none() && self.counters.frontier_size() >= MIN_FRONTIER_SIZE;
        if matches!(self.auto_selection, AutoSelection::Waiting)
            && (is_forced || (is_wide && self.context.timings().search >= PREPARATION_DELAY))
        {
            self.auto_selection = self.start_preparation()?;
        }
        let AutoSelection::Preparing(preparation) = &mut self.auto_selection else { return Ok(()) };
        let Some(thread) = preparation.thread.take_if(|thread| is_forced || (is_wide && thread.is_finished())) else {
            return Ok(());
        };
        let is_current = preparation.cpu_state_bits == self.cpu_kernel.kernel.layout.bits();
        self.auto_selection = match thread.join() {
            Ok(Some(prepared)) if is_current => self.switch_to_gpu(prepared, is_forced)?,
            Ok(Some(_)) => self.start_preparation()?,
            Ok(None) | Err(_) => AutoSelection::Fixed,
        };
        Ok(())
    }

    fn start_preparation(&mut self) -> Result<AutoSelection, Stop> {
        tracing::debug!(states = self.counters.states, "preparing a GPU while the CPU searches");
        let cpu_kernel = Arc::clone(&self.cpu_kernel);
        let layout = &cpu_kernel.kernel.layout;
        let depth = self.counters.depth();
        let stride = (self.counters.frontier_size() as usize).div_ceil(SAMPLE_SIZE).max(1);
        let mut frontier_sample = Vec::new();
        self.get_store()?.read_level(depth, LevelFilter::All, &mut |states| {
            let sample = states.chunks_exact(layout.word_count()).step_by(stride);
            frontier_sample.extend(sample.map(|state| layout.unpack(state)));
            Ok(())
        })?;
        let input = PreparationInput {
            options: self.context.options.clone(),
            system: self.system.clone(),
            requirements: self.requirements,
            value_ranges: self.value_ranges.clone(),
            frontier_sample,
        };
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_cancelled);
        let Ok(thread) = super::gpu::spawn_driver_thread(move || input.prepare_gpu(&flag)) else {
            return Ok(AutoSelection::Fixed);
        };
        Ok(AutoSelection::Preparing(Preparation {
            thread: Some(thread),
            is_cancelled,
            may_detach: self.context.options.detach_driver_threads,
            cpu_state_bits: layout.bits(),
        }))
    }

    /// Moves the search to the GPU or restarts it there, whichever is estimated to be cheaper.
    fn switch_to_gpu(&mut self, prepared: PreparedGpu, must_migrate: bool) -> Result<AutoSelection, Stop> {
        let word_count = self.counters.states * u64::from(self.cpu_kernel.kernel.layout.bits().div_ceil(31));
        let migration_time = Duration::from_nanos(word_count * MIGRATION_NANOS_PER_WORD);
        let restart_time = self.context.timings().search / GPU_SPEEDUP + LEVEL_LATENCY * self.counters.depth() as u32;
        let migrates = must_migrate || migration_time < restart_time;
        tracing::debug!(states = self.counters.states, ?migration_time, ?restart_time, migrates, "moving to the GPU");
        self.value_ranges = prepared.value_ranges;
        let backend = Arc::new(prepared.backend);
        let switched = if migrates { self.migrate_to(backend) } else { self.restart_on(backend) };
        let Err(stop) = switched else { return Ok(AutoSelection::OnGpu) };
        self.context.check_limits()?;
        tracing::debug!(cause = %stop, "staying on the CPU");
        Ok(AutoSelection::Fixed)
    }

    /// Restarts on the CPU if a device has dropped its levels for lack of memory, since it would do so again. The CPU
    /// can spill them to disk.
    pub(super) fn leave_device_without_history(&mut self) -> Result<(), Stop> {
        let backend = CpuBackend::default();
        let is_on_device = self.backend.describe(self.context).engine != backend.describe(self.context).engine;
        if !is_on_device || self.has_history() || self.requirements.history != History::WhileSmall {
            return Ok(());
        }
        tracing::debug!(
            states = self.counters.states,
            "searching again on the CPU, because a trace needs dropped levels"
        );
        self.value_ranges.include_layout(&self.cpu_kernel.kernel.layout);
        self.requirements.history = History::Kept;
        self.auto_selection = AutoSelection::Fixed;
        self.store = None;
        self.restart_on(Arc::new(backend))
    }

    /// Continues on the CPU if `auto` has chosen a GPU and `stop` is a failure of it. Otherwise returns `stop`.
    pub(super) fn fall_back_to_cpu(&mut self, stop: Stop) -> Result<(), Stop> {
        let is_device_full = matches!(stop, Stop::OutOfMemory(_) | Stop::MemoryBudget(_));
        if !matches!(self.auto_selection, AutoSelection::OnGpu) || !(is_device_full || matches!(stop, Stop::Device(_)))
        {
            return Err(stop);
        }
        tracing::debug!(cause = %stop, states = self.counters.states, "returning to the CPU");
        self.auto_selection = AutoSelection::Fixed;
        let backend = Arc::new(CpuBackend::default());
        if is_device_full && self.store.is_some() && self.migrate_to(backend.clone()).is_ok() {
            return Ok(());
        }
        self.store = None;
        self.restart_on(backend)
    }
}
