//! Linux, where `/proc` has the answers.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::{Hold, Process};
use crate::model::text::path_from_bytes;

/// The user's local data folder, below the home folder.
pub const LOCAL_DATA: &str = ".local/share";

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

/// What every process holds. Other users' are visible to root alone.
pub fn holds() -> io::Result<Vec<Hold>> {
    let own = Mounts::of(Path::new("/proc/self"))?;
    let own_namespace = fs::read_link("/proc/self/ns/mnt").ok();
    let (mut others, mut holds) = (HashMap::new(), Vec::new());
    for entry in fs::read_dir("/proc")? {
        let process = entry?.path();
        let Some(pid) = process.file_name().and_then(|name| name.to_str()?.parse().ok()) else { continue };
        // A kernel thread has no program, and another user's cannot be looked into.
        if fs::read_link(process.join("exe")).is_err() {
            continue;
        }
        let namespace =
            fs::read_link(process.join("ns/mnt")).ok().filter(|found| Some(found) != own_namespace.as_ref());
        let theirs = namespace.and_then(|namespace| {
            others.entry(namespace).or_insert_with(|| Mounts::of(&process).ok()).as_ref()
        });
        let mounts = theirs.unwrap_or(&own);
        let cwd = fs::read_link(process.join("cwd")).map(|cwd| Hold {
            pid,
            place: mounts.place_of(&cwd),
            file: None,
        });
        holds.extend(cwd);
        for descriptor in fs::read_dir(process.join("fd")).into_iter().flatten().flatten() {
            // The link's own permissions tell how the file was opened.
            if descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
                && let Ok(path) = fs::read_link(descriptor.path())
                && path.is_absolute()
                && !path.as_os_str().as_encoded_bytes().ends_with(b" (deleted)")
            {
                holds.push(Hold { pid, place: mounts.place_of(&path), file: Some(descriptor.path()) });
            }
        }
    }
    Ok(holds)
}

/// The file system, then the path within it. That is the same through every bind mount and in every container.
pub fn place_of(path: &Path) -> io::Result<PathBuf> {
    Ok(Mounts::of(Path::new("/proc/self"))?.place_of(path))
}

/// Mount points at or below `dir`. A bind mount can share its parent's device number, so only
/// this table shows it.
pub fn mounts_under(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let mounts = Mounts::of(Path::new("/proc/self"))?.0;
    Ok(mounts.into_iter().map(|mount| mount.point).filter(|point| point.starts_with(dir)).collect())
}

/// Whether copies on the file system of `path` may share their blocks, which no `stat` shows.
pub fn may_share_blocks(path: &Path) -> bool {
    let shares = |mount: &Mount| ["btrfs", "xfs", "zfs", "bcachefs", "ocfs2"].contains(&&*mount.kind);
    Mounts::of(Path::new("/proc/self")).map_or(true, |mounts| mounts.around(path).is_none_or(shares))
}

struct Mount {
    point: PathBuf,
    place: PathBuf,
    kind: String,
}

struct Mounts(Vec<Mount>);

impl Mounts {
    fn of(process: &Path) -> io::Result<Mounts> {
        let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
        let path = |field: &[u8]| {
            path_from_bytes(&escapes.iter().fold(field.to_vec(), |text, (from, to)| text.replace(from, to)))
        };
        let mount = |line: &[u8]| {
            let (fields, rest) = line.split_once_str(" - ")?;
            let [_, _, device, root, point, ..] = fields.split_str(" ").collect::<Vec<_>>()[..] else {
                return None;
            };
            let kind = rest.split_str(" ").next()?.to_str_lossy().into();
            Some(Mount { point: path(point), place: path(&[device, root].concat()), kind })
        };
        Ok(Mounts(fs::read(process.join("mountinfo"))?.lines().filter_map(mount).collect()))
    }

    /// Of two mounts at one point, the later hides the earlier.
    fn around(&self, path: &Path) -> Option<&Mount> {
        self.0
            .iter()
            .filter(|mount| path.starts_with(&mount.point))
            .max_by_key(|mount| mount.point.as_os_str().len())
    }

    fn place_of(&self, path: &Path) -> PathBuf {
        let within =
            self.around(path).and_then(|mount| Some(mount.place.join(path.strip_prefix(&mount.point).ok()?)));
        within.unwrap_or_else(|| path.to_owned())
    }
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
