//! The current syntax, in which nesting decides the flow.

use std::collections::BTreeMap;
use std::mem::take;

use super::statement::{Statement, parse};
use super::{DECISION, Pen};
use crate::input::InputError;
use crate::notation::flow::MAX_NESTING;
use crate::notation::plantuml::Line;
use crate::notation::uml::activity::chart::Kind;

/// An arrow that has yet to find its target: its source and its label.
type Loose = (usize, String);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Construct {
    If,
    /// An `if` after its `else`.
    Else,
    Switch,
    While,
    Repeat,
    Fork,
}

/// A construct that has yet to be closed.
struct Open<'a> {
    line: &'a Line,
    construct: Construct,
    /// Its decision or fork node.
    split: usize,
    /// The merge node at which a loop begins.
    head: usize,
    /// The ends of its finished branches, or the `break`s of a loop.
    ends: Vec<Loose>,
    /// The action on the way back of a loop.
    backward: Option<usize>,
}

struct Reader<'a, 'p> {
    pen: &'p mut Pen,
    /// The arrows that lead to whatever comes next.
    loose: Vec<Loose>,
    open: Vec<Open<'a>>,
    /// The titles of the swimlanes, by alias. With any, groups are no partitions.
    lanes: BTreeMap<String, String>,
    groups: Vec<String>,
    /// The merge node of each label and connector, and the line that needs it while it leads nowhere.
    labels: BTreeMap<String, (usize, Option<&'a Line>)>,
    /// The next node starts a flow, even without `start`.
    starts: bool,
}

pub(super) fn read(lines: &[Line], pen: &mut Pen) -> Result<(), InputError> {
    let (loose, open, lanes, groups, labels) = Default::default();
    let mut reader = Reader { pen, loose, open, lanes, groups, labels, starts: true };
    for (line, statement) in parse(lines)? {
        reader.statement(line, statement)?;
    }
    if let Some(Open { line, construct, .. }) = reader.open.last() {
        let end = match construct {
            Construct::If | Construct::Else => "endif",
            Construct::Switch => "endswitch",
            Construct::While => "endwhile",
            Construct::Repeat => "repeat while",
            Construct::Fork => "end fork",
        };
        return Err(line.error(format!("`{}` is never closed", line.text)).remedy(format!("add `{end}`")));
    }
    if let Some(line) = reader.labels.values().find_map(|(_, wanted)| *wanted) {
        return Err(line.error(format!("`{}` names no label", line.text)));
    }
    lines.last().into_iter().for_each(|line| reader.detach(line));
    Ok(())
}

impl<'a> Reader<'a, '_> {
    fn statement(&mut self, line: &'a Line, statement: Statement) -> Result<(), InputError> {
        match statement {
            Statement::Node(name, kind) => self.plain_node(line, &name, kind),
            Statement::Arrow(label) if label.is_empty() => {}
            Statement::Arrow(label) => {
                self.loose.iter_mut().filter(|it| it.1.is_empty()).for_each(|it| it.1.clone_from(&label))
            }
            // It is drawn to hide the exit of an endless loop, or to give a diagram several beginnings.
            Statement::HiddenArrow => self.loose.retain(|&(source, _)| self.pen.chart.nodes[source].kind != DECISION),
            Statement::Detach => self.detach(line),
            Statement::If(question, answer) => {
                let decision = self.append(line, &question, DECISION);
                self.begin(line, Construct::If, decision, answer)?;
            }
            Statement::ElseIf(no, question, answer) => {
                self.next_branch(line, &[Construct::If], no)?;
                let decision = self.append(line, &question, DECISION);
                self.innermost(line, &[Construct::If])?.split = decision;
                self.loose = vec![(decision, answer)];
            }
            Statement::Else(answer) => self.next_branch(line, &[Construct::If], answer)?.construct = Construct::Else,
            Statement::EndIf => {
                let Open { construct, split, ends, .. } = self.end(line, &[Construct::If, Construct::Else])?;
                self.loose.splice(0..0, ends);
                self.loose.extend((construct == Construct::If).then(|| (split, String::new())));
                self.gather(line);
            }
            Statement::Switch(question) => {
                let decision = self.append(line, &question, DECISION);
                self.begin(line, Construct::Switch, decision, String::new())?;
                self.loose.clear();
            }
            Statement::Case(answer) => drop(self.next_branch(line, &[Construct::Switch], answer)?),
            Statement::EndSwitch => {
                let ends = self.end(line, &[Construct::Switch])?.ends;
                self.loose.splice(0..0, ends);
                self.gather(line);
            }
            Statement::Fork => {
                let fork = self.append(line, "", Kind::Fork);
                self.begin(line, Construct::Fork, fork, String::new())?;
            }
            Statement::ForkAgain => {
                self.gather(line);
                self.next_branch(line, &[Construct::Fork], String::new())?;
            }
            Statement::EndFork(kind, specification) => self.end_fork(line, kind, &specification)?,
            Statement::Lane(alias, title) => {
                self.pen.partition.clone_from(self.lanes.entry(alias.clone()).or_insert(if title.is_empty() {
                    alias
                } else {
                    title
                }));
            }
            Statement::Group(name) => self.regroup(|groups| groups.push(name)),
            Statement::EndGroup => self.regroup(|groups| drop(groups.pop())),
            Statement::Connector(name) => self.pass_label(line, format!("({name})")),
            Statement::Label(name) => self.pass_label(line, name),
            Statement::Goto(name) => {
                let label = self.label(line, name).0;
                self.lead_to(label);
            }
            other => self.looping(line, other)?,
        }
        Ok(())
    }

