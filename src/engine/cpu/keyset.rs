//! An exact, lock-free set of keys of up to 63 bits.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;
use prefetch_index::prefetch_index;

use super::bucket::{self, Bucket, BucketInsertion, BucketScan};
use super::pages::PageArray;
use super::quotient::{BUCKET_WORDS, Entry, MAX_PROBE_COUNT, Probe, TableGeometry};
use crate::engine::Stop;
use crate::engine::memory::Budget;

/// How many probes ahead to prefetch.
const PREFETCH_DISTANCE: usize = 32;

/// The slot of a key that is not in the set.
pub const ABSENT: u64 = u64::MAX;

pub struct KeySet {
    pub(super) words: PageArray<AtomicU64>,
    pub geometry: TableGeometry,
}

impl KeySet {
    pub fn new(geometry: TableGeometry, budget: &Arc<Budget>) -> Result<Self, Stop> {
        Ok(Self { words: PageArray::new(geometry.bucket_count as usize * BUCKET_WORDS, budget)?, geometry })
    }

    #[inline(always)]
    pub(super) fn buckets(&self) -> &[Bucket] {
        self.words.as_chunks().0
    }

    /// Inserts `keys`, and appends the index of each new one to `new_indices`. Returns `false` if a key found no
    /// empty slot. `probes` is a buffer.
    pub fn insert(&self, keys: &[u64], probes: &mut Vec<Probe>, new_indices: &mut Vec<u32>) -> bool {
        self.insert_probes(start_probes(self, keys, probes), new_indices)
    }

    /// Like [`KeySet::insert`], for probes that are at their home buckets.
    pub(super) fn insert_probes(&self, probes: &mut [Probe], new_indices: &mut Vec<u32>) -> bool {
        insert_probes(self, probes, new_indices)
    }

    /// Replaces each of `keys` by its slot, or by [`ABSENT`]. No thread may be inserting.
    pub fn find(&self, keys: &mut [u64], probes: &mut Vec<Probe>) {
        find_probes(self, start_probes(self, keys, probes), keys);
    }

    /// Prefetches the occupied `slots` for [`KeySet::get_key`].
    pub fn prefetch_slots(&self, slots: &[u64]) {
        let slots_per_word = u64::from(self.geometry.slots_per_word);
        slots.iter().for_each(|slot| prefetch_index(&*self.words, (slot / slots_per_word) as usize));
    }

    /// The key in the occupied slot `slot`.
    pub fn get_key(&self, slot: u64) -> u64 {
        let geometry = &self.geometry;
        let word_index = slot / u64::from(geometry.slots_per_word);
        let shift = (slot % u64::from(geometry.slots_per_word)) as u32 * geometry.slot_bits;
        let tag = self.words[word_index as usize].load(Relaxed) >> shift & u64::MAX >> (64 - geometry.slot_bits);
        Entry { geometry, bucket: word_index / BUCKET_WORDS as u64, tag }.key()
    }

    /// Calls `visit` with each occupied slot in `buckets`.
    #[inline(always)]
    pub fn scan(&self, buckets: Range<usize>, mut visit: impl FnMut(u64, Entry)) {
        let geometry = self.geometry;
        for word_index in buckets.start * BUCKET_WORDS..(buckets.end * BUCKET_WORDS).min(self.words.len()) {
            let mut word = self.words[word_index].load(Relaxed);
            let mut slot = word_index as u64 * u64::from(geometry.slots_per_word);
            while word != 0 {
                let tag = word & u64::MAX >> (64 - geometry.slot_bits);
                visit(slot, Entry { geometry: &geometry, bucket: (word_index / BUCKET_WORDS) as u64, tag });
                word = word.unbounded_shr(geometry.slot_bits);
                slot += 1;
            }
        }
    }
}

/// Fills `probes` with the first probe of each of `keys`, and prefetches the first buckets.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn start_probes<'a>(set: &KeySet, keys: &[u64], probes: &'a mut Vec<Probe>) -> &'a mut [Probe] {
    let geometry = set.geometry;
    probes.resize(probes.len().max(keys.len()), Probe::default());
    let probes = &mut probes[..keys.len()];
    let prefetched_count = PREFETCH_DISTANCE.min(keys.len());
    for index in 0..prefetched_count {
        probes[index] = geometry.start_probe(geometry.hash_key(keys[index]), index);
        prefetch_index(set.buckets(), probes[index].bucket as usize);
    }
    for index in prefetched_count..keys.len() {
        probes[index] = geometry.start_probe(geometry.hash_key(keys[index]), index);
    }
    probes
}

