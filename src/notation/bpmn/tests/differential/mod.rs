//! On random diagrams, every decided verdict agrees with a naive token game that unfolds up to four of everything.

mod diagram;
mod naive;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use self::diagram::{Kind, Scope, generate_diagram, write_xml};
use self::naive::{Effect, Event, Run};
use super::sketch::read;
use crate::analysis::{self, CheckOptions, Verdict};
use crate::engine::{EngineChoice, Options};
use crate::input::Source;
use crate::model::Trace;
use crate::notation::Network;
use crate::property::{self, Logic, Property};

/// A diagram with more naive states than this is skipped.
const MAX_NAIVE_STATES: usize = 2_500;

/// The state graph of the naive game. State 0 is the initial one.
#[derive(Default)]
struct StateGraph<'d> {
    edges: Vec<Vec<(Event<'d>, usize)>>,
    final_states: Vec<usize>,
    /// The states past the unfolding limit, which are not expanded.
    frontier_states: Vec<usize>,
    is_unsafe: bool,
    has_uncaught_error: bool,
}

impl<'d> StateGraph<'d> {
    fn explore(process: &'d Scope) -> Option<Self> {
        let mut graph = Self::default();
        let mut states = vec![Run::start(process)];
        let mut indices = FxHashMap::from_iter([(states[0].clone(), 0)]);
        while let Some(state) = states.get(graph.edges.len()).cloned() {
            let index = graph.edges.len();
            graph.is_unsafe |= state.is_unsafe();
            graph.final_states.extend(state.is_finished().then_some(index));
            graph.frontier_states.extend(state.exceeds_limit().then_some(index));
            let mut edges = Vec::new();
            for (next, event, effect) in
                if state.exceeds_limit() { Vec::new() } else { state.list_scope_steps(process) }
            {
                graph.has_uncaught_error |= effect == Effect::Error { has_left_subprocess: true };
                let next = if effect == Effect::None { next } else { Run::default() };
                let target = *indices.entry(next.clone()).or_insert_with(|| {
                    states.push(next);
                    states.len() - 1
                });
                edges.push((event, target));
            }
            graph.edges.push(edges);
            if states.len() > MAX_NAIVE_STATES {
                return None;
            }
        }
        Some(graph)
    }

    /// Whether each state can reach a final state, or one past the unfolding limit.
    fn can_always_finish(&self) -> bool {
        let mut sources = vec![Vec::new(); self.edges.len()];
        for (source, edges) in self.edges.iter().enumerate() {
            edges.iter().for_each(|&(_, target)| sources[target].push(source));
        }
        let mut pending = [&self.final_states[..], &self.frontier_states].concat();
        let mut visited = FxHashSet::default();
        while let Some(state) = pending.pop() {
            if visited.insert(state) {
                pending.extend(&sources[state]);
            }
        }
        visited.len() == self.edges.len()
    }

    /// Whether some path without `avoided` has `event` more than `count` times.
    fn can_exceed(&self, event: Event, count: usize, avoided: Option<Event>) -> bool {
        let mut pending = vec![(0, 0)];
        let mut visited = FxHashSet::default();
        while let Some((state, occurrences)) = pending.pop() {
            if occurrences > count {
                return true;
            } else if visited.insert((state, occurrences)) {
                let edges = self.edges[state].iter().filter(|(label, _)| Some(*label) != avoided);
                pending.extend(edges.map(|&(label, target)| (target, occurrences + usize::from(label == event))));
            }
        }
        false
    }
}

/// The atoms for the activities of `scope` at any depth and for their compensation handlers, with their events.
fn collect_atoms<'d>(scope: &'d Scope, atoms: &mut Vec<(String, Event<'d>)>) {
    for node in &scope.nodes {
        let Kind::Activity(activity) = &node.kind else { continue };
        atoms.push((node.id.clone(), Event::Completes(&node.id)));
        atoms.extend(activity.is_compensable.then(|| (format!("undo_{}", node.id), Event::Compensates(&node.id))));
        let inner_scopes = activity.body.iter().chain(activity.handler.as_ref().map(|handler| &handler.scope));
        inner_scopes.for_each(|inner| collect_atoms(inner, atoms));
    }
    scope.event_subprocess.iter().for_each(|handler| collect_atoms(&handler.scope, atoms));
}

