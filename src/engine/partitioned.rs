//! One search over several partitions. Each state has one owner, and successors travel to it through outboxes.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use rustc_hash::FxBuildHasher;

use super::backend::{LevelFilter, LevelReader, MarkStore, Outbox, Partition, Snapshot, StateSink, StateStore};
use super::context::lock;
use super::cpu::CpuKernel;
use super::position::{LevelKind, SearchCounters, SearchPosition};
use super::probe_results::ProbeResults;
use super::sweep::{MarkTest, Sweep, SweepResult};
use super::{Pause, Stop};

/// A partition with its own share of the counts.
struct PartitionEntry<'s> {
    store: Box<dyn StateStore<'s> + 's>,
    counters: SearchCounters,
}

/// A store that distributes its states over other stores.
pub(super) struct PartitionedStore<'s> {
    cpu_kernel: Arc<CpuKernel<'s>>,
    partitions: Vec<PartitionEntry<'s>>,
    /// The index of the first partition that has not expanded its frontier.
    next_partition: usize,
}

/// The index of the partition that owns the packed `state`. It depends only on the state's words, so that every
/// process with the same layout computes the same owner.
fn get_owner(state: &[u64], partition_count: usize) -> usize {
    // The multiplication makes the owner independent of the bits that a partition's own hash table uses.
    let hash = FxBuildHasher.hash_one(state).wrapping_mul(0xD1B5_4A32_D192_ED03);
    ((u128::from(hash) * partition_count as u128) >> u64::BITS) as usize
}

impl<'s> PartitionedStore<'s> {
    /// A store over the empty `stores`.
    pub fn new(cpu_kernel: Arc<CpuKernel<'s>>, stores: Vec<Box<dyn StateStore<'s> + 's>>) -> Self {
        let partitions =
            stores.into_iter().map(|store| PartitionEntry { store, counters: SearchCounters::new(0) }).collect();
        Self { cpu_kernel, partitions, next_partition: 0 }
    }

    /// Calls `deliver` on each partition with the states of `states` that it owns, if there are any.
    fn route_states(
        &mut self,
        states: &[u64],
        mut deliver: impl FnMut(&mut PartitionEntry<'s>, &[u64]) -> Result<(), Stop>,
    ) -> Result<u64, Stop> {
        let mut outboxes = vec![Vec::new(); self.partitions.len()];
        for state in states.chunks_exact(self.cpu_kernel.kernel.word_count()) {
            outboxes[get_owner(state, self.partitions.len())].extend_from_slice(state);
        }
        for (partition, outbox) in self.partitions.iter_mut().zip(outboxes).filter(|(_, outbox)| !outbox.is_empty()) {
            deliver(partition, &outbox)?;
        }
        Ok(self.partitions.iter().map(|partition| partition.counters.states).sum())
    }

    /// Expands a bounded part of the frontier of the partition `index`. Returns whether any is left.
    fn expand_partition(
        &mut self,
        index: usize,
        outbox: Outbox,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        let PartitionEntry { store, counters: own_counters } = &mut self.partitions[index];
        // Transitions and deadlocks are counted for the whole search only.
        own_counters.reset_expansion_counts(counters.expansion_counts());
        let has_more = store.expand_frontier(outbox, own_counters, results);
        counters.reset_expansion_counts(own_counters.expansion_counts());
        counters.has_fault_or_overflow |= own_counters.has_fault_or_overflow;
        has_more
    }

    fn read_each(&mut self, mut read: impl FnMut(&mut dyn StateStore<'s>) -> Result<(), Stop>) -> Result<(), Stop> {
        self.partitions.iter_mut().try_for_each(|partition| read(&mut *partition.store))
    }
}

impl Partition for PartitionedStore<'_> {
    fn advance(&mut self, pause: Pause, counters: &mut SearchCounters, results: &mut ProbeResults) -> Result<(), Stop> {
        let context = self.cpu_kernel.context;
        let result_count = results.count_results();
        loop {
            let mut has_more = true;
            while has_more {
                let successors = Mutex::new(Vec::new());
                has_more = self.expand_frontier(&|states| lock(&successors).extend(states), counters, results)?;
                self.insert_received(&lock(&successors), counters)?;
                context.check_state_count(counters.states)?;
            }
            if counters.has_fault_or_overflow {
                return Ok(());
            }
            self.finish_level(counters)?;
            if results.count_results() > result_count || counters.should_pause(pause) {
                return Ok(());
            }
        }
    }

    fn expand_frontier(
        &mut self,
        outbox: Outbox,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        while self.next_partition < self.partitions.len() {
            if self.expand_partition(self.next_partition, outbox, counters, results)? {
                return Ok(true);
            }
            self.next_partition += 1;
        }
        Ok(false)
    }

    fn insert_received(&mut self, states: &[u64], counters: &mut SearchCounters) -> Result<(), Stop> {
        counters.states = self.route_states(states, |partition, states| {
            partition.store.insert_received(states, &mut partition.counters)
        })?;
        Ok(())
    }

    fn finish_level(&mut self, counters: &mut SearchCounters) -> Result<(), Stop> {
        self.partitions.iter_mut().try_for_each(|partition| partition.store.finish_level(&mut partition.counters))?;
        self.next_partition = 0;
        counters.finish_level();
        Ok(())
    }
}

impl LevelReader for PartitionedStore<'_> {
    fn has_history(&self) -> bool {
        self.partitions.iter().all(|partition| partition.store.has_history())
    }

    fn read_level(&mut self, depth: usize, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        self.read_each(|store| store.read_level(depth, filter, sink))
    }

    fn read_fault_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.read_each(|store| store.read_fault_candidates(sink))
    }

    fn read_cutoff_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.read_each(|store| store.read_cutoff_candidates(sink))
    }
}

impl<'s> Snapshot<'s> for PartitionedStore<'s> {
    fn export_visited(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.read_each(|store| store.export_visited(sink))
    }

    fn export_level(&mut self, kind: LevelKind, sink: StateSink) -> Result<(), Stop> {
        self.read_each(|store| store.export_level(kind, sink))
    }

    fn restore_position(&mut self, position: SearchPosition) -> Result<(), Stop> {
        let state_count = position.state_count / self.partitions.len() as u64;
        self.partitions.iter_mut().try_for_each(|partition| {
            (0..position.depth).for_each(|_| partition.counters.finish_level());
            partition.store.restore_position(SearchPosition { state_count, ..position })
        })
    }

    fn insert_visited(&mut self, states: &[u64]) -> Result<u64, Stop> {
        self.route_states(states, |partition, states| {
            partition.store.insert_visited(states).map(|count| partition.counters.states = count)
        })
    }

    fn append_to_level(&mut self, kind: LevelKind, states: &[u64]) -> Result<u64, Stop> {
        self.route_states(states, |partition, states| {
            partition.store.append_to_level(kind, states).map(|count| partition.counters.states = count)
        })
    }
}

/// A search that requires marks is never partitioned.
impl MarkStore for PartitionedStore<'_> {
    fn sweep(&mut self, _: Sweep) -> Result<SweepResult, Stop> {
        Err(Stop::missing_marks())
    }

    fn get_marks(&mut self, _: &[u64]) -> Result<Vec<Option<u32>>, Stop> {
        Err(Stop::missing_marks())
    }

    fn read_marked(&mut self, _: MarkTest, _: StateSink) -> Result<(), Stop> {
        Err(Stop::missing_marks())
    }
}
