//! A kernel whose successors are the predecessors of another kernel's, on the same layout.
//!
//! A step that adds constants to counters has one inverse. A step that overwrites a variable has one for each value
//! that the variable may have had. Inverse steps also yield unreachable states, which a lookup rules out.

mod last_writer;
mod symbolic;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::last_writer::{ValueConditions, find_value_conditions};
use self::symbolic::{NewValue, SymbolicPath, execute_step};
use super::layout::{Encoding, Field};
use super::lower::Lowering;
use super::{Kernel, Layout, Routine, SleepSets, System, Test};
use crate::model::{BinaryOp, Expr, Model, Node, Statement, VarId};

/// The most inverse steps of one step.
const MAX_INVERSES_PER_STEP: usize = 64;
/// The most inverse steps for each step on average. Each costs lookups, so with more, forward passes are faster.
const MAX_MEAN_INVERSES: usize = 6;
/// The most values that are tried for one overwritten variable.
const MAX_DOMAIN_SIZE: u32 = 256;

impl Kernel {
    /// The inverse of this kernel, which was lowered from `system`. `None` if a step cannot be inverted cheaply, or if
    /// the search does not take exactly the model's steps.
    ///
    /// The result ignores cutoffs, and an inverse step that has a fault yields no predecessor.
    pub fn invert(&self, system: &System) -> Option<Self> {
        let model = system.model();
        if self.is_product() || !self.persistent_sets.is_empty() || model.canonicaliser().is_some() {
            return None;
        }
        let max_step_count = MAX_MEAN_INVERSES * system.steps().len();
        let mut paths_by_step = Vec::new();
        let mut path_count = 0;
        for (index, &step) in system.steps().iter().enumerate().filter(|&(index, _)| self.steps[index].is_some()) {
            let paths = execute_step(model, step, MAX_INVERSES_PER_STEP)?;
            path_count = Some(path_count + paths.len()).filter(|&count| count <= max_step_count)?;
            paths_by_step.push((index, paths));
        }
        let all_paths: Vec<_> = paths_by_step.iter().flat_map(|(_, paths)| paths).collect();
        let inverter = Inverter::new(model, &self.layout, find_value_conditions(model, &all_paths));
        let mut steps = Vec::new();
        let mut forward_steps = Vec::new();
        for (index, paths) in paths_by_step {
            let mut inverses = Vec::new();
            for path in paths {
                inverter.enumerate_old_values(&path, &mut BTreeMap::new(), &mut inverses)?;
            }
            steps.extend(inverses.into_iter().filter(Option::is_some));
            forward_steps.resize(steps.len(), index);
            if steps.len() > max_step_count {
                return None;
            }
        }
        Some(Self {
            layout: self.layout.clone(),
            initial: self.initial.clone(),
            steps,
            persistent_sets: Vec::new(),
            sleep_sets: SleepSets::for_inverse(system, &forward_steps),
            idle: None,
            automaton_edges: Vec::new(),
            probes: Vec::new(),
            is_final: None,
            cutoff: None,
            canonical: None,
            canonical_search: None,
            tables: self.tables.clone(),
        })
    }
}

/// The values that overwritten variables had before a step.
type OldValues = BTreeMap<VarId, i32>;

struct Inverter<'a> {
    model: &'a Model,
    layout: &'a Layout,
    /// The flags that share each field, by its word and shift.
    groups: FxHashMap<(u32, u32), Vec<VarId>>,
    /// The highest code of each field, by its word and shift.
    max_codes: FxHashMap<(u32, u32), u32>,
    value_conditions: ValueConditions,
}

impl<'a> Inverter<'a> {
    fn new(model: &'a Model, layout: &'a Layout, value_conditions: ValueConditions) -> Self {
        let mut groups = FxHashMap::<_, Vec<_>>::default();
        for (variable, encoding) in layout.encodings() {
            if let Encoding::Member(field, _) = encoding {
                groups.entry((field.word, field.shift)).or_default().push(variable);
            }
        }
        let fields =
            layout.encodings().map(|(variable, _)| layout.field(variable)).filter(|field| field.domain.max_code > 0);
        let max_codes = fields.map(|field| ((field.word, field.shift), field.domain.max_code)).collect();
        Self { model, layout, groups, max_codes, value_conditions }
    }

