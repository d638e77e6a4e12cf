//! Sweeps: passes over the visited states that regenerate their edges and update a 32-bit mark on each.
//!
//! Engines store only as many bytes of a mark as its highest bit in use requires, so use the low bits first.
//! A state that is cut off enables no step. Edges to states that have not been visited do not count.

use std::sync::Arc;

use crate::encode::Kernel;

/// Passes the marks whose bits under `mask` equal `value`.
#[derive(Clone, Copy, Debug)]
pub struct MarkTest {
    /// The bits that are compared.
    pub mask: u32,
    /// Their expected values.
    pub value: u32,
}

impl MarkTest {
    /// Passes the marks that have all of `bits`.
    pub fn with_bits(bits: u32) -> Self {
        Self { mask: bits, value: bits }
    }

    /// Whether `mark` passes.
    pub fn passes(self, mark: u32) -> bool {
        mark & self.mask == self.value
    }
}

/// Sets one bit of a mark from two others. Bits are given by index.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The bit to set or clear.
    pub output: u8,
    /// The first input.
    pub left: u8,
    /// The second input.
    pub right: u8,
    /// The truth table: the output is its bit number `left + 2 * right`.
    pub table: u8,
}

impl Gate {
    /// The table of a constant 1.
    pub const TRUE: u8 = 0b1111;
    /// The table of the left input.
    pub const LEFT: u8 = 0b1010;
    /// The table of the right input.
    pub const RIGHT: u8 = 0b1100;
    /// The table of the negated left input.
    pub const NOT_LEFT: u8 = Self::TRUE & !Self::LEFT;
    /// The table of a conjunction.
    pub const AND: u8 = Self::LEFT & Self::RIGHT;
    /// The table of a disjunction.
    pub const OR: u8 = Self::LEFT | Self::RIGHT;

    /// Sets `output` to `value`.
    pub fn set(output: u8, value: bool) -> Self {
        Self { output, left: output, right: output, table: if value { Self::TRUE } else { 0 } }
    }

    /// Sets `output` to `input`.
    pub fn copy(output: u8, input: u8) -> Self {
        Self { output, left: input, right: input, table: Self::LEFT }
    }

    /// Inverts `bit`.
    pub fn negate(bit: u8) -> Self {
        Self { output: bit, left: bit, right: bit, table: Self::NOT_LEFT }
    }

    pub(super) fn apply(self, mark: u32) -> u32 {
        let row = (mark >> self.left & 1) | (mark >> self.right & 1) << 1;
        mark & !(1 << self.output) | (u32::from(self.table) >> row & 1) << self.output
    }
}

/// Recomputes every state's mark from itself and from the state, in the order of these fields.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    /// The bits that are kept; the others are cleared.
    pub keep: u32,
    /// Condition probes, each with the index of a bit to set where it is true. Retired probes work too.
    pub probes: Vec<(usize, u8)>,
    /// Applied in order.
    pub gates: Vec<Gate>,
}

impl Assignment {
    /// Keeps the bits in `keep`, then applies `gates`.
    pub fn from_gates(keep: u32, gates: impl IntoIterator<Item = Gate>) -> Self {
        Self { keep, probes: Vec::new(), gates: gates.into_iter().collect() }
    }
}

/// Independent CTL operators whose least fixpoints are computed together. Each field is a mask, and each bit in it
/// is paired with the next higher bit.
#[derive(Clone, Copy, Debug, Default)]
pub struct BackwardOperators {
    /// `this = E[higher U this]`. The higher bit must be set wherever this one is, and is undefined afterwards.
    pub exists_until: u32,
    /// Those of `exists_until` whose higher bit is set in every state.
    pub exists_eventually: u32,
    /// `this = A[higher U this]`, where a state with no successor gains nothing.
    pub all_until: u32,
    /// `higher |= EX this`.
    pub exists_next: u32,
}

