//! Shortest paths without parent pointers. The store filters each level for possible predecessors, and the host
//! expands only those.

use std::sync::Arc;

use super::backend::{LevelFilter, StateSink};
use super::cpu::Label;
use super::selector::MinimumStateSelector;
use super::{History, MarkTest, Pause, Search, Stop};
use crate::encode::{Kernel, PredecessorFilter};
use crate::model::{State, Step};

/// The size up to which expanding a whole level costs less than computing a filter for it.
const UNFILTERED_LEVEL_SIZE: u64 = 256;
/// The size up to which a level is read even after a limit has ended the search.
const UNINTERRUPTED_LEVEL_SIZE: u64 = 100_000;

/// The states that a path may end in.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// Those that have no enabled step and are not final. The search must have found one.
    Deadlock,
    /// Those that satisfy the probe with this index. The search must have found one.
    Probe(usize),
    /// This state, at this depth.
    State(&'a State, usize),
    /// Those whose mark passes. The search must have kept its history.
    Marked(MarkTest),
}

/// One step of a system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    /// The index in the system's steps, or `None` where a product idles.
    pub step: Option<usize>,
    /// In a product, the index in the automaton's edges.
    pub edge: usize,
}

impl Transition {
    pub(super) fn new(label: Label, kernel: &Kernel) -> Self {
        Self { step: Some(label.step as usize).filter(|&step| step < kernel.steps.len()), edge: label.edge as usize }
    }
}

/// A run of a system from its initial state.
#[derive(Clone, Debug)]
pub struct Path {
    /// The transitions, in order.
    pub transitions: Vec<Transition>,
    /// The state that it ends in.
    pub end: State,
}

