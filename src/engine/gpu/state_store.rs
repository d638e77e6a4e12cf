//! The GPU's store, and how states enter it. `explore`, `export` and `sweeps` implement the rest of the contract.

use std::ops::Range;
use std::sync::Arc;

use super::config::GpuConfig;
use super::control::{self, Job};
use super::device::{Buffer, Device};
use super::dispatcher::{Dispatch, Dispatcher};
use super::emit::{count_mask_words, count_step_words};
use super::marks::Marks;
use super::program::{KernelPipeline, KernelProgram};
use super::queue::Queue;
use super::shaders::Stage;
use super::visited::{VisitedSet, VisitedSetKind};
use crate::engine::context::Phase;
use crate::engine::cpu::CpuKernel;
use crate::engine::position::{ExpansionCounts, LevelKind, SearchPosition};
use crate::engine::self_test::ShaderSelfTest;
use crate::engine::{History, SearchRequirements, Stop};

/// Where inserted states are queued.
#[derive(Clone, Copy)]
pub enum Destination {
    VisitedSetOnly,
    /// All of them go to this part of the levels.
    Level(LevelKind),
    /// The new ones go to the level after the frontier.
    NextLevelIfNew,
}

/// The point from which the frontier is expanded again after a fault or an overflow.
#[derive(Clone, Copy)]
pub struct RetryPoint {
    pub head: u64,
    pub counts: ExpansionCounts,
}

pub struct GpuStore<'s> {
    pub dispatcher: Dispatcher<'s>,
    pub program: KernelProgram,
    /// The kernel of the last backward search.
    pub inverse_program: Option<KernelProgram>,
    pub requirements: SearchRequirements,
    pub visited: VisitedSet,
    pub queue: Queue,
    /// Allocated by the first sweep after an expansion.
    pub marks: Option<Marks>,
    /// Receives exported states. It exists from the start, so that a full device can still be exported.
    pub export_buffer: Buffer,
    /// The queue position at which each level starts, and last the position at which the frontier ends.
    pub level_bounds: Vec<u64>,
    /// The queue position of the next state to expand.
    pub head: u64,
    /// `None` until the frontier's expansion starts.
    pub retry_point: Option<RetryPoint>,
    /// Some downloaded states, by the queue position of the first. Deep searches read many small levels in a row.
    pub cached_states: (u64, Vec<u64>),
}

impl<'s> GpuStore<'s> {
    /// A store with no states.
    pub fn new(
        device: Arc<Device>,
        config: GpuConfig,
        cpu_kernel: &CpuKernel<'s>,
        requirements: SearchRequirements,
    ) -> Result<Self, Stop> {
        let kernel = &cpu_kernel.kernel;
        // The retired and the satisfied probes, the fired steps, and the maxima.
        let result_words = 2 * count_mask_words(kernel.probes.len()) + count_step_words(kernel) + kernel.probes.len();
        let dispatcher = Dispatcher::new(device, config, result_words, cpu_kernel.context)?;
        let kind = VisitedSetKind::new(kernel, requirements.marks, &config);
        let export_words = match config.is_discrete {
            _ if config.stress.small_capacities => 1 << 10,
            true => 1 << 22,
            false => 1 << 17,
        };
        let export_words = (dispatcher.get_remaining_bytes() / 128).min(export_words);
        let self_test = cpu_kernel.context.measure_phase(Phase::Compile, || ShaderSelfTest::new(cpu_kernel));
        Ok(Self {
            program: KernelProgram::new(kernel.clone(), self_test, &dispatcher)?,
            visited: VisitedSet::new(kind, kernel, &dispatcher)?,
            queue: Queue::new(kind.format.entry_words),
            inverse_program: None,
            marks: None,
            export_buffer: dispatcher.create_storage(export_words.max(64 * kernel.word_count() as u64))?,
            level_bounds: vec![0, 0],
            head: 0,
            retry_point: None,
            cached_states: (0, Vec::new()),
            dispatcher,
            requirements,
        })
    }

    /// The depth of the frontier.
    pub fn depth(&self) -> usize {
        self.level_bounds.len() - 2
    }

    pub fn get_level_positions(&self, depth: usize) -> Range<u64> {
        self.level_bounds[depth]..self.level_bounds[depth + 1]
    }

    pub fn get_positions(&self, kind: LevelKind) -> Range<u64> {
        let frontier_end = self.level_bounds[self.depth() + 1];
        match kind {
            LevelKind::Expanded(depth) => self.level_bounds[depth]..self.level_bounds[depth + 1].min(self.head),
            LevelKind::Frontier => self.head..frontier_end,
            LevelKind::Next => frontier_end..self.queue.end(),
        }
    }

    pub fn get_explore_pipeline(&self) -> Result<KernelPipeline, Stop> {
        let stage = Stage::Explore { records_fired: self.requirements.fired };
        self.program.get_pipeline(stage, self.visited.get_layout(&self.dispatcher.config), &self.dispatcher)
    }

