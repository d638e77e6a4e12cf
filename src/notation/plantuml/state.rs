//! State diagrams.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sequence::arrow::{Mention, is_hidden_arrow, mention};
use super::text::{any_keyword, is_word, keyword, plain};
use super::{Block, Kind as DiagramKind, Line};
use crate::input::InputError;
use crate::notation::ReadOptions;
use crate::notation::behaviours::Behaviours;
use crate::notation::uml::machine::code::Action;
use crate::notation::uml::machine::syntax::actions;
use crate::notation::uml::machine::{Kind, MAX_DEPTH, Machine, Reach, Transition, Trigger, Vertex, add_systems, label};

/// Adds a model for each group of the state machines in `blocks` that communicate.
pub(super) fn read(blocks: &[Block], options: &ReadOptions, found: &mut Behaviours) {
    let diagrams = || blocks.iter().filter(|block| block.kind == DiagramKind::State);
    let mut machines = Vec::new();
    for block in diagrams() {
        match parse(block) {
            Ok(drawn) => machines.extend(drawn),
            Err(refusal) => found.add(&block.name, Err(refusal)),
        }
    }
    if let Some(first) = diagrams().next() {
        add_systems(machines, options, found, |cause| first.error(cause));
    }
}

/// The machine that `block` draws. If it is nothing but composite states that each start on their own, they are the
/// machines.
pub fn parse(block: &Block) -> Result<Vec<Machine>, InputError> {
    match parts(&block.lines) {
        Some(parts) => parts.into_iter().map(|(named, lines)| Parser::machine(named, lines)).collect(),
        None => {
            Ok(vec![Parser::machine(Mention { code: String::new(), shown: Some(block.name.clone()) }, &block.lines)?])
        }
    }
}

fn opened(line: &Line) -> Option<(Mention, &str)> {
    keyword(&line.text, "state").and_then(mention).filter(|_| line.text.ends_with('{'))
}

fn closes(line: &Line) -> bool {
    line.text == "}" || keyword(&line.text, "end state") == Some("")
}

fn parts(mut lines: &[Line]) -> Option<Vec<(Mention, &[Line])>> {
    let mut parts = Vec::new();
    while let Some((first, rest)) = lines.split_first() {
        if arrow(&first.text).is_some() && is_hidden_arrow(&first.text) {
            lines = rest;
            continue;
        }
        let (named, mut depth) = (opened(first)?.0, 1);
        let end = rest.iter().position(|line| {
            depth += i32::from(opened(line).is_some()) - i32::from(closes(line));
            depth == 0
        })?;
        parts.push((named, &rest[..end]));
        lines = &rest[end + 1..];
    }
    let codes: FxHashSet<_> = parts.iter().map(|(named, _)| named.code.as_str()).collect();
    let stands_alone = |(_, lines): &(Mention, &[Line])| {
        let arrows = lines.iter().filter(|line| !is_hidden_arrow(&line.text)).filter_map(|line| arrow(&line.text));
        let ends: Vec<_> = arrows.map(|(source, target, _)| [source, target]).collect();
        ends.iter().any(|[source, _]| *source == "[*]") && !ends.iter().flatten().any(|end| codes.contains(end))
    };
    (!parts.is_empty() && parts.iter().all(stands_alone)).then_some(parts)
}

/// The end of an arrow at the start of `text`, such as `[*]`, `Idle`, `"Long name"` or `Active[H]`, and the rest.
fn end(text: &str) -> Option<(&str, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"');
    }
    let mut length = text.find(|letter| !is_word(letter) && letter != '.').unwrap_or(text.len());
    let marks = ["[*]", "[H]", "[H*]", "[h]", "[h*]"];
    length += marks.iter().find(|mark| text[length..].starts_with(**mark)).map_or(0, |mark| mark.len());
    (length > 0).then(|| text.split_at(length))
}

