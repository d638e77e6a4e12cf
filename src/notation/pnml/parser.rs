//! Reads one `net` element.

use std::collections::BTreeMap;

use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::labels::{self, child, children, count, error, label};
use super::net::{Connection, Marking, Net, Place, Transition};
use super::priority::{Priority, find_stochastic_property, read_priorities};
use super::validation::{has_plain_value, validate_labels};
use crate::input::{InputError, Source};

const COLOURED_TYPES: [&str; 3] = ["symmetricnet", "highlevelnet", "hlpng"];
const COLOURED_LABELS: [&str; 3] = ["hlinitialMarking", "hlinscription", "condition"];

/// The most final markings times places, since each marking says something of every place.
const MAX_FINAL_TERMS: usize = 4_000_000;

/// What an id stands for.
#[derive(Clone, Copy)]
enum Object<'a> {
    Place(usize),
    Transition(usize),
    Reference(&'a str),
}

/// The elements of a net, from all its pages.
#[derive(Default)]
struct Elements<'a, 'x> {
    places: Vec<Node<'a, 'x>>,
    transitions: Vec<Node<'a, 'x>>,
    references: Vec<Node<'a, 'x>>,
    arcs: Vec<Node<'a, 'x>>,
    final_markings: Vec<Node<'a, 'x>>,
}

struct Objects<'a> {
    source: &'a Source,
    by_id: FxHashMap<&'a str, Object<'a>>,
}

pub fn parse(source: &Source, node: Node<'_, '_>) -> Result<Net, InputError> {
    refuse_colours(source, node)?;
    let mut elements = Elements::default();
    elements.gather(source, node)?;
    if elements.places.is_empty() && elements.transitions.is_empty() {
        return Err(error(source, node, "has no places and no transitions"));
    }
    elements.sort_by_unit(node);
    let priorities = read_priorities(source, &elements.transitions)?;
    let mut objects = Objects::new(source, &elements)?;
    let mut net = Net {
        name: identify(node).1,
        places: elements.places.iter().map(|&node| place(source, node)).collect::<Result<_, _>>()?,
        transitions: elements
            .transitions
            .iter()
            .zip(priorities)
            .map(|(&node, priority)| transition(node, priority))
            .collect(),
        final_markings: Vec::new(),
    };
    for &arc in &elements.arcs {
        connect(&mut objects, arc, &mut net)?;
    }
    for &marking in &elements.final_markings {
        net.final_markings.push(final_marking(&mut objects, marking)?);
    }
    net.final_markings.extend(read_final_marking_labels(source, &elements.places)?);
    if net.final_markings.len() * net.places.len() > MAX_FINAL_TERMS {
        let cause = format!("has final markings that, times its places, are more than {MAX_FINAL_TERMS}");
        return Err(error(source, node, cause).remedy("lead them into one by further transitions"));
    }
    Ok(net)
}

fn refuse_colours(source: &Source, net: Node<'_, '_>) -> Result<(), InputError> {
    let kind = net.attribute("type").unwrap_or_default().to_lowercase();
    if COLOURED_TYPES.iter().any(|coloured| kind.contains(coloured))
        || net.descendants().any(|node| COLOURED_LABELS.contains(&node.tag_name().name()))
    {
        return Err(error(source, net, "is a coloured net").remedy("unfold it into a place/transition net"));
    }
    Ok(())
}

impl<'a, 'x> Elements<'a, 'x> {
    fn gather(&mut self, source: &Source, net: Node<'a, 'x>) -> Result<(), InputError> {
        let mut pending = vec![net];
        while let Some(node) = pending.pop() {
            match node.tag_name().name() {
                "net" | "page" | "finalmarkings" | "finalMarkings" => pending.extend(node.children().rev()),
                "place" => self.places.push(node),
                "transition" => self.transitions.push(node),
                "referencePlace" | "referenceTransition" => self.references.push(node),
                "arc" => self.arcs.push(node),
                "marking" => self.final_markings.push(node),
                _ => continue,
            }
            let is_nested = |child: &Node<'_, '_>| {
                let tag = child.tag_name().name();
                tag.ends_with("Arc") || matches!(tag, "net" | "module" | "instance")
            };
            if let Some(nested) = node.children().find(is_nested) {
                let remedy = "export the net as one flat place/transition net";
                return Err(error(source, nested, "is not supported inside a net").remedy(remedy));
            }
            validate_labels(source, node)?;
        }
        Ok(())
    }

    /// Puts the places of each NUPN unit side by side. They exclude each other, so they pack well.
    fn sort_by_unit(&mut self, net: Node<'_, '_>) {
        let units = net.descendants().filter(|node| node.tag_name().name() == "unit");
        let members: Vec<_> = units.filter_map(|unit| child(unit, "places")).map(labels::text).collect();
        let ranks: FxHashMap<_, usize> = members.iter().flat_map(|unit| unit.split(' ')).zip(0..).collect();
        self.places.sort_by_key(|place| place.attribute("id").and_then(|id| ranks.get(id)).unwrap_or(&usize::MAX));
    }
}

impl<'a> Objects<'a> {
    fn new(source: &'a Source, elements: &Elements<'a, '_>) -> Result<Self, InputError> {
        let places = elements.places.iter().zip((0..).map(Object::Place));
        let transitions = elements.transitions.iter().zip((0..).map(Object::Transition));
        let references =
            elements.references.iter().map(|node| (node, Object::Reference(node.attribute("ref").unwrap_or_default())));
        let mut by_id = FxHashMap::default();
        for (&node, object) in places.chain(transitions).chain(references) {
            let id = node.attribute("id").ok_or_else(|| error(source, node, "has no id"))?;
            if by_id.insert(id, object).is_some() {
                return Err(error(source, node, "has the id of another element"));
            }
        }
        Ok(Self { source, by_id })
    }

