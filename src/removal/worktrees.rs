//! Removes worktrees, or shows what that would do.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::output::Judged;
use super::plan::{Plan, Preview};
use super::{NotRemoved, Outcome, Removed, Remover, Terms};
use crate::disk::{self, Ledger};
use crate::model::{OsText, ReasonKind, Receipt, RiskKind};
use crate::os::{Deadline, entries, parallel};
use crate::presence::{Census, Occasion};
use crate::trash::Put;

/// A prompt's or an editor's `git status` can rewrite the index at any moment, so one change is not yet a refusal.
const ATTEMPTS: usize = 3;

/// With less free space than this, the trash may not be able to write what it must.
const ROOM_TO_WORK: u64 = 16 << 20;

/// A dry run's plan, and whether it would be different with another worktree gone.
type Shown = (Outcome<(PathBuf, Preview)>, bool);

/// Whether removing another worktree could lift the refusal.
fn waits_for_another(outcome: &Outcome<impl Sized>) -> bool {
    let Err(NotRemoved::Refused(reasons)) = outcome else { return false };
    reasons
        .iter()
        .any(|reason| matches!(reason.kind, ReasonKind::Risk(RiskKind::NestedWorktree | RiskKind::InUse)))
}

impl Remover {
    /// Each directory with its outcome, in the order in which they were decided. `before` is told of each
    /// in turn, and can stop the rest.
    pub fn worktrees(
        &mut self,
        dirs: &[PathBuf],
        terms: &Terms,
        before: &dyn Fn(&Path) -> ControlFlow<()>,
    ) -> Vec<(PathBuf, Outcome)> {
        // A worktree inside another goes first, so that it no longer stands in that one's way.
        let mut in_turn = dirs.to_vec();
        in_turn.sort_by_cached_key(|dir| Reverse(dirs.iter().filter(|outer| dir.starts_with(outer)).count()));
        let mut shown = self
            .dry_run
            .as_ref()
            .map(|census| parallel::map(&in_turn, |dir| self.show(census, dir, terms)))
            .into_iter()
            .flatten();

        let (mut outcomes, mut waiting) = (Vec::new(), Vec::new());
        for dir in in_turn.into_iter().take_while(|dir| before(dir).is_continue()) {
            let outcome = match shown.next() {
                Some((preview, depends)) if !depends || self.gone.is_empty() => {
                    preview.map(|preview| self.count(preview))
                }
                _ => self.worktree(&dir, terms),
            };
            waiting.extend(waits_for_another(&outcome).then_some((outcomes.len(), self.gone.len())));
            outcomes.push((dir, outcome));
        }
        for (index, gone_then) in waiting {
            let (dir, outcome) = &mut outcomes[index];
            if self.gone.len() > gone_then && before(dir).is_continue() {
                *outcome = self.worktree(dir, terms);
            }
        }
        outcomes
    }

    pub fn worktree(&mut self, dir: &Path, terms: &Terms) -> Outcome {
        if let Some(census) = &self.dry_run {
            return self.show(census, dir, terms).0.map(|preview| self.count(preview));
        }
        let _alone = self.lock(dir)?;
        let mut early = Removed::default();
        if terms.lean && self.is_short_of_room(dir) {
            let Plan { worktree, output, .. } = self.plan_now(dir, terms)?;
            early =
                self.delete_output(Judged { dir: worktree.dir, inventory: worktree.inventory, output })?;
        }
        self.hold_trash()?;
        for _ in 0..ATTEMPTS {
            let plan = self.plan_now(dir, terms)?;
            if let Some(mut removed) = self.apply(&plan)? {
                self.gone.insert(removed.dir.clone());
                removed.frees_bytes += early.frees_bytes;
                removed.deleted_for_good.append(&mut early.deleted_for_good);
                return Ok(removed);
            }
        }
        Err(NotRemoved::changing())
    }

    fn is_short_of_room(&self, dir: &Path) -> bool {
        let state = self.context.home.state.ancestors().find(|above| above.exists());
        state
            .into_iter()
            .chain([dir])
            .any(|path| entries::free_space(path).is_ok_and(|free| free < ROOM_TO_WORK))
    }

    fn plan_now(&self, dir: &Path, terms: &Terms) -> Outcome<Plan> {
        Plan::make(&self.setting(&Census::take(&self.context.renewed(), Occasion::Removing)), dir, terms)
    }

    fn show(&self, census: &Census, dir: &Path, terms: &Terms) -> Shown {
        let setting = self.setting(census);
        let plan = Plan::make(&setting, dir, terms);
        let depends = waits_for_another(&plan) || plan.as_ref().is_ok_and(|plan| plan.leans_on_a_sibling);
        (plan.and_then(|plan| Ok((plan.worktree.dir.clone(), plan.preview(&setting.context)?))), depends)
    }

    fn count(&mut self, (dir, preview): (PathBuf, Preview)) -> Removed {
        self.gone.insert(dir.clone());
        let Preview { deleted, overhead, trash_bytes, deleted_for_good, kept_in_trash } = preview;
        let frees_bytes = (self.ledger.add(&deleted) - overhead).max(0);
        Removed { dir, frees_bytes, trash_bytes, deleted_for_good, kept_in_trash, receipt: None }
    }

    /// `None` if the worktree is no longer as the plan has it.
    fn apply(&mut self, plan: &Plan) -> Outcome<Option<Removed>> {
        let worktree = &plan.worktree;
        let context = self.context.renewed();
        let fates = plan.fates(&context)?;
        let deleted_for_good: Vec<OsText> = fates.deleted_from.iter().map(OsText::new).collect();
        let (trash, id) = self.hold_trash()?;
        let registration = worktree
            .registration
            .as_ref()
            .map(|(registration, _)| disk::walk(&registration.git_dir, &Deadline::default()));
        let registration = registration
            .transpose()?
            .and_then(|walk| walk.usage.ok())
            .map_or(0, |usage| usage.reclaimable_bytes);
        let Put::Done { item, leftover } = trash.put(worktree, &fates, id)? else { return Ok(None) };

        let (files, whole) = item.reclaimable_bytes();
        let before = plan.usage.map(|usage| usage.reclaimable_bytes);
        let receipt = Receipt {
            id: item.manifest.id.clone(),
            dir: OsText::new(&worktree.dir),
            freed_bytes: before.zip(files).map(|(before, after)| (before - after).max(0)),
            size_bytes: item.manifest.size_bytes,
            deleted_for_good: deleted_for_good.clone(),
            leftover: leftover.map(|error| error.message),
        };
        let measured =
            before.zip(files.and(whole)).map(|(before, after)| (before + registration - after).max(0));
        Ok(Some(Removed {
            dir: worktree.dir.clone(),
            frees_bytes: measured.unwrap_or_else(|| {
                if receipt.leftover.is_some() { 0 } else { Ledger::default().add(&fates.deleted.share()) }
            }),
            trash_bytes: receipt.size_bytes.unwrap_or_default(),
            deleted_for_good,
            kept_in_trash: worktree.last_copies(&fates),
            receipt: Some(receipt),
        }))
    }
}
