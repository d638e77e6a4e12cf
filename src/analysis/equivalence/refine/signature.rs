//! Sorts the dirty states of a block by what they can do.
//!
//! A silent edge within a block is *inert*. A state's own signature is the label and the target's block of each other
//! edge. Under branching bisimulation, a state that adds nothing to the signature of an inert successor takes that
//! one's key. Otherwise the keys of its inert successors become part of its signature, so none is ever copied along a
//! chain.

use rayon::prelude::*;

use super::partition::{Block, Partition};
use super::predecessors::Predecessors;
use super::scratch::ScratchReservation;
use crate::analysis::equivalence::lists::{Lists, is_subset};
use crate::engine::{SearchContext, Stop};
use crate::lts::{Graph, SILENT};

/// The states whose edges are fetched together.
pub const HANDFUL: usize = 32;
/// The limits are checked after this many states.
const STRETCH: usize = 1 << 13;
/// In a state's key: it has an inert edge. In the note of a lifted state: this is a key and no position.
const FLAG: u32 = 1 << 31;
/// The key of the states that are not dirty.
const CLEAN: u32 = 0;

/// What one round reads.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub graph: &'a Graph,
    pub partition: &'a Partition,
    /// Present once some block is only partly dirty.
    pub predecessors: Option<&'a Predecessors>,
    pub is_branching: bool,
    pub search_context: &'a SearchContext,
}

impl Context<'_> {
    /// Writes the own signature of `state`, and returns whether it has an inert edge.
    #[inline(always)]
    pub fn sign(&self, state: u32, block: u32, signature: &mut Vec<u64>) -> bool {
        let mut has_inert = false;
        signature.clear();
        for (label, target) in self.graph.edges(state) {
            let reached = self.partition.block_of[target as usize];
            if self.is_branching && label == SILENT && reached == block {
                has_inert = true;
            } else {
                signature.push(u64::from(label) << u32::BITS | u64::from(reached));
            }
        }
        signature.sort_unstable();
        signature.dedup();
        has_inert
    }

    #[inline(always)]
    pub fn inert_successors(&self, state: u32, block: u32) -> impl Iterator<Item = u32> + '_ {
        let silent = self.graph.edges(state).filter(|&(label, _)| label == SILENT).map(|(_, target)| target);
        silent.filter(move |&target| self.partition.block_of[target as usize] == block)
    }
}

/// Numbers own signatures.
#[derive(Default)]
struct Signer {
    known: Lists<u64>,
    signature: Vec<u64>,
    memory: ScratchReservation,
}

impl Signer {
    /// Gives each of `states` the number of its own signature, with [`FLAG`]. Returns the number of edges.
    fn sign(&mut self, context: Context, block: u32, states: &[u32], keys: &mut [u32]) -> Result<usize, Stop> {
        let mut edges = 0;
        self.known.clear();
        for (at, (&state, key)) in states.iter().zip(keys).enumerate() {
            if at % HANDFUL == 0 && states.len() > HANDFUL {
                context.graph.prefetch(&states[at..states.len().min(at + HANDFUL)], &context.partition.block_of);
            }
            if at % STRETCH == STRETCH - 1 {
                context.search_context.check_limits()?;
            }
            if at % HANDFUL == HANDFUL - 1 {
                self.memory.grow_to(self.known.bytes(), context.search_context)?;
            }
            let has_inert = context.sign(state, block, &mut self.signature);
            *key = self.known.number(&self.signature) | if has_inert { FLAG } else { 0 };
            edges += context.graph.positions(state).len();
        }
        Ok(edges)
    }

    /// The same with the same numbers, on all threads.
    fn sign_shared(&mut self, context: Context, block: u32, states: &[u32], keys: &mut [u32]) -> Result<usize, Stop> {
        let share = states.len().div_ceil(rayon::current_num_threads());
        let sign = |(states, keys): (&[u32], &mut [u32])| {
            let mut signer = Self::default();
            Ok((signer.sign(context, block, states, keys)?, signer))
        };
        let shares: Result<Vec<_>, Stop> = states.par_chunks(share).zip(keys.par_chunks_mut(share)).map(sign).collect();
        let mut shares = shares?.into_iter().zip(keys.chunks_mut(share));
        let mut edges;
        (edges, *self) = shares.next().map(|(first, _)| first).unwrap_or_default();
        for ((more, other), keys) in shares {
            context.search_context.check_limits()?;
            let mut numbers = Vec::with_capacity(other.known.count());
            for own in 0..other.known.count() as u32 {
                numbers.push(self.known.number(other.known.get(own)));
                self.memory.grow_to(self.known.bytes(), context.search_context)?;
            }
            keys.iter_mut().for_each(|key| *key = numbers[(*key & !FLAG) as usize] | *key & FLAG);
            edges += more;
        }
        Ok(edges)
    }
}

