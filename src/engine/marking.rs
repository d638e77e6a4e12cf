//! Marks and sweeps, as analyses use them. All of this requires
//! [`SearchRequirements::marks`](super::SearchRequirements::marks).
//!
//! Marks are undefined after [`Search::advance`], until an assignment that keeps no bit.

use std::sync::Arc;

use super::context::Phase;
use super::sweep::{AcceptanceCondition, Assignment, BackwardOperators, CycleBits, Gate, Sweep, SweepResult};
use super::{Search, Stop};
use crate::encode::Kernel;
use crate::model::State;

/// With fewer states than this for each step, compiling an inverse kernel costs more than it saves.
const MIN_STATES_PER_INVERTED_STEP: u64 = 1024;
/// The same for a backend with a slow compiler.
const MIN_STATES_PER_INVERTED_STEP_IN_SHADERS: u64 = 4096;

/// The direction in which acceptance sets flow along edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To successors: a state survives only if a cycle leads to it.
    Forward,
    /// To predecessors: a state survives only if it leads to a cycle, or to a state with no successor. The search must
    /// have its history, and cannot advance afterwards.
    Backward,
}

/// The result of inverting a kernel, which is tried once.
pub(super) struct CachedInverse {
    forward: Arc<Kernel>,
    inverse: Option<Arc<Kernel>>,
}

