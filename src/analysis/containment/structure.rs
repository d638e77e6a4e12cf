//! The graph method: no element, no path between two and no cycle of the high-level drawing may be missing.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::{Dfs, EdgeFiltered, EdgeRef, IntoNeighbors, Walker};
use rustc_hash::FxHashSet;

use super::alphabet::{MOST_NEAR_MISSES, Pair};
use super::control_flow::{Arc, ControlFlow};
use super::parts::{Part, list_parts};
use super::result::{Check, Comparison, Fault, Kind};
use crate::analysis::Verdict;
use crate::wording::{list, sentence};

/// The letters whose paths are worked out in one pass, which bounds the memory.
const COLUMNS: usize = 4096;
/// The most missing links from one element that are kept.
const MOST_LINKS: usize = 16;

pub(super) fn compare(pair: &Pair) -> Comparison {
    let count = pair.alphabet.letters.len();
    let is_there = |letter: usize| pair.low.elements(letter).len() > 0;
    let (high, low) = (ControlFlow::new(&pair.high, is_there), ControlFlow::new(&pair.low, is_there));
    let mut links = missing_links(&high, &low, count);
    let cycles = missing_cycles(&high, &low, count).into_iter().map(|cycle| cycle_fault(pair, &cycle, &mut links));
    let cycles = cycles.collect();
    let links = links.iter().enumerate().filter(|(_, targets)| !targets.is_empty());
    let links =
        links.map(|(source, targets)| link_fault(pair, Some(source).filter(|&it| it < count), targets)).collect();

    let (mut checks, mut said) = (Vec::new(), FxHashSet::default());
    for (name, faults) in
        [("no missing nodes", missing_nodes(pair)), ("no missing links", links), ("no missing cycles", cycles)]
    {
        checks.extend(faults.is_empty().then(|| Check::bare(name, Verdict::Holds)));
        // Both ends of a message are apt to show the same fault.
        checks.extend(faults.into_iter().map(Check::of).filter(|check| said.insert(check.name.clone())));
    }
    let mut comparison = Comparison { checks, ..Comparison::default() };
    comparison.statistics.complete = true;
    comparison
}

fn missing_nodes(pair: &Pair) -> Vec<Fault> {
    let (outline, mut blamed) = (pair.high.outline, FxHashSet::default());
    let mut before = vec![None; outline.nodes.len()];
    outline
        .links
        .iter()
        .rev()
        .for_each(|link| before[link.to] = Some(link.from).filter(|&it| !outline.nodes[it].id.is_empty()));
    let letters = pair.alphabet.letters.iter().enumerate();
    let absent = letters.filter(|&(at, letter)| pair.low.elements(at).len() == 0 && blamed.insert(letter.subject));
    let fault = |(number, (at, letter)): (usize, (usize, &super::alphabet::Letter))| {
        let earlier = before[outline.entry(outline.elements[letter.elements[0]].node)];
        let position = earlier.map_or("at the start".into(), |node| format!("after {}", outline.nodes[node].mention));
        pair.missing(at, &position, number < MOST_NEAR_MISSES)
    };
    absent.enumerate().map(fault).chain(find_missing_parts(pair)).collect()
}

/// A fault for each mapped part that is absent, or that no path leads to from the start.
fn find_missing_parts(pair: &Pair) -> Vec<Fault> {
    let parts = list_parts(pair);
    if parts.is_empty() {
        return Vec::new();
    }
    let flow = ControlFlow::new(&pair.low, |_| false);
    let reachable: FixedBitSet = Dfs::new(&flow.graph, flow.start).iter(&flow.graph).map(NodeIndex::index).collect();
    let is_missing = |part: &&Part| !part.elements.iter().any(|element| reachable.contains(element.node));
    parts.iter().filter(is_missing).map(|part| part.create_fault(pair)).collect()
}

/// For each letter, and last for the start, the letters that come next in `high` and that no path of `low` leads to.
/// A longer path is made of such steps, so it needs no check of its own.
fn missing_links(high: &ControlFlow, low: &ControlFlow, count: usize) -> Vec<Vec<usize>> {
    let mut missing = vec![Vec::new(); count + 1];
    for columns in (0..count).step_by(COLUMNS).map(|first| first..count.min(first + COLUMNS)) {
        let (next, later) = (ahead(high, false, &columns, count), ahead(low, true, &columns, count));
        for ((missing, next), later) in missing.iter_mut().zip(next).zip(later) {
            let room = MOST_LINKS - missing.len();
            missing.extend(next.difference(&later).map(|column| columns.start + column).take(room));
        }
    }
    missing
}

