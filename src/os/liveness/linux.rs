//! Linux, where `/proc` has the answers.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::lock_table::{ListedLock, LockTable};
use crate::model::Timestamp;
use crate::os::procfs::{MILLIS_IN_A_TICK, stat};
pub use crate::os::procfs::{is_in_outermost_namespace, pid_namespace};

pub fn has_ended(pid: i32, start: Option<&str>) -> Option<bool> {
    let stat = stat(pid)?;
    match start {
        Some(start) if !stat.is_zombie => Some(start.trim().parse::<i64>().ok()? != stat.start),
        _ => Some(stat.is_zombie),
    }
}

pub fn booted_at() -> Option<Timestamp> {
    let text = fs::read_to_string("/proc/stat").ok()?;
    Some(Timestamp::from_seconds(text.lines().find_map(|line| line.strip_prefix("btime "))?.parse().ok()?))
}

pub fn started_at(pid: i32) -> Option<Timestamp> {
    Some(Timestamp(booted_at()?.0 + stat(pid)?.start * MILLIS_IN_A_TICK))
}

/// The same for as long as one process has the pid, whatever happens to the clock.
pub fn start_mark(pid: i32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    Some(format!("{}/{}", boot.trim(), stat(pid)?.start))
}

pub fn working_dir(pid: i32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn open_files(pid: i32) -> Option<Vec<PathBuf>> {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).ok()?;
    Some(descriptors.flatten().filter_map(|entry| fs::read_link(entry.path()).ok()).collect())
}

/// Whether the process that has this pid now is the one that writes this log.
pub fn writes_to(pid: i32, log: &Path) -> Option<bool> {
    Some(open_files(pid)?.contains(&log.canonicalize().ok()?))
}

/// The kernel finds its place in the list anew for each read, by counting. A lock that goes between two
/// reads makes it skip one that stays. So the list is whole only if it came in one read, or twice alike.
pub fn lock_table() -> Option<LockTable> {
    let (mut text, mut is_steady) = read_locks()?;
    if !is_steady {
        let (again, _) = read_locks()?;
        is_steady = again == text;
        text += &again;
    }
    let is_whole = is_steady && is_in_outermost_namespace();
    Some(LockTable { locks: text.lines().filter_map(parse_lock).collect(), is_whole })
}

/// The list, and whether the first read gave all of it. A read gives at most a page.
fn read_locks() -> Option<(String, bool)> {
    const HALF_A_PAGE: usize = 2048;
    let mut list = BufReader::new(fs::File::open("/proc/locks").ok()?);
    let first = list.fill_buf().ok()?.len();
    let text = io::read_to_string(list).ok()?;
    let came_at_once = first == text.len() && first < HALF_A_PAGE;
    Some((text, came_at_once))
}

/// `1: FLOCK ADVISORY WRITE 712 fe:00:1041 0 EOF`. One that is only waited for has `->` first.
fn parse_lock(line: &str) -> Option<ListedLock> {
    let [_, "FLOCK", _, _, pid, file, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let [major, minor, inode] = file.split(':').collect::<Vec<_>>()[..] else { return None };
    let hex = |digits| u32::from_str_radix(digits, 16).ok();
    let device = rustix::fs::makedev(hex(major)?, hex(minor)?);
    Some(ListedLock { pid: pid.parse().ok()?, device, inode: inode.parse().ok()? })
}

/// Btrfs and overlayfs list another device than `stat` gives, so there the holder's files decide.
pub fn is_lock_on(lock: &ListedLock, path: &Path, metadata: &fs::Metadata) -> bool {
    lock.inode == metadata.ino() && (lock.device == metadata.dev() || writes_to(lock.pid, path) == Some(true))
}
