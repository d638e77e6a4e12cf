//! The sweeps that compute a mark from those of the successors, in passes over the levels until none changes.
//!
//! A state stops looking up successors as soon as the rest cannot change its mark, and a level whose states are mostly
//! decided is replaced by a list of the others.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Sweeper, find_expanded_lanes, get_enabled_sets, get_sets};
use crate::engine::Stop;
use crate::engine::context::lock;
use crate::engine::cpu::expander::{Batch, Label, Successors};
use crate::engine::cpu::export::StateSource;
use crate::engine::cpu::frontier::MAX_CHUNK_SIZE;
use crate::engine::cpu::keyset::ABSENT;
use crate::engine::cpu::lanes::BATCH_SIZE;
use crate::engine::cpu::parallel::run_jobs;
use crate::engine::cpu::store::StoreBuffers;
use crate::engine::cpu::worker::Worker;
use crate::engine::sweep::{AcceptanceCondition, BackwardOperators, CycleBits, LevelOrder, PassSchedule, SweepResult};

/// The successors that are looked up together. Fewer would stall on memory, and more would often be needless.
const LOOKUP_BLOCK: usize = 96;
/// A level is replaced by a list if at most one of this many of its states is undecided.
const LIST_DIVISOR: usize = 4;

/// How a state's mark follows from its successors.
trait BackwardRule: Sync {
    /// What a state has learned from some of its successors.
    type Summary: Copy;

    /// Whether a state with `mark` may yet get another.
    fn is_undecided(&self, mark: u32) -> bool;

    /// The summary of each lane before any successor.
    fn start_summaries(&self, batch: &mut Batch, marks: &[u32]) -> Vec<Self::Summary>;

    /// Adds an edge with `label` to a state with `target_mark`. Returns whether further edges can matter.
    fn add_edge(&self, summary: &mut Self::Summary, label: Label, target_mark: u32) -> bool;

    /// The new mark of a state with `mark`.
    fn finish_summary(&self, summary: Self::Summary, mark: u32, is_terminal: bool) -> u32;

    /// Prepares another pass after one that set `changed_bits`. Returns whether one is needed.
    fn start_next_pass(&mut self, changed_bits: u32) -> bool;
}

#[derive(Clone, Copy)]
struct OperatorSummary {
    undecided: u32,
    any: u32,
    all: u32,
}

impl BackwardRule for BackwardOperators {
    type Summary = OperatorSummary;

    fn is_undecided(&self, mark: u32) -> bool {
        self.get_undecided(mark) != 0
    }

    fn start_summaries(&self, _: &mut Batch, marks: &[u32]) -> Vec<OperatorSummary> {
        marks
            .iter()
            .map(|&mark| OperatorSummary { undecided: self.get_undecided(mark), any: 0, all: u32::MAX })
            .collect()
    }

    fn add_edge(&self, summary: &mut OperatorSummary, _: Label, target_mark: u32) -> bool {
        summary.any |= target_mark;
        summary.all &= target_mark;
        summary.undecided & (self.all_until & summary.all | !self.all_until & !summary.any) != 0
    }

    fn finish_summary(&self, summary: OperatorSummary, mark: u32, _: bool) -> u32 {
        self.apply(mark, summary.any, summary.all)
    }

    fn start_next_pass(&mut self, changed_bits: u32) -> bool {
        *self = self.retain_changed(changed_bits);
        !self.is_empty()
    }
}

struct AcceptanceRule<'a> {
    bits: CycleBits,
    condition: &'a AcceptanceCondition,
}

#[derive(Clone, Copy)]
struct AcceptanceSummary {
    sets: u32,
    /// The weak sets that the state does not enable.
    disabled_sets: u32,
}

impl BackwardRule for AcceptanceRule<'_> {
    type Summary = AcceptanceSummary;

    fn is_undecided(&self, mark: u32) -> bool {
        mark & self.bits.alive() != 0 && self.condition.all_sets() & !(mark >> self.bits.payload_shift()) != 0
    }

    fn start_summaries(&self, batch: &mut Batch, marks: &[u32]) -> Vec<AcceptanceSummary> {
        let enabled_sets = get_enabled_sets(batch, &self.condition.step_sets, self.condition.weak);
        let start_summary = |(&mark, enabled_sets): (&u32, u32)| AcceptanceSummary {
            sets: mark >> self.bits.payload_shift(),
            disabled_sets: self.condition.weak & !enabled_sets,
        };
        marks.iter().zip(enabled_sets).map(start_summary).collect()
    }

    fn add_edge(&self, summary: &mut AcceptanceSummary, label: Label, target_mark: u32) -> bool {
        if target_mark & self.bits.alive() != 0 {
            summary.sets |= get_sets(&self.condition.step_sets, label.step)
                | get_sets(&self.condition.edge_sets, label.edge)
                | summary.disabled_sets
                | target_mark >> self.bits.payload_shift();
        }
        self.condition.all_sets() & !summary.sets != 0
    }

    fn finish_summary(&self, summary: AcceptanceSummary, mark: u32, is_terminal: bool) -> u32 {
        let sets = if is_terminal { u32::MAX } else { summary.sets };
        mark | (sets & self.condition.all_sets()) << self.bits.payload_shift()
    }

    fn start_next_pass(&mut self, changed_bits: u32) -> bool {
        changed_bits != 0
    }
}

