//! Compiles a plan into assignments and fixpoints on the bits of the marks.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{Operand, Operator, Plan, Until};
use crate::engine::{BackwardOperators, CycleBits, Gate};
use crate::model::Expr;

/// Operands that take at most this many bits are evaluated in parallel. Larger ones leave that to their own operands.
const MAX_LANE_WIDTH: u8 = 3;

const XOR: u8 = Gate::LEFT ^ Gate::RIGHT;
const NOR: u8 = Gate::NOT_LEFT & !Gate::RIGHT;

/// What the search has established about conditions.
#[derive(Default)]
pub struct Conditions {
    /// The index of each condition among the search's probes.
    pub probes: FxHashMap<Expr, usize>,
    /// Those that a certificate shows to be reachable from every state.
    pub always_reachable: FxHashSet<Expr>,
}

/// What follows the assignments of a stage.
#[derive(Clone, Default)]
pub struct Propagation {
    pub operators: BackwardOperators,
    /// The bits to set in all states if some state has them.
    pub broadcast: u32,
    /// A backward elimination of the states that lead to no fair cycle, and a condition that is true in all alive ones.
    pub fair_cycles: Option<(CycleBits, Expr)>,
}

impl Propagation {
    /// The work of both. Only a plan that has the marks to itself looks for fair cycles.
    pub fn merge(self, other: Self) -> Self {
        Self {
            operators: self.operators.merge(other.operators),
            broadcast: self.broadcast | other.broadcast,
            fair_cycles: self.fair_cycles.or(other.fair_cycles),
        }
    }
}

/// One assignment, and perhaps a propagation after it.
#[derive(Default)]
pub struct Stage {
    pub probes: Vec<(usize, u8)>,
    pub gates: Vec<Gate>,
    pub propagation: Option<Propagation>,
    /// The bits that the assignment reads or writes.
    accessed_bits: u32,
}

/// The stages that evaluate `plan` in the bits from `base` up.
pub fn compile_plan(plan: &Plan, conditions: &Conditions, base: u8) -> VecDeque<Stage> {
    let spare_bits = base + plan.spare_bits.start..base + plan.spare_bits.end;
    let compiler = Compiler { plan, conditions, base, spare_bits, stages: VecDeque::new(), stage: Stage::default() };
    compiler.compile_root(Operand { negated: false, ..plan.root }, base)
}

/// Uses the low bits of a plan's window as a stack.
struct Compiler<'a> {
    plan: &'a Plan<'a>,
    conditions: &'a Conditions,
    base: u8,
    /// Bits for the lanes in which operands are evaluated in parallel.
    spare_bits: Range<u8>,
    stages: VecDeque<Stage>,
    stage: Stage,
}

