//! macOS. Nothing here needs it, so the tests build and run this on Linux too.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::NaiveDateTime;
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::lock_table::{ListedLock, LockTable};
use crate::model::Timestamp;
use crate::os::Deadline;
use crate::os::process::{Child, Isolation, command};

fn ask<T>(pid: i32, question: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let (mut system, id) = (System::new().ok()?, Pid::from_u32(pid.cast_unsigned()));
    let with_cwd = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, with_cwd);
    question(system.process(id)?)
}

/// sysinfo is shown no zombie here, and gives another user's process the start time 0. `ps` knows both, but
/// costs a process. The answer is the start time, and whether it is a zombie.
fn status(pid: i32) -> Option<(Timestamp, bool)> {
    let of_a_running_one = |process: &Process| {
        let is_known = process.start_time() > 0 && process.status() != ProcessStatus::Zombie;
        is_known.then(|| (Timestamp::from_seconds(process.start_time().cast_signed()), false))
    };
    ask(pid, of_a_running_one).or_else(|| status_by_ps(pid))
}

pub(super) fn status_by_ps(pid: i32) -> Option<(Timestamp, bool)> {
    let ps = command(Path::new("/bin/ps"), &["-o", "stat=", "-o", "lstart=", "-p", &pid.to_string()]);
    let (ps, deadline) = (ps.env("LC_ALL", "C").env("TZ", "UTC"), Deadline::after(Duration::from_secs(30)));
    let output =
        Child::start("ps".into(), &ps, Vec::new(), Isolation::Group, &deadline).ok()?.finish().ok()?;
    let (state, start) = str::from_utf8(&output.stdout).ok()?.trim().split_once(' ')?;
    Some((parse_start(start)?, state.starts_with('Z')))
}

/// Such as `Mon Dec  7 09:00:00 2026`, in UTC. Claude Code records what `ps` prints.
fn parse_start(text: &str) -> Option<Timestamp> {
    let time = NaiveDateTime::parse_from_str(text.trim(), "%a %b %e %H:%M:%S %Y").ok()?;
    Some(Timestamp::from_seconds(time.and_utc().timestamp()))
}

pub fn has_ended(pid: i32, start: Option<&str>) -> Option<bool> {
    let (started_at, is_zombie) = status(pid)?;
    match start {
        // Two programs may round a time differently.
        Some(start) if !is_zombie => Some(started_at.0 > parse_start(start)?.0 + 2000),
        _ => Some(is_zombie),
    }
}

pub fn booted_at() -> Option<Timestamp> {
    System::boot_time().ok().map(|seconds| Timestamp::from_seconds(seconds.cast_signed()))
}

pub fn started_at(pid: i32) -> Option<Timestamp> {
    status(pid).map(|(started_at, _)| started_at)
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
