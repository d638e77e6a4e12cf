//! One thread's successor generation, a batch of states at a time and rule by rule.
//!
//! Going by rule costs one unpredictable branch for each rule and batch, not one for each transition.

use multiversion::multiversion;

use super::canonical;
use super::compile::FAULT_OR_OVERFLOW;
use super::evaluate::{RoutineResult, interpret_routine};
use super::kernel::{CpuKernel, CpuRoutine};
use super::lanes::{self, BATCH_SIZE, LaneList, Lanes};
use super::watched_steps::WatchedSteps;

/// Successors go to the sink once there are this many, or fewer if they are wide.
const MAX_FLUSH_COUNT: usize = 768;
/// Wide successors go to the sink once they have this many words.
const FLUSH_WORDS: usize = 1 << 14;

/// What leads to a successor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    /// The step's index in the system, or the number of steps for the idle step.
    pub step: u32,
    /// The automaton's edge, in a product.
    pub edge: u32,
}

/// Some successors of a batch.
#[derive(Clone, Copy)]
pub struct Successors<'a> {
    /// Packed states.
    pub states: &'a [u64],
    /// The lane of each one's source state.
    pub lanes: &'a [u8],
    /// What leads to each.
    pub labels: &'a [Label],
}

struct SuccessorBuffer {
    states: Vec<u64>,
    lanes: Vec<u8>,
    labels: Vec<Label>,
    count: usize,
    word_count: usize,
}

impl SuccessorBuffer {
    fn new(word_count: usize, capacity: usize) -> Self {
        Self {
            states: vec![0; capacity * word_count],
            lanes: vec![0; capacity],
            labels: vec![Label::default(); capacity],
            count: 0,
            word_count,
        }
    }

    fn take_successors(&mut self) -> Successors<'_> {
        let count = std::mem::take(&mut self.count);
        Successors {
            states: &self.states[..count * self.word_count],
            lanes: &self.lanes[..count],
            labels: &self.labels[..count],
        }
    }
}

/// The buffers that one thread reuses from batch to batch.
pub struct Expander {
    test_results: Vec<Lanes>,
    /// For each step, the lanes in which it is only counted.
    sleeping_lanes: Vec<Lanes>,
    lane_list: LaneList,
    flush_count: usize,
    successors: SuccessorBuffer,
    /// In a product, `successors` once for each edge that the automaton can take.
    product_successors: SuccessorBuffer,
    /// The index of each automaton edge that some lane can take, with those lanes.
    enabled_edges: Vec<(usize, Lanes)>,
    interpreter_values: Vec<u64>,
    watched_steps: Option<WatchedSteps>,
    /// In a sparse batch, the indices in [`CpuKernel::steps`] of the steps whose tests some lane passes.
    candidate_steps: Vec<u32>,
    /// The steps that have fired, as a list and by index.
    fired_steps: Vec<u32>,
    has_fired: Vec<bool>,
}

impl Expander {
    pub fn new(cpu_kernel: &CpuKernel) -> Self {
        let word_count = cpu_kernel.kernel.word_count();
        let (flush_count, [capacity, product_capacity]) = Self::choose_capacities(cpu_kernel);
        Self {
            test_results: Vec::new(),
            sleeping_lanes: Vec::new(),
            lane_list: [0; _],
            flush_count,
            successors: SuccessorBuffer::new(word_count, capacity),
            product_successors: SuccessorBuffer::new(word_count, product_capacity),
            enabled_edges: Vec::new(),
            interpreter_values: Vec::new(),
            watched_steps: None,
            candidate_steps: Vec::new(),
            fired_steps: Vec::new(),
            has_fired: vec![false; cpu_kernel.kernel.steps.len()],
        }
    }

