// A mark for each slot of the visited set, in shards of their own. A mark has `params.marks.bit_count` bits: 8, 16 or
// 32. The mark of an empty slot is zero.

{% import "shards.wgsl" as shards %}
{{ shards.declare_view(views.marks, uses_arrays, ["Or", "And", "Xor", "Sub"]) }}

// A compare-exchange. Returns the word before, and whether it was replaced.
fn exchange_marks(shard: u32, index: u32, expected: u32, value: u32) -> vec2<u32> {
    var outcome = vec2(0u);
    {% call(pointer) shards.with_cell(views.marks, uses_arrays) %}
    let result = atomicCompareExchangeWeak({{ pointer }}, expected, value);
    outcome = vec2(result.old_value, u32(result.exchanged));
    {% endcall %}
    return outcome;
}

// The mark with all bits set.
fn get_full_mark() -> u32 {
    return NONE >> (32u - params.marks.bit_count);
}

// The word that holds the mark of `slot`, and the mark's shift in it.
fn locate_mark(slot: u32) -> vec2<u32> {
    let bit_count_log2 = firstTrailingBit(params.marks.bit_count);
    return vec2(slot >> (5u - bit_count_log2), (slot << bit_count_log2) & 31u);
}

fn get_mark(location: Location) -> u32 {
    let position = locate_mark(location.slot);
    return (load_marks(location.shard, position.x) >> position.y) & get_full_mark();
}

// Adds `amount` to a mark and returns true, unless the sum would carry into the next mark.
fn try_add_to_mark(location: Location, amount: u32) -> bool {
    let position = locate_mark(location.slot);
    var word = load_marks(location.shard, position.x);
    var is_added = false;
    while !is_added && ((word >> position.y) & get_full_mark()) <= get_full_mark() - amount {
        let result = exchange_marks(location.shard, position.x, word, word + (amount << position.y));
        word = result.x;
        is_added = result.y != 0u;
    }
    return is_added;
}

// Each of these returns the mark before its update. A difference must not be negative.
{% for name, update, operand in [
    ("set_mark_bits", "or", "bits << position.y"),
    ("clear_mark_bits", "and", "~(bits << position.y)"),
    ("toggle_mark_bits", "xor", "bits << position.y"),
    ("subtract_from_mark", "sub", "bits << position.y")
] %}
fn {{ name }}(location: Location, bits: u32) -> u32 {
    let position = locate_mark(location.slot);
    return ({{ update }}_marks(location.shard, position.x, {{ operand }}) >> position.y) & get_full_mark();
}
{% endfor %}
