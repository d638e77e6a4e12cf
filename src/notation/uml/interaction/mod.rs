//! Interactions (sequence diagrams), whatever they were written in, and their lowering to a model.

mod lead;
mod lower;
mod narrator;
mod outline;
pub mod picture;
mod schedule;
mod slots;
#[cfg(test)]
mod tests;
pub mod xmi;

pub use lower::{Lowered, lower_in_order};
pub use schedule::Order;

use crate::model::Model;
use crate::notation::ReadOptions;

/// How deep fragments and references may nest.
pub const MAX_DEPTH: usize = 100;
/// The most messages and fragments in an interaction, with its references filled in.
pub const MAX_PARTS: usize = 10_000;

/// A sequence diagram.
#[derive(Clone, Debug, Default)]
pub struct Interaction {
    /// Its name.
    pub name: String,
    /// The participants, from left to right.
    pub lifelines: Vec<Lifeline>,
    /// The messages. Each has one [`Occurrence`] in the body for each end that is on a lifeline.
    pub messages: Vec<Message>,
    /// The stereotypes of messages, by position, apart from any that are written into a name.
    pub message_stereotypes: std::collections::BTreeMap<usize, Vec<String>>,
    /// The indices of the messages that are further copies of the one before them, sent to other receivers.
    pub multicast_copies: std::collections::BTreeSet<usize>,
    /// What happens, from top to bottom.
    pub body: Vec<Item>,
    /// Pairs of occurrences of which the first must come before the second, whatever their lifelines.
    pub orderings: Vec<(Occurrence, Occurrence)>,
}

/// A participant.
#[derive(Clone, Debug, Default)]
pub struct Lifeline {
    /// Its id in the file.
    pub id: String,
    /// Its name as the diagram shows it.
    pub name: String,
    /// The name of its class, or nothing.
    pub class: String,
    /// Its stereotypes, without brackets. A kind of participant such as `actor` or `boundary` is one.
    pub stereotypes: Vec<String>,
}

/// What the sender of a message expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    /// It waits for the reply, if the diagram shows one.
    Synchronous,
    /// It goes on at once.
    Asynchronous,
    /// It answers the latest open call from the receiver.
    Reply,
}

/// An arrow.
#[derive(Clone, Debug)]
pub struct Message {
    /// Its id in the file.
    pub id: String,
    /// Its text, which may be empty.
    pub name: String,
    /// What its sender expects.
    pub sort: Sort,
    /// The position of the sending lifeline. A found message has none.
    pub sender: Option<usize>,
    /// The position of the receiving lifeline. A lost message has none.
    pub receiver: Option<usize>,
}

/// An end of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Send,
    Receive,
}

/// The sending or the receiving of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Occurrence {
    /// The position of the message.
    pub message: usize,
    /// Which end.
    pub end: End,
}

/// A piece of an interaction or of an operand.
#[derive(Clone, Debug)]
pub enum Item {
    Occurrence(Occurrence),
    Fragment(Fragment),
}

/// A frame around operands.
#[derive(Clone, Debug)]
pub struct Fragment {
    /// Its id in the file.
    pub id: String,
    /// How its operands combine.
    pub operator: Operator,
    /// Its compartments, from top to bottom.
    pub operands: Vec<Operand>,
}

/// A compartment of a fragment.
#[derive(Clone, Debug, Default)]
pub struct Operand {
    /// Its guard or caption, without brackets. May be empty.
    pub guard: String,
    /// What happens in it.
    pub items: Vec<Item>,
}

/// How the operands of a fragment combine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operator {
    /// One of them happens.
    Alt,
    /// It happens or not.
    Opt,
    /// It happens at least `least` times and at most `most`.
    Loop { least: u32, most: Option<u32> },
    /// They interleave.
    Par,
    /// It happens in place of the rest of the enclosing operand, and ends a loop that it is directly in.
    Break,
    /// They follow each other on each lifeline.
    Seq,
    /// Each is over on all lifelines before the next begins.
    Strict,
    /// Nothing else happens on its lifelines from its first occurrence to its last.
    Critical,
    /// Messages with these names do not count in it.
    Ignore(Vec<String>),
    /// Only messages with these names count in it.
    Consider(Vec<String>),
    /// It must happen, as everything else must.
    Assert,
    /// It must not happen, so it is in no run.
    Neg,
    /// A use of the interaction with this name, whose body is the operand. There is none if it was not found.
    Ref(String),
}

