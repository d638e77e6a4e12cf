//! All states and transitions of a model, numbered alike by every engine and on every run.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use prefetch_index::prefetch_index;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::cpu::{BATCH_SIZE, CpuKernel, Expander};
use super::reservation::{MemoryReservation, check_graph_size};
use super::{Assignment, MarkTest, Options, Pause, Search, SearchContext, SearchRequirements, Statistics, Stop};
use crate::encode::{Kernel, System};
use crate::lts::Graph;
use crate::model::{Model, State};

/// The most states that are expanded before their successors are numbered.
const ROUND_SIZE: usize = 128 * BATCH_SIZE;
/// Fewer states than this are not worth waking the threads.
const MIN_PARALLEL_STATES: usize = 4 * BATCH_SIZE;
/// Rounds are smaller where their edges would take more than this.
const MAX_ROUND_BYTES: usize = 8 << 20;
const NONE: u32 = u32::MAX;

/// A model's reachable states, numbered breadth first with the steps taken in order.
pub struct StateGraph {
    /// State 0 is the initial one. A label is an index in [`Model::steps`].
    pub graph: Graph,
    kernel: Arc<Kernel>,
    /// The packed states, as the engine gave them.
    packed: Vec<u64>,
    /// The position in `packed` of each state.
    positions: Vec<u32>,
    _memory: MemoryReservation,
}

impl StateGraph {
    /// Searches `model` on the chosen engine, then follows its transitions on all threads. A search that is cut off
    /// is an error. `statistics` gets the counts in any case.
    pub fn of(model: &Model, options: &Options, statistics: &mut Statistics) -> Result<Self, Stop> {
        Self::new(model, &SearchContext::new(options), statistics)
    }

    /// The same as part of a longer call.
    pub(crate) fn new(model: &Model, context: &SearchContext, statistics: &mut Statistics) -> Result<Self, Stop> {
        let requirements = SearchRequirements { marks: true, ..SearchRequirements::default() };
        let mut search = Search::new(System::new(model.clone(), Vec::new()), requirements, context)?;
        while !search.is_finished() {
            let result = search.advance(Pause::NEVER);
            *statistics = search.statistics();
            result?;
            search.truncation_cause().cloned().map_or(Ok(()), Err)?;
        }
        let states = statistics.states as usize;
        let transitions = statistics.transitions as usize;
        check_graph_size(states, transitions)?;
        let cpu_kernel = Arc::clone(&search.cpu_kernel);
        let mut memory = context.reserve_memory(states * cpu_kernel.kernel.word_count() * size_of::<u64>())?;
        let mut packed = Vec::new();
        packed
            .try_reserve_exact(states * cpu_kernel.kernel.word_count())
            .map_err(|error| Stop::OutOfMemory(error.to_string()))?;
        search.assign_marks(&Assignment::default())?;
        search.get_store()?.read_marked(MarkTest::with_bits(0), &mut |block| {
            packed.extend_from_slice(block);
            context.check_limits()
        })?;
        drop(search);
        let (graph, positions) = StateIndex::new(&cpu_kernel, &packed)?.build_graph(transitions, &mut memory)?;
        if (graph.states(), graph.transitions()) != (states, transitions) {
            return Err(Stop::Internal(format!(
                "the state graph has {} states and {} transitions, expected {states} and {transitions}",
                graph.states(),
                graph.transitions()
            )));
        }
        Ok(Self { graph, kernel: Arc::clone(&cpu_kernel.kernel), packed, positions, _memory: memory })
    }

    /// The values of the state `number`.
    pub fn state(&self, number: u32) -> State {
        self.kernel.layout.unpack(&self.packed[self.positions[number as usize] as usize * self.kernel.word_count()..])
    }

    /// The graph, with the memory of the states released.
    pub fn into_graph(self) -> Graph {
        self.graph
    }
}

/// Finds the position of a packed state.
struct StateIndex<'a> {
    cpu_kernel: &'a CpuKernel<'a>,
    packed: &'a [u64],
    word_count: usize,
    /// Positions, probed linearly and at most half full.
    slots: Vec<AtomicU32>,
    _memory: MemoryReservation,
}

/// The transitions of a batch of states.
struct Expansion {
    /// Steps, with the positions of their targets.
    edges: Vec<(u32, u32)>,
    /// Where each state's edges end.
    ends: Vec<usize>,
}

impl<'a> StateIndex<'a> {
    fn new(cpu_kernel: &'a CpuKernel<'a>, packed: &'a [u64]) -> Result<Self, Stop> {
        let word_count = cpu_kernel.kernel.word_count();
        let context = cpu_kernel.context;
        let states = packed.len() / word_count;
        let memory = context.reserve_memory(2 * states * size_of::<u32>())?;
        let slots = (0..=2 * states).map(|_| NONE.into()).collect();
        let index = Self { cpu_kernel, packed, word_count, slots, _memory: memory };
        let insert = |round: usize| {
            for position in (round * ROUND_SIZE..states).take(ROUND_SIZE).map(|position| position as u32) {
                let mut probes = index.iter_probes(index.get_home_slot(index.get_state(position)));
                probes.find(|slot| slot.compare_exchange(NONE, position, Relaxed, Relaxed).is_ok());
            }
            context.check_limits()
        };
        match states.div_ceil(ROUND_SIZE) {
            1 => insert(0),
            round_count => context.run_in_pool(|| (0..round_count).into_par_iter().try_for_each(insert)),
        }?;
        Ok(index)
    }

