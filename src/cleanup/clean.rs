//! The whole clean-up: worktrees, registrations, branches and build output. It runs the same way to make
//! the plan and to carry it out.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::prune::remove_finished;
use super::{detail_of, survey};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::model::{
    AcceptedRisks, Action, Branch, ListingRow, OsText, ReasonKind, RefusedTarget, RiskKind, Staying, Step,
    Timestamp, Worktree,
};
use crate::os::{files, parallel, platform};
use crate::removal::{Finished, NotRemoved, Outcome, Removed, Remover, Terms};
use crate::verdict::{self, Against};
use crate::worktree::Repository;
use crate::worktree::discover::{self, DiscoveredWorktree};

pub struct Wishes<'a> {
    /// `None` for every known repository.
    pub repo: Option<&'a Path>,
    pub idle: Duration,
    pub stale: Duration,
    /// Go on to newer build output until this many bytes are freed.
    pub free: Option<i64>,
    pub against: Against<'a>,
    /// Directories and branches. Empty takes all.
    pub only: &'a [OsText],
}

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
}

struct Cleaner<'a> {
    context: &'a Context,
    remover: &'a mut Remover,
    wishes: &'a Wishes<'a>,
    /// `only`, each as it was given and as a path.
    only: Vec<(OsText, PathBuf)>,
    before: &'a dyn Fn(Action, &OsText) -> ControlFlow<()>,
    cleaned: Cleaned,
}

/// `before` is told of each step, and can stop the rest.
pub fn clean(
    context: &Context,
    remover: &mut Remover,
    wishes: &Wishes,
    before: &dyn Fn(Action, &OsText) -> ControlFlow<()>,
) -> Result<Cleaned> {
    let only = wishes.only.iter().map(|target| (target.clone(), files::resolve(target.path()))).collect();
    let (found, all_rows) = survey(context, wishes.repo, wishes.against)?;
    let repositories = repositories(context, wishes.repo, &found)?;
    let mut branches = Vec::new();
    for repository in &repositories {
        let listed = verdict::branches(context, repository, wishes.against, None);
        branches.push(if wishes.repo.is_some() { contain(listed)? } else { listed });
    }

    let mut cleaner = Cleaner { context, remover, wishes, only, before, cleaned: Cleaned::default() };
    let accepted = AcceptedRisks::default();
    let finished = Finished { idle: wishes.idle, base: wishes.against.base };
    let terms = Terms { finished: Some(finished), lean: true, ..Terms::accepting(&accepted) };
    let mut rows: Vec<&ListingRow> =
        all_rows.iter().filter(|row| cleaner.wants_dir(row.worktree.dir.path())).collect();
    let used_at = |row: &ListingRow| row.detail.as_ref().and_then(|detail| detail.used_at);
    let is_stale = |row: &&ListingRow| verdict::is_idle(used_at(row), wishes.stale);

    // Build output comes first, since on a full disk it makes the room that the other steps need.
    let (first, mut later): (Vec<&ListingRow>, Vec<_>) =
        rows.iter().partition(|row| is_stale(row) && !may_go(row, &terms));
    cleaner.build_output(&first, None);
    rows.retain(|_| !cleaner.cleaned.interrupted);
    cleaner.worktrees(&rows, &terms);
    for (repository, branches) in repositories.iter().zip(branches) {
        cleaner.registrations(repository)?;
        cleaner.branches(repository, branches, finished);
    }
    later.retain(|row| !cleaner.remover.gone().contains(row.worktree.dir.path()));
    later.sort_by_key(|row| used_at(row));
    let (stale, newer): (Vec<&ListingRow>, Vec<_>) = later.into_iter().partition(is_stale);
    cleaner.build_output(&stale, None);
    if wishes.free.is_some() {
        cleaner.build_output(&newer, wishes.free);
    }

    cleaner.account_for_names();
    let mut cleaned = cleaner.cleaned;
    cleaned.worktrees = all_rows.into_iter().map(|row| row.worktree).collect();
    cleaned.steps.sort_by(|one, other| {
        (one.action, &one.repo, &one.target).cmp(&(other.action, &other.repo, &other.target))
    });
    let mut places = cleaned.steps.iter().filter(|step| step.frees_bytes > 0).map(|step| step.target.path());
    cleaned.up_to = places.any(platform::may_share_blocks);
    Ok(cleaned)
}

/// A bare repository may have no worktree left to be found by.
fn repositories(
    context: &Context,
    repo: Option<&Path>,
    found: &[DiscoveredWorktree],
) -> Result<Vec<Arc<Repository>>> {
    let mut known = Vec::new();
    match repo {
        Some(repo) => known.push(Repository::around(context, repo)?),
        None => {
            for one in context.store.repositories()? {
                known.extend(
                    Repository::at(context, one.git_dir.path(), one.checkout.as_ref().map(OsText::path))
                        .ok()
                        .flatten(),
                );
            }
        }
    }
    let listed = found.iter().filter_map(|found| Some(found.opened()?.repository.clone()));
    let all = known.into_iter().map(Arc::new).chain(listed);
    Ok(all
        .map(|repository| (repository.common_dir.clone(), repository))
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect())
}

