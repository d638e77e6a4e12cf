//! The properties that the command line asks for.

use std::path::PathBuf;
use std::sync::Arc;

use super::{console, models};
use crate::analysis::safety::is_safety;
use crate::input::{InputError, Source};
use crate::model::Model;
use crate::property::applicability::{Applicability, PropertyByModel, parse_for_models};
use crate::property::{Logic, Property};
use crate::report::UncheckedPart;

/// The remedy for a property that cannot be exported.
pub const CIRCUITS_TAKE: &str = "a circuit takes --invariant, --reach, safety formulas and --builtin deadlock-free";

#[derive(clap::Args)]
#[command(next_help_heading = "Properties (each can be repeated)")]
pub struct QuestionArguments {
    /// Built-in properties of the notation, such as deadlock-free,safe
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    builtin: Vec<String>,
    /// A condition that must be true in every reachable state
    #[arg(long, value_name = "EXPR")]
    invariant: Vec<String>,
    /// A condition that must be true in some reachable state
    #[arg(long, value_name = "EXPR")]
    reach: Vec<String>,
    /// An LTL formula that every run must satisfy
    #[arg(long, value_name = "FORMULA")]
    ltl: Vec<String>,
    /// A CTL formula that the initial state must satisfy
    #[arg(long, value_name = "FORMULA")]
    ctl: Vec<String>,
    /// A file with one named property a line, or Model Checking Contest XML
    #[arg(long, value_name = "FILE")]
    pub properties: Vec<PathBuf>,
}

enum Question {
    Defaults,
    Builtin(String),
    Formula(Logic, Source),
    File(Arc<Source>),
}

/// What is asked, before it is put to any model.
pub struct Questions(Vec<Question>);

/// The properties to check on each behaviour of a file.
pub struct Assignment {
    /// In the order of the models.
    pub properties: Vec<Vec<Property>>,
    pub unchecked: Vec<UncheckedPart>,
    pub warnings: Vec<String>,
}

impl QuestionArguments {
    pub fn load(&self) -> Result<Questions, InputError> {
        let mut questions: Vec<_> = self.builtin.iter().map(|name| Question::Builtin(name.trim().into())).collect();
        for (logic, option, texts) in [
            (Logic::Invariant, "--invariant", &self.invariant),
            (Logic::Reach, "--reach", &self.reach),
            (Logic::Ltl, "--ltl", &self.ltl),
            (Logic::Ctl, "--ctl", &self.ctl),
        ] {
            questions.extend(texts.iter().map(|text| Question::Formula(logic, Source::new(option, text))));
        }
        for path in &self.properties {
            questions.push(Question::File(models::open(path)?));
        }
        Ok(Questions(if questions.is_empty() { vec![Question::Defaults] } else { questions }))
    }
}

impl Questions {
    /// Whether no property is named.
    pub fn are_defaults(&self) -> bool {
        matches!(self.0[..], [Question::Defaults])
    }

    /// Drops the built-in properties that stand in when none is named.
    pub fn drop_defaults(&mut self) {
        self.0.retain(|question| !matches!(question, Question::Defaults));
    }

