//! From a transition system to a model. A rule has one label, and looks its target up in a table.

use std::collections::BTreeMap;

use crate::lts::{Lts, SILENT};
use crate::model::{BinaryOp, BuildError, Claim, Expr, Meaning, Model, ModelBuilder, Rule, VarId};

/// The tables may have this many entries, and [`ENTRIES_PER_EDGE`] more for each transition.
const SPARE_ENTRIES: usize = 1 << 20;
const ENTRIES_PER_EDGE: usize = 4;
/// The entry of a state that has no such transition.
const NO_TARGET: i32 = -1;

/// The action with which mCRL2 marks successful termination.
const TERMINATE: &str = "Terminate";

/// What the edges of a [`Column`] have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ColumnKey {
    label: u32,
    /// The index of each edge among those of its source with `label`.
    rank: usize,
    /// Whether `label` is [`TERMINATE`] and the target has no edges.
    is_terminating: bool,
}

/// Sources in rising order, each with one target.
type Column = Vec<(i32, i32)>;

/// The model called `name` whose variable `state` follows `lts`.
pub fn lower(name: &str, lts: &Lts) -> Result<Model, BuildError> {
    let mut builder = ModelBuilder::new(name);
    let state = builder.variable("state", 0..=lts.graph.states() as i32 - 1, lts.initial as i32);
    let columns = columns(lts);
    let gap = widest_gap(&columns, SPARE_ENTRIES + ENTRIES_PER_EDGE * lts.graph.transitions());
    let mut events = vec![Vec::new(); lts.names.len()];
    // mCRL2 leads a deadlock and a termination into the same state, so the state's number cannot tell them apart.
    let terminated = columns.keys().any(|key| key.is_terminating).then(|| builder.variable("terminated", 0..=1, 0));
    builder.final_when(terminated.map_or(false.into(), |flag| flag.get().equals(1)));
    for (&ColumnKey { label, is_terminating, .. }, column) in &columns {
        let name = &lts.names[label as usize];
        for stretch in column.chunk_by(|one, next| next.0 - one.0 <= gap) {
            let rule = Rule { fairness_group: Some(label), ..Rule::new(name) };
            let rule = following(rule.showing((label != SILENT).then(|| name.clone())), state, stretch, &mut builder);
            let rule = rule.then(terminated.filter(|_| is_terminating).map(|flag| flag.set(1)));
            events[label as usize].push(builder.rule(rule));
        }
    }
    if !lts.names.iter().any(|name| name == "state") {
        builder.name("state", Meaning::Value(state.get()));
    }
    lts.names.iter().zip(events).for_each(|(name, rules)| builder.name(name, Meaning::Event(rules)));
    builder.claim(Claim::deadlock_free(true));
    builder.build()
}

/// For each label, every state's first edge with it, every state's second, and so on.
fn columns(lts: &Lts) -> BTreeMap<ColumnKey, Column> {
    let (mut columns, mut edges) = (BTreeMap::<_, Column>::new(), Vec::new());
    for state in 0..lts.graph.states() as u32 {
        edges.clear();
        edges.extend(lts.graph.edges(state));
        edges.sort_by_key(|&(label, _)| label);
        for (rank, &(label, target)) in
            edges.chunk_by(|one, next| one.0 == next.0).flat_map(|alike| alike.iter().enumerate())
        {
            let is_terminating = lts.names[label as usize] == TERMINATE && lts.graph.positions(target).is_empty();
            columns.entry(ColumnKey { label, rank, is_terminating }).or_default().push((state as i32, target as i32));
        }
    }
    columns
}

/// The widest gap between sources that one table may bridge, if all together have `entries`. Wide gaps save rules.
fn widest_gap(columns: &BTreeMap<ColumnKey, Column>, entries: usize) -> i32 {
    let mut by_magnitude = [0; i32::BITS as usize];
    for pair in columns.values().flat_map(|column| column.windows(2)) {
        let gap = pair[1].0 - pair[0].0;
        by_magnitude[gap.ilog2() as usize] += gap as usize;
    }
    let affordable = (1..by_magnitude.len()).rfind(|&bits| by_magnitude[..bits].iter().sum::<usize>() <= entries);
    ((1i64 << affordable.unwrap_or(1)) - 1) as i32
}

/// `rule`, made to take the edges of `stretch`.
fn following(rule: Rule, state: VarId, stretch: &[(i32, i32)], builder: &mut ModelBuilder) -> Rule {
    let ((first, target), (last, _)) = (stretch[0], stretch[stretch.len() - 1]);
    if first == last {
        return rule.when(state.get().equals(first)).then([state.set(target)]);
    }
    let mut targets = vec![NO_TARGET; (last - first) as usize + 1];
    stretch.iter().for_each(|&(source, target)| targets[(source - first) as usize] = target);
    let table = builder.table(format!("targets of {}", rule.label), targets);
    let target = table.get(Expr::binary(BinaryOp::Subtract, state.get(), first));
    let guard = [state.get().at_least(first), state.get().at_most(last), target.clone().differs(NO_TARGET)];
    guard.into_iter().fold(rule, Rule::when).then([state.set(target)])
}
