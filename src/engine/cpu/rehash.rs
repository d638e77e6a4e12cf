//! Moves the keys of a [`KeySet`] into a table of another geometry, on all threads.
//!
//! Hashes keep their order, so a range of source buckets maps to a range of target buckets that one thread fills
//! without atomic operations. The source's pages are released about as fast as the target's are first written.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use multiversion::multiversion;
use prefetch_index::prefetch_index;

use super::keyset::KeySet;
use super::pages::{CAN_DISCARD, PageArray};
use super::parallel::for_each_range;
use super::quotient::{
    BUCKET_BYTES, BUCKET_WORDS, MAX_DISPLACEMENT, MAX_PROBE_COUNT, MAX_SLOTS_PER_WORD, Probe, TableGeometry,
    get_displacement,
};
use crate::engine::context::lock;
use crate::engine::{SearchContext, Stop};

/// The fewest and the most buckets in a task: the smallest range that can be discarded, and one huge page.
const TASK_BUCKETS: Range<usize> = 1 << 10..1 << 15;
/// The number of buckets whose hashes are restored at a time.
const GROUP_BUCKETS: usize = 16;
const MAX_BUCKET_SLOTS: usize = BUCKET_WORDS * MAX_SLOTS_PER_WORD as usize;

impl KeySet {
    /// Moves all keys to a table with `geometry`. If memory is refused, the set is unchanged; after any other error,
    /// keys may be missing.
    pub fn rehash(&mut self, geometry: TableGeometry, context: &SearchContext) -> Result<(), Stop> {
        let source_bytes = self.geometry.byte_count();
        let bucket_count = self.geometry.bucket_count as usize;
        let extra_bytes = geometry.byte_count().saturating_sub(if CAN_DISCARD { source_bytes } else { 0 });
        let lease = context.budget.lease(extra_bytes)?;
        let words = PageArray::with_lease(geometry.bucket_count as usize * BUCKET_WORDS, lease)?;
        let mut target = Self { words, geometry };

        // A running task's keys are resident twice. Short of memory, fewer tasks run at a time.
        let task_size = (bucket_count / (8 * context.thread_count())).next_power_of_two();
        let min_task_size = if context.options.stress.small_capacities { 8 } else { TASK_BUCKETS.start };
        let task_size = task_size.clamp(min_task_size, TASK_BUCKETS.end);
        let task_bytes = task_size as u64 * BUCKET_BYTES;
        let mut thread_count = context.thread_count().min(bucket_count.div_ceil(task_size));
        while thread_count > 1 && !context.budget.has_remaining((thread_count as u64 - 1) * task_bytes) {
            thread_count /= 2;
        }
        let _task_lease = context.budget.lease((thread_count as u64 - 1) * task_bytes)?;

        let deferred_probes = Mutex::new(Vec::new());
        for_each_range(context, thread_count, bucket_count, task_size, |buckets| {
            let mut probes = move_keys(self, buckets.clone(), &target);
            lock(&deferred_probes).append(&mut probes);
            self.words.discard(buckets.start * BUCKET_WORDS..buckets.end * BUCKET_WORDS);
            Ok(())
        })?;
        if !target.insert_probes(&mut lock(&deferred_probes), &mut Vec::new()) {
            return Err(Stop::Internal(format!("a key found no empty slot in {} buckets", geometry.bucket_count)));
        }
        std::mem::swap(self, &mut target);
        self.words.lease.merge(target.words.lease);
        self.words.lease.shrink_to(geometry.byte_count());
        Ok(())
    }
}

/// Moves the keys in `buckets` of `source` to the corresponding buckets of `target`, which no other thread accesses
/// meanwhile. Returns the keys that belong outside those buckets.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn move_keys(source: &KeySet, buckets: Range<usize>, target: &KeySet) -> Vec<Probe> {
    let source_geometry = source.geometry;
    let geometry = target.geometry;
    let scale_bucket = |bucket: usize| (bucket as u64 * geometry.bucket_count / source_geometry.bucket_count) as usize;
    let first_bucket = scale_bucket(buckets.start);
    let target_buckets = &target.buckets()[first_bucket..scale_bucket(buckets.end)];
    // If the first access to a page were a read, it would fault twice.
    target_buckets.iter().step_by(64).for_each(|bucket| bucket[0].store(0, Relaxed));
    let mut fill_counts = vec![0u8; target_buckets.len()];
    let slots_per_word = geometry.slots_per_word as usize;
    let slot_positions = Vec::from_iter(
        (0..BUCKET_WORDS * slots_per_word)
            .map(|slot| ((slot / slots_per_word) as u32, (slot % slots_per_word) as u32 * geometry.slot_bits)),
    );

    // The least hash of every bucket that can be the home of a key in `buckets`.
    let first_home =
        (buckets.start as u64 + MAX_DISPLACEMENT * (source_geometry.bucket_count - 1)) % source_geometry.bucket_count;
    let homes = (first_home..source_geometry.bucket_count).chain((0..source_geometry.bucket_count).cycle());
    let min_hashes = Vec::from_iter(
        homes.take(MAX_DISPLACEMENT as usize + buckets.len()).map(|home| source_geometry.get_min_hash(home)),
    );

    let mut deferred_probes = Vec::new();
    let mut prefetched_count = 0;
    let mut hashes = [0; GROUP_BUCKETS * MAX_BUCKET_SLOTS];
    for (group_index, group) in source.buckets()[buckets.clone()].chunks(GROUP_BUCKETS).enumerate() {
        let mut hash_count = 0;
        let prefetch_end = (group_index + 3) * GROUP_BUCKETS * target_buckets.len() / buckets.len();
        for offset in std::mem::replace(&mut prefetched_count, prefetch_end)..prefetch_end {
            prefetch_index(target_buckets, offset);
        }
        for (bucket, offset) in group.iter().zip(group_index * GROUP_BUCKETS + MAX_DISPLACEMENT as usize..) {
            prefetch_index(source.buckets(), buckets.start + offset - MAX_DISPLACEMENT as usize + 2 * GROUP_BUCKETS);
            // Slot by slot across the words, with no branch on whether a slot is occupied.
            for slot in 0..source_geometry.slots_per_word {
                for word in bucket {
                    let tag = word.load(Relaxed) >> (slot * source_geometry.slot_bits)
                        & u64::MAX >> (64 - source_geometry.slot_bits);
                    let min_hash = min_hashes[offset - get_displacement(tag) as usize];
                    hashes[hash_count] = source_geometry.restore_hash(tag, min_hash);
                    hash_count += usize::from(tag != 0);
                }
            }
        }
        for &hash in &hashes[..hash_count] {
            let mut probe = geometry.start_probe(hash, 0);
            loop {
                let offset = (probe.bucket as usize).wrapping_sub(first_bucket);
                if let Some(fill_count) = fill_counts.get_mut(offset) {
                    if let Some(&(word_index, shift)) = slot_positions.get(usize::from(*fill_count)) {
                        let word = &target_buckets[offset][word_index as usize % BUCKET_WORDS];
                        word.store(word.load(Relaxed) | probe.tag << shift, Relaxed);
                        *fill_count += 1;
                        break;
                    }
                    if probe.tag & MAX_PROBE_COUNT < MAX_PROBE_COUNT {
                        probe = geometry.advance_probe(probe);
                        continue;
                    }
                }
                deferred_probes.push(geometry.start_probe(hash, 0));
                break;
            }
        }
    }
    deferred_probes
}
