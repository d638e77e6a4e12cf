//! The atomic operations of the lock-free sets. Their protocols are generic, so that tests can run them under `loom`.

use std::sync::atomic::Ordering;

/// An atomic integer with values of type `T`.
pub trait AtomicInteger<T> {
    fn load(&self, ordering: Ordering) -> T;
    fn store(&self, value: T, ordering: Ordering);
    fn fetch_add(&self, value: T, ordering: Ordering) -> T;
    fn fetch_or(&self, value: T, ordering: Ordering) -> T;
    fn compare_exchange(&self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T>;
}

macro_rules! implement_atomic_integer {
    ($atomic:ty, $integer:ty) => {
        impl AtomicInteger<$integer> for $atomic {
            #[inline(always)]
            fn load(&self, ordering: Ordering) -> $integer {
                <$atomic>::load(self, ordering)
            }

            #[inline(always)]
            fn store(&self, value: $integer, ordering: Ordering) {
                <$atomic>::store(self, value, ordering);
            }

            #[inline(always)]
            fn fetch_add(&self, value: $integer, ordering: Ordering) -> $integer {
                <$atomic>::fetch_add(self, value, ordering)
            }

            #[inline(always)]
            fn fetch_or(&self, value: $integer, ordering: Ordering) -> $integer {
                <$atomic>::fetch_or(self, value, ordering)
            }

            #[inline(always)]
            fn compare_exchange(
                &self,
                current: $integer,
                new: $integer,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$integer, $integer> {
                <$atomic>::compare_exchange(self, current, new, success, failure)
            }
        }
    };
}

implement_atomic_integer!(std::sync::atomic::AtomicU32, u32);
implement_atomic_integer!(std::sync::atomic::AtomicU64, u64);
#[cfg(test)]
implement_atomic_integer!(loom::sync::atomic::AtomicU32, u32);
#[cfg(test)]
implement_atomic_integer!(loom::sync::atomic::AtomicU64, u64);

/// A value on cache lines of its own, for a counter that all threads write.
#[repr(align(128))]
pub struct CachePadded<T>(pub T);
