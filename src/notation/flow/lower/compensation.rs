//! Counting completions, and handing them to the activities that compensate them.

use rustc_hash::FxHashMap;

use super::moves::{Move, has, lacks};
use super::{Actions, Game};
use crate::model::{Cutoff, Expr, Statement, VarId};
use crate::notation::flow::NodeId;
use crate::notation::flow::places::{RunId, Site};

impl Game<'_> {
    fn list_later_activities(&self, activity: NodeId) -> &[NodeId] {
        self.graph.compensation_order.get(&activity).map_or(&[], Vec::as_slice)
    }

    /// Counts one completion of the activity at `site`, and the completions that its `body` has counted.
    pub(super) fn record_completion(&self, (run, node): Site, body: Option<RunId>) -> Move {
        let get_counter = |run: RunId, activity: NodeId| self.places.done.get(&(run, activity)).copied();
        let inner_amounts = body.into_iter().flat_map(|body| {
            let compensable = self.graph[self.places.run(body).scope].compensable.iter();
            compensable.filter_map(move |&activity| Some((activity, get_counter(body, activity)?.get())))
        });
        let mut record = Move::default();
        let mut inversions = Vec::new();
        for (activity, amount) in inner_amounts.chain([(node, 1.into())]) {
            let Some(counter) = get_counter(run, activity) else { continue };
            let later = self.list_later_activities(activity).iter().filter_map(|&later| get_counter(run, later));
            inversions.push(amount.clone().above(0).and(Expr::any(later.map(has))));
            record.effect.push(counter.set(counter.get() + amount));
            if self.independent.has_independent_compensation {
                record.abstract_effect.push(counter.set(has(counter)));
            }
        }
        if let Some(reordered) = self.places.run(run).reordered.filter(|_| !inversions.is_empty()) {
            inversions.extend(body.and_then(|body| self.places.run(body).reordered).map(has));
            record.effect.insert(0, Statement::when(Expr::any(inversions), [reordered.set(1)]));
        }
        record
    }

    /// Moves the completions of `activity` to `tokens`, which belongs to the node that compensates it in `run`.
    pub(super) fn claim_completions(&self, run: RunId, activity: NodeId, tokens: VarId) -> Vec<Statement> {
        let counter = self.places.find_completions(run, activity).map(|(_, counter)| counter);
        counter.map_or_default(|counter| vec![tokens.set(counter.get()), counter.set(0)])
    }

    /// The guard which makes the node at `site`, which compensates `activity`, wait for the compensation of later ones.
    pub(super) fn order_compensation(&self, site @ (run, _): Site, activity: NodeId, actions: &mut Actions) -> Move {
        let later = self.list_later_activities(activity);
        let Some(tokens) = self.at(site).launched.filter(|_| !later.is_empty()) else { return Move::default() };
        let siblings = self.graph[self.places.run(run).scope].nodes.iter();
        let steps: FxHashMap<_, _> = siblings.filter_map(|&it| Some((self.graph[it].get_compensated()?, it))).collect();
        let earlier_steps = || later.iter().filter_map(|later| steps.get(later)).map(|&step| self.at((run, step)));
        let counting_run = self.places.find_completions(run, activity).map(|(run, _)| self.places.run(run));
        if let Some(reordered) = counting_run.and_then(|run| run.reordered) {
            let has_later_completion = Expr::any(earlier_steps().filter_map(|step| step.launched).map(has));
            actions.add_cutoff(self.independent.has_independent_compensation, Cutoff {
                condition: Expr::all([has(reordered), has(tokens), has_later_completion]),
                cause: format!(
                    "{} has completed after an activity that follows it, and the order of their compensations is not \
                     modelled",
                    self.graph.introduce(activity)
                ),
                element: self.graph[activity].id.clone(),
            });
        }
        let pending = earlier_steps().flat_map(|step| step.activations.iter().map(|it| it.active).chain(step.launched));
        Move::when(pending.map(lacks))
    }
}
