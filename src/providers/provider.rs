//! What komrad needs to know of one agent CLI.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::machine::Machine;
use super::running::Running;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::home::Home;
use crate::model::{DiskPath, SessionId, Timestamp};

pub struct Provider {
    pub name: &'static str,
    pub command: &'static str,
    /// Where it keeps its records, below the home folder.
    pub folder: &'static str,
    /// The variable that moves that folder, and the folder's path below the variable's value.
    pub moved_by: (&'static str, &'static str),
    /// The variable in which it gives a session's id to the commands that it runs.
    pub id_variable: Option<&'static str>,
    /// The arguments that resume a session.
    pub resume: fn(&SessionId) -> Vec<String>,
    /// What goes between these words of a command and a first prompt, so that it cannot pass for a flag.
    pub before_prompt: fn(&[&str]) -> &'static str,
    /// The sessions that are or may be running. This is never cached.
    pub running: fn(&Context, &Source, &Machine) -> Result<Vec<Running>>,
    /// The sessions that it has on record: all of them, or only the one.
    pub recorded: fn(&Context, &Source, Option<&SessionId>) -> Recorded,
    /// The folders in which it makes worktrees of any repository.
    pub worktrees: fn(&Home, &Source) -> Vec<PathBuf>,
    /// The folder in which it makes the worktrees of the repository in this directory.
    pub worktrees_of: fn(&Path) -> Option<PathBuf>,
    /// Whom it has named in a worktree's git directory as that worktree's user.
    pub claim: fn(&Path) -> Option<Claim>,
    /// Its processes whose working directories say nothing of where they work.
    pub daemons: fn(&Source) -> Vec<i32>,
    /// Ends a session that runs in the background.
    pub stop: fn(&Context, &Source, &Running) -> Result<()>,
}

impl Provider {
    /// For the fields that a program has no use for.
    pub(super) const DEFAULTS: Provider = Provider {
        name: "",
        command: "",
        folder: "",
        moved_by: ("", ""),
        id_variable: None,
        resume: |id| vec!["--resume".into(), id.to_string()],
        before_prompt: |_| "",
        running: |_, _, _| Ok(Vec::new()),
        recorded: |_, _, _| Recorded::default(),
        worktrees: |_, _| Vec::new(),
        worktrees_of: |_| None,
        claim: |_| None,
        daemons: |_| Vec::new(),
        stop: |_, _, _| Ok(()),
    };
}

/// One folder of one program's records. A person with two accounts has two.
#[derive(Clone)]
pub struct Source {
    pub provider: &'static Provider,
    pub folder: PathBuf,
    /// The value of the program's variable that selects it. `None` for the usual folder.
    pub(super) value: Option<PathBuf>,
    /// Whether the program would use it if komrad started that now.
    pub(super) is_current: bool,
}

pub enum Claim {
    Session(SessionId),
    /// The session that this process runs.
    Process(i32),
}

/// What is known of a session whether or not it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// In the order in which a launch tries them.
    pub dirs: Vec<DiskPath>,
    /// Where it last worked, if a resume would start somewhere else.
    pub left: Option<DiskPath>,
    pub title: Option<String>,
    pub used_at: Option<Timestamp>,
    pub resumable: bool,
}

#[derive(Default)]
pub struct Recorded {
    /// A damaged file spoils its own session alone.
    pub sessions: Vec<(SessionId, Result<Record>)>,
    /// Why some sessions may be missing.
    pub errors: Vec<Error>,
}
