//! What is compared: the high-level model's elements, and the low-level ones that stand for them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::NameMap;
use super::patterns;
use super::result::{Fault, Kind, Level};
use crate::analysis::spelling;
use crate::model::outline::{Element, Form, Occurrence, Outline};
use crate::model::{Model, RuleId};
use crate::names::normalize_name;
use crate::wording::quoted;

/// The most missing names for which a like one is looked for.
pub(super) const MOST_NEAR_MISSES: usize = 100;

/// The high-level model's elements. Equal names are one.
pub(super) struct Alphabet {
    /// The names, as first spelled. A finding blames these *subjects*.
    pub subjects: Vec<String>,
    /// What can occur: a subject, and in an interaction how and where.
    pub letters: Vec<Letter>,
    /// The letters whose order is compared together.
    pub views: Vec<View>,
}

pub(super) struct Letter {
    pub subject: usize,
    pub kind: Occurrence,
    pub view: usize,
    /// Positions in the high-level outline's elements.
    pub elements: Vec<usize>,
}

pub(super) struct View {
    /// Empty unless the models are compared lifeline by lifeline.
    pub lifeline: String,
    pub letters: Vec<usize>,
}

/// The participant at which `element` occurs.
fn place(element: &Element) -> &str {
    if element.kind == Occurrence::Sending { &element.sender } else { &element.receiver }
}

impl Alphabet {
    pub fn new(high: &Outline, low: &Outline) -> Self {
        let counts = |element: &Element| match (high.form, element.kind) {
            (Form::Process, kind) => kind == Occurrence::Work,
            (Form::Interaction, Occurrence::Sending) => low.form == Form::Interaction,
            (_, kind) => kind == Occurrence::Receipt,
        };
        Self::of(high, |element| (counts(element) && !element.name.is_empty()).then(|| normalize_name(&element.name)))
    }

    /// All messages of a choreography, named or not. Those between different participants differ.
    pub fn of_messages(outline: &Outline) -> Self {
        let identity = |it: &Element| format!("{:?}", (normalize_name(&it.name), &it.sender, &it.receiver));
        Self::of(outline, |element| (element.kind == Occurrence::Receipt).then(|| identity(element)))
    }

    /// The elements that have an `identity`, with one subject for each.
    fn of(high: &Outline, identity: impl Fn(&Element) -> Option<String>) -> Self {
        let (mut subjects, mut views, mut letters) = (IndexMap::new(), IndexMap::new(), IndexMap::new());
        for (at, element) in high.elements.iter().enumerate() {
            let Some(identity) = identity(element) else { continue };
            let lifeline = if high.form == Form::Interaction { place(element) } else { "" };
            let (subject, view) = (subjects.entry(identity), views.entry(normalize_name(lifeline)));
            let (name, next) = ((subject.index(), view.index(), element.kind), letters.len());
            subject.or_insert_with(|| if element.name.is_empty() { &element.id } else { &element.name }.clone());
            let view = view.or_insert_with(|| View { lifeline: lifeline.into(), letters: Vec::new() });
            let letter = letters.entry(name).or_insert_with(|| {
                view.letters.push(next);
                Letter { subject: name.0, view: name.1, kind: element.kind, elements: Vec::new() }
            });
            letter.elements.push(at);
        }
        Self {
            subjects: subjects.into_values().collect(),
            letters: letters.into_values().collect(),
            views: views.into_values().collect(),
        }
    }

    pub fn name(&self, letter: usize) -> &str {
        &self.subjects[self.letters[letter].subject]
    }

    /// The letter in a formula.
    pub fn label(&self, letter: usize) -> String {
        let (this, name) = (&self.letters[letter], self.name(letter));
        match (this.kind, self.views[this.view].lifeline.as_str()) {
            (_, "") => name.into(),
            (Occurrence::Sending, lifeline) => format!("{lifeline} sends {name}"),
            (_, lifeline) => format!("{lifeline} receives {name}"),
        }
    }

    /// The letter in a sentence.
    pub fn mention(&self, letter: usize) -> String {
        let (this, name) = (&self.letters[letter], quoted(self.name(letter)));
        match (this.kind, self.views[this.view].lifeline.is_empty()) {
            (_, true) => name,
            (Occurrence::Sending, _) => format!("the sending of {name}"),
            _ => format!("the receipt of {name}"),
        }
    }

