//! The flat model that sits between every notation and both engines: bounded variables and guarded rules.

mod abstraction;
mod access;
mod action;
mod builder;
mod claim;
mod enabled;
mod exchange;
mod expr;
mod interpreter;
pub(crate) mod outline;
mod rule;
mod symmetry;
mod trace;
mod variable;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub(crate) use abstraction::Abstraction;
pub use builder::{BuildError, MAX_STATEMENTS, MAX_STEPS, MAX_VARIABLES, ModelBuilder};
pub use claim::{Automaton, AutomatonEdge, Claim, ClaimKind, Evidence, Finding, Narrator, Subject};
pub use exchange::{Exchange, Phase};
pub use expr::{BinaryOp, Expr, Node};
pub use interpreter::{Fault, Interpreter};
pub use rule::{Rule, RuleId, Statement, Step, Target};
pub(crate) use symmetry::{Canonicaliser, Relabelling, StateFunction, Symmetry};
pub use trace::{Change, Cursor, ReplayError, Trace};
pub use variable::{Array, Local, Queue, State, Table, TableId, VarId, Variable};

/// What a name in a property stands for.
#[derive(Clone, Debug)]
pub enum Meaning {
    /// A number or a condition on the state.
    Value(Expr),
    /// An array, to be indexed.
    Array(Array),
    /// A constant table, to be indexed.
    Table(TableId),
    /// True when one of these rules has just fired.
    Event(Vec<RuleId>),
}

/// States that are counted but not expanded. Reaching one makes a search incomplete.
#[derive(Clone, Debug)]
pub struct Cutoff {
    /// True in those states.
    pub condition: Expr,
    /// What has grown too far and how to allow more, as a clause with no full stop.
    pub cause: String,
    /// The id of the element that has grown.
    pub element: String,
}

/// Which endless runs count, by how they treat each fairness group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Fairness {
    /// Every run counts.
    #[default]
    None,
    /// A group that stays enabled fires in the end.
    Weak,
    /// A group that is enabled again and again fires again and again.
    Strong,
}

/// A finite transition system, as data. Make one with [`ModelBuilder`] or read one from a file.
#[derive(Clone)]
pub struct Model {
    name: String,
    variables: Vec<Variable>,
    tables: Vec<Table>,
    rules: Vec<Rule>,
    names: Vec<(String, Meaning)>,
    is_final: Expr,
    cutoffs: Vec<Cutoff>,
    claims: Vec<Claim>,
    fairness: Fairness,
    monotone: bool,
    has_unbounded_counters: bool,
    narrator: Option<Arc<dyn Narrator>>,
    outline: Option<Arc<outline::Outline>>,
    origin: Option<Arc<dyn Any + Send + Sync>>,
    symmetry: Option<Arc<Symmetry>>,
    is_quotient: bool,
    abstraction: Option<Arc<Abstraction>>,
}

impl Model {
    /// The model's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Gives the model another name.
    pub fn rename(&mut self, name: String) {
        self.name = name;
    }

    /// All variables, in the order of a [`State`].
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The variable `id`.
    pub fn variable(&self, id: VarId) -> &Variable {
        &self.variables[id.index()]
    }

    /// All constant tables.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The constant table `id`.
    pub fn table(&self, id: TableId) -> &Table {
        &self.tables[id.0 as usize]
    }

    /// All rules, in order.
    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The rule `id`.
    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.rules[id.index()]
    }

    /// Every rule with every combination of its options, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step> + '_ {
        (0..).map(RuleId).zip(&self.rules).flat_map(|(id, rule)| {
            (0..rule.combinations() as u32).map(move |combination| Step { rule: id, combination })
        })
    }

    /// The rule's label, followed by the labels of the options that `step` takes. Empty ones are left out.
    pub fn label(&self, step: Step) -> String {
        let rule = self.rule(step.rule);
        let options = (0..rule.choices.len()).map(|at| rule.choices[at][rule.option(step.combination, at)].as_str());
        let taken: Vec<_> = options.filter(|label| !label.is_empty()).collect();
        if taken.is_empty() { rule.label.clone() } else { format!("{} -> {}", rule.label, taken.join(", ")) }
    }

    /// The state in which every run starts.
    pub fn initial_state(&self) -> State {
        self.variables.iter().map(|variable| variable.initial).collect()
    }

    /// True in the initial state alone.
    pub fn is_initial(&self) -> Expr {
        Expr::all((0..).map(VarId).zip(&self.variables).map(|(id, variable)| id.get().equals(variable.initial)))
    }

    /// The names that properties can use.
    pub fn names(&self) -> &[(String, Meaning)] {
        &self.names
    }

    /// True in the states where having no step left is termination and not deadlock.
    pub fn is_final(&self) -> &Expr {
        &self.is_final
    }

    /// Where the search stops short.
    pub fn cutoffs(&self) -> &[Cutoff] {
        &self.cutoffs
    }

    /// The built-in properties.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// The fairness that applies unless the user asks for another.
    pub fn default_fairness(&self) -> Fairness {
        self.fairness
    }

    /// See [`ModelBuilder::monotone`].
    pub(crate) fn is_monotone(&self) -> bool {
        self.monotone
    }

    /// See [`ModelBuilder::declare_unbounded_counters`].
    pub(crate) fn has_unbounded_counters(&self) -> bool {
        self.has_unbounded_counters
    }

    /// Who words the findings, if the notation does.
    pub fn narrator(&self) -> Option<&dyn Narrator> {
        self.narrator.as_deref()
    }

    /// What the diagram shows, if the model comes from one.
    pub(crate) fn outline(&self) -> Option<&outline::Outline> {
        self.outline.as_deref()
    }

    /// What the notation has left about the meaning of the variables, if that is a `T`.
    pub(crate) fn origin<T: Any>(&self) -> Option<&T> {
        self.origin.as_deref()?.downcast_ref()
    }

    /// The smaller variant that decides some properties, if the notation provides one.
    pub(crate) fn abstraction(&self) -> Option<&Abstraction> {
        self.abstraction.as_deref()
    }

    /// A builder that starts from this model. Ids stay valid in what it builds.
    pub fn extend(&self) -> ModelBuilder {
        // What is added need not be symmetric.
        let symmetry = self.symmetry.clone().filter(|_| self.is_quotient);
        ModelBuilder::from_model(Self {
            monotone: false,
            has_unbounded_counters: false,
            symmetry,
            abstraction: None,
            ..self.clone()
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Model");
        fields.field("name", &self.name).field("variables", &self.variables).field("rules", &self.rules);
        fields.finish_non_exhaustive()
    }
}
