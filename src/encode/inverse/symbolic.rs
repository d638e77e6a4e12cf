//! Symbolic execution of one step: each path through its effect, with the new values in terms of the old state.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::encode::get_increment;
use crate::model::{BinaryOp, Expr, Local, Model, Node, Statement, Step, Target, VarId};

/// The most terms in an expression after substitution, which can double the size with each statement.
const MAX_TERMS: usize = 1024;
/// The most variables that a step may write. Inverting it takes quadratic time in their number.
const MAX_WRITES: usize = 512;

/// The value of a variable after a path.
#[derive(Clone)]
pub enum NewValue {
    /// Its old value plus this constant.
    Offset(i32),
    Computed(Expr),
}

impl NewValue {
    /// The new value of `variable` in terms of the old state.
    pub fn to_expr(&self, variable: VarId) -> Expr {
        match self {
            Self::Offset(0) => variable.get(),
            Self::Offset(offset) => variable.get() + *offset,
            Self::Computed(value) => value.clone(),
        }
    }
}

/// One path through a step. All expressions read the old state.
#[derive(Clone, Default)]
pub struct SymbolicPath {
    /// The guard's conjuncts, then the conditions of the branches taken.
    pub conditions: Vec<Expr>,
    /// The variables that are written.
    pub new_values: BTreeMap<VarId, NewValue>,
    locals: FxHashMap<Local, Expr>,
}

impl SymbolicPath {
    /// The constant that a condition equates `variable` with.
    pub fn find_required_value(&self, variable: VarId) -> Option<i32> {
        self.conditions.iter().find_map(|condition| match condition.node() {
            Node::Binary(BinaryOp::Equal, left, right) if *left.node() == Node::Var(variable) => right.as_const(),
            _ => None,
        })
    }

    /// `expr` at this point of the path, in terms of the old state. `None` if that is too large.
    fn substitute(&self, expr: &Expr) -> Option<Expr> {
        let result = expr.replace(&|part| match part.node() {
            Node::Var(variable) => self.new_values.get(variable).map(|value| value.to_expr(*variable)),
            Node::Local(local) => Some(self.locals.get(local).cloned().unwrap_or_else(|| 0.into())),
            _ => None,
        });
        let mut term_count = 0;
        result.visit(&mut |_| term_count += 1);
        (term_count <= MAX_TERMS).then_some(result)
    }

    fn assign(&mut self, variable: VarId, value: &Expr) -> Option<()> {
        let previous_offset = match self.new_values.get(&variable) {
            None => Some(0),
            Some(NewValue::Offset(offset)) => Some(i64::from(*offset)),
            Some(NewValue::Computed(_)) => None,
        };
        let new_value = match previous_offset.zip(get_increment(variable, value)) {
            Some((previous, amount)) => {
                NewValue::Offset(i32::try_from(previous + amount).ok().filter(|&offset| offset != i32::MIN)?)
            }
            None => NewValue::Computed(self.substitute(value)?),
        };
        self.new_values.insert(variable, new_value);
        Some(())
    }
}

/// The paths through `step` that end without a fault. `None` if there are more than `max_path_count`, or if the step
/// has a loop, or uses a computed index into an array that it writes.
pub fn execute_step(model: &Model, step: Step, max_path_count: usize) -> Option<Vec<SymbolicPath>> {
    let rule = model.rule(step.rule);
    let written = rule.writes();
    let mut reads_written_array = false;
    rule.visit_expressions(&mut |expr| {
        if let Node::Element(array, _) = expr.node() {
            reads_written_array |= written.range(array.first..VarId(array.first.0 + array.length)).next().is_some();
        }
    });
    if reads_written_array || written.len() > MAX_WRITES {
        return None;
    }
    let conditions = rule.enabled_with(step.combination).conjuncts().to_vec();
    let fix_choices = |expr: &Expr| rule.fix_choices(expr, step.combination);
    let executor = Executor { fix_choices: &fix_choices, max_path_count };
    executor.execute(&rule.effect, vec![SymbolicPath { conditions, ..SymbolicPath::default() }])
}

struct Executor<'a> {
    fix_choices: &'a dyn Fn(&Expr) -> Expr,
    max_path_count: usize,
}

impl Executor<'_> {
    fn execute(&self, statements: &[Statement], mut paths: Vec<SymbolicPath>) -> Option<Vec<SymbolicPath>> {
        for statement in statements {
            match statement {
                _ if paths.is_empty() => break,
                Statement::Assign(Target::Var(variable), value) => {
                    let value = (self.fix_choices)(value);
                    paths.iter_mut().try_for_each(|path| path.assign(*variable, &value))?;
                }
                Statement::Assign(Target::Local(local), value) => {
                    for path in &mut paths {
                        path.locals.insert(*local, path.substitute(&(self.fix_choices)(value))?);
                    }
                }
                Statement::If(condition, then, otherwise) => {
                    let condition = (self.fix_choices)(condition);
                    let skipped = self.execute(otherwise, restrict_paths(paths.clone(), &!condition.clone())?)?;
                    paths = self.execute(then, restrict_paths(paths, &condition)?)?;
                    paths.extend(skipped);
                    if paths.len() > self.max_path_count {
                        return None;
                    }
                }
                Statement::Fail(_) => paths.clear(),
                Statement::Assign(Target::Element(..), _) | Statement::Repeat(..) => return None,
            }
        }
        Some(paths)
    }
}

/// Those of `paths` on which `condition` may be true, with it added to their conditions.
fn restrict_paths(paths: Vec<SymbolicPath>, condition: &Expr) -> Option<Vec<SymbolicPath>> {
    let mut restricted = Vec::new();
    for mut path in paths {
        let condition = path.substitute(condition)?;
        if condition.as_const() != Some(0) {
            path.conditions.extend_from_slice(condition.conjuncts());
            restricted.push(path);
        }
    }
    Some(restricted)
}
