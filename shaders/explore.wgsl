// One batch of states, with one invocation for each state and share. The modes share one pipeline, so that the model's
// kernel is compiled once:
//
// EXPLORE    evaluates the probes on queued states, and inserts and queues their successors.
// EMIT       evaluates the probes on queued states, and exports their successors.
// SELECT     exports the queued states that raise one of `params.selection.flags`.
// INSERT     inserts uncompressed states, and counts the new ones as transitions.
// SELF_TEST  writes a digest for each uncompressed state.

{% include "successors.wgsl" %}
{% include "queue.wgsl" %}

// Where the parts of `control.results` start. The retired probes are first.
const SATISFIED_PROBES = PROBE_WORDS;
const FIRED_STEPS = 2u * PROBE_WORDS;
const MAXIMA = FIRED_STEPS + STEP_WORDS;

fn records_results() -> bool {
    return params.batch.mode == EXPLORE || params.batch.mode == EMIT;
}

fn record_bits(index: u32, bits: u32) {
    if bits != 0u && records_results() && (bits & ~atomicLoad(&control.results[index])) != 0u {
        atomicOr(&control.results[index], bits);
        raise_flags(NEW_RESULT);
    }
}

fn record_fired_steps(word: u32, bits: u32) {
    {% if records_fired %}
    record_bits(FIRED_STEPS + word, bits);
    {% endif %}
}

fn record_measure(measure: Measure) {
    // With the sign flipped, unsigned order is signed order.
    let ordered = bitcast<u32>(measure.value) ^ 0x80000000u;
    if records_results() && ordered > atomicLoad(&control.results[MAXIMA + measure.probe]) {
        atomicMax(&control.results[MAXIMA + measure.probe], ordered);
    }
}

// Returns PROBE_SATISFIED if an evaluated probe is, and otherwise zero.
fn evaluate_all_probes() -> u32 {
    let mode = params.batch.mode;
    let selected_probe = params.selection.probe;
    var all_bits = 0u;
    {% if kernel.probe_words %}
    for (var word = 0u; word < PROBE_WORDS; word++) {
        var candidates = select(~atomicLoad(&control.results[word]), NONE, mode == SELF_TEST);
        if mode == SELECT && params.selection.flags == PROBE_SATISFIED {
            candidates = u32(word == selected_probe / 32u) << (selected_probe % 32u);
        }
        let bits = evaluate_probes(word, candidates);
        add_probes_to_digest(word, bits);
        record_bits(SATISFIED_PROBES + word, bits);
        all_bits |= bits;
    }
    {% endif %}
    {% if kernel.measure_count %}
    for (var index = 0u; index < MEASURE_COUNT; index++) {
        record_measure(evaluate_measure(index));
    }
    {% endif %}
    return select(0u, PROBE_SATISFIED, all_bits != 0u);
}

fn load_queued_state(position: u32) {
    var entry: array<u32, ENTRY_WORDS>;
    {% for array in ["output", "input"] %}
    {{ "if params.explore.reads_output != 0u" if loop.first else "else" }} {
        {% for word in range(entry_words) %}
        entry[{{ word }}] = {{ array }}[position * ENTRY_WORDS + {{ word }}u];
        {% endfor %}
    }
    {% endfor %}
    {% if entry_words > key_words %}
    incoming_step = entry[KEY_WORDS];
    {% endif %}
    decompress_state(Key({% for word in range(key_words) %}entry[{{ word }}], {% endfor %}));
}

// Returns the counts for `report_invocation`.
fn process_state(position: u32) -> vec3<u32> {
    let mode = params.batch.mode;
    if mode == INSERT || mode == SELF_TEST {
        load_uncompressed_state(position);
    } else {
        load_queued_state(position);
    }

    var flags = 0u;
    var has_more = mode == INSERT;
    if mode == INSERT {
        // The state passes through the loop once, so that there is one insertion in the shader.
        successor = state;
        current_step = 0u;
        is_successor_valid = true;
    } else {
        flags = evaluate_all_probes();
        var is_stuck = false;
        if is_cut_off() {
            flags |= CUTOFF;
        } else {
            has_more = start_successors(&is_stuck);
        }
        if (is_stuck & (own_share == 0u)) && !is_final() {
            flags |= DEADLOCK;
        }
        has_more &= mode != SELECT || params.selection.flags == FAULT_OR_OVERFLOW;
    }

    var successor_count = 0u;
    var added_count = 0u;
    while has_more {
        if mode != INSERT && !compute_next_successor() {
            break;
        }
        successor_count++;
        if mode == SELF_TEST {
            add_successor_to_digest();
        } else if mode == EMIT && is_successor_valid {
            export_state(successor, reserve_export_position());
        } else if mode != SELECT && is_successor_valid {
            let key = compress_state(successor, true);
            if key[0] == NONE {
                flags |= BATCH_ABORTED | NODES_FULL;
            } else {
                let result = insert_key(key);
                added_count += u32(result == ADDED);
                if result == NO_SLOT {
                    flags |= BATCH_ABORTED | TABLE_FULL;
                } else if params.explore.queue_policy == QUEUE_ALL {
                    write_queue_entry(params.explore.output_start + position, key, 0u);
                } else if params.explore.queue_policy == QUEUE_NEW && result == ADDED {
                    flags |= enqueue(key, current_step);
                }
            }
        }
        has_more = (mode != INSERT) & ((flags & BATCH_ABORTED) == 0u);
    }

    flags |= select(0u, FAULT_OR_OVERFLOW, has_fault_or_overflow);
    let is_deadlock = (flags & DEADLOCK) != 0u;
    if mode == SELF_TEST {
        write_digest(position, is_deadlock);
    } else if mode == SELECT {
        if (flags & params.selection.flags) != 0u {
            export_state(state, reserve_export_position());
        }
    } else if (flags & ~PROBE_SATISFIED) != 0u {
        raise_flags(flags & ~PROBE_SATISFIED);
    }
    let transitions = select(successor_count + skipped_count, added_count, mode == INSERT);
    return vec3(transitions, successor_count, u32(is_deadlock));
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    var counts = vec3(0u);
    own_share = id.y;
    start_gathering(id.x % WORKGROUP_SIZE);
    if is_active {
        counts = process_state(control.progress.job_first + id.x);
    }
    flush_gathered(id.x % WORKGROUP_SIZE);
    report_invocation(workgroup.x, is_active, counts);
}
