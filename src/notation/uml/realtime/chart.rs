//! The state machine of a capsule as it is drawn, with what it inherits. Its code is still text.

use rustc_hash::{FxHashMap, FxHashSet};

use super::capsule::Capsule;
use super::cpp::{Form, parse};
use super::inheritance::{Definition, constrained_away, is_exclusion, merge};
use super::types::name_in_library;
use crate::input::InputError;
use crate::notation::uml::machine::xmi::{kind_of, reach};
use crate::notation::uml::machine::{Kind, MAX_DEPTH, MAX_PARTS, Machine, Transition, Vertex};
use crate::notation::uml::xmi::Element;
use crate::wording::single_spaced;

/// The most characters of code that a picture shows in one place.
const MAX_SHOWN: usize = 60;

/// A trigger.
#[derive(Clone, PartialEq, Eq)]
pub struct Event {
    /// The positions of its ports.
    pub ports: Vec<usize>,
    /// The name of its message, or `*` for any.
    pub message: String,
}

/// What is written on a transition.
#[derive(Clone, Default)]
pub struct Inscription {
    pub events: Vec<Event>,
    pub guard: Option<String>,
    pub effect: String,
}

pub struct Chart {
    /// It has no triggers, guards or actions yet.
    pub machine: Machine,
    /// The entry and exit code of each vertex.
    pub behaviours: Vec<[String; 2]>,
    /// One for each transition.
    pub inscriptions: Vec<Inscription>,
}

