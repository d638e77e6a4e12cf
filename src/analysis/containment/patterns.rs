//! Architectural patterns, recognised by the stereotypes of an interaction's lifelines and messages.

use std::collections::BTreeSet;

use petgraph::algo::has_path_connecting;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Terms;
use super::names::NameMap;
use super::result::{Check, Fault, Kind};
use crate::analysis::Verdict;
use crate::model::outline::{Lifeline, Message, Outline};
use crate::names::{get_loose_key, normalize_name};
use crate::wording::{quoted, sentence};

/// Which lower layers a layer may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layering {
    /// Only the one just below it.
    Strict,
    /// Any.
    Relaxed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Role {
    Actor,
    Model,
    View,
    Controller,
    Filter,
    Source,
    Sink,
    Layer(u64),
}

/// The stereotypes that give a role. A name with `Part` after it gives the same role.
const ROLES: [(&str, Role); 7] = [
    ("Actor", Role::Actor),
    ("Model", Role::Model),
    ("View", Role::View),
    ("Controller", Role::Controller),
    ("Filter", Role::Filter),
    ("DataSource", Role::Source),
    ("DataSink", Role::Sink),
];

impl Role {
    /// The role that `stereotype` gives, and whether it makes the lifeline a part.
    fn read(stereotype: &str) -> Option<(Self, bool)> {
        let word = get_loose_key(stereotype);
        if let Some(tagged) = word.strip_prefix("layer") {
            return Some((
                Self::Layer(tagged.trim_start_matches("layer").trim_start_matches("number").parse().ok()?),
                false,
            ));
        }
        let whole = word.trim_suffix("part");
        ROLES.iter().find(|(name, _)| name.eq_ignore_ascii_case(whole)).map(|&(_, role)| (role, whole != word))
    }

    fn all_of(lifeline: &Lifeline) -> BTreeSet<Self> {
        lifeline.stereotypes.iter().filter_map(|stereotype| Some(Self::read(stereotype)?.0)).collect()
    }

    fn pattern(self) -> Pattern {
        match self {
            Self::Actor | Self::Model | Self::View | Self::Controller => Pattern::Mvc,
            Self::Filter | Self::Source | Self::Sink => Pattern::Pipes,
            Self::Layer(_) => Pattern::Layers,
        }
    }

