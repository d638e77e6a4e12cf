//! Decides on the quotient whatever cannot tell symmetric states apart, and turns its traces into real runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{NO_RUNTIME_ERRORS, describe_fault, format_missing_trace, replay};
use super::{Answer, CheckOptions, Outcome, routing};
use crate::engine::{EngineChoice, Options, SearchContext, Stop};
use crate::model::{Evidence, Fairness, Interpreter, Model, RuleId, State, Step, Symmetry, Trace};
use crate::property::{Atom, Formula, Property, Question, abridged};

const TOO_INVOLVED: &str = "this model's symmetry needs a search for each state, which a GPU cannot run; \
    use --engine cpu, a smaller instance or --bound, or no --symmetry";

pub(super) fn decide(
    model: &Model,
    symmetry: &Symmetry,
    properties: &[Property],
    check: CheckOptions,
    options: &Options,
) -> Outcome {
    let is_fair = check.fairness.unwrap_or(model.default_fairness()) != Fairness::None;
    let obstacles: Vec<_> = properties.iter().map(|it| obstacle(model, symmetry, &it.question, is_fair)).collect();
    let part = |is_symmetric: bool| -> Vec<_> {
        let chosen = properties.iter().zip(&obstacles).filter(|(_, obstacle)| obstacle.is_none() == is_symmetric);
        chosen.map(|(property, _)| property.clone()).collect()
    };
    let (symmetric, others) = (part(true), part(false));
    let uses_quotient = !symmetric.is_empty() || others.is_empty();
    let refusal = |stop| Outcome { stop: Some(stop), ..Outcome::open(&Vec::from_iter(properties)) };
    let mut options = options.clone();
    if uses_quotient && symmetry.program.is_none() {
        if options.engine == EngineChoice::Gpu {
            return refusal(Stop::Unavailable(TOO_INVOLVED.into()));
        }
        options.engine = EngineChoice::Cpu;
    }
    let (context, mut reduced) = (SearchContext::new(&options), Outcome::default());
    if uses_quotient {
        let quotient = match model.quotient() {
            Ok(quotient) => quotient,
            Err(fault) => return refusal(Stop::Internal(fault.to_string())),
        };
        // Which steps commute is worked out without regard to the renaming after each.
        reduced = routing::decide(&quotient, &symmetric, CheckOptions { no_reduction: true, ..check }, &context);
        for answer in &mut reduced.answers {
            if let Err(stop) = retell(model, &quotient, answer, &context) {
                reduced.warnings.push(format_missing_trace(&answer.name, &stop));
            }
        }
    }
    if others.is_empty() {
        return reduced;
    }
    let mut full = routing::decide(model, &others, check, &context);
    let mut answers = [&mut reduced, &mut full].map(|outcome| std::mem::take(&mut outcome.answers).into_iter());
    let (mut outcome, lesser) =
        if reduced.statistics.states > full.statistics.states { (reduced, full) } else { (full, reduced) };
    outcome.answers.extend(obstacles.iter().filter_map(|obstacle| answers[usize::from(obstacle.is_some())].next()));
    outcome.answers.extend(answers.into_iter().flatten().next());
    outcome.stop = outcome.stop.or(lesser.stop);
    outcome.statistics.complete &= outcome.stop.is_none();
    outcome.warnings.extend(lesser.warnings);
    outcome.warnings.extend(properties.iter().zip(obstacles).filter_map(|(property, obstacle)| {
        Some(format!("\"{}\" is decided without symmetry, because {}.", abridged(&property.name), obstacle?))
    }));
    outcome
}

/// Why the quotient may answer `question` wrongly.
fn obstacle(model: &Model, symmetry: &Symmetry, question: &Question, is_fair: bool) -> Option<&'static str> {
    let is_whole = |rules: &[RuleId]| {
        let elements: FxHashSet<_> = rules.iter().map(|&rule| &model.rule(rule).element).collect();
        model.rules().iter().filter(|rule| elements.contains(&rule.element)).count()
            == FxHashSet::from_iter(rules).len()
    };
    let tells_apart = |part: &Formula| match part {
        Formula::Atom(Atom::State(condition), _) => !symmetry.keeps(condition),
        Formula::Atom(Atom::Event(rules), _) => !is_whole(rules),
        _ => false,
    };
    let is_symmetric = match question {
        Question::Builtin(_) => true,
        Question::Ocl(_) => false,
        Question::Ltl(_) | Question::Ctl(_) if is_fair => return Some("fairness follows single objects"),
        Question::Invariant(formula) | Question::Reach(formula) | Question::Ltl(formula) | Question::Ctl(formula) => {
            !formula.contains(&tells_apart)
        }
        Question::Bound(value) => symmetry.keeps(value),
    };
    (!is_symmetric).then_some("it may tell interchangeable objects apart")
}

/// Replaces the trace of `answer` by a run of `model`, and words what is said of its last state anew.
fn retell(model: &Model, quotient: &Model, answer: &mut Answer, context: &SearchContext) -> Result<(), Stop> {
    let Some(trace) = answer.trace.take() else { return Ok(()) };
    let trace = lift(model, quotient, &trace, context)?;
    let mut interpreter = Interpreter::new(model);
    let finding = if answer.name == NO_RUNTIME_ERRORS {
        model.steps().find_map(|step| {
            Some(describe_fault(model, Some(step), &interpreter.fire(trace.last_state(), step).err()?))
        })
    } else {
        model.narrator().filter(|_| answer.builtin).and_then(|it| it.explain(&answer.name, Evidence::Run(&trace)))
    };
    answer.finding = finding.unwrap_or_else(|| std::mem::take(&mut answer.finding));
    answer.trace = Some(trace);
    Ok(())
}

/// The run of `model` that passes the orbits of `trace`. A loop of orbits may end with the objects in other roles,
/// so it is repeated until the state itself recurs.
fn lift(model: &Model, quotient: &Model, trace: &Trace, context: &SearchContext) -> Result<Trace, Stop> {
    let (mut real, mut folding) = (Interpreter::new(model), Interpreter::new(quotient));
    let mut orbits = trace.cursor();
    let mut follow = |state: &State, at: usize| {
        let (element, orbit) = (&model.rule(trace.steps()[at].rule).element, orbits.seek(at + 1));
        let mut alike = model.steps().filter(|step| model.rule(step.rule).element == *element);
        let step = alike.find(|&step| folding.fire(state, step).is_ok_and(|next| next.as_deref() == Some(orbit)));
        let taken = step.and_then(|step| Some((step, real.fire(state, step).ok()??)));
        taken.ok_or_else(|| Stop::Internal("a step between orbits has no counterpart".into()))
    };
    let (mut state, mut steps, mut rounds) = (model.initial_state(), Vec::<Step>::new(), FxHashMap::default());
    let (length, mut at) = (trace.steps().len(), 0);
    loop {
        if at == length && trace.loop_start().is_none_or(|start| start == length) {
            return replay(model, steps, trace.loop_start());
        }
        if at == length {
            at = trace.loop_start().unwrap_or(0);
        }
        if Some(at) == trace.loop_start() {
            if let Some(start) = rounds.insert(state.clone(), steps.len()) {
                return replay(model, steps, Some(start));
            }
            if rounds.len() > 64 {
                context.check_limits()?;
            }
        }
        let (step, next) = follow(&state, at)?;
        steps.push(step);
        (state, at) = (next, at + 1);
    }
}
