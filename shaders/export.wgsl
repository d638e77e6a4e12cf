// Decompresses states of the queue or of the visited set, filters them, and appends them to `output`, transcoded to
// another layout if `params.selection.transcoded_words` is not zero. It does not need the model's kernel.

{% include "batch.wgsl" %}
{% include "states.wgsl" %}
{% if views.marks %}
{% include "marks.wgsl" %}
{% endif %}

// `tables` has a mask and a value for each pattern and word.
fn matches_patterns() -> bool {
    var is_match = params.selection.pattern_count == NONE;
    for (var pattern = 0u; !is_match && pattern < params.selection.pattern_count; pattern++) {
        let start = pattern * 2u * STATE_WORDS;
        var difference = 0u;
        {% for word in range(state_words) %}
        difference |= (state[{{ word }}] & tables[start + {{ 2 * word }}u]) ^ tables[start + {{ 2 * word + 1 }}u];
        {% endfor %}
        is_match = difference == 0u;
    }
    return is_match;
}

// Executes the table of a `StateTranscoder`, which describes the rows.
fn export_transcoded_state(position: u32) {
    if position >= params.selection.capacity {
        return;
    }
    let start = position * params.selection.transcoded_words;
    for (var word = 0u; word < params.selection.transcoded_words; word++) {
        output[start + word] = 0u;
    }
    var source = state;
    var row = 1u;
    for (var field_index = 0u; field_index < tables[0]; field_index++) {
        let field = row;
        var sum = tables[field + 2u];
        for (var term = 0u; term < tables[field + 6u]; term++) {
            row += 7u;
            let code = (source[tables[row]] >> tables[row + 1u]) & tables[row + 2u];
            let member_code = tables[row + 3u];
            let number = (code + tables[row + 4u]) & tables[row + 5u];
            sum += select(u32(code == member_code), number, member_code == NONE) * tables[row + 6u];
        }
        row += 7u;
        let code = sum & tables[field + 3u];
        if code > tables[field + 4u] {
            raise_flags(FAULT_OR_OVERFLOW);
        }
        output[start + tables[field]] |= (code * tables[field + 5u]) << tables[field + 1u];
    }
}

fn export_key(key: Key, queue_position: u32) {
    {% if views.marks %}
    if (get_mark(find_key(key)) & params.selection.mark_mask) != params.selection.mark_value {
        return;
    }
    {% endif %}
    decompress_state(key);
    if !matches_patterns() {
        return;
    }
    var position = queue_position - params.selection.first_position;
    if params.selection.keeps_order == 0u {
        position = reserve_export_position();
    }
    if params.selection.transcoded_words != 0u {
        export_transcoded_state(position);
    } else {
        export_state(state, position);
    }
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) workgroup: vec3<u32>) {
    let is_active = id.x < control.progress.job_count;
    let position = control.progress.job_first + id.x;
    let source = control.progress.job_source;
    let run_length = select(0u, select(SCAN_RUN, 1u, source == FROM_QUEUE), is_active);
    let is_bitmap = source != FROM_QUEUE && get_packing() == BITMAP;
    for (var index = 0u; index < run_length; index++) {
        let location = Location(source, get_scanned_slot(position, index));
        var key: Key;
        // One bit for each key of the entry or the slot.
        var keys = 0u;
        if source == FROM_QUEUE {
            key = load_input_key(position);
            keys = 1u;
        } else if location.slot < params.table.slot_count {
            let words = load_slot(location);
            key = decode_key(words, location, params.table);
            keys = select(u32(words[0] != 0u), words[0], is_bitmap);
        }
        for (; keys != 0u; keys &= keys - 1u) {
            if is_bitmap {
                key[0] = (source * params.table.slot_count + location.slot) * 32u + firstTrailingBit(keys);
            }
            export_key(key, position);
        }
    }
    report_invocation(workgroup.x, is_active, vec3(0u));
}
