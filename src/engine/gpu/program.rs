//! One kernel on a device: its pipelines, each verified against the CPU before use, and its tables.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::config::GpuConfig;
use super::control::{self, Job, Progress};
use super::device::Buffer;
use super::dispatcher::{Dispatch, Dispatcher};
use super::emit::KernelCode;
use super::pipeline::Pipeline;
use super::shaders::{Stage, StateFormat, TableLayout};
use crate::encode::Kernel;
use crate::engine::Stop;
use crate::engine::context::Phase;
use crate::engine::self_test::ShaderSelfTest;

/// The loop iterations that an invocation may use under a driver with a loop limit.
const MAX_ITERATIONS: usize = 50_000;
/// A generous number of loop iterations for one lookup in a hash table.
const ITERATIONS_PER_LOOKUP: usize = 10;
/// A generous out-degree for a state of a large model, apart from steps that share their guard.
const ASSUMED_OUT_DEGREE: usize = 256;

/// A kernel's code, with its rows and tables on the device.
pub struct UploadedCode {
    pub code: KernelCode,
    rows: Buffer,
    tables: Buffer,
}

/// A verified pipeline, with the code that it is compiled from.
#[derive(Clone)]
pub struct KernelPipeline {
    pipeline: Arc<Pipeline>,
    pub uploaded: Rc<UploadedCode>,
    /// The number of invocations that divide the steps of one state.
    pub share_count: u32,
    /// The most states in a batch, whose transitions are counted in 32 bits.
    max_batch_size: u32,
}

impl KernelPipeline {
    /// A dispatch in `mode`, with the kernel's buffers.
    pub fn create_dispatch(&self, mode: u32) -> Dispatch<'_> {
        let mut dispatch = Dispatch::new(&self.pipeline, mode);
        dispatch.rows = Some(&self.uploaded.rows);
        dispatch.tables = Some(&self.uploaded.tables);
        dispatch.params.batch.share_count = if mode == control::INSERT { 1 } else { self.share_count };
        dispatch.params.batch.batch_size = self.max_batch_size;
        dispatch
    }
}

/// Compiles and verifies the pipelines of one kernel on demand.
pub struct KernelProgram {
    pub kernel: Arc<Kernel>,
    self_test: ShaderSelfTest,
    uploaded: RefCell<Rc<UploadedCode>>,
    pipelines: RefCell<FxHashMap<(Stage, TableLayout), KernelPipeline>>,
}

impl KernelProgram {
    pub fn new(kernel: Arc<Kernel>, self_test: ShaderSelfTest, dispatcher: &Dispatcher) -> Result<Self, Stop> {
        let uploaded = upload_code(&kernel, dispatcher.config.stress.tabular_kernel, dispatcher)?;
        Ok(Self { kernel, self_test, uploaded: uploaded.into(), pipelines: RefCell::default() })
    }

    /// The pipeline of `stage` for tables of `layout`. If a driver miscompiles the inline code, it is the tabular one.
    pub fn get_pipeline(
        &self,
        stage: Stage,
        layout: TableLayout,
        dispatcher: &Dispatcher,
    ) -> Result<KernelPipeline, Stop> {
        if let Some(pipeline) = self.pipelines.borrow().get(&(stage, layout)) {
            return Ok(pipeline.clone());
        }
        loop {
            let uploaded = Rc::clone(&self.uploaded.borrow());
            let code = &uploaded.code;
            let is_tabular = code.has_tabular_steps && code.has_tabular_conditions;
            let max_out_degree = (self.kernel.steps.len() + 1).saturating_mul(self.kernel.automaton_edges.len().max(1));
            let pipeline = KernelPipeline {
                pipeline: dispatcher.compile(stage, &layout, Some(code))?,
                share_count: match stage {
                    Stage::Explore { .. } => count_shares(&self.kernel, code, layout.format, &dispatcher.config),
                    _ => 1,
                },
                max_batch_size: (u32::MAX as usize / max_out_degree).max(1) as u32,
                uploaded,
            };
            dispatcher.get_utility_pipeline(Stage::Plan, TableLayout::default())?;
            // Some drivers compile at the first dispatch, so this counts as compiling.
            if dispatcher.context.measure_phase(Phase::Compile, || self.run_self_test(&pipeline, dispatcher))? {
                self.pipelines.borrow_mut().insert((stage, layout), pipeline.clone());
                return Ok(pipeline);
            }
            if is_tabular {
                return Err(Stop::Device("its shader compiler mistranslates this model".into()));
            }
            tracing::debug!(?stage, "the pipeline fails its self-test, so the kernel is driven from tables");
            self.uploaded.replace(upload_code(&self.kernel, true, dispatcher)?);
        }
    }

    /// Whether `pipeline` computes the digests that the CPU does.
    fn run_self_test(&self, pipeline: &KernelPipeline, dispatcher: &Dispatcher) -> Result<bool, Stop> {
        let state_count = self.self_test.digests.len();
        let words_per_state = 2 * pipeline.share_count as usize;
        let output_words = (state_count * words_per_state) as u64;
        let input = dispatcher.device.upload_states(&self.self_test.states, dispatcher.context)?;
        let output = dispatcher.create_storage(output_words)?;
        let dispatch =
            Dispatch { input: Some(&input), output: Some(&output), ..pipeline.create_dispatch(control::SELF_TEST) };
        let job = Job { source: control::FROM_UNCOMPRESSED, first: 0, count: state_count as u32 };
        dispatcher.run_jobs(&dispatch, &[job], &mut Progress::default())?;
        let words = dispatcher.device.download_words(&output, output_words, dispatcher.context)?;
        let digests = words.chunks(words_per_state).map(|shares| {
            let add_share =
                |sum: u32, &[digest, has_fault]: &[u32; 2]| (has_fault == 0).then(|| sum.wrapping_add(digest));
            shares.as_chunks().0.iter().try_fold(0, add_share)
        });
        Ok(digests.eq(self.self_test.digests.iter().copied()))
    }
}

fn upload_code(kernel: &Kernel, is_tabular: bool, dispatcher: &Dispatcher) -> Result<Rc<UploadedCode>, Stop> {
    let Dispatcher { device, context, .. } = dispatcher;
    let code = context.measure_phase(Phase::Compile, || KernelCode::new(kernel, is_tabular));
    let rows = device.upload_words(code.rows.as_flattened(), context)?;
    let tables = device.upload_words(&code.tables, context)?;
    Ok(Rc::new(UploadedCode { code, rows, tables }))
}

/// The number of invocations among which a state's steps are divided, so that none reaches the driver's loop limit.
fn count_shares(kernel: &Kernel, code: &KernelCode, format: StateFormat, config: &GpuConfig) -> u32 {
    if config.stress.small_capacities {
        return 2;
    }
    if !config.has_loop_limit {
        return 1;
    }
    let lookups_per_step = (format.state_words + 1 - format.key_words) * kernel.automaton_edges.len().clamp(1, 8);
    let (out_degree, max_count) = match code.has_tabular_steps {
        true => (kernel.steps.len().min(ASSUMED_OUT_DEGREE + code.grouped_step_count), 1 << 10),
        // An inline kernel selects its share by a mask that repeats in every word.
        false => (kernel.steps.len(), u32::BITS as usize),
    };
    let iterations = out_degree * (lookups_per_step * ITERATIONS_PER_LOOKUP + code.iterations_per_step);
    iterations.div_ceil(MAX_ITERATIONS).next_power_of_two().min(max_count) as u32
}
