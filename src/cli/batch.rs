//! The results of `check`, shown as they come. A bad file does not stop the others.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::ci::CiFiles;
use super::draft::Draft;
use super::exit::Exit;
use super::pictures::Pictures;
use super::{console, models};
use crate::engine::Stop;
use crate::input::InputError;
use crate::report::ci::Suite;
use crate::report::{FileResult, json, text, worst};

type Results = Vec<Result<FileResult, InputError>>;

pub struct Batch<'a> {
    paths: &'a [Result<PathBuf, InputError>],
    /// One file was named, so there is no summary.
    is_one: bool,
    json: bool,
    pictures: &'a Pictures,
    ci: &'a CiFiles,
    /// Those of the first `paths`, until the batch is finished. Another thread may do that while a file is checked.
    results: Mutex<Option<Results>>,
    /// What is known of the next one.
    pub draft: Draft,
}

impl<'a> Batch<'a> {
    pub fn new(
        paths: &'a [Result<PathBuf, InputError>],
        is_one: bool,
        json: bool,
        pictures: &'a Pictures,
        ci: &'a CiFiles,
    ) -> Self {
        Self { paths, is_one, json, pictures, ci, results: Mutex::new(Some(Vec::new())), draft: Draft::default() }
    }

    /// Takes the result for the next path.
    pub fn add(&self, result: Result<FileResult, InputError>) -> Result<()> {
        // A file that is refused midway leaves its draft behind.
        self.draft.take();
        self.results().as_mut().map_or(Ok(()), |results| self.show(result, results))
    }

    /// Sums up, and writes the files. After a `stop`, the paths that have no result yet are left open.
    pub fn finish(&self, stop: Option<Stop>) -> Result<Exit> {
        let mut results = self.results().take().unwrap_or_default();
        for (path, stop) in self.paths[results.len()..].iter().zip(stop.iter().cycle()) {
            let unfinished =
                |path: PathBuf| FileResult::unfinished(models::name(&path), self.draft.take(), stop.clone(), true);
            self.show(path.clone().map(unfinished), &mut results)?;
        }
        match self.is_one {
            true => Ok(()),
            false if self.json => console::print_json(&json::files(&results)),
            false => console::print(&text::summary(&results)),
        }?;
        self.ci.write(|| Suite::of_check(&results))?;
        let is_refused = results.iter().any(Result::is_err);
        if !(is_refused && self.is_one) {
            self.pictures.write(&results)?;
        }
        if is_refused || results.iter().flatten().any(FileResult::has_refused_property) {
            return Ok(Exit::BadInput);
        }
        Ok(worst(results.iter().flatten().map(FileResult::verdict)).into())
    }

    fn show(&self, result: Result<FileResult, InputError>, results: &mut Results) -> Result<()> {
        match result.as_ref().inspect(|result| console::remarks(result)) {
            Ok(result) if self.is_one && self.json => console::print_json(&json::file(result))?,
            Ok(result) if self.is_one => console::print(&text::check(result))?,
            Ok(_) if self.json => {}
            Ok(result) => console::print(&text::check_briefly(result))?,
            Err(error) => console::error(&error.to_string()),
        }
        results.push(result);
        Ok(())
    }

    fn results(&self) -> MutexGuard<'_, Option<Results>> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
