//! `statewave contain`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::ci::{CiArguments, CiFiles};
use super::common::CommonArguments;
use super::exit::Exit;
use super::output::{self, OutputFile};
use super::search::Searcher;
use super::{console, models, values};
use crate::analysis::Outcome;
use crate::analysis::containment::{self, Comparison, Layering, Method, NameMap, Terms};
use crate::input::{InputError, Source};
use crate::model::Model;
use crate::model::outline::Form;
use crate::notation::Document;
use crate::report::ci::Suite;
use crate::report::containment::{self as report, Compared, Containment, Operand};

const METHODS: &[(&str, Method)] = &[("runs", Method::Runs), ("ltl", Method::Ltl), ("graph", Method::Graph)];
const LAYERINGS: &[(&str, Layering)] = &[("strict", Layering::Strict), ("relaxed", Layering::Relaxed)];

#[derive(clap::Args)]
pub struct Arguments {
    /// The high-level diagram, or - for standard input
    high: PathBuf,
    /// The detailed diagram; leave it out if HIGH holds both a choreography and its collaboration
    low: Option<PathBuf>,
    /// Compare all runs, temporal constraints between neighbours, or only the drawn paths and cycles
    #[arg(long, default_value = "runs", value_parser = values::one_of(METHODS))]
    method: Method,
    /// Pair names by lines such as: Ship order = Pack parcel, Hand over
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Report it as a fault when LOW repeats an element that HIGH has passed
    #[arg(long)]
    no_rework: bool,
    /// Take only this behaviour of LOW; --select picks one of HIGH
    #[arg(long, value_name = "NAME")]
    select_low: Option<String>,
    /// Whether a «Layer» may skip the one below it [default: only if one does in HIGH]
    #[arg(long, value_parser = values::one_of(LAYERINGS))]
    layers: Option<Layering>,
    /// Write a page with both diagrams side by side and the faults marked
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    ci: CiArguments,
    #[command(flatten)]
    common: CommonArguments,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let inputs = || [Some(&arguments.high), arguments.low.as_ref(), arguments.map.as_ref()].into_iter().flatten();
    ensure!(inputs().filter(|&path| path == "-").count() < 2, "only one file can come from standard input");
    ensure!(!arguments.no_rework || arguments.method == Method::Runs, "--no-rework requires --method runs");
    output::spare(inputs().chain(&arguments.common.model.instance))?;
    let (page, ci) = (OutputFile::optional(arguments.report.as_ref())?, arguments.ci.prepare()?);
    let show = |result| show(arguments, &result, page.as_ref(), &ci);
    let unfinished = |stop| {
        let [high, low] =
            [&arguments.high, arguments.low.as_ref().unwrap_or(&arguments.high)].map(|it| models::name(it));
        show(Containment::unfinished(high, low, arguments.method, &stop))
    };
    let searcher = Searcher::new(&arguments.common.engine);
    show(ci.unless_refused(searcher.guard(|| compare(arguments, &searcher), unfinished))?)
}

fn show(arguments: &Arguments, result: &Containment, page: Option<&OutputFile>, ci: &CiFiles) -> Result<Exit> {
    result.all_warnings().for_each(|warning| console::warning(warning));
    result.pairs.iter().flat_map(|pair| &pair.comparison.stop).for_each(|stop| console::stopped(&stop.to_string()));
    arguments.common.print(|| report::object(result), || report::paragraphs(result))?;
    ci.write(|| Suite::of_containment(result))?;
    if let Some(page) = page {
        page.write(report::page(result)?)?;
    }
    Ok(result.verdict().into())
}

fn compare(arguments: &Arguments, searcher: &Searcher) -> Result<Containment, InputError> {
    let high_source = models::open(&arguments.high)?;
    let low_source = arguments.low.as_deref().map_or_else(|| Ok(high_source.clone()), models::open)?;
    let mut high = diagrams(&high_source, arguments.common.model.read(&high_source)?)?;
    let mut low =
        diagrams(&low_source, arguments.common.model.read_selecting(&low_source, arguments.select_low.as_ref())?)?;
    let is_one_file = high_source.name == low_source.name;
    let is_selected = arguments.select_low.is_some();
    let is_split = is_one_file && !is_selected && split(&mut high.models, &mut low.models);
    if arguments.low.is_none() && !is_split && !is_selected {
        let error = InputError::new(&high_source.name, "does not hold both a choreography and a collaboration");
        return Err(error.remedy("name the detailed diagram too"));
    }
    let read_map = |path: &PathBuf| NameMap::read(&*models::open(path)?, &high.models, &low.models);
    let map = arguments.map.as_ref().map(read_map).transpose()?.unwrap_or_default();
    let terms =
        Terms { method: arguments.method, map, layering: arguments.layers, forbids_rework: arguments.no_rework };
    let mut pairs = Vec::new();
    for (above, below) in containment::pairs(&high.models, &low.models, &terms.map) {
        let (high, low, mut comparison) =
            (high.models[above].clone(), low.models[below].clone(), Comparison::default());
        searcher.run(&low_source.name, |options| {
            comparison = containment::contain(&high, &low, &terms, options);
            Outcome { statistics: comparison.statistics.clone(), stop: comparison.stop.clone(), ..Outcome::default() }
        })?;
        pairs.push(Compared { high, low, comparison });
    }
    let files = [(&high_source, &high), (&low_source, &low)].into_iter().take(if is_one_file { 1 } else { 2 });
    let warnings = files.flat_map(|(source, read)| read.warnings.iter().map(|it| format!("{}: {it}", source.name)));
    Ok(Containment {
        warnings: warnings.collect(),
        high: Operand { source: high_source, notation: high.notation },
        low: Operand { source: low_source, notation: low.notation },
        method: arguments.method,
        pairs,
    })
}

/// `document` with only the behaviours that can be compared.
fn diagrams(source: &Source, mut document: Document) -> Result<Document, InputError> {
    document.models.retain(|model| model.outline().is_some());
    if document.models.is_empty() {
        let error = InputError::new(
            &source.name,
            format!("is {} with no activities or messages to compare", document.notation),
        );
        return Err(error.remedy("containment is for BPMN diagrams, UML activities and UML interactions"));
    }
    Ok(document)
}

/// Keeps one file's choreographies as its `high` behaviours and the rest as its `low` ones, if it has both.
fn split(high: &mut Vec<Model>, low: &mut Vec<Model>) -> bool {
    let is_choreography = |model: &Model| model.outline().is_some_and(|outline| outline.form == Form::Choreography);
    let has_both = high.iter().any(is_choreography) && !low.iter().all(is_choreography);
    if has_both {
        high.retain(is_choreography);
        low.retain(|model| !is_choreography(model));
    }
    has_both
}
