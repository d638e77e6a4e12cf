//! `statewave explore`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::common::CommonArguments;
use super::draft::Draft;
use super::exit::Exit;
use super::search::Searcher;
use super::{console, models};
use crate::analysis;
use crate::report::{Checked, FileResult, json, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// The model's file, or - for standard input
    #[arg(value_name = "MODEL")]
    path: PathBuf,
    /// Accepted for symmetry with `check`: exploring never reduces
    #[arg(long, hide = true)]
    no_reduction: bool,
    #[command(flatten)]
    common: CommonArguments,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (searcher, draft) = (Searcher::new(&arguments.common.engine), Draft::default());
    let unfinished =
        |stop| show(arguments, &FileResult::unfinished(models::name(&arguments.path), draft.take(), stop, false));
    searcher.guard(|| explore(arguments, &searcher, &draft), unfinished)?;
    draft.take().map_or(Ok(Exit::Incomplete), |result| show(arguments, &result))
}

fn explore(arguments: &Arguments, searcher: &Searcher, draft: &Draft) -> Result<()> {
    let source = models::open(&arguments.path)?;
    let document = arguments.common.model.read_with_symmetry(&source)?;
    draft.begin(&source.name, document.warnings, document.skipped.into_iter().map(Into::into).collect());
    for model in document.models {
        let outcome = searcher.run(&source.name, |options| analysis::explore(&model, options))?;
        draft.add(Checked { source: Arc::clone(&source), notation: document.notation, model, outcome });
    }
    Ok(())
}

fn show(arguments: &Arguments, result: &FileResult) -> Result<Exit> {
    console::remarks(result);
    arguments.common.print(|| json::file(result), || text::exploration(result))?;
    Ok(result.verdict().into())
}
