//! Guards and actions, whatever language they were written in.

use std::ops::RangeInclusive;

use super::priority::Priority;
use super::service::Service;
use crate::model::BinaryOp;

/// Functions that are known to write no variable.
const PRINTING_FUNCTIONS: &[&str] = &["log", "logger", "print", "printf", "println", "puts", "cout"];

/// An expression over integers. Zero is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Number(i32),
    /// A variable: `count`, or `Machine.count` for that of another machine.
    Name(String),
    /// Whether the state with this name is active.
    In(String),
    Not(Box<Term>),
    And(Box<Term>, Box<Term>),
    Or(Box<Term>, Box<Term>),
    Binary(BinaryOp, Box<Term>, Box<Term>),
    /// Condition, then, else.
    If(Box<Term>, Box<Term>, Box<Term>),
    /// Whether the optional machine at this position has been created.
    Exists(usize),
    /// Whether the machine at this position has started and not terminated.
    Started(usize),
    /// What cannot be evaluated.
    Unknown,
}

/// When a transition can be taken.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Guard {
    /// Always.
    #[default]
    None,
    /// When no other transition from the same vertex, with the same trigger, can.
    Else,
    /// When the term, which was written as this text, is true.
    When(Term, String),
}

/// A variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    /// Its name.
    pub name: String,
    /// Its values, if they are given.
    pub range: Option<RangeInclusive<i32>>,
    /// Its first value, if that is given.
    pub initial: Option<i32>,
    /// How long it lives.
    pub storage: Storage,
}

/// How long a variable lives, and when the model can do without it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    /// It is part of the state.
    #[default]
    Variable,
    /// It is part of the state, unless it may grow for ever and nothing depends on it.
    Attribute,
    /// It is part of the state, but its value may stand for a class of values, so formulas cannot name it.
    Abstract,
    /// It holds an argument of the message that is being handled. Apostrophes at the end of its name are not shown.
    Parameter,
    /// It lives for one step, and starts it as zero.
    Local,
}

/// One statement of an effect, an entry or an exit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Sets the variable with this name.
    Assign(String, Term),
    /// Sends a signal to the named machine, or else to all that react to it.
    Send { signal: String, to: Option<String>, arguments: Vec<Term> },
    /// Sends a signal to the machine at a position in the system.
    Post { signal: String, receiver: usize, arguments: Vec<Term>, priority: Priority },
    /// A request to the run-time system.
    Service(Service),
    /// A term, its text, what to do for some values, and what for any other. If it cannot be evaluated, it has one of
    /// those values.
    Among(Term, String, Vec<(i32, Vec<Action>)>, Vec<Action>),
    /// A name, perhaps after that of an object. It is a send if another machine reacts to it. Otherwise it is like
    /// [`Action::Opaque`] with its `text`. If `is_synchronous`, the caller waits for the receiver.
    Call { name: String, on: Option<String>, text: String, is_synchronous: bool },
    /// Condition, its text, then, else.
    If(Term, String, Vec<Action>, Vec<Action>),
    /// Declares a variable of the machine, and does nothing when it is reached.
    Declare(Declaration),
    /// Text that is not understood. It may set the variables that it mentions to any value.
    Opaque(String),
    /// A construct that is not modelled, as a clause that follows the machine's name. The search is cut off after it.
    Unsupported(String),
}

impl Declaration {
    /// Its first value: the given one, or else zero or the start of a range without zero.
    pub fn get_initial_value(&self) -> i32 {
        let range_without_zero = self.range.as_ref().filter(|range| !range.contains(&0));
        self.initial.or(range_without_zero.map(|range| *range.start())).unwrap_or(0)
    }
}

impl Action {
    /// Calls `visitor` on this action and on every action inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Self)) {
        visitor(self);
        self.branches().into_iter().flatten().for_each(|inner| inner.visit(visitor));
    }

    /// The lists of actions directly inside it.
    pub fn branches(&self) -> Vec<&[Self]> {
        match self {
            Self::If(_, _, then, otherwise) => vec![then, otherwise],
            Self::Among(_, _, cases, otherwise) => {
                cases.iter().map(|(_, it)| &it[..]).chain([&otherwise[..]]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The dotted names that it mentions, if it is not understood and does more than print.
    pub fn list_possible_writes(&self) -> Vec<&str> {
        let (Self::Opaque(text) | Self::Call { text, .. }) = self else { return Vec::new() };
        let is_separator = |character: char| !character.is_alphanumeric() && !"_.".contains(character);
        let code = text.split('"').step_by(2);
        let words: Vec<_> = code.flat_map(|part| part.split(is_separator)).filter(|word| !word.is_empty()).collect();
        let is_printing = |word: &&str| word.split('.').any(|part| PRINTING_FUNCTIONS.contains(&part));
        if words.first().is_some_and(is_printing) && !super::syntax::has_side_effect(text) {
            return Vec::new();
        }
        words.into_iter().map(|word| word.trim_prefix("self.").trim_prefix("this.")).collect()
    }

    /// The values that it sends.
    pub fn arguments(&self) -> &[Term] {
        match self {
            Self::Send { arguments, .. } | Self::Post { arguments, .. } => arguments,
            _ => &[],
        }
    }
}

impl Term {
    /// This term and all inside it.
    pub fn parts(&self) -> Vec<&Self> {
        let (mut all, mut next) = (vec![self], 0);
        while let Some(&term) = all.get(next) {
            match term {
                Self::Not(inner) => all.push(inner),
                Self::And(left, right) | Self::Or(left, right) | Self::Binary(_, left, right) => {
                    all.extend([&**left, right])
                }
                Self::If(condition, then, otherwise) => all.extend([&**condition, then, otherwise]),
                _ => {}
            }
            next += 1;
        }
        all
    }

    /// The variables that it names.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts().into_iter().filter_map(|part| if let Self::Name(name) = part { Some(name.as_str()) } else { None })
    }

    /// Whether its value is always 0 or 1.
    pub fn is_boolean(&self) -> bool {
        match self {
            Self::Binary(operator, ..) => operator.is_comparison(),
            _ => matches!(self, Self::In(_) | Self::Not(_) | Self::And(..) | Self::Or(..) | Self::Exists(_)),
        }
    }

    /// Its value, if it is a literal.
    pub fn literal(&self) -> Option<i32> {
        if let Self::Number(value) = self { Some(*value) } else { None }
    }
}

impl Guard {
    /// Both guards. `else` gives way to the other.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::When(left, first), Self::When(right, second)) => {
                Self::When(Term::And(left.into(), right.into()), format!("{first} and {second}"))
            }
            (Self::None, only) | (only @ Self::When(..), _) | (only, Self::None) | (Self::Else, only) => only,
        }
    }
}
