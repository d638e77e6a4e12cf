//! Sequence diagrams.

pub(super) mod arrow;

use std::slice::Iter;

use rustc_hash::FxHashMap;

use super::text::{any_keyword, is_word, keyword, plain};
use super::{Block, Kind, Line};
use crate::input::InputError;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use crate::notation::uml::interaction::{
    End, Fragment, Interaction, Item, Lifeline, MAX_DEPTH, MAX_PARTS, Message, Occurrence, Operand, Operator, Sort, key,
};
use arrow::{Arrow, Mention, arrow, mention};

const PARTICIPANTS: &[&str] =
    &["participant", "actor", "boundary", "control", "entity", "database", "collections", "queue"];
const FRAMES: &[&str] = &["alt", "opt", "loop", "par", "par2", "break", "critical", "group", "partition"];

/// Adds a model for each sequence diagram among `blocks`.
pub(super) fn read(blocks: &[Block], options: &ReadOptions, found: &mut Behaviours) {
    for block in blocks.iter().filter(|block| block.kind == Kind::Sequence) {
        found.lower(&block.name, |warnings| {
            parse(block, blocks, warnings)?.lower(options, warnings).map_err(|cause| block.error(cause))
        });
    }
}

/// The interaction that `block` draws. A `ref` is looked for among `blocks`.
pub fn parse(block: &Block, blocks: &[Block], warnings: &mut Vec<String>) -> Result<Interaction, InputError> {
    let mut parser = Parser {
        blocks,
        open: vec![block],
        interaction: Interaction { name: block.name.clone(), ..Interaction::default() },
        codes: FxHashMap::default(),
        activations: Vec::new(),
        activates_all: false,
        lines: 0,
        warnings,
    };
    parser.interaction.body = parser.body(block, 0)?;
    Ok(parser.interaction)
}

struct Parser<'a> {
    blocks: &'a [Block],
    /// The diagrams that are being read, outermost first.
    open: Vec<&'a Block>,
    interaction: Interaction,
    codes: FxHashMap<String, usize>,
    /// The messages that `return` answers, latest last.
    activations: Vec<usize>,
    activates_all: bool,
    lines: usize,
    warnings: &'a mut Vec<String>,
}

/// What ends a run of items.
enum Close<'a> {
    Else(&'a Line, &'a str),
    End(&'a Line),
    Diagram,
}

impl<'a> Parser<'a> {
    fn body(&mut self, block: &'a Block, depth: usize) -> Result<Vec<Item>, InputError> {
        match self.items(&mut block.lines.iter(), depth)? {
            (items, Close::Diagram) => Ok(items),
            (_, Close::Else(line, _) | Close::End(line)) => {
                Err(line.error(format!("`{}` is in no fragment", line.text)))
            }
        }
    }

    fn items(&mut self, lines: &mut Iter<'a, Line>, depth: usize) -> Result<(Vec<Item>, Close<'a>), InputError> {
        // A slanted arrow lands below the next message that is not slanted.
        let (mut items, mut in_flight) = (Vec::new(), Vec::new());
        let close = loop {
            let Some(line) = lines.next() else { break Close::Diagram };
            self.lines += 1;
            if depth > MAX_DEPTH {
                return Err(line.error(format!("fragments nest more than {MAX_DEPTH} deep")));
            } else if self.lines > MAX_PARTS {
                return Err(line.error(format!("the diagram has more than {MAX_PARTS} lines")));
            }
            let text = line.text.trim_start_matches('&').trim_start();
            let count = items.len();
            if self.interaction.messages.len() > 2 * MAX_PARTS {
                return Err(line.error(format!("the diagram has more than {} messages", 2 * MAX_PARTS)));
            }
            if let Some(arrow) = arrow(text) {
                let is_slanted = arrow.is_slanted && arrow.sender.is_some() && arrow.receiver.is_some();
                items.extend(self.message(arrow, line));
                if is_slanted {
                    let is_receipt =
                        |item: &mut Item| matches!(item, Item::Occurrence(Occurrence { end: End::Receive, .. }));
                    in_flight.extend(items.extract_if(count.., is_receipt));
                    continue;
                }
            } else if let Some(guard) = any_keyword(text, &["else", "also"]) {
                break Close::Else(line, guard);
            } else if keyword(text, "end").is_some() && keyword(text, "end box").is_none() {
                break Close::End(line);
            } else if let Some((word, caption)) = FRAMES.iter().find_map(|word| Some((*word, keyword(text, word)?))) {
                items.extend(self.fragment(word, caption, line, lines, depth + 1)?);
            } else if let Some(rest) = keyword(text, "ref") {
                items.push(self.reference(rest, line, lines, depth + 1)?);
            } else if let Some(label) = keyword(text, "return") {
                items.extend(self.answer(label, line));
            } else {
                self.command(text, line, lines)?;
            }
            if items.len() > count {
                items.append(&mut in_flight);
            }
        };
        items.append(&mut in_flight);
        Ok((items, close))
    }

