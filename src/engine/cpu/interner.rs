//! A lock-free bijection between 64-bit values and dense indices.
//!
//! An inserter allocates an index, writes its value there, and then publishes the index in a hash table slot with a
//! compare-exchange. A thread that loses the race for its value leaves its index unused.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use prefetch_index::prefetch_index;

use super::atomic::{AtomicInteger, CachePadded};
use super::pages::PageArray;
use super::parallel::for_each_range;
use crate::engine::memory::Budget;
use crate::engine::{SearchContext, Stop};

/// The index of a value that is not interned.
pub const UNKNOWN: u32 = u32::MAX;
const MAX_CAPACITY: usize = 1 << 31;
/// Up to this capacity, an interner's memory is negligible and lookups hit the cache.
const SMALL_CAPACITY: usize = 1 << 14;
/// The number of values or slots that a thread moves at a time during growth.
const GROWTH_TASK_SIZE: usize = 1 << 14;

/// A value to look up, and the position in the output at which its index belongs.
#[derive(Clone, Copy, Default)]
pub struct Query {
    pub value: u64,
    pub position: u32,
    home_slot: u32,
}

impl Query {
    #[inline(always)]
    pub fn new(value: u64, position: usize) -> Self {
        Self { value, position: position as u32, home_slot: 0 }
    }
}

pub struct Interner {
    /// Linear probing, at most half full. A slot holds an index plus one, or zero.
    slots: PageArray<AtomicU32>,
    values: PageArray<AtomicU64>,
    capacity: usize,
    /// The number of indices requested, which exceeds the capacity once one is refused.
    requested_count: CachePadded<AtomicU64>,
}

impl Interner {
    /// `capacity` is a power of two.
    pub fn new(capacity: usize, budget: &Arc<Budget>) -> Result<Self, Stop> {
        Ok(Self {
            slots: PageArray::new(get_slot_count(capacity), budget)?,
            values: PageArray::new(capacity, budget)?,
            capacity,
            requested_count: CachePadded(0.into()),
        })
    }

    /// Whether the interner is full, or small and nearly full, so that several can grow in one pause.
    pub fn should_grow(&self) -> bool {
        let threshold = if self.capacity < SMALL_CAPACITY { self.capacity / 4 * 3 } else { self.capacity };
        self.requested_count.0.load(Relaxed) >= threshold as u64
    }

    /// Writes the value of each of `indices` to `values`.
    pub fn get_values(&self, indices: &[u32], values: &mut [u64]) {
        let stored_values = &*self.values;
        for (value, &index) in values.iter_mut().zip(indices) {
            *value = stored_values[index as usize].load(Relaxed);
        }
    }

    /// Sets `indices[query.position]` for each of `queries`. A new value is inserted if `should_insert` accepts it and
    /// there is capacity; otherwise its index is [`UNKNOWN`]. Returns whether no index is unknown.
    #[inline(always)]
    pub fn intern(&self, queries: &mut [Query], indices: &mut [u32], should_insert: impl Fn(u64) -> bool) -> bool {
        let slots = &*self.slots;
        let values = &self.values[..self.capacity];
        let slot_bits = slots.len().ilog2();
        for query in &mut *queries {
            query.home_slot = get_home_slot(query.value, slot_bits) as u32;
            prefetch_index(slots, query.home_slot as usize);
        }
        if self.capacity > SMALL_CAPACITY {
            for query in &*queries {
                let slot = slots[query.home_slot as usize].load(Relaxed);
                prefetch_index(values, slot.saturating_sub(1) as usize);
            }
        }
        let mut allocator = IndexAllocator::new(&self.requested_count.0, self.capacity);
        let mut all_known = true;
        for &mut Query { value, position, home_slot } in queries {
            let allocate_index = || should_insert(value).then(|| allocator.allocate_index()).flatten();
            let index = find_or_insert(slots, values, home_slot as usize, value, allocate_index);
            indices[position as usize] = index;
            all_known &= index != UNKNOWN;
        }
        all_known
    }

