//! Sending on ports, and recalling what was deferred there.

use super::expressions::{select, truth};
use super::{INDEX, Translator, is_unknown};
use crate::notation::uml::machine::code::{Action, Term};
use crate::notation::uml::machine::priority::Priority;
use crate::notation::uml::machine::service::{End, Recall, Service};
use crate::notation::uml::realtime::assembly::{Peer, Socket};
use crate::notation::uml::realtime::cpp::Expression;
use crate::notation::uml::realtime::protocol::{Message, Variant};
use crate::notation::uml::realtime::types::Type;

/// A message on its way, and the action that sends one variant of it.
struct Sending<'s> {
    message: &'s Message,
    arguments: &'s [Term],
    action: &'s dyn Fn(&Variant) -> Action,
}

impl Sending<'_> {
    /// The actions that send the variant that the arguments make.
    fn actions(&self) -> Vec<Action> {
        self.spell(&self.message.spelt_out(), &Variant::default())
    }

    fn spell(&self, open: &[(usize, Vec<(i32, String)>)], known: &Variant) -> Vec<Action> {
        let Some(((position, values), rest)) = open.split_first() else { return vec![(self.action)(known)] };
        let (parameter, term) = (&self.message.parameters[*position], self.arguments.get(*position).cloned());
        let term = term.map_or(Term::Unknown, |term| if parameter.kind == Type::Boolean { truth(term) } else { term });
        let fitting = values.iter().filter(|(value, _)| term.literal().is_none_or(|literal| literal == *value));
        let cases = fitting.map(|value| (value.0, self.spell(rest, &known.with(*position, value)))).collect();
        let cause = format!("the argument \"{}\" of \"{}\" is outside its type", parameter.name, self.message.name);
        let otherwise = (parameter.kind != Type::Boolean).then_some(Action::Service(Service::Fail(cause)));
        vec![Action::Among(term, parameter.name.clone(), cases, Vec::from_iter(otherwise))]
    }
}

impl Translator<'_, '_> {
    /// `port.name(values).method(arguments)`. Its value is whether the message could be sent.
    pub(super) fn send(
        &mut self,
        port: usize,
        name: &str,
        values: &[Expression],
        method: &str,
        arguments: &[Expression],
    ) -> Option<Term> {
        let own = &self.capsule.ports[port];
        let message = own.sent(name)?;
        let (index, priority) = match method {
            "send" | "invoke" => (None, arguments.first().filter(|_| method == "send")),
            "sendAt" => (Some(self.value(arguments.first()?)), arguments.get(1)),
            "reply" => (Some(Term::Name(INDEX.into())), None),
            _ => return None,
        };
        let priority = match priority {
            None => Priority::default(),
            Some(Expression::Name(name)) if name.starts_with("PRIORITY_") => Priority::new(name),
            Some(Expression::Number(number)) => Priority::new(&number.to_string()),
            Some(_) => {
                self.add_unsupported(format!("sends \"{}.{name}\" with a computed priority", own.name));
                Priority::default()
            }
        };
        if method == "invoke" {
            self.add_unsupported(format!("calls `invoke` on \"{}.{name}\"", own.name));
        }
        *self.statements += own.copies * message.variants().len() - own.copies.min(1);
        let values = self.values(values);
        let is_kept = |(value, parameter): (&Term, &_)| is_unknown(value) && *parameter != Type::Other;
        self.is_unsure |= values.iter().zip(message.parameters.iter().map(|it| &it.kind)).any(is_kept);
        let sockets = self.assembly.sockets(self.instance, port);
        let copies: Vec<_> = sockets.map(|socket| self.deliver(socket, message, &values, &priority)).collect();
        if self.assembly.sockets(self.instance, port).all(|socket| self.assembly.peer(socket) == Peer::Unbound) {
            self.warn(format!("the port \"{}\" is not connected, so sending on it fails", own.name));
        }
        let is_sent = self.local(Type::Boolean);
        let mut cases = Vec::new();
        for ((is_bound, actions), at) in copies.into_iter().zip(0..) {
            let noted = Action::Assign(is_sent.name.clone(), select(is_bound, Term::Number(1), is_sent.get()));
            cases.push((at, actions.into_iter().chain([noted]).collect::<Vec<_>>()));
        }
        match index {
            Some(index) => {
                self.is_unsure |= is_unknown(&index);
                self.out.push(Action::Among(index, format!("the index of {}", own.name), cases, Vec::new()));
            }
            None => self.out.extend(cases.into_iter().flat_map(|(_, actions)| actions)),
        }
        Some(is_sent.get())
    }

