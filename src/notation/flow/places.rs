//! The variables of a behaviour. Scopes are unfolded: each run that can be under way at once has its own.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shape::Shape;
use super::{
    Activity, FlowError, FlowId, Graph, Joining, Kind, Launch, MAX_NESTING, MessageId, NodeId, Ordering, Repetition,
    ScopeId, Splitting, StartContext, Trigger,
};
use crate::model::{ModelBuilder, VarId};
use crate::notation::behaviours::text_terms;

/// Head-room for counters. Cutoffs stop them long before.
const PLENTY: i32 = 1 << 24;
/// The most nodes and flows in all runs together.
const MAX_UNFOLDED: usize = 400_000;
/// Subprocesses inside one another share this many copies, or as many as the token bound if that is more.
const USUAL_COPIES: usize = 16;
/// The most activations of one activity, whatever the token bound.
const MAX_ACTIVATIONS: usize = 64;
/// A node with more pairs of a flow in and a flow out gathers its tokens first, so that its rules stay linear.
const MAX_FLOW_PAIRS: usize = 256;

/// Identifies a [`Run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RunId(pub usize);

/// A node in one run of its scope.
pub(super) type Site = (RunId, NodeId);

/// What a variable counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Tokens on a flow.
    Flow(FlowId),
    /// Tokens that wait at a node.
    At(NodeId),
    /// Tokens that a node keeps.
    Kept(NodeId),
    /// The token with which a run is about to start.
    Ready,
    /// An activity or handler is running.
    Running(NodeId),
    /// How far an activity has got, or that an event has fired.
    Progress,
    /// Tokens that have reached an end event.
    Ended(NodeId),
    /// Completions of an activity that are not yet compensated.
    Done(NodeId),
    /// An activity has completed after one that follows it in the flow, so the flow no longer gives their order.
    Reordered,
    /// A spawner has fired while a run was under way in its exclusive region.
    Overlap(NodeId),
    /// Signals that wait to start an instance of a process.
    Queued(NodeId),
    /// Messages in flight.
    Message(MessageId),
}

impl Role {
    pub fn is_token(self) -> bool {
        matches!(self, Self::Flow(_) | Self::At(_) | Self::Ready | Self::Running(_))
    }

    /// Whether it records completions for compensation.
    pub fn is_completion_record(self) -> bool {
        matches!(self, Self::Done(_) | Self::Reordered)
    }
}

/// A variable, and what it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub variable: VarId,
    pub run: RunId,
    pub role: Role,
}

/// The activation in which a run is the body.
#[derive(Clone, Copy, Debug)]
pub(super) struct Owner {
    pub site: Site,
    pub activation: usize,
    /// Set while the run is under way.
    pub running: VarId,
}

/// One copy of a scope.
#[derive(Debug)]
pub(super) struct Run {
    pub scope: ScopeId,
    pub owner: Option<Owner>,
    /// The outermost run around it.
    pub process: RunId,
    /// The token that its alternative starts compete for.
    pub ready: Option<VarId>,
    /// Its own tokens, and the activations of its own nodes. A process that has yet to start has none.
    pub tokens: Vec<VarId>,
    /// Its variables and those of the runs inside it.
    pub span: Range<usize>,
    /// Its own index and those of the runs inside it.
    pub nested_runs: Range<usize>,
    /// See [`Role::Reordered`].
    pub reordered: Option<VarId>,
    /// In a process: how often events with no limit have started runs that are not independent.
    pub firing_count: Option<VarId>,
}

/// One token's stay in an activity or handler.
#[derive(Debug)]
pub(super) struct Activation {
    pub active: VarId,
    /// Rounds that have begun with their trigger, and the body that each runs.
    pub working: Vec<(VarId, Option<RunId>)>,
    pub rounds: Option<Rounds>,
    /// For each boundary event with a limited timer, how often that has expired.
    pub fired: Vec<Option<VarId>>,
    pub span: Range<usize>,
}