    fn mention(self) -> String {
        match self {
            Self::Layer(number) => format!("in layer {number}"),
            _ => format!("«{}»", ROLES.iter().find(|(_, role)| *role == self).map_or("", |(name, _)| name)),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    Mvc,
    Layers,
    Pipes,
}

/// For each low-level lifeline's name, the normalized name of the high-level one that it is, or that it is a part of.
pub(super) fn counterparts(high: &Outline, low: &Outline, map: &NameMap) -> FxHashMap<String, String> {
    let matches = map.match_names(
        high.lifelines.iter().map(|lifeline| lifeline.name.as_str()),
        low.lifelines.iter().map(|lifeline| lifeline.name.as_str()),
    );
    // `atm : ATM`, `: ATM` and `ATM` are one lifeline, unless that leaves a doubt.
    let kind_of =
        |lifeline: &Lifeline| get_loose_key(if lifeline.class.is_empty() { &lifeline.name } else { &lifeline.class });
    let named: FxHashSet<_> = matches.values().cloned().collect();
    let mut unmatched = FxHashMap::<_, Vec<_>>::default();
    for lifeline in high.lifelines.iter().filter(|lifeline| !named.contains(&normalize_name(&lifeline.name))) {
        unmatched.entry(kind_of(lifeline)).or_default().push(normalize_name(&lifeline.name));
    }
    let counterpart = |(at, lifeline): (usize, &Lifeline)| {
        let namesake = matches.get(lifeline.name.as_str()).cloned();
        let alike = || unmatched.get(&kind_of(lifeline)).filter(|it| it.len() == 1).map(|it| it[0].clone());
        Some((lifeline.name.clone(), namesake.or_else(|| whole_of(at, high, low, map)).or_else(alike)?))
    };
    low.lifelines.iter().enumerate().filter_map(counterpart).collect()
}

/// Of the high-level lifelines with the role of `part`, the one that has most of its messages.
fn whole_of(part: usize, high: &Outline, low: &Outline, map: &NameMap) -> Option<String> {
    let (role, _) =
        low.lifelines[part].stereotypes.iter().filter_map(|it| Role::read(it)).find(|&(_, is_part)| is_part)?;
    let touches = |lifeline: usize| move |message: &&Message| message.from == lifeline || message.to == lifeline;
    let high_names = high.messages.iter().map(|message| message.name.as_str());
    let part_names = low.messages.iter().filter(touches(part)).map(|message| message.name.as_str());
    let own: FxHashSet<_> = map.match_names(high_names, part_names).into_values().collect();
    let shared = |&whole: &usize| {
        high.messages.iter().filter(touches(whole)).filter(|it| own.contains(&normalize_name(&it.name))).count()
    };
    let wholes = (0..high.lifelines.len()).rev().filter(|&whole| Role::all_of(&high.lifelines[whole]).contains(&role));
    wholes.max_by_key(shared).map(|whole| normalize_name(&high.lifelines[whole].name))
}

/// One check for each pattern that the stereotypes name, or else one for each of its faults.
pub(super) fn check(high: &Outline, low: &Outline, terms: &Terms, warnings: &mut Vec<String>) -> Vec<Check> {
    for lifeline in high.lifelines.iter().chain(&low.lifelines) {
        let has_number = Role::all_of(lifeline).iter().any(|role| role.pattern() == Pattern::Layers);
        if !has_number && lifeline.stereotypes.iter().any(|stereotype| get_loose_key(stereotype) == "layer") {
            warnings.push(format!("The layer of {} has no number, so it is not checked.", quoted(&lifeline.name)));
        }
    }
    let positions: FxHashMap<_, _> =
        high.lifelines.iter().enumerate().map(|(at, it)| (normalize_name(&it.name), at)).collect();
    let counterparts = counterparts(high, low, &terms.map);
    let wholes: Vec<_> = low.lifelines.iter().map(|it| positions.get(counterparts.get(&it.name)?).copied()).collect();
    let mut checks = Vec::new();
    for pattern in [Pattern::Mvc, Pattern::Layers, Pattern::Pipes].into_iter().filter(|_| !low.lifelines.is_empty()) {
        let roles = |outline: &Outline| -> Vec<Vec<Role>> {
            let own = |lifeline| Role::all_of(lifeline).into_iter().filter(|role| role.pattern() == pattern).collect();
            outline.lifelines.iter().map(own).collect()
        };
        let design = Design { high, low, wholes: &wholes, above: roles(high), below: roles(low) };
        if design.above.iter().chain(&design.below).flatten().all(|&role| role == Role::Actor) {
            continue;
        }
        let (name, faults) = match pattern {
            Pattern::Mvc => ("model-view-controller", design.actor_faults()),
            Pattern::Pipes => ("pipe and filter", design.pipe_faults()),
            Pattern::Layers => match terms.layering.unwrap_or_else(|| design.layering()) {
                Layering::Strict => ("strict layers", design.layer_faults(Layering::Strict)),
                Layering::Relaxed => ("relaxed layers", design.layer_faults(Layering::Relaxed)),
            },
        };
        let faults: Vec<_> = design.role_faults().chain(faults).collect();
        checks.extend(faults.is_empty().then(|| Check::bare(name, Verdict::Holds)));
        let named = |fault: Fault| Check { name: format!("{name}: {}", fault.elements[0]), ..Check::of(fault) };
        checks.extend(faults.into_iter().map(named));
    }
    checks
}

/// Both interactions, with the roles that their lifelines have in one pattern.
struct Design<'a> {
    high: &'a Outline,
    low: &'a Outline,
    /// The high-level lifeline of each low-level one.
    wholes: &'a [Option<usize>],
    above: Vec<Vec<Role>>,
    below: Vec<Vec<Role>>,
}

fn fault(name: &str, id: &str, cause: String, suggestion: String) -> Fault {
    let (cause, suggestion) = (sentence(cause), sentence(suggestion));
    let elements = vec![if name.is_empty() { id } else { name }.to_owned()];
    Fault { kind: Kind::Pattern, elements, low_ids: vec![id.into()], cause, suggestion, ..Fault::default() }
}

fn layer(role: Option<Role>) -> Option<u64> {
    if let Some(Role::Layer(number)) = role { Some(number) } else { None }
}

fn is_call(message: &&Message) -> bool {
    !message.is_reply && message.from != message.to
}

fn is_pipe(message: &Message) -> bool {
    message.stereotypes.iter().any(|stereotype| get_loose_key(stereotype) == "pipe")
}

impl Design<'_> {
    /// The role of a low-level lifeline, which it need not repeat from the high-level model.
    fn role(&self, lifeline: usize) -> Option<Role> {
        self.below[lifeline].first().copied().or_else(|| self.high_role(self.wholes[lifeline]?))
    }

    fn high_role(&self, lifeline: usize) -> Option<Role> {
        self.above[lifeline].first().copied()
    }

    fn name(&self, lifeline: usize) -> String {
        quoted(&self.low.lifelines[lifeline].name)
    }

    fn message_fault(&self, message: &Message, wrong: &str, suggestion: String) -> Fault {
        let what = if message.name.is_empty() { "a message".into() } else { quoted(&message.name) };
        let cause = format!("{what} from {} to {} {wrong}", self.name(message.from), self.name(message.to));
        fault(&message.name, &message.id, cause, suggestion)
    }

