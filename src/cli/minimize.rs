//! `statewave minimize`.

use std::path::PathBuf;

use anyhow::Result;

use super::common::CommonArguments;
use super::exit::Exit;
use super::output::{self, OutputFile};
use super::search::Searcher;
use super::subjects::{self, HidingArguments, OpenError, ReadBudget, Selection};
use super::{console, models, values};
use crate::analysis::equivalence::{self, Equivalence, Hiding, Reduction, Subject};
use crate::input::InputError;
use crate::notation::aut;
use crate::report::equivalence::{Minimized, Operand, dot};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model in any notation, or - for standard input
    #[arg(value_name = "MODEL")]
    path: PathBuf,
    /// What counts as the same behaviour
    #[arg(long, default_value = "branching", value_parser = values::one_of(Equivalence::NAMED))]
    equivalence: Equivalence,
    #[command(flatten)]
    hiding: HidingArguments,
    /// Write the quotient as Aldebaran text, or as DOT if the name ends in .dot or .gv; - is standard output
    #[arg(short, long, value_name = "FILE.aut")]
    output: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArguments,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    output::spare([&arguments.path])?;
    let (file, equivalence) = (OutputFile::optional(arguments.output.as_ref())?, arguments.equivalence);
    let searcher = Searcher::new(&arguments.common.engine);
    let minimize = || {
        let mut budget = ReadBudget::new(arguments.common.engine.memory);
        let (subject, operand) =
            subjects::open(&arguments.path, &arguments.common.model, Selection::First, &mut budget)?;
        let reduction = reduce(subject, &operand, Some(equivalence), &arguments.hiding.hiding(), &searcher)?;
        Ok(Minimized { operand, equivalence, reduction })
    };
    let create_incomplete = |stop| {
        let reduction = Reduction { system: Err(stop), statistics: Default::default(), hidden: Vec::new() };
        Minimized { operand: Operand::named(models::name(&arguments.path)), equivalence, reduction }
    };
    let result = searcher.guard(minimize, |stop| show(arguments, &create_incomplete(stop)));
    let result = OpenError::recover(result, create_incomplete)?;
    if let (Some(file), Ok(lts)) = (file, &result.reduction.system) {
        let extension = arguments.output.as_ref().and_then(|path| path.extension()).unwrap_or_default();
        match ["dot", "gv"].iter().any(|name| extension.eq_ignore_ascii_case(name)) {
            true => file.write_with(|output| dot::write_system(&result.operand.title, lts, output)),
            false => file.write_with(|output| aut::write(lts, output)),
        }?;
    }
    show(arguments, &result)
}

/// The transition system of `subject`, under the command's limits.
pub fn reduce(
    subject: Subject,
    operand: &Operand,
    equivalence: Option<Equivalence>,
    hiding: &Hiding,
    searcher: &Searcher,
) -> Result<Reduction, InputError> {
    searcher.run_for(
        &operand.title,
        |options| equivalence::reduce(subject, equivalence, hiding, options),
        |found| (&found.statistics, found.system.as_ref().err()),
    )
}

fn show(arguments: &Arguments, result: &Minimized) -> Result<Exit> {
    result.warnings().iter().for_each(|warning| console::warning(warning));
    if let Err(stop) = &result.reduction.system {
        console::stopped(&format!("{}: {stop}", result.operand.title));
    }
    arguments.common.print(|| result.json(), || result.text())?;
    Ok(if result.reduction.system.is_ok() { Exit::Success } else { Exit::Incomplete })
}
