//! The expanded levels, as a log of packed blocks.
//!
//! The log gives way to everything else in the budget. Its oldest blocks move to a temporary file when it outgrows its
//! share of the memory or another lease does not fit. Where there is no such file, an optional log is dropped.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::spill_file::SpillFile;
use crate::engine::Stop;
use crate::engine::context::lock;
use crate::engine::memory::{Budget, Evictable, Lease};

/// The log may keep this many bytes resident, plus half as many as the rest of the search holds.
const BASE_RESIDENT_BYTES: u64 = 8 << 20;
/// The number of bytes that are written to the file at a time.
const SPILL_BYTES: usize = 256 << 10;
/// An optional log's file may grow to this size, or to twice the memory limit if that is more.
const BASE_FILE_BYTES: u64 = 1 << 30;
/// The heap's header and the reference counts of a resident block.
const RESIDENT_OVERHEAD_BYTES: usize = 32;
/// A block's entry in the log, with the spare capacity of that list.
const ENTRY_BYTES: usize = 2 * size_of::<Block>();

/// How some 64-bit values are packed. The halves of a tree's root are small numbers, so each half loses its high zeros.
#[derive(Clone, Copy)]
struct Packing {
    value_count: u32,
    low_half_bits: u8,
    value_bytes: u8,
}

impl Packing {
    fn new(values: &[u64]) -> Self {
        let used_bits = values.iter().fold(0, |bits, value| bits | value);
        let low_half_bits = (used_bits as u32).bit_width();
        let value_bytes = (low_half_bits + (used_bits >> 32).bit_width()).div_ceil(8).max(1);
        Self { value_count: values.len() as u32, low_half_bits: low_half_bits as u8, value_bytes: value_bytes as u8 }
    }

    /// Eight bytes are written and read for each value, so the last needs padding.
    fn byte_count(self) -> usize {
        (self.value_count as usize).saturating_sub(1) * usize::from(self.value_bytes) + 8
    }

    fn pack(self, values: &[u64]) -> Result<Vec<u8>, Stop> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.byte_count()).map_err(|error| Stop::OutOfMemory(error.to_string()))?;
        bytes.resize(self.byte_count(), 0);
        for (index, &value) in values.iter().enumerate() {
            let packed = value >> 32 << self.low_half_bits | u64::from(value as u32);
            bytes[index * usize::from(self.value_bytes)..][..8].copy_from_slice(&packed.to_le_bytes());
        }
        Ok(bytes)
    }

    fn unpack(self, bytes: &[u8], values: &mut Vec<u64>) {
        let value_mask = u64::MAX >> (64 - 8 * self.value_bytes);
        let low_mask = (1 << self.low_half_bits) - 1;
        values.extend((0..self.value_count as usize).map(|index| {
            let mut word = [0; 8];
            word.copy_from_slice(&bytes[index * usize::from(self.value_bytes)..][..8]);
            let packed = u64::from_le_bytes(word) & value_mask;
            packed >> self.low_half_bits << 32 | packed & low_mask
        }));
    }
}

/// What the values of a block are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Handles,
    /// Slots of the key set, which are valid only while it does not change.
    Slots,
}

#[derive(Clone)]
enum Location {
    Resident(Arc<Vec<u8>>),
    FileOffset(u64),
}

#[derive(Clone)]
struct Block {
    location: Location,
    packing: Packing,
    kind: BlockKind,
}

struct Log {
    blocks: Vec<Block>,
    /// The index of the first block of each level.
    level_starts: Vec<usize>,
    /// The blocks before this index are in the file.
    first_resident: usize,
    resident_bytes: u64,
    file: Option<SpillFile>,
    can_spill: bool,
    /// Whether the search can do without the log.
    is_optional: bool,
    /// Whether it is safe to drop an optional log now, because nothing is reading it.
    is_droppable: bool,
    is_dropped: bool,
    budget: Arc<Budget>,
    /// Covers the resident blocks.
    block_lease: Lease,
    /// Covers the lists, which stay resident.
    index_lease: Lease,
}

/// The expanded states of a search by depth. All methods may be called from any thread.
pub struct LevelHistory(Mutex<Log>);

