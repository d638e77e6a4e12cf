//! The memory that Linux control groups still allow this process.

use std::fs::read_to_string;
use std::path::Path;

/// The file names of one version of the memory controller.
struct Controller {
    /// The mount points to try, relative to the cgroup file system's root.
    mount_points: &'static [&'static str],
    limit_files: &'static [&'static str],
    usage_file: &'static str,
    /// The `memory.stat` keys of the page cache, which the kernel reclaims on demand.
    page_cache_keys: [&'static str; 2],
}

const VERSION_1: Controller = Controller {
    mount_points: &["memory"],
    limit_files: &["memory.limit_in_bytes"],
    usage_file: "memory.usage_in_bytes",
    page_cache_keys: ["total_active_file", "total_inactive_file"],
};

const VERSION_2: Controller = Controller {
    mount_points: &["", "unified"],
    limit_files: &["memory.max", "memory.high"],
    usage_file: "memory.current",
    page_cache_keys: ["active_file", "inactive_file"],
};

/// The fewest bytes that the process's cgroup or any of its ancestors has available. `None` if there is no limit.
pub(super) fn get_available_bytes() -> Option<u64> {
    find_available_bytes(&read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// `memberships` has the format of `/proc/self/cgroup`, and `root` is where the cgroup file system is mounted.
fn find_available_bytes(memberships: &str, root: &Path) -> Option<u64> {
    let available_in_hierarchy = |line: &str| {
        let (controller_names, cgroup_path) = line.split_once(':')?.1.split_once(':')?;
        let controller = match controller_names {
            "" => &VERSION_2,
            _ if controller_names.split(',').any(|name| name == "memory") => &VERSION_1,
            _ => return None,
        };
        // A container may mount its own cgroup as the root, so missing directories are skipped.
        let ancestors = Path::new(cgroup_path.trim_start_matches('/')).ancestors();
        let directories = ancestors
            .flat_map(|ancestor| controller.mount_points.iter().map(move |mount| root.join(mount).join(ancestor)));
        directories.filter_map(|directory| controller.read_available_bytes(&directory)).min()
    };
    memberships.lines().filter_map(available_in_hierarchy).min()
}

impl Controller {
    /// The limit of the cgroup in `directory`, minus what it and its descendants use and cannot reclaim.
    fn read_available_bytes(&self, directory: &Path) -> Option<u64> {
        let read_number = |file: &str| read_to_string(directory.join(file)).ok()?.trim().parse::<u64>().ok();
        let limit = self.limit_files.iter().filter_map(|file| read_number(file)).min()?;
        let statistics = read_to_string(directory.join("memory.stat")).unwrap_or_default();
        let entries = statistics.lines().filter_map(|line| line.split_once(' '));
        let page_cache_entries = entries.filter(|(key, _)| self.page_cache_keys.contains(key));
        let page_cache_bytes = page_cache_entries.filter_map(|(_, value)| value.parse::<u64>().ok()).sum();
        Some(limit.saturating_sub(read_number(self.usage_file).unwrap_or(0).saturating_sub(page_cache_bytes)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_with_files(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, contents) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, contents).unwrap();
        }
        find_available_bytes(memberships, root.path())
    }

    #[test]
    fn sibling_usage_counts_against_an_ancestor_limit() {
        let files = [
            ("pod/memory.max", "1000\n"),
            ("pod/memory.current", "900\n"),
            ("pod/memory.stat", "anon 600\nfile 300\nshmem 100\nactive_file 50\ninactive_file 150\n"),
            ("pod/job/memory.max", "max\n"),
            ("pod/job/memory.high", "500\n"),
            ("pod/job/memory.current", "10\n"),
        ];
        assert_eq!(find_with_files("0::/pod/job\n", &files), Some(300));
        assert_eq!(find_with_files("0::/pod/job\n", &files[3..]), Some(490));
        assert_eq!(find_with_files("0::/pod/job\n", &files[3..4]), None);
    }

    #[test]
    fn a_version_1_limit_is_found_at_a_container_root() {
        let files = [
            ("memory/memory.limit_in_bytes", "1000\n"),
            ("memory/memory.usage_in_bytes", "700\n"),
            ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\n"),
        ];
        assert_eq!(find_with_files("5:cpu:/\n4:memory:/docker/abc\n0::/\n", &files), Some(500));
    }
}
