//! A guard is the body of a function. It becomes one term, by following its statements on symbols.

use std::collections::BTreeMap;

use super::expressions::select;
use super::{Translator, is_local};
use crate::notation::uml::machine::code::{Action, Guard, Term};
use crate::notation::uml::realtime::chart::abridged;
use crate::notation::uml::realtime::cpp::{parse, tokens};
use crate::notation::uml::realtime::protocol::Parameter;
use crate::notation::uml::realtime::types::Type;
use crate::wording::single_spaced;

/// The most operations in the term of a guard. A larger one is taken as unknown.
const MAX_SIZE: usize = 500;

/// What the locals hold. One that is missing is zero.
type Values = BTreeMap<String, Term>;

fn substitute(term: &Term, values: &Values) -> Term {
    let inner = |term: &Term| Box::new(substitute(term, values));
    match term {
        Term::Name(name) if is_local(name) => values.get(name).cloned().unwrap_or(Term::Number(0)),
        Term::Not(operand) => Term::Not(inner(operand)),
        Term::And(left, right) => Term::And(inner(left), inner(right)),
        Term::Or(left, right) => Term::Or(inner(left), inner(right)),
        Term::Binary(op, left, right) => Term::Binary(*op, inner(left), inner(right)),
        Term::If(condition, then, otherwise) => select(*inner(condition), *inner(then), *inner(otherwise)),
        _ => term.clone(),
    }
}

/// Follows `actions`. It fails if one of them does more than set a local, or if a value grows too large.
fn follow(actions: &[Action], values: &mut Values) -> Option<()> {
    let bounded = |term: Term| (term.parts().len() <= MAX_SIZE).then_some(term);
    for action in actions {
        match action {
            Action::Assign(name, term) if is_local(name) => {
                values.insert(name.clone(), bounded(substitute(term, values))?);
            }
            Action::If(condition, _, then, otherwise) => {
                let (condition, mut other) = (substitute(condition, values), values.clone());
                follow(then, values)?;
                follow(otherwise, &mut other)?;
                let names: Vec<_> = values.keys().chain(other.keys()).cloned().collect();
                let mut merged = Values::new();
                for name in names {
                    let [first, second] =
                        [&*values, &other].map(|it| it.get(&name).cloned().unwrap_or(Term::Number(0)));
                    merged.insert(name, bounded(select(condition.clone(), first, second))?);
                }
                *values = merged;
            }
            Action::Among(Term::Unknown, _, cases, _) => {
                for action in cases.iter().flat_map(|(_, actions)| actions) {
                    let Action::Assign(name, _) = action else { return None };
                    values.insert(name.clone(), Term::Unknown);
                }
            }
            _ => return None,
        }
    }
    Some(())
}

impl Translator<'_, '_> {
    /// The guard that `code` is, which can read `parameters`, and what it does besides.
    pub fn guard(&mut self, code: &str, parameters: &[Parameter]) -> (Guard, Vec<Action>) {
        let words: Vec<_> = tokens(code).iter().map(|token| token.text).collect();
        let body = match words[..] {
            [] => return (Guard::None, Vec::new()),
            ["else"] => return (Guard::Else, Vec::new()),
            _ if words.contains(&"return") => code.to_owned(),
            _ => format!("return {code}"),
        };
        self.open(parameters);
        let (result, actions) = self.apart(|this| this.function(&parse(&body), Type::Boolean));
        let text = single_spaced(body.trim().trim_start_matches("return").trim_end_matches(';'));
        let (text, mut values) = (abridged(&text, super::MAX_QUOTED), Values::new());
        if follow(&actions, &mut values).is_some() {
            return (Guard::When(substitute(&result, &values), text), Vec::new());
        }
        self.warn(format!("the guard `{text}` is too long or has side effects, so it is a free choice"));
        // It may run without its transition being taken.
        let mut effect = actions.clone();
        for action in &actions {
            action.visit(&mut |action| match action {
                Action::Assign(name, _) if !is_local(name) => {
                    effect.push(Action::Assign(name.clone(), Term::Unknown));
                    self.volatile_names.insert(name.clone());
                }
                Action::Post { .. } | Action::Service(_) => {
                    effect
                        .push(Action::Unsupported(format!("uses a port in the guard `{text}`, which is not modelled")));
                }
                _ => {}
            });
        }
        (Guard::When(Term::Unknown, text), effect)
    }
}
