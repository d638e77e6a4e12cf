//! Throwing and catching: boundary events, handlers, signals and escapes.
//!
//! A throw interrupts at once and leaves a token at the catcher, which then fires in a step of its own.

use super::activity::occupy;
use super::moves::{Move, each, has, lacks, product};
use super::{Actions, Game, Phase};
use crate::model::{Expr, Statement, VarId};
use crate::notation::Network;
use crate::notation::flow::places::{Role, RunId, Site};
use crate::notation::flow::wording::sentence;
use crate::notation::flow::{Escape, FlowError, Kind, Launch, NodeId, Ordering, ScopeId, Throw, Trigger};

/// An event that waits for a throw.
#[derive(Clone, Copy, Debug)]
pub(super) enum Catcher {
    /// One that a token reaches.
    Waiter(Site),
    /// A boundary event, on one activation of its host.
    Boundary { site: Site, host: NodeId, activation: usize },
    /// A start of a handler, in the run that holds the handler.
    Start { site: Site, handler: NodeId },
}

impl Catcher {
    pub(super) fn site(self) -> Site {
        let (Self::Waiter(site) | Self::Boundary { site, .. } | Self::Start { site, .. }) = self;
        site
    }
}

impl Game<'_> {
    /// Works out which catchers the model's own throws reach.
    pub(super) fn find_catchers(&mut self, warnings: &mut Vec<String>) {
        let graph = self.graph;
        for site @ (_, node) in self.sites() {
            for catcher in self.catchers_at(site) {
                let event = catcher.site().1;
                for trigger in graph[event].triggers.iter().filter(|_| self.signalled.contains(&event)) {
                    if let Trigger::Signal(key) = trigger {
                        self.listeners.entry(key).or_default().push(catcher);
                    }
                }
            }
            for throw in &graph[node].throws {
                let Throw::Escape(kind, _) = throw else { continue };
                let catchers = self.nearest_catchers(site.0, throw);
                self.escaped_to.extend(catchers.iter().map(|catcher| catcher.site().1));
                if catchers.is_empty() && *kind == Escape::Error && self.is_inside_activity(site.0) {
                    self.uncaught_errors.insert(site);
                }
                let outcome = match kind {
                    Escape::Error => graph.dialect.says("ends the process", "ends the activity"),
                    Escape::Cancel => "only ends its scope",
                    Escape::Escalation => continue,
                };
                if catchers.is_empty() {
                    warnings.push(sentence(format!("nothing catches {}, so it {outcome}", graph.introduce(node))));
                }
            }
        }
    }

    /// Whether a subprocess or a call lies between `run` and its process. An event subprocess is part of its scope.
    fn is_inside_activity(&self, run: RunId) -> bool {
        let inner_runs = self.places.outwards(run).take_while(|&inner| inner != self.places.run(run).process);
        let mut owners = inner_runs.filter_map(|inner| self.places.run(inner).owner);
        owners.any(|owner| self.graph[owner.site.1].is_work() && !self.graph[owner.site.1].auxiliary)
    }

    fn catchers_at(&self, site @ (run, node): Site) -> Vec<Catcher> {
        match self.graph[node].kind {
            Kind::Boundary { host, .. } => {
                let activations = 0..self.at((run, host)).activations.len();
                activations.map(|activation| Catcher::Boundary { site, host, activation }).collect()
            }
            Kind::Handler { body, .. } => {
                self.graph.launched(body).map(|start| Catcher::Start { site: (run, start), handler: node }).collect()
            }
            _ => vec![Catcher::Waiter(site)],
        }
    }

    /// The catchers of an escape from `run`: in the nearest place that has any, those that name its code if some do.
    pub(super) fn nearest_catchers(&self, run: RunId, throw: &Throw) -> Vec<Catcher> {
        let graph = self.graph;
        let is_cancel = matches!(throw, Throw::Escape(Escape::Cancel, _));
        let mut left_handler = None;
        for run in self.places.outwards(run) {
            let (scope, owner) = (self.places.run(run).scope, self.places.run(run).owner);
            // What a handler throws passes the handlers beside it, except that a cancellation still compensates.
            let can_catch = |handler: &&NodeId| left_handler.is_none_or(|left| is_cancel && left != **handler);
            let handlers = self.shape.handlers[scope.index()].iter().filter(can_catch);
            let inside: Vec<_> = handlers.flat_map(|&handler| self.catchers_at((run, handler))).collect();
            let around = owner.iter().flat_map(|owner| {
                let ((outer, host), activation) = (owner.site, owner.activation);
                graph[host].boundaries.iter().map(move |&event| Catcher::Boundary {
                    site: (outer, event),
                    host,
                    activation,
                })
            });
            for candidates in [inside, around.collect()] {
                for needs_code in [true, false] {
                    let fits = |trigger: &Trigger| {
                        trigger.hears(throw) && (!needs_code || matches!(trigger, Trigger::Escape(_, Some(_))))
                    };
                    let hears = |catcher: &Catcher| graph[catcher.site().1].triggers.iter().any(fits);
                    let found: Vec<_> = candidates.iter().copied().filter(hears).collect();
                    if !found.is_empty() {
                        return found;
                    }
                }
            }
            left_handler = owner.map(|owner| owner.site.1).filter(|&it| matches!(graph[it].kind, Kind::Handler { .. }));
            if is_cancel && left_handler.is_none() {
                break;
            }
        }
        Vec::new()
    }

    /// What the catcher ends when it fires.
    fn interruption(&self, catcher: Catcher) -> Vec<Statement> {
        match catcher {
            Catcher::Boundary { site: (run, event), host, activation }
                if matches!(self.graph[event].kind, Kind::Boundary { interrupting: true, .. }) =>
            {
                self.abort(&self.at((run, host)).activations[activation].span)
            }
            Catcher::Start { site: (run, _), handler } if self.interrupts_scope(handler) => self.abort_run(run),
            _ => Vec::new(),
        }
    }

    /// The conjuncts which say that the catcher is on watch. A run that holds `thrower` is known to be alive.
    fn on_watch(&self, catcher: Catcher, thrower: Option<RunId>) -> Vec<Expr> {
        let is_alive_without = |run: RunId, ignored: &[VarId]| {
            let this_run = self.places.run(run);
            match (self.graph[this_run.scope].ordering, this_run.owner) {
                _ if thrower.is_some_and(|thrower| self.places.outwards(thrower).any(|it| it == run)) => true.into(),
                (Ordering::AdHoc { .. }, Some(owner)) => has(owner.running),
                _ => Expr::any(this_run.tokens.iter().copied().filter(|token| !ignored.contains(token)).map(has)),
            }
        };
        let alive = |run: RunId| is_alive_without(run, &[]);
        match catcher {
            Catcher::Waiter(_) => Vec::new(),
            Catcher::Boundary { site: (run, _), host, activation } => {
                let activation = &self.at((run, host)).activations[activation];
                // A subprocess whose last token is gone has completed, though its own step has yet to say so.
                let unfinished = match activation.working[0] {
                    (working, Some(body)) if activation.rounds.is_none() => {
                        Some(if working == activation.active { alive(body) } else { lacks(working).or(alive(body)) })
                    }
                    _ => None,
                };
                [has(activation.active)].into_iter().chain(unfinished).collect()
            }
            Catcher::Start { site: (run, _), handler } => {
                let list_tokens = |interrupting: bool| -> Vec<VarId> {
                    let handlers = self.shape.handlers[self.places.run(run).scope.index()].iter().copied();
                    let chosen = handlers.filter(|&other| self.interrupts_scope(other) == interrupting);
                    chosen.flat_map(|other| self.list_handler_tokens((run, other))).collect()
                };
                // The auxiliary handler that compensates a cancelled transaction also interrupts other handlers.
                let taken_over = match self.graph[handler].auxiliary {
                    true => self.list_handler_tokens((run, handler)),
                    false => list_tokens(true),
                };
                // A scope in which only handlers still run is completing, and starts no further one (13.5.4).
                let ignored = if self.interrupts_scope(handler) { Vec::new() } else { list_tokens(false) };
                taken_over.into_iter().map(lacks).chain([is_alive_without(run, &ignored)]).collect()
            }
        }
    }

    /// The variables that say that the handler at `site` is triggered or running.
    fn list_handler_tokens(&self, site: Site) -> Vec<VarId> {
        let triggered = self.catchers_at(site).into_iter().filter_map(|start| self.at(start.site()).caught);
        triggered.chain(self.at(site).activations.iter().map(|activation| activation.active)).collect()
    }

    /// Triggers the catcher if it is on watch.
    fn deliver(&self, catcher: Catcher, thrower: RunId) -> Move {
        let caught = self.at(catcher.site()).caught.map(|caught| caught.increase(1));
        let is_on_watch = Expr::all(self.on_watch(catcher, Some(thrower)));
        Move {
            effect: vec![Statement::when(is_on_watch, self.interruption(catcher).into_iter().chain(caught))],
            abstract_effect: self.drop_surplus_throw(catcher).into_iter().collect(),
            ..Move::default()
        }
    }

    fn listeners_to(&self, node: NodeId) -> impl Iterator<Item = Catcher> + '_ {
        let listeners = self.graph[node].throws.iter().filter_map(|throw| match throw {
            Throw::Signal(key) => self.listeners.get(key.as_str()),
            _ => None,
        });
        listeners.flatten().copied()
    }

    /// Triggers the tokens that wait for the node's signals, and queues a start for the processes that do.
    pub(super) fn wake_waiters(&self, node: NodeId) -> Vec<Statement> {
        let mut effect = Vec::new();
        for catcher in self.listeners_to(node) {
            let (Catcher::Waiter(site @ (run, event)), Some(caught)) = (catcher, self.at(catcher.site()).caught) else {
                continue;
            };
            if matches!(self.get_role(caught), Role::Queued(_)) {
                effect.push(caught.increase(1));
                continue;
            }
            let ready = self.places.run(run).ready.filter(|_| self.graph[event].launch == Launch::Alternative);
            for waiting in self.doorsteps(site).into_iter().chain(ready) {
                effect.extend([caught.set(caught.get() + waiting), waiting.set(0)]);
            }
        }
        effect
    }

    /// The ways in which the node's throws can take effect, once its own tokens are out.
    pub(super) fn throws(&self, (run, node): Site) -> Vec<Move> {
        let watchers = self.listeners_to(node).filter(|catcher| !matches!(catcher, Catcher::Waiter(_)));
        let mut ways = vec![watchers.fold(Move::default(), |all, catcher| all.and(&self.deliver(catcher, run)))];
        let end = |run: RunId| vec![Move::doing(self.abort_run(run))];
        // A termination comes first, so that it cannot take away the token of a handler.
        if self.graph[node].throws.contains(&Throw::Terminate) {
            ways = product(&end(run), &ways);
        }
        let escapes = self.graph[node].throws.iter().filter(|throw| matches!(throw, Throw::Escape(..)));
        for throw in escapes {
            let catchers = self.nearest_catchers(run, throw);
            let outcomes = match throw {
                Throw::Escape(Escape::Error, _) if catchers.is_empty() => end(self.places.run(run).process),
                Throw::Escape(Escape::Cancel, _) if catchers.is_empty() => end(run),
                _ if catchers.is_empty() => continue,
                _ => catchers.into_iter().map(|catcher| self.deliver(catcher, run)).collect(),
            };
            ways = product(&ways, &outcomes);
        }
        ways
    }

    /// The ways in which a catcher on watch fires by itself or on a message.
    fn firings(&self, catcher: Catcher, fired: Option<VarId>) -> Vec<Move> {
        let event = catcher.site().1;
        let expiry = fired
            .zip(self.graph[event].get_timer_limit())
            .map_or_default(|(fired, limit)| Move::when([fired.get().below(limit as i32)]).then([fired.increase(1)]));
        let stimuli = self.list_stimuli(event, &expiry);
        each(stimuli, &Move::when(self.on_watch(catcher, None)).then(self.interruption(catcher)))
    }

    pub(super) fn boundary(
        &self,
        site @ (run, event): Site,
        host: NodeId,
        actions: &mut Actions,
    ) -> Result<(), FlowError> {
        let mut firings: Vec<_> = self.at(site).caught.map(Move::take).into_iter().collect();
        let position = self.graph[host].boundaries.iter().position(|&other| other == event);
        for (activation, of_host) in self.at((run, host)).activations.iter().enumerate() {
            let fired = position.and_then(|position| of_host.fired[position]);
            firings.extend(self.firings(Catcher::Boundary { site, host, activation }, fired));
        }
        actions.add(site, Phase::WHOLE, product(&each(firings, &self.start_handler_run(site)), &self.departures(site)?))
    }

    pub(super) fn handler(
        &self,
        site @ (run, handler): Site,
        body: ScopeId,
        interrupting: bool,
        actions: &mut Actions,
    ) -> Result<(), FlowError> {
        let (activations, exits) = (&self.at(site).activations, self.exits(site)?);
        let mut wanted = Vec::new();
        for start in self.graph.launched(body) {
            let holdings = self.at((run, start));
            let mut firings = self.firings(Catcher::Start { site: (run, start), handler }, holdings.fired);
            firings.extend(holdings.caught.map(Move::take));
            wanted.extend(firings.iter().map(|firing| {
                let in_flight = firing.receives.filter(|_| self.options.network != Network::Rendezvous);
                Expr::all(
                    firing.guard.iter().cloned().chain(in_flight.map(|message| has(self.places.messages[&message]))),
                )
            }));
            for (number, activation) in activations.iter().enumerate() {
                let Some(inner) = activation.working[0].1 else { continue };
                let occupy =
                    if interrupting { Move::doing([activation.active.set(1)]) } else { occupy(activations, number) };
                let occupy = occupy.and(&self.start_handler_run(site));
                let starts = product(&each(firings.clone(), &occupy), &self.departures((inner, start))?);
                actions.add((inner, start), Phase::WHOLE, starts)?;
            }
        }
        self.limit_activations(site, Expr::any(wanted), actions);
        for activation in activations {
            let quiet = activation.working[0].1.into_iter().flat_map(|inner| self.quiet(inner));
            let end = Move::take(activation.active)
                .and(&Move::when(quiet))
                .then(self.release(&activation.span))
                .and(&Move::sending(&self.graph[handler].sends));
            actions.add(site, Phase { occurs: true, ..Phase::aside("ends") }, product(&[end], &exits))?;
        }
        Ok(())
    }
}
