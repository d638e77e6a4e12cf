//! Random diagrams with repeating events, instances and compensation, and their XML.

use fastrand::Rng;

/// A process, a subprocess, or the path after a non-interrupting event. Its first node is where a run starts.
#[derive(Debug, Default)]
pub struct Scope {
    pub nodes: Vec<Node>,
    /// Source and target, as indices into `nodes`.
    pub flows: Vec<(usize, usize)>,
    /// Its non-interrupting event subprocess.
    pub event_subprocess: Option<Box<Handler>>,
}

#[derive(Debug)]
pub struct Node {
    pub id: String,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Start,
    End,
    Terminate,
    Error,
    Exclusive,
    Parallel,
    Compensate,
    Activity(Box<Activity>),
    /// An interrupting boundary event of the activity at `host`.
    Boundary {
        host: usize,
        catches_error: bool,
    },
    /// Where a handler path joins the exclusive gateway at this index of the scope around it.
    Exit(usize),
}

#[derive(Debug, Default)]
pub struct Activity {
    pub body: Option<Scope>,
    pub instances: Option<Instances>,
    pub is_compensable: bool,
    /// The path after its non-interrupting boundary event.
    pub handler: Option<Handler>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instances {
    /// `None` for a collection.
    pub count: Option<usize>,
    pub is_sequential: bool,
}

/// What a non-interrupting event starts.
#[derive(Debug)]
pub struct Handler {
    pub scope: Scope,
    /// The repetitions of its timer. `None` for a message from the environment.
    pub limit: Option<usize>,
}

/// Where a block is generated.
#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    allows_compensation: bool,
}

struct Generator {
    random: Rng,
    next_id: usize,
    /// How many more blocks may be other than a task.
    budget: usize,
}

/// The diagram for `seed`.
pub fn generate_diagram(seed: u64) -> Scope {
    let mut generator = Generator { random: Rng::with_seed(seed), next_id: 0, budget: 4 };
    generator.generate_scope(Context { depth: 0, allows_compensation: true }, Kind::End, true)
}

impl Generator {
    fn has_chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn spend_budget(&mut self, percent: u32) -> bool {
        let is_spent = self.budget > 0 && self.has_chance(percent);
        self.budget -= usize::from(is_spent);
        is_spent
    }

    fn append_node(&mut self, scope: &mut Scope, source: Option<usize>, kind: Kind) -> usize {
        self.next_id += 1;
        scope.nodes.push(Node { id: format!("n{}", self.next_id), kind });
        scope.flows.extend(source.map(|source| (source, scope.nodes.len() - 1)));
        scope.nodes.len() - 1
    }

    fn generate_scope(&mut self, context: Context, end: Kind, allows_event_subprocess: bool) -> Scope {
        let mut scope = Scope::default();
        let mut last = self.append_node(&mut scope, None, Kind::Start);
        for _ in 0..if context.depth == 0 { 2 } else { self.random.usize(1..=2) } {
            last = self.append_block(&mut scope, last, context);
        }
        if context.allows_compensation && self.has_chance(if context.depth == 0 { 60 } else { 25 }) {
            last = self.append_node(&mut scope, Some(last), Kind::Compensate);
        }
        self.append_node(&mut scope, Some(last), end);
        if allows_event_subprocess && self.spend_budget(20) {
            scope.event_subprocess = Some(Box::new(self.generate_handler(context, Kind::End)));
        }
        scope
    }

    fn generate_handler(&mut self, context: Context, end: Kind) -> Handler {
        let scope = self.generate_scope(Context { depth: context.depth + 1, allows_compensation: false }, end, false);
        Handler { scope, limit: [None, None, Some(1), Some(2), Some(3)][self.random.usize(..5)] }
    }

    /// Appends a random block after `source`, and returns its last node.
    fn append_block(&mut self, scope: &mut Scope, source: usize, context: Context) -> usize {
        if !self.spend_budget(30) {
            return self.append_activity(scope, source, context);
        }
        let create_gateway = |is_parallel| if is_parallel { Kind::Parallel } else { Kind::Exclusive };
        match self.random.usize(..4) {
            0 => {
                let merge = self.append_node(scope, Some(source), Kind::Exclusive);
                let last = self.append_block(scope, merge, context);
                let split = self.append_node(scope, Some(last), Kind::Exclusive);
                scope.flows.push((split, merge));
                split
            }
            1 => {
                let split = self.append_node(scope, Some(source), Kind::Exclusive);
                let end = if self.random.bool() { Kind::Error } else { Kind::Terminate };
                self.append_node(scope, Some(split), end);
                split
            }
            _ => {
                let is_parallel = self.random.bool();
                let split = self.append_node(scope, Some(source), create_gateway(is_parallel));
                let branches = [(); 2].map(|()| self.append_block(scope, split, context));
                let is_mismatched = self.has_chance(35);
                let join = self.append_node(scope, None, create_gateway(is_parallel != is_mismatched));
                scope.flows.extend(branches.map(|last| (last, join)));
                join
            }
        }
    }