/// Each round tries one bucket for every key, so that the next bucket is prefetched long before it is read.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn insert_probes(set: &KeySet, mut probes: &mut [Probe], new_indices: &mut Vec<u32>) -> bool {
    const HAS_AVX2: bool = target_cfg_f!(target_feature = "avx2");
    let geometry = set.geometry;
    let buckets = set.buckets();
    for _ in 0..MAX_PROBE_COUNT {
        let mut pending_count = 0;
        for index in 0..probes.len() {
            prefetch_index(buckets, probes[(index + PREFETCH_DISTANCE).min(probes.len() - 1)].bucket as usize);
            let probe = probes[index];
            let bucket = &buckets[probe.bucket as usize];
            let insertion = bucket::insert_tag(
                bucket,
                &geometry,
                probe.tag,
                // SAFETY: `HAS_AVX2` is true only in the version of this function that requires AVX2.
                #[inline(always)]
                || unsafe { bucket::scan::<HAS_AVX2>(bucket, &geometry, probe.tag) },
            );
            match insertion {
                BucketInsertion::AlreadyPresent => {}
                BucketInsertion::Inserted => new_indices.push(probe.index),
                BucketInsertion::Full => {
                    probes[pending_count] = geometry.advance_probe(probe);
                    prefetch_index(buckets, probes[pending_count].bucket as usize);
                    pending_count += 1;
                }
            }
        }
        if pending_count == 0 {
            return true;
        }
        probes = &mut probes[..pending_count];
    }
    false
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn find_probes(set: &KeySet, mut probes: &mut [Probe], slots: &mut [u64]) {
    const HAS_AVX2: bool = target_cfg_f!(target_feature = "avx2");
    let geometry = set.geometry;
    let buckets = set.buckets();
    for _ in 0..MAX_PROBE_COUNT {
        let mut pending_count = 0;
        for index in 0..probes.len() {
            prefetch_index(buckets, probes[(index + PREFETCH_DISTANCE).min(probes.len() - 1)].bucket as usize);
            let probe = probes[index];
            // SAFETY: `HAS_AVX2` is true only in the version of this function that requires AVX2.
            let scan = unsafe { bucket::scan::<HAS_AVX2>(&buckets[probe.bucket as usize], &geometry, probe.tag) };
            let BucketScan { words, matching_words, open_word } = scan;
            let word_index = matching_words.trailing_zeros() as usize % BUCKET_WORDS;
            let matches = geometry.match_tag(words[word_index], probe.tag);
            let slot_in_word = (geometry.slot_low_bits & (matches ^ matches.wrapping_sub(1))).count_ones() - 1;
            let word_in_table = u64::from(probe.bucket) * BUCKET_WORDS as u64 + word_index as u64;
            let slot = word_in_table * u64::from(geometry.slots_per_word) + u64::from(slot_in_word);
            slots[probe.index as usize] = if matching_words == 0 { ABSENT } else { slot };
            probes[pending_count] = geometry.advance_probe(probe);
            pending_count += usize::from((matching_words == 0) & (open_word == BUCKET_WORDS));
        }
        if pending_count == 0 {
            return;
        }
        probes = &mut probes[..pending_count];
        probes.iter().take(PREFETCH_DISTANCE).for_each(|probe| prefetch_index(buckets, probe.bucket as usize));
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::engine::cpu::testing::{create_context, run_threads};

    fn generate_keys(count: usize, key_bits: u32) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(key_bits.into());
        Vec::from_iter(BTreeSet::from_iter((0..count).map(|_| random.u64(..) >> (64 - key_bits))))
    }

    /// Asserts that `set` holds exactly the sorted `keys`, by scanning and by lookup.
    fn assert_holds(set: &KeySet, keys: &[u64]) {
        let mut entries = Vec::new();
        set.scan(0..set.geometry.bucket_count as usize, |slot, entry| entries.push((entry.key(), slot)));
        entries.sort_unstable();
        let mut slots = keys.to_vec();
        set.find(&mut slots, &mut Vec::new());
        assert!(entries.iter().copied().eq(keys.iter().copied().zip(slots)));
        assert!(entries.iter().all(|&(key, slot)| set.get_key(slot) == key));
    }

    #[test]
    fn sixty_four_threads_insert_each_key_once() {
        let context = create_context(64);
        for key_bits in [16, 21, 26, 36, 63] {
            let keys = generate_keys(6000, key_bits);
            let set = KeySet::new(TableGeometry::new(1000, key_bits, key_bits), &context.budget).unwrap();
            let new_keys = run_threads(64, |thread_index| {
                let own_keys = Vec::from_iter(keys.iter().copied().skip(thread_index % 8).step_by(8));
                let mut new_indices = Vec::new();
                assert!(set.insert(&own_keys, &mut Vec::new(), &mut new_indices));
                Vec::from_iter(new_indices.into_iter().map(|index| own_keys[index as usize]))
            });
            let mut new_keys = new_keys.concat();
            new_keys.sort_unstable();
            assert_eq!(new_keys, keys);
            assert_holds(&set, &keys);
        }
    }

    #[test]
    fn a_full_table_refuses_keys_and_keeps_the_others_through_rehashing() {
        let context = create_context(64);
        for (key_bits, bucket_count) in [(20, 32), (30, 77), (63, 2500)] {
            let geometry = TableGeometry::new(bucket_count, key_bits, key_bits);
            let keys = generate_keys(geometry.slot_count() as usize * 5 / 4, key_bits);
            let mut set = KeySet::new(geometry, &context.budget).unwrap();
            let mut new_indices = Vec::new();
            assert!(!set.insert(&keys, &mut Vec::new(), &mut new_indices));
            new_indices.sort_unstable();
            let stored_keys = Vec::from_iter(new_indices.iter().map(|&index| keys[index as usize]));
            let mut slots = keys.clone();
            set.find(&mut slots, &mut Vec::new());
            assert_eq!(slots.iter().filter(|&&slot| slot != ABSENT).count(), stored_keys.len());
            for percent in [130, 200, 700] {
                let geometry = TableGeometry::new(bucket_count * percent / 100, key_bits, key_bits);
                set.rehash(geometry, &context).unwrap();
                assert_holds(&set, &stored_keys);
                assert_eq!(context.budget.used(), geometry.byte_count());
            }
        }
    }
}
