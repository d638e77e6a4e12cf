//! An anonymous temporary file for data that does not fit in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// Append-only. The system deletes it when it is dropped or the process ends.
pub struct SpillFile {
    file: File,
    length: u64,
}

impl SpillFile {
    /// `None` if no temporary directory is writable and on disk.
    pub fn create() -> Option<Self> {
        let mounts = std::fs::read_to_string("/proc/self/mounts").unwrap_or_default();
        let directories = [std::env::temp_dir()].into_iter().chain(cfg!(unix).then(|| PathBuf::from("/var/tmp")));
        let directories = directories.filter_map(|directory| directory.canonicalize().ok());
        let mut on_disk = directories.filter(|directory| !is_memory_backed(directory, &mounts));
        on_disk.find_map(|directory| tempfile::tempfile_in(directory).ok()).map(|file| Self { file, length: 0 })
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// After an error, the length is unchanged.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.length + bytes.len() as u64 > get_file_size_limit() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.file.seek(SeekFrom::Start(self.length))?;
        self.file.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(())
    }

    pub fn read_at(&mut self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(bytes)
    }
}

/// The process's `RLIMIT_FSIZE`. A write beyond it would end the process with a signal.
fn get_file_size_limit() -> u64 {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid for writes.
        if unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) } == 0 {
            return limit.rlim_cur as _;
        }
    }
    u64::MAX
}

/// Whether files in `directory` take memory that the kernel cannot reclaim. `mounts` has the format of `/proc/mounts`.
fn is_memory_backed(directory: &Path, mounts: &str) -> bool {
    let entries = mounts.lines().filter_map(|line| {
        let mut fields = line.split(' ').skip(1);
        fields.next().zip(fields.next())
    });
    let enclosing = entries.filter(|(mount_point, _)| directory.starts_with(mount_point));
    let innermost = enclosing.max_by_key(|(mount_point, _)| mount_point.len());
    innermost.is_some_and(|(_, file_system)| matches!(file_system, "tmpfs" | "ramfs"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_mount_decides_whether_a_directory_is_in_memory() {
        let mounts = "/dev/a / ext4 rw 0 0\ntmpfs /tmp tmpfs rw 0 0\n/dev/b /tmp/disk xfs rw 0 0\n";
        let results =
            ["/tmp/x", "/tmp/disk/x", "/tmpx"].map(|directory| is_memory_backed(Path::new(directory), mounts));
        assert_eq!(results, [true, false, false]);
    }
}
