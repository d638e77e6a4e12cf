//! Where each variable's bits lie in a packed state.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::field_range::FieldRange;
use super::invariants::Derived;
use super::items::{LayoutItem, NARROW_STATE_BITS, collect_items, reorder_items};
use super::placement::{pack_evenly, pack_first_fit};
use super::{System, ValueRanges};
use crate::model::{Array, State, VarId};

/// The most bits that a variable gets beyond those it is known to need.
const MAX_SPARE_BITS: usize = 3;
/// The further bits for a counter in a state that the CPU stores as a tree, whose size does not depend on them.
const EXTRA_COUNTER_BITS: usize = 3;
/// The widest state that takes half a word in a table of some 10^7 states on the CPU.
const MAX_HALF_SLOT_BITS: u32 = 48;

/// An engine's machine word. Its top bit is reserved for the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordSize {
    /// For the GPU.
    Bits32,
    /// For the CPU.
    Bits64,
    /// For the CPU, with two words at least.
    Halves,
}

impl WordSize {
    /// Widths past which the engine's visited set needs more memory for a state.
    fn get_cost_thresholds(self) -> [u32; 4] {
        match self {
            Self::Bits32 => [NARROW_STATE_BITS, 28, 31, 46],
            Self::Bits64 | Self::Halves => [NARROW_STATE_BITS, 28, 36, 45],
        }
    }

    fn capacity(self) -> u32 {
        match self {
            Self::Bits32 => 31,
            Self::Bits64 | Self::Halves => 63,
        }
    }
}

/// Some bits of a word. A variable with one value has none.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Field {
    pub word: u32,
    pub shift: u32,
    pub domain: FieldRange,
}

impl Field {
    fn read(self, words: &[u64]) -> i32 {
        self.domain.value((words[self.word as usize] >> self.shift) as u32 & self.domain.mask())
    }
}

/// How a variable's value follows from a packed state.
#[derive(Clone, Debug)]
pub(super) enum Encoding {
    /// It has a field of its own.
    Plain(Field),
    /// It is 1 where its group's field holds this, and else 0.
    Member(Field, i32),
    /// It follows from plain variables.
    Derived(Derived),
}

/// The packed form of a system's states. No field crosses a word, and each word is held in a `u64`.
#[derive(Clone, Debug)]
pub struct Layout {
    encodings: Vec<Encoding>,
    /// For each array with a computed index, how many of its elements are adjacent in a word.
    strides: FxHashMap<Array, u32>,
    words: usize,
    bits: u32,
}

