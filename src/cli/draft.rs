//! The result for the file at hand, kept where it outlasts work that is given up.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::report::{Checked, FileResult, UncheckedPart};

#[derive(Default)]
pub struct Draft(Mutex<Option<FileResult>>);

impl Draft {
    pub fn begin(&self, name: &str, warnings: Vec<String>, unchecked: Vec<UncheckedPart>) {
        *self.result() = Some(FileResult { name: name.into(), warnings, behaviours: Vec::new(), unchecked });
    }

    pub fn add(&self, checked: Checked) {
        if let Some(result) = &mut *self.result() {
            result.behaviours.push(checked);
        }
    }

    /// What has been found, if anything.
    pub fn take(&self) -> Option<FileResult> {
        self.result().take().filter(|result| !result.behaviours.is_empty())
    }

    fn result(&self) -> MutexGuard<'_, Option<FileResult>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
