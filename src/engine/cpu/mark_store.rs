//! The part of the engine contract that keeps marks on the CPU.

use std::sync::Arc;

use super::export::StateSource;
use super::frontier::MAX_CHUNK_SIZE;
use super::kernel::CpuKernel;
use super::keyset::ABSENT;
use super::marks::Marks;
use super::state_store::CpuStore;
use super::sweeper::{SweepOutput, Sweeper};
use super::worker::WorkerPool;
use crate::engine::Stop;
use crate::engine::backend::{LevelReader, MarkStore, StateSink};
use crate::engine::context::lock;
use crate::engine::sweep::{Assignment, MarkTest, Sweep, SweepResult};

impl CpuStore<'_> {
    /// Runs `sweep` on marks that are wide enough for the mask `bits`.
    fn run_sweep(&mut self, sweep: Sweep, bits: u32) -> Result<SweepOutput, Stop> {
        let context = self.cpu_kernel.context;
        let set = self.store.get_key_set()?;
        let marks = match &mut self.marks {
            Some(marks) => marks,
            none => none.insert(Marks::new(set.geometry.slot_count(), bits, &context.budget)?),
        };
        marks.widen(bits, context)?;
        let (cpu_kernel, workers) = match sweep {
            Sweep::BackwardSearch { inverse, .. } => {
                let cached = match self.inverse.take().filter(|(cached, _)| Arc::ptr_eq(&cached.kernel, inverse)) {
                    Some(cached) => cached,
                    None => {
                        let cpu_kernel = CpuKernel::new(Arc::clone(inverse), context);
                        let workers = WorkerPool::new(&cpu_kernel)?;
                        (cpu_kernel, workers)
                    }
                };
                let (cpu_kernel, workers) = &*self.inverse.insert(cached);
                (cpu_kernel, workers)
            }
            _ => (&*self.cpu_kernel, &self.workers),
        };
        let sweeper = Sweeper { cpu_kernel, workers, store: &self.store, set, marks, output: SweepOutput::default() };
        let list_levels = || {
            let depths = 0..self.history.level_count();
            let levels = depths.map(|depth| StateSource::History(&self.history, self.history.get_blocks(depth)));
            levels.chain([StateSource::Frontier(&self.frontier)]).collect()
        };
        match sweep {
            Sweep::MarkStates(states, bits) => {
                let mut worker = workers.lock_worker(0, cpu_kernel);
                let (_, slots) = self.store.find(set, states, None, &mut worker.scratch);
                slots.iter().filter(|&&slot| slot != ABSENT).for_each(|&slot| _ = sweeper.marks.fetch_or(slot, bits));
            }
            Sweep::BackwardFixpoint(operators) => sweeper.compute_fixpoints(operators, list_levels())?,
            Sweep::CollectAcceptance(bits, condition) => sweeper.collect_acceptance(bits, condition, list_levels())?,
            _ => sweeper.run_worklist(sweep)?,
        }
        let mut output = sweeper.output;
        context.add_counters(|counters| counters.lookups += *output.lookup_count.get_mut());
        Ok(output)
    }
}

impl MarkStore for CpuStore<'_> {
    fn read_marked(&mut self, test: MarkTest, sink: StateSink) -> Result<(), Stop> {
        self.store.get_key_set()?;
        self.get_reader().read_states(&StateSource::Visited(&|slot| test.passes(self.get_mark(slot))), sink)
    }

    fn get_marks(&mut self, states: &[u64]) -> Result<Vec<Option<u32>>, Stop> {
        let set = self.store.get_key_set()?;
        let mut worker = self.workers.lock_worker(0, &self.cpu_kernel);
        let mut marks = Vec::new();
        for states in states.chunks(MAX_CHUNK_SIZE * self.cpu_kernel.kernel.word_count()) {
            let (_, slots) = self.store.find(set, states, None, &mut worker.scratch);
            marks.extend(slots.iter().map(|&slot| (slot != ABSENT).then(|| self.get_mark(slot))));
        }
        Ok(marks)
    }

    fn sweep(&mut self, sweep: Sweep) -> Result<SweepResult, Stop> {
        if sweep.requires_history() && !self.has_history() {
            return Err(Stop::Internal("a backward fixpoint requires the levels".into()));
        }
        self.has_cached_slots |= sweep.requires_history();
        let mut output = self.run_sweep(sweep, sweep.get_written_bits())?;
        // An in-degree that does not fit is counted again in wider marks.
        while let (Sweep::CountInDegree(bits), true) = (sweep, *output.has_overflowed.get_mut()) {
            let max_value = self.marks.as_ref().map_or(0, Marks::max_value);
            let wider_bits = max_value.checked_add(1).ok_or_else(Stop::too_many_predecessors)?;
            self.run_sweep(Sweep::Assign(&Assignment::from_gates(bits.alive_and_below(), [])), wider_bits)?;
            output = self.run_sweep(sweep, 0)?;
        }
        Ok(*lock(&output.result))
    }
}