/// One thread's scratch space.
#[derive(Default)]
pub struct Sorter {
    states: Vec<u32>,
    keys: Vec<u32>,
    signer: Signer,
    /// For each key, the number of its own signature, then the keys of its inert successors.
    full: Lists<u32>,
    entry: Vec<u32>,
    offsets: Vec<u32>,
    /// Covers `states`, `keys` and `offsets`.
    state_memory: ScratchReservation,
    /// Covers `full`.
    key_memory: ScratchReservation,
}

impl Sorter {
    /// Brings the dirty states of `block` with equal signatures together, and appends the size of each such part
    /// to `sizes`. Returns the work that it took. A block that `is_shared` is signed on all threads.
    #[inline]
    pub fn sort(&mut self, context: Context, block: u32, is_shared: bool, sizes: &mut Vec<u32>) -> Result<usize, Stop> {
        let partition = context.partition;
        let Block { start, mut dirty_end, end, .. } = partition.blocks[block as usize];
        if let Some(predecessors) = context.predecessors.filter(|_| context.is_branching) {
            let mut next = start;
            while next < dirty_end && dirty_end < end {
                let sources = predecessors.inert(partition.member(next), &partition.block_of);
                sources.for_each(|source| partition.gather(source, &mut dirty_end));
                next += 1;
            }
        }
        if dirty_end - start == 1 {
            sizes.push(1);
            return Ok(1);
        }
        self.state_memory.grow_to((dirty_end - start) as usize * 3 * size_of::<u32>(), context.search_context)?;
        self.states.clear();
        self.states.extend(partition.members(start..dirty_end));
        if context.is_branching {
            self.states.sort_unstable();
        }
        self.keys.clear();
        self.keys.resize(self.states.len(), 0);
        let sign = if is_shared { Signer::sign_shared } else { Signer::sign };
        let edges = sign(&mut self.signer, context, block, &self.states, &mut self.keys)?;
        let has_inert = context.is_branching && self.keys.iter().any(|key| key & FLAG != 0);
        let keys = if has_inert { self.inherit(context, block)? } else { self.signer.known.count() };
        self.arrange(partition, start, keys, sizes);
        Ok(self.states.len() + edges)
    }

    /// Turns the numbers of own signatures into keys, successors first. Returns the number of keys.
    fn inherit(&mut self, context: Context, block: u32) -> Result<usize, Stop> {
        let Self { states, keys, signer, full, entry, key_memory, .. } = self;
        full.clear();
        full.number(&[]);
        for (&state, key) in states.iter().zip(keys) {
            let own = *key & !FLAG;
            entry.clear();
            entry.push(own);
            if *key & FLAG != 0 {
                let notes = context.inert_successors(state, block).map(|next| context.partition.position(next));
                entry.extend(notes.map(|note| if note & FLAG == 0 { CLEAN } else { note & !FLAG }));
                entry[1..].sort_unstable();
                let mut is_first = true;
                entry.dedup_by(|next, last| !std::mem::take(&mut is_first) && next == last);
            }
            // Only the latest key can have the others in its signature.
            let inherited = entry[1..].split_last().filter(|&(&latest, others)| {
                full.get(latest).split_first().is_some_and(|(&its_own, its_others)| {
                    is_subset(others, its_others)
                        && (own == its_own || is_subset(signer.known.get(own), signer.known.get(its_own)))
                })
            });
            *key = inherited.map_or_else(|| full.number(entry), |(&latest, _)| latest);
            context.partition.lift(state, *key | FLAG);
            key_memory.grow_to(full.bytes(), context.search_context)?;
        }
        Ok(full.count())
    }

    /// A counting sort by key.
    fn arrange(&mut self, partition: &Partition, mut start: u32, keys: usize, sizes: &mut Vec<u32>) {
        self.offsets.clear();
        self.offsets.resize(keys, 0);
        self.keys.iter().for_each(|&key| self.offsets[key as usize] += 1);
        for offset in self.offsets.iter_mut().filter(|size| **size > 0) {
            sizes.push(*offset);
            start += std::mem::replace(offset, start);
        }
        for (&state, &key) in self.states.iter().zip(&self.keys) {
            partition.put(state, self.offsets[key as usize]);
            self.offsets[key as usize] += 1;
        }
    }
}
