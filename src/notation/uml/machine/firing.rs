//! What a transition does: the exits, the effects, the pseudostates on its way and the entries.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::chart::{Chart, RUNNING};
use super::code::Guard;
use super::inlet::Limit;
use super::interleaving::AccessSet;
use super::mailbox::Mailbox;
use super::path::{Path, substitute};
use super::routes::Routes;
use super::variables::{Truth, Variables};
use super::{Kind, Machine};
use crate::model::{Exchange, Expr, Local, Phase};

/// The most pieces of ways through steps that are followed for one machine.
const MAX_WORK: usize = 400_000;
/// The most transitions that follow each other in one step.
pub const MAX_SEGMENTS: usize = 200;

/// What the machines of a system share.
pub struct System<'a> {
    pub machines: &'a [Machine],
    pub charts: &'a [Chart<'a>],
    pub routes: &'a Routes<'a>,
    pub variables: Variables<'a>,
    pub mailboxes: Vec<Option<Mailbox>>,
}

impl System<'_> {
    /// The arguments of `signal` that `receiver` has a use for: the position of each, and the local that takes it.
    pub fn cargo(&self, receiver: usize, signal: &str) -> impl Iterator<Item = (usize, Local)> {
        let parameters = self.machines[receiver].inlets.get(signal).into_iter().flat_map(|inlet| &inlet.parameters);
        parameters.filter_map(move |(position, name)| Some((*position, self.variables.local(receiver, name)?)))
    }

    /// The limits of `machine`, each with the condition that it is passed.
    pub fn excesses(&self, machine: usize) -> impl Iterator<Item = (&Limit, Expr)> {
        let limits = self.machines[machine].limits.iter();
        limits.filter_map(move |it| Some((it, self.variables.own(machine, &it.variable)?.get().above(it.most))))
    }

    /// The sending of `signal` by a machine or by the environment.
    pub fn sending(&self, signal: &str, sender: Option<usize>, receiver: usize) -> Exchange {
        let sender = sender.map_or_default(|at| self.machines[at].name.clone());
        let receiver = &self.machines[receiver];
        Exchange { name: receiver.message(signal).into(), sender, receiver: receiver.name.clone(), phase: Phase::Sent }
    }
}

/// Follows the steps of one machine.
pub struct Firing<'a> {
    pub system: &'a System<'a>,
    pub chart: &'a Chart<'a>,
    work: Cell<usize>,
    depth: Cell<usize>,
    /// The pseudostates on a cycle, at which a step pauses when it meets them again.
    pub pauses: RefCell<BTreeSet<usize>>,
    /// The states that are entered without a way into one of their regions.
    pub unentered: RefCell<BTreeSet<usize>>,
    /// The accesses of the orthogonal regions that are being run, outermost first.
    pub access_sets: RefCell<Vec<AccessSet>>,
}

/// How the regions of a state are entered.
#[derive(Clone, Copy)]
enum Entry<'t> {
    /// Towards these vertices, and elsewhere by default.
    Towards(&'t [usize]),
    /// As they were last.
    Restored,
}

impl<'a> Firing<'a> {
    pub fn new(system: &'a System<'a>, chart: &'a Chart<'a>) -> Self {
        Self {
            system,
            chart,
            work: Cell::new(0),
            depth: Cell::new(0),
            pauses: RefCell::default(),
            unentered: RefCell::default(),
            access_sets: RefCell::default(),
        }
    }

    /// Counts `amount` of work, and says whether the limit allows it.
    pub fn afford(&self, amount: usize) -> bool {
        self.work.set(self.work.get().saturating_add(amount));
        self.work.get() <= MAX_WORK
    }

    /// Continues each of `paths` that is not over.
    pub fn each(&self, paths: impl IntoIterator<Item = Path>, mut next: impl FnMut(Path) -> Vec<Path>) -> Vec<Path> {
        let affordable = paths.into_iter().take_while(|_| self.afford(1));
        affordable.flat_map(|path| if path.is_over { vec![path] } else { next(path) }).collect()
    }

    /// When the guard of `transition` is true.
    pub fn guard(&self, transition: usize) -> Truth {
        let transitions = &self.chart.machine.transitions;
        let own = &transitions[transition];
        match &own.guard {
            Guard::None => Truth::exactly(true.into()),
            Guard::When(term, _) => self.system.variables.truth(self.chart.position, term),
            Guard::Else => {
                let is_rival =
                    |&&other: &&usize| transitions[other].guard != Guard::Else && transitions[other].covers(own);
                Truth::any(self.chart.outgoing[own.source].iter().filter(is_rival).map(|&it| self.guard(it))).negated()
            }
        }
    }

    /// Notes the guard of `transition` as assumed, if it cannot be evaluated.
    pub fn note_guard(&self, path: &mut Path, transition: usize) {
        if let Guard::When(_, text) = &self.chart.machine.transitions[transition].guard {
            path.assumptions.extend(self.guard(transition).is_free().then(|| text.clone()));
        }
    }

