//! Puts together the `Worktree` that both a listing and a single answer carry.

use super::checkout::folder_of;
use super::{Checkout, Link, Working};
use crate::error::Result;
use crate::model::{Fate, Name, Worktree};
use crate::os::files;
use crate::store::{AgentRow, Measurement};

/// The agent that a directory was made for, among the `agents` that are in it.
pub fn owner<'a>(agents: impl IntoIterator<Item = &'a AgentRow>) -> Option<&'a AgentRow> {
    agents.into_iter().find(|agent| !agent.occupant)
}

pub fn build(
    checkout: &Checkout,
    working: Option<&Working>,
    agents: &[AgentRow],
    measurement: Option<Measurement>,
) -> Result<Worktree> {
    let repo_dir = match working {
        Some(working) => Name::new(working.repository.dir()?),
        None => checkout.common_dir().map(folder_of).map(Name::new).unwrap_or_default(),
    };
    let owner = owner(agents);
    let agent = owner.map(AgentRow::summary);
    let mut worktree = Worktree {
        dir: Name::new(&checkout.dir),
        repo_dir,
        branch: working.and_then(|working| working.head.branch.clone()).unwrap_or_default(),
        readable: matches!(checkout.link, Link::Own(_) | Link::Borrowed { .. }),
        primary: checkout.is_primary(),
        fate: Fate::of(agent.as_ref()),
        agent,
        occupants: agents
            .iter()
            .filter(|agent| agent.occupant && agent.is_live())
            .map(AgentRow::summary)
            .collect(),
        last_active_at: owner
            .and_then(|owner| owner.archived_at.max(Some(owner.changed_at)))
            .or_else(|| files::modified_at(&checkout.dir.join(".git")))
            .or_else(|| files::modified_at(&checkout.dir)),
        ..Worktree::default()
    };
    if let Some(measurement) = measurement {
        set_size(&mut worktree, measurement);
    }
    Ok(worktree)
}

pub fn set_size(worktree: &mut Worktree, Measurement { at, usage }: Measurement) {
    worktree.measured_at = Some(at);
    worktree.size_bytes = usage.as_ref().ok().map(|usage| usage.size_bytes);
    worktree.reclaimable_bytes = usage.as_ref().ok().map(|usage| usage.reclaimable_bytes);
    worktree.size_error = usage.err().unwrap_or_default();
}
