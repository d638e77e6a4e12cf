// The buffers that every shader binds. The constants and the parameter structs are generated from `gpu/control.rs`,
// which describes their fields.

{% if uses_arrays %}
enable wgpu_binding_array;
{% endif %}

{{ shared_declarations }}

const WORKGROUP_SIZE = {{ workgroup_size }}u;

// Counts for one batch. Workgroups take turns among several stripes, each on a cache line of its own.
struct Stripe {
    finished_invocations: atomic<u32>,
    transitions: atomic<u32>,
    lookups: atomic<u32>,
    @size(116) deadlocks: atomic<u32>,
}

struct Control {
    stripes: array<Stripe, STRIPE_COUNT>,
    // The contended words, each on a cache line of its own. `plan.wgsl` copies them from and to `progress`.
    @size(128) tail: atomic<u32>,
    @size(128) flags: atomic<u32>,
    // No shader updates both of these.
    node_count: atomic<u32>,
    @size(124) undecided_count: atomic<u32>,
    mark_union: atomic<u32>,
    @size(124) mark_intersection: atomic<u32>,
    jobs: array<Job, MAX_BATCHES>,
    // The host reads everything from here on after each submission.
    @size(128) progress: Progress,
    // The queue position at which each level that this submission found ends.
    level_ends: array<u32, MAX_BATCHES>,
    // Bits for the retired probes, the satisfied probes and the fired steps; then each probe's maximum.
    results: array<atomic<u32>>,
}

@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> control: Control;
