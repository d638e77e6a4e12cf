//! The keys of all retained states, level by level, in a sequence of buffers. A position counts entries from the first.

use std::collections::VecDeque;
use std::ops::Range;

use super::control::{self, Job};
use super::device::Buffer;
use super::dispatcher::Dispatcher;
use crate::engine::Stop;

/// The smallest segment that is worth trying when a larger one is refused.
const MIN_FALLBACK_BYTES: u64 = 16 << 20;
/// The size of the queue from which each new segment must leave the driver its reserve.
const MIN_CHECKED_BYTES: u64 = 64 << 20;

pub struct Segment {
    pub buffer: Buffer,
    /// The positions of its entries.
    pub positions: Range<u64>,
    capacity: u64,
}

impl Segment {
    pub fn entry_count(&self) -> u64 {
        self.positions.end - self.positions.start
    }

    pub fn get_free_capacity(&self) -> u64 {
        self.capacity.saturating_sub(self.entry_count())
    }

    /// How many entries may be added before the next segment is due.
    pub fn get_entries_until_growth_check(&self) -> u64 {
        self.get_free_capacity().saturating_sub(self.capacity / 8)
    }

    /// The job for the entries at `positions`, which must lie in this segment.
    pub fn create_job(&self, positions: Range<u64>) -> Job {
        let first = (positions.start - self.positions.start) as u32;
        Job { source: control::FROM_QUEUE, first, count: (positions.end - positions.start) as u32 }
    }
}

pub struct Queue {
    /// New entries go into the last.
    segments: VecDeque<Segment>,
    /// The buffer of the segment that was dropped last, for reuse.
    spare_buffer: Option<Buffer>,
    entry_words: u64,
    /// The position after the last entry.
    end: u64,
}

impl Queue {
    /// An empty queue with no segment.
    pub fn new(entry_words: usize) -> Self {
        Self { segments: VecDeque::new(), spare_buffer: None, entry_words: entry_words as u64, end: 0 }
    }

    pub fn end(&self) -> u64 {
        self.end
    }

    /// The segment that takes new entries.
    pub fn get_output(&self) -> Result<&Segment, Stop> {
        self.segments.back().ok_or_else(|| Stop::Internal("the queue has no segment".into()))
    }

    /// Accounts for `count` entries that the device has appended.
    pub fn record_appended(&mut self, count: u64) {
        self.end += count;
        self.segments.back_mut().into_iter().for_each(|last| last.positions.end = self.end);
    }

    /// Adds a segment if the last is nearly full, or cannot take `overshoot` entries past its capacity.
    pub fn ensure_capacity(&mut self, overshoot: u64, dispatcher: &Dispatcher) -> Result<(), Stop> {
        let is_usable = |last: &Segment| {
            last.get_entries_until_growth_check() > 0
                && (last.capacity + overshoot) * self.entry_words <= last.buffer.word_count()
        };
        if self.segments.back().is_some_and(is_usable) {
            return Ok(());
        }
        let config = &dispatcher.config;
        // Segments grow with the search, so that there are never many.
        let total_bytes = self.end * self.entry_words * 4;
        let mut bytes = match config.is_discrete {
            _ if config.stress.small_capacities => total_bytes / 2,
            true => (2 * total_bytes).max(32 << 20),
            false => (total_bytes / 4).max(512 << 10),
        };
        bytes = bytes.min(config.max_shard_bytes).min(dispatcher.get_remaining_bytes() / 4);
        let min_words = (32 + 2 * overshoot) * self.entry_words;
        let spare_buffer = self.spare_buffer.take().filter(|spare| spare.word_count() >= min_words.max(bytes / 8));
        let buffer = match spare_buffer {
            Some(buffer) => buffer,
            None => loop {
                let buffer = dispatcher.create_storage(min_words.max(bytes / 4));
                // Checking costs an allocation, so the first segments go without.
                let check_reserve = || match self.end * self.entry_words * 4 < MIN_CHECKED_BYTES {
                    true => Ok(()),
                    false => dispatcher.device.check_free_memory(0, dispatcher.context),
                };
                match buffer.and_then(|buffer| check_reserve().map(|()| buffer)) {
                    Err(Stop::OutOfMemory(_)) if bytes > MIN_FALLBACK_BYTES => bytes /= 2,
                    result => break result?,
                }
            },
        };
        let capacity = buffer.word_count() / self.entry_words - overshoot;
        self.segments.push_back(Segment { buffer, positions: self.end..self.end, capacity });
        Ok(())
    }

    /// Frees the segments that end at or before `position`, and keeps one buffer for reuse if `keeps_spare`.
    pub fn drop_before(&mut self, position: u64, keeps_spare: bool) {
        while self.segments.len() > 1 && self.segments[0].positions.end <= position {
            self.spare_buffer = self.segments.pop_front().map(|segment| segment.buffer);
        }
        self.spare_buffer.take_if(|_| !keeps_spare);
    }

    /// The segments that hold some of `positions`, each with its part of them.
    pub fn list_parts(&self, positions: Range<u64>) -> impl DoubleEndedIterator<Item = (&Segment, Range<u64>)> {
        let intersect = move |own: &Range<u64>| positions.start.max(own.start)..positions.end.min(own.end);
        self.segments
            .iter()
            .map(move |segment| (segment, intersect(&segment.positions)))
            .filter(|(_, part)| !part.is_empty())
    }
}
