//! Deletes the build output of a worktree that stays.

use std::path::{Path, PathBuf};

use super::examine::{self, Examination, Setting};
use super::plan::refuse_strangers;
use super::{NotRemoved, Outcome, Removed, Remover};
use crate::build_output::{BuildOutput, Sorted};
use crate::disk::{self, Inventory, Ledger, Share};
use crate::model::{OsText, ReasonKind, RiskKind, Timestamp};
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

/// What a person may have written stays where it is, except among dependencies. There an installer would
/// take half a package for a whole one, or write over the file, so it goes to the trash.
fn described(worktree: &Judged, sorted: &Sorted) -> Removed {
    let mut kept_in_trash = sorted.leftovers();
    kept_in_trash.retain(|path| worktree.output.is_installed(path.path()));
    Removed {
        dir: worktree.dir.clone(),
        deleted_for_good: sorted.affected(),
        kept_in_trash,
        ..Removed::default()
    }
}

impl Remover {
    /// In a dry run they are looked at side by side. A worktree with no build output gives an empty `Removed`.
    pub fn build_output(&mut self, worktrees: &[Unused], base: Option<&OsText>) -> Vec<Outcome> {
        let Some(census) = &self.dry_run else {
            return worktrees.iter().map(|unused| self.judge_and_delete(*unused, base)).collect();
        };
        let shown = parallel::map(worktrees, |unused| -> Outcome<(Removed, Share)> {
            let worktree = judge(&self.setting(census), *unused, base)?;
            let sorted = worktree.output.sort(&worktree.inventory);
            Ok((described(&worktree, &sorted), sorted.made.share()))
        });
        let mut count = |(removed, share)| Removed { frees_bytes: self.ledger.add(&share), ..removed };
        shown.into_iter().map(|shown| shown.map(&mut count)).collect()
    }

    fn judge_and_delete(&mut self, unused: Unused, base: Option<&OsText>) -> Outcome {
        let _alone = examine::lock(&self.context, unused.0)?;
        let census = Census::take(&self.context.renewed(), Occasion::Removing);
        self.delete_output(judge(&self.setting(&census), unused, base)?)
    }

    /// Deletes before it writes anything, so it works on a disk that is full.
    pub(super) fn delete_output(&mut self, worktree: Judged) -> Outcome {
        let (dir, sorted) = (&worktree.dir, worktree.output.sort(&worktree.inventory));
        let mut removed = described(&worktree, &sorted);
        if removed.deleted_for_good.is_empty() {
            return Ok(removed);
        }
        removed.frees_bytes = Ledger::default().add(&sorted.made.share());
        sorted.made.delete(dir)?;

        let leftovers: Vec<PathBuf> =
            removed.kept_in_trash.iter().map(|path| path.path().to_owned()).collect();
        let kept = self.hold_trash().and_then(|(trash, id)| trash.put_leftovers(dir, &leftovers, id));
        // With nothing to keep, the item only tells a later undo that this clean-up happened.
        if !leftovers.is_empty() {
            kept.map_err(|error| {
                error.prefixed(
                    "its build output is gone, and files that may be yours are still among its folders",
                )
            })?;
            let (_, now) = disk::walk_and_list(dir, &[], &self.context.uninterruptible().deadline)?;
            let installed = sorted.affected.iter().filter(|top| worktree.output.is_installed(top));
            let emptied = installed
                .flat_map(|top| now.within(top))
                .filter(|folder| !worktree.output.spares(&folder.path));
            now.select(Vec::new(), emptied.collect()).delete(dir)?;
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
    let forbids =
        |kind| matches!(kind, RiskKind::InUse | RiskKind::Occupied | RiskKind::Unchecked | RiskKind::Primary);
    let assessment = &examination.assessment;
    NotRemoved::over(assessment.risks.iter().filter(|risk| forbids(risk.kind)).collect(), assessment.failed)?;
    if !setting.is_dry_run && examination.detail(context, base)?.used_at.is_none_or(|now| now > used_at) {
        return Err(ReasonKind::Recent.with("it has just been used").into());
    }
    Ok(Judged {
        dir: examination.located.dir,
        inventory: examination.inventory,
        output: examination.assessment.ignored.output,
    })
}