    /// The place or transition that the `attribute` of `node` leads to, through any references.
    fn resolve(&mut self, node: Node<'a, '_>, attribute: &str) -> Result<Object<'a>, InputError> {
        let mut id =
            node.attribute(attribute).ok_or_else(|| error(self.source, node, format!("has no {attribute}")))?;
        let mut passed = Vec::new();
        while passed.len() <= self.by_id.len() {
            match self.by_id.get(id) {
                None => return Err(error(self.source, node, format!("refers to \"{id}\", which is not in the net"))),
                Some(&Object::Reference(next)) => passed.push(std::mem::replace(&mut id, next)),
                Some(&object) => {
                    self.by_id.extend(passed.into_iter().map(|id| (id, object)));
                    return Ok(object);
                }
            }
        }
        Err(error(self.source, node, "leads into a circle of references"))
    }
}

/// The id and the name.
pub fn identify(node: Node<'_, '_>) -> (String, String) {
    let id = node.attribute("id").unwrap_or_default();
    (id.into(), label(node, "name").unwrap_or_else(|| id.into()))
}

fn place(source: &Source, node: Node<'_, '_>) -> Result<Place, InputError> {
    let (id, name) = identify(node);
    let tokens = count(source, node, "initialMarking")?.unwrap_or(0);
    Ok(Place { id, name, tokens, capacity: count(source, node, "capacity")?.filter(|&capacity| capacity > 0) })
}

fn transition(node: Node<'_, '_>, priority: Priority) -> Transition {
    let (id, name) = identify(node);
    // ProM and pm4py mark a silent transition in one of these ways.
    let is_marked = children(node, "toolspecific").any(|tool| tool.attribute("activity") == Some("$invisible$"))
        || [label(node, "invisible"), find_stochastic_property(node, "invisible")]
            .iter()
            .flatten()
            .any(|value| value.eq_ignore_ascii_case("true"));
    let is_silent = is_marked || name == "tau" || name == "τ";
    Transition { id, name, is_silent, priority, connections: BTreeMap::new() }
}

fn connect<'a>(objects: &mut Objects<'a>, arc: Node<'a, '_>, net: &mut Net) -> Result<(), InputError> {
    let source = objects.source;
    let (place, transition, from_place) = match (objects.resolve(arc, "source")?, objects.resolve(arc, "target")?) {
        (Object::Place(place), Object::Transition(transition)) => (place, transition, true),
        (Object::Transition(transition), Object::Place(place)) => (place, transition, false),
        _ => return Err(error(source, arc, "does not join a place and a transition")),
    };
    let weight = count(source, arc, "weight")?.map_or_else(|| count(source, arc, "inscription"), |w| Ok(Some(w)))?;
    let weight = weight.unwrap_or(1);
    let Connection { takes, gives, reads, inhibited_from, resets } =
        net.transitions[transition].connections.entry(place).or_default();
    match arc_kind(arc).as_str() {
        "normal" => {
            let total = if from_place { takes } else { gives };
            *total = total.checked_add(weight).ok_or_else(|| error(source, arc, "makes a weight of 2^31 or more"))?;
        }
        "inhibitor" | "inhibition" | "tapninhibitor" => {
            *inhibited_from = Some(inhibited_from.map_or(weight, |known| known.min(weight)));
        }
        "read" | "test" => *reads = weight.max(*reads),
        "reset" => *resets = true,
        other => {
            let remedy = "use normal, inhibitor, read or reset arcs";
            return Err(error(source, arc, format!("is of the unsupported type \"{other:.40}\"")).remedy(remedy));
        }
    }
    Ok(())
}

/// The arc's type in lower case. Some editors keep it among their own data.
fn arc_kind(arc: Node<'_, '_>) -> String {
    let holders = [arc].into_iter().chain(children(arc, "toolspecific"));
    let mut kinds = holders.flat_map(|holder| ["type", "arctype", "arcType"].map(|name| label(holder, name))).flatten();
    kinds.find(|kind| !kind.eq_ignore_ascii_case("normal")).map_or_else(|| "normal".into(), |kind| kind.to_lowercase())
}

fn final_marking<'a>(objects: &mut Objects<'a>, node: Node<'a, '_>) -> Result<Marking, InputError> {
    let source = objects.source;
    let mut marking = Marking::new();
    for entry in children(node, "place") {
        let Object::Place(place) = objects.resolve(entry, "idref")? else {
            return Err(error(source, entry, "of a final marking refers to a transition"));
        };
        if !has_plain_value(entry) {
            return Err(error(source, entry, "of a final marking has its tokens in an unknown form"));
        }
        if marking.insert(place, labels::tokens(source, entry, "final marking", &labels::content(entry))?).is_some() {
            return Err(error(source, entry, "occurs twice in a final marking"));
        }
    }
    marking.retain(|_, tokens| *tokens > 0);
    Ok(marking)
}

/// The marking that the `finalMarking` labels of `places` state together, if any has one.
fn read_final_marking_labels(source: &Source, places: &[Node<'_, '_>]) -> Result<Option<Marking>, InputError> {
    let mut marking = None::<Marking>;
    for (index, &place) in places.iter().enumerate() {
        if let Some(tokens) = count(source, place, "finalMarking")? {
            marking.get_or_insert_default().extend((tokens > 0).then_some((index, tokens)));
        }
    }
    Ok(marking)
}
