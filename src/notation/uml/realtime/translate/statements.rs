//! Statements. A jump sets a flag, and what it would skip runs only while that flag is clear.

use std::collections::BTreeSet;

use super::expressions::{binary, set};
use super::{LONG_LOOP, MAX_QUOTED, MAX_STATEMENTS, Translator, Variable, is_local, is_unknown};
use crate::model::BinaryOp;
use crate::notation::uml::machine::code::{Action, Term};
use crate::notation::uml::realtime::chart::abridged;
use crate::notation::uml::realtime::cpp::{Condition, Declarator, Expression, Form, Loop, Statement, tokens};
use crate::notation::uml::realtime::protocol::Protocol;
use crate::notation::uml::realtime::types::Type;
use crate::wording::single_spaced;

/// How many rounds of a loop that sends are followed.
pub const MAX_ROUNDS: usize = 16;
/// How deep statements and expressions may nest in all, with operations filled in.
const MAX_DEPTH: usize = 250;

/// The flags of the function, loop and switch around a statement.
#[derive(Clone, Default)]
pub struct Jumps {
    returned: Option<String>,
    result: Option<Variable>,
    broken: Option<String>,
    continued: Option<String>,
    /// Those that may be set by now.
    pending: BTreeSet<String>,
}

impl Translator<'_, '_> {
    /// Runs `body`, and gives what it returns, which is of this `kind`.
    pub(super) fn function(&mut self, body: &[Statement], kind: Type) -> Term {
        let (result, returned) = (self.local(kind), self.flag());
        let inner = Jumps { returned: Some(returned), result: Some(result.clone()), ..Jumps::default() };
        let outer = std::mem::replace(&mut self.jumps, inner);
        self.block(body);
        self.jumps = outer;
        result.get()
    }

    fn flag(&mut self) -> String {
        self.local(Type::Boolean).name
    }

    /// What `translate` gives, unless the code is too long or too deep by now.
    pub(super) fn deeper<T>(&mut self, translate: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth == MAX_DEPTH {
            *self.statements = MAX_STATEMENTS + 1;
        }
        self.depth += 1;
        let result = (*self.statements <= MAX_STATEMENTS).then(|| translate(self));
        self.depth -= 1;
        result
    }

    pub(super) fn branch(&mut self, condition: Term, text: &str, then: Vec<Action>, otherwise: Vec<Action>) {
        match condition.literal() {
            Some(0) => self.out.extend(otherwise),
            Some(_) => self.out.extend(then),
            None if then.is_empty() && otherwise.is_empty() => {}
            None => {
                self.is_unsure |= is_unknown(&condition);
                self.out.push(Action::If(condition, single_spaced(text), then, otherwise));
            }
        }
    }

    /// Adds the actions of `translate` where nothing has jumped past them.
    fn unless_skipped(&mut self, translate: impl FnOnce(&mut Self)) {
        let pending = std::mem::take(&mut self.jumps.pending);
        let ((), mut actions) = self.apart(translate);
        for flag in &pending {
            actions = vec![Action::If(Term::Name(flag.clone()), "the code is left early".into(), Vec::new(), actions)];
        }
        self.out.extend(actions);
        self.jumps.pending.extend(pending);
    }

    fn block(&mut self, statements: &[Statement]) {
        let outer = self.scope.len();
        statements.iter().for_each(|statement| self.unless_skipped(|this| this.statement(statement)));
        self.scope.truncate(outer);
    }

    /// The actions of one of several alternatives. A jump in one does not skip the others.
    fn alternative(&mut self, statement: Option<&Statement>) -> Vec<Action> {
        let pending = std::mem::take(&mut self.jumps.pending);
        let ((), actions) = self.apart(|this| this.block(statement.map_or(&[], std::slice::from_ref)));
        self.jumps.pending.extend(pending);
        actions
    }

    fn jump(&mut self, flag: Option<String>) {
        self.out.extend(flag.iter().map(|flag| set(flag, 1)));
        self.jumps.pending.extend(flag);
    }

    fn statement(&mut self, Statement { text, form }: &Statement) {
        *self.statements += 1;
        self.deeper(|this| match form {
            Form::Expression(expression) => drop(this.noting(text, |this| this.value(expression))),
            Form::Declaration(kind, all) => this.noting(text, |this| all.iter().for_each(|it| this.declare(kind, it))),
            Form::Block(statements) => this.block(statements),
            Form::If(Condition(condition, text), then, otherwise) => this.noting(text, |this| {
                let condition = this.value(condition);
                let (then, otherwise) = (this.alternative(Some(then)), this.alternative(otherwise.as_deref()));
                this.branch(condition, text, then, otherwise);
            }),
            Form::Loop(repetition) => this.noting(text, |this| this.repeat(repetition)),
            Form::Switch(subject, cases) => this.noting(subject.1, |this| this.switch(subject, cases)),
            Form::Return(value) => {
                if let Some((value, result)) = value.as_ref().zip(this.jumps.result.clone()) {
                    this.noting(text, |this| this.initialise(&result, value));
                }
                this.jump(this.jumps.returned.clone());
            }
            Form::Break => this.jump(this.jumps.broken.clone()),
            Form::Continue => this.jump(this.jumps.continued.clone()),
            Form::Unreadable => this.noting(text, |this| this.give_up(text)),
        });
    }

