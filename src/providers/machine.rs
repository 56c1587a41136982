//! What the system says of locks and processes. Each list is read when it is first needed, and only once.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::running::{Activity, Place, Running};
use crate::model::{DiskPath, SessionId, Timestamp};
use crate::os::liveness::{self, Locks};
use crate::os::{files, platform};

/// How far a start time, which is reckoned from the machine's own start, can be off.
pub const CLOCK_SLACK: i64 = 2000;

#[derive(Default)]
pub struct Machine {
    pub locks: Locks,
    command_lines: OnceLock<Vec<(i32, Vec<PathBuf>)>>,
}

/// A session of a program that records no pid and holds no lock.
pub struct Chat {
    pub id: SessionId,
    pub dir: DiskPath,
    pub written_at: Timestamp,
    pub path: PathBuf,
}

impl Machine {
    fn command_lines(&self) -> &[(i32, Vec<PathBuf>)] {
        self.command_lines.get_or_init(platform::command_lines)
    }

    /// The processes whose program, or whose script if Node runs one, `is_wanted`.
    pub fn all_running(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<i32> {
        let runs_it = |words: &[PathBuf]| {
            let mut names =
                words.iter().filter(|word| !word.as_os_str().as_encoded_bytes().starts_with(b"-"));
            let Some(program) = names.next() else { return false };
            let is_node = ["node", "nodejs", "bun"].iter().any(|name| program.ends_with(name));
            is_wanted(program) || (is_node && names.next().is_some_and(|script| is_wanted(script)))
        };
        self.command_lines().iter().filter(|(_, words)| runs_it(words)).map(|(pid, _)| *pid).collect()
    }

    /// As `all_running`, where a launcher stands for the process that it starts.
    pub fn programs(&self, is_wanted: impl Fn(&Path) -> bool) -> Vec<i32> {
        let all = self.all_running(is_wanted);
        let is_first = |pid: &i32| platform::process(*pid).is_some_and(|found| !all.contains(&found.parent));
        all.iter().copied().filter(is_first).collect()
    }

    /// Whether something that this process has started since then is still running.
    pub fn has_child_since(&self, pid: i32, since: Timestamp) -> bool {
        let is_new =
            |other: &i32| liveness::started_at(*other).is_some_and(|at| at.0 + CLOCK_SLACK >= since.0);
        let below = |other: &i32| liveness::lineage(*other).skip(1).any(|above| above == pid);
        self.command_lines().iter().map(|(other, _)| *other).filter(below).any(|other| is_new(&other))
    }
}

/// Gives each process the chat that was last written in its directory since it started. Where processes are
/// hidden, a directory's last chat since the machine started may be running.
pub fn running_chats(
    pids: &[i32],
    mut chats: Vec<Chat>,
    activity: impl Fn(&Chat, i32) -> Activity,
) -> Vec<Running> {
    let is_since = |chat: &Chat, start: Option<Timestamp>| {
        start.is_none_or(|start| chat.written_at.0 + CLOCK_SLACK >= start.0)
    };
    chats.sort_by_key(|chat| std::cmp::Reverse(chat.written_at));
    let mut processes: Vec<_> = pids.iter().map(|pid| (liveness::started_at(*pid), *pid)).collect();
    processes.sort();
    let mut found: Vec<Running> = Vec::new();
    for (start, pid) in processes.into_iter().rev() {
        let Some(dir) = liveness::working_dir(pid) else { continue };
        let is_own = |chat: &Chat| is_since(chat, start) && files::resolve(chat.dir.path()) == dir;
        if let Some(chat) = chats.iter().position(is_own).map(|index| chats.remove(index)) {
            found.push(Running::new(chat.id.clone(), Place::Known(dir), activity(&chat, pid)));
        }
    }
    let booted_at = liveness::booted_at();
    for chat in chats.into_iter().filter(|chat| platform::hides_processes() && is_since(chat, booted_at)) {
        let place = Place::Known(chat.dir.path().to_owned());
        if found.iter().all(|other| other.place != place) {
            let cause = format!("the session {} may be running outside this sandbox", chat.id);
            found.push(Running::doubtful(Some(chat.id), place, cause));
        }
    }
    found
}
