//! Puts a model together, and refuses one that the engines could not run.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{
    Array, Claim, Cutoff, Expr, Fairness, Meaning, Model, Narrator, Node, Queue, Rule, RuleId, Statement, Table,
    TableId, Target, VarId, Variable,
};

/// The most variables in a model, counting each element of an array.
pub const MAX_VARIABLES: usize = 1 << 20;
/// The most steps in a model, counting each combination of a rule's options.
pub const MAX_STEPS: usize = 1 << 20;
/// The most statements in one rule, with its loops unrolled.
pub const MAX_STATEMENTS: u64 = 1 << 20;

/// Why a model cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum BuildError {
    #[error("{0} starts outside its range")]
    InitialOutOfRange(String),
    #[error("{0} has more than 2^31 values")]
    RangeTooWide(String),
    #[error("the array or table {0} has no elements")]
    Empty(String),
    #[error("the model has more than {MAX_VARIABLES} variables")]
    TooManyVariables,
    #[error("the model has more than {MAX_STEPS} steps")]
    TooManySteps,
    #[error("the rule {0:?} has more than {MAX_STATEMENTS} statements once its loops are unrolled")]
    RuleTooLong(String),
    #[error("the rule {0:?} uses a variable, table or choice that it does not have")]
    Foreign(String),
}

/// Collects variables and rules, then checks them as a whole.
pub struct ModelBuilder {
    model: Model,
    refusal: Option<BuildError>,
}

impl ModelBuilder {
    /// An empty model named `name`.
    pub fn new(name: impl Into<String>) -> Self {
        let model = Model {
            name: name.into(),
            variables: Vec::new(),
            tables: Vec::new(),
            rules: Vec::new(),
            names: Vec::new(),
            is_final: false.into(),
            cutoffs: Vec::new(),
            claims: Vec::new(),
            fairness: Fairness::None,
            monotone: false,
            has_unbounded_counters: false,
            narrator: None,
            outline: None,
            origin: None,
            symmetry: None,
            is_quotient: false,
            abstraction: None,
        };
        Self { model, refusal: None }
    }

    pub(super) fn from_model(model: Model) -> Self {
        Self { model, refusal: None }
    }

    /// Adds an integer.
    pub fn variable(&mut self, name: impl Into<String>, range: RangeInclusive<i32>, initial: i32) -> VarId {
        self.add(Variable { name: name.into(), range, initial, value_names: Arc::default() })
    }

    /// Adds a variable that holds the position of one of `values`.
    pub fn enumeration(&mut self, name: impl Into<String>, values: Vec<String>, initial: i32) -> VarId {
        let range = 0..=values.len() as i32 - 1;
        self.add(Variable { name: name.into(), range, initial, value_names: values.into() })
    }

    /// Adds an array with one element for each of `initial`.
    pub fn array(&mut self, name: &str, range: RangeInclusive<i32>, initial: &[i32]) -> Array {
        if initial.is_empty() {
            self.refusal.get_or_insert(BuildError::Empty(name.into()));
        }
        let first = VarId(self.model.variables.len() as u32);
        for (index, &value) in initial.iter().enumerate() {
            self.variable(format!("{name}[{index}]"), range.clone(), value);
        }
        Array { first, length: initial.len() as u32 }
    }

    /// Adds an empty queue. `range` must include zero.
    pub fn queue(&mut self, name: &str, range: RangeInclusive<i32>, capacity: u16) -> Queue {
        let length = self.variable(format!("the length of {name}"), 0..=capacity.into(), 0);
        Queue { items: self.array(name, range, &vec![0; capacity.into()]), length }
    }

    /// Changes the initial value of `variable` to one within its range.
    pub(crate) fn start_at(&mut self, variable: VarId, initial: i32) {
        let variable = &mut self.model.variables[variable.index()];
        variable.initial = initial;
        if !variable.range.contains(&initial) {
            self.refusal.get_or_insert(BuildError::InitialOutOfRange(variable.name.clone()));
        }
    }

    /// Adds a constant table.
    pub fn table(&mut self, name: impl Into<String>, entries: Vec<i32>) -> TableId {
        let name = name.into();
        if entries.is_empty() {
            self.refusal.get_or_insert(BuildError::Empty(name.clone()));
        }
        self.model.tables.push(Table { name, entries: entries.into() });
        TableId(self.model.tables.len() as u32 - 1)
    }

    /// Adds a rule. Among shortest traces, earlier rules are preferred.
    pub fn rule(&mut self, rule: Rule) -> RuleId {
        self.model.rules.push(rule);
        RuleId(self.model.rules.len() as u32 - 1)
    }

    /// The rules so far, to amend.
    pub(crate) fn rules_mut(&mut self) -> &mut [Rule] {
        &mut self.model.rules
    }

    /// Lets properties say `name` for `meaning`.
    pub fn name(&mut self, name: impl Into<String>, meaning: Meaning) {
        self.model.names.push((name.into(), meaning));
    }

