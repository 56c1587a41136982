//! The whole clean-up: worktrees, registrations, branches and build output. It runs the same way to make
//! the plan and to carry it out.

mod report;
mod steps;

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use self::report::Cleaned;
use self::steps::{Cleaner, may_go};
use super::survey;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{AcceptedRisks, Action, ListingRow, OsText, ReasonKind, Staying};
use crate::os::{files, platform};
use crate::removal::{Finished, Remover, Terms};
use crate::verdict::{self, Against};
use crate::worktree::Repository;
use crate::worktree::discover::DiscoveredWorktree;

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

/// `before` is told of each step, and can stop the rest.
pub fn clean(
    context: &Context,
    remover: &mut Remover,
    wishes: &Wishes,
    before: &dyn Fn(Action, &OsText) -> ControlFlow<()>,
) -> Result<Cleaned> {
    let only = wishes.only.iter().map(|target| (target.clone(), files::resolve(target.path()))).collect();
    let (found, all_rows) = survey(context, wishes.repo, wishes.against)?;
    remover.go_by(found.iter().filter_map(DiscoveredWorktree::opened));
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
        cleaner.registrations(repository, finished)?;
        cleaner.branches(repository, branches, finished);
    }
    later.retain(|row| !cleaner.remover.gone().contains(row.worktree.dir.path()));
    later.sort_by_key(|row| used_at(row));
    let (stale, newer): (Vec<&ListingRow>, Vec<_>) = later.into_iter().partition(is_stale);
    cleaner.build_output(&stale, None);
    if wishes.free.is_some() {
        // Those that were passed over because they were built lately are tried again.
        let is_recent = |staying: &Staying| {
            staying.action == Action::DeleteBuildOutput && staying.stays_because[0].kind == ReasonKind::Recent
        };
        let built: Vec<Staying> =
            cleaner.cleaned.staying.extract_if(.., |staying| is_recent(staying)).collect();
        let built =
            all_rows.iter().filter(|row| built.iter().any(|staying| staying.target == row.worktree.dir));
        cleaner.build_output(&Vec::from_iter(built.chain(newer)), wishes.free);
    }

    let mut cleaned = cleaner.cleaned;
    cleaned.account_for(&cleaner.only);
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
