//! How states leave the GPU's store. The device decompresses and filters them, so the host receives only the result.

use std::ops::Range;
use std::sync::Arc;

use super::control::{self, Job, Progress};
use super::dispatcher::{Dispatch, Dispatcher, Readback};
use super::shaders::{Stage, TableLayout};
use super::state_store::{Destination, GpuStore};
use crate::encode::StateTranscoder;
use crate::engine::backend::{LevelFilter, LevelReader, Snapshot, StateSink, StateStore};
use crate::engine::cpu::CpuKernel;
use crate::engine::position::{LevelKind, SearchCounters, SearchPosition};
use crate::engine::sweep::MarkTest;
use crate::engine::{History, Stop};

/// The size up to which a level is downloaded unfiltered, together with its neighbours.
const SMALL_LEVEL_SIZE: u64 = 64;
/// The number of states on either side of a small level that are downloaded with it.
const CACHE_RADIUS: u64 = 1024;

/// Receives the number of states in the export buffer, and the readback of the submission that wrote them.
pub type ExportSink<'a> = &'a mut dyn FnMut(u32, &Readback) -> Result<(), Stop>;

/// The states that an export reads.
#[derive(Clone)]
enum ExportSource {
    VisitedSet,
    Queue(Range<u64>),
}

/// What `shaders/export.wgsl` does with each state.
#[derive(Clone, Copy)]
enum ExportAction<'a> {
    Filter(LevelFilter<'a>),
    Transcode(&'a StateTranscoder),
}

impl GpuStore<'_> {
    /// Runs `dispatch` on `job` in parts whose output fits the export buffer, and calls `sink` after each.
    fn export_job(&self, dispatch: &Dispatch, job: Job, sink: ExportSink) -> Result<(), Stop> {
        let mut dispatch = Dispatch { output: Some(&self.export_buffer), ..dispatch.clone() };
        let transcoded_words = dispatch.params.selection.transcoded_words as usize;
        let state_words = if transcoded_words == 0 { self.visited.format.state_words } else { transcoded_words };
        let capacity = self.export_buffer.word_count() / state_words as u64;
        dispatch.params.selection.capacity = capacity as u32;
        // The tail counts in 32 bits, and one invocation can export a word of a bitmap for each slot of its run.
        let max_part_size = match (dispatch.params.batch.mode, job.source) {
            (control::EMIT, _) => dispatch.params.batch.batch_size,
            (_, control::FROM_QUEUE) => u32::MAX / dispatch.params.batch.share_count,
            _ => u32::MAX / (32 * control::SCAN_RUN),
        };
        let keeps_order = dispatch.params.selection.keeps_order != 0;
        let mut part = Job { count: max_part_size, ..job };
        let end = job.first + job.count;
        while part.first < end {
            part.count =
                if keeps_order { capacity as u32 } else { part.count.min(max_part_size) }.min(end - part.first);
            dispatch.params.selection.first_position = part.first;
            let readback = self.dispatcher.run_job_list(&dispatch, &[part], &mut Progress::default())?;
            let state_count = u64::from(if keeps_order { part.count } else { readback.progress.tail });
            if state_count <= capacity {
                sink(state_count as u32, &readback)?;
                part.first += part.count;
            } else if part.count == 1 {
                return Err(Stop::OutOfMemory(format!("{state_count} states exceed the export buffer of {capacity}")));
            }
            // Aim for three quarters of the capacity.
            part.count = (u64::from(part.count) * capacity / (state_count + state_count / 3 + 1))
                .clamp(1, u32::MAX.into()) as u32;
        }
        Ok(())
    }

    /// Runs `dispatch` on the queue's entries at `positions`, and calls `sink` for each part of its output.
    pub fn export_queue_range(&self, dispatch: Dispatch, positions: Range<u64>, sink: ExportSink) -> Result<(), Stop> {
        self.queue.list_parts(positions).try_for_each(|(segment, positions)| {
            self.export_job(
                &Dispatch { input: Some(&segment.buffer), ..dispatch.clone() },
                segment.create_job(positions),
                sink,
            )
        })
    }

    /// Passes the first `state_count` states of the export buffer to `sink`.
    pub fn download_exported(&self, state_count: u32, sink: StateSink) -> Result<(), Stop> {
        if state_count == 0 {
            return Ok(());
        }
        let word_count = u64::from(state_count) * self.visited.format.state_words as u64;
        let words = self.dispatcher.device.download_words(&self.export_buffer, word_count, self.dispatcher.context)?;
        sink(&words.into_iter().map(u64::from).collect::<Vec<_>>())
    }

    fn run_export(&self, source: ExportSource, action: ExportAction, sink: ExportSink) -> Result<(), Stop> {
        let Dispatcher { device, config, context, .. } = &self.dispatcher;
        let marks = self.marks.as_ref().filter(|_| matches!(action, ExportAction::Filter(LevelFilter::Marked(_))));
        let layout = TableLayout { has_marks: marks.is_some(), ..self.visited.get_layout(config) };
        let pipeline = self.dispatcher.get_utility_pipeline(Stage::Export, layout)?;
        let mut dispatch = self.visited.bind(Dispatch::new(&pipeline, control::UTILITY));
        let selection = &mut dispatch.params.selection;
        selection.pattern_count = control::NONE;
        let mut tables = Vec::new();
        match action {
            ExportAction::Transcode(transcoder) => {
                selection.transcoded_words = transcoder.target_word_count() as u32;
                tables = transcoder.to_shader_table();
            }
            ExportAction::Filter(LevelFilter::Matching(patterns)) => {
                selection.pattern_count = patterns.iter().count() as u32;
                tables.extend(patterns.iter().flatten().flatten().map(|&word| word as u32));
            }
            ExportAction::Filter(LevelFilter::Marked(test)) => {
                selection.mark_mask = test.mask;
                selection.mark_value = test.value;
            }
            ExportAction::Filter(_) => {}
        }
        let tables = (!tables.is_empty()).then(|| device.upload_words(&tables, context)).transpose()?;
        dispatch.tables = tables.as_ref();
        if let Some(marks) = marks {
            dispatch = marks.bind(dispatch);
        }
        match source {
            ExportSource::Queue(positions) => {
                let exports_all = matches!(action, ExportAction::Transcode(_) | ExportAction::Filter(LevelFilter::All));
                dispatch.params.selection.keeps_order = exports_all.into();
                self.export_queue_range(dispatch, positions, sink)
            }
            ExportSource::VisitedSet => self
                .visited
                .table
                .list_scan_jobs()
                .into_iter()
                .try_for_each(|job| self.export_job(&dispatch, job, sink)),
        }
    }

    fn download_filtered(&self, source: ExportSource, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        self.run_export(source, ExportAction::Filter(filter), &mut |state_count, _| {
            self.download_exported(state_count, sink)
        })
    }

    /// Reads the visited states whose mark passes `test`.
    pub fn download_marked(&self, test: MarkTest, sink: StateSink) -> Result<(), Stop> {
        self.download_filtered(ExportSource::VisitedSet, LevelFilter::Marked(test), sink)
    }

    /// Reads the queued states at `positions` that raise `flag`. `probe` is for [`control::PROBE_SATISFIED`].
    fn download_selected(&self, positions: Range<u64>, flag: u32, probe: usize, sink: StateSink) -> Result<(), Stop> {
        let pipeline = self.get_explore_pipeline()?;
        let mut dispatch = self.visited.bind(pipeline.create_dispatch(control::SELECT));
        dispatch.params.selection.flags = flag;
        dispatch.params.selection.probe = probe as u32;
        self.export_queue_range(dispatch, positions, &mut |state_count, _| self.download_exported(state_count, sink))
    }

    /// Reads the few queued states at `positions`, through the cache.
    fn download_cached(&mut self, positions: Range<u64>, sink: StateSink) -> Result<(), Stop> {
        let state_words = self.visited.format.state_words as u64;
        let (cache_start, cached) = &self.cached_states;
        if positions.start < *cache_start || positions.end > cache_start + cached.len() as u64 / state_words {
            let window = positions.start.saturating_sub(CACHE_RADIUS)..positions.end + CACHE_RADIUS;
            let start = self.queue.list_parts(window.clone()).next().map_or(positions.start, |(_, part)| part.start);
            let mut states = Vec::new();
            self.download_filtered(ExportSource::Queue(window), LevelFilter::All, &mut |block| {
                states.extend(block);
                Ok(())
            })?;
            self.cached_states = (start, states);
        }
        let (cache_start, cached) = &self.cached_states;
        let [start, end] = [positions.start, positions.end]
            .map(|position| (position.saturating_sub(*cache_start) * state_words) as usize);
        sink(cached.get(start..end).ok_or_else(|| Stop::Internal("a level was read, but is not retained".into()))?)
    }

    fn download_positions(&mut self, positions: Range<u64>, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        let small_size = if self.dispatcher.config.stress.small_capacities { 2 } else { SMALL_LEVEL_SIZE };
        match filter {
            _ if positions.is_empty() => Ok(()),
            _ if positions.end - positions.start <= small_size => self.download_cached(positions, sink),
            LevelFilter::Deadlock => self.download_selected(positions, control::DEADLOCK, 0, sink),
            LevelFilter::Probe(probe) => self.download_selected(positions, control::PROBE_SATISFIED, probe, sink),
            _ => self.download_filtered(ExportSource::Queue(positions), filter, sink),
        }
    }
}

