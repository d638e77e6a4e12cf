//! The values that one field can hold.

use super::interval::Interval;
use super::value_range::ValueRange;

/// The values that a variable can hold, as the codes from zero up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FieldRange {
    /// The value of code zero.
    pub base: i32,
    /// The highest code.
    pub max_code: u32,
    /// The variable's range, if the field wraps around its end. The range's length is then a power of two.
    pub wraps_in: Option<Interval>,
}

impl FieldRange {
    pub fn new(value_range: &ValueRange, spare_bits: u32) -> Self {
        let (first, count) = value_range.get_shortest_cover();
        // A variable that rules compute is seldom constant, and one that keeps overflowing is growing.
        let min_code_count = count.max(1 + i64::from(value_range.is_computed));
        let extra_bits = spare_bits + value_range.overflow_count.saturating_sub(1);
        let code_count =
            (((min_code_count as u64).next_power_of_two() as i64) << extra_bits.min(31)).min(value_range.range.count());
        if first + count - 1 > value_range.range.high && code_count < value_range.range.count() {
            return Self { base: first as i32, max_code: code_count as u32 - 1, wraps_in: Some(value_range.range) };
        }
        // Counters that start high usually decrease to zero.
        let min_base = value_range.range.low.max(first.min(0));
        let base = min_base.max(first + count - code_count).min(first).min(value_range.range.high - code_count + 1);
        let base = if base > min_base {
            (first - (code_count - count) / 2).min(value_range.range.high - code_count + 1)
        } else {
            base
        };
        Self { base: base as i32, max_code: (code_count - 1) as u32, wraps_in: None }
    }

    pub fn width(self) -> u32 {
        self.max_code.bit_width()
    }

    pub fn mask(self) -> u32 {
        ((1u64 << self.width()) - 1) as u32
    }

    pub fn code(self, value: i32) -> Option<u32> {
        let offset = i64::from(value) - i64::from(self.base);
        let code = self.wraps_in.map_or(offset, |range| offset & (range.count() - 1));
        u32::try_from(code).ok().filter(|&code| code <= self.max_code)
    }

    pub fn value(self, code: u32) -> i32 {
        let value = i64::from(self.base) + i64::from(code);
        self.wraps_in.map_or(value, |range| range.low + ((value - range.low) & (range.count() - 1))) as i32
    }
}
