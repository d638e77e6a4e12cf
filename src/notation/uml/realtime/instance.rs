//! The state machine of one capsule instance, with its ports as signals and its code as actions.

use std::collections::{BTreeMap, BTreeSet};

use super::assembly::{Assembly, Peer, Socket};
use super::chart::{Chart, Event};
use super::protocol::{BOUND, Message, Parameter, Protocol, Variant};
use super::translate::{INDEX, Translator, parameter_variable};
use super::types::{Names, Type};
use crate::input::InputError;
use crate::notation::uml::machine::code::{Action, Guard, Term};
use crate::notation::uml::machine::inlet::Inlet;
use crate::notation::uml::machine::priority::Priority;
use crate::notation::uml::machine::{Kind, Machine, Trigger};

/// The most signals of one capsule, counting each copy of a port and each combination of spelt-out values.
const MAX_SIGNALS: usize = 10_000;

struct Builder<'a, 'x> {
    assembly: &'a Assembly<'a, 'x>,
    instance: usize,
}

/// The state machine of `instance`. At most `bound` timers may run on one port. `statements` counts the size
/// of the whole system. `on_creation` gets the actions that must follow the creation of other machines.
pub fn machine(
    assembly: &Assembly,
    instance: usize,
    names: &Names,
    bound: u16,
    statements: &mut usize,
    on_creation: &mut Vec<(usize, Action)>,
    warnings: &mut Vec<String>,
) -> Result<Machine, InputError> {
    let (builder, own) = (Builder { assembly, instance }, &assembly.instances[instance]);
    let (mut chart, capsule) = (Chart::read(own.capsule, warnings)?, own.capsule);
    chart.redraw();
    let upstream = chart.upstream();
    chart.machine.inlets = builder.inlets()?;
    builder.add_triggers(&mut chart, warnings);
    let Chart { mut machine, behaviours, inscriptions } = chart;
    let mut translator = Translator::new(assembly, instance, names, statements, warnings);
    for (vertex, codes) in machine.vertices.iter_mut().zip(&behaviours) {
        [vertex.entry, vertex.exit] = codes.each_ref().map(|code| translator.actions(code, &[]));
    }
    for (transition, inscription) in machine.transitions.iter_mut().zip(&inscriptions) {
        let events = if inscription.events.is_empty() { &upstream[transition.source] } else { &inscription.events };
        let parameters = builder.parameters(events);
        if let Some(guard) = &inscription.guard {
            let (guard, guard_effect) = translator.guard(guard, &parameters);
            transition.guard = guard;
            transition.effect.extend(guard_effect);
        }
        transition.effect.extend(translator.actions(&inscription.effect, &parameters));
    }
    translator.finish(&mut machine, bound).map_err(|cause| capsule.element.error(cause))?;
    default_branches(&mut machine);
    builder.notify(&mut machine, on_creation);
    machine.name = if own.path.is_empty() { capsule.name.clone() } else { own.path.clone() };
    machine.is_optional = own.is_optional;
    Ok(machine)
}

/// The branch of a choice that has no guard is taken when no other can be.
fn default_branches(machine: &mut Machine) {
    let guarded = machine.transitions.iter().filter(|it| it.guard != Guard::None).map(|it| it.source);
    let choices: BTreeSet<_> = guarded.filter(|&vertex| machine.vertices[vertex].kind == Kind::Choice).collect();
    for transition in
        machine.transitions.iter_mut().filter(|it| it.guard == Guard::None && choices.contains(&it.source))
    {
        transition.guard = Guard::Else;
    }
}

