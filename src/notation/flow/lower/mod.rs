//! The token game as guarded rules.

mod abstraction;
mod activity;
mod claims;
mod compensation;
mod cutoffs;
mod event;
mod inclusive;
mod independence;
mod moves;
mod network;
mod region;
mod repetition;
mod routing;
mod spawning;

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::independence::IndependentParts;
use self::moves::{Move, lacks};
use super::narrator::{Deed, Storyteller};
use super::places::{Allocator, Holdings, Place, Places, Role, RunId, Site};
use super::shape::Shape;
use super::{Behaviour, FlowError, Graph, Kind, Launch, NodeId, StartContext, Trigger};
use crate::model::outline::{Form, REALIZABLE};
use crate::model::{Claim, ClaimKind, Cutoff, Expr, Fairness, Model, ModelBuilder, Statement, VarId};
use crate::notation::ReadOptions;
use crate::notation::behaviours::text_terms;

/// The most conjuncts and statements in all rules together.
const MAX_SIZE: usize = 4_000_000;

/// The model of one behaviour.
pub(super) fn model(
    graph: &Arc<Graph>,
    shape: &Shape,
    behaviour: &Behaviour,
    options: &ReadOptions,
    warnings: &mut Vec<String>,
) -> Result<Model, FlowError> {
    let mut builder = ModelBuilder::new(&behaviour.name);
    let signalled = graph.signalled(&behaviour.processes);
    let token_bound = options.token_bound.into();
    let allocator = Allocator {
        graph,
        shape,
        signalled: &signalled,
        token_bound,
        builder: &mut builder,
        places: Places::default(),
        text: 0,
    };
    let places = allocator.allocate(&behaviour.processes)?;

    let mut game = Game {
        graph,
        shape,
        options,
        places: &places,
        signalled,
        escaped_to: FxHashSet::default(),
        listeners: FxHashMap::default(),
        uncaught_errors: FxHashSet::default(),
        independent: IndependentParts::default(),
        looks: Cell::new(0),
    };
    game.find_catchers(warnings);
    game.independent = game.find_independent_parts();
    let mut actions = Actions { graph, list: Vec::new(), cutoffs: Vec::new(), exact_cutoffs: Vec::new(), size: 0 };
    for site in game.sites() {
        game.node(site, &mut actions)?;
        if game.is_tangled() {
            return Err(FlowError::TooTangled(graph.introduce(site.1)));
        }
    }
    let exact_cutoffs = std::mem::take(&mut actions.exact_cutoffs);
    let wiring = network::wire(&game, actions, &mut builder)?;
    cutoffs::declare(&game, &mut builder);
    let uncaught_errors = claims::list_uncaught_errors(&game, &wiring, builder.rules_mut());
    claims::declare(&game, behaviour, &wiring, &uncaught_errors, &mut builder);
    builder.default_fairness(Fairness::Strong);
    let outline = super::outline::of(graph, behaviour, options, &wiring.deeds, |graph, behaviour, options| {
        let shape = Shape::of(&graph);
        model(&Arc::new(graph), &shape, behaviour, options, &mut Vec::new()).ok()
    });
    if outline.form == Form::Choreography {
        builder.claim(Claim { name: REALIZABLE.into(), by_default: false, kind: ClaimKind::Realizable });
    }
    builder.outline(outline);
    let hidden_rules = abstraction::find_hidden_rules(&game, &wiring);
    let network::Wiring { deeds, queues, abstract_patches, .. } = wiring;
    let network = options.network;
    builder.narrator(Storyteller { graph: graph.clone(), places, deeds, queues, network, uncaught_errors });
    Ok(abstraction::build_model(builder, abstract_patches, hidden_rules, exact_cutoffs)?)
}

/// All that the rules of a node depend on.
struct Game<'a> {
    graph: &'a Graph,
    shape: &'a Shape,
    options: &'a ReadOptions,
    places: &'a Places,
    /// The catchers that wait for a modelled signal.
    signalled: FxHashSet<NodeId>,
    /// The catchers that wait for a modelled escape.
    escaped_to: FxHashSet<NodeId>,
    /// The sites of the signalled catchers, by the signal's key.
    listeners: FxHashMap<&'a str, Vec<event::Catcher>>,
    /// The throwers of errors that leave a subprocess or a call and then end the process.
    uncaught_errors: FxHashSet<Site>,
    /// The parts whose runs the abstraction does not enumerate together.
    independent: IndependentParts,
    /// How often inclusive joins have looked at a node before them.
    looks: Cell<usize>,
}

