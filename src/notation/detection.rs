//! Classifies the files of a directory, so that no model is ignored and no other file is reported as an invalid model.

use std::path::Path;

use super::{NOTATIONS, Reader, plantuml, uml};
use crate::input::Source;

/// Extensions that only model files have.
const MODEL_EXTENSIONS: &[&str] = &["aut", "bpmn", "bpmn2", "dve", "henshin", "pnml", "tapn", "uml"];
/// Extensions of PlantUML files, which also hold include fragments and diagrams that are not UML.
const PLANTUML_EXTENSIONS: &[&str] = &["plantuml", "pu", "puml", "wsd"];
/// Extensions that models share with other files.
const XML_EXTENSIONS: &[&str] = &["mdxml", "xmi", "xml"];
const MERMAID_EXTENSIONS: &[&str] = &["mermaid", "mmd"];
/// The first keywords of the Mermaid diagrams that describe behaviour.
const MERMAID_BEHAVIOUR_KEYWORDS: &[&str] = &["flowchart", "graph", "sequenceDiagram", "stateDiagram"];
/// Behavioural notations that have no reader, by extension.
const UNSUPPORTED_NOTATIONS: &[(&str, &str)] =
    &[("mdzip", "a zipped Cameo project"), ("pml", "Promela"), ("scxml", "SCXML"), ("tla", "TLA+")];

/// What a file contains.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    /// A behavioural model, which may be empty, malformed or in an unsupported notation.
    Model,
    /// PlantUML commands without `@startuml`: a malformed model, unless another file includes it.
    Fragment,
    /// A model with no behaviour, such as DMN, a class diagram or a UML library.
    NoBehaviour,
    /// Anything else.
    Unrelated,
}

/// Whether `source` is meant to be a behavioural model, even a malformed one. Libraries, DMN and class diagrams are not.
pub fn is_model(source: &Source) -> bool {
    classify_file(source) == FileKind::Model
}

/// Classifies `source` by its content and its extension.
pub(crate) fn classify_file(source: &Source) -> FileKind {
    let kind = if is_xml(source) { classify_xml(source) } else { classify_text(source) };
    let has_model_name = has_extension(source, MODEL_EXTENSIONS) || find_unsupported_notation(source).is_some();
    if kind == FileKind::Unrelated && has_model_name { FileKind::Model } else { kind }
}

/// Classifies the file `name`, whose content cannot be read.
pub(crate) fn classify_unreadable_file(name: &str) -> FileKind {
    classify_file(&Source::new(name, ""))
}

fn classify_text(source: &Source) -> FileKind {
    if plantuml::recognise(&source.text) {
        return if plantuml::has_behaviour(source) { FileKind::Model } else { FileKind::NoBehaviour };
    }
    if has_extension(source, PLANTUML_EXTENSIONS) {
        return classify_plantuml_fragment(source);
    }
    let is_recognised =
        NOTATIONS.iter().any(|(_, reader)| matches!(reader, Reader::Text(recognise, _) if recognise(&source.text)));
    // An XML file that does not start with a tag has lost its content, which may have been a model.
    if is_recognised || has_extension(source, XML_EXTENSIONS) { FileKind::Model } else { FileKind::Unrelated }
}

/// Classifies a PlantUML file that has no `@startuml`.
fn classify_plantuml_fragment(source: &Source) -> FileKind {
    if source.text.trim().is_empty() {
        return FileKind::Model;
    }
    let is_other_diagram = source.text.lines().any(|line| line.trim_start().starts_with("@start"));
    let diagram = Source::new(&source.name, format!("@startuml\n{}\n@enduml", source.text));
    if is_other_diagram || !plantuml::has_behaviour(&diagram) { FileKind::NoBehaviour } else { FileKind::Fragment }
}

fn classify_xml(source: &Source) -> FileKind {
    let mut root_tags_by_notation = NOTATIONS.iter().filter_map(|(name, reader)| match reader {
        Reader::Xml(root_tags, _) => Some((name.to_uppercase(), *root_tags)),
        Reader::Text(..) => None,
    });
    let is_model = match source.xml() {
        Ok(xml) => {
            let root = xml.root_element();
            let namespace = root.tag_name().namespace();
            if namespace.is_some_and(|uri| uri.contains("/DMN/")) || uml::is_library(source, &xml) {
                return FileKind::NoBehaviour;
            }
            // Other standards use the same root tags: WSDL has `definitions` too.
            root_tags_by_notation.any(|(notation, root_tags)| {
                let declares_notation = root.namespaces().any(|entry| entry.uri().to_uppercase().contains(&notation));
                root_tags.contains(&root.tag_name().name()) && (namespace.is_none() || declares_notation)
            })
        }
        Err(_) => match find_first_tag(&source.text) {
            Some(tag) => root_tags_by_notation.any(|(_, root_tags)| root_tags.contains(&tag)),
            None => has_extension(source, XML_EXTENSIONS),
        },
    };
    if is_model { FileKind::Model } else { FileKind::Unrelated }
}

