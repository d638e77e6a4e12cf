//! Comparison of the names that modellers give to elements.

use unicode_normalization::UnicodeNormalization;

use crate::wording::single_spaced;

/// Characters that only separate words or punctuate a sentence, unless [`get_loose_key`] finds an operator in them.
const PUNCTUATION: &str = "_-‐‑–—.,:;!?¿¡'\"`‘’“”„«»…。、\u{ad}\u{200b}\u{feff}";
/// Brackets are significant only in a name that contains an operator.
const BRACKETS: &str = "()[]{}";
const OPERATORS: &str = "+*/%^<>=&|~¬∧∨≠≤≥×÷−";

/// `name` in NFC with single spaces. Two names are equal if these are.
pub fn normalize_name(name: &str) -> String {
    single_spaced(&name.nfc().collect::<String>())
}

/// `name` without case, spacing and word separators. Operators, the grouping of digits and combining marks remain.
pub fn get_loose_key(name: &str) -> String {
    let characters: Vec<char> = normalize_name(name).chars().collect();
    let has_operator = characters.iter().any(|&character| OPERATORS.contains(character));
    let mut key = String::new();
    let mut follows_separator = false;
    for (index, &character) in characters.iter().enumerate() {
        let is_separator =
            character == ' ' || PUNCTUATION.contains(character) || (BRACKETS.contains(character) && !has_operator);
        if is_separator && !is_significant(&characters[..index], character, &characters[index + 1..]) {
            follows_separator = true;
            continue;
        }
        if follows_separator && character.is_numeric() && key.ends_with(char::is_numeric) {
            key.push(' ');
        }
        follows_separator = false;
        key.extend(character.to_lowercase());
    }
    if key.is_empty() { name.split_whitespace().collect() } else { key }
}

/// Whether the punctuation character `mark`, between `prefix` and `suffix`, is an operator or part of a number.
fn is_significant(prefix: &[char], mark: char, suffix: &[char]) -> bool {
    let previous = prefix.last().copied().unwrap_or(' ');
    let next = suffix.first().copied().unwrap_or(' ');
    match mark {
        '-' if (previous, next) == (' ', ' ') => {
            // A spaced hyphen between two words is a dash, unless the name is a formula.
            let is_formula = prefix.iter().chain(suffix).any(|&character| OPERATORS.contains(character));
            let is_word = |characters: &[char]| characters.iter().all(|character| character.is_alphabetic());
            let left_word = prefix.len().checked_sub(3).map(|start| &prefix[start..start + 2]);
            is_formula || !left_word.is_some_and(is_word) || !suffix.get(1..3).is_some_and(is_word)
        }
        '-' => {
            let left_length = prefix.iter().rev().take(2).take_while(|character| character.is_alphanumeric()).count();
            let right_length = suffix.iter().take(2).take_while(|character| character.is_alphanumeric()).count();
            let is_subtraction = (left_length, right_length) == (1, 1) || (previous.is_numeric() && next.is_numeric());
            left_length == 0 || right_length == 0 || is_subtraction
        }
        '!' => next == '=' || (!previous.is_alphanumeric() && (next.is_alphanumeric() || next == '(')),
        '?' => !previous.is_alphanumeric() && next.is_alphanumeric(),
        ':' if next == '=' => true,
        '.' | ',' | ':' => next.is_numeric() && !previous.is_alphabetic(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::get_loose_key;

    #[test]
    fn loose_key_ignores_case_spacing_and_word_separators() {
        for (left, right) in [
            ("Send e-mail", "sendEMail!"),
            ("Step-1", "step 1"),
            ("Order - check", "Order check"),
            ("Set x>0", "set_x > 0"),
            ("Pay (by card)", "Pay by card."),
            ("Pru\u{308}fen", "PRÜFEN"),
        ] {
            assert_eq!(get_loose_key(left), get_loose_key(right));
        }
    }

    #[test]
    fn loose_key_keeps_operators_digit_groups_and_combining_marks() {
        for (left, right) in [
            ("Set x > 0", "Set x < 0"),
            ("x = 1", "x != 1"),
            ("x = 1", "x = -1"),
            ("a-b", "ab"),
            ("a - b", "a b"),
            ("net = gross - tax", "net = gross tax"),
            ("count--", "count"),
            ("Check !ok", "Check ok"),
            ("(a + b) * c", "a + (b * c)"),
            ("Pay 1.5", "Pay 15"),
            ("Pay 1,500", "Pay 1.500"),
            ("Room 1 12", "Room 11 2"),
            ("ไม้", "ไม่"),
            ("Build C#", "Build C"),
        ] {
            assert_ne!(get_loose_key(left), get_loose_key(right));
        }
    }
}