impl LevelHistory {
    pub fn new(is_optional: bool, budget: &Arc<Budget>) -> Arc<Self> {
        Arc::<Self>::new_cyclic(|history| {
            Self(Mutex::new(Log {
                blocks: Vec::new(),
                level_starts: Vec::new(),
                first_resident: 0,
                resident_bytes: 0,
                file: None,
                can_spill: true,
                is_optional,
                is_droppable: false,
                is_dropped: false,
                budget: Arc::clone(budget),
                block_lease: budget.create_evictable_lease(history.clone()),
                index_lease: budget.create_evictable_lease(history.clone()),
            }))
        })
    }

    pub fn is_dropped(&self) -> bool {
        lock(&self.0).is_dropped
    }

    pub fn drop_levels(&self) {
        lock(&self.0).drop_levels();
    }

    /// Runs `work`, during which an optional history may be dropped to free memory.
    pub fn run_droppable<T>(&self, work: impl FnOnce() -> T) -> T {
        lock(&self.0).is_droppable = true;
        let result = work();
        lock(&self.0).is_droppable = false;
        result
    }

    /// Appends `handles` to the level at `depth`, which must be the deepest so far. Does nothing once dropped.
    pub fn append_block(&self, depth: usize, handles: &[u64]) -> Result<(), Stop> {
        let packing = Packing::new(handles);
        let location = Location::Resident(Arc::new(packing.pack(handles)?));
        lock(&self.0).append_block(depth, Block { location, packing, kind: BlockKind::Handles })
    }

    /// The number of levels up to the deepest that has a block.
    pub fn level_count(&self) -> usize {
        lock(&self.0).level_starts.len()
    }

    /// The indices of the blocks at `depth`.
    pub fn get_blocks(&self, depth: usize) -> Range<usize> {
        let log = lock(&self.0);
        let get_start = |depth: usize| log.level_starts.get(depth).copied().unwrap_or(log.blocks.len());
        get_start(depth)..get_start(depth + 1)
    }

    /// Appends the values of the block with `index` to `values`.
    pub fn read_block(&self, index: usize, values: &mut Vec<u64>) -> Result<BlockKind, Stop> {
        let mut log = lock(&self.0);
        let block = log.blocks.get(index).cloned();
        let Block { location, packing, kind } =
            block.ok_or_else(|| Stop::Internal(format!("history block {index} was read, but is not retained")))?;
        let bytes = match location {
            Location::Resident(bytes) => bytes,
            Location::FileOffset(offset) => {
                let mut bytes = vec![0; packing.byte_count()];
                let result = log.file.iter_mut().try_for_each(|file| file.read_at(offset, &mut bytes));
                result.map_err(|error| Stop::OutOfMemory(format!("the spilled levels cannot be read: {error}")))?;
                Arc::new(bytes)
            }
        };
        drop(log);
        packing.unpack(&bytes, values);
        Ok(kind)
    }

    /// Replaces the handles of the block with `index` by their `slots`, if it is resident and the budget allows.
    pub fn cache_slots(&self, index: usize, slots: &[u64]) {
        let packing = Packing::new(slots);
        let Ok(bytes) = packing.pack(slots) else { return };
        let log = &mut *lock(&self.0);
        let Some(block) = log.blocks.get_mut(index).filter(|_| index >= log.first_resident) else { return };
        let resident_bytes = log.resident_bytes + bytes.len() as u64 - block.packing.byte_count() as u64;
        if log.block_lease.resize(resident_bytes).is_ok() {
            *block = Block { location: Location::Resident(Arc::new(bytes)), packing, kind: BlockKind::Slots };
            log.resident_bytes = resident_bytes;
        }
    }
}

impl Evictable for LevelHistory {
    fn evict(&self) -> bool {
        lock(&self.0).release_memory()
    }
}

impl Log {
    fn append_block(&mut self, depth: usize, block: Block) -> Result<(), Stop> {
        let block_bytes = (block.packing.byte_count() + RESIDENT_OVERHEAD_BYTES) as u64;
        let index_bytes = ((self.blocks.len() + 1) * ENTRY_BYTES + (depth + 1) * 2 * size_of::<usize>()) as u64;
        loop {
            if self.is_dropped {
                return Ok(());
            }
            let result = self.index_lease.resize(index_bytes);
            match result.and_then(|()| self.block_lease.resize(self.resident_bytes + block_bytes)) {
                Ok(()) => break,
                Err(stop) if !self.release_memory() => return Err(stop),
                Err(_) => {}
            }
        }
        let reservation = self.blocks.try_reserve(1).and(self.level_starts.try_reserve(1));
        reservation.map_err(|error| Stop::OutOfMemory(error.to_string()))?;
        self.level_starts.resize(depth + 1, self.blocks.len());
        self.blocks.push(block);
        self.resident_bytes += block_bytes;
        let max_resident_bytes = BASE_RESIDENT_BYTES + self.budget.pinned_bytes() / 2;
        // The lists cannot spill. They outgrow the states only where most levels have very few.
        if index_bytes > 4 * max_resident_bytes && self.is_optional && self.is_droppable {
            self.drop_levels();
        } else if self.resident_bytes > max_resident_bytes {
            self.release_memory();
        }
        Ok(())
    }

