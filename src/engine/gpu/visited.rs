//! The visited set: a table of states or, for wide ones, a table of roots and a table of the nodes below them.

use super::adapter::FIXED_BINDINGS;
use super::config::GpuConfig;
use super::control::{self, MAX_SHARDS, Progress};
use super::dispatcher::{Dispatch, Dispatcher};
use super::geometry::{ShardLimits, TableGeometry};
use super::shaders::{StateFormat, TableLayout};
use super::table::{CapacityRequest, Table, TableKind, choose_layout};
use crate::encode::Kernel;
use crate::engine::Stop;

/// From this many words on, a tree saves more memory than its extra lookups cost. Both halves of its root must be
/// node indices, which rules out fewer.
const MIN_TREE_WORDS: usize = 4;
/// The most shards where each has a binding of its own. More make every access slower.
const MAX_SEPARATE_BINDINGS: u32 = 64;

/// How the states of one kernel are stored on one device.
#[derive(Clone, Copy)]
pub struct VisitedSetKind {
    pub format: StateFormat,
    table: TableKind,
    nodes: Option<TableKind>,
}

impl VisitedSetKind {
    pub fn new(kernel: &Kernel, has_marks: bool, config: &GpuConfig) -> Self {
        let free_bindings = config.max_bindings - FIXED_BINDINGS;
        // Marks have a shard for each of the table's.
        let bindings_per_shard = 1 + u32::from(has_marks);
        let state_words = kernel.word_count();
        let has_tree = state_words >= MIN_TREE_WORDS && free_bindings > bindings_per_shard;
        let key_words = if has_tree { 2 } else { state_words };
        let round_down = |bindings: u32| 1 << bindings.clamp(1, MAX_SEPARATE_BINDINGS).ilog2();
        let node_bindings: u32 = if has_tree { round_down(free_bindings / 3) } else { 0 };
        let table_bindings = round_down((free_bindings - node_bindings) / bindings_per_shard);
        let create_kind = |key_words, holds_nodes, bindings: u32| {
            let max_count = if config.features.binding_arrays { MAX_SHARDS } else { bindings } as usize;
            TableKind {
                key_words,
                holds_nodes,
                has_marks,
                limits: ShardLimits { max_count, max_bytes: config.max_shard_bytes },
            }
        };
        Self {
            format: StateFormat {
                state_words,
                key_words,
                entry_words: key_words + usize::from(kernel.sleep_sets.is_some()),
            },
            table: create_kind(key_words, false, table_bindings),
            nodes: has_tree.then(|| create_kind(2, true, node_bindings)),
        }
    }

    /// The layout of the shaders for an empty set.
    pub fn get_initial_layout(&self, config: &GpuConfig) -> TableLayout {
        let describe = |kind: TableKind| (kind, kind.get_initial_geometry(config, u64::MAX));
        choose_layout(self.format, Some(describe(self.table)), self.nodes.map(describe), config)
    }
}

pub struct VisitedSet {
    pub format: StateFormat,
    pub table: Table,
    nodes: Option<Table>,
    /// The number of states.
    pub state_count: u64,
    /// The number of node indices that were handed out.
    node_count: u32,
    /// The bits in the last word of a state.
    last_word_bits: u32,
    /// The flags of the last submission that concern capacity.
    capacity_flags: u32,
}

impl VisitedSet {
    /// An empty set.
    pub fn new(kind: VisitedSetKind, kernel: &Kernel, dispatcher: &Dispatcher) -> Result<Self, Stop> {
        Ok(Self {
            format: kind.format,
            table: Table::new(kind.table, dispatcher)?,
            nodes: kind.nodes.map(|kind| Table::new(kind, dispatcher)).transpose()?,
            state_count: 0,
            node_count: 0,
            last_word_bits: kernel.layout.last_word_bits(),
            capacity_flags: 0,
        })
    }

    /// Gives an empty set the size that it would have with `state_count` states.
    pub fn reserve(&mut self, state_count: u64, dispatcher: &Dispatcher) -> Result<(), Stop> {
        // Nearly every tree has fewer nodes than this.
        let last_word_bits = self.get_last_key_bits((state_count / 4).min(1 << 22) as u32);
        self.table.reserve(
            CapacityRequest { key_count: state_count, last_word_bits, ..CapacityRequest::default() },
            dispatcher,
        )
    }

    /// Grows whatever is nearly full. `forecast` is the expected number of states in the end.
    pub fn ensure_capacity(&mut self, forecast: u64, dispatcher: &Dispatcher) -> Result<(), Stop> {
        if let Some(nodes) = &mut self.nodes {
            if self.node_count >= control::OCCUPIED - 1 {
                return Err(Stop::OutOfMemory("the states have over 2^31 tree nodes".into()));
            }
            let is_full = self.capacity_flags & control::NODES_FULL != 0;
            nodes.ensure_capacity(
                CapacityRequest { key_count: self.node_count.into(), is_full, ..CapacityRequest::default() },
                dispatcher,
            )?;
            self.capacity_flags &= !control::NODES_FULL;
        }
        let request = CapacityRequest {
            key_count: self.state_count,
            forecast,
            last_word_bits: self.get_last_key_bits(self.node_count),
            is_full: self.capacity_flags & control::TABLE_FULL != 0,
        };
        self.table.ensure_capacity(request, dispatcher)?;
        self.capacity_flags = 0;
        Ok(())
    }

    /// The bits in the last word of a key, while there are about `node_count` nodes.
    fn get_last_key_bits(&self, node_count: u32) -> u32 {
        if self.nodes.is_none() {
            return self.last_word_bits;
        }
        // The first word takes 31 bits of the two indices. Those keep growing, so each gets a spare bit.
        (2 * (node_count.bit_width() + 1)).saturating_sub(31)
    }

    /// The layout of the shaders for the current tables.
    pub fn get_layout(&self, config: &GpuConfig) -> TableLayout {
        let describe = |table: &Table| -> (TableKind, TableGeometry) { (table.kind, table.geometry) };
        choose_layout(self.format, Some(describe(&self.table)), self.nodes.as_ref().map(describe), config)
    }

    /// Adds the tables to `dispatch`.
    pub fn bind<'a>(&'a self, mut dispatch: Dispatch<'a>) -> Dispatch<'a> {
        dispatch.shards.table = self.table.shards.iter().collect();
        dispatch.params.table = self.table.geometry.to_params();
        if let Some(nodes) = &self.nodes {
            dispatch.shards.nodes = nodes.shards.iter().collect();
            dispatch.params.nodes = nodes.geometry.to_params();
        }
        dispatch
    }

    /// The progress that a submission which inserts starts from.
    pub fn get_initial_progress(&self) -> Progress {
        Progress { node_count: self.node_count, ..Progress::default() }
    }

    /// Accounts for a submission that has inserted `added_count` states.
    pub fn record_insertions(&mut self, added_count: u64, progress: &Progress) {
        self.state_count += added_count;
        self.capacity_flags = progress.flags & (control::TABLE_FULL | control::NODES_FULL);
        self.node_count =
            self.nodes.as_ref().map_or(0, |nodes| progress.node_count.min(nodes.geometry.to_params().capacity));
    }
}