    /// For each letter, the elements of `low` that stand for it.
    fn cast(&self, high: &Outline, low: &Outline, map: &NameMap) -> Vec<Vec<usize>> {
        let mut indices_by_name = FxHashMap::<_, Vec<usize>>::default();
        for kind in [Occurrence::Work, Occurrence::Sending, Occurrence::Receipt] {
            let elements = || low.elements.iter().enumerate().filter(|(_, element)| element.kind == kind);
            let low_names = elements().map(|(_, element)| element.name.as_str());
            let matches = map.match_names(self.subjects.iter().map(String::as_str), low_names);
            for (index, element) in elements() {
                let Some(high_name) = matches.get(element.name.as_str()) else { continue };
                indices_by_name.entry(high_name.clone()).or_default().push(index);
            }
        }
        let by_lifeline = high.form == Form::Interaction && low.form == Form::Interaction;
        let lifelines = patterns::counterparts(high, low, map);
        let actors = |letter: &Letter| -> Vec<usize> {
            let high_name = normalize_name(&self.subjects[letter.subject]);
            let mut indices = indices_by_name.get(&high_name).cloned().unwrap_or_default();
            if by_lifeline {
                let lifeline = normalize_name(&self.views[letter.view].lifeline);
                let is_on_lifeline = |element| lifelines.get(place(element)) == Some(&lifeline);
                indices
                    .retain(|&index| low.elements[index].kind == letter.kind && is_on_lifeline(&low.elements[index]));
                return indices;
            }
            // Each part of a mapped name has its own preferred kind: one may be an activity and another a message.
            let is_mapped = map.get_low_names(&high_name).is_some();
            let get_part = |index: usize| is_mapped.then(|| normalize_name(&low.elements[index].name));
            let available: FxHashSet<_> =
                indices.iter().map(|&index| (get_part(index), low.elements[index].kind)).collect();
            indices.retain(|&index| {
                let mut kinds = [letter.kind, Occurrence::Work, Occurrence::Receipt].into_iter();
                kinds.find(|&kind| available.contains(&(get_part(index), kind))) == Some(low.elements[index].kind)
            });
            indices.sort_unstable();
            indices
        };
        self.letters.iter().map(actors).collect()
    }
}

/// One model, with the elements that stand for each letter.
#[derive(Clone)]
pub(super) struct Side<'a> {
    pub model: &'a Model,
    pub outline: &'a Outline,
    cast: Vec<Vec<usize>>,
}

impl<'a> Side<'a> {
    pub fn elements(&self, letter: usize) -> impl ExactSizeIterator<Item = &'a Element> + Clone + '_ {
        let outline = self.outline;
        self.cast[letter].iter().map(move |&at| &outline.elements[at])
    }

    pub fn rules(&self, letter: usize) -> BTreeSet<RuleId> {
        self.elements(letter).flat_map(|element| element.rules.iter().copied()).collect()
    }

    /// Each letter with each of its elements, in the order of the outline.
    pub fn parts(&self) -> Vec<(usize, &'a Element)> {
        let mut parts: Vec<_> =
            self.cast.iter().enumerate().flat_map(|(letter, all)| all.iter().map(move |&at| (at, letter))).collect();
        parts.sort_unstable();
        parts.into_iter().map(|(at, letter)| (letter, &self.outline.elements[at])).collect()
    }

    /// The ids that show `letters` in a picture.
    pub fn ids(&self, letters: impl IntoIterator<Item = usize>) -> Vec<String> {
        let elements = letters.into_iter().flat_map(|letter| self.elements(letter));
        let ids = elements.flat_map(|element| [&element.id, &self.outline.nodes[element.node].id]);
        ids.filter(|id| !id.is_empty()).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// The two models.
pub(super) struct Pair<'a> {
    pub alphabet: &'a Alphabet,
    pub high: Side<'a>,
    pub low: Side<'a>,
    pub map: &'a NameMap,
    /// Whether a low-level run may return to an element that the high-level model has passed.
    pub allows_rework: bool,
}

impl<'a> Pair<'a> {
    pub fn new(
        alphabet: &'a Alphabet,
        (high, above): (&'a Model, &'a Outline),
        (low, below): (&'a Model, &'a Outline),
        map: &'a NameMap,
    ) -> Self {
        let own = alphabet.letters.iter().map(|letter| letter.elements.clone()).collect();
        let high = Side { model: high, outline: above, cast: own };
        let low = Side { model: low, outline: below, cast: alphabet.cast(above, below, map) };
        Self { alphabet, high, low, map, allows_rework: true }
    }

    pub fn side(&self, level: Level) -> &Side<'a> {
        if level == Level::High { &self.high } else { &self.low }
    }

    /// The number of letters that the low-level model has.
    pub fn shared(&self) -> usize {
        self.low.cast.iter().filter(|elements| !elements.is_empty()).count()
    }

    /// Whether each of the letter's names is that of one element.
    pub fn is_unique(&self, letter: usize) -> bool {
        self.high.cast[letter].len() == 1 && self.low.cast[letter].len() == 1
    }

