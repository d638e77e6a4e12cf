//! Interactions as modelling tools save them.

use rustc_hash::FxHashMap;

use super::{
    End, Fragment, Interaction, Item, Lifeline, MAX_DEPTH, MAX_PARTS, Message, Occurrence, Operand, Operator, Sort,
};
use crate::input::InputError;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use crate::notation::uml::xmi::{Element, Xmi};
use crate::wording::single_spaced;

/// Adds a model for each interaction of the file.
pub fn read(xmi: &Xmi, options: &ReadOptions, found: &mut Behaviours) {
    for element in xmi.all("Interaction") {
        // Modelling tools save an empty interaction for each new diagram.
        if !element
            .descendants()
            .any(|inner| matches!(inner.kind(), "Message" | "InteractionUse") || inner.tag() == "message")
        {
            found.ignore_diagram(element.error("the interaction has no message"));
            continue;
        }
        found.lower(&element.label(), |warnings| {
            parse(element, warnings)?.lower(options, warnings).map_err(|cause| element.error(cause))
        });
    }
}

/// The interaction `element`, with those that it refers to filled in.
pub fn parse(element: Element, warnings: &mut Vec<String>) -> Result<Interaction, InputError> {
    let interaction = Interaction { name: element.label(), ..Interaction::default() };
    let mut reader = Reader {
        interaction,
        lifelines: FxHashMap::default(),
        gate_occurrences: FxHashMap::default(),
        open: Vec::new(),
        parts: 0,
        warnings,
    };
    reader.interaction.body = reader.body(element, 0)?;
    Ok(reader.interaction)
}

struct Reader<'x, 'w> {
    interaction: Interaction,
    lifelines: FxHashMap<Element<'x>, usize>,
    /// The interactions that are being read, outermost first.
    open: Vec<Element<'x>>,
    /// For each gate, the other end of the message that was last read at it.
    gate_occurrences: FxHashMap<Element<'x>, Occurrence>,
    parts: usize,
    warnings: &'w mut Vec<String>,
}

/// What each occurrence specification of one interaction stands for.
type Ends<'x> = FxHashMap<Element<'x>, Vec<Occurrence>>;

