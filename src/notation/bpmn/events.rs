//! Events: what each waits for or throws, boundary events, and links.

use std::collections::{BTreeMap, BTreeSet};

use super::reader::{MAX_CATCHES, Reader};
use super::xml::{ById, Element, local_name};
use crate::notation::flow::{Escape, Kind, MAX_REPETITIONS, NodeId, Throw, Trigger};

impl<'a> Reader<'a> {
    /// The event's definitions, its own and those that it refers to.
    pub fn event_definitions(&self, event: Element<'a>) -> Vec<Element<'a>> {
        let own = event.children().filter(|child| child.tag().ends_with("EventDefinition"));
        let shared =
            event.all("eventDefinitionRef").filter_map(|reference| self.definitions.get(reference.raw_text()?));
        own.chain(shared).collect()
    }

    pub fn definition(&self, event: Element<'a>, tag: &str) -> Option<Element<'a>> {
        self.event_definitions(event).into_iter().find(|definition| definition.tag() == tag)
    }

    pub fn event(&mut self, node: NodeId, element: Element<'a>) {
        let catches = matches!(element.tag(), "startEvent" | "boundaryEvent" | "intermediateCatchEvent");
        let definitions = self.event_definitions(element);
        if element.tag() == "endEvent" {
            self.graph[node].kind = Kind::End;
        } else if let ([only], false) = (definitions.as_slice(), element.tag() == "startEvent") {
            self.graph[node].noun = event_noun(only.tag());
        }
        for &definition in &definitions {
            let kind = definition.tag().trim_end_matches("EventDefinition");
            let throw = match kind {
                "signal" => Some(Throw::Signal(self.get_signal_key(definition).unwrap_or_else(|| element.name()))),
                "error" => Some(Throw::Escape(Escape::Error, self.key(definition, "errorRef", "errorCode"))),
                "escalation" => {
                    Some(Throw::Escape(Escape::Escalation, self.key(definition, "escalationRef", "escalationCode")))
                }
                "cancel" => Some(Throw::Escape(Escape::Cancel, None)),
                "terminate" => Some(Throw::Terminate),
                _ => None,
            };
            let this = &mut self.graph[node];
            this.is_message_event |= kind == "message";
            match (throw, catches) {
                (Some(Throw::Signal(key)), true) => this.triggers.push(Trigger::Signal(key)),
                (Some(Throw::Escape(kind, code)), true) => this.triggers.push(Trigger::Escape(kind, code)),
                (Some(throw), false) => this.throws.push(throw),
                (None, false) if kind == "compensate" => self.compensation.throws.push((node, definition)),
                (None, true) if matches!(kind, "timer" | "conditional") => {
                    let assumption = assumption(element, definition);
                    this.triggers.push(match count_expiries(definition).filter(|_| kind == "timer") {
                        Some(repetitions) => Trigger::Timer { assumption, repetitions },
                        None => Trigger::Outside(assumption),
                    });
                }
                _ => {}
            }
        }
    }

    /// The name of the signal that `definition` refers to, or else what a vendor's attribute says.
    fn get_signal_key(&self, definition: Element) -> Option<String> {
        let expression =
            ["signalExpression", "signalName"].into_iter().find_map(|it| definition.get_vendor_attribute(it));
        let key = self.key(definition, "signalRef", "name").or(expression.map(String::from))?;
        let value = unquote_expression(&key);
        Some(strip_expression_delimiters(value).map_or_else(|| value.into(), |expression| format!("={expression}")))
    }

    /// What a thrower and a catcher must share: the code or name of what the definition refers to, or else its id.
    fn key(&self, definition: Element, reference: &str, code: &str) -> Option<String> {
        let Some(reference) = definition.attribute(reference) else {
            return definition.get_vendor_attribute(code).map(String::from);
        };
        let code = self.definitions.get(reference).and_then(|target| target.attribute(code));
        Some(code.unwrap_or_else(|| local_name(reference)).to_owned())
    }

    pub fn attach_boundaries(&mut self) {
        for (element, scope) in std::mem::take(&mut self.boundaries) {
            let host = self.node_near(scope, element, "attachedToRef");
            let can_host = |&host: &NodeId| matches!(self.graph[host].kind, Kind::Activity(_) | Kind::Handler { .. });
            let Some(host) = host.filter(can_host) else {
                let name = element
                    .attribute("name")
                    .map_or_else(|| element.id().into(), |_| format!("\"{}\"", element.name()));
                self.report_defect(
                    element,
                    vec![scope],
                    format!("the boundary event {name} is attached to no activity"),
                );
                continue;
            };
            if self.definition(element, "compensateEventDefinition").is_some() {
                self.compensation.boundaries.add(element.id(), host);
                continue;
            }
            let (scope, actor) = (self.graph[host].scope, self.graph[host].actor.clone());
            let event = self.add_node(element, scope, &actor);
            self.event(event, element);
            let must_interrupt =
                |trigger: &Trigger| matches!(trigger, Trigger::Escape(Escape::Error | Escape::Cancel, _));
            let interrupting =
                element.flag("cancelActivity").unwrap_or(true) || self.graph[event].triggers.iter().any(must_interrupt);
            self.graph.attach(event, host, interrupting);
        }
    }

    /// Joins each link throw to its catch in the same scope: the one that either names by id, or else by name.
    /// The error is a catch of a name that too many have.
    pub fn link(&mut self) -> Result<(), Element<'a>> {
        let links: Vec<_> = self.graph.nodes().filter_map(|node| Some((node, self.link_definition(node)?))).collect();
        let (catches, throws): (Vec<_>, Vec<_>) =
            links.into_iter().partition(|(node, _)| self.elements[node.index()].tag() == "intermediateCatchEvent");
        let key = |(node, definition): (NodeId, Element)| {
            let name = Some(definition.name()).filter(|name| !name.is_empty());
            (self.graph[node].scope, name.unwrap_or_else(|| self.graph[node].name.clone()))
        };
        let mut unreached: BTreeSet<_> = catches.iter().map(|&(catch, _)| catch).collect();
        let (mut by_name, mut by_id, mut by_source) = (BTreeMap::<_, Vec<_>>::new(), ById::default(), ById::default());
        for (catch, definition) in catches {
            let alike = by_name.entry(key((catch, definition))).or_default();
            alike.push(catch);
            if alike.len() > MAX_CATCHES {
                return Err(definition);
            }
            by_id.add(definition.id(), catch);
            for source in definition.all("source").filter_map(Element::raw_text) {
                by_source.add(local_name(source), catch);
            }
        }
        let targets = |(throw, definition): (NodeId, Element)| {
            let named = definition.child("target").and_then(|target| by_id.get(target.raw_text()?));
            let named = named.or_else(|| by_source.get(definition.id()));
            let named = named.filter(|&catch| self.graph[catch].scope == self.graph[throw].scope);
            let alike = || by_name.get(&key((throw, definition))).cloned().unwrap_or_default();
            (throw, named.map_or_else(alike, |catch| vec![catch]))
        };
        for (throw, catches) in throws.into_iter().map(targets).collect::<Vec<_>>() {
            match catches.len() {
                0 => self.report_node_defect(throw, "has no link of its name to go to"),
                1 => {}
                _ => self.report_node_defect(throw, "has several links of its name to go to"),
            }
            for catch in catches {
                self.graph.link(throw, catch);
                unreached.remove(&catch);
            }
        }
        unreached.into_iter().for_each(|catch| self.report_node_defect(catch, "has no link of its name to come from"));
        Ok(())
    }

    pub fn link_definition(&self, node: NodeId) -> Option<Element<'a>> {
        let element = self.elements[node.index()];
        element.tag().ends_with("Event").then(|| self.definition(element, "linkEventDefinition"))?
    }
}