    /// Whether the low-level model does the letter in several parts, or in several instances where it has one.
    pub fn is_spread(&self, letter: usize) -> bool {
        let parts: FxHashSet<_> =
            self.low.elements(letter).map(|it| (normalize_name(&it.name), self.lifeline(it))).collect();
        let has_instances = |side: &Side| side.elements(letter).any(|element| element.has_instances);
        parts.len() > 1 || (has_instances(&self.low) && !has_instances(&self.high))
    }

    fn lifeline(&self, element: &Element) -> String {
        if self.high.outline.form == Form::Interaction { normalize_name(place(element)) } else { String::new() }
    }

    /// The low-level element that stands for nothing and is named most like `letter`, with their likeness.
    pub fn near_miss(&self, letter: usize) -> Option<(&'a Element, f64)> {
        let (taken, kind) = (FxHashSet::from_iter(self.low.cast.iter().flatten()), self.alphabet.letters[letter].kind);
        let elements = self.low.outline.elements.iter().enumerate();
        let free = elements.filter(|(at, it)| it.kind == kind && !taken.contains(at)).map(|(_, element)| element);
        let wanted = self.alphabet.name(letter);
        let others = free
            .clone()
            .map(|element| element.name.as_str())
            .filter(|name| normalize_name(name) != normalize_name(wanted));
        let (name, likeness) = spelling::nearest(wanted, others)?;
        Some((free.clone().find(|element| element.name == name)?, likeness))
    }

    /// A fault that blames `letters`, with nothing said about it yet.
    pub fn blame(&self, kind: Kind, letters: &[usize]) -> Fault {
        let names = letters.iter().map(|&letter| self.alphabet.name(letter).to_owned());
        Fault {
            kind,
            elements: names.collect::<indexmap::IndexSet<_>>().into_iter().collect(),
            high_ids: self.high.ids(letters.iter().copied()),
            low_ids: self.low.ids(letters.iter().copied()),
            ..Fault::default()
        }
    }

    /// The fault of a letter that never occurs. `position` says where it belongs, such as `after "Pay"`.
    pub fn missing(&self, letter: usize, position: &str, looks_for_slip: bool) -> Fault {
        let (name, mut fault) = (quoted(self.alphabet.name(letter)), self.blame(Kind::Missing, &[letter]));
        let element = &self.high.outline.elements[self.alphabet.letters[letter].elements[0]];
        let what = match element.kind {
            Occurrence::Work => name.clone(),
            _ if element.sender.is_empty() || element.receiver.is_empty() => format!("the message {name}"),
            _ => format!("the message {name} from {} to {}", quoted(&element.sender), quoted(&element.receiver)),
        };
        if self.low.elements(letter).len() > 0 {
            fault.cause = format!("The low-level model has {what}, but no run reaches it.");
            fault.suggestion = format!("Connect {name} so that it occurs {position}.");
            return fault;
        }
        fault.cause = format!("The low-level model lacks {what}.");
        fault.suggestion = format!("Add {what} {position}.");
        let near = looks_for_slip.then(|| self.near_miss(letter)).flatten();
        if let Some((near, _)) = near.filter(|&(_, likeness)| likeness >= spelling::NEAR_MISS) {
            fault.suggestion += &format!(" If {} is meant, rename it or pair the two with --map.", quoted(&near.name));
            fault.low_ids.push(near.id.clone());
        }
        fault
    }

    /// What the verdict does not show.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.alphabet.letters.is_empty() {
            let name = quoted(self.high.model.name());
            warnings.push(format!("{name} has no named activity or message, so there is nothing to compare."));
        }
        if self.high.outline.form != Form::Choreography {
            return warnings;
        }
        let list_participants = |outline: &'a Outline| {
            outline.elements.iter().flat_map(|element| [element.sender.as_str(), element.receiver.as_str()])
        };
        let participants =
            self.map.match_names(list_participants(self.high.outline), list_participants(self.low.outline));
        let differs = |high: &str, low: &str| {
            !high.is_empty() && !low.is_empty() && participants.get(low) != Some(&normalize_name(high))
        };
        let mut said = FxHashSet::default();
        for letter in (0..self.alphabet.letters.len()).filter(|&letter| self.is_unique(letter)) {
            for (high, low) in self.high.elements(letter).zip(self.low.elements(letter)) {
                for (verb, high, low) in
                    [("sent", &high.sender, &low.sender), ("received", &high.receiver, &low.receiver)]
                {
                    if differs(high, low) && said.insert((high, low)) {
                        let [name, high, low] = [self.alphabet.name(letter), high, low].map(quoted);
                        warnings.push(format!("{name} is {verb} by {high} in the choreography, but by {low} here."));
                    }
                }
            }
        }
        warnings
    }
}