impl<'x> Reader<'x, '_> {
    fn body(&mut self, element: Element<'x>, depth: usize) -> Result<Vec<Item>, InputError> {
        self.open.push(element);
        let known = self.interaction.lifelines.len();
        element.children().filter(|child| child.kind() == "Lifeline").for_each(|child| self.lifeline(child, known));
        let (mut ends, mut places) = (Ends::default(), FxHashMap::default());
        for message in element.children().filter(|child| child.kind() == "Message") {
            self.count(message, depth)?;
            self.message(message, &mut ends, &mut places);
        }
        for ordering in element.descendants().filter(|inner| inner.kind() == "GeneralOrdering") {
            let [before, after] = ["before", "after"].map(|end| places.get(&ordering.get(end)?).copied());
            self.interaction.orderings.extend(before.zip(after));
        }
        let items = self.items(element, &ends, depth);
        self.open.pop();
        items
    }

    fn count(&mut self, part: Element, depth: usize) -> Result<(), InputError> {
        self.parts += 1;
        if depth > MAX_DEPTH {
            return Err(part.error(format!("fragments nest more than {MAX_DEPTH} deep")));
        } else if self.parts > MAX_PARTS {
            return Err(part.error(format!("the interaction has more than {MAX_PARTS} messages and fragments")));
        }
        Ok(())
    }

    /// A lifeline of a referenced interaction is the one of the same name among the first `known`.
    fn lifeline(&mut self, element: Element<'x>, known: usize) {
        let part = element.get("represents");
        let class = part.and_then(|part| part.get("type"));
        let mut names = [Some(element), part, class].into_iter().flatten().map(Element::name);
        let name = names.find(|name| !name.is_empty()).unwrap_or_else(|| element.id().into());
        let lifelines = &mut self.interaction.lifelines;
        let stands_for =
            |(other, &at): (&Element, &usize)| (part.is_some() && other.get("represents") == part).then_some(at);
        let same = self.lifelines.iter().filter_map(stands_for).filter(|&at| at < known).min();
        let position = same.or_else(|| lifelines[..known].iter().position(|other| other.name == name));
        let position = position.unwrap_or_else(|| {
            let applied = [Some(element), part, class].into_iter().flatten().flat_map(Element::stereotypes);
            let mut stereotypes: Vec<_> = applied.map(numbered).collect();
            stereotypes.extend(class.filter(|class| class.kind() == "Actor").map(|_| "actor".into()));
            let twins = lifelines.iter().filter(|other| other.name == name).count();
            let name = if twins == 0 { name } else { format!("{name} ({})", lifelines.len() + 1) };
            let class = class.map_or_default(Element::name);
            lifelines.push(Lifeline { id: element.id().into(), name, class, stereotypes });
            lifelines.len() - 1
        });
        self.lifelines.insert(element, position);
    }

    fn message(&mut self, element: Element<'x>, ends: &mut Ends<'x>, places: &mut FxHashMap<Element<'x>, Occurrence>) {
        let [send, receive] = ["sendEvent", "receiveEvent"].map(|feature| element.get(feature));
        let on_lifeline = |end: Option<Element<'x>>| {
            let end = end.filter(|end| end.kind() != "Gate")?;
            let lists = |(lifeline, _): &(&Element<'x>, _)| lifeline.all("coveredBy").any(|other| other == end);
            let covered =
                end.get("covered").or_else(|| self.lifelines.iter().find(lists).map(|(lifeline, _)| *lifeline));
            Some((end, *self.lifelines.get(&covered?)?))
        };
        let (mut sender, mut receiver) = (on_lifeline(send), on_lifeline(receive));
        let named = Some(element.name()).filter(|name| !name.is_empty());
        let name = named.or_else(|| element.name_of("signature")).unwrap_or_default();
        let label = element.label();
        if sender.is_none() && receiver.is_none() {
            return self.warnings.push(format!("The message \"{label}\" has no end on a lifeline, and is left out."));
        }
        for (gate, end) in [(send, End::Receive), (receive, End::Send)] {
            let occurrence = Occurrence { message: self.interaction.messages.len(), end };
            self.gate_occurrences.extend(gate.filter(|gate| gate.kind() == "Gate").map(|gate| (gate, occurrence)));
        }
        let specifications = [sender, receiver].map(|end| end.map(|(specification, _)| specification));
        if let (Some((send, _)), Some((receive, _))) = (&mut sender, &mut receiver)
            && send.parent() != receive.parent()
        {
            let deeper = if send.ancestors().count() < receive.ancestors().count() { *receive } else { *send };
            (*send, *receive) = (deeper, deeper);
            self.warnings
                .push(format!("The message \"{label}\" crosses the border of an operand, and is moved into it."));
        }
        let stereotypes = element.stereotypes().map(numbered).collect();
        self.interaction.message_stereotypes.insert(self.interaction.messages.len(), stereotypes);
        let sort = match element.value("messageSort").unwrap_or("synchCall") {
            "synchCall" => Sort::Synchronous,
            "reply" => Sort::Reply,
            _ => Sort::Asynchronous,
        };
        let message = self.interaction.messages.len();
        for ((end, place), specification) in
            [(End::Send, sender), (End::Receive, receiver)].into_iter().zip(specifications)
        {
            let (Some((place, _)), Some(specification)) = (place, specification) else { continue };
            ends.entry(place).or_default().push(Occurrence { message, end });
            places.insert(specification, Occurrence { message, end });
        }
        let [sender, receiver] = [sender, receiver].map(|end| end.map(|(_, lifeline)| lifeline));
        self.interaction.messages.push(Message { id: element.id().into(), name, sort, sender, receiver });
    }

    fn items(&mut self, owner: Element<'x>, ends: &Ends<'x>, depth: usize) -> Result<Vec<Item>, InputError> {
        let mut items = Vec::new();
        for child in owner.children() {
            items.extend(ends.get(&child).into_iter().flatten().copied().map(Item::Occurrence));
            let (operator, operands) = match child.kind() {
                "CombinedFragment" | "ConsiderIgnoreFragment" => self.combined(child, ends, depth + 1)?,
                "InteractionUse" | "InteractionOccurrence" => self.reference(child, depth + 1)?,
                "InteractionOperand" => (Operator::Seq, vec![self.operand(child, ends, depth + 1)?]),
                "Continuation" => {
                    return Err(child.error(format!("the continuation \"{}\" is not supported", child.label())));
                }
                "StateInvariant" => {
                    self.warnings.push(format!("The state invariant \"{}\" is assumed to hold.", child.label()));
                    continue;
                }
                _ => continue,
            };
            self.connect_gates(child);
            items.push(Item::Fragment(Fragment { id: child.id().into(), operator, operands }));
        }
        Ok(items)
    }

    /// Orders each send to a gate of `fragment` before the receipt from the matching gate on its other side.
    fn connect_gates(&mut self, fragment: Element<'x>) {
        let formal_gates = fragment.get("refersTo").into_iter().flat_map(|target| target.all("formalGate"));
        let gates = fragment.all("actualGate").chain(fragment.all("cfragmentGate")).chain(formal_gates);
        let ends = gates.filter_map(|gate| Some((gate, *self.gate_occurrences.get(&gate)?)));
        let (sends, mut receipts): (Vec<_>, Vec<_>) = ends.partition(|(_, occurrence)| occurrence.end == End::Send);
        let messages = &self.interaction.messages;
        for (send_gate, send) in sends {
            let is_match = |(gate, receipt): &(Element, Occurrence)| {
                (!gate.name().is_empty() && gate.name() == send_gate.name())
                    || messages[receipt.message].name == messages[send.message].name
            };
            if let Some(index) = receipts.iter().position(is_match) {
                self.interaction.orderings.push((send, receipts.remove(index).1));
            }
        }
    }

    fn operand(&mut self, element: Element<'x>, ends: &Ends<'x>, depth: usize) -> Result<Operand, InputError> {
        self.count(element, depth)?;
        let guard = element.get("guard").and_then(Element::text).unwrap_or_default();
        let guard = single_spaced(guard.trim_matches(['[', ']']));
        Ok(Operand { guard, items: self.items(element, ends, depth)? })
    }

    fn combined(
        &mut self,
        element: Element<'x>,
        ends: &Ends<'x>,
        depth: usize,
    ) -> Result<(Operator, Vec<Operand>), InputError> {
        let parts = || element.children().filter(|child| child.kind() == "InteractionOperand");
        let operands: Vec<_> = parts().map(|part| self.operand(part, ends, depth)).collect::<Result<_, _>>()?;
        let keyword = element.value("interactionOperator").unwrap_or("seq");
        let caption = operands.first().map_or("", |first| &first.guard);
        let operator = Operator::named(keyword, caption, element.all("message").map(Element::name).collect());
        let mut operator =
            operator.ok_or_else(|| element.error(format!("\"{keyword}\" is no operator of a fragment")))?;
        if let (Operator::Loop { least, most }, Some(guard)) =
            (&mut operator, parts().find_map(|part| part.get("guard")))
        {
            let [low, high] = ["minint", "maxint"].map(|bound| guard.get(bound).and_then(Element::text));
            let number = |text: &String| text.trim().parse::<u32>().ok();
            *least = low.as_ref().and_then(number).unwrap_or(*least);
            // UML reads a lower bound alone as the exact number, but tools write a lower bound of zero by default.
            *most = high.as_ref().map_or_else(|| most.or((*least > 0).then_some(*least)), number);
        }
        Ok((operator, operands))
    }

    fn reference(&mut self, element: Element<'x>, depth: usize) -> Result<(Operator, Vec<Operand>), InputError> {
        self.count(element, depth)?;
        let Some(target) = element.get("refersTo") else { return Ok((Operator::Ref(element.label()), Vec::new())) };
        if self.open.contains(&target) {
            return Err(element.error(format!("the recursive reference to \"{}\" is not supported", target.label())));
        }
        Ok((Operator::Ref(target.label()), vec![Operand { guard: String::new(), items: self.body(target, depth)? }]))
    }
}

/// The name of an applied stereotype, followed by its layer's number if it has one.
fn numbered(stereotype: Element) -> String {
    let name = stereotype.kind();
    stereotype.value("layerNumber").map_or_else(|| name.into(), |number| format!("{name} {number}"))
}
