//! Reads guards and actions. What is not understood stays text: a free condition, or an opaque action.

use std::ops::RangeInclusive;

use super::code::{Action, Declaration, Guard, Storage, Term};
use crate::model::BinaryOp;
use crate::wording::single_spaced;

/// How deep an expression or an `if` may nest. Deeper ones are taken as free text.
const MAX_NESTING: usize = 32;
/// The longest expression that is read, in bytes.
const MAX_LENGTH: usize = 2000;

/// The most operations in an argument of `min`, `max` or `abs`.
const MAX_ARGUMENT_SIZE: usize = 64;

impl Term {
    /// Reads an expression in the notation of C, Java or OCL.
    pub fn parse(text: &str) -> Self {
        let mut parser = Parser { rest: text.trim().trim_end_matches(';') };
        let term = (text.len() <= MAX_LENGTH).then(|| parser.parse_conditional(0)).flatten();
        term.filter(|_| parser.rest.trim().is_empty()).unwrap_or(Self::Unknown)
    }
}

impl Guard {
    /// Reads the text between a guard's brackets.
    pub fn parse(text: &str) -> Self {
        let text = single_spaced(text);
        match text.to_lowercase().as_str() {
            "" | "true" => Self::None,
            "else" | "otherwise" => Self::Else,
            _ => Self::When(Term::parse(&text), text),
        }
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// The rest of `text` after `word`, in any case.
pub(super) fn after<'t>(text: &'t str, word: &str) -> Option<&'t str> {
    let (head, rest) = text.trim_start().split_at_checked(word.len())?;
    let is_whole = !(word.ends_with(is_word) && rest.starts_with(is_word));
    (head.eq_ignore_ascii_case(word) && is_whole).then(|| rest.trim_start())
}

/// The dotted name at the start of `text`, without `self` or `this`, and the rest.
fn name(text: &str) -> Option<(&str, &str)> {
    let text = ["self.", "this.", "this->"].iter().find_map(|own| text.strip_prefix(own)).unwrap_or(text);
    let (name, rest) = text.split_at(text.find(|letter| !is_word(letter) && letter != '.').unwrap_or(text.len()));
    name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_').then(|| (name, rest.trim_start()))
}

/// Where the first of `marks` is that no bracket or quote encloses.
pub(super) fn find_outside(text: &str, marks: &[char]) -> Option<usize> {
    let (mut depth, mut is_quoted) = (0, false);
    text.find(|letter| {
        is_quoted ^= letter == '"';
        if is_quoted {
            return false;
        }
        let is_found = depth <= 0 && marks.contains(&letter);
        depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        is_found
    })
}

/// What the brackets at the start of `text` enclose, and the rest.
pub(super) fn enclosed(text: &str, open: char, close: char) -> Option<(&str, &str)> {
    let inner = text.strip_prefix(open)?;
    let end = find_outside(inner, &[close])?;
    Some((inner[..end].trim(), inner[end + 1..].trim_start()))
}

type Combine = fn(Box<Term>, Box<Term>) -> Term;

/// The binary operators, from the loosest to the tightest. Of two spellings that start alike the longer is first.
const LEVELS: &[&[(&[&str], Combine)]] = &[
    &[(&["implies"], |left, right| Term::Or(Term::Not(left).into(), right))],
    &[(&["xor"], |left, right| Term::Binary(BinaryOp::NotEqual, Term::Not(left).into(), Term::Not(right).into()))],
    &[(&["||", "or"], Term::Or)],
    &[(&["&&", "and"], Term::And)],
    &[
        (&["==", "="], |left, right| Term::Binary(BinaryOp::Equal, left, right)),
        (&["!=", "<>", "≠"], |left, right| Term::Binary(BinaryOp::NotEqual, left, right)),
    ],
    &[
        (&["<=", "≤"], |left, right| Term::Binary(BinaryOp::LessOrEqual, left, right)),
        (&[">=", "≥"], |left, right| Term::Binary(BinaryOp::LessOrEqual, right, left)),
        (&["<"], |left, right| Term::Binary(BinaryOp::Less, left, right)),
        (&[">"], |left, right| Term::Binary(BinaryOp::Less, right, left)),
    ],
    &[
        (&["+"], |left, right| Term::Binary(BinaryOp::Add, left, right)),
        (&["-"], |left, right| Term::Binary(BinaryOp::Subtract, left, right)),
    ],
    &[
        (&["*"], |left, right| Term::Binary(BinaryOp::Multiply, left, right)),
        (&["/", "div"], |left, right| Term::Binary(BinaryOp::Divide, left, right)),
        (&["%", "mod"], |left, right| Term::Binary(BinaryOp::Remainder, left, right)),
    ],
];

