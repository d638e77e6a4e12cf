//! The constants and structs that the host shares with the shaders. Their WGSL is generated from these declarations.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};

use crate::engine::self_test;

macro_rules! shared_constants {
    ($($(#[$doc:meta])* $name:ident = $value:expr;)*) => {
        $($(#[$doc])* pub const $name: u32 = $value;)*

        const CONSTANTS: &[(&str, u32)] = &[$((stringify!($name), $name)),*];
    };
}

/// Declares structs of `u32` fields.
macro_rules! shared_structs {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident,)* })*) => {
        $(
            $(#[$doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
            pub struct $name { $($(#[$field_doc])* pub $field: u32,)* }
        )*

        const STRUCTS: &[(&str, &[&str])] = &[$((stringify!($name), &[$(stringify!($field)),*])),*];
    };
}

/// Declares `Params`, whose parts each take [`PARAMS_PART_BYTES`] in the uniform buffer.
macro_rules! shared_params {
    ($($field:ident: $part:ident,)*) => {
        /// The parameters of one submission. A mode reads only the parts that concern it.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct Params { $(pub $field: $part,)* }

        const PARAMS_PARTS: &[(&str, &str)] = &[$((stringify!($field), stringify!($part))),*];

        impl Params {
            /// The contents of the uniform buffer.
            pub fn to_bytes(self) -> Vec<u8> {
                let mut bytes = Vec::with_capacity(PARAMS_BYTES);
                $(
                    const { assert!(size_of::<$part>() <= PARAMS_PART_BYTES) };
                    bytes.extend(bytemuck::bytes_of(&self.$field));
                    bytes.resize(bytes.len().next_multiple_of(PARAMS_PART_BYTES), 0);
                )*
                bytes
            }
        }
    };
}

shared_constants! {
    NONE = u32::MAX;
    /// Set in every filled word of a slot.
    OCCUPIED = 1 << 31;
    STRIPE_COUNT = 16;
    /// The most batches in one submission.
    MAX_BATCHES = 256;
    /// The most shards of a table, which is the length of an array of bindings.
    MAX_SHARDS = 256;
    /// A key probes fewer slots than two to this power.
    PROBE_BITS = 7;
    /// The number of slots that one invocation scans.
    SCAN_RUN = 16;
    /// The number of invocations that scan neighbouring slots.
    SCAN_WIDTH = 64;

    // The sources of a job, besides the index of a shard.
    FROM_QUEUE = NONE - 1;
    FROM_RING = NONE - 2;
    FROM_UNCOMPRESSED = NONE - 3;
    FROM_LIST = NONE - 4;

    // How a slot holds its key. `shaders/table.wgsl` describes them.
    PLAIN = 0;
    QUOTIENT = 1;
    BITMAP = 2;

    // Modes.
    EXPLORE = 0;
    EMIT = 1;
    SELECT = 2;
    INSERT = 3;
    SELF_TEST = 4;
    /// The only mode of each shader without the model's kernel.
    UTILITY = 5;
    LOOK_UP = 6;
    ASSIGN = 7;
    BACKWARD_FIXPOINT = 8;
    COUNT_IN_DEGREE = 9;
    REMOVE_SOURCES = 10;
    PROPAGATE_ACCEPTANCE = 11;
    PRUNE = 12;
    COLLECT_ACCEPTANCE = 13;
    BACKWARD_SEARCH = 14;

    // Which inserted states are queued.
    QUEUE_NEW = 0;
    QUEUE_NONE = 1;
    /// Each one, at `output_start` plus its position in the input.
    QUEUE_ALL = 2;

    // Why a submission halted.
    RUNNING = 0;
    /// It has used up its batches, its state budget or its input, or the host must allocate.
    SUBMISSION_FULL = 1;
    DONE = 2;
    /// The last batch was aborted, and must be repeated.
    OUT_OF_CAPACITY = 3;
    /// Some invocations did not finish.
    WORK_LOST = 4;
    /// The frontier is expanded, but has a fault or an overflow.
    LEVEL_INCOMPLETE = 5;

    // Flags.
    BATCH_ABORTED = 1;
    /// A key found no slot.
    TABLE_FULL = 1 << 1;
    /// A node found no slot or no index.
    NODES_FULL = 1 << 2;
    FAULT_OR_OVERFLOW = 1 << 3;
    /// A probe is satisfied, or a step fires, for the first time.
    NEW_RESULT = 1 << 4;
    DEADLOCK = 1 << 5;
    CUTOFF = 1 << 6;
    PROBE_SATISFIED = 1 << 7;
    STATE_REMOVED = 1 << 8;
    RING_OVERFLOW = 1 << 9;
    /// An in-degree does not fit its mark.
    MARK_OVERFLOW = 1 << 10;
    /// A backward pass has left more states undecided than its list holds.
    LIST_OVERFLOW = 1 << 11;

    DIGEST_PROBES = self_test::DIGEST_PROBES;
    DIGEST_SUCCESSOR = self_test::DIGEST_SUCCESSOR;
    DIGEST_DEADLOCK = self_test::DIGEST_DEADLOCK;
}

shared_structs! {
    /// How work is divided into batches.
    struct BatchParams {
        mode,
        /// The most batches in the submission.
        batch_limit,
        /// The most states in a batch.
        batch_size,
        /// The number of invocations that divide the steps of one state. A power of two.
        share_count,
        /// The number of jobs in the control block.
        job_count,
        /// The capacity of the ring in `output`: a power of two, or zero if there is none.
        ring_size,
        /// The number 2, where no compiler can see it.
        opaque_two,
    }

    /// The geometry of a hash table.
    struct TableParams {
        shard_bits,
        /// The slots in each shard.
        slot_count,
        slot_words,
        packing,
        /// For the tree's nodes, the number of indices.
        capacity,
    }

    /// Queue positions count from the start of the input, and the tail from the start of the output.
    struct ExploreParams {
        queue_policy,
        /// Whether the input is the output's buffer.
        reads_output,
        input_end,
        output_start,
        /// The tail that a batch must not exceed.
        tail_limit,
        /// The tail at which the submission ends, so that the host can allocate.
        growth_check_tail,
        /// The queue entries that are reserved for each state of a batch.
        capacity_per_state,
        /// The entries that a workgroup can gather.
        gather_capacity,
        /// The search pauses after a level once the tail, the number of levels or a flag matches these.
        pause_tail,
        pause_level_count,
        pause_flags,
    }

    /// Which states are exported, and how.
    struct SelectionParams {
        /// The number of states that `output` can hold.
        capacity,
        /// For [`SELECT`]: one of the flags that a state can raise.
        flags,
        /// With [`PROBE_SATISFIED`], the probe's index.
        probe,
        /// The number of patterns in `tables`, or [`NONE`] to pass every state.
        pattern_count,
        mark_mask,
        mark_value,
        /// The words of a transcoded state, or zero if states are not transcoded.
        transcoded_words,
        /// Whether every queue entry is exported, at its position less `first_position`.
        keeps_order,
        first_position,
    }

    /// The width of the marks.
    struct MarkParams {
        bit_count,
        /// While they are widened, the previous width.
        old_bit_count,
    }

    /// An assignment. The fields other than the first two and `gate_count` are positions in `tables`.
    struct AssignmentParams {
        kept_bits,
        /// For [`LOOK_UP`]: the bits to set in the marks that it finds.
        added_bits,
        /// A mask of the probes to evaluate for each word of them, or [`NONE`] if there are none.
        probe_masks,
        /// The bits that each probe sets.
        probe_bits,
        gates,
        gate_count,
    }

    /// The masks of a backward fixpoint.
    struct FixpointParams {
        exists_until,
        all_until,
        exists_next,
    }

    /// The lists of undecided states that a backward pass reads and writes, as positions in `output`.
    struct UndecidedParams {
        input_start,
        output_start,
        /// The entries that a list holds.
        capacity,
    }

    /// A search with an inverse kernel.
    struct BackwardSearchParams {
        /// The mask of the reached states' bit. The next higher bit is that of the states that may be reached.
        goal_bit,
        /// 0 or 1.
        uses_sleep_sets,
    }

    /// Where a search for cycles works in a mark.
    struct CycleParams {
        alive_index,
    }

    /// An acceptance condition.
    struct AcceptanceParams {
        required,
        weak,
        strong,
        /// The position in `tables` of the sets of each step, and of idling.
        step_sets,
        /// The position in `tables` of the sets of each edge of the automaton.
        edge_sets,
    }

    /// `count` invocations from `first` on, over the shard with the index `source` or another source.
    struct Job {
        source,
        first,
        count,
    }

    /// Carried from one batch to the next, and read back after each submission.
    struct Progress {
        head,
        tail,
        level_end,
        /// An invocation that queues a state at or past this tail aborts the batch.
        soft_limit,
        flags,
        /// The number of states that this submission may still process.
        state_budget,
        halt_reason,
        batch_count,
        level_count,
        next_job,
        transitions_low,
        transitions_high,
        deadlocks,
        /// The last three, as they were when a level last ended.
        level_transitions_low,
        level_transitions_high,
        level_deadlocks,
        lookups_low,
        lookups_high,
        mark_union,
        mark_intersection,
        /// The node indices that were handed out, including those past the capacity.
        node_count,
        /// The states that a backward pass has left undecided, including those past the capacity of its list.
        undecided_count,
        /// The current batch.
        job_source,
        job_first,
        job_count,
    }
}

shared_params! {
    batch: BatchParams,
    table: TableParams,
    old_table: TableParams,
    nodes: TableParams,
    explore: ExploreParams,
    selection: SelectionParams,
    marks: MarkParams,
    assignment: AssignmentParams,
    fixpoint: FixpointParams,
    undecided: UndecidedParams,
    backward_search: BackwardSearchParams,
    cycles: CycleParams,
    acceptance: AcceptanceParams,
}

/// A multiple of the 16 bytes to which structs in a uniform buffer are aligned.
const PARAMS_PART_BYTES: usize = 48;
pub const PARAMS_BYTES: usize = PARAMS_PARTS.len() * PARAMS_PART_BYTES;

// Where the parts of `Control` in `shaders/control.wgsl` start, in words.
pub const JOBS_OFFSET: usize = (STRIPE_COUNT as usize + 4) * 32;
pub const PROGRESS_OFFSET: usize = JOBS_OFFSET + MAX_BATCHES as usize * 3;
pub const LEVEL_ENDS_OFFSET: usize = PROGRESS_OFFSET + 32;
pub const RESULTS_OFFSET: usize = LEVEL_ENDS_OFFSET + MAX_BATCHES as usize;

impl Job {
    /// The job that scans the `slot_count` slots of the shard with the index `shard`.
    pub fn scan_shard(shard: usize, slot_count: u32) -> Self {
        Self { source: shard as u32, first: 0, count: slot_count.div_ceil(SCAN_WIDTH * SCAN_RUN) * SCAN_WIDTH }
    }
}

impl Progress {
    pub fn get_transitions(&self) -> u64 {
        join_halves(self.transitions_low, self.transitions_high)
    }

    pub fn get_level_transitions(&self) -> u64 {
        join_halves(self.level_transitions_low, self.level_transitions_high)
    }

    pub fn get_lookups(&self) -> u64 {
        join_halves(self.lookups_low, self.lookups_high)
    }
}

fn join_halves(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The WGSL for everything that this file declares.
pub fn generate_declarations() -> String {
    let mut text = String::new();
    for (name, value) in CONSTANTS {
        _ = writeln!(text, "const {name} = {value}u;");
    }
    for (name, fields) in STRUCTS {
        _ = writeln!(text, "struct {name} {{ {}: u32 }}", fields.join(": u32, "));
    }
    let parts = PARAMS_PARTS.iter().map(|(field, part)| format!("@size({PARAMS_PART_BYTES}) {field}: {part}"));
    text + &format!("struct Params {{ {} }}\n", parts.collect::<Vec<_>>().join(", "))
}