/// The counters of an activity that repeats.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rounds {
    /// Rounds that are due.
    pub pending: VarId,
    /// Rounds that have sent and wait for their trigger.
    pub awaiting: VarId,
    /// Rounds so far, where a loop has a maximum.
    pub begun: Option<VarId>,
    /// Set once an instance has completed, where a completion condition may drop the others.
    pub has_completed: Option<VarId>,
}

/// The variables of one [`Site`].
#[derive(Debug, Default)]
pub(super) struct Holdings {
    /// The token that the node gets when its scope starts.
    pub launched: Option<VarId>,
    /// Tokens gathered from many incoming flows, or towards a start quantity.
    pub gathered: Option<VarId>,
    /// Tokens that a signal or an escape has triggered.
    pub caught: Option<VarId>,
    /// For a start of a handler with a limited timer, how often that has expired.
    pub fired: Option<VarId>,
    pub ended: Option<VarId>,
    /// See [`Role::Overlap`].
    pub overlap: Option<VarId>,
    /// The token of an exchange, after each of its steps but the last.
    pub legs: Vec<VarId>,
    pub activations: Vec<Activation>,
}

/// Where everything of a behaviour is counted.
#[derive(Debug, Default)]
pub(super) struct Places {
    /// By variable index.
    pub all: Vec<Place>,
    pub runs: Vec<Run>,
    /// The flows out of a race share one variable.
    pub flows: FxHashMap<(RunId, FlowId), VarId>,
    /// The starts of a handler also have an entry in the run that holds the handler.
    pub sites: FxHashMap<Site, Holdings>,
    pub handler_starts: FxHashSet<NodeId>,
    pub messages: FxHashMap<MessageId, VarId>,
    /// The counters of [`Role::Done`], by the run that counts and the activity.
    pub done: FxHashMap<Site, VarId>,
}

impl Places {
    pub fn run(&self, run: RunId) -> &Run {
        &self.runs[run.0]
    }

    pub fn run_ids(&self) -> impl Iterator<Item = RunId> + use<> {
        (0..self.runs.len()).map(RunId)
    }

    /// Whether leaving the message undelivered is a fault. It is none where the receiver may well stop listening.
    pub fn is_owed(&self, graph: &Graph, message: MessageId) -> bool {
        let target = graph[message].target;
        let is_optional = matches!(graph[target].kind, Kind::Boundary { .. } | Kind::Exchange(_));
        let lost_a_race = graph.races(target) && graph[target].launch == Launch::No;
        !is_optional && !lost_a_race && !self.handler_starts.contains(&target)
    }

    /// The nearest run around `run` that counts the completions of `activity`, and its counter.
    pub fn find_completions(&self, run: RunId, activity: NodeId) -> Option<(RunId, VarId)> {
        self.outwards(run).find_map(|outer| Some((outer, *self.done.get(&(outer, activity))?)))
    }

    /// `run`, then the runs around it.
    pub fn outwards(&self, run: RunId) -> impl Iterator<Item = RunId> + '_ {
        std::iter::successors(Some(run), |&inner| self.run(inner).owner.map(|owner| owner.site.0))
    }
}

impl Graph {
    /// Whether the node's trigger decides that it is entered at all.
    pub(super) fn enters_on_trigger(&self, node: NodeId) -> bool {
        !self[node].triggers.is_empty() && (self[node].launch == Launch::Alternative || self.races(node))
    }

    /// Whether a round of the activity begins with its trigger, and not with sending.
    pub(super) fn begins_by_receiving(&self, node: NodeId, activity: &Activity) -> bool {
        let has_more_to_do = activity.body.is_some() || !self[node].sends.is_empty();
        activity.body.is_some() || self.enters_on_trigger(node) || (activity.receives_first && has_more_to_do)
    }

    /// Whether the activity is entered in a step of its own, so that boundary events can fire before its first round.
    pub(super) fn waits_inside(&self, node: NodeId, activity: &Activity) -> bool {
        let begins_late = activity.repetition != Repetition::Once
            || (self.begins_by_receiving(node, activity) && !self[node].triggers.is_empty());
        begins_late && !self[node].boundaries.is_empty() && !self.enters_on_trigger(node)
    }

