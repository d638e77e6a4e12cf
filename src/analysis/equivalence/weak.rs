//! The classes of weak bisimulation: those of the strong one, once edges skip silent steps.
//!
//! Along a silent chain, such edges are quadratic in number. There some rounds of refinement on shared sets come
//! first, and a state that they tell from all others needs no edges.

use rustc_hash::FxHashMap;

use super::contraction::silent_components;
use super::refine::{self, Classes};
use super::tries::{Trie, Tries};
use super::walker::Walker;
use crate::engine::{MemoryReservation, SearchContext, Stop};
use crate::lts::{Graph, SILENT};

/// Up to this many times the edges, saturating is quicker than refining.
const MOST_GROWTH: usize = 64;
/// A round visits every state, however few it tells apart.
const MOST_ROUNDS: usize = 16;

/// The classes of `graph`, which is a branching quotient.
pub fn classes(graph: &Graph, context: &SearchContext) -> Result<Classes, Stop> {
    classes_within(graph, MOST_GROWTH, MOST_ROUNDS, context)
}

pub(super) fn classes_within(
    graph: &Graph,
    growth: usize,
    rounds: usize,
    context: &SearchContext,
) -> Result<Classes, Stop> {
    let mut memory = context.reserve_memory(0)?;
    let most_edges = growth.saturating_mul(graph.transitions());
    let mut saturated = saturate(graph, |_| false, most_edges, &mut memory, context)?;
    if saturated.states() < graph.states() {
        drop(saturated);
        memory.resize(graph.states() * (3 * size_of::<u32>() + 2 * size_of::<Trie>() + 4 * size_of::<usize>()))?;
        let (components, _) = silent_components(graph, context)?;
        let mut order = Vec::from_iter(0..graph.states() as u32);
        order.sort_unstable_by_key(|&state| components.of[state as usize]);
        let mut classes = Classes { of: vec![0; graph.states()], count: 1 };
        for _ in 0..rounds {
            let before = classes.count;
            classes = split(graph, &order, &classes, context)?;
            if classes.count == before || classes.count == graph.states() {
                return Ok(classes);
            }
        }
        let mut sizes = vec![0u32; classes.count];
        classes.of.iter().for_each(|&class| sizes[class as usize] += 1);
        let is_alone = |state: u32| sizes[classes.of[state as usize] as usize] == 1;
        saturated = saturate(graph, is_alone, usize::MAX, &mut memory, context)?;
    }
    refine::strong(&saturated, context)
}

/// The edges that skip silent steps, up to the state that passes `most_edges`. A state that `is_alone` in its class
/// gets only a loop, with a label of its own.
fn saturate(
    graph: &Graph,
    is_alone: impl Fn(u32) -> bool,
    most_edges: usize,
    memory: &mut MemoryReservation,
    context: &SearchContext,
) -> Result<Graph, Stop> {
    let (mut walker, mut saturated) = (Walker::new(graph, true), Graph::default());
    let mut last_label = (0..graph.transitions()).map(|at| graph.edge(at).0).max().unwrap_or(SILENT);
    for state in 0..graph.states() as u32 {
        if saturated.transitions() > most_edges {
            break;
        } else if is_alone(state) {
            last_label += 1;
            saturated.push_edge(last_label, state);
        } else {
            let near = walker.closure([state]);
            near.iter().for_each(|&target| saturated.push_edge(SILENT, target));
            for (label, targets) in walker.moves(&near) {
                targets.iter().for_each(|&target| saturated.push_edge(label, target));
            }
        }
        saturated.end_state();
        memory.resize_for_graph(&saturated, 0)?;
        context.check_limits()?;
    }
    Ok(saturated)
}

/// Parts the states that reach different `classes` by some label. In `order`, silent edges lead to earlier states.
fn split(graph: &Graph, order: &[u32], classes: &Classes, context: &SearchContext) -> Result<Classes, Stop> {
    let (mut tries, mut memory) = (Tries::default(), context.reserve_memory(0)?);
    let mut check = |tries: &Tries| context.check_limits().and_then(|()| memory.resize(tries.bytes()));
    // The classes that each state reaches silently, and then those that it reaches by each visible label.
    let (mut near, mut moves) = (vec![Trie::EMPTY; order.len()], vec![Trie::EMPTY; order.len()]);
    for &state in order {
        let own = tries.entry(classes.of[state as usize], Trie::EMPTY);
        let silent = graph.edges(state).filter(|&(label, _)| label == SILENT);
        near[state as usize] = silent.fold(own, |all, (_, target)| tries.union(all, near[target as usize]));
        check(&tries)?;
    }
    for &state in order {
        moves[state as usize] = graph.edges(state).fold(Trie::EMPTY, |all, (label, target)| {
            let more = if label == SILENT { moves[target as usize] } else { tries.entry(label, near[target as usize]) };
            tries.union(all, more)
        });
        check(&tries)?;
    }
    let mut numbers = FxHashMap::default();
    let number = |signature| {
        let next = numbers.len() as u32;
        *numbers.entry(signature).or_insert(next)
    };
    let of = classes.of.iter().zip(near).zip(moves).map(number).collect();
    Ok(Classes { of, count: numbers.len() })
}