    fn role_faults(&self) -> impl Iterator<Item = Fault> {
        self.low.lifelines.iter().enumerate().filter_map(|(at, lifeline)| {
            let (name, expected) = (self.name(at), self.wholes[at].and_then(|whole| self.high_role(whole)));
            let (cause, suggestion) = match (self.below[at].as_slice(), expected) {
                ([one, other, ..], _) => (
                    format!("{name} is both {} and {}", one.mention(), other.mention()),
                    format!("keep one, or split {name}"),
                ),
                ([own], Some(expected)) if *own != expected => (
                    format!("{name} is {} here, but {} in the high-level model", own.mention(), expected.mention()),
                    format!("let {name} be {}", expected.mention()),
                ),
                _ => return None,
            };
            Some(fault(&lifeline.name, &lifeline.id, cause, suggestion))
        })
    }

    /// An actor deals only with views, unless the high-level model has messages between the same roles.
    fn actor_faults(&self) -> Vec<Fault> {
        let allowed: FxHashSet<_> =
            self.high.messages.iter().map(|it| [it.from, it.to].map(|end| self.high_role(end))).collect();
        let judge = |message: &Message| {
            let roles = [message.from, message.to].map(|end| self.role(end));
            let goes_behind = roles.iter().flatten().any(|role| matches!(role, Role::Model | Role::Controller));
            (roles.contains(&Some(Role::Actor)) && goes_behind && !allowed.contains(&roles))
                .then(|| self.message_fault(message, "bypasses the views", "send it through a view".into()))
        };
        self.low.messages.iter().filter(is_call).filter_map(judge).collect()
    }

    /// The highest of `layers` that lies strictly between `from` and `to`.
    fn skipped(layers: &BTreeSet<u64>, from: u64, to: u64) -> Option<u64> {
        layers.range(from.min(to)..from.max(to)).next_back().copied().filter(|&between| between != from.min(to))
    }

    fn layering(&self) -> Layering {
        let layers = self.above.iter().flatten().filter_map(|&role| layer(Some(role))).collect();
        let skips = |message: &Message| {
            Self::skipped(&layers, layer(self.high_role(message.from))?, layer(self.high_role(message.to))?)
        };
        if self.high.messages.iter().any(|message| skips(message).is_some()) {
            Layering::Relaxed
        } else {
            Layering::Strict
        }
    }

    /// A message goes down, or up to a lifeline that has called. Strictly, it skips no layer.
    fn layer_faults(&self, layering: Layering) -> Vec<Fault> {
        let layers = self.above.iter().chain(&self.below).flatten().filter_map(|&role| layer(Some(role))).collect();
        let mut called = FxHashSet::default();
        let judge = |message: &Message| {
            let (from, to) = (layer(self.role(message.from))?, layer(self.role(message.to))?);
            if from < to {
                let wrong = format!("calls up from layer {from} to layer {to}");
                let repair = format!("let {} ask for it, or make it a reply", self.name(message.to));
                return (!called.contains(&(message.to, message.from)))
                    .then(|| self.message_fault(message, &wrong, repair));
            }
            called.insert((message.from, message.to));
            let between = Self::skipped(&layers, from, to).filter(|_| layering == Layering::Strict)?;
            Some(self.message_fault(
                message,
                &format!("skips layer {between}"),
                format!("send it through layer {between}"),
            ))
        };
        self.low.messages.iter().filter(is_call).filter_map(judge).collect()
    }

    /// Filters are joined by pipes alone, which run from the source to the sink and skip no filter.
    fn pipe_faults(&self) -> Vec<Fault> {
        let is_stage = |message: &&Message| self.high_role(message.from).and(self.high_role(message.to)).is_some();
        let chain: DiGraphMap<usize, ()> =
            self.high.messages.iter().filter(is_call).filter(is_stage).map(|it| (it.from, it.to)).collect();
        let marks_pipes = self.low.messages.iter().any(is_pipe);
        let skips = |message: &Message| match (self.wholes[message.from], self.wholes[message.to]) {
            (Some(from), Some(to)) if from != to && chain.contains_node(from) && !chain.contains_edge(from, to) => {
                has_path_connecting(&chain, from, to, None)
            }
            _ => false,
        };
        let judge = |message: &Message| {
            let (wrong, repair) = match (self.role(message.from), self.role(message.to)) {
                (None, _) | (_, None) if is_pipe(message) => (
                    "is a pipe with an end that is no filter",
                    "mark both ends as «Filter», «DataSource» or «DataSink»",
                ),
                (None, _) | (_, None) => return None,
                (_, Some(Role::Source)) => ("feeds a data source", "remove it, or make the source a «Filter»"),
                (Some(Role::Sink), _) => ("leaves a data sink", "remove it, or make the sink a «Filter»"),
                _ if skips(message) => {
                    ("skips a filter of the high-level model", "send it through the filters in between")
                }
                _ if marks_pipes && !is_pipe(message) => {
                    ("joins two filters without a pipe", "mark it as a «Pipe», or remove it")
                }
                _ => return None,
            };
            Some(self.message_fault(message, wrong, repair.into()))
        };
        self.low.messages.iter().filter(is_call).filter_map(judge).collect()
    }
}
