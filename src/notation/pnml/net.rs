//! A place/transition net, with its pages flattened and its arcs summed up.

use std::collections::BTreeMap;

use super::priority::Priority;

/// The number of tokens in each place that has any, by the place's index.
pub type Marking = BTreeMap<usize, i32>;

pub struct Net {
    pub name: String,
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
    /// The final markings that the file states.
    pub final_markings: Vec<Marking>,
}

pub struct Place {
    pub id: String,
    /// The id, where the file gives no name.
    pub name: String,
    pub tokens: i32,
    pub capacity: Option<i32>,
}

pub struct Transition {
    pub id: String,
    /// The id, where the file gives no name.
    pub name: String,
    /// An observer does not see it fire.
    pub is_silent: bool,
    pub priority: Priority,
    /// By the place's position in the net.
    pub connections: BTreeMap<usize, Connection>,
}

/// All the arcs between one transition and one place.
#[derive(Clone, Copy, Default)]
pub struct Connection {
    pub takes: i32,
    pub gives: i32,
    pub reads: i32,
    /// The transition is disabled from this many tokens up.
    pub inhibited_from: Option<i32>,
    /// The place is emptied before it is given tokens.
    pub resets: bool,
}
