//! Who is in a directory: komrad's own agents, the machine's processes, the sessions that coding agents
//! keep on record, and the links and settings that lead into it.

pub mod agents;
pub mod pane_process;
mod processes;
mod references;

use std::sync::Arc;

pub use self::processes::{Processes, Visitor};
use self::references::References;
pub use self::references::{Reference, ReferenceKind, borrows, target_of};
use crate::context::Context;
use crate::disk::SharedFile;
use crate::error::Result;
use crate::os::{Stat, platform};
use crate::providers;
use crate::sessions::{InWorktree, Sessions};
use crate::store::AgentRow;
use crate::worktree::{LocatedWorktree, OpenedWorktree};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Occasion {
    /// The caller's own shell does not count.
    #[default]
    Reading,
    Removing,
    /// A removal after which the caller's own shell goes elsewhere, so that it does not count.
    Leaving,
}

pub struct Presence {
    /// Archived ones too.
    pub agents: Vec<AgentRow>,
    pub processes: Result<Vec<Visitor>>,
    pub sessions: InWorktree,
    /// Why there may be processes in it that cannot be seen from here.
    pub hidden: Option<&'static str>,
    located: LocatedWorktree,
    references: Arc<References>,
    machine: Arc<Processes>,
}

impl Presence {
    /// The links and settings outside the worktree that lead into it.
    pub fn references(&self, opened: Option<&OpenedWorktree>) -> Result<Vec<Reference>> {
        let settings = opened.map(|opened| opened.repository.settings()).transpose()?;
        Ok(self
            .references
            .leading_into(&self.located, settings.and_then(|settings| settings.hooks_path.as_ref())))
    }

    /// The processes that write to one of these files by a name outside the directory.
    pub fn writing_to(&self, shared: &[SharedFile]) -> Vec<Visitor> {
        if shared.is_empty() {
            return Vec::new();
        }
        let is_shared = |stat: &Stat| shared.binary_search_by_key(&stat.inode, |file| file.inode).is_ok();
        // If the processes cannot be listed, `processes` says so.
        self.machine.writing_to(&self.located.dir, is_shared).unwrap_or_default()
    }
}

/// One look at the machine, shared by all the worktrees of a call.
pub struct MachineSnapshot {
    processes: Arc<Processes>,
    sessions: Sessions,
    references: Arc<References>,
}

impl MachineSnapshot {
    pub fn take(context: &Context, occasion: Occasion) -> MachineSnapshot {
        MachineSnapshot {
            processes: Processes::new(occasion).with_daemons(providers::daemons(&context.home)).into(),
            sessions: Sessions::read(context),
            references: References::new(context).into(),
        }
    }

    /// `agents` are those whose directory this is.
    pub fn of(&self, located: &LocatedWorktree, agents: Vec<AgentRow>) -> Presence {
        Presence {
            agents,
            processes: self.processes.in_dir(&located.dir),
            sessions: self.sessions.in_worktree(located),
            hidden: platform::hidden_from(&located.dir).filter(|_| !located.is_primary()),
            located: located.clone(),
            references: self.references.clone(),
            machine: self.processes.clone(),
        }
    }
}
