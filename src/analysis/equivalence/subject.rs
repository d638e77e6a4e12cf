//! What is compared, and the transition system that an observer sees of it.

use fixedbitset::FixedBitSet;

use super::retrace::retrace;
use crate::engine::{MemoryReservation, SearchContext, StateGraph, Statistics, Stop};
use crate::lts::{Graph, Labels, Lts, SILENT};
use crate::model::Model;

/// Something with a behaviour.
#[derive(Clone, Debug)]
pub enum Subject {
    /// An engine generates its transition system.
    Model(Box<Model>),
    /// A transition system as it stands. It needs no search, unless the GPU is asked for.
    System(Lts),
}

impl From<Model> for Subject {
    fn from(model: Model) -> Self {
        Self::Model(Box::new(model))
    }
}

impl Subject {
    /// The actions of each of a model's steps, or of each of a system's labels.
    pub(super) fn actions(&self) -> Vec<Vec<String>> {
        let of_label = |(label, name): (u32, &String)| Vec::from_iter((label != SILENT).then(|| name.clone()));
        match self {
            Self::Model(model) => model.actions(),
            Self::System(lts) => (0..).zip(&lts.names).map(of_label).collect(),
        }
    }

    /// Whether its actions are named in prose.
    pub(super) fn is_diagram(&self) -> bool {
        matches!(self, Self::Model(model) if model.outline().is_some())
    }
}

/// A subject's transitions under the labels of an alphabet.
pub struct Observed {
    /// A step with several actions leads through states of its own, which are numbered after the subject's.
    pub graph: Graph,
    pub initial: u32,
    pub origin: Origin,
    pub memory: MemoryReservation,
}

/// What the edges of an [`Observed`] graph were.
pub struct Origin {
    /// The step or the subject's own label of each of the first `transitions` edges. The others go on with a step.
    pub steps: Labels,
    pub transitions: usize,
    /// The model, or else the names of the subject's own labels.
    pub source: Result<Box<Model>, Vec<String>>,
}

impl Observed {
    /// Each step of `subject` shows the labels at its position in `shown`. `statistics` gets the counts in any case.
    pub fn new(
        subject: Subject,
        shown: &[Vec<u32>],
        context: &SearchContext,
        statistics: &mut Statistics,
    ) -> Result<Self, Stop> {
        let (mut graph, initial, source) = match subject {
            Subject::Model(model) => (StateGraph::new(&model, context, statistics)?.into_graph(), 0, Ok(model)),
            Subject::System(Lts { graph, initial, names }) if context.requires_gpu() => {
                (retrace(&graph, initial, context, statistics)?, initial, Err(names))
            }
            Subject::System(Lts { graph, initial, names }) => {
                *statistics = context.get_graph_statistics(&graph)?;
                (graph, initial, Err(names))
            }
        };
        let (states, transitions, mut between) = (graph.states(), graph.transitions(), Vec::new());
        let mut memory = context.reserve_memory(graph.bytes() + transitions)?;
        let steps = graph.rewrite(|step, mut target| {
            let labels = &shown[step as usize];
            for &label in labels.iter().skip(1).rev() {
                between.push((label, target));
                target = (states + between.len() - 1) as u32;
            }
            (labels.first().copied().unwrap_or(SILENT), target)
        });
        between.into_iter().for_each(|edge| graph.push_state([edge]));
        memory.resize_for_graph(&graph, steps.bytes())?;
        Ok(Self { graph, initial, origin: Origin { steps, transitions, source }, memory })
    }

    /// Makes `statistics` those of a search, for a system that needed none.
    pub fn survey(&self, statistics: &mut Statistics) {
        if !statistics.levels.is_empty() {
            return;
        }
        let (mut seen, mut level, mut next) =
            (FixedBitSet::with_capacity(self.graph.states()), vec![self.initial], vec![]);
        seen.insert(self.initial as usize);
        (statistics.states, statistics.transitions) = (0, 0);
        while !level.is_empty() {
            statistics.levels.push(level.len() as u64);
            for edges in level.drain(..).map(|state| self.graph.edges(state)) {
                statistics.states += 1;
                statistics.transitions += edges.len() as u64;
                statistics.deadlocks += u64::from(edges.len() == 0);
                next.extend(edges.map(|(_, target)| target).filter(|&target| !seen.put(target as usize)));
            }
            std::mem::swap(&mut level, &mut next);
        }
    }
}
