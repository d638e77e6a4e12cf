//! What was found in a file, kept with all that is needed to show it.

use std::sync::Arc;

use super::UncheckedPart;
use crate::analysis::{Answer, Outcome, Verdict};
use crate::diagram::Diagram;
use crate::engine::Stop;
use crate::input::{InputError, Source};
use crate::model::{Finding, Model, ModelBuilder};
use crate::notation::drawing;

/// One behaviour that was explored or checked.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The file that it comes from.
    pub source: Arc<Source>,
    /// The name of the file's notation.
    pub notation: &'static str,
    /// The behaviour.
    pub model: Model,
    /// What the search found.
    pub outcome: Outcome,
}

impl Checked {
    /// The ids of the elements that `answer` blames. An undecided one blames what grew too far.
    pub fn blamed<'a>(&'a self, answer: &'a Answer) -> &'a [String] {
        match (answer.verdict, &self.outcome.stop) {
            (Verdict::Incomplete, Some(Stop::Unbounded { element, .. })) => std::slice::from_ref(element),
            (Verdict::Violated | Verdict::Incomplete, _) => &answer.finding.elements,
            _ => &[],
        }
    }
}

/// All results for one file.
#[derive(Clone, Debug)]
pub struct FileResult {
    /// The file, as the user named it.
    pub name: String,
    /// What reading the file and its properties gave cause to say.
    pub warnings: Vec<String>,
    /// At least one.
    pub behaviours: Vec<Checked>,
    /// The behaviours and properties for which no search ran.
    pub unchecked: Vec<UncheckedPart>,
}

impl FileResult {
    /// The result for a `model` that comes from no file.
    pub fn of_model(model: Model, outcome: Outcome) -> Self {
        let name = model.name().to_owned();
        let checked = Checked { source: Source::new(&name, "").into(), notation: "", model, outcome };
        Self { name, warnings: Vec::new(), behaviours: vec![checked], unchecked: Vec::new() }
    }

    /// The result for a file whose work was given up for `stop`, after the behaviours in `done`. If it `was_asked`
    /// anything, that is left open for the rest.
    pub(crate) fn unfinished(name: String, done: Option<Self>, stop: Stop, was_asked: bool) -> Self {
        let open = Answer {
            name: "all properties".into(),
            builtin: false,
            verdict: Verdict::Incomplete,
            finding: Finding::says("The check of this file did not end."),
            trace: None,
        };
        let model = ModelBuilder::new(name).build().expect("an empty model is within every limit");
        let answers = Vec::from_iter(was_asked.then_some(open));
        let mut result = Self::of_model(model, Outcome { stop: Some(stop), answers, ..Outcome::default() });
        if let Some(done) = done {
            result.behaviours[0].model.rename("the rest".into());
            result.behaviours.splice(..0, done.behaviours);
            result.warnings = done.warnings;
            result.unchecked = done.unchecked;
        }
        result
    }

    /// Whether there is a text behind it.
    pub(crate) fn was_read(&self) -> bool {
        !self.behaviours[0].notation.is_empty()
    }

    /// The file's picture, which has no pages if its notation has none.
    pub(crate) fn diagram(&self) -> Result<Diagram, InputError> {
        let first = self.behaviours.first();
        first.map_or_else(|| Ok(Diagram::default()), |checked| drawing::draw(&checked.source, checked.notation))
    }

    /// The worst verdict of any behaviour. An unchecked part counts as incomplete.
    pub fn verdict(&self) -> Verdict {
        let unchecked = self.unchecked.first().map(|_| Verdict::Incomplete);
        worst(self.behaviours.iter().map(|checked| checked.outcome.verdict()).chain(unchecked))
    }

    /// Whether a property was refused as invalid for every behaviour.
    pub(crate) fn has_refused_property(&self) -> bool {
        self.unchecked.iter().any(UncheckedPart::is_refused)
    }

    /// The ids of the elements that any answer blames.
    pub fn blamed(&self) -> impl Iterator<Item = &String> {
        self.behaviours.iter().flat_map(|checked| checked.outcome.answers.iter().flat_map(|it| checked.blamed(it)))
    }

    /// The warnings of the reader, then those of each search.
    pub fn all_warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().chain(self.behaviours.iter().flat_map(|checked| &checked.outcome.warnings))
    }

    /// What to call `checked`: the file's name, and the behaviour's too where there are several.
    pub fn title(&self, checked: &Checked) -> String {
        match self.behaviours.len() {
            1 if self.unchecked.iter().all(UncheckedPart::is_refused) => self.name.clone(),
            _ => format!("{}, \"{}\"", self.name, checked.model.name()),
        }
    }
}

/// Violated before incomplete, before the highest value, before holds.
pub fn worst(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    verdicts.into_iter().max_by_key(|&verdict| severity(verdict)).unwrap_or(Verdict::Holds)
}

pub(super) fn severity(verdict: Verdict) -> (u8, i32) {
    match verdict {
        Verdict::Holds => (0, 0),
        Verdict::Value(value) => (1, value),
        Verdict::Incomplete => (2, 0),
        Verdict::Violated => (3, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_violation_stands_when_the_rest_of_its_file_is_given_up() {
        let mut done = FileResult::unfinished("file".into(), None, Stop::Timeout, true);
        assert_eq!(done.verdict(), Verdict::Incomplete);
        done.behaviours[0].outcome.answers[0].verdict = Verdict::Violated;
        let result = FileResult::unfinished("file".into(), Some(done), Stop::Timeout, true);
        let verdicts = Vec::from_iter(result.behaviours.iter().map(|checked| checked.outcome.verdict()));
        assert_eq!(verdicts, [Verdict::Violated, Verdict::Incomplete]);
        assert_eq!(result.title(&result.behaviours[1]), r#"file, "the rest""#);
    }
}
