//! Finds the conjuncts that compare one variable with a constant, and turns them into [`Test`]s.

use super::Lowering;
use crate::encode::field_range::FieldRange;
use crate::encode::interval::Interval;
use crate::encode::{Op, Test, Value};
use crate::model::BinaryOp;

impl Lowering<'_> {
    /// Moves the conjunct `holds` into the tests if it can be one. Returns the residual condition.
    pub(super) fn hoist_test(&mut self, holds: Value) -> Value {
        let Some((value, values, negated)) = self.as_comparison(holds) else { return holds };
        let Some(&field) = self.sources.get(&value) else { return holds };
        let (codes, negated) = get_passing_codes(field.domain, values, negated);
        if codes.is_empty() {
            return self.code.constant(negated.into());
        }
        if !negated && (codes.count() == 1 || field.domain.wraps_in.is_none()) {
            let decode = |code: i64| field.domain.value(code as u32);
            let bounds = Interval::new(decode(codes.low), decode(codes.high));
            if self.code.bounds(value).intersect(bounds).is_empty() {
                return self.code.constant(0);
            }
            self.code.assume(value, bounds);
            if let (Some((code, _)), None) = (self.code.as_offset(value), field.domain.wraps_in) {
                self.code.assume(code, codes);
            }
        }
        let low = codes.low as u32;
        let high = codes.high as u32;
        let width = field.domain.width();
        self.tests.push(Test { word: field.word, shift: field.shift, width, low, high, negated });
        self.code.constant(1)
    }

    /// `holds` as "this value is in this interval", or with `true`, "is not".
    fn as_comparison(&self, holds: Value) -> Option<(Value, Interval, bool)> {
        if self.code.as_const(holds).is_some() {
            return None;
        }
        let Op::Binary(op, left, right) = self.code.op(holds) else { return Some((holds, Interval::point(0), true)) };
        let any = Interval::ANY;
        let strict = i64::from(op == BinaryOp::Less);
        match (op, self.code.as_const(left).map(i64::from), self.code.as_const(right).map(i64::from)) {
            (BinaryOp::Equal | BinaryOp::NotEqual, None, Some(constant)) => {
                Some((left, Interval::point(constant), op == BinaryOp::NotEqual))
            }
            (BinaryOp::Less | BinaryOp::LessOrEqual, None, Some(limit)) => {
                Some((left, Interval::new(any.low, limit - strict), false))
            }
            (BinaryOp::Less | BinaryOp::LessOrEqual, Some(limit), None) => {
                Some((right, Interval::new(limit + strict, any.high), false))
            }
            _ => None,
        }
    }
}

/// The codes of `values`, or of the other values if `negated`; again as an interval and whether it is negated.
fn get_passing_codes(domain: FieldRange, values: Interval, negated: bool) -> (Interval, bool) {
    let all_codes = Interval::new(0, domain.max_code);
    let base = i64::from(domain.base);
    let (codes, negated) = match domain.wraps_in {
        None => (values.shifted(-base).intersect(all_codes), negated),
        Some(range) => {
            let values = values.intersect(range);
            let before_wrap = values.shifted(-base).intersect(all_codes);
            let after_wrap = values.shifted(range.count() - base).intersect(all_codes);
            match (before_wrap.is_empty(), after_wrap.is_empty()) {
                (false, false) => (Interval::new(before_wrap.high + 1, after_wrap.low - 1), !negated),
                (false, true) => (before_wrap, negated),
                (true, _) => (after_wrap, negated),
            }
        }
    };
    // A plain interval tells the lowering more than a negated one.
    match (negated && !codes.is_empty(), codes.low == 0, codes.high == all_codes.high) {
        (true, true, _) => (Interval::new(codes.high + 1, all_codes.high), false),
        (true, false, true) => (Interval::new(0, codes.low - 1), false),
        _ => (codes, negated),
    }
}