/// The index in [`LEVELS`] of `==`. The word `not` applies to a whole comparison, unlike `!`.
const EQUALITY_LEVEL: usize = 4;
/// The index in [`LEVELS`] of `<`.
const RELATIONAL_LEVEL: usize = 5;

struct Parser<'t> {
    rest: &'t str,
}

impl Parser<'_> {
    fn take(&mut self, spellings: &[&str]) -> bool {
        spellings.iter().find_map(|spelling| after(self.rest, spelling)).map(|rest| self.rest = rest).is_some()
    }

    fn parse_conditional(&mut self, depth: usize) -> Option<Term> {
        let condition = self.binary(0, depth)?;
        if !self.take(&["?"]) {
            return Some(condition);
        }
        let then = self.parse_conditional(depth + 1).filter(|_| self.take(&[":"]))?;
        Some(Term::If(condition.into(), then.into(), self.parse_conditional(depth + 1)?.into()))
    }

    fn binary(&mut self, level: usize, depth: usize) -> Option<Term> {
        let Some(operators) = LEVELS.get(level) else { return self.operand(depth) };
        if level == EQUALITY_LEVEL && depth <= MAX_NESTING && self.take(&["not"]) {
            return Some(Term::Not(self.binary(level, depth + 1)?.into()));
        }
        let mut term = self.binary(level + 1, depth)?;
        for length in 1.. {
            // `<>` starts like `<`, which binds tighter.
            if level == RELATIONAL_LEVEL && after(self.rest, "<>").is_some() {
                break;
            }
            let Some((_, combine)) = operators.iter().find(|(spellings, _)| self.take(spellings)) else { break };
            term = combine(term.into(), self.binary(level + 1, depth + length / 4)?.into());
            // `0 < n < 5` has different meanings in C and in mathematics.
            if level == RELATIONAL_LEVEL && length > 1 {
                term = Term::Unknown;
            }
        }
        Some(term)
    }

    fn operand(&mut self, depth: usize) -> Option<Term> {
        if depth > MAX_NESTING {
            return None;
        } else if self.take(&["!", "not"]) {
            return Some(Term::Not(self.operand(depth + 1)?.into()));
        } else if self.take(&["-"]) {
            let inner = self.operand(depth + 1)?;
            let negated = inner.literal().and_then(i32::checked_neg).map(Term::Number);
            return negated.or_else(|| Some(Term::Binary(BinaryOp::Subtract, Term::Number(0).into(), inner.into())));
        } else if self.take(&["("]) {
            return self.parse_conditional(depth + 1).filter(|_| self.take(&[")"]));
        } else if self.take(&["true"]) {
            return Some(Term::Number(1));
        } else if self.take(&["false"]) {
            return Some(Term::Number(0));
        }
        let text = self.rest.trim_start();
        let Some((word, rest)) = name(text) else {
            let (digits, rest) =
                text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
            self.rest = rest;
            return digits.parse().ok().map(Term::Number);
        };
        let call = enclosed(rest, '(', ')');
        self.rest = call.map_or(rest, |(_, rest)| rest);
        Some(match call {
            Some((state, _)) if ["in", "oclIsInState", "oclInState"].contains(&word) => {
                Term::In(state.trim_matches('"').into())
            }
            Some((arguments, _)) => parse_function(word, arguments, depth + 1).unwrap_or(Term::Unknown),
            None => Term::Name(word.into()),
        })
    }
}