/// For each letter, and last for the start, those in `columns` that a path leads to, `passing` other letters or not.
fn ahead(flow: &ControlFlow, passing: bool, columns: &Range<usize>, count: usize) -> Vec<FixedBitSet> {
    let graph = &flow.graph;
    let open =
        EdgeFiltered::from_fn(graph, |edge: EdgeReference<Arc>| passing || graph[edge.source()].letter.is_none());
    let (mut component_of, mut reached) = (vec![usize::MAX; graph.node_count()], Vec::<FixedBitSet>::new());
    // Each component comes after those that it leads to.
    for members in kosaraju_scc(&open) {
        let mut letters = FixedBitSet::new();
        for &member in &members {
            let own = graph[member].letter.filter(|letter| columns.contains(letter));
            letters.extend(own.map(|letter| letter - columns.start));
            let later = (&open).neighbors(member).filter_map(|next| reached.get(component_of[next.index()]));
            later.for_each(|later| letters.union_with(later));
        }
        members.iter().for_each(|member| component_of[member.index()] = reached.len());
        reached.push(letters);
    }
    let mut rows = vec![FixedBitSet::new(); count + 1];
    for (vertex, row) in flow.letters().chain([(flow.start, count)]) {
        graph.neighbors(vertex).for_each(|next| rows[row].union_with(&reached[component_of[next.index()]]));
    }
    rows
}

/// The letters of each part of `flow` in which a path leads from any vertex to any other, and back to itself.
fn cycles(flow: &ControlFlow) -> impl Iterator<Item = Vec<usize>> {
    let graph = &flow.graph;
    let is_cycle = |members: &Vec<NodeIndex>| members.len() > 1 || graph.contains_edge(members[0], members[0]);
    kosaraju_scc(graph).into_iter().rev().filter(is_cycle).map(|members| {
        let letters: std::collections::BTreeSet<_> = members.iter().filter_map(|&it| graph[it].letter).collect();
        letters.into_iter().collect()
    })
}

fn missing_cycles(high: &ControlFlow, low: &ControlFlow, count: usize) -> Vec<Vec<usize>> {
    let mut homes = vec![Vec::new(); count];
    for (number, letters) in cycles(low).enumerate() {
        letters.into_iter().for_each(|letter| homes[letter].push(number));
    }
    let is_missing = |letters: &Vec<usize>| {
        let holds_all = |home| letters.iter().all(|&letter| homes[letter].binary_search(home).is_ok());
        letters.first().is_some_and(|&first| !homes[first].iter().any(holds_all))
    };
    cycles(high).filter(is_missing).collect()
}

fn mentions(pair: &Pair, letters: &[usize]) -> String {
    list(letters.iter().map(|&letter| pair.alphabet.mention(letter)), "and")
}

/// The `links` that would close `cycle` are taken out, since they are the same fault.
fn cycle_fault(pair: &Pair, cycle: &[usize], links: &mut [Vec<usize>]) -> Fault {
    let mut closing = Vec::new();
    for &source in cycle {
        let inside = links[source].extract_if(.., |target| cycle.binary_search(target).is_ok());
        closing.extend(inside.map(|target| [source, target].map(|letter| pair.alphabet.mention(letter))));
    }
    let paths = list(closing.into_iter().map(|[from, to]| format!("from {from} back to {to}")), "and");
    let repair = if paths.is_empty() { "put them on one cycle".into() } else { format!("add a path {paths}") };
    Fault {
        cause: sentence(format!(
            "the high-level model has a cycle through {}, and this one has none",
            mentions(pair, cycle)
        )),
        suggestion: sentence(repair),
        ..pair.blame(Kind::Loop, cycle)
    }
}

fn link_fault(pair: &Pair, source: Option<usize>, targets: &[usize]) -> Fault {
    let (from, to) =
        (source.map_or("the start".into(), |letter| pair.alphabet.mention(letter)), mentions(pair, targets));
    Fault {
        cause: sentence(format!("a path leads from {from} to {to} in the high-level model, and none does here")),
        suggestion: sentence(format!("put {to} after {from}")),
        ..pair.blame(Kind::Link, &Vec::from_iter(source.into_iter().chain(targets.iter().copied())))
    }
}
