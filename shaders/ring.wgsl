// The worklist of a sweep: a ring of state locations at the start of `output`.

{% include "successors.wgsl" %}
{% include "marks.wgsl" %}

fn record_fired_steps(word: u32, bits: u32) {}

// Writes the entry for the state at `location`, reached by `step`, to the words from `index` on of `output`.
fn write_entry(index: u32, location: Location, step: u32) {
    output[index] = location.shard + step * MAX_SHARDS;
    output[index + 1u] = location.slot;
}

// Sets `state` and `incoming_step` from the entry at `index` of `output`, and returns the state's location.
fn load_entry(index: u32) -> Location {
    let location = Location(output[index] % MAX_SHARDS, output[index + 1u]);
    incoming_step = output[index] / MAX_SHARDS;
    decompress_state(decode_key(load_slot(location), location, params.table));
    return location;
}

// The index in `output` of the entry at `position` of the ring.
fn get_ring_index(position: u32) -> u32 {
    return 2u * (position & (params.batch.ring_size - 1u));
}

// Pushes the state at `location`, reached by `step`. Returns false if the ring is full; another scan must then select
// the state.
fn push_to_ring(location: Location, step: u32) -> bool {
    let position = atomicAdd(&control.tail, 1u);
    let has_capacity = position - control.progress.head < params.batch.ring_size;
    if has_capacity {
        write_entry(get_ring_index(position), location, step);
    } else {
        raise_flags(RING_OVERFLOW);
    }
    return has_capacity;
}

// The location of `successor`. Its slot is NONE if the state is not visited.
fn find_successor() -> Location {
    let key = compress_state(successor, false);
    var location = Location(0u, NONE);
    if key[0] != NONE {
        location = find_key(key);
    }
    return location;
}
