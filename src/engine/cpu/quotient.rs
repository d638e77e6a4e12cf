//! Stores only a part of each key (Cleary, 1984).
//!
//! An invertible hash selects a key's home bucket, which is one cache line. The slot holds a *tag*: the hash bits that
//! the bucket does not imply, and the number of probes. So the key can be recovered, and a tag is never zero.

pub const BUCKET_WORDS: usize = 8;
pub const BUCKET_BYTES: u64 = BUCKET_WORDS as u64 * 8;
/// More than the longest stride between probes, and enough for a 63-bit key's tag to fit a word.
pub const MIN_BUCKET_COUNT: u64 = 32;
pub const MAX_SLOTS_PER_WORD: u32 = 5;
const PROBE_BITS: u32 = 5;
pub const MAX_PROBE_COUNT: u64 = (1 << PROBE_BITS) - 1;
/// The greatest distance between a key's bucket and its home bucket.
pub const MAX_DISPLACEMENT: u64 = get_displacement(MAX_PROBE_COUNT);
/// Only this many low bits are mixed, so that keys can gain high bits and stay in their buckets.
const MAX_MIXED_BITS: u32 = 36;
const MULTIPLIERS: [u64; 3] = [0x9E37_79B9_7F4A_7C15, 0xD6E8_FEB8_6659_FD93, 0xBF58_476D_1CE4_E5B9];

/// The size of a table, and how keys map to its slots.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TableGeometry {
    pub bucket_count: u64,
    mixed_bits: u32,
    /// The number of low bits of a hash that distinguish the hashes of one bucket.
    remainder_bits: u32,
    pub slot_bits: u32,
    pub slots_per_word: u32,
    /// The lowest bit of each slot in a word.
    pub slot_low_bits: u64,
    /// The highest bit of each slot in a word.
    pub slot_high_bits: u64,
    /// The bits of the last slot in a word.
    pub last_slot_mask: u64,
    /// A fixed-point number with 64 fraction bits.
    hashes_per_bucket: u128,
}

impl TableGeometry {
    /// For keys that have `key_bits` bits now, and will never have more than `max_key_bits`.
    pub fn new(bucket_count: u64, key_bits: u32, max_key_bits: u32) -> Self {
        let bucket_count = bucket_count.clamp(MIN_BUCKET_COUNT, u32::MAX.into());
        let mixed_bits = max_key_bits.clamp(2, MAX_MIXED_BITS);
        let remainder_bits = mixed_bits.saturating_sub(bucket_count.ilog2());
        let tag_bits = key_bits.saturating_sub(mixed_bits) + remainder_bits + PROBE_BITS;
        let slots_per_word = (64 / tag_bits).clamp(1, MAX_SLOTS_PER_WORD);
        let slot_bits = 64 / slots_per_word;
        let slot_low_bits: u64 = (0..slots_per_word).map(|slot| 1 << (slot * slot_bits)).sum();
        Self {
            bucket_count,
            mixed_bits,
            remainder_bits,
            slot_bits,
            slots_per_word,
            slot_low_bits,
            slot_high_bits: slot_low_bits << (slot_bits - 1),
            last_slot_mask: u64::MAX << slot_low_bits.ilog2(),
            hashes_per_bucket: (1 << (64 + mixed_bits)) / u128::from(bucket_count),
        }
    }

    pub fn slot_count(&self) -> u64 {
        self.bucket_count * BUCKET_WORDS as u64 * u64::from(self.slots_per_word)
    }

    pub fn byte_count(&self) -> u64 {
        self.bucket_count * BUCKET_BYTES
    }

    /// The number of bits in the widest key that a slot can hold.
    pub fn max_key_bits(&self) -> u32 {
        self.slot_bits - PROBE_BITS - self.remainder_bits + self.mixed_bits
    }

    #[inline(always)]
    fn mask_mixed_bits(&self, value: u64) -> u64 {
        value & ((1 << self.mixed_bits) - 1)
    }

    #[inline(always)]
    fn hash_high_bits(&self, key: u64) -> u64 {
        (key >> self.mixed_bits).wrapping_mul(MULTIPLIERS[2]) >> (64 - self.mixed_bits)
    }

    /// Mixes the low bits of `key` with two multipliers. Their inverses, swapped, undo it.
    #[inline(always)]
    fn mix_low_bits(&self, key: u64, first_multiplier: u64, second_multiplier: u64) -> u64 {
        let product = self.mask_mixed_bits(key.wrapping_mul(first_multiplier));
        let mixed = (product ^ product >> self.mixed_bits.div_ceil(2)).wrapping_mul(second_multiplier);
        key ^ self.mask_mixed_bits(key ^ mixed)
    }

