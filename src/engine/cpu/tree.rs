//! Tree compression (Laarman, van de Pol and Weber, 2011): a wide state becomes two indices, one for each half.
//!
//! The leaves are the state's words. Each inner node interns the pairs of its children's indices. A successor shares
//! most nodes with its source state, so only the changed ones are looked up.

use std::ops::Range;
use std::sync::Arc;

use multiversion::multiversion;

use super::interner::{Interner, Query, UNKNOWN};
use super::lanes::BATCH_SIZE;
use crate::engine::memory::Budget;
use crate::engine::{SearchContext, Stop};

/// The number of bits in an index of a new interner.
const INITIAL_INDEX_BITS: u32 = 6;
/// The number of key bits that one table of [`Tree::root_tables`] decodes.
const DIGIT_BITS: u32 = 8;

/// Where the added bits of one half's index go in a key. Each new bit takes the key's next, so old keys stay valid.
struct BitScatter {
    /// Every combination of the bits added since, in position.
    added_bits: Vec<u64>,
}

impl BitScatter {
    fn new() -> Self {
        Self { added_bits: vec![0] }
    }

    fn index_bits(&self) -> u32 {
        INITIAL_INDEX_BITS + self.added_bits.len().ilog2()
    }

    fn add_bit(&mut self, key_position: u32) {
        let old_length = self.added_bits.len();
        self.added_bits.extend_from_within(..);
        self.added_bits[old_length..].iter_mut().for_each(|bits| *bits |= 1 << key_position);
    }
}

/// One thread's copy of the nodes of a batch, and of some of its successors.
#[derive(Default)]
pub struct TreeBuffers {
    /// For each node and lane, the value and its index.
    source_values: Vec<[u64; BATCH_SIZE]>,
    source_indices: Vec<[u32; BATCH_SIZE]>,
    /// For each node, the successors' indices.
    successor_indices: Vec<Vec<u32>>,
    queries: Vec<Query>,
}

impl TreeBuffers {
    /// The most bytes in use for states of `word_count` words, with `successor_count` compressed at a time.
    pub fn get_byte_count(word_count: usize, successor_count: usize) -> usize {
        let node_bytes = BATCH_SIZE * (size_of::<u64>() + size_of::<u32>()) + successor_count * size_of::<u32>();
        2 * (word_count - 1) * node_bytes + successor_count * size_of::<Query>()
    }
}

pub struct Tree {
    /// The leaves, then the inner nodes, children first. The root has no interner: the visited set stores it.
    nodes: Vec<Interner>,
    /// The children of each inner node, and last those of the root.
    children: Vec<[usize; 2]>,
    word_count: usize,
    halves: [BitScatter; 2],
    /// For each digit of a key and each of its values, the bits that it contributes to the root.
    root_tables: Vec<[u64; 1 << DIGIT_BITS]>,
}

impl Tree {
    /// A tree over two or more words.
    pub fn new(word_count: usize, budget: &Arc<Budget>) -> Result<Self, Stop> {
        /// Adds the inner nodes above `leaves` to `children`, and returns the topmost node.
        fn build_subtree(leaves: Range<usize>, word_count: usize, children: &mut Vec<[usize; 2]>) -> usize {
            if leaves.len() == 1 {
                return leaves.start;
            }
            let middle = leaves.start + leaves.len() / 2;
            let left = build_subtree(leaves.start..middle, word_count, children);
            let right = build_subtree(middle..leaves.end, word_count, children);
            children.push([left, right]);
            word_count + children.len() - 1
        }
        let mut children = Vec::new();
        let root = build_subtree(0..word_count, word_count, &mut children);
        let nodes = (0..root).map(|_| Interner::new(1 << INITIAL_INDEX_BITS, budget)).collect::<Result<_, _>>()?;
        let halves = [BitScatter::new(), BitScatter::new()];
        let mut tree = Self { nodes, children, word_count, halves, root_tables: Vec::new() };
        for bit in 0..INITIAL_INDEX_BITS {
            tree.map_key_bit(bit, 0, bit);
            tree.map_key_bit(INITIAL_INDEX_BITS + bit, 1, bit);
        }
        Ok(tree)
    }

    /// Records that the key bit `key_position` is the bit `index_position` of the index of `half`.
    fn map_key_bit(&mut self, key_position: u32, half: usize, index_position: u32) {
        let digit = (key_position / DIGIT_BITS) as usize;
        self.root_tables.resize(self.root_tables.len().max(digit + 1), [0; _]);
        for (value, root_bits) in self.root_tables[digit].iter_mut().enumerate() {
            *root_bits |= (value as u64 >> (key_position % DIGIT_BITS) & 1) << (index_position + [32, 0][half]);
        }
    }

