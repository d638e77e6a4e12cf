// One batch of a sweep. `engine/sweep.rs` describes the modes, which share one pipeline so that the model's kernel is
// compiled once.
//
// A batch from the table or the queue only selects states by their marks, and pushes them to the ring. A batch from
// the ring does the work, with every invocation busy, and can push further states. A backward pass also lists the
// states that it leaves undecided, after the ring in `output`, so that the next pass can visit only those.

{% include "ring.wgsl" %}

// This invocation's contributions to the sweep's result.
var<private> mark_union = 0u;
var<private> mark_intersection = NONE;
var<private> has_removed_state = false;

fn report_marks() {
    if mark_union != 0u && (mark_union & ~atomicLoad(&control.mark_union)) != 0u {
        atomicOr(&control.mark_union, mark_union);
    }
    if mark_intersection != NONE && (~mark_intersection & atomicLoad(&control.mark_intersection)) != 0u {
        atomicAnd(&control.mark_intersection, mark_intersection);
    }
    if has_removed_state {
        raise_flags(STATE_REMOVED);
    }
}

fn get_alive_bit() -> u32 {
    return 1u << params.cycles.alive_index;
}

fn get_pending_bit() -> u32 {
    return 2u << params.cycles.alive_index;
}

fn get_payload_shift() -> u32 {
    return params.cycles.alive_index + 2u;
}

// The acceptance sets of the condition that the payload of `mark` lacks.
fn get_missing_sets(mark: u32) -> u32 {
    return (params.acceptance.required | params.acceptance.strong) & ~(mark >> get_payload_shift());
}

// No other invocation of the batch may change this mark.
fn replace_mark(location: Location, old_mark: u32, new_mark: u32) {
    if new_mark != old_mark {
        toggle_mark_bits(location, old_mark ^ new_mark);
    }
}

// Finishes an assignment, given the bits that the probes set.
fn assign_mark(location: Location, old_mark: u32, probe_bits: u32) {
    var mark = (old_mark & params.assignment.kept_bits) | probe_bits;
    for (var index = 0u; index < params.assignment.gate_count; index++) {
        let gate = unpack4xU8(tables[params.assignment.gates + index]);
        let row = ((mark >> gate.y) & 1u) | (((mark >> gate.z) & 1u) << 1u);
        mark = (mark & ~(1u << gate.x)) | (((gate.w >> row) & 1u) << gate.x);
    }
    mark_union |= mark;
    mark_intersection &= mark;
    replace_mark(location, old_mark, mark);
}

// The bits that an assignment's probes set in the mark of `state`.
fn evaluate_assigned_probes() -> u32 {
    var mark = 0u;
    {% if kernel.probe_words %}
    for (var word = 0u; word < PROBE_WORDS; word++) {
        var candidates = NONE;
        if params.batch.mode == ASSIGN {
            candidates = tables[params.assignment.probe_masks + word];
        }
        var satisfied = evaluate_probes(word, candidates);
        add_probes_to_digest(word, satisfied);
        for (; params.batch.mode == ASSIGN && satisfied != 0u; satisfied &= satisfied - 1u) {
            mark |= tables[params.assignment.probe_bits + 32u * word + firstTrailingBit(satisfied)];
        }
    }
    {% endif %}
    return mark;
}

fn is_backward_pass() -> bool {
    return params.batch.mode == BACKWARD_FIXPOINT || params.batch.mode == COLLECT_ACCEPTANCE;
}

// The bits of `mark` that a backward pass can still set.
fn get_undecided_bits(mark: u32) -> u32 {
    let until_bits = params.fixpoint.exists_until | params.fixpoint.all_until;
    let operator_bits = ((mark >> 1u) & ~mark & until_bits) | (~mark & (params.fixpoint.exists_next << 1u));
    return operator_bits | select(0u, get_missing_sets(mark) << get_payload_shift(), (mark & get_alive_bit()) != 0u);
}

