//! What each operator makes of its operands.

use super::operators::{Binding, Infix, Prefix};
use super::term::{Extent, Shape, Term};
use crate::model::{BinaryOp, Expr};
use crate::property::Formula;

/// A term without its text, or why there is none.
pub type Combined = Result<(Shape, Extent), String>;

/// `&` between more operands than this is a connective, never a bit operator.
const MAX_BIT_OPERANDS: usize = 64;

/// `operator operand`.
pub fn prefix(operator: Prefix, operand: Formula) -> Formula {
    match operator {
        Prefix::Not => Formula::Not(operand.into()),
        Prefix::Next => Formula::Next(operand.into()),
        Prefix::Eventually => Formula::Eventually(operand.into()),
        Prefix::Always => Formula::Always(operand.into()),
        Prefix::Never => Formula::Always((!operand).into()),
        Prefix::Yesterday => Formula::Yesterday(operand.into()),
        Prefix::WeakYesterday => !Formula::Yesterday((!operand).into()),
        Prefix::Once => Formula::Once(operand.into()),
        Prefix::Historically => Formula::Historically(operand.into()),
        Prefix::AllPaths => Formula::AllPaths(operand.into()),
        Prefix::SomePath => Formula::SomePath(operand.into()),
        Prefix::Possibly => Formula::SomePath(Formula::Eventually(operand.into()).into()),
    }
}

/// `operator[first:last] operand`, for `F` and `G`: the operand at some, or all, of these distances.
pub fn bounded(operator: Prefix, first: usize, last: usize, operand: Term<'_>) -> Combined {
    let width = last.checked_sub(first).ok_or("the range ends before it starts")?;
    let extent = operand.extent.repeated(width + 1, 2).checked()?.repeated(1, first).checked()?;
    let operand = operand.formula();
    let join = if operator == Prefix::Always { Formula::And } else { Formula::Or };
    let window = (0..width).fold(operand.clone(), |later, _| join(vec![operand.clone(), Formula::Next(later.into())]));
    Ok((Shape::Formula((0..first).fold(window, |later, _| Formula::Next(later.into())), None), extent))
}

/// `left operator right`.
pub fn infix(operator: Infix, left: Term<'_>, right: Term<'_>) -> Combined {
    let extent = left.extent.with(right.extent);
    let number = |op, left: &Term<'_>, right: &Term<'_>| {
        Ok((Shape::Number(Expr::binary(op, left.required_number()?, right.required_number()?)), extent))
    };
    match operator {
        Infix::Arithmetic(op @ (BinaryOp::Add | BinaryOp::Subtract)) => sum(op, left, &right),
        Infix::Arithmetic(op) => number(op, &left, &right),
        Infix::Mirrored(op) => number(op, &right, &left),
        Infix::Bits(op) => combine_bitwise(op, left, right),
        _ => connect(operator, left, right).map(|(formula, extent)| (Shape::Formula(formula, None), extent)),
    }
}

/// `left op right` for `&`, `|` or `^`: the bit operator if an operand is a mask, and otherwise a connective.
fn combine_bitwise(op: BinaryOp, left: Term<'_>, right: Term<'_>) -> Combined {
    let extent = left.extent.with(right.extent);
    let is_numeral = |term: &Term<'_>| term.text.bytes().all(|byte| byte.is_ascii_digit());
    let get_constant = |term: &Term<'_>| match term.shape {
        Shape::Formula(..) => None,
        _ => term.number()?.as_const(),
    };
    let is_mask = |term: &Term<'_>| is_numeral(term) || get_constant(term).is_some_and(|value| !matches!(value, 0 | 1));
    // These operators bind like connectives, so `p && x & 2` and `x & 2 == 2` would not apply the mask 2 to `x`.
    let masks_formula = is_mask(&right) && matches!(left.shape, Shape::Formula(_, None));
    let compares_mask = get_constant(&right).is_some()
        && right.text.starts_with(|character: char| character.is_ascii_digit())
        && !is_mask(&right)
        && right.text.replace("<<", "").replace(">>", "").contains(['=', '<', '>', '≠', '≤', '≥']);
    if masks_formula || compares_mask {
        return Err("a bit operator and its operands need parentheses here, as in `(x & 2)`".into());
    }
    let operands = (extent.size <= MAX_BIT_OPERANDS).then(|| left.number().zip(right.number())).flatten();
    match operands.map(|(left, right)| Expr::binary(op, left, right)) {
        Some(bits) if is_mask(&left) || is_mask(&right) => Ok((Shape::Number(bits), extent)),
        bits => connect(Infix::Bits(op), left, right).map(|(formula, extent)| (Shape::Formula(formula, bits), extent)),
    }
}

