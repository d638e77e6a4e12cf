//! The preprocessor's expressions. Every value is text, and `0` and the empty text are false.

use super::macros::{Macros, split_name};
use super::text::bracketed;

/// Longer expressions and values are not evaluated, which also bounds the recursion.
const MAX_LENGTH: usize = 1000;
/// The operators, loosest first. All are left-associative.
const LEVELS: &[&[&str]] = &[&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/"]];

pub(super) fn is_true(value: &str) -> bool {
    !matches!(value, "" | "0")
}

fn truth(holds: bool) -> String {
    u8::from(holds).to_string()
}

/// The value of `text`, if it uses nothing but literals, variables, comparisons, arithmetic, `&&` and `||`.
pub(super) fn evaluate(text: &str, macros: &Macros) -> Option<String> {
    let text = Some(text.trim()).filter(|text| text.len() <= MAX_LENGTH)?;
    let Some((left, operator, right)) = LEVELS.iter().find_map(|operators| split(text, operators)) else {
        return operand(text, macros).filter(|value| value.len() <= MAX_LENGTH);
    };
    let (left, right) = (evaluate(left, macros)?, evaluate(right, macros)?);
    let numbers = left.parse::<i64>().ok().zip(right.parse::<i64>().ok());
    let order = numbers.map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(&right));
    Some(match operator {
        "||" => truth(is_true(&left) || is_true(&right)),
        "&&" => truth(is_true(&left) && is_true(&right)),
        "==" => truth(order.is_eq()),
        "!=" => truth(order.is_ne()),
        "<=" => truth(order.is_le()),
        ">=" => truth(order.is_ge()),
        "<" => truth(order.is_lt()),
        ">" => truth(order.is_gt()),
        "-" if left.is_empty() => right.parse::<i64>().ok()?.checked_neg()?.to_string(),
        "-" => numbers.and_then(|(left, right)| left.checked_sub(right))?.to_string(),
        "*" => numbers.and_then(|(left, right)| left.checked_mul(right))?.to_string(),
        "/" => numbers.and_then(|(left, right)| left.checked_div(right))?.to_string(),
        _ => numbers.map_or_else(|| format!("{left}{right}"), |(left, right)| left.wrapping_add(right).to_string()),
    })
}

/// The text that a sum of strings and parameters stands for.
pub(super) fn concatenation(mut sum: &str) -> String {
    let mut terms = Vec::new();
    while let Some((rest, _, last)) = split(sum, &["+"]) {
        terms.push(last);
        sum = rest;
    }
    terms.push(sum);
    terms.into_iter().rev().map(|term| term.trim().trim_matches('"')).collect()
}

/// Splits at the last of `operators` outside quotes and brackets.
fn split<'a>(text: &'a str, operators: &[&'static str]) -> Option<(&'a str, &'static str, &'a str)> {
    let mut depth = 0;
    let mut open_quote = None;
    text.char_indices().rev().find_map(|(index, character)| {
        match (open_quote, character) {
            (Some(quote), _) => open_quote = Some(quote).filter(|&quote| quote != character),
            (None, '"' | '\'') => open_quote = Some(character),
            (None, '(' | ')') => depth += if character == ')' { 1 } else { -1 },
            _ => {}
        }
        let is_outside = depth == 0 && open_quote.is_none();
        let operator = operators.iter().find(|operator| is_outside && text[index..].starts_with(**operator))?;
        Some((&text[..index], *operator, &text[index + operator.len()..]))
    })
}

fn operand(text: &str, macros: &Macros) -> Option<String> {
    if let Some(string) = ['"', '\''].iter().find_map(|&quote| text.strip_circumfix(quote, quote)) {
        return Some(string.to_owned());
    }
    let (name, rest) = split_name(text);
    if rest.is_empty() {
        return Some(macros.value(name).unwrap_or(if name.starts_with('$') { "" } else { name }).to_owned());
    }
    let (inner, _) = bracketed(rest).filter(|(_, after)| after.is_empty())?;
    match name {
        "" => evaluate(inner, macros),
        "%true" | "%false" => Some(truth(name == "%true")),
        "%not" => Some(truth(!is_true(&evaluate(inner, macros)?))),
        "%variable_exists" | "%function_exists" => Some(truth(macros.has(inner.trim_matches('"')))),
        _ => None,
    }
}
