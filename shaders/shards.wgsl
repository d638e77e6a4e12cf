{#
Atomic access to an array that is split over several buffers. A `view` has a `name`, a `cell` type, a `first_binding`
and a `binding_count`. It is one array of bindings if `uses_arrays`, and otherwise one binding for each shard.
#}

{# Runs the caller's statements on a pointer to the cell `index` of the shard `shard`. #}
{% macro with_cell(view, uses_arrays) %}
{% if uses_arrays %}
{{ caller("&" ~ view.name ~ "[shard].cells[index]") }}
{% else %}
{% for shard in range(view.binding_count) %}
{% if view.binding_count > 1 %}if shard == {{ shard }}u {% endif %}{
    {{ caller("&" ~ view.name ~ shard ~ "[index]") }}
}
{% endfor %}
{% endif %}
{% endmacro %}

{# Declares the bindings of `view`, and `load_`, `store_` and `fill_` functions. `updates` names further atomics. #}
{% macro declare_view(view, uses_arrays, updates=[]) %}
{% set name, cell = view.name, view.cell %}
{% if uses_arrays %}
struct {{ name }}_shard {
    cells: array<atomic<{{ cell }}>>,
}
@group(1) @binding({{ view.first_binding }})
var<storage, read_write> {{ name }}: binding_array<{{ name }}_shard, {{ view.binding_count }}>;
{% else %}
{% for shard in range(view.binding_count) %}
@group(1) @binding({{ view.first_binding + shard }})
var<storage, read_write> {{ name }}{{ shard }}: array<atomic<{{ cell }}>>;
{% endfor %}
{% endif %}

fn load_{{ name }}(shard: u32, index: u32) -> {{ cell }} {
    var value = {{ cell }}(0u);
    {% call(pointer) with_cell(view, uses_arrays) %}
    value = atomicLoad({{ pointer }});
    {% endcall %}
    return value;
}

fn store_{{ name }}(shard: u32, index: u32, value: {{ cell }}) {
    {% call(pointer) with_cell(view, uses_arrays) %}
    atomicStore({{ pointer }}, value);
    {% endcall %}
}

// Fills an empty cell and returns FILLED, or returns what it holds. That is zero after a spurious failure.
fn fill_{{ name }}(shard: u32, index: u32, value: {{ cell }}) -> {{ cell }} {
    var previous = {{ cell }}(0u);
    if !fails_spuriously(index) {
        {% call(pointer) with_cell(view, uses_arrays) %}
        let result = atomicCompareExchangeWeak({{ pointer }}, {{ cell }}(0u), value);
        previous = select(result.old_value, {{ cell }}(FILLED), result.exchanged);
        {% endcall %}
    }
    return previous;
}

{% for update in updates %}
fn {{ update | lower }}_{{ name }}(shard: u32, index: u32, operand: {{ cell }}) -> {{ cell }} {
    var previous = {{ cell }}(0u);
    {% call(pointer) with_cell(view, uses_arrays) %}
    previous = atomic{{ update }}({{ pointer }}, operand);
    {% endcall %}
    return previous;
}
{% endfor %}
{% endmacro %}