    fn append_activity(&mut self, scope: &mut Scope, source: usize, context: Context) -> usize {
        let mut activity = Activity::default();
        if context.depth < 2 && self.spend_budget(30) {
            activity.body = Some(self.generate_scope(Context { depth: context.depth + 1, ..context }, Kind::End, true));
        } else {
            activity.is_compensable = context.allows_compensation && self.has_chance(45);
        }
        if self.has_chance(if activity.body.is_some() { 65 } else { 12 }) {
            let count = [None, None, Some(2), Some(3)][self.random.usize(..4)];
            activity.instances = Some(Instances { count, is_sequential: self.has_chance(25) });
        }
        let catches_error = activity.body.as_ref().is_some_and(can_throw_error) && self.random.bool();
        let host = self.append_node(scope, Some(source), Kind::Start);
        let merge = self.append_node(scope, Some(host), Kind::Exclusive);
        if context.depth < 2 && self.spend_budget(25) {
            let end = if self.has_chance(25) { Kind::Exit(merge) } else { Kind::End };
            activity.handler = Some(self.generate_handler(context, end));
        }
        scope.nodes[host].kind = Kind::Activity(Box::new(activity));
        if catches_error || self.has_chance(10) {
            let event = self.append_node(scope, None, Kind::Boundary { host, catches_error });
            scope.flows.push((event, merge));
        }
        merge
    }
}

/// Whether an error end event in `scope`, or in one of its handlers, throws out of it.
fn can_throw_error(scope: &Scope) -> bool {
    let throws = |node: &Node| match &node.kind {
        Kind::Error => true,
        Kind::Activity(activity) => activity.handler.as_ref().is_some_and(|handler| can_throw_error(&handler.scope)),
        _ => false,
    };
    scope.nodes.iter().any(throws) || scope.event_subprocess.as_ref().is_some_and(|it| can_throw_error(&it.scope))
}

/// The BPMN file for `process`. The handler that compensates the activity `n1` is `undo_n1`.
pub fn write_xml(process: &Scope) -> String {
    let contents = write_scope(process, None, &|id| format!("<startEvent id='{id}'/>"));
    format!(
        "<definitions xmlns='http://www.omg.org/spec/BPMN/20100524/MODEL'><process id='p'>{contents}</process></definitions>"
    )
}

fn write_trigger(handler: &Handler) -> String {
    match handler.limit {
        None => "<messageEventDefinition/>".into(),
        Some(1) => "<timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition>".into(),
        Some(limit) => format!("<timerEventDefinition><timeCycle>R{limit}/P1D</timeCycle></timerEventDefinition>"),
    }
}

fn write_scope(scope: &Scope, outer: Option<&Scope>, write_start: &dyn Fn(&str) -> String) -> String {
    let mut xml = String::new();
    for Node { id, kind } in &scope.nodes {
        xml += &match kind {
            Kind::Start => write_start(id),
            Kind::End => format!("<endEvent id='{id}'/>"),
            Kind::Terminate => format!("<endEvent id='{id}'><terminateEventDefinition/></endEvent>"),
            Kind::Error => format!("<endEvent id='{id}'><errorEventDefinition/></endEvent>"),
            Kind::Exclusive => format!("<exclusiveGateway id='{id}'/>"),
            Kind::Parallel => format!("<parallelGateway id='{id}'/>"),
            Kind::Compensate => {
                format!("<intermediateThrowEvent id='{id}'><compensateEventDefinition/></intermediateThrowEvent>")
            }
            Kind::Activity(activity) => write_activity(id, activity, scope),
            Kind::Boundary { host, catches_error } => format!(
                "<boundaryEvent id='{id}' attachedToRef='{}'><{}EventDefinition/></boundaryEvent>",
                scope.nodes[*host].id,
                if *catches_error { "error" } else { "timer" }
            ),
            Kind::Exit(_) => String::new(),
        };
    }
    for (index, &(source, target)) in scope.flows.iter().enumerate() {
        let target = match scope.nodes[target].kind {
            Kind::Exit(merge) => &outer.unwrap().nodes[merge].id,
            _ => &scope.nodes[target].id,
        };
        let source = &scope.nodes[source].id;
        xml += &format!("<sequenceFlow id='{source}_{index}' sourceRef='{source}' targetRef='{target}'/>\n");
    }
    if let Some(handler) = &scope.event_subprocess {
        let write_start =
            |id: &str| format!("<startEvent id='{id}' isInterrupting='false'>{}</startEvent>", write_trigger(handler));
        let contents = write_scope(&handler.scope, None, &write_start);
        xml += &format!("<subProcess id='on_{}' triggeredByEvent='true'>{contents}</subProcess>", scope.nodes[0].id);
    }
    xml
}

fn write_activity(id: &str, activity: &Activity, scope: &Scope) -> String {
    let marker = activity.instances.map_or_default(|Instances { count, is_sequential }| {
        let cardinality = count.map_or_default(|count| format!("<loopCardinality>{count}</loopCardinality>"));
        format!("<multiInstanceLoopCharacteristics isSequential='{is_sequential}'>{cardinality}</multiInstanceLoopCharacteristics>")
    });
    let mut xml = match &activity.body {
        Some(body) => {
            let contents = write_scope(body, None, &|id| format!("<startEvent id='{id}'/>"));
            format!("<subProcess id='{id}'>{marker}{contents}</subProcess>")
        }
        None => format!("<task id='{id}'>{marker}</task>"),
    };
    if activity.is_compensable {
        xml += &format!(
            "<boundaryEvent id='on_{id}' attachedToRef='{id}'><compensateEventDefinition/></boundaryEvent>\
             <task id='undo_{id}' isForCompensation='true'/><association sourceRef='on_{id}' targetRef='undo_{id}'/>"
        );
    }
    if let Some(handler) = &activity.handler {
        let trigger = write_trigger(handler);
        let write_start = |event: &str| {
            format!("<boundaryEvent id='{event}' attachedToRef='{id}' cancelActivity='false'>{trigger}</boundaryEvent>")
        };
        xml += &write_scope(&handler.scope, Some(scope), &write_start);
    }
    xml
}
