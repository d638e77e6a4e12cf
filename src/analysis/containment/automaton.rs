//! Finite automata over the letters, from a model's state graph down to the least deterministic one with its runs.

use std::hash::Hash;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::analysis::equivalence::refine::{self, Classes};
use crate::engine::{SearchContext, Stop};
use crate::lts::Graph;

/// The letter of a step that shows nothing.
pub(super) const SILENT: u32 = u32::MAX;
/// The step of an edge that is none of the model's.
pub(super) const NO_STEP: u32 = u32::MAX;
/// The bytes that one automaton may take unless the user sets a budget.
const USUAL_ROOM: u64 = 2 << 30;

/// An insertion-ordered set with a quick hash.
pub(super) type Numbering<Key> = IndexSet<Key, FxBuildHasher>;

/// What the work on automata may cost.
#[derive(Clone, Copy)]
pub(super) struct Limits<'a> {
    pub context: &'a SearchContext,
    pub bytes: Option<u64>,
}

impl Limits<'_> {
    /// An error once time is up, or if `bytes` are too many.
    pub fn check(self, bytes: usize) -> Result<(), Stop> {
        let room = self.bytes.unwrap_or(USUAL_ROOM);
        if bytes as u64 > room { Err(Stop::MemoryBudget(room)) } else { self.context.check_limits() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Edge {
    pub letter: u32,
    /// The position among the model's steps.
    pub step: u32,
    pub to: u32,
}

/// What is known of a state's future.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Outlook {
    /// A run can end here.
    pub ends: bool,
    /// The search did not go on from here.
    pub is_unknown: bool,
}

/// States with their edges. In a deterministic one, the edges of a state are sorted by letter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Automaton {
    pub start: u32,
    pub outlooks: Vec<Outlook>,
    /// Where each state's edges end.
    ends: Vec<usize>,
    edges: Vec<Edge>,
}

impl Automaton {
    /// Adds the next state.
    pub fn push(&mut self, outlook: Outlook, edges: impl IntoIterator<Item = Edge>) {
        self.outlooks.push(outlook);
        self.edges.extend(edges);
        self.ends.push(self.edges.len());
    }

    /// The automaton whose states are the keys that `expand` leads to from `first`, numbered breadth first.
    /// `expand` lists a letter, a step and a key for each edge. `weight` is the bytes that a key points to.
    pub fn unfold<Key: Hash + Eq>(
        first: Key,
        limits: Limits,
        weight: impl Fn(&Key) -> usize,
        mut expand: impl FnMut(&Key, &mut Vec<(u32, u32, Key)>) -> Outlook,
    ) -> Result<Self, Stop> {
        let (mut automaton, mut keys) = (Self::default(), Numbering::from_iter([first]));
        let (mut found, mut held) = (Vec::new(), 0);
        while let Some(key) = keys.get_index(automaton.states()) {
            held += weight(key) + size_of::<Key>() + 2 * size_of::<usize>();
            let outlook = expand(key, &mut found);
            let edge = |(letter, step, key)| Edge { letter, step, to: keys.insert_full(key).0 as u32 };
            automaton.push(outlook, found.drain(..).map(edge));
            limits.check(held + automaton.bytes())?;
        }
        Ok(automaton)
    }

    pub fn bytes(&self) -> usize {
        self.edges.len() * size_of::<Edge>() + self.ends.len() * (size_of::<usize>() + size_of::<Outlook>())
    }

    pub fn states(&self) -> usize {
        self.ends.len()
    }

    pub fn outlook(&self, state: u32) -> Outlook {
        self.outlooks[state as usize]
    }

    pub fn edges(&self, state: u32) -> &[Edge] {
        let first = state.checked_sub(1).map_or(0, |earlier| self.ends[earlier as usize]);
        &self.edges[first..self.ends[state as usize]]
    }

    /// Every edge, with the state that it leaves.
    pub fn all_edges(&self) -> impl DoubleEndedIterator<Item = (u32, &Edge)> {
        (0..self.states() as u32).flat_map(|state| self.edges(state).iter().map(move |edge| (state, edge)))
    }

    /// In a deterministic automaton, the state after `letter`.
    pub fn after(&self, state: u32, letter: u32) -> Option<u32> {
        let edges = self.edges(state);
        edges.binary_search_by_key(&letter, |edge| edge.letter).ok().map(|at| edges[at].to)
    }

