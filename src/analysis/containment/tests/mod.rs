mod blocks;
mod choreographies;
mod interactions;
mod names;
mod oracle;
mod random;
mod rules;

use super::{Comparison, Method, NameMap, Terms, contain};
use crate::engine::Options;
use crate::input::Source;
use crate::model::Model;
use crate::notation::{self, ReadOptions};

fn read(text: &str) -> Vec<Model> {
    notation::read(&Source::new("test", text), &ReadOptions::default()).unwrap_or_else(|error| panic!("{error}")).models
}

fn compare_texts(high: &str, low: &str, method: Method, map: &str) -> Comparison {
    let (high, low) = (read(high), read(low));
    let map = NameMap::read(&Source::new("map", map), &high, &low).unwrap();
    contain(&high[0], &low[0], &Terms { method, map, ..Terms::default() }, &Options::default())
}

/// The names of the checks that fail.
fn findings(comparison: &Comparison) -> String {
    let failed = comparison.checks.iter().filter(|check| check.fault.is_some());
    Vec::from_iter(failed.map(|check| check.name.as_str())).join("; ")
}
