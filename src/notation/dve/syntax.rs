//! A DVE file as it is written, before any name is resolved.

use std::ops::RangeInclusive;

use super::lexer::Token;
use crate::model::Expr;

#[derive(Default)]
pub struct System<'s> {
    pub variables: Vec<Declaration<'s>>,
    pub channels: Vec<Channel<'s>>,
    pub processes: Vec<Process<'s>>,
    /// The process that is an automaton for the bad runs.
    pub property: Option<Token<'s>>,
}

impl<'s> System<'s> {
    pub fn is_property(&self, process: &Process<'_>) -> bool {
        self.property.is_some_and(|name| name.text == process.name.text)
    }

    /// All processes but the property.
    pub fn actors(&self) -> impl Iterator<Item = &Process<'s>> {
        self.processes.iter().filter(|process| !self.is_property(process))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Byte,
    Int,
}

impl Type {
    pub fn range(self) -> RangeInclusive<i32> {
        match self {
            Self::Byte => 0..=255,
            Self::Int => -32768..=32767,
        }
    }

    pub fn wrap_constant(self, value: i32) -> i32 {
        match self {
            Self::Byte => (value as u8).into(),
            Self::Int => (value as i16).into(),
        }
    }

    /// `value`, wrapped into the type's range.
    pub fn wrap(self, value: Expr) -> Expr {
        match (self, value.as_const()) {
            (_, Some(constant)) => self.wrap_constant(constant).into(),
            (Self::Byte, None) => value & 255,
            (Self::Int, None) => ((value + 32768) & 65535) - 32768,
        }
    }
}

pub struct Declaration<'s> {
    pub name: Token<'s>,
    pub kind: Type,
    pub constant: bool,
    pub length: Option<Term<'s>>,
    pub initial: Vec<Term<'s>>,
}

pub struct Channel<'s> {
    pub name: Token<'s>,
    /// The type of each field of a message. Empty for an untyped channel.
    pub fields: Vec<Type>,
    pub capacity: Option<Term<'s>>,
}

pub struct Process<'s> {
    pub name: Token<'s>,
    pub variables: Vec<Declaration<'s>>,
    pub states: Vec<Token<'s>>,
    pub initial: Token<'s>,
    /// An accepted run visits a state of each set infinitely often.
    pub acceptance_sets: Vec<Vec<Token<'s>>>,
    pub committed: Vec<Token<'s>>,
    pub assertions: Vec<Assertion<'s>>,
    pub transitions: Vec<Transition<'s>>,
}

pub struct Assertion<'s> {
    pub state: Token<'s>,
    pub condition: Term<'s>,
    /// The condition as it is written.
    pub text: &'s str,
}

pub struct Transition<'s> {
    pub offset: usize,
    pub from: Token<'s>,
    pub to: Token<'s>,
    pub guard: Option<Term<'s>>,
    pub sync: Option<(Token<'s>, Exchange<'s>)>,
    pub effects: Vec<(Access<'s>, Term<'s>)>,
}

impl<'s> Transition<'s> {
    /// Everything that the transition assigns.
    pub fn targets(&self) -> impl Iterator<Item = &Access<'s>> {
        let received = match &self.sync {
            Some((_, Exchange::Receive(targets))) => targets.as_slice(),
            _ => &[],
        };
        received.iter().chain(self.effects.iter().map(|(target, _)| target))
    }
}

/// What a transition does on a channel.
pub enum Exchange<'s> {
    Send(Vec<Term<'s>>),
    Receive(Vec<Access<'s>>),
}

/// `name` or `name[index]`.
pub struct Access<'s> {
    pub name: Token<'s>,
    pub index: Option<Box<Term<'s>>>,
}

/// An expression.
pub struct Term<'s> {
    pub form: Form<'s>,
    pub offset: usize,
    /// The length of the longest path to a leaf.
    pub height: usize,
}

pub enum Form<'s> {
    Number(i32),
    Variable(Access<'s>),
    /// `Process.state`
    InState(Token<'s>, Token<'s>),
    /// `Process->variable`
    Remote(Token<'s>, Access<'s>),
    Unary(fn(Expr) -> Expr, Box<Term<'s>>),
    Binary(fn(Expr, Expr) -> Expr, Box<Term<'s>>, Box<Term<'s>>),
    /// Operands of one associative operator. They stay flat, so a chain can be of any length.
    Chain(Link, Vec<Term<'s>>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    And,
    Or,
    Plus,
}
