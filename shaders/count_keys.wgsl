// Counts, as transitions, the keys in one shard of the visited set, which is bound as `input`.

{% include "batch.wgsl" %}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let run = control.progress.job_first + id.x;
    var key_count = 0u;
    for (var index = 0u; is_active && index < SCAN_RUN; index++) {
        let slot = get_scanned_slot(run, index);
        if slot < params.table.slot_count {
            let word = input[slot * params.table.slot_words];
            key_count += select(u32(word != 0u), countOneBits(word), params.table.packing == BITMAP);
        }
    }
    report_invocation(workgroup.x, is_active, vec3(key_count, 0u, 0u));
}
