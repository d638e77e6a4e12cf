//! Submissions: many batches each, sized by the device itself, and short enough for any watchdog.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use wgpu::BufferUsages;

use super::config::GpuConfig;
use super::control::{self, BatchParams, Job, MAX_BATCHES, Params, Progress};
use super::device::{Buffer, Device};
use super::emit::KernelCode;
use super::pipeline::{Pipeline, PipelineRequest};
use super::shaders::{Stage, TableLayout, ViewKind};
use crate::engine::context::Phase;
use crate::engine::{SearchContext, Stop};

/// The time that a submission aims for. Windows resets a GPU after two seconds.
const TARGET_SUBMISSION_TIME: Duration = Duration::from_millis(100);
/// A larger indirect dispatch silently does nothing.
const MAX_WORKGROUPS: u32 = 65_535;

/// The shards that a pipeline's views refer to.
#[derive(Clone, Default)]
pub struct Shards<'a> {
    pub table: Vec<&'a Buffer>,
    pub nodes: Vec<&'a Buffer>,
    pub marks: Vec<&'a Buffer>,
}

/// A pipeline with its buffers and parameters. `shaders/batch.wgsl` describes the buffers.
#[derive(Clone)]
pub struct Dispatch<'a> {
    pub pipeline: &'a Pipeline,
    pub shards: Shards<'a>,
    pub rows: Option<&'a Buffer>,
    pub tables: Option<&'a Buffer>,
    pub input: Option<&'a Buffer>,
    pub output: Option<&'a Buffer>,
    /// The dispatcher sets the batch limit and the job count, and lowers the batch size.
    pub params: Params,
}

impl<'a> Dispatch<'a> {
    /// A dispatch of `pipeline` in `mode`, with no buffers.
    pub fn new(pipeline: &'a Pipeline, mode: u32) -> Self {
        let batch = BatchParams { mode, batch_size: u32::MAX, share_count: 1, opaque_two: 2, ..BatchParams::default() };
        let params = Params { batch, ..Params::default() };
        Self { pipeline, shards: Shards::default(), rows: None, tables: None, input: None, output: None, params }
    }
}

/// How much work one kind of submission takes on. Both limits adapt to the previous submission.
#[derive(Clone, Copy)]
struct SubmissionSize {
    state_budget: u32,
    batch_limit: u32,
}

/// The control block after a submission.
pub struct Readback {
    pub progress: Progress,
    /// The words from [`control::PROGRESS_OFFSET`] on.
    words: Vec<u32>,
}

impl Readback {
    pub fn get_level_ends(&self) -> &[u32] {
        &self.words[control::LEVEL_ENDS_OFFSET - control::PROGRESS_OFFSET..][..self.progress.level_count as usize]
    }

    pub fn get_results(&self) -> &[u32] {
        &self.words[control::RESULTS_OFFSET - control::PROGRESS_OFFSET..]
    }
}

/// Runs pipelines for one store.
pub struct Dispatcher<'s> {
    pub device: Arc<Device>,
    pub config: GpuConfig,
    pub context: &'s SearchContext,
    /// Bound where a shader needs a writable buffer that it does not use.
    pub placeholder: Buffer,
    read_only_placeholder: Buffer,
    params: Buffer,
    control: Buffer,
    staging: Buffer,
    workgroup_counts: Buffer,
    utility_pipelines: RefCell<FxHashMap<(Stage, TableLayout), Arc<Pipeline>>>,
    /// By pipeline address and mode.
    submission_sizes: RefCell<FxHashMap<(usize, u32), SubmissionSize>>,
}

impl<'s> Dispatcher<'s> {
    /// A dispatcher whose control block has `result_words` words of probe results.
    pub fn new(
        device: Arc<Device>,
        config: GpuConfig,
        result_words: usize,
        context: &'s SearchContext,
    ) -> Result<Self, Stop> {
        let control_words = (control::RESULTS_OFFSET + result_words.max(1)) as u64;
        let params_words = control::PARAMS_BYTES as u64 / 4;
        Ok(Self {
            placeholder: device.create_storage(0, context)?,
            read_only_placeholder: device.create_storage(0, context)?,
            params: device.create_buffer(params_words, BufferUsages::UNIFORM | BufferUsages::COPY_DST, context)?,
            control: device.create_storage(control_words, context)?,
            staging: device.create_staging(control_words, context)?,
            workgroup_counts: device.create_buffer(3, BufferUsages::STORAGE | BufferUsages::INDIRECT, context)?,
            utility_pipelines: RefCell::default(),
            submission_sizes: RefCell::default(),
            device,
            config,
            context,
        })
    }

