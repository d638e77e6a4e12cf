//! Rewrites a machine into the few forms that the lowering knows, and mends what is drawn loosely.

use std::collections::BTreeSet;

use super::code::{Action, Guard};
use super::{Kind, MAX_DEPTH, MAX_PARTS, Machine, Reach, Transition, Trigger, Vertex};

struct Normaliser<'a> {
    machine: &'a mut Machine,
    warnings: &'a mut Vec<String>,
}

/// Afterwards there are no connection points, only states and joins have triggers, and each top region can start.
pub fn normalise(machine: &mut Machine, warnings: &mut Vec<String>) -> Result<(), String> {
    if machine.vertices.len() + machine.transitions.len() > MAX_PARTS {
        return Err(format!("the state machine has more than {MAX_PARTS} vertices and transitions"));
    } else if !machine
        .vertices
        .iter()
        .any(|vertex| vertex.kind == Kind::State || vertex.kind == Kind::Final && machine.capsule.is_some())
    {
        return Err("the state machine has no state".into());
    }
    let mut normaliser = Normaliser { machine, warnings };
    for step in [Normaliser::connection_point, Normaliser::fork, Normaliser::join] {
        (0..normaliser.machine.vertices.len()).for_each(|vertex| step(&mut normaliser, vertex));
    }
    if (0..normaliser.machine.vertices.len()).any(|vertex| normaliser.machine.lineage(vertex).nth(MAX_DEPTH).is_some())
    {
        return Err(format!("states nest more than {MAX_DEPTH} deep"));
    }
    normaliser.strays();
    normaliser.dead_ends();
    normaliser.triggers();
    normaliser.starts();
    normaliser.hiding();
    super::parameters::bind(machine);
    Ok(())
}

