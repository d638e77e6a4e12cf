// Moves the keys of one shard of an old table, which is bound as `input`, to a larger table. It counts them as
// transitions.

{% include "batch.wgsl" %}
{% include "hashing.wgsl" %}

{% if views.nodes %}
{% include "nodes.wgsl" %}

// Returns whether it moved a node. One that has no index is dropped.
fn move_slot(shard: u32, slot: u32) -> bool {
    let index_word = input[slot * 3u + 2u];
    if index_word == 0u {
        return false;
    }
    let pair = vec2(input[slot * 3u], input[slot * 3u + 1u]) & vec2(~OCCUPIED);
    let new_slot = find_node_slot(pair, true);
    if new_slot.is_new {
        store_nodes(new_slot.shard, new_slot.start + 2u, index_word);
        store_pair(index_word & ~OCCUPIED, pair);
    } else {
        raise_flags(NODES_FULL);
    }
    return true;
}
{% else %}
{% include "table.wgsl" %}

// Returns whether it moved a key.
fn move_slot(shard: u32, slot: u32) -> bool {
    let slot_words = get_slot_words(params.old_table.packing);
    var words: Key;
    words[0] = input[slot * slot_words];
    if words[0] == 0u {
        return false;
    }
    {% for word in range(1, key_words) %}
    words[{{ word }}] = input[slot * slot_words + min({{ word }}u, slot_words - 1u)];
    {% endfor %}
    return insert_key(decode_key(words, Location(shard, slot), params.old_table)) == ADDED;
}
{% endif %}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let run = control.progress.job_first + id.x;
    let shard = control.progress.job_source;
    var moved_count = 0u;
    for (var index = 0u; is_active && index < SCAN_RUN; index++) {
        let slot = get_scanned_slot(run, index);
        if slot < params.old_table.slot_count {
            moved_count += u32(move_slot(shard, slot));
        }
    }
    report_invocation(workgroup.x, is_active, vec3(moved_count, 0u, 0u));
}