impl Layout {
    /// Packs the variables. With `with_spare_bits`, bits that cost nothing go to those most likely to need them.
    pub fn new(system: &System, value_ranges: &ValueRanges, size: WordSize, with_spare_bits: bool) -> Self {
        let (mut items, derived) = collect_items(system, value_ranges);
        if Self::from_items(&items, &vec![0; items.len()], value_ranges.0.len(), size).words > 1 {
            items = reorder_items(items, system);
        }
        // Those that fill their fields best come first.
        let get_spare_bit_priority = |(index, item): (usize, &LayoutItem)| match item {
            LayoutItem::Variable(_, value_range) | LayoutItem::Array(_, value_range) if value_range.may_grow() => {
                let count = value_range.get_shortest_cover().1 as u64;
                Some((
                    matches!(item, LayoutItem::Array(..)),
                    Reverse((count * 8 / count.next_power_of_two(), count)),
                    index,
                ))
            }
            _ => None,
        };
        let mut growing_items: Vec<_> = items.iter().enumerate().filter_map(get_spare_bit_priority).collect();
        growing_items.sort_unstable();
        let growing_indices = growing_items.iter().map(|&(.., index)| index);
        let is_counter = |&index: &usize| matches!(&items[index], LayoutItem::Variable(_, range) if range.is_counter);
        let counter_indices = Vec::from_iter(growing_indices.clone().filter(is_counter));
        // The item that gets each spare bit, in order.
        let mut recipients = Vec::from_iter(growing_indices).repeat(MAX_SPARE_BITS);
        if size != WordSize::Bits32
            && Self::from_items(&items, &vec![0; items.len()], value_ranges.0.len(), size).words > 1
        {
            recipients.extend(counter_indices.repeat(EXTRA_COUNTER_BITS));
        }
        let create_layout = |spare_bit_count: usize| {
            let mut spare_bits = vec![0; items.len()];
            recipients[..spare_bit_count].iter().for_each(|&index| spare_bits[index] += 1);
            Self::from_items(&items, &spare_bits, value_ranges.0.len(), size)
        };
        let mut best = create_layout(0);
        let max_bits = size.get_cost_thresholds().into_iter().find(|&bits| best.bits <= bits);
        let mut accepted_count = 0;
        let mut rejected_count = if with_spare_bits { recipients.len() + 1 } else { 0 };
        while accepted_count + 1 < rejected_count {
            let spare_bit_count = accepted_count.midpoint(rejected_count);
            let layout = create_layout(spare_bit_count);
            if layout.words <= best.words && max_bits.is_none_or(|limit| layout.bits <= limit) {
                (best, accepted_count) = (layout, spare_bit_count);
            } else {
                rejected_count = spare_bit_count;
            }
        }
        derived
            .into_iter()
            .for_each(|(variable, derived)| best.encodings[variable.index()] = Encoding::Derived(derived));
        best
    }

    fn from_items(items: &[LayoutItem], spare_bits: &[u32], variable_count: usize, size: WordSize) -> Self {
        // A block is some of an item's fields, adjacent in one word.
        let mut blocks = Vec::new();
        let mut strides = FxHashMap::default();
        for (item, &spare_bits) in items.iter().zip(spare_bits) {
            let (domain, length) = match item {
                LayoutItem::Variable(_, value_range) => (FieldRange::new(value_range, spare_bits), 1),
                LayoutItem::Array(array, value_range) => (FieldRange::new(value_range, spare_bits), array.length),
                LayoutItem::Group(group) => (
                    FieldRange {
                        max_code: group.members.len() as u32 - u32::from(group.is_never_empty),
                        ..FieldRange::default()
                    },
                    1,
                ),
            };
            let stride = if length * domain.width() <= size.capacity() { length } else { 31 / domain.width() };
            if let LayoutItem::Array(array, _) = item {
                strides.insert(*array, stride);
            }
            blocks.extend(
                (0..length).step_by(stride as usize).map(|index| (item, domain, index..length.min(index + stride))),
            );
        }
        let bits: Vec<_> = blocks.iter().map(|(_, domain, fields)| domain.width() * fields.len() as u32).collect();
        let positions = match size {
            WordSize::Bits32 => pack_first_fit(&bits, size.capacity()),
            WordSize::Bits64 => pack_evenly(&bits, size.capacity(), 1),
            WordSize::Halves => pack_evenly(&bits, size.capacity(), 2),
        };
        let mut encodings = vec![Encoding::Plain(Field::default()); variable_count];
        for ((item, domain, fields), &(word, shift)) in blocks.into_iter().zip(&positions) {
            let field = |index: u32| Field { word, shift: shift + (index - fields.start) * domain.width(), domain };
            match item {
                LayoutItem::Variable(variable, _) => encodings[variable.index()] = Encoding::Plain(field(0)),
                LayoutItem::Array(array, _) => fields
                    .clone()
                    .for_each(|index| encodings[(array.first.0 + index) as usize] = Encoding::Plain(field(index))),
                LayoutItem::Group(group) => {
                    for (member, code) in group.members.iter().zip(i32::from(!group.is_never_empty)..) {
                        encodings[member.index()] = Encoding::Member(field(0), code);
                    }
                }
            }
        }
        let words = positions.iter().map(|&(word, _)| word as usize + 1).max().unwrap_or(1);
        Self { encodings, strides, words, bits: bits.iter().sum() }
    }

