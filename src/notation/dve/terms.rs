//! The grammar of expressions, by precedence climbing.

use super::cursor::{Cursor, Parsed};
use super::syntax::{Access, Form, Link, Term};
use crate::input::InputError;
use crate::model::Expr;

/// The deepest that operators and brackets nest in one expression.
pub const MAX_NESTING: usize = 128;

const UNARY_PRECEDENCE: u8 = 9;

enum Operator {
    Chain(Link),
    Binary(fn(Expr, Expr) -> Expr),
}

/// The precedence and the meaning of the binary operator `text`. All are left-associative. Unlike C, DiVinE's grammar has
/// one level for `and` and `or`, and one for the bitwise operators.
fn operator(text: &str) -> Option<(u8, Operator)> {
    use Operator::{Binary, Chain};
    Some(match text {
        "imply" => (1, Binary(|left, right| (!left).or(right))),
        "||" | "or" => (2, Chain(Link::Or)),
        "&&" | "and" => (2, Chain(Link::And)),
        "|" => (3, Binary(|left, right| left | right)),
        "^" => (3, Binary(|left, right| left ^ right)),
        "&" => (3, Binary(|left, right| left & right)),
        "==" => (4, Binary(Expr::equals)),
        "!=" => (4, Binary(Expr::differs)),
        "<" => (5, Binary(Expr::below)),
        "<=" => (5, Binary(Expr::at_most)),
        ">" => (5, Binary(Expr::above)),
        ">=" => (5, Binary(Expr::at_least)),
        "<<" => (6, Binary(|left, right| left << right)),
        ">>" => (6, Binary(|left, right| left >> right)),
        "+" => (7, Chain(Link::Plus)),
        "-" => (7, Binary(|left, right| left - right)),
        "*" => (8, Binary(|left, right| left * right)),
        "/" => (8, Binary(|left, right| left / right)),
        "%" => (8, Binary(|left, right| left % right)),
        _ => return None,
    })
}

pub fn term<'s>(cursor: &mut Cursor<'s>) -> Parsed<Term<'s>> {
    climb(cursor, 0, 0)
}

pub fn access<'s>(cursor: &mut Cursor<'s>) -> Parsed<Access<'s>> {
    nested_access(cursor, 0)
}

fn climb<'s>(cursor: &mut Cursor<'s>, lowest: u8, depth: usize) -> Parsed<Term<'s>> {
    if depth > MAX_NESTING {
        return Err(too_deep(cursor));
    }
    let mut left = operand(cursor, depth + 1)?;
    while let Some((precedence, operator)) = operator(cursor.peek().text).filter(|(found, _)| *found >= lowest) {
        cursor.advance();
        let right = climb(cursor, precedence + 1, depth + 1)?;
        left = join(operator, left, right);
        if left.height > MAX_NESTING {
            return Err(too_deep(cursor));
        }
    }
    Ok(left)
}

fn join<'s>(operator: Operator, mut left: Term<'s>, right: Term<'s>) -> Term<'s> {
    if let (Operator::Chain(link), Form::Chain(so_far, operands)) = (&operator, &mut left.form)
        && link == so_far
    {
        left.height = left.height.max(right.height + 1);
        operands.push(right);
        return left;
    }
    let (offset, height) = (left.offset, left.height.max(right.height) + 1);
    let form = match operator {
        Operator::Chain(link) => Form::Chain(link, vec![left, right]),
        Operator::Binary(apply) => Form::Binary(apply, left.into(), right.into()),
    };
    Term { form, offset, height }
}

fn operand<'s>(cursor: &mut Cursor<'s>, depth: usize) -> Parsed<Term<'s>> {
    if let Some(inner) = cursor.enclosed(("(", ")"), |cursor| climb(cursor, 0, depth))? {
        return Ok(inner);
    }
    let token = cursor.peek();
    let mut unary = |apply: fn(Expr) -> Expr| {
        cursor.advance();
        climb(cursor, UNARY_PRECEDENCE, depth).map(|inner| Form::Unary(apply, inner.into()))
    };
    let form = match token.text {
        "!" | "not" => unary(|inner| !inner)?,
        "-" => unary(|inner| Expr::from(0) - inner)?,
        "~" => unary(|inner| inner ^ -1)?,
        "true" | "false" => Form::Number((cursor.advance().text == "true").into()),
        _ if token.is_number() => Form::Number(number(cursor)?),
        _ if token.is_word() => reference(cursor, depth)?,
        _ => return Err(cursor.expected("an expression")),
    };
    let height = match &form {
        Form::Unary(_, inner)
        | Form::Variable(Access { index: Some(inner), .. })
        | Form::Remote(_, Access { index: Some(inner), .. }) => inner.height + 1,
        _ => 0,
    };
    Ok(Term { form, offset: token.offset, height })
}

fn number(cursor: &mut Cursor<'_>) -> Parsed<i32> {
    let value = cursor.peek().text.parse().map_err(|_| cursor.expected("a decimal number below 2^31"))?;
    cursor.advance();
    Ok(value)
}

fn reference<'s>(cursor: &mut Cursor<'s>, depth: usize) -> Parsed<Form<'s>> {
    let first = nested_access(cursor, depth)?;
    Ok(match first.index {
        None if cursor.eat(".") => Form::InState(first.name, cursor.name()?),
        None if cursor.eat("->") => Form::Remote(first.name, nested_access(cursor, depth)?),
        _ => Form::Variable(first),
    })
}

fn nested_access<'s>(cursor: &mut Cursor<'s>, depth: usize) -> Parsed<Access<'s>> {
    let name = cursor.name()?;
    Ok(Access { name, index: cursor.enclosed(("[", "]"), |cursor| climb(cursor, 0, depth))?.map(Box::new) })
}

fn too_deep(cursor: &Cursor<'_>) -> InputError {
    cursor.error(format!("this expression nests more than {MAX_NESTING} deep")).remedy("split it up")
}