fn sum(op: BinaryOp, left: Term<'_>, right: &Term<'_>) -> Combined {
    let operand = right.required_number()?;
    match left.shape {
        Shape::Sum(mut operands) => {
            operands.push(if op == BinaryOp::Add { operand } else { Expr::from(0) - operand });
            Ok((Shape::Sum(operands), left.extent.appended(right.extent)))
        }
        _ => {
            let first = Expr::binary(op, left.required_number()?, operand);
            Ok((Shape::Sum(vec![first]), left.extent.with(right.extent)))
        }
    }
}

fn connect(operator: Infix, left: Term<'_>, right: Term<'_>) -> Result<(Formula, Extent), String> {
    let (plain, appended) = (left.extent.with(right.extent), left.extent.appended(right.extent));
    let (left, right) = (left.formula(), right.formula());
    let always = |formula: Formula| Formula::Always(formula.into());
    let formula = match (operator, operator.binding(), left) {
        (_, Binding::And, Formula::And(mut operands)) => {
            operands.push(right);
            return Ok((Formula::And(operands), appended));
        }
        (_, Binding::Or, Formula::Or(mut operands)) => {
            operands.push(right);
            return Ok((Formula::Or(operands), appended));
        }
        (_, Binding::And, left) => Formula::And(vec![left, right]),
        (_, Binding::Or, left) => Formula::Or(vec![left, right]),
        (_, binding @ (Binding::Iff | Binding::Xor), left) => {
            let extent = plain.repeated(2, 1).checked()?;
            let right = if binding == Binding::Xor { !right } else { right };
            let both = Formula::And(vec![left.clone(), right.clone()]);
            return Ok((Formula::Or(vec![both, Formula::And(vec![!left, !right])]), extent));
        }
        (Infix::LeadsTo, _, left) => always(left.implies(Formula::Eventually(right.into()))),
        (Infix::Precedes, _, left) => always(right.implies(Formula::Once(left.into()))),
        (Infix::Excludes, _, left) => {
            !Formula::And(vec![Formula::Eventually(left.into()), Formula::Eventually(right.into())])
        }
        (Infix::Until, _, left) => Formula::Until(left.into(), right.into()),
        (Infix::WeakUntil, _, left) => Formula::WeakUntil(left.into(), right.into()),
        (Infix::Release, _, left) => Formula::Release(left.into(), right.into()),
        (Infix::StrongRelease, _, left) => !Formula::WeakUntil((!left).into(), (!right).into()),
        (Infix::Since, _, left) => Formula::Since(left.into(), right.into()),
        (Infix::Triggered, _, left) => !Formula::Since((!left).into(), (!right).into()),
        (_, _, left) => left.implies(right),
    };
    Ok((formula, plain))
}

/// `subject at most N times` or `subject at least N times`. A condition counts each time that it becomes true.
pub fn counted(operator: Infix, subject: Term<'_>, times: usize) -> Combined {
    let extent = subject.extent.repeated(times + 1, 3).checked().map_err(|cause| format!("{cause} to count so far"))?;
    let subject = subject.formula();
    let occurs = if subject.has_event() {
        subject
    } else {
        Formula::And(vec![subject.clone(), !Formula::Yesterday(subject.into())])
    };
    let at_most = |times: usize| {
        (0..times).fold(Formula::Always((!occurs.clone()).into()), |fewer, _| {
            Formula::Always(occurs.clone().implies(Formula::Next(fewer.into())).into())
        })
    };
    let formula = match (operator, times) {
        (Infix::AtMost, _) => at_most(times),
        (_, 0) => Formula::constant(true),
        _ => !at_most(times - 1),
    };
    Ok((Shape::Formula(formula, None), extent))
}