    /// The number of words in a packed state; at least one.
    pub fn word_count(&self) -> usize {
        self.words
    }

    /// The number of bits in use. In a state of one word, they are the lowest.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// Whether a state is one word, and too wide for the CPU to store in less.
    pub fn requires_full_slot(&self) -> bool {
        self.words == 1 && self.bits > MAX_HALF_SLOT_BITS
    }

    /// The number of low bits that the last word uses.
    pub fn last_word_bits(&self) -> u32 {
        let fields = (0..self.encodings.len() as u32).map(|variable| self.field(VarId(variable)));
        fields
            .filter(|field| field.word as usize == self.words - 1)
            .map(|field| field.shift + field.domain.width())
            .max()
            .unwrap_or(0)
    }

    /// Whether a step can give `variable` the value `value` without overflowing its field.
    pub fn fits(&self, variable: VarId, value: i32) -> bool {
        !matches!(self.encoding(variable), Encoding::Plain(field) if field.domain.code(value).is_none())
    }

    /// The packed form of `state`, if it has one.
    pub fn pack(&self, state: &[i32]) -> Option<Vec<u64>> {
        let mut words = vec![0; self.words];
        for (encoding, &value) in self.encodings.iter().zip(state) {
            let (field, value) = match *encoding {
                Encoding::Plain(field) => (field, value),
                Encoding::Member(field, code) if value != 0 => (field, code),
                _ => continue,
            };
            words[field.word as usize] |= u64::from(field.domain.code(value)?) << field.shift;
        }
        self.values(&words).eq(state.iter().copied()).then_some(words)
    }

    /// `state` with each field randomized with `probability` in 256. It need not be reachable.
    pub fn randomize_fields(&self, state: &[u64], probability: u8, random: &mut fastrand::Rng) -> Vec<u64> {
        let mut words = state.to_vec();
        for Field { word, shift, domain } in
            (0..self.encodings.len() as u32).map(|variable| self.field(VarId(variable)))
        {
            if random.u8(..) < probability {
                let word = &mut words[word as usize];
                *word =
                    *word & !(u64::from(domain.mask()) << shift) | u64::from(random.u32(..=domain.max_code)) << shift;
            }
        }
        words
    }

    /// The values in a packed state, in the order of the variables.
    pub fn values<'a>(&'a self, words: &'a [u64]) -> impl Iterator<Item = i32> + 'a {
        self.encodings.iter().map(move |encoding| self.value(encoding, words))
    }

    #[inline(always)]
    pub(super) fn value(&self, encoding: &Encoding, words: &[u64]) -> i32 {
        match encoding {
            Encoding::Plain(field) => field.read(words),
            Encoding::Member(field, code) => (field.read(words) == *code).into(),
            Encoding::Derived(Derived { constant, terms }) => terms.iter().fold(*constant, |sum, &(weight, term)| {
                sum.wrapping_add(weight.wrapping_mul(self.field(term).read(words)))
            }),
        }
    }

    /// The unpacked form of a packed state.
    pub fn unpack(&self, words: &[u64]) -> State {
        self.values(words).collect()
    }

    pub(super) fn encodings(&self) -> impl Iterator<Item = (VarId, &Encoding)> {
        (0..).map(VarId).zip(&self.encodings)
    }

    pub(super) fn encoding(&self, variable: VarId) -> &Encoding {
        &self.encodings[variable.index()]
    }

    /// The field that holds `variable`. A derived variable's is empty.
    pub(super) fn field(&self, variable: VarId) -> Field {
        match *self.encoding(variable) {
            Encoding::Plain(field) | Encoding::Member(field, _) => field,
            Encoding::Derived(_) => Field::default(),
        }
    }

    pub(super) fn stride(&self, array: Array) -> u32 {
        self.strides[&array]
    }
}
