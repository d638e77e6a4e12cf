//! A token game on trees of runs that shares no code with the lowering. Each instance and handler run is a subtree.

use super::diagram::{Activity, Handler, Kind, Scope};

/// The most instances of a collection, concurrent runs of a handler, tokens on a flow and completions of a task.
pub const UNFOLDING_LIMIT: usize = 4;

/// One run of a scope. All lists but `completed` are sorted, so that symmetric states are equal.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run<'d> {
    /// The index of the flow that each token is on.
    tokens: Vec<usize>,
    activations: Vec<Activation<'d>>,
    /// The runs that boundary events have started, each with the index of the event's activity.
    boundary_runs: Vec<(usize, Self)>,
    event_subprocess_runs: Vec<Self>,
    event_subprocess_firings: usize,
    reached_ends: Vec<usize>,
    /// The compensable tasks that have completed, in that order.
    completed: Vec<&'d str>,
    /// The throw events that are compensating, each with the completions that are left.
    compensations: Vec<(usize, Vec<&'d str>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Activation<'d> {
    node: usize,
    pending_count: usize,
    bodies: Vec<Run<'d>>,
    boundary_firings: usize,
}

/// What an observer sees of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'d> {
    Silent,
    Starts(&'d str),
    Completes(&'d str),
    Compensates(&'d str),
    EndsTwice,
}

/// What a step asks of the runs around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    None,
    Terminate,
    Error { has_left_subprocess: bool },
    Exit(usize),
}

pub type Step<'d> = (Run<'d>, Event<'d>, Effect);

impl<'d> Run<'d> {
    pub fn start(scope: &Scope) -> Self {
        Self::default().with_tokens_after(scope, 0)
    }

    pub fn is_finished(&self) -> bool {
        !self.has_own_work() && self.event_subprocess_runs.is_empty()
    }

    fn has_own_work(&self) -> bool {
        self.tokens.len() + self.activations.len() + self.boundary_runs.len() + self.compensations.len() > 0
    }

    /// Whether `predicate` holds for this run or one inside it.
    fn has_run(&self, predicate: &impl Fn(&Self) -> bool) -> bool {
        let bodies = self.activations.iter().flat_map(|activation| &activation.bodies);
        let mut inner = bodies.chain(self.boundary_runs.iter().map(|(_, run)| run)).chain(&self.event_subprocess_runs);
        predicate(self) || inner.any(|run| run.has_run(predicate))
    }

    pub fn is_unsafe(&self) -> bool {
        self.has_run(&|run| run.tokens.windows(2).any(|pair| pair[0] == pair[1]))
    }

    pub fn exceeds_limit(&self) -> bool {
        self.has_run(&|run| {
            let count_completions = |task: &&str| run.completed.iter().filter(|other| *other == task).count();
            run.tokens.len() + run.activations.len() > 2 * UNFOLDING_LIMIT
                || run.completed.iter().any(|task| count_completions(task) > UNFOLDING_LIMIT)
        })
    }

    fn with_tokens_after(mut self, scope: &Scope, node: usize) -> Self {
        self.tokens.extend((0..scope.flows.len()).filter(|&flow| scope.flows[flow].0 == node));
        self
    }

    /// Every step of the run. `Effect::Terminate` is left to the caller, since a boundary run is no scope of its own.
    pub fn list_steps(&self, scope: &'d Scope) -> Vec<Step<'d>> {
        let mut steps = Vec::new();
        (0..self.tokens.len()).for_each(|index| self.move_token(scope, index, &mut steps));
        (0..self.activations.len()).for_each(|index| self.advance_activation(scope, index, &mut steps));
        (0..self.boundary_runs.len()).for_each(|index| self.advance_boundary_run(scope, index, &mut steps));
        for index in 0..self.compensations.len() {
            let mut next = self.clone();
            steps.push(match next.compensations[index].1.pop() {
                Some(task) => (next, Event::Compensates(task), Effect::None),
                None => {
                    let (event, _) = next.compensations.remove(index);
                    (next.with_tokens_after(scope, event), Event::Silent, Effect::None)
                }
            });
        }
        if let Some(handler) = &scope.event_subprocess {
            self.advance_event_subprocess(handler, &mut steps);
        }
        for (run, ..) in &mut steps {
            run.tokens.sort_unstable();
            run.activations.iter_mut().for_each(|activation| activation.bodies.sort());
            run.activations.sort();
            run.boundary_runs.sort();
            run.event_subprocess_runs.sort();
            run.reached_ends.sort_unstable();
            run.compensations.sort();
        }
        steps
    }

    /// The steps of a run that a terminate event ends.
    pub fn list_scope_steps(&self, scope: &'d Scope) -> Vec<Step<'d>> {
        let apply_termination = |(run, event, effect): Step<'d>| match effect {
            Effect::Terminate => (Self { completed: run.completed, ..Self::default() }, event, Effect::None),
            _ => (run, event, effect),
        };
        self.list_steps(scope).into_iter().map(apply_termination).collect()
    }

    fn move_token(&self, scope: &'d Scope, index: usize, steps: &mut Vec<Step<'d>>) {
        let mut next = self.clone();
        let flow = next.tokens.remove(index);
        let node = scope.flows[flow].1;
        let mut add_step = |run, effect| steps.push((run, Event::Silent, effect));
        match &scope.nodes[node].kind {
            Kind::Start | Kind::Boundary { .. } => unreachable!("no flow leads to node {node}"),
            Kind::End if next.reached_ends.contains(&node) => steps.push((next, Event::EndsTwice, Effect::None)),
            Kind::End => {
                add_step(Self { reached_ends: [next.reached_ends, vec![node]].concat(), ..next }, Effect::None)
            }
            Kind::Terminate => add_step(next, Effect::Terminate),
            Kind::Error => add_step(next, Effect::Error { has_left_subprocess: false }),
            &Kind::Exit(merge) => add_step(next, Effect::Exit(merge)),
            Kind::Exclusive => {
                for chosen in (0..scope.flows.len()).filter(|&other| scope.flows[other].0 == node) {
                    add_step(Self { tokens: [&next.tokens[..], &[chosen]].concat(), ..next.clone() }, Effect::None);
                }
            }
            Kind::Parallel => {
                for other in (0..scope.flows.len()).filter(|&other| other != flow && scope.flows[other].1 == node) {
                    let Some(position) = next.tokens.iter().position(|&token| token == other) else { return };
                    next.tokens.remove(position);
                }
                add_step(next.with_tokens_after(scope, node), Effect::None);
            }
            Kind::Compensate => {
                next.compensations.push((node, std::mem::take(&mut next.completed)));
                add_step(next, Effect::None);
            }
            Kind::Activity(activity) => {
                let count = activity.instances.map_or(Some(1), |instances| instances.count);
                for pending_count in count.map_or(0..=UNFOLDING_LIMIT, |count| count..=count) {
                    let mut activation = Activation { node, pending_count, bodies: Vec::new(), boundary_firings: 0 };
                    if activity.instances.is_none() {
                        activation.start_instance(activity);
                    }
                    let mut next = next.clone();
                    next.activations.push(activation);
                    steps.push((next, Event::Starts(&scope.nodes[node].id), Effect::None));
                }
            }
        }
    }

    fn advance_activation(&self, scope: &'d Scope, index: usize, steps: &mut Vec<Step<'d>>) {
        let mut others = self.clone();
        let activation = others.activations.remove(index);
        let node = activation.node;
        let id = scope.nodes[node].id.as_str();
        let Kind::Activity(activity) = &scope.nodes[node].kind else { unreachable!("node {node} is no activity") };
        let restore =
            |activation| Self { activations: [&others.activations[..], &[activation]].concat(), ..others.clone() };
        let find_boundary = |is_error: bool| {
            let is_match = |kind: &Kind| matches!(*kind, Kind::Boundary { host, catches_error } if (host, catches_error) == (node, is_error));
            scope.nodes.iter().position(|other| is_match(&other.kind))
        };
        let leave_from = |source| others.clone().with_tokens_after(scope, source);

        let is_blocked = activity.instances.is_some_and(|it| it.is_sequential) || activity.body.is_none();
        if activation.pending_count > 0 && (!is_blocked || activation.bodies.is_empty()) {
            let mut next = activation.clone();
            next.start_instance(activity);
            steps.push((restore(next), Event::Silent, Effect::None));
        } else if activation.pending_count == 0 && activation.bodies.is_empty() {
            steps.push((leave_from(node), Event::Silent, Effect::None));
        }
        for (position, body) in activation.bodies.iter().enumerate() {
            let mut rest = activation.clone();
            rest.bodies.remove(position);
            if body.is_finished() {
                let mut next = if activity.instances.is_some() { restore(rest.clone()) } else { leave_from(node) };
                next.completed.extend(body.completed.iter().copied().chain(activity.is_compensable.then_some(id)));
                steps.push((next, Event::Completes(id), Effect::None));
            }
            for (body, event, effect) in activity.body.iter().flat_map(|inner| body.list_scope_steps(inner)) {
                steps.push(match (effect, find_boundary(true)) {
                    (Effect::None, _) => (
                        restore(Activation { bodies: [&rest.bodies[..], &[body]].concat(), ..rest.clone() }),
                        event,
                        effect,
                    ),
                    (_, Some(catcher)) => (leave_from(catcher), event, Effect::None),
                    (_, None) => (others.clone(), event, Effect::Error { has_left_subprocess: true }),
                });
            }
        }
        if activity.instances.is_none() && activity.body.is_some() && activation.bodies[0].is_finished() {
            return;
        }
        steps.extend(find_boundary(false).map(|timer| (leave_from(timer), Event::Silent, Effect::None)));
        let run_count = self.boundary_runs.iter().filter(|(host, _)| *host == node).count();
        if let Some(handler) = &activity.handler
            && let Some(boundary_firings) = handler.count_firing(activation.boundary_firings, run_count)
        {
            let mut next = restore(Activation { boundary_firings, ..activation });
            next.boundary_runs.push((node, Self::start(&handler.scope)));
            steps.push((next, Event::Silent, Effect::None));
        }
    }

    fn advance_boundary_run(&self, scope: &'d Scope, index: usize, steps: &mut Vec<Step<'d>>) {
        let mut others = self.clone();
        let (host, run) = others.boundary_runs.remove(index);
        let Kind::Activity(activity) = &scope.nodes[host].kind else { unreachable!("node {host} is no activity") };
        for (run, event, effect) in run.list_steps(&activity.handler.as_ref().unwrap().scope) {
            let mut next = others.clone();
            next.boundary_runs.extend((!run.is_finished()).then_some((host, run)));
            steps.push(match effect {
                Effect::Exit(merge) => (next.with_tokens_after(scope, merge), event, Effect::None),
                _ => (next, event, effect),
            });
        }
    }

    fn advance_event_subprocess(&self, handler: &'d Handler, steps: &mut Vec<Step<'d>>) {
        let firings = handler.count_firing(self.event_subprocess_firings, self.event_subprocess_runs.len());
        if let Some(event_subprocess_firings) = firings.filter(|_| self.has_own_work()) {
            let mut next = Self { event_subprocess_firings, ..self.clone() };
            next.event_subprocess_runs.push(Self::start(&handler.scope));
            steps.push((next, Event::Silent, Effect::None));
        }
        for index in 0..self.event_subprocess_runs.len() {
            for (run, event, effect) in self.event_subprocess_runs[index].list_scope_steps(&handler.scope) {
                let mut next = self.clone();
                next.event_subprocess_runs.remove(index);
                next.event_subprocess_runs.extend((!run.is_finished()).then_some(run));
                steps.push((next, event, effect));
            }
        }
    }
}

impl Activation<'_> {
    /// An instance of a task is an empty run.
    fn start_instance(&mut self, activity: &Activity) {
        self.pending_count -= 1;
        self.bodies.push(activity.body.as_ref().map_or_default(Run::start));
    }
}

impl Handler {
    /// The firing count after one more firing, if that is allowed with `run_count` runs under way.
    fn count_firing(&self, firing_count: usize, run_count: usize) -> Option<usize> {
        let next_count = self.limit.map_or(Some(0), |limit| (firing_count < limit).then_some(firing_count + 1));
        next_count.filter(|_| run_count < UNFOLDING_LIMIT)
    }
}
