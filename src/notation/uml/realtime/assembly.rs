//! The instances that run when a capsule is the top, and where each copy of each port leads.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::capsule::{Capsule, Part, Port, Presence, indexed};
use super::library::Library;
use super::protocol::{Message, Protocol, Variant};
use crate::input::InputError;
use crate::notation::uml::xmi::Element;

/// The most capsule instances in one system.
const MAX_INSTANCES: usize = 1000;

pub struct Instance<'a, 'x> {
    /// The parts that lead to it from the top, such as `door[1].lock`. The top has none.
    pub path: String,
    pub capsule: &'a Capsule<'x>,
    /// The instances of each of its parts.
    pub parts: Vec<Vec<usize>>,
    /// That of its part.
    pub presence: Presence,
    /// Whether it, or an instance around it, is optional.
    pub is_optional: bool,
    /// The position of its state machine in the system.
    pub machine: Option<usize>,
    parent: Option<usize>,
}

/// One copy of one port of one instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Socket {
    pub instance: usize,
    pub port: usize,
    pub index: usize,
}

/// The side of a capsule's border on which a connector meets a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Side {
    Outer,
    Inner,
}

type End = (Socket, Side);

/// What is at the far end of a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// A state machine, behind this socket.
    Machine(Socket),
    /// The environment, beyond this socket.
    Environment(Socket),
    /// A capsule that has no state machine to take messages there.
    Inert,
    Unbound,
}

pub struct Assembly<'a, 'x> {
    /// The top comes first.
    pub instances: Vec<Instance<'a, 'x>>,
    links: FxHashMap<End, End>,
    /// The top's ports that a connector leads inwards. Their spare copies do not lead to the environment.
    inward: BTreeSet<usize>,
    /// The names of the messages that can arrive at several places.
    ambiguous: BTreeSet<&'a str>,
}

impl<'a, 'x> Assembly<'a, 'x> {
    pub fn new(top: Element<'x>, library: &'a Library<'x>, warnings: &mut Vec<String>) -> Result<Self, InputError> {
        let capsule = library.capsule(top)?;
        let (path, parts, presence) = (String::new(), Vec::new(), Presence::Fixed);
        let top = Instance { path, capsule, parts, presence, is_optional: false, machine: None, parent: None };
        let ends = capsule.connectors.iter().flat_map(|connector| connector.setting("end").all("end"));
        let own = ends.filter(|end| end.get("partWithPort").is_none());
        let inward = own.filter_map(|end| capsule.port_of(end.get("role")?)).collect();
        let mut assembly =
            Self { instances: vec![top], links: FxHashMap::default(), inward, ambiguous: BTreeSet::new() };
        let (mut next, mut machines) = (0, 0..);
        while let Some(instance) = assembly.instances.get_mut(next) {
            let capsule = instance.capsule;
            if instance.presence != Presence::Plugin {
                instance.machine = capsule.machines.first().and_then(|_| machines.next());
                capsule.parts.iter().try_for_each(|part| assembly.add_part(next, part, library, warnings))?;
                assembly.connect(next, warnings);
            }
            next += 1;
        }
        assembly.bind_services();
        assembly.find_ambiguities();
        Ok(assembly)
    }

