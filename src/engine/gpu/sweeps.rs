//! Sweeps and mark lookups, as jobs for `shaders/sweep.wgsl` and `shaders/backward_search.wgsl`.

use std::sync::Arc;

use super::control::{
    self, AcceptanceParams, AssignmentParams, BackwardSearchParams, CycleParams, Job, Params, Progress,
};
use super::dispatcher::Dispatch;
use super::emit::count_mask_words;
use super::marks::Marks;
use super::passes::BackwardPasses;
use super::program::{KernelPipeline, KernelProgram};
use super::shaders::{Stage, TableLayout};
use super::state_store::GpuStore;
use crate::encode::Kernel;
use crate::engine::Stop;
use crate::engine::backend::{LevelReader, MarkStore, StateSink};
use crate::engine::cpu::CpuKernel;
use crate::engine::self_test::ShaderSelfTest;
use crate::engine::sweep::{AcceptanceCondition, Assignment, MarkTest, Sweep, SweepResult};

/// The number of states whose marks are looked up at a time.
const LOOKUP_BLOCK_SIZE: usize = 1 << 16;

impl MarkStore for GpuStore<'_> {
    fn sweep(&mut self, sweep: Sweep) -> Result<SweepResult, Stop> {
        if sweep.requires_history() && !self.has_history() {
            return Err(Stop::Internal("a backward fixpoint requires the levels".into()));
        }
        if let Sweep::MarkStates(states, bits) = sweep {
            return self.look_up_marks(states, bits).map(|_| SweepResult::default());
        }
        let mut bit_count = self.ensure_marks(sweep.get_written_bits())?;
        let mut progress = self.run_sweep(sweep)?;
        // An in-degree that does not fit is counted again in wider marks.
        while let (Sweep::CountInDegree(bits), 1..) = (sweep, progress.flags & control::MARK_OVERFLOW) {
            bit_count = self.ensure_marks(1u32.checked_shl(bit_count).ok_or_else(Stop::too_many_predecessors)?)?;
            self.run_sweep(Sweep::Assign(&Assignment::from_gates(bits.alive_and_below(), [])))?;
            progress = self.run_sweep(sweep)?;
        }
        let changed = progress.flags & control::STATE_REMOVED != 0;
        Ok(SweepResult { changed, any: progress.mark_union, all: progress.mark_intersection })
    }

    fn get_marks(&mut self, states: &[u64]) -> Result<Vec<Option<u32>>, Stop> {
        self.look_up_marks(states, 0)
    }

    fn read_marked(&mut self, test: MarkTest, sink: StateSink) -> Result<(), Stop> {
        self.ensure_marks(0)?;
        self.download_marked(test, sink)
    }
}