    /// The entries that one workgroup gathers.
    pub fn get_gather_capacity(&self) -> u32 {
        self.dispatcher.config.get_gather_capacity(self.visited.format.entry_words)
    }

    /// Grows the visited set and the queue where they are nearly full, and returns the pipeline for them. `forecast`
    /// is the expected number of states in the end. Optional history is dropped before memory runs out.
    pub fn ensure_capacity(&mut self, forecast: u64) -> Result<KernelPipeline, Stop> {
        self.marks = None;
        let history = self.requirements.history;
        let history_bytes = self.queue.end() * 4 * self.visited.format.entry_words as u64;
        if history == History::WhileTiny && !history.keeps(history_bytes) {
            self.requirements.history = History::Dropped;
        }
        let frontier_start = self.level_bounds[self.depth()];
        if self.requirements.history == History::Dropped {
            self.queue.drop_before(frontier_start, true);
        }
        match self.grow_tables_and_queue(forecast) {
            Err(Stop::OutOfMemory(_) | Stop::MemoryBudget(_)) if history != History::Kept && self.head > 0 => {
                tracing::debug!(history_bytes, "dropping the expanded levels, because memory is short");
                self.requirements.history = History::Dropped;
                self.queue.drop_before(frontier_start, false);
                self.grow_tables_and_queue(forecast)
            }
            result => result,
        }
    }

    fn grow_tables_and_queue(&mut self, forecast: u64) -> Result<KernelPipeline, Stop> {
        self.visited.ensure_capacity(forecast, &self.dispatcher)?;
        let pipeline = self.get_explore_pipeline()?;
        // What a batch of one state can queue past its limit.
        let overshoot = (1 + self.get_gather_capacity()) * pipeline.share_count;
        self.queue.ensure_capacity(overshoot.into(), &self.dispatcher)?;
        Ok(pipeline)
    }

    /// Prepares an empty store for the states of a search at `position`.
    pub fn start_import(&mut self, position: SearchPosition) -> Result<(), Stop> {
        self.level_bounds = vec![0; position.depth + 2];
        self.visited.reserve(position.state_count, &self.dispatcher)
    }

    /// Inserts the packed `states`, and returns the number of visited states.
    pub fn insert_states(&mut self, states: &[u64], destination: Destination) -> Result<u64, Stop> {
        let state_words = self.visited.format.state_words;
        let block_size = (self.export_buffer.word_count() as usize / state_words).max(1);
        for block in states.chunks(block_size * state_words) {
            let input = self.dispatcher.device.upload_states(block, self.dispatcher.context)?;
            self.insert_from_buffer(&input, (block.len() / state_words) as u32, destination)?;
        }
        Ok(self.visited.state_count)
    }

    /// Inserts the first `count` uncompressed states of `input`.
    pub fn insert_from_buffer(&mut self, input: &Buffer, count: u32, destination: Destination) -> Result<(), Stop> {
        let mut first = 0;
        while first < count {
            let pipeline = self.ensure_capacity(0)?;
            let output = self.queue.get_output()?;
            let mut capacity = self.visited.table.get_free_capacity(self.visited.state_count);
            let dispatch = Dispatch {
                input: Some(input),
                output: Some(&output.buffer),
                ..pipeline.create_dispatch(control::INSERT)
            };
            let mut dispatch = self.visited.bind(dispatch);
            dispatch.params.explore.output_start = (output.entry_count() as u32).wrapping_sub(first);
            dispatch.params.explore.queue_policy = match destination {
                Destination::VisitedSetOnly => control::QUEUE_NONE,
                Destination::Level(_) => control::QUEUE_ALL,
                Destination::NextLevelIfNew => control::QUEUE_NEW,
            };
            if !matches!(destination, Destination::VisitedSetOnly) {
                capacity = capacity.min(output.get_free_capacity());
            }
            let job =
                Job { source: control::FROM_UNCOMPRESSED, first, count: capacity.min((count - first).into()) as u32 };
            let mut progress = self.visited.get_initial_progress();
            progress.tail = output.entry_count() as u32;
            progress.soft_limit = control::NONE;
            self.dispatcher.run_jobs(&dispatch, &[job], &mut progress)?;

            let added_count = progress.get_transitions();
            self.visited.record_insertions(added_count, &progress);
            let inserted_count = if progress.halt_reason == control::DONE { job.count } else { 0 };
            first += inserted_count;
            match destination {
                Destination::VisitedSetOnly => {}
                Destination::Level(kind) => self.record_level_entries(kind, inserted_count.into()),
                Destination::NextLevelIfNew => self.queue.record_appended(added_count),
            }
        }
        Ok(())
    }

    /// Accounts for `count` imported entries at the end of the queue, which belong to the part `kind`.
    fn record_level_entries(&mut self, kind: LevelKind, count: u64) {
        self.queue.record_appended(count);
        let depth = match kind {
            LevelKind::Expanded(depth) => {
                self.head = self.queue.end();
                depth
            }
            LevelKind::Frontier => self.depth(),
            LevelKind::Next => return,
        };
        self.level_bounds[depth + 1..].fill(self.queue.end());
    }
}
