// The model's kernel: conditions on `state`, and an iterator over its successors. The including shader defines
// `record_fired_steps`.

{% import "masks.wgsl" as masks %}
{% include "batch.wgsl" %}
{% include "states.wgsl" %}

// The step that a product takes where the model has none.
const IDLE_STEP = {{ kernel.step_count }}u;
const STEP_WORDS = {{ kernel.step_words }}u;
const EDGE_WORDS = {{ kernel.edge_words }}u;
const PROBE_WORDS = {{ kernel.probe_words }}u;
const MEASURE_COUNT = {{ kernel.measure_count }}u;

// The value of the maximum probe with the index `probe`.
struct Measure {
    probe: u32,
    value: i32,
}

// Inputs, besides `state`. No step sleeps after step 0.
var<private> incoming_step = 0u;
var<private> own_share = 0u;

// The current successor, what leads to it, and whether it is free of faults and overflows.
var<private> successor: State;
var<private> current_step = NONE;
var<private> current_edge = 0u;
var<private> is_successor_valid = false;

// The transitions that the sleep sets have skipped so far.
var<private> skipped_count = 0u;
var<private> has_fault_or_overflow = false;

var<private> enabled_edges: array<u32, EDGE_WORDS>;
var<private> must_idle = false;

{{ masks.declare_bit_set("edges", kernel.edge_words) }}

fn get_sleeping_steps(word: u32) -> u32 {
    return {{ "tables[SLEEP_SETS + incoming_step * STEP_WORDS + word]" if kernel.has_sleep_sets else "0u" }};
}

{{ kernel.generated_code }}

{% if kernel.has_tabular_steps or kernel.has_tabular_conditions %}
{% include "interpreter.wgsl" %}
{% endif %}
{% include "tabular_steps.wgsl" if kernel.has_tabular_steps else "inline_steps.wgsl" %}
{% if kernel.has_tabular_conditions %}
{% include "tabular_conditions.wgsl" %}
{% endif %}

// Starts to iterate over the successors of `state`, and returns whether it has any. `is_stuck` is set if the model has
// no step there, never in a product, and is valid only in the first share.
fn start_successors(is_stuck: ptr<function, bool>) -> bool {
    {% if kernel.is_product %}
    find_enabled_edges();
    var edge_bits = 0u;
    {% for word in range(kernel.edge_words) %}
    edge_bits |= enabled_edges[{{ word }}];
    {% endfor %}
    if edge_bits != 0u {
        must_idle = !start_steps() & (own_share == 0u);
    }
    return edge_bits != 0u;
    {% else %}
    *is_stuck = !start_steps();
    return !*is_stuck;
    {% endif %}
}

fn take_next_step() {
    current_step = select(pop_next_step(), IDLE_STEP, must_idle);
    must_idle = false;
    if current_step != NONE {
        successor = state;
        var failures = apply_step(current_step);
        failures |= canonicalize_successor();
        is_successor_valid = failures == 0u;
        has_fault_or_overflow |= !is_successor_valid;
    }
}

// Computes the next `successor`. Returns false when there is none.
fn compute_next_successor() -> bool {
    {% if kernel.is_product %}
    current_edge = pop_edges();
    if current_edge == NONE {
        take_next_step();
        remaining_edges = enabled_edges;
        current_edge = pop_edges();
    }
    if current_step != NONE {
        let change = rows[EDGE_PATCH_ROWS + current_edge];
        successor[{{ kernel.automaton_word }}] = (successor[{{ kernel.automaton_word }}] & change.x) + change.y;
    }
    {% else %}
    take_next_step();
    {% endif %}
    return current_step != NONE;
}

// In the self-test, a sum over everything computed from `state`. `engine/self_test.rs` computes the same.
var<private> digest = 0u;

fn mix_digest(hash: u32, word: u32) -> u32 {
    let product = (hash ^ word) * 0x9e3779b1u;
    return product ^ (product >> 15u);
}

fn add_probes_to_digest(word: u32, bits: u32) {
    digest += select(0u, mix_digest(mix_digest(DIGEST_PROBES, word), bits), own_share == 0u);
}

fn add_successor_to_digest() {
    var hash = DIGEST_SUCCESSOR;
    {% for word in range(state_words) %}
    hash = mix_digest(hash, successor[{{ word }}]);
    {% endfor %}
    digest += hash;
}

fn write_digest(position: u32, is_deadlock: bool) {
    let index = 2u * (position * params.batch.share_count + own_share);
    output[index] = digest + select(0u, DIGEST_DEADLOCK, is_deadlock);
    output[index + 1u] = u32(has_fault_or_overflow);
}
