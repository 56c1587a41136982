//! Takes down what an agent had: its worktree and, where that loses nothing, its branch.

use std::path::Path;

use super::claim::{claim, launch_lock};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, AgentState};
use crate::os::files;
use crate::store::AgentRow;
use crate::trash::{Judged, Receipt, Trash};
use crate::worktree::{LocatedWorktree, Repository, discover, sequence};

/// `Err` is a refusal or a failure; after a failure the row is `FAILED_TO_CLEANUP`.
pub fn delete(
    context: &Context,
    id: &str,
    accepted: &AcceptedRisks,
    dry_run: bool,
) -> Result<Option<Receipt>> {
    let _claim = claim(context, id)?;
    let trash = Trash::lock(context)?;
    let row = super::find_one(context, id)?;
    if row.is_live() {
        return Err(Code::FailedPrecondition
            .with(format!("it is live; archive it with `komrad rpc archive-agents --ids {id}`")));
    }
    let located = (!row.occupant && files::exists(row.dir.path())?)
        .then(|| LocatedWorktree::read(row.dir.path()))
        .transpose()?;
    let in_primary = located.as_ref().is_some_and(LocatedWorktree::is_primary);
    let judged = located
        .filter(|_| !in_primary)
        .map(|located| Judged::pass(context, located, accepted))
        .transpose()?;
    if dry_run {
        return Ok(None);
    }

    let context = &context.uninterruptible();
    let take_down = || {
        let owns_worktree = !row.occupant && !in_primary;
        let judged = if owns_worktree && judged.is_none() { left_behind(context, &row)? } else { judged };
        let receipt = judged
            .map(|judged| trash.put(judged, (!row.branch.is_empty()).then_some(&row.branch)))
            .transpose()?;
        if let Some(leftover) = receipt.as_ref().and_then(|receipt| receipt.leftover.clone()) {
            return Err(Code::FailedPrecondition.with(leftover));
        }
        if owns_worktree {
            delete_branch(context, &row)?;
        }
        context.store.delete_agent(id).map(|()| receipt)
    };
    match take_down() {
        Ok(receipt) => {
            let _ = [context.home.setup_log(id), launch_lock(context, id)].map(std::fs::remove_file);
            Ok(receipt)
        }
        Err(error) => {
            context
                .store
                .update_agents(&[id], |row| row.enter(AgentState::FailedToCleanup, &error.message))?;
            Err(error)
        }
    }
}

/// The registration of an agent's directory that is gone. One that is locked, or whose disk may be
/// unmounted, is left alone.
pub fn left_behind(context: &Context, row: &AgentRow) -> Result<Option<Judged>> {
    let dir = row.dir.path();
    match discover::registration_of(row.git_dir.path(), dir) {
        Some(registration)
            if registration.lock_reason()?.is_none() && dir.parent().is_some_and(Path::exists) =>
        {
            Judged::stand_in(context, dir, &registration).map(Some)
        }
        _ => Ok(None),
    }
}

/// Judged at the last moment, and deleted only if it has not moved since. In doubt, it stays.
fn delete_branch(context: &Context, row: &AgentRow) -> Result<()> {
    let Some(repository) = Repository::at(context, row.git_dir.path(), None)?.filter(|_| !row.adopted) else {
        return Ok(());
    };
    let expendable = || -> Result<_> {
        let mut checked_out =
            repository.worktrees()?.iter().any(|listed| listed.head.branch.as_ref() == Some(&row.branch));
        let linked = discover::registrations_in(&repository.common_dir)
            .into_iter()
            .map(|registration| registration.git_dir);
        for git_dir in linked.chain([repository.common_dir.clone()]) {
            checked_out |= sequence::branches_awaited(&git_dir)?.contains(&row.branch);
        }
        let tip = repository.refs()?.branch(&row.branch).filter(|_| !checked_out);
        Ok(if repository.sole_holders(&[&row.branch])?.is_empty() { tip } else { None })
    };
    let name = row.branch.with_prefix("refs/heads/");
    expendable().unwrap_or(None).map_or(Ok(()), |tip| repository.git.delete_ref(&name, Some(tip)))
}
