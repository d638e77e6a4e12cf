//! Executes a rule symbolically, which turns its branches into selections and unrolls its loops.

mod arithmetic;
mod fields;
mod hoisting;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::interval::Interval;
use super::layout::{Encoding, Field};
use super::program::{ProgramBuilder, prune};
use super::{Layout, Op, Routine, Test, Value};
use crate::model::{Array, BinaryOp, Expr, Local, Model, Node, Statement, Target, VarId};

/// The symbolic state of one rule. `path` arguments are 1 where the current code runs, else 0.
pub(super) struct Lowering<'a> {
    model: &'a Model,
    layout: &'a Layout,
    code: ProgramBuilder,
    options: Vec<i32>,
    locals: FxHashMap<Local, Value>,
    /// The field behind each value that was read straight from the source state.
    sources: FxHashMap<Value, Field>,
    /// Values that were assigned and are not yet in `words`.
    pending: BTreeMap<VarId, Value>,
    /// The words that differ from the source state's.
    words: BTreeMap<u32, Value>,
    /// The arrays that have changed in `words`.
    rewritten: Vec<Array>,
    tests: Vec<Test>,
    fault_or_overflow: Value,
}

impl<'a> Lowering<'a> {
    pub fn new(model: &'a Model, layout: &'a Layout) -> Self {
        let mut code = ProgramBuilder::default();
        Self {
            model,
            layout,
            fault_or_overflow: code.constant(0),
            code,
            options: Vec::new(),
            locals: FxHashMap::default(),
            sources: FxHashMap::default(),
            pending: BTreeMap::new(),
            words: BTreeMap::new(),
            rewritten: Vec::new(),
            tests: Vec::new(),
        }
    }

    pub fn with_options(self, options: Vec<i32>) -> Self {
        Self { options, ..self }
    }

    /// The routine for a guarded effect, or `None` if the guard is never true.
    pub fn lower_rule(mut self, guard: &[Expr], effect: &[Statement]) -> Option<Routine> {
        let mut enabled = self.code.constant(1);
        for conjunct in guard.iter().flat_map(Expr::conjuncts) {
            let value = self.lower_expression(conjunct, enabled);
            let mut holds = self.code.truth(value);
            // Tests run first, so a conjunct that follows a possible fault must stay behind it.
            if self.code.as_const(self.fault_or_overflow) == Some(0) {
                holds = self.hoist_test(holds);
            }
            enabled = self.code.and(enabled, holds);
        }
        let passes = self.code.or(enabled, self.fault_or_overflow);
        if self.code.as_const(passes) == Some(0) {
            return None;
        }
        let always = self.code.constant(1);
        self.lower_statements(effect, always);
        Some(self.finish(passes, None))
    }

    pub fn lower_measure(mut self, expr: &Expr) -> Option<Routine> {
        let always = self.code.constant(1);
        let value = self.lower_expression(expr, always);
        Some(self.finish(always, Some(value)))
    }

    fn finish(mut self, mut passes: Value, mut measure: Option<Value>) -> Routine {
        let patches = self.store_pending();
        let mut fault_or_overflow = self.fault_or_overflow;
        let mut words = Vec::from_iter(self.words);
        let outputs = words.iter_mut().map(|(_, value)| value).chain(&mut measure);
        let program =
            prune(&self.code.finish(), &mut outputs.chain([&mut passes, &mut fault_or_overflow]).collect::<Vec<_>>());
        Routine { tests: self.tests, program, passes, fault_or_overflow, words, patches, measure }
    }

    fn report_fault(&mut self, condition: Value, path: Value) {
        let is_selected = self.code.and(condition, path);
        self.fault_or_overflow = self.code.or(self.fault_or_overflow, is_selected);
    }

    fn lower_statements(&mut self, statements: &[Statement], path: Value) {
        if self.code.as_const(path) == Some(0) {
            return;
        }
        for statement in statements {
            match statement {
                Statement::Assign(target, value) => {
                    let value = self.lower_expression(value, path);
                    self.lower_assignment(target, value, path);
                }
                Statement::If(condition, then, otherwise) => {
                    let (_, taken, skipped) = self.lower_branch(condition, path);
                    self.lower_statements(then, taken);
                    self.lower_statements(otherwise, skipped);
                }
                Statement::Repeat(counter, times, body) => {
                    let before = self.get_local(*counter);
                    for iteration in 0..*times {
                        let iteration = self.code.constant(iteration as i32);
                        self.locals.insert(*counter, iteration);
                        self.lower_statements(body, path);
                    }
                    let after = self.get_local(*counter);
                    let merged = self.code.select(path, after, before);
                    self.locals.insert(*counter, merged);
                }
                Statement::Fail(_) => self.fault_or_overflow = self.code.or(self.fault_or_overflow, path),
            }
        }
    }

