//! The four kinds of step, each over all that it could apply to.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Cleaned, Wishes};
use crate::cleanup::detail_of;
use crate::cleanup::prune::remove_finished;
use crate::context::Context;
use crate::error::Result;
use crate::model::{Action, Branch, ListingRow, OsText, ReasonKind, Timestamp};
use crate::os::{files, parallel};
use crate::removal::{Finished, Removed, Remover, Terms};
use crate::worktree::{Repository, discover, folder_of};

pub struct Cleaner<'a> {
    pub context: &'a Context,
    pub remover: &'a mut Remover,
    pub wishes: &'a Wishes<'a>,
    /// `only`, each as it was given and as a path.
    pub only: Vec<(OsText, PathBuf)>,
    pub before: &'a dyn Fn(Action, &OsText) -> ControlFlow<()>,
    pub cleaned: Cleaned,
}

impl Cleaner<'_> {
    pub fn wants_dir(&self, dir: &Path) -> bool {
        self.only.is_empty() || self.only.iter().any(|(_, path)| path == dir)
    }

    fn is_named(&self, branch: &OsText) -> bool {
        self.only.iter().any(|(name, _)| name == branch)
    }

    fn may_go_on(&mut self, action: Action, target: &OsText) -> bool {
        self.cleaned.interrupted = self.cleaned.interrupted || (self.before)(action, target).is_break();
        !self.cleaned.interrupted
    }

    pub fn worktrees(&mut self, rows: &[&ListingRow], terms: &Terms) {
        let (before, stopped) = (self.before, Cell::new(false));
        let announce = |dir: &Path| {
            stopped.set(stopped.get() || before(Action::RemoveWorktree, &OsText::new(dir)).is_break());
            if stopped.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let row_at: BTreeMap<&Path, &ListingRow> =
            rows.iter().map(|row| (row.worktree.dir.path(), *row)).collect();
        for (dir, outcome) in remove_finished(self.remover, rows, terms, &announce) {
            let row = row_at[dir.as_path()];
            self.cleaned.record(
                Action::RemoveWorktree,
                &row.worktree.repo_dir,
                OsText::new(&dir),
                outcome,
                may_go(row, terms),
            );
        }
        self.cleaned.interrupted |= stopped.get();
    }

    pub fn registrations(&mut self, repository: &Repository, finished: Finished) -> Result<()> {
        let agents = self.context.store.agents()?;
        for registration in discover::registrations_in(&repository.common_dir) {
            let Some(dir) = registration.listed_as.as_deref().map(files::resolve) else { continue };
            let target = OsText::new(&dir);
            if !matches!(files::exists(&dir), Ok(false))
                || !self.wants_dir(&dir)
                || !self.may_go_on(Action::DropRegistration, &target)
            {
                continue;
            }
            let outcome = match agents.iter().find(|agent| agent.dir == target && !agent.occupant) {
                Some(agent) => Err(ReasonKind::Agent
                    .with(format!("it is gone, and goes with the agent '{}'", agent.name))
                    .into()),
                None => self.remover.registration(&registration, &dir, None, Some(finished)),
            };
            self.cleaned.record(Action::DropRegistration, &name_of(repository), target, outcome, false);
        }
        Ok(())
    }

    pub fn branches(&mut self, repository: &Repository, listed: Result<Vec<Branch>>, finished: Finished) {
        let repo = name_of(repository);
        let branches = match listed {
            Ok(branches) => branches,
            Err(error) => {
                return self.cleaned.record(
                    Action::DeleteBranch,
                    &repo,
                    repo.clone(),
                    Err(error.prefixed("its branches cannot be judged").into()),
                    false,
                );
            }
        };
        for branch in branches {
            // One that stays with its worktree needs no row of its own.
            let stays_with_worktree =
                branch.dir.as_ref().is_some_and(|dir| !self.remover.gone().contains(dir.path()));
            let is_wanted = self.is_named(&branch.name) || (self.only.is_empty() && !stays_with_worktree);
            if is_wanted && self.may_go_on(Action::DeleteBranch, &branch.name) {
                let planned = self.remover.admit_branch(&branch, finished);
                let was_planned = planned.is_ok();
                let outcome = planned.and_then(|()| self.remover.branch(repository, &branch.name, finished));
                self.cleaned.record(
                    Action::DeleteBranch,
                    &repo,
                    branch.name,
                    outcome.map(|()| Removed::default()),
                    was_planned,
                );
            }
        }
    }

    /// With a `budget`, only until the whole clean-up frees that much.
    pub fn build_output(&mut self, rows: &[&ListingRow], budget: Option<i64>) {
        let candidates: Vec<(&ListingRow, Timestamp)> =
            rows.iter().filter_map(|row| Some((*row, unused_since(row)?))).collect();
        let stale = if budget.is_some() { Duration::ZERO } else { self.wishes.stale };
        let at_once = if self.remover.is_dry_run() && budget.is_none() { 8 * parallel::cores() } else { 1 };
        for group in candidates.chunks(at_once) {
            if budget.is_some_and(|budget| self.cleaned.frees_bytes() >= budget)
                || !self.may_go_on(Action::DeleteBuildOutput, &group[0].0.worktree.dir)
            {
                return;
            }
            let unused: Vec<_> =
                group.iter().map(|(row, used_at)| (row.worktree.dir.path(), *used_at)).collect();
            for ((row, _), outcome) in
                group.iter().zip(self.remover.build_output(&unused, stale, self.wishes.against.base))
            {
                if !outcome.as_ref().is_ok_and(|removed| removed.deleted_for_good.is_empty()) {
                    self.cleaned.record(
                        Action::DeleteBuildOutput,
                        &row.worktree.repo_dir,
                        row.worktree.dir.clone(),
                        outcome,
                        false,
                    );
                }
            }
        }
    }
}

pub fn may_go(row: &ListingRow, terms: &Terms) -> bool {
    detail_of(row).and_then(|detail| terms.admit(detail)).is_ok()
}

/// When it was last used, if its build output may go once that is long enough ago.
fn unused_since(row: &ListingRow) -> Option<Timestamp> {
    let detail = row.detail.as_ref()?;
    let forbids = |kind| matches!(kind, ReasonKind::Risk(kind) if kind.keeps_build_output());
    detail.used_at.filter(|_| !detail.verdict.stays_because.iter().any(|reason| forbids(reason.kind)))
}

fn name_of(repository: &Repository) -> OsText {
    OsText::new(repository.dir().unwrap_or_else(|_| folder_of(&repository.common_dir).to_owned()))
}
