//! The coarsest bisimulation, by signature refinement on all threads.
//!
//! Each round splits the dirty states of every block by signature. Then the states with an edge to one that has moved
//! become dirty. Signatures are compared whole, and the classes and their numbers do not depend on the threads.

mod partition;
mod peel;
mod predecessors;
mod schedule;
mod scratch;
mod signature;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use partition::{Block, Partition};
use predecessors::Predecessors;
use rayon::prelude::*;
use schedule::Schedule;
use signature::{Context, HANDFUL, Sorter};

use crate::engine::{MemoryReservation, SearchContext, Stop};
use crate::lts::Graph;

/// Fewer states than this are not worth waking the threads. Tests take every path on small systems.
const PARALLEL_FROM: usize = if cfg!(test) { 16 } else { 2048 };
/// Once one in this many unsettled states has moved, a look at them all is cheaper than following edges back.
const SWEEP_SHARE: usize = 6;
/// The limits are checked after this many small rounds.
const ROUNDS_PER_CHECK: usize = 256;

/// States, grouped into classes that are numbered from zero.
pub struct Classes {
    /// The class of each state.
    pub of: Vec<u32>,
    pub count: usize,
}

/// The classes of strong bisimulation, in which no label is special.
pub fn strong(graph: &Graph, search_context: &SearchContext) -> Result<Classes, Stop> {
    Refiner::new(graph, false, search_context)?.run()
}

/// The classes of branching bisimulation, where each silent edge leads to a lower state.
pub fn branching(graph: &Graph, search_context: &SearchContext) -> Result<Classes, Stop> {
    Refiner::new(graph, true, search_context)?.run()
}

struct Refiner<'a> {
    graph: &'a Graph,
    is_branching: bool,
    search_context: &'a SearchContext,
    partition: Partition,
    /// Many systems are settled by sweeps alone, and never need these.
    predecessors: Option<Predecessors>,
    schedule: Schedule,
    /// Among the blocks before `swept`, all with several states.
    crowded: Vec<u32>,
    swept: usize,
    /// Scratch space for the states that have just moved.
    moved: Vec<u32>,
    /// A number for each state, while peeling.
    notes: Vec<u32>,
    memory: MemoryReservation,
}

/// How some blocks split.
#[derive(Default)]
struct Splits {
    /// Each block, with the number of its parts and the work that it took.
    blocks: Vec<(u32, u32, usize)>,
    sizes: Vec<u32>,
}

impl Splits {
    #[inline]
    fn add(&mut self, sorter: &mut Sorter, context: Context, block: u32, is_shared: bool) -> Result<(), Stop> {
        let before = self.sizes.len();
        let work = sorter.sort(context, block, is_shared, &mut self.sizes)?;
        self.blocks.push((block, (self.sizes.len() - before) as u32, work));
        Ok(())
    }
}

impl<'a> Refiner<'a> {
    fn new(graph: &'a Graph, is_branching: bool, search_context: &'a SearchContext) -> Result<Self, Stop> {
        Ok(Self {
            memory: search_context.reserve_memory(graph.states() * Partition::BYTES_PER_STATE)?,
            partition: Partition::new(graph.states()),
            predecessors: None,
            schedule: Schedule::default(),
            crowded: Vec::new(),
            swept: 0,
            moved: Vec::new(),
            notes: Vec::new(),
            graph,
            is_branching,
            search_context,
        })
    }