fn event_noun(definition: &str) -> &'static str {
    match definition.trim_end_matches("EventDefinition") {
        "message" => "message event",
        "timer" => "timer event",
        "conditional" => "conditional event",
        "signal" => "signal event",
        "error" => "error event",
        "escalation" => "escalation event",
        "cancel" => "cancel event",
        "compensate" => "compensation event",
        "link" => "link event",
        _ => "event",
    }
}

/// What a run takes for granted when a timer or conditional event fires.
fn assumption(event: Element, definition: Element) -> String {
    let written = definition.children().filter(|child| child.tag() != "documentation").map(Element::text);
    let what = [event.name()].into_iter().chain(written).find(|text| !text.is_empty());
    let what = what.map_or_default(|text| format!(" \"{text}\""));
    match definition.tag() {
        "timerEventDefinition" => format!("the timer{what} expires"),
        _ => format!("the condition{what} comes true"),
    }
}

/// How often a timer can expire in one run of what it watches. `None` means any number of times.
/// A timer that states no date, duration or cycle may be a cycle.
fn count_expiries(definition: Element) -> Option<u32> {
    let has_single_expiry = ["timeDate", "timeDuration"].into_iter().any(|tag| definition.child(tag).is_some());
    let cycle = definition.child("timeCycle").map(Element::text).filter(|it| !it.is_empty() || !has_single_expiry);
    let Some(cycle) = cycle else { return has_single_expiry.then_some(1) };
    let (repetitions, _) = unquote_expression(&cycle).strip_prefix('R')?.split_once('/')?;
    repetitions.parse().ok().filter(|&count| count <= MAX_REPETITIONS)
}

/// `text` without its FEEL or JUEL delimiters and the whitespace next to them. `None` if it is no expression.
fn strip_expression_delimiters(text: &str) -> Option<&str> {
    let strip_juel = || text.strip_prefix(['$', '#'])?.strip_prefix('{')?.strip_suffix('}');
    text.strip_prefix('=').or_else(strip_juel).map(str::trim)
}

/// The value of a FEEL or JUEL expression that is one string literal, or else `text` itself.
fn unquote_expression(text: &str) -> &str {
    let literal = strip_expression_delimiters(text).and_then(|expression| {
        ['"', '\''].into_iter().find_map(|quote| {
            expression.strip_prefix(quote)?.strip_suffix(quote).filter(|content| !content.contains(quote))
        })
    });
    literal.unwrap_or(text)
}