    /// The number of successors that causes a flush, and the capacities of both successor buffers.
    fn choose_capacities(cpu_kernel: &CpuKernel) -> (usize, [usize; 2]) {
        let flush_count = (FLUSH_WORDS / cpu_kernel.kernel.word_count()).clamp(BATCH_SIZE / 4, MAX_FLUSH_COUNT);
        let capacity = flush_count + BATCH_SIZE;
        (flush_count, [capacity, if cpu_kernel.kernel.is_product() { flush_count + capacity } else { 0 }])
    }

    /// An estimate of the most bytes that an expander for `cpu_kernel` uses.
    pub fn get_byte_count(cpu_kernel: &CpuKernel) -> usize {
        let successor_count: usize = Self::choose_capacities(cpu_kernel).1.iter().sum();
        let successor_bytes = cpu_kernel.kernel.word_count() * size_of::<u64>() + size_of::<Label>() + 1;
        // A set of lanes for each test and step, and as much again for the watch lists.
        successor_count * successor_bytes + (cpu_kernel.tests.len() + cpu_kernel.steps.len()) * 2 * size_of::<Lanes>()
    }

    /// The indices of the steps that have fired since the last call.
    pub fn take_fired_steps(&mut self) -> impl Iterator<Item = usize> {
        self.fired_steps.iter().for_each(|&step| self.has_fired[step as usize] = false);
        self.fired_steps.drain(..).map(|step| step as usize)
    }

    /// Starts a batch of up to [`BATCH_SIZE`] packed states.
    pub fn load<'a>(&'a mut self, cpu_kernel: &'a CpuKernel<'a>, states: &'a [u64]) -> Batch<'a> {
        let word_count = cpu_kernel.kernel.word_count();
        let state_count = states.len() / word_count;
        let is_sparse = WatchedSteps::is_worthwhile(cpu_kernel, state_count);
        if is_sparse {
            let watched_steps = self.watched_steps.get_or_insert_with(|| WatchedSteps::new(cpu_kernel));
            watched_steps.find_candidates(cpu_kernel, states, &mut self.candidate_steps);
        } else {
            lanes::evaluate_tests(&cpu_kernel.tests, states, word_count, &mut self.test_results);
        }
        Batch {
            cpu_kernel,
            states,
            all_lanes: Lanes::first(state_count),
            fault_or_overflow_lanes: Lanes::NONE,
            sleeping_transition_count: 0,
            is_sparse,
            has_sleep_sets: false,
            expander: self,
        }
    }
}

/// States with their tests evaluated.
pub struct Batch<'a> {
    pub cpu_kernel: &'a CpuKernel<'a>,
    states: &'a [u64],
    /// The lanes that hold a state.
    pub all_lanes: Lanes,
    /// The lanes that have had a fault or an overflow in any routine so far.
    pub fault_or_overflow_lanes: Lanes,
    /// The transitions that were counted but not passed to the sink.
    pub sleeping_transition_count: u64,
    /// Whether only the candidate steps are tried, and tests are evaluated on demand.
    is_sparse: bool,
    has_sleep_sets: bool,
    expander: &'a mut Expander,
}

