//! Breadth-first search on the device. While it explores, the host reads back only counters.

use super::control::{self, ExploreParams, Progress};
use super::dispatcher::{Dispatch, Readback};
use super::emit::{count_mask_words, count_step_words, pack_bits};
use super::state_store::{Destination, GpuStore, RetryPoint};
use crate::engine::backend::{Outbox, Partition};
use crate::engine::position::{ExpansionCounts, LevelKind, SearchCounters};
use crate::engine::probe_results::ProbeResults;
use crate::engine::{Pause, Stop};

/// With this bit flipped, the unsigned order of maxima is their signed order.
const SIGN_BIT: u32 = 1 << 31;
/// The number of new states for each expanded one that a batch reserves capacity for.
const EXPECTED_BRANCHING: u32 = 4;
/// How far a search may run past `--max-states` before the host sees it.
const STATE_LIMIT_SLACK: u64 = 256;
/// The most states that one call of [`Partition::expand_frontier`] expands.
const OUTBOX_BATCH_SIZE: u64 = 1 << 16;

impl Partition for GpuStore<'_> {
    fn advance(&mut self, pause: Pause, counters: &mut SearchCounters, results: &mut ProbeResults) -> Result<(), Stop> {
        let get_flag_if_new = |depth: Option<usize>, flag: u32| if depth.is_none() { flag } else { 0 };
        let pause_flags = control::NEW_RESULT
            | get_flag_if_new(results.deadlock, control::DEADLOCK)
            | get_flag_if_new(results.cutoff, control::CUTOFF);
        let context = self.dispatcher.context;
        self.write_results(results);
        self.retry_point.get_or_insert(RetryPoint { head: self.head, counts: counters.expansion_counts() });
        let mut flags = 0;
        loop {
            let submitted =
                context.check_limits().and_then(|()| self.submit_exploration(pause, pause_flags, flags, counters));
            // A search that migrates must find the fault or the overflow again.
            let readback = submitted.inspect_err(|_| self.rewind_after_fault(flags, counters))?;
            let halt_reason = readback.progress.halt_reason;
            flags = readback.progress.flags & !(control::BATCH_ABORTED | control::TABLE_FULL | control::NODES_FULL);
            // The device pauses after any level with a new result, so that result is from the last level.
            self.read_results(&readback, counters.depth() - usize::from(halt_reason == control::DONE), results);
            context.report_progress(counters.states, counters.transitions, counters.depth());
            context.check_state_count(counters.states)?;
            match halt_reason {
                control::LEVEL_INCOMPLETE => {
                    self.rewind_after_fault(flags, counters);
                    counters.has_fault_or_overflow = true;
                    return Ok(());
                }
                control::DONE if counters.is_finished() => {
                    return self.visited.table.verify_key_count(counters.states, &self.dispatcher);
                }
                control::DONE => return Ok(()),
                _ => {}
            }
        }
    }

    fn expand_frontier(
        &mut self,
        outbox: Outbox,
        counters: &mut SearchCounters,
        results: &mut ProbeResults,
    ) -> Result<bool, Stop> {
        self.dispatcher.context.check_limits()?;
        self.write_results(results);
        let retry_point =
            *self.retry_point.get_or_insert(RetryPoint { head: self.head, counts: ExpansionCounts::default() });
        let frontier = self.get_positions(LevelKind::Frontier);
        let positions = frontier.start..frontier.end.min(frontier.start + OUTBOX_BATCH_SIZE);
        let pipeline = self.get_explore_pipeline()?;
        let dispatch = self.visited.bind(pipeline.create_dispatch(control::EMIT));
        // The counts of the frontier are added only once it is known to be free of faults and overflows.
        let mut counts = retry_point.counts;
        self.export_queue_range(dispatch, positions.clone(), &mut |state_count, readback| {
            counts.transitions += readback.progress.get_transitions();
            counts.deadlocks += u64::from(readback.progress.deadlocks);
            counters.has_fault_or_overflow |= readback.progress.flags & control::FAULT_OR_OVERFLOW != 0;
            self.dispatcher.context.add_counters(|work| work.lookups += u64::from(state_count));
            self.read_results(readback, self.depth(), results);
            self.download_exported(state_count, &mut |states| {
                outbox(states);
                Ok(())
            })
        })?;
        self.head = positions.end;
        self.retry_point = Some(RetryPoint { counts, ..retry_point });
        if positions.end < frontier.end {
            return Ok(true);
        }
        if counters.has_fault_or_overflow {
            self.head = retry_point.head;
        } else {
            counters.transitions += counts.transitions;
            counters.deadlocks += counts.deadlocks;
        }
        Ok(false)
    }

    fn insert_received(&mut self, states: &[u64], counters: &mut SearchCounters) -> Result<(), Stop> {
        counters.states = self.insert_states(states, Destination::NextLevelIfNew)?;
        Ok(())
    }

    fn finish_level(&mut self, counters: &mut SearchCounters) -> Result<(), Stop> {
        self.level_bounds.push(self.queue.end());
        self.retry_point = None;
        counters.finish_level();
        Ok(())
    }
}

