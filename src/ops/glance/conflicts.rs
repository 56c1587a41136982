//! Keeps the forecast's findings beside what they rest on, so that a prompt can tell with a few `lstat`s
//! whether they still hold.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::stamp::Stamp;
use crate::conflicts::{self, Question};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::WorktreeRecord;
use crate::model::{Oid, OsText, Timestamp, Uncommitted};
use crate::worktree::{LocatedWorktree, OpenedWorktree, detail, discover, row};

const WITH_BASE: &str = "glance-base/1";
const RIVALS: &str = "glance-rivals/1";
const LAST_FORECAST: &str = "glance-forecast/1";

/// How long a forecast is left alone: at least so long, and at least so many times what it took.
const REST: (Duration, u32) = (Duration::from_secs(30), 50);
/// The same, once something that it found has ceased to hold.
const REST_WHEN_OUTDATED: (Duration, u32) = (Duration::from_secs(2), 10);

/// The commits that a worktree's conflicts depend on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Footing {
    pub head: Oid,
    pub base: Oid,
}

/// Another worktree that this one conflicts with.
#[derive(Clone, Serialize, Deserialize)]
pub struct ConflictingWorktree {
    pub dir: OsText,
    /// Empty when HEAD is detached.
    pub branch: OsText,
    pub paths: Vec<OsText>,
}

#[derive(Serialize, Deserialize)]
struct Recorded {
    rival: ConflictingWorktree,
    own: Footing,
    rivals_head: Oid,
    /// Of the conflicting files, in both worktrees. `None` if one was written during the forecast.
    stamp: Option<u128>,
}

fn stamp_of_both(dir: &Path, rival: &ConflictingWorktree) -> Stamp {
    Stamp::of(rival.paths.iter().flat_map(|path| [dir.join(path), rival.dir.path().join(path)]))
}

/// `None` where the forecast cannot tell.
pub fn with_base(
    context: &Context,
    opened: &OpenedWorktree,
    footing: Footing,
    uncommitted: &Uncommitted,
) -> Result<Option<Vec<OsText>>> {
    let state = || {
        let files =
            uncommitted.modified.iter().chain(&uncommitted.untracked).map(|path| opened.dir.join(path));
        let rules = ["config", "info/attributes"].map(|name| opened.repository.common_dir.join(name));
        (footing, Stamp::of(files.chain(rules)).digest)
    };
    let (key, before) = (OsText::new(&opened.dir), state());
    let known = context.cache.get::<((Footing, u128), Vec<OsText>)>(WITH_BASE, &key);
    if let Some((_, paths)) = known.filter(|(state, _)| *state == before) {
        return Ok(Some(paths));
    }
    let paths = conflicts::conflicts_with_base(context, opened, &Question::default())?.ok();
    if let Some(paths) = paths.as_ref().filter(|_| state() == before) {
        context.cache.put(WITH_BASE, &key, &(before, paths));
    }
    Ok(paths)
}

/// The recorded rivals that still hold, and whether a new forecast is due.
pub fn on_record(
    context: &Context,
    opened: &OpenedWorktree,
    footing: Footing,
) -> Result<(Vec<ConflictingWorktree>, bool)> {
    let repository = &opened.repository;
    if !repository.common_dir.join("worktrees").exists() {
        return Ok((Vec::new(), false));
    }
    let recorded: Vec<Recorded> = context.cache.get(RIVALS, &OsText::new(&opened.dir)).unwrap_or_default();
    let (count, mut rivals) = (recorded.len(), Vec::new());
    for Recorded { rival, own, rivals_head, stamp } in recorded {
        let is_there = |listed: &WorktreeRecord| {
            listed.head.commit == Some(rivals_head)
                && listed.head.branch.clone().unwrap_or_default() == rival.branch
        };
        if own == footing
            && stamp == Some(stamp_of_both(&opened.dir, &rival).digest)
            && repository.worktrees()?.iter().any(is_there)
        {
            rivals.push(rival);
        }
    }
    let (least, times) = if rivals.len() < count { REST_WHEN_OUTDATED } else { REST };
    let last =
        context.cache.get::<(Timestamp, Duration)>(LAST_FORECAST, &OsText::new(&repository.common_dir));
    Ok((rivals, last.is_none_or(|(at, took)| at.age() > least.max(took * times))))
}

/// Forecasts the whole repository, for the prompts of all its worktrees. One that fails rests as long as any other.
pub fn record(context: &Context, located: &LocatedWorktree) {
    let start = Instant::now();
    if let Err(error) = record_rivals(context, &located.dir) {
        tracing::debug!("no forecast: {error}");
    }
    let repository = located.common_dir().map(OsText::new).unwrap_or_default();
    context.cache.put(LAST_FORECAST, &repository, &(Timestamp::now(), start.elapsed()));
}

fn record_rivals(context: &Context, dir: &Path) -> Result<()> {
    let started_at = Timestamp::now();
    let (discovery, agents) = (discover::in_repository(context, dir)?, context.store.agents()?);
    let mut footings = HashMap::new();
    for opened in discovery.found.iter().filter_map(|found| found.opened()) {
        let owner = row::owner(agents.iter().filter(|agent| agent.dir.path() == opened.dir));
        let base = contain(detail::base_of(context, opened, owner, None, false))?;
        if let (Some(head), Ok(Ok(base))) = (opened.head.commit, base) {
            footings.insert(OsText::new(&opened.dir), Footing { head, base: base.commit });
        }
    }
    let forecast = conflicts::of_repository(context, Some(dir), &Question::default())?;
    for (dir, own) in &footings {
        let mut recorded = Vec::new();
        for (other, paths) in forecast.rivals(dir) {
            let Some((theirs, worktree)) = footings.get(other).zip(forecast.worktree(other)) else {
                continue;
            };
            let rival = ConflictingWorktree {
                dir: other.clone(),
                branch: worktree.branch.clone(),
                paths: paths.to_vec(),
            };
            let Stamp { digest, changed_at } = stamp_of_both(dir.path(), &rival);
            let stamp = (changed_at < started_at).then_some(digest);
            recorded.push(Recorded { rival, own: *own, rivals_head: theirs.head, stamp });
        }
        context.cache.put(RIVALS, dir, &recorded);
    }
    Ok(())
}