impl Batch<'_> {
    /// Those of `lanes` in which `condition` passes with no fault.
    pub fn evaluate_condition(&mut self, condition: Option<&CpuRoutine>, lanes: Lanes) -> Lanes {
        let Some(condition) = condition else { return Lanes::NONE };
        let lanes = self.filter_lanes(condition, lanes);
        if condition.is_decided_by_tests || lanes.is_empty() {
            return lanes;
        }
        self.run_routine(condition, lanes);
        Lanes::from_list(self.expander.successors.take_successors().lanes)
    }

    /// The highest measure of `probe` in any lane.
    pub fn evaluate_maximum(&mut self, probe: &CpuRoutine) -> i32 {
        self.run_routine(probe, self.all_lanes);
        let outputs = self.expander.successors.take_successors().states;
        outputs
            .iter()
            .step_by(self.cpu_kernel.kernel.word_count())
            .map(|&measure| measure as i32)
            .max()
            .unwrap_or(i32::MIN)
    }

    /// Lets [`Batch::expand`] skip what the same level reaches anyway, given the step that found each state.
    pub fn apply_sleep_sets(&mut self, incoming_steps: &[u16]) {
        if let Some(sleep_sets) = self.cpu_kernel.kernel.sleep_sets.as_ref().filter(|_| !self.is_sparse) {
            lanes::find_sleeping_lanes(sleep_sets, incoming_steps, &mut self.expander.sleeping_lanes);
            self.has_sleep_sets = true;
        }
    }

    /// The lanes that are cut off.
    pub fn find_cutoff_lanes(&mut self) -> Lanes {
        self.evaluate_condition(self.cpu_kernel.cutoff.as_ref(), self.all_lanes)
    }

    /// Those of `terminal_lanes`, which have no enabled step, that are not final.
    pub fn find_deadlocks(&mut self, terminal_lanes: Lanes) -> Lanes {
        terminal_lanes & !self.evaluate_condition(self.cpu_kernel.is_final.as_ref(), terminal_lanes)
    }

    /// For each lane, the union of `step_acceptance` over its enabled steps.
    pub fn get_enabled_acceptance(&mut self, step_acceptance: &[u32]) -> [u32; BATCH_SIZE] {
        let mut lane_acceptance = [0; BATCH_SIZE];
        let steps = &self.cpu_kernel.steps;
        for index in 0..if self.is_sparse { self.expander.candidate_steps.len() } else { steps.len() } {
            let step = &steps[if self.is_sparse { self.expander.candidate_steps[index] as usize } else { index }];
            if let Some(&sets) = step_acceptance.get(step.index as usize).filter(|&&sets| sets != 0) {
                // In the frontier, a step is enabled even if its successor does not fit the layout.
                let earlier_lanes = std::mem::replace(&mut self.fault_or_overflow_lanes, Lanes::NONE);
                let enabled_lanes = self.evaluate_condition(Some(step), self.all_lanes) | self.fault_or_overflow_lanes;
                enabled_lanes.iter().for_each(|lane| lane_acceptance[lane] |= sets);
                self.fault_or_overflow_lanes |= earlier_lanes;
            }
        }
        lane_acceptance
    }

    /// Passes all successors of `lanes` to `sink`, in calls that depend only on the batch. Returns the lanes that have
    /// none; in a product, no lanes.
    pub fn expand(&mut self, mut lanes: Lanes, sink: &mut dyn FnMut(Successors)) -> Lanes {
        let cpu_kernel = self.cpu_kernel;
        let Some(idle) = &cpu_kernel.idle else {
            let terminal_lanes = fire_all_steps(self, lanes, sink);
            self.flush_successors(sink);
            return terminal_lanes;
        };
        self.expander.enabled_edges.clear();
        for (index, edge) in cpu_kernel.automaton_edges.iter().enumerate() {
            let enabled_lanes = self.evaluate_condition(Some(edge), lanes);
            self.expander.enabled_edges.extend((!enabled_lanes.is_empty()).then_some((index, enabled_lanes)));
        }
        lanes =
            self.expander.enabled_edges.iter().fold(Lanes::NONE, |union, &(_, enabled_lanes)| union | enabled_lanes);
        let terminal_lanes = fire_all_steps(self, lanes, sink);
        if !terminal_lanes.is_empty() {
            self.run_routine(idle, terminal_lanes);
        }
        self.flush_successors(sink);
        Lanes::NONE
    }

    /// Those of `lanes` that pass the tests of `routine`.
    #[inline(always)]
    fn filter_lanes(&self, routine: &CpuRoutine, lanes: Lanes) -> Lanes {
        if !self.is_sparse {
            return routine.filter_lanes(lanes, &self.expander.test_results);
        }
        let word_count = self.cpu_kernel.kernel.word_count();
        let apply_test = |lanes: Lanes, test| {
            (!lanes.is_empty()).then(|| lanes & lanes::evaluate_test(test, self.states, word_count))
        };
        routine.routine.tests.iter().try_fold(lanes, apply_test).unwrap_or(Lanes::NONE)
    }

    fn flush_successors(&mut self, sink: &mut dyn FnMut(Successors)) {
        if self.cpu_kernel.canonical.is_some() || self.cpu_kernel.kernel.canonical_search.is_some() {
            self.canonicalise_successors();
        }
        let Expander { successors, product_successors: product, enabled_edges, flush_count, .. } = &mut *self.expander;
        let successors = successors.take_successors();
        if !self.cpu_kernel.kernel.is_product() {
            return sink(successors);
        }
        let word_count = product.word_count;
        for &(edge_index, enabled_lanes) in &*enabled_edges {
            let edge = &self.cpu_kernel.automaton_edges[edge_index];
            let patch = edge.routine.patches.first().copied().unwrap_or_default();
            let mut count = product.count;
            let states = successors.states.chunks_exact(word_count);
            for ((state, &lane), label) in states.zip(successors.lanes).zip(successors.labels) {
                for (index, (target, &word)) in product.states[count * word_count..].iter_mut().zip(state).enumerate() {
                    *target = if index == patch.word as usize { word & !patch.clear | patch.add } else { word };
                }
                product.lanes[count] = lane;
                product.labels[count] = Label { step: label.step, edge: edge.index };
                count += usize::from(enabled_lanes.contains(lane));
            }
            product.count = count;
            if count >= *flush_count {
                sink(product.take_successors());
            }
        }
        sink(product.take_successors());
    }

    /// Gives the buffered successors their canonical forms. One that the layout cannot represent is an overflow.
    #[inline(never)]
    fn canonicalise_successors(&mut self) {
        let Expander { successors, interpreter_values, .. } = &mut *self.expander;
        let word_count = successors.word_count;
        let states = &mut successors.states[..successors.count * word_count];
        for index in canonical::canonicalise_states(self.cpu_kernel, states, interpreter_values).into_iter().rev() {
            self.fault_or_overflow_lanes |= Lanes::from_list(&[successors.lanes[index]]);
            successors.count -= 1;
            let last = successors.count;
            successors.states.copy_within(last * word_count..(last + 1) * word_count, index * word_count);
            successors.lanes[index] = successors.lanes[last];
            successors.labels[index] = successors.labels[last];
        }
    }

    /// Runs `routine` on `lanes`, which pass its tests, and appends its outputs to the successor buffer.
    #[inline(always)]
    fn run_routine(&mut self, routine: &CpuRoutine, lanes: Lanes) {
        let Expander { lane_list, successors, .. } = &mut *self.expander;
        let inputs = (lanes & self.all_lanes).write_list(lane_list);
        let start = successors.count;
        let outputs = &mut successors.states[start * successors.word_count..][..inputs.len() * successors.word_count];
        let output_lanes = &mut successors.lanes[start..][..inputs.len()];
        let code = self.cpu_kernel.get_code(routine, inputs.len()).filter(|_| !inputs.is_empty());
        // SAFETY: the code is the live kernel's, for this routine and this number of words. `inputs` is not empty,
        // its lanes hold states that pass the routine's tests, and both outputs have capacity for all of them.
        let result = code.map(|code| unsafe {
            code(self.states.as_ptr(), inputs.as_ptr(), inputs.len(), outputs.as_mut_ptr(), output_lanes.as_mut_ptr())
        });
        match result {
            Some(output_count) if output_count < FAULT_OR_OVERFLOW => successors.count += output_count as usize,
            // Compiled code does not say which lanes have a fault or an overflow.
            _ => self.interpret_routine(routine, lanes & self.all_lanes),
        }
        let successors = &mut self.expander.successors;
        successors.labels[start..successors.count].fill(Label { step: routine.index, edge: 0 });
    }

    #[cold]
    fn interpret_routine(&mut self, routine: &CpuRoutine, lanes: Lanes) {
        let Expander { successors, interpreter_values, .. } = &mut *self.expander;
        let word_count = successors.word_count;
        for lane in lanes.iter() {
            let state = &self.states[lane * word_count..][..word_count];
            let output = &mut successors.states[successors.count * word_count..][..word_count];
            match interpret_routine(&routine.routine, &self.cpu_kernel.kernel.tables, state, output, interpreter_values)
            {
                RoutineResult::Rejected => {}
                RoutineResult::FaultOrOverflow => self.fault_or_overflow_lanes |= Lanes::from_list(&[lane as u8]),
                RoutineResult::Passed => {
                    successors.lanes[successors.count] = lane as u8;
                    successors.count += 1;
                }
            }
        }
    }
}