    fn context(&self) -> Context<'_> {
        let Self { graph, is_branching, search_context, .. } = *self;
        Context {
            graph,
            partition: &self.partition,
            predecessors: self.predecessors.as_ref(),
            is_branching,
            search_context,
        }
    }

    fn check_limits(&mut self) -> Result<(), Stop> {
        let reversed = self.predecessors.as_ref().map_or(0, |_| Predecessors::bytes(self.graph));
        let blocks = size_of_val(self.partition.blocks.as_slice());
        self.memory.resize(self.graph.states() * Partition::BYTES_PER_STATE + blocks + reversed)?;
        self.search_context.check_limits()
    }

    fn run(mut self) -> Result<Classes, Stop> {
        let (mut round, mut sorter, mut splits) = (Vec::new(), Sorter::default(), Splits::default());
        self.mark_all();
        for number in 0.. {
            round.clear();
            self.schedule.take_due(&self.partition.blocks, &mut round);
            if round.is_empty() {
                let Some(block) = self.schedule.take_early() else { break };
                if self.is_branching && self.is_stalling(block) {
                    self.peel(block)?;
                }
                round.push(block);
            }
            let dirty: usize = round.iter().map(|&block| self.partition.blocks[block as usize].dirty()).sum();
            let (first_new, mut moved) = (self.partition.blocks.len(), 0);
            if dirty < PARALLEL_FROM {
                round.iter().try_for_each(|&block| splits.add(&mut sorter, self.context(), block, false))?;
                moved = self.apply(&mut splits);
            } else {
                for mut splits in self.search_context.run_in_pool(|| self.sort_in_parallel(&round, dirty))? {
                    moved += self.apply(&mut splits);
                }
            }
            if dirty >= PARALLEL_FROM || number % ROUNDS_PER_CHECK == 0 {
                self.check_limits()?;
            }
            self.schedule.count_moves(moved);
            self.mark(first_new, moved)?;
        }
        Ok(Classes { count: self.partition.blocks.len(), of: self.partition.block_of })
    }

    /// Whether the last look at `block`, which is not due yet, took about as much work as all of it would.
    fn is_stalling(&self, block: u32) -> bool {
        let block = self.partition.blocks[block as usize];
        self.predecessors.is_some() && block.due >= self.schedule.due_after(block.size() / 4)
    }

    fn sort_in_parallel(&self, round: &[u32], dirty: usize) -> Result<Vec<Splits>, Stop> {
        let (context, blocks) = (self.context(), &self.partition.blocks);
        let (share, mut filled) = ((dirty / 256).max(PARALLEL_FROM / 8), 0);
        let mut is_full = |&block: &u32| {
            filled = if filled < share { filled } else { 0 } + blocks[block as usize].dirty();
            filled >= share
        };
        let sort = |sorter: &mut Sorter, task: &[u32]| {
            let (mut splits, mut upcoming) = (Splits::default(), Vec::new());
            self.search_context.check_limits()?;
            for few in task.chunks(HANDFUL / 2) {
                let small = few.iter().map(|&block| blocks[block as usize]).filter(|it| it.dirty() <= HANDFUL);
                upcoming.clear();
                small.for_each(|block| upcoming.extend(self.partition.members(block.start..block.dirty_end)));
                self.graph.prefetch(&upcoming, &self.partition.block_of);
                for &block in few {
                    splits.add(sorter, context, block, 3 * blocks[block as usize].dirty() > 2 * dirty)?;
                }
            }
            Ok(splits)
        };
        let ends = (0..round.len()).filter(|&at| is_full(&round[at]) || at + 1 == round.len());
        let tasks: Vec<_> =
            ends.scan(0, |start, last| Some(&round[std::mem::replace(start, last + 1)..=last])).collect();
        tasks.into_par_iter().map_init(Sorter::default, sort).collect()
    }

    /// Carries `splits` out, and returns how many states move.
    #[inline]
    fn apply(&mut self, splits: &mut Splits) -> usize {
        let (mut sizes, mut moved) = (splits.sizes.as_slice(), 0);
        for &(block, parts, work) in &splits.blocks {
            let own;
            (own, sizes) = sizes.split_at(parts as usize);
            self.partition.blocks[block as usize].due = self.schedule.due_after(work);
            moved += self.partition.split(block, own);
        }
        splits.blocks.clear();
        splits.sizes.clear();
        moved
    }

    /// Makes dirty what the `moved` states, which fill the blocks from `first_new` on, may have unsettled.
    #[inline]
    fn mark(&mut self, first_new: usize, moved: usize) -> Result<(), Stop> {
        if moved == 0 {
            return Ok(());
        }
        if moved * SWEEP_SHARE >= self.partition.unsettled {
            self.mark_all();
            return Ok(());
        }
        if self.predecessors.is_none() {
            drop(self.search_context.reserve_memory(Predecessors::bytes(self.graph))?);
            self.predecessors = Some(Predecessors::new(self.graph, &self.partition));
        }
        if moved < PARALLEL_FROM.max(self.graph.states() / 512) {
            self.mark_predecessors(first_new);
            return Ok(());
        }
        for (word, bits) in (0..).zip(self.search_context.run_in_pool(|| Ok(self.predecessor_set(first_new)))?) {
            let mut bits = bits.into_inner();
            while bits != 0 {
                self.schedule.add(self.partition.mark(word * u64::BITS + bits.trailing_zeros()));
                bits &= bits - 1;
            }
        }
        Ok(())
    }

    fn mark_all(&mut self) {
        let blocks = &mut self.partition.blocks;
        self.crowded.retain(|&block| blocks[block as usize].size() > 1);
        let new = std::mem::replace(&mut self.swept, blocks.len())..blocks.len();
        self.crowded.extend(new.filter(|&block| blocks[block].size() > 1).map(|block| block as u32));
        self.schedule.clear();
        for &number in &self.crowded {
            let block = &mut blocks[number as usize];
            (block.dirty_end, block.due) = (block.end, 0);
            self.schedule.add(Some(number));
        }
    }

    #[inline]
    fn mark_predecessors(&mut self, first_new: usize) {
        let Some(predecessors) = &self.predecessors else { return };
        // Marking reorders blocks, so the moved states are listed first.
        let mut moved = std::mem::take(&mut self.moved);
        for &Block { start, end, .. } in &self.partition.blocks[first_new..] {
            moved.extend(self.partition.members(start..end));
        }
        for state in moved.drain(..) {
            let block = self.partition.block_of[state as usize];
            for (source, is_silent) in predecessors.of(state) {
                if !(self.is_branching && is_silent && self.partition.block_of[source as usize] == block) {
                    self.schedule.add(self.partition.mark(source));
                }
            }
        }
        self.moved = moved;
    }

    /// What [`Refiner::mark_predecessors`] would mark, as bits.
    fn predecessor_set(&self, first_new: usize) -> Vec<AtomicU64> {
        let set: Vec<_> = (0..self.graph.states().div_ceil(u64::BITS as usize)).map(|_| AtomicU64::new(0)).collect();
        let (Some(predecessors), block_of) = (&self.predecessors, &self.partition.block_of) else { return set };
        let members = self.partition.blocks[first_new..].iter().map(|it| self.partition.members(it.start..it.end));
        Vec::from_iter(members.flatten()).par_iter().with_min_len(PARALLEL_FROM / 8).for_each(|&state| {
            for (source, is_silent) in predecessors.of(state) {
                let (word, bit) = (&set[(source / u64::BITS) as usize], 1 << (source % u64::BITS));
                if word.load(Relaxed) & bit == 0
                    && !(self.is_branching && is_silent && block_of[source as usize] == block_of[state as usize])
                {
                    word.fetch_or(bit, Relaxed);
                }
            }
        });
        set
    }
}