/// The source, the target and the label of the arrow that the line `text` draws.
fn arrow(text: &str) -> Option<(&str, &str, &str)> {
    let (left, rest) = end(text)?;
    let rest = undecorated(rest);
    let (source, target, rest) = match rest.strip_prefix('<') {
        Some(shaft) => {
            let last = shaft[..shaft.find([' ', ':']).unwrap_or(shaft.len())].rfind('-')?;
            let (right, rest) = end(shaft[last + 1..].trim_start())?;
            (right, left, rest)
        }
        None => {
            let (_, rest) = rest.trim_start_matches('x').strip_prefix('-')?.split_once('>')?;
            let (right, rest) = end(rest.trim_prefix("o ").trim_start())?;
            (left, right, rest)
        }
    };
    let rest = undecorated(rest);
    Some((source, target, if rest.is_empty() { "" } else { rest.strip_prefix(':')?.trim() }))
}

/// `text` without the stereotypes and colours at its start.
fn undecorated(text: &str) -> &str {
    let mut text = text.trim_start();
    loop {
        let stereotype = text.strip_prefix("<<").and_then(|rest| Some(rest.split_once(">>")?.1));
        let link = text.strip_prefix("[[").and_then(|rest| Some(rest.split_once("]]")?.1));
        let colour = text.strip_prefix('#').map(|rest| match rest.split_once(' ') {
            Some((colour, _)) => &rest[colour.trim_end_matches([':', '{']).len()..],
            None => &rest[rest.trim_end_matches('{').len()..],
        });
        let Some(rest) = stereotype.or(link).or(colour) else { return text };
        text = rest.trim_start();
    }
}

fn stereotyped(marks: &str, owner: Option<usize>) -> Option<Kind> {
    let kind = |name: &str| {
        Some(match name.trim().to_lowercase().as_str() {
            "choice" => Kind::Choice,
            "junction" => Kind::Junction,
            "fork" => Kind::Fork,
            "join" => Kind::Join,
            "start" => Kind::Initial,
            "end" => Kind::Final,
            "terminate" => Kind::Terminate,
            "history" => Kind::ShallowHistory,
            "history*" => Kind::DeepHistory,
            "entrypoint" | "inputpin" | "expansioninput" => owner.map_or(Kind::Junction, Kind::EntryPoint),
            "exitpoint" | "outputpin" | "expansionoutput" => owner.map_or(Kind::Junction, Kind::ExitPoint),
            _ => return None,
        })
    };
    marks.split("<<").skip(1).find_map(|part| kind(part.split_once(">>")?.0))
}

struct Parser {
    machine: Machine,
    /// What lines call the machine itself.
    code: String,
    codes: FxHashMap<String, usize>,
    /// The vertices whose place is settled. Others lie where they are first mentioned.
    placed: FxHashSet<usize>,
    /// The `[*]` and `[H]` of each region.
    marks: FxHashMap<(usize, &'static str), usize>,
    /// The first region of each composite state.
    insides: FxHashMap<usize, usize>,
    /// The regions that are open, innermost last.
    open: Vec<usize>,
}

impl Parser {
    fn machine(Mention { code, shown }: Mention, lines: &[Line]) -> Result<Machine, InputError> {
        let machine = Machine {
            name: shown.unwrap_or(code.clone()),
            aliases: vec![code.clone()],
            regions: vec![None],
            ..Machine::default()
        };
        let (codes, placed, marks, insides) = Default::default();
        let (mut parser, mut openings) =
            (Self { machine, code, codes, placed, marks, insides, open: vec![0] }, Vec::new());
        for line in lines {
            parser.line(line)?;
            openings.resize(parser.open.len() - 1, line);
        }
        match openings.pop() {
            Some(line) => Err(line.error(format!("`{}` is never closed", line.text)).remedy("add `}`")),
            None => Ok(parser.machine),
        }
    }

    fn region(&self) -> usize {
        self.open[self.open.len() - 1]
    }

