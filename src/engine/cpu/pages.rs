//! Large zeroed arrays of atomics, on huge pages where the system has them.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

use memmap2::{MmapMut, MmapRaw};

use crate::engine::Stop;
use crate::engine::memory::{Budget, Lease};

/// Whether [`PageArray::discard`] releases memory.
pub const CAN_DISCARD: bool = cfg!(target_os = "linux");

/// # Safety
/// Every bit pattern is a valid value, and all access goes through atomic operations.
pub unsafe trait Atomic: Sync {}
// SAFETY: these are the standard library's atomic integers.
unsafe impl Atomic for AtomicU8 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU16 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU32 {}
// SAFETY: as above.
unsafe impl Atomic for AtomicU64 {}

pub struct PageArray<T> {
    map: MmapRaw,
    length: usize,
    pub lease: Lease,
    element: PhantomData<T>,
}

impl<T: Atomic> PageArray<T> {
    pub fn new(length: usize, budget: &Arc<Budget>) -> Result<Self, Stop> {
        Self::with_lease(length, budget.lease((length * size_of::<T>()) as u64)?)
    }

    /// Pages that `lease` need not cover yet, since they take memory only once they are written.
    pub fn with_lease(length: usize, lease: Lease) -> Result<Self, Stop> {
        let bytes = (length * size_of::<T>()).max(1);
        let describe_failure = |error| Stop::OutOfMemory(format!("the system refused {bytes} bytes: {error}"));
        let map = MmapMut::map_anon(bytes).map_err(describe_failure)?;
        // Only a hint: without it, random probes are slower but still correct.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map: map.into(), length, lease, element: PhantomData })
    }

    /// Releases the memory of elements that will not be read again.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn discard(&self, elements: Range<usize>) {
        #[cfg(target_os = "linux")]
        {
            // A multiple of every page size, so that no neighbour shares a page with the range.
            const ALIGNMENT: usize = 64 << 10;
            let start = (elements.start * size_of::<T>()).next_multiple_of(ALIGNMENT);
            let end = elements.end.min(self.length) * size_of::<T>() / ALIGNMENT * ALIGNMENT;
            if start < end {
                // SAFETY: the range is within the map and stays mapped. It is zeroed, which for atomics is
                // no different from a store by another thread.
                let _ =
                    unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, end - start) };
            }
        }
    }
}

impl<T: Atomic> Deref for PageArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the map is page-aligned, holds `length` elements and lives as long as `self`. `T` is valid for
        // any bits and allows changes through shared references.
        unsafe { std::slice::from_raw_parts(self.map.as_mut_ptr().cast(), self.length) }
    }
}
