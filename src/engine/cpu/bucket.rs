//! The lock-free protocol of one bucket. Its slots fill in order and never change.
//!
//! A scan may see each word at a different time. That is harmless: a full word is final, and the compare-exchange on
//! the first word that is not full fails unless the scan saw its current value.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::atomic::AtomicInteger;
use super::quotient::{BUCKET_WORDS, TableGeometry};

/// One cache line of slots.
pub type Bucket = [AtomicU64; BUCKET_WORDS];

/// What one read of a bucket says about a tag.
pub struct BucketScan<const N: usize> {
    pub words: [u64; N],
    /// A bit for each word that holds the tag.
    pub matching_words: u32,
    /// The index of the first word with an empty slot, or `N`.
    pub open_word: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketInsertion {
    Inserted,
    AlreadyPresent,
    /// The bucket is full and does not hold the tag.
    Full,
}

/// Inserts `tag` into `bucket`. `scan_bucket` reads the bucket for that tag.
#[inline(always)]
pub fn insert_tag<const N: usize>(
    bucket: &[impl AtomicInteger<u64>; N],
    geometry: &TableGeometry,
    tag: u64,
    scan_bucket: impl Fn() -> BucketScan<N>,
) -> BucketInsertion {
    loop {
        let BucketScan { words, matching_words, open_word } = scan_bucket();
        if matching_words != 0 {
            return BucketInsertion::AlreadyPresent;
        }
        let Some(&word) = words.get(open_word) else { return BucketInsertion::Full };
        // Any other thread that inserts `tag` must pass this word, and will see the tag in it.
        if bucket[open_word].compare_exchange(word, geometry.append_tag(word, tag), Relaxed, Relaxed).is_ok() {
            return BucketInsertion::Inserted;
        }
    }
}

#[inline(always)]
pub fn scan_portably<const N: usize>(
    bucket: &[impl AtomicInteger<u64>; N],
    geometry: &TableGeometry,
    tag: u64,
) -> BucketScan<N> {
    let words: [u64; N] = std::array::from_fn(|index| bucket[index].load(Relaxed));
    let mut matching_words = 0;
    let mut full_words = 0u32;
    for (index, &word) in words.iter().enumerate() {
        matching_words |= u32::from(geometry.match_tag(word, tag) != 0) << index;
        full_words |= u32::from(geometry.is_full(word)) << index;
    }
    BucketScan { words, matching_words, open_word: full_words.trailing_ones() as usize }
}

/// Reads `bucket` for `tag`.
///
/// # Safety
/// With `HAS_AVX2`, the processor must support AVX2.
#[inline(always)]
pub unsafe fn scan<const HAS_AVX2: bool>(
    bucket: &Bucket,
    geometry: &TableGeometry,
    tag: u64,
) -> BucketScan<BUCKET_WORDS> {
    #[cfg(target_arch = "x86_64")]
    if HAS_AVX2 {
        // SAFETY: the caller guarantees AVX2.
        return unsafe { scan_with_avx2(bucket, geometry, tag) };
    }
    scan_portably(bucket, geometry, tag)
}

/// The compiler never merges atomic loads into vector loads, which halve the time of an insertion.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
#[inline]
fn scan_with_avx2(bucket: &Bucket, geometry: &TableGeometry, tag: u64) -> BucketScan<BUCKET_WORDS> {
    use std::arch::x86_64::*;

    let (low, high): (__m256i, __m256i);
    // SAFETY: the 64 bytes at the address are `bucket`. A vector load within a cache line does not tear aligned
    // 8-byte words, so this behaves as one relaxed atomic load of each word.
    unsafe {
        std::arch::asm!(
            "vmovdqu {low}, [{address}]",
            "vmovdqu {high}, [{address} + 32]",
            address = in(reg) bucket.as_ptr(),
            low = out(ymm_reg) low,
            high = out(ymm_reg) high,
            options(nostack, preserves_flags, readonly),
        );
    }
    let broadcast = |word: u64| _mm256_set1_epi64x(word as i64);
    let find_zero_words = |words: [__m256i; 2], mask: u64| {
        let test = |half| _mm256_cmpeq_epi64(_mm256_and_si256(half, broadcast(mask)), _mm256_setzero_si256());
        let low_bits = _mm256_movemask_pd(_mm256_castsi256_pd(test(words[0])));
        let high_bits = _mm256_movemask_pd(_mm256_castsi256_pd(test(words[1])));
        (low_bits | high_bits << 4) as u32
    };
    let match_tag = |half| {
        let difference = _mm256_xor_si256(half, broadcast(tag.wrapping_mul(geometry.slot_low_bits)));
        _mm256_andnot_si256(difference, _mm256_sub_epi64(difference, broadcast(geometry.slot_low_bits)))
    };
    BucketScan {
        // SAFETY: both types are 64 bytes of integers.
        words: unsafe { std::mem::transmute::<[__m256i; 2], [u64; BUCKET_WORDS]>([low, high]) },
        matching_words: find_zero_words([match_tag(low), match_tag(high)], geometry.slot_high_bits) ^ 0xFF,
        open_word: (find_zero_words([low, high], geometry.last_slot_mask) | 1 << BUCKET_WORDS).trailing_zeros()
            as usize,
    }
}

#[cfg(test)]
mod tests {
    use loom::sync::Arc;

