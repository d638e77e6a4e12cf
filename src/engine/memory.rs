//! The memory budget, and leases on it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use super::{Stop, cgroup};

/// The default budget grants this many bytes without querying the system, which takes as long as a small search.
const UNCHECKED_BYTES: u64 = 8 << 20;
/// The percentage of the available memory that the default budget takes.
const DEFAULT_PERCENT: u64 = 85;
/// The heap is trimmed once the released bytes could take it over the limit, but not for fewer than this.
const MIN_TRIM_BYTES: u64 = 4 << 20;

/// The holder of an evictable lease.
pub(super) trait Evictable: Send + Sync {
    /// Releases some of the lease. Returns `false` if there is nothing left to release.
    fn evict(&self) -> bool;
}

/// How many bytes a search may hold.
pub(super) struct Budget {
    requested_limit: Option<u64>,
    default_limit: LazyLock<u64>,
    used: AtomicU64,
    peak: AtomicU64,
    /// The part of `used` that eviction can release.
    evictable_bytes: AtomicU64,
    evictables: Mutex<Vec<Weak<dyn Evictable>>>,
    /// The bytes released since the heap was last trimmed. The allocator may still keep them resident.
    untrimmed_bytes: AtomicU64,
}

impl Budget {
    /// A budget of `requested_limit` bytes, or by default of most of what the machine and the cgroups have available.
    pub fn new(requested_limit: Option<u64>) -> Arc<Self> {
        Arc::new(Self {
            requested_limit,
            default_limit: LazyLock::new(query_default_limit),
            used: 0.into(),
            peak: 0.into(),
            evictable_bytes: 0.into(),
            evictables: Mutex::default(),
            untrimmed_bytes: 0.into(),
        })
    }

    pub fn limit(&self) -> u64 {
        self.requested_limit.unwrap_or_else(|| *self.default_limit)
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }

    /// The leased bytes that eviction cannot release.
    pub fn pinned_bytes(&self) -> u64 {
        self.used().saturating_sub(self.evictable_bytes.load(Relaxed))
    }

    /// The bytes that can still be leased, if necessary by eviction.
    pub fn remaining_bytes(&self) -> u64 {
        self.limit().saturating_sub(self.pinned_bytes())
    }

    /// Whether `bytes` more can be leased, if necessary by eviction.
    pub fn has_remaining(&self, bytes: u64) -> bool {
        self.allows_total(self.pinned_bytes().saturating_add(bytes))
    }

    /// Whether `total_bytes` is within the limit.
    pub fn allows_total(&self, total_bytes: u64) -> bool {
        (total_bytes <= UNCHECKED_BYTES && self.requested_limit.is_none()) || total_bytes <= self.limit()
    }

    pub fn lease(self: &Arc<Self>, bytes: u64) -> Result<Lease, Stop> {
        let mut lease = self.create_empty_lease();
        lease.resize(bytes)?;
        Ok(lease)
    }

    pub fn create_empty_lease(self: &Arc<Self>) -> Lease {
        Lease { budget: Arc::clone(self), bytes: 0, is_evictable: false }
    }

    /// An empty lease that `holder` releases when another lease does not fit. It never causes an eviction itself.
    pub fn create_evictable_lease(self: &Arc<Self>, holder: Weak<dyn Evictable>) -> Lease {
        let mut evictables = self.evictables.lock().unwrap_or_else(PoisonError::into_inner);
        evictables.retain(|evictable| evictable.strong_count() > 0);
        evictables.push(holder);
        Lease { budget: Arc::clone(self), bytes: 0, is_evictable: true }
    }

    fn try_acquire(&self, bytes: u64) -> bool {
        let add_bytes = |used: u64| used.checked_add(bytes).filter(|&total| self.allows_total(total));
        let Ok(previous) = self.used.try_update(Relaxed, Relaxed, add_bytes) else { return false };
        let used = previous + bytes;
        self.peak.fetch_max(used, Relaxed);
        let untrimmed_bytes = self.untrimmed_bytes.load(Relaxed);
        if untrimmed_bytes >= MIN_TRIM_BYTES.max(used / 64)
            && self.requested_or_known_limit().is_some_and(|limit| untrimmed_bytes > limit.saturating_sub(used))
            && self.untrimmed_bytes.swap(0, Relaxed) >= MIN_TRIM_BYTES
        {
            trim_heap();
        }
        true
    }

