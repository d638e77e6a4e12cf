//! A breadth-first search on any backend. It chooses the layout, and reacts to whatever pauses the store.

use std::sync::Arc;

use super::auto::AutoSelection;
use super::backend::{Backend, StateStore};
use super::context::{Phase, SearchContext};
use super::cpu::{CpuBackend, CpuKernel};
use super::gpu::GpuBackend;
use super::marking::CachedInverse;
use super::partitioned::PartitionedStore;
use super::position::{LevelKind, SearchCounters};
use super::probe_results::ProbeResults;
use super::warm_up::{WarmUp, run_warm_up};
use super::{EngineChoice, Pause, SearchRequirements, Statistics, Stop};
use crate::encode::{Kernel, Layout, RangeSampler, System, ValueRanges, WordSize};
use crate::model::{Fault, State, Step};

/// How far a search that cannot finish continues, in case there is a violation to report.
const INFINITE_MODEL_LIMIT: Pause = Pause { states: 1_000_000, levels: 10_000 };

/// A state in which a step or a condition has no meaning.
#[derive(Clone, Debug)]
pub struct FaultSite {
    /// The state.
    pub state: State,
    /// Its distance from the initial state.
    pub depth: usize,
    /// The step, unless the fault is in a condition.
    pub step: Option<Step>,
    /// What is wrong.
    pub fault: Fault,
}

/// A breadth-first search of one system.
pub struct Search<'s> {
    pub(super) system: System,
    pub(super) context: &'s SearchContext,
    pub(super) requirements: SearchRequirements,
    pub(super) backend: Arc<dyn Backend>,
    /// The store's kernel, compiled for the host. It also evaluates the candidates that a device selects.
    pub(super) cpu_kernel: Arc<CpuKernel<'s>>,
    /// `None` only after a restart has failed.
    pub(super) store: Option<Box<dyn StateStore<'s> + 's>>,
    pub(super) counters: SearchCounters,
    pub(super) probe_results: ProbeResults,
    pub(super) value_ranges: ValueRanges,
    pub(super) auto_selection: AutoSelection,
    pub(super) may_halve: bool,
    pub(super) fault: Option<FaultSite>,
    pub(super) cached_inverse: Option<CachedInverse>,
    /// The error that interrupted the store inside a level. That level may have lost states, so it must not resume.
    pub(super) store_failure: Option<Stop>,
    sampler: RangeSampler,
    has_failed: bool,
    truncation_cause: Option<Stop>,
}

impl<'s> Search<'s> {
    /// A search that has found only the initial state.
    pub fn new(system: System, requirements: SearchRequirements, context: &'s SearchContext) -> Result<Self, Stop> {
        let options = &context.options;
        let backend: Arc<dyn Backend> = match options.engine {
            EngineChoice::Gpu => Arc::new(context.measure_phase(Phase::Setup, || GpuBackend::open(options))?),
            EngineChoice::Auto | EngineChoice::Cpu => Arc::new(CpuBackend::default()),
        };
        let mut sampler = RangeSampler::default();
        let mut value_ranges = ValueRanges::from_initial_values(&system);
        if !options.stress.narrow_layout {
            value_ranges =
                context.measure_phase(Phase::Setup, || sample_ranges(&system, &*backend, &mut sampler, context));
        }
        let cpu_kernel = compile_kernel(&system, &value_ranges, backend.word_size(), context)?;
        Ok(Self {
            probe_results: ProbeResults::new(&cpu_kernel.kernel, requirements),
            auto_selection: AutoSelection::new(options),
            counters: SearchCounters::new(1),
            may_halve: true,
            has_failed: false,
            store_failure: None,
            store: Some(create_initial_store(&*backend, &cpu_kernel, requirements)?),
            truncation_cause: None,
            fault: None,
            cached_inverse: None,
            system,
            context,
            requirements,
            backend,
            cpu_kernel,
            value_ranges,
            sampler,
        })
    }

    /// What is searched.
    pub fn system(&self) -> &System {
        &self.system
    }

    /// The results of the probes so far. They stay valid when [`Search::advance`] fails.
    pub fn probe_results(&self) -> &ProbeResults {
        &self.probe_results
    }

    /// The number of states found.
    pub fn states(&self) -> u64 {
        self.counters.states
    }

    /// Whether there is no state left to expand. Some may be cut off: see [`Search::truncation_cause`].
    pub fn is_finished(&self) -> bool {
        self.counters.is_finished() && !self.has_failed
    }

    /// Why this search cannot visit every reachable state, if that is known.
    pub fn truncation_cause(&self) -> Option<&Stop> {
        self.truncation_cause.as_ref()
    }