    /// Takes `code` to write every variable that it names.
    fn give_up(&mut self, code: &str) {
        let tokens = tokens(code);
        let is_log =
            |name| self.capsule.port(name).is_some_and(|port| self.capsule.ports[port].protocol == Protocol::Log);
        if !tokens.iter().take(3).any(|token| ["cout", "cerr", "clog"].contains(&token.text) || is_log(token.text)) {
            tokens.iter().for_each(|token| self.lose(&Expression::Name(token.text)));
            self.is_unsure = true;
            let clause = format!("uses a port in the unreadable statement `{}`", abridged(code, MAX_QUOTED));
            self.add_unsupported_if_port_is_used(code, clause);
            let has_effect = |name: &str| {
                ["assert", "defer", "exit"].contains(&name)
                    || self.capsule.operations.iter().any(|operation| operation.name() == name)
            };
            if let Some([callee, _]) =
                tokens.array_windows().find(|[name, next]| next.text == "(" && has_effect(name.text))
            {
                let code = abridged(code, MAX_QUOTED);
                self.add_unsupported(format!("calls `{}` in the unreadable statement `{code}`", callee.text));
            }
        }
    }

    fn declare(&mut self, kind: &str, Declarator { name, is_indirect, is_reference, initial }: &Declarator) {
        let kind = match self.names.kind(kind) {
            _ if *is_indirect => Type::Other,
            // Only an attribute can hold a timer beyond this step.
            Type::Timer => Type::Boolean,
            Type::Other if kind.ends_with("auto") => Type::Integer(None),
            known => known,
        };
        let variable = self.local(kind);
        for value in initial {
            self.initialise(&variable, value);
            if *is_reference {
                self.mark_aliased(value);
            }
        }
        self.scope.push(((*name).into(), variable));
    }

    fn switch(&mut self, Condition(subject, text): &Condition, cases: &[(Option<Expression>, Vec<Statement>)]) {
        let (subject, chosen, broken) = (self.value(subject), self.local(Type::Integer(None)), self.flag());
        let default = cases.iter().position(|(label, _)| label.is_none()).unwrap_or(cases.len());
        let mut choice = vec![set(&chosen.name, default as i32)];
        for (at, label) in cases.iter().enumerate().rev().filter_map(|(at, (label, _))| Some((at, label.as_ref()?))) {
            let matches = binary(BinaryOp::Equal, subject.clone(), self.value(label));
            let (text, then) = (format!("{text} meets case {}", at + 1), vec![set(&chosen.name, at as i32)]);
            choice = self.apart(|this| this.branch(matches, &text, then, choice)).1;
        }
        self.out.extend(choice);
        let outer = self.jumps.broken.replace(broken.clone());
        for (at, (_, statements)) in cases.iter().enumerate() {
            self.unless_skipped(|this| {
                let ((), actions) = this.apart(|this| this.block(statements));
                this.branch(
                    binary(BinaryOp::LessOrEqual, chosen.get(), Term::Number(at as i32)),
                    text,
                    actions,
                    Vec::new(),
                );
            });
        }
        self.jumps.pending.remove(&broken);
        self.jumps.broken = outer;
    }

    /// A loop that only computes makes unknown what it writes. Any other is unrolled.
    fn repeat(&mut self, repetition: &Loop) {
        let (outer, jumps, first_own) = (self.scope.len(), self.jumps.clone(), self.variables.len());
        repetition.start.iter().for_each(|start| self.statement(start));
        let (broken, continued) = (self.flag(), self.flag());
        (self.jumps.broken, self.jumps.continued) = (Some(broken.clone()), Some(continued.clone()));
        let timer_calls = self.timer_calls;
        let ((), first) = self.apart(|this| this.round(repetition, repetition.tests_first));
        let (mut written, mut acts) = (BTreeSet::new(), self.timer_calls > timer_calls);
        for action in &first {
            action.visit(&mut |action| match action {
                Action::Assign(name, _) => drop(written.insert(name.clone())),
                other => acts |= other.branches().is_empty(),
            });
        }
        if acts {
            self.out.extend(first);
            (1..MAX_ROUNDS).for_each(|_| self.unless_skipped(|this| this.round(repetition, true)));
            self.unless_skipped(|this| {
                let goes_on = this.value(&repetition.condition.0);
                this.branch(goes_on, repetition.condition.1, vec![set(LONG_LOOP, 1)], Vec::new());
            });
            self.has_long_loop = true;
        } else {
            let is_own = |name: &String| is_local(name) && name[1..].parse().is_ok_and(|it: usize| it >= first_own);
            written.retain(|name| !is_own(name));
            self.is_unsure = !written.is_empty();
            self.out.extend(written.into_iter().map(|name| Action::Assign(name, Term::Unknown)));
        }
        self.jumps.pending.remove(&broken);
        (self.jumps.broken, self.jumps.continued) = (jumps.broken, jumps.continued);
        self.scope.truncate(outer);
    }

    fn round(&mut self, Loop { condition, step, body, .. }: &Loop, tests: bool) {
        let (Some(broken), Some(continued)) = (self.jumps.broken.clone(), self.jumps.continued.clone()) else { return };
        let goes_on = if tests { self.value(&condition.0) } else { Term::Number(1) };
        let ((), actions) = self.apart(|this| {
            this.out.push(set(&continued, 0));
            this.block(std::slice::from_ref(body));
            this.jumps.pending.remove(&continued);
            this.unless_skipped(|this| step.iter().for_each(|step| drop(this.value(step))));
        });
        self.branch(goes_on, condition.1, actions, vec![set(&broken, 1)]);
        self.jumps.pending.insert(broken);
    }
}
