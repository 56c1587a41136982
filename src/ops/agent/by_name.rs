//! What `komrad attach` and `stop` do. People name a worktree, where programs give an id.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ArchiveAgents;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::launcher::{self, stop};
use crate::model::{Agent, DiskPath, RawText, WorktreeSession};
use crate::ops::Operation;
use crate::sessions::{Catalog, Session, Sessions};
use crate::store::AgentRow;
use crate::tmux;
use crate::worktree::LocatedWorktree;
use crate::worktree::names::Names;

/// A worktree, and the agents there that a name means.
pub struct Named {
    pub dir: PathBuf,
    agents: Vec<AgentRow>,
    /// The name is the worktree's, and not one agent's.
    is_whole_worktree: bool,
}

#[derive(Serialize)]
pub struct Stopped {
    pub agents: Vec<Agent>,
    /// Those that were ended in the background, and those that are still live in these worktrees.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<WorktreeSession>,
}

impl Named {
    /// A worktree's name means all its agents, and an agent's id or name only that one.
    pub fn find(context: &Context, name: &RawText) -> Result<Named> {
        let is_named = |row: &AgentRow| [&row.id, &row.name].iter().any(|own| own.as_bytes() == name.bytes());
        let dir = match Names::new(context).exactly(name) {
            Ok(dir) => dir,
            // An agent's worktree may be gone, or in another repository.
            Err(error) => match &launcher::observe(context, is_named)?[..] {
                [only] if error.code == Code::NotFound => only.dir.path().to_owned(),
                _ => return Err(error),
            },
        };
        let mut agents = launcher::in_dir(context, &dir)?;
        let names_the_branch = agents.iter().any(|row| row.branch.bytes() == name.bytes());
        let is_whole_worktree = names_the_branch || !agents.iter().any(is_named);
        if !is_whole_worktree {
            agents.retain(is_named);
        }
        Ok(Named { dir, agents, is_whole_worktree })
    }

    /// Archives the agents, and ends the sessions in the background. Doing so again changes nothing. A name
    /// that has nothing to stop fails them all.
    pub fn stop(context: &Context, all: Vec<Named>) -> Result<Stopped> {
        let before = Catalog::running(context);
        let worktrees: Vec<_> = all.iter().map(|named| LocatedWorktree::read(&named.dir).ok()).collect();
        let in_background = |located: &Option<LocatedWorktree>| {
            Vec::from_iter(located.iter().flat_map(|located| before.in_background(located)))
        };
        for (named, located) in all.iter().zip(&worktrees) {
            if named.agents.is_empty() && in_background(located).is_empty() {
                return Err(Code::FailedPrecondition.with(format!(
                    "{} has no agent of komrad's and no session in the background; any other session is ended in its own terminal",
                    named.dir.display()
                )));
            }
        }
        let ids: Vec<String> = all.iter().flat_map(|named| &named.agents).map(|row| row.id.clone()).collect();
        let agents = if ids.is_empty() { Vec::new() } else { ArchiveAgents { ids }.call(context)?.agents };
        for (_, located) in all.iter().zip(&worktrees).filter(|(named, _)| named.is_whole_worktree) {
            located.iter().try_for_each(|located| stop::end_unattended(&context.renewed(), located))?;
        }
        let after = Catalog::running(&context.renewed());
        let has_ended = |session: &&Session| after.sessions.iter().all(|other| other.id != session.id);
        let ended = worktrees.iter().flat_map(in_background).filter(has_ended);
        let live = worktrees.iter().flatten().flat_map(|located| after.live_in(located));
        let as_ended = |session: &Session| WorktreeSession {
            live: Some(false),
            state: None,
            last_message: None,
            subagents: Vec::new(),
            ..session.summary()
        };
        let mut sessions: Vec<_> = ended.map(as_ended).chain(live.map(Session::summary)).collect();
        sessions.sort_by(|one, other| one.id.cmp(&other.id));
        sessions.dedup_by(|one, other| one.id == other.id);
        Ok(Stopped { agents, sessions })
    }

    /// The pane of its agent, or else the session that last worked there.
    pub fn way_in(self, context: &Context) -> Result<WayIn> {
        for row in &self.agents {
            if let Some(pane) = row.pane.as_ref().filter(|_| row.error.is_empty()) {
                return Ok(WayIn { words: tmux::attach_words(&row.id, pane), dir: "/".into() });
            }
            launcher::refuse_if_out_of_reach(context, row)?;
        }
        let (sessions, located) = (Sessions::read(context), LocatedWorktree::read(&self.dir)?);
        let sessions = sessions.newest_first(&located);
        // A daemon takes a second terminal, but two processes must not write one session.
        if let Some((session, words)) = sessions.iter().find_map(|session| Some((session, session.attach()?)))
        {
            let own_dir = session.running_in().filter(|dir| dir.is_dir()).map(Path::to_owned);
            return Ok(WayIn { words, dir: own_dir.unwrap_or(self.dir) });
        }
        if let Some(taken) = sessions.iter().find(|session| session.live() != Some(false)) {
            let pid = taken.activity().and_then(|activity| activity.pid).map(|pid| format!(" (pid {pid})"));
            return Err(Code::FailedPrecondition.with(taken.doubt().unwrap_or_else(|| {
                let (provider, id) = (taken.provider.name, &taken.id);
                format!("the {provider} session {id} is open in another terminal{}", pid.unwrap_or_default())
            })));
        }
        let Some((session, words)) = sessions.iter().find_map(|session| Some((session, session.resume()?)))
        else {
            let cause =
                self.agents.iter().find(|row| !row.error.is_empty()).map(|row| format!(": {}", row.error));
            let (dir, cause) = (self.dir.display(), cause.unwrap_or_default());
            return Err(Code::NotFound.with(format!("{dir} has no pane, and no session to resume{cause}")));
        };
        // Resumed from another directory than its own, a session would move, or ask whether to.
        let mut on_record = session.dirs().unwrap_or_default().iter().map(DiskPath::path);
        let own_dir = on_record.find(|dir| dir.starts_with(&self.dir) && dir.is_dir()).map(Path::to_owned);
        Ok(WayIn { words, dir: own_dir.unwrap_or(self.dir) })
    }
}

/// A program and its arguments, to be run in `dir` on the person's terminal.
pub struct WayIn {
    pub words: Vec<OsString>,
    pub dir: PathBuf,
}
