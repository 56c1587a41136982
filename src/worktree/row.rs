//! Puts together the `Worktree` that both a listing and a single answer carry.

use super::link::folder_of;
use super::{Link, LocatedWorktree, OpenedWorktree};
use crate::cache::Measurement;
use crate::error::Result;
use crate::model::{DiskPath, Fate, Worktree};
use crate::os::files;
use crate::store::AgentRow;

/// The agent that a directory was made for, among the `agents` that are in it.
pub fn owner<'a>(agents: impl IntoIterator<Item = &'a AgentRow>) -> Option<&'a AgentRow> {
    agents.into_iter().find(|agent| !agent.occupant)
}

pub fn build(
    located: &LocatedWorktree,
    opened: Option<&OpenedWorktree>,
    agents: &[AgentRow],
) -> Result<Worktree> {
    let repo_dir = match opened {
        Some(opened) => DiskPath::new(opened.repository.dir()?),
        None => located.common_dir().map(folder_of).map(DiskPath::new).unwrap_or_default(),
    };
    let owner = owner(agents);
    let agent = owner.map(AgentRow::summary);
    Ok(Worktree {
        dir: DiskPath::new(&located.dir),
        repo_dir,
        branch: opened.and_then(|opened| opened.head.branch.clone()).unwrap_or_default(),
        readable: matches!(located.link, Link::Own(_) | Link::Borrowed { .. }),
        primary: located.is_primary(),
        fate: Fate::of(agent.as_ref()),
        agent,
        occupants: agents
            .iter()
            .filter(|agent| agent.occupant && agent.is_live())
            .map(AgentRow::summary)
            .collect(),
        last_active_at: owner
            .and_then(|owner| owner.archived_at.max(Some(owner.changed_at)))
            .or_else(|| files::modified_at(&located.dir.join(".git")))
            .or_else(|| files::modified_at(&located.dir)),
        ..Worktree::default()
    })
}

pub fn set_size(worktree: &mut Worktree, Measurement { at, usage }: Measurement) {
    worktree.measured_at = Some(at);
    worktree.size_bytes = usage.as_ref().ok().map(|usage| usage.size_bytes);
    worktree.reclaimable_bytes = usage.as_ref().ok().map(|usage| usage.reclaimable_bytes);
    worktree.size_error = usage.err().unwrap_or_default();
}