    /// Whether some state's future is unknown.
    pub fn is_partial(&self) -> bool {
        self.outlooks.iter().any(|outlook| outlook.is_unknown)
    }

    /// The letters on its edges.
    pub fn letters(&self) -> FixedBitSet {
        self.edges.iter().filter(|edge| edge.letter != SILENT).map(|edge| edge.letter as usize).collect()
    }

    /// The states from which one that `is_goal` can be reached along edges that `may_pass`.
    pub fn leading_to(&self, is_goal: impl Fn(u32) -> bool, may_pass: impl Fn(&Edge) -> bool) -> FixedBitSet {
        let passable = || self.all_edges().filter(|(_, edge)| may_pass(edge));
        let mut firsts = vec![0; self.states() + 1];
        passable().for_each(|(_, edge)| firsts[edge.to as usize] += 1);
        (0..self.states()).for_each(|state| firsts[state + 1] += firsts[state]);
        let mut sources = vec![0; firsts[self.states()]];
        for (from, edge) in passable() {
            firsts[edge.to as usize] -= 1;
            sources[firsts[edge.to as usize]] = from;
        }
        let mut open: Vec<_> = (0..self.states() as u32).filter(|&state| is_goal(state)).collect();
        let mut found = FixedBitSet::with_capacity(self.states());
        found.extend(open.iter().map(|&state| state as usize));
        while let Some(state) = open.pop() {
            let earlier = &sources[firsts[state as usize]..firsts[state as usize + 1]];
            open.extend(earlier.iter().filter(|&&from| !found.put(from as usize)));
        }
        found
    }

    /// The least deterministic automaton with the same runs, once the letters in `hidden` are silent.
    pub fn words(&self, hidden: &FixedBitSet, limits: Limits) -> Result<Self, Stop> {
        let mut subsets = Subsets::new(self, hidden);
        let (mut words, mut shown, mut edges) = (Self::default(), Vec::<Edge>::new(), Vec::new());
        subsets.number(&[Edge { letter: SILENT, step: NO_STEP, to: self.start }]);
        while let Some((outlook, members)) = subsets.sets.get_index(words.states()) {
            let outlook = *outlook;
            shown.clear();
            shown.extend(members.iter().flat_map(|&state| self.edges(state)).filter(|edge| subsets.shows(edge)));
            shown.sort_unstable_by_key(|edge| edge.letter);
            for alike in shown.chunk_by(|one, other| one.letter == other.letter) {
                edges.push(Edge { letter: alike[0].letter, step: NO_STEP, to: subsets.number(alike) });
            }
            words.push(outlook, edges.drain(..));
            limits.check(subsets.bytes + words.bytes())?;
        }
        drop(subsets);
        words.least(limits)
    }

    /// Merges the states that have the same runs, which here are the bisimilar ones. Equal languages give equal results.
    fn least(self, limits: Limits) -> Result<Self, Stop> {
        /// The labels below this are loops that stand for an outlook.
        const OUTLOOKS: u32 = 4;
        limits.check(2 * self.bytes())?;
        let mut graph = Graph::default();
        for (state, &Outlook { ends, is_unknown }) in (0..).zip(&self.outlooks) {
            graph.push_edge(2 * u32::from(ends) + u32::from(is_unknown), state);
            graph.push_state(self.edges(state).iter().map(|edge| (OUTLOOKS + edge.letter, edge.to)));
        }
        let Classes { of: classes, count } = refine::strong(&graph, limits.context)?;
        if count == self.states() {
            return Ok(self);
        }
        let mut members = vec![0; count];
        (0..).zip(&classes).for_each(|(state, &class)| members[class as usize] = state);
        let member = |state: u32| members[classes[state as usize] as usize];
        let expand = |&state: &u32, found: &mut Vec<_>| {
            found.extend(self.edges(state).iter().map(|edge| (edge.letter, NO_STEP, member(edge.to))));
            self.outlook(state)
        };
        Self::unfold(member(self.start), limits, |_| 0, expand)
    }

