//! Backward passes until no mark changes: over the levels at first, then over a list of the undecided states.

use super::control::{self, FixpointParams, Job, Progress, UndecidedParams};
use super::dispatcher::{Dispatch, Dispatcher};
use super::queue::Queue;
use crate::engine::Stop;
use crate::engine::sweep::{BackwardOperators, LevelOrder, PassSchedule};

/// The passes of one sweep.
pub struct BackwardPasses<'a> {
    pub dispatcher: &'a Dispatcher<'a>,
    pub queue: &'a Queue,
    /// The queue position at which each level starts, and last the position at which the frontier ends.
    pub level_bounds: &'a [u64],
    /// The entries in each of two lists, which follow the ring in the output. A pass reads one and writes the other.
    pub list_capacity: u32,
}

impl BackwardPasses<'_> {
    /// Runs `dispatch` to its fixpoint, with `operators` if it has any. Returns the bits that it has set anywhere.
    pub fn run(&self, mut dispatch: Dispatch, mut operators: Option<BackwardOperators>) -> Result<u32, Stop> {
        let ring_words = 2 * dispatch.params.batch.ring_size;
        let mut list_starts = [ring_words, ring_words + 2 * self.list_capacity];
        let mut schedule = PassSchedule::new();
        // The length of the list to read, and the order in which it was written.
        let mut list: Option<(u32, LevelOrder)> = None;
        let mut changed_bits = 0;
        loop {
            self.dispatcher.context.check_limits()?;
            let BackwardOperators { exists_until, all_until, exists_next, .. } = operators.unwrap_or_default();
            let [input_start, output_start] = list_starts;
            dispatch.params.fixpoint = FixpointParams { exists_until, all_until, exists_next };
            dispatch.params.undecided = UndecidedParams { input_start, output_start, capacity: self.list_capacity };
            let order = schedule.order;
            let mut progress = Progress::default();
            let visited_count = match list {
                Some((length, list_order)) => {
                    self.dispatcher.run_jobs(
                        &dispatch,
                        &self.split_list(length, list_order != order),
                        &mut progress,
                    )?;
                    length
                }
                None => {
                    self.visit_levels(&dispatch, order, &mut progress)?;
                    progress.head
                }
            };
            self.dispatcher.context.add_counters(|counters| counters.lookups += progress.get_lookups());
            changed_bits |= progress.mark_union;
            operators = operators.map(|operators| operators.retain_changed(progress.mark_union));
            if progress.mark_union == 0 || operators.is_some_and(BackwardOperators::is_empty) {
                return Ok(changed_bits);
            }
            let has_overflowed = progress.flags & control::LIST_OVERFLOW != 0;
            list = (!has_overflowed).then_some((progress.undecided_count, order));
            list_starts.reverse();
            schedule.finish_pass(visited_count.into(), progress.undecided_count.into());
        }
    }

    fn visit_levels(&self, dispatch: &Dispatch, order: LevelOrder, progress: &mut Progress) -> Result<(), Stop> {
        let mut parts: Vec<_> = self.queue.list_parts(0..u64::MAX).collect();
        if order == LevelOrder::DeepestFirst {
            parts.reverse();
        }
        for (segment, positions) in parts {
            let first_depth = self.level_bounds.partition_point(|&bound| bound <= positions.start) - 1;
            let levels =
                self.level_bounds[first_depth..].array_windows().take_while(|[start, _]| *start < positions.end);
            let mut jobs: Vec<_> = levels
                .map(|&[start, end]| segment.create_job(start.max(positions.start)..end.min(positions.end)))
                .collect();
            if order == LevelOrder::DeepestFirst {
                jobs.reverse();
            }
            self.dispatcher.run_jobs(
                &Dispatch { input: Some(&segment.buffer), ..dispatch.clone() },
                &jobs,
                progress,
            )?;
        }
        Ok(())
    }

    /// The jobs for a list of `length` entries. There are about as many as levels, since only a later job is sure to
    /// see the marks that an earlier one has set.
    fn split_list(&self, length: u32, is_reversed: bool) -> Vec<Job> {
        let job_size = (length as usize).div_ceil(self.level_bounds.len()).max(1);
        let create_job =
            |first: u32| Job { source: control::FROM_LIST, first, count: (length - first).min(job_size as u32) };
        let jobs = (0..length).step_by(job_size).map(create_job);
        if is_reversed { jobs.rev().collect() } else { jobs.collect() }
    }
}
