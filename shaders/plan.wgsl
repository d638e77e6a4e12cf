// Runs alone between two batches: it accounts for the previous one and sizes the next, so that the host need not.

{% include "control.wgsl" %}

@group(0) @binding(2) var<storage, read_write> workgroup_counts: array<u32, 3>;

var<private> progress: Progress;

// The sum of `amount` and the 64-bit number with the halves `low` and `high`.
fn add_wide(low: u32, high: u32, amount: u32) -> vec2<u32> {
    return vec2(low + amount, high + u32(low + amount < amount));
}

// Adds the previous batch's counts to `progress`, unless the batch must be repeated.
fn account_for_batch() {
    var counts = vec4(0u);
    for (var index = 0u; index < STRIPE_COUNT; index++) {
        let stripe = &control.stripes[index];
        counts += vec4(
            atomicExchange(&stripe.finished_invocations, 0u),
            atomicExchange(&stripe.transitions, 0u),
            atomicExchange(&stripe.lookups, 0u),
            atomicExchange(&stripe.deadlocks, 0u),
        );
    }
    let lookups = add_wide(progress.lookups_low, progress.lookups_high, counts.z);
    progress.lookups_low = lookups.x;
    progress.lookups_high = lookups.y;
    if counts.x != progress.job_count * params.batch.share_count {
        progress.halt_reason = WORK_LOST;
    } else if (progress.flags & BATCH_ABORTED) != 0u {
        progress.halt_reason = OUT_OF_CAPACITY;
    }
    // An aborted insertion has still added its keys, and will not add them again.
    if progress.halt_reason == RUNNING || params.batch.mode == INSERT {
        let transitions = add_wide(progress.transitions_low, progress.transitions_high, counts.y);
        progress.transitions_low = transitions.x;
        progress.transitions_high = transitions.y;
        progress.deadlocks += counts.w;
        if params.batch.mode == EXPLORE || progress.job_source == FROM_RING {
            progress.head += progress.job_count;
        }
    }
}

fn finish_level() {
    progress.level_end = params.explore.output_start + progress.tail;
    control.level_ends[progress.level_count] = progress.level_end;
    progress.level_count++;
    progress.level_transitions_low = progress.transitions_low;
    progress.level_transitions_high = progress.transitions_high;
    progress.level_deadlocks = progress.deadlocks;
    let has_pause_flag = (progress.flags & params.explore.pause_flags) != 0u;
    let has_reached_pause =
        progress.tail >= params.explore.pause_tail || progress.level_count >= params.explore.pause_level_count;
    if has_pause_flag || has_reached_pause || progress.head == progress.level_end {
        progress.halt_reason = DONE;
    }
}

fn plan_exploration(max_count: u32) -> Job {
    if progress.head == progress.level_end {
        if (progress.flags & FAULT_OR_OVERFLOW) != 0u {
            progress.halt_reason = LEVEL_INCOMPLETE;
        } else {
            finish_level();
        }
    }
    // An aborted batch is repeated, so a batch should seldom find more states than there is capacity for.
    let capacity = params.explore.tail_limit - min(progress.tail, params.explore.tail_limit);
    let max_state_count = max(capacity / params.explore.capacity_per_state, 1u);
    let available_count = min(progress.level_end, params.explore.input_end) - progress.head;
    let needs_allocation = progress.batch_count > 0u && progress.tail >= params.explore.growth_check_tail;
    let count = select(min(min(max_count, max_state_count), available_count), 0u, needs_allocation);
    // Past the soft limit, each invocation can queue one state, and each workgroup what it has gathered.
    let workgroup_count = (count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE;
    let overshoot = (count + workgroup_count * params.explore.gather_capacity) * params.batch.share_count;
    progress.soft_limit = progress.tail + capacity - min(overshoot, capacity);
    return Job(FROM_QUEUE, progress.head, count);
}

// The ring goes first, then the host's jobs in order. `ring_start` is the ring's head before the previous batch.
fn plan_job(max_count: u32, ring_start: u32) -> Job {
    if params.batch.ring_size != 0u {
        // Entries past the ring's capacity were dropped.
        progress.tail = ring_start + min(progress.tail - ring_start, params.batch.ring_size);
        if progress.tail != progress.head {
            return Job(FROM_RING, progress.head, min(max_count, progress.tail - progress.head));
        }
    }
    if progress.next_job == params.batch.job_count {
        progress.halt_reason = DONE;
        return Job();
    }
    let job = control.jobs[progress.next_job];
    var count = min(max_count, job.count);
    if params.batch.ring_size != 0u {
        // Whatever a scan selects must fit the ring.
        count = min(count, params.batch.ring_size / select(SCAN_RUN, 1u, job.source == FROM_QUEUE));
    }
    control.jobs[progress.next_job] = Job(job.source, job.first + count, job.count - count);
    progress.next_job += u32(count == job.count);
    return Job(job.source, job.first, count);
}

@compute @workgroup_size(1)
fn main() {
    progress = control.progress;
    if progress.halt_reason != RUNNING {
        return;
    }
    let ring_start = progress.head;
    if progress.job_count > 0u {
        progress.tail = atomicLoad(&control.tail);
        progress.flags = atomicLoad(&control.flags);
        progress.node_count = atomicLoad(&control.node_count);
        progress.undecided_count = atomicLoad(&control.undecided_count);
        progress.mark_union = atomicLoad(&control.mark_union);
        progress.mark_intersection = atomicLoad(&control.mark_intersection);
        account_for_batch();
    }
    var job = Job();
    if progress.halt_reason == RUNNING {
        // After a submission's last batch, this only accounts for it.
        let is_last = progress.batch_count == params.batch.batch_limit;
        let max_count = select(min(params.batch.batch_size, progress.state_budget), 0u, is_last);
        if params.batch.mode == EXPLORE {
            job = plan_exploration(max_count);
        } else {
            job = plan_job(max_count, ring_start);
        }
        if progress.halt_reason != RUNNING {
            job.count = 0u;
        } else if job.count == 0u {
            progress.halt_reason = SUBMISSION_FULL;
        }
    }
    progress.job_source = job.source;
    progress.job_first = job.first;
    progress.job_count = job.count;
    progress.state_budget -= job.count;
    progress.batch_count += u32(job.count > 0u);
    control.progress = progress;
    atomicStore(&control.tail, progress.tail);
    atomicStore(&control.flags, progress.flags);
    atomicStore(&control.node_count, progress.node_count);
    atomicStore(&control.undecided_count, progress.undecided_count);
    atomicStore(&control.mark_union, progress.mark_union);
    atomicStore(&control.mark_intersection, progress.mark_intersection);
    workgroup_counts = array((job.count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE, params.batch.share_count, 1u);
}