/// `text` on one line, cut after `most` characters.
pub fn abridged(text: &str, most: usize) -> String {
    let line = single_spaced(text);
    line.char_indices().nth(most).map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

/// What a picture shows of `code`: its statements, without those that only print.
fn shown(code: &str) -> String {
    let prints = |text: &str| ["log", "std::cout", "cout", "printf"].iter().any(|it| text.starts_with(it));
    let statements = parse(code).into_iter().filter(|it| !prints(it.text) && !matches!(it.form, Form::Declaration(..)));
    let all = statements.map(|it| it.text.replace(".send()", "").replace("this->", "")).collect::<Vec<_>>().join(" ");
    abridged(all.trim_start_matches("return ").trim_end_matches(';'), MAX_SHOWN)
}

/// The C++ of a behaviour or a constraint, which may have a body in each of several languages.
pub fn body(element: Element) -> Option<String> {
    let opaque = element.get("specification").filter(|it| it.kind() == "OpaqueExpression").unwrap_or(element);
    let own = opaque.values("language").position(|language| language == "C++");
    let text = own.and_then(|at| opaque.values("body").nth(at)).or_else(|| opaque.value("body"));
    text.map(String::from).or_else(|| element.text().filter(|_| element.tag() != "ownedBehavior"))
}

struct Reader<'a, 'x> {
    capsule: &'a Capsule<'x>,
    excluded: FxHashSet<Element<'x>>,
    vertices: FxHashMap<Element<'x>, usize>,
    /// The one region of the machine, and of each state that has any.
    regions: FxHashMap<Option<usize>, usize>,
    chart: Chart,
}

impl Chart {
    pub fn read(capsule: &Capsule, warnings: &mut Vec<String>) -> Result<Self, InputError> {
        let all = || capsule.machines.iter().flat_map(|machine| machine.descendants());
        let machine = Machine { name: capsule.name.clone(), capsule: Some(capsule.name.clone()), ..Machine::default() };
        let chart = Self { machine, behaviours: Vec::new(), inscriptions: Vec::new() };
        let (vertices, regions) = Default::default();
        let mut reader = Reader { capsule, excluded: constrained_away(all()), vertices, regions, chart };
        if all().filter(|it| it.kind() == "Transition" || kind_of(*it, None).is_some()).count() > MAX_PARTS {
            return Err(capsule
                .element
                .error(format!("the state machine has more than {MAX_PARTS} vertices and transitions")));
        }
        merge(all().filter(|it| kind_of(*it, None).is_some())).iter().try_for_each(|vertex| reader.vertex(vertex))?;
        merge(all().filter(|it| it.kind() == "Transition")).iter().for_each(|it| reader.transition(it, warnings));
        Ok(reader.chart)
    }
}

impl<'x> Reader<'_, 'x> {
    fn code(&self, definition: &Definition<'x>, feature: &str) -> Option<String> {
        definition.get(feature).filter(|it| !is_exclusion(*it) && !self.excluded.contains(it)).and_then(body)
    }

    fn vertex(&mut self, definition: &Definition<'x>) -> Result<(), InputError> {
        let (own, first) = (definition.own(), definition.0[definition.0.len() - 1]);
        let around = first.ancestors().find(|it| it.kind() == "State");
        let owner = around.and_then(|state| self.vertices.get(&state).copied());
        let is_left_out = self.excluded.contains(&first) || around.is_some() && owner.is_none();
        let Some(kind) = kind_of(first, owner).filter(|_| !is_left_out) else { return Ok(()) };
        if owner.is_some_and(|owner| self.chart.machine.lineage(owner).nth(MAX_DEPTH).is_some()) {
            return Err(own.error(format!("states nest more than {MAX_DEPTH} deep")));
        } else if definition.0.iter().any(|it| it.all("region").count() > 1) || matches!(kind, Kind::Fork | Kind::Join)
        {
            let error = own.error(format!("\"{}\" needs orthogonal regions, which UML-RT does not have", own.label()));
            return Err(error.remedy("give each region a capsule of its own"));
        }
        let behaviours = ["entry", "exit"].map(|feature| self.code(definition, feature).unwrap_or_default());
        let machine = &mut self.chart.machine;
        let region = match kind {
            Kind::EntryPoint(state) | Kind::ExitPoint(state) => machine.vertices[state].region,
            _ => *self.regions.entry(owner).or_insert_with(|| machine.add_region(owner)),
        };
        let is_hidden = definition.is_hidden();
        let texts = ["entry", "exit"].into_iter().zip(behaviours.each_ref().map(|code| shown(code)));
        let notes = texts.filter(|(_, text)| !text.is_empty()).map(|(word, text)| format!("{word} / {text}"));
        let notes = is_hidden.then(|| "«hidden»".into()).into_iter().chain(notes).collect();
        let (id, name) = (own.id().into(), definition.name());
        let position = machine.add_vertex(Vertex { id, name, kind, region, notes, is_hidden, ..Vertex::default() });
        self.vertices.extend(definition.0.iter().map(|&element| (element, position)));
        self.chart.behaviours.push(behaviours);
        Ok(())
    }

    /// A transition keeps the triggers that it inherits, unless it excludes them or has its own of the same name.
    fn events(&self, transition: &Definition<'x>) -> Vec<Event> {
        let (mut events, mut names) = (Vec::new(), FxHashSet::default());
        for generation in &transition.0 {
            let triggers = || generation.all("trigger").filter(|it| !self.excluded.contains(it));
            for event in triggers().filter(|it| !names.contains(&it.name())).map(|it| self.event(it)) {
                events.extend((!events.contains(&event)).then_some(event));
            }
            names.extend(triggers().map(Element::name).filter(|name| !name.is_empty()));
        }
        events
    }

    fn event(&self, trigger: Element<'x>) -> Event {
        let message = match trigger.get("event") {
            Some(event) if event.kind() == "AnyReceiveEvent" => Some("*".into()),
            Some(event) => event.name_of("operation").or_else(|| event.name_of("signal")).or(Some(event.name())),
            None => name_in_library(trigger, "event"),
        };
        let ports = match trigger.references("port").next() {
            Some(_) => trigger.all("port").filter_map(|port| self.capsule.port_of(port)).collect(),
            None => (0..self.capsule.ports.len()).collect(),
        };
        Event { ports, message: message.unwrap_or_else(|| trigger.label()) }
    }

    fn transition(&mut self, definition: &Definition<'x>, warnings: &mut Vec<String>) {
        let ends = ["source", "target"].map(|end| definition.get(end));
        let [Some(&source), Some(&target)] = [ends[0], ends[1].or(ends[0])].map(|end| self.vertices.get(&end?)) else {
            // A transition goes without a word with the vertex that is excluded.
            let (owner, name) = (&self.capsule.name, definition.own().label());
            let warning = format!("In \"{owner}\", the transition \"{name}\" has no source, and is left out.");
            return warnings.extend(ends[0].is_none().then_some(warning));
        };
        let (events, guard) = (self.events(definition), self.code(definition, "guard"));
        let (effect, is_hidden) = (self.code(definition, "effect").unwrap_or_default(), definition.is_hidden());
        let words = |event: &Event| match event.ports[..] {
            [only] => format!("{}.{}", self.capsule.ports[only].name, event.message),
            _ => event.message.clone(),
        };
        let mut caption = String::from(if is_hidden { "«hidden» " } else { "" });
        caption.push_str(&events.iter().map(words).collect::<Vec<_>>().join(", "));
        caption.extend(guard.as_ref().map(|guard| format!(" [{}]", shown(guard))));
        caption.extend(Some(shown(&effect)).filter(|it| !it.is_empty()).map(|effect| format!(" / {effect}")));
        let mut transition = Transition {
            id: definition.own().id().into(),
            name: definition.name(),
            caption: single_spaced(&caption),
            source,
            target,
            reach: reach(definition.setting("kind")),
            is_hidden,
            ..Transition::default()
        };
        if ends[1].is_none() {
            let name = definition.own().label();
            transition.mark_unsupported(format!("takes the transition \"{name}\", which has no target"));
        }
        self.chart.machine.transitions.push(transition);
        self.chart.inscriptions.push(Inscription { events, guard, effect });
    }
}