impl Compiler<'_> {
    fn compile_root(mut self, operand: Operand, bit: u8) -> VecDeque<Stage> {
        self.compile_operand(operand, bit);
        self.finish_stage(None);
        self.stages
    }

    /// Leaves `operand` in `bit`, and uses only the bits from there up.
    fn compile_operand(&mut self, operand: Operand, bit: u8) {
        let node = &self.plan.nodes[operand.node];
        match &node.operator {
            Operator::Condition(condition) => self.load_condition(condition, bit),
            Operator::All(operands) => self.compile_conjunction(operands, bit),
            Operator::Next(inner) => {
                self.compile_operand(*inner, bit);
                self.add_gate(Gate::set(bit + 1, false));
                self.propagate(BackwardOperators { exists_next: 1 << bit, ..BackwardOperators::default() });
                self.add_gate(Gate::copy(bit, bit + 1));
            }
            Operator::Until(until) if self.plan.is_eventually(*until) => {
                self.compile_eventually(operand.node, *until, bit)
            }
            Operator::Until(until) => self.compile_until(*until, node.cycle_pin, bit),
        }
        if let Some(pin) = node.pin.filter(|&pin| pin > 0) {
            self.add_gate(Gate::copy(self.base + pin, bit));
        }
        if operand.negated {
            self.add_gate(Gate::negate(bit));
        }
    }

    fn compile_conjunction(&mut self, operands: &[Operand], bit: u8) {
        let mut operands = operands.to_vec();
        operands.sort_by_key(|operand| std::cmp::Reverse(self.get_register_count(*operand)));
        let mut compiled_count = 0;
        while let Some(&operand) = operands.get(compiled_count) {
            let width = self.get_register_count(operand);
            let lane_count = (self.spare_bits.len() / usize::from(width)).min(operands.len() - compiled_count);
            let result_bits = if width <= MAX_LANE_WIDTH && lane_count > 1 {
                self.compile_in_lanes(&operands[compiled_count..][..lane_count], width)
            } else {
                let result_bit = bit + u8::from(compiled_count > 0);
                self.compile_operand(operand, result_bit);
                vec![result_bit]
            };
            for right in result_bits {
                if right != bit {
                    let left = if compiled_count == 0 { right } else { bit };
                    self.add_gate(Gate { output: bit, left, right, table: Gate::AND });
                }
                compiled_count += 1;
            }
        }
    }

    /// Evaluates each of `operands` in `width` spare bits of its own, with shared propagations. Returns their bits.
    fn compile_in_lanes(&mut self, operands: &[Operand], width: u8) -> Vec<u8> {
        self.finish_stage(None);
        let bits: Vec<_> = self.spare_bits.clone().step_by(width.into()).take(operands.len()).collect();
        let new_lane = || Self { spare_bits: 0..0, stages: VecDeque::new(), stage: Stage::default(), ..*self };
        let mut lanes: Vec<_> =
            operands.iter().zip(&bits).map(|(&operand, &bit)| new_lane().compile_root(operand, bit)).collect();
        while lanes.iter().any(|lane| !lane.is_empty()) {
            let is_blocked = |lane: &VecDeque<Stage>| lane.front().is_none_or(|stage| stage.propagation.is_some());
            let are_all_blocked = lanes.iter().all(is_blocked);
            let mut propagation = None;
            for stage in
                lanes.iter_mut().filter(|lane| are_all_blocked || !is_blocked(lane)).filter_map(VecDeque::pop_front)
            {
                self.stage.probes.extend(stage.probes);
                self.stage.gates.extend(stage.gates);
                propagation = propagation.into_iter().chain(stage.propagation).reduce(Propagation::merge);
            }
            self.finish_stage(propagation);
        }
        bits
    }

    /// Compiles `EF goal`, which is the node at `node_index`.
    fn compile_eventually(&mut self, node_index: usize, until: Until, bit: u8) {
        let condition = self.plan.as_condition(until.goal);
        let is_always_true = condition.is_some_and(|condition| self.conditions.always_reachable.contains(&condition));
        if !is_always_true || self.plan.nodes[until.goal.node].pin.is_some() {
            self.compile_operand(until.goal, bit);
        }
        if is_always_true {
            self.add_gate(Gate::set(bit, true));
        } else if self.plan.nodes[node_index].is_outermost {
            // It is read only in the initial state, which leads to every state.
            self.finish_stage(Some(Propagation { broadcast: 1 << bit, ..Propagation::default() }));
        } else {
            self.add_gate(Gate::set(bit + 1, true));
            self.propagate(BackwardOperators {
                exists_until: 1 << bit,
                exists_eventually: 1 << bit,
                ..Default::default()
            });
        }
    }

    fn compile_until(&mut self, until: Until, cycle_pin: Option<u8>, bit: u8) {
        let is_hold_first = self.get_register_count(until.hold) > self.get_register_count(until.goal);
        let (mut goal, mut hold) = if is_hold_first { (bit + 1, bit) } else { (bit, bit + 1) };
        self.compile_operand(if is_hold_first { until.hold } else { until.goal }, bit);
        self.compile_operand(if is_hold_first { until.goal } else { until.hold }, bit + 1);
        if until.is_inclusive {
            self.add_gate(Gate { output: goal, left: goal, right: hold, table: Gate::AND });
        }
        let is_dualized = until.is_weak && self.plan.cycle_bits.is_none();
        if is_dualized {
            // E[hold W goal] = !A[!goal U (!hold && !goal)]
            self.add_gate(Gate { output: hold, left: hold, right: goal, table: NOR });
            self.add_gate(Gate::negate(goal));
            (goal, hold) = (hold, goal);
        } else if let Some(bits) = self.plan.cycle_bits.filter(|_| until.is_weak) {
            // E[hold W goal] = E[hold U (goal || alive)], where alive states lead to a fair cycle or have no successor.
            self.add_gate(Gate::copy(bits.alive_index, hold));
            let invariant = self.plan.as_condition(until.hold).unwrap_or_else(|| true.into());
            self.finish_stage(Some(Propagation { fair_cycles: Some((bits, invariant)), ..Propagation::default() }));
            cycle_pin.into_iter().for_each(|pin| self.add_gate(Gate::copy(pin, bits.alive_index)));
            self.add_gate(Gate { output: goal, left: goal, right: bits.alive_index, table: Gate::OR });
        }
        if goal > hold {
            for output in [goal, hold, goal] {
                self.add_gate(Gate { output, left: goal, right: hold, table: XOR });
            }
        }
        if is_dualized {
            self.propagate(BackwardOperators { all_until: 1 << bit, ..BackwardOperators::default() });
            self.add_gate(Gate::negate(bit));
        } else {
            self.add_gate(Gate { output: bit + 1, left: bit, right: bit + 1, table: Gate::OR });
            let exists_eventually = u32::from(self.plan.is_always_true(until.hold)) << bit;
            self.propagate(BackwardOperators { exists_until: 1 << bit, exists_eventually, ..Default::default() });
        }
    }

    fn get_register_count(&self, operand: Operand) -> u8 {
        self.plan.nodes[operand.node].register_count
    }

    fn load_condition(&mut self, condition: &Expr, bit: u8) {
        if let Some(value) = condition.as_const() {
            return self.add_gate(Gate::set(bit, value != 0));
        }
        // An assignment evaluates its probes before its gates.
        if self.stage.accessed_bits >> bit & 1 == 1 {
            self.finish_stage(None);
        }
        self.stage.probes.push((self.conditions.probes[condition], bit));
        self.stage.accessed_bits |= 1 << bit;
    }

    fn add_gate(&mut self, gate: Gate) {
        self.stage.gates.push(gate);
        self.stage.accessed_bits |= 1 << gate.output | 1 << gate.left | 1 << gate.right;
    }

    fn propagate(&mut self, operators: BackwardOperators) {
        self.finish_stage(Some(Propagation { operators, ..Propagation::default() }));
    }

    fn finish_stage(&mut self, propagation: Option<Propagation>) {
        self.stages.push_back(Stage { propagation, ..std::mem::take(&mut self.stage) });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::ctl::plan::Approximation;
    use crate::analysis::events::Events;
    use crate::model::ModelBuilder;
    use crate::property::{Atom, Formula};

    #[test]
    fn the_operands_of_a_wide_conjunction_share_their_propagations() {
        let mut builder = ModelBuilder::new("counter");
        let counter = builder.variable("counter", 0..=99, 0);
        let build_operand = |value: i32| {
            let goal = Formula::Atom(Atom::State(counter.get().equals(value)), String::new());
            Formula::SomePath(Formula::Eventually(goal.into()).into())
        };
        let formula = Formula::And((0..40).map(build_operand).collect());
        let events = Events::new(&builder.build().unwrap(), [&formula]).unwrap();
        let approximation = Approximation { cutoff: &false.into(), is_upper_bound: false };
        let plan = Plan::new(&formula, &events, approximation, false).unwrap();
        let conditions =
            Conditions { probes: plan.iter_conditions().cloned().zip(0..).collect(), ..Default::default() };
        let stages = compile_plan(&plan, &conditions, 0);
        assert_eq!(stages.iter().filter(|stage| stage.propagation.is_some()).count(), 4);
    }
}
