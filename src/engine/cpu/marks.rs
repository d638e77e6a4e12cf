//! A mark for each slot, in as few bytes as the sweeps so far have needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};

use prefetch_index::prefetch_index;

use super::keyset::ABSENT;
use super::pages::PageArray;
use super::parallel::for_each_range;
use crate::engine::memory::Budget;
use crate::engine::{SearchContext, Stop};

/// The marks that a thread copies at a time.
const COPY_TASK_SIZE: usize = 1 << 20;

pub enum Marks {
    U8(PageArray<AtomicU8>),
    U16(PageArray<AtomicU16>),
    U32(PageArray<AtomicU32>),
}

macro_rules! with_array {
    ($marks:expr, $array:ident => $body:expr) => {
        match $marks {
            Marks::U8($array) => $body,
            Marks::U16($array) => $body,
            Marks::U32($array) => $body,
        }
    };
}

#[expect(clippy::useless_conversion, reason = "each body serves all three widths")]
impl Marks {
    /// Zeroed marks that are wide enough for the mask `bits`.
    pub fn new(slot_count: u64, bits: u32, budget: &Arc<Budget>) -> Result<Self, Stop> {
        Ok(match bits {
            0..=0xFF => Self::U8(PageArray::new(slot_count as usize, budget)?),
            0x100..=0xFFFF => Self::U16(PageArray::new(slot_count as usize, budget)?),
            _ => Self::U32(PageArray::new(slot_count as usize, budget)?),
        })
    }

    /// The highest mark that fits.
    pub fn max_value(&self) -> u32 {
        with_array!(self, array => u32::MAX >> (32 - 8 * size_of_val(&array[0])))
    }

    /// Makes the marks wide enough for the mask `bits`.
    pub fn widen(&mut self, bits: u32, context: &SearchContext) -> Result<(), Stop> {
        if bits > self.max_value() {
            let slot_count = with_array!(&*self, array => array.len());
            let wider = Self::new(slot_count as u64, bits, &context.budget)?;
            for_each_range(context, context.thread_count(), slot_count, COPY_TASK_SIZE, |slots| {
                slots.for_each(|slot| wider.set(slot as u64, self.get(slot as u64)));
                Ok(())
            })?;
            *self = wider;
        }
        Ok(())
    }

    /// The mark in `slot`, or zero for [`ABSENT`].
    #[inline(always)]
    pub fn get(&self, slot: u64) -> u32 {
        with_array!(self, array => array.get(slot as usize).map_or(0, |mark| mark.load(Relaxed).into()))
    }

    #[inline(always)]
    pub fn set(&self, slot: u64, mark: u32) {
        with_array!(self, array => array[slot as usize].store(mark as _, Relaxed));
    }

    /// Sets `bits`, and returns the previous mark.
    #[inline(always)]
    pub fn fetch_or(&self, slot: u64, bits: u32) -> u32 {
        with_array!(self, array => array[slot as usize].fetch_or(bits as _, Relaxed).into())
    }

    /// Clears `bits`, and returns the previous mark.
    #[inline(always)]
    pub fn fetch_clear(&self, slot: u64, bits: u32) -> u32 {
        with_array!(self, array => array[slot as usize].fetch_and(!bits as _, Relaxed).into())
    }

    /// Adds `amount`, wrapping, and returns the previous mark.
    #[inline(always)]
    pub fn fetch_add(&self, slot: u64, amount: u32) -> u32 {
        with_array!(self, array => array[slot as usize].fetch_add(amount as _, Relaxed).into())
    }

    pub fn prefetch(&self, slots: &[u64]) {
        let present_slots = slots.iter().filter(|&&slot| slot != ABSENT);
        with_array!(self, array => present_slots.for_each(|&slot| prefetch_index(&**array, slot as usize)));
    }
}
