//! LTL and property automata: a search of the product for a bad prefix or an accepted cycle.

mod finding;
pub(super) mod product;
mod shorten;

use super::events::Events;
use super::evidence::{explain_evidence, format_missing_trace, record_stop, replay};
use super::fairness::FairnessGroups;
use super::temporal::{CycleFinder, Elimination, merge_statistics, prune_transient};
use super::{Outcome, Verdict};
use crate::engine::{
    Assignment, CycleBits, Direction, Goal, History, Path, Pause, Search, SearchContext, SearchRequirements, Stop,
    Transition,
};
use crate::model::{Automaton, Evidence, Model, Trace};
use crate::property::{Formula, abridged, translate};
use product::{BAD_PREFIX, MAY_RECUR, Product};

/// The number of states at the first cycle check.
const FIRST_CHECK_STATES: u64 = 256;
/// The factor by which the search grows between cycle checks, so that all of them cost a small part of the last.
const CHECK_GROWTH_FACTOR: u64 = 8;
const CYCLE_BITS: CycleBits = CycleBits { alive_index: 0 };

/// A property as an automaton that must accept no run of the model.
pub(super) struct NeverClaim<'p> {
    automaton: Automaton,
    /// The formula whose negation it accepts, if it was not given as an automaton.
    formula: Option<&'p Formula>,
}

impl<'p> NeverClaim<'p> {
    /// That each run satisfies `formula`, the property named `name`.
    pub fn from_formula(model: &Model, formula: &'p Formula, name: &str) -> Result<Self, Stop> {
        let events = Events::new(model, [formula])?;
        let automaton = translate(&!formula.clone(), &|part| events.condition(part));
        let automaton = automaton.map_err(|cause| Stop::Unavailable(format!("{}: {cause}", abridged(name))))?;
        Ok(Self { automaton, formula: Some(formula) })
    }

    /// That `automaton` accepts no run.
    pub fn from_automaton(automaton: &Automaton) -> Self {
        Self { automaton: automaton.clone(), formula: None }
    }
}

enum Violation {
    BadPrefix,
    /// With the fairness groups that an alive state may enable.
    Cycle(Vec<u32>),
}

/// Decides the answer at `answer_index` of `outcome`.
pub(super) fn decide(
    model: &Model,
    claim: NeverClaim,
    groups: &FairnessGroups,
    context: &SearchContext,
    answer_index: usize,
    outcome: &mut Outcome,
) {
    match LtlChecker::new(model, claim, groups, context) {
        Ok(checker) => checker.check_claim(answer_index, outcome),
        Err(stop) => _ = outcome.stop.get_or_insert(stop),
    }
}

struct LtlChecker<'a> {
    model: &'a Model,
    formula: Option<&'a Formula>,
    groups: &'a FairnessGroups,
    product: Product,
    search: Search<'a>,
}

impl<'a> LtlChecker<'a> {
    fn new(
        model: &'a Model,
        claim: NeverClaim<'a>,
        groups: &'a FairnessGroups,
        context: &'a SearchContext,
    ) -> Result<Self, Stop> {
        context.check_limits()?;
        let NeverClaim { automaton, formula } = claim;
        let (product, system) = Product::new(&Events::new(model, formula)?, automaton)?;
        let requirements = SearchRequirements { history: History::WhileTiny, marks: product.has_cycles, fired: false };
        Ok(Self { model, formula, groups, product, search: Search::new(system, requirements, context)? })
    }

    fn check_claim(mut self, answer_index: usize, outcome: &mut Outcome) {
        let result = self.find_violation();
        merge_statistics(&mut outcome.statistics, self.search.statistics());
        let answer = &mut outcome.answers[answer_index];
        match result {
            Ok(None) => answer.verdict = Verdict::Holds,
            Ok(Some(violation)) => match self.build_counterexample(violation) {
                Ok(trace) => {
                    answer.finding = match self.formula {
                        Some(formula) => finding::explain_violation(self.model, formula, &trace),
                        None => explain_evidence(self.model, &answer.name, Evidence::Run(&trace), || {
                            "The property's automaton accepts this run.".into()
                        }),
                    };
                    answer.finding.sentences.extend(finding::describe_unfairness(self.model, &trace));
                    answer.verdict = Verdict::Violated;
                    answer.trace = Some(trace);
                }
                Err(stop @ Stop::Internal(_)) => outcome.stop = Some(stop),
                Err(stop) => {
                    answer.verdict = Verdict::Violated;
                    outcome.warnings.push(format_missing_trace(&answer.name, &stop));
                }
            },
            Err(stop) => record_stop(self.model, &mut self.search, stop, outcome),
        }
        merge_statistics(&mut outcome.statistics, self.search.statistics());
    }

