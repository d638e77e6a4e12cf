//! Finds paths from any state with the interpreter, guided by the marks.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::labelling::{Labelling, PathSegment};
use super::plan::{Operand, Plan, Until};
use crate::engine::{SearchContext, Stop};
use crate::model::{Interpreter, Model, State, Step};

/// The guards tried and values copied before a breadth-first walk turns depth-first.
const BREADTH_FIRST_BUDGET: usize = 4_000_000;
/// The same before a walk is abandoned.
const WORK_BUDGET: usize = 8 * BREADTH_FIRST_BUDGET;
/// The states expanded for one lookup of marks, which on a GPU is a round trip.
const BATCH_SIZE: usize = 64;

/// A state with its mark.
#[derive(Clone)]
pub struct MarkedState {
    state: State,
    mark: Option<u32>,
}

/// Walks the searched model.
pub struct Walker<'a> {
    pub model: &'a Model,
    pub plan: &'a Plan<'a>,
    labelling: &'a mut dyn Labelling,
    context: &'a SearchContext,
    interpreter: Interpreter<'a>,
    work: usize,
}

impl<'a> Walker<'a> {
    /// A walker over the marks of `plan`.
    pub fn new(
        model: &'a Model,
        plan: &'a Plan<'a>,
        labelling: &'a mut dyn Labelling,
        context: &'a SearchContext,
    ) -> Self {
        Self { model, plan, labelling, context, interpreter: Interpreter::new(model), work: 0 }
    }

    /// Looks up the mark of `state`.
    pub fn look_up(&mut self, state: State) -> Result<MarkedState, Stop> {
        Ok(MarkedState { mark: self.labelling.get_marks(std::slice::from_ref(&state))?.pop().flatten(), state })
    }

    /// The truth of `operand` at `marked`, if its mark tells.
    pub fn evaluate(&self, operand: Operand, marked: &MarkedState) -> Option<bool> {
        self.plan.evaluate(operand, &self.interpreter, &marked.state, marked.mark)
    }

    /// Whether no step is possible at `marked`.
    pub fn is_terminal(&mut self, marked: &MarkedState) -> Result<bool, Stop> {
        Ok(self.list_successors(&[&marked.state])?.is_empty())
    }

    /// The first step from `from` after which `target` is known to be true.
    pub fn find_step_to(&mut self, from: &MarkedState, target: Operand) -> Result<Option<PathSegment>, Stop> {
        let found =
            self.list_successors(&[&from.state])?.into_iter().find(|(.., next)| self.is_known_true(target, next));
        Ok(found.map(|(_, step, next)| PathSegment { steps: vec![step], loop_start: None, end: next.state }))
    }

    /// A path that makes `claim`, which is `until`, true at `from`. `None` if the marks do not tell or it is too far.
    pub fn find_until_segment(
        &mut self,
        from: &MarkedState,
        claim: Operand,
        until: Until,
    ) -> Result<Option<PathSegment>, Stop> {
        if let Some(segment) = self.labelling.find_segment(self.plan, claim.node, until, &from.state)? {
            Ok(Some(segment))
        } else if self.plan.requires_fair_path(until)
            || self.evaluate(claim, from).and(self.evaluate(until.goal, from)).is_none()
        {
            Ok(None)
        } else if until.is_weak {
            self.follow_weak_until(from.clone(), claim, until.goal)
        } else {
            self.find_path_to_goal(from, claim, until.goal)
        }
    }

    fn is_known_true(&self, operand: Operand, marked: &MarkedState) -> bool {
        marked.mark.is_some() && self.evaluate(operand, marked) == Some(true)
    }

    /// Searches the states where `claim` is true for one where `goal` is.
    fn find_path_to_goal(
        &mut self,
        from: &MarkedState,
        claim: Operand,
        goal: Operand,
    ) -> Result<Option<PathSegment>, Stop> {
        // For each state seen, the index of its parent and the step from there.
        let mut parents = vec![None];
        let mut indices = FxHashMap::from_iter([(from.state.clone(), 0)]);
        let mut queue = VecDeque::from([(0, from.state.clone())]);
        let mut found = self.is_known_true(goal, from).then(|| (0, from.state.clone()));
        while found.is_none() && !queue.is_empty() && self.work < WORK_BUDGET {
            let batch: Vec<_> = match self.work < BREADTH_FIRST_BUDGET {
                true => queue.drain(..BATCH_SIZE.min(queue.len())).collect(),
                false => queue.pop_back().into_iter().collect(),
            };
            for (parent, step, next) in
                self.list_successors(&batch.iter().map(|(_, state)| state).collect::<Vec<_>>())?
            {
                if found.is_some() || !self.is_known_true(claim, &next) {
                    continue;
                }
                let is_goal = self.is_known_true(goal, &next);
                if let Entry::Vacant(vacant) = indices.entry(next.state) {
                    let entry = (parents.len(), vacant.key().clone());
                    vacant.insert(parents.len());
                    parents.push(Some((batch[parent].0, step)));
                    if is_goal { found = Some(entry) } else { queue.push_back(entry) }
                }
            }
        }
        Ok(found.map(|(last, end)| {
            let ancestors = std::iter::successors(parents[last], |&(parent, _)| parents[parent]);
            let mut steps: Vec<_> = ancestors.map(|(_, step)| step).collect();
            steps.reverse();
            PathSegment { steps, loop_start: None, end }
        }))
    }

    /// Walks through states where `claim` is true until `goal` is, no step is left or a loop closes. It ends as soon as it can.
    fn follow_weak_until(
        &mut self,
        mut current: MarkedState,
        claim: Operand,
        goal: Operand,
    ) -> Result<Option<PathSegment>, Stop> {
        let (mut steps, mut step_indices) = (Vec::new(), FxHashMap::default());
        while self.work < WORK_BUDGET {
            let loop_start = step_indices.insert(current.state.clone(), steps.len());
            let is_finished = loop_start.is_some() || self.is_known_true(goal, &current);
            let successors = if is_finished { Vec::new() } else { self.list_successors(&[&current.state])? };
            let candidates = successors.into_iter().filter(|(.., next)| self.is_known_true(claim, next));
            let Some((_, step, next)) = candidates
                .min_by_key(|(.., next)| (!self.is_known_true(goal, next), !step_indices.contains_key(&next.state)))
            else {
                return Ok(Some(PathSegment { steps, loop_start, end: current.state }));
            };
            steps.push(step);
            current = next;
        }
        Ok(None)
    }

    /// Each successor of `states` that the search followed, with the index of its source in `states`.
    fn list_successors(&mut self, states: &[&State]) -> Result<Vec<(usize, Step, MarkedState)>, Stop> {
        self.context.check_limits()?;
        let (mut origins, mut targets) = (Vec::new(), Vec::new());
        for (source_index, state) in states.iter().enumerate() {
            if self.model.cutoffs().iter().any(|cutoff| self.interpreter.holds(&cutoff.condition, state) == Ok(true)) {
                continue;
            }
            let successors = self.interpreter.successors(state).map_err(|fault| Stop::Internal(fault.to_string()))?;
            self.work += self.model.rules().len() + successors.len() * (16 + state.len());
            for (step, target) in successors {
                origins.push((source_index, step));
                targets.push(target);
            }
        }
        let marks = self.labelling.get_marks(&targets)?;
        let successors = targets.into_iter().zip(marks).map(|(state, mark)| MarkedState { state, mark });
        Ok(origins
            .into_iter()
            .zip(successors)
            .map(|((source_index, step), marked)| (source_index, step, marked))
            .collect())
    }
}
