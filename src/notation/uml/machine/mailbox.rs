//! The queue of a machine. Messages that a state defers stay at its front, and a cursor points past them. Those that
//! code defers wait on a shelf of their port.

use std::collections::BTreeMap;

use super::Machine;
use super::service::{End, Recall};
use crate::model::{Array, Expr, Local, ModelBuilder, Queue, Statement, VarId};

/// The letter that is being handled.
pub const HANDLED: Local = Local(0);
/// How far a recall has searched its shelf, and how many messages it has moved. A send with a priority uses the
/// first for its index in the queue.
const SEARCHED: Local = Local(1);
const MOVED: Local = Local(2);
/// The first local that is free for the variables of code.
pub const FIRST_FREE_LOCAL: u16 = 3;
/// How far from zero an argument may be. The variable that it ends up in has the range that matters.
const MAX_ARGUMENT: i32 = i32::MAX / 2;

/// A kind of message that can be in a queue.
pub struct Letter {
    pub signal: String,
    /// The sending machine, or none for the environment and for timers.
    pub sender: Option<usize>,
    /// Whether only hidden states and transitions send it.
    pub is_hidden: bool,
    /// The rank of its priority, if it has one. It overtakes letters with a higher rank.
    pub rank: Option<usize>,
}

/// Messages in a row. It has one place more than the bound: a state that uses it is reported and not expanded.
pub struct Line {
    pub queue: Queue,
    /// One array for each argument, beside the queue's own.
    columns: Vec<Array>,
}

pub struct Mailbox {
    /// The lines hold a position here plus one.
    pub letters: Vec<Letter>,
    pub line: Line,
    /// The messages that code has deferred, by port.
    pub shelves: BTreeMap<String, Line>,
    /// How many messages at the front have been deferred since the last transition.
    pub cursor: Option<VarId>,
    pub bound: i32,
}

impl Line {
    fn new(name: &str, letters: usize, arguments: usize, capacity: u16, builder: &mut ModelBuilder) -> Self {
        let (queue, empty) = (builder.queue(name, 0..=letters as i32, capacity), vec![0; capacity.into()]);
        let column = |at| builder.array(&format!("argument {at} in {name}"), -MAX_ARGUMENT..=MAX_ARGUMENT, &empty);
        Self { queue, columns: (1..=arguments).map(column).collect() }
    }

    fn arrays(&self) -> impl Iterator<Item = Array> {
        [self.queue.items].into_iter().chain(self.columns.iter().copied())
    }

    /// The letter at `place`, then its arguments.
    fn read(&self, place: &Expr) -> Vec<Expr> {
        self.arrays().map(|array| array.get(place.clone())).collect()
    }

    fn holds(&self, code: i32) -> Expr {
        Expr::any(self.queue.items.elements().map(|place| place.get().equals(code)))
    }

    /// Appends a letter and its arguments.
    fn push(&self, entry: Vec<Expr>) -> Statement {
        let writes = self.arrays().zip(entry).map(|(array, value)| array.set(self.queue.length, value));
        Statement::when(self.queue.has_room(), writes.chain([self.queue.length.increase(1)]))
    }

    fn insert(&self, place: &Expr, entry: Vec<Expr>) -> Statement {
        let mut statements = Vec::new();
        for (array, value) in self.arrays().zip(entry.into_iter().chain(std::iter::repeat(0.into()))) {
            let shift = |at: i32| array.set(at, place.clone().below(at).select(array.get(at - 1), array.get(at)));
            statements.extend((1..array.length() as i32).rev().map(shift));
            statements.push(array.set(place.clone(), value));
        }
        Statement::when(self.queue.has_room(), statements.into_iter().chain([self.queue.length.increase(1)]))
    }

    fn remove(&self, place: &Expr) -> Vec<Statement> {
        let close_up = |array: Array| {
            let later = array.elements().skip(1).map(Expr::from).chain([0.into()]);
            let moves = array.elements().zip(later).zip(0..);
            moves.map(|((own, next), at)| own.set(place.clone().at_most(at).select(next, own)))
        };
        self.arrays().flat_map(close_up).chain([self.queue.length.increase(-1)]).collect()
    }
}

