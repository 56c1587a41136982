//! What a clean-up did, or would do.

use std::path::PathBuf;

use crate::error::Code;
use crate::model::{Action, OsText, ReasonKind, RefusedTarget, RiskKind, Staying, Step, Worktree};
use crate::removal::{NotRemoved, Outcome, Removed};

#[derive(Default)]
pub struct Cleaned {
    pub steps: Vec<Step>,
    pub staying: Vec<Staying>,
    /// Those of `staying` that failed, that had ceased to be safe, or that were asked for by name.
    pub refused: Vec<RefusedTarget>,
    /// As they were before it.
    pub worktrees: Vec<Worktree>,
    /// Whether some of the disk may be shared between copies, so that less comes back.
    pub up_to: bool,
    /// Whether it was stopped before its end.
    pub interrupted: bool,
}

impl Cleaned {
    pub fn frees_bytes(&self) -> i64 {
        self.steps.iter().map(|step| step.frees_bytes).sum()
    }

    pub fn trash_bytes(&self) -> i64 {
        self.steps.iter().map(|step| step.trash_bytes).sum()
    }

    /// `was_planned` says that the first look found nothing against it.
    pub(super) fn record(
        &mut self,
        action: Action,
        repo: &OsText,
        target: OsText,
        outcome: Outcome,
        was_planned: bool,
    ) {
        let why = match outcome {
            Ok(Removed { frees_bytes, trash_bytes, deleted_for_good, kept_in_trash, receipt, .. }) => {
                let (repo, target) = (repo.clone(), target.clone());
                self.steps.push(Step {
                    action,
                    repo,
                    target,
                    frees_bytes,
                    trash_bytes,
                    deleted_for_good,
                    kept_in_trash,
                });
                let Some(leftover) = receipt.and_then(|receipt| receipt.leftover) else { return };
                NotRemoved::Failed(
                    Code::FailedPrecondition.with(format!("it is in the trash, but {leftover}")),
                )
            }
            Err(why) => why,
        };
        let (stays_because, failed) = (why.reasons(), why.failed());
        if failed || (was_planned && !stays_because.iter().all(|reason| needs_a_walk(reason.kind))) {
            self.refused.push(why.of(target.clone()));
        }
        self.staying.push(Staying { action, repo: repo.clone(), target, stays_because, failed });
    }

    /// Each target of `only` ends up among the steps or among the refusals.
    pub(super) fn account_for(&mut self, only: &[(OsText, PathBuf)]) {
        for (name, path) in only {
            let is_it = |target: &OsText| target == name || target.path() == path;
            if self.steps.iter().any(|step| is_it(&step.target))
                || self.refused.iter().any(|row| is_it(&row.target))
            {
                continue;
            }
            self.refused.push(match self.staying.iter().find(|staying| is_it(&staying.target)) {
                Some(staying) => {
                    NotRemoved::Refused(staying.stays_because.clone()).of(staying.target.clone())
                }
                None => NotRemoved::from(ReasonKind::Unknown.with("no worktree or branch has that name"))
                    .of(name.clone()),
            });
        }
    }
}

/// Such a reason was there all along, and only the first look could not see it.
fn needs_a_walk(kind: ReasonKind) -> bool {
    use RiskKind::*;
    matches!(
        kind,
        ReasonKind::Risk(IgnoredFiles | NestedRepository | NestedWorktree | UnreferencedCommits | Unchecked)
    )
}
