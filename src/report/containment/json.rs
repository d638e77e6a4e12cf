//! A comparison as one JSON object.

use serde_json::{Value, json};

use super::{Compared, Containment};
use crate::analysis::Outcome;
use crate::analysis::containment::{Check, Level};
use crate::report::json::{fields, summary, trace};
use crate::report::{Checked, words};

/// The counts as `check` gives them, and each pair's checks as properties.
pub fn object(result: &Containment) -> Value {
    let searched = |pair: &Compared| Checked {
        source: result.low.source.clone(),
        notation: result.low.notation,
        model: pair.low.clone(),
        outcome: Outcome {
            statistics: pair.comparison.statistics.clone(),
            stop: pair.comparison.stop.clone(),
            ..Outcome::default()
        },
    };
    let searches: Vec<_> = result.pairs.iter().map(searched).collect();
    let mut object = fields(json!({"high": result.high.source.name, "low": result.low.source.name}));
    object.extend(summary(&Vec::from_iter(&searches)));
    let properties = result.pairs.iter().flat_map(|pair| pair.comparison.checks.iter().map(|it| property(pair, it)));
    object.extend(fields(json!({
        "verdict": words::verdict(result.verdict()),
        "properties": Value::from_iter(properties),
        "reworked": Value::from_iter(result.pairs.iter().flat_map(list_reworked)),
        "warnings": Value::from_iter(result.all_warnings().cloned()),
    })));
    object.into()
}

fn list_reworked(pair: &Compared) -> impl Iterator<Item = Value> {
    pair.comparison.reworked.iter().map(|element| {
        json!({
            "name": element.name,
            "ids": element.low_ids,
            "behaviours": {"high": pair.high.name(), "low": pair.low.name()},
        })
    })
}

fn property(pair: &Compared, check: &Check) -> Value {
    let mut object = fields(json!({
        "name": check.name,
        "verdict": words::verdict(check.verdict),
        "behaviours": {"high": pair.high.name(), "low": pair.low.name()},
    }));
    object.extend(check.formula.as_deref().map(|formula| ("formula".into(), formula.into())));
    object.extend(check.is_advice.then(|| ("advice".into(), true.into())));
    let Some(fault) = &check.fault else { return object.into() };
    object.extend(fields(json!({
        "kind": fault.kind.name(),
        "elements": fault.elements,
        "cause": fault.cause,
        "suggestion": fault.suggestion,
        "changes": fault.changes,
        "ids": {"high": fault.high_ids, "low": fault.low_ids},
    })));
    if let Some((level, run)) = &fault.run {
        let mut run = trace(pair.model(*level), run);
        run["model"] = if *level == Level::High { "high" } else { "low" }.into();
        object.insert("trace".into(), run);
    }
    object.into()
}
