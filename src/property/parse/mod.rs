//! Properties from text: single formulas, property files, and the Model Checking Contest's XML.

pub(crate) mod applicability;
mod combine;
mod contest;
mod entry;
mod file;
mod names;
mod operand;
mod operators;
mod parser;
mod scanner;
mod term;
#[cfg(test)]
mod tests;

use super::{Formula, Logic, MAX_FORMULA_SIZE, Property, Question, abridged, ocl};
use crate::input::{InputError, Source};
use crate::model::Model;
use entry::Entry;
use names::Names;
pub(crate) use names::spelled;
use parser::Parser;
use scanner::Scanner;

use crate::wording::single_spaced;

/// The deepest that a formula's operators and parentheses may nest.
pub const MAX_NESTING: usize = 200;
/// The most operators and atoms in all formulas of a file.
const MAX_FILE_SIZE: usize = 5_000_000;
/// The most properties in one file.
pub const MAX_PROPERTIES: usize = 10_000;

/// Reads all of `source` as one formula about `model`. The property is named by its text.
pub fn parse(logic: Logic, source: &Source, model: &Model) -> Result<Property, InputError> {
    parse_formula(logic, source, &Names::new(model)).result
}

fn parse_formula(logic: Logic, source: &Source, names: &Names<'_>) -> Entry {
    let result = ocl::parse_or(logic, (source, 0..source.text.len()), names.model, || {
        let mut parser = Parser::new(Scanner::new(source, 0..source.text.len()), names);
        let question = parser.question(Some(logic))?;
        parser.finish()?;
        Ok(Property { name: single_spaced(&source.text), question })
    });
    Entry::new(result, names, || abridged(&single_spaced(&source.text)))
}

/// Reads a file with one property a line, or a formula file of the Model Checking Contest.
pub fn parse_file(source: &Source, model: &Model) -> Result<Vec<Property>, InputError> {
    parse_entries(source, &Names::new(model))?.into_iter().map(|entry| entry.result).collect()
}

/// Parses each property of the file `source` separately.
fn parse_entries(source: &Source, names: &Names<'_>) -> Result<Vec<Entry>, InputError> {
    let mut start = source.text.trim_start().chars();
    let is_xml = start.next() == Some('<') && start.next() != Some('>');
    let entries = if is_xml { contest::read(source, names) } else { file::read(source, names) }?;
    match entries.len() {
        0 => Err(InputError::new(&source.name, "has no property").remedy("write one a line, as `name: formula`")),
        1..=MAX_PROPERTIES => Ok(entries),
        _ => Err(InputError::new(&source.name, format!("has more than {MAX_PROPERTIES} properties"))),
    }
}

impl Logic {
    /// The question that `formula` poses, or why it is not of this logic and what to do.
    fn pose(self, formula: Formula) -> Result<Question, (String, &'static str)> {
        match self {
            Self::Invariant | Self::Reach if !formula.is_propositional() => Err((
                "a condition on one state cannot have a temporal operator".into(),
                "leave the operator out, or check the formula as LTL or CTL",
            )),
            Self::Invariant => Ok(Question::Invariant(formula)),
            Self::Reach => Ok(Question::Reach(formula)),
            Self::Ltl if formula.contains(&Formula::is_quantifier) => {
                Err(("LTL has no path quantifiers A and E".into(), "leave them out, or check the formula as CTL"))
            }
            Self::Ltl => Ok(Question::Ltl(formula)),
            Self::Ctl => check_ctl(&formula).map(|()| Question::Ctl(formula)),
        }
    }
}

fn check_ctl(formula: &Formula) -> Result<(), (String, &'static str)> {
    let refuse = |cause: &str, remedy| Err((format!("`{}` {cause}", abridged(&formula.to_string())), remedy));
    match formula {
        Formula::AllPaths(path) | Formula::SomePath(path) if path.is_future_operator() => {
            path.operands().into_iter().try_for_each(check_ctl)
        }
        Formula::AllPaths(_) | Formula::SomePath(_) => {
            refuse("is not CTL", "follow A or E directly with X, F, G or [p U q]")
        }
        _ if formula.is_past_operator() => refuse("looks at the past, which CTL cannot", "check the formula as LTL"),
        _ if formula.is_future_operator() => {
            refuse("has no path quantifier", "put A or E before each temporal operator, or check the formula as LTL")
        }
        _ => formula.operands().into_iter().try_for_each(check_ctl),
    }
}