    /// Spills some blocks, or else drops the log if that is allowed. Returns whether it released anything.
    fn release_memory(&mut self) -> bool {
        if self.spill_oldest_blocks() {
            return true;
        }
        let should_drop = self.is_optional && self.is_droppable && !self.is_dropped;
        if should_drop {
            tracing::debug!(levels = self.level_starts.len(), "dropping the levels, because they cannot be spilled");
            self.drop_levels();
        }
        should_drop
    }

    /// Returns whether any block was spilled.
    fn spill_oldest_blocks(&mut self) -> bool {
        if !self.can_spill || self.first_resident == self.blocks.len() {
            return false;
        }
        let mut buffer = Vec::new();
        let mut end = self.first_resident;
        while buffer.len() < SPILL_BYTES
            && let Some(Block { location: Location::Resident(bytes), .. }) = self.blocks.get(end)
        {
            buffer.extend_from_slice(bytes);
            end += 1;
        }
        self.file = self.file.take().or_else(SpillFile::create);
        let mut offset = self.file.as_ref().map_or(0, SpillFile::length);
        let is_too_long = self.is_optional && offset > BASE_FILE_BYTES.max(self.budget.limit().saturating_mul(2));
        self.can_spill = !is_too_long && self.file.as_mut().is_some_and(|file| file.append(&buffer).is_ok());
        if !self.can_spill {
            return false;
        }
        for block in &mut self.blocks[self.first_resident..end] {
            block.location = Location::FileOffset(offset);
            offset += block.packing.byte_count() as u64;
            self.resident_bytes -= (block.packing.byte_count() + RESIDENT_OVERHEAD_BYTES) as u64;
        }
        self.first_resident = end;
        self.block_lease.shrink_to(self.resident_bytes);
        true
    }

    fn drop_levels(&mut self) {
        self.is_dropped = true;
        self.blocks = Vec::new();
        self.level_starts = Vec::new();
        self.file = None;
        self.first_resident = 0;
        self.resident_bytes = 0;
        self.block_lease.shrink_to(0);
        self.index_lease.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: u64 = 1 << 20;

    /// The handles of one block. Each depth has halves of other widths.
    fn generate_handles(depth: usize) -> Vec<u64> {
        let mut random = fastrand::Rng::with_seed(depth as u64);
        let mask = (u64::MAX << 32 >> (depth % 33) & u64::MAX << 32) | u64::from(u32::MAX) >> (depth % 35);
        (0..1 + depth % 1000).map(|_| random.u64(..) & mask).collect()
    }

    fn fill_history(history: &LevelHistory) -> Result<(), Stop> {
        (0..2000).step_by(2).try_for_each(|depth| history.append_block(depth, &generate_handles(depth)))
    }

    #[test]
    fn levels_are_read_back_after_they_spill_and_after_eviction() {
        let budget = Budget::new(Some(LIMIT));
        let history = LevelHistory::new(false, &budget);
        fill_history(&history).unwrap();
        let _lease = budget.lease(LIMIT * 7 / 8).unwrap();
        for depth in 0..2001 {
            let mut handles = Vec::new();
            for index in history.get_blocks(depth) {
                assert_eq!(history.read_block(index, &mut handles), Ok(BlockKind::Handles));
            }
            assert_eq!(handles, if depth % 2 == 0 && depth < 2000 { generate_handles(depth) } else { Vec::new() });
        }
    }

    #[test]
    fn without_a_file_only_an_optional_history_is_dropped() {
        for is_optional in [false, true] {
            let budget = Budget::new(Some(LIMIT));
            let history = LevelHistory::new(is_optional, &budget);
            lock(&history.0).can_spill = false;
            assert_eq!(fill_history(&history), Err(Stop::MemoryBudget(LIMIT)));
            assert_eq!(history.run_droppable(|| budget.lease(LIMIT).is_ok()), is_optional);
            assert_eq!(history.is_dropped(), is_optional);
        }
    }
}
