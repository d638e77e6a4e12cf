//! Results, for people and for programs.

pub mod ci;
pub mod containment;
pub mod equivalence;
pub mod export;
pub mod html;
pub mod json;
pub(crate) mod page;
mod results;
mod sequence;
pub(crate) mod svg;
pub mod text;
mod unchecked;
pub(crate) mod words;

pub(crate) use results::worst;
pub use results::{Checked, FileResult};
pub use unchecked::UncheckedPart;
