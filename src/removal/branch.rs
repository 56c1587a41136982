//! Deletes a local branch whose work has landed.

use std::sync::Arc;

use super::{Finished, NotRemoved, Outcome, Remover};
use crate::error::Code;
use crate::model::{Branch, OsText, Reason, ReasonKind};
use crate::verdict::{self, Against};
use crate::worktree::Repository;

impl Remover {
    /// For a branch that `admit_branch` has let through. It is judged again before it goes.
    pub fn branch(&mut self, repository: &Repository, name: &OsText, finished: Finished) -> Outcome<()> {
        if self.is_dry_run() {
            return Ok(());
        }
        self.hold_trash()?;
        let context = &self.context.renewed();
        let reopen = || -> Outcome<Arc<Repository>> {
            let found = Repository::at(context, &repository.common_dir, Some(&repository.dir()?))?;
            Ok(Arc::new(found.ok_or_else(|| Code::NotFound.with("its repository is gone"))?))
        };
        let repository = reopen()?;
        let branch =
            verdict::branches(context, &repository, Against::new(finished.base, false), Some(name))?.pop();
        let branch = branch.ok_or_else(|| ReasonKind::Unknown.with("it has been deleted already"))?;
        if !branch.verdict.is_finished() {
            return Err(NotRemoved::Refused(branch.verdict.stays_because));
        }
        self.admit_branch(&branch, finished)?;

        let (trash, id) = self.hold_trash()?;
        let item = trash.put_branch(&repository, &branch.name, branch.sha, finished.base, id)?;
        // Git deletes a ref whoever has just checked it out.
        if verdict::is_held(&*reopen()?, &branch.name)? {
            trash.restore(item)?;
            return Err(NotRemoved::changing());
        }
        Ok(())
    }

    /// Whether the verdict lets it go, now that the worktrees which have gone no longer hold it.
    pub fn admit_branch(&self, branch: &Branch, finished: Finished) -> Outcome<()> {
        let is_gone = |dir: &OsText| self.gone.contains(dir.path());
        let reasons: Vec<Reason> = match branch.held_by.iter().all(is_gone) {
            true => branch.own_reasons().cloned().collect(),
            false => branch.verdict.stays_because.clone(),
        };
        if reasons.is_empty() {
            finished.admit("moved", branch.moved_at)
        } else {
            Err(NotRemoved::Refused(reasons))
        }
    }
}
