//! `statewave check`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::batch::Batch;
use super::ci::CiArguments;
use super::common::CommonArguments;
use super::draft::Draft;
use super::exit::Exit;
use super::pictures::PictureArguments;
use super::questions::{Assignment, QuestionArguments, Questions};
use super::scenario::{Scenario, ScenarioArguments};
use super::search::Searcher;
use super::{discovery, models, output, values, watch};
use crate::analysis::{self, CheckOptions};
use crate::input::InputError;
use crate::model::{Fairness, Model};
use crate::property::Property;
use crate::report::{Checked, FileResult};

const FAIRNESS: &[(&str, Fairness)] =
    &[("none", Fairness::None), ("weak", Fairness::Weak), ("strong", Fairness::Strong)];

#[derive(clap::Args)]
pub struct Arguments {
    /// Model files, folders to look for them in, or - for standard input
    #[arg(value_name = "MODEL", required = true)]
    paths: Vec<PathBuf>,
    /// Which endless runs count [default: strong for diagrams, else none]
    #[arg(long, value_parser = values::one_of(FAIRNESS))]
    fairness: Option<Fairness>,
    /// Visit every interleaving, also where fewer give the same verdicts
    #[arg(long)]
    no_reduction: bool,
    #[command(flatten)]
    questions: QuestionArguments,
    #[command(flatten)]
    scenarios: ScenarioArguments,
    #[command(flatten)]
    pictures: PictureArguments,
    #[command(flatten)]
    ci: CiArguments,
    #[command(flatten)]
    common: CommonArguments,
}

struct Checker<'a> {
    arguments: &'a Arguments,
    questions: Questions,
    scenarios: Vec<Scenario>,
    searcher: &'a Searcher<'a>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let searcher = Searcher::new(&arguments.common.engine);
    let found = searcher.guard(|| discovery::find_models(&arguments.paths), watch::give_up);
    output::spare(found.iter().flatten().chain(&arguments.questions.properties).chain(&arguments.scenarios.files))?;
    output::spare(&arguments.common.model.instance)?;
    let pictures = arguments.pictures.prepare(found.iter().flatten().count())?;
    let is_one = matches!(arguments.paths.as_slice(), [path] if !path.is_dir());
    let ci = arguments.ci.prepare()?;
    let batch = Batch::new(&found, is_one, arguments.common.json, &pictures, &ci);
    let check_all = || {
        let checker = ci.unless_refused(Checker::new(arguments, &searcher))?;
        found.iter().try_for_each(|path| batch.add(path.clone().and_then(|path| checker.file(&path, &batch.draft))))
    };
    searcher.guard(check_all, |stop| batch.finish(Some(stop)))?;
    batch.finish(None)
}

impl<'a> Checker<'a> {
    fn new(arguments: &'a Arguments, searcher: &'a Searcher<'a>) -> Result<Self, InputError> {
        let (mut questions, scenarios) = (arguments.questions.load()?, arguments.scenarios.load()?);
        if !scenarios.is_empty() {
            questions.drop_defaults();
        }
        Ok(Self { arguments, questions, scenarios, searcher })
    }

    fn file(&self, path: &Path, draft: &Draft) -> Result<FileResult, InputError> {
        let source = models::open(path)?;
        let mut document = self.arguments.common.model.read_with_symmetry(&source)?;
        let in_this_file = |error: InputError| InputError::new(&source.name, error.to_string());
        let assignment = self.questions.assign(&document.models).map_err(in_this_file)?;
        let Assignment { properties, unchecked, warnings } = assignment;
        if let Some(part) = unchecked.first()
            && self.scenarios.is_empty()
            && properties.iter().all(Vec::is_empty)
        {
            return Err(in_this_file(part.error.clone()));
        }
        document.warnings.extend(warnings);
        draft.begin(
            &source.name,
            document.warnings,
            document.skipped.into_iter().map(Into::into).chain(unchecked).collect(),
        );
        let check = CheckOptions {
            fairness: self.arguments.fairness,
            no_reduction: self.arguments.no_reduction,
            ..CheckOptions::default()
        };
        let decide = |model: &Model, properties: &[Property]| {
            self.searcher.run(&source.name, |options| analysis::check(model, properties, check, options))
        };
        let checked =
            |(model, outcome)| Checked { source: Arc::clone(&source), notation: document.notation, model, outcome };
        let options = self.arguments.common.model.options();
        for scenario in &self.scenarios {
            draft.add(checked(self.arguments.scenarios.decide(scenario, &document.models, &options, &decide)?));
        }
        for (model, properties) in document.models.into_iter().zip(properties).filter(|(_, asked)| !asked.is_empty()) {
            let outcome = decide(&model, &properties)?;
            draft.add(checked((model, outcome)));
        }
        draft
            .take()
            .ok_or_else(|| InputError::new(&source.name, "there is no property to check").remedy("name at least one"))
    }
}
