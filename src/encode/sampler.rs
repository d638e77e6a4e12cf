//! Random walks on the interpreter, which find most of the values that variables take before anything is compiled.
//!
//! Work is measured in *attempts* to fire a step. The result depends on neither the clock nor the number of threads.

use indexmap::IndexSet;
use rayon::ThreadPool;
use rayon::iter::{IntoParallelIterator, ParallelIterator};
use rustc_hash::FxBuildHasher;

use super::pumping::PumpingDetector;
use super::{System, ValueRanges};
use crate::model::{Canonicaliser, Interpreter, State, VarId};

/// Sampling stops only after at least this many attempts without a new value.
const MIN_ATTEMPTS: u64 = 10_000;
/// A system whose states can all be visited in this many attempts needs no walks.
const MAX_EXHAUSTIVE_ATTEMPTS: u64 = 4_000;
/// The fewest attempts that are worth a task of their own. Shorter tasks would not get far from their start.
const MIN_TASK_ATTEMPTS: u64 = 40_000;
const MAX_TASK_COUNT: u64 = 256;

/// Walks at random, always the same way for the same calls.
pub struct RangeSampler {
    random: fastrand::Rng,
    /// A variable that is proven to grow without bound.
    pub unbounded_variable: Option<VarId>,
}

impl Default for RangeSampler {
    fn default() -> Self {
        Self { random: fastrand::Rng::with_seed(1), unbounded_variable: None }
    }
}

/// What the tasks of one round share.
struct SamplingRound<'a> {
    system: &'a System,
    starts: &'a [State],
    value_ranges: &'a ValueRanges,
    /// The number of attempts for each task.
    max_attempts: u64,
    should_continue: &'a (dyn Fn() -> bool + Sync),
}

/// What one task has found.
#[derive(Default)]
struct TaskResult {
    new_values: Vec<(VarId, i32)>,
    /// The number of attempts up to the last new value.
    last_discovery: u64,
    /// The end of a walk that ran out of attempts.
    last_state: Option<State>,
    unbounded_variable: Option<VarId>,
}

impl RangeSampler {
    /// Widens `value_ranges` by walks from the reachable states `starts`, with at most about `effort` attempts.
    /// `get_pool` is called only if there is enough work for several threads.
    pub fn sample<'p>(
        &mut self,
        system: &System,
        starts: &[State],
        effort: u64,
        value_ranges: &mut ValueRanges,
        should_continue: impl Fn() -> bool + Sync,
        get_pool: impl Fn() -> Option<&'p ThreadPool>,
    ) {
        if let Some(written_values) = collect_written_values(system, starts) {
            return written_values.into_iter().for_each(|(variable, value)| _ = value_ranges.include(variable, value));
        }
        let mut starts = starts.to_vec();
        let mut attempt_count = 0;
        let mut last_discovery = 0;
        while let attempt_limit = effort.min(MIN_ATTEMPTS.max(effort / 8) + 8 * last_discovery)
            && attempt_count < attempt_limit
            && !system.steps().is_empty()
            && self.unbounded_variable.is_none()
            && should_continue()
        {
            let task_count = ((attempt_limit - attempt_count) / MIN_TASK_ATTEMPTS).clamp(1, MAX_TASK_COUNT);
            let max_attempts = (attempt_limit - attempt_count).div_ceil(task_count);
            let round = SamplingRound {
                system,
                starts: &starts,
                value_ranges,
                max_attempts,
                should_continue: &should_continue,
            };
            let generators = Vec::from_iter((0..task_count).map(|_| self.random.fork()));
            let run_task = |random| round.run_task(random);
            let results: Vec<_> = match (task_count > 1).then(&get_pool).flatten() {
                Some(pool) => pool.install(|| generators.into_par_iter().map(run_task).collect()),
                None => generators.into_iter().map(run_task).collect(),
            };
            for result in results {
                let include_value = |&(variable, value): &(VarId, i32)| value_ranges.include(variable, value);
                if result.new_values.iter().map(include_value).filter(|&is_new| is_new).count() > 0 {
                    last_discovery = last_discovery.max(attempt_count + task_count * result.last_discovery);
                }
                starts.extend(result.last_state);
                self.unbounded_variable = self.unbounded_variable.or(result.unbounded_variable);
            }
            attempt_count = attempt_limit;
        }
    }
}

