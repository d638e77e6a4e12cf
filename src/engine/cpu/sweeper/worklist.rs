//! The sweeps that scan the visited set for states to visit, and follow edges from there with a worklist.
//!
//! Each job has a stack of its own, and hands half of it to a new job whenever a worker is idle. A stack that outgrows
//! its share drops states. Their marks still show that they are pending, so another scan finds them.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use super::{Sweeper, find_expanded_lanes, get_enabled_sets, get_sets};
use crate::engine::Stop;
use crate::engine::context::lock;
use crate::engine::cpu::expander::{Batch, Label};
use crate::engine::cpu::keyset::ABSENT;
use crate::engine::cpu::lanes::BATCH_SIZE;
use crate::engine::cpu::store::StoreBuffers;
use crate::engine::cpu::worker::Worker;
use crate::engine::sweep::{AcceptanceCondition, Assignment, CycleBits, Sweep, SweepResult};

/// The buckets that a job scans at a time.
const SCAN_BUCKETS: usize = 512;
/// All stacks together may hold one state in this many.
const STACK_SHARE_DIVISOR: u64 = 32;
/// The capacity of a stack that is covered by its worker's memory.
const MIN_STACK_CAPACITY: usize = 16 * BATCH_SIZE;
/// The result of the gates is tabulated for the marks below this, if the table is small beside the visited set.
const GATE_TABLE_SIZE: u32 = 1 << 10;

/// A state on a stack.
#[derive(Clone, Copy)]
struct Item {
    handle: u64,
    /// The slot, above the 16 bits of the step that found the state.
    slot_and_step: u64,
}

impl Item {
    /// Steps sleep only where they are few enough for `step` to fit.
    fn new(handle: u64, slot: u64, step: u32) -> Self {
        Self { handle, slot_and_step: slot << 16 | u64::from(step as u16) }
    }

    fn slot(self) -> u64 {
        self.slot_and_step >> 16
    }
}

/// What the jobs of one scan share.
struct Scan<'a> {
    sweeper: &'a Sweeper<'a>,
    sweep: Sweep<'a>,
    gate_table: Vec<u32>,
    scan_buckets: usize,
    stack_capacity: usize,
    next_bucket: AtomicUsize,
    /// The indices of the workers that no job uses, and their number.
    idle_workers: Mutex<Vec<usize>>,
    idle_count: AtomicUsize,
    has_dropped: AtomicBool,
    error: OnceLock<Stop>,
}

impl Sweeper<'_> {
    /// Runs a sweep that does not read the levels.
    pub fn run_worklist(&self, sweep: Sweep) -> Result<(), Stop> {
        let context = self.cpu_kernel.context;
        let is_stressed = context.options.stress.small_capacities;
        let scan_buckets = if is_stressed { 16 } else { SCAN_BUCKETS };
        let range_count = (self.set.geometry.bucket_count as usize).div_ceil(scan_buckets);
        let worker_count = self.workers.reserve_workers(range_count / 2, self.cpu_kernel);
        let follows_edges =
            matches!(sweep, Sweep::BackwardSearch { .. } | Sweep::RemoveSources(_) | Sweep::PropagateAcceptance(..));
        let item_count = if follows_edges { self.store.state_count() / STACK_SHARE_DIVISOR } else { 0 };
        let byte_count = item_count * size_of::<Item>() as u64;
        let lease = context.budget.has_remaining(byte_count).then(|| context.budget.lease(byte_count).ok()).flatten();
        let leased_capacity = if lease.is_some() { item_count as usize / worker_count } else { 0 };
        let gate_table = match sweep {
            Sweep::Assign(assignment) if self.store.state_count() > 4 * u64::from(GATE_TABLE_SIZE) || is_stressed => {
                (0..GATE_TABLE_SIZE).map(|mark| apply_gates(assignment, mark)).collect()
            }
            _ => Vec::new(),
        };
        let scan = Scan {
            sweeper: self,
            sweep,
            gate_table,
            scan_buckets,
            stack_capacity: if is_stressed { 8 } else { leased_capacity + MIN_STACK_CAPACITY },
            next_bucket: 0.into(),
            idle_workers: Mutex::default(),
            idle_count: 0.into(),
            has_dropped: true.into(),
            error: OnceLock::new(),
        };
        while scan.has_dropped.swap(false, Relaxed) && !scan.is_stopped() {
            scan.next_bucket.store(0, Relaxed);
            lock(&scan.idle_workers).clear();
            scan.idle_count.store(0, Relaxed);
            if worker_count == 1 {
                scan.run_job(0, Vec::new(), None);
            } else {
                let scan = &scan;
                context.get_pool()?.scope(|scope| {
                    (1..worker_count)
                        .for_each(|index| scope.spawn(move |scope| scan.run_job(index, Vec::new(), Some(scope))));
                    scan.run_job(0, Vec::new(), Some(scope));
                });
            }
        }
        scan.error.into_inner().map_or(Ok(()), Err)
    }
}

