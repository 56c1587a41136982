//! Takes down what an agent had: its worktree and, where that loses nothing, its branch.

use super::claim::{claim, launch_lock};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, AgentState, ReasonKind, RiskKind};
use crate::os::files;
use crate::removal::{NotRemoved, Outcome, Removed, Remover, Terms};
use crate::store::AgentRow;
use crate::verdict;
use crate::worktree::{LocatedWorktree, Repository, discover};

/// `None` if it had no worktree of its own. After a failure the row is `FAILED_TO_CLEANUP`.
pub fn delete(
    context: &Context,
    remover: &mut Remover,
    id: &str,
    accepted: &AcceptedRisks,
) -> Outcome<Option<Removed>> {
    let _claim = claim(context, id).map_err(|error| ReasonKind::Agent.with(error.message))?;
    if !remover.is_dry_run() {
        remover.hold_trash()?;
    }
    let row = super::find_one(&context.renewed(), id).map_err(NotRemoved::unless_absent)?;
    if row.is_live() {
        return Err(ReasonKind::Agent
            .with(format!("it is live; archive it with `komrad rpc archive-agents --ids {id}`"))
            .into());
    }
    let outcome = take_down(&context.uninterruptible(), remover, &row, accepted);
    match &outcome {
        _ if remover.is_dry_run() => {}
        Ok(_) => drop([context.home.setup_log(id), launch_lock(context, id)].map(std::fs::remove_file)),
        Err(NotRemoved::Failed(error)) => {
            context
                .store
                .update_agents(&[id], |row| row.enter(AgentState::FailedToCleanup, &error.message))?;
        }
        Err(NotRemoved::Refused(_)) => {}
    }
    outcome
}

fn take_down(
    context: &Context,
    remover: &mut Remover,
    row: &AgentRow,
    accepted: &AcceptedRisks,
) -> Outcome<Option<Removed>> {
    let dir = row.dir.path();
    let owns_worktree = !row.occupant && !LocatedWorktree::read(dir)?.is_primary();
    let removed = if owns_worktree { remove_worktree(remover, row, accepted)? } else { None };
    if remover.is_dry_run() {
        return Ok(removed);
    }
    if let Some(leftover) = removed.as_ref().and_then(|removed| removed.receipt.as_ref()?.leftover.clone()) {
        return Err(Code::FailedPrecondition.with(leftover).into());
    }
    if owns_worktree {
        delete_branch(context, row)?;
    }
    context.store.delete_agent(&row.id)?;
    Ok(removed)
}

/// Or, where that is gone, its registration. One that is locked, or whose disk may be unmounted, is left alone.
pub(super) fn remove_worktree(
    remover: &mut Remover,
    row: &AgentRow,
    accepted: &AcceptedRisks,
) -> Outcome<Option<Removed>> {
    let dir = row.dir.path();
    if files::exists(dir)? {
        return remover.worktree(dir, &Terms { agent: Some(row), ..Terms::accepting(accepted) }).map(Some);
    }
    let Some(registration) = discover::registration_of(row.git_dir.path(), dir) else { return Ok(None) };
    match remover.registration(&registration, dir, (!row.branch.is_empty()).then_some(&row.branch), None) {
        Err(NotRemoved::Refused(mut reasons)) => match reasons.pop() {
            Some(moved) if moved.kind == ReasonKind::Risk(RiskKind::Unverifiable) => Err(ReasonKind::Agent
                .with(format!("its worktree is still in use: {}, and try again", moved.message))
                .into()),
            _ => Ok(None),
        },
        other => other.map(Some),
    }
}

/// Judged at the last moment, and deleted only if it has not moved since. In doubt, it stays.
fn delete_branch(context: &Context, row: &AgentRow) -> Result<()> {
    let Some(repository) = Repository::at(context, row.git_dir.path(), None)?.filter(|_| !row.adopted) else {
        return Ok(());
    };
    let expendable = || -> Result<_> {
        let is_held = verdict::is_held(&repository, &row.branch)?;
        let tip = repository.refs()?.branch(&row.branch).filter(|_| !is_held);
        Ok(if repository.sole_holders(&[&row.branch])?.is_empty() { tip } else { None })
    };
    let name = row.branch.with_prefix("refs/heads/");
    expendable().unwrap_or(None).map_or(Ok(()), |tip| repository.git.delete_ref(&name, Some(tip)))
}
