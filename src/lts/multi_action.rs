//! mCRL2's multi-actions, such as `send(1)|log`: multisets of actions that occur in one step.

use super::SILENT_NAME;

/// The actions of `label`, if it is two or more separated by `|`. An action is an identifier with optional arguments.
pub fn split_multi_action(label: &str) -> Option<Vec<&str>> {
    let mut depth = 0;
    let actions = label.split(|character| {
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        character == '|' && depth == 0
    });
    let actions: Vec<_> = actions.map(str::trim).collect();
    (actions.len() > 1 && actions.iter().copied().all(is_action)).then_some(actions)
}

fn is_action(text: &str) -> bool {
    let arguments = text.trim_start_matches(|character: char| character.is_alphanumeric() || "_'".contains(character));
    arguments.len() < text.len() && (arguments.is_empty() || arguments.trim_start().strip_circumfix('(', ')').is_some())
}

/// The canonical label of the multiset `actions`, or `None` if it is silent. `tau` is the empty multiset.
pub fn join_multi_action(mut actions: Vec<&str>) -> Option<String> {
    actions.retain(|action| *action != SILENT_NAME);
    actions.sort_unstable();
    (!actions.is_empty()).then(|| actions.join("|"))
}
