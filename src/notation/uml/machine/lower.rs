//! From machines to a model: one rule for each way through a run-to-completion step.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::calls::mark_blocking_calls;
use super::chart::Chart;
use super::do_activity::expand_do_activities;
use super::firing::{Firing, System};
use super::havoc::{expand_unknown_assignments, expand_unreadable_actions};
use super::mailbox::{Letter, Mailbox};
use super::narrator::{
    MachineNarrator, NO_DEAD_TRANSITIONS, NO_DISCARDED_MESSAGES, NO_UNREACHABLE_STATES, QUEUES_BOUNDED,
};
use super::normal::normalise;
use super::path::Path;
use super::priority::{collect_priorities, mark_unordered_sends};
use super::routes::Routes;
use super::steps::{Cause, Move};
use super::variables::Variables;
use super::{Kind, Machine};
use crate::model::{
    BuildError, Claim, ClaimKind, Cutoff, Expr, Fairness, MAX_STEPS, Meaning, Model, ModelBuilder, Phase, Rule, RuleId,
    Subject,
};
use crate::notation::ReadOptions;

/// What the claims need to know about the rules.
#[derive(Default)]
struct Ledger {
    states: Vec<Subject>,
    transitions: Vec<Subject>,
    discards: Vec<Expr>,
    groups: FxHashMap<(usize, Cause, Vec<usize>, Vec<String>), u32>,
    /// The rules in which each signal is sent, and those in which it is received.
    signals: BTreeMap<String, [Vec<RuleId>; 2]>,
}