impl Mailbox {
    /// `arguments` says how many values travel with a signal.
    pub fn new(
        machine: &Machine,
        letters: Vec<Letter>,
        arguments: impl Fn(&str) -> usize,
        bound: u16,
        builder: &mut ModelBuilder,
    ) -> Self {
        let bound = bound.min(u16::MAX - 1);
        let mut line = |name: String, arguments| Line::new(&name, letters.len(), arguments, bound + 1, builder);
        let widest = letters.iter().map(|letter| arguments(&letter.signal)).max().unwrap_or(0);
        let main = line(format!("the queue of {}", machine.name), widest);
        let mut widths = BTreeMap::<&str, usize>::new();
        if machine.defers_by_code() {
            for letter in &letters {
                let width = widths.entry(&machine.inlets[&letter.signal].port).or_default();
                *width = arguments(&letter.signal).max(*width);
            }
        }
        let shelf = |(port, width): (&str, usize)| {
            (port.to_owned(), line(format!("what {} has deferred on {port}", machine.name), width))
        };
        let shelves = widths.into_iter().map(shelf).collect();
        let defers = machine.vertices.iter().any(|vertex| !vertex.defers.is_empty());
        let cursor =
            defers.then(|| builder.variable(format!("deferred by {}", machine.name), 0..=i32::from(bound) + 1, 0));
        Self { letters, line: main, shelves, cursor, bound: bound.into() }
    }

    pub fn code(&self, signal: &str, sender: Option<usize>) -> i32 {
        let found = self.letters.binary_search_by(|it| (it.signal.as_str(), it.sender).cmp(&(signal, sender)));
        found.map_or(0, |at| at as i32 + 1)
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        [&self.line].into_iter().chain(self.shelves.values())
    }

    pub fn overflows(&self) -> Expr {
        Expr::any(self.lines().map(|line| line.queue.length.get().above(self.bound)))
    }

    /// The place of the next message.
    fn next(&self) -> Expr {
        self.cursor.map_or(0.into(), VarId::get)
    }

    /// That it holds nothing but deferred messages.
    pub fn is_drained(&self) -> Expr {
        self.line.queue.length.get().equals(self.next())
    }

    pub fn holds(&self, code: i32) -> Expr {
        Expr::any(self.lines().map(|line| line.holds(code)))
    }

    pub fn is_next(&self, code: i32) -> Expr {
        let queue = self.line.queue;
        match self.cursor {
            Some(cursor) => cursor.get().below(queue.length).and(queue.items.get(cursor).equals(code)),
            None => queue.front().equals(code),
        }
    }

    /// The arguments of the next message.
    pub fn arguments(&self) -> Vec<Expr> {
        self.line.read(&self.next()).split_off(1)
    }

    pub fn put(&self, code: i32, arguments: Vec<Expr>) -> Statement {
        let entry = [vec![code.into()], arguments].concat();
        let rank = usize::try_from(code - 1).ok().and_then(|index| self.letters.get(index)?.rank);
        let overtaken = self.letters.iter().zip(1..).filter(|(letter, _)| rank.is_some() && letter.rank > rank);
        let overtaken_codes: Vec<i32> = overtaken.map(|(_, code)| code).collect();
        if overtaken_codes.is_empty() {
            return self.line.push(entry);
        }
        let is_overtaken = |item: VarId| Expr::any(overtaken_codes.iter().map(|&code| item.get().equals(code)));
        let index = self.line.queue.length.get() - Expr::sum(self.line.queue.items.elements().map(is_overtaken));
        Statement::when(true.into(), [SEARCHED.set(index), self.line.insert(&SEARCHED.get(), entry)])
    }

    /// Removes the next message.
    pub fn take(&self) -> Vec<Statement> {
        self.line.remove(&self.next())
    }

    /// Shelves the message that is being handled.
    pub fn defer(&self, port: &str, arguments: Vec<Expr>) -> Option<Statement> {
        Some(self.shelves.get(port)?.push([vec![HANDLED.get()], arguments].concat()))
    }

    /// Moves messages from a shelf to the queue. They keep their order.
    pub fn recall(&self, Recall { port, signals, takes_all, end }: &Recall) -> Vec<Statement> {
        let Some(shelf) = self.shelves.get(port) else { return Vec::new() };
        let place = if signals.is_some() { SEARCHED.get() } else { 0.into() };
        let entry = shelf.read(&place);
        let is_meant = signals.as_ref().map_or(true.into(), |signals| {
            let codes = self.letters.iter().zip(1..).filter(|(letter, _)| signals.contains(&letter.signal));
            Expr::any(codes.map(|(_, code)| entry[0].clone().equals(code)))
        });
        let delivery = end.map(|end| match end {
            End::Front => self.line.insert(&MOVED.get(), entry),
            End::Back => self.line.push(entry),
        });
        let moving = delivery.into_iter().chain(shelf.remove(&place)).chain([MOVED.set(MOVED.get() + 1)]).collect();
        let is_due = place.below(shelf.queue.length).and(Expr::from(*takes_all).or(MOVED.get().equals(0)));
        let round = Statement::when(is_due, [Statement::If(is_meant, moving, vec![SEARCHED.set(SEARCHED.get() + 1)])]);
        let rounds = if *takes_all || signals.is_some() { shelf.queue.items.length() } else { 1 };
        [SEARCHED.set(0), MOVED.set(0)].into_iter().chain(std::iter::repeat_n(round, rounds)).collect()
    }
}
