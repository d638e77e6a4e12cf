//! State machines as modelling tools save them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Action, Declaration, Guard, Storage, Term};
use super::effect_activity::read_actions;
use super::syntax::{actions, range};
use super::{Kind, MAX_DEPTH, MAX_PARTS, Machine, Reach, Transition, Trigger, Vertex, add_systems, label};
use crate::input::InputError;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use crate::notation::uml::xmi::{Element, Xmi};
use crate::wording::single_spaced;

/// Adds a model for each group of the file's state machines that communicate.
pub fn read(xmi: &Xmi, options: &ReadOptions, found: &mut Behaviours) {
    let mut machines = Vec::new();
    for element in running(xmi) {
        match parse(element, &mut found.warnings) {
            // Modelling tools save an empty state machine for each new diagram.
            Ok(_) if !element.descendants().any(|inner| matches!(inner.tag(), "subvertex" | "transition")) => {
                found.ignore_diagram(element.error("the state machine has no state"));
            }
            Ok(mut machine) => {
                let class = element.parent().filter(|owner| is_class(*owner));
                let parts = xmi.all("Property").filter(|part| class.is_some() && part.get("type") == class);
                machine.aliases.extend(parts.map(Element::name).filter(|name| !name.is_empty()));
                machines.push(machine);
            }
            Err(refusal) => found.add(&element.label(), Err(refusal)),
        }
    }
    add_systems(machines, options, found, |cause| InputError::new(&xmi.source().name, cause));
}

/// The state machines that run on their own: not a submachine, the contract of an activity or part of a capsule.
pub fn running(xmi: &Xmi) -> Vec<Element<'_>> {
    let is_use = |state: &Element, used: &Element| !state.ancestors().any(|owner| owner == *used);
    let used: FxHashSet<_> =
        xmi.all("State").filter_map(|state| submachine(state).filter(|used| is_use(&state, used))).collect();
    let has_use = |owner: Element| owner.kind() == "Activity" || owner.stereotype("Capsule").is_some();
    let is_owned = |element: &Element| element.parent().is_some_and(has_use);
    xmi.elements().filter(|element| is_machine(*element) && !used.contains(element) && !is_owned(element)).collect()
}

fn is_machine(element: Element) -> bool {
    matches!(element.kind(), "StateMachine" | "ProtocolStateMachine")
}

/// Visual Paradigm wraps a submachine in another that has no regions.
fn submachine(state: Element) -> Option<Element> {
    let named = state.get("submachine")?;
    let wrapped = named.children().find(|child| is_machine(*child)).filter(|_| named.get("region").is_none());
    wrapped.or(Some(named))
}

fn is_class(element: Element) -> bool {
    matches!(element.kind(), "Class" | "Component" | "Actor" | "Node" | "Device")
}

/// The state machine `element`, with its submachines filled in. The only machine of a class takes the class's name.
pub fn parse(element: Element, warnings: &mut Vec<String>) -> Result<Machine, InputError> {
    let class = element.parent().filter(|owner| is_class(*owner));
    let namesake = class.filter(|class| class.children().filter(|child| is_machine(*child)).count() == 1);
    let owners = [Some(element), class].into_iter().flatten();
    let machine = Machine {
        name: namesake.filter(|class| !class.name().is_empty()).unwrap_or(element).label(),
        aliases: vec![element.label()],
        variables: owners.flat_map(|owner| owner.all("ownedAttribute")).filter_map(variable).collect(),
        ..Machine::default()
    };
    let mut reader = Reader { machine, open: Vec::new(), filled: FxHashSet::default(), warnings };
    reader.fill(element, None, 0)?;
    Ok(reader.machine)
}

fn variable(attribute: Element) -> Option<Declaration> {
    let kind = attribute.name_of("type").unwrap_or_default();
    let initial = attribute.get("defaultValue").and_then(Element::text).and_then(|text| Term::parse(&text).literal());
    let is_integer = ["int", "short", "long", "byte", "natural"].iter().any(|word| kind.to_lowercase().contains(word));
    let range = range(&kind);
    let is_known = range.is_some() || is_integer || initial.is_some();
    is_known.then(|| Declaration { name: attribute.name(), range, initial, storage: Storage::Variable })
}

