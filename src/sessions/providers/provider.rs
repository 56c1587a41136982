//! What every coding agent's records come down to.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::model::{AgentState, DiskPath, SessionId, Timestamp};
use crate::os::liveness::Locks;

const LONGEST_TITLE: usize = 200;

/// One program, and how to read it.
pub struct Provider {
    /// Also the name of its command.
    pub name: &'static str,
    /// The arguments that resume a session.
    pub resume: fn(&SessionId) -> Vec<String>,
    /// What goes right before a first prompt, so that it cannot pass for a flag.
    pub before_prompt: &'static str,
    /// The sessions that are or may be running. This is never cached.
    pub running: fn(&Context, &Locks) -> Result<Vec<Running>>,
    /// The sessions that it has on record: all of them, or only the one.
    pub recorded: fn(&Context, Option<&SessionId>) -> Recorded,
    /// The session that a worktree's git directory names as its own.
    pub owner: fn(&Path) -> Option<SessionId>,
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

#[derive(Clone, Debug)]
pub struct Running {
    /// `None` where a damaged record has lost it.
    pub id: Option<SessionId>,
    pub place: Place,
    /// The error says why it cannot be told whether the session runs at all.
    pub activity: Result<Activity, String>,
    /// What only the running program knows. The record fills in the rest.
    pub title: Option<String>,
    pub used_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Known(PathBuf),
    /// Nothing names its directory yet. Its process stands here, if that says anything.
    Unrecorded(Option<PathBuf>),
    /// What would name it cannot be read, for this reason. It could be anywhere.
    Unreadable(String),
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub state: AgentState,
    /// Whether the program itself said so. Otherwise its screen may know better.
    pub is_exact: bool,
    /// Whether a state of waiting comes from signs that a turn at work shows too.
    pub waiting_is_a_guess: bool,
    /// The process that runs it. `None` if a daemon does, or if that cannot be told.
    pub pid: Option<i32>,
    /// Whether it may be what `/clear` left a moment ago, which its daemon is about to drop.
    pub may_be_cleared: bool,
}

impl Activity {
    pub fn inferred(state: AgentState, pid: Option<i32>) -> Activity {
        Activity { state, is_exact: false, waiting_is_a_guess: false, pid, may_be_cleared: false }
    }
}

impl Running {
    pub fn new(id: SessionId, place: Place, activity: Activity) -> Running {
        Running { id: Some(id), place, activity: Ok(activity), title: None, used_at: None }
    }

    /// Something that may be a running session.
    pub fn doubtful(id: Option<SessionId>, place: Place, cause: String) -> Running {
        Running { id, place, activity: Err(cause), title: None, used_at: None }
    }

    pub fn dir(&self) -> Option<&Path> {
        match &self.place {
            Place::Known(dir) | Place::Unrecorded(Some(dir)) => Some(dir),
            _ => None,
        }
    }
}

/// A title is often a whole prompt. This is its start, on one line.
pub fn title_from(text: &str) -> Option<String> {
    let words = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let title: String = words.take(LONGEST_TITLE).collect();
    Some(title.trim_end().to_owned()).filter(|title| !title.is_empty())
}

/// The id in a file's name, such as `ID.jsonl`.
pub fn id_in(path: &Path, suffix: &str) -> Option<SessionId> {
    let stem = path.file_name()?.to_str()?.strip_suffix(suffix)?;
    SessionId::parse(stem.get(stem.len().checked_sub(SessionId::LENGTH)?..)?).ok()
}