    /// Where the search ended with [`Stop::Fault`].
    pub fn fault(&self) -> Option<&FaultSite> {
        self.fault.as_ref()
    }

    /// The counts so far. Take them before asking for a path, which may have to search again.
    pub fn statistics(&self) -> Statistics {
        let SearchCounters { states, transitions, deadlocks, .. } = self.counters;
        let mut levels = self.counters.levels.clone();
        levels.push(states - levels.iter().sum::<u64>());
        levels.retain(|&size| size > 0);
        let description = self.backend.describe(self.context);
        let mut statistics = Statistics {
            complete: self.is_finished() && self.truncation_cause.is_none(),
            states,
            transitions,
            deadlocks,
            levels,
            engine: description.engine,
            device: description.device,
            software_adapter: description.is_software_adapter,
            state_bits: self.cpu_kernel.kernel.layout.bits(),
            ..Statistics::default()
        };
        self.context.record_totals(&mut statistics);
        statistics
    }

    /// Expands whole levels until the search is finished, has a new probe result, or reaches `pause`.
    /// Every engine pauses after the same level. After an error, only probe results, statistics and paths are of use,
    /// unless it is [`Stop::Unbounded`], which occurs between levels.
    pub fn advance(&mut self, pause: Pause) -> Result<(), Stop> {
        self.probe_results.retire_satisfied_probes();
        let result_count = self.probe_results.count_results();
        // The number of levels that must be expanded before the next pause: an interrupted level must be completed,
        // and a search that has restarted must catch up.
        let mut required_depth = 0;
        while !self.is_finished() {
            let next_pause = match self.counters.depth() < required_depth {
                true => Pause { levels: required_depth, ..Pause::NEVER },
                false => pause.min(self.get_own_pause()?),
            };
            let store = self.store.as_mut().ok_or_else(Stop::missing_store)?;
            let result = store.advance(next_pause, &mut self.counters, &mut self.probe_results);
            let has_new_results = self.probe_results.count_results() > result_count;
            if result.is_err() || self.counters.has_fault_or_overflow {
                required_depth = required_depth.max(self.counters.depth() + 1);
                let resolved = result.and_then(|()| self.resolve_fault_or_overflow());
                resolved.or_else(|stop| self.fall_back_to_cpu(stop)).inspect_err(|stop| {
                    self.has_failed = true;
                    self.store_failure = Some(stop.clone());
                })?;
                continue;
            }
            if self.counters.depth() < required_depth {
                continue;
            }
            if self.probe_results.cutoff.is_some() && self.truncation_cause.is_none() {
                self.truncation_cause = Some(self.identify_cutoff()?);
            }
            if has_new_results || self.counters.should_pause(pause) {
                break;
            }
            required_depth = self.counters.depth();
            self.consider_halving()?;
            self.try_switch_to_gpu().inspect_err(|_| self.has_failed = true)?;
        }
        Ok(())
    }

    /// Where the search must pause for its own decisions, or why it ends here.
    fn get_own_pause(&mut self) -> Result<Pause, Stop> {
        if let (None, Some(variable)) = (&self.truncation_cause, self.sampler.unbounded_variable) {
            let element = self.system.model().variable(variable).name.clone();
            let cause = format!("the model is infinite: {element} grows without bound");
            self.truncation_cause = Some(Stop::Unbounded { cause, element });
        }
        let max_states = self.context.options.max_states;
        let limit = max_states.map_or(INFINITE_MODEL_LIMIT, |states| Pause { states, ..Pause::NEVER });
        let pause = match &self.truncation_cause {
            Some(stop) if self.counters.should_pause(limit) => return Err(stop.clone()),
            Some(_) => limit,
            None => self.auto_selection.get_next_pause(&self.counters, &self.context.options),
        };
        Ok(pause.min(Pause { states: self.halving_due_at().unwrap_or(u64::MAX), ..Pause::NEVER }))
    }

    /// Extends the value ranges by random walks from the reachable `states`.
    pub(super) fn sample_from(&mut self, states: &[State]) {
        let context = self.context;
        if context.options.stress.narrow_layout {
            return;
        }
        // The cost of another widening grows with the number of states.
        let effort = get_sampling_effort(&*self.backend) + self.counters.states.min(100_000_000) / 8;
        context.measure_phase(Phase::Setup, || {
            let should_continue = || context.check_limits().is_ok();
            let get_pool = || context.get_pool().ok();
            self.sampler.sample(&self.system, states, effort, &mut self.value_ranges, should_continue, get_pool);
        });
    }