    fn line(&mut self, line: &Line) -> Result<(), InputError> {
        let text = line.text.as_str();
        if let Some((source, target, _)) = arrow(text).filter(|_| is_hidden_arrow(text)) {
            [source, target].into_iter().filter(|end| !end.ends_with(']')).for_each(|end| _ = self.named(end));
        } else if let Some((source, target, text)) = arrow(text) {
            let (source, target) = (self.end(source, "initial"), self.end(target, "final"));
            if self.machine.vertices[source].kind == Kind::Initial {
                self.place(target, self.machine.vertices[source].region);
            }
            let (text, is_hidden) = unmarked(text);
            self.add_transition(Transition { is_hidden, ..label::transition(&code(&text)) }, (source, target), line);
        } else if let Some((named, rest)) = keyword(text, "state").and_then(mention) {
            self.declare(named, rest, line)?;
        } else if closes(line) && self.open.len() > 1 {
            self.open.pop();
        } else if text.len() > 1
            && (text.chars().all(|letter| letter == '-') || text.chars().all(|letter| letter == '|'))
        {
            let region = self.machine.add_region(self.machine.regions[self.region()]);
            self.open.pop();
            self.open.push(region);
        } else if let Some((name, text)) =
            end(text).and_then(|(name, rest)| Some((name, rest.trim_start().strip_prefix(':')?)))
        {
            let declared = actions(&code(text))
                .into_iter()
                .filter_map(|it| if let Action::Declare(it) = it { Some(it) } else { None });
            let declared: Vec<_> = declared.collect();
            if declared.is_empty() && name != self.code {
                let state = self.named(name);
                self.describe(state, text.trim(), line);
            }
            self.machine.variables.extend(declared);
        } else {
            return Err(line.error(format!("`{text}` is no line of a state diagram")).remedy(
                "write a transition as `A --> B : trigger [guard] / effect`, and close each `state A {` once",
            ));
        }
        Ok(())
    }

    fn add_transition(&mut self, transition: Transition, (source, target): (usize, usize), line: &Line) {
        let (id, caption) = (format!("line {}", line.number), plain(&transition.caption));
        self.machine.transitions.push(Transition { id, caption, source, target, ..transition });
    }

    fn named(&mut self, code: &str) -> usize {
        let inner = code.rsplit_once('.').filter(|(outer, _)| self.codes.contains_key(*outer)).map(|(_, inner)| inner);
        if let Some(&known) = self.codes.get(code).or_else(|| self.codes.get(inner?)) {
            return known;
        }
        let id = format!("{}.{code}", self.machine.name);
        let vertex =
            self.machine.add_vertex(Vertex { id, name: plain(code), region: self.region(), ..Vertex::default() });
        self.codes.insert(code.into(), vertex);
        vertex
    }

    fn inside(&mut self, state: usize) -> usize {
        *self.insides.entry(state).or_insert_with(|| self.machine.add_region(Some(state)))
    }

    /// The vertex at an end of an arrow, where `[*]` is the initial or the final one as `star` says.
    fn end(&mut self, text: &str, star: &'static str) -> usize {
        let Some((owner, mark)) = text.strip_suffix(']').and_then(|text| text.split_once('[')) else {
            return self.named(text);
        };
        let region = if owner.is_empty() {
            self.region()
        } else {
            let state = self.named(owner);
            self.inside(state)
        };
        let (word, kind) = match (mark, star) {
            ("*", "initial") => (star, Kind::Initial),
            ("*", _) => (star, Kind::Final),
            ("H" | "h", _) => ("history", Kind::ShallowHistory),
            _ => ("deep history", Kind::DeepHistory),
        };
        let id = format!("{}.{word} {}", self.machine.name, region + 1);
        *self
            .marks
            .entry((region, word))
            .or_insert_with(|| self.machine.add_vertex(Vertex { id, kind, region, ..Vertex::default() }))
    }

    /// Moves `vertex` to `region`, unless its place is settled.
    fn place(&mut self, vertex: usize, region: usize) {
        let machine = &self.machine;
        let mut around =
            std::iter::successors(machine.regions[region], |&state| machine.regions[machine.vertices[state].region]);
        let is_named = !machine.vertices[vertex].name.is_empty();
        if is_named
            && machine.regions[region].is_some()
            && !around.any(|state| state == vertex)
            && self.placed.insert(vertex)
        {
            self.machine.vertices[vertex].region = region;
        }
    }

