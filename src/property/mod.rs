//! What users ask of a model: formulas, their parsers, and their automata.

mod display;
mod formula;
mod lasso;
pub(crate) mod ocl;
mod parse;
mod question;
#[cfg(test)]
pub(crate) mod random;
mod translate;

pub(crate) use display::abridged;
pub use formula::{Atom, Formula, Logic, MAX_FORMULA_SIZE};
pub use lasso::Lasso;
pub use parse::{MAX_NESTING, MAX_PROPERTIES, parse, parse_file};
pub(crate) use parse::{applicability, spelled};
pub use question::{Property, Question};
pub use translate::{MAX_AUTOMATON_STATES, Untranslatable, translate};
