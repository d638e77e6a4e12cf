//! Moves a paused search to another backend or layout, with its visited set, its retained levels and its counts.

use std::sync::Arc;

use super::backend::{Backend, StateSink, StateStore};
use super::position::SearchPosition;
use super::search::{compile_kernel, create_store};
use super::{History, Search, SearchContext, SearchRequirements, Stop};
use crate::encode::{Layout, OutOfRangeValues, StateTranscoder};

/// The number of words that move at a time.
const BLOCK_WORDS: usize = 1 << 19;
/// The number of words that one thread transcodes at a time.
const TASK_WORDS: usize = 1 << 13;
/// The most layouts to try. One can lack values that only the spare bits of the old layout held.
const MAX_ATTEMPTS: usize = 4;

impl Search<'_> {
    /// Continues on `backend`, with a layout for the current ranges. After an error, the search is unchanged.
    pub(super) fn migrate_to(&mut self, backend: Arc<dyn Backend>) -> Result<(), Stop> {
        let context = self.context;
        let source = self.store.as_deref_mut().ok_or_else(Stop::missing_store)?;
        let source_layout = &self.cpu_kernel.kernel.layout;
        let position = self.counters.get_position();
        let history = if source.has_history() { self.requirements.history } else { History::Dropped };
        let requirements = SearchRequirements { history, ..self.requirements };
        let is_same_backend = Arc::ptr_eq(&backend, &self.backend);
        for attempt in 0..MAX_ATTEMPTS {
            if attempt == 2 {
                self.value_ranges.include_layout(source_layout);
            }
            let cpu_kernel = compile_kernel(&self.system, &self.value_ranges, backend.word_size(), context)?;
            let transcoder = StateTranscoder::new(source_layout, &cpu_kernel.kernel.layout);
            let reencoded =
                if is_same_backend { source.reencode(&cpu_kernel, &transcoder, &self.counters)? } else { None };
            let target = match reencoded {
                Some(target) => target,
                None => {
                    let mut target = create_store(&*backend, &cpu_kernel, requirements)?;
                    let mut transfer = Transfer {
                        layouts: [source_layout, &cpu_kernel.kernel.layout],
                        transcoder: &transcoder,
                        context,
                        block: Vec::new(),
                        out_of_range: OutOfRangeValues::new(),
                    };
                    transfer.copy_store(source, &mut *target, position)?;
                    if !transfer.out_of_range.is_empty() {
                        for (variable, value) in transfer.out_of_range {
                            self.value_ranges.include(variable, value);
                        }
                        continue;
                    }
                    target
                }
            };
            context.add_counters(|counters| counters.migrated_states += position.state_count);
            self.store = Some(target);
            self.cpu_kernel = cpu_kernel;
            self.backend = backend;
            self.counters.has_fault_or_overflow = false;
            return Ok(());
        }
        Err(Stop::Internal(format!("none of {MAX_ATTEMPTS} layouts can represent the visited states")))
    }

    /// Like [`Search::migrate_to`], but restarts if there is not enough memory for both stores.
    pub(super) fn migrate_or_restart(&mut self, backend: Arc<dyn Backend>) -> Result<(), Stop> {
        match self.migrate_to(Arc::clone(&backend)) {
            Err(stop @ (Stop::OutOfMemory(_) | Stop::MemoryBudget(_))) => {
                tracing::debug!(cause = %stop, states = self.counters.states, "restarting instead of migrating");
                self.store = None;
                self.restart_on(backend)
            }
            result => result,
        }
    }
}

/// Copies states between two stores through the host.
struct Transfer<'a> {
    /// The source's layout and the target's.
    layouts: [&'a Layout; 2],
    transcoder: &'a StateTranscoder,
    context: &'a SearchContext,
    /// Source states that are not yet transcoded.
    block: Vec<u64>,
    /// Once this is not empty, the transfer only collects more of them.
    out_of_range: OutOfRangeValues,
}

impl Transfer<'_> {
    fn copy_store<'s>(
        &mut self,
        source: &mut dyn StateStore<'s>,
        target: &mut dyn StateStore<'s>,
        position: SearchPosition,
    ) -> Result<(), Stop> {
        target.restore_position(position)?;
        let mut stored_count = 0;
        // With history, the levels hold every visited state.
        if !source.has_history() {
            let insert = &mut |states: &[u64]| target.insert_visited(states).map(|count| stored_count = count);
            source.export_visited(&mut |states| self.push(states, insert))?;
            self.flush(insert)?;
        }
        for kind in position.list_level_kinds(source.has_history()) {
            let append = &mut |states: &[u64]| target.append_to_level(kind, states).map(|count| stored_count = count);
            source.export_level(kind, &mut |states| self.push(states, append))?;
            self.flush(append)?;
        }
        let expected_count = position.state_count;
        if self.out_of_range.is_empty() && stored_count != expected_count {
            return Err(Stop::Internal(format!("migration stored {stored_count} states, expected {expected_count}")));
        }
        Ok(())
    }

    fn push(&mut self, states: &[u64], sink: StateSink) -> Result<(), Stop> {
        self.block.extend_from_slice(states);
        let block_words = if self.context.options.stress.small_capacities { 512 } else { BLOCK_WORDS };
        if self.block.len() < block_words { Ok(()) } else { self.flush(sink) }
    }

    fn flush(&mut self, sink: StateSink) -> Result<(), Stop> {
        let [source, target] = self.layouts;
        let transcode = |states: &&[u64]| {
            self.transcoder.transcode(states).ok_or_else(|| target.find_out_of_range_values(source, states))
        };
        let tasks: Vec<_> = self.block.chunks(TASK_WORDS.next_multiple_of(source.word_count())).collect();
        let results = match &tasks[..] {
            [] | [_] => tasks.iter().map(transcode).collect(),
            _ => self.context.map_parallel(&tasks, transcode)?,
        };
        let mut transcoded = Vec::with_capacity(self.block.len() / source.word_count() * target.word_count());
        for result in results {
            match result {
                Ok(states) => transcoded.extend(states),
                Err(values) => self.out_of_range.extend(values),
            }
        }
        self.block.clear();
        if self.out_of_range.is_empty() && !transcoded.is_empty() { sink(&transcoded) } else { Ok(()) }
    }
}
