//! Proves that a variable is unbounded, from a run that can be repeated for ever with a higher value each time.
//!
//! This is the test of Karp and Miller (1969), extended to rules that also test upper bounds or assign constants.

use fixedbitset::FixedBitSet;

use crate::model::{BinaryOp, Expr, Model, Node, Rule, RuleId, State, Statement, Target, VarId};

/// Follows a run from its latest anchor state.
///
/// The steps since the anchor can be repeated if no variable has decreased, and they use each variable that has
/// increased only in lower bounds and by adding constants.
pub struct PumpingDetector {
    /// For each rule, the variables that it uses in any other way.
    non_monotone_variables: Vec<Vec<usize>>,
    anchor: State,
    /// The non-monotone variables of the rules that have fired since `anchor`.
    constrained: FixedBitSet,
}

impl PumpingDetector {
    /// `None` unless the ranges of the variables of `model` stand for unbounded ones.
    pub fn new(model: &Model) -> Option<Self> {
        (model.has_unbounded_counters() && model.cutoffs().is_empty()).then(|| Self {
            non_monotone_variables: model.rules().iter().map(find_non_monotone_variables).collect(),
            anchor: model.initial_state(),
            constrained: FixedBitSet::with_capacity(model.variables().len()),
        })
    }

    /// Makes the reachable `state` the start of the run.
    pub fn set_anchor(&mut self, state: &State) {
        self.anchor.clone_from(state);
        self.constrained.clear();
    }

    /// Extends the run by a step of `rule` to `state`. Returns a variable that this proves unbounded.
    pub fn record_step(&mut self, rule: RuleId, state: &State) -> Option<VarId> {
        self.constrained.extend(self.non_monotone_variables[rule.index()].iter().copied());
        let mut increased = None;
        for (index, (before, after)) in self.anchor.iter().zip(state.iter()).enumerate() {
            if after < before || (after > before && self.constrained[index]) {
                return None;
            }
            increased = increased.or((after > before).then_some(VarId(index as u32)));
        }
        increased
    }
}

/// The indices of the variables that `rule` uses other than in `constant <= variable` and `variable += constant`.
fn find_non_monotone_variables(rule: &Rule) -> Vec<usize> {
    let is_lower_bound = |conjunct: &Expr| match conjunct.node() {
        Node::Binary(BinaryOp::Less | BinaryOp::LessOrEqual, bound, value) => {
            bound.as_const().is_some() && matches!(value.node(), Node::Var(_))
        }
        _ => false,
    };
    let is_increment = |statement: &Statement| match statement {
        Statement::Assign(Target::Var(variable), value) => {
            matches!(value.node(), Node::Binary(BinaryOp::Add, left, amount)
                if *left == variable.get() && amount.as_const().is_some())
        }
        _ => false,
    };
    let mut remainder = Rule::new("");
    remainder.guard.extend(rule.guard.iter().filter(|conjunct| !is_lower_bound(conjunct)).cloned());
    remainder.effect.extend(rule.effect.iter().filter(|statement| !is_increment(statement)).cloned());
    remainder.reads().union(&remainder.writes()).map(|variable| variable.index()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Interpreter, ModelBuilder, Step};

    #[test]
    fn only_a_repeatable_run_proves_growth() {
        let mut builder = ModelBuilder::new("counters");
        let gate = builder.variable("gate", 0..=i32::MAX, 1);
        let pile = builder.variable("pile", 0..=i32::MAX, 0);
        let add = builder.rule(Rule::new("add").when(gate.get().at_least(1)).then([pile.increase(1)]));
        let add_if_gate_low = builder.rule(Rule::new("gated").when(gate.get().below(2)).then([pile.increase(1)]));
        let add_if_pile_low = builder.rule(Rule::new("capped").when(pile.get().below(5)).then([pile.increase(1)]));
        let reset = builder.rule(Rule::new("reset").then([pile.set(0)]));
        let transfer = builder.rule(Rule::new("transfer").then([gate.increase(-1), pile.increase(2)]));
        builder.declare_unbounded_counters();
        let model = builder.build().unwrap();
        let find_unbounded = |rules: &[RuleId]| {
            let mut detector = PumpingDetector::new(&model).unwrap();
            let mut state = model.initial_state();
            rules.iter().find_map(|&rule| {
                state = Interpreter::new(&model).fire(&state, Step { rule, combination: 0 }).unwrap().unwrap();
                detector.record_step(rule, &state)
            })
        };
        assert_eq!(find_unbounded(&[add]), Some(pile));
        assert_eq!(find_unbounded(&[add_if_gate_low]), Some(pile));
        assert_eq!(find_unbounded(&[add_if_pile_low, add]), None);
        assert_eq!(find_unbounded(&[reset, add]), None);
        assert_eq!(find_unbounded(&[transfer]), None);
    }
}
