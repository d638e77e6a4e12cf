//! Starting a handler run beside those that are under way.

use super::cutoffs::MAX_STATED_BOUND;
use super::event::Catcher;
use super::moves::{Move, has, lacks};
use super::{Actions, Game};
use crate::model::{Cutoff, Expr, Statement, VarId};
use crate::notation::flow::places::Site;
use crate::notation::flow::{Kind, NodeId, Splitting, Trigger};

impl Game<'_> {
    /// The variables of which some is not zero while a run that `site` has started is under way.
    pub(super) fn list_run_tokens(&self, site @ (run, starter): Site) -> Vec<VarId> {
        let Some(region) = self.shape.handler_regions.get_region(starter) else {
            return self.at(site).activations.iter().map(|activation| activation.active).collect();
        };
        let mut tokens = Vec::new();
        for &node in &region.nodes {
            let holdings = self.at((run, node));
            tokens.extend(self.graph[node].outgoing.iter().map(|&flow| self.flow(run, flow)));
            tokens.extend(holdings.caught.filter(|_| node != starter).into_iter().chain(holdings.gathered));
            tokens.extend(holdings.activations.iter().map(|activation| activation.active).chain(holdings.legs.clone()));
        }
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    }

    /// The part of a step by which the spawner or handler at `site` starts a run. It must precede the run's tokens.
    pub(super) fn start_handler_run(&self, site @ (run, starter): Site) -> Move {
        let mut start = Move::default();
        if self.independent.handlers.contains(&site) {
            start = Move::restrict_abstraction(self.list_run_tokens(site).into_iter().map(lacks));
        }
        start.effect.extend(self.get_firing_counter(site).map(|counter| counter.increase(1)));
        if let (Some(overlap), Some(region)) = (self.at(site).overlap, self.shape.handler_regions.get_region(starter)) {
            let is_busy = Expr::any(self.list_run_tokens(site).into_iter().map(has));
            let is_own = |node: &&_| self.shape.handler_regions.get_spawner(**node) == Some(starter);
            let own_nodes = region.nodes.iter().filter(is_own);
            let mut end_counters: Vec<_> = own_nodes.filter_map(|&node| self.at((run, node)).ended).collect();
            end_counters.sort_unstable();
            start.effect.push(Statement::when(is_busy, [overlap.set(1)]));
            start.effect.extend(end_counters.into_iter().map(|counter| counter.set(0)));
        }
        start
    }

    /// The counter for the firings of `site`, if nothing limits them and its runs are not independent.
    ///
    /// Such runs outgrow every bound. Cutting them off by their total, and not flow by flow, keeps the search small.
    fn get_firing_counter(&self, site @ (run, starter): Site) -> Option<VarId> {
        let graph = self.graph;
        let is_unlimited = |event: NodeId| {
            let is_free = |trigger: &Trigger| match trigger {
                Trigger::Outside(_) => true,
                Trigger::Signal(_) => !self.signalled.contains(&event),
                Trigger::Escape(..) => !self.escaped_to.contains(&event),
                Trigger::Timer { .. } | Trigger::Message(_) => false,
            };
            graph[event].triggers.is_empty() || graph[event].triggers.iter().any(is_free)
        };
        let is_counted = match graph[starter].kind {
            Kind::Handler { body, interrupting } => !interrupting && graph.launched(body).any(is_unlimited),
            Kind::Boundary { interrupting, .. } => !interrupting && is_unlimited(starter),
            _ => graph[starter].is_listener,
        };
        let counter = self.places.run(self.places.run(run).process).firing_count;
        let leaves_tokens = graph[starter].body().is_some() || !graph[starter].outgoing.is_empty();
        counter.filter(|_| is_counted && leaves_tokens && !self.independent.handlers.contains(&site))
    }

    /// Adds the cutoffs for too many runs of `site`, if it is a spawner or a handler.
    pub(super) fn limit_handler_runs(&self, site @ (_, starter): Site, actions: &mut Actions) {
        let graph = self.graph;
        let token_bound = u32::from(self.options.token_bound);
        let create_cutoff = |condition, clause: String| Cutoff {
            condition,
            cause: format!("{} {clause}; raise the limit with --token-bound", graph.introduce(starter)),
            element: graph[starter].id.clone(),
        };
        if let Some(counter) = self.get_firing_counter(site) {
            let is_exceeded = counter.get().above(token_bound as i32);
            let has_fired = Expr::any(self.list_run_tokens(site).into_iter().map(has));
            let clause =
                format!("fires any number of times, and runs with more than {token_bound} firings are not explored");
            actions.add_cutoff(false, create_cutoff(is_exceeded.and(has_fired), clause));
        } else if let Some(region) = self.shape.handler_regions.get_region(starter)
            && self.independent.handlers.contains(&site)
            && region.nodes.iter().all(|&node| node == starter || !graph.is_spawner(node))
        {
            let forks = region.nodes.iter().map(|&node| &graph[node]).filter(|node| node.splitting == Splitting::All);
            let tokens_per_run = 1 + forks.map(|fork| fork.outgoing.len().saturating_sub(1)).sum::<usize>();
            let run_bound = token_bound.max(graph[starter].get_timer_limit().unwrap_or(0).min(MAX_STATED_BOUND));
            let tokens = self.list_run_tokens(site).into_iter();
            let token_limit = i32::try_from(tokens_per_run * run_bound as usize).unwrap_or(i32::MAX);
            let condition = Expr::sum(tokens.map(VarId::get)).above(token_limit);
            actions.add_cutoff(true, create_cutoff(condition, format!("has more than {run_bound} runs under way")));
        }
    }

    /// The statement by which the abstraction drops a throw to `catcher` if an independent run is already under way.
    pub(super) fn drop_surplus_throw(&self, catcher: Catcher) -> Option<Statement> {
        let starter = match catcher {
            Catcher::Boundary { site, .. } => site,
            Catcher::Start { site: (run, _), handler } => (run, handler),
            Catcher::Waiter(_) => return None,
        };
        let caught = self.at(catcher.site()).caught.filter(|_| self.independent.handlers.contains(&starter))?;
        let is_busy = Expr::any(self.list_run_tokens(starter).into_iter().map(has));
        Some(caught.set(is_busy.select(0, has(caught))))
    }
}
