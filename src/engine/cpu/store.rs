//! The visited set. It identifies each state by a 64-bit *handle*: the state itself if that is one word, else the
//! root of its tree.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::atomic::CachePadded;
use super::bitmap::Bitmap;
use super::keyset::{ABSENT, KeySet};
use super::lanes::BATCH_SIZE;
use super::quotient::{BUCKET_WORDS, MAX_SLOTS_PER_WORD, MIN_BUCKET_COUNT, Probe, TableGeometry};
use super::tree::{Tree, TreeBuffers};
use crate::encode::Layout;
use crate::engine::{SearchContext, Stop};

/// The load factor at which the key set grows.
const MAX_LOAD_PERCENT: u64 = 84;
const INITIAL_BUCKET_COUNT: u64 = 256;
/// A bitmap up to this size replaces any key set.
const SMALL_BITMAP_BYTES: u64 = 2 << 20;
/// The most states in one segment of the store.
const SEGMENT_SLOTS: usize = 4 * BATCH_SIZE;

enum RootSet {
    Hashed(KeySet),
    Dense(Bitmap),
}

/// One thread's buffers for the operations of a store.
#[derive(Default)]
pub struct StoreBuffers {
    tree: TreeBuffers,
    handles: Vec<u64>,
    keys: Vec<u64>,
    probes: Vec<Probe>,
    new_indices: Vec<u32>,
}

impl StoreBuffers {
    /// The most bytes in use for states of `word_count` words, with `state_count` inserted at a time.
    pub fn get_byte_count(word_count: usize, state_count: usize) -> usize {
        let bytes_per_state = 2 * size_of::<u64>() + size_of::<Probe>() + size_of::<u32>();
        TreeBuffers::get_byte_count(word_count, state_count) + state_count * bytes_per_state
    }
}

/// The result of [`Store::insert`].
pub struct Insertion<'a> {
    /// Whether all states are in the store now. If not, call [`Store::grow`] and insert them again.
    pub is_complete: bool,
    /// The handle of each state, if the insertion is complete, and otherwise at least of the new ones.
    pub handles: &'a [u64],
    /// The indices of the states that this insertion added.
    pub new_indices: &'a [u32],
}

pub struct Store {
    tree: Option<Tree>,
    roots: RootSet,
    state_bits: u32,
    /// Whether states need slots, for their marks.
    needs_slots: bool,
    state_count: CachePadded<AtomicU64>,
    /// Whether a key has found no slot since the key set last grew.
    has_refused_key: AtomicBool,
}

impl Store {
    pub fn new(layout: &Layout, needs_slots: bool, context: &SearchContext) -> Result<Self, Stop> {
        let tree = (layout.word_count() > 1).then(|| Tree::new(layout.word_count(), &context.budget)).transpose()?;
        let bucket_count =
            if context.options.stress.small_capacities { MIN_BUCKET_COUNT } else { INITIAL_BUCKET_COUNT };
        let key_bits = tree.as_ref().map_or(layout.bits(), Tree::key_bits);
        let set = KeySet::new(TableGeometry::new(bucket_count, key_bits, layout.bits()), &context.budget)?;
        Ok(Self {
            tree,
            roots: RootSet::Hashed(set),
            state_bits: layout.bits(),
            needs_slots,
            state_count: CachePadded(0.into()),
            has_refused_key: false.into(),
        })
    }

    pub fn state_count(&self) -> u64 {
        self.state_count.0.load(Relaxed)
    }

    /// The number of states from which insertions are refused.
    fn capacity(&self) -> u64 {
        match &self.roots {
            RootSet::Hashed(set) => set.geometry.slot_count() * MAX_LOAD_PERCENT / 100,
            RootSet::Dense(_) => u64::MAX,
        }
    }

    /// The key set of a store that was created with `needs_slots`.
    pub fn get_key_set(&self) -> Result<&KeySet, Stop> {
        match &self.roots {
            RootSet::Hashed(set) => Ok(set),
            RootSet::Dense(_) => Err(Stop::missing_marks()),
        }
    }

