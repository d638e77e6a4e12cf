//! A schedule: the things that an interaction has to do, each with a slot that is set while it is due.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Occurrence, Operator};

/// Positions in [`Schedule::slots`].
pub type Slots = BTreeSet<usize>;

/// A variable to be.
#[derive(Clone, Debug)]
pub enum Slot {
    Event(Event),
    Decision(Decision),
    /// Counts the rounds of a loop up to this number.
    Rounds(u32),
    /// Set while the critical region that has these slots and lanes is under way.
    Critical(Range<usize>, BTreeSet<usize>),
}

#[derive(Clone, Debug)]
pub struct Event {
    pub occurrence: Occurrence,
    pub lane: usize,
    pub after: Slots,
    /// The round of the innermost loop around it.
    pub round: usize,
    /// The outermost `par` around it.
    pub par: Option<usize>,
    /// For the receipt of a reply, the slot of the call.
    pub answers: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub element: String,
    pub keyword: &'static str,
    pub branches: Vec<Branch>,
    pub repeats: Option<Repeat>,
}

/// What the decision of a loop needs. Its first branch starts a round and its second leaves.
#[derive(Clone, Debug)]
pub struct Repeat {
    /// The slots of each round under way, oldest first.
    pub rounds: Vec<Range<usize>>,
    pub counter: usize,
    pub least: u32,
    pub most: Option<u32>,
    /// The `break`s of the newest round, which are decided first.
    pub breaks: Vec<usize>,
    /// Set unless the loop's messages limit the lead to the number of `rounds`.
    pub lead_limit: Option<LeadLimit>,
}

/// The limit on the iterations of a loop that are under way at once. See [`super::lead`].
#[derive(Clone, Debug)]
pub struct LeadLimit {
    /// The lead that is enough to find deadlocks, if one is.
    pub deadlock_lead: Option<u32>,
    /// The index in [`Schedule::overflows`], unless every iteration has its own slots.
    pub overflow_index: Option<usize>,
}

/// A loop that may need more iterations at once than it has slots for.
pub struct Overflow {
    pub element: String,
    pub cause: String,
    /// Whether the loop's minimum number of iterations fits into its slots.
    pub fits_minimum: bool,
    /// Whether deadlocks are found without the further iterations.
    pub is_irrelevant_to_deadlocks: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub label: String,
    pub guard: String,
    /// It can be chosen when one of these sets is clear: when a lane that could start it has got there.
    pub ready: Vec<Slots>,
    pub starts: Vec<usize>,
    /// The loop that a `break` ends: its decision and its counter.
    pub ends: Vec<usize>,
}

/// An `ignore` or `consider`, which is in force from when `after` is clear until `slots` are.
pub struct Filter {
    pub operator: Operator,
    pub after: Slots,
    pub slots: Range<usize>,
}

#[derive(Default)]
pub struct Schedule {
    pub slots: Vec<Slot>,
    /// What is due at first.
    pub starts: Vec<usize>,
    pub filters: Vec<Filter>,
    pub overflows: Vec<Overflow>,
    pub warnings: Vec<String>,
}
