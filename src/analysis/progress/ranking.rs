//! A lexicographic ranking function: an order of the variables under which most steps decrease the state.
//!
//! In a token game it orders places by their distance to the end. Finding it takes linear time.

use std::collections::VecDeque;

use super::effects::StepEffect;
use crate::model::VarId;

/// For each of `effects`, whether it decreases the ranking function. No cycle consists of such steps alone.
pub fn find_decreasing_steps(effects: &[Option<StepEffect>], variable_count: usize) -> Vec<bool> {
    let ranks = RankAssigner::new(effects, variable_count).assign_ranks();
    effects.iter().map(|effect| effect.as_ref().is_some_and(|effect| is_decreasing(effect, &ranks))).collect()
}

/// Whether the most significant variable that `effect` changes decreases. Soundness rests on this test alone.
fn is_decreasing(effect: &StepEffect, ranks: &[Option<usize>]) -> bool {
    // Variables with no rank are less significant than all others, and decide nothing.
    let get_rank = |variable: VarId| ranks[variable.index()];
    let max_increased_rank = effect.iter_increased().map(get_rank).max().flatten();
    effect.iter_decreased_sets().any(|set| set.iter().all(|&variable| get_rank(variable) > max_increased_rank))
}

/// How many decreasing steps are lost by ranking a variable now. A *consumer* is a step that decreases it.
#[derive(Clone, Copy)]
enum Priority {
    /// All its consumers are ready.
    Lossless,
    /// A ready consumer tests nothing else, so it is enabled wherever the others are.
    Covered,
    /// Some consumer is ready.
    Lossy,
}

/// Ranks variables from the least significant up. A step is *ready* once all that it increases have a rank.
struct RankAssigner<'a> {
    effects: &'a [Option<StepEffect>],
    /// For each variable, the steps that may increase it.
    producers: Vec<Vec<usize>>,
    /// For each variable, the number of its consumers that are not ready.
    unready_consumer_counts: Vec<usize>,
    /// For each step, the number of unranked variables that it may increase.
    unranked_output_counts: Vec<usize>,
    /// The candidates of each [`Priority`].
    queues: [VecDeque<VarId>; 3],
}

impl<'a> RankAssigner<'a> {
    fn new(effects: &'a [Option<StepEffect>], variable_count: usize) -> Self {
        let mut producers = vec![Vec::new(); variable_count];
        let mut unready_consumer_counts = vec![0; variable_count];
        let mut unranked_output_counts = vec![0; effects.len()];
        for (step, effect) in effects.iter().enumerate() {
            let Some(effect) = effect else { continue };
            effect.iter_increased().for_each(|variable| producers[variable.index()].push(step));
            effect.iter_decreased_sets().flatten().for_each(|variable| unready_consumer_counts[variable.index()] += 1);
            unranked_output_counts[step] = effect.iter_increased().count();
        }
        Self { effects, producers, unready_consumer_counts, unranked_output_counts, queues: Default::default() }
    }

    fn assign_ranks(mut self) -> Vec<Option<usize>> {
        let mut ranks = vec![None; self.producers.len()];
        let variables = (0..ranks.len() as u32).map(VarId);
        let unconsumed = variables.filter(|variable| self.unready_consumer_counts[variable.index()] == 0);
        self.queues[Priority::Lossless as usize].extend(unconsumed);
        for step in 0..self.effects.len() {
            self.enqueue_inputs_if_ready(step);
        }
        let mut next_rank = 0;
        while let Some(variable) = self.queues.iter_mut().find_map(VecDeque::pop_front) {
            if ranks[variable.index()].is_some() {
                continue;
            }
            ranks[variable.index()] = Some(next_rank);
            next_rank += 1;
            for step in std::mem::take(&mut self.producers[variable.index()]) {
                self.unranked_output_counts[step] -= 1;
                self.enqueue_inputs_if_ready(step);
            }
        }
        ranks
    }

    fn enqueue_inputs_if_ready(&mut self, step: usize) {
        let Some(effect) = self.effects[step].as_ref().filter(|_| self.unranked_output_counts[step] == 0) else {
            return;
        };
        for &variable in effect.iter_decreased_sets().flatten() {
            self.unready_consumer_counts[variable.index()] -= 1;
            let priority = match (self.unready_consumer_counts[variable.index()], effect.guard.conjuncts()) {
                (0, _) => Priority::Lossless,
                (_, [_]) => Priority::Covered,
                _ => Priority::Lossy,
            };
            self.queues[priority as usize].push_back(variable);
        }
    }
}
