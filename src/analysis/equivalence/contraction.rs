//! Merges the states that silent steps plainly make equivalent, and puts the rest in order.

use fixedbitset::FixedBitSet;

use super::refine::Classes;
use crate::engine::{SearchContext, Stop};
use crate::lts::{Graph, SILENT};

/// In a state's number: it has its class. This makes the number higher than any that is still open.
const DONE: u32 = 1 << 31;
/// The states whose edges are fetched together.
const HANDFUL: usize = 32;
/// The limits are checked after this many states.
const STRETCH: usize = 1 << 16;

struct Visit {
    state: u32,
    number: u32,
    next_edge: u32,
}

/// One class for each silent cycle, which a state also joins whose only edge is a silent one to it. A silent edge
/// never leads to a higher class. Returns the classes that hold a cycle too (Tarjan, 1972).
pub fn silent_components(graph: &Graph, context: &SearchContext) -> Result<(Classes, FixedBitSet), Stop> {
    let mut memory = context.reserve_memory(graph.states() * size_of::<u32>())?;
    let (mut lowest, mut divergent) = (vec![0; graph.states()], FixedBitSet::with_capacity(graph.states()));
    let (mut path, mut open, mut visited, mut count) = (Vec::<Visit>::new(), Vec::new(), 0, 0);
    for root in 0..graph.states() as u32 {
        let mut entered = (lowest[root as usize] == 0).then_some(root);
        loop {
            if let Some(state) = entered.take() {
                visited += 1;
                lowest[state as usize] = visited;
                path.push(Visit { state, number: visited, next_edge: graph.positions(state).start as u32 });
                if (visited as usize).is_multiple_of(STRETCH) {
                    memory.resize(size_of_val(&*lowest) + size_of_val(&*path) + size_of_val(&*open))?;
                    context.check_limits()?;
                }
            }
            let Some(Visit { state, number, next_edge }) = path.last_mut() else { break };
            let (state, number, edges) = (*state, *number, graph.positions(*state));
            let (mut low, mut has_loop) = (lowest[state as usize], false);
            while (*next_edge as usize) < edges.end {
                if let (SILENT, target) = graph.edge(*next_edge as usize) {
                    if lowest[target as usize] == 0 {
                        entered = Some(target);
                        break;
                    }
                    low = low.min(lowest[target as usize]);
                }
                *next_edge += 1;
            }
            lowest[state as usize] = low;
            if entered.is_some() {
                continue;
            }
            path.pop();
            if low < number {
                open.push(state);
                continue;
            }
            while let Some(member) = open.pop_if(|member| lowest[*member as usize] >= number) {
                (lowest[member as usize], has_loop) = (DONE | count, true);
            }
            has_loop |= graph.edges(state).any(|edge| edge == (SILENT, state));
            lowest[state as usize] = match (edges.len() == 1 && !has_loop).then(|| graph.edge(edges.start)) {
                Some((SILENT, target)) => lowest[target as usize],
                _ => {
                    divergent.set(count as usize, has_loop);
                    count += 1;
                    DONE | (count - 1)
                }
            };
        }
    }
    lowest.iter_mut().for_each(|class| *class &= !DONE);
    Ok((Classes { of: lowest, count: count as usize }, divergent))
}

/// The graph of `classes`, with the edges of all their members but the silent ones within a class. Each class also
/// gets a loop with the label that `extra_loop` gives it.
pub fn merge(
    graph: &Graph,
    classes: &Classes,
    extra_loop: impl Fn(u32) -> Option<u32>,
    context: &SearchContext,
) -> Result<Graph, Stop> {
    let _memory = context.reserve_memory(graph.bytes() + (graph.states() + classes.count) * size_of::<u32>())?;
    let mut ends = vec![0u32; classes.count + 1];
    classes.of.iter().for_each(|&class| ends[class as usize + 1] += 1);
    (0..classes.count).for_each(|class| ends[class + 1] += ends[class]);
    let mut members = vec![0; graph.states()];
    for (state, &class) in (0..).zip(&classes.of) {
        members[ends[class as usize] as usize] = state;
        ends[class as usize] += 1;
    }
    let mut merged = Graph::default();
    for (at, &state) in members.iter().enumerate() {
        if at % HANDFUL == 0 {
            graph.prefetch(&members[at..members.len().min(at + HANDFUL)], &classes.of);
        }
        if at % STRETCH == 0 {
            context.check_limits()?;
        }
        let class = merged.states() as u32;
        for edge in graph.edges(state).map(|(label, target)| (label, classes.of[target as usize])) {
            if edge != (SILENT, class) {
                merged.push_edge(edge.0, edge.1);
            }
        }
        if at + 1 == ends[class as usize] as usize {
            merged.push_state(extra_loop(class).map(|label| (label, class)));
        }
    }
    Ok(merged)
}