    /// Says in which states having no step left is termination and not deadlock. By default, in none.
    pub fn final_when(&mut self, condition: Expr) {
        self.model.is_final = condition;
    }

    /// Stops the search from going on past some states.
    pub fn cutoff(&mut self, cutoff: Cutoff) {
        self.model.cutoffs.push(cutoff);
    }

    /// Adds a built-in property.
    pub fn claim(&mut self, claim: Claim) {
        self.model.claims.push(claim);
    }

    /// Sets the fairness that applies unless the user asks for another.
    pub fn default_fairness(&mut self, fairness: Fairness) {
        self.model.fairness = fairness;
    }

    /// Promises that rules only test lower bounds and add constants, as in a Petri net. A run that ends with no
    /// variable lower and one higher then proves that this one grows without bound.
    pub fn monotone(&mut self) {
        self.model.monotone = true;
        self.declare_unbounded_counters();
    }

    /// Declares that the variables have no upper bound but the width of a number, so that a search looks for a proof
    /// that one grows without bound. Unlike [`ModelBuilder::monotone`], this promises nothing about the rules.
    pub(crate) fn declare_unbounded_counters(&mut self) {
        self.model.has_unbounded_counters = true;
    }

    /// Sets who words the findings.
    pub fn narrator(&mut self, narrator: impl Narrator + 'static) {
        self.model.narrator = Some(Arc::new(narrator));
    }

    /// Says what the diagram shows.
    pub(crate) fn outline(&mut self, outline: super::outline::Outline) {
        self.model.outline = Some(Arc::new(outline));
    }

    /// See [`Model::origin`].
    pub(crate) fn origin(&mut self, origin: Arc<dyn std::any::Any + Send + Sync>) {
        self.model.origin = Some(origin);
    }

    /// The variables so far.
    pub fn variables(&self) -> &[Variable] {
        &self.model.variables
    }

    /// Lets checks visit one state of each orbit of `symmetry`.
    pub(crate) fn symmetry(&mut self, symmetry: super::Symmetry) {
        self.model.symmetry = Some(Arc::new(symmetry));
    }

    /// Lets checks decide some properties on `abstraction`.
    pub(crate) fn set_abstraction(&mut self, abstraction: super::Abstraction) {
        self.model.abstraction = Some(Arc::new(abstraction));
    }

    /// The finished model.
    pub fn build(self) -> Result<Model, BuildError> {
        let Self { model, refusal } = self;
        refusal.map_or(Ok(()), Err)?;
        if model.variables.len() > MAX_VARIABLES {
            return Err(BuildError::TooManyVariables);
        }
        if model.rules.iter().map(Rule::combinations).fold(0, usize::saturating_add) > MAX_STEPS {
            return Err(BuildError::TooManySteps);
        }
        model.rules.iter().try_for_each(|rule| check_rule(&model, rule))?;
        Ok(model)
    }

    fn add(&mut self, variable: Variable) -> VarId {
        if !variable.range.contains(&variable.initial) {
            self.refusal.get_or_insert(BuildError::InitialOutOfRange(variable.name.clone()));
        } else if variable.range.end().checked_sub(*variable.range.start()).is_none() {
            self.refusal.get_or_insert(BuildError::RangeTooWide(variable.name.clone()));
        }
        self.model.variables.push(variable);
        VarId(self.model.variables.len() as u32 - 1)
    }
}

fn check_rule(model: &Model, rule: &Rule) -> Result<(), BuildError> {
    if unrolled_length(&rule.effect) > MAX_STATEMENTS {
        return Err(BuildError::RuleTooLong(rule.label.clone()));
    }
    let has_variable = |id: &VarId| id.index() < model.variables.len();
    let has_array = |array: &Array| array.first.index() + array.length() <= model.variables.len();
    let mut known = true;
    rule.visit_expressions(&mut |expr| match expr.node() {
        Node::Var(id) => known &= has_variable(id),
        Node::Element(array, _) => known &= has_array(array),
        Node::Lookup(table, _) => known &= (table.0 as usize) < model.tables.len(),
        Node::Choice(choice) => known &= *choice < rule.choices.len(),
        _ => {}
    });
    rule.visit_statements(&mut |statement| match statement {
        Statement::Assign(Target::Var(id), _) => known &= has_variable(id),
        Statement::Assign(Target::Element(array, _), _) => known &= has_array(array),
        _ => {}
    });
    known.ok_or_else(|| BuildError::Foreign(rule.label.clone()))
}

fn unrolled_length(statements: &[Statement]) -> u64 {
    let length = |statement: &Statement| match statement {
        Statement::Assign(..) | Statement::Fail(_) => 1,
        Statement::If(_, then, otherwise) => unrolled_length(then).saturating_add(unrolled_length(otherwise)).max(1),
        Statement::Repeat(_, times, body) => unrolled_length(body).max(1).saturating_mul((*times).into()),
    };
    statements.iter().map(length).fold(0, u64::saturating_add)
}