impl Search<'_> {
    /// Whether [`Search::find_path`] can do without searching again, which would lose the marks and the counts.
    pub fn has_history(&self) -> bool {
        self.store.as_ref().is_some_and(|store| store.has_history())
    }

    /// The model's steps on `path`, without any idling.
    pub fn get_steps(&self, path: &Path) -> Vec<Step> {
        path.transitions.iter().filter_map(|transition| Some(self.system.steps()[transition.step?])).collect()
    }

    /// A shortest path to `goal`: the same one on every engine and in every run.
    pub fn find_path(&mut self, goal: Goal) -> Result<Path, Stop> {
        self.leave_device_without_history()?;
        let cpu_kernel = Arc::clone(&self.cpu_kernel);
        let words = cpu_kernel.kernel.word_count();
        let selector = MinimumStateSelector::new(&cpu_kernel);
        let (goal_depth, mut state) = self.find_nearest_goal(goal, &selector)?;
        let end = cpu_kernel.kernel.layout.unpack(&state);
        let mut predecessor_filter = None;
        let mut transitions = Vec::new();
        for depth in (0..goal_depth).rev() {
            self.restore_level(depth)?;
            let is_filtered =
                self.counters.levels[depth] > UNFILTERED_LEVEL_SIZE || self.context.options.stress.small_capacities;
            let patterns = is_filtered.then(|| {
                predecessor_filter
                    .get_or_insert_with(|| PredecessorFilter::new(&self.system, &cpu_kernel.kernel))
                    .get_patterns(&state)
            });
            let patterns = patterns.flatten();
            self.read_level(depth, patterns.as_ref().map_or(LevelFilter::All, LevelFilter::Matching), &mut |states| {
                selector.inspect_batches(states, |batch, states| {
                    let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
                    batch.expand(lanes, &mut |successors| {
                        for (index, successor) in successors.states.chunks_exact(words).enumerate() {
                            if successor[0] == state[0] && successor == state {
                                let predecessor = &states[usize::from(successors.lanes[index]) * words..][..words];
                                selector.add_state(successors.labels[index], predecessor);
                            }
                        }
                    });
                })
            })?;
            let missing = || Stop::Internal(format!("a state at depth {} has no predecessor", depth + 1));
            let (label, predecessor) = selector.take_minimum().ok_or_else(missing)?;
            transitions.push(Transition::new(label, &cpu_kernel.kernel));
            state = predecessor;
        }
        transitions.reverse();
        Ok(Path { transitions, end })
    }

    /// The depth of the nearest goal states, and the least of them.
    fn find_nearest_goal(&mut self, goal: Goal, selector: &MinimumStateSelector) -> Result<(usize, Vec<u64>), Stop> {
        let missing = || Stop::Internal("no visited state is the goal of the trace".into());
        let cpu_kernel = Arc::clone(&self.cpu_kernel);
        let words = cpu_kernel.kernel.word_count();
        let (first_depth, filter) = match goal {
            Goal::Deadlock => (self.probe_results.deadlock.ok_or_else(missing)?, LevelFilter::Deadlock),
            Goal::Probe(probe) => (self.probe_results.probes[probe].ok_or_else(missing)?, LevelFilter::Probe(probe)),
            Goal::State(state, depth) => return Ok((depth, cpu_kernel.kernel.layout.pack(state).ok_or_else(missing)?)),
            Goal::Marked(test) => (0, LevelFilter::Marked(test)),
        };
        for depth in first_depth.. {
            // Marks cannot be looked up while a level is being read.
            let mut candidates = Vec::new();
            self.restore_level(depth)?;
            self.read_level(depth, filter, &mut |states| match goal {
                Goal::Marked(_) => {
                    candidates.try_reserve(states.len()).map_err(|error| Stop::OutOfMemory(error.to_string()))?;
                    candidates.extend(states);
                    Ok(())
                }
                _ => selector.inspect_batches(states, |batch, states| {
                    let lanes = if let Goal::Probe(probe) = goal {
                        batch.evaluate_condition(cpu_kernel.probes[probe].as_ref(), batch.all_lanes)
                    } else {
                        let lanes = batch.all_lanes & !batch.find_cutoff_lanes();
                        let stuck = batch.expand(lanes, &mut |_| {});
                        batch.find_deadlocks(stuck)
                    };
                    selector.add_lanes(lanes, states);
                }),
            })?;
            if let Goal::Marked(test) = goal {
                for (state, mark) in candidates.chunks(words).zip(self.get_store()?.get_marks(&candidates)?) {
                    if mark.is_some_and(|mark| test.passes(mark)) {
                        selector.add_state(Label::default(), state);
                    }
                }
            }
            if let Some((_, state)) = selector.take_minimum() {
                return Ok((depth, state));
            }
        }
        Err(missing())
    }

    /// Makes the level at `depth` readable, by searching again up to it if it was not retained.
    pub(super) fn restore_level(&mut self, depth: usize) -> Result<(), Stop> {
        if !self.has_history() {
            tracing::debug!(states = self.counters.states, "searching again, because a trace needs dropped levels");
            self.requirements.history = History::Kept;
            self.restart()?;
        }
        while self.counters.depth() < depth {
            if let Some(stop) = &self.store_failure {
                return Err(stop.clone());
            }
            if self.counters.is_finished() || self.counters.has_fault_or_overflow {
                return Err(Stop::Internal(format!("a trace needs level {depth}, which does not exist")));
            }
            let mut results = self.probe_results.clone();
            results.retire_satisfied_probes();
            let store = self.store.as_mut().ok_or_else(Stop::missing_store)?;
            store
                .advance(Pause { levels: depth, ..Pause::NEVER }, &mut self.counters, &mut results)
                .inspect_err(|stop| self.store_failure = Some(stop.clone()))?;
        }
        Ok(())
    }

    fn read_level(&mut self, depth: usize, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        let context = self.context;
        let is_interruptible = self.counters.levels[depth] > UNINTERRUPTED_LEVEL_SIZE;
        self.get_store()?.read_level(depth, filter, &mut |states| {
            if is_interruptible {
                context.check_limits()?;
            }
            sink(states)
        })
    }
}
