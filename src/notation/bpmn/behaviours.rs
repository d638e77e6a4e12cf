//! Which processes run together in one model.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reader::Reader;
use super::xml::Element;
use crate::notation::flow::{
    Activity, Behaviour, Kind, Launch, MAX_REPETITIONS, MessageId, Node, NodeId, Repetition, ScopeId, StartContext,
    Throw, Trigger,
};

/// What ties processes into one model.
#[derive(PartialEq, Eq, Hash)]
enum Tie<'a> {
    Collaboration(usize),
    Message(MessageId),
    Signal(&'a str),
}

impl Reader<'_> {
    /// Removes the body of each call that leads back to its own process.
    pub fn break_recursion(&mut self) {
        let mut is_open: FxHashMap<ScopeId, bool> = FxHashMap::default();
        let called = self.called();
        let (later, first): (Vec<_>, Vec<_>) = self.graph.scopes().partition(|scope| called.contains(scope));
        for root in first.into_iter().chain(later) {
            let mut path = if is_open.contains_key(&root) { Vec::new() } else { vec![(root, 0)] };
            while let Some((scope, next)) = path.pop() {
                let node = self.graph[scope].nodes.get(next).copied();
                is_open.insert(scope, node.is_some());
                let Some(node) = node else { continue };
                path.push((scope, next + 1));
                let Some(body) = self.graph[node].body() else { continue };
                match (is_open.get(&body), &mut self.graph[node].kind) {
                    (None, _) => path.push((body, 0)),
                    (Some(true), Kind::Activity(activity)) => {
                        activity.body = None;
                        self.mark_unsupported(node, "leads back to itself, and recursion is not unfolded");
                    }
                    _ => {}
                }
            }
        }
    }

    pub fn called(&self) -> FxHashSet<ScopeId> {
        self.graph.nodes().filter_map(|node| self.graph[node].body()).collect()
    }

    /// The nodes of `process` and of all that it runs.
    fn unfolded(&self, process: ScopeId) -> Vec<NodeId> {
        let (mut nodes, mut seen, mut next) = (self.graph[process].nodes.clone(), FxHashSet::default(), 0);
        while let Some(&node) = nodes.get(next) {
            if let Some(body) = self.graph[node].body().filter(|&body| seen.insert(body)) {
                nodes.extend_from_slice(&self.graph[body].nodes);
            }
            next += 1;
        }
        nodes
    }

    fn ties(&self, node: NodeId) -> impl Iterator<Item = Tie<'_>> {
        let this = &self.graph[node];
        let heard = this
            .triggers
            .iter()
            .filter_map(|trigger| if let Trigger::Signal(key) = trigger { Some(key) } else { None });
        let thrown =
            this.throws.iter().filter_map(|throw| if let Throw::Signal(key) = throw { Some(key) } else { None });
        let messages = this.receives().chain(this.sends.iter().copied());
        messages.map(Tie::Message).chain(heard.chain(thrown).map(|key| Tie::Signal(key)))
    }

    /// The keys of all signals that the file throws.
    pub fn collect_thrown_signals(&self) -> FxHashSet<String> {
        let throws = self.graph.nodes().flat_map(|node| &self.graph[node].throws);
        throws.filter_map(|throw| if let Throw::Signal(key) = throw { Some(key.clone()) } else { None }).collect()
    }

    /// Whether a modelled message, or one of `thrown_signals`, can trigger `start`.
    fn has_modelled_trigger(&self, start: NodeId, thrown_signals: &FxHashSet<String>) -> bool {
        self.graph[start].triggers.iter().any(|trigger| match trigger {
            Trigger::Message(_) => true,
            Trigger::Signal(key) => thrown_signals.contains(key),
            _ => false,
        })
    }

    /// Whether the model starts the called `process` at a start event that calls ignore. If not, those get a warning.
    fn also_runs_alone(&mut self, process: ScopeId, thrown_signals: &FxHashSet<String>) -> bool {
        let is_ignored = |&start: &NodeId| self.graph[start].start_context == StartContext::Standalone;
        let ignored: Vec<_> = self.graph.launched(process).filter(is_ignored).collect();
        let runs_alone = ignored.iter().any(|&start| self.has_modelled_trigger(start, thrown_signals));
        for start in ignored.into_iter().filter(|_| !runs_alone) {
            self.note(start, "has a trigger, so no call starts its process there");
        }
        runs_alone
    }

    /// The scope that runs all instances of `process`, if its pool has several and nothing modelled starts them.
    /// Otherwise `process` itself.
    fn multiply_pool(&mut self, element: Element, process: ScopeId, thrown_signals: &FxHashSet<String>) -> ScopeId {
        let Some(pool) = self.pools.get(element.id()) else { return process };
        let Some(multiplicity) = pool.child("participantMultiplicity") else { return process };
        let read_count = |name| multiplicity.attribute(name)?.parse().ok().filter(|&count| count <= MAX_REPETITIONS);
        let maximum = read_count("maximum").filter(|&maximum| maximum > 0);
        let starts = self.graph.launched(process).filter(|&start| self.graph[start].launch == Launch::Alternative);
        let (prompted, unprompted): (Vec<_>, Vec<_>) =
            starts.partition(|&start| self.has_modelled_trigger(start, thrown_signals));
        if maximum == Some(1) {
            return process;
        } else if !prompted.is_empty() {
            for start in unprompted {
                self.mark_unsupported(start, "starts many instances of a pool that messages or signals also start");
            }
            return process;
        }
        let minimum = read_count("minimum").unwrap_or(1).clamp(1, maximum.unwrap_or(MAX_REPETITIONS));
        let repetition = Repetition::Instances { minimum, maximum, sequential: false, enough: None };
        let name = self.graph[process].name.clone();
        let scope = self.graph.add_scope(&name);
        let kind = Kind::Activity(Activity { body: Some(process), repetition, ..Activity::default() });
        let instances = Node::new(pool.id(), "pool", scope, kind);
        self.add_for(pool, Node { actor: name.clone(), name, launch: Launch::Together, auxiliary: true, ..instances });
        self.graph[process].is_pool_instance = true;
        scope
    }

    /// Each choreography, and each group of processes that share a collaboration, a message or a signal.
    pub fn behaviours(&mut self, root: Element) -> Vec<Behaviour> {
        let called = self.called();
        let thrown_signals = self.collect_thrown_signals();
        let mut roots = self.outermost.clone();
        roots.retain(|&(_, process)| !called.contains(&process) || self.also_runs_alone(process, &thrown_signals));
        let collaborations: Vec<_> = root.all("collaboration").collect();
        let mut memberships: FxHashMap<ScopeId, Vec<usize>> = FxHashMap::default();
        for (number, collaboration) in collaborations.iter().enumerate() {
            let processes = collaboration.all("participant").filter_map(|pool| self.scopes.follow(pool, "processRef"));
            processes.for_each(|process| memberships.entry(process).or_default().push(number));
        }
        let (mut groups, mut holders) = (UnionFind::new(roots.len()), FxHashMap::default());
        let mut talks = Vec::new();
        for (number, (element, process)) in roots.iter().enumerate() {
            let nodes = self.unfolded(*process);
            talks.push(nodes.iter().any(|node| self.talkers.contains(node)));
            let shared = memberships.get(process).into_iter().flatten().map(|&number| Tie::Collaboration(number));
            let ties = shared.chain(nodes.iter().flat_map(|&node| self.ties(node)));
            for tie in ties.filter(|_| element.tag() == "process") {
                groups.union(*holders.entry(tie).or_insert(number), number);
            }
        }
        let (mut behaviours, mut positions, mut names) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
        for (number, &(element, process)) in roots.iter().enumerate() {
            let position = *positions.entry(groups.find_mut(number)).or_insert(behaviours.len());
            if position == behaviours.len() {
                let whole = memberships.get(&process).map_or(element, |numbers| collaborations[numbers[0]]);
                let candidates = [whole.name(), whole.id().into(), format!("{} {}", whole.tag(), position + 1)];
                let name = candidates.into_iter().find(|name| !name.is_empty() && names.insert(name.clone()));
                behaviours.push(Behaviour {
                    name: name.unwrap_or_default(),
                    processes: Vec::new(),
                    has_messages: false,
                });
            }
            behaviours[position].processes.push(self.multiply_pool(element, process, &thrown_signals));
            behaviours[position].has_messages |= talks[number];
        }
        behaviours
    }
}
