//! How a label is spelled. Inside quotes, a backslash keeps what follows from meaning anything else.

use crate::lts::{SILENT, SILENT_NAME, join_multi_action, split_multi_action};
use crate::wording::steers;

/// What is written after a backslash, and what that stands for.
const ESCAPES: [(char, char); 4] = [('"', '"'), ('\\', '\\'), ('n', '\n'), ('r', '\r')];

fn is_silent(text: &str) -> bool {
    text == "i" || text == SILENT_NAME
}

/// The text of `label`, which is called `name`.
pub fn spell(label: u32, name: &str) -> String {
    if label == SILENT {
        return "i".into();
    }
    let mut text = String::from(if is_silent(name) { "\"\\" } else { "\"" });
    let is_canonical =
        split_multi_action(name).is_none_or(|actions| join_multi_action(actions).as_deref() == Some(name));
    for letter in name.chars() {
        match ESCAPES.iter().find(|(_, meaning)| *meaning == letter) {
            // mCRL2 ends a label at its first quote, even after a backslash. A bare `|` would let a reader reorder `name`.
            _ if letter == '"' || (letter == '|' && !is_canonical) => text.extend(letter.escape_unicode()),
            Some(&(escape, _)) => text.extend(['\\', escape]),
            None if steers(letter) => text.extend(letter.escape_unicode()),
            None => text.push(letter),
        }
    }
    text + "\""
}

/// The name that `text` spells, with a multi-action in its canonical order, or `None` if it is silent.
pub fn name(text: &str) -> Result<Option<String>, &'static str> {
    let inner = match text.strip_prefix('"') {
        Some(quoted) => quoted.strip_suffix('"').ok_or("has a label with no closing quote")?,
        None if text.is_empty() => return Err("has no label"),
        None => text,
    };
    if is_silent(inner) {
        return Ok(None);
    }
    let canonical = split_multi_action(inner).map_or_else(|| Some(inner.to_owned()), join_multi_action);
    Ok(if text.starts_with('"') { canonical.as_deref().map(unescape_label) } else { canonical })
}

/// The name that `inner`, the text between a label's quotes, stands for.
fn unescape_label(inner: &str) -> String {
    let (mut name, mut rest) = (String::new(), inner.strip_prefix('\\').filter(|it| is_silent(it)).unwrap_or(inner));
    while let Some((before, after)) = rest.split_once('\\') {
        let letter;
        (letter, rest) = unescape(after).unwrap_or(('\\', after));
        name.extend(before.chars().chain([letter]));
    }
    name + rest
}

/// The letter that a backslash before `text` stands for, and the text after that.
fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(code) = text.strip_prefix("u{") {
        let (digits, rest) = code.split_at(code.bytes().take_while(u8::is_ascii_hexdigit).count());
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest.strip_prefix('}')?));
    }
    ESCAPES.iter().find_map(|&(escape, meaning)| Some((meaning, text.strip_prefix(escape)?)))
}
