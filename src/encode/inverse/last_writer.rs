//! What a reachable state must satisfy if a variable that every step overwrites has some value.
//!
//! Such a variable, like the one that remembers the last event, tells which steps can have led to the state. Testing
//! their postconditions spares an inverse kernel the lookups of most unreachable predecessors.

use rustc_hash::FxHashMap;

use super::symbolic::{NewValue, SymbolicPath};
use crate::model::{Expr, Model, VarId};

/// A value that more paths write than this gets no condition, since that would cost more than the lookups.
const MAX_WRITERS: usize = 8;

/// For a variable and a value, a condition that is true in each reachable state where the variable has the value.
pub type ValueConditions = FxHashMap<(VarId, i32), Expr>;

/// `paths` must be all paths of all steps of `model`.
pub fn find_value_conditions(model: &Model, paths: &[&SymbolicPath]) -> ValueConditions {
    let mut conditions = ValueConditions::default();
    for &variable in paths.first().into_iter().flat_map(|path| path.new_values.keys()) {
        let get_constant = |path: &&SymbolicPath| path.new_values.get(&variable)?.to_expr(variable).as_const();
        let Some(values) = paths.iter().map(get_constant).collect::<Option<Vec<_>>>() else { continue };
        let mut writers = FxHashMap::<i32, Vec<&SymbolicPath>>::default();
        values.into_iter().zip(paths).for_each(|(value, &path)| writers.entry(value).or_default().push(path));
        // No step leads to the initial state.
        writers.retain(|&value, paths| value != model.variable(variable).initial && paths.len() <= MAX_WRITERS);
        for (value, paths) in writers {
            conditions
                .insert((variable, value), Expr::any(paths.into_iter().map(|path| build_postcondition(model, path))));
        }
    }
    conditions
}

/// A condition that is true after `path`.
fn build_postcondition(model: &Model, path: &SymbolicPath) -> Expr {
    Expr::all(path.new_values.iter().filter_map(|(&variable, new_value)| match new_value {
        NewValue::Offset(1..) => Some(variable.get().above(*model.variable(variable).range.start())),
        NewValue::Offset(_) => None,
        NewValue::Computed(value) => Some(variable.get().equals(value.as_const()?)),
    }))
}