    use super::*;

    /// Inserts each list of tags on a thread of its own into a bucket of two words, in every interleaving of two
    /// threads, or in those of more threads that have up to two preemptions.
    fn check_interleavings(key_bits: u32, tags_by_thread: &'static [&'static [u64]]) {
        let geometry = TableGeometry::new(32, key_bits, key_bits);
        let mut model = loom::model::Builder::new();
        model.preemption_bound = (tags_by_thread.len() > 2).then_some(2);
        model.check(move || {
            let bucket = Arc::new([0, 0].map(loom::sync::atomic::AtomicU64::new));
            let spawn_inserter = |&tags: &&'static [u64]| {
                let bucket = Arc::clone(&bucket);
                loom::thread::spawn(move || {
                    let insert = |tag| insert_tag(&bucket, &geometry, tag, || scan_portably(&bucket, &geometry, tag));
                    Vec::from_iter(tags.iter().map(|&tag| (tag, insert(tag))))
                })
            };
            let threads = Vec::from_iter(tags_by_thread.iter().map(spawn_inserter));
            let results = Vec::from_iter(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
            let shifts = (0..geometry.slots_per_word).map(|slot| slot * geometry.slot_bits);
            let split_word =
                |word: u64| shifts.clone().map(move |shift| word >> shift & u64::MAX >> (64 - geometry.slot_bits));
            let slots = bucket.iter().flat_map(|word| split_word(word.load(Relaxed)));
            let stored_tags = Vec::from_iter(slots.take_while(|&tag| tag != 0));
            for &(tag, result) in &results {
                let stored_count = stored_tags.iter().filter(|&&stored_tag| stored_tag == tag).count();
                let insertion_count =
                    results.iter().filter(|&&other| other == (tag, BucketInsertion::Inserted)).count();
                let expected_count = usize::from(result != BucketInsertion::Full);
                assert_eq!((stored_count, insertion_count), (expected_count, expected_count), "{results:?}");
                assert!(result != BucketInsertion::Full || stored_tags.len() == 2 * geometry.slots_per_word as usize);
            }
        });
    }

    #[test]
    fn racing_threads_insert_each_tag_once_into_shared_words() {
        check_interleavings(30, &[&[1, 2], &[1, 3]]);
        check_interleavings(30, &[&[1, 2], &[2, 1]]);
    }

    #[test]
    fn racing_threads_agree_on_which_tags_a_full_bucket_holds() {
        check_interleavings(63, &[&[1, 2], &[3, 1]]);
        check_interleavings(63, &[&[1], &[2], &[1]]);
    }

    #[cfg(target_arch = "x86_64")]
    #[test]
    fn the_vector_scan_equals_the_portable_scan() {
        if !is_x86_feature_detected!("avx2") {
            return;
        }
        let mut random = fastrand::Rng::with_seed(1);
        for key_bits in [10, 15, 20, 30, 63] {
            let geometry = TableGeometry::new(32, key_bits, key_bits);
            let bucket = Bucket::default();
            let tags = Vec::from_iter((0..50).map(|_| random.u64(..) >> (64 - geometry.slot_bits) | 1));
            for &inserted_tag in &tags {
                insert_tag(&bucket, &geometry, inserted_tag, || scan_portably(&bucket, &geometry, inserted_tag));
                for &tag in &tags {
                    // SAFETY: AVX2 was detected above.
                    let actual = unsafe { scan::<true>(&bucket, &geometry, tag) };
                    let expected = scan_portably(&bucket, &geometry, tag);
                    assert_eq!(
                        (actual.words, actual.matching_words, actual.open_word),
                        (expected.words, expected.matching_words, expected.open_word)
                    );
                }
            }
        }
    }
}
