//! The guards and assignments by which a rule treats a variable as a counter.

use crate::model::{BinaryOp, Expr, Node, VarId};

/// The variable that `conjunct` gives a lower bound, and that bound.
pub(crate) fn get_lower_bound(conjunct: &Expr) -> Option<(VarId, i64)> {
    let Node::Binary(op @ (BinaryOp::Less | BinaryOp::LessOrEqual), limit, value) = conjunct.node() else {
        return None;
    };
    let Node::Var(variable) = value.node() else { return None };
    Some((*variable, i64::from(limit.as_const()?) + i64::from(*op == BinaryOp::Less)))
}

/// The constant that assigning `value` adds to `variable`.
pub(crate) fn get_increment(variable: VarId, value: &Expr) -> Option<i64> {
    let Node::Binary(op, operand, amount) = value.node() else { return None };
    let amount = i64::from(amount.as_const().filter(|_| *operand.node() == Node::Var(variable))?);
    [(BinaryOp::Add, amount), (BinaryOp::Subtract, -amount)]
        .into_iter()
        .find(|(candidate, _)| candidate == op)
        .map(|(_, amount)| amount)
}