    fn add_part(
        &mut self,
        owner: usize,
        part: &Part<'x>,
        library: &'a Library<'x>,
        warnings: &mut Vec<String>,
    ) -> Result<(), InputError> {
        let (outer, name) = (self.instances[owner].capsule, &part.name);
        let mut warn = |what: &str| warnings.push(format!("In \"{}\", the part \"{name}\" {what}.", outer.name));
        let incarnations = outer.incarnations.iter().filter(|(incarnated, _)| incarnated == name);
        let kinds: Vec<_> = incarnations.map(|(_, kind)| library.named(kind).unwrap_or(part.capsule)).collect();
        let (capsule, copies) = match (part.presence, kinds.first()) {
            (Presence::Optional, Some(&first)) => (first, part.copies),
            (Presence::Optional, None) => (part.capsule, 0),
            _ => (part.capsule, part.copies),
        };
        match part.presence {
            Presence::Plugin => warn("is a plug-in, so the environment stands in for it"),
            Presence::Optional if kinds.is_empty() => warn("is optional and no code incarnates it, so it stays empty"),
            _ => {}
        }
        let mut around = std::iter::successors(Some(owner), |&inner| self.instances[inner].parent);
        if copies > 0
            && part.presence != Presence::Plugin
            && around.any(|at| self.instances[at].capsule.element == capsule)
        {
            return Err(part.definition.own().error(format!("\"{}\" is a part of itself", capsule.label())));
        } else if self.instances.len() + copies > MAX_INSTANCES {
            let error =
                part.definition.own().error(format!("the system has more than {MAX_INSTANCES} capsule instances"));
            return Err(error.remedy("replicate less, or check one capsule with --select"));
        }
        let first = self.instances.len();
        for index in 0..copies {
            let (outer, own) = (&self.instances[owner], indexed(name, index, copies));
            self.instances.push(Instance {
                path: if owner == 0 { own } else { format!("{}.{own}", outer.path) },
                capsule: library.capsule(capsule)?,
                parts: Vec::new(),
                presence: part.presence,
                is_optional: outer.is_optional || part.presence == Presence::Optional,
                machine: None,
                parent: Some(owner),
            });
        }
        self.instances[owner].parts.push((first..first + copies).collect());
        Ok(())
    }

    /// The copies of a port, in order.
    pub fn sockets(&self, instance: usize, port: usize) -> impl Iterator<Item = Socket> + use<> {
        (0..self.instances[instance].capsule.ports[port].copies).map(move |index| Socket { instance, port, index })
    }

    fn all_sockets(&self) -> impl Iterator<Item = Socket> {
        let ports =
            move |at: usize| (0..self.instances[at].capsule.ports.len()).flat_map(move |port| self.sockets(at, port));
        (0..self.instances.len()).flat_map(ports)
    }

    pub fn port(&self, socket: Socket) -> &'a Port<'x> {
        &self.instances[socket.instance].capsule.ports[socket.port]
    }

    /// What the end of a connector in `owner` can still be linked to. It is nothing if the end names no port.
    fn free_ends(&self, owner: usize, end: Element<'x>) -> Option<Vec<End>> {
        let (outer, role) = (&self.instances[owner], end.get("role")?);
        let (instances, side) = match end.get("partWithPort") {
            Some(part) => {
                let part = outer.capsule.parts.iter().position(|it| it.definition.0.contains(&part))?;
                (outer.parts[part].clone(), Side::Outer)
            }
            None => (vec![owner], Side::Inner),
        };
        let mut ends = Vec::new();
        for instance in instances {
            let capsule = self.instances[instance].capsule;
            let port = capsule.port_of(role).or_else(|| capsule.port(&role.name()))?;
            ends.extend(self.sockets(instance, port).map(|socket| (socket, side)));
        }
        ends.retain(|end| !self.links.contains_key(end));
        Some(ends)
    }

    fn link(&mut self, one: End, other: End) {
        self.links.extend([(one, other), (other, one)]);
    }

    /// Each connector pairs the copies at its ends in order. Those of a shared port are handed out one after another.
    fn connect(&mut self, owner: usize, warnings: &mut Vec<String>) {
        let capsule = self.instances[owner].capsule;
        for connector in &capsule.connectors {
            let ends = connector.setting("end").all("end").map(|end| self.free_ends(owner, end));
            let Some([one, other]) = ends.collect::<Option<Vec<_>>>().and_then(|it| <[_; 2]>::try_from(it).ok()) else {
                let (owner, name) = (&capsule.name, connector.own().label());
                warnings.push(format!(
                    "In \"{owner}\", the connector \"{name}\" does not join two ports, and is left out."
                ));
                continue;
            };
            for (one, other) in one.into_iter().zip(other) {
                if !self.links.contains_key(&one) && !self.links.contains_key(&other) {
                    self.link(one, other);
                }
            }
        }
    }

    /// Gives each access point the next free copy of the provision point that has its name.
    fn bind_services(&mut self) {
        let mut services = BTreeMap::<&str, [Vec<End>; 2]>::new();
        for socket in self.all_sockets().filter(|it| !self.links.contains_key(&(*it, Side::Outer))) {
            if let Some((name, provides)) = &self.port(socket).service {
                services.entry(name).or_default()[usize::from(*provides)].push((socket, Side::Outer));
            }
        }
        for [users, providers] in services.into_values() {
            users.into_iter().zip(providers).for_each(|(user, provider)| self.link(user, provider));
        }
    }