impl GpuStore<'_> {
    /// Submits as much of the search as fits the tables and the queue. `flags` are those raised so far.
    fn submit_exploration(
        &mut self,
        pause: Pause,
        pause_flags: u32,
        flags: u32,
        counters: &mut SearchCounters,
    ) -> Result<Readback, Stop> {
        // As many states again as a frontier of this size would have produced in half the levels so far.
        let forecast = counters.states + counters.frontier_size() * counters.depth() as u64 / 2;
        let pipeline = self.ensure_capacity(forecast)?;
        let output = self.queue.get_output()?;
        let input = self.queue.list_parts(self.head..self.head + 1).next().map_or(output, |(segment, _)| segment);
        let origin = input.positions.start;
        if output.positions.start + output.buffer.word_count() - origin > u32::MAX.into() {
            return Err(Stop::OutOfMemory("two consecutive levels have over 2^32 states".into()));
        }
        let reads_output = std::ptr::eq(input, output);
        let tail = output.entry_count();
        let max_states = self.dispatcher.context.options.max_states;
        let allowed_count =
            max_states.map_or(u64::MAX, |max| max.saturating_sub(counters.states).saturating_add(STATE_LIMIT_SLACK));
        let table = &self.visited.table;
        let capacity = output.get_free_capacity().min(table.get_free_capacity(counters.states)).min(allowed_count);
        let until_growth_check =
            output.get_entries_until_growth_check().min(table.get_keys_until_growth_check(counters.states));
        let gather_capacity = self.get_gather_capacity();
        let overshoot_per_state = 1 + gather_capacity.div_ceil(self.dispatcher.config.tuning.workgroup_size);
        let saturate = |value: u64| u32::try_from(value).unwrap_or(u32::MAX);

        let mut dispatch = self.visited.bind(Dispatch {
            input: (!reads_output).then_some(&input.buffer),
            output: Some(&output.buffer),
            ..pipeline.create_dispatch(control::EXPLORE)
        });
        dispatch.params.explore = ExploreParams {
            queue_policy: control::QUEUE_NEW,
            reads_output: reads_output.into(),
            input_end: if reads_output { u32::MAX } else { input.entry_count() as u32 },
            output_start: (output.positions.start - origin) as u32,
            tail_limit: (tail + capacity) as u32,
            growth_check_tail: (tail + until_growth_check.min(allowed_count)) as u32,
            capacity_per_state: EXPECTED_BRANCHING + overshoot_per_state * pipeline.share_count,
            gather_capacity,
            pause_tail: saturate(pause.states.saturating_sub(counters.states).saturating_add(tail)),
            pause_level_count: saturate(pause.levels.saturating_sub(counters.depth()) as u64),
            pause_flags,
        };
        let progress = Progress {
            head: (self.head - origin) as u32,
            tail: tail as u32,
            level_end: (self.get_positions(LevelKind::Frontier).end - origin) as u32,
            flags,
            ..self.visited.get_initial_progress()
        };
        let readback = self.dispatcher.submit(&dispatch, progress)?;
        self.record_exploration(&readback, origin, u64::from(readback.progress.tail) - tail, counters);
        Ok(readback)
    }

    /// Accounts for a submission that found `added_count` states, and whose queue positions count from `origin`.
    fn record_exploration(
        &mut self,
        readback: &Readback,
        origin: u64,
        added_count: u64,
        counters: &mut SearchCounters,
    ) {
        let progress = &readback.progress;
        self.dispatcher.context.add_counters(|work| work.lookups += progress.get_lookups());
        self.visited.record_insertions(added_count, progress);
        self.queue.record_appended(added_count);
        self.head = origin + u64::from(progress.head);

        let before = counters.expansion_counts();
        let add_counts = |transitions: u64, deadlocks: u32| ExpansionCounts {
            transitions: before.transitions + transitions,
            deadlocks: before.deadlocks + u64::from(deadlocks),
        };
        for &level_end in readback.get_level_ends() {
            let level_end = origin + u64::from(level_end);
            self.level_bounds.push(level_end);
            counters.states = self.visited.state_count - (self.queue.end() - level_end);
            // These counts are those after the last of the levels, and only that one's are kept.
            counters.reset_expansion_counts(add_counts(progress.get_level_transitions(), progress.level_deadlocks));
            counters.finish_level();
            self.retry_point =
                Some(RetryPoint { head: self.level_bounds[self.depth()], counts: counters.before_frontier });
        }
        counters.states = self.visited.state_count;
        counters.reset_expansion_counts(add_counts(progress.get_transitions(), progress.deadlocks));
    }

    /// Makes the frontier unexpanded and uncounted again if `flags` show a fault or an overflow in it.
    fn rewind_after_fault(&mut self, flags: u32, counters: &mut SearchCounters) {
        if let Some(point) = self.retry_point.filter(|_| flags & control::FAULT_OR_OVERFLOW != 0) {
            self.head = point.head;
            counters.reset_expansion_counts(point.counts);
        }
    }

    fn write_results(&self, results: &ProbeResults) {
        let kernel = &self.program.kernel;
        let probe_words = count_mask_words(kernel.probes.len());
        let mut words = pack_bits(results.retired.iter().copied(), probe_words);
        words.extend(pack_bits(results.probes.iter().map(Option::is_some), probe_words));
        words.extend(pack_bits(results.fired.iter().copied(), count_step_words(kernel)));
        words.extend(results.maxima.iter().map(|&maximum| maximum as u32 ^ SIGN_BIT));
        self.dispatcher.write_results(&words);
    }

    /// Adds the results in `readback` to `results`. The new ones are from the level at `depth`.
    fn read_results(&self, readback: &Readback, depth: usize, results: &mut ProbeResults) {
        let kernel = &self.program.kernel;
        let probe_words = count_mask_words(kernel.probes.len());
        let (satisfied, rest) = readback.get_results()[probe_words..].split_at(probe_words);
        let (fired, maxima) = rest.split_at(count_step_words(kernel));
        let get_bit = |words: &[u32], index: usize| words[index / 32] >> (index % 32) & 1 != 0;
        let record =
            |first_depth: &mut Option<usize>, is_found: bool| *first_depth = first_depth.or(is_found.then_some(depth));
        for (index, first_depth) in results.probes.iter_mut().enumerate() {
            record(first_depth, get_bit(satisfied, index));
        }
        record(&mut results.deadlock, readback.progress.flags & control::DEADLOCK != 0);
        record(&mut results.cutoff, readback.progress.flags & control::CUTOFF != 0);
        results.fired.iter_mut().enumerate().for_each(|(index, has_fired)| *has_fired = get_bit(fired, index));
        results.maxima.iter_mut().zip(maxima).for_each(|(maximum, &word)| *maximum = (word ^ SIGN_BIT) as i32);
    }
}