// Whether the sweep must visit a state with `mark`.
fn is_selected(mark: u32) -> bool {
    switch params.batch.mode {
        case BACKWARD_FIXPOINT, COLLECT_ACCEPTANCE, PRUNE { return get_undecided_bits(mark) != 0u; }
        case COUNT_IN_DEGREE { return (mark & get_alive_bit()) != 0u; }
        case REMOVE_SOURCES { return mark >> params.cycles.alive_index == 1u; }
        case PROPAGATE_ACCEPTANCE { return (mark & get_pending_bit()) != 0u; }
        default { return true; }
    }
}

fn select_states(source: u32, position: u32) {
    for (var index = 0u; index < select(SCAN_RUN, 1u, source == FROM_QUEUE); index++) {
        var location = Location(source, get_scanned_slot(position, index));
        if source == FROM_QUEUE {
            location = find_key(load_input_key(position));
        }
        if location.slot < params.table.slot_count {
            let mark = get_mark(location);
            if is_selected(mark) && (mark != 0u || load_slot(location)[0] != 0u) {
                if params.batch.mode == ASSIGN && params.assignment.probe_masks == NONE {
                    assign_mark(location, mark, 0u);
                } else {
                    _ = push_to_ring(location, 0u);
                }
            }
        }
    }
}

// Follows the current transition from a state with `source_mark` to the alive state at `location`, which has `mark`.
// Returns the bits that the source collects.
fn follow_transition(location: Location, mark: u32, source_mark: u32, enabled_sets: u32) -> u32 {
    let mode = params.batch.mode;
    let acceptance = params.acceptance;
    let payload_one = 1u << get_payload_shift();
    var payload = 0u;
    var is_pending = false;
    if mode == PROPAGATE_ACCEPTANCE || mode == COLLECT_ACCEPTANCE {
        let sets = tables[acceptance.step_sets + current_step] | tables[acceptance.edge_sets + current_edge];
        let edge_sets = (sets | (acceptance.weak & ~enabled_sets)) & (acceptance.required | acceptance.strong);
        let inherited = select(source_mark, mark, mode == COLLECT_ACCEPTANCE) & ~(payload_one - 1u);
        payload = (edge_sets << get_payload_shift()) | inherited;
        if mode == PROPAGATE_ACCEPTANCE && (payload & ~mark) != 0u {
            is_pending = (set_mark_bits(location, payload | get_pending_bit()) & get_pending_bit()) == 0u;
        }
    } else if mode == COUNT_IN_DEGREE {
        if !try_add_to_mark(location, payload_one) {
            raise_flags(MARK_OVERFLOW);
        }
    } else {
        let previous = subtract_from_mark(location, payload_one);
        is_pending = (previous & ~(get_alive_bit() - 1u)) == (get_alive_bit() | payload_one);
    }
    if is_pending {
        _ = push_to_ring(location, 0u);
    }
    return payload;
}

// Sets `new_bits` in the `mark` at `location`, and lists the state if it is still undecided.
fn finish_backward_visit(location: Location, mark: u32, new_bits: u32) {
    mark_union = new_bits;
    replace_mark(location, mark, mark | new_bits);
    if get_undecided_bits(mark | new_bits) != 0u {
        let position = atomicAdd(&control.undecided_count, 1u);
        if position < params.undecided.capacity {
            write_entry(params.undecided.output_start + 2u * position, location, 0u);
        } else {
            raise_flags(LIST_OVERFLOW);
        }
    }
}

