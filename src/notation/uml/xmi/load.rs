//! Reading a model's file and the files that its `href`s name.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::{File, Record, Span, Xmi};
use crate::input::{InputError, Source};

/// The most files that are read for one model.
const MAX_FILES: usize = 256;
/// The extensions of the files that an `href` may lead to.
const EXTENSIONS: &[&str] = &["uml", "xmi", "xml", "mdxml", "emx", "efx"];
/// Features that point to profiles and metamodels, which say nothing about behaviour.
const UNFOLLOWED: &[&str] = &["appliedProfile", "references", "metaclassReference", "metamodelReference"];

/// Eclipse leaves out the type of an element where it is the type of the feature.
const FEATURE_TYPES: &[(&str, &str)] = &[
    ("region", "Region"),
    ("transition", "Transition"),
    ("trigger", "Trigger"),
    ("deferrableTrigger", "Trigger"),
    ("connectionPoint", "Pseudostate"),
    ("connection", "ConnectionPointReference"),
    ("lifeline", "Lifeline"),
    ("message", "Message"),
    ("operand", "InteractionOperand"),
    ("formalGate", "Gate"),
    ("actualGate", "Gate"),
    ("cfragmentGate", "Gate"),
    ("generalOrdering", "GeneralOrdering"),
    ("ownedAttribute", "Property"),
    ("ownedOperation", "Operation"),
    ("ownedParameter", "Parameter"),
    ("ownedConnector", "Connector"),
    ("ownedLiteral", "EnumerationLiteral"),
    ("ownedRule", "Constraint"),
    ("handler", "ExceptionHandler"),
    ("clause", "Clause"),
    ("structuredNode", "StructuredActivityNode"),
];

impl Xmi {
    /// Reads `xml`, which is the text of `source`, and the files beside it that it refers to.
    pub fn load(source: &Source, xml: &roxmltree::Document<'_>) -> Self {
        let mut xmi = Self::default();
        xmi.add_file(source.clone(), Path::new(&source.name).canonicalize().ok(), xml);
        let mut file = 0;
        while file < xmi.files.len() {
            xmi.follow_links(file);
            file += 1;
        }
        xmi.find_applications();
        xmi
    }

    /// The same, from the text alone.
    pub fn parse(source: &Source) -> Result<Self, crate::input::InputError> {
        Ok(Self::load(source, &source.xml()?))
    }

    fn keep(&mut self, text: &str) -> Span {
        let start = self.strings.len();
        self.strings.push_str(text.trim());
        Span(start, self.strings.len())
    }

    fn add_file(&mut self, source: Source, path: Option<PathBuf>, xml: &roxmltree::Document<'_>) {
        let first = self.records.len();
        let mut ids = FxHashMap::default();
        let mut pending = vec![(xml.root_element(), None)];
        while let Some((node, parent)) = pending.pop() {
            let index = self.records.len();
            let record = self.record(node, parent);
            if record.id.0 < record.id.1 && record.link.0 == record.link.1 {
                ids.entry(self.get(record.id).into()).or_insert(index);
            }
            self.records.push(record);
            let is_content = |child: &roxmltree::Node| {
                child.is_element() && !matches!(child.tag_name().name(), "Extension" | "Documentation")
            };
            pending.extend(node.children().rev().filter(is_content).map(|child| (child, Some(index))));
        }
        for index in (first..self.records.len()).rev() {
            if let Record { parent: Some(parent), end, .. } = self.records[index] {
                self.records[parent].end = self.records[parent].end.max(end);
            }
        }
        self.files.push(File {
            source,
            path,
            records: first..self.records.len(),
            ids,
            neighbours: FxHashMap::default(),
        });
    }

