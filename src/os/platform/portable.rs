//! macOS. Nothing here needs it, so the tests build and run this on Linux too.

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use bstr::{ByteSlice, ByteVec};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::{Hold, Process, Use, scripts};
use crate::model::text::path_from_bytes;
use crate::os::process::{Child, Isolation, command, find_program};
use crate::os::{Deadline, entries};

fn snapshot(which: ProcessesToUpdate) -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always),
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

/// From lsof, which comes with macOS. It is in /usr/sbin, which cron's PATH lacks.
pub fn holds() -> io::Result<Vec<Hold>> {
    let lsof = find_program("lsof").unwrap_or_else(|_| "/usr/sbin/lsof".into());
    let command = command(&lsof, &["-n", "-P", "-w", "-F", "pfan"]).dir("/");
    let deadline = Deadline::after(Duration::from_secs(30));
    let output = Child::start("lsof".into(), &command, Vec::new(), Isolation::Group, &deadline)
        .and_then(Child::finish)
        .map_err(|error| io::Error::other(error.message))?;

    let (mut holds, mut pid, mut descriptor, mut writes) = (Vec::new(), 0, &b""[..], false);
    for (field, value) in output.stdout.lines().filter_map(<[u8]>::split_first) {
        match field {
            b'p' => pid = value.to_str_lossy().parse().unwrap_or(0),
            b'f' => (descriptor, writes) = (value, false),
            b'a' => writes = value == b"w" || value == b"u",
            b'n' if value.starts_with(b"/") => {
                let path = path_from_bytes(&Vec::unescape_bytes(value.to_str_lossy()));
                let how = match descriptor {
                    b"cwd" => Use::WorkingDir,
                    b"txt" | b"mem" => Use::Runs,
                    _ if writes => Use::Writes(path.clone()),
                    _ => continue,
                };
                holds.push(Hold { pid, place: place_of(&path)?, how });
            }
            _ => {}
        }
    }
    // Every process has a working directory, so no answer is never "nobody".
    if holds.is_empty() {
        return Err(io::Error::other(format!("lsof listed nothing: {}", output.stderr)));
    }
    for (pid, process) in snapshot(ProcessesToUpdate::All)?.processes() {
        let arguments: Vec<&[u8]> = process.cmd().iter().map(|word| word.as_encoded_bytes()).collect();
        for script in scripts::run_by(&arguments, process.cwd().unwrap_or(Path::new("/"))) {
            holds.push(Hold { pid: pid.as_u32().cast_signed(), place: place_of(&script)?, how: Use::Runs });
        }
    }
    Ok(holds)
}

pub fn command_lines() -> Vec<(i32, Vec<PathBuf>)> {
    let Ok(system) = snapshot(ProcessesToUpdate::All) else { return Vec::new() };
    let line = |(pid, process): (&Pid, &sysinfo::Process)| {
        (pid.as_u32().cast_signed(), process.cmd().iter().map(PathBuf::from).collect())
    };
    system.processes().iter().map(line).collect()
}

pub fn was_given(pid: i32, setting: &str) -> bool {
    let (Ok(mut system), id) = (System::new(), Pid::from_u32(pid.cast_unsigned())) else { return false };
    let with_environment = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, with_environment);
    system.process(id).is_some_and(|process| process.environ().iter().any(|given| given == setting))
}

pub fn hidden_from(_dir: &Path) -> Option<&'static str> {
    hides_processes().then_some("komrad runs in a sandbox")
}

/// Seatbelt can hide other processes from lsof. A process that is under it cannot enter another sandbox.
pub fn hides_processes() -> bool {
    static IS_SANDBOXED: LazyLock<bool> = LazyLock::new(|| {
        let arguments = ["-p", "(version 1) (allow default)", "/usr/bin/true"];
        let probe = command(Path::new("/usr/bin/sandbox-exec"), &arguments).dir("/");
        let deadline = Deadline::after(Duration::from_secs(30));
        Child::start("sandbox-exec".into(), &probe, Vec::new(), Isolation::Group, &deadline)
            .and_then(Child::finish)
            .is_ok_and(|output| output.stderr.contains("Operation not permitted"))
    });
    *IS_SANDBOXED
}

/// There are no pid namespaces here.
pub fn hides_pids() -> bool {
    false
}

/// There are no bind mounts here.
pub fn is_mounted_without(_repository: &Path, _folder: &Path) -> bool {
    false
}

/// A firmlink gives each folder of the data volume a second path, which resolving symlinks does not undo.
pub fn place_of(path: &Path) -> io::Result<PathBuf> {
    Ok(Path::new("/").join(path.strip_prefix("/System/Volumes/Data").unwrap_or(path)))
}

/// APFS clones a file when it is copied.
pub fn may_share_blocks(_path: &Path) -> bool {
    true
}

/// Every mount here has a device number of its own, which the walk notices.
pub fn mounts_under(_dir: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(Vec::new())
}

/// Here `sync` may return before anything is written.
pub fn sync_large_tree(root: &Path) -> io::Result<()> {
    entries::sync_tree(root)
}

/// There is no such socket option here.
pub fn limit_send_stall(_socket: impl AsFd, _limit: Duration) {}

/// Here a nice value belongs to the whole process, and would slow the calls down too.
pub fn lower_thread_priority() {}
