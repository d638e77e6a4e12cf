//! A smaller model that decides some properties of a large or infinite one.

use std::sync::Arc;

use super::{Cutoff, Expr, Model, RuleId};

/// A variant of a model in which interchangeable parts, such as independent instances, are not enumerated together.
///
/// Both have the same variables and rule ids. The notation that builds it guarantees that:
/// - each claim in `preserved_claims` has the same verdict in both;
/// - if `preserves_events`, the same elements can occur in both;
/// - if `preserves_events`, both have the same fair runs, once those are projected onto the events of rules outside
///   `hidden_rules`.
#[derive(Debug)]
pub(crate) struct Abstraction {
    /// The variant.
    pub model: Model,
    /// The names of the claims that it decides.
    pub preserved_claims: Vec<String>,
    /// Whether it also decides formulas over events.
    pub preserves_events: bool,
    /// The rules that may fire fewer times, or in fewer orders, in the variant. Sorted.
    pub hidden_rules: Vec<RuleId>,
}

impl Abstraction {
    /// The entry in `preserved_claims` that says that each lifeline of a deadlock-free interaction keeps its runs.
    pub const LIFELINE_RUNS: &str = "runs of each lifeline";
}

impl Model {
    /// This model with an abstraction that decides only the claims named `claim_names`. That has only the `cutoffs`,
    /// and each of `extra_guards` added to its rule.
    pub(crate) fn with_claim_abstraction(
        self,
        claim_names: &[&str],
        cutoffs: Vec<Cutoff>,
        extra_guards: Vec<(RuleId, Expr)>,
    ) -> Self {
        let mut model = Self { cutoffs, abstraction: None, ..self.clone() };
        for (rule, condition) in extra_guards {
            let guard = &mut model.rules[rule.index()].guard;
            // Partial-order reduction ignores a rule only if its whole guard is the constant false.
            if condition.as_const() == Some(0) {
                guard.clear();
            }
            guard.push(condition);
        }
        let preserved_claims = claim_names.iter().map(|&name| name.into()).collect();
        let abstraction = Abstraction { model, preserved_claims, preserves_events: false, hidden_rules: Vec::new() };
        Self { abstraction: Some(Arc::new(abstraction)), ..self }
    }
}