    fn record(&mut self, node: roxmltree::Node, parent: Option<usize>) -> Record {
        let tag = node.tag_name().name();
        let (mut kind, mut id, mut link) = (None, "", "");
        let first = self.attributes.len();
        for attribute in node.attributes() {
            let value = attribute.value();
            match (attribute.namespace().is_some(), attribute.name()) {
                (true, "type") => kind = value.rsplit(':').next(),
                (true, "id") => id = value,
                (true, "idref") | (false, "href") => link = value,
                (true, _) => {}
                (false, name) => {
                    let pair = (self.keep(name), self.keep(value));
                    self.attributes.push(pair);
                }
            }
        }
        let implied = || FEATURE_TYPES.iter().find(|(feature, _)| *feature == tag).map(|(_, kind)| *kind);
        let kind = kind.or_else(|| tag.starts_with(char::is_uppercase).then_some(tag)).or_else(implied);
        let is_application = node.tag_name().namespace().is_some() && parent.is_some();
        Record {
            file: self.files.len(),
            offset: node.range().start,
            parent,
            end: self.records.len() + 1,
            tag: self.keep(tag),
            kind: self.keep(kind.unwrap_or(if is_application { tag } else { "" })),
            id: self.keep(id),
            link: self.keep(link),
            text: self.keep(node.text().unwrap_or_default()),
            attributes: first..self.attributes.len(),
        }
    }

    fn follow_links(&mut self, file: usize) {
        let Some(folder) = self.files[file].path.as_deref().and_then(Path::parent).map(Path::to_owned) else { return };
        for index in self.files[file].records.clone() {
            let record = &self.records[index];
            let Some((location, _)) = self.get(record.link).split_once('#') else { continue };
            if !UNFOLLOWED.contains(&self.get(record.tag)) && !self.files[file].neighbours.contains_key(location) {
                let location: Box<str> = location.into();
                let neighbour = locate(&folder, &location).and_then(|path| self.open(path));
                self.files[file].neighbours.insert(location, neighbour);
            }
        }
    }

    /// The number of the file at `path`, which is read once.
    fn open(&mut self, path: PathBuf) -> Option<usize> {
        if let Some(known) = self.files.iter().position(|file| file.path.as_ref() == Some(&path)) {
            return Some(known);
        }
        if self.files.len() >= MAX_FILES {
            let cause = format!("the model refers to more than {MAX_FILES} files");
            self.record_unread_file(InputError::new(path.display().to_string(), cause));
            return None;
        }
        let read = Source::open(&path).and_then(|source| {
            self.add_file(source.clone(), Some(path), &source.xml()?);
            Ok(self.files.len() - 1)
        });
        read.map_err(|error| self.record_unread_file(error)).ok()
    }

    fn record_unread_file(&mut self, error: InputError) {
        if self.unread_files.iter().all(|known| known.origin != error.origin) {
            self.unread_files.push(error);
        }
    }

    /// A stereotype application stands beside the model and names its element in a feature `base_Metaclass`.
    fn find_applications(&mut self) {
        let mut applications = FxHashMap::<usize, Vec<usize>>::default();
        for application in self.files.iter().flat_map(|file| self.element(file.records.start).children()) {
            let attributes = application.attributes().map(|(name, _)| name);
            let mut features = attributes.chain(application.child_records().map(|child| child.tag()));
            if let Some(base) = features.find(|name| name.starts_with("base_")).and_then(|name| application.get(name)) {
                applications.entry(base.index).or_default().push(application.index);
            }
        }
        self.applications = applications;
    }
}

/// The file that `location` names. A relative path starts at `folder`. Of an address or an absolute path only the
/// file's name counts, and is looked for in `folder`, so nothing is ever fetched.
fn locate(folder: &Path, location: &str) -> Option<PathBuf> {
    let location = percent_encoding::percent_decode_str(location).decode_utf8_lossy().replace('\\', "/");
    let is_relative = !location.contains(':') && !location.starts_with('/');
    let name = location.rsplit('/').next()?;
    let (_, extension) = name.rsplit_once('.')?;
    EXTENSIONS.iter().find(|known| known.eq_ignore_ascii_case(extension))?;
    let candidates = is_relative.then_some(&*location).into_iter().chain([name]);
    candidates.map(|candidate| folder.join(candidate)).find(|path| path.is_file())?.canonicalize().ok()
}