    fn looping(&mut self, line: &'a Line, statement: Statement) -> Result<(), InputError> {
        let no_loop = || line.error(format!("`{}` is in no loop", line.text));
        let is_loop = |open: &&mut Open| matches!(open.construct, Construct::While | Construct::Repeat);
        match statement {
            Statement::While(question, answer) => {
                let head = self.append(line, "", Kind::Merge);
                let decision = self.append(line, &question, DECISION);
                self.begin(line, Construct::While, decision, answer)?.head = head;
            }
            Statement::EndWhile(answer) => {
                let open = self.end(line, &[Construct::While])?;
                self.go_back(line, &open);
                self.loose = [(open.split, answer)].into_iter().chain(open.ends).collect();
            }
            Statement::Repeat(action) => {
                let head = self.append(line, "", Kind::Merge);
                self.begin(line, Construct::Repeat, head, String::new())?;
                action.into_iter().for_each(|(name, kind)| self.plain_node(line, &name, kind));
            }
            Statement::RepeatWhile(question, again, done) => {
                let open = self.end(line, &[Construct::Repeat])?;
                let decision = self.append(line, &question, DECISION);
                self.loose = vec![(decision, again)];
                self.go_back(line, &open);
                self.loose = [(decision, done)].into_iter().chain(open.ends).collect();
            }
            Statement::Backward(name, kind) => {
                let action = self.pen.node(line, &name, kind);
                self.open.iter_mut().rfind(is_loop).ok_or_else(no_loop)?.backward = Some(action);
            }
            _ => self.open.iter_mut().rfind(is_loop).ok_or_else(no_loop)?.ends.append(&mut self.loose),
        }
        Ok(())
    }

    fn plain_node(&mut self, line: &Line, name: &str, kind: Kind) {
        if kind == Kind::Initial {
            self.detach(line);
            self.starts = false;
        }
        let ends = matches!(kind, Kind::ActivityFinal | Kind::FlowFinal);
        if !ends || self.starts || !self.loose.is_empty() {
            self.append(line, name, kind);
        }
        self.loose.retain(|_| !ends);
    }

    /// Adds a node that the loose arrows lead to. Several arrows are alternatives, so they merge first.
    fn append(&mut self, line: &Line, name: &str, kind: Kind) -> usize {
        if take(&mut self.starts) {
            self.append(line, "", Kind::Initial);
        }
        if !matches!(kind, Kind::Merge | Kind::Join) {
            self.gather(line);
        }
        let node = self.pen.node(line, name, kind);
        self.lead_to(node);
        self.loose.push((node, String::new()));
        node
    }