    pub(super) fn get_store(&mut self) -> Result<&mut (dyn StateStore<'s> + 's), Stop> {
        self.store.as_deref_mut().ok_or_else(Stop::missing_store)
    }

    /// Discards all states, and starts from the initial state on `backend` with a layout for the current ranges.
    /// The probe results stay. After an error, the search is unchanged.
    pub(super) fn restart_on(&mut self, backend: Arc<dyn Backend>) -> Result<(), Stop> {
        let cpu_kernel = compile_kernel(&self.system, &self.value_ranges, backend.word_size(), self.context)?;
        self.store = Some(create_initial_store(&*backend, &cpu_kernel, self.requirements)?);
        self.cpu_kernel = cpu_kernel;
        self.backend = backend;
        self.discard_counts();
        Ok(())
    }

    /// Discards all states, and starts from the initial state with the same layout. The probe results stay.
    pub(super) fn restart(&mut self) -> Result<(), Stop> {
        self.store = None;
        self.store = Some(create_initial_store(&*self.backend, &self.cpu_kernel, self.requirements)?);
        self.discard_counts();
        Ok(())
    }

    fn discard_counts(&mut self) {
        self.store_failure = None;
        let discarded = std::mem::replace(&mut self.counters, SearchCounters::new(1));
        self.context.add_counters(|counters| counters.discarded_states += discarded.states);
    }
}

/// The values that the first layout of `system` on `backend` must hold.
fn sample_ranges(
    system: &System,
    backend: &dyn Backend,
    sampler: &mut RangeSampler,
    context: &SearchContext,
) -> ValueRanges {
    let warm_up = backend.has_slow_compiler().then(|| run_warm_up(system, context)).flatten();
    let WarmUp { mut value_ranges, sample } =
        warm_up.unwrap_or_else(|| WarmUp { value_ranges: ValueRanges::from_assignments(system), sample: Vec::new() });
    for starts in [vec![system.model().initial_state()], sample].into_iter().filter(|starts| !starts.is_empty()) {
        let should_continue = || context.check_limits().is_ok();
        let effort = get_sampling_effort(backend);
        sampler.sample(system, &starts, effort, &mut value_ranges, should_continue, || context.get_pool().ok());
    }
    value_ranges
}

/// A store whose frontier is the initial state.
fn create_initial_store<'s>(
    backend: &dyn Backend,
    cpu_kernel: &Arc<CpuKernel<'s>>,
    requirements: SearchRequirements,
) -> Result<Box<dyn StateStore<'s> + 's>, Stop> {
    let mut store = create_store(backend, cpu_kernel, requirements)?;
    store.restore_position(SearchCounters::new(1).get_position())?;
    store.append_to_level(LevelKind::Frontier, &cpu_kernel.kernel.initial)?;
    Ok(store)
}

/// The number of steps that the random walks may try before a compilation for `backend`.
pub(super) fn get_sampling_effort(backend: &dyn Backend) -> u64 {
    if backend.has_slow_compiler() { 1_000_000 } else { 200_000 }
}

/// An empty store on `backend`, with as many partitions as the options ask for.
pub(super) fn create_store<'s>(
    backend: &dyn Backend,
    kernel: &Arc<CpuKernel<'s>>,
    requirements: SearchRequirements,
) -> Result<Box<dyn StateStore<'s> + 's>, Stop> {
    // Sweeps follow edges, which would have to cross partitions.
    let Some(count) = kernel.context.options.stress.partition_count.filter(|_| !requirements.marks) else {
        return backend.create_store(kernel, requirements);
    };
    let partitions = (0..count.get()).map(|_| backend.create_store(kernel, requirements));
    Ok(Box::new(PartitionedStore::new(Arc::clone(kernel), partitions.collect::<Result<_, _>>()?)))
}

/// Lowers `system` for a layout of `word_size` that covers `value_ranges`.
pub(super) fn compile_kernel<'s>(
    system: &System,
    value_ranges: &ValueRanges,
    word_size: WordSize,
    context: &'s SearchContext,
) -> Result<Arc<CpuKernel<'s>>, Stop> {
    context.check_limits()?;
    context.measure_phase(Phase::Compile, || {
        let layout = Layout::new(system, value_ranges, word_size, !context.options.stress.narrow_layout);
        let kernel = Kernel::new(system, layout);
        let kernel = kernel.ok_or_else(|| Stop::Internal("the layout cannot represent the initial state".into()))?;
        Ok(Arc::new(CpuKernel::new(Arc::new(kernel), context)))
    })
}
