//! Distributes a level's chunks so that each worker takes consecutive ones, whose successors meet in its own cache.

use std::ops::Range;
use std::sync::Mutex;

use crate::engine::context::lock;

/// The indices that each worker has yet to take.
pub struct WorkStealingRanges(Vec<Mutex<Range<usize>>>);

impl WorkStealingRanges {
    pub fn new(index_count: usize, worker_count: usize) -> Self {
        let get_start = |worker_index: usize| (index_count * worker_index).div_ceil(worker_count);
        Self((0..worker_count).map(|index| Mutex::new(get_start(index)..get_start(index + 1))).collect())
    }

    /// The worker's next index. A worker with an empty range steals the upper half of the largest range.
    pub fn take_index(&self, worker_index: usize) -> Option<usize> {
        loop {
            if let Some(index) = lock(&self.0[worker_index]).next() {
                return Some(index);
            }
            let lengths = self.0.iter().map(|range| (lock(range).len(), range));
            let (_, largest) = lengths.filter(|&(length, _)| length > 0).max_by_key(|&(length, _)| length)?;
            let mut victim = lock(largest);
            let stolen = victim.start + victim.len() / 2..victim.end;
            victim.end = stolen.start;
            drop(victim);
            *lock(&self.0[worker_index]) = stolen;
        }
    }
}