    fn lead_to(&mut self, node: usize) {
        take(&mut self.loose).into_iter().for_each(|(source, label)| self.pen.edge(source, node, &label));
    }

    fn gather(&mut self, line: &Line) {
        if self.loose.len() > 1 {
            self.append(line, "", Kind::Merge);
        }
    }

    /// Ends the flow. A branch that is still empty needs something to lead to.
    fn detach(&mut self, line: &Line) {
        self.loose
            .retain(|&(source, _)| matches!(self.pen.chart.nodes[source].kind, Kind::Decision { .. } | Kind::Fork));
        if !self.loose.is_empty() {
            self.append(line, "", Kind::LooseEnd);
            self.loose.clear();
        }
    }

    fn begin(
        &mut self,
        line: &'a Line,
        construct: Construct,
        split: usize,
        label: String,
    ) -> Result<&mut Open<'a>, InputError> {
        if self.open.len() >= MAX_NESTING {
            return Err(line.error(format!("commands are nested more than {MAX_NESTING} deep")));
        }
        self.loose = vec![(split, label)];
        Ok(self.open.push_mut(Open { line, construct, split, head: split, ends: Vec::new(), backward: None }))
    }

    fn innermost(&mut self, line: &Line, expected: &[Construct]) -> Result<&mut Open<'a>, InputError> {
        match self.open.last_mut() {
            Some(open) if expected.contains(&open.construct) => Ok(open),
            Some(open) => Err(line
                .error(format!("`{}` does not go with `{}` in line {}", line.text, open.line.text, open.line.number))),
            None => Err(line.error(format!("`{}` has nothing to go with", line.text))),
        }
    }

    fn next_branch(&mut self, line: &Line, expected: &[Construct], label: String) -> Result<&mut Open<'a>, InputError> {
        let start = vec![(self.innermost(line, expected)?.split, label)];
        let finished = std::mem::replace(&mut self.loose, start);
        let open = self.innermost(line, expected)?;
        open.ends.extend(finished);
        Ok(open)
    }

    fn end(&mut self, line: &Line, expected: &[Construct]) -> Result<Open<'a>, InputError> {
        self.innermost(line, expected)?;
        Ok(self.open.remove(self.open.len() - 1))
    }

    /// The join waits for the branches that reach it.
    fn end_fork(&mut self, line: &Line, kind: Kind, specification: &str) -> Result<(), InputError> {
        self.gather(line);
        let ends = self.end(line, &[Construct::Fork])?.ends;
        self.loose.splice(0..0, ends);
        if !self.loose.is_empty() {
            let join = self.append(line, "", kind);
            self.pen.chart.apply_join_specification(join, specification);
        }
        Ok(())
    }

    fn go_back(&mut self, line: &Line, open: &Open) {
        if let Some(action) = open.backward {
            self.gather(line);
            self.lead_to(action);
            self.loose.push((action, String::new()));
        }
        self.lead_to(open.head);
    }

    fn regroup(&mut self, change: impl FnOnce(&mut Vec<String>)) {
        change(&mut self.groups);
        if self.lanes.is_empty() {
            self.pen.partition = self.groups.last().cloned().unwrap_or_default();
        }
    }

    fn label(&mut self, line: &'a Line, name: String) -> &mut (usize, Option<&'a Line>) {
        self.labels.entry(name).or_insert_with(|| (self.pen.node(line, "", Kind::Merge), Some(line)))
    }

    /// All connectors of one letter are one node, which the flow leaves where no `detach` follows.
    fn pass_label(&mut self, line: &'a Line, name: String) {
        if take(&mut self.starts) {
            self.append(line, "", Kind::Initial);
        }
        let label = self.label(line, name);
        label.1 = None;
        let node = label.0;
        self.lead_to(node);
        self.loose.push((node, String::new()));
    }
}
