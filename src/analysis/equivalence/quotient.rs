//! A graph with one state for each class of a bisimulation.

use std::borrow::Cow;

use super::contraction::{merge, silent_components};
use super::refine::{self, Classes};
use super::weak;
use crate::engine::{MemoryReservation, SearchContext, Stop};
use crate::lts::{Graph, SILENT};

/// The class of a state that no root reaches.
const UNREACHED: u32 = u32::MAX;
/// The classes whose edges are fetched together.
const HANDFUL: usize = 32;
/// The limits are checked after this many classes.
const STRETCH: usize = 1 << 12;

/// A graph that is either kept by the caller, or given up along with its part of the memory budget.
pub struct Input<'a> {
    graph: Cow<'a, Graph>,
    _memory: Option<MemoryReservation>,
}

impl<'a> Input<'a> {
    pub fn kept(graph: &'a Graph) -> Self {
        Self { graph: Cow::Borrowed(graph), _memory: None }
    }

    pub fn given(graph: Graph, context: &SearchContext) -> Result<Self, Stop> {
        Ok(Self { _memory: Some(context.reserve_memory(graph.bytes())?), graph: Cow::Owned(graph) })
    }
}

/// The classes that some roots reach, numbered breadth first. The edges of each are distinct and sorted by label.
pub struct Quotient {
    pub graph: Graph,
    /// The class of each state of the graph that it was made from.
    pub class_of: Vec<u32>,
    _memory: MemoryReservation,
}

impl Quotient {
    pub fn strong(input: Input, roots: &[u32], context: &SearchContext) -> Result<Self, Stop> {
        Self::of_classes(&input.graph, refine::strong(&input.graph, context)?, roots, false, context)
    }

    /// With a `divergence` label, the classes that can stay silent for ever are told apart, and get a loop with it.
    pub fn branching(
        input: Input,
        roots: &[u32],
        divergence: Option<u32>,
        context: &SearchContext,
    ) -> Result<Self, Stop> {
        if !input.graph.uses(SILENT) {
            return Self::strong(input, roots, context);
        }
        let (components, divergent) = silent_components(&input.graph, context)?;
        let _memory = context.reserve_memory(size_of_val(components.of.as_slice()))?;
        let extra_loop = |component: u32| divergence.filter(|_| divergent[component as usize]);
        let acyclic = merge(&input.graph, &components, extra_loop, context)?;
        drop(input);
        let _memory = context.reserve_memory(acyclic.bytes())?;
        let classes = refine::branching(&acyclic, context)?;
        Ok(Self::of_classes(&acyclic, classes, &images(roots, &components.of), true, context)?.after(components.of))
    }

    /// Goes on from a branching quotient to the weak one.
    pub fn weakened(self, roots: &[u32], context: &SearchContext) -> Result<Self, Stop> {
        if !self.graph.uses(SILENT) {
            return Ok(self);
        }
        let classes = weak::classes(&self.graph, context)?;
        let merged = merge(&self.graph, &classes, |_| None, context)?;
        let singletons = Classes { of: (0..classes.count as u32).collect(), count: classes.count };
        let roots = images(&images(roots, &self.class_of), &classes.of);
        Ok(Self::of_classes(&merged, singletons, &roots, true, context)?.after(classes.of).after(self.class_of))
    }

    /// The lowest state of a stable class has no inert edge, so it has all the edges of the class.
    fn of_classes(
        graph: &Graph,
        mut classes: Classes,
        roots: &[u32],
        drops_inert: bool,
        context: &SearchContext,
    ) -> Result<Self, Stop> {
        let scratch = context.reserve_memory(classes.count * 3 * size_of::<u32>())?;
        let (mut memory, kept_bytes) = (context.reserve_memory(0)?, size_of_val(classes.of.as_slice()));
        // For each class, its lowest state and its number in the quotient.
        let mut known = vec![(0, UNREACHED); classes.count];
        (0..graph.states() as u32).zip(&classes.of).rev().for_each(|(state, &class)| known[class as usize].0 = state);
        let mut number = |class: u32, queue: &mut Vec<u32>| {
            let (lowest, number) = &mut known[class as usize];
            if *number == UNREACHED {
                *number = queue.len() as u32;
                queue.push(*lowest);
            }
            *number
        };
        let (mut quotient, mut queue, mut edges, mut fetched) = (Graph::default(), Vec::new(), Vec::new(), 0);
        roots.iter().for_each(|&root| _ = number(classes.of[root as usize], &mut queue));
        while let Some(&state) = queue.get(quotient.states()) {
            let own = quotient.states();
            if own >= fetched && queue.len() >= own + HANDFUL {
                fetched = own + HANDFUL;
                graph.prefetch(&queue[own..fetched], &classes.of);
            }
            if own % STRETCH == 0 {
                memory.resize_for_graph(&quotient, kept_bytes)?;
                context.check_limits()?;
            }
            edges.clear();
            for (label, target) in graph.edges(state) {
                edges.push(u64::from(label) << u32::BITS | u64::from(number(classes.of[target as usize], &mut queue)));
            }
            edges.sort_unstable();
            edges.dedup();
            let edges = edges.iter().map(|&edge| ((edge >> u32::BITS) as u32, edge as u32));
            quotient.push_state(edges.filter(|&edge| !drops_inert || edge != (SILENT, own as u32)));
        }
        classes.of.iter_mut().for_each(|class| *class = known[*class as usize].1);
        drop(scratch);
        memory.resize_for_graph(&quotient, kept_bytes)?;
        Ok(Self { graph: quotient, class_of: classes.of, _memory: memory })
    }

    /// The same quotient, of the graph whose states were `first` mapped to those of this one's.
    fn after(self, mut first: Vec<u32>) -> Self {
        first.iter_mut().filter(|it| **it != UNREACHED).for_each(|it| *it = self.class_of[*it as usize]);
        Self { class_of: first, ..self }
    }
}

fn images(states: &[u32], map: &[u32]) -> Vec<u32> {
    states.iter().map(|&state| map[state as usize]).collect()
}
