//! Coding agents' sessions, read from their own records.

pub mod copilot;
pub mod external_table;

use crate::context::Context;
use crate::model::{Timestamp, WorktreeSession};
use crate::worktree::LocatedWorktree;

pub struct Sessions;

#[derive(Default)]
pub struct InWorktree {
    /// The live ones, and the newest that can be resumed.
    pub shown: Vec<WorktreeSession>,
    pub used_at: Option<Timestamp>,
    /// Why a session that may be here could not be read.
    pub unknown: Option<String>,
}

impl Sessions {
    pub fn read(_context: &Context) -> Sessions {
        Sessions
    }

    pub fn in_worktree(&self, _located: &LocatedWorktree) -> InWorktree {
        InWorktree::default()
    }
}