    /// Whether the old value of `variable` is its new value less a constant, in a field that has room for an interval.
    fn is_subtracted(&self, variable: VarId, new_value: &NewValue) -> bool {
        matches!(new_value, NewValue::Offset(_))
            && match self.layout.encoding(variable) {
                Encoding::Plain(field) => field.domain.wraps_in.is_none(),
                Encoding::Member(..) => false,
                Encoding::Derived(_) => true,
            }
    }

    /// The values that `variable` can have in a packed state and that `path` does not rule out at once.
    fn list_domain(&self, variable: VarId, path: &SymbolicPath) -> Option<Vec<i32>> {
        let mut values = match (path.find_required_value(variable), self.layout.encoding(variable)) {
            (_, Encoding::Derived(_)) => return None,
            (Some(value), _) => vec![value],
            (None, Encoding::Member(..)) => vec![0, 1],
            (None, Encoding::Plain(Field { domain, .. })) if domain.max_code < MAX_DOMAIN_SIZE => {
                (0..=domain.max_code).map(|code| domain.value(code)).collect()
            }
            (None, Encoding::Plain(_)) => return None,
        };
        values.retain(|&value| self.is_representable(variable, value));
        Some(values)
    }

    fn is_representable(&self, variable: VarId, value: i32) -> bool {
        self.model.variable(variable).range.contains(&value)
            && self.layout.fits(variable, value)
            && (matches!(value, 0 | 1) || !matches!(self.layout.encoding(variable), Encoding::Member(..)))
    }

    /// Appends to `inverses` one routine for each way to complete `old_values`. `None` if there are too many.
    fn enumerate_old_values(
        &self,
        path: &SymbolicPath,
        old_values: &mut OldValues,
        inverses: &mut Vec<Option<Routine>>,
    ) -> Option<()> {
        let mut written = path
            .new_values
            .iter()
            .skip_while(|(variable, _)| old_values.last_key_value().is_some_and(|(last, _)| *variable <= last));
        let Some((&variable, new_value)) = written.find(|&(&variable, value)| !self.is_subtracted(variable, value))
        else {
            inverses.push(self.lower_inverse(path, old_values));
            return (inverses.len() <= MAX_INVERSES_PER_STEP).then_some(());
        };
        let mut is_feasible = false;
        for value in self.list_domain(variable, path)? {
            old_values.insert(variable, value);
            let fold = |expr: &Expr| substitute_constants(expr, old_values).as_const();
            if path.conditions.iter().all(|condition| fold(condition) != Some(0))
                && fold(&new_value.to_expr(variable)).is_none_or(|value| self.is_representable(variable, value))
            {
                is_feasible = true;
                self.enumerate_old_values(path, old_values, inverses)?;
            }
        }
        old_values.remove(&variable);
        // A dead end counts against the limit too, which bounds the time.
        inverses.extend((!is_feasible).then_some(None));
        (inverses.len() <= MAX_INVERSES_PER_STEP).then_some(())
    }

    /// The routine that undoes `path` to `old_values`, or `None` if it could never pass.
    fn lower_inverse(&self, path: &SymbolicPath, old_values: &OldValues) -> Option<Routine> {
        let mut guard = Vec::new();
        let mut computed_guard = Vec::new();
        let mut effect: Vec<Statement> = Vec::new();
        let to_new_state = |expr: &Expr| express_in_new_state(expr, path, old_values);
        for (&variable, new_value) in &path.new_values {
            match (old_values.get(&variable), new_value) {
                (None, &NewValue::Offset(offset)) => {
                    guard.extend(self.build_range_guard(variable, offset));
                    effect.push(variable.increase(offset.checked_neg()?));
                }
                (old_value, _) => {
                    let value = to_new_state(&new_value.to_expr(variable));
                    let conjuncts = if value.as_const().is_some() { &mut guard } else { &mut computed_guard };
                    conjuncts.push(variable.get().equals(value));
                    effect.push(variable.set(*old_value?));
                }
            }
        }
        guard.extend(self.build_exclusion_guard(old_values)?);
        guard.extend(path.conditions.iter().map(to_new_state));
        let implied = old_values.iter().filter_map(|(&variable, &value)| self.value_conditions.get(&(variable, value)));
        guard.extend(implied.map(to_new_state));
        guard.append(&mut computed_guard);
        let mut routine = Lowering::new(self.model, self.layout).lower_rule(&guard, &effect)?;
        routine.tests = merge_tests(routine.tests, &self.max_codes)?;
        Some(routine)
    }