impl Normaliser<'_> {
    fn warn(&mut self, what: String) {
        self.warnings.push(format!("In \"{}\", {what}.", self.machine.source_name()));
    }

    fn sources(&self, vertex: usize) -> Vec<usize> {
        self.machine.transitions.iter().filter(|it| it.target == vertex).map(|it| it.source).collect()
    }

    fn targets(&self, vertex: usize) -> Vec<usize> {
        self.machine.transitions.iter().filter(|it| it.source == vertex).map(|it| it.target).collect()
    }

    /// Whether each two of `vertices` can be active at once.
    fn are_orthogonal(&self, vertices: &[usize]) -> bool {
        let machine = &*self.machine;
        let apart = |first: usize, second: usize| {
            machine.lineage(first).skip(1).any(|state| {
                let [one, other] = [first, second].map(|vertex| machine.region_within(vertex, state));
                other.is_some() && one != other
            })
        };
        (0..vertices.len()).all(|at| vertices[..at].iter().all(|&earlier| apart(earlier, vertices[at])))
    }

    /// A point is a junction just inside its state, or a fork or join outside it if it serves several regions.
    fn connection_point(&mut self, vertex: usize) {
        let (state, inner, outside) = match self.machine.vertices[vertex].kind {
            Kind::EntryPoint(state) => (state, self.targets(vertex), Kind::Fork),
            Kind::ExitPoint(state) => (state, self.sources(vertex), Kind::Join),
            _ => return,
        };
        let regions: BTreeSet<_> = inner.iter().filter_map(|&end| self.machine.region_within(end, state)).collect();
        let point = &mut self.machine.vertices[vertex];
        point.kind = if regions.len() > 1 { outside } else { Kind::Junction };
        if let (1, Some(&region)) = (regions.len(), regions.first()) {
            point.region = region;
        } else if inner.is_empty() && outside == Kind::Fork {
            self.link(vertex, state);
        }
    }

    fn link(&mut self, source: usize, target: usize) {
        self.machine.transitions.push(Transition { source, target, ..Transition::default() });
    }

    /// What follows `start` in its own region, short of a final state or a join with another branch.
    fn branch(&self, start: usize, fork: usize) -> BTreeSet<usize> {
        let (machine, region) = (&*self.machine, self.machine.vertices[fork].region);
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(vertex) = pending.pop() {
            let is_inside = |source: &usize| machine.holder(*source, region).is_some_and(|it| reached.contains(&it));
            let is_own = machine.vertices[vertex].kind != Kind::Join || self.sources(vertex).iter().all(is_inside);
            if vertex != fork && is_own && machine.vertices[vertex].kind != Kind::Final && reached.insert(vertex) {
                let onward = machine.transitions.iter().filter(|it| machine.holder(it.source, region) == Some(vertex));
                pending.extend(onward.filter_map(|it| machine.holder(it.target, region)));
            }
        }
        reached
    }

    /// The branches of a fork that are drawn without regions get a state with one region each.
    fn fork(&mut self, fork: usize) {
        let Vertex { kind: Kind::Fork, region, .. } = self.machine.vertices[fork] else { return };
        let targets = self.targets(fork);
        if targets.len() > 1 && self.are_orthogonal(&targets) {
            return;
        }
        let branches: Vec<_> = targets
            .iter()
            .filter_map(|&target| Some(self.branch(self.machine.holder(target, region)?, fork)))
            .collect();
        let all: BTreeSet<_> = branches.iter().flatten().collect();
        let are_apart = all.len() == branches.iter().map(BTreeSet::len).sum::<usize>()
            && branches.iter().filter(|branch| !branch.is_empty()).count() == targets.len();
        if targets.len() > 1 && are_apart {
            let id = format!("after {}", self.machine.vertices[fork].id);
            let state = self.machine.add_vertex(Vertex { id, region, ..Vertex::default() });
            for branch in branches {
                let inner = self.machine.add_region(Some(state));
                branch.into_iter().for_each(|vertex| self.machine.vertices[vertex].region = inner);
            }
        } else {
            self.as_junction(fork, targets.len() > 1, "lead to");
        }
    }

    fn as_junction(&mut self, vertex: usize, is_loss: bool, verb: &str) {
        if is_loss {
            let name = self.machine.vertices[vertex].title().to_owned();
            let cause = format!("reaches \"{name}\", which does not {verb} separate regions and so has no meaning");
            for transition in self.machine.transitions.iter_mut().filter(|transition| transition.target == vertex) {
                transition.effect.push(Action::Unsupported(cause.clone()));
            }
        }
        self.machine.vertices[vertex].kind = Kind::Junction;
    }

    /// A transition into a join that has a trigger or a guard first leads to a state in which its region waits.
    fn join(&mut self, join: usize) {
        if self.machine.vertices[join].kind != Kind::Join {
            return;
        }
        let sources = self.sources(join);
        if sources.len() < 2 || !self.are_orthogonal(&sources) {
            return self.as_junction(join, sources.len() > 1, "come from");
        }
        for at in 0..self.machine.transitions.len() {
            let transition = &self.machine.transitions[at];
            let source = &self.machine.vertices[transition.source];
            let is_plain = source.kind == Kind::State && !source.is_busy && transition.guard == Guard::None;
            if transition.target == join && !(is_plain && transition.triggers.is_empty()) {
                let id = format!("after {}", transition.id);
                let name = format!("waiting after {}", source.title());
                let waiting = self.machine.add_vertex(Vertex { id, name, region: source.region, ..Vertex::default() });
                self.machine.transitions[at].target = waiting;
                self.link(waiting, join);
            }
        }
    }

    /// Drops the transitions that no machine can take.
    fn strays(&mut self) {
        for transition in std::mem::take(&mut self.machine.transitions) {
            let [source, target] = [transition.source, transition.target].map(|end| self.machine.vertices[end].kind);
            let fault = match (source, target) {
                (Kind::Final | Kind::Terminate, _) => "leaves an end",
                (_, Kind::Initial) => "leads to an initial pseudostate",
                _ if self.machine.common_region(&[transition.source, transition.target]).is_none() => {
                    "crosses between regions at the top"
                }
                _ => {
                    self.machine.transitions.push(transition);
                    continue;
                }
            };
            let mention = self.machine.mention(&transition);
            if matches!(source, Kind::Final | Kind::Terminate | Kind::Initial) {
                self.warn(format!("the transition {mention} {fault}, and is left out"));
            } else {
                let mut transition = transition;
                transition.mark_unsupported(format!("takes the transition {mention}, which {fault}"));
                self.machine.transitions.push(transition);
            }
        }
    }

    fn dead_ends(&mut self) {
        let left: BTreeSet<_> = self.machine.transitions.iter().map(|transition| transition.source).collect();
        let reached: BTreeSet<_> = self.machine.transitions.iter().map(|transition| transition.target).collect();
        for &at in reached.difference(&left) {
            let vertex = &mut self.machine.vertices[at];
            if matches!(vertex.kind, Kind::Choice | Kind::Junction | Kind::Join | Kind::Fork) {
                (vertex.name, vertex.kind) = (vertex.title().into(), Kind::State);
                let name = vertex.name.clone();
                self.warn(format!("no transition leaves \"{name}\", so it is taken as a state"));
            }
        }
    }

    /// Text before a pseudostate's branch is its guard, and the condition of a change event is one too.
    fn triggers(&mut self) {
        let signals: Vec<String> = self.machine.signals().into_iter().map(Into::into).collect();
        let named: BTreeSet<_> = (self.machine.transitions.iter())
            .flat_map(|it| it.triggers.iter().map(|trigger| (it.source, trigger)))
            .filter_map(|(source, it)| if let Trigger::Signal(name) = it { Some((source, name.clone())) } else { None })
            .collect();
        let mut branches = vec![0; self.machine.vertices.len()];
        self.machine.transitions.iter().for_each(|transition| branches[transition.source] += 1);
        for transition in &mut self.machine.transitions {
            let kind = self.machine.vertices[transition.source].kind;
            if kind != Kind::State {
                transition.reach = Reach::External;
            }
            for trigger in std::mem::take(&mut transition.triggers) {
                match trigger {
                    Trigger::Any => {
                        let others = signals.iter().filter(|&name| !named.contains(&(transition.source, name.clone())));
                        transition.triggers.extend(others.cloned().chain(["any signal".into()]).map(Trigger::Signal));
                        transition.triggers.retain(|_| kind == Kind::State);
                    }
                    Trigger::Activity => transition.triggers.push(trigger),
                    _ if matches!(kind, Kind::State | Kind::Join) => transition.triggers.push(trigger),
                    _ if branches[transition.source] == 1 || kind == Kind::Fork => {}
                    Trigger::Signal(text) | Trigger::Time(text) | Trigger::Change(_, text) => {
                        transition.guard = Guard::parse(&text).and(transition.guard.clone());
                    }
                }
            }
        }
    }

    /// All that lies inside a hidden state is hidden.
    fn hiding(&mut self) {
        let machine = &mut *self.machine;
        let is_inside =
            |machine: &Machine, state: usize| machine.lineage(state).any(|at| machine.vertices[at].is_hidden);
        for at in 0..machine.vertices.len() {
            machine.vertices[at].is_hidden = is_inside(machine, at);
        }
        for at in 0..machine.transitions.len() {
            let Transition { source, target, reach, .. } = machine.transitions[at];
            let around = match reach {
                Reach::External => machine.common_region(&[source, target]).and_then(|region| machine.regions[region]),
                _ => machine.lineage(source).find(|&outer| machine.lineage(target).any(|it| it == outer)),
            };
            machine.transitions[at].is_hidden |= around.is_some_and(|state| machine.vertices[state].is_hidden);
        }
    }

    /// A top region with no initial pseudostate starts in its first state that nothing leads to, or else its first.
    fn starts(&mut self) {
        let machine = &*self.machine;
        let is_initial = |vertex: usize| machine.vertices[vertex].kind == Kind::Initial;
        let starting = machine.transitions.iter().filter(|it| is_initial(it.source));
        let started: BTreeSet<_> = starting.map(|it| machine.vertices[it.source].region).collect();
        let reached: BTreeSet<_> = machine.transitions.iter().flat_map(|it| machine.lineage(it.target)).collect();
        let unstarted = (0..machine.regions.len()).filter(|at| machine.regions[*at].is_none() && !started.contains(at));
        let first = |region| {
            let states = (0..machine.vertices.len())
                .filter(|&at| (machine.vertices[at].region, machine.vertices[at].kind) == (region, Kind::State));
            states.min_by_key(|state| reached.contains(state))
        };
        for state in unstarted.filter_map(first).collect::<Vec<_>>() {
            let (region, name) = (self.machine.vertices[state].region, self.machine.vertices[state].title().to_owned());
            let initial = self.machine.add_vertex(Vertex { kind: Kind::Initial, region, ..Vertex::default() });
            self.link(initial, state);
            self.warn(format!("no initial transition says where to start, so it starts in \"{name}\""));
        }
    }
}