    fn lifeline(&mut self, Mention { code, shown }: Mention) -> usize {
        let lifelines = &mut self.interaction.lifelines;
        let name = shown.filter(|shown| !shown.is_empty()).unwrap_or_else(|| plain(&code));
        let namesake = lifelines.iter().position(|other| other.name == name);
        *self.codes.entry(code.clone()).or_insert_with(|| match namesake {
            // A referenced diagram may have its own short names for the same participants.
            Some(position) if self.open.len() > 1 => position,
            _ => {
                let class = name.rsplit_once(':').map(|(_, class)| class.trim().to_owned()).unwrap_or_default();
                let name = if namesake.is_some() { format!("{name} ({code})") } else { name };
                lifelines.push(Lifeline { id: code, name, class, stereotypes: Vec::new() });
                lifelines.len() - 1
            }
        })
    }

    fn id(&self, line: &Line) -> String {
        match self.open[0].lines.first() {
            Some(first) if first.file != line.file => {
                format!("line {} of {}", line.number, line.file.rsplit('/').next().unwrap_or_default())
            }
            _ => format!("line {}", line.number),
        }
    }

    fn message(&mut self, arrow: Arrow, line: &Line) -> Vec<Item> {
        let [sender, receiver] = [arrow.sender, arrow.receiver].map(|end| end.map(|end| self.lifeline(end)));
        let extra_receivers: Vec<_> = arrow.extra_receivers.into_iter().map(|end| self.lifeline(end)).collect();
        if arrow.is_hidden {
            return Vec::new();
        }
        let message = Message { id: self.id(line), name: arrow.label, sort: arrow.sort, sender, receiver };
        let mut items = self.interaction.add(message.clone());
        if arrow.is_mutual {
            items.extend(self.interaction.add(Message { sender: receiver, receiver: sender, ..message.clone() }));
        }
        let is_reply = arrow.sort == Sort::Reply;
        // `++--` on a message to oneself is an activation that ends at once.
        if !(arrow.activates && arrow.deactivates && sender == receiver) {
            if arrow.deactivates || (self.activates_all && is_reply) {
                self.deactivate(sender);
            }
            if arrow.activates || (self.activates_all && !is_reply) {
                self.activations.push(self.interaction.messages.len() - 1);
            }
        }
        for receiver in extra_receivers {
            items.extend(self.interaction.add(Message { receiver: Some(receiver), ..message.clone() }));
            self.interaction.multicast_copies.insert(self.interaction.messages.len() - 1);
        }
        items
    }

    fn deactivate(&mut self, lifeline: Option<usize>) {
        let is_its = |&message: &usize| self.interaction.messages[message].receiver == lifeline;
        if let Some(at) = self.activations.iter().rposition(is_its) {
            self.activations.remove(at);
        }
    }

    fn answer(&mut self, label: &str, line: &Line) -> Vec<Item> {
        let Some(call) = self.activations.pop().or(self.interaction.messages.len().checked_sub(1)) else {
            self.warnings.push(format!("The `return` in line {} follows no message, and is left out.", line.number));
            return Vec::new();
        };
        let Message { sender, receiver, .. } = self.interaction.messages[call];
        let name = plain(uncoloured(label));
        self.interaction.add(Message { id: self.id(line), name, sort: Sort::Reply, sender: receiver, receiver: sender })
    }

    /// Follows a line that adds nothing to the runs.
    fn command(&mut self, text: &str, line: &Line, lines: &mut Iter<'a, Line>) -> Result<(), InputError> {
        let created = keyword(text, "create");
        let declaration = created.unwrap_or(text);
        let declared = PARTICIPANTS.iter().find_map(|kind| Some((*kind, mention(keyword(declaration, kind)?)?)));
        if let Some((kind, (named, rest))) = declared.or_else(|| Some(("participant", mention(created?)?))) {
            let position = self.lifeline(named);
            let marked = rest.split("<<").skip(1).filter_map(|part| part.split_once(">>"));
            // A stereotype may start with a coloured spot, as in `<< (C,#ADD1B2) Testable >>`.
            let marked = marked.flat_map(|(marks, _)| marks.rsplit(')').next().unwrap_or_default().split(','));
            let stereotypes = (kind != "participant").then_some(kind).into_iter().chain(marked).map(plain);
            self.interaction.lifelines[position].stereotypes.extend(stereotypes.filter(|name| !name.is_empty()));
            if rest.ends_with('[') {
                lines.find(|next| next.text.ends_with(']')).ok_or_else(|| line.error("the `[` is never closed"))?;
            }
        } else if let Some((named, _)) = keyword(text, "activate").and_then(mention) {
            let (lifeline, last) = (Some(self.lifeline(named)), self.interaction.messages.len().checked_sub(1));
            let is_cause = |last: &usize| self.interaction.messages[*last].receiver == lifeline;
            self.activations.extend(last.filter(is_cause).filter(|last| self.activations.last() != Some(last)));
        } else if let Some((named, _)) = any_keyword(text, &["deactivate", "destroy"]).and_then(mention) {
            let lifeline = self.lifeline(named);
            self.deactivate(Some(lifeline));
        } else if let Some(setting) = keyword(text, "autoactivate") {
            self.activates_all = !setting.eq_ignore_ascii_case("off");
        } else if any_keyword(text, &["box", "end box", "deactivate"]).is_none()
            && !["==", "...", "…", "||", "{"].iter().any(|spacer| text.starts_with(spacer))
        {
            return Err(line
                .error(format!("`{text}` is no line of a sequence diagram"))
                .remedy("write a message as `A -> B : text`, and quote names that have spaces or dashes"));
        }
        Ok(())
    }