    /// Starts the machine.
    pub fn start(&self, mut path: Path) -> Vec<Path> {
        path.set(self.chart.life, RUNNING);
        self.chart
            .areas
            .iter()
            .flat_map(|area| [Some(area.active), area.last])
            .flatten()
            .for_each(|it| path.know(it, 0));
        let paths = self.perform(path, &self.chart.machine.start_actions, false);
        self.each(paths, |path| self.enter_regions(path, None, Entry::Towards(&[])))
    }

    /// Takes `transition`, whose guard is settled, and all that follows from it.
    pub fn fire(&self, path: Path, transition: usize) -> Vec<Path> {
        let (chart, transitions) = (self.chart, &self.chart.machine.transitions);
        let (mut taken, mut targets) = (chart.joined(&transition).to_vec(), vec![transitions[transition].target]);
        let mut scope = chart.scope(transition);
        if chart.kind(targets[0]) == Kind::Fork {
            taken.extend(&chart.outgoing[targets[0]]);
            targets = chart.outgoing[targets[0]].iter().map(|&branch| transitions[branch].target).collect();
            let ends: Vec<_> = targets
                .iter()
                .copied()
                .chain([transitions[transition].source, transitions[transition].target])
                .collect();
            scope = chart.machine.common_region(&ends).or(scope);
        }
        if self.depth.replace(self.depth.get() + 1) > MAX_SEGMENTS {
            self.afford(usize::MAX);
        }
        let mut paths = self.each([path], |path| scope.map_or(vec![path.clone()], |region| self.exit(path, region)));
        for &segment in &taken {
            paths = self.each(paths, |mut path| {
                path.fired.push(segment);
                self.perform(path, &transitions[segment].effect, transitions[segment].is_hidden)
            });
        }
        if let Some(region) = scope {
            paths = self.each(paths, |path| self.enter(path, region, Entry::Towards(&targets)));
        }
        self.depth.set(self.depth.get() - 1);
        paths
    }

    /// Leaves whatever state `region` is in. Only states whose exits do something need a way of their own.
    fn exit(&self, mut path: Path, region: usize) -> Vec<Path> {
        let (chart, area) = (self.chart, &self.chart.areas[region]);
        path.exited.push(region);
        if let Some(code) = path.known(area.active) {
            let vertex = usize::try_from(code - 1).ok().map(|at| area.rests[at]);
            return vertex.map_or(vec![path.clone()], |vertex| self.exit_vertex(path, vertex));
        }
        let acts = |state: usize| self.matters(&chart.machine.vertices[state].exit);
        let (mut paths, mut quiet, mut inside) = (Vec::new(), Some(path.clone()), vec![region]);
        for &state in chart.states(region) {
            let below = chart.below(state, |_| true);
            if acts(state) || below.iter().flat_map(|&inner| chart.states(inner)).any(|&inner| acts(inner)) {
                paths.extend(self.each(path.assuming(&chart.is_active(state)), |path| self.exit_vertex(path, state)));
                quiet = quiet.and_then(|path| path.assuming(&!chart.is_active(state)));
            } else {
                inside.extend(below);
            }
        }
        if let Some(mut path) = quiet {
            inside.into_iter().for_each(|inner| self.vacate(&mut path, inner));
            paths.push(path);
        }
        paths
    }

    fn exit_vertex(&self, path: Path, vertex: usize) -> Vec<Path> {
        let paths = self.interleave_regions(path, &self.chart.inner[vertex], |path, region| self.exit(path, region));
        let left = &self.chart.machine.vertices[vertex];
        let mut paths = self.each(paths, |path| self.perform(path, &left.exit, left.is_hidden));
        paths.iter_mut().for_each(|path| self.vacate(path, left.region));
        paths
    }

    fn vacate(&self, path: &mut Path, region: usize) {
        let area = &self.chart.areas[region];
        self.record_write(area.active);
        if let Some(last) = area.last {
            let remembered = area.active.get().at_most(area.states as i32).select(area.active, 0);
            path.set(last, area.active.get().select(remembered, last));
        }
        [Some(area.active), area.settled].into_iter().flatten().for_each(|variable| path.set(variable, 0));
        path.exited.push(region);
    }

    fn enter_regions(&self, path: Path, owner: Option<usize>, entry: Entry) -> Vec<Path> {
        let chart = self.chart;
        let regions = owner.map_or(&chart.top, |owner| &chart.inner[owner]);
        // A choice inside one region may have led out of the state again, or through it and back in.
        let is_due = |path: &Path, region: usize| {
            path.known(chart.areas[region].active) == Some(0)
                && owner.is_none_or(|owner| path.known(chart.area_of(owner).active) == Some(chart.code(owner)))
        };
        self.interleave_regions(path, regions, |path, region| {
            self.record_reads(&chart.areas[region].active.get());
            if is_due(&path, region) { self.enter(path, region, entry) } else { vec![path] }
        })
    }