impl<'a> Builder<'a, '_> {
    /// The messages that `event` stands for, each after its port.
    fn messages(&self, event: &Event) -> Vec<(usize, &'a Message)> {
        let ports = &self.assembly.instances[self.instance].capsule.ports;
        let all = event.ports.iter().flat_map(|&port| ports[port].messages.iter().map(move |message| (port, message)));
        all.filter(|(_, it)| it.is_received && (event.message == "*" || event.message == it.name)).collect()
    }

    /// The parameters of the messages of `events`. One that they do not all have is of no known type.
    fn parameters(&self, events: &[Event]) -> Vec<Parameter> {
        let messages: Vec<_> = events.iter().flat_map(|event| self.messages(event)).map(|(_, it)| it).collect();
        let mut parameters = Vec::<Parameter>::new();
        for parameter in messages.iter().flat_map(|message| &message.parameters) {
            if parameters.iter().all(|known| known.name != parameter.name) {
                let is_shared = messages
                    .iter()
                    .all(|it| it.parameters.iter().any(|own| own.name == parameter.name && own.kind == parameter.kind));
                let kind = if is_shared { parameter.kind.clone() } else { Type::Other };
                parameters.push(Parameter { name: parameter.name.clone(), kind });
            }
        }
        parameters
    }

    fn inlets(&self) -> Result<BTreeMap<String, Inlet>, InputError> {
        let (capsule, mut inlets) = (self.assembly.instances[self.instance].capsule, BTreeMap::new());
        for (port, message) in self.messages(&Event { ports: (0..capsule.ports.len()).collect(), message: "*".into() })
        {
            for (socket, variant) in self.ways(port, message) {
                inlets.insert(
                    self.assembly.signal(socket, &message.name, &variant),
                    self.inlet(socket, message, &variant),
                );
            }
            if inlets.len() > MAX_SIGNALS {
                let error = capsule
                    .element
                    .error(format!("\"{}\" can get more than {MAX_SIGNALS} different messages", capsule.name));
                return Err(error.remedy("replicate its ports less"));
            }
        }
        Ok(inlets)
    }

    /// Each copy of `port` with each variant of `message`.
    fn ways(&self, port: usize, message: &Message) -> Vec<(Socket, Variant)> {
        let variants = message.variants();
        let sockets = self.assembly.sockets(self.instance, port);
        sockets.flat_map(|socket| variants.iter().map(move |variant| (socket, variant.clone()))).collect()
    }

    fn inlet(&self, socket: Socket, message: &Message, variant: &Variant) -> Inlet {
        let (port, peer) = (self.assembly.port(socket), self.assembly.peer(socket));
        let is_own = port.protocol == Protocol::Timing || message.name == BOUND;
        let border = if let Peer::Environment(border) = peer { Some(border) } else { None };
        let variable = |position: usize| parameter_variable(&message.parameters[position].name);
        let is_carried = |at: &usize| {
            matches!(message.parameters[*at].kind, Type::Integer(_) | Type::Boolean | Type::Enumeration(_))
                && variant.values.iter().all(|(position, _)| position != at)
        };
        let constants = variant.values.iter().map(|&(position, value)| (variable(position), value));
        Inlet {
            message: if port.protocol == Protocol::Timing { String::new() } else { message.name.clone() },
            seen_as: self.assembly.seen_as(border.unwrap_or(socket), '.', message, variant).filter(|_| !is_own),
            port: port.name.clone(),
            parameters: (0..message.parameters.len()).filter(is_carried).map(|at| (at, variable(at))).collect(),
            constants: constants.chain([(INDEX.into(), socket.index as i32)]).collect(),
            is_open: border.is_some() && !is_own,
        }
    }

    fn signals(&self, event: &Event) -> Vec<String> {
        let of_message = |(port, message): (usize, &'a Message)| {
            self.ways(port, message)
                .into_iter()
                .map(move |(socket, it)| self.assembly.signal(socket, &message.name, &it))
        };
        self.messages(event).into_iter().flat_map(of_message).collect()
    }

    fn add_triggers(&self, Chart { machine, inscriptions, .. }: &mut Chart, warnings: &mut Vec<String>) {
        let capsule = self.assembly.instances[self.instance].capsule;
        let mut named = BTreeSet::new();
        for (transition, inscription) in machine.transitions.iter().zip(&*inscriptions) {
            let events = inscription.events.iter().filter(|event| event.message != "*");
            named.extend(events.flat_map(|event| self.signals(event)).map(|signal| (transition.source, signal)));
        }
        for (at, inscription) in inscriptions.iter().enumerate() {
            let (transition, mut triggers) = (&machine.transitions[at], Vec::new());
            let mut warn = |what: &str| {
                warnings.push(format!(
                    "In \"{}\", the transition {} {what}.",
                    capsule.name,
                    machine.mention(transition)
                ));
            };
            for event in &inscription.events {
                let mut signals = self.signals(event);
                if signals.is_empty() && event.ports.iter().any(|&it| capsule.ports[it].protocol == Protocol::Missing) {
                    warn("waits on a port whose protocol is not at hand, so it may fire at any time");
                    triggers.push(Trigger::Time(event.message.clone()));
                    continue;
                } else if signals.is_empty() {
                    // Connections are never undone, so it is no mistake that nothing says so.
                    if event.message != "rtUnbound" {
                        warn(&format!("waits for \"{}\", which its port does not get", event.message));
                    }
                    signals.push(event.message.clone());
                }
                signals.retain(|it| event.message != "*" || !named.contains(&(transition.source, it.clone())));
                triggers.extend(signals.into_iter().map(Trigger::Signal));
            }
            if inscription.events.is_empty() && machine.vertices[transition.source].kind == Kind::State {
                warn("has no trigger, so it may fire at any time");
                triggers.push(Trigger::Time("some event".into()));
            } else if triggers.is_empty() && !inscription.events.is_empty() {
                triggers.push(Trigger::Signal("any other message".into()));
            }
            machine.transitions[at].triggers = triggers;
        }
    }

    /// As it starts, a machine learns which of its ports are bound, if it waits for that. Of a peer that is created
    /// later it learns through one of `on_creation`, each after that peer's index.
    fn notify(&self, machine: &mut Machine, on_creation: &mut Vec<(usize, Action)>) {
        let (assembly, own) = (self.assembly, &self.assembly.instances[self.instance]);
        let awaited: BTreeSet<_> =
            machine.transitions.iter().flat_map(|it| &it.triggers).filter_map(Trigger::signal).collect();
        let mut posts = Vec::new();
        for socket in (0..own.capsule.ports.len()).flat_map(|port| assembly.sockets(self.instance, port)) {
            let (signal, peer) = (assembly.signal(socket, BOUND, &Variant::default()), assembly.peer(socket));
            let Some(receiver) = own.machine.filter(|_| awaited.contains(signal.as_str()) && peer != Peer::Unbound)
            else {
                continue;
            };
            let post = Action::Post { signal, receiver, arguments: Vec::new(), priority: Priority::default() };
            let peer_instance =
                if let Peer::Machine(far) = peer { Some(&assembly.instances[far.instance]) } else { None };
            let Some(optional_peer) = peer_instance.filter(|far| far.is_optional).and_then(|far| far.machine) else {
                posts.push(post);
                continue;
            };
            let post_if = |condition| Action::If(condition, String::new(), vec![post.clone()], Vec::new());
            posts.push(post_if(Term::Exists(optional_peer)));
            on_creation.push((optional_peer, post_if(Term::Started(receiver))));
        }
        machine.prepend_start_actions(&posts);
    }
}
