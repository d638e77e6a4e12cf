//! Follows a verdict down to the sub-formula that decides it, and collects the run that shows it.

use super::labelling::PathSegment;
use super::plan::{Operand, Operator, Until};
use super::walk::{MarkedState, Walker};
use crate::analysis::evidence::replay;
use crate::analysis::temporal::sentences::{self, Span};
use crate::engine::Stop;
use crate::model::{Finding, Model, Step, Trace};

/// Why `claim` is true in the initial state. `model` is the original of the walker's.
/// With `outermost_only`, the run stops where the first temporal operator has been shown.
pub fn build_witness(
    model: &Model,
    mut walker: Walker<'_>,
    claim: Operand,
    outermost_only: bool,
) -> Result<(Finding, Option<Trace>), Stop> {
    let current = walker.look_up(walker.model.initial_state())?;
    let mut builder = WitnessBuilder {
        model,
        walker,
        current,
        steps: Vec::new(),
        loop_start: None,
        finding: Finding::default(),
        outermost_only,
    };
    builder.explain_claim(claim)?;
    let WitnessBuilder { steps, loop_start, finding, .. } = builder;
    let trace = (!steps.is_empty() || loop_start.is_some()).then(|| replay(model, steps, loop_start)).transpose()?;
    Ok((finding, trace))
}

struct WitnessBuilder<'a, 'w> {
    model: &'a Model,
    walker: Walker<'w>,
    current: MarkedState,
    steps: Vec<Step>,
    loop_start: Option<usize>,
    finding: Finding,
    outermost_only: bool,
}

impl WitnessBuilder<'_, '_> {
    /// Shows that `claim` is true here. One run can show only that some path exists, and only one such path.
    fn explain_claim(&mut self, claim: Operand) -> Result<(), Stop> {
        let plan = self.walker.plan;
        match (&plan.nodes[claim.node].operator, claim.negated) {
            (Operator::All(operands), true) => {
                match operands.iter().find(|&&operand| self.walker.evaluate(operand, &self.current) == Some(false)) {
                    Some(&operand) => return self.explain_claim(!operand),
                    None => self.describe_claim(claim, Span::Now),
                }
            }
            (Operator::All(operands), false) => return self.explain_conjunction(operands),
            (Operator::Next(inner), false) => match self.walker.find_step_to(&self.current, *inner)? {
                Some(segment) if self.outermost_only => return self.append_segment(segment),
                Some(segment) => return self.append_segment(segment).and_then(|()| self.explain_claim(*inner)),
                None => self.describe_claim(claim, Span::Now),
            },
            (Operator::Until(until), false) => return self.explain_until(claim, *until),
            (Operator::Until(until), true) if plan.is_eventually(*until) => {
                self.describe_claim(claim, Span::Now);
                self.describe_claim(!until.goal, Span::AllReachable);
            }
            _ => self.describe_claim(claim, Span::Now),
        }
        Ok(())
    }

    fn explain_conjunction(&mut self, claims: &[Operand]) -> Result<(), Stop> {
        let get_priority = |claim: &Operand| match self.walker.plan.nodes[claim.node].operator {
            Operator::Condition(_) => 0,
            Operator::Next(_) | Operator::Until(_) if claim.negated => 1,
            Operator::All(_) => 2,
            Operator::Next(_) | Operator::Until(_) => 3,
        };
        let Some(&followed) = claims.iter().max_by_key(|claim| get_priority(claim)) else { return Ok(()) };
        claims
            .iter()
            .filter(|claim| claim.node != followed.node)
            .for_each(|&claim| self.describe_claim(claim, Span::Now));
        self.explain_claim(followed)
    }

    fn explain_until(&mut self, claim: Operand, until: Until) -> Result<(), Stop> {
        let start = self.steps.len();
        let is_root = claim.node == self.walker.plan.root.node;
        let segment = self.walker.find_until_segment(&self.current, claim, until)?;
        if !is_root || segment.is_none() {
            self.describe_claim(claim, Span::Now);
        }
        let Some(segment) = segment else { return Ok(()) };
        self.append_segment(segment)?;
        let is_terminal = until.is_weak && self.walker.is_terminal(&self.current)?;
        if self.loop_start.is_some() || (is_terminal && self.walker.evaluate(until.goal, &self.current) != Some(true)) {
            self.loop_start.get_or_insert(self.steps.len());
            self.describe_claim_at(until.hold, Span::Globally, start);
            return Ok(());
        } else if self.outermost_only {
            return Ok(());
        }
        if until.is_inclusive {
            self.explain_conjunction(&[until.hold, until.goal])
        } else {
            self.explain_claim(until.goal)
        }
    }

    fn append_segment(&mut self, segment: PathSegment) -> Result<(), Stop> {
        self.loop_start = segment.loop_start.map(|start| self.steps.len() + start);
        self.steps.extend(segment.steps);
        self.current = self.walker.look_up(segment.end)?;
        Ok(())
    }

    fn describe_claim(&mut self, claim: Operand, span: Span) {
        self.describe_claim_at(claim, span, self.steps.len());
    }

    fn describe_claim_at(&mut self, claim: Operand, span: Span, step_count: usize) {
        let node = &self.walker.plan.nodes[claim.node];
        match (node.source, &node.operator) {
            (Some((formula, truth)), _) => {
                let point = sentences::describe_position(step_count);
                sentences::add_sentence(&mut self.finding, self.model, formula, truth != claim.negated, span, &point);
            }
            // The user's own formula, joined with a condition about cutoffs.
            (None, Operator::All(operands)) if !claim.negated => self.describe_claim_at(operands[0], span, step_count),
            _ => {}
        }
    }
}
