//! One search for all properties that ask what can be reached: deadlocks, invariants, bounds and the built-in claims.

use super::events::Events;
use super::evidence::{explain_evidence, find_trace, format_missing_trace, record_stop};
use super::progress::ProgressCertificate;
use super::recovery::CompletionProbes;
use super::{Answer, Outcome, Verdict, recovery};
use crate::encode::{Probe, System};
use crate::engine::{Goal, History, Pause, Search, SearchContext, SearchRequirements, Statistics, Stop};
use crate::model::{ClaimKind, Evidence, Expr, Finding, Interpreter, Model, State, Subject, Trace};
use crate::property::{Formula, Property, Question};

/// A property in terms of the search. Numbers are probe indices.
#[derive(Clone, Copy)]
enum Query<'p> {
    DeadlockFree,
    /// With the invariant, if the probe is the negation of one.
    Never(usize, Option<&'p Formula>),
    Reach(usize),
    /// Like `Reach`, for a built-in claim.
    BuiltinReach(usize),
    Bound(usize),
    EachCanOccur(&'p [Subject]),
    CanAlwaysFinish(CompletionProbes),
    /// The probes are true in cut-off states, and in the initial state or where each subject is enabled.
    EachStaysPossible(usize, &'p [Subject]),
}

/// Decides `properties`, none of them temporal. With none, it visits every state.
pub(super) fn decide(model: &Model, properties: &[&Property], context: &SearchContext) -> Outcome {
    ReachabilitySearch::decide(ReachabilityPlan::new(model, properties), properties, context)
}

/// The system to search, and the queries to answer.
pub(super) struct ReachabilityPlan<'a> {
    model: &'a Model,
    events: Events,
    queries: Vec<Query<'a>>,
    pub system: System,
}

impl<'a> ReachabilityPlan<'a> {
    pub fn new(model: &'a Model, properties: &[&'a Property]) -> Result<Self, Stop> {
        let formulas = properties.iter().filter_map(|property| match &property.question {
            Question::Invariant(formula) | Question::Reach(formula) => Some(formula),
            _ => None,
        });
        let events = Events::new(model, formulas)?;
        let mut system = System::new(events.model.clone(), Vec::new());
        let queries = properties.iter().map(|property| build_query(property, &events, &mut system));
        let queries = queries.collect::<Result<_, _>>()?;
        Ok(Self { model, events, queries, system })
    }

    /// The probes that ask about states. The others only serve to tell whether a step can still fire.
    pub fn state_probes(&self) -> impl Iterator<Item = Probe> {
        self.queries.iter().filter_map(|query| match *query {
            Query::Never(probe, _)
            | Query::Reach(probe)
            | Query::BuiltinReach(probe)
            | Query::Bound(probe)
            | Query::CanAlwaysFinish(CompletionProbes { goal: probe, .. }) => Some(self.system.probes[probe].clone()),
            Query::DeadlockFree | Query::EachCanOccur(_) | Query::EachStaysPossible(..) => None,
        })
    }
}

/// A search for the answers to a [`ReachabilityPlan`].
pub(super) struct ReachabilitySearch<'a> {
    model: &'a Model,
    events: Events,
    queries: Vec<Query<'a>>,
    search: Search<'a>,
    /// The index of each rule's first step, and last the number of steps.
    first_steps: Vec<usize>,
    /// The index and the goal of each answer that still lacks its trace.
    pending_traces: Vec<(usize, Goal<'static>)>,
}

impl<'a> ReachabilitySearch<'a> {
    /// Searches to the end for the answers to `properties`, which `plan` was made for.
    pub fn decide(
        plan: Result<ReachabilityPlan<'a>, Stop>,
        properties: &[&Property],
        context: &'a SearchContext,
    ) -> Outcome {
        let mut outcome = Outcome::open(properties);
        match plan.and_then(|plan| Self::new(plan, context)) {
            Ok(mut search) => _ = search.run(&mut outcome, |_| Some(Pause::NEVER)),
            Err(stop) => outcome.stop = Some(stop),
        }
        outcome
    }

