//! The size and the slot format of a hash table. `shaders/table.wgsl` and `shaders/nodes.wgsl` describe the formats.

use super::control::{self, PROBE_BITS, TableParams};

/// The percentage of slots that insertions may fill.
pub const MAX_LOAD_PERCENT: u64 = 80;
/// No step between probes may be longer than a shard.
pub const MIN_SLOTS: u64 = 1 << PROBE_BITS;

/// How a slot holds its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    /// All words of the key.
    Plain,
    /// One word fewer, by leaving out what the slot's location implies.
    Quotient,
    /// One bit for every possible key of one word. A slot is then a word of bits.
    Bitmap,
    /// A pair and its index, and the pair again by index.
    Nodes,
}

impl Packing {
    /// The constant that stands for it in shaders.
    pub fn get_code(self) -> u32 {
        match self {
            Self::Plain | Self::Nodes => control::PLAIN,
            Self::Quotient => control::QUOTIENT,
            Self::Bitmap => control::BITMAP,
        }
    }

    pub fn get_slot_words(self, key_words: usize) -> u64 {
        match self {
            Self::Plain | Self::Bitmap => key_words as u64,
            Self::Quotient => key_words as u64 - 1,
            Self::Nodes => 3,
        }
    }
}

/// The shape of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableGeometry {
    pub key_words: usize,
    pub packing: Packing,
    /// A power of two.
    pub shard_count: usize,
    pub slots_per_shard: u64,
}

/// What a device allows one table.
#[derive(Clone, Copy, Debug)]
pub struct ShardLimits {
    /// A power of two.
    pub max_count: usize,
    pub max_bytes: u64,
}

impl TableGeometry {
    /// The geometry with `slot_count` slots in at least `min_shard_count` shards, or with as many as `limits` allow.
    pub fn new(
        key_words: usize,
        packing: Packing,
        slot_count: u64,
        min_shard_count: usize,
        limits: ShardLimits,
    ) -> Self {
        let mut geometry = Self { key_words, packing, shard_count: 1, slots_per_shard: 1 << 10 };
        let mut max_slots = (limits.max_bytes << 10) / (4 * geometry.get_shard_words());
        if matches!(packing, Packing::Quotient | Packing::Bitmap) {
            max_slots = 1 << max_slots.ilog2();
        }
        let shard_count = (slot_count.div_ceil(max_slots) as usize).max(min_shard_count);
        geometry.shard_count = shard_count.next_power_of_two().min(limits.max_count);
        geometry.slots_per_shard = (slot_count / geometry.shard_count as u64).clamp(MIN_SLOTS, max_slots);
        geometry
    }

    pub fn slot_count(self) -> u64 {
        self.shard_count as u64 * self.slots_per_shard
    }

    /// The number of keys that fill `load_percent` percent of the slots.
    pub fn get_capacity(self, load_percent: u64) -> u64 {
        if self.packing == Packing::Bitmap { u64::MAX } else { self.slot_count() * load_percent / 100 }
    }

    pub fn get_shard_words(self) -> u64 {
        let pair_count =
            if self.packing == Packing::Nodes { self.slots_per_shard * MAX_LOAD_PERCENT / 100 + 1 } else { 0 };
        self.slots_per_shard * self.packing.get_slot_words(self.key_words) + 2 * pair_count
    }

    pub fn get_bytes(self) -> u64 {
        self.shard_count as u64 * self.get_shard_words() * 4
    }

    /// Whether it can hold every key whose last word has `last_word_bits` bits.
    pub fn can_hold(self, last_word_bits: u32) -> bool {
        match self.packing {
            Packing::Plain | Packing::Nodes => true,
            Packing::Quotient => {
                self.slots_per_shard.is_power_of_two() && last_word_bits + PROBE_BITS <= self.slot_count().ilog2()
            }
            Packing::Bitmap => self.slot_count() * 32 >= 1 << last_word_bits,
        }
    }

    pub fn to_params(self) -> TableParams {
        TableParams {
            shard_bits: self.shard_count.ilog2(),
            slot_count: self.slots_per_shard as u32,
            slot_words: self.packing.get_slot_words(self.key_words) as u32,
            packing: self.packing.get_code(),
            // An index has 31 bits, and the highest is reserved.
            capacity: self.get_capacity(MAX_LOAD_PERCENT).min(u64::from(control::OCCUPIED) - 1) as u32,
        }
    }
}