/// The naive verdicts of the built-in properties and of some random rules, by property name or rule text.
fn compute_expected(process: &Scope, graph: &StateGraph, seed: u64) -> BTreeMap<String, bool> {
    let mut atoms = Vec::new();
    collect_atoms(process, &mut atoms);
    let can_start = |(_, event): &(String, Event)| match *event {
        Event::Completes(id) => graph.can_exceed(Event::Starts(id), 0, None),
        _ => true,
    };
    let mut expected = BTreeMap::from([
        ("safe".to_owned(), !graph.is_unsafe),
        ("option-to-complete".to_owned(), graph.can_always_finish()),
        ("proper-completion".to_owned(), !graph.can_exceed(Event::EndsTwice, 0, None)),
        ("no-dead-activities".to_owned(), atoms.iter().all(can_start)),
        ("no-uncaught-errors".to_owned(), !graph.has_uncaught_error),
        ("well-formed".to_owned(), true),
    ]);
    let mut random = fastrand::Rng::with_seed(seed);
    random.shuffle(&mut atoms);
    for ((name, event), count) in atoms.iter().zip([1, random.usize(2..=3)]) {
        expected.insert(format!("{name} at most {count} times"), !graph.can_exceed(*event, count, None));
    }
    if let [.., (first_name, first), (second_name, second)] = &atoms[..] {
        expected.insert(format!("{first_name} precedes {second_name}"), !graph.can_exceed(*second, 0, Some(*first)));
    }
    expected
}

#[test]
fn decided_verdicts_agree_with_a_naive_token_game() {
    compare_verdicts(0..70);
}

#[test]
#[ignore = "takes minutes"]
fn decided_verdicts_agree_on_many_diagrams() {
    compare_verdicts(70..1_000);
}

fn compare_verdicts(seeds: Range<u64>) {
    let options = Options { engine: EngineChoice::Cpu, max_states: Some(20_000), ..Options::default() };
    let mut observed = BTreeSet::new();
    let mut decided_count = 0;
    let mut undecided_count = 0;
    for seed in seeds {
        let process = generate_diagram(seed);
        let Some(graph) = StateGraph::explore(&process) else { continue };
        let xml = write_xml(&process);
        let model = read(&xml, Network::Bag).models.remove(0);
        let expected = compute_expected(&process, &graph, seed);
        let create_property = |text: &String| match model.claims().iter().find(|claim| claim.name == *text) {
            Some(claim) => Property::from(claim),
            None => property::parse(Logic::Ltl, &Source::new("rule", text), &model).unwrap(),
        };
        let properties: Vec<_> = expected.keys().map(create_property).collect();
        let outcome = analysis::check(&model, &properties, CheckOptions::default(), &options);
        assert_eq!(outcome.answers.len(), expected.len(), "seed {seed}: {:?}\n{xml}", outcome.stop);
        for ((text, &holds), answer) in expected.iter().zip(outcome.answers) {
            if answer.verdict == Verdict::Incomplete {
                undecided_count += 1;
                continue;
            }
            decided_count += 1;
            assert_eq!(answer.verdict == Verdict::Holds, holds, "seed {seed}: {text}\n{xml}");
            if let Some(trace) = answer.trace {
                let replayed = Trace::replay(&model, trace.steps().to_vec(), None).unwrap();
                assert_eq!(replayed.last_state(), trace.last_state(), "seed {seed}: {text}\n{xml}");
            }
            observed.insert((text.split(' ').nth(1).unwrap_or(text).to_owned(), holds));
        }
    }
    println!("{decided_count} verdicts agree, and {undecided_count} are undecided");
    // Six built-in properties and two kinds of rule, each both ways, but `well-formed` is never violated.
    assert_eq!(observed.len(), 15, "{observed:?}");
    assert!(decided_count > 9 * undecided_count, "{decided_count} verdicts are decided, {undecided_count} are not");
}