    pub fn new(plan: ReachabilityPlan<'a>, context: &'a SearchContext) -> Result<Self, Stop> {
        let ReachabilityPlan { model, events, mut queries, mut system } = plan;
        let mut marks = false;
        let mut requires_history = false;
        for query in &mut queries {
            match query {
                Query::CanAlwaysFinish(probes) => {
                    // The certificate depends on the persistent sets, which are final only now.
                    let livelock = ProgressCertificate::new(&system)
                        .and_then(|certificate| certificate.build_livelock_condition(system.model().is_final()));
                    marks |= livelock.as_ref().is_none_or(|condition| condition.as_const() != Some(0));
                    requires_history |= livelock.is_none();
                    probes.livelock = livelock.is_some().then_some(system.probes.len());
                    system.probes.extend(livelock.map(Probe::Condition));
                }
                Query::EachStaysPossible(..) => (marks, requires_history) = (true, true),
                _ => {}
            }
        }
        let fired = queries.iter().any(|query| matches!(query, Query::EachCanOccur(_) | Query::EachStaysPossible(..)));
        let history = match (requires_history, queries.is_empty()) {
            (true, _) => History::Kept,
            (false, false) => History::WhileSmall,
            (false, true) => History::Dropped,
        };
        let counts = model.rules().iter().map(|rule| rule.combinations()).chain([0]);
        let first_steps = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
        Ok(Self {
            model,
            events,
            queries,
            first_steps,
            pending_traces: Vec::new(),
            search: Search::new(system, SearchRequirements { history, marks, fired }, context)?,
        })
    }

    /// Searches until `next_pause` returns `None`. Returns whether the search has ended; if not, it can be run again.
    pub fn run(&mut self, outcome: &mut Outcome, next_pause: impl Fn(&Outcome) -> Option<Pause>) -> bool {
        let result = loop {
            let Some(pause) = next_pause(outcome) else { return false };
            let advance_result = self.search.advance(pause);
            outcome.statistics = self.search.statistics();
            self.drop_occurred_subjects();
            for (index, answer) in
                outcome.answers.iter_mut().enumerate().filter(|(_, answer)| answer.verdict == Verdict::Incomplete)
            {
                let goal = self.decide_from_probes(self.queries[index], answer);
                self.pending_traces.extend(goal.map(|goal| (index, goal)));
            }
            // While the levels are retained a trace is cheap, and a later limit cannot prevent it.
            if self.search.has_history() {
                self.add_traces(outcome);
            }
            let is_incomplete = outcome.answers.is_empty()
                || outcome.answers.iter().any(|answer| answer.verdict == Verdict::Incomplete);
            match advance_result {
                Err(stop) if is_incomplete || matches!(stop, Stop::Fault(_)) => break Err(stop),
                _ if !is_incomplete => break Ok(()),
                _ if self.search.is_finished() => break self.conclude(&mut outcome.answers),
                _ => {}
            }
        };
        self.add_traces(outcome);
        let Statistics { timings, peak_bytes, .. } = self.search.statistics();
        (outcome.statistics.timings, outcome.statistics.peak_bytes) = (timings, peak_bytes);
        if let Err(stop) = result {
            record_stop(self.model, &mut self.search, stop, outcome);
        }
        true
    }

    /// Adds the pending traces. If the search has dropped its history, it cannot be run afterwards.
    pub fn add_traces(&mut self, outcome: &mut Outcome) {
        std::mem::take(&mut self.pending_traces)
            .into_iter()
            .for_each(|(index, goal)| self.add_trace(index, goal, outcome));
    }

    fn has_occurred(&self, subject: &Subject) -> bool {
        let fired = &self.search.probe_results().fired;
        let has_fired = |rule: usize| fired[self.first_steps[rule]..self.first_steps[rule + 1]].contains(&true);
        subject.rules.iter().any(|rule| has_fired(rule.index()))
    }