    /// Whether one round of the activity is one step.
    pub(super) fn has_atomic_rounds(&self, node: NodeId, activity: &Activity) -> bool {
        activity.body.is_none() && (self[node].sends.is_empty() || self[node].triggers.is_empty())
    }
}

/// Declares the variables, run by run and in the order of the flows.
pub(super) struct Allocator<'a> {
    pub graph: &'a Graph,
    pub shape: &'a Shape,
    pub signalled: &'a FxHashSet<NodeId>,
    pub token_bound: usize,
    pub builder: &'a mut ModelBuilder,
    pub places: Places,
    /// How many variables would take the memory of the long names so far.
    pub text: usize,
}

/// How deep a run is nested, and how many copies of it there are.
#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    copies: usize,
}

impl Allocator<'_> {
    pub fn allocate(mut self, processes: &[ScopeId]) -> Result<Places, FlowError> {
        for &process in processes {
            self.run(process, None, Nesting { depth: 0, copies: 1 })?;
        }
        Ok(self.places)
    }

    fn place(&mut self, run: RunId, role: Role, name: String, most: i32, initial: bool) -> VarId {
        self.text += text_terms(&name) / 4;
        let variable = self.builder.variable(name, 0..=most, initial.into());
        self.places.all.push(Place { variable, run, role });
        if role.is_token() && (role != Role::Ready || self.places.run(run).owner.is_some()) {
            self.places.runs[run.0].tokens.push(variable);
        }
        variable
    }

    fn counter(&mut self, (run, node): Site, role: Role, what: &str) -> VarId {
        self.place(run, role, format!("{} {what}", self.graph[node].id), PLENTY, false)
    }

    fn run(&mut self, scope: ScopeId, owner: Option<Owner>, nesting: Nesting) -> Result<RunId, FlowError> {
        let (graph, run, first) = (self.graph, RunId(self.places.runs.len()), self.places.all.len());
        let caller = owner.filter(|_| !graph[scope].is_pool_instance);
        let process = caller.map_or(run, |owner| self.places.run(owner.site.0).process);
        self.places.runs.push(Run {
            scope,
            owner,
            process,
            ready: None,
            tokens: Vec::new(),
            span: 0..0,
            nested_runs: 0..0,
            reordered: None,
            firing_count: None,
        });
        self.add_completion_counters(run);
        if process == run && self.shape.has_repeating_events {
            let name = format!("{} firings", graph[scope].name);
            self.places.runs[run.0].firing_count = Some(self.place(run, Role::Progress, name, PLENTY, false));
        }
        let alternatives: Vec<_> =
            graph.launched(scope).filter(|&at| graph[at].launch == Launch::Alternative).collect();
        if !alternatives.is_empty() {
            let starts_alone = owner.is_none() && alternatives.iter().any(|&start| self.starts_unprompted(start));
            let name = format!("{} about to start", graph[scope].name);
            self.places.runs[run.0].ready = Some(self.place(run, Role::Ready, name, 1, starts_alone));
        }
        for &node in &self.shape.orders[scope.index()] {
            if self.places.sites.len() + self.places.all.len() + self.text > MAX_UNFOLDED {
                return Err(FlowError::TooLarge(graph.introduce(node)));
            }
            let mut holdings = self.holdings((run, node), nesting)?;
            if graph[node].launch == Launch::Together && graph[scope].ordering == Ordering::Flows {
                let name = format!("{} about to start", graph[node].id);
                let initial = owner.is_none() && alternatives.is_empty();
                let capacity = if graph[node].get_compensated().is_some() { PLENTY } else { 1 };
                holdings.launched = Some(self.place(run, Role::At(node), name, capacity, initial));
            }
            self.places.sites.insert((run, node), holdings);
            self.outgoing((run, node));
        }
        self.places.runs[run.0].span = first..self.places.all.len();
        self.places.runs[run.0].nested_runs = run.0..self.places.runs.len();
        Ok(run)
    }

    fn add_completion_counters(&mut self, run: RunId) {
        let graph = self.graph;
        let compensable = &graph[self.places.run(run).scope].compensable;
        for &activity in compensable {
            let counter = self.counter((run, activity), Role::Done(activity), "done");
            self.places.done.insert((run, activity), counter);
        }
        if compensable.len() > 1 {
            self.places.runs[run.0].reordered = Some(self.counter((run, compensable[0]), Role::Reordered, "reordered"));
        }
    }

    fn starts_unprompted(&self, start: NodeId) -> bool {
        let is_free = |trigger: &Trigger| match trigger {
            Trigger::Message(_) => false,
            Trigger::Signal(_) => !self.signalled.contains(&start),
            Trigger::Outside(_) | Trigger::Timer { .. } | Trigger::Escape(..) => true,
        };
        let this = &self.graph[start];
        this.start_context != StartContext::Called && (this.triggers.is_empty() || this.triggers.iter().any(is_free))
    }

    fn outgoing(&mut self, site @ (run, node): Site) {
        let graph = self.graph;
        let races = graph[node].splitting == Splitting::Race && !graph[node].outgoing.is_empty();
        let role = if graph[node].storage.is_some() { Role::Kept(node) } else { Role::At(node) };
        let shared = races.then(|| self.counter(site, role, "waiting"));
        let most = if self.shape.crowded.contains(&node) { PLENTY } else { 1 };
        for &flow in &graph[node].outgoing {
            let variable =
                shared.unwrap_or_else(|| self.place(run, Role::Flow(flow), graph[flow].id.clone(), most, false));
            self.places.flows.insert((run, flow), variable);
        }
    }

    fn holdings(&mut self, site @ (run, node): Site, nesting: Nesting) -> Result<Holdings, FlowError> {
        let (graph, this) = (self.graph, &self.graph[node]);
        let gathers = this.incoming.len() > 1 && this.incoming.len() * this.outgoing.len() > MAX_FLOW_PAIRS;
        let gathers = (gathers || this.start_quantity > 1) && this.joining == Joining::Any && !graph.races(node);
        let is_counted = this.kind == Kind::End && self.shape.can_collide(node);
        let is_exclusive = self.shape.handler_regions.get_region(node).is_some_and(|region| region.is_exclusive);
        let can_overlap = is_exclusive && self.shape.crowded.contains(&node);
        let mut holdings = Holdings {
            gathered: gathers.then(|| self.counter(site, Role::At(node), "reached")),
            caught: self.catch(site),
            ended: is_counted.then(|| self.counter(site, Role::Ended(node), "reached")),
            overlap: can_overlap.then(|| self.counter(site, Role::Overlap(node), "overlapping")),
            ..Holdings::default()
        };
        let exchanged = if let Kind::Exchange(messages) = &this.kind { messages.as_slice() } else { &[] };
        for message in this.receives().chain(this.sends.iter().chain(exchanged).copied()) {
            if !self.places.messages.contains_key(&message) {
                let variable = self.place(run, Role::Message(message), graph[message].id.clone(), PLENTY, false);
                self.places.messages.insert(message, variable);
            }
        }
        holdings.legs = (1..2 * exchanged.len()).map(|_| self.counter(site, Role::At(node), "under way")).collect();
        let activity = match &this.kind {
            Kind::Activity(activity) => activity.clone(),
            &Kind::Handler { body, interrupting } => {
                for start in graph.launched(body) {
                    self.places.handler_starts.insert(start);
                    let (caught, fired) =
                        (self.catch((run, start)), self.add_expiry_counter((run, start), interrupting));
                    self.places.sites.insert((run, start), Holdings { caught, fired, ..Holdings::default() });
                }
                Activity { body: Some(body), ..Activity::default() }
            }
            _ => return Ok(holdings),
        };
        let is_plain = this.boundaries.is_empty() && activity.repetition == Repetition::Once;
        if !(is_plain && graph.has_atomic_rounds(node, &activity)) {
            let copies = self.token_bound.clamp(USUAL_COPIES, MAX_ACTIVATIONS) / nesting.copies;
            let room = if activity.body.is_some() { copies.max(1) } else { MAX_ACTIVATIONS };
            let count = if self.shape.crowded.contains(&node) { self.token_bound.clamp(1, room) } else { 1 };
            let inner = Nesting { depth: nesting.depth + 1, copies: nesting.copies * count };
            for number in 0..count {
                holdings.activations.push(self.activation(site, number, &activity, inner)?);
            }
        }
        Ok(holdings)
    }

    fn catch(&mut self, site @ (run, node): Site) -> Option<VarId> {
        let this = &self.graph[node];
        let is_thrown = |trigger: &Trigger| matches!(trigger, Trigger::Signal(_) | Trigger::Escape(..));
        let is_outermost = self.places.run(run).owner.is_none() && self.places.run(run).scope == this.scope;
        let role = if is_outermost && this.launch == Launch::Alternative { Role::Queued(node) } else { Role::At(node) };
        this.triggers.iter().any(is_thrown).then(|| self.counter(site, role, "triggered"))
    }

    fn add_expiry_counter(&mut self, site @ (_, event): Site, interrupting: bool) -> Option<VarId> {
        let is_limited = !interrupting && self.graph[event].get_timer_limit().is_some();
        is_limited.then(|| self.counter(site, Role::Progress, "fired"))
    }

    /// How many instances of the body of `activity` can be under way at once. More than that are cut off.
    fn count_bodies(&self, activity: &Activity, nesting: Nesting) -> usize {
        let Repetition::Instances { maximum, sequential: false, .. } = activity.repetition else { return 1 };
        let available = self.token_bound.clamp(USUAL_COPIES, MAX_ACTIVATIONS) / nesting.copies;
        let count = match maximum {
            _ if activity.body.is_none() => 1,
            Some(maximum) => (maximum as usize).min(available.max(self.token_bound)),
            None => self.token_bound.min(available.max(2)),
        };
        count.max(1)
    }

    fn activation(
        &mut self,
        site @ (run, node): Site,
        number: usize,
        activity: &Activity,
        nesting: Nesting,
    ) -> Result<Activation, FlowError> {
        let (graph, first) = (self.graph, self.places.all.len());
        if nesting.depth > MAX_NESTING {
            return Err(FlowError::TooDeep(graph.introduce(node)));
        }
        let active = self.counter(site, Role::Running(node), "running");
        let rounds = (activity.repetition != Repetition::Once).then(|| Rounds {
            pending: self.counter(site, Role::Progress, "due"),
            awaiting: self.counter(site, Role::Progress, "waiting"),
            begun: matches!(activity.repetition, Repetition::Loop { maximum: Some(_), .. })
                .then(|| self.counter(site, Role::Progress, "rounds")),
            has_completed: matches!(activity.repetition, Repetition::Instances { enough: Some(_), .. })
                .then(|| self.counter(site, Role::Progress, "completed once")),
        });
        let interrupts = |event: NodeId| matches!(graph[event].kind, Kind::Boundary { interrupting: true, .. });
        let fired = graph[node]
            .boundaries
            .iter()
            .map(|&event| self.add_expiry_counter((run, event), interrupts(event)))
            .collect();
        let at_once = self.count_bodies(activity, nesting);
        let nesting = Nesting { copies: nesting.copies.saturating_mul(at_once).min(MAX_UNFOLDED), ..nesting };
        let mut working = Vec::new();
        for _ in 0..at_once {
            let works_throughout = rounds.is_none() && !graph.waits_inside(node, activity);
            let running = if works_throughout { active } else { self.counter(site, Role::Progress, "working") };
            let owner = Owner { site, activation: number, running };
            working.push((running, activity.body.map(|body| self.run(body, Some(owner), nesting)).transpose()?));
        }
        Ok(Activation { active, working, rounds, fired, span: first..self.places.all.len() })
    }
}