    /// The conjuncts under which `variable - offset` is in its range and fits its field.
    fn build_range_guard(&self, variable: VarId, offset: i32) -> Option<Expr> {
        let range = &self.model.variable(variable).range;
        let (low, high) = match self.layout.encoding(variable) {
            Encoding::Plain(Field { domain, .. }) => {
                (domain.base.max(*range.start()), domain.value(domain.max_code).min(*range.end()))
            }
            _ => (*range.start(), *range.end()),
        };
        match offset {
            0 => None,
            1.. => Some(low.checked_add(offset).map_or(false.into(), |low| variable.get().at_least(low))),
            _ => Some(high.checked_add(offset).map_or(false.into(), |high| variable.get().at_most(high))),
        }
    }

    /// The conjuncts under which at most one flag of each group is set in the old state. `None` if there are none.
    fn build_exclusion_guard(&self, old_values: &OldValues) -> Option<Vec<Expr>> {
        let mut guard = Vec::new();
        for (&variable, _) in old_values.iter().filter(|&(_, &value)| value == 1) {
            let Encoding::Member(field, _) = self.layout.encoding(variable) else { continue };
            for &other in self.groups[&(field.word, field.shift)].iter().filter(|&&other| other != variable) {
                match old_values.get(&other) {
                    None => guard.push(other.get().equals(0)),
                    Some(0) => {}
                    Some(_) => return None,
                }
            }
        }
        Some(guard)
    }
}

fn substitute_constants(expr: &Expr, values: &OldValues) -> Expr {
    expr.replace(&|part| match part.node() {
        Node::Var(variable) => values.get(variable).map(|&value| value.into()),
        _ => None,
    })
}

/// `expr`, which reads the state before `path`, in terms of the state after it.
fn express_in_new_state(expr: &Expr, path: &SymbolicPath, old_values: &OldValues) -> Expr {
    let get_offset = |part: &Expr| match part.node() {
        Node::Var(variable) if !old_values.contains_key(variable) => match path.new_values.get(variable)? {
            NewValue::Offset(offset) => Some(*offset),
            NewValue::Computed(_) => None,
        },
        _ => None,
    };
    // A comparison with a constant keeps its form, so that it can still become a test.
    let shift_limit = |limit: &Expr, operand: &Expr| limit.as_const()?.checked_add(get_offset(operand)?);
    expr.replace(&|part| match part.node() {
        Node::Binary(op, left, right) if op.is_comparison() => shift_limit(left, right)
            .map(|limit| Expr::binary(*op, limit, right.clone()))
            .or_else(|| shift_limit(right, left).map(|limit| Expr::binary(*op, left.clone(), limit))),
        Node::Var(variable) => match old_values.get(variable) {
            Some(&value) => Some(value.into()),
            None => get_offset(part).map(|offset| Expr::binary(BinaryOp::Subtract, part.clone(), offset)),
        },
        _ => None,
    })
}

/// `tests`, with those of one field merged where they pass one interval of codes. `None` if no code passes.
fn merge_tests(mut tests: Vec<Test>, max_codes: &FxHashMap<(u32, u32), u32>) -> Option<Vec<Test>> {
    tests.sort_unstable();
    let mut merged = Vec::new();
    for field_tests in
        tests.chunk_by(|left, right| (left.word, left.shift, left.width) == (right.word, right.shift, right.width))
    {
        let first = field_tests[0];
        let max_code =
            max_codes.get(&(first.word, first.shift)).filter(|&&code| first.width > 0 && code < MAX_DOMAIN_SIZE);
        let Some(&max_code) = max_code else {
            merged.extend(field_tests);
            continue;
        };
        let passes = |code: &u32| field_tests.iter().all(|test| (test.low..=test.high).contains(code) != test.negated);
        let codes: Vec<_> = (0..=max_code).filter(passes).collect();
        let (&low, &high) = codes.first().zip(codes.last())?;
        if codes.len() == (high - low + 1) as usize {
            merged.extend((low > 0 || high < max_code).then_some(Test { low, high, negated: false, ..first }));
        } else {
            merged.extend(field_tests);
        }
    }
    Some(merged)
}