    fn iter_dead_subjects(&self, subjects: &'a [Subject]) -> impl Iterator<Item = &'a Subject> {
        subjects.iter().filter(|subject| !self.has_occurred(subject))
    }

    /// Drops the leading subjects that have occurred, so that a deep search does not test them after every level.
    fn drop_occurred_subjects(&mut self) {
        for index in 0..self.queries.len() {
            if let Query::EachCanOccur(subjects) = self.queries[index] {
                let passed = subjects.iter().take_while(|subject| self.has_occurred(subject)).count();
                self.queries[index] = Query::EachCanOccur(&subjects[passed..]);
            }
        }
    }

    /// Gives `answer` a verdict if the probe results decide it, and returns the goal of its trace.
    fn decide_from_probes(&self, query: Query<'a>, answer: &mut Answer) -> Option<Goal<'static>> {
        let probe_results = self.search.probe_results();
        let deadlock = || probe_results.deadlock.map(|_| (Verdict::Violated, Some(Goal::Deadlock)));
        let (verdict, goal) = match query {
            Query::DeadlockFree | Query::CanAlwaysFinish(_) => deadlock(),
            Query::EachStaysPossible(_, []) => Some((Verdict::Holds, None)),
            Query::EachStaysPossible(..) => deadlock(),
            Query::Never(probe, _) => {
                probe_results.probes[probe].map(|_| (Verdict::Violated, Some(Goal::Probe(probe))))
            }
            Query::Reach(probe) | Query::BuiltinReach(probe) => {
                probe_results.probes[probe].map(|_| (Verdict::Holds, Some(Goal::Probe(probe))))
            }
            Query::EachCanOccur(subjects) => {
                self.iter_dead_subjects(subjects).next().is_none().then_some((Verdict::Holds, None))
            }
            Query::Bound(_) => None,
        }?;
        answer.verdict = verdict;
        goal
    }

    /// Adds the trace to `goal`, and the finding that goes with it, to the answer at `index`.
    fn add_trace(&mut self, index: usize, goal: Goal, outcome: &mut Outcome) {
        let answer = &mut outcome.answers[index];
        match find_trace(self.model, &mut self.search, goal) {
            Ok((trace, end)) => {
                (answer.finding, answer.trace) = (self.build_finding(index, &answer.name, &trace, &end), Some(trace))
            }
            Err(stop) => outcome.warnings.push(format_missing_trace(&answer.name, &stop)),
        }
    }

    fn build_finding(&self, index: usize, name: &str, trace: &Trace, end: &State) -> Finding {
        let location = if trace.steps().is_empty() { "in the initial state" } else { "after this run" };
        let describe_deadlock = || format!("No step is possible {location}.");
        match self.queries[index] {
            Query::Never(_, Some(invariant)) => {
                Finding::says(format!("{} is false {location}.", self.find_false_conjunct(invariant, end)))
            }
            Query::Never(_, None) => {
                explain_evidence(self.model, name, Evidence::Run(trace), || format!("It is violated {location}."))
            }
            Query::Reach(_) => Finding::says(format!("It is true {location}.")),
            Query::BuiltinReach(_) => {
                explain_evidence(self.model, name, Evidence::Run(trace), || format!("It is true {location}."))
            }
            Query::EachStaysPossible(_, [subject, ..]) => {
                explain_evidence(self.model, name, Evidence::NoLongerPossible(subject, trace), describe_deadlock)
            }
            _ => explain_evidence(self.model, name, Evidence::Run(trace), describe_deadlock),
        }
    }

    /// The first conjunct of `invariant` that is false in `state`.
    fn find_false_conjunct<'f>(&self, invariant: &'f Formula, state: &State) -> &'f Formula {
        let Formula::And(conjuncts) = invariant else { return invariant };
        let interpreter = Interpreter::new(&self.events.model);
        let is_false = |conjunct: &&Formula| {
            self.events.condition(conjunct).is_some_and(|condition| interpreter.holds(&condition, state) == Ok(false))
        };
        conjuncts.iter().find(is_false).map_or(invariant, |conjunct| self.find_false_conjunct(conjunct, state))
    }

