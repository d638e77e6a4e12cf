//! Calls: of the capsule's own operations, of the run-time system, and of the standard library.

use super::expressions::{binary, own_name, select, set, truth};
use super::{INDEX, Translator};
use crate::model::BinaryOp;
use crate::notation::uml::machine::code::{Action, Term};
use crate::notation::uml::machine::service::Service;
use crate::notation::uml::realtime::capsule::Presence;
use crate::notation::uml::realtime::chart::body;
use crate::notation::uml::realtime::cpp::{Expression, parse};
use crate::notation::uml::realtime::inheritance::Definition;
use crate::notation::uml::realtime::protocol::{Parameter, Protocol};
use crate::notation::uml::realtime::types::Type;

const PRINTING: &[&str] = &["printf", "fprintf", "puts", "putchar", "fflush", "perror", "endl", "flush"];
/// Functions that write no variable unless they are given its address.
const HARMLESS: &[&str] = &[
    "UMLRTTimespec",
    "getclock",
    "getName",
    "getTypeName",
    "time",
    "localtime",
    "clock",
    "srand",
    "rand",
    "random",
    "sleep",
    "usleep",
    "sleep_for",
    "milliseconds",
    "seconds",
    "getchar",
    "atoi",
    "stoi",
    "to_string",
    "c_str",
    "strcmp",
    "strlen",
    "strcpy",
    "sprintf",
    "snprintf",
    "isdigit",
    "isalpha",
    "sizeof",
    "malloc",
    "free",
];

/// Prefixes of the methods of ports that send or change the structure. `import` and `deport` are not among them, since
/// the environment stands in for a plug-in part.
const PORT_METHODS_WITH_EFFECT: &[&str] = &["destroy", "incarnate", "register", "deregister", "invoke", "inform"];

/// The variable that counts the instances of an optional part.
fn incarnated(part: &str) -> String {
    format!("the instances of {part}")
}

impl Translator<'_, '_> {
    /// The value of a call that is understood.
    pub(super) fn call(&mut self, callee: &Expression, arguments: &[Expression]) -> Option<Term> {
        let (object, method) = match callee {
            Expression::Member(object, method) if **object != Expression::Name("this") => (&**object, *method),
            _ => return self.free_call(own_name(callee)?, arguments),
        };
        if method == "isValid" {
            return Some(truth(self.value(object)));
        } else if let Some(port) = self.port(object) {
            return match (self.capsule.ports[port].protocol, method) {
                (Protocol::Log, _) => Some(self.printed(arguments)),
                (Protocol::Frame, "incarnate") => self.incarnate(arguments),
                (Protocol::Timing, "cancelTimer") => Some(self.cancel_timer(port, arguments.first()?)),
                (Protocol::Timing, "informIn" | "informAt" | "informEvery") => {
                    self.start_timer(port, method, arguments, None);
                    Some(Term::Number(1))
                }
                _ => self.recall(port, None, method, arguments),
            };
        } else if let Expression::Call(inner, values) = object
            && let Expression::Member(port, message) = &**inner
            && let Some(port) = self.port(port)
        {
            return self
                .recall(port, Some(message), method, arguments)
                .or_else(|| self.send(port, message, values, method, arguments));
        }
        let index = Term::Name(INDEX.into());
        match (own_name(object), method) {
            (Some("msg" | "getMsg"), "defer") => {
                self.out.push(Action::Service(Service::Defer));
                Some(Term::Number(1))
            }
            (Some("msg" | "getMsg"), "sapIndex0") => Some(index),
            (Some("msg" | "getMsg"), "sapIndex") => Some(binary(BinaryOp::Add, index, Term::Number(1))),
            (Some("log"), _) => Some(self.printed(arguments)),
            _ => None,
        }
    }

    /// The position of the port that `expression` is.
    pub(super) fn port(&self, expression: &Expression) -> Option<usize> {
        self.capsule.port(own_name(expression)?).filter(|_| self.variable(expression).is_none())
    }

    fn free_call(&mut self, name: &str, arguments: &[Expression]) -> Option<Term> {
        let fits = |it: &Definition| {
            it.name() == name && Parameter::all(it.setting("ownedParameter")).len() == arguments.len()
        };
        if let Some(operation) = self.capsule.operations.iter().rposition(fits) {
            return self.fill_in(operation, arguments);
        }
        let less = |left: &Term, right: &Term| binary(BinaryOp::Less, left.clone(), right.clone());
        Some(match (name, arguments) {
            _ if PRINTING.contains(&name) => self.printed(arguments),
            ("exit" | "quick_exit" | "_exit", _) => {
                self.out.push(Action::Service(Service::Halt));
                Term::Unknown
            }
            ("assert", [condition]) => {
                let (condition, cause) =
                    (self.value(condition), format!("an assertion in \"{}\" fails", self.capsule.name));
                self.branch(condition, "an assertion holds", Vec::new(), vec![Action::Service(Service::Fail(cause))]);
                Term::Unknown
            }
            ("abs", [operand]) => {
                let (term, zero) = (self.value(operand), Term::Number(0));
                // The operand stands three times in the result, so that nested calls need a variable.
                let kept = self.local(Type::Integer(None));
                self.store(&kept, term);
                select(less(&kept.get(), &zero), binary(BinaryOp::Subtract, zero, kept.get()), kept.get())
            }
            ("min" | "max", [_, _]) => {
                let kept = [self.local(Type::Integer(None)), self.local(Type::Integer(None))];
                kept.iter().zip(arguments).for_each(|(variable, value)| self.initialise(variable, value));
                let [first, second] = kept.map(|variable| variable.get());
                select(if name == "min" { less(&first, &second) } else { less(&second, &first) }, first, second)
            }
            ("getIndex", []) => {
                let path = &self.assembly.instances[self.instance].path;
                let index = path.strip_suffix(']').and_then(|it| it.rsplit('[').next()?.parse().ok());
                Term::Number(index.unwrap_or(0))
            }
            _ => return None,
        })
    }