    /// Doubles the capacity. Indices do not change. After an error, the interner works with its old capacity.
    pub fn grow(&mut self, context: &SearchContext) -> Result<(), Stop> {
        if self.capacity >= MAX_CAPACITY {
            return Err(Stop::OutOfMemory(format!("a part of the state takes over {MAX_CAPACITY} values")));
        }
        let thread_count = context.thread_count();
        let values = PageArray::<AtomicU64>::new(2 * self.capacity, &context.budget)?;
        for_each_range(context, thread_count, self.capacity, GROWTH_TASK_SIZE, |range| {
            for (target, source) in values[range.clone()].iter().zip(&self.values[range]) {
                target.store(source.load(Relaxed), Relaxed);
            }
            Ok(())
        })?;
        self.values = values;
        let slots = PageArray::new(get_slot_count(2 * self.capacity), &context.budget)?;
        for_each_range(context, thread_count, self.slots.len(), GROWTH_TASK_SIZE, |range| {
            self.move_slots(range, &slots);
            Ok(())
        })?;
        let requested_count = self.requested_count.0.get_mut();
        *requested_count = (*requested_count).min(self.capacity as u64);
        self.slots = slots;
        self.capacity *= 2;
        Ok(())
    }

    /// Going by slot leaves out unused indices, and writes `target` nearly in order.
    fn move_slots(&self, range: Range<usize>, target: &[AtomicU32]) {
        const GROUP_SIZE: usize = 256;
        let values = &*self.values;
        let mut occupied_slots = [0; GROUP_SIZE];
        for group in self.slots[range].chunks(GROUP_SIZE) {
            let mut occupied_count = 0;
            for slot in group.iter().map(|slot| slot.load(Relaxed)) {
                prefetch_index(values, slot.saturating_sub(1) as usize);
                occupied_slots[occupied_count] = slot;
                occupied_count += usize::from(slot != 0);
            }
            for &slot in &occupied_slots[..occupied_count] {
                let mut position = get_home_slot(values[slot as usize - 1].load(Relaxed), target.len().ilog2());
                while target[position].compare_exchange(0, slot, Relaxed, Relaxed).is_err() {
                    position = (position + 1) & (target.len() - 1);
                }
            }
        }
    }
}

/// A sparse table finds nearly every value at the first probe, which matters while it is not the cache that is slow.
fn get_slot_count(capacity: usize) -> usize {
    (8 * capacity).min((4 * capacity).max(8 * SMALL_CAPACITY)).min((2 * capacity).max(1 << 20))
}

#[inline(always)]
fn get_home_slot(value: u64, slot_bits: u32) -> usize {
    let product = value.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((product ^ product >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93) >> (64 - slot_bits)) as usize
}

/// The index of `value`, probing from `position`. If it is absent, it gets the index that `allocate_index` returns.
#[inline(always)]
fn find_or_insert(
    slots: &[impl AtomicInteger<u32>],
    values: &[impl AtomicInteger<u64>],
    mut position: usize,
    value: u64,
    mut allocate_index: impl FnMut() -> Option<u32>,
) -> u32 {
    let mut own_index = None;
    loop {
        let mut slot = slots[position].load(Acquire);
        if slot == 0 {
            std::hint::cold_path();
            own_index = own_index.or_else(&mut allocate_index);
            let Some(index) = own_index else { return UNKNOWN };
            values[index as usize].store(value, Relaxed);
            match slots[position].compare_exchange(0, index + 1, Release, Acquire) {
                Ok(_) => return index,
                Err(winner) => slot = winner,
            }
        }
        if values[slot as usize - 1].load(Relaxed) == value {
            return slot - 1;
        }
        position = (position + 1) & (slots.len() - 1);
    }
}

/// Takes indices from the shared counter in growing blocks, and so wastes at most one in 32.
struct IndexAllocator<'a, A> {
    requested_count: &'a A,
    capacity: u64,
    block: Range<u64>,
    allocated_count: u64,
}

