//! A hash table's shards, and when and how it grows.

use super::config::GpuConfig;
use super::control::{self, Job, Progress};
use super::device::Buffer;
use super::dispatcher::{Dispatch, Dispatcher};
use super::geometry::{MAX_LOAD_PERCENT, MIN_SLOTS, Packing, ShardLimits, TableGeometry};
use super::shaders::{Stage, StateFormat, TableLayout};
use crate::engine::Stop;

/// On a discrete GPU, the slots that the visited set gets once it outgrows its first size. Few keys move, since most
/// searches never grow again.
const LARGE_SLOT_COUNT: u64 = 1 << 27;
/// The same under marks, whose sweeps scan every slot.
const LARGE_SLOT_COUNT_WITH_MARKS: u64 = 1 << 25;
/// The load from which a large table grows early if the forecast says that it will have to grow anyway.
const EARLY_GROWTH_PERCENT: u64 = 12;
/// The bytes of a table for which a discrete GPU's first pipeline has separate bindings.
const PREBOUND_BYTES: u64 = 2 << 30;
/// The most shards for which a software adapter is faster with separate bindings than with an array.
const MAX_SEPARATE_SHARDS: usize = 4;

/// What a table must be able to take.
#[derive(Clone, Copy, Default)]
pub struct CapacityRequest {
    /// The number of keys that it holds.
    pub key_count: u64,
    /// The number of keys that it is expected to hold in the end.
    pub forecast: u64,
    /// The most bits in the last word of a key.
    pub last_word_bits: u32,
    /// Whether an insertion has found no slot.
    pub is_full: bool,
}

/// What stays fixed while a table grows.
#[derive(Clone, Copy)]
pub struct TableKind {
    pub key_words: usize,
    pub holds_nodes: bool,
    /// Whether marks refer to its slots.
    pub has_marks: bool,
    pub limits: ShardLimits,
}

impl TableKind {
    /// The geometry of an empty table that may take about `max_bytes`.
    pub fn get_initial_geometry(self, config: &GpuConfig, max_bytes: u64) -> TableGeometry {
        let slot_count: u64 = match (config.is_discrete, self.has_marks, self.holds_nodes) {
            _ if config.stress.small_capacities => 0,
            // Sweeps scan every slot.
            (false, true, _) => 1 << 12,
            (false, false, _) => 1 << 16,
            (true, true, false) | (true, _, true) => 1 << 20,
            (true, false, false) => 1 << 22,
        };
        let packing = if self.holds_nodes { Packing::Nodes } else { Packing::Plain };
        let max_slot_count = max_bytes / 4 / (packing.get_slot_words(self.key_words) + 2);
        let slot_count = 1 << slot_count.min(max_slot_count).max(MIN_SLOTS).ilog2();
        TableGeometry::new(self.key_words, packing, slot_count, 1, self.limits)
    }

    /// The number of separate bindings that a shader has for a table of `geometry`.
    pub fn count_bindings(self, geometry: TableGeometry, config: &GpuConfig) -> usize {
        let prebound_count = if config.is_discrete { PREBOUND_BYTES / self.limits.max_bytes } else { 1 };
        (prebound_count as usize).next_power_of_two().min(self.limits.max_count).max(geometry.shard_count)
    }
}

/// The layout of a shader that binds tables of the given kinds and geometries.
pub fn choose_layout(
    format: StateFormat,
    table: Option<(TableKind, TableGeometry)>,
    nodes: Option<(TableKind, TableGeometry)>,
    config: &GpuConfig,
) -> TableLayout {
    let has_many_shards = table.iter().chain(&nodes).any(|(_, geometry)| geometry.shard_count > MAX_SEPARATE_SHARDS);
    let uses_arrays = config.features.binding_arrays && (config.is_discrete || has_many_shards);
    let count_bindings =
        |(kind, geometry): (TableKind, _)| if uses_arrays { 1 } else { kind.count_bindings(geometry, config) };
    TableLayout {
        format,
        packing: table.filter(|_| !config.is_discrete).map(|(_, geometry)| geometry.packing),
        uses_arrays,
        table_bindings: table.map_or(0, count_bindings),
        node_bindings: nodes.map_or(0, count_bindings),
        has_marks: false,
    }
}

