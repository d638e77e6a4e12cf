//! Counts reused scratch buffers against the memory budget.

use crate::engine::{MemoryReservation, SearchContext, Stop};

/// Growth by fewer bytes is not recorded, so that small blocks do not touch the shared budget.
const GRANULARITY: usize = 64 << 10;

/// A reservation that never shrinks, since a cleared buffer keeps its pages.
#[derive(Default)]
pub struct ScratchReservation {
    reservation: Option<MemoryReservation>,
    reserved_bytes: usize,
}

impl ScratchReservation {
    /// Reserves `bytes` in total, unless about as many are reserved already.
    #[inline]
    pub fn grow_to(&mut self, bytes: usize, context: &SearchContext) -> Result<(), Stop> {
        if bytes > self.reserved_bytes + GRANULARITY {
            match &mut self.reservation {
                Some(reservation) => reservation.resize(bytes)?,
                None => self.reservation = Some(context.reserve_memory(bytes)?),
            }
            self.reserved_bytes = bytes;
        }
        Ok(())
    }
}
