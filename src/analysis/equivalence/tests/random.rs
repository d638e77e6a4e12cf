//! Seeded random systems against the definitions.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::naive::{LABELS, Naive, members};
use super::{compared, minimised};
use crate::analysis::Verdict;
use crate::analysis::equivalence::{Action, Difference, Equivalence, Kind, Relation, Side, Subject, weak};
use crate::engine::{Options, SearchContext};
use crate::lts::{Graph, Lts, SILENT};
use crate::notation::aut;

const NAMES: [&str; LABELS as usize] = ["tau", "a", "b", "c"];

type Edges = Vec<(u32, u32, u32)>;

fn system(states: u32, edges: &Edges) -> Lts {
    let (sources, targets) = edges.iter().map(|&(from, _, to)| (from, to)).unzip();
    let graph = Graph::from_columns(states as usize, sources, edges.iter().map(|edge| edge.1).collect(), targets);
    Lts { graph, initial: 0, names: NAMES.map(String::from).into() }
}

/// Some are mostly chains, some have no cycle, and some have few labels, so that classes are large and split late.
fn edges(random: &mut Rng, states: u32) -> Edges {
    let (labels, reach, is_acyclic) = (random.u32(2..=LABELS), [2, 3, states][random.usize(..3)], random.bool());
    let mut edges: Edges =
        (1..states).map(|to| (to - random.u32(1..=to.min(reach - 1)), random.u32(..labels), to)).collect();
    for _ in 0..random.u32(..=states + states / 2) {
        let from = random.u32(..states);
        let to = if is_acyclic || random.u8(..4) > 0 { from + random.u32(1..=reach) } else { random.u32(..states) };
        edges.extend((to < states).then(|| (from, random.u32(..labels), to)));
    }
    edges
}

/// A changed copy with three more states. The changes keep some of the equivalences.
fn relative(random: &mut Rng, states: u32, mut edges: Edges) -> Edges {
    for new in states..states + 3 {
        let at = random.usize(..edges.len());
        let (from, label, to) = edges[at];
        let onward: Edges = edges.iter().filter(|edge| edge.0 == to).map(|edge| (new, edge.1, edge.2)).collect();
        match random.u8(..7) {
            0 => edges.splice(at..=at, [(from, label, new), (new, SILENT, to)]).for_each(drop),
            1 => edges.extend(onward.into_iter().chain([(from, label, new)])),
            2 | 3 => edges.extend(onward.into_iter().filter(|_| random.u8(..3) > 0).chain([(from, label, new)])),
            4 => edges.extend(onward.iter().filter(|edge| edge.1 == SILENT).map(|edge| (from, label, edge.2))),
            5 => edges.push((to, SILENT, to)),
            _ => edges[at].2 = random.u32(..states),
        }
    }
    edges
}

fn joined(first: &Lts, second: &Lts) -> (Graph, [u32; 2]) {
    let mut both = first.graph.clone();
    both.append(&second.graph);
    (both, [first.initial, second.initial + first.graph.states() as u32])
}

fn label_of(name: &str) -> u32 {
    NAMES.iter().position(|known| *known == name).unwrap() as u32
}

#[test]
fn quotients_have_the_classes_and_edges_of_the_definition() {
    for seed in 0..160 {
        let mut random = Rng::with_seed(seed);
        let states = random.u32(2..=if seed % 2 == 0 { 12 } else { 60 });
        let lts = system(states, &edges(&mut random, states));
        for equivalence in Equivalence::NAMED.iter().map(|it| it.1).filter(|it| !it.is_linear()) {
            let naive = Naive { graph: &lts.graph, equivalence };
            let (related, mut triples) = (naive.relation(), BTreeSet::new());
            for (state, &class) in (0..).zip(&related) {
                let keeps_loop = equivalence == Equivalence::Strong
                    || (equivalence == Equivalence::DivergenceBranching && naive.diverges(state, class));
                let edges = lts.graph.edges(state).map(|(label, to)| (class, label, related[to as usize]));
                triples.extend(edges.filter(|&edge| keeps_loop || edge != (class, SILENT, class)));
            }
            let quotient = minimised(Subject::System(lts.clone()), equivalence).graph;
            let expected = (BTreeSet::from_iter(&related).len(), triples.len());
            assert_eq!((quotient.states(), quotient.transitions()), expected, "seed {seed}, {equivalence:?}");
        }
    }
}

#[test]
fn any_number_of_rounds_before_saturating_gives_the_weak_classes() {
    let context = SearchContext::new(&Options::default());
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let states = random.u32(2..=50);
        let first = edges(&mut random, states);
        let lts = system(states + 3, &relative(&mut random, states, first));
        let graph = minimised(Subject::System(lts), Equivalence::Branching).graph;
        let related = Naive { graph: &graph, equivalence: Equivalence::Weak }.relation();
        for rounds in [0, 1, 2, 100] {
            let found = weak::classes_within(&graph, 0, rounds, &context).unwrap().of;
            let same = found
                .iter()
                .map(|own| (0..).zip(&found).filter(|it| it.1 == own).fold(0u64, |set, it| set | 1 << it.0));
            assert_eq!(Vec::from_iter(same), related, "seed {seed}, {rounds} rounds");
        }
    }
}

