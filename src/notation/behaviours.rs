//! The behaviours of one file, of which some may not be checkable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Document, SkippedBehaviour};
use crate::input::InputError;
use crate::model::Model;

/// No further behaviour of a file is lowered once those before it have this [`size`] together.
pub(super) const MAX_FILE_SIZE: usize = 32_000_000;
/// Why a file past that is refused as a whole.
pub(super) const TOO_MANY: &str = "the behaviours of this file are too large together; save them in several files";

/// About how many terms would take the memory that `model` takes.
pub(super) fn size(model: &Model) -> usize {
    let rules = model.rules().iter().map(|rule| 16 + rule.guard.len() + rule.effect.len() + text_terms(&rule.label));
    rules.chain(model.variables().iter().map(|variable| 4 + text_terms(&variable.name))).sum()
}

/// What `text` counts for in a limit on terms. A name of usual length counts for nothing.
pub(super) fn text_terms(text: &str) -> usize {
    text.len() / 64
}

/// What the readers of a file have found so far.
#[derive(Default)]
pub struct Behaviours {
    /// Those that can be checked.
    pub models: Vec<Model>,
    /// What was approximated or dropped, as sentences.
    pub warnings: Vec<String>,
    refusals: Vec<(String, InputError)>,
    /// Why the first diagram that describes no behaviour has no model.
    first_ignored: Option<InputError>,
    size: usize,
    is_overfull: bool,
}

impl Behaviours {
    /// Adds what `lower` makes of the behaviour called `name`, given the warnings, unless the file is too large already.
    pub fn lower(&mut self, name: &str, lower: impl FnOnce(&mut Vec<String>) -> Result<Model, InputError>) {
        self.is_overfull = self.size > MAX_FILE_SIZE;
        if !self.is_overfull {
            let model = lower(&mut self.warnings);
            self.add(name, model);
        }
    }

    /// Adds the behaviour called `name`, or the reason why it cannot be checked.
    pub fn add(&mut self, name: &str, model: Result<Model, InputError>) {
        self.size += model.as_ref().map_or(0, size);
        match model {
            Ok(model) => self.models.push(model),
            Err(refusal) => self.refusals.push((name.to_owned(), refusal)),
        }
    }

    /// Records a diagram that has no behaviour to check. `error` is reported only if the file has no other diagram.
    pub fn ignore_diagram(&mut self, error: InputError) {
        self.first_ignored.get_or_insert(error);
    }

    /// Whether there is no behaviour at all, checkable or not.
    pub fn is_empty(&self) -> bool {
        self.models.is_empty() && self.refusals.is_empty()
    }

    /// Lists refusals in [`Document::skipped`] if a model remains. Otherwise fails with the first, or with `nothing`.
    pub fn finish(self, notation: &'static str, nothing: InputError) -> Result<Document, InputError> {
        let Self { mut models, mut warnings, refusals, first_ignored, is_overfull, .. } = self;
        if is_overfull {
            return Err(InputError::new(nothing.origin, TOO_MANY));
        } else if models.is_empty() {
            return Err(refusals.into_iter().next().map(|(_, error)| error).or(first_ignored).unwrap_or(nothing));
        }
        // `--select` needs unique names.
        let mut name_counts = FxHashMap::default();
        let mut make_unique =
            |name: &str| match *name_counts.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1) {
                1 => name.to_owned(),
                count => format!("{name} ({count})"),
            };
        for model in &mut models {
            model.rename(make_unique(model.name()));
        }
        let skipped: Vec<_> =
            refusals.into_iter().map(|(name, error)| SkippedBehaviour { name: make_unique(&name), error }).collect();
        warnings.extend(skipped.iter().map(|entry| format!("\"{}\" is skipped: {}.", entry.name, entry.error.cause)));
        let mut seen_warnings = FxHashSet::default();
        warnings.retain(|warning| seen_warnings.insert(warning.clone()));
        Ok(Document { notation, models, warnings, skipped })
    }
}
