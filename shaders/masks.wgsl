{# Declares `remaining_NAME`, a bit set of `word_count` words, and a function that iterates over it. #}
{% macro declare_bit_set(name, word_count) %}
var<private> remaining_{{ name }}: array<u32, {{ word_count }}>;

// Removes the lowest remaining member and returns it, or NONE.
fn pop_{{ name }}() -> u32 {
    var bits = 0u;
    var base = 0u;
    {% for word in range(word_count) %}
    {
        let word = remaining_{{ name }}[{{ word }}];
        let is_first = bits == 0u;
        remaining_{{ name }}[{{ word }}] = select(word, word & (word - 1u), is_first);
        base = select(base, {{ word * 32 }}u, is_first);
        bits = select(bits, word, is_first);
    }
    {% endfor %}
    return select(base + firstTrailingBit(bits), NONE, bits == 0u);
}
{% endmacro %}