    /// A call that is not understood may write each variable that it is given, since that may be by reference.
    pub(super) fn other_call(&mut self, call: &Expression) -> Term {
        let Expression::Call(callee, arguments) = call else { return Term::Unknown };
        let is_harmless = match &**callee {
            Expression::Name(name) | Expression::Member(_, name) => HARMLESS.contains(name),
            other => *other == Expression::Literal,
        };
        if let Some(call) = self.find_unsupported_port_call(callee) {
            self.add_unsupported(format!("calls `{call}`"));
        }
        self.value(callee);
        self.values(arguments);
        if !is_harmless && !self.is_printed {
            let is_service = matches!(&**callee, Expression::Member(object, _) if self.port(object).is_some());
            arguments.iter().filter(|_| !is_service).for_each(|argument| self.lose(argument));
            self.is_unsure = true;
        }
        Term::Unknown
    }

    /// `port.method`, if `callee` is a method of a port or of one of its messages that may affect the system.
    fn find_unsupported_port_call(&self, callee: &Expression) -> Option<String> {
        let Expression::Member(object, method) = callee else { return None };
        let port = match &**object {
            Expression::Call(message, _) if let Expression::Member(port, _) = &**message => self.port(port)?,
            port => self.port(port)?,
        };
        let has_effect = PORT_METHODS_WITH_EFFECT.iter().any(|prefix| method.starts_with(prefix));
        has_effect.then(|| format!("{}.{method}", self.capsule.ports[port].name))
    }

    /// Runs the body of an operation in place of its call.
    fn fill_in(&mut self, position: usize, arguments: &[Expression]) -> Option<Term> {
        let operation = &self.capsule.operations[position];
        let code = operation.get("method").and_then(body)?;
        if self.calls.contains(&position) {
            self.lose(&Expression::Name("this"));
            for index in self.calls.clone().into_iter().skip_while(|&index| index != position) {
                let caller_code = self.capsule.operations[index].get("method").and_then(body).unwrap_or_default();
                let clause = format!("uses a port in the recursion of \"{}\"", operation.name());
                self.add_unsupported_if_port_is_used(&caller_code, clause);
            }
            return None;
        }
        let signature = operation.setting("ownedParameter");
        let (results, inputs): (Vec<_>, Vec<_>) =
            signature.all("ownedParameter").partition(|it| it.value("direction") == Some("return"));
        let mut scope = Vec::new();
        for ((parameter, element), argument) in Parameter::all(signature).into_iter().zip(inputs).zip(arguments) {
            let is_reference = matches!(element.value("direction"), Some("out" | "inout"));
            let variable = self.variable(argument).filter(|_| is_reference).unwrap_or_else(|| {
                let copy = self.local(if parameter.kind == Type::Timer { Type::Other } else { parameter.kind });
                self.initialise(&copy, argument);
                copy
            });
            scope.push((parameter.name, variable));
        }
        let kind = results.first().map(|&it| Type::of(&Definition(vec![it]))).filter(|kind| *kind != Type::Timer);
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.is_printed));
        self.calls.push(position);
        let result = self.function(&parse(&code), kind.unwrap_or(Type::Other));
        self.calls.pop();
        (self.scope, self.is_printed) = outer;
        Some(result)
    }

    /// Creates the next instance of an optional part, and gives whether there was room for one.
    fn incarnate(&mut self, arguments: &[Expression]) -> Option<Term> {
        let name = own_name(arguments.first()?)?;
        let part = self.capsule.parts.iter().position(|it| it.name == name && it.presence == Presence::Optional)?;
        let requested = arguments.get(1).and_then(own_name);
        let incarnations = self.capsule.incarnations.iter().filter(|(incarnated, _)| incarnated == name);
        let modelled = incarnations.map(|(_, capsule)| capsule.as_str()).next().filter(|capsule| !capsule.is_empty());
        if let Some(requested) = requested.filter(|&requested| modelled.is_some_and(|modelled| modelled != requested)) {
            self.add_unsupported(format!("incarnates \"{name}\" as a second capsule, \"{requested}\""));
        }
        let (is_done, count) = (self.local(Type::Boolean), incarnated(name));
        let case = |(&instance, earlier): (&usize, i32)| {
            let created =
                self.assembly.created_with(instance).into_iter().map(|it| Action::Service(Service::Create(it)));
            (earlier, created.chain([set(&count, earlier + 1), set(&is_done.name, 1)]).collect())
        };
        let cases = self.assembly.instances[self.instance].parts[part].iter().zip(0..).map(case).collect();
        self.out.push(Action::Among(Term::Name(count.clone()), count, cases, Vec::new()));
        // Further arguments give data, a thread or an index.
        self.is_unsure |= arguments.len() > 2;
        Some(is_done.get())
    }

    /// Declares the counts of the optional parts.
    pub(super) fn add_parts(&mut self) {
        for part in self.capsule.parts.iter().filter(|part| part.presence == Presence::Optional) {
            self.keep(incarnated(&part.name), part.copies as i32);
        }
    }
}
