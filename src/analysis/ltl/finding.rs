//! Evaluates a formula on a trace, and explains where and how it is violated.

use std::cell::RefCell;

use crate::analysis::fairness::FairnessGroups;
use crate::analysis::temporal::sentences::{self, Span};
use crate::model::{Fairness, Finding, Interpreter, Model, Trace};
use crate::property::{Atom, Formula, Lasso};

/// Calls `callback` on the infinite run of `trace`. After a trace with no loop, atoms are unknown if `is_open`, and
/// otherwise as if it were stuck.
fn with_lasso<T>(model: &Model, trace: &Trace, is_open: bool, callback: impl FnOnce(Lasso<'_>) -> T) -> T {
    let interpreter = Interpreter::new(model);
    let last = trace.steps().len();
    let cursor = RefCell::new(trace.cursor());
    let is_true = |atom: &Atom, index: usize| match atom {
        _ if index > last && is_open && trace.loop_start().is_none() => None,
        Atom::State(condition) => interpreter.holds(condition, cursor.borrow_mut().seek(index)).ok(),
        Atom::Event(rules) => Some((1..=last).contains(&index) && rules.contains(&trace.steps()[index - 1].rule)),
    };
    // A position is a state with the step into it, so the loop starts one later than the trace's.
    let loop_start = trace.loop_start().unwrap_or(last) + 1;
    callback(Lasso { length: loop_start.max(last) + 1, loop_start, is_true: &is_true })
}

/// Whether `trace` fails to be a counterexample to `formula`.
pub fn may_satisfy(model: &Model, formula: &Formula, trace: &Trace) -> bool {
    with_lasso(model, trace, false, |run| run.satisfies(formula))
}

/// Why `formula` is false on `trace`.
pub fn explain_violation(model: &Model, formula: &Formula, trace: &Trace) -> Finding {
    with_lasso(model, trace, true, |run| {
        let mut explainer = ViolationExplainer { model, trace, run, finding: Finding::default() };
        if explainer.has_truth(formula, false, 0) {
            explainer.explain_truth(formula, false, 0);
            return explainer.finding;
        }
        Finding::says("No run that starts like this satisfies the formula.")
    })
}

/// Says so if fairness would rule `trace` out.
pub fn describe_unfairness(model: &Model, trace: &Trace) -> Option<String> {
    let label = find_starved_step(model, trace)?;
    Some(format!("\"{label}\" could occur all through the loop and never does; --fairness weak rules out such runs."))
}

/// The label of a step whose fairness group is enabled all through the loop and never fires.
fn find_starved_step(model: &Model, trace: &Trace) -> Option<String> {
    // In a quotient, one step is not the same objects' all through a loop.
    let start = trace.loop_start().filter(|&start| start < trace.steps().len() && model.canonicaliser().is_none())?;
    let groups = FairnessGroups::new(model, Fairness::Weak);
    let mut interpreter = Interpreter::new(model);
    let steps: Vec<_> = model.steps().collect();
    let group = |step| groups.get_group(steps.binary_search(&step).ok());
    let mut starved: Vec<_> =
        interpreter.successors(trace.last_state()).ok()?.into_iter().map(|(step, _)| step).collect();
    let mut cursor = trace.cursor();
    for (index, &taken) in trace.steps().iter().enumerate().skip(start) {
        let state = cursor.seek(index);
        starved.retain(|&step| {
            group(step).is_some() && group(step) != group(taken) && matches!(interpreter.fire(state, step), Ok(Some(_)))
        });
    }
    starved.first().map(|&step| model.label(step))
}

struct ViolationExplainer<'a> {
    model: &'a Model,
    trace: &'a Trace,
    run: Lasso<'a>,
    finding: Finding,
}

impl ViolationExplainer<'_> {
    fn has_truth(&self, formula: &Formula, truth: bool, index: usize) -> bool {
        self.run.first(formula, truth, index) == Some(index)
    }

    /// Says why `formula` is `truth` after `index` steps.
    fn explain_truth(&mut self, formula: &Formula, truth: bool, index: usize) {
        match (formula, truth) {
            (Formula::Not(inner), _) => self.explain_truth(inner, !truth, index),
            (Formula::And(operands), false) | (Formula::Or(operands), true) => {
                match operands.iter().find(|operand| self.has_truth(operand, truth, index)) {
                    Some(operand) => self.explain_truth(operand, truth, index),
                    None => self.describe_formula(formula, truth, Span::Now, index),
                }
            }
            (Formula::And(operands) | Formula::Or(operands), _) if !formula.is_propositional() => {
                operands.iter().for_each(|operand| self.explain_truth(operand, truth, index));
            }
            (Formula::Next(inner), _) => self.explain_truth(inner, truth, index + 1),
            (Formula::Yesterday(inner), _) if index > 0 => self.explain_truth(inner, truth, index - 1),
            (Formula::Always(inner) | Formula::Release(_, inner), false)
            | (Formula::Eventually(inner) | Formula::Until(_, inner), true) => {
                self.explain_truth(inner, truth, self.run.first(inner, truth, index).unwrap_or(index));
            }
            (Formula::Historically(inner), false) | (Formula::Once(inner), true) => {
                self.explain_truth(inner, truth, self.run.first(inner, truth, 0).unwrap_or(index));
            }
            (Formula::Always(inner) | Formula::Eventually(inner), _) => match (&**inner, truth) {
                (Formula::Eventually(recurring), true) | (Formula::Always(recurring), false) => {
                    self.describe_formula(recurring, truth, Span::InfinitelyOften, index);
                }
                (Formula::Or(cases), true) if let [Formula::Not(trigger), consequence] = &cases[..] => {
                    let Some(trigger_index) = self.run.first(trigger, true, index) else {
                        return self.describe_formula(trigger, false, Span::Globally, index);
                    };
                    self.explain_truth(trigger, true, trigger_index);
                    self.explain_truth(consequence, true, trigger_index);
                }
                _ => self.describe_formula(inner, truth, Span::Globally, index),
            },
            (Formula::Historically(inner) | Formula::Once(inner), _) => {
                self.describe_formula(inner, truth, Span::Historically, index)
            }
            (Formula::Until(left, right) | Formula::WeakUntil(left, right), false) => {
                let Some(failure_index) = self.run.first(left, false, index) else {
                    return self.describe_formula(right, false, Span::Globally, index);
                };
                self.explain_truth(left, false, failure_index);
                self.describe_formula(
                    right,
                    false,
                    if index == 0 { Span::Historically } else { Span::Now },
                    failure_index,
                );
            }
            _ => self.describe_formula(formula, truth, Span::Now, index),
        }
    }

    fn describe_formula(&mut self, formula: &Formula, truth: bool, span: Span, index: usize) {
        let position = self.run.position_after(index);
        let last = self.trace.steps().len();
        let point = if position > last {
            "the end".into()
        } else if position < index {
            format!("step {position} of a later round")
        } else {
            sentences::describe_position(index)
        };
        sentences::add_sentence(&mut self.finding, self.model, formula, truth, span, &point);
    }
}
