//! Deletes a local branch whose work has landed, is over or is not wanted.

use std::sync::Arc;

use super::{Gone, PlanStep, agents};
use crate::cleanup::{Estimate, Finished, NotRemoved, Outcome, Preview, Removed, Remover};
use crate::error::Code;
use crate::model::{Branch, Reason, ReasonKind};
use crate::report::{self, ReportOptions};
use crate::store::AgentRow;
use crate::worktree::Repository;

pub struct DeleteBranch {
    pub repository: Arc<Repository>,
    pub listed: Branch,
    /// With `None`, it stays only if it is long-lived or a worktree holds it.
    pub finished: Option<Finished>,
    /// Whether the caller asked for it by name.
    pub is_named: bool,
}

impl DeleteBranch {
    /// Work that is stacked on it and is over too lets it go only once that work's worktree has gone.
    fn admit(&self, branch: &Branch, mut reasons: Vec<Reason>, gone: &Gone) -> Outcome<()> {
        let Some(finished) = &self.finished else {
            reasons.retain(|reason| matches!(reason.kind, ReasonKind::LongLived | ReasonKind::Risk(_)));
            return if reasons.is_empty() { Ok(()) } else { Err(NotRemoved::Refused(reasons)) };
        };
        if !branch.waits_for.iter().all(|dir| gone.contains(dir.path())) {
            reasons.iter_mut().filter(|it| it.kind == ReasonKind::Stacked).for_each(|it| it.over.clear());
        }
        finished.admit(reasons, "moved", branch.moved_at)
    }
}

impl PlanStep for DeleteBranch {
    fn screen(&self, gone: &Gone) -> Option<Outcome<()>> {
        let branch = &self.listed;
        // One that stays with its worktree needs no word of its own.
        if !self.is_named && branch.dir.as_ref().is_some_and(|dir| !gone.contains(dir.path())) {
            return None;
        }
        let reasons = match branch.held_by.iter().all(|dir| gone.contains(dir.path())) {
            true => branch.own_reasons.clone(),
            false => branch.verdict.stays_because.clone(),
        };
        Some(self.admit(branch, reasons, gone))
    }

    fn preview(&self, _: &Preview) -> Outcome<Estimate> {
        Ok(Estimate::default())
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        remover.hold_trash()?;
        let (context, name) = (&remover.context(), &self.listed.name);
        let base = self.finished.as_ref().and_then(|finished| finished.base.as_ref());
        let reopen = || -> Outcome<Arc<Repository>> {
            let found = Repository::at(context, &self.repository.common_dir, Some(&self.repository.dir()?))?;
            Ok(Arc::new(found.ok_or_else(|| Code::NotFound.with("its repository is gone"))?))
        };
        let repository = reopen()?;
        let branch =
            report::branches(context, &repository, &ReportOptions::against(base, false), Some(name))?.pop();
        let branch = branch.ok_or_else(|| ReasonKind::Unknown.with("it has been deleted already"))?;
        self.admit(&branch, branch.verdict.stays_because.clone(), &Gone::new())?;

        let (trash, id) = remover.hold_trash()?;
        let mut item = trash.put_branch(&repository, &branch, base, id)?;
        // Git deletes a ref whoever has just checked it out.
        if report::is_held(&*reopen()?, name)? {
            trash.restore(item)?;
            return Err(NotRemoved::changing());
        }
        let is_its_own =
            |agent: &AgentRow| agent.branch == *name && agent.git_dir.path() == repository.common_dir;
        agents::put_in(remover, &mut item, &agents::without_a_directory(context, is_its_own)?)?;
        Ok(Removed::default())
    }
}