impl GpuStore<'_> {
    /// Makes sure that there are marks with the bits in `mask`, and returns their width.
    fn ensure_marks(&mut self, mask: u32) -> Result<u32, Stop> {
        if !self.requirements.marks {
            return Err(Stop::missing_marks());
        }
        let marks = match &mut self.marks {
            Some(marks) => marks,
            none => none.insert(Marks::new(self.visited.table.geometry, mask, &self.dispatcher)?),
        };
        marks.widen(mask, &self.dispatcher)?;
        Ok(marks.bit_count)
    }

    /// Returns the mark of each of `states`, and then sets `added_bits` in it. With such bits, `states` must differ.
    fn look_up_marks(&mut self, states: &[u64], added_bits: u32) -> Result<Vec<Option<u32>>, Stop> {
        self.ensure_marks(added_bits)?;
        let pipeline = self.get_sweep_pipeline(&self.program, Stage::Sweep)?;
        let state_words = self.visited.format.state_words;
        let mut marks = Vec::new();
        for states in states.chunks(LOOKUP_BLOCK_SIZE * state_words) {
            let state_count = (states.len() / state_words) as u32;
            let input = self.dispatcher.device.upload_states(states, self.dispatcher.context)?;
            let output = self.dispatcher.create_storage(2 * u64::from(state_count))?;
            let mut dispatch = Dispatch {
                input: Some(&input),
                output: Some(&output),
                ..self.bind_sweep(&pipeline, control::LOOK_UP)?
            };
            dispatch.params.assignment.added_bits = added_bits;
            let job = Job { source: control::FROM_UNCOMPRESSED, first: 0, count: state_count };
            self.dispatcher.run_jobs(&dispatch, &[job], &mut Progress::default())?;
            let words =
                self.dispatcher.device.download_words(&output, 2 * u64::from(state_count), self.dispatcher.context)?;
            marks.extend(words.as_chunks().0.iter().map(|&[is_found, mark]| (is_found != 0).then_some(mark)));
        }
        Ok(marks)
    }

    fn get_sweep_pipeline(&self, program: &KernelProgram, stage: Stage) -> Result<KernelPipeline, Stop> {
        let layout = TableLayout { has_marks: true, ..self.visited.get_layout(&self.dispatcher.config) };
        program.get_pipeline(stage, layout, &self.dispatcher)
    }

    fn get_backward_search_pipeline(&mut self, inverse: &Arc<Kernel>) -> Result<KernelPipeline, Stop> {
        let program = match self.inverse_program.take().filter(|program| Arc::ptr_eq(&program.kernel, inverse)) {
            Some(program) => program,
            None => {
                let self_test = ShaderSelfTest::new(&CpuKernel::new(Arc::clone(inverse), self.dispatcher.context));
                KernelProgram::new(Arc::clone(inverse), self_test, &self.dispatcher)?
            }
        };
        let pipeline = self.get_sweep_pipeline(&program, Stage::BackwardSearch);
        self.inverse_program = Some(program);
        pipeline
    }

    /// A dispatch of `pipeline` in `mode`, with the visited set and the marks.
    fn bind_sweep<'a>(&'a self, pipeline: &'a KernelPipeline, mode: u32) -> Result<Dispatch<'a>, Stop> {
        let marks = self.marks.as_ref().ok_or_else(Stop::missing_marks)?;
        Ok(marks.bind(self.visited.bind(pipeline.create_dispatch(mode))))
    }

    fn run_sweep(&mut self, sweep: Sweep) -> Result<Progress, Stop> {
        self.dispatcher.context.check_limits()?;
        let pipeline = match sweep {
            Sweep::BackwardSearch { inverse, .. } => self.get_backward_search_pipeline(inverse)?,
            _ => self.get_sweep_pipeline(&self.program, Stage::Sweep)?,
        };
        let dispatcher = &self.dispatcher;
        let mut dispatch = self.bind_sweep(&pipeline, control::ASSIGN)?;
        let mut tables = pipeline.uploaded.code.tables.clone();
        describe_sweep(sweep, &self.program.kernel, &mut dispatch.params, &mut tables);
        let tables = dispatcher.device.upload_words(&tables, dispatcher.context)?;
        let ring_size = self.choose_ring_size();
        let list_capacity = if sweep.requires_history() { self.choose_list_capacity(ring_size) } else { 0 };
        let output = dispatcher.create_storage(2 * ring_size + 4 * list_capacity)?;
        dispatch.tables = Some(&tables);
        dispatch.output = Some(&output);
        dispatch.params.batch.ring_size = ring_size as u32;

        let mut progress = Progress { mark_intersection: u32::MAX, ..Progress::default() };
        if sweep.requires_history() {
            let operators = if let Sweep::BackwardFixpoint(operators) = sweep { Some(operators) } else { None };
            let passes = BackwardPasses {
                dispatcher,
                queue: &self.queue,
                level_bounds: &self.level_bounds,
                list_capacity: list_capacity as u32,
            };
            progress.mark_union = passes.run(dispatch, operators)?;
            return Ok(progress);
        }
        loop {
            dispatcher.run_jobs(&dispatch, &self.visited.table.list_scan_jobs(), &mut progress)?;
            if progress.flags & control::RING_OVERFLOW == 0 {
                dispatcher.context.add_counters(|counters| counters.lookups += progress.get_lookups());
                return Ok(progress);
            }
            progress.flags &= !control::RING_OVERFLOW;
        }
    }

    fn choose_ring_size(&self) -> u64 {
        let config = &self.dispatcher.config;
        let max_size = match config.is_discrete {
            _ if config.stress.small_capacities => 64,
            true => 1 << 23,
            false => 1 << 20,
        };
        let affordable_size = 1 << (self.dispatcher.get_remaining_bytes() / 32).max(64).ilog2();
        self.visited.table.geometry.slot_count().next_power_of_two().min(max_size).min(affordable_size)
    }

    /// The entries in each of the two lists of undecided states, which share a binding with the ring.
    fn choose_list_capacity(&self, ring_size: u64) -> u64 {
        let bindable_bytes = self.dispatcher.config.max_shard_bytes.saturating_sub(8 * ring_size);
        let byte_count = bindable_bytes.min(self.dispatcher.get_remaining_bytes() / 4);
        (self.visited.state_count / 4).min(byte_count / 16)
    }
}

