// One batch of a backward search. The kernel is an inverse one, so its successors are predecessors.
//
// A state is unreached while it has only the hold bit, and pending while it also has the goal bit. The invocation that
// clears the hold bit pushes the state to the ring. A batch from the table selects pending states, and a batch from
// the ring expands states.

{% include "ring.wgsl" %}

fn select_pending_states(shard: u32, position: u32) {
    let both_bits = 3u * params.backward_search.goal_bit;
    for (var index = 0u; index < SCAN_RUN; index++) {
        let location = Location(shard, get_scanned_slot(position, index));
        if location.slot < params.table.slot_count && (get_mark(location) & both_bits) == both_bits {
            // What a scan selects always fits the ring.
            _ = push_to_ring(location, 0u);
            _ = clear_mark_bits(location, 2u * params.backward_search.goal_bit);
        }
    }
}

fn reach_predecessor(location: Location) {
    let goal_bit = params.backward_search.goal_bit;
    let hold_bit = 2u * goal_bit;
    if (get_mark(location) & (goal_bit | hold_bit)) == hold_bit {
        if (clear_mark_bits(location, hold_bit) & hold_bit) != 0u {
            let is_pushed = push_to_ring(location, current_step * params.backward_search.uses_sleep_sets);
            _ = set_mark_bits(location, goal_bit | select(hold_bit, 0u, is_pushed));
        }
    }
}

// Expands the state at `position` of the ring or of the self-test's input. Returns the number of lookups.
fn expand_state(position: u32) -> u32 {
    let is_self_test = params.batch.mode == SELF_TEST;
    if is_self_test {
        load_uncompressed_state(position);
    } else {
        _ = load_entry(get_ring_index(position));
    }
    var is_stuck = false;
    var lookup_count = 0u;
    let has_successors = start_successors(&is_stuck);
    while has_successors && compute_next_successor() {
        if is_self_test {
            add_successor_to_digest();
        } else if is_successor_valid {
            let location = find_successor();
            lookup_count++;
            if location.slot != NONE {
                reach_predecessor(location);
            }
        }
    }
    if is_self_test {
        write_digest(position, is_stuck);
    }
    return lookup_count;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let source = control.progress.job_source;
    let position = control.progress.job_first + id.x;
    var lookup_count = 0u;
    if is_active {
        if source == FROM_RING || source == FROM_UNCOMPRESSED {
            lookup_count = expand_state(position);
        } else {
            select_pending_states(source, position);
        }
    }
    report_invocation(workgroup.x, is_active, vec3(0u, lookup_count, 0u));
}
