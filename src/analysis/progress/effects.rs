//! Upper bounds on how much each step changes each variable.

use rustc_hash::FxHashMap;

use crate::encode::{get_increment, get_lower_bound};
use crate::model::{BinaryOp, Expr, Model, Node, Rule, Statement, Step, Target, VarId};

/// What is known statically about one step.
pub struct StepEffect {
    /// The step's guard, with its choices substituted.
    pub guard: Expr,
    /// Sorted pairs of a variable and a nonzero upper bound on its change. No other variable increases.
    pub max_changes: Vec<(VarId, i64)>,
    /// Variables of which none increases and at least one decreases, as at an inclusive join. May be empty.
    pub decreases_one_of: Vec<VarId>,
}

impl StepEffect {
    /// The effect of each of [`Model::steps`], or `None` for a step whose guard is never true.
    pub fn compute_all(model: &Model) -> Vec<Option<Self>> {
        model.steps().map(|step| Self::compute(model, step)).collect()
    }

    fn compute(model: &Model, step: Step) -> Option<Self> {
        let rule = model.rule(step.rule);
        let guard = rule.enabled_with(step.combination);
        if guard.conjuncts().iter().any(|conjunct| conjunct.as_const() == Some(0)) {
            return None;
        }
        let guard_minimums = guard.conjuncts().iter().filter_map(get_minimum).collect();
        let mut bounds =
            ChangeBounds { model, rule, step, guard_minimums, max_changes: FxHashMap::default(), write_count: 0 };
        bounds.add_statements(&rule.effect, Execution::Once);
        let decreases_one_of =
            guard.conjuncts().iter().find_map(|conjunct| bounds.find_decreased_set(conjunct)).unwrap_or_default();
        let mut max_changes: Vec<_> = bounds.max_changes.into_iter().filter(|&(_, change)| change != 0).collect();
        max_changes.sort_unstable();
        Some(Self { guard, max_changes, decreases_one_of })
    }

    /// The variables that the step may increase.
    pub fn iter_increased(&self) -> impl Iterator<Item = VarId> {
        self.max_changes.iter().filter(|&&(_, change)| change > 0).map(|&(variable, _)| variable)
    }

    /// Sets of variables. In each, the step increases none and decreases at least one.
    pub fn iter_decreased_sets(&self) -> impl Iterator<Item = &[VarId]> {
        let decreased = self.max_changes.iter().filter(|&&(_, change)| change < 0);
        let singletons = decreased.map(|(variable, _)| std::slice::from_ref(variable));
        singletons.chain(Some(&self.decreases_one_of[..]).filter(|set| !set.is_empty()))
    }
}

/// How often a statement runs in one step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Execution {
    Once,
    AtMostOnce,
    Repeatedly,
}

/// An abstract interpretation of one step's statements.
struct ChangeBounds<'a> {
    model: &'a Model,
    rule: &'a Rule,
    step: Step,
    /// The lower bounds that the guard puts on values before the step.
    guard_minimums: FxHashMap<VarId, i64>,
    max_changes: FxHashMap<VarId, i64>,
    write_count: usize,
}

impl ChangeBounds<'_> {
    fn add_statements(&mut self, statements: &[Statement], execution: Execution) {
        for statement in statements {
            match statement {
                Statement::Assign(Target::Var(variable), value) => {
                    self.add_assignment(*variable, &self.rule.fix_choices(value, self.step.combination), execution);
                }
                Statement::Assign(Target::Element(array, _), _) => {
                    array.elements().for_each(|element| self.add_write(element, None, Execution::AtMostOnce));
                }
                Statement::If(condition, then, otherwise) => {
                    match self.rule.fix_choices(condition, self.step.combination).as_const() {
                        Some(0) => self.add_statements(otherwise, execution),
                        Some(_) => self.add_statements(then, execution),
                        None => {
                            self.add_statements(then, execution.max(Execution::AtMostOnce));
                            self.add_statements(otherwise, execution.max(Execution::AtMostOnce));
                        }
                    }
                }
                Statement::Repeat(_, _, body) => self.add_statements(body, Execution::Repeatedly),
                Statement::Assign(Target::Local(_), _) | Statement::Fail(_) => {}
            }
        }
    }

    fn add_assignment(&mut self, variable: VarId, value: &Expr, execution: Execution) {
        let change = match (get_increment(variable, value), execution) {
            (Some(amount), Execution::Once) => amount,
            (Some(amount), Execution::AtMostOnce) => amount.max(0),
            (Some(..=0), Execution::Repeatedly) => 0,
            _ => return self.add_write(variable, value.as_const(), execution),
        };
        self.write_count += 1;
        *self.max_changes.entry(variable).or_default() += change;
    }

    /// Records that `variable` is assigned `constant`, or with `None`, any value in its range.
    fn add_write(&mut self, variable: VarId, constant: Option<i32>, execution: Execution) {
        let range = &self.model.variable(variable).range;
        let old_minimum = self.guard_minimums.get(&variable).copied().unwrap_or(i64::MIN).max((*range.start()).into());
        let change = i64::from(constant.unwrap_or(*range.end())) - old_minimum;
        let max_change = self.max_changes.entry(variable).or_default();
        *max_change = if execution == Execution::Once { change } else { change.max(*max_change) };
        self.write_count += 1;
    }

    /// The variables of a `conjunct` of the form `a > 0 || b > 0 || ...`, if the step does nothing to each but
    /// `if a > 0 { a -= 1 }`.
    fn find_decreased_set(&self, conjunct: &Expr) -> Option<Vec<VarId>> {
        let Node::Any(disjuncts) = conjunct.node() else { return None };
        if disjuncts.len() > self.write_count {
            return None;
        }
        let mut write_counts = FxHashMap::<VarId, usize>::default();
        self.rule.visit_statements(&mut |statement| match statement {
            Statement::Assign(Target::Var(variable), _) => *write_counts.entry(*variable).or_default() += 1,
            Statement::Assign(Target::Element(array, _), _) => {
                array.elements().for_each(|element| *write_counts.entry(element).or_default() += 1);
            }
            _ => {}
        });
        let decrements: FxHashMap<_, _> = self.rule.effect.iter().filter_map(as_conditional_decrement).collect();
        let get_variable = |disjunct| decrements.get(disjunct).copied().filter(|variable| write_counts[variable] == 1);
        disjuncts.iter().map(get_variable).collect()
    }
}

/// The condition and the variable of `if variable > constant { variable -= amount }`.
fn as_conditional_decrement(statement: &Statement) -> Option<(&Expr, VarId)> {
    let Statement::If(condition, then, _) = statement else { return None };
    let [Statement::Assign(Target::Var(variable), value)] = &then[..] else { return None };
    (get_lower_bound(condition)?.0 == *variable && get_increment(*variable, value)? < 0)
        .then_some((condition, *variable))
}

/// The variable that `conjunct` bounds from below, and the bound.
fn get_minimum(conjunct: &Expr) -> Option<(VarId, i64)> {
    if let Node::Binary(BinaryOp::Equal, left, right) = conjunct.node()
        && let (Node::Var(variable), Some(value)) = (left.node(), right.as_const())
    {
        return Some((*variable, value.into()));
    }
    get_lower_bound(conjunct)
}
