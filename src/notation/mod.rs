//! Readers. Each notation turns a text into flat models and knows nothing of engines.

pub mod aut;
mod behaviours;
pub(crate) mod bpmn;
pub(crate) mod detection;
pub(crate) mod drawing;
pub(crate) mod dve;
pub mod families;
pub(crate) mod flow;
pub(crate) mod henshin;
pub(crate) mod locations;
pub(crate) mod plantuml;
pub(crate) mod pnml;
pub(crate) mod scenarios;
#[cfg(test)]
mod testing;
pub(crate) mod uml;
mod wording;

use crate::input::{InputError, Source};
use crate::model::Model;
pub use crate::model::outline::Network;
pub use detection::is_model;
use detection::{find_unsupported_notation, has_extension, is_xml};
pub use henshin::Options as GraphOptions;

/// What a file leaves to the user.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// How messages travel.
    pub network: Network,
    /// A state with more tokens or messages than this on one flow of a diagram is not expanded.
    pub token_bound: u16,
    /// The behaviour that the user asks for. It may be one that otherwise runs only as part of another.
    pub selected: Option<String>,
    /// What a graph transformation system starts from, and how far it may grow.
    pub graphs: GraphOptions,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { network: Network::default(), token_bound: 4, selected: None, graphs: GraphOptions::default() }
    }
}

/// What a file holds.
#[derive(Clone, Debug)]
pub struct Document {
    /// The name of its notation.
    pub notation: &'static str,
    /// Its checkable behaviours. There is at least one.
    pub models: Vec<Model>,
    /// What was approximated or dropped, as sentences.
    pub warnings: Vec<String>,
    /// The behaviours that could not be read. If there is one, results for `models` do not cover the file.
    pub skipped: Vec<SkippedBehaviour>,
}

impl Document {
    /// A document in `notation` whose only behaviour is `model`.
    fn from_model(notation: &'static str, model: Model, warnings: Vec<String>) -> Self {
        Self { notation, models: vec![model], warnings, skipped: Vec::new() }
    }
}

/// A behaviour that has no model, in a file whose other behaviours have one.
#[derive(Clone, Debug)]
pub struct SkippedBehaviour {
    /// Its name, which is unique in the file.
    pub name: String,
    /// Why it could not be read.
    pub error: InputError,
}

/// How a notation is recognised and read.
enum Reader {
    /// By the local name of its root element.
    Xml(&'static [&'static str], fn(&Source, &roxmltree::Document<'_>, &ReadOptions) -> Result<Document, InputError>),
    /// By a test on its text.
    Text(fn(&str) -> bool, fn(&Source, &ReadOptions) -> Result<Document, InputError>),
}

/// Every notation, by name.
const NOTATIONS: &[(&str, Reader)] = &[
    // One line each.
    (aut::NAME, Reader::Text(aut::recognise, aut::read)),
    (bpmn::NAME, Reader::Xml(&["definitions"], bpmn::read)),
    (plantuml::NAME, Reader::Text(plantuml::recognise, plantuml::read)),
    (dve::NAME, Reader::Text(dve::recognise, dve::read)),
    (henshin::NAME, Reader::Xml(henshin::ROOTS, henshin::read)),
    (pnml::NAME, Reader::Xml(&["pnml"], pnml::read)),
    (uml::NAME, Reader::Xml(uml::ROOTS, uml::read)),
];

/// Recognises the notation of `source` by its content, and reads it.
pub fn read(source: &Source, options: &ReadOptions) -> Result<Document, InputError> {
    let xml = is_xml(source).then(|| source.xml()).transpose()?;
    let root = xml.as_ref().map(|xml| xml.root_element().tag_name().name());
    for (name, reader) in NOTATIONS {
        match (reader, &xml) {
            (Reader::Xml(tags, read), Some(xml)) if root.is_some_and(|root| tags.contains(&root)) => {
                return read(source, xml, options);
            }
            // The extension counts too, so that a slip in the first line gets the reader's own message.
            (Reader::Text(recognise, read), None) if recognise(&source.text) || has_extension(source, &[name]) => {
                return read(source, options);
            }
            _ => {}
        }
    }
    let cause = match root {
        _ if let Some(notation) = find_unsupported_notation(source) => {
            format!("is {notation}, which statewave does not read")
        }
        Some(root) => format!("is XML with the root element <{root}>, which is no model that statewave reads"),
        None if source.text.trim().is_empty() => "is empty".into(),
        None => "is in no notation that statewave reads".into(),
    };
    let names = wording::listing(NOTATIONS.iter().map(|(name, _)| name.to_string()));
    Err(InputError::new(&source.name, cause).remedy(format!("the notations are {names}")))
}
