//! Parts of rules. A node's rules are the combinations of its ways in, its triggers and its ways out.

use crate::model::{Expr, Statement, VarId};
use crate::notation::flow::MessageId;

/// A part of a rule, before the network has given its messages a meaning.
#[derive(Clone, Debug, Default)]
pub(super) struct Move {
    pub guard: Vec<Expr>,
    pub effect: Vec<Statement>,
    pub assumptions: Vec<String>,
    /// The answer that a decision gives.
    pub answer: Option<String>,
    /// Flows, with their answers, of which at least one gets tokens, by running its statement.
    pub optional: Vec<(String, Statement)>,
    pub sends: Vec<MessageId>,
    pub receives: Option<MessageId>,
    /// Conjuncts that only the abstraction adds to the guard.
    pub abstract_guard: Vec<Expr>,
    /// Statements that only the abstraction runs, after the whole effect.
    pub abstract_effect: Vec<Statement>,
}

/// The variable is not zero.
pub(super) fn has(variable: VarId) -> Expr {
    variable.get().above(0)
}

/// The variable is zero.
pub(super) fn lacks(variable: VarId) -> Expr {
    variable.get().equals(0)
}

impl Move {
    pub fn when(guard: impl IntoIterator<Item = Expr>) -> Self {
        Self { guard: guard.into_iter().collect(), ..Self::default() }
    }

    pub fn doing(effect: impl IntoIterator<Item = Statement>) -> Self {
        Self::default().then(effect)
    }

    /// Restricts the step to states that satisfy `conjuncts`, in the abstraction only.
    pub fn restrict_abstraction(conjuncts: impl IntoIterator<Item = Expr>) -> Self {
        Self { abstract_guard: conjuncts.into_iter().collect(), ..Self::default() }
    }

    /// Takes one from `variable`.
    pub fn take(variable: VarId) -> Self {
        Self::when([has(variable)]).then([variable.increase(-1)])
    }

    pub fn assuming(assumption: String) -> Self {
        Self { assumptions: vec![assumption], ..Self::default() }
    }

    pub fn sending(messages: &[MessageId]) -> Self {
        Self { sends: messages.to_vec(), ..Self::default() }
    }

    pub fn receiving(message: MessageId) -> Self {
        Self { receives: Some(message), ..Self::default() }
    }

    #[must_use]
    pub fn then(mut self, effect: impl IntoIterator<Item = Statement>) -> Self {
        self.effect.extend(effect);
        self
    }

    /// Both moves in one step, this one's effect first.
    #[must_use]
    pub fn and(mut self, other: &Self) -> Self {
        self.guard.extend_from_slice(&other.guard);
        self.effect.extend_from_slice(&other.effect);
        self.assumptions.extend_from_slice(&other.assumptions);
        self.optional.extend_from_slice(&other.optional);
        self.sends.extend_from_slice(&other.sends);
        self.abstract_guard.extend_from_slice(&other.abstract_guard);
        self.abstract_effect.extend_from_slice(&other.abstract_effect);
        self.answer = self.answer.or_else(|| other.answer.clone());
        self.receives = self.receives.or(other.receives);
        self
    }
}

/// Each of `first` together with each of `second`.
pub(super) fn product(first: &[Move], second: &[Move]) -> Vec<Move> {
    first.iter().flat_map(|one| second.iter().map(|other| one.clone().and(other))).collect()
}

/// Each of `moves` together with `more`.
pub(super) fn each(moves: Vec<Move>, more: &Move) -> Vec<Move> {
    moves.into_iter().map(|one| one.and(more)).collect()
}
