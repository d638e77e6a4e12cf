//! Measures the rate of random memory accesses of a device, which bounds the rate of lookups.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::backend::GpuBackend;
use super::control::{self, Job, Progress};
use super::dispatcher::{Dispatch, Dispatcher};
use super::shaders::{Stage, StateFormat, TableLayout};
use crate::engine::{SearchContext, Stop};

/// The size of the array, which is far larger than any cache.
const ARRAY_BYTES: u64 = 1 << 30;
/// The shortest run whose time counts.
const MIN_DURATION: Duration = Duration::from_millis(40);

impl GpuBackend {
    /// Independent loads of random words each second.
    pub fn measure_random_access(&self, context: &SearchContext) -> Result<f64, Stop> {
        let dispatcher = Dispatcher::new(Arc::clone(&self.device), self.config, 0, context)?;
        let total_bytes = ARRAY_BYTES.min(dispatcher.get_remaining_bytes() / 2);
        let shard_bytes = total_bytes.min(self.config.max_shard_bytes);
        // More separate bindings would measure the choice between them.
        let shard_count = if total_bytes >= 2 * shard_bytes { 2 } else { 1 };
        let shards = (0..shard_count).map(|_| dispatcher.create_storage(shard_bytes / 4));
        let shards = shards.collect::<Result<Vec<_>, _>>()?;
        let format = StateFormat { key_words: 1, ..StateFormat::default() };
        let layout = TableLayout { format, table_bindings: shard_count, ..TableLayout::default() };
        let pipeline = dispatcher.get_utility_pipeline(Stage::RandomAccess, layout)?;
        let mut dispatch = Dispatch::new(&pipeline, control::UTILITY);
        dispatch.shards.table = shards.iter().collect();
        dispatch.params.table.shard_bits = shard_count.ilog2();
        dispatch.params.table.slot_count = (shard_bytes / 4) as u32;

        let mut job = Job { source: 0, first: 0, count: 1 << 16 };
        // The first run also zeroes the array.
        dispatcher.run_jobs(&dispatch, &[job], &mut Progress::default())?;
        loop {
            let started = Instant::now();
            dispatcher.run_jobs(&dispatch, &[job], &mut Progress::default())?;
            let elapsed = started.elapsed();
            if elapsed >= MIN_DURATION || job.count >= u32::MAX / control::SCAN_RUN / 4 {
                return Ok(f64::from(job.count * control::SCAN_RUN) / elapsed.as_secs_f64());
            }
            job.count *= 4;
        }
    }
}
