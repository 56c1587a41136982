//! macOS. Nothing here needs it, so the tests build and run this on Linux too.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::locks::{ListedLock, LockTable};
use crate::model::Timestamp;

fn ask<T>(pid: i32, question: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid.cast_unsigned()));
    let with_cwd = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, with_cwd);
    question(system.process(id)?)
}

/// The form in which Claude Code records a start time here is not known, so none is compared.
pub fn has_ended(pid: i32, start: Option<&str>) -> Option<bool> {
    let is_zombie = ask(pid, |process| Some(process.status() == ProcessStatus::Zombie))?;
    (is_zombie || start.is_none()).then_some(is_zombie)
}

pub fn booted_at() -> Option<Timestamp> {
    System::boot_time().ok().map(|seconds| Timestamp::from_seconds(seconds.cast_signed()))
}

pub fn started_at(pid: i32) -> Option<Timestamp> {
    ask(pid, |process| Some(Timestamp::from_seconds(process.start_time().cast_signed())))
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
    ask(pid, |process| process.cwd().map(Path::to_owned))
}

pub fn open_files(_pid: i32) -> Option<Vec<PathBuf>> {
    None
}

/// A process that took the pid over would have started after the log's last line.
pub fn writes_to(pid: i32, log: &Path) -> Option<bool> {
    Some(started_at(pid)? <= log.metadata().ok()?.modified().ok()?.into())
}

pub fn lock_table() -> Option<LockTable> {
    None
}

pub fn is_lock_on(_lock: &ListedLock, _path: &Path, _metadata: &Metadata) -> bool {
    false
}
