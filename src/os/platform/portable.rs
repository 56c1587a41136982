//! macOS. Nothing here needs it, so the tests build and run this on Linux too.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::Process;

pub const LOCAL_DATA: &str = "Library/Application Support";

fn snapshot(which: ProcessesToUpdate) -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always),
    );
    Ok(system)
}

pub fn working_in(dir: &Path) -> io::Result<Vec<(i32, PathBuf)>> {
    let system = snapshot(ProcessesToUpdate::All)?;
    if system.processes().is_empty() {
        return Err(io::Error::other("the system lists no processes"));
    }
    let inside = |(pid, process): (&Pid, &sysinfo::Process)| {
        let cwd = process.cwd().filter(|cwd| cwd.starts_with(dir))?;
        Some((pid.as_u32().cast_signed(), cwd.to_owned()))
    };
    Ok(system.processes().iter().filter_map(inside).collect())
}

pub fn process(pid: i32) -> Option<Process> {
    let id = Pid::from_u32(pid.cast_unsigned());
    let system = snapshot(ProcessesToUpdate::Some(&[id])).ok()?;
    let process = system.process(id)?;
    let group = rustix::process::getpgid(rustix::process::Pid::from_raw(pid)).ok()?;
    Some(Process {
        parent: process.parent().map_or(0, |parent| parent.as_u32().cast_signed()),
        group: group.as_raw_nonzero().get(),
        name: process.name().to_string_lossy().into(),
    })
}

/// Every mount here has a device number of its own, which the walk notices.
pub fn mounts_under(_dir: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(Vec::new())
}

pub fn sync_file_system(_path: &Path) -> io::Result<()> {
    rustix::fs::sync();
    Ok(())
}

/// There is no such socket option here.
pub fn limit_send_stall(_socket: impl AsFd, _limit: Duration) {}

/// Here a nice value belongs to the whole process, and would slow the calls down too.
pub fn lower_thread_priority() {}
