// Appends new states to the queue in `output`. All invocations share one tail, so a workgroup gathers its entries and
// reserves their positions at once.

const GATHER_CAPACITY = {{ gather_capacity }}u;

{% if gather_capacity %}
var<workgroup> gathered_entries: array<u32, GATHER_CAPACITY * ENTRY_WORDS>;
var<workgroup> gathered_count: atomic<u32>;
var<workgroup> gathered_position: u32;
{% endif %}

{% macro write_entry(array, position) %}
{% for word in range(key_words) %}
{{ array }}[{{ position }} * ENTRY_WORDS + {{ word }}u] = key[{{ word }}];
{% endfor %}
{% if entry_words > key_words %}
{{ array }}[{{ position }} * ENTRY_WORDS + KEY_WORDS] = step;
{% endif %}
{% endmacro %}

fn write_queue_entry(position: u32, key: Key, step: u32) {
    {{ write_entry("output", "position") }}
}

// Queues `key`, which `step` has found. Returns BATCH_ABORTED if that is past the soft limit, and otherwise zero.
fn enqueue(key: Key, step: u32) -> u32 {
    {% if gather_capacity %}
    let index = atomicAdd(&gathered_count, 1u);
    if index < GATHER_CAPACITY {
        {{ write_entry("gathered_entries", "index") }}
        return 0u;
    }
    {% endif %}
    let position = atomicAdd(&control.tail, 1u);
    write_queue_entry(position, key, step);
    return select(0u, BATCH_ABORTED, position >= control.progress.soft_limit);
}

// All invocations of a workgroup call this together before they queue anything, and `flush_gathered` afterwards.
fn start_gathering(invocation: u32) {
    {% if gather_capacity %}
    if invocation == 0u {
        atomicStore(&gathered_count, 0u);
    }
    workgroupBarrier();
    {% endif %}
}

fn flush_gathered(invocation: u32) {
    {% if gather_capacity %}
    workgroupBarrier();
    let count = min(atomicLoad(&gathered_count), GATHER_CAPACITY);
    if invocation == 0u && count > 0u {
        gathered_position = atomicAdd(&control.tail, count);
    }
    workgroupBarrier();
    for (var index = invocation; index < count * ENTRY_WORDS; index += WORKGROUP_SIZE) {
        output[gathered_position * ENTRY_WORDS + index] = gathered_entries[index];
    }
    {% endif %}
}
