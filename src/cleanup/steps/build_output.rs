//! Deletes the tools' own folders, such as `node_modules`, of a worktree that stays.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::{Gone, PlanStep, fresh_report, refuse_another_komrads};
use crate::build_output::{Checkout, Fates, LinkProofs};
use crate::cleanup::{Estimate, NotRemoved, Outcome, Preview, Removed, Remover};
use crate::disk::{Inventory, Ledger, Share};
use crate::model::{ReasonKind, RefName, RiskKind, Timestamp, short_age};
use crate::presence::Occasion;
use crate::report::{Inspection, WorktreeReport};
use crate::verdict;
use crate::worktree::sizes;

pub struct DeleteBuildOutput {
    pub listed: Arc<WorktreeReport>,
    /// For how long it must have been neither used nor built.
    pub stale: Duration,
    pub base: Option<RefName>,
}

impl PlanStep for DeleteBuildOutput {
    fn screen(&self, gone: &Gone) -> Option<Outcome<()>> {
        let detail = self.listed.detail().ok().filter(|_| !gone.contains(self.listed.dir()))?;
        let keeps_it = |kind| matches!(kind, ReasonKind::Risk(kind) if kind.keeps_build_output());
        let is_kept = detail.verdict.stays_because.iter().any(|reason| keeps_it(reason.kind));
        (verdict::is_idle(detail.used_at, self.stale) && !is_kept).then_some(Ok(()))
    }

    fn preview(&self, preview: &Preview) -> Outcome<Estimate> {
        // Most of the time goes into the walk, and without an ignored file there is nothing to find.
        if self.listed.status()?.is_some_and(|status| status.ignored().is_ok_and(<[_]>::is_empty))
            && !self.listed.dir().join(".gitmodules").exists()
        {
            return Ok(Estimate {
                removed: described(self.listed.dir(), &Fates::default()),
                ..Estimate::default()
            });
        }
        let inspection = inspect(&self.listed, preview.gone)?;
        let fates = self.fates(&self.listed, &inspection, None)?;
        Ok(Estimate {
            removed: described(self.listed.dir(), &fates),
            deleted: fates.deleted.share(),
            ..Estimate::default()
        })
    }

    fn apply(&self, remover: &Remover) -> Outcome {
        let _alone = remover.lock(self.listed.dir())?;
        let report =
            fresh_report(&remover.context(), self.listed.dir(), self.base.as_ref(), Occasion::Removing)?;
        let inspection = inspect(&report, &Gone::new())?;
        let used_at = report.detail()?.used_at;
        if used_at.is_none() || used_at > self.listed.detail()?.used_at {
            return Err(ReasonKind::Recent.with("it has just been used").into());
        }
        delete(
            remover,
            report.dir(),
            &inspection.inventory,
            &self.fates(&report, &inspection, Some(&remover.links))?,
        )
    }
}

impl DeleteBuildOutput {
    fn fates<'a>(
        &self,
        report: &'a WorktreeReport,
        inspection: &'a Inspection,
        links: Option<&LinkProofs>,
    ) -> Outcome<Fates<'a>> {
        let (output, deadline) = (&inspection.assessment.ignored.output, &report.context().deadline);
        let fates = output.fates(report.dir(), &inspection.inventory, Checkout::Stays, links, deadline)?;
        match fates.built_at.map(|at| Timestamp::from(at).age()) {
            Some(age) if age < self.stale && !fates.deleted_from.is_empty() => Err(ReasonKind::Recent
                .with(format!("it was built {} ago; --stale is {}", short_age(age), short_age(self.stale)))
                .into()),
            _ => Ok(fates),
        }
    }
}

fn inspect(report: &WorktreeReport, gone: &Gone) -> Outcome<Inspection> {
    refuse_another_komrads(report)?;
    let inspection = report.inspect(gone)?;
    let is_occupied = report.has_agent_at_work()?;
    let keeps_it = |kind: RiskKind| kind.keeps_build_output() && (is_occupied || kind != RiskKind::Occupied);
    let standing = inspection.assessment.risks.iter().filter(|risk| keeps_it(risk.kind));
    NotRemoved::over(standing.collect(), inspection.assessment.failed)?;
    Ok(inspection)
}

fn described(dir: &Path, fates: &Fates) -> Removed {
    Removed {
        dir: dir.to_owned(),
        is_nothing: fates.deleted_from.is_empty(),
        trash_bytes: Share::of(fates.trashed.iter().map(|(_, file)| *file)).total_bytes(),
        deleted_for_good: fates.deleted_from.clone(),
        kept_in_trash: fates.last_copies.clone(),
        ..Removed::default()
    }
}

/// Deletes before it writes anything, so it works on a disk that is full.
pub(super) fn delete(remover: &Remover, dir: &Path, inventory: &Inventory, fates: &Fates) -> Outcome {
    let removed =
        Removed { frees_bytes: Ledger::default().add(&fates.deleted.share()), ..described(dir, fates) };
    if removed.is_nothing {
        return Ok(removed);
    }
    fates.deleted.delete(dir)?;
    let kept = remover.hold_trash().and_then(|(trash, id)| trash.put_strangers(dir, fates, id));
    // With nothing to keep, the item only tells a later undo that this clean-up happened.
    if !fates.trashed.is_empty() {
        kept.map_err(|error| {
            error
                .prefixed("its build output is gone, and files that may be yours are still among its folders")
        })?;
        let gone = fates.deleted.files().chain(fates.trashed.iter().copied());
        inventory.select(gone.collect(), fates.emptied.clone()).delete(dir)?;
    }
    let context = remover.context();
    let _ = sizes::measure(&context, dir, &context.deadline, sizes::Priority::Normal);
    Ok(removed)
}