    /// A zeroed storage buffer.
    pub fn create_storage(&self, word_count: u64) -> Result<Buffer, Stop> {
        self.device.create_storage(word_count, self.context)
    }

    /// The bytes that the budget of the device's buffers has left.
    pub fn get_remaining_bytes(&self) -> u64 {
        self.device.get_budget(self.context).remaining_bytes()
    }

    pub fn compile(
        &self,
        stage: Stage,
        layout: &TableLayout,
        kernel: Option<&KernelCode>,
    ) -> Result<Arc<Pipeline>, Stop> {
        let create_request = || PipelineRequest::new(&self.device, &self.config, stage, layout, kernel);
        self.context.measure_phase(Phase::Compile, create_request)?.compile_interruptibly(self.context)
    }

    /// The pipeline of a `stage` without the model's kernel.
    pub fn get_utility_pipeline(&self, stage: Stage, layout: TableLayout) -> Result<Arc<Pipeline>, Stop> {
        if let Some(pipeline) = self.utility_pipelines.borrow().get(&(stage, layout)) {
            return Ok(Arc::clone(pipeline));
        }
        let pipeline = self.compile(stage, &layout, None)?;
        self.utility_pipelines.borrow_mut().insert((stage, layout), Arc::clone(&pipeline));
        Ok(pipeline)
    }

    /// Sets the probe results in the control block.
    pub fn write_results(&self, results: &[u32]) {
        self.device.write_bytes(&self.control, control::RESULTS_OFFSET, bytemuck::cast_slice(results), self.context);
    }

    /// Submits some batches of `dispatch`, starting from `progress`.
    pub fn submit(&self, dispatch: &Dispatch, progress: Progress) -> Result<Readback, Stop> {
        self.submit_batches(dispatch, progress, None)
    }

    /// Runs `dispatch` on all `jobs` in order, and on whatever they push to the ring, or until a batch is aborted.
    /// The counts and flags add to `progress`.
    pub fn run_jobs(&self, dispatch: &Dispatch, jobs: &[Job], progress: &mut Progress) -> Result<(), Stop> {
        jobs.chunks(MAX_BATCHES as usize).try_for_each(|jobs| self.run_job_list(dispatch, jobs, progress).map(drop))
    }

    /// Like [`Dispatcher::run_jobs`] for at most [`MAX_BATCHES`] jobs. Returns the last readback.
    pub fn run_job_list(&self, dispatch: &Dispatch, jobs: &[Job], progress: &mut Progress) -> Result<Readback, Stop> {
        self.device.write_bytes(&self.control, control::JOBS_OFFSET, bytemuck::cast_slice(jobs), self.context);
        progress.next_job = 0;
        loop {
            let readback = self.submit_batches(dispatch, *progress, Some(jobs.len() as u32))?;
            *progress = readback.progress;
            if progress.halt_reason != control::SUBMISSION_FULL {
                return Ok(readback);
            }
        }
    }

    fn submit_batches(
        &self,
        dispatch: &Dispatch,
        progress: Progress,
        job_count: Option<u32>,
    ) -> Result<Readback, Stop> {
        let plan = self.get_utility_pipeline(Stage::Plan, TableLayout::default())?;
        let mut params = dispatch.params;
        let size_key = (std::ptr::from_ref(dispatch.pipeline).addr(), params.batch.mode);
        let size = self
            .submission_sizes
            .borrow()
            .get(&size_key)
            .copied()
            .unwrap_or_else(|| self.get_initial_size(params.batch));
        let max_batch_size = match self.config.stress.small_capacities {
            true => 100,
            false => MAX_WORKGROUPS * self.config.tuning.workgroup_size,
        };
        params.batch.batch_size = params.batch.batch_size.min(max_batch_size);
        params.batch.batch_limit = size.batch_limit;
        params.batch.job_count = job_count.unwrap_or(0);
        let progress = Progress {
            state_budget: size.state_budget,
            halt_reason: control::RUNNING,
            batch_count: 0,
            level_count: 0,
            job_count: 0,
            ..progress
        };
        self.device.write_bytes(&self.params, 0, &params.to_bytes(), self.context);
        self.device.write_bytes(&self.control, control::PROGRESS_OFFSET, bytemuck::bytes_of(&progress), self.context);

        let started = Instant::now();
        let encoder = self.encode_batches(&plan, dispatch, size.batch_limit);
        let range = control::PROGRESS_OFFSET as u64..self.control.word_count();
        let words = self.device.submit_and_read(encoder, &self.control, range, &self.staging, self.context)?;
        let progress: Progress = *bytemuck::from_bytes(&bytemuck::cast_slice(&words)[..size_of::<Progress>()]);
        if [control::RUNNING, control::WORK_LOST].contains(&progress.halt_reason) {
            return Err(Stop::Device(format!("batch {} did not finish all its invocations", progress.batch_count)));
        }
        let elapsed = started.elapsed();
        let processed_count = size.state_budget - progress.state_budget;
        tracing::trace!(mode = params.batch.mode, progress.batch_count, processed_count, ?elapsed, "submission");
        self.submission_sizes.borrow_mut().insert(size_key, self.adapt_size(size, &progress, elapsed));
        // Work that fits one submission always ends, so that a short trace survives a limit.
        if progress.halt_reason == control::SUBMISSION_FULL && job_count.is_some() {
            self.context.check_limits()?;
        }
        Ok(Readback { progress, words })
    }

