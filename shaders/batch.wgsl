// What every shader that processes a batch shares: its buffers, and its reports to `plan.wgsl`.

{% include "control.wgsl" %}

// The kernel's patches, tests and bytecode.
@group(0) @binding(2) var<storage, read> rows: array<vec4<u32>>;
// The kernel's other tables, followed by those of the mode.
@group(0) @binding(3) var<storage, read> tables: array<u32>;
@group(0) @binding(4) var<storage, read> input: array<u32>;
@group(0) @binding(5) var<storage, read_write> output: array<u32>;

fn raise_flags(flags: u32) {
    // Reading first spares the contended word a write from every invocation.
    if (atomicLoad(&control.flags) & flags) != flags {
        atomicOr(&control.flags, flags);
    }
}

// Whether every loop of this invocation has run to its end. Old versions of lavapipe give an invocation 65,535
// iterations in total, and then silently end each loop after its first.
fn is_below_loop_limit() -> bool {
    {% if has_loop_limit %}
    var iteration_count = 0u;
    while iteration_count < params.batch.opaque_two {
        iteration_count++;
    }
    return iteration_count == 2u;
    {% else %}
    return true;
    {% endif %}
}

// Reports one invocation. `counts` are its transitions, lookups and deadlocks. An invocation counts as finished only
// if it has done all its work, so a driver that drops one shows as a shortfall. All invocations of a workgroup must
// call this together.
fn report_invocation(workgroup: u32, is_finished: bool, counts: vec3<u32>) {
    let own = vec4(u32(is_finished & is_below_loop_limit()), counts);
    {% if uses_subgroups %}
    let total = select(vec4(0u), subgroupAdd(own), subgroupExclusiveAdd(1u) == 0u);
    {% else %}
    let total = own;
    {% endif %}
    let stripe = &control.stripes[workgroup % STRIPE_COUNT];
    if total.x != 0u {
        atomicAdd(&stripe.finished_invocations, total.x);
    }
    if total.y != 0u {
        atomicAdd(&stripe.transitions, total.y);
    }
    if total.z != 0u {
        atomicAdd(&stripe.lookups, total.z);
    }
    if total.w != 0u {
        atomicAdd(&stripe.deadlocks, total.w);
    }
}

// The `index`th of the SCAN_RUN slots that the invocation `run` scans. Neighbouring invocations get neighbouring slots.
fn get_scanned_slot(run: u32, index: u32) -> u32 {
    return (run / SCAN_WIDTH * SCAN_RUN + index) * SCAN_WIDTH + run % SCAN_WIDTH;
}
