//! The processes that work in a directory.

use std::path::Path;

use super::Occasion;
use crate::error::{Code, IoContext, Result};
use crate::model::OsText;
use crate::os::platform::{self, Process};

const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu", "pwsh"];

pub struct Visitor {
    pub pid: i32,
    pub name: String,
    /// Relative to the worktree.
    pub path: OsText,
}

/// The process and those above it, nearest first.
fn lineage(process: Process) -> impl Iterator<Item = Process> {
    std::iter::successors(Some(process), |process| platform::process(process.parent)).take(64)
}

pub fn in_dir(dir: &Path, occasion: Occasion) -> Result<Vec<Visitor>> {
    let inside = platform::working_in(dir).cannot("find the processes that work in", dir)?;
    if inside.is_empty() {
        return Ok(Vec::new());
    }
    let own = platform::process(std::process::id().cast_signed());
    let own = own.ok_or_else(|| Code::FailedPrecondition.with("the table of processes cannot be read"))?;
    // Asking about the directory that one stands in is the usual thing, and no risk. Removing it is.
    let shell = lineage(own.clone())
        .find(|above| above.group != own.group)
        .filter(|above| SHELLS.contains(&&*above.name));
    let is_caller = |process: &Process| {
        process.group == own.group || shell.as_ref().is_some_and(|shell| shell.group == process.group)
    };
    let mut visitors = Vec::new();
    for (pid, cwd) in inside {
        let Some(process) = platform::process(pid) else { continue };
        // Any komrad's gits are passing readers, this one's and a server's alike.
        let is_ours = lineage(process.clone()).any(|above| above.name == own.name);
        if !is_ours
            && (occasion == Occasion::Removing || !is_caller(&process))
            && platform::process(pid).is_some()
        {
            let path =
                cwd.strip_prefix(dir).ok().filter(|path| *path != Path::new("")).unwrap_or(".".as_ref());
            visitors.push(Visitor { pid, name: process.name, path: OsText::new(path) });
        }
    }
    Ok(visitors)
}
