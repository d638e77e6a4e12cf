// Converts between states and keys. A state of up to three words is its own key. A wider one is a tree: pairs of
// words get indices, then pairs of indices do, until two indices stand for the state.

{% import "masks.wgsl" as masks %}
{% include "hashing.wgsl" %}
{% include "table.wgsl" %}

const STATE_WORDS = {{ state_words }}u;
// A queue entry is a key, followed by the step that found it if there are sleep sets.
const ENTRY_WORDS = {{ entry_words }}u;

alias State = array<u32, STATE_WORDS>;

var<private> state: State;

// Reads a queue entry's key from `input`.
fn load_input_key(position: u32) -> Key {
    return Key({% for word in range(key_words) %}input[position * ENTRY_WORDS + {{ word }}u], {% endfor %});
}

{% if views.nodes %}
{% include "nodes.wgsl" %}
{% set node_count = state_words - 2 %}

// The parts of a tree are the state's words, then the indices of its nodes. Part `2 * n` and part `2 * n + 1` are
// the children of node `n`, and the last two parts are those of the root.
var<private> parts: array<u32, 2u * STATE_WORDS - 2u>;
// The indices of the nodes of `state`, if `has_state_nodes`.
var<private> state_nodes: array<u32, {{ node_count }}>;
var<private> has_state_nodes = false;

{{ masks.declare_bit_set("changed_nodes", (node_count + 31) // 32) }}

// The low bits of both indices fill the first word and their high bits alternate in the second, which keeps that
// short enough for a quotient slot.
fn encode_root(left: u32, right: u32) -> Key {
    var high = vec2(left >> 16u, right >> 15u);
    {% for shift, mask in [(8, "00ff00ff"), (4, "0f0f0f0f"), (2, "33333333"), (1, "55555555")] %}
    high = (high | (high << vec2({{ shift }}u))) & vec2(0x{{ mask }}u);
    {% endfor %}
    return Key((left & 0xffffu) | ((right & 0x7fffu) << 16u), (high.x << 1u) | high.y);
}

fn decode_root(key: Key) -> vec2<u32> {
    var high = vec2(key[1] >> 1u, key[1]) & vec2(0x55555555u);
    {% for shift, mask in [(1, "33333333"), (2, "0f0f0f0f"), (4, "00ff00ff"), (8, "0000ffff")] %}
    high = (high | (high >> vec2({{ shift }}u))) & vec2(0x{{ mask }}u);
    {% endfor %}
    return vec2((key[0] & 0xffffu) | (high.x << 16u), (key[0] >> 16u) | (high.y << 15u));
}

{% macro state_part(part) %}
{{- "state[" ~ part ~ "]" if part < state_words else "state_nodes[" ~ (part - state_words) ~ "]" -}}
{% endmacro %}

// Sets `state` to the state that `key` stands for.
fn decompress_state(key: Key) {
    var pair = decode_root(key);
    {% for node in range(node_count + 1) | reverse %}
    {% if not loop.first %}
    pair = load_pair(state_nodes[{{ node }}]);
    {% endif %}
    {{ state_part(2 * node) }} = pair.x;
    {{ state_part(2 * node + 1) }} = pair.y;
    {% endfor %}
    has_state_nodes = true;
}

// The key of `words`. Only the nodes in which it differs from `state` are looked up. The key's first word is NONE if
// one of them is absent and cannot or may not be inserted.
fn compress_state(words: State, may_insert: bool) -> Key {
    {% for word in range(state_words) %}
    let is_changed{{ word }} = !has_state_nodes | (state[{{ word }}] != words[{{ word }}]);
    parts[{{ word }}] = words[{{ word }}];
    {% endfor %}
    remaining_changed_nodes = array<u32, {{ (node_count + 31) // 32 }}>();
    {% for node in range(node_count) %}
    let is_changed{{ state_words + node }} = is_changed{{ 2 * node }} | is_changed{{ 2 * node + 1 }};
    remaining_changed_nodes[{{ node // 32 }}] |= u32(is_changed{{ state_words + node }}) << {{ node % 32 }}u;
    parts[{{ state_words + node }}] = state_nodes[{{ node }}];
    {% endfor %}
    var index = 0u;
    loop {
        let node = pop_changed_nodes();
        if (node == NONE) | (index == NONE) {
            break;
        }
        index = get_node_index(vec2(parts[2u * node], parts[2u * node + 1u]), may_insert);
        parts[STATE_WORDS + node] = index;
    }
    var key = encode_root(parts[2u * STATE_WORDS - 4u], parts[2u * STATE_WORDS - 3u]);
    key[0] = select(key[0], NONE, index == NONE);
    return key;
}
{% else %}
fn decompress_state(key: Key) {
    state = key;
}

fn compress_state(words: State, may_insert: bool) -> Key {
    return words;
}
{% endif %}

// Sets `state` to the uncompressed state at `position` of `input`.
fn load_uncompressed_state(position: u32) {
    {% for word in range(state_words) %}
    state[{{ word }}] = input[position * STATE_WORDS + {{ word }}u];
    {% endfor %}
}

// The position of the next exported state. The tail also counts the states that exceed the capacity.
fn reserve_export_position() -> u32 {
    return atomicAdd(&control.tail, 1u);
}

// Writes `words` to the uncompressed states in `output`.
fn export_state(words: State, position: u32) {
    if position < params.selection.capacity {
        {% for word in range(state_words) %}
        output[position * STATE_WORDS + {{ word }}u] = words[{{ word }}];
        {% endfor %}
    }
}