/// The local name in the first start tag of `text`, which need not be well-formed. A truncated name is `None`.
fn find_first_tag(text: &str) -> Option<&str> {
    let mut rest = text;
    loop {
        rest = rest.split_once('<')?.1;
        if rest.starts_with("!--") {
            rest = rest.split_once("-->")?.1;
        } else if !rest.starts_with(['?', '!']) {
            let end = rest.find(|character: char| character.is_whitespace() || "/>".contains(character))?;
            return rest[..end].rsplit(':').next();
        }
    }
}

/// The name of the notation of `source`, if that describes behaviour and has no reader.
pub(super) fn find_unsupported_notation(source: &Source) -> Option<&'static str> {
    let starts_behaviour =
        |line: &str| MERMAID_BEHAVIOUR_KEYWORDS.iter().any(|keyword| line.trim_start().starts_with(keyword));
    if has_extension(source, MERMAID_EXTENSIONS) && source.text.lines().any(starts_behaviour) {
        return Some("a Mermaid diagram");
    }
    UNSUPPORTED_NOTATIONS.iter().find(|(extension, _)| has_extension(source, &[extension])).map(|(_, name)| *name)
}

/// The file names, without directories, in the PlantUML include directives of `source`.
pub(crate) fn find_included_file_names(source: &Source) -> impl Iterator<Item = &str> {
    let directives = source.text.lines().filter_map(|line| line.trim_start().strip_prefix("!include"));
    directives.filter_map(|directive| {
        let path = directive.split_once(char::is_whitespace)?.1.split('!').next()?;
        path.trim().trim_matches('"').rsplit(['/', '\\']).next()
    })
}

pub(super) fn is_xml(source: &Source) -> bool {
    source.text.trim_start().starts_with('<')
}

/// Whether the name of `source` has one of `extensions`, ignoring case.
pub(super) fn has_extension(source: &Source, extensions: &[&str]) -> bool {
    let actual = Path::new(&source.name).extension().unwrap_or_default();
    extensions.iter().any(|expected| actual.eq_ignore_ascii_case(expected))
}

#[cfg(test)]
mod tests {
    use super::FileKind::{Fragment, Model, NoBehaviour, Unrelated};
    use super::*;

    #[test]
    fn files_are_classified_by_content_and_extension() {
        let dmn = r#"<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" xmlns:b="http://bpmn.io/b"/>"#;
        for (name, text, expected) in [
            ("a.puml", "", Model),
            ("a.xmi", " \n", Model),
            ("a.bpmn20.xml", "version https://git-lfs.github.com/spec/v1", Model),
            ("a.xml", "<?xml version='1.0'?><!-- <b> --><bpmn:defin", Model),
            ("a.xml", "<!-- <b> --><uml:Model name='", Model),
            ("a.xml", "<project><build>", Unrelated),
            ("a.xml", "<project/>", Unrelated),
            ("a.BPMN", "<project/>", Model),
            ("a.txt", "", Unrelated),
            ("a.dmn", dmn, NoBehaviour),
            ("a.puml", "@startuml\n@enduml", Model),
            ("a.puml", "@startuml\nclass Invoice\n@enduml", NoBehaviour),
            ("a.puml", "@startuml\nclass Invoice\n@enduml\n@startuml\nA -> B : m\n@enduml", Model),
            ("a.puml", "@startuml\nskinparam monochrome true\n@enduml", NoBehaviour),
            ("a.puml", "@startuml\n!include missing.puml\n@enduml", Model),
            ("a.puml", "@startuml\nentity Order {\n *id\n}\n@enduml", NoBehaviour),
            ("a.puml", "@startuml\nOrder ||--o{ Item\n@enduml", NoBehaviour),
            ("a.puml", "@startuml\nentity Order\nOrder -> Item : add\n@enduml", Model),
            ("a.puml", "@startuml\n!include <C4/C4_Context>\nPerson(a, \"A\")\n@enduml", NoBehaviour),
            ("a.puml", "@startuml\n!include <C4/C4_Sequence>\nRel(a, b, \"m\")\n@enduml", Model),
            ("a.puml", "@startmindmap\n* root\n@endmindmap", NoBehaviour),
            ("a.puml", "!define COLOUR red", NoBehaviour),
            ("a.puml", "start\n:Work;\nstop", Fragment),
            ("a.mmd", "sequenceDiagram\n A->>B: m", Model),
            ("a.mmd", "classDiagram\n class A", Unrelated),
            ("a.scxml", "<scxml/>", Model),
        ] {
            assert_eq!(classify_file(&Source::new(name, text)), expected, "{name}: {text}");
        }
    }
}
