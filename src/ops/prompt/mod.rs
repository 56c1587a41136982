//! What a prompt says of one worktree. It is asked all day, so it walks no disk and asks git about no
//! other worktree: `conflicts` has those on record, and `catch_up` does the slow work in the background.

mod conflicts;
mod position;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde_with::skip_serializing_none;
use xxhash_rust::xxh3::xxh3_64;

use self::conflicts::ConflictKey;
use self::position::{Arrived, PromptPosition};
use crate::conflicts::{ConflictInput, with_base};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::home::Home;
use crate::model::{
    ConflictingWorktree, DiskPath, PullRequest, RefName, RepoPath, Uncommitted, WorktreeSession,
};
use crate::os::lock::Lock;
use crate::os::{Deadline, liveness, parallel, platform};
use crate::report::{Report, ReportOptions, StatusSource};
use crate::sessions::{Catalog, Session};
use crate::status;
use crate::worktree::compare::Comparison;
use crate::worktree::{self, LocatedWorktree};

/// What is unknown is left out.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PromptFacts {
    pub dir: DiskPath,
    pub branch: RefName,
    /// How many paths are modified or untracked.
    pub dirty: Option<usize>,
    pub sequence_in_progress: bool,
    pub base_ref: Option<RefName>,
    pub ahead: Option<i32>,
    pub behind: Option<i32>,
    #[serde(flatten)]
    pub landed: Option<Arrived>,
    pub pull_request: Option<PullRequest>,
    pub base_conflicts: Option<Vec<RepoPath>>,
    /// The conflicts with other worktrees that are on record and still hold. There may be more.
    pub known_conflicts: Vec<ConflictingWorktree>,
    /// The live sessions here, but for the one that is asking.
    pub other_sessions: Option<Vec<WorktreeSession>>,
    /// Whether the record behind `known_conflicts` is due for `catch_up`.
    #[serde(skip)]
    pub is_due: bool,
}

/// The worktree that `dir` is in, if git has a record of it. Only files are read.
pub fn worktree_at(dir: &Path) -> Option<LocatedWorktree> {
    let dir = worktree::canonical(dir).ok()?;
    let located = LocatedWorktree::read(worktree::worktree_around(&dir)?).ok()?;
    located.registration().is_some().then_some(located)
}

/// `None` in a bare repository. `so_far` gets all but `base_conflicts`, before those are worked out.
///
/// Reuse makes the call after an edit slower, so git is asked anew unless it is too slow for `limit`.
pub fn take(
    context: &Context,
    located: &LocatedWorktree,
    limit: Duration,
    so_far: impl FnOnce(&PromptFacts),
) -> Result<Option<PromptFacts>> {
    let is_slow = status::took_longer_than(limit / 3, context, &located.dir);
    gather(
        context,
        located,
        if is_slow { StatusSource::Reused } else { StatusSource::FreshWithoutIgnored },
        so_far,
    )
}

fn gather(
    context: &Context,
    located: &LocatedWorktree,
    status: StatusSource,
    so_far: impl FnOnce(&PromptFacts),
) -> Result<Option<PromptFacts>> {
    let report =
        Report::of_one(context, located.clone(), ReportOptions { status, ..ReportOptions::default() });
    let worktree = &report.worktrees[0];
    let beside = || (contain(position::of(worktree)), other_sessions(context, located));
    let (status, (position, other_sessions)) = parallel::both(|| worktree.status(), beside);
    let (Some(status), Some(opened)) = (status?, worktree.checkout()?) else { return Ok(None) };
    let (position, sequence) = (position?.ok().flatten(), worktree.sequence()?);
    let uncommitted = Uncommitted { modified: status.modified.clone(), untracked: status.untracked.clone() };

    let mut facts = PromptFacts {
        dir: DiskPath::new(&located.dir),
        branch: opened.head.branch.clone().unwrap_or_default(),
        dirty: status.incomplete.is_none().then(|| uncommitted.count()),
        sequence_in_progress: sequence.is_some(),
        other_sessions,
        ..PromptFacts::default()
    };
    let Some((position, head)) = position.zip(opened.head.commit) else { return Ok(Some(facts)) };
    let PromptPosition { base_ref, base, comparison, is_to_land, pull_request } = position;
    let Comparison { ahead, behind, .. } = comparison;
    facts = PromptFacts {
        base_ref: Some(base_ref.clone()),
        ahead: Some(ahead),
        behind: Some(behind),
        landed: comparison.landed().ok().map(Arrived::from),
        pull_request: pull_request.map(|record| record.shown()),
        ..facts
    };

    let Some((landed, dirty)) = facts.landed.as_ref().zip(facts.dirty).filter(|_| sequence.is_none()) else {
        return Ok(Some(facts));
    };
    let (has_work, key) =
        ((is_to_land && !landed.landed) || dirty > 0, ConflictKey::new(opened, head, base)?);
    if has_work {
        (facts.known_conflicts, facts.is_due) = conflicts::on_record(context, opened, key)?;
    }
    if !has_work || !is_to_land || behind == 0 {
        return Ok(Some(PromptFacts { base_conflicts: Some(Vec::new()), ..facts }));
    }
    so_far(&facts);
    let input = ConflictInput { opened, status: Ok(status), base: Ok((&base_ref, base, &comparison)) };
    Ok(Some(PromptFacts { base_conflicts: with_base(context, input)?.ok(), ..facts }))
}

fn other_sessions(context: &Context, located: &LocatedWorktree) -> Option<Vec<WorktreeSession>> {
    let catalog = Catalog::running(context);
    let is_asking = |session: &Session| {
        let is_above = |pid| liveness::lineage(std::process::id().cast_signed()).any(|above| above == pid);
        // Codex runs commands from a daemon that all its sessions share.
        session.marks().any(|(name, id)| std::env::var_os(name).is_some_and(|value| value == id))
            || session.activity().and_then(|activity| activity.pid).is_some_and(is_above)
    };
    let others: Vec<_> =
        catalog.live_in(located).filter(|session| !is_asking(session)).map(Session::summary).collect();
    (!others.is_empty() || catalog.error().is_none()).then_some(others)
}

fn lock_of(home: &Home, located: &LocatedWorktree) -> PathBuf {
    let repository = DiskPath::new(located.common_dir().unwrap_or(&located.dir));
    home.lock(&format!("prompt-{:016x}", xxh3_64(repository.bytes())))
}

pub fn is_catching_up(located: &LocatedWorktree) -> bool {
    Lock::is_held(&lock_of(&Home::from_environment(), located))
}

/// Does what a prompt had no time for, so that the next one finds it in the cache. One runs at a time
/// for a repository, and yields to all other work.
pub fn catch_up(context: &Context, located: &LocatedWorktree) -> Result<()> {
    let _lock = Lock::acquire(&lock_of(&context.home, located), &Deadline::after(Duration::ZERO))?;
    platform::lower_thread_priority();
    let facts = gather(context, located, StatusSource::Reused, |_| context.cache.flush())?;
    context.cache.flush();
    if facts.is_some_and(|facts| facts.is_due) {
        conflicts::record(&context.renewed(), located);
        context.cache.flush();
    }
    Ok(())
}