/// Runs every step on `lanes`, and returns those in which none is enabled.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn fire_all_steps(batch: &mut Batch, lanes: Lanes, sink: &mut dyn FnMut(Successors)) -> Lanes {
    let steps = &batch.cpu_kernel.steps;
    if !batch.is_sparse {
        let filter = |batch: &Batch, step: &CpuRoutine, lanes| step.filter_lanes(lanes, &batch.expander.test_results);
        return fire_steps(batch, steps, filter, lanes, sink);
    }
    let indices = std::mem::take(&mut batch.expander.candidate_steps);
    let candidates = indices.iter().map(|&index| &steps[index as usize]);
    let terminal_lanes = fire_steps(batch, candidates, Batch::filter_lanes, lanes, sink);
    batch.expander.candidate_steps = indices;
    terminal_lanes
}

/// The same for `steps`, in the kernel's order. A lane with an enabled step in one persistent set takes no later set.
#[inline(always)]
fn fire_steps<'a>(
    batch: &mut Batch<'a>,
    steps: impl IntoIterator<Item = &'a CpuRoutine>,
    filter_lanes: impl Fn(&Batch<'a>, &CpuRoutine, Lanes) -> Lanes,
    mut lanes: Lanes,
    sink: &mut dyn FnMut(Successors),
) -> Lanes {
    let mut terminal_lanes = lanes;
    let mut priority = batch.cpu_kernel.steps.first().map_or(0, |step| step.priority);
    for step in steps {
        if step.priority != priority {
            lanes = terminal_lanes & !batch.fault_or_overflow_lanes;
            priority = step.priority;
        }
        let candidates = filter_lanes(batch, step, lanes);
        if !candidates.is_empty() {
            terminal_lanes = terminal_lanes & !fire_step(batch, step, candidates, terminal_lanes);
            if batch.expander.successors.count >= batch.expander.flush_count {
                batch.flush_successors(sink);
            }
        }
    }
    terminal_lanes & !batch.fault_or_overflow_lanes
}