    /// Whether `socket` is bound, and the actions that send `message` on it.
    fn deliver(
        &mut self,
        socket: Socket,
        message: &Message,
        values: &[Term],
        priority: &Priority,
    ) -> (Term, Vec<Action>) {
        let assembly = self.assembly;
        let far = match assembly.peer(socket) {
            Peer::Machine(far) => far,
            Peer::Environment(border) => {
                let emit = |variant: &Variant| {
                    let seen_as = assembly.seen_as(border, '!', message, variant);
                    Action::Service(Service::Emit { message: message.name.clone(), seen_as })
                };
                return (Term::Number(1), Sending { message, arguments: values, action: &emit }.actions());
            }
            peer => return (Term::Number((peer == Peer::Inert).into()), Vec::new()),
        };
        let (instance, port) = (&assembly.instances[far.instance], assembly.port(far));
        let Some((received, receiver)) = port.received(&message.name).zip(instance.machine) else {
            let (name, capsule) = (&message.name, &instance.capsule.name);
            self.warn(format!(
                "\"{name}\" is lost, because the port \"{}\" of \"{capsule}\" does not get it",
                port.name
            ));
            return (Term::Number(1), Vec::new());
        };
        let post = |variant: &Variant| Action::Post {
            signal: assembly.signal(far, &message.name, variant),
            receiver,
            arguments: values.to_vec(),
            priority: priority.clone(),
        };
        let is_bound = if instance.is_optional { Term::Exists(receiver) } else { Term::Number(1) };
        let sending = Sending { message: received, arguments: values, action: &post }.actions();
        (is_bound.clone(), self.apart(|this| this.branch(is_bound, "", sending, Vec::new())).1)
    }

    /// `recall` or `purge` in any of their forms, for the messages of `port` or only those called `name`.
    pub(super) fn recall(
        &mut self,
        port: usize,
        name: Option<&str>,
        method: &str,
        arguments: &[Expression],
    ) -> Option<Term> {
        let (is_purge, mut rest) = match method.strip_prefix("recall") {
            Some(rest) => (false, rest),
            None => (true, method.strip_prefix("purge")?),
        };
        let [all, front, at] = ["All", "Front", "At"].map(|word| rest.strip_prefix(word).map(|it| rest = it).is_some());
        let mut values = self.values(if rest.is_empty() { arguments } else { return None }).into_iter();
        let index = at.then(|| values.next().unwrap_or(Term::Unknown));
        let is_front = values.next().unwrap_or(Term::Number(front.into()));
        let (assembly, own) = (self.assembly, &self.capsule.ports[port]);
        let sockets: Vec<_> = assembly.sockets(self.instance, port).collect();
        let recalling = |sockets: &[Socket], end: End| {
            let mut signals = Vec::new();
            for message in own.messages.iter().filter(|it| name.is_none_or(|name| name == it.name)) {
                for variant in message.variants() {
                    signals.extend(sockets.iter().map(|socket| assembly.signal(*socket, &message.name, &variant)));
                }
            }
            let (port, signals) = (own.name.clone(), (at || name.is_some()).then_some(signals));
            let recall = Recall { port, signals, takes_all: all || is_purge, end: (!is_purge).then_some(end) };
            vec![Action::Service(Service::Recall(recall))]
        };
        let [first, last] = [End::Front, End::Back].map(|end| match &index {
            Some(index) => {
                let cases = sockets.iter().map(|it| (it.index as i32, recalling(&[*it], end))).collect();
                vec![Action::Among(index.clone(), format!("the index of {}", own.name), cases, Vec::new())]
            }
            None => recalling(&sockets, end),
        });
        self.is_unsure |= index.as_ref().is_some_and(is_unknown);
        self.branch(is_front, "it is recalled to the front", first, last);
        Some(Term::Unknown)
    }
}