    #[inline(always)]
    pub fn hash_key(&self, key: u64) -> u64 {
        self.mix_low_bits(key ^ self.hash_high_bits(key), MULTIPLIERS[0], MULTIPLIERS[1])
    }

    #[inline(always)]
    pub fn invert_hash(&self, hash: u64) -> u64 {
        let unmixed =
            self.mix_low_bits(hash, const { invert_odd(MULTIPLIERS[1]) }, const { invert_odd(MULTIPLIERS[0]) });
        unmixed ^ self.hash_high_bits(hash)
    }

    #[inline(always)]
    fn get_home_bucket(&self, hash: u64) -> u64 {
        ((u128::from(hash << (64 - self.mixed_bits)) * u128::from(self.bucket_count)) >> 64) as u64
    }

    /// The least value of a hash's mixed bits whose home is `bucket`.
    #[inline(always)]
    pub fn get_min_hash(&self, bucket: u64) -> u64 {
        let estimate = ((u128::from(bucket) * self.hashes_per_bucket) >> 64) as u64;
        estimate + u64::from(self.get_home_bucket(estimate) < bucket)
    }

    /// The hash that `tag` stands for, given [`Self::get_min_hash`] of its home bucket.
    #[inline(always)]
    pub fn restore_hash(&self, tag: u64, min_hash: u64) -> u64 {
        let stored_bits = tag >> PROBE_BITS;
        let mixed = min_hash + (stored_bits.wrapping_sub(min_hash) & ((1 << self.remainder_bits) - 1));
        (stored_bits >> self.remainder_bits) << self.mixed_bits | mixed
    }

    #[inline(always)]
    pub fn start_probe(&self, hash: u64, index: usize) -> Probe {
        let remainder = hash & ((1 << self.remainder_bits) - 1);
        let stored_bits = (hash >> self.mixed_bits) << self.remainder_bits | remainder;
        Probe { tag: stored_bits << PROBE_BITS | 1, bucket: self.get_home_bucket(hash) as u32, index: index as u32 }
    }

    /// The stride grows by one bucket each time, which keeps full buckets from clustering.
    #[inline(always)]
    pub fn advance_probe(&self, probe: Probe) -> Probe {
        let bucket = u64::from(probe.bucket) + (probe.tag & MAX_PROBE_COUNT);
        let bucket = if bucket >= self.bucket_count { bucket - self.bucket_count } else { bucket };
        Probe { tag: probe.tag.wrapping_add(1), bucket: bucket as u32, ..probe }
    }

    /// The highest bit of each slot of `word` that holds `tag`, and perhaps of slots above such a slot.
    #[inline(always)]
    pub fn match_tag(&self, word: u64, tag: u64) -> u64 {
        let difference = word ^ tag.wrapping_mul(self.slot_low_bits);
        difference.wrapping_sub(self.slot_low_bits) & !difference & self.slot_high_bits
    }

    #[inline(always)]
    pub fn is_full(&self, word: u64) -> bool {
        word & self.last_slot_mask != 0
    }

    /// `word`, which is not full, with `tag` in its first empty slot.
    #[inline(always)]
    pub fn append_tag(&self, word: u64, tag: u64) -> u64 {
        let used_bits = u64::BITS - word.leading_zeros();
        word | tag << (used_bits + (self.slot_low_bits >> used_bits).trailing_zeros())
    }
}

/// The distance from its home bucket at which `tag` is stored.
#[inline(always)]
pub const fn get_displacement(tag: u64) -> u64 {
    let probe_count = tag & MAX_PROBE_COUNT;
    (probe_count * probe_count - probe_count) / 2
}

/// The inverse of an odd number modulo 2^64, by Newton's method.
const fn invert_odd(odd: u64) -> u64 {
    let mut inverse = odd;
    while inverse.wrapping_mul(odd) != 1 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

/// A position in a key's probe sequence.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub tag: u64,
    pub bucket: u32,
    /// The key's index in the caller's list.
    pub index: u32,
}

/// An occupied slot.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub geometry: &'a TableGeometry,
    pub bucket: u64,
    pub tag: u64,
}

impl Entry<'_> {
    #[inline(always)]
    pub fn key(self) -> u64 {
        let Self { geometry, bucket, tag } = self;
        let displacement = get_displacement(tag);
        let wrap_around = || (bucket + displacement * (geometry.bucket_count - 1)) % geometry.bucket_count;
        let home_bucket = bucket.checked_sub(displacement).unwrap_or_else(wrap_around);
        geometry.invert_hash(geometry.restore_hash(tag, geometry.get_min_hash(home_bucket)))
    }
}
