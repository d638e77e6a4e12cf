//! XMI as one tree of typed elements, across a model's file and the files that it refers to.
//!
//! Tools write a feature as an attribute or as child elements, and a reference as an id, an `xmi:idref` or an `href`.
//! [`Element`] hides the difference. Vendors' `xmi:Extension`s are never seen.

mod element;
mod load;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use crate::input::{InputError, Source};
pub use element::Element;

/// A piece of [`Xmi::strings`].
#[derive(Clone, Copy, Default)]
struct Span(usize, usize);

/// An XML element. Its descendants are the records after it, up to `end`.
struct Record {
    file: usize,
    offset: usize,
    parent: Option<usize>,
    end: usize,
    tag: Span,
    kind: Span,
    id: Span,
    /// The `href` or `xmi:idref` of an element that only points to another.
    link: Span,
    text: Span,
    attributes: Range<usize>,
}

struct File {
    source: Source,
    /// Its canonical path, if it is on disk.
    path: Option<PathBuf>,
    records: Range<usize>,
    ids: FxHashMap<Box<str>, usize>,
    /// The files that its `href`s name, by the part before the `#`.
    neighbours: FxHashMap<Box<str>, Option<usize>>,
}

/// A model. Its own file comes first.
#[derive(Default)]
pub struct Xmi {
    strings: String,
    records: Vec<Record>,
    attributes: Vec<(Span, Span)>,
    files: Vec<File>,
    /// The stereotype applications on each element.
    applications: FxHashMap<usize, Vec<usize>>,
    unread_files: Vec<InputError>,
}

impl Xmi {
    /// The model's own file.
    pub fn source(&self) -> &Source {
        &self.files[0].source
    }

    /// The elements of the model's own file, in the file's order.
    pub fn elements(&self) -> impl Iterator<Item = Element<'_>> {
        self.range(self.files[0].records.clone())
    }

    /// Those of [`elements`](Self::elements) whose metaclass is `kind`.
    pub fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = Element<'a>> {
        self.elements().filter(move |element| element.kind() == kind)
    }

    /// The elements of every file that was read.
    pub fn everything(&self) -> impl Iterator<Item = Element<'_>> {
        self.range(0..self.records.len())
    }

    /// The files beside the model that it refers to and that could not be read.
    pub fn unread_files(&self) -> &[InputError] {
        &self.unread_files
    }

    fn range(&self, records: Range<usize>) -> impl Iterator<Item = Element<'_>> {
        records.filter(|&index| self.get(self.records[index].link).is_empty()).map(|index| self.element(index))
    }

    fn element(&self, index: usize) -> Element<'_> {
        Element { xmi: self, index }
    }

    fn get(&self, span: Span) -> &str {
        &self.strings[span.0..span.1]
    }

    /// What an id or a `file#id` means in `file`.
    fn resolve(&self, file: usize, reference: &str) -> Option<Element<'_>> {
        let own = &self.files[file];
        let index = own.ids.get(reference).or_else(|| {
            let (location, id) = reference.split_once('#')?;
            // Eclipse appends a readable path between question marks.
            let id = id.split_once('?').map_or(id, |(id, _)| id);
            let file = if location.is_empty() { file } else { (*own.neighbours.get(location)?)? };
            self.files[file].ids.get(id)
        })?;
        Some(self.element(*index))
    }
}
