//! Decides which behaviours of a file each property applies to.

use super::entry::Entry;
use super::names::Names;
use super::{Logic, parse_entries, parse_formula};
use crate::input::{InputError, Source};
use crate::model::Model;
use crate::property::Property;

/// How a property relates to one model.
pub enum Applicability {
    /// It can be checked on the model.
    Valid(Property),
    /// It refers to one of the model's names, but cannot be checked on the model.
    Invalid(InputError),
    /// It refers to none of the names with which it is valid for another model.
    Unrelated(InputError),
}

/// One property, parsed for each behaviour of a file.
pub struct PropertyByModel {
    pub name: String,
    /// In the order of the models.
    pub applicability: Vec<Applicability>,
}

/// Parses `source` for each of `models`: as one formula of `logic`, or as a property file if that is `None`.
///
/// Fails only for an error that concerns a whole file, such as malformed XML or an exceeded limit.
pub fn parse_for_models(
    logic: Option<Logic>,
    source: &Source,
    models: &[Model],
) -> Result<Vec<PropertyByModel>, InputError> {
    let names_by_model: Vec<_> = models.iter().map(Names::new).collect();
    let mut entries_by_model = Vec::new();
    for names in &names_by_model {
        entries_by_model.push(match logic {
            Some(logic) => vec![parse_formula(logic, source, names)].into_iter(),
            None => parse_entries(source, names)?.into_iter(),
        });
    }
    let entries_by_property = std::iter::from_fn(|| {
        entries_by_model.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>().filter(|row| !row.is_empty())
    });
    Ok(entries_by_property.map(|entries| classify_entries(entries, &names_by_model)).collect())
}

/// Classifies the `entries` of one property, which has one for each model.
fn classify_entries(entries: Vec<Entry>, names_by_model: &[Names<'_>]) -> PropertyByModel {
    let representative = entries.iter().find(|entry| entry.result.is_ok()).unwrap_or(&entries[0]);
    let name = representative.name.clone();
    let referenced_names = representative.referenced_names.clone();
    let classify_entry = |(entry, names): (Entry, &Names<'_>)| match entry.result {
        Ok(property) => Applicability::Valid(property),
        Err(error) if referenced_names.iter().any(|name| names.contains(name)) => Applicability::Invalid(error),
        Err(error) => Applicability::Unrelated(error),
    };
    PropertyByModel { name, applicability: entries.into_iter().zip(names_by_model).map(classify_entry).collect() }
}