    fn root_children(&self) -> [usize; 2] {
        self.children[self.children.len() - 1]
    }

    pub fn key_bits(&self) -> u32 {
        self.halves.iter().map(BitScatter::index_bits).sum()
    }

    /// Replaces `keys` by the key of each of `roots`: its two indices in [`Tree::key_bits`] bits.
    pub fn roots_to_keys(&self, roots: &[u64], keys: &mut Vec<u64>) {
        keys.resize(roots.len(), 0);
        write_keys(self, roots, keys);
    }

    #[inline(always)]
    pub fn key_to_root(&self, key: u64) -> u64 {
        self.root_tables.iter().zip(key.to_le_bytes()).fold(0, |root, (table, digit)| root | table[usize::from(digit)])
    }

    /// Whether both indices in `pair` are known.
    pub fn is_known(pair: u64) -> bool {
        pair as u32 != UNKNOWN && (pair >> 32) as u32 != UNKNOWN
    }

    /// Grows the nodes that are full. Returns whether there were any.
    pub fn grow(&mut self, context: &SearchContext) -> Result<bool, Stop> {
        let mut has_grown = false;
        for node in 0..self.nodes.len() {
            if !self.nodes[node].should_grow() {
                continue;
            }
            self.nodes[node].grow(context)?;
            has_grown = true;
            if let Some(half) = self.root_children().iter().position(|&child| child == node) {
                let key_position = self.key_bits();
                self.map_key_bit(key_position, half, self.halves[half].index_bits());
                self.halves[half].add_bit(key_position);
            }
        }
        Ok(has_grown)
    }

    /// Writes the states of up to a batch of `roots` to `states`, and keeps their nodes in `buffers`.
    pub fn decompress(&self, roots: &[u64], buffers: &mut TreeBuffers, states: &mut Vec<u64>) {
        let TreeBuffers { source_values, source_indices, .. } = buffers;
        source_values.resize(self.nodes.len(), [0; BATCH_SIZE]);
        source_indices.resize(self.nodes.len(), [0; BATCH_SIZE]);
        let split_pairs = |indices: &mut [[u32; BATCH_SIZE]], pairs: &[u64], [left, right]: [usize; 2]| {
            indices[left].iter_mut().zip(pairs).for_each(|(index, pair)| *index = (pair >> 32) as u32);
            indices[right].iter_mut().zip(pairs).for_each(|(index, &pair)| *index = pair as u32);
        };
        split_pairs(source_indices, roots, self.root_children());
        states.resize(roots.len() * self.word_count, 0);
        for (node, interner) in self.nodes.iter().enumerate().rev() {
            let values = &mut source_values[node][..roots.len()];
            interner.get_values(&source_indices[node], values);
            if let Some(inner_node) = node.checked_sub(self.word_count) {
                split_pairs(source_indices, values, self.children[inner_node]);
            } else {
                states.chunks_exact_mut(self.word_count).zip(values).for_each(|(state, word)| state[node] = *word);
            }
        }
    }

