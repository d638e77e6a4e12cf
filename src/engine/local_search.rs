//! Paths from any visited state, through the states with some mark. The host expands only the states that it needs,
//! asks the engine for their marks, and stores no edges.
//!
//! Nothing here depends on the layout or on timing, so every engine finds the same path.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::cpu::{BATCH_SIZE, CpuKernel, Expander, Label};
use super::memory::Lease;
use super::paths::{Path, Transition};
use super::{MarkTest, Search, Stop};
use crate::model::{Interpreter, State};

/// The most states of the first, breadth-first attempt. Within it, paths are shortest.
const MAX_BREADTH_FIRST_STATES: usize = 1 << 16;
/// The most states of the second, best-first attempt.
const MAX_BEST_FIRST_STATES: usize = 1 << 18;
/// The states that are expanded for one lookup of marks, which on a GPU is a round trip.
const BREADTH_FIRST_BLOCK: usize = 8 * BATCH_SIZE;
const BEST_FIRST_BLOCK: usize = 32;

/// Where a path may run and end.
pub struct PathQuery<'a> {
    /// The first state.
    pub start: &'a State,
    /// The test that the marks of all later states must pass.
    pub passable: MarkTest,
    /// Whether the path may end in a state with this mark and these transitions, which include those that lead to
    /// states that are not passable. The path may be empty.
    pub is_goal_state: &'a dyn Fn(u32, &[Transition]) -> bool,
    /// Whether the path may end with this transition.
    pub is_goal_transition: &'a dyn Fn(Transition) -> bool,
    /// A state in which a path that is not empty may end.
    pub destination: Option<&'a State>,
    /// Whether to search all passable states if need be, in place of [`PathResult::Unknown`].
    pub is_exhaustive: bool,
}

/// The answer to a [`PathQuery`].
pub enum PathResult {
    /// A path to a goal.
    Found {
        /// The path.
        path: Path,
        /// Whether it ends in a goal state that has no transition.
        is_terminal: bool,
    },
    /// No goal can be reached. This is a shortest path to one of the farthest states that can.
    Unreachable(Path),
    /// The limits on the number of states came first.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    BreadthFirst,
    /// Towards the destination by Hamming distance. Without one, deepest first and by the least used step.
    BestFirst,
}

impl Search<'_> {
    /// Finds a path from `query.start`.
    pub fn find_local_path(&mut self, query: &PathQuery) -> Result<PathResult, Stop> {
        let divisor = if self.context.options.stress.short_local_searches { 1 << 14 } else { 1 };
        let attempts = [
            (Strategy::BreadthFirst, MAX_BREADTH_FIRST_STATES / divisor),
            (Strategy::BestFirst, MAX_BEST_FIRST_STATES / divisor),
        ];
        for (strategy, max_states) in
            attempts.into_iter().chain(query.is_exhaustive.then_some((Strategy::BreadthFirst, usize::MAX)))
        {
            let cpu_kernel = Arc::clone(&self.cpu_kernel);
            match LocalSearch::new(self, &cpu_kernel, query, strategy)?.run(max_states)? {
                PathResult::Unknown => {}
                result => return Ok(result),
            }
        }
        Ok(PathResult::Unknown)
    }

    /// Whether [`Search::find_local_path`] finds only shortest paths, because the states are few.
    pub fn has_shortest_local_paths(&self) -> bool {
        !self.context.options.stress.short_local_searches && self.counters.states <= MAX_BREADTH_FIRST_STATES as u64
    }
}

/// A passable state that has been found.
struct Node {
    /// The node that it was found from. Node 0, the start, is its own parent.
    parent: u32,
    label: Label,
    depth: u32,
    mark: u32,
}

/// A transition from one of a block of nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The index of the source in the block.
    source: u32,
    label: Label,
    /// The index of the target among the block's successors, or `None` if the layout cannot represent it.
    target: Option<u32>,
}