/// A superset of the undecided states of one level.
enum PendingLevel<'a> {
    Whole(StateSource<'a>),
    Slots(Vec<u64>),
}

/// What a pass, or a part of it, has done.
#[derive(Default)]
struct PassOutput {
    changed_bits: u32,
    visited_count: u64,
    undecided_count: u64,
    /// The slots of the undecided states of a level, as far as they may be listed.
    undecided_slots: Vec<u64>,
}

/// The successors of a batch that are worth a lookup.
#[derive(Default)]
struct LookupBlock {
    states: Vec<u64>,
    lanes: Vec<u8>,
    labels: Vec<Label>,
}

impl Sweeper<'_> {
    /// Computes the least fixpoints of `operators`. `levels` are in the order of their depths.
    pub fn compute_fixpoints(&self, operators: BackwardOperators, levels: Vec<StateSource>) -> Result<(), Stop> {
        self.run_passes(operators, levels)
    }

    /// Gives each alive state the acceptance sets on the paths out of it.
    pub fn collect_acceptance(
        &self,
        bits: CycleBits,
        condition: &AcceptanceCondition,
        levels: Vec<StateSource>,
    ) -> Result<(), Stop> {
        self.run_passes(AcceptanceRule { bits, condition }, levels)
    }

    fn run_passes(&self, mut rule: impl BackwardRule, levels: Vec<StateSource>) -> Result<(), Stop> {
        let budget = &self.cpu_kernel.context.budget;
        let mut levels: Vec<_> = levels.into_iter().rev().map(PendingLevel::Whole).collect();
        let mut schedule = PassSchedule::new();
        let mut list_lease = budget.create_empty_lease();
        loop {
            let mut pass = PassOutput::default();
            for level in &mut levels {
                let whole_size = match level {
                    PendingLevel::Whole(source) => source.get_part_count(self.store) * MAX_CHUNK_SIZE,
                    PendingLevel::Slots(_) => 0,
                };
                let max_list_bytes = (whole_size / LIST_DIVISOR * size_of::<u64>()) as u64;
                let max_list_size = match level {
                    PendingLevel::Whole(_) if budget.has_remaining(2 * max_list_bytes) => whole_size / LIST_DIVISOR,
                    PendingLevel::Whole(_) => 0,
                    PendingLevel::Slots(slots) => slots.len(),
                };
                let output = self.visit_level(&rule, level, schedule.order, max_list_size)?;
                pass.changed_bits |= output.changed_bits;
                pass.visited_count += output.visited_count;
                pass.undecided_count += output.undecided_count;
                let new_bytes = if whole_size == 0 { 0 } else { size_of_val(&output.undecided_slots[..]) as u64 };
                if output.undecided_slots.len() as u64 == output.undecided_count
                    && list_lease.resize(list_lease.bytes() + new_bytes).is_ok()
                {
                    *level = PendingLevel::Slots(output.undecided_slots);
                }
            }
            self.merge_result(SweepResult { any: pass.changed_bits, ..SweepResult::default() });
            if !rule.start_next_pass(pass.changed_bits) {
                return Ok(());
            }
            levels.retain(|level| !matches!(level, PendingLevel::Slots(slots) if slots.is_empty()));
            if schedule.finish_pass(pass.visited_count, pass.undecided_count) {
                levels.reverse();
            }
        }
    }

    /// Visits the undecided states of `level`, and lists those that stay so if they are at most `max_list_size`.
    fn visit_level(
        &self,
        rule: &impl BackwardRule,
        level: &PendingLevel,
        order: LevelOrder,
        max_list_size: usize,
    ) -> Result<PassOutput, Stop> {
        let context = self.cpu_kernel.context;
        let part_count = match level {
            PendingLevel::Whole(source) => source.get_part_count(self.store),
            PendingLevel::Slots(slots) => slots.len().div_ceil(MAX_CHUNK_SIZE),
        };
        let next_part = AtomicUsize::new(0);
        let total = Mutex::new(PassOutput::default());
        run_jobs(context, self.workers.reserve_workers(part_count / 2, self.cpu_kernel), |job_index| {
            let mut worker = self.workers.lock_worker(job_index, self.cpu_kernel);
            let mut block = LookupBlock::default();
            let mut part_slots = Vec::new();
            let mut slots = Vec::new();
            let mut is_last_part = false;
            while !is_last_part {
                context.check_limits()?;
                let index = next_part.fetch_add(1, Relaxed);
                is_last_part = index >= part_count;
                match level {
                    _ if is_last_part => part_slots.clear(),
                    PendingLevel::Whole(source) => {
                        let index = if order == LevelOrder::DeepestFirst { part_count - 1 - index } else { index };
                        source.read_slots(index, self.store, &mut worker.scratch, &mut part_slots)?;
                    }
                    PendingLevel::Slots(list) => {
                        list.chunks(MAX_CHUNK_SIZE).nth(index).unwrap_or_default().clone_into(&mut part_slots);
                    }
                }
                self.marks.prefetch(&part_slots);
                slots.extend(part_slots.iter().filter(|&&slot| rule.is_undecided(self.marks.get(slot))));
                let visited_count = if is_last_part { slots.len() } else { slots.len() / BATCH_SIZE * BATCH_SIZE };
                let mut output = PassOutput::default();
                for batch_slots in slots[..visited_count].chunks(BATCH_SIZE) {
                    self.visit_slots(rule, batch_slots, &mut worker, &mut block, &mut output);
                }
                slots.drain(..visited_count);
                if visited_count > 0 {
                    let mut total = lock(&total);
                    total.changed_bits |= output.changed_bits;
                    total.visited_count += visited_count as u64;
                    total.undecided_count += output.undecided_slots.len() as u64;
                    if total.undecided_count <= max_list_size as u64 {
                        total.undecided_slots.append(&mut output.undecided_slots);
                    }
                }
            }
            Ok(())
        })?;
        let mut total = std::mem::take(&mut *lock(&total));
        total.undecided_slots.shrink_to_fit();
        Ok(total)
    }

    /// Updates the marks in up to a batch of `slots`.
    fn visit_slots<Rule: BackwardRule>(
        &self,
        rule: &Rule,
        slots: &[u64],
        worker: &mut Worker,
        block: &mut LookupBlock,
        output: &mut PassOutput,
    ) {
        let word_count = self.cpu_kernel.kernel.word_count();
        self.set.prefetch_slots(slots);
        let marks: Vec<_> = slots.iter().map(|&slot| self.marks.get(slot)).collect();
        let handles: Vec<_> = slots.iter().map(|&slot| self.store.key_to_handle(self.set.get_key(slot))).collect();
        let Worker { expander, scratch: buffers, states, .. } = worker;
        let batch = &mut expander.load(self.cpu_kernel, self.store.decompress(&handles, buffers, states));
        let mut summaries = rule.start_summaries(batch, &marks);
        let mut needs_edges = [true; BATCH_SIZE];
        let mut look_up = |block: &mut LookupBlock,
                           count: usize,
                           needs_edges: &mut [bool; BATCH_SIZE],
                           buffers: &mut StoreBuffers| {
            let successors = Successors {
                states: &block.states[..count * word_count],
                lanes: &block.lanes[..count],
                labels: &block.labels[..count],
            };
            let (_, target_slots) = self.find_successors(successors, buffers);
            for ((&lane, &label), &slot) in successors.lanes.iter().zip(successors.labels).zip(target_slots) {
                // The contract ignores an edge to a state that has not been visited.
                if slot != ABSENT {
                    let lane = usize::from(lane);
                    needs_edges[lane] = rule.add_edge(&mut summaries[lane], label, self.marks.get(slot));
                }
            }
        };
        block.states.resize(LOOKUP_BLOCK * word_count, 0);
        block.lanes.resize(LOOKUP_BLOCK, 0);
        block.labels.resize(LOOKUP_BLOCK, Label::default());
        let mut count = 0;
        let expanded_lanes = find_expanded_lanes(batch);
        let terminal_lanes = batch.expand(expanded_lanes, &mut |successors| {
            let states = successors.states.chunks_exact(word_count);
            for ((state, &lane), &label) in states.zip(successors.lanes).zip(successors.labels) {
                match state {
                    &[word] => block.states[count] = word,
                    _ => block.states[count * word_count..][..word_count].copy_from_slice(state),
                }
                block.lanes[count] = lane;
                block.labels[count] = label;
                count += usize::from(needs_edges[usize::from(lane)]);
                if count == LOOKUP_BLOCK {
                    look_up(block, std::mem::take(&mut count), &mut needs_edges, buffers);
                }
            }
        });
        look_up(block, count, &mut needs_edges, buffers);
        let terminal_lanes = terminal_lanes | !expanded_lanes;
        for (lane, ((&slot, mark), summary)) in slots.iter().zip(marks).zip(summaries).enumerate() {
            let new_mark = rule.finish_summary(summary, mark, terminal_lanes.contains(lane as u8));
            self.marks.set(slot, new_mark);
            output.changed_bits |= new_mark ^ mark;
            output.undecided_slots.extend(rule.is_undecided(new_mark).then_some(slot));
        }
    }
}
