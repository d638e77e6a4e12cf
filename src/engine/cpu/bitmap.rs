//! One bit for every possible key: the smallest and fastest set once enough of the keys are reachable.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;

use super::atomic::AtomicInteger;
use super::keyset::KeySet;
use super::pages::PageArray;
use super::parallel::for_each_range;
use crate::engine::memory::Budget;
use crate::engine::{SearchContext, Stop};

const PREFETCH_DISTANCE: usize = 32;
/// The number of buckets that a thread converts at a time.
const CONVERSION_TASK_SIZE: usize = 512;

pub struct Bitmap(PageArray<AtomicU64>);

impl Bitmap {
    pub fn get_byte_count(key_bits: u32) -> u64 {
        (1u64 << key_bits).div_ceil(64) * 8
    }

    fn new(key_bits: u32, budget: &Arc<Budget>) -> Result<Self, Stop> {
        PageArray::new((Self::get_byte_count(key_bits) / 8) as usize, budget).map(Self)
    }

    /// A bitmap of the keys in `set`, built on all threads.
    pub fn from_key_set(set: &KeySet, key_bits: u32, context: &SearchContext) -> Result<Self, Stop> {
        let bitmap = Self::new(key_bits, &context.budget)?;
        let bucket_count = set.geometry.bucket_count as usize;
        for_each_range(context, context.thread_count(), bucket_count, CONVERSION_TASK_SIZE, |buckets| {
            let mut keys = Vec::new();
            set.scan(buckets, |_, entry| keys.push(entry.key()));
            bitmap.insert(&keys, &mut Vec::new());
            Ok(())
        })?;
        Ok(bitmap)
    }

    pub fn word_count(&self) -> usize {
        self.0.len()
    }

    /// The keys whose bits lie in `words`.
    pub fn iter_keys(&self, words: Range<usize>) -> impl Iterator<Item = u64> {
        (words.start..words.end.min(self.word_count())).flat_map(|index| {
            let word = self.0[index].load(Relaxed);
            let suffixes = std::iter::successors(Some(word), |bits| Some(bits & bits.wrapping_sub(1)));
            suffixes.take_while(|&bits| bits != 0).map(move |bits| index as u64 * 64 + u64::from(bits.trailing_zeros()))
        })
    }

    /// Inserts `keys`, and replaces `new_indices` by the index of each new one.
    pub fn insert(&self, keys: &[u64], new_indices: &mut Vec<u32>) {
        let words = &*self.0;
        new_indices.resize(keys.len(), 0);
        let mut absent_count = 0;
        for (index, &key) in keys.iter().enumerate() {
            prefetch_index(words, (keys[(index + PREFETCH_DISTANCE).min(keys.len() - 1)] / 64) as usize);
            new_indices[absent_count] = index as u32;
            absent_count += usize::from(words[(key / 64) as usize].load(Relaxed) >> (key % 64) & 1 == 0);
        }
        let mut new_count = 0;
        for position in 0..absent_count {
            new_indices[new_count] = new_indices[position];
            new_count += usize::from(set_bit(words, keys[new_indices[position] as usize]));
        }
        new_indices.truncate(new_count);
    }
}

/// Sets the bit of `key`, and returns whether it was clear.
#[inline(always)]
fn set_bit(words: &[impl AtomicInteger<u64>], key: u64) -> bool {
    let bit = 1 << (key % 64);
    words[(key / 64) as usize].fetch_or(bit, Relaxed) & bit == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::cpu::quotient::TableGeometry;
    use crate::engine::cpu::testing::{create_context, run_threads};

    #[test]
    fn racing_threads_set_each_bit_once() {
        loom::model(|| {
            let words = loom::sync::Arc::new([loom::sync::atomic::AtomicU64::new(0)]);
            let threads = [[1, 2], [3, 1]].map(|keys| {
                let words = words.clone();
                loom::thread::spawn(move || keys.into_iter().filter(|&key| set_bit(&words[..], key)).count())
            });
            assert_eq!(threads.into_iter().map(|thread| thread.join().unwrap()).sum::<usize>(), 3);
            assert_eq!(words[0].load(Relaxed), 0b1110);
        });
    }

    #[test]
    fn sixty_four_threads_extend_a_converted_key_set() {
        let context = create_context(64);
        let set = KeySet::new(TableGeometry::new(2000, 14, 14), &context.budget).unwrap();
        assert!(set.insert(&Vec::from_iter((0..1 << 14).step_by(2)), &mut Vec::new(), &mut Vec::new()));
        let bitmap = Bitmap::from_key_set(&set, 14, &context).unwrap();
        let keys = Vec::from_iter(0..1 << 14);
        let new_indices = run_threads(64, |_| {
            let mut new_indices = Vec::new();
            bitmap.insert(&keys, &mut new_indices);
            new_indices
        });
        let mut new_indices = new_indices.concat();
        new_indices.sort_unstable();
        assert!(new_indices.into_iter().eq((1..1 << 14).step_by(2)));
        assert!(bitmap.iter_keys(0..usize::MAX).eq(keys));
    }
}