impl Operator {
    /// The word in the corner of the frame.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Alt => "alt",
            Self::Opt => "opt",
            Self::Loop { .. } => "loop",
            Self::Par => "par",
            Self::Break => "break",
            Self::Seq => "seq",
            Self::Strict => "strict",
            Self::Critical => "critical",
            Self::Ignore(_) => "ignore",
            Self::Consider(_) => "consider",
            Self::Assert => "assert",
            Self::Neg => "neg",
            Self::Ref(_) => "ref",
        }
    }

    /// The operator that `keyword` names. `caption` may give a loop's bounds, and `names` are for a filter.
    pub fn named(keyword: &str, caption: &str, names: Vec<String>) -> Option<Self> {
        let (least, most) = loop_bounds(caption).unwrap_or((0, None));
        let plain = [Self::Alt, Self::Opt, Self::Par, Self::Break, Self::Seq, Self::Strict, Self::Critical];
        let others = [Self::Assert, Self::Neg, Self::Loop { least, most }];
        let filters = [Self::Ignore(names.clone()), Self::Consider(names)];
        plain.into_iter().chain(others).chain(filters).find(|known| known.keyword().eq_ignore_ascii_case(keyword))
    }

    /// Whether a message called `name` does not count inside this fragment.
    pub fn hides(&self, name: &str) -> bool {
        let is_listed = |names: &[String]| names.iter().any(|listed| key(listed) == key(name));
        match self {
            Self::Ignore(names) => is_listed(names),
            Self::Consider(names) => !is_listed(names),
            _ => false,
        }
    }
}

/// The bounds in `3`, `3 times`, `1..3`, `(1, *)` and the like, which a guard in square brackets may follow.
fn loop_bounds(caption: &str) -> Option<(u32, Option<u32>)> {
    let caption = caption.trim_start_matches('[').split('[').next()?.to_lowercase().replace("..", ",");
    let bounds = caption.trim_matches([' ', '(', ')', ']']).trim_end_matches("times").trim_end_matches('x');
    let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
    let most = if matches!(most.trim(), "*" | "n") { None } else { Some(most.trim().parse().ok()?) };
    Some((least.trim().parse().ok()?, most))
}

/// A message's name without its arguments.
pub fn stem(name: &str) -> &str {
    name.split('(').next().map(str::trim).filter(|stem| !stem.is_empty()).unwrap_or(name)
}

/// The loose key of a name without its arguments.
pub fn key(name: &str) -> String {
    crate::names::get_loose_key(stem(name))
}

impl Interaction {
    /// The position of the lifeline on which `occurrence` happens.
    pub fn lifeline_of(&self, occurrence: Occurrence) -> Option<usize> {
        let message = &self.messages[occurrence.message];
        if occurrence.end == End::Send { message.sender } else { message.receiver }
    }

    /// The name of the lifeline at `position`, or nothing.
    pub fn name_of(&self, position: Option<usize>) -> &str {
        position.map_or("", |position| &self.lifelines[position].name)
    }

    /// Adds `message`, and returns its occurrences with the send first.
    pub fn add(&mut self, message: Message) -> Vec<Item> {
        let ends = [message.sender.map(|_| End::Send), message.receiver.map(|_| End::Receive)];
        self.messages.push(message);
        let message = self.messages.len() - 1;
        ends.into_iter().flatten().map(|end| Item::Occurrence(Occurrence { message, end })).collect()
    }

    /// The model whose runs are the interaction's. An error is a clause that says why there is none.
    pub fn lower(&self, options: &ReadOptions, warnings: &mut Vec<String>) -> Result<Model, String> {
        lower_in_order(self, &Order::Lifelines, options.token_bound, warnings).map(|lowered| lowered.model)
    }
}

impl Message {
    /// The message as a sentence mentions it.
    pub fn mention(&self) -> String {
        match (self.name.as_str(), self.sort) {
            ("", Sort::Reply) => "a reply".into(),
            ("", _) => "a message".into(),
            (name, _) => format!("\"{name}\""),
        }
    }
}

/// Every occurrence in `items`, from top to bottom.
pub fn occurrences(items: &[Item]) -> Vec<Occurrence> {
    let within = |item: &Item| match item {
        Item::Occurrence(occurrence) => vec![*occurrence],
        Item::Fragment(fragment) => fragment.operands.iter().flat_map(|operand| occurrences(&operand.items)).collect(),
    };
    items.iter().flat_map(within).collect()
}
