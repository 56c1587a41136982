//! komrad's own agents. Each stays with its worktree when somebody moves that, which would otherwise look unowned.

use std::path::{Path, PathBuf};

use super::pane_process::{self, PaneProcess};
use crate::context::Context;
use crate::error::Result;
use crate::model::{AgentState, DiskPath};
use crate::os::files;
use crate::store::{AgentRow, Store, warn_not_recording};
use crate::worktree::discover;

/// All the agents. Git knows where `git worktree move` put a directory; after a plain `mv`, it is
/// recognised only when it is the one `asked_about`.
pub fn followed(context: &Context, asked_about: Option<&Path>) -> Result<Vec<AgentRow>> {
    let mut rows = context.store.agents()?;
    for row in rows.iter_mut().filter(|row| row.identity.is_some() && !row.dir.path().exists()) {
        let listed = discover::registered_dirs(row.git_dir.path());
        let mut places = asked_about.map(Path::to_owned).into_iter().chain(listed);
        if let Some(dir) = places.find(|dir| files::identity(dir) == row.identity) {
            row.dir = DiskPath::new(files::resolve(&dir));
            if let Err(error) = context.store.update_agents(&[&row.id], |stored| stored.dir = row.dir.clone())
            {
                warn_not_recording(&error.message);
            }
        }
    }
    Ok(rows)
}

/// Those whose directory this is, as last recorded.
pub fn in_dir(context: &Context, dir: &Path) -> Result<Vec<AgentRow>> {
    let mut rows = followed(context, Some(dir))?;
    rows.retain(|row| row.dir.path() == dir);
    Ok(rows)
}

/// Whether it is being set up, or its command may be running.
pub fn is_at_work(context: &Context, agent: &AgentRow) -> bool {
    let runs = || agent.pane.is_some() && !matches!(pane_process::of(context, agent), PaneProcess::Ended);
    agent.is_live() && (agent.state == AgentState::SettingUp || runs())
}

/// The live agent, and its state folder, if `dir` was made by a komrad that keeps its records elsewhere.
pub fn of_another_state_folder(context: &Context, dir: &Path) -> Result<Option<(PathBuf, AgentRow)>> {
    let Some(state) = dir.ancestors().nth(2).filter(|state| *state != context.home.state) else {
        return Ok(None);
    };
    let mut theirs = (*context.home).clone();
    theirs.state = state.to_owned();
    if !dir.starts_with(theirs.worktrees()) || !theirs.database().is_file() {
        return Ok(None);
    }
    let agents = Store::open(&theirs.database(), &context.deadline)?.agents()?;
    Ok(agents
        .into_iter()
        .find(|agent| agent.is_live() && agent.dir.path() == dir)
        .map(|agent| (theirs.state, agent)))
}
