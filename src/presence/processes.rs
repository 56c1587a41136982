//! The processes that work in a directory, write to a file there, or run one.

use std::path::Path;
use std::sync::OnceLock;

use super::Occasion;
use crate::error::{Code, IoContext, Result};
use crate::model::RepoPath;
use crate::os::platform::{self, Hold, Process, Use};
use crate::os::{Stat, liveness};

const SHELLS: [&str; 11] =
    ["sh", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu", "pwsh", "powershell", "cmd"];

pub struct Visitor {
    pub pid: i32,
    pub name: String,
    /// Relative to the worktree.
    pub path: RepoPath,
    pub how: Use,
}

/// What the machine's processes held when this was first asked.
pub struct Processes {
    occasion: Occasion,
    /// Their working directories say nothing of where they work.
    daemons: Vec<i32>,
    holds: OnceLock<Result<Vec<Hold>>>,
}

/// The process and those above it, nearest first.
fn lineage(process: Process) -> impl Iterator<Item = Process> {
    std::iter::successors(Some(process), |process| platform::process(process.parent)).take(64)
}

/// Whether it comes later in a pipeline than komrad or a shell above that: the same parent has started it since.
fn reads_from_us(pid: i32, process: &Process) -> bool {
    liveness::lineage(std::process::id().cast_signed()).any(|earlier| {
        platform::process(earlier).is_some_and(|it| (it.parent, it.group) == (process.parent, process.group))
            && earlier < pid
            && liveness::started_at(earlier) <= liveness::started_at(pid)
    })
}

impl Processes {
    pub fn new(occasion: Occasion) -> Processes {
        Processes { occasion, daemons: Vec::new(), holds: OnceLock::new() }
    }

    pub fn with_daemons(self, daemons: Vec<i32>) -> Processes {
        Processes { daemons, ..self }
    }

    fn holds(&self) -> Result<&[Hold]> {
        let holds = self.holds.get_or_init(|| platform::holds().cannot("list", "the processes"));
        holds.as_deref().map_err(Clone::clone)
    }

    pub fn in_dir(&self, dir: &Path) -> Result<Vec<Visitor>> {
        let place = platform::place_of(dir).cannot("find the processes that work in", dir)?;
        let inside =
            self.holds()?.iter().filter_map(|hold| Some((hold, hold.place.strip_prefix(&place).ok()?)));
        self.visitors(inside.collect())
    }

    /// Those that write to a file which `is_wanted`, under whichever of its names.
    pub fn writing_to(&self, dir: &Path, is_wanted: impl Fn(&Stat) -> bool) -> Result<Vec<Visitor>> {
        let place = platform::place_of(dir).cannot("find the processes that work in", dir)?;
        // Looking at a file on another file system could hang, if that is a lost network share.
        let is_beside =
            |hold: &&Hold| hold.place.iter().next() == place.iter().next() && !hold.place.starts_with(&place);
        let writes = |hold: &&Hold| matches!(&hold.how, Use::Writes(file) if Stat::of_target(file).is_ok_and(|file| is_wanted(&file)));
        self.visitors(
            self.holds()?.iter().filter(is_beside).filter(writes).map(|hold| (hold, Path::new(""))).collect(),
        )
    }

    fn visitors(&self, holds: Vec<(&Hold, &Path)>) -> Result<Vec<Visitor>> {
        if holds.is_empty() {
            return Ok(Vec::new());
        }
        let own = platform::process(std::process::id().cast_signed());
        let own =
            own.ok_or_else(|| Code::FailedPrecondition.with("the table of processes cannot be read"))?;
        // Asking about the directory that one stands in is the usual thing, and no risk. Removing it is.
        let shell = lineage(own.clone())
            .find(|above| above.group != own.group)
            .filter(|above| SHELLS.contains(&&*above.name));
        let is_caller = |process: &Process| {
            process.group == own.group || shell.as_ref().is_some_and(|shell| shell.group == process.group)
        };
        // Any komrad and its gits are passing readers. A setup or an agent that it started is not.
        let is_reader = |process: &Process| {
            let line: Vec<Process> = lineage(process.clone()).collect();
            process.name == own.name
                || line.windows(2).any(|pair| pair[0].name == "git" && pair[1].name == own.name)
        };

        // A script that asks about its own worktree is the caller. A server that it has started is not.
        let above: Vec<i32> = lineage(own.clone()).map(|process| process.parent).collect();
        let runs_above: Vec<&Path> = holds
            .iter()
            .filter(|(hold, _)| hold.how == Use::Runs && above.contains(&hold.pid))
            .map(|(_, path)| *path)
            .collect();

        let mut visitors = Vec::new();
        for (hold, path) in holds
            .into_iter()
            .filter(|(hold, _)| hold.how != Use::WorkingDir || !self.daemons.contains(&hold.pid))
        {
            let Some(process) = platform::process(hold.pid) else { continue };
            let asks = is_caller(&process) && (hold.how != Use::Runs || runs_above.contains(&path));
            let is_excused = match self.occasion {
                Occasion::Reading => asks,
                Occasion::Removing => false,
                // A script's background jobs share its group, and are not its shell.
                Occasion::Leaving => {
                    is_caller(&process) && (above.contains(&hold.pid) || reads_from_us(hold.pid, &process))
                }
            };
            let counts = !is_reader(&process) && !is_excused;
            // One that ended meanwhile may have been a reader whose parents could no longer be seen.
            if counts && platform::process(hold.pid).is_some() {
                let path =
                    if path == Path::new("") { RepoPath::new(".") } else { RepoPath::from_relative(path)? };
                visitors.push(Visitor { pid: hold.pid, name: process.name, path, how: hold.how.clone() });
            }
        }
        Ok(visitors)
    }
}
