// The visited set: open addressing on write-once words. Its keys are states, or the roots of their trees.
//
// A slot is a key's words, each with the bit OCCUPIED set. An inserter takes the words in order: it fills an empty
// one, continues past one that equals its own, and leaves the slot at one that differs. Words never change, so all
// holders of a key stop at the same slot, and only the one that fills the last word has found a new key. No invocation
// waits for another, which WGSL does not allow. With 64-bit atomics, a slot of two words is one cell.
//
// A QUOTIENT slot is one word shorter than its key. The slot implies the high bits of an invertible hash of the first
// word, and the shard implies the low bits of the last word. The rest of both shares the slot's first word with the
// number of probes.
//
// In a BITMAP, a slot is a word with one bit for each of 32 consecutive keys.

{% import "shards.wgsl" as shards %}

{% for view in [views.table, views.wide_table] if view %}
{{ shards.declare_view(view, uses_arrays, ["Or"] if key_words == 1 else []) }}
{% endfor %}

const KEY_WORDS = {{ key_words }}u;

alias Key = array<u32, KEY_WORDS>;

// The results of an insertion. The last two occur only for a single slot.
const PRESENT = 0u;
const ADDED = 1u;
const NO_SLOT = 2u;
const SPURIOUS_FAILURE = 3u;

struct Location {
    shard: u32,
    slot: u32,
}

// A key's sequence of probes.
struct Probe {
    location: Location,
    count: u32,
    // What the slot at `location` holds if it holds the key.
    words: Key,
}

fn get_packing() -> u32 {
    return {{ "params.table.packing" if packing is none else packing ~ "u" }};
}

fn get_slot_words(packing: u32) -> u32 {
    return KEY_WORDS - u32(KEY_WORDS > 1u && packing == QUOTIENT);
}

// What the first word of `key` is hashed with.
fn get_salt(key: Key) -> u32 {
    var salt = 0u;
    {% for word in range(1, key_words) %}
    salt = hash_word(salt + key[{{ word }}]);
    {% endfor %}
    return salt;
}

// What the low bits of the last word are combined with to give the shard. It does not depend on those bits.
fn get_shard_salt(key: Key, hash: u32) -> u32 {
    var sum = hash;
    {% for word in range(1, key_words) %}
    sum = sum * 0x9e3779b1u + (key[{{ word }}]{{ " / MAX_SHARDS" if loop.last }});
    {% endfor %}
    return hash_word(sum);
}

fn start_probing(key: Key) -> Probe {
    let hash = mix_31_bits(key[0] ^ get_salt(key), MIX_FACTORS);
    let last_word = select(0u, key[KEY_WORDS - 1u], KEY_WORDS > 1u);
    // The shard comes from low bits, so that multiplying the shards splits each of them.
    let shard = (get_shard_salt(key, hash) ^ last_word) & ((1u << params.table.shard_bits) - 1u);
    var probe = Probe(Location(shard, scale_hash(hash << 1u, params.table.slot_count)), 0u, key);
    if KEY_WORDS > 1u && get_packing() == QUOTIENT {
        let remainder_bits = 31u - firstTrailingBit(params.table.slot_count);
        let last_remainder = last_word >> params.table.shard_bits;
        probe.words[0] = ((last_remainder << remainder_bits) | (hash & ((1u << remainder_bits) - 1u))) << PROBE_BITS;
        probe.count = select(0u, MAX_PROBES, last_remainder >> (31u - PROBE_BITS - remainder_bits) != 0u);
    }
    {% for word in range(key_words) %}
    probe.words[{{ word }}] |= OCCUPIED;
    {% endfor %}
    return probe;
}

fn advance_probe(probe: ptr<function, Probe>) {
    probe.count++;
    probe.location.slot = get_next_slot(probe.location.slot, probe.count, params.table.slot_count);
    probe.words[0] += u32(get_packing() == QUOTIENT);
}

