//! Expressions. Each gives a term, and adds the actions of its side effects.

use super::{INDEX, Translator, Variable, is_unknown};
use crate::model::BinaryOp;
use crate::notation::uml::machine::code::{Action, Term};
use crate::notation::uml::realtime::cpp::Expression;
use crate::notation::uml::realtime::types::Type;

/// The most values of `rand() % n` that are followed one by one.
const MAX_DRAWS: i32 = 16;

const OPERATORS: &[(&str, BinaryOp)] = &[
    ("+", BinaryOp::Add),
    ("-", BinaryOp::Subtract),
    ("*", BinaryOp::Multiply),
    ("/", BinaryOp::Divide),
    ("%", BinaryOp::Remainder),
    ("&", BinaryOp::BitAnd),
    ("|", BinaryOp::BitOr),
    ("^", BinaryOp::BitXor),
    ("<<", BinaryOp::ShiftLeft),
    (">>", BinaryOp::ShiftRight),
    ("==", BinaryOp::Equal),
    ("!=", BinaryOp::NotEqual),
    ("<", BinaryOp::Less),
    ("<=", BinaryOp::LessOrEqual),
];

pub fn set(name: &str, value: i32) -> Action {
    Action::Assign(name.into(), Term::Number(value))
}

pub fn binary(op: BinaryOp, left: Term, right: Term) -> Term {
    let folded = left.literal().zip(right.literal()).and_then(|(left, right)| op.apply(left, right));
    folded.map_or_else(|| Term::Binary(op, left.into(), right.into()), Term::Number)
}

pub fn select(condition: Term, then: Term, otherwise: Term) -> Term {
    match condition.literal() {
        Some(0) => otherwise,
        None if then != otherwise => Term::If(condition.into(), then.into(), otherwise.into()),
        _ => then,
    }
}

fn negation(term: Term) -> Term {
    term.literal().map_or_else(|| Term::Not(term.into()), |value| Term::Number((value == 0).into()))
}

/// 1 where `term` is true, else 0.
pub fn truth(term: Term) -> Term {
    match term {
        Term::Not(_) | Term::And(..) | Term::Or(..) | Term::Exists(_) => term,
        Term::Binary(op, ..) if op.is_comparison() => term,
        _ => negation(negation(term)),
    }
}

fn operate(operator: &str, left: Term, right: Term) -> Term {
    match (operator, OPERATORS.iter().find(|(spelling, _)| *spelling == operator)) {
        (_, Some((_, op))) => binary(*op, left, right),
        (">", _) => binary(BinaryOp::Less, right, left),
        (">=", _) => binary(BinaryOp::LessOrEqual, right, left),
        ("," | "", _) => right,
        _ => Term::Unknown,
    }
}

/// The name that `expression` is, with or without `this->`, and with or without an empty list of arguments.
pub fn own_name<'t>(expression: &Expression<'t>) -> Option<&'t str> {
    match expression {
        Expression::Name(name) => Some(name),
        Expression::Member(object, name) if **object == Expression::Name("this") => Some(name),
        Expression::Call(callee, arguments) if arguments.is_empty() => own_name(callee),
        _ => None,
    }
}

impl Translator<'_, '_> {
    /// The variable that `expression` is.
    pub(super) fn variable(&self, expression: &Expression) -> Option<Variable> {
        match expression {
            Expression::Name(name) => self.lookup(name),
            Expression::Member(object, name) if **object == Expression::Name("this") => self.attribute(name),
            _ => None,
        }
    }

    /// Takes the variable that `expression` is to be written in an unknown way. For `this`, it is all attributes.
    pub(super) fn lose(&mut self, expression: &Expression) {
        let all = self.capsule.attributes.iter().filter(|_| *expression == Expression::Name("this"));
        let all: Vec<_> = all.filter_map(|it| self.attribute(&it.name)).chain(self.variable(expression)).collect();
        for variable in all.into_iter().filter(|it| it.kind != Type::Other && !it.name.ends_with('\'')) {
            self.out.push(Action::Assign(variable.name, Term::Unknown));
            self.is_unsure = true;
        }
    }

    /// Takes the variable that `expression` is to be written in an unknown way at any time, through an alias.
    pub(super) fn mark_aliased(&mut self, expression: &Expression) {
        self.lose(expression);
        self.volatile_names.extend(self.variable(expression).map(|variable| variable.name));
    }

    pub(super) fn store(&mut self, variable: &Variable, term: Term) {
        let name = variable.name.clone();
        match variable.kind {
            Type::Other => {}
            Type::Boolean if is_unknown(&term) => {
                let text = if super::is_local(&name) { "a condition in the code".into() } else { name.clone() };
                self.branch(term, &text, vec![set(&name, 1)], vec![set(&name, 0)]);
            }
            Type::Boolean => self.out.push(Action::Assign(name, truth(term))),
            _ => {
                let term = if variable.kind == Type::Timer { Term::Unknown } else { term };
                self.is_unsure |= is_unknown(&term);
                self.out.push(Action::Assign(name, term));
            }
        }
    }

    /// Sets `variable` to `value`.
    pub(super) fn initialise(&mut self, variable: &Variable, value: &Expression) {
        if variable.kind != Type::Timer || !self.set_timer(value, Some(&variable.name)) {
            let term = self.value(value);
            self.store(variable, term);
        }
    }

