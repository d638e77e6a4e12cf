//! `statewave compare`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::ci::{CiArguments, CiFiles};
use super::common::CommonArguments;
use super::exit::Exit;
use super::output::{self, OutputFile};
use super::search::Searcher;
use super::subjects::{self, HidingArguments, OpenError, ReadBudget, Selection};
use super::{console, models, values};
use crate::analysis::Verdict;
use crate::analysis::equivalence::{self, Comparison, Equivalence, Hiding, Relation, Side, Subject};
use crate::report::ci::Suite;
use crate::report::equivalence::{self as report, Compared, Operand};

/// The side whose traces must all be the other's.
const PREORDERS: &[(&str, Side)] = &[("refines", Side::Second), ("extends", Side::First)];

#[derive(clap::Args)]
pub struct Arguments {
    /// A model in any notation, or - for standard input; for a refinement, the abstract one
    first: PathBuf,
    /// The model to compare it with
    second: PathBuf,
    /// What counts as the same behaviour
    #[arg(long, default_value = "branching", value_parser = values::one_of(Equivalence::NAMED))]
    equivalence: Equivalence,
    /// Ask only that SECOND has no trace beyond those of FIRST (refines), or lacks none of them (extends)
    #[arg(long, value_name = "WAY", num_args = 0..=1, require_equals = true, default_missing_value = "refines")]
    #[arg(value_parser = values::one_of(PREORDERS))]
    preorder: Option<Side>,
    #[command(flatten)]
    hiding: HidingArguments,
    /// Make every action silent that FIRST does not mention
    #[arg(long)]
    hide_unmentioned: bool,
    /// Take only this behaviour of SECOND; --select picks one of FIRST
    #[arg(long, value_name = "NAME")]
    select_second: Option<String>,
    /// Write a page with both diagrams and both runs side by side
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    ci: CiArguments,
    #[command(flatten)]
    common: CommonArguments,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (paths, equivalence) = ([&arguments.first, &arguments.second], arguments.equivalence);
    ensure!(paths.iter().any(|&path| path != "-"), "only one file can come from standard input");
    ensure!(
        arguments.preorder.is_none() || equivalence.is_linear(),
        "--preorder compares traces; use it with --equivalence trace or weak-trace"
    );
    let relation = arguments.preorder.map_or(Relation::Equivalent(equivalence), |part| Relation::Included {
        part,
        is_weak: equivalence.skips_silent(),
    });
    output::spare(paths)?;
    let (page, ci) = (OutputFile::optional(arguments.report.as_ref())?, arguments.ci.prepare()?);
    let show = |result| show(arguments, &result, page.as_ref(), &ci);
    let create_incomplete = |stop| {
        let operands = paths.map(|path| Operand::named(models::name(path)));
        let comparison = Comparison { stop: Some(stop), ..Comparison::default() };
        Compared { operands, relation, comparison }
    };
    let searcher = Searcher::new(&arguments.common.engine);
    let result = searcher.guard(|| compare(arguments, relation, &searcher), |stop| show(create_incomplete(stop)));
    show(ci.unless_refused(OpenError::recover(result, create_incomplete))?)
}

fn compare(arguments: &Arguments, relation: Relation, searcher: &Searcher) -> Result<Compared, OpenError> {
    let mut budget = ReadBudget::new(arguments.common.engine.memory);
    let mut open = |path, selection| subjects::open(path, &arguments.common.model, selection, &mut budget);
    let (first, mut first_file) = open(&arguments.first, Selection::First)?;
    let (second, mut second_file) = open(&arguments.second, Selection::Second(arguments.select_second.as_ref()))?;
    if let (true, Subject::Model(one), Subject::Model(other)) = (first_file.title == second_file.title, &first, &second)
    {
        for (file, model) in [(&mut first_file, one), (&mut second_file, other)] {
            file.title = format!("\"{}\" of {}", model.name(), file.title);
        }
    }
    let hiding = Hiding { unmentioned: arguments.hide_unmentioned, ..arguments.hiding.hiding() };
    let comparison = searcher.run_for(
        &format!("{} and {}", first_file.title, second_file.title),
        |options| equivalence::compare([first, second], relation, &hiding, options),
        |found| (&found.statistics[0], found.stop.as_ref()),
    )?;
    Ok(Compared { operands: [first_file, second_file], relation, comparison })
}

fn show(arguments: &Arguments, result: &Compared, page: Option<&OutputFile>, ci: &CiFiles) -> Result<Exit> {
    let Comparison { verdict, stop, statistics, .. } = &result.comparison;
    result.warnings().iter().for_each(|warning| console::warning(warning));
    if let Some(stop) = stop.as_ref().filter(|_| *verdict == Verdict::Incomplete) {
        let searched = result.operands.iter().zip(statistics).find(|(_, statistics)| !statistics.complete);
        console::stopped(&searched.map_or_else(|| stop.to_string(), |(file, _)| format!("{}: {stop}", file.title)));
    }
    arguments.common.print(|| result.json(), || result.text())?;
    ci.write(|| vec![Suite::of_comparison(result)])?;
    if let Some(page) = page {
        page.write(report::page(result)?)?;
    }
    Ok((*verdict).into())
}