/// The term for a call of `min`, `max` or `abs`.
fn parse_function(name: &str, arguments: &str, depth: usize) -> Option<Term> {
    let name = Some(name.trim_prefix("Math.")).filter(|name| ["min", "max", "abs"].contains(name))?;
    // Each argument is repeated in the result, so nested calls grow exponentially.
    let parse_argument = |text| {
        let mut parser = Parser { rest: text };
        let term = parser.parse_conditional(depth)?;
        (parser.rest.trim().is_empty() && term.parts().len() <= MAX_ARGUMENT_SIZE).then_some(term)
    };
    let arguments: Vec<_> = listed(arguments).into_iter().map(parse_argument).collect::<Option<_>>()?;
    let (left, right) = match (name, &arguments[..]) {
        ("abs", [operand]) => {
            (operand.clone(), Term::Binary(BinaryOp::Subtract, Term::Number(0).into(), operand.clone().into()))
        }
        ("min" | "max", [left, right]) => (left.clone(), right.clone()),
        _ => return None,
    };
    let is_less = Term::Binary(BinaryOp::Less, left.clone().into(), right.clone().into());
    let (then, otherwise) = if name == "min" { (left, right) } else { (right, left) };
    Some(Term::If(is_less.into(), then.into(), otherwise.into()))
}

/// Whether `code` contains an increment, a decrement or an assignment of C.
pub(super) fn has_side_effect(code: &str) -> bool {
    let is_assignment = |part: &str| {
        let without_comparisons =
            ["==", "!=", "<=", ">="].iter().fold(part.to_owned(), |rest, op| rest.replace(op, " "));
        without_comparisons.contains('=')
    };
    code.split('"').step_by(2).any(|part| part.contains("++") || part.contains("--") || is_assignment(part))
}

/// Reads statements that semicolons, commas or line ends separate.
pub fn actions(text: &str) -> Vec<Action> {
    block(text, 0)
}

fn block(mut text: &str, depth: usize) -> Vec<Action> {
    let mut actions = Vec::new();
    loop {
        text = text.trim_start_matches(|letter: char| letter.is_whitespace() || ";,".contains(letter));
        if text.is_empty() {
            return actions;
        }
        let (first, rest) = statement(text, depth);
        actions.extend(first);
        text = rest;
    }
}

fn statement(text: &str, depth: usize) -> (Vec<Action>, &str) {
    if let Some(comment) = text.strip_prefix("//") {
        return (Vec::new(), comment.split_once('\n').map_or("", |(_, rest)| rest));
    } else if depth < MAX_NESTING {
        if let Some((inner, rest)) = enclosed(text, '{', '}') {
            return (block(inner, depth + 1), rest);
        } else if let Some((condition, rest)) = after(text, "if").and_then(|rest| enclosed(rest, '(', ')')) {
            let (then, rest) = statement(rest, depth + 1);
            let otherwise = after(rest.trim_start().trim_start_matches(';'), "else");
            let (otherwise, rest) = otherwise.map_or((Vec::new(), rest), |rest| statement(rest, depth + 1));
            return (vec![Action::If(Term::parse(condition), single_spaced(condition), then, otherwise)], rest);
        }
    }
    let (first, rest) = text.split_at(find_outside(text, &[';', ',', '\n']).unwrap_or(text.len()));
    let first = first.trim();
    if is_control_statement_with_send(first) {
        return (
            vec![Action::Unsupported(format!("runs `{}`, whose sends cannot be read", single_spaced(first)))],
            rest,
        );
    }
    let action = declaration(first).or_else(|| send(first)).or_else(|| assignment(first)).or_else(|| call(first));
    (vec![action.unwrap_or_else(|| Action::Opaque(first.into()))], rest)
}

/// Whether `text` is a loop, or a condition in an unknown syntax, with a send inside.
fn is_control_statement_with_send(text: &str) -> bool {
    let mut words = text.split(|character| !is_word(character));
    words.next().is_some_and(|first| ["while", "for", "do", "repeat", "loop", "switch", "if"].contains(&first))
        && (text.contains('^') || words.any(|word| matches!(word, "send" | "raise")))
}

/// The values of a type that is written `0..3`, `int[0..3]` or `Boolean`.
pub fn range(kind: &str) -> Option<RangeInclusive<i32>> {
    if kind.to_lowercase().contains("bool") {
        return Some(0..=1);
    }
    let (low, high) = kind.split_once("..")?;
    let low = low.trim_start_matches(|letter: char| !letter.is_ascii_digit() && letter != '-');
    Some(low.trim().parse().ok()?..=high.trim_matches([' ', ']', ')']).parse().ok()?)
}