struct Reader<'x, 'w> {
    machine: Machine,
    /// The machines that are being read, outermost first.
    open: Vec<Element<'x>>,
    filled: FxHashSet<Element<'x>>,
    warnings: &'w mut Vec<String>,
}

/// One use of a state machine.
struct Instance<'x> {
    vertices: FxHashMap<Element<'x>, usize>,
    transitions: Vec<Element<'x>>,
    /// What sets the ids of a submachine's second use apart.
    suffix: String,
}

impl<'x> Reader<'x, '_> {
    /// Reads the machine `element` into the state `host`, and returns where its vertices went.
    fn fill(
        &mut self,
        element: Element<'x>,
        host: Option<usize>,
        depth: usize,
    ) -> Result<FxHashMap<Element<'x>, usize>, InputError> {
        if self.open.contains(&element) {
            return Err(element.error(format!("\"{}\" is a submachine of itself", element.label())));
        }
        self.open.push(element);
        let repeated = host.filter(|_| !self.filled.insert(element));
        let suffix = repeated.map_or_default(|host| format!(" in {}", self.machine.vertices[host].id));
        let mut instance = Instance { vertices: FxHashMap::default(), transitions: Vec::new(), suffix };
        self.content(element, host, &mut instance, depth)?;
        for at in 0..instance.transitions.len() {
            let ends = ["source", "target"].map(|end| instance.transitions[at].get(end));
            ends.into_iter().flatten().try_for_each(|end| self.adopt(end, host, &mut instance, depth))?;
        }
        for &transition in &instance.transitions {
            self.transition(transition, &instance);
        }
        self.open.pop();
        Ok(instance.vertices)
    }

    /// Visual Paradigm saves the outermost vertices of a machine in its package. They join its first region.
    fn adopt(
        &mut self,
        end: Element<'x>,
        host: Option<usize>,
        instance: &mut Instance<'x>,
        depth: usize,
    ) -> Result<(), InputError> {
        if instance.vertices.contains_key(&end) || end.ancestors().any(is_machine) {
            return Ok(());
        }
        let outermost = [end].into_iter().chain(end.ancestors()).filter(|it| kind_of(*it, host).is_some()).last();
        let region = self.machine.regions.iter().position(|owner| *owner == host);
        outermost.zip(region).map_or(Ok(()), |(stray, region)| self.member(stray, region, host, instance, depth))
    }

    /// Reads the regions and connection points of a machine or a state.
    fn content(
        &mut self,
        element: Element<'x>,
        owner: Option<usize>,
        instance: &mut Instance<'x>,
        depth: usize,
    ) -> Result<(), InputError> {
        if depth > MAX_DEPTH {
            return Err(element.error(format!("states nest more than {MAX_DEPTH} deep")));
        } else if self.machine.vertices.len() + self.machine.transitions.len() > MAX_PARTS {
            return Err(element.error(format!("the state machine has more than {MAX_PARTS} vertices and transitions")));
        }
        let mut first = None;
        for region in element.children().filter(|child| child.kind() == "Region") {
            let position = self.machine.add_region(owner);
            first.get_or_insert(position);
            for child in region.children() {
                self.member(child, position, owner, instance, depth)?;
            }
        }
        // Some tools put vertices and transitions straight into their owner.
        for child in
            element.children().filter(|child| kind_of(*child, owner).is_some() || child.kind().ends_with("Transition"))
        {
            let region = match (kind_of(child, owner), owner) {
                (Some(Kind::EntryPoint(_) | Kind::ExitPoint(_)), Some(owner)) => self.machine.vertices[owner].region,
                _ => *first.get_or_insert_with(|| self.machine.add_region(owner)),
            };
            self.member(child, region, owner, instance, depth)?;
        }
        Ok(())
    }

    fn member(
        &mut self,
        element: Element<'x>,
        region: usize,
        owner: Option<usize>,
        instance: &mut Instance<'x>,
        depth: usize,
    ) -> Result<(), InputError> {
        instance.transitions.extend(element.kind().ends_with("Transition").then_some(element));
        let Some(kind) = kind_of(element, owner) else { return Ok(()) };
        let region = match kind {
            Kind::EntryPoint(state) | Kind::ExitPoint(state) => self.machine.vertices[state].region,
            _ => region,
        };
        let id = format!("{}{}", element.id(), instance.suffix);
        let mut vertex = Vertex { id, name: element.name(), kind, region, ..Vertex::default() };
        vertex.is_hidden = is_hidden(element);
        for (feature, word) in [("entry", "entry"), ("doActivity", "do"), ("exit", "exit")] {
            for behaviour in element.all(feature) {
                let (text, actions) = read_behaviour(behaviour);
                vertex.notes.push(format!("{word} / {text}"));
                vertex.is_busy |= word == "do";
                match word {
                    "entry" => vertex.entry.extend(actions),
                    "do" => vertex.activity.extend(actions),
                    _ => vertex.exit.extend(actions),
                }
            }
        }
        for trigger in element.all("deferrableTrigger").filter_map(trigger) {
            if let Trigger::Signal(signal) = trigger {
                vertex.notes.push(format!("{signal} / defer"));
                vertex.defers.push(signal);
            }
        }
        let position = self.machine.add_vertex(vertex);
        instance.vertices.insert(element, position);
        if kind == Kind::State {
            self.content(element, Some(position), instance, depth + 1)?;
            self.submachine(element, position, instance, depth + 1)?;
        }
        Ok(())
    }

    fn submachine(
        &mut self,
        state: Element<'x>,
        position: usize,
        instance: &mut Instance<'x>,
        depth: usize,
    ) -> Result<(), InputError> {
        let inner = match submachine(state) {
            Some(submachine) => self.fill(submachine, Some(position), depth)?,
            None => FxHashMap::default(),
        };
        if inner.is_empty() && state.references("submachine").next().is_some() {
            if submachine(state).is_some() {
                self.warnings
                    .push(format!("The submachine of \"{}\" is empty, so it is a simple state.", state.label()));
            } else {
                let cause = format!("enters \"{}\", whose submachine is not in the model's files", state.label());
                self.machine.vertices[position].entry.push(Action::Unsupported(cause));
            }
        }
        for reference in state.children().filter(|child| child.kind() == "ConnectionPointReference") {
            let point = reference.get("entry").or(reference.get("exit")).and_then(|point| inner.get(&point));
            instance.vertices.insert(reference, point.copied().unwrap_or(position));
        }
        // Some tools lead transitions straight to the submachine's own points.
        for (element, at) in inner {
            instance.vertices.entry(element).or_insert(at);
        }
        Ok(())
    }

    fn transition(&mut self, element: Element<'x>, instance: &Instance<'x>) {
        let [source, target] = ["source", "target"].map(|end| instance.vertices.get(&element.get(end)?).copied());
        let Some(source) = source else {
            return self
                .warnings
                .push(format!("The transition \"{}\" has no source, and is left out.", element.label()));
        };
        let triggers: Vec<_> = element.all("trigger").filter_map(trigger).collect();
        let constraint = element.get("guard").or(element.get("preCondition"));
        let condition =
            constraint.and_then(|it| it.text().or_else(|| it.get("specification")?.value("name").map(Into::into)));
        let condition = condition.or_else(|| element.value("guard").filter(|_| constraint.is_none()).map(Into::into));
        let condition = single_spaced(condition.unwrap_or_default().trim_start_matches('[').trim_end_matches(']'));
        let (texts, effects): (Vec<_>, Vec<_>) = element.all("effect").map(read_behaviour).unzip();
        let words = |trigger: &Trigger| match trigger {
            Trigger::Signal(text) | Trigger::Time(text) => text.clone(),
            Trigger::Change(_, text) => format!("when {text}"),
            Trigger::Activity => "do".into(),
            Trigger::Any => "all".into(),
        };
        let mut caption = triggers.iter().map(words).collect::<Vec<_>>().join(", ");
        caption.extend((!condition.is_empty()).then(|| format!(" [{condition}]")));
        caption.extend((!texts.is_empty()).then(|| format!(" / {}", texts.join("; "))));
        let mut transition = Transition {
            id: format!("{}{}", element.id(), instance.suffix),
            name: element.name(),
            caption: caption.trim().into(),
            source,
            target: target.unwrap_or(source),
            reach: reach(element),
            triggers,
            parameters: element.all("trigger").flat_map(parameters).collect(),
            guard: Guard::parse(&condition),
            effect: effects.concat(),
            is_hidden: is_hidden(element),
        };
        if target.is_none() {
            transition.mark_unsupported(format!("takes the transition \"{}\", which has no target", element.label()));
        }
        self.machine.transitions.push(transition);
    }
}