// Does the sweep's work for the state at `position` of `source`. Returns the number of lookups.
fn visit_state(source: u32, position: u32) -> u32 {
    let mode = params.batch.mode;
    var location = Location(0u, NONE);
    var mark = 0u;
    var is_expanded = mode != ASSIGN;
    if source == FROM_UNCOMPRESSED {
        load_uncompressed_state(position);
    } else {
        let list_index = params.undecided.input_start + 2u * position;
        location = load_entry(select(list_index, get_ring_index(position), source == FROM_RING));
        // A state can be in the ring twice. The invocation that clears its bit does its work.
        let claimed_bit = select(0u, get_alive_bit(), mode == REMOVE_SOURCES)
            | select(0u, get_pending_bit(), mode == PROPAGATE_ACCEPTANCE);
        if claimed_bit == 0u {
            mark = get_mark(location);
        } else {
            mark = clear_mark_bits(location, claimed_bit);
            is_expanded = (mark & claimed_bit) != 0u;
        }
    }

    var probe_bits = 0u;
    if mode == ASSIGN || mode == SELF_TEST {
        probe_bits = evaluate_assigned_probes();
    }
    var is_stuck = false;
    var has_more = mode == LOOK_UP;
    var enabled_sets = 0u;
    if mode == LOOK_UP {
        // The state passes through the loop once, so that there is one lookup in the shader.
        successor = state;
        is_successor_valid = true;
    } else if is_expanded && !is_cut_off() {
        has_more = start_successors(&is_stuck);
        if has_more && (mode == PRUNE || params.acceptance.weak != 0u) {
            enabled_sets = get_enabled_acceptance(params.acceptance.step_sets);
        }
        has_more &= mode != PRUNE;
    }

    let undecided_bits = get_undecided_bits(mark);
    let fixpoint = params.fixpoint;
    // A state with no successor collects every acceptance set.
    var collected_bits = select(0u, NONE, mode == COLLECT_ACCEPTANCE && !has_more);
    var successor_union = 0u;
    var successor_intersection = NONE;
    var lookup_count = 0u;
    while has_more {
        if mode != LOOK_UP && !compute_next_successor() {
            break;
        }
        if mode == SELF_TEST {
            add_successor_to_digest();
        } else if is_successor_valid {
            let successor_location = find_successor();
            lookup_count++;
            if successor_location.slot != NONE {
                let successor_mark = get_mark(successor_location);
                successor_union |= successor_mark;
                successor_intersection &= successor_mark;
                if mode == LOOK_UP {
                    location = successor_location;
                } else if mode != BACKWARD_FIXPOINT && (successor_mark & get_alive_bit()) != 0u {
                    collected_bits |= follow_transition(successor_location, successor_mark, mark, enabled_sets);
                }
            }
        }
        // A backward pass stops at the first successors that decide every bit.
        let decided_bits = (successor_union & fixpoint.exists_until) | (~successor_intersection & fixpoint.all_until)
            | ((successor_union & fixpoint.exists_next) << 1u) | collected_bits;
        has_more = (mode != LOOK_UP) & (!is_backward_pass() | ((undecided_bits & ~decided_bits) != 0u));
    }

    switch mode {
        case SELF_TEST {
            {% if kernel.measure_count %}
            for (var index = 0u; index < MEASURE_COUNT; index++) {
                _ = evaluate_measure(index);
            }
            {% endif %}
            write_digest(position, is_stuck && !is_final());
        }
        case LOOK_UP {
            output[2u * position] = u32(location.slot != NONE);
            output[2u * position + 1u] = successor_union;
            if location.slot != NONE {
                replace_mark(location, successor_union, successor_union | params.assignment.added_bits);
            }
        }
        case ASSIGN {
            assign_mark(location, mark, probe_bits);
        }
        case BACKWARD_FIXPOINT, COLLECT_ACCEPTANCE {
            let until_bits = successor_union & (fixpoint.exists_until | (fixpoint.all_until & successor_intersection));
            let next_bits = (successor_union & fixpoint.exists_next) << 1u;
            finish_backward_visit(location, mark, undecided_bits & (until_bits | next_bits | collected_bits));
        }
        case PRUNE {
            has_removed_state = (get_missing_sets(mark) & (params.acceptance.required | enabled_sets)) != 0u;
            replace_mark(location, mark, select(mark, mark & (get_alive_bit() - 1u), has_removed_state));
        }
        default {
            has_removed_state = mode == REMOVE_SOURCES && is_expanded;
        }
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
        if source == FROM_RING || source == FROM_LIST || source == FROM_UNCOMPRESSED {
            lookup_count = visit_state(source, position);
        } else {
            select_states(source, position);
        }
        report_marks();
    }
    report_invocation(workgroup.x, is_active, vec3(0u, lookup_count, 0u));
}
