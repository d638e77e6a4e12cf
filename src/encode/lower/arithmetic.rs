//! Exact arithmetic out of wrapping operations: every fault of the interpreter is reported.

use super::Lowering;
use crate::encode::Value;
use crate::encode::interval::Interval;
use crate::model::BinaryOp::{self, *};

impl Lowering<'_> {
    pub(super) fn lower_arithmetic(&mut self, op: BinaryOp, left: Value, right: Value, path: Value) -> Value {
        let (right, is_invalid) = match op {
            Divide | Remainder => self.get_safe_divisor(left, right),
            ShiftLeft | ShiftRight => self.code.confine(right, Interval::new(0, 31)),
            _ => (right, self.code.constant(0)),
        };
        self.report_fault(is_invalid, path);
        let result = self.code.binary(op, left, right);
        if !self.code.bounds(left).apply(op, self.code.bounds(right)).within(Interval::ANY) {
            let overflowed = self.detect_overflow(op, left, right, result);
            self.report_fault(overflowed, path);
        }
        result
    }

    /// A divisor that no machine traps on, and 1 where it is not the real one.
    fn get_safe_divisor(&mut self, dividend: Value, divisor: Value) -> (Value, Value) {
        let code = &mut self.code;
        let lowest = code.binary_const(Equal, dividend, i32::MIN);
        let minus_one = code.binary_const(Equal, divisor, -1);
        let overflows = code.and(lowest, minus_one);
        let zero = code.binary_const(Equal, divisor, 0);
        let is_invalid = code.or(overflows, zero);
        let one = code.constant(1);
        (code.select(is_invalid, one, divisor), is_invalid)
    }

    fn detect_overflow(&mut self, op: BinaryOp, left: Value, right: Value, result: Value) -> Value {
        match op {
            Add | Subtract => {
                let flipped = self.code.binary(BitXor, left, result);
                let sign_mismatch = self.code.binary(BitXor, right, if op == Add { result } else { left });
                let both = self.code.binary(BitAnd, flipped, sign_mismatch);
                self.code.binary_const(Less, both, 0)
            }
            Multiply => {
                let (divisor, is_invalid) = self.get_safe_divisor(result, left);
                let inverse = self.code.binary(Divide, result, divisor);
                let differs = self.code.binary(NotEqual, inverse, right);
                let is_mismatch = self.code.or(differs, is_invalid);
                let nonzero = self.code.truth(left);
                self.code.and(is_mismatch, nonzero)
            }
            ShiftLeft => {
                let inverse = self.code.binary(ShiftRight, result, right);
                self.code.binary(NotEqual, inverse, left)
            }
            _ => self.code.constant(0),
        }
    }
}
