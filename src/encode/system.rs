//! What an engine searches: a model, the probes evaluated in its states, and perhaps a synchronized automaton.

use crate::model::{Automaton, BuildError, Expr, Model, Rule, Statement, Step, VarId};

/// An expression that is evaluated in every expanded state.
#[derive(Clone, Debug)]
pub enum Probe {
    /// Asks whether the expression is true in some state.
    Condition(Expr),
    /// Asks for the expression's highest value.
    Maximum(Expr),
}

impl Probe {
    /// The expression that is evaluated.
    pub fn expr(&self) -> &Expr {
        let (Self::Condition(expr) | Self::Maximum(expr)) = self;
        expr
    }
}

/// An automaton that takes one edge with each step of the model.
#[derive(Clone, Debug)]
pub struct Observer {
    /// The automaton.
    pub automaton: Automaton,
    /// The variable that holds its state. It is the model's last.
    pub variable: VarId,
    /// The stuttering step of a state with no other, so that every run is infinite.
    pub idle: Rule,
}

/// A model prepared for a search.
#[derive(Clone, Debug)]
pub struct System {
    model: Model,
    steps: Vec<Step>,
    observer: Option<Observer>,
    persistent_sets: Vec<Vec<usize>>,
    /// Probes are identified by their index here.
    pub probes: Vec<Probe>,
}

impl System {
    /// The model by itself.
    pub fn new(model: Model, probes: Vec<Probe>) -> Self {
        Self { steps: model.steps().collect(), model, observer: None, persistent_sets: Vec::new(), probes }
    }

    /// The product of `model` and `automaton`. Where the model has no step, it idles with the effect `idle`.
    pub fn product(model: &Model, automaton: Automaton, idle: Vec<Statement>) -> Result<Self, BuildError> {
        let mut builder = model.extend();
        let variable = builder.variable("the property's automaton", 0..=automaton.states.max(1) as i32 - 1, 0);
        let observer = Observer { automaton, variable, idle: Rule::new("").then(idle) };
        Ok(Self { observer: Some(observer), ..Self::new(builder.build()?, Vec::new()) })
    }

    /// The model, with the automaton's variable if there is one.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The model's steps. Engines identify a step by its index here, and the idle step by the number of steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Reduces the search. `sets` are disjoint sets of indices in [`System::steps`]. Where some set has an
    /// enabled step, only the enabled steps of the first such set are taken.
    pub fn set_persistent_sets(&mut self, sets: Vec<Vec<usize>>) {
        self.persistent_sets = sets;
    }

    /// See [`System::set_persistent_sets`].
    pub fn persistent_sets(&self) -> &[Vec<usize>] {
        &self.persistent_sets
    }

    /// The automaton, in a product.
    pub fn observer(&self) -> Option<&Observer> {
        self.observer.as_ref()
    }

    /// True in the states that are not expanded.
    pub fn cutoff(&self) -> Expr {
        Expr::any(self.model.cutoffs().iter().map(|cutoff| cutoff.condition.clone()))
    }

    /// Every rule that can change a state.
    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.model.rules().iter().chain(self.observer.iter().map(|observer| &observer.idle))
    }

    /// Every expression that is evaluated outside a rule.
    pub(crate) fn conditions(&self) -> impl Iterator<Item = &Expr> {
        let edges = self.observer.iter().flat_map(|observer| &observer.automaton.edges);
        let cutoffs = self.model.cutoffs().iter().map(|cutoff| &cutoff.condition);
        let probes = self.probes.iter().map(Probe::expr);
        edges.map(|edge| &edge.guard).chain(cutoffs).chain(probes).chain([self.model.is_final()])
    }
}
