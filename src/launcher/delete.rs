//! Takes down what an agent had: its worktree and, where that loses nothing, its branch.

use super::claim::{Claim, claim, launch_lock};
use crate::cleanup::{
    DropRegistration, Estimate, NotRemoved, Outcome, PlanStep, Preview, RemoveOptions, RemoveWorktree,
    Removed, Remover,
};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{AcceptedRisks, AgentState, Oid, ReasonKind, RiskKind};
use crate::os::files;
use crate::report;
use crate::store::AgentRow;
use crate::worktree::{LocatedWorktree, Repository, discover};

/// After a failure its row is `FAILED_TO_CLEANUP`.
pub struct DeleteAgent {
    pub id: String,
    pub accepted: AcceptedRisks,
}

impl PlanStep for DeleteAgent {
    fn preview(&self, preview: &Preview) -> Outcome<Estimate> {
        let context = &preview.reporter.context;
        let (_claim, row) = (self.claim(context)?, self.archived(context)?);
        if !owns_worktree(&row)? {
            return Ok(Estimate::default());
        }
        let mut estimate = remove_worktree(&row, &self.accepted, |step| step.preview(preview))?;
        estimate.removed.deleted_branch = expendable_branch(context, &row)?.map(|_| row.branch);
        Ok(estimate)
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        let _claim = self.claim(&remover.context())?;
        remover.hold_trash()?;
        let context = &remover.context();
        let outcome = self.take_down(&context.uninterruptible(), remover, &self.archived(context)?);
        match &outcome {
            Ok(_) => drop(
                [context.home.setup_log(&self.id), launch_lock(context, &self.id)].map(std::fs::remove_file),
            ),
            Err(NotRemoved::Failed(error)) => {
                context.store.update_agents(&[&self.id], |row| {
                    row.enter(AgentState::FailedToCleanup, &error.message)
                })?;
            }
            Err(NotRemoved::Refused(_)) => {}
        }
        outcome
    }
}

impl DeleteAgent {
    fn claim(&self, context: &Context) -> Outcome<Claim> {
        Ok(claim(context, &self.id).map_err(|error| ReasonKind::Agent.with(error.message))?)
    }

    fn archived(&self, context: &Context) -> Outcome<AgentRow> {
        let row = super::find_one(context, &self.id).map_err(NotRemoved::unless_absent)?;
        if row.is_live() {
            let message = format!("it is live; archive it with `komrad stop {}`", self.id);
            return Err(ReasonKind::Agent.with(message).into());
        }
        Ok(row)
    }

    fn take_down(&self, context: &Context, remover: &Remover, row: &AgentRow) -> Outcome {
        let mut removed = Removed::default();
        if owns_worktree(row)? {
            removed = remove_worktree(row, &self.accepted, |step| step.apply(remover))?;
            if let Some(leftover) = removed.receipt.as_ref().and_then(|receipt| receipt.leftover.clone()) {
                return Err(Code::FailedPrecondition.with(leftover).into());
            }
            removed.deleted_branch = delete_branch(context, row)?.then(|| row.branch.clone());
        }
        context.store.delete_agent(&row.id)?;
        Ok(removed)
    }
}

fn owns_worktree(row: &AgentRow) -> Result<bool> {
    Ok(!row.occupant && !LocatedWorktree::read(row.dir.path())?.is_primary())
}

/// Or, where that is gone, its registration. One that is locked, or whose disk may be unmounted, is left alone.
pub fn remove_worktree<T: Default>(
    row: &AgentRow,
    accepted: &AcceptedRisks,
    take: impl FnOnce(&dyn PlanStep) -> Outcome<T>,
) -> Outcome<T> {
    let dir = row.dir.path().to_owned();
    if files::exists(&dir)? {
        let options = RemoveOptions {
            accepted: accepted.clone(),
            agent: Some(row.clone()),
            ..RemoveOptions::default()
        };
        return take(&RemoveWorktree { dir, options, listed: None });
    }
    let Some(registration) = discover::registration_of(row.git_dir.path(), &dir) else {
        return Ok(T::default());
    };
    let branch = Some(row.branch.clone()).filter(|branch| !branch.is_empty());
    match take(&DropRegistration { registration, dir, branch, finished: None, takes_agents: false }) {
        Err(NotRemoved::Refused(mut reasons)) => match reasons.pop() {
            Some(moved) if moved.kind == ReasonKind::Risk(RiskKind::Unverifiable) => Err(ReasonKind::Agent
                .with(format!("its worktree is still in use: {}, and try again", moved.message))
                .into()),
            _ => Ok(T::default()),
        },
        other => other,
    }
}

/// The branch that was made for the agent, with its tip, if another ref holds all its commits. In doubt, none does.
fn expendable_branch(context: &Context, row: &AgentRow) -> Result<Option<(Repository, Oid)>> {
    let Some(repository) = Repository::at(context, row.git_dir.path(), None)?.filter(|_| !row.adopted) else {
        return Ok(None);
    };
    let is_held_elsewhere = repository.sole_holders(&[&row.branch]).is_ok_and(|sole| sole.is_empty());
    let tip = repository.refs().ok().and_then(|refs| refs.branch(&row.branch));
    Ok(tip.filter(|_| is_held_elsewhere).map(|tip| (repository, tip)))
}

/// Judged at the last moment, and deleted only if it has not moved since. Tells whether it was.
fn delete_branch(context: &Context, row: &AgentRow) -> Result<bool> {
    match expendable_branch(context, row)? {
        Some((repository, tip)) if !report::is_held(&repository, &row.branch).unwrap_or(true) => {
            repository.git.delete_ref(&row.branch.with_prefix("refs/heads/"), Some(tip)).map(|()| true)
        }
        _ => Ok(false),
    }
}
