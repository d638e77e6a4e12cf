// Copies one shard of marks from `input` to wider marks in `output`. Each invocation writes SCAN_RUN words.

{% include "batch.wgsl" %}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let old_bit_count = params.marks.old_bit_count;
    let marks_per_word = 32u / params.marks.bit_count;
    for (var run_index = 0u; is_active && run_index < SCAN_RUN; run_index++) {
        let index = get_scanned_slot(control.progress.job_first + id.x, run_index);
        if index * marks_per_word < params.table.slot_count {
            var word = 0u;
            for (var offset = 0u; offset < marks_per_word; offset++) {
                let slot = index * marks_per_word + offset;
                let mark = extractBits(input[slot / (32u / old_bit_count)], slot * old_bit_count % 32u, old_bit_count);
                word |= mark << (offset * params.marks.bit_count);
            }
            output[index] = word;
        }
    }
    report_invocation(workgroup.x, is_active, vec3(0u));
}
