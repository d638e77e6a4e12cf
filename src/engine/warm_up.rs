//! A short search on the CPU that finds the values for a layout, where another layout would cost a slow compilation.
//! Random walks miss the values that only a few interleavings produce.

use super::{EngineChoice, Options, Pause, Search, SearchContext, SearchRequirements, Stress};
use crate::encode::{System, ValueRanges};
use crate::model::State;

/// The most states and levels that the search visits.
const LIMIT: Pause = Pause { states: 200_000, levels: 2000 };
/// A system with more steps takes longer to lower than its table-driven shader takes to compile.
const MAX_STEP_COUNT: usize = 1024;
/// The most values that are read from the visited states.
const MAX_VALUE_COUNT: u64 = 4_000_000;
/// The most states that are kept as starts for random walks.
const MAX_SAMPLE_SIZE: usize = 512;

/// What a warm-up search has found.
pub(super) struct WarmUp {
    pub value_ranges: ValueRanges,
    /// Some reachable states.
    pub sample: Vec<State>,
}

/// Searches the first states of `system`. Its work is not counted. `None` if that is not worthwhile or cannot start.
pub(super) fn run_warm_up(system: &System, context: &SearchContext) -> Option<WarmUp> {
    if system.steps().len() > MAX_STEP_COUNT {
        return None;
    }
    let mut warm_up_context = SearchContext::new(&Options {
        engine: EngineChoice::Cpu,
        max_states: Some(LIMIT.states),
        timeout: context.options.timeout.map(|timeout| timeout.saturating_sub(context.timings().total())),
        progress: None,
        stress: Stress::default(),
        ..context.options.clone()
    });
    warm_up_context.budget = context.budget.clone();
    let mut search = Search::new(system.clone(), SearchRequirements::default(), &warm_up_context).ok()?;
    // Whatever stops this search is reported by the real one.
    while !search.counters.should_pause(LIMIT) && search.advance(LIMIT).is_ok() {}

    let layout = &search.cpu_kernel.kernel.layout;
    let stride = (search.counters.states * system.model().variables().len() as u64).div_ceil(MAX_VALUE_COUNT).max(1);
    let sample_stride = (search.counters.states / stride) as usize / MAX_SAMPLE_SIZE + 1;
    let mut warm_up = WarmUp { value_ranges: search.value_ranges, sample: Vec::new() };
    let mut read_block = |states: &[u64]| {
        for (index, packed) in states.chunks_exact(layout.word_count()).step_by(stride as usize).enumerate() {
            let state = layout.unpack(packed);
            warm_up.value_ranges.include_state(&state);
            warm_up.sample.extend((index % sample_stride == 0).then_some(state));
        }
        Ok(())
    };
    search.store?.export_visited(&mut read_block).ok()?;
    tracing::debug!(states = search.counters.states, "chose the layout's ranges by a warm-up search");
    Some(warm_up)
}
