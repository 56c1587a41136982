//! Who is in a directory: komrad's own agents, the machine's processes, the sessions that coding agents
//! keep on record, and other worktrees that link to it.

pub mod agents;
mod links;
mod processes;
pub mod sessions;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::links::target_of;
use self::links::{Link, Links};
pub use self::processes::{Processes, Visitor};
use crate::context::Context;
use crate::disk::SharedFile;
use crate::error::Result;
use crate::os::Stat;
use crate::store::AgentRow;
use crate::worktree::LocatedWorktree;

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    /// The caller's own shell does not count.
    Reading,
    Removing,
}

pub struct Presence {
    /// Archived ones too.
    pub agents: Vec<AgentRow>,
    pub processes: Result<Vec<Visitor>>,
    pub sessions: sessions::InWorktree,
    pub links: Vec<Link>,
    dir: PathBuf,
    machine: Arc<Processes>,
}

impl Presence {
    /// The processes that write to one of these files by a name outside the directory.
    pub fn writing_to(&self, shared: &[SharedFile]) -> Vec<Visitor> {
        if shared.is_empty() {
            return Vec::new();
        }
        let is_shared = |stat: &Stat| shared.binary_search_by_key(&stat.inode, |file| file.inode).is_ok();
        // If the processes cannot be listed, `processes` says so.
        self.machine.writing_to(&self.dir, is_shared).unwrap_or_default()
    }
}

/// One look at the machine, shared by all the worktrees of a call.
pub struct Census {
    processes: Arc<Processes>,
    sessions: sessions::Sessions,
    links: Links,
}

impl Census {
    pub fn take(context: &Context, occasion: Occasion) -> Census {
        Census {
            processes: Processes::new(occasion).with_daemons(sessions::codex_daemon::pids(context)).into(),
            sessions: sessions::Sessions::read(context),
            links: Links::default(),
        }
    }

    /// `agents` are those whose directory this is.
    pub fn of(&self, located: &LocatedWorktree, agents: Vec<AgentRow>) -> Presence {
        Presence {
            agents,
            processes: self.processes.in_dir(&located.dir),
            sessions: self.sessions.in_worktree(located),
            links: self.links.leading_into(located),
            dir: located.dir.clone(),
            machine: self.processes.clone(),
        }
    }
}