/// The model of `machines` running together. An error is a clause that says why there is none.
pub fn lower(
    name: &str,
    mut machines: Vec<Machine>,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Model, String> {
    expand_do_activities(&mut machines);
    machines.iter_mut().try_for_each(|machine| normalise(machine, warnings))?;
    expand_unreadable_actions(&mut machines, warnings);
    mark_unordered_sends(&mut machines);
    mark_blocking_calls(&mut machines);
    machines.iter_mut().for_each(Machine::declare_cutoffs);
    let warning_count = warnings.len();
    // If havoc needs too many rules, the variables concerned become inputs, with a warning.
    let with_havoc =
        expand_unknown_assignments(&machines).map(|machines| build_model(name, &machines, options, warnings));
    with_havoc.and_then(Result::ok).map(Ok).unwrap_or_else(|| {
        warnings.truncate(warning_count);
        build_model(name, &machines, options, warnings)
    })
}

fn build_model(
    name: &str,
    machines: &[Machine],
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Model, String> {
    let mut builder = ModelBuilder::new(name);
    let routes = Routes::new(machines);
    let charts: Vec<_> =
        machines.iter().enumerate().map(|(at, machine)| Chart::new(machine, at, &mut builder)).collect();
    let mut variables = Variables::declare(machines, &charts, &routes, &mut builder, warnings);
    charts.iter().for_each(|chart| name_states(chart, &mut variables, &mut builder));
    let mut system = System { machines, charts: &charts, routes: &routes, variables, mailboxes: Vec::new() };
    let mut mailbox = |(at, letters): (usize, Vec<Letter>)| {
        let arguments = |signal: &str| system.cargo(at, signal).count();
        (!letters.is_empty())
            .then(|| Mailbox::new(&machines[at], letters, arguments, options.token_bound, &mut builder))
    };
    system.mailboxes = letters(machines, &routes).into_iter().enumerate().map(&mut mailbox).collect();
    let mut ledger = Ledger::default();
    for chart in &charts {
        let firing = Firing::new(&system, chart);
        let moves = firing.moves();
        if !firing.afford(0) {
            return Err(format!(
                "\"{}\" has too many ways through a single step to check, or one that is too long or never ends",
                chart.machine.name
            ));
        }
        for &state in firing.unentered.borrow().iter() {
            let (machine, state) = (chart.machine.source_name(), chart.machine.vertices[state].title());
            warnings.push(format!(
                "In \"{machine}\", a region of \"{state}\" has no initial state, so it may stay inactive."
            ));
        }
        ledger.add_machine(chart, moves, &system.variables, &mut builder);
        if builder.rules_mut().len() > MAX_STEPS {
            return Err(BuildError::TooManySteps.to_string());
        }
    }
    builder.final_when(Expr::all(charts.iter().map(Chart::has_ended)));
    builder.default_fairness(Fairness::Strong);
    builder.narrator(MachineNarrator::new(&system));
    ledger.claim(&system, &mut builder);
    builder.build().map_err(|error| error.to_string())
}

/// For each machine, what can be in its queue, in order: what machines send it, and whatever else it may defer.
fn letters(machines: &[Machine], routes: &Routes) -> Vec<Vec<Letter>> {
    let mut all = vec![BTreeMap::new(); machines.len()];
    for ((signal, sender, receiver), is_hidden) in routes.all(machines) {
        all[receiver].insert((signal, Some(sender)), is_hidden);
    }
    for (machine, own) in machines.iter().zip(&mut all) {
        let mut deferred: Vec<_> = machine.vertices.iter().flat_map(|it| &it.defers).map(String::as_str).collect();
        if machine.defers_by_code() {
            deferred.extend(machine.signals());
            own.extend(machine.timers.iter().map(|timer| ((timer.signal.as_str(), None), false)));
        }
        own.extend(deferred.into_iter().filter(|it| routes.is_external(machine, it)).map(|it| ((it, None), false)));
    }
    let mut letters = Vec::new();
    for (own, priorities) in all.into_iter().zip(collect_priorities(machines)) {
        let create_letter = |((signal, sender), is_hidden): ((&str, Option<usize>), _)| {
            let rank = sender.and_then(|sender| priorities.get(&(signal, sender))?.first()?.get_rank());
            Letter { signal: signal.into(), sender, is_hidden, rank }
        };
        letters.push(own.into_iter().map(create_letter).collect());
    }
    letters
}

fn name_states<'a>(chart: &Chart<'a>, variables: &mut Variables<'a>, builder: &mut ModelBuilder) {
    let machine = chart.machine;
    for (at, vertex) in
        machine.vertices.iter().enumerate().filter(|(_, it)| matches!(it.kind, Kind::State | Kind::Final))
    {
        let mut names = vec![vertex.id.clone()];
        if !vertex.name.is_empty() {
            names.extend([vertex.name.clone(), format!("{}.{}", machine.name, vertex.name)]);
            let known = variables.states.entry((chart.position, &vertex.name)).or_insert(false.into());
            *known = known.clone().or(chart.is_active(at));
        }
        names.into_iter().for_each(|name| builder.name(name, Meaning::Value(chart.is_active(at))));
    }
}

/// The values in which a machine begins, if its start is certain and nobody else can see it.
fn quiet_start(moves: &[Move]) -> Option<&Path> {
    let mut starts = moves.iter().filter(|step| step.cause == Cause::Start).map(|step| &step.path);
    let only = starts.next().filter(|_| starts.next().is_none())?;
    let is_certain = only.guard.len() == 1 && only.values.values().all(|value| value.as_const().is_some());
    (is_certain && only.exchanges.is_empty() && !only.is_over).then_some(only)
}

impl Ledger {
    fn add_machine(&mut self, chart: &Chart, mut moves: Vec<Move>, variables: &Variables, builder: &mut ModelBuilder) {
        let machine = chart.machine;
        let writes_shared = |start: &Path| variables.shared.iter().any(|&variable| start.known(variable).is_some());
        let start = quiet_start(&moves).filter(|start| !machine.is_optional && !writes_shared(start)).cloned();
        moves.retain(|step| start.is_none() || step.cause != Cause::Start);
        let start = start.unwrap_or_default();
        for variable in start.values.keys().filter_map(|slot| slot.variable()) {
            builder.start_at(variable, start.known(variable).unwrap_or(0));
        }
        let (mut entering, mut firing) =
            (vec![Vec::new(); machine.vertices.len()], vec![Vec::new(); machine.transitions.len()]);
        for step in moves {
            let (entered, fired) = (step.path.entered.clone(), step.path.fired.clone());
            let id = self.add_rule(chart, step, builder);
            entered.into_iter().for_each(|vertex| entering[vertex].push(id));
            fired.into_iter().for_each(|transition| firing[transition].push(id));
        }
        for (at, (vertex, rules)) in machine.vertices.iter().zip(entering).enumerate() {
            if matches!(vertex.kind, Kind::State | Kind::Final) && !start.entered.contains(&at) {
                let name = format!("\"{}\" in {}", vertex.title(), machine.name);
                self.states.push(Subject { name, element: vertex.id.clone(), rules });
            }
        }
        for (at, (transition, rules)) in machine.transitions.iter().zip(firing).enumerate() {
            let is_signal = self.signals.contains_key(&transition.name);
            let names = [&transition.id].into_iter().chain((!is_signal).then_some(&transition.name));
            names.filter(|name| !name.is_empty()).for_each(|name| builder.name(name, Meaning::Event(rules.clone())));
            if !transition.id.is_empty() && !start.fired.contains(&at) {
                let name = format!("{} in {}", machine.mention(transition), machine.name);
                self.transitions.push(Subject { name, element: transition.id.clone(), rules });
            }
        }
        for message in machine.signals().into_iter().map(|signal| machine.message(signal)).filter(|it| !it.is_empty()) {
            self.signals.entry(message.into()).or_default();
        }
    }

    fn add_rule(&mut self, chart: &Chart, step: Move, builder: &mut ModelBuilder) -> RuleId {
        let (machine, label) = (chart.machine, label(chart, &step));
        let Move { cause, path } = step;
        let element = match cause {
            Cause::Settling(state) => Some(&machine.vertices[state].id),
            _ => path.fired.iter().map(|&transition| &machine.transitions[transition].id).find(|id| !id.is_empty()),
        };
        let (fresh, is_discard) = (self.groups.len() as u32, matches!(cause, Cause::Discard(_)));
        let rule = Rule {
            label,
            element: element.cloned().unwrap_or_default(),
            actor: machine.name.clone(),
            assumption: (!path.assumptions.is_empty()).then(|| path.assumptions.join(" and ")),
            fairness_group: Some(
                *self.groups.entry((chart.position, cause, path.fired, path.assumptions)).or_insert(fresh),
            ),
            guard: path.guard,
            effect: path.effect,
            exchanges: path.exchanges.clone(),
            actions: Some(path.seen),
            ..Rule::default()
        };
        let enabled = is_discard.then(|| rule.enabled());
        let id = builder.rule(rule);
        self.discards.extend(enabled);
        for exchange in path.exchanges.into_iter().filter(|exchange| exchange.phase != Phase::Discarded) {
            self.signals.entry(exchange.name).or_default()[usize::from(exchange.phase == Phase::Received)].push(id);
        }
        id
    }

    fn claim(self, system: &System, builder: &mut ModelBuilder) {
        for (signal, [sent, received]) in self.signals {
            builder.name(format!("{signal}.sent"), Meaning::Event(sent));
            builder.name(format!("{signal}.received"), Meaning::Event(received.clone()));
            builder.name(signal, Meaning::Event(received));
        }
        let mut overflows = Vec::new();
        for (machine, mailbox) in system.machines.iter().zip(&system.mailboxes) {
            let Some(mailbox) = mailbox else { continue };
            let cause = format!(
                "the queue of \"{}\" holds more than {} messages; raise --token-bound to allow more",
                machine.name, mailbox.bound
            );
            builder.cutoff(Cutoff { condition: mailbox.overflows(), cause, element: String::new() });
            builder.name(format!("{}.queue", machine.name), Meaning::Value(mailbox.line.queue.length.get()));
            overflows.push(mailbox.overflows());
        }
        for (at, machine) in system.machines.iter().enumerate() {
            for (limit, condition) in system.excesses(at) {
                overflows.extend(limit.is_backlog.then(|| condition.clone()));
                let cause = format!("\"{}\" {}", machine.name, limit.cause);
                builder.cutoff(Cutoff { condition, cause, element: String::new() });
            }
        }
        builder.claim(Claim::deadlock_free(true));
        let discards = Expr::any(self.discards);
        for (name, by_default, kind) in [
            (QUEUES_BOUNDED, !overflows.is_empty(), ClaimKind::Never(Expr::any(overflows))),
            (NO_UNREACHABLE_STATES, false, ClaimKind::EachCanOccur(self.states)),
            (NO_DEAD_TRANSITIONS, false, ClaimKind::EachCanOccur(self.transitions)),
            (NO_DISCARDED_MESSAGES, false, ClaimKind::Never(discards)),
            ("option-to-complete", false, ClaimKind::CanAlwaysFinish),
        ] {
            builder.claim(Claim { name: name.into(), by_default, kind });
        }
    }
}

/// Such as `coin: Locked -> Open, sends beep to Speaker`.
fn label(chart: &Chart, Move { cause, path }: &Move) -> String {
    let machine = chart.machine;
    let titles =
        |vertices: Vec<usize>| vertices.iter().map(|&at| machine.vertices[at].title()).collect::<Vec<_>>().join(" + ");
    let sources = path.fired.iter().map(|&transition| machine.transitions[transition].source);
    let mut sources: Vec<_> = sources.filter(|&at| chart.kind(at) == Kind::State).collect();
    if sources.is_empty() {
        sources.extend(path.fired.first().map(|&transition| machine.transitions[transition].source));
    }
    let stays =
        |&at: &usize| chart.kind(at) == Kind::Terminate || path.known(chart.area_of(at).active) == Some(chart.code(at));
    let is_innermost =
        |&at: &usize| chart.inner[at].iter().all(|&inner| path.known(chart.areas[inner].active) == Some(0));
    let (sources, targets) =
        (titles(sources), titles(path.entered.iter().copied().filter(stays).filter(is_innermost).collect()));
    let change = if targets.is_empty() || path.has_deferred && targets == sources {
        format!("in {sources}")
    } else {
        format!("{sources} -> {targets}")
    };
    let head = match cause {
        Cause::Start if targets.is_empty() => "starts".into(),
        Cause::Start => format!("starts in {targets}"),
        Cause::Completion => change,
        Cause::Settling(state) => format!("completes {} with no guard true", titles(vec![*state])),
        Cause::Event(event) if path.has_deferred => format!("defers {event} {change}"),
        Cause::Event(event) => format!("{event}: {change}"),
        Cause::Deferral(signal) => format!("defers {signal}"),
        Cause::Discard(signal) => format!("discards {signal}"),
    };
    let sends = path.exchanges.iter().filter(|it| it.phase == Phase::Sent && !it.sender.is_empty());
    sends.fold(head, |label, sent| match sent.receiver.as_str() {
        "" => format!("{label}, sends {}", sent.name),
        receiver => format!("{label}, sends {} to {receiver}", sent.name),
    })
}