    /// Writes the roots of `states` to `roots`. `lanes` gives each one's source among the states last decompressed.
    /// With `should_insert`, new nodes are inserted while there is capacity. Returns whether all nodes are known.
    pub fn compress(
        &self,
        states: &[u64],
        lanes: Option<&[u8]>,
        should_insert: bool,
        buffers: &mut TreeBuffers,
        roots: &mut Vec<u64>,
    ) -> bool {
        let state_count = states.len() / self.word_count;
        buffers.successor_indices.resize_with(self.nodes.len(), Vec::new);
        if buffers.queries.len() < state_count {
            buffers.queries.resize(state_count, Query::default());
            for indices in &mut buffers.successor_indices {
                indices.reserve_exact(state_count - indices.len());
                indices.resize(state_count, 0);
            }
        }
        let all_known = intern_nodes(self, states, lanes, should_insert, buffers);
        let [left, right] = self.root_children().map(|node| &buffers.successor_indices[node][..state_count]);
        roots.clear();
        roots.extend(zip_pairs(left, right));
        all_known
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn write_keys(tree: &Tree, roots: &[u64], keys: &mut [u64]) {
    let left_bits = &tree.halves[0].added_bits[..];
    let right_bits = &tree.halves[1].added_bits[..];
    let initial_mask = (1 << INITIAL_INDEX_BITS) - 1;
    for (key, &root) in keys.iter_mut().zip(roots) {
        let left = left_bits[(root >> (32 + INITIAL_INDEX_BITS)) as usize & (left_bits.len() - 1)];
        let right = right_bits[(root as u32 >> INITIAL_INDEX_BITS) as usize & (right_bits.len() - 1)];
        *key = left | right | (root >> 32 & initial_mask) | (root & initial_mask) << INITIAL_INDEX_BITS;
    }
}

/// Fills `buffers.successor_indices`. It goes on past a full node, so that one pause can grow all that are full.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn intern_nodes(
    tree: &Tree,
    states: &[u64],
    lanes: Option<&[u8]>,
    should_insert: bool,
    buffers: &mut TreeBuffers,
) -> bool {
    let TreeBuffers { source_values, source_indices, successor_indices, queries } = buffers;
    let state_count = states.len() / tree.word_count;
    let mut all_known = true;
    for (node, interner) in tree.nodes.iter().enumerate() {
        let (lower_nodes, upper_nodes) = successor_indices.split_at_mut(node);
        let indices = &mut upper_nodes[0][..state_count];
        let sources = lanes.map(|lanes| (lanes, &source_values[node], &source_indices[node]));
        let children = node.checked_sub(tree.word_count).map(|inner_node| tree.children[inner_node]);
        let query_count = match children {
            Some([left, right]) => {
                select_changed(zip_pairs(&lower_nodes[left], &lower_nodes[right]), sources, indices, queries)
            }
            None => {
                select_changed(states.chunks_exact(tree.word_count).map(|state| state[node]), sources, indices, queries)
            }
        };
        let is_insertable = |value| should_insert && (children.is_none() || Tree::is_known(value));
        all_known &= interner.intern(&mut queries[..query_count], indices, is_insertable);
    }
    all_known
}

#[inline(always)]
fn zip_pairs<'a>(left: &'a [u32], right: &'a [u32]) -> impl Iterator<Item = u64> + 'a {
    left.iter().zip(right).map(|(&left, &right)| u64::from(left) << 32 | u64::from(right))
}

/// Gives each of `values` its source's index, and lists in `queries` those that differ from their source's value.
/// Returns the number of queries.
#[inline(always)]
fn select_changed(
    values: impl Iterator<Item = u64>,
    sources: Option<(&[u8], &[u64; BATCH_SIZE], &[u32; BATCH_SIZE])>,
    indices: &mut [u32],
    queries: &mut [Query],
) -> usize {
    let Some((lanes, source_values, source_indices)) = sources else {
        queries
            .iter_mut()
            .zip(values.zip(0..))
            .for_each(|(query, (value, position))| *query = Query::new(value, position));
        return indices.len();
    };
    let mut query_count = 0;
    for (position, ((value, &lane), index)) in values.zip(lanes).zip(indices).enumerate() {
        *index = source_indices[usize::from(lane)];
        queries[query_count] = Query::new(value, position);
        query_count += usize::from(value != source_values[usize::from(lane)]);
    }
    query_count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::cpu::testing::{create_context, run_threads};

    #[test]
    fn sixty_four_threads_compress_states_losslessly_with_few_pauses() {
        const WORD_COUNT: usize = 7;
        let context = create_context(64);
        let mut random = fastrand::Rng::with_seed(1);
        // Words with all low bits set look like pairs with an unknown index.
        let states =
            Vec::from_iter((0..8 * BATCH_SIZE * WORD_COUNT).map(|_| random.u64(..1 << 63) | u64::from(UNKNOWN)));
        let batches = Vec::from_iter(states.chunks(BATCH_SIZE * WORD_COUNT));
        let mut tree = Tree::new(WORD_COUNT, &context.budget).unwrap();
        let mut pause_count = 0;
        let roots_by_thread = loop {
            let results = run_threads(64, |thread_index| {
                let mut roots = Vec::new();
                tree.compress(batches[thread_index % 8], None, true, &mut TreeBuffers::default(), &mut roots)
                    .then_some(roots)
            });
            match results.into_iter().collect::<Option<Vec<_>>>() {
                Some(roots_by_thread) => break roots_by_thread,
                None => assert_eq!(tree.grow(&context), Ok(true)),
            }
            pause_count += 1;
        };
        assert!(pause_count <= 24, "{pause_count} pauses");
        for (thread_index, roots) in roots_by_thread.iter().enumerate() {
            assert_eq!(*roots, roots_by_thread[thread_index % 8]);
            let mut keys = Vec::new();
            tree.roots_to_keys(roots, &mut keys);
            for (&root, &key) in roots.iter().zip(&keys) {
                assert_eq!((tree.key_to_root(key), key >> tree.key_bits()), (root, 0));
            }
            let mut decompressed = Vec::new();
            tree.decompress(roots, &mut TreeBuffers::default(), &mut decompressed);
            assert_eq!(decompressed, batches[thread_index % 8]);
        }
    }
}