impl Scan<'_> {
    fn is_stopped(&self) -> bool {
        if let Err(stop) = self.sweeper.cpu_kernel.context.check_limits() {
            self.error.get_or_init(|| stop);
        }
        self.error.get().is_some() || self.sweeper.output.has_overflowed.load(Relaxed)
    }

    /// Visits the states on `stack`, those that it finds by scanning, and whatever they make pending.
    fn run_job<'scope>(&'scope self, worker_index: usize, mut stack: Vec<Item>, scope: Option<&rayon::Scope<'scope>>) {
        let mut worker = self.sweeper.workers.lock_worker(worker_index, self.sweeper.cpu_kernel);
        let bucket_count = self.sweeper.set.geometry.bucket_count as usize;
        let mut result = SweepResult::default();
        let mut items = Vec::new();
        // The states from the scan. They are visited when the stack has no full batch, and never dropped.
        let mut scanned = Vec::new();
        let mut is_scan_finished = false;
        while !self.is_stopped() {
            if stack.len() + scanned.len() < BATCH_SIZE && !is_scan_finished {
                let start = self.next_bucket.fetch_add(self.scan_buckets, Relaxed);
                is_scan_finished = start >= bucket_count;
                self.scan_range(start..start + self.scan_buckets, &mut scanned, &mut result);
                continue;
            }
            items.clear();
            items.extend(stack.drain(stack.len().saturating_sub(BATCH_SIZE)..));
            items.extend(scanned.drain(scanned.len().saturating_sub(BATCH_SIZE - items.len())..));
            if items.is_empty() {
                break;
            }
            self.visit_batch(&mut items, &mut worker, &mut stack, &mut result);
            if let Some(scope) = scope.filter(|_| stack.len() >= self.stack_capacity.min(2 * BATCH_SIZE))
                && let Some(idle_index) = self.take_idle_worker()
            {
                let half = stack.drain(..stack.len() / 2).collect();
                scope.spawn(move |scope| self.run_job(idle_index, half, Some(scope)));
            } else if stack.len() > self.stack_capacity {
                stack.drain(..stack.len() / 2).for_each(|item| self.drop_item(item));
                self.has_dropped.store(true, Relaxed);
            }
        }
        drop(worker);
        self.sweeper.merge_result(result);
        lock(&self.idle_workers).push(worker_index);
        self.idle_count.fetch_add(1, Relaxed);
    }

    fn take_idle_worker(&self) -> Option<usize> {
        self.idle_count.try_update(Relaxed, Relaxed, |count| count.checked_sub(1)).ok()?;
        lock(&self.idle_workers).pop()
    }

    /// Leaves `item` for the next scan.
    fn drop_item(&self, item: Item) {
        if let Sweep::BackwardSearch { goal_bit, .. } = self.sweep {
            self.sweeper.marks.fetch_or(item.slot(), goal_bit << 1);
        }
    }

    /// Appends to `items` the states in `buckets` that the sweep must decompress, and updates the other marks.
    fn scan_range(&self, buckets: Range<usize>, items: &mut Vec<Item>, result: &mut SweepResult) {
        let marks = self.sweeper.marks;
        match self.sweep {
            Sweep::Assign(assignment) if assignment.probes.is_empty() => {
                self.select_items(buckets, items, |slot, mark| {
                    self.finish_assignment(slot, mark & assignment.keep, assignment, result);
                    false
                })
            }
            Sweep::Assign(_) => self.select_items(buckets, items, |_, _| true),
            // Only the two bits of this search change, and a state that two jobs take is merely expanded twice.
            Sweep::BackwardSearch { goal_bit, .. } => self.select_items(buckets, items, |slot, mark| {
                let is_pending = !mark & (goal_bit | goal_bit << 1) == 0;
                if is_pending {
                    marks.set(slot, mark & !(goal_bit << 1));
                }
                is_pending
            }),
            Sweep::CountInDegree(bits) => self.select_items(buckets, items, |_, mark| mark & bits.alive() != 0),
            Sweep::RemoveSources(bits) => self.select_items(buckets, items, |_, mark| mark >> bits.alive_index == 1),
            Sweep::PropagateAcceptance(bits, _) => {
                self.select_items(buckets, items, |_, mark| mark & bits.pending() != 0)
            }
            Sweep::Prune(bits, condition) => self.select_items(buckets, items, |slot, mark| {
                let missing_sets = if mark & bits.alive() == 0 { 0 } else { !(mark >> bits.payload_shift()) };
                if condition.required & missing_sets != 0 {
                    marks.set(slot, mark & (bits.alive() - 1));
                    result.changed = true;
                }
                condition.required & missing_sets == 0 && condition.strong & missing_sets != 0
            }),
            Sweep::MarkStates(..) | Sweep::BackwardFixpoint(_) | Sweep::CollectAcceptance(..) => {}
        }
    }

    /// Appends to `items` the states in `buckets` whose slot and mark `is_selected` accepts.
    #[inline(always)]
    fn select_items(
        &self,
        buckets: Range<usize>,
        items: &mut Vec<Item>,
        mut is_selected: impl FnMut(u64, u32) -> bool,
    ) {
        let Sweeper { set, marks, store, .. } = *self.sweeper;
        set.scan(
            buckets,
            #[inline(always)]
            |slot, entry| {
                if is_selected(slot, marks.get(slot)) {
                    items.push(Item::new(store.key_to_handle(entry.key()), slot, 0));
                }
            },
        );
    }

    /// Does the sweep's work for up to a batch of `items`, and pushes the states that become pending on `stack`.
    fn visit_batch(&self, items: &mut Vec<Item>, worker: &mut Worker, stack: &mut Vec<Item>, result: &mut SweepResult) {
        let Sweeper { cpu_kernel, store, marks, .. } = *self.sweeper;
        let mut own_marks = self.claim_items(items);
        let handles: Vec<_> = items.iter().map(|item| item.handle).collect();
        let Worker { expander, scratch: buffers, states, .. } = worker;
        let batch = &mut expander.load(cpu_kernel, store.decompress(&handles, buffers, states));
        match self.sweep {
            Sweep::Assign(assignment) => {
                own_marks.iter_mut().for_each(|mark| *mark &= assignment.keep);
                for &(probe, bit) in &assignment.probes {
                    let lanes = batch.evaluate_condition(cpu_kernel.probes[probe].as_ref(), batch.all_lanes);
                    lanes.iter().for_each(|lane| own_marks[lane] |= 1 << bit);
                }
                for (item, mark) in items.iter().zip(own_marks) {
                    self.finish_assignment(item.slot(), mark, assignment, result);
                }
            }
            Sweep::BackwardSearch { goal_bit, uses_sleep_sets, .. } => {
                if uses_sleep_sets {
                    batch.apply_sleep_sets(&Vec::from_iter(items.iter().map(|item| item.slot_and_step as u16)));
                }
                let both_bits = goal_bit | goal_bit << 1;
                self.for_each_edge(batch, buffers, |_, _, predecessor, mark| {
                    if mark & both_bits == goal_bit << 1 {
                        marks.set(predecessor.slot(), mark ^ both_bits);
                        stack.push(predecessor);
                    }
                });
            }
            Sweep::CountInDegree(bits) => {
                let one = 1 << bits.payload_shift();
                self.for_each_edge(batch, buffers, |_, _, target, mark| {
                    if mark & bits.alive() != 0 && marks.fetch_add(target.slot(), one) > marks.max_value() - one {
                        self.sweeper.output.has_overflowed.store(true, Relaxed);
                    }
                });
            }
            Sweep::RemoveSources(bits) => {
                let one = 1u32 << bits.payload_shift();
                result.changed |= !items.is_empty();
                self.for_each_edge(batch, buffers, |_, _, target, mark| {
                    if mark & bits.alive() != 0
                        && marks.fetch_add(target.slot(), one.wrapping_neg()) & !(bits.alive() - 1)
                            == bits.alive() | one
                    {
                        stack.push(target);
                    }
                });
            }
            Sweep::PropagateAcceptance(bits, condition) => {
                self.propagate_acceptance(bits, condition, &own_marks, batch, buffers, stack);
            }
            Sweep::Prune(bits, condition) => {
                let enabled_sets = batch.get_enabled_acceptance(&condition.step_sets);
                for lane in find_expanded_lanes(batch).iter() {
                    if condition.strong & enabled_sets[lane] & !(own_marks[lane] >> bits.payload_shift()) != 0 {
                        marks.set(items[lane].slot(), own_marks[lane] & (bits.alive() - 1));
                        result.changed = true;
                    }
                }
            }
            Sweep::MarkStates(..) | Sweep::BackwardFixpoint(_) | Sweep::CollectAcceptance(..) => {}
        }
    }

    /// Removes the `items` that another job has taken, and returns the marks of the others.
    fn claim_items(&self, items: &mut Vec<Item>) -> Vec<u32> {
        let marks = self.sweeper.marks;
        let claim_bit = match self.sweep {
            Sweep::RemoveSources(bits) => bits.alive(),
            Sweep::PropagateAcceptance(bits, _) => bits.pending(),
            Sweep::Assign(_) | Sweep::Prune(..) => return items.iter().map(|item| marks.get(item.slot())).collect(),
            _ => return Vec::new(),
        };
        // A state can be listed twice. The job that clears its bit does its work.
        let mut own_marks = Vec::with_capacity(items.len());
        items.retain(|item| {
            let mark = marks.fetch_clear(item.slot(), claim_bit);
            own_marks.extend((mark & claim_bit != 0).then_some(mark));
            mark & claim_bit != 0
        });
        own_marks
    }

    fn propagate_acceptance(
        &self,
        bits: CycleBits,
        condition: &AcceptanceCondition,
        own_marks: &[u32],
        batch: &mut Batch,
        buffers: &mut StoreBuffers,
        stack: &mut Vec<Item>,
    ) {
        let enabled_sets = get_enabled_sets(batch, &condition.step_sets, condition.weak);
        let shift = bits.payload_shift();
        self.for_each_edge(batch, buffers, |lane, label, target, mark| {
            let edge_sets = get_sets(&condition.step_sets, label.step)
                | get_sets(&condition.edge_sets, label.edge)
                | condition.weak & !enabled_sets[lane];
            let payload = (edge_sets & condition.all_sets() | own_marks[lane] >> shift) << shift;
            if mark & bits.alive() != 0
                && payload & !mark != 0
                && self.sweeper.marks.fetch_or(target.slot(), payload | bits.pending()) & bits.pending() == 0
            {
                stack.push(target);
            }
        });
    }

    #[inline(always)]
    fn finish_assignment(&self, slot: u64, mark: u32, assignment: &Assignment, result: &mut SweepResult) {
        let mark = self.gate_table.get(mark as usize).copied().unwrap_or_else(|| apply_gates(assignment, mark));
        self.sweeper.marks.set(slot, mark);
        result.any |= mark;
        result.all &= mark;
    }

    /// Calls `visit` with the lane, the label, the target and the target's mark of each edge to a visited state.
    #[inline(always)]
    fn for_each_edge(
        &self,
        batch: &mut Batch,
        buffers: &mut StoreBuffers,
        mut visit: impl FnMut(usize, Label, Item, u32),
    ) {
        let lanes = find_expanded_lanes(batch);
        batch.expand(lanes, &mut |successors| {
            let (handles, slots) = self.sweeper.find_successors(successors, buffers);
            for (((&lane, &label), &handle), &slot) in
                successors.lanes.iter().zip(successors.labels).zip(handles).zip(slots)
            {
                if slot != ABSENT {
                    visit(lane.into(), label, Item::new(handle, slot, label.step), self.sweeper.marks.get(slot));
                }
            }
        });
    }
}

fn apply_gates(assignment: &Assignment, mark: u32) -> u32 {
    assignment.gates.iter().fold(mark, |mark, gate| gate.apply(mark))
}