impl Search<'_> {
    fn run_sweep(&mut self, sweep: Sweep) -> Result<SweepResult, Stop> {
        self.get_store()?.sweep(sweep)
    }

    /// Searches again up to the current depth if levels were dropped. That loses the marks.
    pub fn restore_history(&mut self) -> Result<(), Stop> {
        self.restore_level(self.counters.depth())
    }

    /// Recomputes every mark.
    pub fn assign_marks(&mut self, assignment: &Assignment) -> Result<SweepResult, Stop> {
        self.run_sweep(Sweep::Assign(assignment))
    }

    /// The mark of each of `states`, or `None` for one that has not been visited. On a GPU each call is a round trip.
    pub fn get_marks(&mut self, states: &[State]) -> Result<Vec<Option<u32>>, Stop> {
        let packed: Vec<_> = states.iter().map(|state| self.cpu_kernel.kernel.layout.pack(state)).collect();
        let words: Vec<_> = packed.iter().flatten().flatten().copied().collect();
        let mut marks = self.get_store()?.get_marks(&words)?.into_iter();
        Ok(packed.iter().map(|state| state.as_ref().and_then(|_| marks.next().flatten())).collect())
    }

    /// Sets `bits` in the mark of the visited `state`.
    pub fn mark_state(&mut self, state: &State, bits: u32) -> Result<(), Stop> {
        let packed = self.pack_visited(state)?;
        self.run_sweep(Sweep::MarkStates(&packed, bits)).map(drop)
    }

    pub(super) fn pack_visited(&self, state: &State) -> Result<Vec<u64>, Stop> {
        self.cpu_kernel
            .kernel
            .layout
            .pack(state)
            .ok_or_else(|| Stop::Internal("a visited state does not fit the layout".into()))
    }

    /// Computes the least fixpoints of `operators`. The search must have its history, unless
    /// [`Search::can_search_backward`] and there are only existential untils. It cannot advance afterwards.
    pub fn compute_fixpoints(&mut self, mut operators: BackwardOperators) -> Result<(), Stop> {
        if operators.exists_until != 0
            && let Some(inverse) = self.get_inverse_kernel()
        {
            for goal_bit in (0..u32::BITS).map(|index| 1 << index).filter(|bit| operators.exists_until & bit != 0) {
                // The other order of two steps may leave a set that is not all states.
                let uses_sleep_sets = operators.exists_eventually & goal_bit != 0;
                self.run_sweep(Sweep::BackwardSearch { inverse: &inverse, goal_bit, uses_sleep_sets })?;
            }
            operators = BackwardOperators { exists_until: 0, exists_eventually: 0, ..operators };
        }
        if !operators.is_empty() {
            self.run_sweep(Sweep::BackwardFixpoint(operators))?;
        }
        Ok(())
    }

    /// Whether an existential until is computed with an inverse kernel, which needs no history.
    pub fn can_search_backward(&mut self) -> bool {
        self.get_inverse_kernel().is_some()
    }

    fn get_inverse_kernel(&mut self) -> Option<Arc<Kernel>> {
        let kernel = &self.cpu_kernel.kernel;
        let min_states_per_step = match self.context.options.stress.small_capacities {
            true => 0,
            false if self.backend.has_slow_compiler() => MIN_STATES_PER_INVERTED_STEP_IN_SHADERS,
            false => MIN_STATES_PER_INVERTED_STEP,
        };
        // An inverse step would also lead to predecessors that were never expanded.
        let is_complete = self.is_finished() && self.probe_results.cutoff.is_none();
        if !is_complete || self.counters.states < min_states_per_step * kernel.steps.len() as u64 {
            return None;
        }
        if self.cached_inverse.as_ref().is_none_or(|cached| !Arc::ptr_eq(&cached.forward, kernel)) {
            let inverse = self.context.measure_phase(Phase::Compile, || kernel.invert(&self.system).map(Arc::new));
            self.cached_inverse = Some(CachedInverse { forward: Arc::clone(kernel), inverse });
        }
        self.cached_inverse.as_ref()?.inverse.clone()
    }

    /// Removes each alive state that no cycle of alive states is connected to in `direction`. Returns whether it
    /// removed any. The bits above the alive one are left undefined.
    pub fn trim_acyclic(&mut self, bits: CycleBits, direction: Direction) -> Result<bool, Stop> {
        let keep = bits.alive_and_below();
        if direction == Direction::Forward {
            self.assign_marks(&Assignment::from_gates(keep, []))?;
            self.run_sweep(Sweep::CountInDegree(bits))?;
            return Ok(self.run_sweep(Sweep::RemoveSources(bits))?.changed);
        }
        // removed = A[alive U !alive]
        let negate_alive = Gate::negate(bits.alive_index);
        self.assign_marks(&Assignment::from_gates(
            keep,
            [Gate::copy(bits.alive_index + 1, bits.alive_index), negate_alive],
        ))?;
        let operators = BackwardOperators { all_until: bits.alive(), ..BackwardOperators::default() };
        let changed_bits = self.run_sweep(Sweep::BackwardFixpoint(operators))?.any;
        self.assign_marks(&Assignment::from_gates(keep, [negate_alive]))?;
        Ok(changed_bits != 0)
    }

    /// Removes each alive state that needs an acceptance set to which no path of alive states connects it in
    /// `direction`. Returns whether it removed any. The bits above the alive one are left undefined.
    ///
    /// Once neither this, for any condition, nor [`Search::trim_acyclic`] removes a state, every accepted cycle is
    /// alive, and every strongly connected component at which the flow starts holds one (Emerson and Lei, 1986).
    pub fn prune_unaccepted(
        &mut self,
        bits: CycleBits,
        direction: Direction,
        condition: &AcceptanceCondition,
    ) -> Result<bool, Stop> {
        let (set_pending, sweep) = match direction {
            Direction::Forward => {
                (Some(Gate::copy(bits.alive_index + 1, bits.alive_index)), Sweep::PropagateAcceptance(bits, condition))
            }
            Direction::Backward => (None, Sweep::CollectAcceptance(bits, condition)),
        };
        self.assign_marks(&Assignment::from_gates(bits.alive_and_below(), set_pending))?;
        self.run_sweep(sweep)?;
        Ok(self.run_sweep(Sweep::Prune(bits, condition))?.changed)
    }

    /// Removes each alive state that enables a step whose entry in `is_forbidden` is true. The bits above the alive
    /// one must be clear.
    pub fn prune_enabling(&mut self, bits: CycleBits, is_forbidden: &[bool]) -> Result<(), Stop> {
        let step_sets = is_forbidden.iter().map(|&is_forbidden| is_forbidden.into()).collect();
        let condition = AcceptanceCondition { step_sets, strong: 1, ..AcceptanceCondition::default() };
        self.run_sweep(Sweep::Prune(bits, &condition)).map(drop)
    }

    /// Removes each alive state to which no path of alive states leads from `source`, which must be alive. The bits
    /// above the alive one are left undefined.
    pub fn prune_unreachable(&mut self, bits: CycleBits, source: &State) -> Result<(), Stop> {
        let condition = AcceptanceCondition { required: 1, ..AcceptanceCondition::default() };
        self.assign_marks(&Assignment::from_gates(bits.alive_and_below(), []))?;
        self.mark_state(source, bits.pending() | 1 << bits.payload_shift())?;
        self.run_sweep(Sweep::PropagateAcceptance(bits, &condition))?;
        self.run_sweep(Sweep::Prune(bits, &condition)).map(drop)
    }

    /// Whether any state is alive. The bits above the alive one are cleared.
    pub fn has_alive_state(&mut self, bits: CycleBits) -> Result<bool, Stop> {
        Ok(self.assign_marks(&Assignment::from_gates(bits.alive_and_below(), []))?.any & bits.alive() != 0)
    }
}
