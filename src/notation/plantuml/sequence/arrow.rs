//! The line of a message, and the names in it.

use crate::notation::plantuml::text::{is_word, keyword, plain};
use crate::notation::uml::interaction::Sort;

/// A participant as a line names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// What other lines call it.
    pub code: String,
    /// What the picture shows, if that is given here.
    pub shown: Option<String>,
}

/// A line with a message.
#[derive(Debug)]
pub struct Arrow {
    pub sender: Option<Mention>,
    pub receiver: Option<Mention>,
    /// The further receivers in `A -> B & C`.
    pub extra_receivers: Vec<Mention>,
    /// Whether it only affects the layout.
    pub is_hidden: bool,
    pub sort: Sort,
    /// Whether it has a head at both ends.
    pub is_mutual: bool,
    /// Whether it is drawn sloping down, as `->(10)` is.
    pub is_slanted: bool,
    /// Whether it has `++`.
    pub activates: bool,
    /// Whether it has `--`.
    pub deactivates: bool,
    pub label: String,
}

/// The name at the start of `text`, whether it is quoted, and the rest.
fn name(text: &str) -> Option<(&str, bool, &str)> {
    if let Some(quoted) = text.strip_prefix(['"', '“']) {
        return quoted.split_once(['"', '”']).map(|(name, rest)| (name, true, rest.trim_start()));
    }
    let end = text.find(|letter| !is_word(letter) && !".@".contains(letter)).unwrap_or(text.len());
    (end > 0).then(|| (&text[..end], false, text[end..].trim_start()))
}

/// The participant at the start of `text`, in any of the forms `A`, `"Long" as A` and `A as "Long"`, and the rest.
pub fn mention(text: &str) -> Option<(Mention, &str)> {
    let (first, _, rest) = name(text)?;
    Some(match keyword(rest, "as").and_then(name) {
        Some((shown, true, rest)) => (Mention { code: first.into(), shown: Some(plain(shown)) }, rest),
        Some((code, false, rest)) => (Mention { code: code.into(), shown: Some(plain(first)) }, rest),
        None => (Mention { code: first.into(), shown: None }, rest),
    })
}

/// `text` without an `o` or `x` that decorates an arrow, and whether it was the `x` of a lost message.
fn undecorated(text: &str, is_decoration: impl Fn(&str) -> bool) -> (&str, bool) {
    let rest = text.strip_prefix(['o', 'x', 'O', 'X']).filter(|rest| is_decoration(rest));
    (rest.unwrap_or(text), rest.is_some() && text.starts_with(['x', 'X']))
}

fn head(text: &str, mark: char) -> (&str, &str) {
    text.split_at(text.find(|letter| ![mark, '\\', '/'].contains(&letter)).unwrap_or(text.len()))
}

/// The number of dashes at the start of `text`, among which a style in square brackets may stand, and the rest.
fn shaft(text: &str) -> (usize, &str) {
    let after = text.trim_start_matches('-');
    let styled = after.strip_prefix('[').and_then(|style| style.split_once(']')).map_or(after, |(_, rest)| rest);
    let rest = styled.trim_start_matches('-');
    (text.len() - after.len() + styled.len() - rest.len(), rest)
}

/// Whether the arrow in the line `text` has the style `hidden`, so that it only affects the layout.
pub fn is_hidden_arrow(text: &str) -> bool {
    let unquoted: String = text.split(['"', '“', '”']).step_by(2).collect();
    let before_label = unquoted.split(':').next().unwrap_or_default();
    let styles = before_label.split('[').skip(1).filter_map(|part| part.split_once(']'));
    styles.flat_map(|(style, _)| style.split([',', ';'])).any(|style| style.trim().eq_ignore_ascii_case("hidden"))
}

/// The message that the line `text` draws, if it draws one.
pub fn arrow(text: &str) -> Option<Arrow> {
    let text = text.trim_start_matches('&').trim_start();
    let text =
        text.strip_prefix('{').and_then(|anchor| anchor.split_once('}')).map_or(text, |(_, rest)| rest.trim_start());
    let (left, rest) = match mention(text) {
        Some((left, rest)) => (Some(left), rest),
        None => (None, text.trim_start_matches(['[', '?']).trim_start()),
    };
    let (rest, left_is_lost) = undecorated(rest, |rest| rest.starts_with(['<', '-', '/', '\\']));
    let (left_head, rest) = head(rest, '<');
    let (dashes, rest) = shaft(rest);
    let (right_head, rest) = head(rest, '>');
    if dashes == 0 || (left_head.is_empty() && right_head.is_empty()) {
        return None;
    }
    let is_before_name =
        |rest: &str| rest.starts_with([']', '?']) || (rest.starts_with(' ') && name(rest.trim_start()).is_some());
    let (rest, right_is_lost) = undecorated(rest, is_before_name);
    let slope = rest.strip_prefix('(').and_then(|slope| slope.split_once(')'));
    let rest = slope.map_or(rest, |(_, rest)| rest).trim_start();
    let (right, mut rest) = match mention(rest) {
        Some((right, rest)) => (Some(right), rest),
        None => (None, rest.trim_start_matches([']', '?'])),
    };
    let mut extra_receivers = Vec::new();
    while let Some((receiver, after)) = rest.strip_prefix('&').and_then(|after| mention(after.trim_start())) {
        extra_receivers.push(receiver);
        rest = after;
    }
    let (marks, label) = rest.split_once(':').unwrap_or((rest, ""));
    if marks.split(['#', '&', '<']).next()?.contains(is_word) || (left.is_none() && right.is_none()) {
        return None;
    }
    let (sender, receiver, tip, is_lost) = match right_head {
        "" => (right, left, left_head, left_is_lost),
        _ => (left, right, right_head, right_is_lost),
    };
    let is_mutual = !left_head.is_empty() && !right_head.is_empty();
    let sort = match tip {
        _ if dashes > 1 => Sort::Reply,
        ">" | "<" if !is_mutual => Sort::Synchronous,
        _ => Sort::Asynchronous,
    };
    Some(Arrow {
        receiver: receiver.filter(|_| !is_lost || sender.is_none()),
        sender,
        extra_receivers,
        is_hidden: is_hidden_arrow(text),
        sort,
        is_mutual,
        is_slanted: slope.is_some(),
        activates: marks.contains("++"),
        deactivates: marks.contains("--"),
        label: plain(label),
    })
}