pub struct Table {
    pub kind: TableKind,
    pub geometry: TableGeometry,
    pub shards: Vec<Buffer>,
    /// The number of keys at which [`Table::ensure_capacity`] next considers growing.
    growth_check_key_count: u64,
}

impl Table {
    /// An empty table.
    pub fn new(kind: TableKind, dispatcher: &Dispatcher) -> Result<Self, Stop> {
        let geometry = kind.get_initial_geometry(&dispatcher.config, dispatcher.get_remaining_bytes() / 4);
        let shards = (0..geometry.shard_count).map(|_| dispatcher.create_storage(geometry.get_shard_words()));
        Ok(Self { kind, geometry, shards: shards.collect::<Result<_, _>>()?, growth_check_key_count: 0 })
    }

    /// How many keys may be added to `key_count` keys.
    pub fn get_free_capacity(&self, key_count: u64) -> u64 {
        self.geometry.get_capacity(MAX_LOAD_PERCENT).saturating_sub(key_count)
    }

    /// How many keys may be added to `key_count` keys before [`Table::ensure_capacity`] is due.
    pub fn get_keys_until_growth_check(&self, key_count: u64) -> u64 {
        self.growth_check_key_count.saturating_sub(key_count)
    }

    /// A job that scans each shard.
    pub fn list_scan_jobs(&self) -> Vec<Job> {
        (0..self.shards.len()).map(|shard| Job::scan_shard(shard, self.geometry.slots_per_shard as u32)).collect()
    }

    /// Grows the table if it is nearly full, or will be. Without the memory for that, it first fills up further.
    pub fn ensure_capacity(&mut self, request: CapacityRequest, dispatcher: &Dispatcher) -> Result<(), Stop> {
        if !request.is_full && request.key_count < self.growth_check_key_count {
            return Ok(());
        }
        let config = &dispatcher.config;
        let load_factor = u64::from(config.tuning.load_factor);
        let growth_threshold = self.geometry.get_capacity(load_factor);
        let max_key_count = self.geometry.get_capacity(MAX_LOAD_PERCENT - 1);
        let must_grow = request.is_full || request.key_count >= growth_threshold;
        let may_grow_early = config.is_discrete && self.geometry.slot_count() >= LARGE_SLOT_COUNT;
        let early_growth_threshold =
            if may_grow_early { self.geometry.get_capacity(EARLY_GROWTH_PERCENT) } else { u64::MAX };
        if !must_grow && (request.key_count < early_growth_threshold || request.forecast < growth_threshold) {
            self.growth_check_key_count =
                growth_threshold.min(early_growth_threshold.max(request.key_count + request.key_count / 4));
            return Ok(());
        }
        match self.allocate_larger(request, must_grow, dispatcher) {
            Ok((geometry, shards)) => {
                self.rehash(geometry, shards, request.key_count, dispatcher)?;
                self.growth_check_key_count = 0;
                self.ensure_capacity(CapacityRequest { is_full: false, forecast: 0, ..request }, dispatcher)
            }
            Err(Stop::OutOfMemory(_) | Stop::MemoryBudget(_))
                if !request.is_full && request.key_count < max_key_count =>
            {
                self.growth_check_key_count = if must_grow { max_key_count } else { growth_threshold };
                Ok(())
            }
            Err(stop) => Err(stop),
        }
    }

    /// Gives an empty table the size that it would have with `request.key_count` keys.
    pub fn reserve(&mut self, request: CapacityRequest, dispatcher: &Dispatcher) -> Result<(), Stop> {
        while self.geometry.get_capacity(dispatcher.config.tuning.load_factor.into()) < request.key_count {
            let (geometry, shards) = self.allocate_larger(request, true, dispatcher)?;
            self.rehash(geometry, shards, 0, dispatcher)?;
        }
        Ok(())
    }

