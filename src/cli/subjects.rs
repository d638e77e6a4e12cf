//! From a path to the one behaviour that `compare`, `minimize` or `export` works on.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::models::{self, ModelArguments};
use super::output;
use crate::analysis::equivalence::{Hiding, Subject};
use crate::engine::{MemoryReservation, Options, SearchContext, Stop};
use crate::input::{InputError, Source};
use crate::lts::Lts;
use crate::model::Model;
use crate::notation::aut;
use crate::report::equivalence::Operand;

/// The bytes by which a transition system is recognised.
const HEAD: u64 = 4096;

#[derive(clap::Args)]
pub struct HidingArguments {
    /// Make these actions silent, parted by commas; * stands for any text, and send for every send(...)
    #[arg(long, value_name = "LABELS")]
    hide: Vec<String>,
}

impl HidingArguments {
    pub fn hiding(&self) -> Hiding {
        Hiding { patterns: self.hide.clone(), unmentioned: false }
    }
}

/// An option that picks one behaviour of a file.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    /// `--select`.
    First,
    /// `--select-second`, with its value.
    Second(Option<&'a String>),
}

/// Why a subject was not read.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Input(#[from] InputError),
    /// A transition system exceeds the memory budget.
    #[error(transparent)]
    Stopped(#[from] Stop),
}

impl OpenError {
    /// Turns a stop in `result` into the value that `create_incomplete` makes of it.
    pub fn recover<T>(result: Result<T, Self>, create_incomplete: impl FnOnce(Stop) -> T) -> Result<T, InputError> {
        result.or_else(|error| match error {
            Self::Input(error) => Err(error),
            Self::Stopped(stop) => Ok(create_incomplete(stop)),
        })
    }
}

/// The memory budget that the transition systems of a command share while they are read.
pub struct ReadBudget {
    context: SearchContext,
    reservations: Vec<MemoryReservation>,
}

impl ReadBudget {
    /// A budget of `memory` bytes, or else the default one.
    pub fn new(memory: Option<u64>) -> Self {
        Self { context: SearchContext::new(&Options { memory, ..Options::default() }), reservations: Vec::new() }
    }

    fn read_system(&mut self, name: &str, reader: impl Read) -> Result<Lts, OpenError> {
        let reservation = self.reservations.push_mut(self.context.reserve_memory(0)?);
        aut::read_system_within_budget(name, reader, |bytes| Ok(reservation.resize(bytes)?))
    }
}

/// The selected behaviour of `source`, which must be the only one.
pub fn model(
    source: Arc<Source>,
    arguments: &ModelArguments,
    selection: Selection,
) -> Result<(Model, Operand), InputError> {
    let (document, option) = match selection {
        Selection::First => (arguments.read(&source)?, "--select"),
        Selection::Second(name) => (arguments.read_selecting(&source, name)?, "--select-second"),
    };
    let [model] = <[Model; 1]>::try_from(document.models).map_err(|models| {
        let names: Vec<_> = models.iter().map(|model| format!("\"{}\"", model.name())).collect();
        let error = InputError::new(&source.name, format!("holds {} behaviours", names.len()));
        error.remedy(format!("choose one with {option}: {}", names.join(", ")))
    })?;
    let title = source.name.clone();
    Ok((model, Operand { title, file: Some((source, document.notation)), warnings: document.warnings }))
}

/// Reads a file, or standard input for `-`. A transition system is streamed, and becomes no model.
pub fn open(
    path: &Path,
    arguments: &ModelArguments,
    selection: Selection,
    budget: &mut ReadBudget,
) -> Result<(Subject, Operand), OpenError> {
    let name = models::name(path);
    let failed = |what: &str, error| InputError::new(&name, format!("cannot be {what}: {error}"));
    output::protect(path);
    let mut reader: Box<dyn Read> = match path == "-" {
        true => Box::new(std::io::stdin()),
        false => Box::new(File::open(path).map_err(|error| failed("opened", error))?),
    };
    let mut head = Vec::new();
    reader.by_ref().take(HEAD).read_to_end(&mut head).map_err(|error| failed("read", error))?;
    // `head` can end inside a character. Reading the whole file reports any error that is real.
    let is_system = Source::read(&name, &head[..]).is_ok_and(|source| aut::recognise(&source.text));
    let whole = head.as_slice().chain(reader);
    if is_system {
        return Ok((Subject::System(budget.read_system(&name, whole)?), Operand::named(name)));
    }
    let (model, operand) = model(Arc::new(Source::read(name, whole)?), arguments, selection)?;
    Ok((model.into(), operand))
}