    pub(super) fn values(&mut self, expressions: &[Expression]) -> Vec<Term> {
        expressions.iter().map(|expression| self.value(expression)).collect()
    }

    pub(super) fn value(&mut self, expression: &Expression) -> Term {
        if let Some(variable) = self.variable(expression) {
            return variable.get();
        }
        let value = self.deeper(|this| match expression {
            Expression::Number(value) => Term::Number(*value),
            Expression::Name("rtdata") => this.data.as_ref().map_or(Term::Unknown, Variable::get),
            Expression::Name(name) => this.names.literal(name).map_or(Term::Unknown, Term::Number),
            Expression::Literal => Term::Unknown,
            Expression::Member(object, "sapIndex0_" | "sapIndex0") if own_name(object) == Some("msg") => {
                Term::Name(INDEX.into())
            }
            Expression::Member(object, _) => this.unknown_after(&[object]),
            Expression::Index(array, index) => this.unknown_after(&[array, index]),
            Expression::Call(callee, arguments) => {
                this.call(callee, arguments).unwrap_or_else(|| this.other_call(expression))
            }
            Expression::Prefix(operator, operand) => this.prefixed(operator, operand),
            Expression::Postfix(operator, operand) => {
                let (before, term) = (this.local(Type::Integer(None)), this.value(operand));
                this.out.push(Action::Assign(before.name.clone(), term));
                if this.variable(operand).is_some() {
                    this.prefixed(operator, operand);
                }
                before.get()
            }
            Expression::Binary(operator, left, right) => this.infixed(operator, left, right),
            Expression::Assign(operator, target, value) => this.assign(operator, target, value),
            Expression::Conditional(condition, then, otherwise) => {
                let condition = this.value(condition);
                this.conditional(condition, then, otherwise)
            }
            Expression::Cast(kind, operand) => {
                match (this.names.kind(kind.trim_end_matches(['*', ' '])), this.value(operand)) {
                    (Type::Boolean, term) => truth(term),
                    (Type::Integer(_) | Type::Enumeration(_), term) => term,
                    _ => Term::Unknown,
                }
            }
        });
        value.unwrap_or(Term::Unknown)
    }

    fn unknown_after(&mut self, operands: &[&Expression]) -> Term {
        operands.iter().for_each(|operand| drop(self.value(operand)));
        Term::Unknown
    }

    fn assign(&mut self, operator: &str, target: &Expression, value: &Expression) -> Term {
        let Some(variable) = self.variable(target) else { return self.unknown_after(&[value, target]) };
        if operator.is_empty() {
            self.initialise(&variable, value);
        } else {
            let term = operate(operator, variable.get(), self.value(value));
            self.store(&variable, term);
        }
        variable.get()
    }

    fn prefixed(&mut self, operator: &str, operand: &Expression) -> Term {
        if let "++" | "--" = operator {
            return self.assign(&operator[..1], operand, &Expression::Number(1));
        }
        let term = self.value(operand);
        let pointer = if let Expression::Cast(_, inner) = operand { inner } else { operand };
        match operator {
            "!" | "not" => negation(term),
            "+" => term,
            "-" => binary(BinaryOp::Subtract, Term::Number(0), term),
            "~" => binary(BinaryOp::Subtract, Term::Number(-1), term),
            "*" if *pointer == Expression::Name("rtdata") => term,
            "&" => {
                self.mark_aliased(operand);
                Term::Unknown
            }
            _ => Term::Unknown,
        }
    }

    fn infixed(&mut self, operator: &str, left: &Expression, right: &Expression) -> Term {
        if let ("%", Expression::Call(..), &Expression::Number(count @ 1..=MAX_DRAWS)) = (operator, left, right)
            && let Some(name @ ("rand" | "random")) = own_name(left)
        {
            let drawn = self.local(Type::Integer(None));
            let cases = (0..count).map(|value| (value, vec![set(&drawn.name, value)])).collect();
            self.out.push(Action::Among(Term::Unknown, format!("{name}() % {count}"), cases, Vec::new()));
            return drawn.get();
        }
        let first = self.value(left);
        match operator {
            "&&" => truth(self.conditional(first, right, &Expression::Number(0))),
            "||" => truth(self.conditional(first, &Expression::Number(1), right)),
            // These are streams.
            "<<" if first == Term::Unknown => self.printed(std::slice::from_ref(right)),
            ">>" if first == Term::Unknown => {
                self.lose(right);
                self.unknown_after(&[right])
            }
            _ => operate(operator, first, self.value(right)),
        }
    }

    /// Carries out what printing `expressions` does to the model.
    pub(super) fn printed(&mut self, expressions: &[Expression]) -> Term {
        let outer = std::mem::replace(&mut self.is_printed, true);
        self.values(expressions);
        self.is_printed = outer;
        Term::Unknown
    }

    /// Only the branch that is taken has its side effects.
    fn conditional(&mut self, condition: Term, then: &Expression, otherwise: &Expression) -> Term {
        let (first, mut then) = self.apart(|this| this.value(then));
        let (second, mut otherwise) = self.apart(|this| this.value(otherwise));
        if then.is_empty() && otherwise.is_empty() {
            return select(condition, first, second);
        }
        let result = self.local(Type::Integer(None));
        then.push(Action::Assign(result.name.clone(), first));
        otherwise.push(Action::Assign(result.name.clone(), second));
        self.branch(condition, "a condition in the code", then, otherwise);
        result.get()
    }
}