    /// The runs that can end without `letter`.
    pub fn avoiding(&self, letter: u32, limits: Limits) -> Result<Self, Stop> {
        let can_end = self.leading_to(|state| self.outlook(state).ends, |edge| edge.letter != letter);
        let expand = |&state: &u32, found: &mut Vec<_>| {
            let kept = self.edges(state).iter().filter(|edge| edge.letter != letter && can_end[edge.to as usize]);
            found.extend(kept.map(|edge| (edge.letter, edge.step, edge.to)));
            self.outlook(state)
        };
        Self::unfold(self.start, limits, |_| 0, expand)
    }

    /// In a least automaton, whether both letters can occur in `state`, in either order and to the same effect.
    pub fn commute(&self, state: u32, one: u32, other: u32) -> bool {
        let both = |first, second| self.after(self.after(state, first)?, second);
        one != other && both(one, other).is_some_and(|end| both(other, one) == Some(end))
    }

    /// In a least automaton, the letters that commute with `letter` somewhere.
    pub fn parallel_to(&self, letter: u32) -> FixedBitSet {
        let edges = self.all_edges().filter(|&(state, edge)| self.commute(state, letter, edge.letter));
        edges.map(|(_, edge)| edge.letter as usize).collect()
    }

    /// The states that an edge with `letter` enters.
    pub fn entered_by(&self, letter: u32) -> Vec<u32> {
        let mut states: Vec<_> = self.edges.iter().filter(|edge| edge.letter == letter).map(|edge| edge.to).collect();
        states.sort_unstable();
        states.dedup();
        states
    }

    /// The states from which `letter` can still occur.
    pub fn ahead_of(&self, letter: u32) -> FixedBitSet {
        self.leading_to(|state| self.edges(state).iter().any(|edge| edge.letter == letter), |_| true)
    }

    /// Whether `letter` can occur twice in one run.
    pub fn repeats(&self, letter: u32) -> bool {
        let ahead = self.ahead_of(letter);
        self.entered_by(letter).into_iter().any(|state| ahead[state as usize])
    }
}

/// The sets of states that the same letters lead to, numbered as they are met.
struct Subsets<'a> {
    graph: &'a Automaton,
    hidden: &'a FixedBitSet,
    /// Only the members with a letter to show tell two sets apart, so only those are kept.
    sets: Numbering<(Outlook, Vec<u32>)>,
    /// For each state, the set that silent edges lead to from it alone, once that is known.
    from_one: Vec<Option<u32>>,
    visited: FixedBitSet,
    bytes: usize,
}

impl<'a> Subsets<'a> {
    fn new(graph: &'a Automaton, hidden: &'a FixedBitSet) -> Self {
        let (from_one, visited) = (vec![None; graph.states()], FixedBitSet::with_capacity(graph.states()));
        Self { graph, hidden, sets: Numbering::default(), from_one, visited, bytes: 0 }
    }

    fn shows(&self, edge: &Edge) -> bool {
        edge.letter != SILENT && !self.hidden.contains(edge.letter as usize)
    }

    /// The number of the set that `edges`, and silent ones after them, lead to.
    fn number(&mut self, edges: &[Edge]) -> u32 {
        let [Edge { to, .. }] = *edges else { return self.close(edges) };
        let number = self.from_one[to as usize].unwrap_or_else(|| self.close(edges));
        self.from_one[to as usize] = Some(number);
        number
    }

    fn close(&mut self, edges: &[Edge]) -> u32 {
        let (graph, mut outlook, mut next) = (self.graph, Outlook::default(), 0);
        let mut members: Vec<_> =
            edges.iter().map(|edge| edge.to).filter(|&it| !self.visited.put(it as usize)).collect();
        while let Some(&state) = members.get(next) {
            outlook.ends |= graph.outlook(state).ends;
            outlook.is_unknown |= graph.outlook(state).is_unknown;
            for edge in graph.edges(state) {
                members.extend((!self.shows(edge) && !self.visited.put(edge.to as usize)).then_some(edge.to));
            }
            next += 1;
        }
        members.iter().for_each(|&state| self.visited.remove(state as usize));
        members.retain(|&state| !outlook.is_unknown && graph.edges(state).iter().any(|edge| self.shows(edge)));
        members.sort_unstable();
        outlook.ends &= !outlook.is_unknown;
        let bytes = members.capacity() * size_of::<u32>() + 2 * size_of::<(Outlook, Vec<u32>)>();
        let (number, is_new) = self.sets.insert_full((outlook, members));
        self.bytes += if is_new { bytes } else { 0 };
        number as u32
    }
}