impl<'a, A: AtomicInteger<u64>> IndexAllocator<'a, A> {
    fn new(requested_count: &'a A, capacity: usize) -> Self {
        Self { requested_count, capacity: capacity as u64, block: 0..0, allocated_count: 0 }
    }

    fn allocate_index(&mut self) -> Option<u32> {
        if self.block.is_empty() && self.block.end < self.capacity {
            let block_size = (self.allocated_count / 32).max(1);
            let start = self.requested_count.fetch_add(block_size, Relaxed);
            self.block = start..(start + block_size).min(self.capacity);
        }
        self.allocated_count += 1;
        self.block.next().map(|index| index as u32)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::engine::cpu::testing::{create_context, run_threads};

    /// Interns each list of values on a thread of its own, all from the same home slot, in every interleaving.
    fn check_interleavings(capacity: usize, values_by_thread: &'static [&'static [u64]]) {
        use loom::sync::atomic::{AtomicU32, AtomicU64};
        loom::model(move || {
            let slots = [0; 4].map(AtomicU32::new);
            let values = [0; 3].map(AtomicU64::new);
            let table = loom::sync::Arc::new((slots, values, AtomicU64::new(0)));
            let spawn_inserter = |&own_values: &&'static [u64]| {
                let table = table.clone();
                loom::thread::spawn(move || {
                    let (slots, values, requested_count) = &*table;
                    let mut allocator = IndexAllocator::new(requested_count, capacity);
                    let intern =
                        |&value| (value, find_or_insert(slots, values, 3, value, || allocator.allocate_index()));
                    Vec::from_iter(own_values.iter().map(intern))
                })
            };
            let threads = Vec::from_iter(values_by_thread.iter().map(spawn_inserter));
            let results = Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
            let (slots, values, requested_count) = &*table;
            for &(value, index) in &results {
                if index == UNKNOWN {
                    assert!(requested_count.load(Relaxed) >= capacity as u64, "{results:?}");
                } else {
                    assert_eq!(values[index as usize].load(Relaxed), value, "{results:?}");
                    assert_eq!(find_or_insert(slots, values, 3, value, || None), index, "{results:?}");
                }
            }
        });
    }

    #[test]
    fn racing_threads_get_one_index_for_each_value() {
        check_interleavings(3, &[&[7], &[7]]);
        check_interleavings(3, &[&[7, 8], &[8]]);
    }

    #[test]
    fn racing_threads_are_refused_only_by_a_full_interner() {
        check_interleavings(2, &[&[7, 8], &[9]]);
    }

    #[test]
    fn sixty_four_threads_agree_on_indices_across_growth() {
        const VALUE_COUNT: u64 = 40_000;
        let context = create_context(64);
        let mut interner = Interner::new(64, &context.budget).unwrap();
        let mut known_indices = BTreeMap::new();
        while known_indices.len() < VALUE_COUNT as usize {
            let results = run_threads(64, |thread_index| {
                // Neighbouring threads race for the same values.
                let values = (0..VALUE_COUNT / 32).map(|offset| (offset * 32 + thread_index as u64 / 2) << 20);
                let mut queries = Vec::from_iter(values.zip(0..).map(|(value, position)| Query::new(value, position)));
                let mut indices = vec![0; queries.len()];
                assert_eq!(interner.intern(&mut queries, &mut indices, |_| true), !indices.contains(&UNKNOWN));
                queries.into_iter().zip(indices).filter(|&(_, index)| index != UNKNOWN)
            });
            for (query, index) in results.into_iter().flatten() {
                assert_eq!(*known_indices.entry(query.value).or_insert(index), index);
            }
            assert!(interner.should_grow() || known_indices.len() == VALUE_COUNT as usize);
            interner.grow(&context).unwrap();
        }
        let mut values = vec![0; known_indices.len()];
        interner.get_values(&Vec::from_iter(known_indices.values().copied()), &mut values);
        assert!(known_indices.keys().eq(&values));
    }
}
