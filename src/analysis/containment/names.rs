//! When two names are the same, and the file that pairs those which are not.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::analysis::spelling::{NEAR_MISS, nearest};
use crate::input::{InputError, Source};
use crate::model::Model;
use crate::names::{get_loose_key, normalize_name};
use crate::wording::{list, quoted};

const COMMENTS: [&str; 2] = ["#", "//"];

/// The low-level names that stand for each high-level one.
#[derive(Clone, Debug, Default)]
pub struct NameMap {
    /// All names are normalized, and spelled as in the models.
    lower: BTreeMap<String, BTreeSet<String>>,
    higher: BTreeMap<String, String>,
}

impl NameMap {
    /// Reads lines such as `Ship order = Pack parcel, Hand over`, whose names must be those of `high` and of `low`.
    pub fn read(source: &Source, high: &[Model], low: &[Model]) -> Result<Self, InputError> {
        let (above, below, mut map, mut offset) = (Known::new(high), Known::new(low), Self::default(), 0);
        for line in source.text.split_inclusive(['\n', '\r']) {
            let (start, text) = (offset, line.trim_start_matches('\u{feff}').trim());
            offset += line.len();
            let error = |cause: String| source.error_at(start, cause);
            if text.is_empty() || COMMENTS.iter().any(|mark| text.starts_with(mark)) {
                continue;
            }
            // Either name may hold an equals sign of its own.
            let mut halves = text.match_indices('=').map(|(at, _)| (&text[..at], &text[at + 1..]));
            let (name, parts) = (halves.clone().take(8).find(|(name, _)| above.has(name)).or_else(|| halves.next()))
                .ok_or_else(|| error("the line has no =".into()).remedy("write High-level name = Low-level name"))?;
            let name = above.resolve_name(name, "high", error)?;
            for part in below.list(parts) {
                let part = below.resolve_name(part, "low", error)?;
                if map.higher.get(part).is_some_and(|earlier| earlier != name) {
                    let cause = format!("{} already stands for another high-level name", quoted(part.trim()));
                    return Err(error(cause).remedy("give each low-level name once"));
                }
                map.pair(name, part);
            }
        }
        Ok(map)
    }

    pub(super) fn pair(&mut self, high: &str, low: &str) {
        self.lower.entry(normalize_name(high)).or_default().insert(normalize_name(low));
        self.higher.insert(normalize_name(low), normalize_name(high));
    }

    /// The low-level names that the map gives `high_name`, if it lists that.
    pub(super) fn get_low_names(&self, high_name: &str) -> Option<&BTreeSet<String>> {
        self.lower.get(&normalize_name(high_name))
    }

    /// For each of `low_names` that stands for one of `high_names`, that name in normalized form.
    ///
    /// The map has priority, then equality. Of the remaining names, two match if they alone have their loose key.
    pub(super) fn match_names<'h, 'l>(
        &self,
        high_names: impl IntoIterator<Item = &'h str>,
        low_names: impl IntoIterator<Item = &'l str>,
    ) -> FxHashMap<&'l str, String> {
        let high_names: BTreeSet<_> = high_names.into_iter().map(normalize_name).collect();
        let low_names: FxHashMap<_, _> = low_names.into_iter().map(|name| (name, normalize_name(name))).collect();
        let mut unmatched: BTreeSet<_> = high_names.iter().filter(|name| !self.lower.contains_key(*name)).collect();
        let mut matches = FxHashMap::default();
        let mut candidates = FxHashMap::<_, (Vec<_>, Vec<_>)>::default();
        for low_name in BTreeSet::from_iter(low_names.values()) {
            if let Some(mapped_name) = self.higher.get(low_name) {
                matches.extend(high_names.get(mapped_name).map(|high_name| (low_name, high_name)));
            } else if unmatched.remove(low_name) {
                matches.insert(low_name, low_name);
            } else if !high_names.contains(low_name) {
                candidates.entry(get_loose_key(low_name)).or_default().0.push(low_name);
            }
        }
        for high_name in unmatched {
            candidates.entry(get_loose_key(high_name)).or_default().1.push(high_name);
        }
        for (low_candidates, high_candidates) in candidates.values() {
            if let (&[low_name], &[high_name]) = (&low_candidates[..], &high_candidates[..]) {
                matches.insert(low_name, high_name);
            }
        }
        low_names.iter().filter_map(|(&name, normalized)| Some((name, (*matches.get(normalized)?).clone()))).collect()
    }
}

/// The normalized names in some models, by loose key.
struct Known(BTreeMap<String, BTreeSet<String>>);

impl Known {
    fn new(models: &[Model]) -> Self {
        let names = models.iter().filter_map(Model::outline).flat_map(|outline| {
            let lifelines = outline.lifelines.iter().map(|lifeline| &lifeline.name);
            outline.elements.iter().flat_map(|it| [&it.name, &it.sender, &it.receiver]).chain(lifelines)
        });
        let mut names_by_key = BTreeMap::<_, BTreeSet<_>>::new();
        for name in names.filter(|name| !name.is_empty()) {
            names_by_key.entry(get_loose_key(name)).or_default().insert(normalize_name(name));
        }
        Self(names_by_key)
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(&get_loose_key(name))
    }

    /// The names in `text`. A name may hold what otherwise starts a comment or parts a list.
    fn list<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let comment = COMMENTS.iter().filter_map(|mark| text.find(&format!(" {mark}"))).min();
        let readings = [text, &text[..comment.unwrap_or(text.len())]].map(|text| {
            [vec![text], text.split(',').collect(), text.split([',', ';']).filter(|it| !it.trim().is_empty()).collect()]
        });
        let fits = |names: &&Vec<&str>| !names.is_empty() && names.iter().all(|name| self.has(name));
        let last = Some(&readings[1][2]).filter(|names| !names.is_empty());
        readings.iter().flatten().find(fits).or(last).cloned().unwrap_or_else(|| vec![text])
    }

    /// The name that equals `name`, or else the only one with its loose key.
    fn resolve_name(&self, name: &str, level: &str, error: impl Fn(String) -> InputError) -> Result<&str, InputError> {
        if let Some(candidates) = self.0.get(&get_loose_key(name)) {
            let only_candidate = candidates.first().filter(|_| candidates.len() == 1);
            return candidates.get(&normalize_name(name)).or(only_candidate).map(String::as_str).ok_or_else(|| {
                let spellings = list(candidates.iter().map(|candidate| quoted(candidate)), "or");
                error(format!("{} is ambiguous in the {level}-level model", quoted(name.trim())))
                    .remedy(format!("write {spellings}"))
            });
        }
        let unknown = error(format!("the {level}-level model has nothing named {}", quoted(name.trim())));
        Err(match nearest(name, self.0.values().flatten().map(String::as_str)) {
            Some((near, likeness)) if likeness >= NEAR_MISS => {
                unknown.remedy(format!("did you mean {}?", quoted(near)))
            }
            _ if level == "high" => unknown.remedy("write the high-level name first"),
            _ => unknown.remedy("commas part the names of a list, so leave out any that belong to a name"),
        })
    }
}