    fn enter(&self, path: Path, region: usize, entry: Entry) -> Vec<Path> {
        let Entry::Towards(targets) = entry else { return self.restore(path, region, None, entry) };
        match targets.iter().find_map(|&target| self.chart.machine.holder(target, region)) {
            Some(vertex) => self.arrive(path, vertex, entry),
            None => self.by_default(path, region, None),
        }
    }

    /// Enters `region` from its initial pseudostate, or from `history` if a transition leaves that.
    fn by_default(&self, mut path: Path, region: usize, history: Option<usize>) -> Vec<Path> {
        let chart = self.chart;
        let from = history.filter(|&history| !chart.outgoing[history].is_empty()).or(chart.areas[region].initial);
        // An initial transition may lead to a history pseudostate that leads nowhere.
        let is_futile = |&from: &usize| {
            path.fired.last().is_some_and(|&last| chart.machine.transitions[last].source == from) && history.is_some()
        };
        let Some(from) = from.filter(|from| !is_futile(from)) else {
            self.unentered.borrow_mut().extend(chart.machine.regions[region]);
            return vec![path];
        };
        path.is_committed = true;
        path.frozen = path.values.clone();
        self.branch(path, from)
    }

    fn restore(&self, path: Path, region: usize, history: Option<usize>, inner: Entry) -> Vec<Path> {
        let chart = self.chart;
        let Some(last) = chart.areas[region].last else { return self.by_default(path, region, history) };
        let mut paths = self.each(path.assuming(&last.get().equals(0)), |path| self.by_default(path, region, history));
        for &state in chart.states(region) {
            let remembered = path.assuming(&last.get().equals(chart.code(state)));
            paths.extend(self.each(remembered, |path| self.arrive(path, state, inner)));
        }
        paths
    }

    /// Enters `vertex`, whose region is in no state.
    fn arrive(&self, mut path: Path, vertex: usize, entry: Entry) -> Vec<Path> {
        let (chart, region) = (self.chart, self.chart.machine.vertices[vertex].region);
        match chart.kind(vertex) {
            Kind::State | Kind::Final => {
                self.record_write(chart.areas[region].active);
                path.set(chart.areas[region].active, chart.code(vertex));
                path.entered.push(vertex);
                self.forget(&mut path, vertex);
                chart.inner[vertex].iter().for_each(|&inner| path.know(chart.areas[inner].active, 0));
                let entered = &chart.machine.vertices[vertex];
                let paths = self.perform(path, &entered.entry, entered.is_hidden);
                self.each(paths, |path| self.enter_regions(path, Some(vertex), entry))
            }
            Kind::ShallowHistory => self.restore(path, region, Some(vertex), Entry::Towards(&[])),
            Kind::DeepHistory => self.restore(path, region, Some(vertex), Entry::Restored),
            Kind::Terminate => {
                self.record_termination();
                chart.terminate(&mut path);
                path.entered.push(vertex);
                vec![path]
            }
            Kind::Choice | Kind::Junction if path.passed.contains(&vertex) => {
                self.pauses.borrow_mut().insert(vertex);
                path.set(chart.areas[region].active, chart.code(vertex));
                path.entered.push(vertex);
                vec![path]
            }
            _ => self.branch(path, vertex),
        }
    }

    /// Clears the histories that nothing can read once `state` is entered. They would only multiply states.
    fn forget(&self, path: &mut Path, state: usize) {
        let (chart, region) = (self.chart, self.chart.machine.vertices[state].region);
        let Some(last) = chart.areas[region].last else { return };
        path.set(last, 0);
        let others = chart.states(region).iter().filter(|&&other| other != state);
        let below =
            others.flat_map(|&other| chart.below(other, |it| chart.areas[it].history != Some(Kind::DeepHistory)));
        for area in below.map(|inner| &chart.areas[inner]).filter(|area| area.history.is_none()) {
            area.last.into_iter().for_each(|last| path.set(last, 0));
        }
    }

    /// Leaves the pseudostate `vertex` by each transition whose guard can be true.
    pub fn branch(&self, mut path: Path, vertex: usize) -> Vec<Path> {
        path.passed.push(vertex);
        if self.chart.kind(vertex) == Kind::Choice {
            (path.frozen, path.is_committed) = (path.values.clone(), true);
        }
        let (mut paths, mut closed) = (Vec::new(), Vec::new());
        for &transition in &self.chart.outgoing[vertex] {
            let guard = self.guard(transition).may;
            self.record_reads(&guard);
            let condition = substitute(&guard, &path.frozen);
            paths.extend(self.each(path.given(&condition), |mut path| {
                self.note_guard(&mut path, transition);
                self.fire(path, transition)
            }));
            closed.push(!condition);
        }
        let has_else =
            self.chart.outgoing[vertex].iter().any(|&at| self.chart.machine.transitions[at].guard == Guard::Else);
        if let Some(mut stuck) = path.given(&Expr::all(closed)).filter(|_| path.is_committed && !has_else) {
            let name = self.chart.machine.vertices[vertex].title();
            stuck.fail(format!("no guard after \"{name}\" is true, and none is `else`"));
            paths.push(stuck);
        }
        paths
    }
}