    /// The packed states of up to a batch of `handles`. `states` is a buffer for them.
    pub fn decompress<'a>(
        &self,
        handles: &'a [u64],
        buffers: &mut StoreBuffers,
        states: &'a mut Vec<u64>,
    ) -> &'a [u64] {
        debug_assert!(handles.len() <= BATCH_SIZE);
        let Some(tree) = &self.tree else { return handles };
        tree.decompress(handles, &mut buffers.tree, states);
        states
    }

    /// Inserts `states`, or as many as there is capacity for. `lanes` are as for [`Tree::compress`].
    pub fn insert<'a>(&self, states: &'a [u64], lanes: Option<&[u8]>, buffers: &'a mut StoreBuffers) -> Insertion<'a> {
        const REFUSED: Insertion = Insertion { is_complete: false, handles: &[], new_indices: &[] };
        if self.state_count() >= self.capacity() {
            return REFUSED;
        }
        let StoreBuffers { tree: tree_buffers, handles, keys, probes, new_indices } = buffers;
        let (handles, keys) = match &self.tree {
            None => (states, states),
            Some(tree) if tree.compress(states, lanes, true, tree_buffers, handles) => {
                tree.roots_to_keys(handles, keys);
                (&handles[..], &keys[..])
            }
            Some(_) => return REFUSED,
        };
        new_indices.clear();
        let is_complete = match &self.roots {
            RootSet::Hashed(set) => set.insert(keys, probes, new_indices),
            RootSet::Dense(bitmap) => {
                bitmap.insert(keys, new_indices);
                true
            }
        };
        if !is_complete {
            self.has_refused_key.store(true, Relaxed);
        }
        self.state_count.0.fetch_add(new_indices.len() as u64, Relaxed);
        Insertion { is_complete, handles, new_indices }
    }

    /// The number of segments for [`Store::read_segment`].
    pub fn segment_count(&self) -> usize {
        match &self.roots {
            RootSet::Hashed(set) => (set.geometry.bucket_count as usize).div_ceil(get_segment_buckets(set)),
            RootSet::Dense(bitmap) => bitmap.word_count().div_ceil(SEGMENT_SLOTS / 64),
        }
    }

    /// Appends to `handles` the states in one segment of the store whose slot `is_selected` accepts. A bitmap has
    /// no slots, and gives all its states.
    pub fn read_segment(&self, index: usize, is_selected: impl Fn(u64) -> bool, handles: &mut Vec<u64>) {
        let get_range = |length: usize| index * length..(index + 1) * length;
        match &self.roots {
            RootSet::Hashed(set) => set.scan(get_range(get_segment_buckets(set)), |slot, entry| {
                if is_selected(slot) {
                    handles.push(self.key_to_handle(entry.key()));
                }
            }),
            RootSet::Dense(bitmap) => handles.extend(bitmap.iter_keys(get_range(SEGMENT_SLOTS / 64))),
        }
    }

    /// The handle and the slot of each of `states`. The slot is [`ABSENT`] for a state that is not stored.
    pub fn find<'a>(
        &self,
        set: &KeySet,
        states: &'a [u64],
        lanes: Option<&[u8]>,
        buffers: &'a mut StoreBuffers,
    ) -> (&'a [u64], &'a [u64]) {
        let StoreBuffers { tree: tree_buffers, handles, keys: slots, probes, .. } = buffers;
        let all_known =
            self.tree.as_ref().is_none_or(|tree| tree.compress(states, lanes, false, tree_buffers, handles));
        let handles = if self.tree.is_some() { &handles[..] } else { states };
        self.write_slots(set, handles, probes, slots);
        if !all_known {
            for (slot, _) in slots.iter_mut().zip(handles).filter(|(_, root)| !Tree::is_known(**root)) {
                *slot = ABSENT;
            }
        }
        (handles, slots)
    }

    /// The slot of each of `handles`.
    pub fn find_slots<'a>(&self, set: &KeySet, handles: &[u64], buffers: &'a mut StoreBuffers) -> &'a [u64] {
        self.write_slots(set, handles, &mut buffers.probes, &mut buffers.keys);
        &buffers.keys
    }

    fn write_slots(&self, set: &KeySet, handles: &[u64], probes: &mut Vec<Probe>, slots: &mut Vec<u64>) {
        match &self.tree {
            Some(tree) => tree.roots_to_keys(handles, slots),
            None => handles.clone_into(slots),
        }
        set.find(slots, probes);
    }

    /// The handle of a key in the key set.
    #[inline(always)]
    pub fn key_to_handle(&self, key: u64) -> u64 {
        self.tree.as_ref().map_or(key, |tree| tree.key_to_root(key))
    }

    /// Grows whatever has refused an insertion, or is too small for an import of `imported_count` states.
    pub fn grow(&mut self, imported_count: u64, context: &SearchContext) -> Result<(), Stop> {
        if let Some(tree) = &mut self.tree {
            tree.grow(context)?;
        }
        let state_count = self.state_count();
        let is_full = std::mem::take(self.has_refused_key.get_mut()) || state_count >= self.capacity();
        let is_nearly_full = state_count >= self.capacity() / 4 * 3;
        let RootSet::Hashed(set) = &mut self.roots else { return Ok(()) };
        let key_bits = self.tree.as_ref().map_or(self.state_bits, Tree::key_bits);
        let old_geometry = set.geometry;
        let old_slot_count = old_geometry.slot_count();
        let budget = &context.budget;

        // Small tables grow fast to save time, and large ones slowly to save memory.
        let growth_percent = match old_geometry.byte_count() >> 20 {
            // Wider keys force a rehash. If the table must grow soon anyway, it does so in the same one.
            _ if !is_full && !is_nearly_full => 100,
            _ if context.options.stress.small_capacities => 120,
            0..4 => 400,
            4..32 => 200,
            _ => 150,
        };
        // An imported search goes on, so its table starts less than two thirds full.
        let imported_slot_count = imported_count * 8 / 5;
        let must_grow = is_full || key_bits > old_geometry.max_key_bits();
        if !must_grow && imported_slot_count * 3 / 4 <= old_slot_count {
            return Ok(());
        }
        let find_geometry = |slot_count: u64| {
            // With more buckets, each may have more slots. The fewest buckets are tried first.
            let slots_per_bucket = (1..=u64::from(MAX_SLOTS_PER_WORD)).rev().map(|count| count * BUCKET_WORDS as u64);
            let bucket_counts = slots_per_bucket.map(|count| slot_count.div_ceil(count));
            let mut geometries = bucket_counts.map(|count| TableGeometry::new(count, key_bits, self.state_bits));
            geometries.find(|geometry| geometry.slot_count() >= slot_count)
        };
        // Near the end of the budget, a smaller step may still fit. The frontier needs memory too.
        let slot_counts = [(growth_percent, 100), (130, 85), (112, 75)].map(|(percent, import_percent)| {
            (old_slot_count * percent.min(growth_percent)).max(imported_slot_count * import_percent) / 100
        });
        let fits_budget = |geometry: &TableGeometry| {
            budget.has_remaining(geometry.byte_count().saturating_sub(old_geometry.byte_count()) * 4 / 3)
        };
        let geometry = slot_counts.into_iter().filter_map(find_geometry).find(fits_budget);
        let geometry = geometry.ok_or_else(|| Stop::MemoryBudget(budget.limit()))?;

        context.add_counters(|counters| counters.rehashed_keys += state_count);
        let can_use_bitmap = self.tree.is_none() && !self.needs_slots && {
            let bitmap_bytes = Bitmap::get_byte_count(key_bits);
            bitmap_bytes <= SMALL_BITMAP_BYTES.max(2 * geometry.byte_count()) && budget.has_remaining(2 * bitmap_bytes)
        };
        if !can_use_bitmap {
            return set.rehash(geometry, context);
        }
        self.roots = RootSet::Dense(Bitmap::from_key_set(set, key_bits, context)?);
        Ok(())
    }
}

fn get_segment_buckets(set: &KeySet) -> usize {
    SEGMENT_SLOTS / (BUCKET_WORDS * set.geometry.slots_per_word as usize)
}