    /// `None` means that the property holds.
    fn find_violation(&mut self) -> Result<Option<Violation>, Stop> {
        let mut next_check_states = if self.product.has_cycles { FIRST_CHECK_STATES } else { u64::MAX };
        let mut is_check_deferred = false;
        loop {
            let result = self.search.advance(Pause { states: next_check_states, ..Pause::NEVER });
            if self.search.probe_results().probes[BAD_PREFIX].is_some() {
                return Ok(Some(Violation::BadPrefix));
            }
            let is_last_check = match result {
                Ok(()) => self.search.is_finished(),
                Err(Stop::Unbounded { .. }) => true,
                Err(stop) => return Err(stop),
            };
            let state_count = self.search.states();
            if !is_last_check && state_count < next_check_states {
                continue;
            }
            is_check_deferred = !is_check_deferred && !is_last_check && self.is_nearly_finished();
            if is_check_deferred {
                next_check_states = state_count * 2;
                continue;
            }
            if let Some(groups) = self.check_for_cycle()? {
                return Ok(Some(Violation::Cycle(groups)));
            } else if is_last_check {
                return self.search.truncation_cause().map_or(Ok(None), |stop| Err(stop.clone()));
            }
            next_check_states = state_count * CHECK_GROWTH_FACTOR;
        }
    }

    /// Whether the levels have stopped growing. Then the last check probably comes before the search has doubled.
    fn is_nearly_finished(&self) -> bool {
        let levels = self.search.statistics().levels;
        matches!(levels[..], [.., previous, last] if last <= previous + previous / 16)
    }

    /// If the visited states hold an accepted cycle, leaves all such cycles alive and returns the fairness groups that
    /// an alive state may enable.
    fn check_for_cycle(&mut self) -> Result<Option<Vec<u32>>, Stop> {
        let search = &mut self.search;
        if search.probe_results().probes[MAY_RECUR].is_none() {
            return Ok(None);
        }
        let acceptance = self.product.get_acceptance(self.groups);
        search
            .assign_marks(&Assignment { probes: vec![(MAY_RECUR, CYCLE_BITS.alive_index)], ..Assignment::default() })?;
        // Fairness costs more to check, and matters only if a cycle is left without it.
        if !Elimination::new(CYCLE_BITS, acceptance, &[]).run(search, Direction::Forward)?.has_survivor {
            return Ok(None);
        } else if self.groups.count == 0 {
            return Ok(Some(Vec::new()));
        }
        let groups = prune_transient(search, CYCLE_BITS, self.groups, &true.into())?;
        let result = Elimination::new(CYCLE_BITS, acceptance, &groups).run(search, Direction::Forward)?;
        Ok(result.has_survivor.then_some(groups))
    }

    /// A shortest path to the nearest state that lies on an accepted cycle, and such a cycle.
    fn find_lasso(&mut self, groups: &[u32]) -> Result<(Path, Vec<Transition>), Stop> {
        if !self.search.has_history() {
            self.search.restore_history()?;
            self.check_for_cycle()?;
        }
        let finder = CycleFinder::new(self.product.get_acceptance(self.groups), groups, CYCLE_BITS.alive_index);
        let mut has_downstream_candidates = true;
        loop {
            let stem = self.search.find_path(Goal::Marked(finder.get_candidate_test()))?;
            if let Some(cycle) = finder.find_cycle_through(&mut self.search, &stem.end)? {
                return Ok((stem, cycle));
            }
            // Otherwise each state that only follows an accepted cycle could cost an attempt of its own.
            if std::mem::take(&mut has_downstream_candidates) {
                finder.remove_downstream_candidates(&mut self.search)?;
            }
        }
    }

    fn build_counterexample(&mut self, violation: Violation) -> Result<Trace, Stop> {
        let (stem, cycle) = match violation {
            Violation::BadPrefix => (self.search.find_path(Goal::Probe(BAD_PREFIX))?, None),
            Violation::Cycle(groups) => self.find_lasso(&groups).map(|(stem, cycle)| (stem, Some(cycle)))?,
        };
        let mut steps = self.search.get_steps(&stem);
        let has_idled = steps.len() < stem.transitions.len();
        let loop_start = (cycle.is_some() || has_idled).then_some(steps.len());
        let all_steps = self.search.system().steps();
        steps.extend(cycle.iter().flatten().filter_map(|transition| Some(all_steps[transition.step?])));
        let (steps, loop_start) = shorten::shorten_lasso(&replay(self.model, steps, loop_start)?);
        let trace = replay(self.model, steps, loop_start)?;
        match self.formula {
            Some(formula) if finding::may_satisfy(self.model, formula, &trace) => {
                Err(Stop::Internal("a counterexample satisfies its formula".into()))
            }
            _ => Ok(trace),
        }
    }
}