/// Sets the mode and the parameters of `sweep`, and appends its tables to `tables`.
fn describe_sweep(sweep: Sweep, kernel: &Kernel, params: &mut Params, tables: &mut Vec<u32>) {
    let (mode, bits, condition) = match sweep {
        Sweep::Assign(assignment) => {
            params.assignment = describe_assignment(assignment, kernel, tables);
            (control::ASSIGN, None, None)
        }
        Sweep::BackwardSearch { goal_bit, uses_sleep_sets, .. } => {
            params.backward_search = BackwardSearchParams { goal_bit, uses_sleep_sets: uses_sleep_sets.into() };
            (control::BACKWARD_SEARCH, None, None)
        }
        Sweep::MarkStates(..) => (control::LOOK_UP, None, None),
        Sweep::BackwardFixpoint(_) => (control::BACKWARD_FIXPOINT, None, None),
        Sweep::CountInDegree(bits) => (control::COUNT_IN_DEGREE, Some(bits), None),
        Sweep::RemoveSources(bits) => (control::REMOVE_SOURCES, Some(bits), None),
        Sweep::PropagateAcceptance(bits, condition) => (control::PROPAGATE_ACCEPTANCE, Some(bits), Some(condition)),
        Sweep::CollectAcceptance(bits, condition) => (control::COLLECT_ACCEPTANCE, Some(bits), Some(condition)),
        Sweep::Prune(bits, condition) => (control::PRUNE, Some(bits), Some(condition)),
    };
    params.batch.mode = mode;
    params.cycles = CycleParams { alive_index: bits.map_or(0, |bits| bits.alive_index.into()) };
    params.acceptance = condition.map(|condition| describe_acceptance(condition, kernel, tables)).unwrap_or_default();
}

fn describe_assignment(assignment: &Assignment, kernel: &Kernel, tables: &mut Vec<u32>) -> AssignmentParams {
    let probe_masks = tables.len();
    let probe_bits = probe_masks + count_mask_words(kernel.probes.len());
    let gates = probe_bits + kernel.probes.len();
    tables.resize(gates, 0);
    for &(probe, bit) in &assignment.probes {
        tables[probe_masks + probe / 32] |= 1 << (probe % 32);
        tables[probe_bits + probe] |= 1 << bit;
    }
    tables.extend(
        assignment.gates.iter().map(|gate| u32::from_le_bytes([gate.output, gate.left, gate.right, gate.table])),
    );
    AssignmentParams {
        kept_bits: assignment.keep,
        added_bits: 0,
        probe_masks: if assignment.probes.is_empty() { control::NONE } else { probe_masks as u32 },
        probe_bits: probe_bits as u32,
        gates: gates as u32,
        gate_count: assignment.gates.len() as u32,
    }
}

fn describe_acceptance(condition: &AcceptanceCondition, kernel: &Kernel, tables: &mut Vec<u32>) -> AcceptanceParams {
    let mut append_sets = |sets: &[u32], count: usize| {
        let start = tables.len();
        tables.extend(sets);
        tables.resize(start + count, 0);
        start as u32
    };
    AcceptanceParams {
        required: condition.required,
        weak: condition.weak,
        strong: condition.strong,
        step_sets: append_sets(&condition.step_sets, kernel.steps.len() + 1),
        edge_sets: append_sets(&condition.edge_sets, kernel.automaton_edges.len().max(1)),
    }
}