#[test]
fn a_quotient_is_equivalent_to_its_system_and_has_no_two_equivalent_states() {
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let states = random.u32(2..=6);
        let lts = system(states, &edges(&mut random, states));
        for &(_, equivalence) in Equivalence::NAMED {
            let quotient = minimised(Subject::System(lts.clone()), equivalence);
            let (graph, [own, original]) = joined(&quotient, &lts);
            let related = Naive { graph: &graph, equivalence }.relation();
            assert_eq!(related[own as usize], related[original as usize], "seed {seed}, {equivalence:?}");
            assert_eq!(BTreeSet::from_iter(&related[..original as usize]).len(), quotient.graph.states());
            for edges in (0..original).map(|state| graph.edges(state)).filter(|_| equivalence.is_linear()) {
                assert!(edges.map(|edge| edge.0).is_sorted_by(|one, next| one < next), "seed {seed}");
            }
        }
    }
}

#[test]
fn verdicts_are_those_of_the_definition_and_each_explanation_is_true() {
    let inclusions =
        Side::BOTH.into_iter().flat_map(|part| [false, true].map(|is_weak| Relation::Included { part, is_weak }));
    let relations: Vec<_> = Equivalence::NAMED.iter().map(|it| Relation::Equivalent(it.1)).chain(inclusions).collect();
    let mut met = BTreeSet::new();
    for seed in 0..400 {
        let mut random = Rng::with_seed(seed);
        let states = random.u32(2..=8);
        let edges = edges(&mut random, states);
        let mut systems = [system(states, &edges), system(states + 3, &relative(&mut random, states, edges))];
        random.shuffle(&mut systems);
        let (graph, starts) = joined(&systems[0], &systems[1]);
        for &relation in &relations {
            let naive = Naive { graph: &graph, equivalence: relation.equivalence() };
            let includes = |part: Side| naive.has_all_traces(starts[part.other() as usize], starts[part as usize]);
            let holds = match relation {
                Relation::Included { part, .. } => includes(part),
                _ if naive.equivalence.is_linear() => Side::BOTH.into_iter().all(includes),
                _ => naive.relation()[starts[0] as usize] >> starts[1] & 1 == 1,
            };
            let found = compared(systems.clone().map(Subject::System), relation);
            let case = format!("seed {seed}, {relation:?}, {found:?}");
            assert_eq!(found.verdict, if holds { Verdict::Holds } else { Verdict::Violated }, "{case}");
            assert_eq!((found.difference.is_none(), &found.stop), (holds, &None), "{case}");
            if let Some(difference) = &found.difference {
                assert!(relation.bounds(difference.able) && is_true(difference, &naive, starts), "{case}");
            }
            met.insert(format!("{relation:?} {:?}", found.difference.map(|difference| difference.kind)));
            if seed % 100 == 0 {
                let models = systems.each_ref().map(|lts| aut::lower("lowered", lts).unwrap().into());
                let lowered = compared(models, relation);
                assert_eq!((lowered.verdict, lowered.stop), (found.verdict, None), "{case}");
            }
        }
    }
    assert_eq!(met.len(), 4 * 4 + 6 * 2, "each relation should hold, and fail in each way: {met:#?}");
}

/// Follows both runs, and then tests what the kind of `difference` claims.
fn is_true(difference: &Difference, naive: &Naive, starts: [u32; 2]) -> bool {
    let label = |action: &Action| if let Action::Named(name) = action { label_of(name) } else { SILENT };
    let can = |state: u32, action: &Action| match action {
        Action::Divergence => naive.diverges(state, !0),
        action => naive.after(1 << state, label(action)) != 0,
    };
    let word: Vec<_> = difference.shared.iter().map(label).collect();
    let ends = Side::BOTH.map(|side| {
        let (run, mut states, mut shown) = (&difference.runs[side as usize], vec![starts[side as usize]], Vec::new());
        for step in &run.steps {
            let edge = (label_of(&step.label), step.target.unwrap() + starts[side as usize]);
            assert!(naive.graph.edges(states[states.len() - 1]).any(|known| known == edge));
            assert_eq!(step.shows, usize::from(edge.0 != SILENT || !naive.equivalence.skips_silent()));
            shown.extend((step.shows == 1).then_some(edge.0));
            states.push(edge.1);
        }
        if side == difference.able && difference.action == Action::Divergence {
            let cycle = &states[run.loop_start.unwrap()..];
            assert!(cycle.len() > 1 && cycle.first() == cycle.last());
            assert!(run.steps[run.loop_start.unwrap()..].iter().all(|step| step.shows == 0));
        } else if side == difference.able {
            assert_eq!(shown.pop(), Some(label(&difference.action)));
        }
        assert_eq!(shown, word);
        states[states.len() - 1]
    });
    let (able, other) = (difference.able as usize, difference.able.other() as usize);
    let is_able = |state: u32| can(state, &difference.action);
    let claim = match difference.kind {
        Kind::Trace => !members(naive.along(starts[other], &word)).any(is_able),
        Kind::Refusal => members(naive.along(starts[able], &word)).all(is_able),
        Kind::Choice => true,
    };
    let there = if difference.kind == Kind::Trace { naive.along(starts[other], &word) } else { 1 << ends[other] };
    let mut all = Vec::from_iter((!naive.equivalence.skips_silent()).then_some(Action::Silent));
    all.extend(NAMES[1..].iter().map(|&name| Action::Named(name.into())));
    all.extend((naive.equivalence == Equivalence::DivergenceBranching).then_some(Action::Divergence));
    all.retain(|action| members(there).any(|state| can(state, action)));
    claim && !is_able(ends[other]) && all == difference.instead
}
