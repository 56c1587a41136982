//! Linux, where `/proc` has the answers.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;

use super::Process;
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

/// Mount points at or below `dir`. A bind mount can share its parent's device number, so only
/// this table shows it.
pub fn mounts_under(dir: &Path) -> io::Result<Vec<PathBuf>> {
    let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
    let unescape =
        |field: &[u8]| escapes.iter().fold(field.to_vec(), |text, (from, to)| text.replace(from, to));
    let table = fs::read("/proc/self/mountinfo")?;
    let points = table.lines().filter_map(|line| line.split_str(" ").nth(4));
    Ok(points.map(|point| path_from_bytes(&unescape(point))).filter(|point| point.starts_with(dir)).collect())
}

/// Waits until all that was written to the file system of `path` is on the disk.
pub fn sync_file_system(path: &Path) -> io::Result<()> {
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