fn name_of(repository: &Repository) -> OsText {
    OsText::new(repository.dir().unwrap_or_else(|_| repository.common_dir.clone()))
}

impl Cleaner<'_> {
    fn wants_dir(&self, dir: &Path) -> bool {
        self.only.is_empty() || self.only.iter().any(|(_, path)| path == dir)
    }

    fn is_named(&self, branch: &OsText) -> bool {
        self.only.iter().any(|(name, _)| name == branch)
    }

    fn may_go_on(&mut self, action: Action, target: &OsText) -> bool {
        self.cleaned.interrupted = self.cleaned.interrupted || (self.before)(action, target).is_break();
        !self.cleaned.interrupted
    }

    /// `was_planned` says that the first look found nothing against it.
    fn record(&mut self, action: Action, repo: &OsText, target: OsText, outcome: Outcome, was_planned: bool) {
        let why = match outcome {
            Ok(Removed { frees_bytes, deleted_for_good, kept_in_trash, receipt, .. }) => {
                let (repo, target) = (repo.clone(), target.clone());
                self.cleaned.steps.push(Step {
                    action,
                    repo,
                    target,
                    frees_bytes,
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
            self.cleaned.refused.push(why.of(target.clone()));
        }
        self.cleaned.staying.push(Staying { action, repo: repo.clone(), target, stays_because, failed });
    }

    /// Each target of `only` ends up among the steps or among the refusals.
    fn account_for_names(&mut self) {
        for (name, path) in &self.only {
            let is_it = |target: &OsText| target == name || target.path() == path;
            let cleaned = &mut self.cleaned;
            if cleaned.steps.iter().any(|step| is_it(&step.target))
                || cleaned.refused.iter().any(|row| is_it(&row.target))
            {
                continue;
            }
            cleaned.refused.push(match cleaned.staying.iter().find(|staying| is_it(&staying.target)) {
                Some(staying) => {
                    NotRemoved::Refused(staying.stays_because.clone()).of(staying.target.clone())
                }
                None => NotRemoved::from(ReasonKind::Unknown.with("no worktree or branch has that name"))
                    .of(name.clone()),
            });
        }
    }

    fn worktrees(&mut self, rows: &[&ListingRow], terms: &Terms) {
        let (before, stopped) = (self.before, std::cell::Cell::new(false));
        let announce = |dir: &Path| {
            stopped.set(stopped.get() || before(Action::RemoveWorktree, &OsText::new(dir)).is_break());
            if stopped.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let row_at: BTreeMap<&Path, &ListingRow> =
            rows.iter().map(|row| (row.worktree.dir.path(), *row)).collect();
        for (dir, outcome) in remove_finished(self.remover, rows, terms, &announce) {
            let row = row_at[dir.as_path()];
            self.record(
                Action::RemoveWorktree,
                &row.worktree.repo_dir,
                OsText::new(&dir),
                outcome,
                may_go(row, terms),
            );
        }
        self.cleaned.interrupted |= stopped.get();
    }

    fn registrations(&mut self, repository: &Repository) -> Result<()> {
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
                None => self.remover.registration(&registration, &dir, None),
            };
            self.record(Action::DropRegistration, &name_of(repository), target, outcome, false);
        }
        Ok(())
    }

    fn branches(&mut self, repository: &Repository, listed: Result<Vec<Branch>>, finished: Finished) {
        let repo = name_of(repository);
        let branches = match listed {
            Ok(branches) => branches,
            Err(error) => {
                return self.record(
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
                self.record(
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
    fn build_output(&mut self, rows: &[&ListingRow], budget: Option<i64>) {
        let candidates: Vec<(&ListingRow, Timestamp)> =
            rows.iter().filter_map(|row| Some((*row, unused_since(row)?))).collect();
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
                group.iter().zip(self.remover.build_output(&unused, self.wishes.against.base))
            {
                if !outcome.as_ref().is_ok_and(|removed| removed.deleted_for_good.is_empty()) {
                    self.record(
                        Action::DeleteBuildOutput,
                        &row.worktree.repo_dir,
                        row.worktree.dir.clone(),
                        outcome,
                        true,
                    );
                }
            }
        }
    }
}

/// When it was last used, if its build output may go once that is long enough ago.
fn unused_since(row: &ListingRow) -> Option<Timestamp> {
    let detail = row.detail.as_ref()?;
    let forbids = |kind| {
        matches!(
            kind,
            ReasonKind::Risk(
                RiskKind::Primary | RiskKind::Unverifiable | RiskKind::InUse | RiskKind::Occupied
            )
        )
    };
    detail.used_at.filter(|_| !detail.verdict.stays_because.iter().any(|reason| forbids(reason.kind)))
}

fn may_go(row: &ListingRow, terms: &Terms) -> bool {
    detail_of(row).and_then(|detail| terms.admit(detail)).is_ok()
}

/// Such a reason was there all along, and only the first look could not see it.
fn needs_a_walk(kind: ReasonKind) -> bool {
    use RiskKind::*;
    matches!(
        kind,
        ReasonKind::Risk(IgnoredFiles | NestedRepository | NestedWorktree | UnreferencedCommits | Unchecked)
    )
}