impl SamplingRound<'_> {
    fn run_task(&self, mut random: fastrand::Rng) -> TaskResult {
        let steps = self.system.steps();
        let cutoff = self.system.cutoff();
        let firing_cost = get_firing_cost(self.system);
        let mut interpreter = Interpreter::new(self.system.model());
        let mut pumping = PumpingDetector::new(self.system.model());
        let mut value_ranges = self.value_ranges.clone();
        let mut result = TaskResult::default();
        let mut attempt_count = 0;
        while attempt_count < self.max_attempts
            && (self.should_continue)()
            && let Some(mut state) = random.choice(self.starts).cloned()
        {
            pumping.iter_mut().for_each(|pumping| pumping.set_anchor(&state));
            // Walks that are biased towards some rules reach extreme values that uniform walks would not.
            let biased_step = random.usize(..steps.len());
            let bias = random.u8(..);
            let mut last_step = biased_step;
            for _ in 0..1u32 << random.u32(5..14) {
                let first_step = match random.u8(..) {
                    sample if sample < bias / 2 => last_step,
                    sample if sample < bias => biased_step,
                    _ => random.usize(..steps.len()),
                };
                let fired = (first_step..steps.len()).chain(0..first_step).find_map(|index| {
                    attempt_count += 1;
                    Some((index, interpreter.fire(&state, steps[index]).ok()??))
                });
                let Some(fired) = fired else { break };
                (last_step, state) = fired;
                attempt_count += firing_cost;
                for &(variable, value) in interpreter.written() {
                    if value_ranges.include(variable, value) {
                        result.new_values.push((variable, value));
                        result.last_discovery = attempt_count;
                    }
                }
                if interpreter.holds(&cutoff, &state) != Ok(false) {
                    break;
                }
                if let Some(pumping) = &mut pumping {
                    result.unbounded_variable = pumping.record_step(steps[last_step].rule, &state);
                    if result.unbounded_variable.is_some() {
                        return result;
                    }
                    if random.u8(..) < 16 {
                        pumping.set_anchor(&state);
                    }
                }
                if attempt_count >= self.max_attempts {
                    result.last_state = Some(state);
                    break;
                }
            }
        }
        result
    }
}

/// The number of attempts that cost as much as copying a state, canonicalising it and checking the cutoffs.
fn get_firing_cost(system: &System) -> u64 {
    let model = system.model();
    let canonicalisation_cost = match model.canonicaliser() {
        Some(Canonicaliser::Program(program)) => 4 * program.len(),
        Some(Canonicaliser::Search(_)) => 8 * model.variables().len(),
        None => 0,
    };
    2 + (model.variables().len() / 64 + model.cutoffs().len() + canonicalisation_cost) as u64
}

/// Every value that is written on some run from `starts`, if [`MAX_EXHAUSTIVE_ATTEMPTS`] attempts find them all.
fn collect_written_values(system: &System, starts: &[State]) -> Option<Vec<(VarId, i32)>> {
    let steps = system.steps();
    let cutoff = system.cutoff();
    let firing_cost = get_firing_cost(system);
    let mut interpreter = Interpreter::new(system.model());
    let mut states = IndexSet::<_, FxBuildHasher>::from_iter(starts.iter().cloned());
    let mut written_values = Vec::new();
    let mut remaining_attempts = MAX_EXHAUSTIVE_ATTEMPTS.checked_sub((states.len() * steps.len()) as u64)?;
    let mut expanded_count = 0;
    while let Some(state) = states.get_index(expanded_count).cloned() {
        expanded_count += 1;
        if interpreter.holds(&cutoff, &state) != Ok(false) {
            continue;
        }
        for &step in steps {
            let Ok(Some(successor)) = interpreter.fire(&state, step) else { continue };
            // A state's expansion is counted when it is found, so that a wide level ends this early.
            let expansion_cost = if states.insert(successor) { steps.len() as u64 } else { 0 };
            remaining_attempts = remaining_attempts.checked_sub(firing_cost + expansion_cost)?;
            written_values.extend(interpreter.written());
        }
    }
    Some(written_values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{ModelBuilder, Rule};

    fn create_counter(maximum: i32) -> System {
        let mut builder = ModelBuilder::new("counter");
        let count = builder.variable("count", 0..=maximum, 0);
        builder.rule(Rule::new("up").when(count.get().differs(maximum)).then([count.increase(1)]));
        System::new(builder.build().unwrap(), Vec::new())
    }

    #[test]
    fn only_a_tiny_system_is_visited_exhaustively() {
        let collect_values = |maximum: i32| {
            let system = create_counter(maximum);
            let written_values = collect_written_values(&system, &[system.model().initial_state()])?;
            Some(Vec::from_iter(written_values.into_iter().map(|(_, value)| value)))
        };
        assert_eq!([4, MAX_EXHAUSTIVE_ATTEMPTS as i32].map(collect_values), [Some(vec![1, 2, 3, 4]), None]);
    }

    #[test]
    fn the_ranges_do_not_depend_on_the_number_of_threads() {
        let system = create_counter(1_000_000);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
        let [serial_cover, parallel_cover] = [None, Some(&pool)].map(|pool| {
            let mut value_ranges = ValueRanges::from_initial_values(&system);
            let starts = [system.model().initial_state()];
            RangeSampler::default().sample(&system, &starts, 800_000, &mut value_ranges, || true, || pool);
            value_ranges.0[0].get_shortest_cover()
        });
        assert_eq!(serial_cover, parallel_cover);
        assert!(serial_cover.1 > 8192, "later rounds continue the walks of earlier ones: {serial_cover:?}");
    }
}