struct LocalSearch<'a, 's> {
    search: &'a mut Search<'s>,
    cpu_kernel: &'a CpuKernel<'s>,
    query: &'a PathQuery<'a>,
    strategy: Strategy,
    expander: Expander,
    nodes: Vec<Node>,
    /// The packed state of each node.
    states: Vec<u64>,
    index: HashTable<u32>,
    /// The nodes to expand: a priority, lowest first, and the node.
    queue: BinaryHeap<Reverse<([u32; 2], u32)>>,
    /// For each step and for idling, how many expanded nodes it has found.
    step_uses: Vec<u32>,
    lease: Lease,
}

impl<'a, 's> LocalSearch<'a, 's> {
    fn new(
        search: &'a mut Search<'s>,
        cpu_kernel: &'a CpuKernel<'s>,
        query: &'a PathQuery<'a>,
        strategy: Strategy,
    ) -> Result<Self, Stop> {
        Ok(Self {
            lease: search.context.budget.lease(0)?,
            expander: Expander::new(cpu_kernel),
            nodes: Vec::new(),
            states: Vec::new(),
            index: HashTable::new(),
            queue: BinaryHeap::new(),
            step_uses: vec![0; cpu_kernel.kernel.steps.len() + 1],
            search,
            cpu_kernel,
            query,
            strategy,
        })
    }

    fn run(mut self, max_states: usize) -> Result<PathResult, Stop> {
        let kernel = &self.cpu_kernel.kernel;
        let word_count = kernel.word_count();
        let destination = self.query.destination.map(|state| self.search.pack_visited(state)).transpose()?;
        let start = self.search.pack_visited(self.query.start)?;
        let mark = self.search.get_store()?.get_marks(&start)?.pop().flatten().unwrap_or(0);
        self.insert(&start, Node { parent: 0, label: Label::default(), depth: 0, mark });
        let block_size = if self.strategy == Strategy::BreadthFirst { BREADTH_FIRST_BLOCK } else { BEST_FIRST_BLOCK };
        let mut transitions = Vec::new();
        while !self.queue.is_empty() {
            self.search.context.check_limits()?;
            if self.nodes.len() > max_states {
                return Ok(PathResult::Unknown);
            }
            let block: Vec<_> =
                std::iter::from_fn(|| self.queue.pop()).take(block_size).map(|entry| entry.0.1).collect();
            block.iter().for_each(|&node| self.step_uses[self.nodes[node as usize].label.step as usize] += 1);
            let (edges, successors) = self.expand(&block);
            let marks =
                if successors.is_empty() { Vec::new() } else { self.search.get_store()?.get_marks(&successors)? };
            self.reserve(marks.len())?;
            let mut remaining_edges = &edges[..];
            for (source, &node) in (0..).zip(&block) {
                let own_edges;
                (own_edges, remaining_edges) =
                    remaining_edges.split_at(remaining_edges.partition_point(|edge| edge.source == source));
                transitions.clear();
                transitions.extend(own_edges.iter().map(|edge| Transition::new(edge.label, kernel)));
                if (self.query.is_goal_state)(self.nodes[node as usize].mark, &transitions) {
                    return Ok(PathResult::Found { path: self.build_path(node), is_terminal: transitions.is_empty() });
                }
                for (edge, &transition) in own_edges.iter().zip(&transitions) {
                    let Some(target) = edge.target.map(|target| target as usize) else { continue };
                    let Some(mark) = marks[target].filter(|&mark| self.query.passable.passes(mark)) else { continue };
                    let state = &successors[target * word_count..][..word_count];
                    if destination.as_deref() == Some(state) || (self.query.is_goal_transition)(transition) {
                        let mut path = self.build_path(node);
                        path.transitions.push(transition);
                        path.end = kernel.layout.unpack(state);
                        return Ok(PathResult::Found { path, is_terminal: false });
                    }
                    let depth = self.nodes[node as usize].depth + 1;
                    self.insert(state, Node { parent: node, label: edge.label, depth, mark });
                }
            }
        }
        Ok(PathResult::Unreachable(self.build_path(self.nodes.len() as u32 - 1)))
    }

