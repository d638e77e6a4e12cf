//! Sets of lanes in a batch of states, and the bit-sliced evaluation of tests on a whole batch at once.

use std::ops::{BitAnd, BitOr, BitOrAssign, BitXor, Not};

use multiversion::multiversion;

use crate::encode::{SleepSets, Test};

/// The most states in a batch. An index in one is a *lane*, and fits a byte.
pub const BATCH_SIZE: usize = 256;
/// Up to this many states, testing each is quicker than slicing them.
const MAX_UNSLICED_STATES: usize = 4;
const PART_COUNT: usize = BATCH_SIZE / 64;

/// Capacity for the lanes of a batch, and for the excess that [`Lanes::write_list`] writes.
pub type LaneList = [u8; BATCH_SIZE + 8];

/// One bit for each lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(32))]
pub struct Lanes([u64; PART_COUNT]);

/// For each byte, the positions of its set bits, one a byte.
static BIT_POSITIONS: [u64; 256] = {
    let mut table = [0; 256];
    let mut byte = 1;
    while byte < 256 {
        let highest = (byte as u8).ilog2();
        let lower = byte - (1 << highest);
        table[byte] = table[lower] | (highest as u64) << (8 * lower.count_ones());
        byte += 1;
    }
    table
};

impl Lanes {
    pub const NONE: Self = Self([0; PART_COUNT]);

    /// The lanes below `count`.
    pub fn first(count: usize) -> Self {
        Self(std::array::from_fn(|part| !u64::MAX.unbounded_shl(count.saturating_sub(part * 64) as u32)))
    }

    pub fn from_list(lanes: &[u8]) -> Self {
        let mut set = Self::NONE;
        lanes.iter().for_each(|&lane| set.0[usize::from(lane) / 64] |= 1 << (lane % 64));
        set
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, part| any | part) == 0
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        let [a, b, c, d] = self.0;
        a.count_ones() + b.count_ones() + c.count_ones() + d.count_ones()
    }

    #[inline(always)]
    pub fn contains(self, lane: u8) -> bool {
        self.0[usize::from(lane) / 64] >> (lane % 64) & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(part, bits)| {
            let suffixes = std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)));
            suffixes.take_while(|&bits| bits != 0).map(move |bits| part * 64 + bits.trailing_zeros() as usize)
        })
    }

    /// The lanes in order. It has hardly a branch that depends on them.
    #[inline(always)]
    pub fn write_list(self, list: &mut LaneList) -> &[u8] {
        let mut count = 0;
        for (part, bits) in self.0.into_iter().enumerate() {
            if bits == 0 {
                continue;
            }
            for (index, byte) in bits.to_le_bytes().into_iter().enumerate() {
                let lanes = BIT_POSITIONS[usize::from(byte)] + 0x0101_0101_0101_0101 * (part * 64 + index * 8) as u64;
                list[count..count + 8].copy_from_slice(&lanes.to_le_bytes());
                count += byte.count_ones() as usize;
            }
        }
        &list[..count]
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|part| combine(self.0[part], other.0[part])))
    }

    #[inline(always)]
    fn splat(condition: bool) -> Self {
        Self([u64::from(condition).wrapping_neg(); PART_COUNT])
    }
}

macro_rules! lanewise {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u64::$method)
            }
        }
    )*};
}
lanewise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Lanes {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::splat(true)
    }
}

impl BitOrAssign for Lanes {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// For each of `tests`, which are sorted by word, the lanes of `states` that pass. Other lanes are undefined.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn evaluate_tests(tests: &[Test], states: &[u64], word_count: usize, results: &mut Vec<Lanes>) {
    results.clear();
    if states.len() <= MAX_UNSLICED_STATES * word_count {
        return results.extend(tests.iter().map(|test| evaluate_test(test, states, word_count)));
    }
    let mut planes = [Lanes::NONE; 64];
    for tests in tests.chunk_by(|a, b| a.word == b.word) {
        slice_words(states.chunks_exact(word_count).map(|state| state[tests[0].word as usize]), &mut planes);
        for test in tests {
            let bits = &planes[test.shift as usize..][..test.width as usize];
            let in_range = if test.low == test.high {
                compare_equal(bits, test.low)
            } else {
                compare_at_least(bits, test.low) & !compare_at_least(bits, test.high + 1)
            };
            results.push(in_range ^ Lanes::splat(test.negated));
        }
    }
}

/// The lanes of up to 64 `states` that pass `test`.
#[inline(always)]
pub fn evaluate_test(test: &Test, states: &[u64], word_count: usize) -> Lanes {
    let bits = states.chunks_exact(word_count).rev().fold(0, |bits, state| bits << 1 | u64::from(test.passes(state)));
    Lanes([bits, 0, 0, 0])
}

/// For each step, the lanes in which it sleeps, given the step that found each lane's state.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub fn find_sleeping_lanes(sleep_sets: &SleepSets, incoming_steps: &[u16], sleeping_lanes: &mut Vec<Lanes>) {
    sleeping_lanes.resize(sleep_sets.row_word_count() * 64, Lanes::NONE);
    let max_step = incoming_steps.iter().copied().max().map_or(0, usize::from);
    for (word, planes) in sleeping_lanes.as_chunks_mut().0.iter_mut().enumerate() {
        if word * 64 < max_step {
            slice_words(incoming_steps.iter().map(|&step| sleep_sets.get_word(step.into(), word)), planes);
        } else {
            planes.fill(Lanes::NONE);
        }
    }
}

/// Makes plane `i` hold bit `i` of each lane's word.
#[inline(always)]
fn slice_words(words: impl Iterator<Item = u64>, planes: &mut [Lanes; 64]) {
    for (lane, word) in words.enumerate() {
        planes[lane % 64].0[lane / 64 % PART_COUNT] = word;
    }
    transpose(planes);
}

/// Transposes each part as a 64 by 64 matrix of bits.
#[inline(always)]
fn transpose(planes: &mut [Lanes; 64]) {
    #[inline(always)]
    fn swap_blocks<const SIZE: usize>(planes: &mut [Lanes; 64]) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for pair in 0..32 {
            let upper = pair / SIZE * 2 * SIZE + pair % SIZE;
            let moved = planes[upper].zip(planes[upper + SIZE], |upper, lower| (upper >> SIZE ^ lower) & low_halves);
            planes[upper] = planes[upper].zip(moved, |upper, moved| upper ^ moved << SIZE);
            planes[upper + SIZE] = planes[upper + SIZE] ^ moved;
        }
    }
    swap_blocks::<32>(planes);
    swap_blocks::<16>(planes);
    swap_blocks::<8>(planes);
    swap_blocks::<4>(planes);
    swap_blocks::<2>(planes);
    swap_blocks::<1>(planes);
}

#[inline(always)]
fn compare_equal(bits: &[Lanes], code: u32) -> Lanes {
    let mut differs = Lanes::NONE;
    for (index, &plane) in bits.iter().enumerate() {
        differs |= plane ^ Lanes::splat(code >> index & 1 != 0);
    }
    !differs
}

#[inline(always)]
fn compare_at_least(bits: &[Lanes], code: u32) -> Lanes {
    let mut result = !Lanes::NONE;
    for (index, &plane) in bits.iter().enumerate() {
        result = (plane & result) | ((plane | result) & Lanes::splat(code >> index & 1 == 0));
    }
    result & Lanes::splat(code >> bits.len() == 0)
}
