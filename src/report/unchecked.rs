//! The parts of a file, and the properties, for which no search ran.

use crate::input::InputError;
use crate::notation::SkippedBehaviour;

/// A behaviour or a property that was not checked. It makes the result for its file incomplete.
#[derive(Clone, Debug)]
pub struct UncheckedPart {
    /// The behaviour's name, or `None` if `property` was checked on no behaviour of the file.
    pub behaviour: Option<String>,
    /// The property's name, or `None` if no property was checked on `behaviour`.
    pub property: Option<String>,
    /// The cause, with its location.
    pub error: InputError,
}

impl UncheckedPart {
    /// Whether this is a property that is invalid for every behaviour, which counts as refused input.
    pub fn is_refused(&self) -> bool {
        self.behaviour.is_none()
    }

    /// Such as `property "paid" of behaviour "Shop"`.
    pub fn format_title(&self) -> String {
        let names = [("property", &self.property), ("behaviour", &self.behaviour)];
        let parts = names.iter().filter_map(|(kind, name)| Some(format!("{kind} \"{}\"", name.as_ref()?)));
        parts.collect::<Vec<_>>().join(" of ")
    }
}

impl From<SkippedBehaviour> for UncheckedPart {
    fn from(SkippedBehaviour { name, error }: SkippedBehaviour) -> Self {
        Self { behaviour: Some(name), property: None, error }
    }
}