    /// Decides the incomplete answers once no state is left to expand. An error says why one stays incomplete.
    fn conclude(&mut self, answers: &mut [Answer]) -> Result<(), Stop> {
        let truncation_cause = self.search.truncation_cause().cloned();
        for (query, answer) in self.queries.clone().into_iter().zip(answers.iter_mut()) {
            if answer.verdict != Verdict::Incomplete {
                continue;
            }
            match query {
                Query::CanAlwaysFinish(probes) => {
                    recovery::check_completion(self.model, &mut self.search, probes, answer)?
                }
                Query::EachStaysPossible(probe, subjects) => {
                    let each_occurs = self.iter_dead_subjects(subjects).next().is_none();
                    recovery::check_liveness(self.model, &mut self.search, probe, subjects, each_occurs, answer)?;
                }
                _ => {}
            }
            if answer.verdict == Verdict::Incomplete && truncation_cause.is_none() {
                (answer.verdict, answer.finding) = self.decide_by_exhaustion(query, &answer.name);
            }
        }
        let is_incomplete = answers.is_empty() || answers.iter().any(|answer| answer.verdict == Verdict::Incomplete);
        truncation_cause.filter(|_| is_incomplete).map_or(Ok(()), Err)
    }

    /// The answer when every reachable state has been seen and none has decided it.
    fn decide_by_exhaustion(&self, query: Query<'a>, name: &str) -> (Verdict, Finding) {
        match query {
            Query::Reach(_) | Query::BuiltinReach(_) => {
                (Verdict::Violated, Finding::says("It is true in no reachable state."))
            }
            Query::Bound(probe) => (Verdict::Value(self.search.probe_results().maxima[probe]), Finding::default()),
            Query::EachCanOccur(subjects) => {
                let dead: Vec<_> = self.iter_dead_subjects(subjects).collect();
                let names = || dead.iter().map(|subject| subject.name.as_str()).collect::<Vec<_>>().join(", ");
                (
                    Verdict::Violated,
                    explain_evidence(self.model, name, Evidence::NeverOccur(&dead), || {
                        format!("These never occur: {}.", names())
                    }),
                )
            }
            _ => (Verdict::Holds, Finding::default()),
        }
    }
}

/// Adds the probes that `property` needs to `system`.
fn build_query<'p>(property: &'p Property, events: &Events, system: &mut System) -> Result<Query<'p>, Stop> {
    let first_probe = system.probes.len();
    let model = &events.model;
    let unsupported = || Stop::Unavailable(format!("{} is no condition on a single state", property.name));
    let or_cut_off = |condition: Expr| Probe::Condition(condition.or(system.cutoff()));
    let (query, probes) = match &property.question {
        Question::Invariant(formula) => (
            Query::Never(first_probe, Some(formula)),
            vec![Probe::Condition(!events.condition(formula).ok_or_else(unsupported)?)],
        ),
        Question::Reach(formula) => {
            (Query::Reach(first_probe), vec![Probe::Condition(events.condition(formula).ok_or_else(unsupported)?)])
        }
        Question::Bound(value) => (Query::Bound(first_probe), vec![Probe::Maximum(value.clone())]),
        Question::Builtin(ClaimKind::DeadlockFree) => (Query::DeadlockFree, Vec::new()),
        Question::Builtin(ClaimKind::Never(bad)) => {
            (Query::Never(first_probe, None), vec![Probe::Condition(bad.clone())])
        }
        Question::Builtin(ClaimKind::Reachable(goal)) => {
            (Query::BuiltinReach(first_probe), vec![Probe::Condition(goal.clone())])
        }
        Question::Builtin(ClaimKind::EachCanOccur(subjects)) => (Query::EachCanOccur(subjects), Vec::new()),
        Question::Builtin(ClaimKind::CanAlwaysFinish) => {
            let probes = CompletionProbes { goal: first_probe, livelock: None };
            (Query::CanAlwaysFinish(probes), vec![or_cut_off(model.is_final().clone())])
        }
        Question::Builtin(ClaimKind::EachStaysPossible(subjects)) => {
            let enabled = |subject: &Subject| Expr::any(subject.rules.iter().map(|&rule| model.rule(rule).enabled()));
            let targets = [model.is_initial()].into_iter().chain(subjects.iter().map(enabled));
            (Query::EachStaysPossible(first_probe, subjects), targets.map(or_cut_off).collect())
        }
        Question::Builtin(ClaimKind::NoAcceptedRun(_) | ClaimKind::Realizable)
        | Question::Ltl(_)
        | Question::Ctl(_)
        | Question::Ocl(_) => return Err(unsupported()),
    };
    system.probes.extend(probes);
    Ok(query)
}
