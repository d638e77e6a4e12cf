// Measures the rate of random accesses to the shards of a table. Each invocation loads SCAN_RUN independent words.

{% import "shards.wgsl" as shards %}
{% include "batch.wgsl" %}
{% include "hashing.wgsl" %}

{{ shards.declare_view(views.table, uses_arrays) }}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let first_access = (control.progress.job_first + id.x) * SCAN_RUN;
    var sum = 0u;
    for (var index = 0u; index < SCAN_RUN; index++) {
        let hash = hash_word(first_access + index);
        sum += load_table(hash & ((1u << params.table.shard_bits) - 1u), scale_hash(hash, params.table.slot_count));
    }
    report_invocation(workgroup.x, is_active, vec3(sum, 0u, 0u));
}