fn declaration(text: &str) -> Option<Action> {
    let (name, rest) = name(after(text, "var")?)?;
    let (kind, initial) = rest.split_once('=').map_or((rest, None), |(kind, value)| (kind, Some(Term::parse(value))));
    let range = range(kind);
    let initial = match initial {
        Some(term) => term.literal()?,
        None => range.clone().filter(|range| !range.contains(&0)).map_or(0, |range| *range.start()),
    };
    Some(Action::Declare(Declaration { name: name.into(), range, initial: Some(initial), storage: Storage::Variable }))
}

/// `object.member`, perhaps with arguments, and what follows.
fn member(text: &str) -> Option<(Option<String>, String, &str)> {
    let (dotted, rest) = name(text)?;
    let rest = enclosed(rest, '(', ')').map_or(rest, |(_, rest)| rest);
    let (object, member) =
        dotted.rsplit_once('.').map_or((None, dotted), |(object, member)| (Some(object.into()), member));
    Some((object, member.into(), rest))
}

/// The items of the first list in round brackets in `text`.
pub(super) fn bracketed(text: &str) -> Vec<&str> {
    listed(text.find('(').and_then(|open| enclosed(&text[open..], '(', ')')).map_or("", |(inner, _)| inner))
}

/// The items of a list with commas.
pub(super) fn listed(mut rest: &str) -> Vec<&str> {
    let mut items = Vec::new();
    while !rest.is_empty() {
        let (first, others) = rest.split_at(find_outside(rest, &[',']).unwrap_or(rest.len()));
        items.push(first.trim());
        rest = others.trim_prefix(',');
    }
    items
}

fn send(text: &str) -> Option<Action> {
    let arguments = |text| bracketed(text).into_iter().map(Term::parse).collect();
    if let Some((to, sent)) = text.split_once('!').filter(|(to, _)| to.trim().chars().all(is_word)) {
        let (_, signal, rest) = member(sent.trim())?;
        let to = Some(to.trim().into()).filter(|to: &String| !to.is_empty());
        return rest.is_empty().then(|| Action::Send { signal, to, arguments: arguments(sent) });
    }
    let sent = ["send", "raise", "^"].iter().find_map(|word| after(text, word))?;
    let sent = enclosed(sent, '(', ')').filter(|(_, rest)| rest.is_empty()).map_or(sent, |(inner, _)| inner);
    let (object, signal, rest) = member(sent)?;
    let arguments = arguments(&sent[..sent.len() - rest.len()]);
    match after(rest, "to") {
        Some(to) => Some(Action::Send { signal, to: Some(to.trim_matches('"').into()), arguments }),
        None => rest.is_empty().then_some(Action::Send { signal, to: object, arguments }),
    }
}

fn assignment(text: &str) -> Option<Action> {
    let prefixed = ["++", "--"].iter().find_map(|step| Some((name(text.strip_prefix(step)?)?.0, *step)));
    let typed = ["int", "bool", "boolean"].iter().find_map(|kind| after(text, kind));
    let (variable, rest) = prefixed.or_else(|| name(typed.unwrap_or(text)))?;
    // In `a = b++` and `a = b = 1`, the right side writes too. After `:=`, `=` is a comparison.
    if rest.split_once('=').is_some_and(|(operator, value)| operator != ":" && has_side_effect(value)) {
        return None;
    }
    let update = |op, amount| Term::Binary(op, Term::Name(variable.into()).into(), Box::new(amount));
    let operators = [
        ("+=", BinaryOp::Add),
        ("-=", BinaryOp::Subtract),
        ("*=", BinaryOp::Multiply),
        ("/=", BinaryOp::Divide),
        ("%=", BinaryOp::Remainder),
    ];
    let value = match rest {
        "++" => update(BinaryOp::Add, Term::Number(1)),
        "--" => update(BinaryOp::Subtract, Term::Number(1)),
        _ => match operators.iter().find_map(|(spelling, op)| Some((*op, rest.strip_prefix(spelling)?))) {
            Some((op, amount)) => update(op, Term::parse(amount)),
            None => Term::parse(rest.strip_prefix(":=").or(rest.strip_prefix('=')).filter(|it| !it.starts_with('='))?),
        },
    };
    Some(Action::Assign(variable.into(), value))
}

fn call(text: &str) -> Option<Action> {
    member(text).filter(|(.., rest)| rest.is_empty()).map(|(on, name, _)| Action::Call {
        name,
        on,
        text: text.into(),
        is_synchronous: false,
    })
}
