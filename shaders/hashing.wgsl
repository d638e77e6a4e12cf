// Hash functions and probing, for the visited set and for the tree's nodes.

// What filling an empty word returns. No word holds this value, since it lacks OCCUPIED.
const FILLED = 1u;
const MAX_PROBES = (1u << PROBE_BITS) - 1u;

const MIX_FACTORS = vec2(0x21f0aaadu, 0x735a2d97u);
// Their inverses modulo 2^32, swapped.
const UNMIX_FACTORS = vec2(0x97132227u, 0x333c4925u);

// A bijection on 31 bits. Mixing with UNMIX_FACTORS undoes mixing with MIX_FACTORS.
fn mix_31_bits(value: u32, factors: vec2<u32>) -> u32 {
    let low = value & ~OCCUPIED;
    let once = ((low ^ (low >> 16u)) * factors.x) & ~OCCUPIED;
    let twice = ((once ^ (once >> 16u)) * factors.y) & ~OCCUPIED;
    return twice ^ (twice >> 16u);
}

fn hash_word(value: u32) -> u32 {
    let once = (value ^ (value >> 16u)) * 0x7feb352du;
    let twice = (once ^ (once >> 15u)) * 0x846ca68bu;
    return twice ^ (twice >> 16u);
}

// The high half of a product, less at most two. It is exact where `range` is a power of two.
fn scale_hash(hash: u32, range: u32) -> u32 {
    let low = vec2(hash, range) & vec2(0xffffu);
    let high = vec2(hash, range) >> vec2(16u);
    return high.x * high.y + (high.x * low.y >> 16u) + (low.x * high.y >> 16u);
}

// Triangular probing: the first probes stay in one or two memory sectors, and full slots form no long runs.
fn get_next_slot(slot: u32, probe_count: u32, slot_count: u32) -> u32 {
    return slot + probe_count - select(0u, slot_count, slot + probe_count >= slot_count);
}

{% if spurious_failures %}
var<private> exchange_count = 0u;
{% endif %}

// Whether to act as if a compare-exchange on the cell `index` had failed spuriously.
fn fails_spuriously(index: u32) -> bool {
    {% if spurious_failures %}
    exchange_count++;
    return hash_word(index + exchange_count * 0x9e3779b1u) % 3u == 0u;
    {% else %}
    return false;
    {% endif %}
}
