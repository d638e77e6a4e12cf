//! An activity as it is drawn, whichever kind of file it comes from.

use std::collections::{BTreeMap, BTreeSet};

use crate::notation::flow::sentence;

/// One activity. Nodes, edges, regions and called charts are known by their positions.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The file's id.
    pub id: String,
    /// Its name.
    pub name: String,
    /// Whether it is in the file that was asked for, and not in one beside it.
    pub is_local: bool,
    /// Only initial nodes start. Otherwise so does every action that no edge leads to.
    pub needs_initial_node: bool,
    /// Its nodes, at any depth.
    pub nodes: Vec<Node>,
    /// Its edges, at any depth.
    pub edges: Vec<Edge>,
    /// The elements that are dropped because they lack an end: the id of each, and a sentence.
    pub defects: Vec<(String, String)>,
    /// Its interruptible regions.
    pub regions: Vec<Region>,
    /// Its exception handlers.
    pub handlers: Vec<Handler>,
    /// Whether it is marked as a system of building blocks.
    pub is_system: bool,
    /// Its external state machine, if it is a building block.
    pub contract: Option<Contract>,
    /// The call actions that stand for any number of sessions of their block.
    pub multi_session_calls: BTreeSet<usize>,
    /// The nodes that are not modelled, each with a predicate that says why.
    pub unsupported_nodes: BTreeMap<usize, String>,
    /// What its reader approximated or dropped, as sentences.
    pub warnings: Vec<String>,
}

/// An action, control node, object node or pin.
#[derive(Clone, Debug)]
pub struct Node {
    /// The file's id.
    pub id: String,
    /// Its name on one line. May be empty.
    pub name: String,
    /// What it does.
    pub kind: Kind,
    /// The name of its partition. May be empty.
    pub partition: String,
    /// The structured node that holds it or, for a pin, its action. There are no cycles.
    pub owner: Option<usize>,
}

/// What a node does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Initial,
    ActivityFinal,
    FlowFinal,
    /// Where an edge stops that leads to nothing.
    LooseEnd,
    /// A decision node. With a decision input flow it needs a token on each incoming edge.
    Decision {
        has_input_flow: bool,
    },
    Merge,
    Fork,
    Join,
    Buffer,
    DataStore,
    InputParameter,
    OutputParameter,
    InputPin {
        is_optional: bool,
    },
    OutputPin,
    /// An action that takes one step.
    Action,
    /// Runs the chart at this position.
    Call(usize),
    /// Sends this signal.
    Send(String),
    /// Waits for any one of these.
    Accept(Vec<Event>),
    /// Raises an exception of the first of these types. The rest are its supertypes.
    Raise(Vec<String>),
    Structured(Structure),
}

/// What an accept event action waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The signal with this name.
    Signal(String),
    /// A time.
    Time,
    /// A call, a change or anything else from outside.
    Other,
}

/// How often a structured node runs its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    /// Once.
    Plain,
    /// Once, as the setup, test or body of a loop or conditional node.
    Part,
    /// Once for each value of a collection.
    Expansion {
        /// One value after the other.
        sequential: bool,
    },
}

/// A control or object flow.
#[derive(Clone, Debug, Default)]
pub struct Edge {
    /// The file's id, or empty where the file draws no such edge.
    pub id: String,
    /// The text on it. May be empty.
    pub label: String,
    /// Where tokens come from.
    pub source: usize,
    /// Where they go.
    pub target: usize,
    /// When they may pass.
    pub guard: Guard,
    /// The region that it interrupts.
    pub interrupts: Option<usize>,
    /// Its weight, if that is a number above 1.
    pub weight: Option<u16>,
    /// A predicate of its target, if tokens on this edge need more than plain token flow.
    pub unsupported: Option<String>,
}

/// When a token may pass an edge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Guard {
    #[default]
    Always,
    Never,
    When(String),
    Else,
}

/// An interruptible region.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub id: String,
    pub name: String,
    pub members: Vec<usize>,
}

/// An exception handler.
#[derive(Clone, Debug)]
pub struct Handler {
    /// The file's id.
    pub id: String,
    /// The node whose exceptions it catches.
    pub protected: usize,
    /// The node that runs in its place.
    pub body: usize,
    /// The types that it catches. With none, it catches all.
    pub types: Vec<String>,
}

/// An external state machine: the orders in which tokens may pass a block's parameters.
#[derive(Clone, Debug)]
pub struct Contract {
    /// The names of its states. The first is the one before the block starts and after it ends.
    pub states: Vec<String>,
    /// Its transitions.
    pub transitions: Vec<Transition>,
    /// Why it cannot be used, as a clause.
    pub defect: Option<String>,
}

/// One step of a block, as seen from outside.
#[derive(Clone, Debug)]
pub struct Transition {
    /// The file's id.
    pub id: String,
    /// The state that it leaves.
    pub source: usize,
    /// The state that it enters.
    pub target: usize,
    /// The parameters that tokens pass: inputs, then outputs, and so on in turn. Only the first may be empty.
    pub rounds: Vec<BTreeSet<String>>,
}

