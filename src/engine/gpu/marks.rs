//! A mark for each slot of the visited set, in as few bytes as the sweeps so far have needed.

use super::control::{self, Job, MarkParams, Progress};
use super::device::Buffer;
use super::dispatcher::{Dispatch, Dispatcher};
use super::geometry::TableGeometry;
use super::shaders::{Stage, TableLayout};
use crate::engine::Stop;

pub struct Marks {
    /// One for each shard of the table.
    shards: Vec<Buffer>,
    geometry: TableGeometry,
    /// 8, 16 or 32.
    pub bit_count: u32,
}

impl Marks {
    /// Zeroed marks for a table of `geometry`, wide enough for the bits in `mask`.
    pub fn new(geometry: TableGeometry, mask: u32, dispatcher: &Dispatcher) -> Result<Self, Stop> {
        let bit_count = mask.bit_width().next_power_of_two().max(8);
        let word_count = geometry.slots_per_shard.div_ceil(u64::from(32 / bit_count));
        let shards = (0..geometry.shard_count).map(|_| dispatcher.create_storage(word_count));
        Ok(Self { shards: shards.collect::<Result<_, _>>()?, geometry, bit_count })
    }

    /// Makes the marks wide enough for the bits in `mask`.
    pub fn widen(&mut self, mask: u32, dispatcher: &Dispatcher) -> Result<(), Stop> {
        if mask.bit_width() <= self.bit_count {
            return Ok(());
        }
        let wider = Self::new(self.geometry, mask, dispatcher)?;
        let pipeline = dispatcher.get_utility_pipeline(Stage::WidenMarks, TableLayout::default())?;
        for (source, target) in self.shards.iter().zip(&wider.shards) {
            let mut dispatch =
                Dispatch { input: Some(source), output: Some(target), ..Dispatch::new(&pipeline, control::UTILITY) };
            dispatch.params.table = self.geometry.to_params();
            dispatch.params.marks = MarkParams { bit_count: wider.bit_count, old_bit_count: self.bit_count };
            dispatcher.run_jobs(
                &dispatch,
                &[Job::scan_shard(0, target.word_count() as u32)],
                &mut Progress::default(),
            )?;
        }
        *self = wider;
        Ok(())
    }

    /// Adds the marks to `dispatch`.
    pub fn bind<'a>(&'a self, mut dispatch: Dispatch<'a>) -> Dispatch<'a> {
        dispatch.shards.marks = self.shards.iter().collect();
        dispatch.params.marks.bit_count = self.bit_count;
        dispatch
    }
}