    /// The condition's truth, the path on which it is true, and the path on which it is false.
    fn lower_branch(&mut self, condition: &Expr, path: Value) -> (Value, Value, Value) {
        let value = self.lower_expression(condition, path);
        let is_true = self.code.truth(value);
        let is_false = self.code.not(value);
        (is_true, self.code.and(path, is_true), self.code.and(path, is_false))
    }

    fn lower_assignment(&mut self, target: &Target, value: Value, path: Value) {
        let variable = match target {
            Target::Local(local) => {
                let before = self.get_local(*local);
                let merged = self.code.select(path, value, before);
                self.locals.insert(*local, merged);
                return;
            }
            Target::Var(variable) => *variable,
            Target::Element(array, index) => {
                let index = self.lower_index(index, array.length(), path);
                match self.code.as_const(index).and_then(|index| array.element(index)) {
                    Some(variable) => variable,
                    None => {
                        self.check_range(array.first, value, path);
                        return self.write_element(*array, index, value, path);
                    }
                }
            }
        };
        self.check_range(variable, value, path);
        let before = self.read(variable);
        let merged = self.code.select(path, value, before);
        self.pending.insert(variable, merged);
    }

    fn check_range(&mut self, variable: VarId, value: Value, path: Value) {
        let mut range = Interval::from(&self.model.variable(variable).range);
        // Only counters whose guards keep them from going below zero are derived.
        if let Encoding::Derived(_) = self.layout.encoding(variable) {
            range.low = Interval::ANY.low;
        }
        let outside = self.code.outside(value, range);
        self.report_fault(outside, path);
    }

    fn get_local(&mut self, local: Local) -> Value {
        self.locals.get(&local).copied().unwrap_or_else(|| self.code.constant(0))
    }

    /// An index that is always below `length`; where the real one is not, there is a fault.
    fn lower_index(&mut self, index: &Expr, length: usize, path: Value) -> Value {
        let index = self.lower_expression(index, path);
        let (index, outside) = self.code.confine(index, Interval::new(0, length as i64 - 1));
        self.report_fault(outside, path);
        index
    }

    fn lower_expression(&mut self, expr: &Expr, path: Value) -> Value {
        if self.code.as_const(path) == Some(0) {
            return path;
        }
        match expr.node() {
            Node::Const(value) => self.code.constant(*value),
            Node::Var(variable) => self.read(*variable),
            Node::Element(array, index) => {
                let index = self.lower_index(index, array.length(), path);
                match self.code.as_const(index).and_then(|index| array.element(index)) {
                    Some(variable) => self.read(variable),
                    None => self.read_element(*array, index),
                }
            }
            Node::Lookup(table, index) => {
                let entries = &self.model.table(*table).entries;
                let index = self.lower_index(index, entries.len(), path);
                let Interval { low, high } = self.code.bounds(index);
                let reachable = entries[low as usize..=high as usize].iter().map(|&entry| Interval::point(entry));
                self.code.push(Op::Lookup(*table, index), reachable.reduce(Interval::hull).unwrap_or(Interval::ANY))
            }
            Node::Local(local) => self.get_local(*local),
            Node::Choice(choice) => self.code.constant(self.options.get(*choice).copied().unwrap_or(0)),
            Node::Not(inner) => {
                let inner = self.lower_expression(inner, path);
                self.code.not(inner)
            }
            Node::Binary(op, left, right) => {
                let left = self.lower_expression(left, path);
                let right = self.lower_expression(right, path);
                self.lower_arithmetic(*op, left, right, path)
            }
            Node::All(operands) => operands.iter().fold(self.code.constant(1), |accumulated, operand| {
                let path = self.code.and(path, accumulated);
                let (holds, ..) = self.lower_branch(operand, path);
                self.code.and(accumulated, holds)
            }),
            Node::Any(operands) => operands.iter().fold(self.code.constant(0), |accumulated, operand| {
                let undecided = self.code.not(accumulated);
                let path = self.code.and(path, undecided);
                let (holds, ..) = self.lower_branch(operand, path);
                self.code.or(accumulated, holds)
            }),
            Node::Sum(terms) => terms.iter().fold(self.code.constant(0), |sum, term| {
                let term = self.lower_expression(term, path);
                self.lower_arithmetic(BinaryOp::Add, sum, term, path)
            }),
            Node::If(test, then, otherwise) => {
                let (holds, taken, skipped) = self.lower_branch(test, path);
                let then = self.lower_expression(then, taken);
                let otherwise = self.lower_expression(otherwise, skipped);
                self.code.select(holds, then, otherwise)
            }
        }
    }
}
