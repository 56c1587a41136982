//! Deletes the build output of a worktree that stays.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::examine::{self, Examination, Setting};
use super::plan::refuse_strangers;
use super::{NotRemoved, Outcome, Removed, Remover};
use crate::build_output::{BuildOutput, Fates, Worktree};
use crate::disk::{Inventory, Ledger, Share};
use crate::model::{OsText, ReasonKind, Timestamp, short_age};
use crate::os::parallel;
use crate::presence::{Census, Occasion, agents};
use crate::worktree::sizes;

/// A worktree, and when a listing found that it was last used.
pub type Unused<'a> = (&'a Path, Timestamp);

pub struct Judged {
    pub dir: PathBuf,
    pub inventory: Inventory,
    pub output: BuildOutput,
}

impl Judged {
    /// Refused if a tool has written there within `stale`.
    fn fates<'a>(&'a self, setting: &'a Setting, stale: Duration) -> Outcome<Fates<'a>> {
        let fates =
            self.output.fates(&self.dir, &self.inventory, Worktree::Stays, &setting.context.deadline)?;
        match fates.built_at.map(|at| Timestamp::from(at).age()) {
            Some(age) if age < stale && !fates.deleted_from.is_empty() => Err(ReasonKind::Recent
                .with(format!("it was built {} ago; --stale is {}", short_age(age), short_age(stale)))
                .into()),
            _ => Ok(fates),
        }
    }
}

fn described(dir: &Path, fates: &Fates) -> Removed {
    Removed {
        dir: dir.to_owned(),
        trash_bytes: Share::of(fates.trashed.iter().map(|(_, file)| &file.stat)).total_bytes(),
        deleted_for_good: fates.deleted_from.iter().map(OsText::new).collect(),
        kept_in_trash: fates.last_copies.iter().map(OsText::new).collect(),
        ..Removed::default()
    }
}

impl Remover {
    /// In a dry run they are looked at side by side. A worktree with no build output gives an empty `Removed`.
    pub fn build_output(
        &mut self,
        worktrees: &[Unused],
        stale: Duration,
        base: Option<&OsText>,
    ) -> Vec<Outcome> {
        let Some(census) = &self.dry_run else {
            return worktrees.iter().map(|unused| self.judge_and_delete(*unused, stale, base)).collect();
        };
        let shown = parallel::map(worktrees, |unused| -> Outcome<(Removed, Share)> {
            let setting = self.setting(census);
            let worktree = judge(&setting, *unused, base)?;
            let fates = worktree.fates(&setting, stale)?;
            Ok((described(&worktree.dir, &fates), fates.deleted.share()))
        });
        let mut count = |(removed, share)| Removed { frees_bytes: self.ledger.add(&share), ..removed };
        shown.into_iter().map(|shown| shown.map(&mut count)).collect()
    }

    fn judge_and_delete(&mut self, unused: Unused, stale: Duration, base: Option<&OsText>) -> Outcome {
        let _alone = self.lock(unused.0)?;
        let census = Census::take(&self.context.renewed(), Occasion::Removing);
        let setting = self.setting(&census);
        let worktree = judge(&setting, unused, base)?;
        drop(worktree.fates(&setting, stale)?);
        self.delete_output(worktree)
    }

    /// Deletes before it writes anything, so it works on a disk that is full.
    pub(super) fn delete_output(&mut self, worktree: Judged) -> Outcome {
        let (dir, deadline) = (&worktree.dir, self.context.deadline.renewed());
        let fates = worktree.output.fates(dir, &worktree.inventory, Worktree::Stays, &deadline)?;
        let mut removed = described(dir, &fates);
        if removed.deleted_for_good.is_empty() {
            return Ok(removed);
        }
        removed.frees_bytes = Ledger::default().add(&fates.deleted.share());
        fates.deleted.delete(dir)?;

        let kept = self.hold_trash().and_then(|(trash, id)| trash.put_strangers(dir, &fates, id));
        // With nothing to keep, the item only tells a later undo that this clean-up happened.
        if !fates.trashed.is_empty() {
            kept.map_err(|error| {
                error.prefixed(
                    "its build output is gone, and files that may be yours are still among its folders",
                )
            })?;
            let gone = fates.deleted.files().chain(fates.trashed.iter().copied());
            worktree.inventory.select(gone.collect(), fates.emptied.clone()).delete(dir)?;
        }
        let _ = sizes::measure(&self.context, dir, &self.context.deadline.renewed(), sizes::Priority::Normal);
        Ok(removed)
    }
}

fn judge(setting: &Setting, (dir, used_at): Unused, base: Option<&OsText>) -> Outcome<Judged> {
    let context = &setting.context;
    let located = examine::locate(context, dir)?;
    refuse_strangers(context, &located.dir)?;
    let agents = agents::in_dir(context, &located.dir)?;
    let examination = Examination::take(setting, located, agents, base)?;
    let assessment = &examination.assessment;
    NotRemoved::over(
        assessment.risks.iter().filter(|risk| risk.kind.keeps_build_output()).collect(),
        assessment.failed,
    )?;
    if !setting.is_dry_run && examination.detail(context, base)?.used_at.is_none_or(|now| now > used_at) {
        return Err(ReasonKind::Recent.with("it has just been used").into());
    }
    Ok(Judged {
        dir: examination.located.dir,
        inventory: examination.inventory,
        output: examination.assessment.ignored.output,
    })
}