// The key in an occupied slot at `location` of a hash table described by `table`. `words` are the slot's.
fn decode_key(words: Key, location: Location, table: TableParams) -> Key {
    var key = words;
    {% for word in range(key_words) %}
    key[{{ word }}] &= ~OCCUPIED;
    {% endfor %}
    if KEY_WORDS > 1u && table.packing == QUOTIENT {
        let remainder_bits = 31u - firstTrailingBit(table.slot_count);
        let probe_count = key[0] & MAX_PROBES;
        let home = (location.slot - probe_count * (probe_count + 1u) / 2u) & (table.slot_count - 1u);
        let remainders = key[0] >> PROBE_BITS;
        let hash = (home << remainder_bits) | (remainders & ((1u << remainder_bits) - 1u));
        key[KEY_WORDS - 1u] = remainders >> remainder_bits << table.shard_bits;
        key[KEY_WORDS - 1u] |= (location.shard ^ get_shard_salt(key, hash)) & ((1u << table.shard_bits) - 1u);
        key[0] = (mix_31_bits(hash, UNMIX_FACTORS) ^ get_salt(key)) & ~OCCUPIED;
    }
    return key;
}

// The words of the slot at `location`. The first is zero if the slot is empty.
fn load_slot(location: Location) -> Key {
    let slot_words = get_slot_words(get_packing());
    var words: Key;
    {% if views.wide_table %}
    if slot_words == 2u {
        let cell = load_wide_table(location.shard, location.slot);
        words[0] = u32(cell);
        words[1] = u32(cell >> 32u);
        return words;
    }
    {% endif %}
    {% for word in range(key_words if views.table else 0) %}
    if {{ word }}u < slot_words {
        words[{{ word }}] = load_table(location.shard, location.slot * slot_words + {{ word }}u);
    }
    {% endfor %}
    return words;
}

{# Sets `result` for one cell of a slot. #}
{% macro claim_cell(name, cell, index, value, loads_first) %}
let expected = {{ value }};
var found = {% if loads_first %}load_{{ name }}(location.shard, {{ index }}){% else %}{{ cell }}(0u){% endif %};
if found == {{ cell }}(0u) {
    found = fill_{{ name }}(location.shard, {{ index }}, expected);
}
result = select(select(NO_SLOT, SPURIOUS_FAILURE, found == {{ cell }}(0u)), PRESENT, found == expected);
result = select(result, ADDED, found == {{ cell }}(FILLED));
{% endmacro %}

// Tries to make the slot at `location` hold `words`.
fn claim_slot(location: Location, words: Key) -> u32 {
    let slot_words = get_slot_words(get_packing());
    var result = PRESENT;
    {% if views.wide_table %}
    if slot_words == 2u {
        {{ claim_cell("wide_table", "u64", "location.slot", "u64(words[0]) | (u64(words[1]) << 32u)", loads_first) }}
        return result;
    }
    {% endif %}
    {% for word in range(key_words if views.table else 0) %}
    if {{ word }}u < slot_words && result <= ADDED {
        let index = location.slot * slot_words + {{ word }}u;
        {{ claim_cell("table", "u32", "index", "words[" ~ word ~ "]", loads_first and loop.first) }}
    }
    {% endfor %}
    return result;
}

// Returns ADDED, PRESENT or NO_SLOT.
fn insert_key(key: Key) -> u32 {
    {% if key_words == 1 %}
    if get_packing() == BITMAP {
        let shard = key[0] >> 5u >> firstTrailingBit(params.table.slot_count);
        let slot = (key[0] >> 5u) & (params.table.slot_count - 1u);
        let bit = 1u << (key[0] & 31u);
        var previous = load_table(shard, slot);
        if (previous & bit) == 0u {
            previous = or_table(shard, slot, bit);
        }
        return select(ADDED, PRESENT, (previous & bit) != 0u);
    }
    {% endif %}
    var probe = start_probing(key);
    var result = NO_SLOT;
    while result > ADDED && probe.count < MAX_PROBES {
        result = claim_slot(probe.location, probe.words);
        if result == NO_SLOT {
            advance_probe(&probe);
        }
    }
    return result;
}

// The location of `key` in a hash table. Its slot is NONE if the key is absent. The dispatch must insert nothing.
fn find_key(key: Key) -> Location {
    let slot_words = get_slot_words(get_packing());
    var probe = start_probing(key);
    var slot = NONE;
    while probe.count < MAX_PROBES {
        let words = load_slot(probe.location);
        var is_equal = true;
        {% for word in range(key_words) %}
        is_equal &= ({{ word }}u >= slot_words) | (words[{{ word }}] == probe.words[{{ word }}]);
        {% endfor %}
        if is_equal | (words[0] == 0u) {
            slot = select(NONE, probe.location.slot, is_equal);
            break;
        }
        advance_probe(&probe);
    }
    return Location(probe.location.shard, slot);
}
