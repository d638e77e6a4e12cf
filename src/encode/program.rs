//! Straight-line code on integers and packed words, simplified as it is built.

use rustc_hash::FxHashMap;

use super::interval::Interval;
use crate::model::{BinaryOp, TableId};

/// The result of the operation at this index in a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    /// The operation's index.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation that yields a 32-bit integer or a word. None can fail: the lowering keeps operands safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Op {
    Const(i32),
    /// A word of the state that is being expanded.
    Word(u32),
    /// The integer `(word >> shift) & mask`.
    Extract {
        word: Value,
        shift: Value,
        mask: u32,
    },
    /// `word`, with `code & mask` instead of the bits `mask << shift`.
    Insert {
        word: Value,
        shift: Value,
        mask: u32,
        code: Value,
    },
    /// As [`wrapping`] computes it.
    Binary(BinaryOp, Value, Value),
    /// The second operand if the first is not zero, else the third. They are both integers or both words.
    Select(Value, Value, Value),
    Lookup(TableId, Value),
}

impl Op {
    /// The operation with each operand passed through `replace`.
    pub fn map(self, mut replace: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Const(_) | Self::Word(_) => self,
            Self::Extract { word, shift, mask } => Self::Extract { word: replace(word), shift: replace(shift), mask },
            Self::Insert { word, shift, mask, code } => {
                Self::Insert { word: replace(word), shift: replace(shift), mask, code: replace(code) }
            }
            Self::Binary(op, left, right) => Self::Binary(op, replace(left), replace(right)),
            Self::Select(test, then, otherwise) => Self::Select(replace(test), replace(then), replace(otherwise)),
            Self::Lookup(table, index) => Self::Lookup(table, replace(index)),
        }
    }
}

/// `left op right` as machines compute it. A program checks for overflow with operations of its own.
pub fn wrapping(op: BinaryOp, left: i32, right: i32) -> i32 {
    match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::ShiftLeft => left.wrapping_shl(right as u32),
        _ => op.apply(left, right).unwrap_or(0),
    }
}

/// Builds a program, sharing equal operations and folding those whose result is known.
#[derive(Default)]
pub(super) struct ProgramBuilder {
    ops: Vec<Op>,
    bounds: Vec<Interval>,
    value_numbers: FxHashMap<Op, Value>,
}

impl ProgramBuilder {
    pub fn op(&self, value: Value) -> Op {
        self.ops[value.index()]
    }

    pub fn bounds(&self, value: Value) -> Interval {
        self.bounds[value.index()]
    }

    pub fn as_const(&self, value: Value) -> Option<i32> {
        let bounds = self.bounds(value);
        (bounds.count() == 1).then_some(bounds.low as i32)
    }

    /// Assumes that `value` is within `bounds` from here on. The caller must ensure that the program runs only then.
    pub fn assume(&mut self, value: Value, bounds: Interval) {
        self.bounds[value.index()] = self.bounds(value).intersect(bounds);
    }

