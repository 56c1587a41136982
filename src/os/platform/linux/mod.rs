//! Linux, where `/proc` has the answers. It is read as bytes, since a path or an argument need not be
//! UTF-8.

mod confinement;
mod mounts;

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

pub use self::confinement::{hidden_from, hides_pids, hides_pids as hides_processes, is_mounted_without};
use self::mounts::{Mount, Mounts, Views};
use super::{Hold, Process, Use, scripts};
use crate::model::text::path_from_bytes;

/// The processes whose working directory is in `dir`. Other users' are visible to root alone.
pub fn working_in(dir: &Path) -> io::Result<Vec<(i32, PathBuf)>> {
    // An unmounted /proc would otherwise read as "nobody".
    fs::read_link("/proc/self")?;
    let mut found = Vec::new();
    for entry in fs::read_dir("/proc")? {
        let entry = entry?;
        if let Some(pid) = entry.file_name().to_str().and_then(|name| name.parse().ok())
            && let Ok(cwd) = fs::read_link(entry.path().join("cwd"))
            && cwd.starts_with(dir)
        {
            found.push((pid, cwd));
        }
    }
    Ok(found)
}

pub fn process(pid: i32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let (name, rest) = stat.split_once_str("(")?.1.rsplit_once_str(") ")?;
    let mut numbers = rest.to_str().ok()?.split(' ').skip(1).map(|field| field.parse().ok());
    Some(Process { parent: numbers.next()??, group: numbers.next()??, name: name.to_str_lossy().into() })
}

/// Each process's program and arguments.
pub fn command_lines() -> Vec<(i32, Vec<PathBuf>)> {
    let read = |entry: fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let line = fs::read(entry.path().join("cmdline")).ok().filter(|line| !line.is_empty())?;
        Some((pid, line.split_str("\0").map(path_from_bytes).collect()))
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

/// Whether the process started with `NAME=VALUE` in its environment.
pub fn was_given(pid: i32, setting: &str) -> bool {
    let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
    environment.split_str("\0").any(|given| given == setting.as_bytes())
}

/// What every process holds. Of other users' processes, all but root see only the mounts.
pub fn holds() -> io::Result<Vec<Hold>> {
    let own = Mounts::own()?;
    let own_namespace = fs::read_link("/proc/self/ns/mnt").ok();
    let (mut others, mut views, mut holds) = (HashMap::new(), Views::own(), Vec::new());
    for entry in fs::read_dir("/proc")? {
        let process = entry?.path();
        let Some(pid) = process.file_name().and_then(|name| name.to_str()?.parse().ok()) else { continue };
        holds.extend(views.mounted_for(&process, &own).map(|place| Hold { pid, place, how: Use::Mounts }));
        // A kernel thread has no program, and another user's cannot be looked into.
        let Ok(program) = fs::read_link(process.join("exe")) else { continue };
        let namespace =
            fs::read_link(process.join("ns/mnt")).ok().filter(|found| Some(found) != own_namespace.as_ref());
        let theirs = namespace.and_then(|namespace| {
            others.entry(namespace).or_insert_with(|| Mounts::of(&process).ok()).as_ref()
        });
        let mounts = theirs.unwrap_or(&own);
        let mut hold = |path: &Path, how| holds.push(Hold { pid, place: mounts.place_of(path), how });
        if let Ok(cwd) = fs::read_link(process.join("cwd")) {
            hold(&cwd, Use::WorkingDir);
            let line = fs::read(process.join("cmdline")).unwrap_or_default();
            let arguments: Vec<&[u8]> = line.split_str("\0").collect();
            scripts::run_by(&arguments, &cwd).iter().for_each(|script| hold(script, Use::Runs));
        }
        // A program that has been rebuilt since it started still counts.
        let program = program.as_os_str().as_encoded_bytes();
        hold(&path_from_bytes(program.strip_suffix(b" (deleted)").unwrap_or(program)), Use::Runs);
        let maps = fs::read(process.join("maps")).unwrap_or_default();
        mapped_files(&maps).into_iter().for_each(|file| hold(&path_from_bytes(file), Use::Runs));
        for descriptor in fs::read_dir(process.join("fd")).into_iter().flatten().flatten() {
            // The link's own permissions tell how the file was opened.
            if descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
                && let Ok(path) = fs::read_link(descriptor.path())
                && path.is_absolute()
                && !path.as_os_str().as_encoded_bytes().ends_with(b" (deleted)")
            {
                hold(&path, Use::Writes(descriptor.path()));
            }
        }
    }
    Ok(holds)
}

/// The path is the last field of a line of `maps`, and no field before it has a slash.
fn mapped_files(maps: &[u8]) -> BTreeSet<&[u8]> {
    let paths = maps.lines().filter_map(|line| Some(&line[line.find_byte(b'/')?..]));
    paths.filter(|path| !path.starts_with(b"/usr/lib/") && !path.ends_with(b" (deleted)")).collect()
}

/// The file system, then the path within it. That is the same through every bind mount and in every container.
pub fn place_of(path: &Path) -> io::Result<PathBuf> {
    Ok(Mounts::own()?.place_of(path))
}

/// Mount points at or below `dir`. A bind mount can share its parent's device number, so only
/// this table shows it.
pub fn mounts_under(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mounts = Mounts::own()?.0;
    Ok(mounts.into_iter().map(|mount| mount.point).filter(|point| point.starts_with(dir)).collect())
}

/// Whether copies on the file system of `path` may share their blocks, which no `stat` shows.
pub fn may_share_blocks(path: &Path) -> bool {
    let shares = |mount: &Mount| ["btrfs", "xfs", "zfs", "bcachefs", "ocfs2"].contains(&&*mount.kind);
    Mounts::own().map_or(true, |mounts| mounts.around(path).is_none_or(shares))
}

/// Waits until all that was written to the file system of `path` is on the disk.
pub fn sync_large_tree(path: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(path)?)?)
}

/// Closes a connection whose peer has taken no data for this long.
pub fn limit_send_stall(socket: impl AsFd, limit: Duration) {
    let _ = rustix::net::sockopt::set_tcp_user_timeout(socket, limit.as_millis() as u32);
}

/// The calling thread, and the threads and children that it starts, yield to all other work.
pub fn lower_thread_priority() {
    let _ = rustix::process::setpriority_process(None, 19);
}
