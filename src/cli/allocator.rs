//! The global allocator, which never reports a failure to its caller, since the standard library would abort.

use std::alloc::{GlobalAlloc, Layout, System};

use super::out_of_memory;

/// The system's allocator, with a handler for its failure. Stable Rust has no allocation error hook.
pub struct Allocator;

// SAFETY: each call goes to `System` unchanged, and a block is returned unchanged. The handler does not unwind.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract, which is the same for `System`.
        allocate_or_exit(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        allocate_or_exit(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above. `block` came from `System`, and a failed call leaves it valid for the next.
        allocate_or_exit(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline(always)]
fn allocate_or_exit(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if block.is_null() { out_of_memory::retry_allocation(&allocate) } else { block }
}
