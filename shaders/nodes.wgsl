// The nodes of the tree compression: a dense index for each distinct pair of 31-bit values.
//
// A shard starts with slots of three write-once words, which are a pair and its index. They follow the protocol of
// `table.wgsl`. After them come the pairs by index, which only later dispatches read.

{% import "shards.wgsl" as shards %}
{{ shards.declare_view(views.nodes, uses_arrays) }}

// How often an invocation reads a new node's index before it assigns one itself. Indices that lose are never used.
const INDEX_READ_LIMIT = 6u;

struct NodeSlot {
    shard: u32,
    // The position of its first word, or NONE.
    start: u32,
    // Its third word.
    index_word: u32,
    // Whether this invocation has completed the pair.
    is_new: bool,
}

// The slot of `pair`. With `may_insert`, an absent pair gets one if there is any.
fn find_node_slot(pair: vec2<u32>, may_insert: bool) -> NodeSlot {
    let hash = hash_word(pair.x + hash_word(pair.y));
    let shard = ((hash * 0x9e3779b1u + pair.y) >> 8u) & ((1u << params.nodes.shard_bits) - 1u);
    let expected = pair | vec2(OCCUPIED);
    var result = NodeSlot(shard, NONE, 0u, false);
    var slot = scale_hash(hash, params.nodes.slot_count);
    var probe_count = 0u;
    while probe_count < MAX_PROBES {
        // Nearly every lookup succeeds, so the three loads are issued together.
        var left = load_nodes(shard, slot * 3u);
        var right = load_nodes(shard, slot * 3u + 1u);
        result.index_word = load_nodes(shard, slot * 3u + 2u);
        if may_insert & ((left == 0u) | ((left == expected.x) & (right == 0u))) {
            left = fill_nodes(shard, slot * 3u, expected.x);
            if (left == FILLED) | (left == expected.x) {
                left = expected.x;
                right = fill_nodes(shard, slot * 3u + 1u, expected.y);
                result.is_new = right == FILLED;
                right = select(right, expected.y, result.is_new);
            }
        }
        let is_equal = (left == expected.x) & (right == expected.y);
        if is_equal | (!may_insert & (left == 0u)) {
            result.start = select(NONE, slot * 3u, is_equal);
            break;
        }
        // A word that is still zero has had a spurious failure, and is tried again.
        if (left != 0u) & ((left != expected.x) | (right != 0u)) {
            probe_count++;
            slot = get_next_slot(slot, probe_count, params.nodes.slot_count);
        }
    }
    return result;
}

// The shard and the position of the pair with `index`.
fn locate_pair(index: u32) -> vec2<u32> {
    let shard_bits = params.nodes.shard_bits;
    return vec2(index & ((1u << shard_bits) - 1u), 3u * params.nodes.slot_count + 2u * (index >> shard_bits));
}

fn store_pair(index: u32, pair: vec2<u32>) {
    let location = locate_pair(index);
    store_nodes(location.x, location.y, pair.x);
    store_nodes(location.x, location.y + 1u, pair.y);
}

fn load_pair(index: u32) -> vec2<u32> {
    let location = locate_pair(index);
    return vec2(load_nodes(location.x, location.y), load_nodes(location.x, location.y + 1u));
}

// The index of `pair`. It is NONE if the pair is absent and cannot or may not be inserted.
fn get_node_index(pair: vec2<u32>, may_insert: bool) -> u32 {
    let slot = find_node_slot(pair, may_insert);
    var index_word = select(slot.index_word, NONE, slot.start == NONE);
    var read_count = select(0u, INDEX_READ_LIMIT, slot.is_new);
    var own_index = NONE;
    while may_insert & (index_word == 0u) {
        if read_count < INDEX_READ_LIMIT {
            index_word = load_nodes(slot.shard, slot.start + 2u);
            read_count++;
        } else {
            if own_index == NONE {
                own_index = atomicAdd(&control.node_count, 1u);
            }
            index_word = NONE;
            if own_index < params.nodes.capacity {
                store_pair(own_index, pair);
                index_word = fill_nodes(slot.shard, slot.start + 2u, own_index | OCCUPIED);
                index_word = select(index_word, own_index | OCCUPIED, index_word == FILLED);
            }
        }
    }
    return select(index_word & ~OCCUPIED, NONE, (index_word == 0u) | (index_word == NONE));
}