impl BackwardOperators {
    /// The operators of both.
    pub fn merge(self, other: Self) -> Self {
        Self {
            exists_until: self.exists_until | other.exists_until,
            exists_eventually: self.exists_eventually | other.exists_eventually,
            all_until: self.all_until | other.all_until,
            exists_next: self.exists_next | other.exists_next,
        }
    }

    pub(super) fn is_empty(self) -> bool {
        self.exists_until | self.all_until | self.exists_next == 0
    }

    /// The operators that need another pass after one that set `changed_bits`.
    pub(super) fn retain_changed(self, changed_bits: u32) -> Self {
        Self {
            exists_until: self.exists_until & changed_bits,
            exists_eventually: self.exists_eventually & changed_bits,
            all_until: self.all_until & changed_bits,
            exists_next: 0,
        }
    }

    /// The operators, by their lower bits, that may yet change `mark`.
    pub(super) fn get_undecided(self, mark: u32) -> u32 {
        (mark >> 1 & !mark & (self.exists_until | self.all_until)) | (!mark >> 1 & self.exists_next)
    }

    /// The new `mark`, given the OR and the AND of the successors' marks.
    pub(super) fn apply(self, mark: u32, any: u32, all: u32) -> u32 {
        mark | (mark >> 1 & any & (self.exists_until | (self.all_until & all))) | (any & self.exists_next) << 1
    }
}

/// The order in which a backward pass visits the levels. Every order reaches the same fixpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LevelOrder {
    /// One pass propagates a mark along any path on which the depth increases.
    DeepestFirst,
    /// One pass propagates a mark along any path on which the depth decreases.
    ShallowestFirst,
}

/// Chooses the order of each pass of one fixpoint: after a pass that decides few states, the more productive one.
pub(super) struct PassSchedule {
    pub order: LevelOrder,
    /// The states that the last pass in the other order decided, or the maximum if there was none.
    other_decided_count: u64,
}

impl PassSchedule {
    pub fn new() -> Self {
        Self { order: LevelOrder::DeepestFirst, other_decided_count: u64::MAX }
    }

    /// Records a pass that visited `visited_count` states and left `undecided_count` of them undecided. Returns
    /// whether the order changes.
    pub fn finish_pass(&mut self, visited_count: u64, undecided_count: u64) -> bool {
        let decided_count = visited_count.saturating_sub(undecided_count);
        let (other_order, is_other_better) = match self.order {
            LevelOrder::DeepestFirst => (LevelOrder::ShallowestFirst, self.other_decided_count > decided_count),
            LevelOrder::ShallowestFirst => (LevelOrder::DeepestFirst, self.other_decided_count >= decided_count),
        };
        let is_changed = is_other_better && 4 * decided_count <= visited_count;
        if is_changed {
            *self = Self { order: other_order, other_decided_count: decided_count };
        }
        is_changed
    }
}

/// The high bits of a mark, where a search for cycles works. It preserves the bits below them.
#[derive(Clone, Copy, Debug)]
pub struct CycleBits {
    /// The index of the bit of the states that may still lie on an accepted cycle. The bit above it flags states that
    /// are queued, and the rest are a payload: an in-degree or acceptance sets.
    pub alive_index: u8,
}

impl CycleBits {
    /// The mask of the bit at `alive_index`.
    pub fn alive(self) -> u32 {
        1 << self.alive_index
    }

    /// The mask of the alive bit and the preserved ones.
    pub fn alive_and_below(self) -> u32 {
        2 * self.alive() - 1
    }

    /// The number of acceptance sets that fit the payload.
    pub fn max_set_count(self) -> u32 {
        u32::BITS - self.payload_shift()
    }

    pub(super) fn pending(self) -> u32 {
        self.alive() << 1
    }

    pub(super) fn payload_shift(self) -> u32 {
        u32::from(self.alive_index) + 2
    }
}

