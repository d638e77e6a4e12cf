//! The ways in which two systems can be alike.

use super::alphabet::Alphabet;
use super::quotient::{Input, Quotient};
use crate::engine::{SearchContext, Stop};

/// When two states count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Equivalence {
    /// Each step, silent or not, is matched by one with the same label.
    Strong,
    /// Silent steps may be added where they change no choice.
    Branching,
    /// Like [`Equivalence::Branching`], and both or neither can stay silent for ever.
    DivergenceBranching,
    /// Each step is matched by one with any silent steps before and after it.
    Weak,
    /// The same sequences of steps, silent ones included.
    Trace,
    /// The same sequences of visible actions.
    WeakTrace,
}

impl Equivalence {
    /// Each by its name.
    pub const NAMED: &[(&str, Self)] = &[
        ("strong", Self::Strong),
        ("branching", Self::Branching),
        ("divergence-branching", Self::DivergenceBranching),
        ("weak", Self::Weak),
        ("trace", Self::Trace),
        ("weak-trace", Self::WeakTrace),
    ];

    /// Its name in [`Equivalence::NAMED`].
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Whether it compares sequences alone, and not the choices along them.
    pub fn is_linear(self) -> bool {
        matches!(self, Self::Trace | Self::WeakTrace)
    }

    /// Whether a silent step may go unmatched.
    pub fn skips_silent(self) -> bool {
        !matches!(self, Self::Strong | Self::Trace)
    }

    /// The label that stands for staying silent for ever, if that counts. It is the first that `alphabet` lacks.
    pub(super) fn divergence_label(self, alphabet: &Alphabet) -> Option<u32> {
        (self == Self::DivergenceBranching).then_some(alphabet.names.len() as u32)
    }

    /// The quotient by the coarsest of the quick bisimulations that keeps this equivalence.
    pub(super) fn first_quotient(
        self,
        input: Input,
        roots: &[u32],
        divergence: Option<u32>,
        context: &SearchContext,
    ) -> Result<Quotient, Stop> {
        if self.skips_silent() {
            Quotient::branching(input, roots, divergence, context)
        } else {
            Quotient::strong(input, roots, context)
        }
    }
}

/// One of two systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that was named first.
    First,
    /// The other.
    Second,
}

impl Side {
    /// In order.
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// The one that this is not.
    #[must_use]
    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

/// What is asked of two systems.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// That they are equivalent.
    Equivalent(Equivalence),
    /// That each trace of one is a trace of the other.
    Included {
        /// The one that may have fewer.
        part: Side,
        /// Whether silent steps are left out of traces.
        is_weak: bool,
    },
}

impl Relation {
    /// The equivalence that it is, or that it gives if it holds both ways.
    pub fn equivalence(self) -> Equivalence {
        match self {
            Self::Equivalent(equivalence) => equivalence,
            Self::Included { is_weak: false, .. } => Equivalence::Trace,
            Self::Included { is_weak: true, .. } => Equivalence::WeakTrace,
        }
    }

    /// Whether the other side must have all traces of `side`.
    pub(super) fn bounds(self, side: Side) -> bool {
        !matches!(self, Self::Included { part, .. } if part != side)
    }
}
