//! What a clean-up did or would do, sorted as its JSON and its page show it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::executor::StepName;
use super::plan::StepOutcome;
use super::{NotRemoved, Outcomes, Plan, Removed};
use crate::error::Code;
use crate::model::{
    Action, Over, RawText, Reason, ReasonKind, RefusedTarget, RiskKind, Staying, Step, Worktree,
};
use crate::os::{files, platform};

#[derive(Default)]
pub struct Cleaned {
    /// What `undo` knows it by. `None` for a preview.
    pub id: Option<String>,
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
    /// The work that it takes beside what has landed.
    pub also: Vec<Over>,
    pub forge_errors: BTreeSet<String>,
}

impl Cleaned {
    pub fn new(plan: &Plan, Outcomes { id, steps, interrupted }: Outcomes) -> Cleaned {
        let mut cleaned = Cleaned {
            id,
            interrupted,
            worktrees: plan.worktrees.clone(),
            also: plan.also.clone(),
            forge_errors: plan.forge_errors.clone(),
            ..Cleaned::default()
        };
        steps.into_iter().for_each(|step| cleaned.record(step));
        cleaned.account_for(&plan.only);
        cleaned.steps.sort_by_cached_key(|step| (step.action, step.repo.clone(), step.target.clone()));
        cleaned.up_to = cleaned
            .steps
            .iter()
            .any(|step| step.frees_bytes > 0 && platform::may_share_blocks(step.target.path()));
        cleaned
    }

    pub fn frees_bytes(&self) -> i64 {
        self.steps.iter().map(|step| step.frees_bytes).sum()
    }

    pub fn trash_bytes(&self) -> i64 {
        self.steps.iter().map(|step| step.trash_bytes).sum()
    }

    pub fn has_failed(&self) -> bool {
        self.staying.iter().any(|staying| staying.failed)
    }

    fn record(
        &mut self,
        StepOutcome { name: StepName { action, repo, target }, outcome, was_expected }: StepOutcome,
    ) {
        let why = match outcome {
            Ok(Removed { is_nothing: true, .. }) => return,
            Ok(Removed {
                frees_bytes, trash_bytes, deleted_for_good, kept_in_trash, receipt, ended, ..
            }) => {
                let (repo, target) = (repo.clone(), target.clone());
                self.steps.push(Step {
                    action,
                    repo,
                    target,
                    frees_bytes,
                    trash_bytes,
                    deleted_for_good,
                    kept_in_trash,
                    ended,
                });
                let Some(leftover) = receipt.and_then(|receipt| receipt.leftover) else { return };
                NotRemoved::Failed(
                    Code::FailedPrecondition.with(format!("it is in the trash, but {leftover}")),
                )
            }
            Err(why) => why,
        };
        let (stays_because, failed) = (why.reasons(), why.failed());
        if failed || (was_expected && !stays_because.iter().all(|reason| no_listing_sees(action, reason))) {
            self.refused.push(why.of(target.clone()));
        }
        self.staying.push(Staying { action, repo, target, stays_because, failed });
    }

    /// Each target of `only` ends up among the steps or among the refusals.
    fn account_for(&mut self, only: &[RawText]) {
        let told: HashSet<&RawText> = self
            .steps
            .iter()
            .map(|step| &step.target)
            .chain(self.refused.iter().map(|row| &row.target))
            .collect();
        let staying: HashMap<&RawText, &Staying> =
            self.staying.iter().rev().map(|staying| (&staying.target, staying)).collect();
        let mut untold = Vec::new();
        for name in only {
            let names = [name.clone(), RawText::new(files::resolve(name.path()))];
            match names.iter().find_map(|name| staying.get(name)) {
                _ if names.iter().any(|name| told.contains(name)) => {}
                Some(staying) => {
                    untold.push(NotRemoved::Refused(staying.stays_because.clone()).of(staying.target.clone()))
                }
                None => untold.push(
                    NotRemoved::from(ReasonKind::Unknown.with("no worktree or branch has that name"))
                        .of(name.clone()),
                ),
            }
        }
        self.refused.extend(untold);
    }
}

/// Such a reason was there all along, so the step has not ceased to be safe.
fn no_listing_sees(action: Action, reason: &Reason) -> bool {
    use RiskKind::*;
    match reason.kind {
        _ if action == Action::DropRegistration => true,
        ReasonKind::Recent => action == Action::DeleteBuildOutput,
        ReasonKind::Risk(kind) => {
            matches!(kind, IgnoredFiles | NestedRepository | NestedWorktree | UnreferencedCommits | Unchecked)
        }
        _ => false,
    }
}
