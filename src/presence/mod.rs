//! Who is in a directory. It is one fact with three sources: komrad's own agents, the machine's
//! processes, and the sessions that coding agents keep on record.

mod processes;
pub mod sessions;

use self::processes::Visitor;
use crate::context::Context;
use crate::error::Result;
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
}

/// One look at the machine, shared by all the worktrees of a call.
pub struct Census {
    occasion: Occasion,
    sessions: sessions::Sessions,
}

impl Census {
    pub fn take(context: &Context, occasion: Occasion) -> Census {
        Census { occasion, sessions: sessions::Sessions::read(context) }
    }

    /// `agents` are those whose directory this is.
    pub fn of(&self, located: &LocatedWorktree, agents: Vec<AgentRow>) -> Presence {
        Presence {
            agents,
            processes: processes::in_dir(&located.dir, self.occasion),
            sessions: self.sessions.in_worktree(located),
        }
    }
}