    /// Assigns each property to those of a file's `models` for which it is valid.
    ///
    /// These are unchecked: a property that is valid for no model, a property that refers to a model and is invalid
    /// for it, and a model for which no property is valid.
    pub fn assign(&self, models: &[Model]) -> Result<Assignment, InputError> {
        let mut assignment =
            Assignment { properties: vec![Vec::new(); models.len()], unchecked: Vec::new(), warnings: Vec::new() };
        let mut unrelated_errors = vec![Vec::new(); models.len()];
        for question in &self.0 {
            let parsed = match question {
                Question::Defaults => {
                    assignment.properties = models.iter().map(Property::defaults).collect();
                    continue;
                }
                Question::Builtin(name) => vec![find_builtin_for_models(name, models)],
                Question::Formula(logic, source) => parse_for_models(Some(*logic), source, models)?,
                Question::File(source) => parse_for_models(None, source, models)?,
            };
            parsed.into_iter().for_each(|property| assignment.add_property(property, models, &mut unrelated_errors));
        }
        for ((model, properties), errors) in models.iter().zip(&assignment.properties).zip(unrelated_errors) {
            let behaviour = model.name();
            match errors.first() {
                Some(first_error) if properties.is_empty() => {
                    let remedy = "name a property for this behaviour, or choose another with --select";
                    let error = first_error.clone().remedy(remedy);
                    assignment.unchecked.push(UncheckedPart {
                        behaviour: Some(behaviour.into()),
                        property: None,
                        error,
                    });
                }
                _ => assignment
                    .warnings
                    .extend(errors.iter().map(|error| format!("\"{behaviour}\" is not checked against {error}."))),
            }
        }
        Ok(assignment)
    }

    /// The properties that are named, or else the safety properties among the defaults of `model`, from `file`.
    pub fn for_circuit(&self, model: &Model, file: &str) -> Result<Vec<Property>, InputError> {
        let mut assignment = self.assign(std::slice::from_ref(model))?;
        if let Some(part) = assignment.unchecked.into_iter().next() {
            return Err(part.error);
        }
        let asked = assignment.properties.remove(0);
        let (kept, left_out): (Vec<_>, Vec<_>) =
            asked.into_iter().partition(|it| !self.are_defaults() || is_safety(model, it));
        let left_out = left_out.iter().map(|property| property.name.as_str()).collect::<Vec<_>>().join(", ");
        if kept.is_empty() {
            return Err(InputError::new(file, "has no safety property by default").remedy(CIRCUITS_TAKE));
        } else if !left_out.is_empty() {
            console::note(&format!("{file}: the circuit has only safety properties, so it leaves out {left_out}"));
        }
        Ok(kept)
    }
}

impl Assignment {
    /// Adds `property`, and for each of `models` that it does not refer to, the cause to `unrelated_errors`.
    fn add_property(&mut self, property: PropertyByModel, models: &[Model], unrelated_errors: &mut [Vec<InputError>]) {
        let PropertyByModel { name, applicability } = property;
        let is_refused = !applicability.iter().any(|entry| matches!(entry, Applicability::Valid(_)));
        for (index, entry) in applicability.into_iter().enumerate() {
            match entry {
                Applicability::Valid(property) => self.properties[index].push(property),
                Applicability::Invalid(error) | Applicability::Unrelated(error) if is_refused => {
                    return self.unchecked.push(UncheckedPart { behaviour: None, property: Some(name), error });
                }
                Applicability::Invalid(error) => {
                    let behaviour = Some(models[index].name().into());
                    self.unchecked.push(UncheckedPart { behaviour, property: Some(name.clone()), error });
                }
                Applicability::Unrelated(error) => unrelated_errors[index].push(error),
            }
        }
    }
}

fn find_builtin_for_models(name: &str, models: &[Model]) -> PropertyByModel {
    let classify_model = |model| builtin(model, name).map_or_else(Applicability::Unrelated, Applicability::Valid);
    PropertyByModel { name: name.into(), applicability: models.iter().map(classify_model).collect() }
}

/// The name can also be typed as results show it, with spaces for hyphens.
fn builtin(model: &Model, name: &str) -> Result<Property, InputError> {
    let hyphenated = name.replace(' ', "-");
    let claim = model.claims().iter().find(|claim| claim.name.eq_ignore_ascii_case(&hyphenated));
    claim.map(Property::from).ok_or_else(|| {
        let known: Vec<_> = model.claims().iter().map(|claim| claim.name.as_str()).collect();
        InputError::new("--builtin", format!("this model has no built-in property \"{name}\""))
            .remedy(format!("choose from {}", known.join(", ")))
    })
}