    fn declare(&mut self, named: Mention, rest: &str, line: &Line) -> Result<(), InputError> {
        let (vertex, region) = (self.named(&named.code), self.region());
        self.place(vertex, region);
        self.placed.insert(vertex);
        let after = undecorated(rest);
        let kind = stereotyped(&rest[..rest.len() - after.len()], self.machine.regions[region]);
        if let Some(Kind::EntryPoint(state) | Kind::ExitPoint(state)) = kind {
            self.machine.vertices[vertex].region = self.machine.vertices[state].region;
        }
        let declared = &mut self.machine.vertices[vertex];
        declared.is_hidden |= unmarked(&rest[..rest.len() - after.len()]).1;
        declared.kind = kind.unwrap_or(declared.kind);
        declared.name = named.shown.unwrap_or(declared.name.clone());
        if let Some(text) = after.strip_prefix(':') {
            self.describe(vertex, text.trim(), line);
        } else if after == "{" || after == "begin" {
            if self.open.len() > MAX_DEPTH {
                return Err(line.error(format!("states nest more than {MAX_DEPTH} deep")));
            }
            let inside = self.inside(vertex);
            self.open.push(inside);
        }
        Ok(())
    }

    /// Reads a line of text in a state: an entry, an exit, an activity, a deferral, an internal transition or prose.
    fn describe(&mut self, state: usize, text: &str, line: &Line) {
        self.machine.vertices[state].notes.push(plain(text));
        for text in code(text).split('\n').map(str::trim) {
            let (vertex, bare) = (&mut self.machine.vertices[state], text.trim_start_matches('/'));
            let behaviour = |words: &[&str]| {
                let rest = any_keyword(bare, words)?;
                rest.strip_prefix(['/', ':']).or((bare.len() < text.len()).then_some(rest))
            };
            let signals = |text| {
                label::triggers(text)
                    .into_iter()
                    .filter_map(|it| if let Trigger::Signal(it) = it { Some(it) } else { None })
            };
            let (before, after) = text.split_once('/').unwrap_or_default();
            if let Some(text) = behaviour(&["on entry", "entry", "enter"]) {
                vertex.entry.extend(actions(text));
            } else if let Some(text) = behaviour(&["on exit", "exit"]) {
                vertex.exit.extend(actions(text));
            } else if let Some(text) = behaviour(&["do"]) {
                vertex.activity.extend(actions(text));
                vertex.is_busy = true;
            } else if let Some(text) =
                keyword(text, "defer").or(keyword(after, "defer").filter(|it| it.is_empty()).map(|_| before))
            {
                vertex.defers.extend(signals(text.trim_start_matches([':', '/'])));
            } else if let Some(text) = behaviour(&["internal"]).or(is_internal(before, after).then_some(text)) {
                self.add_transition(
                    Transition { reach: Reach::Internal, ..label::transition(text) },
                    (state, state),
                    line,
                );
            } else {
                let declared = actions(text).into_iter().filter(|action| matches!(action, Action::Declare(_)));
                vertex.entry.extend(declared);
            }
        }
    }
}

/// `text` without the stereotype `hidden`, and whether it had that.
fn unmarked(text: &str) -> (String, bool) {
    let rest =
        ["<<hidden>>", "<<Hidden>>", "«hidden»"].iter().fold(text.to_owned(), |rest, mark| rest.replace(mark, ""));
    (rest.trim().into(), rest.len() < text.len())
}

/// Whether `before / after` is a trigger and an effect, and not prose such as `read/write access`.
fn is_internal(before: &str, after: &str) -> bool {
    let event = before.split(['[', '(']).next().unwrap_or_default().trim();
    let is_event = event.split(',').all(|name| !name.trim().is_empty() && name.trim().chars().all(is_word));
    is_event && (before.ends_with([' ', ']', ')']) || after.starts_with(' ') || after.ends_with([')', ';', '+']))
}

/// A label as code: with real line ends, and with markup taken out only before any guard, where `<` compares.
fn code(label: &str) -> String {
    let (head, tail) = label.split_at(label.find(['[', '/']).filter(|_| !label.contains("</")).unwrap_or(label.len()));
    let lines: Vec<_> = head.split("\\n").map(plain).collect();
    let space = if head.ends_with(' ') { " " } else { "" };
    format!("{}{space}{}", lines.join("\n"), tail.replace("\\n", "\n").replace("\\l", "\n"))
}
