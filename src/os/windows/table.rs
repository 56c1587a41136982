//! The system's table of processes.

use std::io;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// With names, parents and start times, and whatever else is `wanted`.
pub fn read(which: ProcessesToUpdate, wanted: ProcessRefreshKind) -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(which, true, wanted);
    // komrad itself is always there, so no answer is never "nobody".
    if matches!(which, ProcessesToUpdate::All) && system.processes().is_empty() {
        return Err(io::Error::other("the system lists no processes"));
    }
    Ok(system)
}

pub fn ask<T>(
    pid: u32,
    wanted: ProcessRefreshKind,
    question: impl FnOnce(&Process) -> Option<T>,
) -> Option<T> {
    let id = Pid::from_u32(pid);
    question(read(ProcessesToUpdate::Some(&[id]), wanted).ok()?.process(id)?)
}

/// As a SID, such as `S-1-5-21-…`.
pub fn user_of(pid: u32) -> Option<String> {
    let with_user = ProcessRefreshKind::nothing().with_user(UpdateKind::Always);
    ask(pid, with_user, |process| Some(process.user_id()?.to_string()))
}
