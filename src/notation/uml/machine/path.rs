//! One way through a run-to-completion step, followed on symbols. Each way becomes one rule.

use std::collections::BTreeMap;

use crate::model::{BinaryOp, Exchange, Expr, Local, Node, Statement, VarId};

/// Where a value is kept: in the state, or in the local with this number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Variable(VarId),
    Local(u16),
}

impl From<VarId> for Slot {
    fn from(variable: VarId) -> Self {
        Self::Variable(variable)
    }
}

impl From<Local> for Slot {
    fn from(local: Local) -> Self {
        Self::Local(local.0)
    }
}

impl Slot {
    pub fn variable(self) -> Option<VarId> {
        if let Self::Variable(variable) = self { Some(variable) } else { None }
    }

    pub fn get(self) -> Expr {
        match self {
            Self::Variable(variable) => variable.get(),
            Self::Local(number) => Local(number).get(),
        }
    }

    fn set(self, value: Expr) -> Statement {
        match self {
            Self::Variable(variable) => variable.set(value),
            Self::Local(number) => Local(number).set(value),
        }
    }
}

/// What is known of variables, as expressions over the state before the step.
pub type Values = BTreeMap<Slot, Expr>;

#[derive(Clone, Default)]
pub struct Path {
    /// Conditions on the state before the step.
    pub guard: Vec<Expr>,
    pub effect: Vec<Statement>,
    pub values: Values,
    /// The values by which junctions decide: those from before the transition, or from its latest choice.
    pub frozen: Values,
    /// Whether the transition is past the point where a junction with no open branch would have disabled it.
    pub is_committed: bool,
    pub exchanges: Vec<Exchange>,
    /// The values in the messages that it queues, as expressions over the state before the step.
    pub sent_arguments: Vec<Expr>,
    /// What an observer sees.
    pub seen: Vec<String>,
    /// Whether the actions that are running belong to something hidden.
    pub is_hiding: bool,
    /// The signal that is being handled, and whether code has deferred it.
    pub signal: Option<String>,
    pub has_deferred: bool,
    pub assumptions: Vec<String>,
    /// The transitions taken.
    pub fired: Vec<usize>,
    /// The states entered.
    pub entered: Vec<usize>,
    /// The regions whose state has been left.
    pub exited: Vec<usize>,
    /// The choices and junctions passed.
    pub passed: Vec<usize>,
    /// Whether the machine has terminated or failed, so that nothing more happens.
    pub is_over: bool,
}

pub fn substitute(expr: &Expr, values: &Values) -> Expr {
    expr.replace(&|part| match *part.node() {
        Node::Var(variable) => values.get(&variable.into()).cloned(),
        Node::Local(local) => Some(values.get(&local.into()).cloned().unwrap_or(0.into())),
        _ => None,
    })
}

impl Path {
    /// This way, where `condition` is true now. There is none if it cannot be.
    pub fn assuming(&self, condition: &Expr) -> Option<Self> {
        self.given(&substitute(condition, &self.values))
    }

    /// This way, where `condition` is true before the step.
    pub fn given(&self, condition: &Expr) -> Option<Self> {
        let conjuncts = condition.conjuncts();
        let is_false = |conjunct: &Expr| conjunct.as_const() == Some(0) || self.guard.contains(&!conjunct.clone());
        if conjuncts.iter().any(is_false) {
            return None;
        }
        let mut path = self.clone();
        for conjunct in conjuncts.iter().filter(|conjunct| conjunct.as_const().is_none()) {
            if let Node::Binary(BinaryOp::Equal, left, right) = conjunct.node()
                && let (Node::Var(variable), Node::Const(_)) = (left.node(), right.node())
            {
                path.values.entry(Slot::from(*variable)).or_insert_with(|| right.clone());
            }
            if !path.guard.contains(conjunct) {
                path.guard.push(conjunct.clone());
            }
        }
        Some(path)
    }

    /// The value that `variable` has now, if that is certain.
    pub fn known(&self, variable: VarId) -> Option<i32> {
        self.values.get(&variable.into())?.as_const()
    }

    pub fn set(&mut self, variable: impl Into<Slot>, value: impl Into<Expr>) {
        let (variable, value) = (variable.into(), value.into());
        let new = substitute(&value, &self.values);
        if self.values.get(&variable) != Some(&new) {
            self.effect.push(variable.set(if new.as_const().is_some() { new.clone() } else { value }));
            self.values.insert(variable, new);
        }
    }

    /// Notes that `variable` has this value now, without writing it.
    pub fn know(&mut self, variable: VarId, value: i32) {
        self.values.insert(variable.into(), value.into());
    }

    pub fn fail(&mut self, cause: String) {
        self.effect.push(Statement::Fail(cause));
        self.is_over = true;
    }
}
