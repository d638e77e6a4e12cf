// Iterates over the enabled steps of a small kernel. All guards go into bit masks first, so that the caller has one
// loop and one access to the visited set, however many rules there are.

{% import "masks.wgsl" as masks %}

var<private> enabled_steps: array<u32, STEP_WORDS>;

{{ masks.declare_bit_set("steps", kernel.step_words) }}

// Evaluates the guards in `state`. Returns whether any step is enabled, in whichever share.
fn start_steps() -> bool {
    find_enabled_steps();
    restrict_to_persistent_set();
    // Every step whose index modulo the number of shares is this invocation's.
    let own_steps = (NONE / (NONE >> (32u - params.batch.share_count))) << own_share;
    var all_bits = 0u;
    {% for word in range(kernel.step_words) %}
    {
        let enabled = enabled_steps[{{ word }}];
        let sleeping = enabled & own_steps & get_sleeping_steps({{ word }}u);
        all_bits |= enabled;
        record_fired_steps({{ word }}u, enabled);
        remaining_steps[{{ word }}] = (enabled & own_steps) ^ sleeping;
        skipped_count += countOneBits(sleeping);
    }
    {% endfor %}
    return all_bits != 0u;
}

// The next step to take, or NONE.
fn pop_next_step() -> u32 {
    return pop_steps();
}

// Applies `step` to `successor`, which equals `state`. Returns a value other than zero for a fault or an overflow.
// For each step and word, `rows` has the bits to keep, the addend, the bits that signal an overflow, and the number
// of the step's computed part.
fn apply_step(step: u32) -> u32 {
    {% for word in range(state_words) %}
    let change{{ word }} = rows[STEP_ROWS + step * STATE_WORDS + {{ word }}u];
    {% endfor %}
    var failures = compute_effect(change0.w);
    {% for word in range(state_words) %}
    {
        let before = successor[{{ word }}];
        successor[{{ word }}] = (before & change{{ word }}.x) + change{{ word }}.y;
        failures |= before & ~successor[{{ word }}] & change{{ word }}.z;
    }
    {% endfor %}
    return failures;
}

// The union of the entries of `tables`, from `table_start` on, that belong to the enabled steps.
fn get_enabled_acceptance(table_start: u32) -> u32 {
    var sets = 0u;
    {% for word in range(kernel.step_words) %}
    for (var remaining = enabled_steps[{{ word }}]; remaining != 0u; remaining &= remaining - 1u) {
        sets |= tables[table_start + {{ 32 * word }}u + firstTrailingBit(remaining)];
    }
    {% endfor %}
    return sets;
}
