//! Finds the model files among the paths that the user gave.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use super::console;
use crate::input::{InputError, Source};
use crate::notation::detection::{FileKind, classify_file, classify_unreadable_file, find_included_file_names};

type FoundPath = Result<PathBuf, InputError>;

/// The files among `paths`, and the models at any depth in the directories among them, sorted by name.
///
/// A named file with no behaviour is omitted if any other path remains, so that a shell pattern acts like a directory.
pub fn find_models(paths: &[PathBuf]) -> Vec<FoundPath> {
    let has_no_behaviour = |path: &&PathBuf| {
        paths.len() > 1
            && path.is_file()
            && Source::peek(path).is_ok_and(|source| classify_file(&source) == FileKind::NoBehaviour)
    };
    let (mut omitted, mut remaining): (Vec<_>, Vec<_>) = paths.iter().partition(has_no_behaviour);
    if remaining.is_empty() {
        std::mem::swap(&mut omitted, &mut remaining);
    }
    for path in omitted {
        console::note(&format!("{} describes no behaviour, so there is nothing to check in it", path.display()));
    }
    let expand_path = |path: &PathBuf| if path.is_dir() { scan_directory(path) } else { vec![Ok(path.clone())] };
    remaining.into_iter().flat_map(expand_path).collect()
}

fn scan_directory(directory: &Path) -> Vec<FoundPath> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    let mut candidates = Vec::new();
    let mut included_names = FxHashSet::default();
    for entry in WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(is_visible) {
        candidates.push(match entry {
            Ok(entry) => Ok((classify_path(entry.path(), &mut included_names), entry.into_path())),
            Err(error) => Err(InputError::new(directory.display().to_string(), error.to_string())),
        });
    }
    let is_included =
        |path: &Path| path.file_name().is_some_and(|name| included_names.contains(&*name.to_string_lossy()));
    let select_model = |(kind, path): (FileKind, PathBuf)| {
        (kind == FileKind::Model || (kind == FileKind::Fragment && !is_included(&path))).then_some(path)
    };
    let models: Vec<_> = candidates.into_iter().filter_map(|entry| entry.map(select_model).transpose()).collect();
    if models.is_empty() {
        return vec![Err(InputError::new(directory.display().to_string(), "is a folder with no model in it"))];
    }
    models
}

/// Classifies the directory entry at `path`, and adds the files that it includes to `included_names`.
fn classify_path(path: &Path, included_names: &mut FxHashSet<String>) -> FileKind {
    // Opening a pipe or a device can block. A dangling symbolic link has no metadata, and fails to open below.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return FileKind::Unrelated;
    }
    match Source::peek(path) {
        Ok(source) => {
            let kind = classify_file(&source);
            if kind != FileKind::Unrelated {
                included_names.extend(find_included_file_names(&source).map(String::from));
            }
            kind
        }
        Err(error) => classify_unreadable_file(&error.origin),
    }
}
