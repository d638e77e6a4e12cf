//! CTL: one exploration for all formulas, then backward fixpoints over its states.

mod compiler;
mod evaluation;
mod fair_path;
mod labelling;
mod plan;
mod walk;
mod witness;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::events::Events;
use super::evidence::{format_missing_trace, record_stop};
use super::fairness::FairnessGroups;
use super::progress::ProgressCertificate;
use super::temporal::merge_statistics;
use super::{Outcome, Verdict};
use crate::encode::{Probe, System};
use crate::engine::{History, Pause, Search, SearchContext, SearchRequirements, Stop};
use crate::model::{Expr, Model, State};
use crate::property::Formula;
use compiler::Conditions;
use labelling::{Labelling, PathSegment};
use plan::{Approximation, Plan, Until};
use walk::Walker;

/// The most goals of `EF` that get a progress certificate. The probe of each is as large as all guards together.
const MAX_CERTIFIED_GOALS: usize = 2;

/// Decides `formulas`, each with the index of its answer in `outcome`.
pub(super) fn decide(
    model: &Model,
    formulas: &[(usize, &Formula)],
    groups: &FairnessGroups,
    outermost_only: bool,
    context: &SearchContext,
    outcome: &mut Outcome,
) {
    let events = Events::new(model, formulas.iter().map(|(_, formula)| *formula));
    let checker = events.map(|events| CtlChecker { model, events, groups, outermost_only, context });
    if let Err(stop) = checker.and_then(|checker| checker.check_formulas(formulas, outcome)) {
        outcome.stop.get_or_insert(stop);
    }
}

/// A plan, and which of its truth values decide an answer.
struct Task<'f> {
    answer_index: usize,
    plan: Plan<'f>,
    /// The only truth value that an approximate plan can prove.
    provable_truth: Option<bool>,
}

struct CtlChecker<'a> {
    model: &'a Model,
    events: Events,
    groups: &'a FairnessGroups,
    outermost_only: bool,
    context: &'a SearchContext,
}

impl CtlChecker<'_> {
    fn check_formulas(&self, formulas: &[(usize, &Formula)], outcome: &mut Outcome) -> Result<(), Stop> {
        let mut system = System::new(self.events.model.clone(), Vec::new());
        let cutoff = system.cutoff();
        let is_incomplete = |outcome: &Outcome, index: usize| outcome.answers[index].verdict == Verdict::Incomplete;
        let mut tasks = self.create_tasks(formulas, &false.into())?;
        for task in &tasks {
            self.record_verdict(task, &mut Unexplored, outcome)?;
        }
        tasks.retain(|task| is_incomplete(outcome, task.answer_index));

        let mut conditions = add_condition_probes(&mut system, &tasks);
        let certificate_probes = add_certificate_probes(&mut system, &tasks);
        let requirements = SearchRequirements { history: History::Kept, marks: true, fired: false };
        let mut search = Search::new(system, requirements, self.context)?;
        let mut result = Ok(());
        while result.is_ok() && !tasks.is_empty() && !search.is_finished() {
            result = search.advance(Pause::NEVER);
        }
        if result.is_ok() && search.truncation_cause().is_some() {
            tasks = self.create_tasks(formulas, &cutoff)?;
            tasks.retain(|task| is_incomplete(outcome, task.answer_index));
        } else {
            let certified =
                certificate_probes.into_iter().filter(|&(_, probe)| search.probe_results().probes[probe].is_none());
            conditions.always_reachable.extend(certified.map(|(goal, _)| goal));
        }
        let plans: Vec<_> = tasks.iter().map(|task| &task.plan).collect();
        let result = result.and_then(|()| {
            evaluation::evaluate_plans(&mut search, &plans, &conditions, self.groups, |index, labelling| {
                self.record_verdict(&tasks[index], labelling, outcome)
            })
        });
        merge_statistics(&mut outcome.statistics, search.statistics());
        let has_incomplete = formulas.iter().any(|&(index, _)| is_incomplete(outcome, index));
        if let Some(stop) = result.err().or_else(|| search.truncation_cause().filter(|_| has_incomplete).cloned()) {
            record_stop(self.model, &mut search, stop, outcome);
        }
        Ok(())
    }

    /// One task for each formula, or two if some states are cut off: a lower and an upper bound.
    fn create_tasks<'f>(&self, formulas: &[(usize, &'f Formula)], cutoff: &Expr) -> Result<Vec<Task<'f>>, Stop> {
        let provable_truths = if cutoff.as_const() == Some(0) { &[None][..] } else { &[Some(true), Some(false)] };
        let mut tasks = Vec::new();
        for &(answer_index, formula) in formulas {
            for &provable_truth in provable_truths {
                let approximation = Approximation { cutoff, is_upper_bound: provable_truth == Some(false) };
                let plan = Plan::new(formula, &self.events, approximation, self.groups.count > 0)?;
                tasks.push(Task { answer_index, plan, provable_truth });
            }
        }
        // A fair plan takes all bits of the marks, so it would keep the plans around it from sharing sweeps.
        tasks.sort_by_key(|task| task.plan.cycle_bits.is_some());
        Ok(tasks)
    }

    /// Gives the task's answer its verdict, finding and trace, if `labelling` decides it.
    fn record_verdict(&self, task: &Task, labelling: &mut dyn Labelling, outcome: &mut Outcome) -> Result<(), Stop> {
        let plan = &task.plan;
        let mut walker = Walker::new(&self.events.model, plan, labelling, self.context);
        let initial = walker.look_up(self.events.model.initial_state())?;
        let truth = walker.evaluate(plan.root, &initial).filter(|&truth| task.provable_truth != Some(!truth));
        let Some(truth) = truth else { return Ok(()) };
        let answer = &mut outcome.answers[task.answer_index];
        let claim = if truth { plan.root } else { !plan.root };
        match witness::build_witness(self.model, walker, claim, self.outermost_only) {
            Ok((_, None)) if truth => {}
            Ok(witness) => (answer.finding, answer.trace) = witness,
            Err(stop @ Stop::Internal(_)) => return Err(stop),
            Err(stop) => outcome.warnings.push(format_missing_trace(&answer.name, &stop)),
        }
        answer.verdict = if truth { Verdict::Holds } else { Verdict::Violated };
        Ok(())
    }
}

