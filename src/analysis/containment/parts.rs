//! The low-level parts into which a name map splits one high-level element. Each must be able to occur.

use std::collections::BTreeSet;

use super::alphabet::Pair;
use super::result::{Fault, Kind};
use crate::model::RuleId;
use crate::model::outline::Element;
use crate::names::normalize_name;
use crate::wording::quoted;

/// One of several low-level names that the map gives a high-level name.
pub(super) struct Part<'a> {
    /// The first letter of the high-level name.
    pub letter: usize,
    pub name: &'a str,
    /// The low-level elements with this name that stand for the high-level name. May be empty.
    pub elements: Vec<&'a Element>,
}

/// The parts of each high-level name that has several, unless the low-level model has none of them.
pub(super) fn list_parts<'a>(pair: &Pair<'a>) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (subject, high_name) in pair.alphabet.subjects.iter().enumerate() {
        let Some(names) = pair.map.get_low_names(high_name).filter(|names| names.len() > 1) else { continue };
        let letters = (0..pair.alphabet.letters.len()).filter(|&index| pair.alphabet.letters[index].subject == subject);
        let elements: Vec<_> = letters.clone().flat_map(|letter| pair.low.elements(letter)).collect();
        let Some(letter) = letters.min().filter(|_| !elements.is_empty()) else { continue };
        for name in names {
            let elements = elements.iter().copied().filter(|element| normalize_name(&element.name) == *name).collect();
            parts.push(Part { letter, name, elements });
        }
    }
    parts
}

impl Part<'_> {
    /// The rules in which the part occurs.
    pub fn get_rules(&self) -> BTreeSet<RuleId> {
        self.elements.iter().flat_map(|element| element.rules.iter().copied()).collect()
    }

    /// The fault of a part that never occurs.
    pub fn create_fault(&self, pair: &Pair) -> Fault {
        let part_name = quoted(self.name);
        let high_name = quoted(pair.alphabet.name(self.letter));
        let (problem, remedy) = if self.elements.is_empty() {
            ("the low-level model lacks it", "Add")
        } else {
            ("no run of the low-level model reaches it", "Connect")
        };
        let mut fault = pair.blame(Kind::Missing, &[self.letter]);
        fault.cause = format!("The map makes {part_name} a part of {high_name}, but {problem}.");
        fault.suggestion = format!("{remedy} {part_name}, or remove it from the map.");
        fault.elements.push(self.name.into());
        if !self.elements.is_empty() {
            fault.low_ids = self.elements.iter().map(|element| element.id.clone()).collect();
        }
        fault
    }
}