    /// The sorted edges from the nodes of `block`, and their packed targets.
    fn expand(&mut self, block: &[u32]) -> (Vec<Edge>, Vec<u64>) {
        let word_count = self.cpu_kernel.kernel.word_count();
        let mut edges = Vec::new();
        let mut successors = Vec::new();
        for (first_source, nodes) in (0..).step_by(BATCH_SIZE).zip(block.chunks(BATCH_SIZE)) {
            let states: Vec<_> =
                nodes.iter().flat_map(|&node| get_state(&self.states, word_count, node)).copied().collect();
            let mut batch = self.expander.load(self.cpu_kernel, &states);
            let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
            batch.expand(lanes, &mut |found| {
                let targets = (successors.len() / word_count) as u32..;
                for ((&lane, &label), target) in found.lanes.iter().zip(found.labels).zip(targets) {
                    edges.push(Edge { source: first_source + u32::from(lane), label, target: Some(target) });
                }
                successors.extend_from_slice(found.states);
            });
            // In the frontier of an unfinished search, a step may be enabled although its successor does not fit.
            for lane in batch.fault_or_overflow_lanes.iter() {
                let state = self.cpu_kernel.kernel.layout.unpack(&states[lane * word_count..]);
                let mut interpreter = Interpreter::new(self.search.system.model());
                for (index, &step) in (0..).zip(self.search.system.steps()) {
                    if !matches!(interpreter.fire(&state, step), Ok(None)) {
                        edges.push(Edge {
                            source: first_source + lane as u32,
                            label: Label { step: index, edge: 0 },
                            target: None,
                        });
                    }
                }
            }
        }
        edges.sort_unstable();
        (edges, successors)
    }

    /// Reserves memory for `additional` more nodes.
    fn reserve(&mut self, additional: usize) -> Result<(), Stop> {
        let word_count = self.cpu_kernel.kernel.word_count();
        let node_count = self.nodes.len() + additional;
        if node_count >= u32::MAX as usize {
            return Err(Stop::OutOfMemory("the search for a cycle has visited over 2^32 states".into()));
        }
        self.lease.resize((node_count * (8 * word_count + size_of::<Node>() + 24)) as u64)?;
        let out_of_memory = || Stop::OutOfMemory(format!("the search for a cycle cannot store {node_count} states"));
        let hash_node = |&node: &u32| FxBuildHasher.hash_one(get_state(&self.states, word_count, node));
        self.index.try_reserve(additional, hash_node).map_err(|_| out_of_memory())?;
        let reserved = self.states.try_reserve(additional * word_count);
        reserved
            .and(self.nodes.try_reserve(additional))
            .and(self.queue.try_reserve(additional))
            .map_err(|_| out_of_memory())
    }

    /// Adds and queues `node`, unless its `state` has been found before.
    fn insert(&mut self, state: &[u64], node: Node) {
        let hash = FxBuildHasher.hash_one(state);
        if self.index.find(hash, |&known| get_state(&self.states, state.len(), known) == state).is_some() {
            return;
        }
        let priority = match (self.strategy, self.query.destination) {
            (Strategy::BreadthFirst, _) => [0, 0],
            (Strategy::BestFirst, Some(destination)) => {
                let values = self.cpu_kernel.kernel.layout.values(state);
                [values.zip(destination).filter(|(value, expected)| value != *expected).count() as u32, !node.depth]
            }
            (Strategy::BestFirst, None) => [!node.depth, self.step_uses[node.label.step as usize]],
        };
        let id = self.nodes.len() as u32;
        self.nodes.push(node);
        self.states.extend_from_slice(state);
        self.index
            .insert_unique(hash, id, |&known| FxBuildHasher.hash_one(get_state(&self.states, state.len(), known)));
        self.queue.push(Reverse((priority, id)));
    }

    fn build_path(&self, last_node: u32) -> Path {
        let kernel = &self.cpu_kernel.kernel;
        let nodes = std::iter::successors(Some(last_node), |&node| Some(self.nodes[node as usize].parent));
        let labels = nodes.take_while(|&node| node != 0).map(|node| self.nodes[node as usize].label);
        let mut transitions: Vec<_> = labels.map(|label| Transition::new(label, kernel)).collect();
        transitions.reverse();
        Path { transitions, end: kernel.layout.unpack(get_state(&self.states, kernel.word_count(), last_node)) }
    }
}

fn get_state(states: &[u64], word_count: usize, node: u32) -> &[u64] {
    &states[node as usize * word_count..][..word_count]
}