    /// Adds `op`, whose result is within `bounds`.
    pub fn push(&mut self, op: Op, bounds: Interval) -> Value {
        let op = if bounds.count() == 1 { Op::Const(bounds.low as i32) } else { op };
        *self.value_numbers.entry(op).or_insert_with(|| {
            self.ops.push(op);
            self.bounds.push(bounds);
            Value(self.ops.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: i32) -> Value {
        self.push(Op::Const(value), Interval::point(value))
    }

    pub fn binary_const(&mut self, op: BinaryOp, left: Value, right: i32) -> Value {
        let right = self.constant(right);
        self.binary(op, left, right)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        let commutes = matches!(op, Add | Multiply | BitAnd | BitOr | BitXor | Equal | NotEqual);
        let bounds = self.bounds(left);
        match (op, self.as_const(left), self.as_const(right)) {
            (_, Some(left), Some(right)) => return self.constant(wrapping(op, left, right)),
            (_, Some(_), None) if commutes => return self.binary(op, right, left),
            (Add | BitOr | BitXor | ShiftLeft | ShiftRight, _, Some(0)) | (Multiply | Divide, _, Some(1)) => {
                return left;
            }
            (Subtract, _, Some(amount)) => return self.binary_const(Add, left, amount.wrapping_neg()),
            (Add, _, Some(amount)) => {
                if let Some((inner, inner_amount)) = self.as_offset(left) {
                    return self.binary_const(Add, inner, inner_amount.wrapping_add(amount));
                }
            }
            (BitAnd, _, Some(mask))
                if (mask as u32).wrapping_add(1).is_power_of_two() && bounds.within(Interval::new(0, mask)) =>
            {
                return left;
            }
            (Remainder, _, Some(divisor)) if bounds.within(Interval::new(0, i64::from(divisor) - 1)) => return left,
            (Less, Some(0), None) | (LessOrEqual, Some(1), None) if self.bounds(right) == Interval::BOOLEAN => {
                return right;
            }
            (Equal | LessOrEqual, _, Some(0)) | (Less | NotEqual, _, Some(1)) if matches!(self.op(left), Op::Binary(inner, ..) if inner.is_comparison()) =>
            {
                return self.not(left);
            }
            (NotEqual, _, Some(0)) | (Equal, _, Some(1)) if bounds == Interval::BOOLEAN => return left,
            _ => {}
        }
        let exact = bounds.apply(op, self.bounds(right));
        self.push(Op::Binary(op, left, right), if exact.within(Interval::ANY) { exact } else { Interval::ANY })
    }

    /// `value` as another value plus a constant.
    pub fn as_offset(&self, value: Value) -> Option<(Value, i32)> {
        let Op::Binary(BinaryOp::Add, inner, amount) = self.op(value) else { return None };
        Some((inner, self.as_const(amount)?))
    }

    pub fn select(&mut self, test: Value, then: Value, otherwise: Value) -> Value {
        match self.as_const(test) {
            Some(0) => otherwise,
            Some(_) => then,
            None if then == otherwise => then,
            None => self.push(Op::Select(test, then, otherwise), self.bounds(then).hull(self.bounds(otherwise))),
        }
    }

    /// 1 if `value` is not zero, else 0.
    pub fn truth(&mut self, value: Value) -> Value {
        self.binary_const(BinaryOp::NotEqual, value, 0)
    }

    pub fn not(&mut self, value: Value) -> Value {
        match self.op(value) {
            _ if self.as_const(value).is_some() => self.binary_const(BinaryOp::Equal, value, 0),
            Op::Binary(BinaryOp::Equal, left, right) => self.binary(BinaryOp::NotEqual, left, right),
            Op::Binary(BinaryOp::NotEqual, left, right) => self.binary(BinaryOp::Equal, left, right),
            Op::Binary(BinaryOp::Less, left, right) => self.binary(BinaryOp::LessOrEqual, right, left),
            Op::Binary(BinaryOp::LessOrEqual, left, right) => self.binary(BinaryOp::Less, right, left),
            _ => self.binary_const(BinaryOp::Equal, value, 0),
        }
    }

    /// The conjunction of two values that are 0 or 1.
    pub fn and(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::BitAnd, left, right)
    }

    /// The disjunction of two values that are 0 or 1.
    pub fn or(&mut self, left: Value, right: Value) -> Value {
        self.binary(BinaryOp::BitOr, left, right)
    }

    /// 1 if `value` is outside `allowed`, else 0.
    pub fn outside(&mut self, value: Value, allowed: Interval) -> Value {
        let low = self.constant(allowed.low as i32);
        let high = self.constant(allowed.high as i32);
        let below = self.binary(BinaryOp::Less, value, low);
        let above = self.binary(BinaryOp::Less, high, value);
        self.or(below, above)
    }

    /// `value` where it is within `allowed`, else the lowest allowed value; and 1 in that case, else 0.
    pub fn confine(&mut self, value: Value, allowed: Interval) -> (Value, Value) {
        let outside = self.outside(value, allowed);
        let low = self.constant(allowed.low as i32);
        let confined = self.select(outside, low, value);
        self.assume(confined, allowed);
        (confined, outside)
    }

    /// The operations, with constants instead of those whose result the assumptions determine.
    pub fn finish(self) -> Vec<Op> {
        (0..).map(Value).zip(&self.ops).map(|(value, &op)| self.as_const(value).map_or(op, Op::Const)).collect()
    }
}

/// Only the operations of `program` that `roots` need. The roots are renumbered to match.
pub fn prune(program: &[Op], roots: &mut [&mut Value]) -> Vec<Op> {
    let mut is_live = vec![false; program.len()];
    roots.iter().for_each(|root| is_live[root.index()] = true);
    for (index, op) in program.iter().enumerate().rev() {
        if is_live[index] {
            op.map(|operand| {
                is_live[operand.index()] = true;
                operand
            });
        }
    }
    let mut live_ops = Vec::new();
    let mut new_values = vec![Value(0); program.len()];
    for (index, op) in program.iter().enumerate().filter(|&(index, _)| is_live[index]) {
        new_values[index] = Value(live_ops.len() as u32);
        live_ops.push(op.map(|operand| new_values[operand.index()]));
    }
    roots.iter_mut().for_each(|root| **root = new_values[root.index()]);
    live_ops
}
