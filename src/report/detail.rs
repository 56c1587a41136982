//! Puts a worktree's `Detail` together: all that needs no walk of the disk, and the verdict on it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::WorktreeReport;
use super::work;
use super::worktree::once;
use crate::error::{Result, contain};
use crate::model::{Detail, Risk, RiskKind, Standing, Timestamp, Uncommitted};
use crate::risks;
use crate::verdict::{self, Facts, Work};
use crate::worktree::sequence::Sequence;
use crate::worktree::{Link, OpenedWorktree};

impl WorktreeReport {
    /// The fields of a `Detail` that the status alone gives.
    pub fn status_detail(&self) -> Result<Detail> {
        let mut detail = Detail { part_way: self.sequence()?.map(Sequence::advice), ..Detail::default() };
        if let Some(status) = self.status()? {
            let paths =
                || Uncommitted { modified: status.modified.clone(), untracked: status.untracked.clone() };
            detail.uncommitted = status.incomplete.is_none().then(paths);
            detail.status_error = status.incomplete.clone();
        }
        Ok(detail)
    }

    /// All but `keepsBranch`, `unpushed` and `work`, which no verdict needs.
    pub fn detail(&self) -> Result<&Detail> {
        once(&self.detail, || {
            let mut detail = self.status_detail()?;
            let work = self.opened()?.map(|opened| self.add_history(opened, &mut detail)).transpose()?;
            if let Link::Borrowed { owner, .. } = &self.located.link {
                detail.base_error =
                    Some(format!("this is a copy; git's answers here are about {}", owner.display()));
            }
            detail.used_at = self.used_at()?;
            detail.verdict = verdict::judge(&Facts {
                risks: &self.risks_without_walk()?,
                agent: None,
                work: work.as_ref(),
                used_at: detail.used_at,
            });
            Ok(detail)
        })
    }

    /// As JSON has it. It needs `Report::read_ahead` with holders, and `Report::count_work`.
    pub fn full_detail(&self) -> Result<Detail> {
        let mut detail = self.detail()?.clone();
        detail.work = self.diff_stat.get().cloned().map(contain).transpose()?.and_then(Result::ok);
        if let Some((holders, standing)) = self.holders.get().zip(detail.standing.as_mut()) {
            let holders = holders.as_ref().map_err(Clone::clone)?;
            let is_adopted = self.own_branch().is_some() && self.owner()?.is_some_and(|agent| agent.adopted);
            (standing.keeps_branch, detail.unpushed) =
                (is_adopted || holders.is_sole_holder, holders.unpushed);
        }
        Ok(detail)
    }

    /// The risks of work that is uncommitted or part-way, outside submodules.
    pub fn work_under_way(&self) -> Result<Vec<Risk>> {
        let checkout = self.checkout()?.zip(self.status()?);
        checkout.map_or(Ok(Vec::new()), |(opened, status)| risks::under_way(self.context(), opened, status))
    }

    /// Whether anything would still use it once the worktrees at `gone` are gone.
    pub fn is_in_use(&self, gone: &BTreeSet<PathBuf>) -> Result<bool> {
        Ok(risks::of_use(self.presence()?, self.opened()?, gone)?
            .iter()
            .any(|risk| risk.kind == RiskKind::InUse))
    }

    fn risks_without_walk(&self) -> Result<Vec<Risk>> {
        let found = risks::without_walk(
            self.context(),
            &self.located,
            self.opened()?,
            self.status()?,
            self.presence()?,
        );
        let mut risks =
            contain(found)?.unwrap_or_else(|error| vec![RiskKind::Unchecked.with(error.message, Vec::new())]);
        // An agent that runs no command goes with its worktree.
        if !self.has_agent_at_work()? {
            risks.retain(|risk| risk.kind != RiskKind::Occupied);
        }
        if let Some(damage) = self.located.damage() {
            risks.retain(|risk| risk.kind != RiskKind::Unverifiable);
            risks.push(RiskKind::Unverifiable.with(damage, Vec::new()));
        }
        Ok(risks)
    }

    fn add_history(&self, opened: &OpenedWorktree, detail: &mut Detail) -> Result<Work> {
        let (context, repository, settings) = (self.context(), &opened.repository, opened.settings()?);
        let (branch, base, position) =
            (opened.head.branch.as_ref(), self.base()?.as_ref().ok(), self.position()?);
        let is_long_lived = branch
            .map_or(Ok(false), |branch| work::is_long_lived(context, repository, settings, branch, base))?;
        let work = work::gather(context, repository, branch, opened.head.commit, position, is_long_lived)?;
        detail.upstream_gone = work::upstream_gone(repository, settings, branch)?;
        detail.pull_request = work.pull_request.as_ref().map(|found| found.shown.clone());
        detail.forge_error = work.forge_error.clone();
        detail.base_error = Some(position.as_ref().err().cloned().unwrap_or_default());
        if let Ok((base, comparison)) = position {
            (detail.base_ref, detail.changed) = (base.reference.clone(), comparison.changed());
            detail.standing = Some(Standing {
                ahead: comparison.ahead,
                behind: comparison.behind,
                landed: comparison.landed().ok(),
                landed_error: work.on_base.as_ref().err().cloned(),
                sequence_in_progress: self.sequence()?.is_some_and(|found| found != Sequence::Bisect),
                keeps_branch: false,
                commits: comparison.commits(),
            });
        }
        Ok(work)
    }

    /// The last sign of a person or an agent. Git's housekeeping and komrad's reads leave none. It is unknown
    /// where the reflog cannot be read.
    fn used_at(&self) -> Result<Option<Timestamp>> {
        let (dir, opened, presence) = (self.dir(), self.opened()?, self.presence()?);
        let Ok(head_moved_at) = contain(opened.map_or(Ok(None), OpenedWorktree::head_moved_at))? else {
            return Ok(None);
        };
        // A `.git` file is written when the worktree is made, moved or restored.
        let link = dir.join(".git").symlink_metadata().ok().filter(|link| link.is_file());
        let made_at = link.and_then(|link| link.modified().ok()).map(Timestamp::from);
        let orphan_changed_at = opened.is_none().then(|| written_at(dir)).flatten();

        let uncommitted = self
            .status()?
            .into_iter()
            .flat_map(|status| status.modified.iter().chain(status.untracked_work()));
        // The deletion of a file shows in the folder that held it.
        let edits = uncommitted.filter_map(|path| path.on_disk(dir).ancestors().find_map(written_at));
        let agents =
            presence.agents.iter().flat_map(|agent| agent.archived_at.into_iter().chain([agent.changed_at]));
        let others = [made_at.or(orphan_changed_at), head_moved_at, presence.sessions.used_at];
        Ok(others.into_iter().flatten().chain(edits).chain(agents).max())
    }
}

fn written_at(path: &Path) -> Option<Timestamp> {
    path.symlink_metadata().and_then(|metadata| metadata.modified()).ok().map(Timestamp::from)
}
