//! The variables of a system, and what terms over them are worth.

use std::collections::{BTreeMap, BTreeSet};

use super::Machine;
use super::chart::{Chart, DORMANT, RUNNING};
use super::code::{Storage, Term};
use super::mailbox::FIRST_FREE_LOCAL;
use super::path::Slot;
use super::routes::Routes;
use super::uses::{Key, Uses, resolve};
use crate::model::{Expr, Local, Meaning, ModelBuilder, VarId};

/// An integer with no stated range goes this far from zero, or twice as far as the largest number in its system.
const DEFAULT_LIMIT: i32 = 255;

/// A condition of which a part may be unknown.
#[derive(Clone, PartialEq)]
pub struct Truth {
    /// True where it can be true.
    pub may: Expr,
    /// True where it is, whatever the unknown parts are.
    pub must: Expr,
}

impl Truth {
    pub fn exactly(condition: Expr) -> Self {
        Self { may: condition.clone(), must: condition }
    }

    pub fn unknown() -> Self {
        Self { may: true.into(), must: false.into() }
    }

    pub fn is_free(&self) -> bool {
        self.may != self.must
    }

    pub fn and(self, other: Self) -> Self {
        Self { may: self.may.and(other.may), must: self.must.and(other.must) }
    }

    pub fn any(truths: impl IntoIterator<Item = Self>) -> Self {
        let (may, must): (Vec<_>, Vec<_>) = truths.into_iter().map(|truth| (truth.may, truth.must)).unzip();
        // A certain truth may come after others, which a disjunction would keep.
        let is_true = |all: &[Expr]| all.iter().any(|one| one.as_const().is_some_and(|value| value != 0));
        let [may, must] = [may, must].map(|all| if is_true(&all) { true.into() } else { Expr::any(all) });
        Self { may, must }
    }

    pub fn negated(self) -> Self {
        Self { may: !self.must, must: !self.may }
    }
}

/// The variables of a system.
pub struct Variables<'a> {
    routes: &'a Routes<'a>,
    tracked: BTreeMap<Key<'a>, (Slot, i32)>,
    /// The variables that a machine other than their owner writes.
    pub shared: BTreeSet<VarId>,
    lives: Vec<VarId>,
    /// For each state that has a name, the condition that it is active.
    pub states: BTreeMap<Key<'a>, Expr>,
}

impl<'a> Variables<'a> {
    /// Adds the variables of `machines` to the model.
    pub fn declare(
        machines: &'a [Machine],
        charts: &[Chart],
        routes: &'a Routes<'a>,
        builder: &mut ModelBuilder,
        warnings: &mut Vec<String>,
    ) -> Self {
        let uses = Uses::of(machines, routes);
        let limit = DEFAULT_LIMIT.max(uses.largest.saturating_mul(2)).min(i32::MAX / 2);
        let (mut tracked, mut locals) = (BTreeMap::new(), vec![FIRST_FREE_LOCAL; machines.len()]);
        for key @ (machine, name) in uses.tracked(machines, routes, warnings) {
            if matches!(uses.storage(&key), Storage::Parameter | Storage::Local) {
                tracked.insert(key, (Slot::Local(locals[machine]), 0));
                locals[machine] = locals[machine].saturating_add(1);
                continue;
            }
            let declared = uses.declared.get(&key);
            let range = declared.and_then(|declared| declared.range.clone()).unwrap_or(-limit..=limit);
            let initial = declared.map_or(0, |declared| declared.get_initial_value());
            let qualified = format!("{}.{name}", machines[machine].name);
            let variable = builder.variable(&qualified, range, initial);
            if uses.storage(&key) != Storage::Abstract {
                builder.name(name, Meaning::Value(variable.get()));
                builder.name(qualified, Meaning::Value(variable.get()));
            }
            tracked.insert(key, (variable.into(), initial));
        }
        let is_shared = |key: &Key<'a>| uses.list_assignments(*key).any(|(writer, _)| writer != key.0);
        let shared = tracked.iter().filter(|(key, _)| is_shared(key)).filter_map(|(_, (slot, _))| slot.variable());
        let shared = shared.collect();
        let lives = charts.iter().map(|chart| chart.life).collect();
        Self { routes, tracked, shared, lives, states: BTreeMap::new() }
    }

    /// The variable that `machine` calls `name`.
    pub fn own(&self, machine: usize, name: &str) -> Option<Slot> {
        self.tracked.get(&resolve(self.routes, machine, name)).map(|(variable, _)| *variable)
    }

    /// The same, if it lives for one step.
    pub fn local(&self, machine: usize, name: &str) -> Option<Local> {
        if let Slot::Local(number) = self.own(machine, name)? { Some(Local(number)) } else { None }
    }

    /// The variables of `machine` that are part of the state and that it alone writes, with their first values.
    pub fn initial(&self, machine: usize) -> impl Iterator<Item = (VarId, i32)> {
        let own = self.tracked.range((machine, "")..(machine + 1, ""));
        let own = own.filter_map(|(_, (slot, initial))| Some((slot.variable()?, *initial)));
        own.filter(|(variable, _)| !self.shared.contains(variable))
    }

    /// The value of `term` in `machine`, if it can be evaluated.
    pub fn value(&self, machine: usize, term: &Term) -> Option<Expr> {
        let value = |inner| self.value(machine, inner);
        Some(match term {
            Term::Number(number) => (*number).into(),
            Term::Name(name) => self.tracked.get(&resolve(self.routes, machine, name))?.0.get(),
            Term::In(name) => self.states.get(&resolve(self.routes, machine, name))?.clone(),
            Term::Not(inner) => !value(inner)?,
            Term::And(left, right) => value(left)?.and(value(right)?),
            Term::Or(left, right) => value(left)?.or(value(right)?),
            Term::Binary(op, left, right) => Expr::binary(*op, value(left)?, value(right)?),
            Term::If(condition, then, otherwise) => value(condition)?.select(value(then)?, value(otherwise)?),
            Term::Exists(other) => self.lives[*other].get().differs(DORMANT),
            Term::Started(other) => self.lives[*other].get().equals(RUNNING),
            Term::Unknown => return None,
        })
    }

    /// When `term` is true in `machine`.
    pub fn truth(&self, machine: usize, term: &Term) -> Truth {
        let truth = |inner| self.truth(machine, inner);
        match term {
            Term::Not(inner) => truth(inner).negated(),
            Term::And(left, right) => truth(left).and(truth(right)),
            Term::Or(left, right) => Truth::any([truth(left), truth(right)]),
            Term::If(condition, then, otherwise) => {
                let (condition, then, otherwise) = (truth(condition), truth(then), truth(otherwise));
                Truth::any([condition.clone().and(then), condition.negated().and(otherwise)])
            }
            _ => self.value(machine, term).map_or_else(Truth::unknown, Truth::exactly),
        }
    }
}
