//! What can be told of a process that is still running.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use sysinfo::{ProcessRefreshKind, System, UpdateKind};

use super::table;
use crate::model::Timestamp;
use crate::os::files;
use crate::os::liveness::lock_table::{ListedLock, LockTable};

/// For a pid that is in use. The form in which Claude Code records a start time here is not known, so none is compared.
pub fn has_ended(_pid: i32, start: Option<&str>) -> Option<bool> {
    start.is_none().then_some(false)
}

pub fn booted_at() -> Option<Timestamp> {
    System::boot_time().ok().map(|seconds| Timestamp::from_seconds(seconds.cast_signed()))
}

/// A process that cannot be opened has the start time 0.
pub fn started_at(pid: i32) -> Option<Timestamp> {
    let seconds =
        table::ask(pid.cast_unsigned(), ProcessRefreshKind::nothing(), |process| Some(process.start_time()))?;
    (seconds > 0).then(|| Timestamp::from_seconds(seconds.cast_signed()))
}

pub fn start_mark(pid: i32) -> Option<String> {
    started_at(pid).map(|start| start.to_string())
}

pub fn pid_namespace() -> Option<String> {
    None
}

pub fn is_in_outermost_namespace() -> bool {
    true
}

pub fn working_dir(pid: i32) -> Option<PathBuf> {
    let with_cwd = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    table::ask(pid.cast_unsigned(), with_cwd, |process| {
        process.cwd().filter(|cwd| cwd.is_absolute()).map(files::resolve)
    })
}

pub fn open_files(_pid: i32) -> Option<Vec<PathBuf>> {
    None
}

/// A process that took the pid over would have started after the log's last line.
pub fn writes_to(pid: i32, log: &Path) -> Option<bool> {
    Some(started_at(pid)? <= files::modified_at(log)?)
}

pub fn lock_table() -> Option<LockTable> {
    None
}

pub fn is_lock_on(_lock: &ListedLock, _path: &Path, _metadata: &Metadata) -> bool {
    false
}