/// What a step means for its node.
#[derive(Clone, Copy, Debug, Default)]
struct Phase {
    /// What the label adds to the node's name.
    remark: &'static str,
    /// The node starts, so it is not dead.
    starts: bool,
    /// The node has just occurred, for properties.
    occurs: bool,
    /// The node is entered with no instances.
    is_empty: bool,
}

impl Phase {
    /// The only step of a node.
    const WHOLE: Self = Self { remark: "", starts: true, occurs: true, is_empty: false };

    /// A step at which the node neither starts nor occurs.
    const fn aside(remark: &'static str) -> Self {
        Self { remark, starts: false, occurs: false, is_empty: false }
    }
}

/// A whole step of one node.
struct Action {
    label: String,
    actor: String,
    deed: Deed,
    body: Move,
}

/// The steps of all nodes, and the states in which they run out of room.
struct Actions<'a> {
    graph: &'a Graph,
    list: Vec<Action>,
    cutoffs: Vec<Cutoff>,
    /// The cutoffs of steps that the abstraction does not take.
    exact_cutoffs: Vec<Cutoff>,
    size: usize,
}

impl Actions<'_> {
    fn add(&mut self, site: Site, phase: Phase, moves: Vec<Move>) -> Result<(), FlowError> {
        let (name, actor) = (self.graph.label(site.1), &self.graph[site.1].actor);
        let label = if phase.remark.is_empty() { name } else { format!("{name} ({})", phase.remark) };
        self.add_labelled(site, phase, (&label, actor), moves)
    }

    fn add_labelled(
        &mut self,
        site: Site,
        phase: Phase,
        (label, actor): (&str, &str),
        moves: Vec<Move>,
    ) -> Result<(), FlowError> {
        if let Some(reason) = &self.graph[site.1].unsupported {
            self.cutoffs.push(Cutoff {
                condition: Expr::any(moves.iter().map(|body| Expr::all(body.guard.clone()))),
                cause: format!("{} {reason}", self.graph.introduce(site.1)),
                element: self.graph[site.1].id.clone(),
            });
        }
        for body in moves {
            self.size += text_terms(label) + text_terms(actor) + text_terms(&self.graph[site.1].id);
            self.charge(site.1, &body)?;
            let label = body.answer.as_ref().map_or_else(|| label.into(), |answer| format!("{label} -> {answer}"));
            let Phase { starts, occurs, is_empty, .. } = phase;
            let deed = Deed { site, starts, occurs, is_empty, received: body.receives };
            self.list.push(Action { label, actor: actor.into(), deed, body });
        }
        Ok(())
    }

    /// Adds `cutoff`, to the model alone if `is_exact_only` and else to its abstraction too.
    fn add_cutoff(&mut self, is_exact_only: bool, cutoff: Cutoff) {
        if is_exact_only { &mut self.exact_cutoffs } else { &mut self.cutoffs }.push(cutoff);
    }

    fn charge(&mut self, node: NodeId, body: &Move) -> Result<(), FlowError> {
        self.size += 1 + body.assumptions.iter().chain(&body.answer).map(|text| text_terms(text)).sum::<usize>();
        body.guard.iter().chain(&body.abstract_guard).for_each(|conjunct| conjunct.visit(&mut |_| self.size += 1));
        body.effect.iter().chain(&body.abstract_effect).for_each(|statement| statement.visit(&mut |_| self.size += 1));
        if self.size > MAX_SIZE { Err(FlowError::TooLarge(self.graph.introduce(node))) } else { Ok(()) }
    }
}