    /// The slot counts to try for the next table, best first.
    fn list_slot_counts(&self, request: CapacityRequest, must_grow: bool, config: &GpuConfig) -> Vec<u64> {
        let slot_count = self.geometry.slot_count();
        if request.is_full && self.geometry.packing == Packing::Quotient && request.key_count < slot_count / 3 {
            // The keys have outgrown their slots, and not the table.
            return vec![slot_count];
        }
        let large_slot_count = if self.kind.has_marks { LARGE_SLOT_COUNT_WITH_MARKS } else { LARGE_SLOT_COUNT };
        let factor = match config.is_discrete {
            _ if config.stress.small_capacities => 2,
            true if self.kind.holds_nodes => 8,
            true => (large_slot_count / slot_count).max(4),
            false if self.geometry.get_bytes() < 32 << 20 || request.forecast > slot_count * 2 => 4,
            false => 2,
        };
        let mut slot_counts: Vec<_> = (1..=factor.ilog2()).rev().map(|exponent| slot_count << exponent).collect();
        if must_grow {
            slot_counts.extend([slot_count * 3 / 2, slot_count * 5 / 4]);
        }
        slot_counts
    }

    /// The smallest geometry with `slot_count` slots, or with as many as the bindings allow.
    fn choose_geometry(&self, slot_count: u64, last_word_bits: u32, config: &GpuConfig) -> TableGeometry {
        let TableKind { key_words, holds_nodes, has_marks, limits } = self.kind;
        let test_shard_count = if config.stress.small_capacities { (slot_count as usize / 512).min(4) } else { 1 };
        let min_shard_count = self.shards.len().max(test_shard_count);
        let create = |packing, slot_count| TableGeometry::new(key_words, packing, slot_count, min_shard_count, limits);
        if holds_nodes {
            return create(Packing::Nodes, slot_count);
        }
        let plain = create(Packing::Plain, slot_count);
        let compact = match key_words {
            1 if has_marks => return plain,
            1 => create(Packing::Bitmap, 1 << last_word_bits >> 5),
            _ => create(Packing::Quotient, slot_count),
        };
        if compact.can_hold(last_word_bits) && compact.get_bytes() <= 4 * plain.get_bytes() { compact } else { plain }
    }

    /// The best larger geometry that there is memory for, and those of its shards that do not replace old ones.
    fn allocate_larger(
        &self,
        request: CapacityRequest,
        must_grow: bool,
        dispatcher: &Dispatcher,
    ) -> Result<(TableGeometry, Vec<Buffer>), Stop> {
        let old = self.geometry;
        let mut allocation_error =
            Stop::OutOfMemory(format!("the device's bindings hold a table of at most {} bytes", old.get_bytes()));
        for slot_count in self.list_slot_counts(request, must_grow, &dispatcher.config) {
            let last_word_bits = if slot_count == old.slot_count() { u32::BITS } else { request.last_word_bits };
            let geometry = self.choose_geometry(slot_count, last_word_bits, &dispatcher.config);
            let can_hold_keys = geometry.get_capacity(MAX_LOAD_PERCENT - 1) > request.key_count;
            let is_larger = geometry.get_capacity(100) > old.get_capacity(110);
            if !is_larger && (geometry.packing == old.packing || !can_hold_keys) {
                continue;
            }
            let is_speculative = slot_count > 2 * old.slot_count() || !must_grow;
            if is_speculative && geometry.get_bytes() > dispatcher.get_remaining_bytes() / 2 {
                continue;
            }
            // An old shard of a hash table fills only its own new shards, and is freed before the next is moved.
            let shard_bytes = geometry.get_shard_words() * 4;
            let freed_bytes = match geometry.packing {
                Packing::Plain | Packing::Quotient => old.get_bytes() - old.get_shard_words() * 4,
                Packing::Bitmap | Packing::Nodes => 0,
            };
            let added_bytes = geometry.get_bytes().saturating_sub(freed_bytes);
            let shard_count = (added_bytes.div_ceil(shard_bytes) as usize).max(geometry.shard_count / old.shard_count);
            let shards: Result<Vec<_>, _> =
                (0..shard_count).map(|_| dispatcher.create_storage(shard_bytes / 4)).collect();
            // The queue and the marks need memory too.
            let mark_bytes = if self.kind.has_marks && !self.kind.holds_nodes { geometry.slot_count() } else { 0 };
            let other_bytes = if is_speculative { added_bytes / 2 + mark_bytes } else { added_bytes / 8 };
            match shards.and_then(|shards| {
                dispatcher.device.check_free_memory(other_bytes, dispatcher.context).map(|()| shards)
            }) {
                Ok(shards) => return Ok((geometry, shards)),
                Err(stop) => allocation_error = stop,
            }
        }
        Err(allocation_error)
    }

