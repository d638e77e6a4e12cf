//! A step of a block while it is worked out.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::Breach;
use super::net::Party;
use super::sessions::SessionMove;
use crate::model::{Expr, VarId};

/// A token on an edge.
#[derive(Clone)]
pub(super) struct Token {
    pub edge: usize,
    /// It has left the edge's queue, if there is one.
    pub is_delivered: bool,
    /// The edges that it has passed since it last rested.
    pub trail: Vec<Visit>,
}

/// A token's passage over an edge, with the progress of its step by then.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Visit {
    pub edge: usize,
    pub distinct_node_count: usize,
    pub effect_count: usize,
}

/// One case of a step, finished or not.
#[derive(Clone, Default)]
pub(super) struct Step {
    /// The node at which it starts.
    pub origin: usize,
    /// What starts it, as a label.
    pub cause: String,
    pub guard: Vec<Expr>,
    pub assumptions: Vec<String>,
    /// The nodes that tokens pass.
    pub passed: Vec<usize>,
    /// The operations, pins and parameters that its label shows.
    pub shown: Vec<String>,
    pub breaches: Vec<Breach>,
    /// What it has written.
    pub values: BTreeMap<VarId, i32>,
    pub exchanges: BTreeMap<Party, Exchange>,
    /// The partitions in which the activity ends.
    pub ended: BTreeSet<String>,
    pub queued: BTreeMap<VarId, i32>,
    pub tokens: Vec<Token>,
    pub session_moves: Vec<SessionMove>,
    /// The number of different nodes in `passed`.
    pub distinct_node_count: usize,
    /// How often tokens have been forked, reached a join or interrupted a region.
    pub effect_count: usize,
    /// The id of a construct in the step that is not modelled, and the cause of the cutoff that follows.
    pub unsupported: Option<(String, String)>,
}

/// How far one block has got in a step.
#[derive(Clone, Default)]
pub(super) struct Exchange {
    /// The pins or parameter nodes that tokens have reached since it last reacted.
    pub arrived: Vec<usize>,
    /// The transitions that fit so far, all from one state. There is no list until it has reacted.
    pub candidates: Option<Vec<usize>>,
    /// The next round of those.
    pub round: usize,
    /// Every pin or parameter node that a token has passed.
    pub ports: Vec<usize>,
    /// It has taken its transition, or its contract is broken.
    pub is_closed: bool,
}
