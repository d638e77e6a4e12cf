//! Tasks, subprocesses and exchanges of messages.

use super::moves::{Move, each, has, lacks, product};
use super::{Actions, Game, Phase};
use crate::model::{Cutoff, Expr, VarId};
use crate::notation::Network;
use crate::notation::flow::places::{Activation, Role, RunId, Site};
use crate::notation::flow::{Activity, AdHocCompletion, FlowError, MessageId, NodeId, Ordering};

pub(super) const ENTERS: Phase = Phase { starts: true, ..Phase::aside("starts") };

/// Takes the activation `number`, if it is the first that is free.
pub(super) fn occupy(activations: &[Activation], number: usize) -> Move {
    let earlier = activations[..number].iter().map(|activation| has(activation.active));
    let active = activations[number].active;
    Move::when([lacks(active)].into_iter().chain(earlier)).then([active.set(1)])
}

impl Game<'_> {
    pub(super) fn activity(&self, site: Site, activity: &Activity, actions: &mut Actions) -> Result<(), FlowError> {
        let (graph, node) = (self.graph, site.1);
        let is_due = activity.undoes.map_or_default(|undone| self.order_compensation(site, undone, actions));
        let activations = &self.at(site).activations;
        if activations.is_empty() {
            let work = each(self.arrivals(site), &is_due.and(&Move::sending(&graph[node].sends)));
            let work = each(work, &self.record_completion(site, None));
            return actions.add(site, Phase::WHOLE, product(&work, &self.exits(site)?));
        }
        let (entries, arrivals, exits) = (self.entries(site), self.arrivals(site), self.exits(site)?);
        self.limit_activations(site, Expr::any(entries.iter().map(|entry| Expr::all(entry.guard.clone()))), actions);
        for (number, activation) in activations.iter().enumerate() {
            let enter = is_due.clone().and(&occupy(activations, number));
            let ways_in = WaysIn { plain: each(entries.clone(), &enter), triggered: each(arrivals.clone(), &enter) };
            let stay = Stay { game: self, site, activity, activation, exits: &exits };
            match activation.rounds {
                None => stay.once(ways_in, actions)?,
                Some(rounds) => stay.repeatedly(rounds, ways_in, actions)?,
            }
        }
        Ok(())
    }

    /// Stops the search where the node is `wanted` once more than it has activations.
    pub(super) fn limit_activations(&self, site @ (_, node): Site, wanted: Expr, actions: &mut Actions) {
        if !self.shape.crowded.contains(&node) {
            return;
        }
        let running: Vec<_> = self.at(site).activations.iter().map(|activation| activation.active).collect();
        actions.add_cutoff(self.independent.handlers.contains(&site), self.create_run_cutoff(node, &running, wanted));
    }

    /// The cutoff for states where all of `running` are set and `is_requested` asks for a further run of `node`.
    pub(super) fn create_run_cutoff(&self, node: NodeId, running: &[VarId], is_requested: Expr) -> Cutoff {
        let count = running.len();
        let remedy = if count == usize::from(self.options.token_bound) {
            "raise the limit with --token-bound"
        } else {
            "no more are unfolded at its depth of nesting"
        };
        Cutoff {
            condition: Expr::all(running.iter().rev().copied().map(has).chain([is_requested])),
            cause: format!(
                "{} is started while {count} of its runs are under way; {remedy}",
                self.graph.introduce(node)
            ),
            element: self.graph[node].id.clone(),
        }
    }

    pub(super) fn exchange(&self, site: Site, messages: &[MessageId], actions: &mut Actions) -> Result<(), FlowError> {
        let (graph, legs) = (self.graph, &self.at(site).legs);
        let (name, exits) = (graph.label(site.1), self.exits(site)?);
        let mut ways_in = self.arrivals(site);
        for (number, &message) in messages.iter().enumerate() {
            let (sender, receiver) = (&graph[graph[message].sender].name, &graph[graph[message].receiver].name);
            let what = if graph[message].name.is_empty() { String::new() } else { format!(" {}", graph[message].name) };
            let mut phase = Phase { starts: number == 0, ..Phase::aside("") };
            if self.options.network != Network::Rendezvous {
                let send = Move::sending(&[message]).then([legs[2 * number].increase(1)]);
                actions.add_labelled(site, phase, (&format!("{name} (sends{what})"), sender), each(ways_in, &send))?;
                ways_in = vec![Move::take(legs[2 * number])];
                phase.starts = false;
            }
            let next = legs.get(2 * number + 1).copied();
            let onward = next.map_or_else(|| exits.clone(), |leg| vec![Move::doing([leg.increase(1)])]);
            let receipts = product(&each(ways_in, &Move::receiving(message)), &onward);
            phase.occurs = next.is_none();
            actions.add_labelled(site, phase, (&format!("{name} (receives{what})"), receiver), receipts)?;
            ways_in = next.map(Move::take).into_iter().collect();
        }
        Ok(())
    }
}

