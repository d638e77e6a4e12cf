//! Selects the least of some packed states on the CPU, in an order that is the same for every engine and layout.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Stop;
use super::context::lock;
use super::cpu::{BATCH_SIZE, Batch, CpuKernel, Expander, Label, Lanes};

/// The expanders of all threads take at most the memory budget divided by this.
const BUDGET_SHARE_DIVISOR: u64 = 16;

/// Keeps the least of the states that are added: by label, then by unpacked values.
pub(super) struct MinimumStateSelector<'a> {
    cpu_kernel: &'a CpuKernel<'a>,
    idle_expanders: Mutex<Vec<Expander>>,
    minimum: Mutex<Option<(Label, Vec<u64>)>>,
}

impl<'a> MinimumStateSelector<'a> {
    pub fn new(cpu_kernel: &'a CpuKernel<'a>) -> Self {
        Self { cpu_kernel, idle_expanders: Mutex::default(), minimum: Mutex::default() }
    }

    /// Calls `inspect` on each batch of `states`, on all threads if there are many.
    pub fn inspect_batches(&self, states: &[u64], inspect: impl Fn(&mut Batch, &[u64]) + Sync) -> Result<(), Stop> {
        let batch_words = BATCH_SIZE * self.cpu_kernel.kernel.word_count();
        let next_batch = AtomicUsize::new(0);
        let context = self.cpu_kernel.context;
        let expander_bytes = Expander::get_byte_count(self.cpu_kernel) as u64;
        context.run_on_threads(states.len() > 16 * batch_words, |thread_index| {
            if thread_index > 0
                && !context.budget.allows_total((thread_index as u64 + 1) * expander_bytes * BUDGET_SHARE_DIVISOR)
            {
                return Ok(());
            }
            while let Some(states) = states.chunks(batch_words).nth(next_batch.fetch_add(1, Relaxed)) {
                let idle_expander = lock(&self.idle_expanders).pop();
                let mut expander = idle_expander.unwrap_or_else(|| Expander::new(self.cpu_kernel));
                inspect(&mut expander.load(self.cpu_kernel, states), states);
                lock(&self.idle_expanders).push(expander);
            }
            Ok(())
        })
    }

    pub fn add_state(&self, label: Label, state: &[u64]) {
        let layout = &self.cpu_kernel.kernel.layout;
        let mut minimum = lock(&self.minimum);
        let is_less = |(minimum_label, minimum_state): &(Label, Vec<u64>)| {
            label.cmp(minimum_label).then_with(|| layout.values(state).cmp(layout.values(minimum_state))).is_lt()
        };
        if minimum.as_ref().is_none_or(is_less) {
            *minimum = Some((label, state.to_vec()));
        }
    }

    /// Adds the states in `lanes` of the batch `states`.
    pub fn add_lanes(&self, lanes: Lanes, states: &[u64]) {
        let words = self.cpu_kernel.kernel.word_count();
        lanes.iter().for_each(|lane| self.add_state(Label::default(), &states[lane * words..][..words]));
    }

    /// The least state so far, with its label. The selector is empty afterwards.
    pub fn take_minimum(&self) -> Option<(Label, Vec<u64>)> {
        lock(&self.minimum).take()
    }
}
