// Iterates over the enabled steps of a large kernel, driven by rows. It has the interface of `inline_steps.wgsl`.
//
// Consecutive steps with one guard form a group. Each group is indexed by the codes of one field that pass its guard,
// so a state costs one lookup for each such field and one guard for each candidate.

var<private> next_field = 0u;
// The range of `tables` that lists the remaining candidates of the current field.
var<private> candidates = vec2(0u);
// The current group's next step, and its end.
var<private> group_steps = vec2(0u);
// With persistent sets, the index of the set whose steps are taken.
var<private> selected_set = NONE;

fn rewind_groups() {
    next_field = 0u;
    candidates = vec2(0u);
}

// The first step from `step` on that belongs to this invocation.
fn get_own_step(step: u32) -> u32 {
    return step + ((own_share - step) & (params.batch.share_count - 1u));
}

// The next enabled group's first step, its end, and its persistent set. The first step is NONE if there is none.
// Without `includes_all`, the groups that have no step for this invocation are skipped.
fn find_next_group(includes_all: bool) -> vec3<u32> {
    var group = vec3(NONE);
    while (group.x == NONE) & ((candidates.x < candidates.y) | (next_field < INDEXED_FIELD_COUNT)) {
        if candidates.x == candidates.y {
            let field = rows[INDEXED_FIELD_ROWS + next_field];
            let bucket = field.w + ((state[field.x] >> field.y) & field.z);
            candidates = vec2(tables[bucket], tables[bucket + 1u]);
            next_field++;
        } else {
            let row = tables[candidates.x];
            let steps = rows[row].xyz;
            candidates.x++;
            let is_selected = (selected_set == NONE) | (selected_set == steps.z);
            if (is_selected & (includes_all | (get_own_step(steps.x) < steps.y))) && run_condition(rows[row + 1u]).passes {
                group = steps;
            }
        }
    }
    return group;
}

// Makes the next enabled group the current one. Returns whether there is any.
fn enter_next_group() -> bool {
    let group = find_next_group(own_share == 0u);
    group_steps = select(vec2(get_own_step(group.x), group.y), vec2(NONE), group.x == NONE);
    return group.x != NONE;
}

// Returns whether any step is enabled. Only the first share considers the steps of the others.
fn start_steps() -> bool {
    {% if kernel.has_persistent_sets %}
    var first_set = NONE;
    loop {
        let group = find_next_group(true);
        if group.x == NONE {
            break;
        }
        first_set = min(first_set, group.z);
    }
    selected_set = first_set;
    rewind_groups();
    {% endif %}
    return enter_next_group();
}

fn pop_next_step() -> u32 {
    var step = NONE;
    while (step == NONE) & (group_steps.x != NONE) {
        if group_steps.x >= group_steps.y {
            enter_next_group();
            continue;
        }
        step = group_steps.x;
        group_steps.x += params.batch.share_count;
        record_fired_steps(step / 32u, 1u << (step % 32u));
        if ((get_sleeping_steps(step / 32u) >> (step % 32u)) & 1u) != 0u {
            skipped_count++;
            step = NONE;
        }
    }
    return step;
}

fn apply_step(step: u32) -> u32 {
    return run_effect(rows[STEP_ROWS + step]);
}

// Call it after `start_steps` and before `pop_next_step`.
fn get_enabled_acceptance(table_start: u32) -> u32 {
    let saved_field = next_field;
    let saved_candidates = candidates;
    var sets = 0u;
    rewind_groups();
    loop {
        let group = find_next_group(true);
        if group.x == NONE {
            break;
        }
        for (var step = group.x; step < group.y; step++) {
            sets |= tables[table_start + step];
        }
    }
    next_field = saved_field;
    candidates = saved_candidates;
    return sets;
}