impl LevelReader for GpuStore<'_> {
    fn has_history(&self) -> bool {
        self.requirements.history != History::Dropped
    }

    fn read_level(&mut self, depth: usize, filter: LevelFilter, sink: StateSink) -> Result<(), Stop> {
        self.download_positions(self.get_level_positions(depth), filter, sink)
    }

    fn read_fault_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.download_selected(self.get_positions(LevelKind::Frontier), control::FAULT_OR_OVERFLOW, 0, sink)
    }

    fn read_cutoff_candidates(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.download_selected(self.get_level_positions(self.depth().saturating_sub(1)), control::CUTOFF, 0, sink)
    }
}

impl<'s> Snapshot<'s> for GpuStore<'s> {
    fn export_visited(&mut self, sink: StateSink) -> Result<(), Stop> {
        self.download_filtered(ExportSource::VisitedSet, LevelFilter::All, sink)
    }

    fn export_level(&mut self, kind: LevelKind, sink: StateSink) -> Result<(), Stop> {
        self.download_positions(self.get_positions(kind), LevelFilter::All, sink)
    }

    fn restore_position(&mut self, position: SearchPosition) -> Result<(), Stop> {
        self.start_import(position)
    }

    fn insert_visited(&mut self, states: &[u64]) -> Result<u64, Stop> {
        self.insert_states(states, Destination::VisitedSetOnly)
    }

    fn append_to_level(&mut self, kind: LevelKind, states: &[u64]) -> Result<u64, Stop> {
        self.insert_states(states, Destination::Level(kind))
    }

    fn reencode(
        &mut self,
        cpu_kernel: &Arc<CpuKernel<'s>>,
        transcoder: &StateTranscoder,
        counters: &SearchCounters,
    ) -> Result<Option<Box<dyn StateStore<'s> + 's>>, Stop> {
        let Dispatcher { device, config, .. } = &self.dispatcher;
        let mut target = GpuStore::new(Arc::clone(device), *config, cpu_kernel, self.requirements)?;
        target.start_import(counters.get_position())?;

        // Queue entries keep their order, so the levels are copied at once and their bounds only shift.
        let first_position = if self.has_history() { 0 } else { self.level_bounds[self.depth()] };
        let mut parts =
            vec![(ExportSource::Queue(first_position..self.queue.end()), Destination::Level(LevelKind::Next))];
        parts.extend((!self.has_history()).then_some((ExportSource::VisitedSet, Destination::VisitedSetOnly)));
        let mut is_representable = true;
        for (source, destination) in parts {
            self.run_export(source, ExportAction::Transcode(transcoder), &mut |state_count, readback| {
                is_representable &= readback.progress.flags & control::FAULT_OR_OVERFLOW == 0;
                if is_representable {
                    target.insert_from_buffer(&self.export_buffer, state_count, destination)
                } else {
                    Ok(())
                }
            })?;
        }
        if !is_representable {
            return Ok(None);
        }
        target.level_bounds = self.level_bounds.iter().map(|bound| bound.saturating_sub(first_position)).collect();
        target.head = self.head - first_position;
        let stored_count = target.visited.state_count;
        if stored_count != counters.states {
            return Err(Stop::Device(format!(
                "re-encoding stored {stored_count} states, expected {}",
                counters.states
            )));
        }
        Ok(Some(Box::new(target)))
    }
}