    fn get_state(&self, position: u32) -> &'a [u64] {
        &self.packed[position as usize * self.word_count..][..self.word_count]
    }

    fn get_home_slot(&self, state: &[u64]) -> usize {
        ((u128::from(FxBuildHasher.hash_one(state)) * self.slots.len() as u128) >> u64::BITS) as usize
    }

    fn iter_probes(&self, home_slot: usize) -> impl Iterator<Item = &AtomicU32> {
        self.slots[home_slot..].iter().chain(&self.slots[..home_slot])
    }

    /// The position of `state`, or [`NONE`].
    fn find(&self, state: &[u64], home_slot: usize) -> u32 {
        let mut positions = self.iter_probes(home_slot).map(|slot| slot.load(Relaxed));
        positions.find(|&position| position == NONE || self.get_state(position) == state).unwrap_or(NONE)
    }

    /// The graph, and the position of each of its states.
    fn build_graph(&self, transition_count: usize, memory: &mut MemoryReservation) -> Result<(Graph, Vec<u32>), Stop> {
        let context = self.cpu_kernel.context;
        let initial = &self.cpu_kernel.kernel.initial;
        let mut graph = Graph::default();
        let mut expander = Expander::new(self.cpu_kernel);
        let mut numbers = vec![NONE; self.packed.len() / self.word_count];
        let mut positions = Vec::new();
        let fixed_bytes = size_of_val(self.packed) + 2 * size_of_val(numbers.as_slice());
        // The edges of a round are held twice, and its expanders take at most an eighth of the budget.
        let edge_bytes = 2 * size_of::<(u32, u32)>() * transition_count.div_ceil(numbers.len());
        let round_size = (MAX_ROUND_BYTES / edge_bytes.max(1)).clamp(BATCH_SIZE, ROUND_SIZE);
        let expander_bytes = Expander::get_byte_count(self.cpu_kernel);
        let is_affordable = |count: &usize| context.budget.allows_total((8 * count * expander_bytes) as u64);
        let max_thread_count = (2..=context.thread_count()).take_while(is_affordable).last().unwrap_or(1);
        let mut assign_number = |position: u32, positions: &mut Vec<u32>| {
            let number = numbers
                .get_mut(position as usize)
                .ok_or_else(|| Stop::Internal("a successor is not among the visited states".into()))?;
            if *number == NONE {
                *number = positions.len() as u32;
                positions.push(position);
            }
            Ok(*number)
        };
        assign_number(self.find(initial, self.get_home_slot(initial)), &mut positions)?;
        while graph.states() < positions.len() {
            context.check_limits()?;
            let round = &positions[graph.states()..positions.len().min(graph.states() + round_size)];
            let thread_count = if round.len() < MIN_PARALLEL_STATES { 1 } else { max_thread_count };
            memory.resize_for_graph(
                &graph,
                fixed_bytes + round.len() * edge_bytes + (thread_count - 1) * expander_bytes,
            )?;
            let expand = |expander: &mut Expander, batch: &[u32]| self.expand(expander, batch);
            let expansions: Vec<_> = if thread_count == 1 {
                round.chunks(BATCH_SIZE).map(|batch| expand(&mut expander, batch)).collect()
            } else {
                let batches =
                    round.par_chunks(BATCH_SIZE).with_min_len(round.len().div_ceil(BATCH_SIZE * thread_count));
                context.run_in_pool(|| Ok(batches.map_init(|| Expander::new(self.cpu_kernel), expand).collect()))?
            };
            for Expansion { edges, ends } in expansions {
                let mut start = 0;
                for end in ends {
                    for &(step, position) in &edges[std::mem::replace(&mut start, end)..end] {
                        graph.push_edge(step, assign_number(position, &mut positions)?);
                    }
                    graph.end_state();
                }
            }
        }
        Ok((graph, positions))
    }

    fn expand(&self, expander: &mut Expander, positions: &[u32]) -> Expansion {
        let states: Vec<_> = positions.iter().flat_map(|&position| self.get_state(position)).copied().collect();
        let mut batch = expander.load(self.cpu_kernel, &states);
        let mut lane_edges = Vec::new();
        let mut home_slots = Vec::new();
        batch.expand(batch.all_lanes, &mut |successors| {
            let targets = || successors.states.chunks_exact(self.word_count);
            home_slots.clear();
            home_slots.extend(
                targets().map(|state| self.get_home_slot(state)).inspect(|&slot| prefetch_index(&self.slots, slot)),
            );
            for &slot in &home_slots {
                prefetch_index(self.packed, self.slots[slot].load(Relaxed) as usize * self.word_count);
            }
            let positions = targets().zip(&home_slots).map(|(state, &slot)| self.find(state, slot));
            let edges = successors.labels.iter().map(|label| label.step).zip(positions);
            lane_edges.extend(successors.lanes.iter().map(|&lane| usize::from(lane)).zip(edges));
        });
        // The steps come in order, and a counting sort by lane keeps that.
        let mut ends = vec![0; positions.len() + 1];
        lane_edges.iter().for_each(|&(lane, _)| ends[lane + 1] += 1);
        (0..positions.len()).for_each(|lane| ends[lane + 1] += ends[lane]);
        let mut edges = vec![(0, 0); lane_edges.len()];
        for (lane, edge) in lane_edges {
            edges[ends[lane]] = edge;
            ends[lane] += 1;
        }
        ends.pop();
        Expansion { edges, ends }
    }
}