/// Up to [`CycleBits::max_set_count`] sets of edges that an accepted cycle must visit, one bit each.
#[derive(Clone, Debug, Default)]
pub struct AcceptanceCondition {
    /// The sets of each of the system's steps, or empty for none. A state *enables* the sets of its enabled steps.
    pub step_sets: Vec<u32>,
    /// The sets of each of the automaton's edges, or empty for none.
    pub edge_sets: Vec<u32>,
    /// The sets that every cycle must visit.
    pub required: u32,
    /// Those of `required` that a cycle also visits by leaving a state that does not enable them.
    pub weak: u32,
    /// The sets that a cycle must visit only if one of its states enables them.
    pub strong: u32,
}

impl AcceptanceCondition {
    pub(super) fn all_sets(&self) -> u32 {
        self.required | self.strong
    }
}

/// What a sweep did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SweepResult {
    /// Whether the sweep cleared an alive bit.
    pub changed: bool,
    /// After an assignment, the OR of all marks. After a backward fixpoint, the bits that it set anywhere.
    pub any: u32,
    /// After an assignment, the AND of all marks.
    pub all: u32,
}

impl Default for SweepResult {
    fn default() -> Self {
        Self { changed: false, any: 0, all: u32::MAX }
    }
}

impl SweepResult {
    pub(super) fn merge(self, other: Self) -> Self {
        Self { changed: self.changed || other.changed, any: self.any | other.any, all: self.all & other.all }
    }
}

/// The sweeps of the contract. Those with [`CycleBits`] see only alive states and the edges between them.
#[derive(Clone, Copy, Debug)]
pub(super) enum Sweep<'a> {
    Assign(&'a Assignment),
    /// Sets these bits in the marks of these packed states.
    MarkStates(&'a [u64], u32),
    /// Passes over the levels until no bit changes.
    BackwardFixpoint(BackwardOperators),
    /// One of [`BackwardOperators::exists_until`], by a search from the goal states with an inverse kernel. The higher
    /// bit is cleared in each state that has been expanded or queued.
    BackwardSearch {
        inverse: &'a Arc<Kernel>,
        goal_bit: u32,
        uses_sleep_sets: bool,
    },
    /// From payloads of zero, makes each the in-degree of its state.
    CountInDegree(CycleBits),
    /// After a count, removes the states with no incoming edge, until there are none.
    RemoveSources(CycleBits),
    /// From the pending states, adds to each payload the payloads and the sets on the paths into its state.
    PropagateAcceptance(CycleBits, &'a AcceptanceCondition),
    /// From payloads of zero, makes each the sets on the paths out of its state, by passes over the levels. A state
    /// with no successor at all has every set.
    CollectAcceptance(CycleBits, &'a AcceptanceCondition),
    /// Removes the states whose payload lacks a set that they need.
    Prune(CycleBits, &'a AcceptanceCondition),
}

impl Sweep<'_> {
    /// The bits of a mark that the sweep may set. A count may need more.
    pub fn get_written_bits(self) -> u32 {
        match self {
            Self::Assign(Assignment { probes, gates, .. }) => {
                let indices = probes.iter().map(|&(_, bit)| bit).chain(gates.iter().map(|gate| gate.output));
                indices.fold(0, |bits, index| bits | 1 << index)
            }
            Self::MarkStates(_, bits) => bits,
            Self::BackwardFixpoint(operators) => {
                operators.exists_until | operators.all_until | operators.exists_next << 1
            }
            Self::BackwardSearch { goal_bit, .. } => goal_bit << 1,
            Self::CountInDegree(bits) => 1 << bits.payload_shift(),
            Self::PropagateAcceptance(bits, condition) | Self::CollectAcceptance(bits, condition) => {
                bits.pending() | condition.all_sets() << bits.payload_shift()
            }
            Self::RemoveSources(_) | Self::Prune(..) => 0,
        }
    }

    /// Whether the sweep reads the levels. The search cannot advance after such a sweep.
    pub fn requires_history(self) -> bool {
        matches!(self, Self::BackwardFixpoint(_) | Self::CollectAcceptance(..))
    }
}
