//! A model's state graph with letters on its edges, found by a search on the chosen engine.

use fixedbitset::FixedBitSet;

use crate::analysis::containment::automaton::{Automaton, Edge, Limits, NO_STEP, Outlook, SILENT};
use crate::analysis::reduction::preferred_groups;
use crate::encode::System;
use crate::engine::{Pause, Search, SearchRequirements, Statistics, Stop, Subgraph};
use crate::model::{Interpreter, Model};

/// How far a search goes on, in the hope of a difference, once it is known that it cannot finish.
const ENDLESS: Pause = Pause { states: 50_000, levels: 2_000 };

/// How to search.
#[derive(Clone, Copy)]
pub(super) struct Effort<'a> {
    pub limits: Limits<'a>,
    /// A search that finds more states than this starts again, and leaves out orders of hidden steps.
    pub reduce_past: u64,
    /// One that still finds more than this is given up.
    pub give_up_past: u64,
    /// Whether some of the runs are of use where not all can be found.
    pub accepts_partial: bool,
}

/// The searches of one model: one for all views while it is small, and else a reduced one for each.
pub(super) struct Spaces<'a> {
    model: &'a Model,
    effort: Effort<'a>,
    whole: Option<Space>,
    /// The groups of steps that nothing can interfere with.
    persistent: Vec<Vec<usize>>,
    /// The counts of the latest search.
    statistics: &'a mut Statistics,
    /// Why some runs are unknown.
    pub cut_short: Option<Stop>,
}

/// All states that a search has found.
struct Space {
    graph: Subgraph,
    start: usize,
    cut_off: FixedBitSet,
}

impl<'a> Spaces<'a> {
    pub fn new(model: &'a Model, effort: Effort<'a>, statistics: &'a mut Statistics) -> Result<Self, Stop> {
        let mut spaces = Self { model, effort, whole: None, persistent: Vec::new(), statistics, cut_short: None };
        spaces.whole = spaces.search(Vec::new(), effort.reduce_past)?;
        if spaces.whole.is_none() {
            spaces.persistent = preferred_groups(model, []);
        }
        Ok(spaces)
    }

    /// The graph in which each rule shows its `letters`.
    ///
    /// Taking hidden persistent steps first keeps the runs and their ends (Valmari and Vogler, *Fair Testing and
    /// Stubborn Sets*, 2016).
    pub fn graph(&mut self, letters: &[Vec<u32>]) -> Result<Automaton, Stop> {
        let of_step: Vec<_> = self.model.steps().map(|step| letters[step.rule.index()].as_slice()).collect();
        let is_hidden = |group: &&Vec<usize>| group.iter().all(|&step| of_step[step].is_empty());
        let hidden: Vec<_> = self.persistent.iter().filter(is_hidden).cloned().collect();
        let (mut reduced, most) = (None, self.effort.give_up_past);
        match self.whole {
            Some(_) => {}
            None if hidden.is_empty() => self.whole = self.search(hidden, most)?,
            None => reduced = self.search(hidden, most)?,
        }
        let space = reduced.as_ref().or(self.whole.as_ref());
        space.ok_or(Stop::MaxStates(most))?.labelled(&of_step, self.effort.limits)
    }

    /// `None` if it finds `most` states before it ends.
    fn search(&mut self, preferred: Vec<Vec<usize>>, most: u64) -> Result<Option<Space>, Stop> {
        let mut system = System::new(self.model.clone(), Vec::new());
        system.set_persistent_sets(preferred);
        let mut search = Search::new(
            system,
            SearchRequirements { marks: true, ..SearchRequirements::default() },
            self.effort.limits.context,
        )?;
        loop {
            let pause = if search.truncation_cause().is_some() { ENDLESS } else { Pause::NEVER };
            let advanced = search.advance(Pause { states: pause.states.min(most), ..pause });
            *self.statistics = search.statistics();
            advanced.or_else(|stop| if matches!(stop, Stop::Unbounded { .. }) { Ok(()) } else { Err(stop) })?;
            let is_far = search.states() >= ENDLESS.states || self.statistics.depth() >= ENDLESS.levels;
            match search.truncation_cause() {
                Some(stop) if !self.effort.accepts_partial => return Err(stop.clone()),
                Some(_) if is_far => break,
                _ if search.is_finished() => break,
                _ if search.states() >= most => return Ok(None),
                _ => {}
            }
        }
        self.cut_short = self.cut_short.take().or(search.truncation_cause().cloned());
        Space::new(search).map(Some)
    }
}

impl Space {
    fn new(mut search: Search) -> Result<Self, Stop> {
        let (graph, model) = (search.build_subgraph()?, search.system().model());
        let start =
            graph.find_node(&model.initial_state()).ok_or_else(|| Stop::Internal("the start is lost".into()))?;
        let (interpreter, cutoff) = (Interpreter::new(model), search.system().cutoff());
        let is_cut_off = |&node: &usize| {
            graph.iter_edges(node).any(|(_, target)| target.is_none())
                || (graph.iter_edges(node).next().is_none()
                    && interpreter.holds(&cutoff, &graph.get_state(node)) != Ok(false))
        };
        let cut_off =
            (0..graph.node_count()).filter(|_| search.truncation_cause().is_some()).filter(is_cut_off).collect();
        Ok(Self { graph, start, cut_off })
    }

    /// The graph with the letters `of_step` on its edges. A step with several gets states in between.
    fn labelled(&self, of_step: &[&[u32]], limits: Limits) -> Result<Automaton, Stop> {
        let (mut automaton, mut between) = (Automaton::default(), Vec::new());
        automaton.start = self.start as u32;
        for node in 0..self.graph.node_count() {
            let edges = self.graph.iter_edges(node).filter_map(|(transition, target)| {
                let (step, mut to) = (transition.step?, target? as u32);
                for &letter in of_step[step].iter().skip(1).rev() {
                    between.push(Edge { letter, step: NO_STEP, to });
                    to = (self.graph.node_count() + between.len() - 1) as u32;
                }
                Some(Edge { letter: of_step[step].first().copied().unwrap_or(SILENT), step: step as u32, to })
            });
            automaton.push(Outlook { ends: false, is_unknown: self.cut_off.contains(node) }, edges);
            if node % 1024 == 0 {
                limits.check(automaton.bytes())?;
            }
        }
        between.into_iter().for_each(|edge| automaton.push(Outlook::default(), [edge]));
        Ok(automaton)
    }
}
