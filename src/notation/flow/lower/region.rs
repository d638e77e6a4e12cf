//! Interruptible regions, and tokens that are kept in buffers and stores.

use super::Game;
use super::moves::{Move, has};
use crate::model::{Expr, Statement, VarId};
use crate::notation::flow::places::{Role, RunId, Site};
use crate::notation::flow::{FlowId, Joining, Region, Splitting, Storage};

impl Game<'_> {
    fn is_store(&self, variable: VarId) -> bool {
        matches!(self.get_role(variable), Role::Kept(node) if self.graph[node].storage == Some(Storage::Store))
    }

    /// Takes a token from `variable`, or a copy if that is a store.
    pub(super) fn take(&self, variable: VarId) -> Move {
        if self.is_store(variable) { Move::when([has(variable)]) } else { Move::take(variable) }
    }

    /// Adds the completion quantity of its source to `flow`.
    pub(super) fn add_tokens(&self, run: RunId, flow: FlowId) -> Statement {
        self.flow(run, flow).increase(i32::from(self.graph[self.graph[flow].source].completion_quantity))
    }

    /// Puts a token on `flow`, after ending what that interrupts.
    pub(super) fn give(&self, run: RunId, flow: FlowId) -> Move {
        let variable = self.flow(run, flow);
        let token = if self.is_store(variable) { variable.set(1) } else { self.add_tokens(run, flow) };
        let interrupted = self.shape.interrupted.get(&flow).map(|&region| &self.graph.regions[region]);
        Move::doing(interrupted.into_iter().flat_map(|region| self.clear(run, region))).then([token])
    }

    /// The variables of `region`, apart from those inside its running nodes.
    fn held(&self, run: RunId, region: &Region) -> Vec<VarId> {
        let mut held = Vec::new();
        for &node in &region.members {
            let (this, holdings) = (&self.graph[node], self.at((run, node)));
            let inputs = self.inputs((run, node)).into_iter();
            held.extend(inputs.filter(|&input| matches!(self.get_role(input), Role::Flow(_))));
            let raced_for = this.outgoing.first().filter(|_| this.splitting == Splitting::Race);
            held.extend(raced_for.map(|&flow| self.flow(run, flow)));
            held.extend([holdings.launched, holdings.gathered, holdings.caught].into_iter().flatten());
            held.extend(holdings.activations.iter().map(|activation| activation.active));
        }
        held
    }

    fn clear(&self, run: RunId, region: &Region) -> Vec<Statement> {
        let activations = region.members.iter().flat_map(|&node| &self.at((run, node)).activations);
        let inside = activations.flat_map(|activation| self.abort(&activation.span));
        self.held(run, region).into_iter().map(|variable| variable.set(0)).chain(inside).collect()
    }

    /// If the node listens in a region, the condition that the region holds a token.
    pub(super) fn listens(&self, (run, node): Site) -> Option<Expr> {
        let held = self.held(run, &self.graph.regions[*self.shape.listening.get(&node)?]);
        Some(Expr::any(held.into_iter().filter(|&variable| self.get_role(variable).is_token()).map(has)))
    }

    /// The conjuncts which say that kept tokens alone let no node of `run` fire.
    pub(super) fn nothing_to_take(&self, run: RunId) -> impl Iterator<Item = Expr> + '_ {
        self.shape.takers[self.places.run(run).scope.index()].iter().filter_map(move |&node| {
            let (this, inputs) = (&self.graph[node], self.inputs((run, node)));
            let is_kept = |input: &VarId| matches!(self.get_role(*input), Role::Kept(_));
            let has_tokens = match this.joining {
                Joining::Any => Expr::any(inputs.into_iter().filter(is_kept).map(has)),
                _ if inputs.iter().all(is_kept) => Expr::all(inputs.into_iter().map(has)),
                _ => return None,
            };
            let in_flight = |stimulus: Move| stimulus.receives.map_or(true.into(), |it| has(self.places.messages[&it]));
            Some(!has_tokens.and(Expr::any(self.stimuli(node).into_iter().map(in_flight))))
        })
    }
}
