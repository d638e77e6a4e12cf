//! Bounds on integers, which let the lowering drop checks that cannot fail.

use std::ops::RangeInclusive;

use crate::model::BinaryOp;

/// The integers from `low` to `high`. They are 64-bit so that they can represent an overflow of 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ANY: Self = Self { low: i32::MIN as i64, high: i32::MAX as i64 };
    pub const BOOLEAN: Self = Self { low: 0, high: 1 };

    pub fn new(low: impl Into<i64>, high: impl Into<i64>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    pub fn point(value: impl Into<i64> + Copy) -> Self {
        Self::new(value, value)
    }

    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    pub fn count(self) -> i64 {
        self.high - self.low + 1
    }

    pub fn within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    pub fn shifted(self, offset: i64) -> Self {
        Self::new(self.low + offset, self.high + offset)
    }

    /// Bounds on the mathematical result. A divisor is taken not to be zero, and a shift to be within 0..=31.
    pub fn apply(self, op: BinaryOp, right: Self) -> Self {
        let bound_corners = |right: Self, combine: fn(i64, i64) -> i64| {
            let pairs =
                [(self.low, right.low), (self.low, right.high), (self.high, right.low), (self.high, right.high)];
            pairs.into_iter().map(|(a, b)| Self::point(combine(a, b))).reduce(Self::hull).unwrap_or(Self::ANY)
        };
        let bound_comparison = |always: bool, never: bool| Self::new(always, always || !never);
        let shift_amounts = Self::new(right.low.clamp(0, 31), right.high.clamp(0, 31));
        let is_equal = self.count() == 1 && self == right;
        let is_disjoint = self.intersect(right).is_empty();
        let get_magnitude = |interval: Self| interval.low.abs().max(interval.high.abs());
        match op {
            BinaryOp::Add => bound_corners(right, |a, b| a + b),
            BinaryOp::Subtract => bound_corners(right, |a, b| a - b),
            BinaryOp::Multiply => bound_corners(right, |a, b| a * b),
            BinaryOp::Divide if right.low > 0 => bound_corners(right, |a, b| a / b),
            BinaryOp::Divide => Self::new(-get_magnitude(self), get_magnitude(self)),
            BinaryOp::Remainder => {
                let max_remainder = (get_magnitude(right) - 1).max(0);
                Self::new(self.low.clamp(-max_remainder, 0), self.high.clamp(0, max_remainder))
            }
            BinaryOp::BitAnd => match (self.low >= 0, right.low >= 0) {
                (true, true) => Self::new(0, self.high.min(right.high)),
                (true, false) => Self::new(0, self.high),
                (false, true) => Self::new(0, right.high),
                (false, false) => Self::ANY,
            },
            BinaryOp::BitOr | BinaryOp::BitXor if self.low >= 0 && right.low >= 0 => {
                let low = if op == BinaryOp::BitOr { self.low.max(right.low) } else { 0 };
                Self::new(low, (self.high.max(right.high) as u64 + 1).next_power_of_two() as i64 - 1)
            }
            BinaryOp::BitOr | BinaryOp::BitXor => Self::ANY,
            BinaryOp::ShiftLeft => bound_corners(shift_amounts, |a, b| a << b),
            BinaryOp::ShiftRight => bound_corners(shift_amounts, |a, b| a >> b),
            BinaryOp::Equal => bound_comparison(is_equal, is_disjoint),
            BinaryOp::NotEqual => bound_comparison(is_disjoint, is_equal),
            BinaryOp::Less => bound_comparison(self.high < right.low, self.low >= right.high),
            BinaryOp::LessOrEqual => bound_comparison(self.high <= right.low, self.low > right.high),
        }
    }
}

impl From<&RangeInclusive<i32>> for Interval {
    fn from(range: &RangeInclusive<i32>) -> Self {
        Self::new(*range.start(), *range.end())
    }
}
