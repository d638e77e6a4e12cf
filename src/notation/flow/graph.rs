//! Scopes of nodes, joined by flows that carry tokens and by messages.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use super::{Dialect, MAX_REPETITIONS, Storage};

/// All the scopes of a file. Several activities may share one scope as their body, but never in a cycle.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// The notation that draws it.
    pub dialect: Dialect,
    /// Its interruptible regions.
    pub regions: Vec<Region>,
    /// The violations of `well-formed`.
    pub defects: Vec<Defect>,
    /// For each compensable activity, those after it in the flow, which are compensated before it.
    pub compensation_order: FxHashMap<NodeId, Vec<NodeId>>,
    scopes: Vec<Scope>,
    nodes: Vec<Node>,
    flows: Vec<Flow>,
    messages: Vec<Message>,
}

macro_rules! ids {
    ($($id:ident $item:ident $list:ident),*) => {$(
        #[doc = concat!("Identifies a [`", stringify!($item), "`] of one graph.")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $id(u32);

        impl $id {
            /// The position among its kind, in the order of adding.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Graph {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl IndexMut<$id> for Graph {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.index()]
            }
        }

        impl Graph {
            #[doc = concat!("Every [`", stringify!($item), "`], in the order of adding.")]
            #[allow(dead_code, reason = "not every kind is listed")]
            pub fn $list(&self) -> impl ExactSizeIterator<Item = $id> + Clone + use<> {
                (0..self.$list.len() as u32).map($id)
            }
        }
    )*};
}

ids!(ScopeId Scope scopes, NodeId Node nodes, FlowId Flow flows, MessageId Message messages);

/// The processes that run side by side in one model.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// The model's name.
    pub name: String,
    /// The outermost scopes.
    pub processes: Vec<ScopeId>,
    /// Whether the diagram shows messages, be it only to and from the environment.
    pub has_messages: bool,
}

/// A structural fault of the diagram. The rest of the diagram is checked as far as it has a meaning.
#[derive(Clone, Debug)]
pub struct Defect {
    /// The scopes that it concerns. With none, it concerns every behaviour of the file.
    pub scopes: Vec<ScopeId>,
    /// What is wrong, as a sentence.
    pub description: String,
    /// The ids of the elements to blame.
    pub elements: Vec<String>,
}

/// A process, or the inside of an activity or handler.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The name of the pool or process. May be empty.
    pub name: String,
    /// What decides the order of its nodes.
    pub ordering: Ordering,
    /// Its own nodes. [`Graph::add_node`] keeps the list.
    pub nodes: Vec<NodeId>,
    /// The activities, at any depth, whose completions each run of it counts for compensation.
    pub compensable: Vec<NodeId>,
    /// It is a process, and the activity that runs it only stands for the instances of its pool.
    pub is_pool_instance: bool,
}

/// What decides the order of a scope's nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    /// The flows alone.
    #[default]
    Flows,
    /// Launched nodes start at will, any number of times.
    AdHoc {
        /// Only one activity runs at a time.
        sequential: bool,
        /// When the scope may end.
        completion: AdHocCompletion,
    },
}

/// When an ad hoc scope may end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdHocCompletion {
    /// Whenever it has no token.
    WhenEmpty,
    /// Whenever no activity is running. Tokens on flows are discarded.
    WhenIdle,
    /// At any time. Running activities are cancelled.
    Anytime,
}

/// An activity, event or gateway.
#[derive(Clone, Debug)]
pub struct Node {
    /// The file's id.
    pub id: String,
    /// The name on one line. May be empty.
    pub name: String,
    /// What the notation calls it, such as "parallel gateway".
    pub noun: &'static str,
    /// Its pool or lane. May be empty.
    pub actor: String,
    /// The scope that holds it.
    pub scope: ScopeId,
    /// What it does.
    pub kind: Kind,
    /// Whether it gets a token when its scope starts.
    pub launch: Launch,
    /// The runs of its process that it can start.
    pub start_context: StartContext,
    /// It stays enabled without a token, and each firing starts a run of its own.
    pub is_listener: bool,
    /// How many tokens it needs in order to start.
    pub start_quantity: u16,
    /// How many tokens it gives to each flow that gets any.
    pub completion_quantity: u16,
    /// Why its behaviour is not modelled, as a predicate. States in which it could act are cut off.
    pub unsupported: Option<String>,
    /// Which tokens it takes.
    pub joining: Joining,
    /// Which tokens it gives.
    pub splitting: Splitting,
    /// How it keeps tokens, if it does. Its splitting must then be a race.
    pub storage: Option<Storage>,
    /// It waits for any one of these. With none, it does not wait.
    pub triggers: Vec<Trigger>,
    /// It sends all of these.
    pub sends: Vec<MessageId>,
    /// What it does to other nodes.
    pub throws: Vec<Throw>,
    /// Made by a reader to help another node of the same id. It is no event in properties, and is never dead.
    pub auxiliary: bool,
    /// An event that stands for a message, whether or not its other end is modelled.
    pub is_message_event: bool,
    /// The flows into it. [`Graph::add_flow`] keeps the list.
    pub incoming: Vec<FlowId>,
    /// The flows out of it, likewise.
    pub outgoing: Vec<FlowId>,
    /// Its boundary events. [`Graph::attach`] keeps the list.
    pub boundaries: Vec<NodeId>,
}

