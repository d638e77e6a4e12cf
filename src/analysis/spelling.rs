//! The similarity of names, for suggestions.

use crate::names::get_loose_key;

/// Names this alike are probably a slip of the pen.
pub const NEAR_MISS: f64 = 0.75;
/// Only this many letters of a name count towards its likeness to another.
const COMPARED_LETTERS: usize = 100;

/// The one of `names` that is most like `name`, with their likeness from 0 to 1.
pub fn nearest<'a>(name: &str, names: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let short = |name: &str| get_loose_key(name).chars().take(COMPARED_LETTERS).collect::<String>();
    let wanted = short(name);
    let rated = names.into_iter().map(|other| (other, strsim::normalized_damerau_levenshtein(&wanted, &short(other))));
    rated.min_by(|(_, one), (_, other)| other.total_cmp(one))
}
