//! The visited states of a search as an explicit graph on the host, for analyses that need every edge.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::cpu::{BATCH_SIZE, CpuKernel, Expander, Label};
use super::memory::Lease;
use super::paths::Transition;
use super::{Assignment, MarkTest, Search, Stop};
use crate::encode::Kernel;
use crate::model::State;

/// The target of an edge to a state that has not been visited.
const UNVISITED: u32 = u32::MAX;
/// The bytes of a node in the index and in the edge offsets.
const NODE_OVERHEAD_BYTES: usize = 18;

/// States, numbered from zero in no particular order, with all their transitions.
pub struct Subgraph {
    kernel: Arc<Kernel>,
    states: Vec<u64>,
    index: HashTable<u32>,
    /// The index of each node's first edge, and last the number of edges.
    edge_offsets: Vec<usize>,
    edges: Vec<(Label, u32)>,
    lease: Lease,
}

impl Subgraph {
    /// The number of nodes.
    pub fn node_count(&self) -> usize {
        self.states.len() / self.kernel.word_count()
    }

    /// The state of `node`.
    pub fn get_state(&self, node: usize) -> State {
        self.kernel.layout.unpack(self.get_packed(node))
    }

    /// The node of `state`.
    pub fn find_node(&self, state: &State) -> Option<usize> {
        self.find_packed(&self.kernel.layout.pack(state)?)
    }

    /// Every transition from `node`, by step and then by automaton edge, with its target if that has been visited.
    pub fn iter_edges(&self, node: usize) -> impl Iterator<Item = (Transition, Option<usize>)> + Clone + '_ {
        let edges = self.edges[self.edge_offsets[node]..self.edge_offsets[node + 1]].iter();
        edges.map(|&(label, target)| {
            (Transition::new(label, &self.kernel), (target != UNVISITED).then_some(target as usize))
        })
    }

    fn get_packed(&self, node: usize) -> &[u64] {
        &self.states[node * self.kernel.word_count()..][..self.kernel.word_count()]
    }

    fn find_packed(&self, state: &[u64]) -> Option<usize> {
        let node = self.index.find(FxBuildHasher.hash_one(state), |&node| self.get_packed(node as usize) == state)?;
        Some(*node as usize)
    }

    /// Reserves memory for `word_count` more words of states and `edge_count` more edges.
    fn reserve(&mut self, word_count: usize, edge_count: usize) -> Result<(), Stop> {
        let node_count = self.node_count() + word_count / self.kernel.word_count();
        if node_count >= UNVISITED as usize {
            return Err(Stop::OutOfMemory("an explicit graph has over 2^32 states".into()));
        }
        let state_bytes = (self.states.len() + word_count) * size_of::<u64>() + node_count * NODE_OVERHEAD_BYTES;
        self.lease.resize((state_bytes + (self.edges.len() + edge_count) * size_of::<(Label, u32)>()) as u64)?;
        let reservation = self.states.try_reserve(word_count).and_then(|()| self.edges.try_reserve(edge_count));
        reservation.map_err(|error| Stop::OutOfMemory(error.to_string()))
    }

    fn build_index(&mut self) -> Result<(), Stop> {
        let node_count = self.node_count();
        let mut index = HashTable::new();
        let hash_node = |node: &u32| FxBuildHasher.hash_one(self.get_packed(*node as usize));
        let out_of_memory = |_| Stop::OutOfMemory(format!("the index of {node_count} states cannot be allocated"));
        index.try_reserve(node_count, hash_node).map_err(out_of_memory)?;
        (0..node_count as u32).for_each(|node| _ = index.insert_unique(hash_node(&node), node, hash_node));
        self.index = index;
        Ok(())
    }

    fn build_edges(&mut self, cpu_kernel: &CpuKernel) -> Result<(), Stop> {
        let word_count = self.kernel.word_count();
        let mut expander = Expander::new(cpu_kernel);
        let mut batch_edges = Vec::new();
        for first_node in (0..self.node_count()).step_by(BATCH_SIZE) {
            cpu_kernel.context.check_limits()?;
            let batch_size = BATCH_SIZE.min(self.node_count() - first_node);
            let mut batch =
                expander.load(cpu_kernel, &self.states[first_node * word_count..][..batch_size * word_count]);
            let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
            batch.expand(lanes, &mut |successors| {
                let states = successors.states.chunks(word_count);
                let targets = states.map(|state| self.find_packed(state).map_or(UNVISITED, |node| node as u32));
                batch_edges
                    .extend(successors.lanes.iter().copied().zip(successors.labels.iter().copied().zip(targets)));
            });
            batch_edges.sort_unstable();
            self.reserve(0, batch_edges.len())?;
            let get_end = |lane| self.edges.len() + batch_edges.partition_point(|edge| usize::from(edge.0) <= lane);
            self.edge_offsets.extend((0..batch_size).map(get_end));
            self.edges.extend(batch_edges.drain(..).map(|(_, edge)| edge));
        }
        Ok(())
    }
}

impl Search<'_> {
    /// Copies the visited states to the host and clears their marks. It takes about 30 bytes a state and 12 an edge.
    pub fn build_subgraph(&mut self) -> Result<Subgraph, Stop> {
        let mut graph = Subgraph {
            kernel: Arc::clone(&self.cpu_kernel.kernel),
            states: Vec::new(),
            index: HashTable::new(),
            edge_offsets: vec![0],
            edges: Vec::new(),
            lease: self.context.budget.lease(0)?,
        };
        self.assign_marks(&Assignment::default())?;
        self.get_store()?.read_marked(MarkTest::with_bits(0), &mut |states| {
            graph.reserve(states.len(), 0)?;
            graph.states.extend_from_slice(states);
            Ok(())
        })?;
        graph.build_index()?;
        graph.build_edges(&self.cpu_kernel)?;
        Ok(graph)
    }
}