/// What a node does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Passes tokens on: a gateway, or a start or intermediate event.
    Passage,
    /// Should be reached at most once in a run of its scope.
    End,
    /// Work.
    Activity(Activity),
    /// Sends and then receives each of these messages in turn.
    Exchange(Vec<MessageId>),
    /// Fires while its host runs.
    Boundary {
        /// The activity that it watches.
        host: NodeId,
        /// It ends the host.
        interrupting: bool,
    },
    /// Runs a scope when a launched node of that scope is triggered while the handler's own scope runs.
    Handler {
        /// What it runs.
        body: ScopeId,
        /// It ends everything else in its own scope.
        interrupting: bool,
    },
}

/// The particulars of a piece of work.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Activity {
    /// The scope that it runs.
    pub body: Option<ScopeId>,
    /// How often it is done for one token.
    pub repetition: Repetition,
    /// It waits for a trigger before it works and sends. Otherwise it sends and then waits.
    pub receives_first: bool,
    /// When its scope starts, it gets one token for each completion of that activity that is not yet compensated.
    pub undoes: Option<NodeId>,
}

/// How often an activity is done for one token.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Repetition {
    /// Once.
    #[default]
    Once,
    /// Any number of times, one after the other.
    Loop {
        /// It may be done no time at all.
        test_before: bool,
        /// The most rounds.
        maximum: Option<u32>,
    },
    /// A number of times that is chosen when it starts.
    Instances {
        /// The fewest instances.
        minimum: u32,
        /// The most instances, if there is a limit.
        maximum: Option<u32>,
        /// One after the other.
        sequential: bool,
        /// A condition under which the rest are dropped once one is done.
        enough: Option<String>,
    },
}

/// Whether a node gets a token when its scope starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// It does not.
    No,
    /// One of these nodes starts the scope.
    Alternative,
    /// All of these nodes get a token.
    Together,
}

/// The runs of a process that one of its start events can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartContext {
    /// All of them.
    Any,
    /// Those that a call activity starts.
    Called,
    /// Those that no call activity starts.
    Standalone,
}

/// Which tokens a node takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joining {
    /// One, from any flow.
    Any,
    /// One from each flow.
    All,
    /// One from each flow that has one, once no other can still arrive.
    Inclusive,
}

/// Which tokens a node gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Splitting {
    /// One to each flow whose condition holds, and at least one.
    All,
    /// One, to any flow.
    One,
    /// One, to the flow whose target is triggered first.
    Race,
}

/// What a node waits for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// Something that can happen at any time, as the clause that a run through it assumes.
    Outside(String),
    /// A timer that expires at any time, but only so often in one run of what it watches.
    Timer {
        /// The clause that a run through it assumes.
        assumption: String,
        /// The most expiries.
        repetitions: u32,
    },
    /// A message from a modelled sender.
    Message(MessageId),
    /// The signal with this key.
    Signal(String),
    /// An escape from the watched scope with this code, or with any.
    Escape(Escape, Option<String>),
}

/// What a node does to others.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Throw {
    /// Triggers every waiting catcher of the signal with this key.
    Signal(String),
    /// Triggers the nearest catcher around the node.
    Escape(Escape, Option<String>),
    /// Ends everything in the node's scope.
    Terminate,
}

/// The kinds of throw that travel outwards through the scopes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    /// Uncaught, it ends the process.
    Error,
    /// Uncaught, it is lost.
    Escalation,
    /// Only the scope's own boundary catches it. Uncaught, it ends the scope.
    Cancel,
}

/// A flow of tokens inside one scope.
#[derive(Clone, Debug)]
pub struct Flow {
    /// The file's id, or empty where the file draws no such flow.
    pub id: String,
    /// The name on one line. May be empty.
    pub name: String,
    /// Where tokens come from.
    pub source: NodeId,
    /// Where they go.
    pub target: NodeId,
    /// When it gets a token.
    pub condition: Condition,
}