/// The text and the actions of an entry, exit, effect or `do` activity.
fn read_behaviour(element: Element) -> (String, Vec<Action>) {
    let text = element.text().or_else(|| element.name_of("specification")).unwrap_or_else(|| element.name());
    (single_spaced(&text), read_actions(element).unwrap_or_else(|| actions(&text)))
}

/// Whether `element` has the stereotype `hidden`. Without a profile, people write it as a keyword.
pub fn is_hidden(element: Element) -> bool {
    let keywords = element.all("eAnnotations").flat_map(|annotation| annotation.all("details"));
    element.stereotype("hidden").is_some()
        || keywords.filter_map(|entry| entry.value("key")).any(|key| key.eq_ignore_ascii_case("hidden"))
}

/// Which states `transition` leaves and enters.
pub fn reach(transition: Element) -> Reach {
    match transition.value("kind").map(str::to_lowercase).as_deref() {
        Some("internal") => Reach::Internal,
        Some("local") => Reach::Local,
        _ => Reach::External,
    }
}

/// What `element` is, if it is a vertex. It lies in the state `owner`, or at the top.
pub fn kind_of(element: Element, owner: Option<usize>) -> Option<Kind> {
    Some(match (element.kind(), element.value("kind").unwrap_or("initial").to_lowercase().as_str()) {
        // Enterprise Architect leads transitions straight to a machine that stands for a submachine state.
        ("State", _) => Kind::State,
        ("StateMachine", _) if element.tag() == "packagedElement" || element.tag() == "subvertex" => Kind::State,
        ("FinalState", _) | ("Pseudostate", "final") => Kind::Final,
        ("Pseudostate", "initial") => Kind::Initial,
        ("Pseudostate", "choice") => Kind::Choice,
        ("Pseudostate", "fork") => Kind::Fork,
        ("Pseudostate", "join") => Kind::Join,
        ("Pseudostate", "shallowhistory") => Kind::ShallowHistory,
        ("Pseudostate", "deephistory") => Kind::DeepHistory,
        ("Pseudostate", "terminate") => Kind::Terminate,
        ("Pseudostate", "entrypoint") => owner.map_or(Kind::Junction, Kind::EntryPoint),
        ("Pseudostate", "exitpoint") => owner.map_or(Kind::Terminate, Kind::ExitPoint),
        ("Pseudostate", _) => Kind::Junction,
        _ => return None,
    })
}

