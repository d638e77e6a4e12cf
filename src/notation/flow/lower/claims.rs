//! What is asked of every diagram: its properties, and the names that formulas can use.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Game;
use super::moves::{has, lacks};
use super::network::Wiring;
use crate::model::{Claim, ClaimKind, Expr, Meaning, ModelBuilder, Rule, RuleId, Subject, VarId};
use crate::notation::flow::narrator::{
    NO_DEAD_ACTIVITIES, NO_STRANDED_MESSAGES, NO_UNCAUGHT_ERRORS, OPTION_TO_COMPLETE, PROPER_COMPLETION, SAFE,
    WELL_FORMED,
};
use crate::notation::flow::places::{Place, Role, Site};
use crate::notation::flow::{Behaviour, NodeId};

pub(super) fn declare(
    game: &Game,
    behaviour: &Behaviour,
    wiring: &Wiring,
    uncaught_errors: &[(Site, Expr)],
    builder: &mut ModelBuilder,
) {
    let (graph, places) = (game.graph, &game.places.all);
    let with = |wanted: &dyn Fn(&Place) -> bool| -> Vec<VarId> {
        places.iter().filter(|place| wanted(place)).map(|place| place.variable).collect()
    };
    let some_twice = |variables: Vec<VarId>| Expr::any(variables.into_iter().map(|variable| variable.get().above(1)));
    let is_crowded = |place: &Place| match place.role {
        Role::Flow(flow) => game.shape.can_collide(graph[flow].source) && !graph[flow].id.is_empty(),
        _ => false,
    };
    // A token inside an activity implies that the activity is running, so the outermost ones tell all.
    let outermost = with(&|place| place.role.is_token() && game.places.run(place.run).owner.is_none());
    let queued = with(&|place| matches!(place.role, Role::Queued(_)));
    let processes = game.places.run_ids().filter(|&run| game.places.run(run).owner.is_none());
    let settled = processes.flat_map(|run| game.nothing_to_take(run));
    let finished = Expr::all(outermost.into_iter().chain(queued).map(lacks).chain(settled));
    let owed = with(&|place| matches!(place.role, Role::Message(message) if game.places.is_owed(graph, message)));
    let stranded = [Expr::any(owed.into_iter().map(has)), finished.clone(), !Expr::any(wiring.startable.clone())];

    // Once two runs overlap in an exclusive region, its counters no longer describe one run.
    let has_no_overlap = with(&|place| matches!(place.role, Role::Overlap(_))).into_iter().map(lacks);
    let is_unsafe = Expr::all(has_no_overlap.chain([some_twice(with(&is_crowded))]));
    let is_malformed = !graph.find_defects(&behaviour.processes).is_empty();
    let can_fail = Expr::any(uncaught_errors.iter().map(|(_, can_throw)| can_throw.clone()));

    let mut claim = |name: &str, by_default, kind| builder.claim(Claim { name: name.into(), by_default, kind });
    claim(SAFE, true, ClaimKind::Never(is_unsafe));
    claim(OPTION_TO_COMPLETE, true, ClaimKind::CanAlwaysFinish);
    claim(PROPER_COMPLETION, true, ClaimKind::Never(some_twice(with(&|place| matches!(place.role, Role::Ended(_))))));
    claim(NO_DEAD_ACTIVITIES, true, ClaimKind::EachCanOccur(subjects(game, behaviour, wiring)));
    claim(NO_STRANDED_MESSAGES, behaviour.has_messages, ClaimKind::Never(Expr::all(stranded)));
    claim(WELL_FORMED, true, ClaimKind::Never(is_malformed.into()));
    claim(NO_UNCAUGHT_ERRORS, true, ClaimKind::Never(can_fail));
    builder.claim(Claim::deadlock_free(false));
    builder.final_when(finished);
    names(game, wiring, builder);
}

/// For each of `rules` that throws an uncaught error, its thrower and the condition that it is enabled.
pub(super) fn list_uncaught_errors(game: &Game, wiring: &Wiring, rules: &[Rule]) -> Vec<(Site, Expr)> {
    let deeds = wiring.deeds.iter().flat_map(|(rule, deeds)| deeds.iter().map(move |deed| (*rule, deed)));
    let failing = deeds.filter(|(_, deed)| deed.occurs && game.uncaught_errors.contains(&deed.site));
    failing.map(|(rule, deed)| (deed.site, rules[rule.index()].enabled())).collect()
}

/// The activities that must be able to start. Those that serve only to undo others need not.
fn subjects(game: &Game, behaviour: &Behaviour, wiring: &Wiring) -> Vec<Subject> {
    let graph = game.graph;
    let mut starts: FxHashMap<NodeId, Vec<RuleId>> = FxHashMap::default();
    for (rule, deeds) in &wiring.deeds {
        deeds.iter().filter(|deed| deed.starts).for_each(|deed| starts.entry(deed.site.1).or_default().push(*rule));
    }
    let mut seen: FxHashSet<_> = behaviour.processes.iter().copied().collect();
    let mut open: Vec<_> = behaviour.processes.iter().rev().copied().collect();
    let mut subjects = Vec::new();
    while let Some(scope) = open.pop() {
        for &node in &game.shape.orders[scope.index()] {
            if graph[node].get_compensated().is_some() {
                continue;
            }
            open.extend(graph[node].body().filter(|&body| seen.insert(body)));
            if graph[node].is_work() && !graph[node].auxiliary {
                let rules = starts.remove(&node).unwrap_or_default();
                subjects.push(Subject { name: graph.mention(node), element: graph[node].id.clone(), rules });
            }
        }
    }
    subjects
}

fn names(game: &Game, wiring: &Wiring, builder: &mut ModelBuilder) {
    let graph = game.graph;
    let names_of =
        |node: NodeId| [graph[node].name.as_str(), &graph[node].id].into_iter().filter(move |_| !graph[node].auxiliary);
    let mut events: BTreeMap<&str, Vec<RuleId>> =
        game.places.sites.keys().flat_map(|&(_, node)| names_of(node)).map(|name| (name, Vec::new())).collect();
    let mut receipts: BTreeMap<&str, Vec<RuleId>> =
        game.places.messages.keys().map(|&message| (graph[message].name.as_str(), Vec::new())).collect();
    for (rule, deeds) in &wiring.deeds {
        for deed in deeds {
            let received = deed.received.map(|message| graph[message].name.as_str());
            received.into_iter().for_each(|name| receipts.entry(name).or_default().push(*rule));
            names_of(deed.site.1).filter(|_| deed.occurs).for_each(|name| events.entry(name).or_default().push(*rule));
        }
    }
    for (name, rules) in receipts {
        events.entry(name).or_insert(rules);
    }
    let flows = game.places.flows.iter().map(|(&(_, flow), &variable)| (graph[flow].id.as_str(), variable));
    let messages = game.places.messages.iter().map(|(&message, &variable)| (graph[message].id.as_str(), variable));
    let mut values: BTreeMap<&str, Vec<VarId>> = BTreeMap::new();
    for (id, variable) in flows.chain(messages).filter(|(id, _)| !id.is_empty() && !events.contains_key(id)) {
        values.entry(id).or_default().push(variable);
    }
    for (name, mut rules) in events.into_iter().filter(|(name, _)| !name.is_empty()) {
        rules.dedup();
        builder.name(name, Meaning::Event(rules));
    }
    for (id, mut variables) in values {
        variables.sort_unstable();
        builder.name(id, Meaning::Value(Expr::sum(variables.into_iter().map(VarId::get))));
    }
}
