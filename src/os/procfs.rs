//! What Linux says in `/proc` of a process's start and of our pid namespace.

use std::fs;
use std::time::Duration;

use bstr::ByteSlice;

/// The namespace that the kernel starts with. From there, every process can be seen.
const OUTERMOST: &str = "pid:[4026531836]";
/// `/proc` counts a hundred ticks to the second, whatever the kernel does.
pub const MILLIS_IN_A_TICK: i64 = 10;

pub struct ProcStat {
    pub is_zombie: bool,
    /// In ticks since the machine started.
    pub start: i64,
}

pub fn stat(pid: i32) -> Option<ProcStat> {
    let text = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name, which is the second field, can hold anything.
    let fields: Vec<&str> = text.rsplit_once_str(") ")?.1.to_str().ok()?.split(' ').collect();
    Some(ProcStat { is_zombie: matches!(*fields.first()?, "Z" | "X"), start: fields.get(19)?.parse().ok()? })
}

/// Pids mean the same only to processes that agree on this.
pub fn pid_namespace() -> Option<String> {
    fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_string().ok()
}

pub fn is_in_outermost_namespace() -> bool {
    pid_namespace().is_some_and(|namespace| namespace == OUTERMOST)
}

/// How long the process has run. The time of the boot, which `started_at` adds, is only whole seconds.
pub fn age(pid: i32) -> Option<Duration> {
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    let start = Duration::from_millis((stat(pid)?.start * MILLIS_IN_A_TICK).try_into().ok()?);
    Some(Duration::try_from_secs_f64(uptime).ok()?.saturating_sub(start))
}