/// The attributes of the signal of a trigger, or the parameters of its operation.
fn parameters(element: Element) -> Vec<(String, usize, String)> {
    let Some(Trigger::Signal(signal)) = trigger(element) else { return Vec::new() };
    let carrier = element.get("event").and_then(|event| event.get("signal").or(event.get("operation")));
    let all = carrier.into_iter().flat_map(|it| it.all("ownedAttribute").chain(it.all("ownedParameter")));
    let inputs = all.filter(|parameter| parameter.value("direction") != Some("return"));
    inputs.enumerate().map(|(position, parameter)| (signal.clone(), position, parameter.name())).collect()
}

fn trigger(element: Element) -> Option<Trigger> {
    let event = element.get("event").unwrap_or(element);
    let text = |feature| event.get(feature).and_then(Element::text).unwrap_or_else(|| event.label());
    match event.kind() {
        "TimeEvent" => {
            Some(Trigger::Time(format!("{} {}", if event.is("isRelative") { "after" } else { "at" }, text("when"))))
        }
        "ChangeEvent" => Some(Trigger::parse_change(&text("changeExpression"))),
        "AnyReceiveEvent" if event.name().is_empty() || event.name() == "all" || event.name().starts_with("Any") => {
            Some(Trigger::Any)
        }
        _ => {
            let names =
                [event.name_of("signal"), event.name_of("operation"), Some(event.name()), Some(element.label())];
            let name = names.into_iter().flatten().find(|name| !name.is_empty())?;
            label::triggers(&name).into_iter().next()
        }
    }
}