    /// Where messages go that a state machine sends on `socket`. Those that it gets there come from the same place.
    pub fn peer(&self, socket: Socket) -> Peer {
        let port = self.port(socket);
        let mut end = match [Side::Outer, Side::Inner].map(|side| self.links.get(&(socket, side))) {
            _ if port.protocol != Protocol::Messages => return Peer::Unbound,
            [Some(end), None] => *end,
            [None, Some(end)] if port.is_behaviour => *end,
            [None, None] if port.service.as_ref().is_some_and(|(name, _)| self.is_bound(name)) => return Peer::Unbound,
            [None, None] if socket.instance == 0 && self.inward.contains(&socket.port) => return Peer::Unbound,
            [None, None] if socket.instance == 0 || port.service.is_some() => return Peer::Environment(socket),
            _ => return Peer::Unbound,
        };
        // Each end has at most one link, and the first socket has only one, so this cannot go round in a circle.
        while let Some(next) = self.links.get(&(end.0, if end.1 == Side::Outer { Side::Inner } else { Side::Outer })) {
            end = *next;
        }
        let ((far, side), instance) = (end, &self.instances[end.0.instance]);
        match instance.machine {
            Some(_) if side == Side::Outer || self.port(far).is_behaviour => Peer::Machine(far),
            _ if far.instance == 0 || instance.presence == Presence::Plugin => Peer::Environment(far),
            _ if side == Side::Outer => Peer::Inert,
            _ => Peer::Unbound,
        }
    }

    /// Whether the system both provides and uses the service `name`.
    fn is_bound(&self, name: &str) -> bool {
        let points = || self.instances.iter().flat_map(|it| &it.capsule.ports).filter_map(|port| port.service.as_ref());
        [false, true].iter().all(|role| points().any(|(own, provides)| own == name && provides == role))
    }

    fn find_ambiguities(&mut self) {
        let mut places = BTreeMap::<&str, usize>::new();
        for socket in self.all_sockets().filter(|it| self.instances[it.instance].machine.is_some()) {
            let peer = self.peer(socket);
            for message in self.port(socket).messages.iter().filter(|message| !message.is_hidden) {
                *places.entry(&message.name).or_default() += match peer {
                    Peer::Machine(_) => usize::from(message.is_received),
                    Peer::Environment(_) => usize::from(message.is_received) + usize::from(message.is_sent),
                    Peer::Inert | Peer::Unbound => 0,
                };
            }
        }
        self.ambiguous = places.into_iter().filter(|(_, count)| *count > 1).map(|(name, _)| name).collect();
    }

    /// What an observer sees when `message` passes `socket`. The `mark` tells its direction.
    pub fn seen_as(&self, socket: Socket, mark: char, message: &Message, variant: &Variant) -> Option<String> {
        let (path, port, name) = (&self.instances[socket.instance].path, self.port(socket), &message.name);
        let head = match path.as_str() {
            _ if !self.ambiguous.contains(name.as_str()) => name.clone(),
            "" => format!("{}{mark}{name}", port.copy(socket.index)),
            _ => format!("{path}.{}{mark}{name}", port.copy(socket.index)),
        };
        (!message.is_hidden && !port.definition.is_hidden()).then(|| variant.after(&head))
    }

    /// The name of the state machine's signal for `message` at `socket`.
    pub fn signal(&self, socket: Socket, message: &str, variant: &Variant) -> String {
        variant.after(&format!("{}.{message}", self.port(socket).copy(socket.index)))
    }

    /// The state machines that come into being with `instance`.
    pub fn created_with(&self, instance: usize) -> Vec<usize> {
        let (mut machines, mut pending) = (Vec::new(), vec![instance]);
        while let Some(instance) = pending.pop().map(|at| &self.instances[at]) {
            machines.extend(instance.machine);
            pending
                .extend(instance.parts.iter().flatten().filter(|&&at| self.instances[at].presence == Presence::Fixed));
        }
        machines
    }
}
