//! The result of parsing one property of a file for one model.

use super::names::Names;
use crate::input::InputError;
use crate::property::Property;

/// One property, which may be invalid for the model without affecting the others in its file.
pub struct Entry {
    /// The property's name, or its text if it has no name or is invalid before that ends.
    pub name: String,
    pub result: Result<Property, InputError>,
    /// The model's names that the property refers to, up to any error.
    pub referenced_names: Vec<String>,
}

impl Entry {
    /// The entry for `result`, which has just been parsed with `names`. `fallback_name` names an invalid property.
    pub fn new(
        result: Result<Property, InputError>,
        names: &Names<'_>,
        fallback_name: impl FnOnce() -> String,
    ) -> Self {
        let name = result.as_ref().map_or_else(|_| fallback_name(), |property| property.name.clone());
        Self { name, result, referenced_names: names.take_resolved() }
    }
}
