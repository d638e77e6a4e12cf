//! Which actions are seen, and which actions of two systems are the same.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Subject;
use crate::analysis::spelling::{NEAR_MISS, nearest};
use crate::input::InputError;
use crate::lts::{SILENT, SILENT_NAME, join_multi_action, split_multi_action};
use crate::names::get_loose_key;
use crate::wording::{list, quoted};

/// What is made silent, beyond the steps that are so by themselves.
#[derive(Clone, Debug, Default)]
pub struct Hiding {
    /// Actions, or lists of them with commas. `*` stands for any text, and a name without its arguments for all of them.
    pub patterns: Vec<String>,
    /// Also hide each action that the first system does not mention.
    pub unmentioned: bool,
}

pub struct Alphabet {
    /// The name of each label, starting with [`SILENT`].
    pub names: Vec<String>,
    /// For each subject, the labels that each of its steps shows.
    pub shown: Vec<Vec<Vec<u32>>>,
    /// The actions that were hidden on request.
    pub hidden: Vec<String>,
    pub warnings: Vec<String>,
}

/// Every action of some subjects.
#[derive(Default)]
struct Actions {
    names: IndexSet<String, FxBuildHasher>,
    /// For each subject, the positions in `names` that each of its steps shows.
    of_steps: Vec<Vec<Vec<usize>>>,
    /// For each subject, all that it has.
    mentioned: Vec<FixedBitSet>,
    /// The indices in `names` of the actions of each multi-action, by its own index.
    components: BTreeMap<usize, Vec<usize>>,
}

impl Alphabet {
    /// An error if a pattern of `hiding` fits no action.
    pub fn new(subjects: &[Subject], hiding: &Hiding) -> Result<Self, InputError> {
        let (actions, is_loose) = (Actions::new(subjects), subjects.iter().any(Subject::is_diagram));
        let namesakes = if is_loose { actions.namesakes() } else { BTreeMap::new() };
        let meaning = |action: usize| namesakes.get(&action).copied().unwrap_or(action);
        let mut is_hidden = FixedBitSet::with_capacity(actions.names.len());
        for pattern in hiding.patterns.iter().flat_map(|patterns| actions.split(patterns)) {
            is_hidden.extend(actions.matching(pattern, is_loose)?.into_iter().map(meaning));
        }
        if hiding.unmentioned {
            let is_single =
                |action: &usize| !namesakes.contains_key(action) && !actions.components.contains_key(action);
            is_hidden.extend(actions.mentioned[0].zeroes().filter(is_single));
        }
        let mut visible_names = IndexSet::<_, FxBuildHasher>::default();
        let mut labels = vec![SILENT; actions.names.len()];
        for action in is_hidden.zeroes().filter(|action| !namesakes.contains_key(action)) {
            if let Some(name) = actions.get_visible_name(action, &is_hidden) {
                labels[action] = visible_names.insert_full(name).0 as u32 + 1;
            }
        }
        let names: Vec<_> = [SILENT_NAME.to_owned()].into_iter().chain(visible_names).collect();
        let of_step =
            |step: &Vec<usize>| step.iter().map(|&it| labels[meaning(it)]).filter(|&it| it != SILENT).collect();
        let pairs = namesakes.iter().map(|(&second, &first)| {
            format!("{} for {}", quoted(&actions.names[second]), quoted(&actions.names[first]))
        });
        let mut warnings = Vec::from_iter((!namesakes.is_empty()).then(|| {
            format!(
                "Names that differ only in case, spacing or word separators are one action: {}.",
                list(pairs, "and")
            )
        }));
        if subjects.len() > 1 && names.len() == 1 {
            warnings.push("No action is visible, so only silent steps are compared.".into());
        }
        Ok(Self {
            shown: actions.of_steps.iter().map(|steps| steps.iter().map(of_step).collect()).collect(),
            hidden: is_hidden.ones().map(|action| actions.names[action].clone()).collect(),
            names,
            warnings,
        })
    }

    /// The action of `other` that is named much like `label`, if only one `subject` has the one and the other the other.
    pub fn near_miss(&self, label: u32, subject: usize, other: usize) -> Option<&str> {
        let mentioned =
            |subject: usize| FixedBitSet::from_iter(self.shown[subject].iter().flatten().map(|&it| it as usize));
        let (own, others) = (mentioned(subject), mentioned(other));
        let candidates = others.difference(&own).map(|label| self.names[label].as_str());
        let (name, likeness) = nearest(self.names.get(label as usize)?, candidates)?;
        (label != SILENT && !others.contains(label as usize) && likeness >= NEAR_MISS).then_some(name)
    }
}