/// When a flow gets a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Whenever its source gives any.
    Always,
    /// When this text, which may be empty, holds.
    When(String),
    /// When no other condition holds.
    Otherwise,
}

/// A flow of messages between two modelled nodes.
#[derive(Clone, Debug)]
pub struct Message {
    /// The file's id.
    pub id: String,
    /// The name on one line. May be empty.
    pub name: String,
    /// The sending node.
    pub source: NodeId,
    /// The receiving node.
    pub target: NodeId,
    /// The process, or participant, that sends.
    pub sender: ScopeId,
    /// The one that receives.
    pub receiver: ScopeId,
}

impl Node {
    /// A nameless node that takes one token and gives one to each flow.
    pub fn new(id: impl Into<String>, noun: &'static str, scope: ScopeId, kind: Kind) -> Self {
        Self {
            id: id.into(),
            name: String::new(),
            noun,
            actor: String::new(),
            scope,
            kind,
            launch: Launch::No,
            start_context: StartContext::Any,
            is_listener: false,
            start_quantity: 1,
            completion_quantity: 1,
            unsupported: None,
            joining: Joining::Any,
            splitting: Splitting::All,
            storage: None,
            triggers: Vec::new(),
            sends: Vec::new(),
            throws: Vec::new(),
            auxiliary: false,
            is_message_event: false,
            incoming: Vec::new(),
            outgoing: Vec::new(),
            boundaries: Vec::new(),
        }
    }

    /// The scope that it runs.
    pub fn body(&self) -> Option<ScopeId> {
        match &self.kind {
            Kind::Activity(activity) => activity.body,
            Kind::Handler { body, .. } => Some(*body),
            _ => None,
        }
    }

    /// Whether it is work, and not an event or gateway.
    pub fn is_work(&self) -> bool {
        matches!(self.kind, Kind::Activity(_) | Kind::Exchange(_))
    }

    /// The activity that it compensates.
    pub fn get_compensated(&self) -> Option<NodeId> {
        match &self.kind {
            Kind::Activity(activity) => activity.undoes,
            _ => None,
        }
    }

    /// How often its limited timers can expire in one run of what it watches. `None` if it has none.
    pub fn get_timer_limit(&self) -> Option<u32> {
        let limits = self.triggers.iter().filter_map(|trigger| match trigger {
            Trigger::Timer { repetitions, .. } => Some(*repetitions),
            _ => None,
        });
        limits.reduce(u32::saturating_add).map(|limit| limit.min(MAX_REPETITIONS))
    }

    /// The modelled messages that it waits for.
    pub fn receives(&self) -> impl Iterator<Item = MessageId> + '_ {
        self.triggers.iter().filter_map(|trigger| match trigger {
            Trigger::Message(message) => Some(*message),
            _ => None,
        })
    }
}

impl Graph {
    /// Adds a scope with no nodes yet.
    pub fn add_scope(&mut self, name: impl Into<String>) -> ScopeId {
        self.scopes.push(Scope { name: name.into(), ..Scope::default() });
        ScopeId(self.scopes.len() as u32 - 1)
    }

    /// Adds a node to its scope.
    pub fn add_node(&mut self, node: Node) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self[node.scope].nodes.push(id);
        self.nodes.push(node);
        id
    }

    /// Adds a flow between two nodes of one scope.
    pub fn add_flow(&mut self, flow: Flow) -> FlowId {
        let id = FlowId(self.flows.len() as u32);
        self[flow.source].outgoing.push(id);
        self[flow.target].incoming.push(id);
        self.flows.push(flow);
        id
    }

    /// Adds a flow that the file does not draw.
    pub fn link(&mut self, source: NodeId, target: NodeId) -> FlowId {
        self.add_flow(Flow { id: String::new(), name: String::new(), source, target, condition: Condition::Always })
    }

    /// Adds a message. Its nodes must list it themselves.
    pub fn add_message(&mut self, message: Message) -> MessageId {
        self.messages.push(message);
        MessageId(self.messages.len() as u32 - 1)
    }

    /// Makes `event` a boundary event of the activity `host`, which is in the same scope.
    pub fn attach(&mut self, event: NodeId, host: NodeId, interrupting: bool) {
        self[event].kind = Kind::Boundary { host, interrupting };
        self[host].boundaries.push(event);
    }
}

/// Nodes of one scope that are interrupted together. It holds the tokens at them and on the flows into them.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// Its nodes.
    pub members: Vec<NodeId>,
    /// A token that is put on one of these ends all others in the region. Each is the last flow of its source.
    pub interrupting: Vec<FlowId>,
    /// These can fire only while the region holds a token.
    pub listeners: Vec<NodeId>,
}