    /// Moves the `key_count` keys to a table of `geometry`, in one pass over each old shard.
    fn rehash(
        &mut self,
        geometry: TableGeometry,
        mut spare_shards: Vec<Buffer>,
        key_count: u64,
        dispatcher: &Dispatcher,
    ) -> Result<(), Stop> {
        tracing::debug!(key_count, ?geometry, "growing a hash table");
        let old = self.geometry;
        let format = StateFormat { key_words: old.key_words, ..StateFormat::default() };
        let target = Some((self.kind, geometry));
        let layout = match self.kind.holds_nodes {
            true => choose_layout(format, None, target, &dispatcher.config),
            false => choose_layout(format, target, None, &dispatcher.config),
        };
        let pipeline = (key_count > 0).then(|| dispatcher.get_utility_pipeline(Stage::Rehash, layout)).transpose()?;
        let is_splitting = matches!(geometry.packing, Packing::Plain | Packing::Quotient);
        let mut new_shards: Vec<Option<Buffer>> = (0..geometry.shard_count).map(|_| None).collect();
        let mut progress = Progress::default();
        for old_index in 0..old.shard_count {
            // Traces need the nodes even if a limit interrupts this, so those are not freed early.
            let freed_shard = is_splitting.then(|| self.shards.remove(0));
            let old_shard = freed_shard.as_ref().unwrap_or_else(|| &self.shards[old_index]);
            for (index, shard) in new_shards.iter_mut().enumerate() {
                if shard.is_none() && (!is_splitting || index % old.shard_count == old_index) {
                    let allocated =
                        spare_shards.pop().map_or_else(|| dispatcher.create_storage(geometry.get_shard_words()), Ok);
                    // Half a table cannot be exported, so this is more than a lack of memory.
                    *shard =
                        Some(allocated.map_err(|stop| {
                            Stop::Device(format!("shard {index} of a growing table failed: {stop}"))
                        })?);
                }
            }
            let Some(pipeline) = &pipeline else { continue };
            let mut dispatch = Dispatch { input: Some(old_shard), ..Dispatch::new(pipeline, control::UTILITY) };
            let targets: Vec<_> =
                new_shards.iter().map(|shard| shard.as_ref().unwrap_or(&dispatcher.placeholder)).collect();
            dispatch.params.old_table = old.to_params();
            if self.kind.holds_nodes {
                (dispatch.shards.nodes, dispatch.params.nodes) = (targets, geometry.to_params());
            } else {
                (dispatch.shards.table, dispatch.params.table) = (targets, geometry.to_params());
            }
            dispatcher.run_jobs(&dispatch, &[Job::scan_shard(old_index, old.slots_per_shard as u32)], &mut progress)?;
        }
        self.shards = new_shards.into_iter().flatten().collect();
        self.geometry = geometry;
        dispatcher.context.add_counters(|counters| counters.rehashed_keys += progress.get_transitions());
        match self.kind.holds_nodes {
            // Some indices are unused, so the number of nodes is not known.
            true if progress.flags & control::NODES_FULL == 0 => Ok(()),
            true => Err(Stop::Device("a node found no slot in a larger table".into())),
            false => check_key_count(progress.get_transitions(), key_count),
        }
    }

    /// Checks that the table holds exactly `expected_count` keys.
    pub fn verify_key_count(&self, expected_count: u64, dispatcher: &Dispatcher) -> Result<(), Stop> {
        let pipeline = dispatcher.get_utility_pipeline(Stage::CountKeys, TableLayout::default())?;
        let mut progress = Progress::default();
        for (shard, job) in self.shards.iter().zip(self.list_scan_jobs()) {
            let mut dispatch = Dispatch { input: Some(shard), ..Dispatch::new(&pipeline, control::UTILITY) };
            dispatch.params.table = self.geometry.to_params();
            // A batch's keys are counted in 32 bits.
            dispatch.params.batch.batch_size = u32::MAX / (control::SCAN_RUN * 32);
            dispatcher.run_jobs(&dispatch, &[job], &mut progress)?;
        }
        check_key_count(progress.get_transitions(), expected_count)
    }
}

fn check_key_count(found_count: u64, expected_count: u64) -> Result<(), Stop> {
    if found_count == expected_count {
        return Ok(());
    }
    Err(Stop::Device(format!("a table holds {found_count} keys, expected {expected_count}")))
}
