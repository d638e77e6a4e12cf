//! Which kind of diagram a block is. PlantUML has no declaration for it, so the commands decide.

use super::decoration::opens_action;
use super::line::Line;
use super::text::{any_keyword, keyword};

/// A kind of diagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An activity diagram in the current syntax.
    Activity,
    /// An activity diagram in the legacy syntax, with `(*)` and arrows.
    LegacyActivity,
    /// A sequence diagram.
    Sequence,
    /// A state diagram.
    State,
    /// A class, component or other diagram of structure.
    Structure,
    /// An empty diagram, or one of no known kind.
    Other,
}

const PARTICIPANTS: &[&str] = &["participant", "activate", "deactivate", "autoactivate"];
const STRUCTURE: &[&str] = &[
    "class",
    "abstract",
    "interface",
    "enum",
    "object",
    "component",
    "usecase",
    "package",
    "namespace",
    "node",
    "rectangle",
    "artifact",
    "cloud",
    "folder",
    "robust",
    "concise",
    "salt",
    "nwdiag",
    "annotation",
    "archimate",
    "binary",
    "card",
    "clock",
    "frame",
    "json",
    "map",
    "storage",
    "struct",
];
const RELATIONS: &[&str] = &["<|-", "-|>", "<|.", ".|>", "*--", "--*", "..>", "<..", " -- ", " .. ", " o-- ", " --o "];
/// The cardinalities at the left end of a relation in an entity-relationship diagram.
const CARDINALITIES: &[&str] = &["||-", "||.", "|o-", "|o.", "}o-", "}o.", "}|-", "}|."];

impl Kind {
    pub(super) fn of(lines: &[Line]) -> Self {
        // What follows a colon is free text.
        let heads = || lines.iter().map(|line| line.text.split(':').next().unwrap_or_default().trim());
        let declares = |words: &[&str]| {
            let is_name =
                |rest: &str| rest.starts_with(|letter: char| letter.is_alphanumeric() || "\"[(_".contains(letter));
            heads().any(|head| any_keyword(head, words).is_some_and(is_name))
        };
        let has = |marks: &[&str]| heads().any(|head| marks.iter().any(|mark| head.contains(mark)));
        let has_start = lines.iter().any(|line| keyword(&line.text, "start") == Some(""));
        let has_action = lines.iter().any(|line| opens_action(&line.text) && !is_actor(&line.text));
        if (has_start && has_action) || ((has_start || has_action) && !declares(PARTICIPANTS) && !has(&["[*]"])) {
            Self::Activity
        } else if has(&["(*)", "(*top)"]) {
            Self::LegacyActivity
        } else if has(&["[*]"]) || (declares(&["state"]) && !declares(PARTICIPANTS)) {
            Self::State
        } else if declares(PARTICIPANTS) {
            Self::Sequence
        } else if declares(STRUCTURE)
            || has(RELATIONS)
            || has(CARDINALITIES)
            || heads().any(opens_container)
            || heads().any(is_use_case_or_component)
            || lines.iter().any(|line| is_actor(&line.text))
        {
            Self::Structure
        } else if heads().any(|head| head.contains('-') && head.contains(['<', '>', '\\', '/'])) {
            Self::Sequence
        } else {
            Self::Other
        }
    }
}

/// Whether `head` declares an element with a body. A sequence diagram has the same keywords, and no bodies.
fn opens_container(head: &str) -> bool {
    head.ends_with('{') && any_keyword(head, &["entity", "database", "queue"]).is_some()
}

/// A use-case diagram writes an actor as `:name:`.
fn is_actor(text: &str) -> bool {
    let rest = text.strip_prefix(':').and_then(|rest| rest.split_once(':')).map(|(_, rest)| rest.trim());
    !text.ends_with(';') && rest.is_some_and(|rest| rest.starts_with(['-', '.', '<']) || keyword(rest, "as").is_some())
}

fn is_use_case_or_component(head: &str) -> bool {
    let after_arrow = head.split_once("->").map(|(_, target)| target.trim_start());
    [Some(head), after_arrow].into_iter().flatten().any(|end| {
        let is_component = end.strip_prefix('[').is_some_and(|name| name.starts_with(char::is_alphabetic));
        (is_component && end.contains(']'))
            || end.strip_prefix('(').is_some_and(|name| name.starts_with(char::is_alphabetic))
    })
}
