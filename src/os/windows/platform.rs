//! What the processes use. Windows does not tell of their open files, but refuses to move a folder that has one.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub use super::entries::sync_tree as sync_large_tree;
use super::table;
use crate::os::files;
use crate::os::platform::{Hold, Process, Use, scripts};

fn everyone(wanted: ProcessRefreshKind) -> io::Result<System> {
    table::read(ProcessesToUpdate::All, wanted)
}

/// Another user's processes, and elevated ones, do not show their working directories.
pub fn working_in(dir: &Path) -> io::Result<Vec<(i32, PathBuf)>> {
    let inside = |hold: &Hold| hold.how == Use::WorkingDir && hold.place.starts_with(dir);
    Ok(holds()?.into_iter().filter(inside).map(|hold| (hold.pid, hold.place)).collect())
}

/// There are no process groups. A launcher or a subshell has the name of its parent, and counts as one with it.
pub fn process(pid: i32) -> Option<Process> {
    let system = everyone(ProcessRefreshKind::nothing()).ok()?;
    // A process keeps the pid of a parent that has ended, and a later one may have it now.
    let parent_of = |child: &sysinfo::Process| {
        system.process(child.parent()?).filter(|parent| parent.start_time() <= child.start_time())
    };
    let own = system.process(Pid::from_u32(pid.cast_unsigned()))?;
    let namesakes =
        std::iter::successors(Some(own), |child| parent_of(child).filter(|it| it.name() == own.name()));
    let (number, name) = (
        |it: &sysinfo::Process| it.pid().as_u32().cast_signed(),
        own.name().to_string_lossy().to_lowercase(),
    );
    Some(Process {
        parent: parent_of(own).map_or(0, number),
        group: namesakes.take(64).last().map_or(pid, number),
        name: name.strip_suffix(".exe").unwrap_or(&name).into(),
    })
}

pub fn holds() -> io::Result<Vec<Hold>> {
    let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always);
    let mut holds = Vec::new();
    for (pid, process) in everyone(wanted.with_exe(UpdateKind::Always))?.processes() {
        // Each has its paths as it was given them: in any case, and perhaps by short names.
        let mut hold = |path: &Path, how| {
            holds.push(Hold { pid: pid.as_u32().cast_signed(), place: files::resolve(path), how });
        };
        process
            .exe()
            .into_iter()
            .filter(|program| program.is_absolute())
            .for_each(|program| hold(program, Use::Runs));
        let Some(cwd) = process.cwd().filter(|cwd| cwd.is_absolute()) else { continue };
        hold(cwd, Use::WorkingDir);
        let arguments: Vec<&[u8]> = process.cmd().iter().map(|word| word.as_encoded_bytes()).collect();
        scripts::run_by(&arguments, cwd).iter().for_each(|script| hold(script, Use::Runs));
    }
    Ok(holds)
}

/// A program has its name as on other systems, without `.exe`.
pub fn command_lines() -> Vec<(i32, Vec<PathBuf>)> {
    let Ok(system) = everyone(ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always)) else {
        return Vec::new();
    };
    let line = |(pid, process): (&Pid, &sysinfo::Process)| {
        let mut words: Vec<PathBuf> = process.cmd().iter().map(PathBuf::from).collect();
        let program = words.first_mut()?;
        if program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe")) {
            program.set_extension("");
        }
        Some((pid.as_u32().cast_signed(), words))
    };
    system.processes().iter().filter_map(line).collect()
}

pub fn was_given(pid: i32, setting: &str) -> bool {
    let with_environment = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
    let has_it = |process: &sysinfo::Process| Some(process.environ().iter().any(|given| given == setting));
    table::ask(pid.cast_unsigned(), with_environment, has_it) == Some(true)
}

pub fn hidden_from(_dir: &Path) -> Option<&'static str> {
    None
}

pub fn hides_processes() -> bool {
    false
}

pub fn hides_pids() -> bool {
    false
}

/// There are no bind mounts here.
pub fn is_mounted_without(_repository: &Path, _folder: &Path) -> bool {
    false
}

pub fn place_of(path: &Path) -> io::Result<PathBuf> {
    Ok(files::resolve(path))
}

/// ReFS, which a Dev Drive has, clones a file when it is copied.
pub fn may_share_blocks(_path: &Path) -> bool {
    true
}

/// A mounted volume is a link here, which nothing follows.
pub fn mounts_under(_dir: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(Vec::new())
}

/// There is no such socket option here.
pub fn limit_send_stall<Socket>(_socket: &Socket, _limit: Duration) {}

/// A child would not inherit it, and the work is git's.
pub fn lower_thread_priority() {}