/// The ways into an activation, without the activity's trigger and with it.
pub(super) struct WaysIn {
    pub plain: Vec<Move>,
    pub triggered: Vec<Move>,
}

/// One activation of an activity.
pub(super) struct Stay<'a> {
    pub game: &'a Game<'a>,
    pub site: Site,
    pub activity: &'a Activity,
    pub activation: &'a Activation,
    pub exits: &'a [Move],
}

impl Stay<'_> {
    pub(super) fn send(&self) -> Move {
        Move::sending(&self.game.graph[self.site.1].sends)
    }

    pub(super) fn stimuli(&self) -> Vec<Move> {
        self.game.stimuli(self.site.1)
    }

    pub(super) fn begins_by_receiving(&self) -> bool {
        self.game.graph.begins_by_receiving(self.site.1, self.activity)
    }

    pub(super) fn waits_inside(&self) -> bool {
        self.game.graph.waits_inside(self.site.1, self.activity)
    }

    pub(super) fn launch(&self, body: Option<RunId>) -> Move {
        Move::doing(body.into_iter().flat_map(|body| self.game.launch(body)))
    }

    /// The end of a round that began with its trigger.
    pub(super) fn complete(&self, working: VarId, body: Option<RunId>) -> Move {
        let end = Move::when([has(working)]).and(&self.game.record_completion(self.site, body));
        end.and(&body.map_or_default(|body| self.end_body(body))).and(&self.send())
    }

    /// Ends `body` once it has no token, or earlier if it is an ad hoc scope with a completion condition.
    fn end_body(&self, body: RunId) -> Move {
        let (game, run) = (self.game, self.game.places.run(body));
        let running = run.tokens.iter().copied().filter(|&token| matches!(game.get_role(token), Role::Running(_)));
        match game.graph[run.scope].ordering {
            Ordering::AdHoc { completion: AdHocCompletion::Anytime, .. } => Move::doing(game.abort(&run.span)),
            Ordering::AdHoc { completion: AdHocCompletion::WhenIdle, .. } => {
                Move::when(running.map(lacks)).then(game.abort(&run.span))
            }
            _ => Move::when(game.quiet(body)),
        }
    }

    pub(super) fn leave(&self, moves: Vec<Move>) -> Vec<Move> {
        let leave = Move::doing([self.activation.active.set(0)]).then(self.game.release(&self.activation.span));
        product(&each(moves, &leave), self.exits)
    }

    fn once(&self, ways_in: WaysIn, actions: &mut Actions) -> Result<(), FlowError> {
        let (site, active, (working, body)) = (self.site, self.activation.active, self.activation.working[0]);
        let this = &self.game.graph[site.1];
        if !self.begins_by_receiving() {
            let only_sends = this.triggers.is_empty() && !this.sends.is_empty();
            actions.add(site, Phase { occurs: only_sends, ..ENTERS }, each(ways_in.plain, &self.send()))?;
            let end = Move::when([has(active)]).and(&self.game.record_completion(site, None));
            let ends = self.leave(each(self.stimuli(), &end));
            return actions.add(site, Phase { occurs: !only_sends, ..Phase::aside("ends") }, ends);
        }
        if self.waits_inside() {
            actions.add(site, ENTERS, ways_in.plain)?;
            let begin = Move::when([has(active), lacks(working)]).then([working.set(1)]).and(&self.launch(body));
            actions.add(site, Phase::aside("receives"), each(self.stimuli(), &begin))?;
        } else {
            actions.add(site, ENTERS, each(ways_in.triggered, &self.launch(body)))?;
        }
        actions.add(
            site,
            Phase { occurs: true, ..Phase::aside("ends") },
            self.leave(vec![self.complete(working, body)]),
        )
    }
}