impl Game<'_> {
    /// Every node of every run.
    fn sites(&self) -> Vec<Site> {
        self.places.run_ids().flat_map(|run| self.list_sites(run)).collect()
    }

    /// The nodes that can act in `run`. The starts of a handler are left to the handler.
    fn list_sites(&self, run: RunId) -> impl Iterator<Item = Site> + '_ {
        let owner = self.places.run(run).owner;
        let in_handler = owner.is_some_and(|owner| matches!(self.graph[owner.site.1].kind, Kind::Handler { .. }));
        let excluded_context = if owner.is_some() { StartContext::Standalone } else { StartContext::Called };
        let can_act = move |node: &NodeId| {
            let this = &self.graph[*node];
            this.start_context != excluded_context && (!in_handler || this.launch == Launch::No)
        };
        let nodes = self.shape.orders[self.places.run(run).scope.index()].iter().copied();
        nodes.filter(can_act).map(move |node| (run, node))
    }

    fn get_role(&self, variable: VarId) -> Role {
        self.places.all[variable.index()].role
    }

    fn at(&self, site: Site) -> &Holdings {
        &self.places.sites[&site]
    }

    fn node(&self, site: Site, actions: &mut Actions) -> Result<(), FlowError> {
        self.gather(site, actions)?;
        self.limit_handler_runs(site, actions);
        match &self.graph[site.1].kind {
            Kind::Passage | Kind::End => {
                actions.add(site, Phase::WHOLE, moves::product(&self.arrivals(site), &self.departures(site)?))
            }
            Kind::Activity(activity) => self.activity(site, activity, actions),
            Kind::Exchange(messages) => self.exchange(site, messages, actions),
            &Kind::Boundary { host, .. } => self.boundary(site, host, actions),
            &Kind::Handler { body, interrupting } => self.handler(site, body, interrupting, actions),
        }
    }

    /// The ways in which the node's wait can end by itself or by a message.
    fn stimuli(&self, node: NodeId) -> Vec<Move> {
        self.list_stimuli(node, &Move::default())
    }

    /// Like [`Self::stimuli`], where each expiry of a limited timer also takes the move `expiry`.
    fn list_stimuli(&self, node: NodeId, expiry: &Move) -> Vec<Move> {
        let unprompted =
            || Move::assuming(format!("{} is triggered from outside the model", self.graph.introduce(node)));
        let stimulus = |trigger: &Trigger| match trigger {
            Trigger::Outside(assumption) => Some(Move::assuming(assumption.clone())),
            Trigger::Timer { assumption, .. } => Some(Move::assuming(assumption.clone()).and(expiry)),
            Trigger::Message(message) => Some(Move::receiving(*message)),
            Trigger::Signal(_) => (!self.signalled.contains(&node)).then(unprompted),
            Trigger::Escape(..) => (!self.escaped_to.contains(&node)).then(unprompted),
        };
        match self.graph[node].triggers.as_slice() {
            [] => vec![Move::default()],
            triggers => triggers.iter().filter_map(stimulus).collect(),
        }
    }

    /// The conjuncts which say that `run` has no token.
    fn quiet(&self, run: RunId) -> impl Iterator<Item = Expr> + '_ {
        self.places.run(run).tokens.iter().copied().map(lacks).chain(self.nothing_to_take(run))
    }

    fn zero(&self, span: &Range<usize>, which: impl Fn(Role) -> bool) -> Vec<Statement> {
        let chosen = self.places.all[span.clone()].iter().filter(|place| which(place.role));
        chosen.map(|place| place.variable.set(0)).collect()
    }

    /// Ends everything in `span` at once. Messages and queued signals remain.
    fn abort(&self, span: &Range<usize>) -> Vec<Statement> {
        self.zero(span, |role| !matches!(role, Role::Message(_) | Role::Queued(_)))
    }

    /// Ends everything in `run` at once. What has completed in it can still be compensated.
    fn abort_run(&self, run: RunId) -> Vec<Statement> {
        let remains = |place: &Place| {
            matches!(place.role, Role::Message(_) | Role::Queued(_))
                || (place.run == run && place.role.is_completion_record())
        };
        let places = self.places.all[self.places.run(run).span.clone()].iter();
        places.filter(|place| !remains(place)).map(|place| place.variable.set(0)).collect()
    }

    /// Forgets what `span`, which has no token left, has counted.
    fn release(&self, span: &Range<usize>) -> Vec<Statement> {
        self.zero(span, |role| {
            matches!(role, Role::Progress | Role::Ended(_) | Role::Kept(_)) || role.is_completion_record()
        })
    }

    /// Forgets all about an instance of a process that is over.
    fn forget(&self, process: RunId) -> Vec<Statement> {
        let own = |place: &&Place| {
            let is_counter = matches!(place.role, Role::Progress | Role::Ended(_)) || place.role.is_completion_record();
            is_counter && place.run == process
        };
        self.places.all[self.places.run(process).span.clone()]
            .iter()
            .filter(own)
            .map(|place| place.variable.set(0))
            .collect()
    }
}
