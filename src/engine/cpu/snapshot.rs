//! Export, import and re-encoding of a paused search on the CPU.

use std::sync::{Arc, Mutex};

use super::explore::MIN_PARALLEL_STATES;
use super::export::{StateSource, StoreReader};
use super::frontier::Chunk;
use super::import::{HandleSelection, HandleSink, StoreWriter};
use super::kernel::CpuKernel;
use super::state_store::CpuStore;
use crate::encode::StateTranscoder;
use crate::engine::backend::{LevelReader, Snapshot, StateSink, StateStore};
use crate::engine::context::lock;
use crate::engine::position::{LevelKind, SearchCounters, SearchPosition};
use crate::engine::{History, SearchRequirements, Stop};

impl CpuStore<'_> {
    /// Calls `use_source` with the states of `kind`.
    fn with_source<T>(&self, kind: LevelKind, use_source: impl FnOnce(&StateSource) -> T) -> T {
        match kind {
            LevelKind::Expanded(depth) if self.has_history() => {
                use_source(&StateSource::History(&self.history, self.history.get_blocks(depth)))
            }
            LevelKind::Expanded(_) => use_source(&StateSource::Chunks(&lock(&self.cutoff_chunks))),
            LevelKind::Frontier => use_source(&StateSource::Frontier(&self.frontier)),
            LevelKind::Next => use_source(&StateSource::Chunks(&lock(&self.next_level))),
        }
    }

    /// Calls `insert` with a writer, and with a sink that appends handles to the part `kind` of the levels, if any.
    fn import_into<T>(
        &mut self,
        kind: Option<LevelKind>,
        insert: impl FnOnce(&mut StoreWriter, HandleSink) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let Self { cpu_kernel, store, workers, history, depth, frontier, next_level, cutoff_chunks, .. } = self;
        let new_chunks = Mutex::new(Vec::new());
        let needs_chunks = match kind {
            Some(LevelKind::Expanded(level)) => level == *depth && cpu_kernel.cutoff.is_some(),
            _ => kind.is_some(),
        };
        let append_handles = |index: usize, handles: &[u64]| {
            if let Some(LevelKind::Expanded(level)) = kind {
                history.append_block(level, handles)?;
            }
            if needs_chunks {
                let chunk = Chunk::new(handles, &[], index, &cpu_kernel.context.budget)?;
                lock(&new_chunks).push(chunk);
            }
            Ok(())
        };
        let imported_count = self.imported_count;
        let result = insert(&mut StoreWriter { cpu_kernel, store, workers, imported_count }, &append_handles)?;
        let mut new_chunks = lock(&new_chunks);
        new_chunks.sort_by_key(|chunk| chunk.parent_index);
        match kind {
            Some(LevelKind::Frontier) => frontier.extend(new_chunks.drain(..).map(|chunk| Mutex::new(Some(chunk)))),
            Some(LevelKind::Next) => lock(next_level).append(&mut new_chunks),
            _ => lock(cutoff_chunks).append(&mut new_chunks),
        }
        Ok(result)
    }

    /// Copies `source` into the part `kind` of the levels, or else into the visited set alone. Returns whether
    /// `transcoder` can represent all states.
    fn import_transcoded(
        &mut self,
        kind: Option<LevelKind>,
        reader: StoreReader,
        source: &StateSource,
        transcoder: &StateTranscoder,
    ) -> Result<bool, Stop> {
        self.import_into(kind, |writer, sink| writer.insert_transcoded(reader, source, transcoder, sink))
    }

    /// Copies this store into the empty `target`. Returns whether `transcoder` can represent all states.
    fn copy_into(&self, target: &mut CpuStore, transcoder: &StateTranscoder) -> Result<bool, Stop> {
        let reader = self.get_reader();
        let position = SearchPosition { depth: self.depth, state_count: self.store.state_count() };
        target.restore_position(position)?;
        // With history, the levels hold every visited state.
        if !self.has_history()
            && !target.import_transcoded(None, reader, &StateSource::Visited(&|_| true), transcoder)?
        {
            return Ok(false);
        }
        for kind in position.list_level_kinds(self.has_history()) {
            if !self.with_source(kind, |source| target.import_transcoded(Some(kind), reader, source, transcoder))? {
                return Ok(false);
            }
        }
        let stored_count = target.store.state_count();
        let expected_count = position.state_count;
        if stored_count != expected_count {
            return Err(Stop::Internal(format!("re-encoding stored {stored_count} states, expected {expected_count}")));
        }
        Ok(true)
    }
}

impl<'s> Snapshot<'s> for CpuStore<'s> {
    fn export_visited(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.get_reader().read_states(&StateSource::Visited(&|_| true), sink)
    }

    fn export_level(&mut self, kind: LevelKind, sink: StateSink) -> Result<(), Stop> {
        self.with_source(kind, |source| self.get_reader().read_states(source, sink))
    }

    fn restore_position(&mut self, position: SearchPosition) -> Result<(), Stop> {
        self.depth = position.depth;
        self.imported_count = position.state_count;
        self.store.grow(position.state_count, self.cpu_kernel.context)
    }

    fn insert_visited(&mut self, states: &[u64]) -> Result<u64, Stop> {
        self.import_into(None, |writer, sink| writer.insert_states(states, HandleSelection::All, sink))?;
        Ok(self.store.state_count())
    }

    fn append_to_level(&mut self, kind: LevelKind, states: &[u64]) -> Result<u64, Stop> {
        self.import_into(Some(kind), |writer, sink| writer.insert_states(states, HandleSelection::All, sink))?;
        Ok(self.store.state_count())
    }

    fn reencode(
        &mut self,
        kernel: &Arc<CpuKernel<'s>>,
        transcoder: &StateTranscoder,
        counters: &SearchCounters,
    ) -> Result<Option<Box<dyn StateStore<'s> + 's>>, Stop> {
        let history = if self.has_history() { self.requirements.history } else { History::Dropped };
        let mut target = CpuStore::new(kernel, SearchRequirements { history, ..self.requirements })?;
        let mut copy = || self.copy_into(&mut target, transcoder);
        let is_copied = if counters.states < MIN_PARALLEL_STATES { copy() } else { kernel.context.run_in_pool(copy) }?;
        Ok(is_copied.then(|| Box::new(target) as _))
    }
}