/// Adds a probe for each condition of `tasks`, and for the cutoff.
fn add_condition_probes(system: &mut System, tasks: &[Task]) -> Conditions {
    let mut conditions = Conditions::default();
    for condition in tasks.iter().flat_map(|task| task.plan.iter_conditions()).chain([&system.cutoff()]) {
        conditions.probes.entry(condition.clone()).or_insert_with(|| {
            system.probes.push(Probe::Condition(condition.clone()));
            system.probes.len() - 1
        });
    }
    // A probe is checked for faults only until it is true, so one that never is true checks all of them.
    let fallible = system.probes.iter().map(Probe::expr).filter(|condition| condition.may_fault());
    system.probes.push(Probe::Condition(Expr::any(fallible.map(|condition| condition.clone().and(false.into())))));
    conditions
}

/// Adds probes that, if they are never true, show a goal of `EF` to be reachable from every state. Returns each goal
/// with the index of its probe.
fn add_certificate_probes(system: &mut System, tasks: &[Task]) -> Vec<(Expr, usize)> {
    let goals: IndexSet<_, FxBuildHasher> = tasks.iter().flat_map(|task| task.plan.iter_nested_goals()).collect();
    // A ranking leads to the states with no step, so it is of use only in a model that is meant to end.
    let is_promising =
        system.model().is_final().as_const() != Some(0) && (1..=MAX_CERTIFIED_GOALS).contains(&goals.len());
    let Some(certificate) = is_promising.then(|| ProgressCertificate::new(system)).flatten() else { return Vec::new() };
    let add_probe = |goal| {
        system.probes.push(Probe::Condition(certificate.build_stall_condition(&goal)?));
        Some((goal, system.probes.len() - 1))
    };
    goals.into_iter().filter_map(add_probe).collect()
}

/// The labelling before any search. It suffices where a condition on the initial state decides a formula.
struct Unexplored;

impl Labelling for Unexplored {
    fn get_marks(&mut self, states: &[State]) -> Result<Vec<Option<u32>>, Stop> {
        Ok(vec![None; states.len()])
    }

    fn find_segment(&mut self, _: &Plan, _: usize, _: Until, _: &State) -> Result<Option<PathSegment>, Stop> {
        Ok(None)
    }
}