impl Actions {
    fn new(subjects: &[Subject]) -> Self {
        let mut actions = Self::default();
        for subject in subjects {
            let mut of_step = |step: Vec<String>| step.into_iter().map(|it| actions.names.insert_full(it).0).collect();
            actions.of_steps.push(subject.actions().into_iter().map(&mut of_step).collect());
        }
        // The names in a diagram are prose, in which `|` has no meaning.
        if !subjects.iter().any(Subject::is_diagram) {
            for index in 0..actions.names.len() {
                let name = actions.names[index].clone();
                if let Some(components) = split_multi_action(&name) {
                    let indices = components.iter().map(|&component| actions.names.insert_full(component.into()).0);
                    actions.components.insert(index, indices.collect());
                }
            }
        }
        for steps in &actions.of_steps {
            let mut mentioned = FixedBitSet::with_capacity(actions.names.len());
            mentioned.extend(steps.iter().flatten().copied());
            mentioned
                .extend(steps.iter().flatten().filter_map(|action| actions.components.get(action)).flatten().copied());
            actions.mentioned.push(mentioned);
        }
        actions
    }

    /// The name of `action` without those of its components that are in `is_hidden`, or `None` if all are.
    fn get_visible_name(&self, action: usize, is_hidden: &FixedBitSet) -> Option<String> {
        match self.components.get(&action) {
            Some(components) if components.iter().any(|&component| is_hidden[component]) => {
                let visible = components.iter().filter(|&&component| !is_hidden[component]);
                join_multi_action(visible.map(|&component| self.names[component].as_str()).collect())
            }
            _ => Some(self.names[action].clone()),
        }
    }

    /// For an action of the second subject alone, the one of the first alone that is spelled alike, if there is no doubt.
    fn namesakes(&self) -> BTreeMap<usize, usize> {
        let [first, second] = &self.mentioned[..] else { return BTreeMap::new() };
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        first
            .symmetric_difference(second)
            .for_each(|it| by_key.entry(get_loose_key(&self.names[it])).or_default().push(it));
        let pair = |alike: Vec<usize>| match alike[..] {
            [one, other] if first[one] && second[other] => Some((other, one)),
            _ => None,
        };
        by_key.into_values().filter_map(pair).collect()
    }

    /// The patterns in a list. A comma in brackets parts nothing, nor does one in the name of an action.
    fn split<'a>(&self, patterns: &'a str) -> Vec<&'a str> {
        if self.names.contains(patterns) {
            return vec![patterns];
        }
        let mut depth = 0;
        let parts = patterns.split(|letter| {
            depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
            letter == ',' && depth <= 0
        });
        parts.map(str::trim).filter(|pattern| !pattern.is_empty()).collect()
    }

    /// The actions that `pattern` names: one by its whole name if there is one, and else all that it fits.
    fn matching(&self, pattern: &str, is_loose: bool) -> Result<Vec<usize>, InputError> {
        let single_actions = (0..self.names.len()).filter(|action| !self.components.contains_key(action));
        let canonical = || self.names.get_index_of(&join_multi_action(split_multi_action(pattern)?)?);
        if let Some(action) = self.names.get_index_of(pattern).or_else(canonical) {
            let with_arguments = single_actions.filter(|&it| has_stem(&self.names[it], pattern));
            return Ok(with_arguments.chain([action]).collect());
        }
        let spelling = is_loose.then(|| get_loose_key(pattern));
        let fits = |name: &str| {
            if pattern.contains('*') {
                return fits_wildcards(name, pattern);
            }
            has_stem(name, pattern) || spelling.as_ref().is_some_and(|spelling| get_loose_key(name) == *spelling)
        };
        let found: Vec<_> = single_actions.filter(|&action| fits(&self.names[action])).collect();
        if !found.is_empty() || pattern == SILENT_NAME || pattern == "i" {
            return Ok(found);
        }
        let stems = self.names.iter().filter_map(|name| Some(name.split_once('(')?.0.trim_end()));
        let remedy = match nearest(pattern, self.names.iter().map(String::as_str).chain(stems)) {
            Some((name, likeness)) if likeness >= 0.5 => format!("did you mean {}?", quoted(name)),
            Some(_) => format!("the actions are {}", list(self.names.iter().map(|name| quoted(name)), "and")),
            None => "all steps are silent already".into(),
        };
        Err(InputError::new("--hide", format!("there is no action {}", quoted(pattern))).remedy(remedy))
    }
}

/// Whether `name` is `stem` with arguments, as mCRL2 and CADP write them: `send(1)` or `send !1`.
fn has_stem(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('(') || rest.starts_with(" !"))
}

fn fits_wildcards(name: &str, pattern: &str) -> bool {
    let mut pieces = pattern.split('*');
    let (first, last) = (pieces.next().unwrap_or_default(), pieces.next_back().unwrap_or_default());
    let middle = name.strip_circumfix(first, last);
    middle.is_some_and(|middle| pieces.try_fold(middle, |rest, piece| Some(rest.split_once(piece)?.1)).is_some())
}