    fn requested_or_known_limit(&self) -> Option<u64> {
        self.requested_limit.or_else(|| LazyLock::get(&self.default_limit).copied())
    }

    /// Acquires `bytes`, and evicts until they fit.
    fn acquire_with_eviction(&self, bytes: u64) -> bool {
        if self.try_acquire(bytes) {
            return true;
        }
        let evictables = self.evictables.lock().unwrap_or_else(PoisonError::into_inner);
        // Nothing is evicted for a lease that cannot fit in any case.
        while !self.try_acquire(bytes) {
            if !self.has_remaining(bytes) || !evictables.iter().filter_map(Weak::upgrade).any(|holder| holder.evict()) {
                // Another thread may have released memory since the last attempt.
                return self.try_acquire(bytes);
            }
        }
        true
    }
}

fn query_default_limit() -> u64 {
    let query_machine = |mut system: sysinfo::System| {
        system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
        system.available_memory()
    };
    let machine_bytes = sysinfo::System::new().map_or(u64::MAX, query_machine);
    machine_bytes.min(cgroup::get_available_bytes().unwrap_or(u64::MAX)) / 100 * DEFAULT_PERCENT
}

/// Returns free heap pages to the system. glibc otherwise keeps the high-water mark of each thread's arena resident.
fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the function is thread-safe and has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Bytes taken from a budget, and released on drop.
pub(super) struct Lease {
    budget: Arc<Budget>,
    bytes: u64,
    is_evictable: bool,
}

impl Lease {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn resize(&mut self, bytes: u64) -> Result<(), Stop> {
        let Some(extra_bytes) = bytes.checked_sub(self.bytes).filter(|&extra_bytes| extra_bytes > 0) else {
            self.shrink_to(bytes);
            return Ok(());
        };
        let budget = &self.budget;
        if !if self.is_evictable { budget.try_acquire(extra_bytes) } else { budget.acquire_with_eviction(extra_bytes) }
        {
            return Err(Stop::MemoryBudget(budget.limit()));
        }
        if self.is_evictable {
            budget.evictable_bytes.fetch_add(extra_bytes, Relaxed);
        }
        self.bytes = bytes;
        Ok(())
    }

    /// Releases everything above `bytes`.
    pub fn shrink_to(&mut self, bytes: u64) {
        let released_bytes = self.bytes.saturating_sub(bytes);
        if released_bytes == 0 {
            return;
        }
        if self.is_evictable {
            self.budget.evictable_bytes.fetch_sub(released_bytes, Relaxed);
        }
        self.budget.used.fetch_sub(released_bytes, Relaxed);
        self.budget.untrimmed_bytes.fetch_add(released_bytes, Relaxed);
        self.bytes = bytes;
    }

    /// Takes over the bytes of `other`, which is a lease of the same kind on the same budget.
    pub fn merge(&mut self, mut other: Self) {
        self.bytes += std::mem::take(&mut other.bytes);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_is_queried_only_for_large_leases() {
        let budget = Budget::new(None);
        let _lease = budget.lease(UNCHECKED_BYTES / 2).unwrap();
        assert!(budget.has_remaining(UNCHECKED_BYTES / 2) && LazyLock::get(&budget.default_limit).is_none());
        assert!(budget.has_remaining(UNCHECKED_BYTES) && LazyLock::get(&budget.default_limit).is_some());
        assert_eq!([100, 101].map(|bytes| Budget::new(Some(100)).has_remaining(bytes)), [true, false]);
    }

    struct Cache(Mutex<Lease>);

    impl Evictable for Cache {
        fn evict(&self) -> bool {
            let mut lease = self.0.lock().unwrap();
            let had_bytes = lease.bytes() > 0;
            lease.shrink_to(0);
            had_bytes
        }
    }

    #[test]
    fn a_lease_evicts_only_when_that_makes_it_fit() {
        let budget = Budget::new(Some(100));
        let cache = Arc::<Cache>::new_cyclic(|cache| Cache(budget.create_evictable_lease(cache.clone()).into()));
        cache.0.lock().unwrap().resize(60).unwrap();
        let mut lease = budget.lease(40).unwrap();
        assert_eq!((budget.used(), budget.remaining_bytes()), (100, 60));
        assert_eq!((lease.resize(101), budget.used()), (Err(Stop::MemoryBudget(100)), 100));
        assert_eq!((lease.resize(50), budget.used()), (Ok(()), 50));
        assert!(cache.0.lock().unwrap().resize(51).is_err());
    }
}
