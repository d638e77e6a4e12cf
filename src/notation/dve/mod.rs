//! DVE, the language of DiVinE and of the BEEM benchmarks: processes, shared variables and channels.

mod claims;
mod cursor;
mod declare;
pub mod generate;
mod lexer;
mod parser;
mod rules;
mod scope;
mod syntax;
mod terms;
#[cfg(test)]
mod tests;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Document, ReadOptions};
use crate::input::{InputError, Location, Source};
use crate::model::{BuildError, ModelBuilder};

pub(super) const NAME: &str = "DVE";

/// Whether `text` starts as DVE does and has a process.
pub(super) fn recognise(text: &str) -> bool {
    let words = || lexer::tokens(text).map(|token| token.text);
    matches!(words().next(), Some("byte" | "int" | "const" | "channel" | "process"))
        && words().zip(words().skip(2)).any(|pair| pair == ("process", "{"))
}

/// Reads a DVE system.
pub fn read(source: &Source, _options: &ReadOptions) -> Result<Document, InputError> {
    let refusal = |error: BuildError| InputError::new(&source.name, error.to_string());
    let system = parser::parse(source)?;
    if system.actors().next().is_none() {
        return Err(InputError::new(&source.name, "has no process to run"));
    }
    let mut builder = ModelBuilder::new("system");
    let symbols = declare::declare(source, &system, &mut builder)?;
    let declarations = builder.build().map_err(refusal)?;
    let mut builder = declarations.extend();
    rules::add_rules(&system, &symbols, &mut builder)?;
    claims::add_claims(&system, &symbols, declarations, &mut builder)?;
    Ok(Document::from_model(NAME, builder.build().map_err(refusal)?, Vec::new()))
}

/// Where the transitions with these `ids` start.
pub(super) fn locate(source: &Source, ids: &FxHashSet<&str>) -> Result<FxHashMap<String, Location>, InputError> {
    let system = parser::parse(source)?;
    let transitions = system.processes.iter().flat_map(|process| {
        let id = |number| rules::element(process.name.text, number);
        process.transitions.iter().zip(1..).map(move |(transition, number)| (id(number), transition.offset))
    });
    Ok(transitions.filter(|(id, _)| ids.contains(id.as_str())).map(|(id, at)| (id, source.location(at))).collect())
}
