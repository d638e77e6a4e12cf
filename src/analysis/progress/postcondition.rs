//! Whether a step leaves a condition false, whatever state it starts from.

use rustc_hash::FxHashMap;

use crate::encode::get_increment;
use crate::model::{BinaryOp, Expr, Model, Node, Statement, Step, Target, VarId};

/// Whether `condition` is false after each firing of `step`. It may miss that, but never invents it.
pub fn falsifies(model: &Model, step: Step, condition: &Expr) -> bool {
    if let Some(value) = condition.as_const() {
        return value == 0;
    }
    let bounds = compute_new_bounds(model, step);
    let get_bounds = |operand: &Expr| match operand.node() {
        Node::Const(value) => Some((i64::from(*value), i64::from(*value))),
        Node::Var(variable) => bounds.get(variable).copied(),
        _ => None,
    };
    let folded = condition.replace(&|part| {
        let (op, left, right) = match part.node() {
            Node::Binary(op, left, right) => (*op, get_bounds(left)?, get_bounds(right)?),
            _ => return None,
        };
        compare_bounds(op, left, right).map(Expr::from)
    });
    let is_nonzero_variable = |conjunct: &Expr| match conjunct.node() {
        Node::Not(operand) => get_bounds(operand).is_some_and(|(low, _)| low > 0),
        _ => false,
    };
    folded.conjuncts().iter().any(|conjunct| conjunct.as_const() == Some(0) || is_nonzero_variable(conjunct))
}

/// The lowest and highest new values of the variables whose last write is a constant or an increment.
fn compute_new_bounds(model: &Model, step: Step) -> FxHashMap<VarId, (i64, i64)> {
    let rule = model.rule(step.rule);
    let mut bounds = FxHashMap::default();
    for statement in &rule.effect {
        statement.visit(&mut |inner| match inner {
            Statement::Assign(Target::Var(variable), _) => _ = bounds.remove(variable),
            Statement::Assign(Target::Element(array, _), _) => {
                array.elements().for_each(|element| _ = bounds.remove(&element))
            }
            _ => {}
        });
        let Statement::Assign(Target::Var(variable), value) = statement else { continue };
        let value = rule.fix_choices(value, step.combination);
        let range = &model.variable(*variable).range;
        if let Some(constant) = value.as_const() {
            bounds.insert(*variable, (constant.into(), constant.into()));
        } else if let Some(amount @ 1..) = get_increment(*variable, &value) {
            bounds.insert(*variable, (i64::from(*range.start()) + amount, (*range.end()).into()));
        }
    }
    bounds
}

/// The truth of the comparison `op` if it is the same for all operands within the bounds.
fn compare_bounds(
    op: BinaryOp,
    (left_low, left_high): (i64, i64),
    (right_low, right_high): (i64, i64),
) -> Option<bool> {
    let (is_always_true, is_always_false) = match op {
        BinaryOp::Less => (left_high < right_low, left_low >= right_high),
        BinaryOp::LessOrEqual => (left_high <= right_low, left_low > right_high),
        BinaryOp::Equal | BinaryOp::NotEqual => {
            (left_low == right_high && left_high == right_low, left_high < right_low || right_high < left_low)
        }
        _ => return None,
    };
    (is_always_true || is_always_false).then_some(is_always_true != (op == BinaryOp::NotEqual))
}
