//! From the paths that the user gave to the models in them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{output, values};
use crate::input::{InputError, Source};
use crate::notation::{self, Document, GraphOptions, Network, ReadOptions, SkippedBehaviour, henshin};

const NETWORKS: &[(&str, Network)] = &[
    ("bag", Network::Bag),
    ("fifo-pair", Network::FifoPair),
    ("fifo-inbox", Network::FifoInbox),
    ("fifo-global", Network::FifoGlobal),
    ("rendezvous", Network::Rendezvous),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArguments {
    /// Take only this behaviour of a file that holds several
    #[arg(long, value_name = "NAME")]
    select: Option<String>,
    /// How messages travel between the participants of a diagram
    #[arg(long, default_value = "bag", value_parser = values::one_of(NETWORKS))]
    network: Network,
    /// Do not go on from a state with more tokens or messages than this on one flow of a diagram
    #[arg(long, value_name = "N", default_value_t = ReadOptions::default().token_bound)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    token_bound: u16,
    /// The graph that Henshin rules start from [default: the .xmi file named like the module]
    #[arg(long, value_name = "FILE")]
    pub instance: Option<PathBuf>,
    /// The Henshin rules or units that may be applied [default: all that are activated]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    rules: Vec<String>,
    /// The most objects of a class that Henshin rules create [default: 4 more than the instance has]
    #[arg(long, value_name = "CLASS=N", value_delimiter = ',', value_parser = bound)]
    bound: Vec<(String, usize)>,
    /// Count graphs that are isomorphic as one state (explore, check and bench)
    #[arg(long)]
    symmetry: bool,
}

fn bound(text: &str) -> Result<(String, usize), &'static str> {
    let parsed = text.split_once('=').and_then(|(class, most)| Some((class.trim().into(), most.trim().parse().ok()?)));
    parsed.ok_or("write a class and a number, such as Train=5")
}

impl ModelArguments {
    pub fn options(&self) -> ReadOptions {
        let (instance, rules, bounds) = (self.instance.clone(), self.rules.clone(), self.bound.clone());
        let graphs = GraphOptions { instance, rules, bounds, symmetry: self.symmetry };
        ReadOptions { network: self.network, token_bound: self.token_bound, selected: self.select.clone(), graphs }
    }

    /// The selected behaviours of `source`.
    pub fn read(&self, source: &Source) -> Result<Document, InputError> {
        self.read_selecting(source, self.select.as_ref())
    }

    /// Like [`ModelArguments::read`], for a command that can search a quotient and reports [`Document::skipped`].
    pub fn read_with_symmetry(&self, source: &Source) -> Result<Document, InputError> {
        self.behaviours(source, self.select.as_ref())
    }

    /// The behaviour of `source` that is `selected`, or else all.
    pub fn read_selecting(&self, source: &Source, selected: Option<&String>) -> Result<Document, InputError> {
        if self.symmetry {
            let cause = "this command needs steps that name their objects, which isomorphic graphs do not share";
            return Err(InputError::new("--symmetry", cause).remedy("use it with explore, check or bench"));
        }
        let document = self.behaviours(source, selected)?;
        // These commands have no partial result, so a behaviour that they would omit is an error.
        match document.skipped.first() {
            Some(SkippedBehaviour { name, error }) => Err(InputError {
                cause: format!("the behaviour \"{name}\" cannot be read: {}", error.cause),
                remedy: Some(format!("correct it, or select one of {}", list_behaviours(&document))),
                ..error.clone()
            }),
            None => Ok(document),
        }
    }

    fn behaviours(&self, source: &Source, selected: Option<&String>) -> Result<Document, InputError> {
        let mut document = notation::read(source, &ReadOptions { selected: selected.cloned(), ..self.options() })?;
        let for_graphs = [
            ("--instance", self.instance.is_some()),
            ("--rules", !self.rules.is_empty()),
            ("--bound", !self.bound.is_empty()),
            ("--symmetry", self.symmetry),
        ];
        for (option, _) in for_graphs.iter().filter(|(_, is_given)| *is_given && document.notation != henshin::NAME) {
            document
                .warnings
                .push(format!("{option} changes nothing in {}: it is for Henshin modules.", document.notation));
        }
        if let Some(selected) = selected {
            if let Some(skipped) = document.skipped.drain(..).find(|skipped| skipped.name == *selected) {
                return Err(skipped.error);
            }
            let names = list_behaviours(&document);
            document.models.retain(|model| model.name() == selected);
            if document.models.is_empty() {
                let error = InputError::new(&source.name, format!("has no behaviour named \"{selected}\""));
                return Err(error.remedy(format!("select one of {names}")));
            }
        }
        Ok(document)
    }
}

/// The quoted names of the models of `document`.
fn list_behaviours(document: &Document) -> String {
    document.models.iter().map(|model| format!("\"{}\"", model.name())).collect::<Vec<_>>().join(", ")
}

/// Reads a file, or standard input for `-`.
pub fn open(path: &Path) -> Result<Arc<Source>, InputError> {
    if path != "-" {
        return Source::open(path).map(Arc::new);
    }
    output::protect(path);
    Source::read(name(path), std::io::stdin()).map(Arc::new)
}

/// What messages call the file at `path`.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}
