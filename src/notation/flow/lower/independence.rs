//! Finds the instances, handler runs and compensations that share nothing with each other or with the rest.
//!
//! A run is independent if it exchanges no modelled message or signal and joins no other flow. It then affects its
//! surroundings only by keeping its scope alive, by completing, by a throw that ends all runs of its kind,
//! or by an escalation that starts an independent handler run.

use rustc_hash::FxHashSet;

use super::Game;
use super::event::Catcher;
use crate::notation::Network;
use crate::notation::flow::places::{RunId, Site};
use crate::notation::flow::{Activity, Escape, Kind, NodeId, Repetition, Throw};

/// The independent parts of a behaviour.
#[derive(Debug, Default)]
pub(super) struct IndependentParts {
    /// The spawners and the non-interrupting handlers whose runs are independent.
    pub handlers: FxHashSet<Site>,
    /// The parallel multi-instance activities whose instances are independent.
    pub multi_instances: FxHashSet<Site>,
    /// Every compensation handler is independent, so one run of it stands for many.
    pub has_independent_compensation: bool,
    /// The sites that act in those runs.
    pub hidden_sites: FxHashSet<Site>,
    /// Some of those runs start runs of `handlers` outside themselves, so the fair runs may differ in any rule.
    pub has_chained_runs: bool,
}

