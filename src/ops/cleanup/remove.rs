//! `komrad prune` and `komrad remove`. Each answers as remove-unowned-worktrees does.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::remove_unowned_worktrees::{Removal, distinct};
use crate::cleanup::{Before, Finished, Plan};
use crate::context::Context;
use crate::error::Result;
use crate::launcher::delete::DeleteAgent;
use crate::model::{AcceptedRisks, Action, DiskPath, RawText, Worktree};
use crate::presence::agents;
use crate::worktree::{LocatedWorktree, row};

pub struct Prune<'a> {
    /// `None` for every known repository.
    pub repo: Option<&'a Path>,
    pub fetch: bool,
    pub finished: Finished,
    pub accepted: AcceptedRisks,
    pub dry_run: bool,
}

impl Prune<'_> {
    /// Returns the worktrees as they were before it, too.
    pub fn run(self, context: &Context, before: Before) -> Result<(Removal, Vec<Worktree>)> {
        let context = &context.for_a_change_unless(self.dry_run);
        let plan = Plan::prune(context, self.repo, self.fetch, self.finished, self.accepted)?;
        let outcomes = plan.preview_or_apply(context, self.dry_run, before)?;
        Ok((outcomes.into(), plan.worktrees))
    }
}

/// Removes worktrees by their fate: an archived agent goes with its own.
pub fn remove(
    context: &Context,
    dirs: &[PathBuf],
    accepted: &AcceptedRisks,
    dry_run: bool,
) -> Result<Removal> {
    let (context, mut without_agent, mut with_agent) =
        (&context.for_a_change_unless(dry_run), Vec::new(), Vec::new());
    for dir in distinct(dirs) {
        // Deleting the agent of a primary checkout removes no directory, so that is left to be refused.
        let is_linked = LocatedWorktree::read(&dir).is_ok_and(|located| !located.is_primary());
        match row::owner(&agents::in_dir(context, &dir)?).filter(|agent| is_linked && !agent.is_live()) {
            Some(agent) => {
                with_agent.push((dir, DeleteAgent { id: agent.id.clone(), accepted: accepted.clone() }))
            }
            None => without_agent.push(dir),
        }
    }
    let mut plan = Plan::remove(&without_agent, accepted);
    for (dir, step) in with_agent {
        plan.add(Action::RemoveWorktree, &DiskPath::default(), RawText::new(dir), step);
    }
    Ok(plan.preview_or_apply(context, dry_run, &|_, _| ControlFlow::Continue(()))?.into())
}