impl Kind {
    /// What UML calls it.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Initial => "initial node",
            Self::ActivityFinal => "activity final node",
            Self::FlowFinal => "flow final node",
            Self::LooseEnd => "end of the flow",
            Self::Decision { .. } => "decision node",
            Self::Merge => "merge node",
            Self::Fork => "fork node",
            Self::Join => "join node",
            Self::Buffer => "object node",
            Self::DataStore => "data store",
            Self::InputParameter | Self::OutputParameter => "parameter node",
            Self::InputPin { .. } | Self::OutputPin => "pin",
            Self::Action => "action",
            Self::Call(_) => "call action",
            Self::Send(_) => "send signal action",
            Self::Accept(events) if events == &[Event::Time] => "timer",
            Self::Accept(_) => "accept event action",
            Self::Raise(_) => "raise exception action",
            Self::Structured(Structure::Expansion { .. }) => "expansion region",
            Self::Structured(_) => "structured node",
        }
    }

    /// Whether it is an action, be it a structured one.
    pub fn is_action(&self) -> bool {
        matches!(
            self,
            Self::Action | Self::Call(_) | Self::Send(_) | Self::Accept(_) | Self::Raise(_) | Self::Structured(_)
        )
    }

    /// Whether it is a pin.
    pub fn is_pin(&self) -> bool {
        matches!(self, Self::InputPin { .. } | Self::OutputPin)
    }
}

impl Node {
    /// A node in no partition and no structured node.
    pub fn new(id: impl Into<String>, name: impl Into<String>, kind: Kind) -> Self {
        Self { id: id.into(), name: name.into(), kind, partition: String::new(), owner: None }
    }

    /// The node in a sentence.
    pub fn mention(&self) -> String {
        match self.name.as_str() {
            "" => format!("the {} {}", self.kind.noun(), self.id),
            name => format!("the {} \"{name}\"", self.kind.noun()),
        }
    }
}

/// The edges and the owned nodes of each node of a chart.
pub(super) struct Index {
    pub incoming: Vec<Vec<usize>>,
    pub outgoing: Vec<Vec<usize>>,
    pub pins: Vec<Vec<usize>>,
    pub content: Vec<Vec<usize>>,
}

impl Chart {
    /// Adds a node, and gives its position.
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Gives the join node at `join`, whose edges have been added, the join specification `text`.
    pub fn apply_join_specification(&mut self, join: usize, text: &str) {
        let lower_case = text.to_lowercase().replace("&&", " and ").replace("||", " or ");
        let words: Vec<_> = lower_case.split_whitespace().collect();
        let edge_count = self.edges.iter().filter(|edge| edge.target == join).count();
        let is_name = |word: &&str| word.chars().all(|character| character.is_alphanumeric() || character == '_');
        let combines_all_edges = |operator: &str| {
            words == [operator]
                || (words.len() + 1 == 2 * edge_count
                    && words.iter().all(is_name)
                    && words.iter().skip(1).step_by(2).all(|word| *word == operator))
        };
        if words.is_empty() || words == ["true"] || combines_all_edges("and") {
            return;
        } else if combines_all_edges("or") {
            self.nodes[join].kind = Kind::Merge;
            return;
        }
        let predicate = format!("has the join specification \"{text}\"");
        for edge in self.edges.iter_mut().filter(|edge| edge.target == join) {
            edge.unsupported = Some(predicate.clone());
        }
    }

    /// The violations of `well-formed`: the id of each element, and a sentence.
    pub fn list_defects(&self) -> Vec<(String, String)> {
        let misplaced_edges = self.edges.iter().filter_map(|edge| {
            let (source, target) = (&self.nodes[edge.source], &self.nodes[edge.target]);
            let clause = match (&source.kind, &target.kind) {
                (Kind::ActivityFinal | Kind::FlowFinal, _) => format!("an edge leaves {}", source.mention()),
                (_, Kind::Initial) => format!("an edge leads into {}", target.mention()),
                _ => return None,
            };
            Some((edge.id.clone(), sentence(clause)))
        });
        self.defects.iter().cloned().chain(misplaced_edges).collect()
    }

    /// The action of a pin, or else the node itself.
    pub fn host(&self, node: usize) -> usize {
        self.nodes[node].owner.filter(|_| self.nodes[node].kind.is_pin()).unwrap_or(node)
    }

    /// The charts that it calls.
    pub fn callees(&self) -> impl Iterator<Item = usize> + '_ {
        self.nodes.iter().filter_map(|node| if let Kind::Call(callee) = node.kind { Some(callee) } else { None })
    }

    /// Whether there is nothing in it to run.
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty() && !self.nodes.iter().any(|node| node.kind.is_action())
    }

    pub(super) fn index(&self) -> Index {
        let lists = || vec![Vec::new(); self.nodes.len()];
        let mut index = Index { incoming: lists(), outgoing: lists(), pins: lists(), content: lists() };
        for (position, edge) in self.edges.iter().enumerate() {
            index.incoming[edge.target].push(position);
            index.outgoing[edge.source].push(position);
        }
        for (position, node) in self.nodes.iter().enumerate() {
            let lists = if node.kind.is_pin() { &mut index.pins } else { &mut index.content };
            node.owner.into_iter().for_each(|owner| lists[owner].push(position));
        }
        index
    }
}