    fn fragment(
        &mut self,
        word: &str,
        caption: &str,
        opening: &Line,
        lines: &mut Iter<'a, Line>,
        depth: usize,
    ) -> Result<Vec<Item>, InputError> {
        let caption = uncoloured(caption);
        let (operator, caption) = match Operator::named(word.trim_end_matches('2'), &plain(caption), Vec::new()) {
            Some(operator) => (Some(operator), caption),
            None => grouping(caption).map_or((None, caption), |(operator, caption)| (Some(operator), caption)),
        };
        let is_choice = matches!(operator, None | Some(Operator::Alt | Operator::Opt));
        let (mut operands, mut guard, activations) = (Vec::new(), guard_text(caption), self.activations.clone());
        loop {
            let (items, close) = self.items(lines, depth)?;
            operands.push(Operand { guard, items });
            match close {
                Close::Else(_, next) if next.is_empty() && is_choice => guard = "else".into(),
                Close::Else(_, next) => guard = guard_text(next),
                Close::End(_) => break,
                Close::Diagram => {
                    return Err(opening.error(format!("`{}` is never closed", opening.text)).remedy("add `end`"));
                }
            }
            self.activations.clone_from(&activations);
        }
        let operator = match operator {
            // A plain group only labels its lines.
            None if operands.len() == 1 => return Ok(operands.remove(0).items),
            None => Operator::Alt,
            Some(Operator::Opt) if operands.len() > 1 => Operator::Alt,
            Some(Operator::Break) => {
                self.activations = activations;
                Operator::Break
            }
            Some(operator) => operator,
        };
        Ok(vec![Item::Fragment(Fragment { id: self.id(opening), operator, operands })])
    }

    fn reference(
        &mut self,
        rest: &str,
        line: &Line,
        lines: &mut Iter<'a, Line>,
        depth: usize,
    ) -> Result<Item, InputError> {
        let mut text = rest.rsplit('"').next().and_then(|tail| tail.split_once(':')).map(|(_, text)| text.to_owned());
        if text.is_none() {
            let mut ahead = lines.clone().map(|next| next.text.to_lowercase());
            let length = ahead.position(|next| next == "end" || keyword(&next, "end ref").is_some());
            let length =
                length.ok_or_else(|| line.error(format!("`{}` is never closed", line.text)).remedy("add `end ref`"))?;
            text = Some(lines.take(length).map(|next| next.text.as_str()).collect::<Vec<_>>().join(" "));
            lines.next();
        }
        let name = plain(&text.unwrap_or_default());
        let mut operands = Vec::new();
        match self.blocks.iter().find(|block| block.kind == Kind::Sequence && key(&block.name) == key(&name)) {
            Some(block) if self.open.iter().any(|open| std::ptr::eq(*open, block)) => {
                return Err(line.error(format!("the recursive reference to \"{name}\" is not supported")));
            }
            Some(block) => {
                self.open.push(block);
                operands.push(Operand { guard: String::new(), items: self.body(block, depth)? });
                self.open.pop();
            }
            None => {}
        }
        Ok(Item::Fragment(Fragment { id: self.id(line), operator: Operator::Ref(name), operands }))
    }
}

/// The operator of `group strict`, `group ignore {a, b}` and the like, for which PlantUML has no word of its own.
fn grouping(caption: &str) -> Option<(Operator, &str)> {
    let (word, rest) = caption.split_at(caption.find(|letter| !is_word(letter)).unwrap_or(caption.len()));
    let rest = rest.trim();
    let listed = rest.trim_matches(['{', '}', '[', ']']).split(',').map(plain).collect();
    let operator = Operator::named(word, rest, listed)?;
    // `group critical path` is a caption.
    let is_meant = rest.is_empty()
        || rest.starts_with(['[', '{', '('])
        || matches!(operator, Operator::Opt | Operator::Loop { .. });
    is_meant.then_some((operator, rest))
}

fn uncoloured(mut text: &str) -> &str {
    while let Some(colour) = text.strip_prefix('#') {
        text = colour.trim_start_matches(is_word).trim_start();
    }
    text
}

fn guard_text(caption: &str) -> String {
    let text = plain(uncoloured(caption));
    let inner = text.strip_circumfix('[', ']').filter(|inner| !inner.contains('['));
    inner.map_or(text.as_str(), str::trim).to_owned()
}