impl Game<'_> {
    pub(super) fn find_independent_parts(&self) -> IndependentParts {
        let mut parts = self.extend_independent_parts(&FxHashSet::default());
        // The least fixed point, in which no handler's independence rests on its own.
        while !parts.handlers.is_empty() {
            let extended = self.extend_independent_parts(&parts.handlers);
            if extended.handlers == parts.handlers && extended.multi_instances == parts.multi_instances {
                break;
            }
            parts = IndependentParts { has_chained_runs: true, ..extended };
        }
        parts
    }

    /// The independent parts, given that the runs of `known_handlers` are independent.
    fn extend_independent_parts(&self, known_handlers: &FxHashSet<Site>) -> IndependentParts {
        let mut parts = IndependentParts::default();
        let mut compensation_sites = FxHashSet::default();
        for site @ (run, node) in self.sites() {
            let this = &self.graph[node];
            if let Some(sites) = self.collect_independent_handler(site, known_handlers) {
                parts.handlers.insert(site);
                parts.hidden_sites.extend(sites);
            }
            if let Some(sites) = self.collect_independent_instances(site, known_handlers) {
                parts.multi_instances.insert(site);
                parts.hidden_sites.extend(sites);
            }
            if this.get_compensated().is_some_and(|activity| self.places.find_completions(run, activity).is_some()) {
                compensation_sites.extend(self.collect_body_sites(site).chain([site]));
            }
        }
        let is_isolated = |&site: &Site| {
            self.is_isolated(site, &compensation_sites, &FxHashSet::default()) && !self.is_signalled(site.1)
        };
        parts.has_independent_compensation = compensation_sites.iter().all(is_isolated);
        if parts.has_independent_compensation {
            parts.hidden_sites.extend(compensation_sites);
        }
        parts
    }

    /// The sites of the runs that `site` starts, if it starts several and they are independent.
    fn collect_independent_handler(
        &self,
        site @ (run, node): Site,
        known_handlers: &FxHashSet<Site>,
    ) -> Option<FxHashSet<Site>> {
        let (graph, this) = (self.graph, &self.graph[node]);
        if !self.shape.crowded.contains(&node) {
            return None;
        }
        if let Kind::Handler { body, interrupting: false } = this.kind {
            let sites = self.collect_body_sites(site).chain([site]).collect();
            let is_trigger = |inner: NodeId| self.places.handler_starts.contains(&inner) && graph[inner].scope == body;
            return (this.boundaries.is_empty() && self.are_independent(&sites, known_handlers, is_trigger))
                .then_some(sites);
        }
        let region = self.shape.handler_regions.get_region(node)?;
        let members = || region.nodes.iter().copied();
        let mut exits = members().flat_map(|member| graph.targets(member)).filter(|it| !region.nodes.contains(it));
        let is_counted = |activity: NodeId| self.places.done.contains_key(&(run, activity));
        let is_compensable = |member: NodeId| {
            let inner_activities = graph[member].body().into_iter().flat_map(|body| &graph[body].compensable);
            is_counted(member) || inner_activities.copied().any(is_counted)
        };
        let interrupts_region =
            |member: NodeId| graph[member].outgoing.iter().any(|flow| self.shape.interrupted.contains_key(flow));
        let is_shared =
            |member: NodeId| is_compensable(member) || interrupts_region(member) || graph[member].storage.is_some();
        if !exits.all(|exit| self.ends_scope(exit)) || members().any(is_shared) {
            return None;
        }
        let inner_sites = members().flat_map(|member| self.collect_body_sites((run, member)));
        let sites = members().map(|member| (run, member)).chain(inner_sites).collect();
        let is_trigger = |member: NodeId| member == node && graph.host(node).is_some();
        self.are_independent(&sites, known_handlers, is_trigger).then_some(sites)
    }

    /// The sites inside the instances of `site`, if those run in parallel and are independent.
    fn collect_independent_instances(
        &self,
        site @ (_, node): Site,
        known_handlers: &FxHashSet<Site>,
    ) -> Option<FxHashSet<Site>> {
        let this = &self.graph[node];
        let Kind::Activity(Activity {
            body: Some(_), repetition: Repetition::Instances { sequential: false, .. }, ..
        }) = this.kind
        else {
            return None;
        };
        let sites = self.collect_body_sites(site).collect();
        (!self.exchanges_messages(node) && self.are_independent(&sites, known_handlers, |_| false)).then_some(sites)
    }

    /// The sites of all runs inside `site`, at any depth.
    fn collect_body_sites(&self, site: Site) -> impl Iterator<Item = Site> + '_ {
        let bodies = self.at(site).activations.iter().flat_map(|activation| &activation.working);
        let runs = bodies.filter_map(|&(_, body)| body).flat_map(|body| self.places.run(body).nested_runs.clone());
        runs.map(RunId)
            .flat_map(|run| self.graph[self.places.run(run).scope].nodes.iter().map(move |&node| (run, node)))
    }

    /// Whether `sites` share nothing. Only a node for which `is_trigger` holds may wait for a modelled signal.
    fn are_independent(
        &self,
        sites: &FxHashSet<Site>,
        known_handlers: &FxHashSet<Site>,
        is_trigger: impl Fn(NodeId) -> bool,
    ) -> bool {
        sites.iter().all(|&site @ (run, node)| {
            let counter = self.graph[node].get_compensated().and_then(|it| self.places.find_completions(run, it));
            let is_inside = |counting_run: RunId| {
                let nodes = &self.graph[self.places.run(counting_run).scope].nodes;
                nodes.iter().all(|&other| sites.contains(&(counting_run, other)))
            };
            self.is_isolated(site, sites, known_handlers)
                && (is_trigger(node) || !self.is_signalled(node))
                && counter.is_none_or(|(counting_run, _)| is_inside(counting_run))
        })
    }

    /// Whether the node at `site` sends and receives nothing, and its throws stay within `sites`, end them all, or
    /// start a run of one of `known_handlers`.
    fn is_isolated(&self, (run, node): Site, sites: &FxHashSet<Site>, known_handlers: &FxHashSet<Site>) -> bool {
        let is_harmless = |catcher: &Catcher| match *catcher {
            Catcher::Boundary { site, .. } => {
                sites.contains(&site)
                    || known_handlers.contains(&site)
                    || matches!(self.graph[site.1].kind, Kind::Boundary { interrupting: true, .. })
            }
            Catcher::Start { site: (run, _), handler } => {
                sites.contains(&(run, handler))
                    || known_handlers.contains(&(run, handler))
                    || self.interrupts_scope(handler)
            }
            Catcher::Waiter(_) => false,
        };
        let is_contained = |throw: &Throw| match throw {
            Throw::Signal(key) => !self.listeners.contains_key(key.as_str()),
            Throw::Escape(..) => self.nearest_catchers(run, throw).iter().all(is_harmless),
            Throw::Terminate => true,
        };
        !self.exchanges_messages(node) && self.graph[node].throws.iter().all(is_contained)
    }

    fn is_signalled(&self, node: NodeId) -> bool {
        self.signalled.contains(&node)
    }

    /// An exchange receives its own messages, so it meets others only in a shared queue.
    fn exchanges_messages(&self, node: NodeId) -> bool {
        let this = &self.graph[node];
        let has_queues = !matches!(self.options.network, Network::Bag | Network::Rendezvous);
        !this.sends.is_empty()
            || this.receives().next().is_some()
            || (has_queues && matches!(this.kind, Kind::Exchange(_)))
    }

    /// Whether the first token at `node` ends the run of its scope.
    fn ends_scope(&self, node: NodeId) -> bool {
        let is_fatal =
            |throw: &Throw| matches!(throw, Throw::Terminate | Throw::Escape(Escape::Error | Escape::Cancel, _));
        self.graph[node].kind == Kind::End && self.graph[node].throws.iter().any(is_fatal)
    }
}
