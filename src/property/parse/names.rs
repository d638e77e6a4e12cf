//! Finds what the names in a property stand for.

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::abridged;
use super::scanner::is_word_letter;
use crate::input::InputError;
use crate::model::{Claim, ClaimKind, Expr, Meaning, Model, RuleId};

/// What may stand between the words of a name without quotes.
const JOINERS: [&str; 8] = ["->", "].", ".", "-", "@", "::", "[", "]"];

/// The most unknown names that get a suggestion, which is linear in the number of the model's names.
const MAX_SUGGESTIONS: usize = 100;

/// A model's names, indexed.
pub struct Names<'m> {
    /// Whose names they are.
    pub model: &'m Model,
    exact: FxHashMap<&'m str, Meaning>,
    /// The spellings that have each [`loose`] form.
    similar: FxHashMap<String, Vec<&'m str>>,
    /// The names that stand for several things which cannot be merged.
    shared: FxHashSet<&'m str>,
    longest: usize,
    deadlock: OnceCell<Expr>,
    /// The names that were resolved since the last call of [`Names::take_resolved`].
    resolved: RefCell<Vec<String>>,
    suggestion_count: Cell<usize>,
}

/// A name without its case and spacing, and with accents on their letters. SPIN's `P@state` is `P.state`.
fn loose(name: &str) -> String {
    let plain = |letter| match letter {
        '@' => '.',
        '‘' | '’' => '\'',
        _ => letter,
    };
    name.nfc().filter(|letter| !letter.is_whitespace()).map(plain).flat_map(char::to_lowercase).collect()
}

/// `name` as a formula can spell it.
pub fn spelled(name: &str) -> String {
    let starts_well = name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
    let is_operator = name.len() == 1 && name.starts_with(char::is_uppercase);
    if starts_well && !is_operator && name.replace("->", ".").split('.').all(|word| word.chars().all(is_word_letter)) {
        return name.to_owned();
    }
    format!("\"{}\"", super::single_spaced(name).replace('\\', "\\\\").replace('"', "\\\""))
}

impl<'m> Names<'m> {
    /// Indexes the names of `model`. Events with one name are one event.
    pub fn new(model: &'m Model) -> Self {
        let mut exact = FxHashMap::<&str, Meaning>::default();
        let mut similar = FxHashMap::<String, Vec<&str>>::default();
        let mut shared = FxHashSet::default();
        for (name, meaning) in model.names() {
            match (exact.get_mut(name.as_str()), meaning) {
                (Some(Meaning::Event(rules)), Meaning::Event(more)) => rules.extend(more),
                (Some(Meaning::Value(first)), Meaning::Value(second)) if first == second => {}
                (Some(_), _) => shared.extend([name.as_str()]),
                (None, _) => {
                    exact.insert(name, meaning.clone());
                    similar.entry(loose(name)).or_default().push(name);
                }
            }
        }
        for meaning in exact.values_mut() {
            if let Meaning::Event(rules) = meaning {
                rules.sort_unstable();
                rules.dedup();
            }
        }
        let longest = exact.keys().map(|name| name.len()).max().unwrap_or(0);
        Self {
            model,
            exact,
            similar,
            shared,
            longest,
            deadlock: OnceCell::new(),
            resolved: RefCell::default(),
            suggestion_count: Cell::new(0),
        }
    }

    /// The names that were resolved since the previous call, as the model spells them.
    pub fn take_resolved(&self) -> Vec<String> {
        self.resolved.take()
    }

    /// Whether the model has `name`, ignoring case and spacing.
    pub fn contains(&self, name: &str) -> bool {
        self.similar.contains_key(&loose(name))
    }

    /// What `name` stands for, if the model spells it just so.
    pub fn exactly(&self, name: &str) -> Option<&Meaning> {
        self.exact.get(name)
    }

    /// What `name` stands for. `error` places a cause in the source.
    pub fn resolve(&self, name: &str, error: impl Fn(String) -> InputError) -> Result<&Meaning, InputError> {
        let shown = abridged(name);
        let spellings = match self.exact.get_key_value(name) {
            Some((spelling, _)) => std::slice::from_ref(spelling),
            None => self.similar.get(&loose(name)).map_or(&[][..], Vec::as_slice),
        };
        match spellings {
            [only] if self.shared.contains(only) => {
                Err(error(format!("several things in the model are named \"{shown}\"")).remedy("use the element's id"))
            }
            [only] => {
                self.resolved.borrow_mut().push((*only).into());
                Ok(&self.exact[only])
            }
            [] => {
                self.suggestion_count.update(|count| count + 1);
                let remedy = (self.suggestion_count.get() <= MAX_SUGGESTIONS).then(|| self.suggestion(name));
                Err(InputError { remedy, ..error(format!("the model has nothing named \"{shown}\"")) })
            }
            [first, second, ..] => Err(error(format!("\"{shown}\" could be \"{first}\" or \"{second}\""))
                .remedy("spell it as the model does, or use the element's id")),
        }
    }

    /// The longest name that `text` starts with, without quotes. So `a-b` is a name if the model has it.
    pub fn longest_at<'t>(&self, text: &'t str) -> Option<&'t str> {
        let mut found = None;
        let mut end = 0;
        while end <= self.longest {
            end += text[end..].find(|letter| !is_word_letter(letter)).unwrap_or(text.len() - end);
            let name = &text[..end];
            if self.exact.contains_key(name) || self.similar.contains_key(&loose(name)) {
                found = Some(name);
            }
            let Some(joiner) = JOINERS.iter().find(|joiner| text[end..].starts_with(**joiner)) else { break };
            end += joiner.len();
        }
        found
    }

    /// True where one of `rules` is enabled.
    pub fn enabled(&self, rules: &[RuleId]) -> Expr {
        Expr::any(rules.iter().map(|&rule| self.model.rule(rule).enabled()))
    }

    /// True in the states that violate `deadlock-free`: by default, those that have no enabled step and are not final.
    pub fn deadlock(&self) -> Expr {
        let claim_name = Claim::deadlock_free(true).name;
        let build_condition = || match self.model.claims().iter().find(|claim| claim.name == claim_name) {
            Some(Claim { kind: ClaimKind::Never(condition), .. }) => condition.clone(),
            _ => self.model.has_no_step().and(!self.model.is_final().clone()),
        };
        self.deadlock.get_or_init(build_condition).clone()
    }

    fn suggestion(&self, name: &str) -> String {
        let wanted = loose(&abridged(name));
        let likeness = |known: &str| {
            let known = loose(&abridged(known));
            let is_part = wanted.len() > 2 && known.contains(&wanted);
            strsim::normalized_damerau_levenshtein(&wanted, &known).max(if is_part { 0.6 } else { 0.0 })
        };
        let known = self.model.names().iter().map(|(name, _)| name.as_str());
        let best = known.clone().map(|name| (likeness(name), name)).min_by(|left, right| right.0.total_cmp(&left.0));
        match best {
            Some((likeness, name)) if likeness >= 0.5 => format!("did you mean {}?", spelled(name)),
            Some(_) => format!("its names include {}", known.take(5).map(spelled).collect::<Vec<_>>().join(", ")),
            None => "it has no names, so only `deadlock` and `final` can be used".into(),
        }
    }
}