/// Runs `step` on `candidates`, which pass its tests. Returns at least the `terminal_lanes` that enable it.
#[inline(always)]
fn fire_step(batch: &mut Batch, step: &CpuRoutine, candidates: Lanes, terminal_lanes: Lanes) -> Lanes {
    let index = step.index as usize;
    let sleeping_lanes =
        if batch.has_sleep_sets { batch.expander.sleeping_lanes[index] & candidates } else { Lanes::NONE };
    let active_lanes = candidates & !sleeping_lanes;
    let start = batch.expander.successors.count;
    if !active_lanes.is_empty() {
        batch.run_routine(step, active_lanes);
    }
    let end = batch.expander.successors.count;
    if !batch.expander.has_fired[index] && end > start {
        batch.expander.has_fired[index] = true;
        batch.expander.fired_steps.push(step.index);
    }
    if !step.computes_guard {
        batch.sleeping_transition_count += u64::from(sleeping_lanes.count());
        return candidates;
    }
    if !sleeping_lanes.is_empty() {
        batch.run_routine(step, sleeping_lanes);
    }
    let successors = &mut batch.expander.successors;
    let enabled = start..std::mem::replace(&mut successors.count, end);
    batch.sleeping_transition_count += (enabled.end - end) as u64;
    if (terminal_lanes & candidates).is_empty() { Lanes::NONE } else { Lanes::from_list(&successors.lanes[enabled]) }
}
