//! Chooses between the two ways in which the CPU can store a state that needs a whole 64-bit slot.
//!
//! Split into two halves, the state is a tree whose root takes about a third of that slot, but only if the halves
//! recur. That cannot be derived from the model, so a sample of the visited states decides.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::cpu::CpuBackend;
use super::{Search, Stop};
use crate::encode::{Layout, StateTranscoder, WordSize};

/// The store exports states in hash order, so the first `SAMPLE_SIZE` are an unbiased sample.
const SAMPLE_SIZE: usize = 1 << 15;
/// Above this branching factor, the tree's additional lookups outweigh the memory that it saves.
const MAX_TRANSITIONS_PER_STATE: u64 = 5;

impl Search<'_> {
    /// The state count at which to decide, or `None` once decided. At that count the table exceeds the CPU caches.
    pub(super) fn halving_due_at(&self) -> Option<u64> {
        let is_undecided = self.may_halve
            && self.backend.word_size() == WordSize::Bits64
            && self.cpu_kernel.kernel.layout.requires_full_slot();
        is_undecided.then_some(if self.context.options.stress.small_capacities { 30 } else { 1 << 20 })
    }

    pub(super) fn consider_halving(&mut self) -> Result<(), Stop> {
        if self.halving_due_at().is_none_or(|states| self.counters.states < states) {
            return Ok(());
        }
        self.may_halve = false;
        if self.counters.transitions > MAX_TRANSITIONS_PER_STATE * self.counters.states {
            return Ok(());
        }
        let whole = &self.cpu_kernel.kernel.layout;
        let mut sample = Vec::new();
        self.store.as_mut().ok_or_else(Stop::missing_store)?.export_visited(&mut |states| {
            sample.extend(states.iter().take(SAMPLE_SIZE - sample.len()));
            Ok(())
        })?;
        let halved = Layout::new(&self.system, &self.value_ranges, WordSize::Halves, true);
        let transcoder = StateTranscoder::new(whole, &halved);
        let halves = sample.chunks(64).filter_map(|states| transcoder.transcode(states)).collect::<Vec<_>>().concat();
        let recurs = |half: usize| {
            let values = halves.iter().skip(half).step_by(halved.word_count());
            10 * values.clone().collect::<FxHashSet<_>>().len() < 9 * values.len()
        };
        if (0..halved.word_count()).all(recurs) || self.context.options.stress.small_capacities {
            tracing::debug!(states = self.counters.states, "storing states as trees, because their halves recur");
            let backend = Arc::new(CpuBackend { word_size: WordSize::Halves });
            // If both stores do not fit in memory, the search continues in the current one.
            return self.migrate_to(backend).or_else(|_| self.context.check_limits());
        }
        Ok(())
    }
}