    fn get_initial_size(&self, batch: BatchParams) -> SubmissionSize {
        let mode = batch.mode;
        let state_budget = match (self.config.stress.small_capacities, self.config.is_discrete) {
            (true, _) => 256,
            (false, true) if mode == control::UTILITY => 1 << 22,
            (false, true) => 1 << 18,
            (false, false) => 1 << 14,
        };
        // The batch size is inversely proportional to the highest out-degree.
        let state_budget = state_budget.min(batch.batch_size / 256).max(64);
        SubmissionSize { state_budget, batch_limit: if mode == control::EXPLORE { 16 } else { 4 } }
    }

    fn adapt_size(&self, size: SubmissionSize, progress: &Progress, elapsed: Duration) -> SubmissionSize {
        let old_budget = size.state_budget;
        let states_per_second = f64::from(old_budget - progress.state_budget) / elapsed.as_secs_f64();
        let target_budget = (states_per_second * TARGET_SUBMISSION_TIME.as_secs_f64()) as u32;
        // A short submission with few states shows only the latency.
        let min_budget = if elapsed < TARGET_SUBMISSION_TIME { old_budget } else { old_budget / 4 };
        let state_budget = match self.config.stress.small_capacities {
            true => old_budget,
            false => target_budget.clamp(min_budget, old_budget.saturating_mul(8)).clamp(64, 1 << 30),
        };
        let batch_limit = (2 * progress.batch_count + 1).max(size.batch_limit / 2).min(MAX_BATCHES);
        SubmissionSize { state_budget, batch_limit }
    }

    /// The commands for up to `batch_limit` batches, each between two runs of `plan`.
    fn encode_batches(&self, plan: &Pipeline, dispatch: &Dispatch, batch_limit: u32) -> wgpu::CommandEncoder {
        let Dispatch { pipeline, shards, .. } = dispatch;
        let plan_group = plan.bind_buffers(&[&self.params, &self.control, &self.workgroup_counts]);
        let [rows, tables, input] = [dispatch.rows, dispatch.tables, dispatch.input]
            .map(|buffer| buffer.unwrap_or(&self.read_only_placeholder));
        let output = dispatch.output.unwrap_or(&self.placeholder);
        let buffer_group = pipeline.bind_buffers(&[&self.params, &self.control, rows, tables, input, output]);
        let uses_wide_view =
            dispatch.params.table.slot_words == 2 && pipeline.views.iter().any(|view| view.kind == ViewKind::WideTable);
        let view_shards = pipeline.views.iter().map(|view| match view.kind {
            ViewKind::Table if !uses_wide_view => &shards.table[..],
            ViewKind::WideTable if uses_wide_view => &shards.table,
            ViewKind::Table | ViewKind::WideTable => &[],
            ViewKind::Nodes => &shards.nodes,
            ViewKind::Marks => &shards.marks,
        });
        let view_shards: Vec<_> = view_shards.collect();
        let view_group = (!view_shards.is_empty()).then(|| pipeline.bind_views(&view_shards, &self.placeholder));

        let mut encoder = self.device.create_encoder();
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for batch in 0..=batch_limit {
            pass.set_pipeline(&plan.raw);
            pass.set_bind_group(0, &plan_group, &[]);
            pass.dispatch_workgroups(1, 1, 1);
            if batch < batch_limit {
                pass.set_pipeline(&pipeline.raw);
                pass.set_bind_group(0, &buffer_group, &[]);
                view_group.iter().for_each(|group| pass.set_bind_group(1, group, &[]));
                pass.dispatch_workgroups_indirect(&self.workgroup_counts.raw, 0);
            }
        }
        drop(pass);
        encoder
    }
}
