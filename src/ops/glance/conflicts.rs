//! Caches the forecast's findings beside what they rest on, so that a prompt can tell with a few `lstat`s
//! whether they still hold.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::cache::{Moment, Stamp, kinds};
use crate::conflicts::{self, Question};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::WorktreeRecord;
use crate::model::{Oid, OsText, Timestamp};
use crate::worktree::{LocatedWorktree, OpenedWorktree, detail, discover, row};

/// How long a forecast is left alone: at least so long, and at least so many times what it took.
const REST: (Duration, u32) = (Duration::from_secs(30), 50);
/// The same, once something that it found has ceased to hold.
const REST_WHEN_OUTDATED: (Duration, u32) = (Duration::from_secs(2), 10);

/// What a worktree's conflicts depend on, apart from uncommitted files.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ConflictKey {
    head: Oid,
    base: Oid,
    /// The digest of the settings and attributes that merges follow.
    rules: u128,
}

impl ConflictKey {
    pub fn new(opened: &OpenedWorktree, head: Oid, base: Oid) -> Result<ConflictKey> {
        Ok(ConflictKey { head, base, rules: opened.repository.merge_rules()?.digest })
    }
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
struct RecordedConflict {
    rival: ConflictingWorktree,
    own: ConflictKey,
    rivals_head: Oid,
    /// Of the conflicting files and their attributes, in both worktrees. `None` if one was written during the forecast.
    stamp: Option<u128>,
}

fn stamp_of_both(dir: &Path, rival: &ConflictingWorktree) -> Stamp {
    let folders = rival.paths.iter().flat_map(|path| path.path().ancestors().skip(1));
    let attributes: BTreeSet<PathBuf> = folders.map(|folder| folder.join(".gitattributes")).collect();
    let paths = rival.paths.iter().map(OsText::path).chain(attributes.iter().map(PathBuf::as_path));
    Stamp::of(paths.flat_map(|path| [dir.join(path), rival.dir.path().join(path)]))
}

/// The recorded rivals that still hold, and whether a new forecast is due.
pub fn on_record(
    context: &Context,
    opened: &OpenedWorktree,
    key: ConflictKey,
) -> Result<(Vec<ConflictingWorktree>, bool)> {
    let repository = &opened.repository;
    if !repository.common_dir.join("worktrees").exists() {
        return Ok((Vec::new(), false));
    }
    let recorded: Vec<RecordedConflict> =
        context.cache.get(kinds::PROMPT_CONFLICTS, &OsText::new(&opened.dir)).unwrap_or_default();
    let (count, mut rivals) = (recorded.len(), Vec::new());
    for RecordedConflict { rival, own, rivals_head, stamp } in recorded {
        let is_there = |listed: &WorktreeRecord| {
            listed.head.commit == Some(rivals_head)
                && listed.head.branch.clone().unwrap_or_default() == rival.branch
        };
        if own == key
            && stamp == Some(stamp_of_both(&opened.dir, &rival).digest())
            && repository.worktrees()?.iter().any(is_there)
        {
            rivals.push(rival);
        }
    }
    let (least, times) = if rivals.len() < count { REST_WHEN_OUTDATED } else { REST };
    let last = context
        .cache
        .get::<(Timestamp, Duration)>(kinds::LAST_FORECAST, &OsText::new(&repository.common_dir));
    Ok((rivals, last.is_none_or(|(at, took)| at.age() > least.max(took * times))))
}

/// Forecasts the whole repository, for the prompts of all its worktrees. One that fails rests as long as any other.
pub fn record(context: &Context, located: &LocatedWorktree) {
    let start = Instant::now();
    // The prompt that asked does not wait for the other worktrees' pairs.
    let own = record_rivals(context, &located.dir, true).map(|()| context.cache.flush());
    if let Err(error) = own.and_then(|()| record_rivals(context, &located.dir, false)) {
        tracing::debug!("no forecast: {error}");
    }
    let repository = located.common_dir().map(OsText::new).unwrap_or_default();
    context.cache.put(kinds::LAST_FORECAST, &repository, &(Timestamp::now(), start.elapsed()));
}

fn record_rivals(context: &Context, dir: &Path, only_own: bool) -> Result<()> {
    let began = Moment::now();
    let (discovery, agents) = (discover::in_repository(context, dir)?, context.store.agents()?);
    let mut keys = HashMap::new();
    for opened in discovery.found.iter().filter_map(|found| found.opened()) {
        let owner = row::owner(agents.iter().filter(|agent| agent.dir.path() == opened.dir));
        let base = contain(detail::base_of(context, opened, owner, None, false))?;
        if let (Some(head), Ok(Ok(base))) = (opened.head.commit, base) {
            keys.insert(OsText::new(&opened.dir), ConflictKey::new(opened, head, base.commit)?);
        }
    }
    let forecast = match only_own {
        true => conflicts::of_worktree(context, dir, &Question::default())?,
        false => conflicts::of_repository(context, Some(dir), &Question::default())?,
    };
    let asker = dir;
    for (dir, own) in &keys {
        let mut recorded: Vec<RecordedConflict> =
            context.cache.get(kinds::PROMPT_CONFLICTS, dir).unwrap_or_default();
        // The pairs that this forecast has not looked at stay on record.
        recorded.retain(|it| only_own && dir.path() != asker && it.rival.dir.path() != asker);
        for (other, paths) in forecast.rivals(dir) {
            let Some((theirs, worktree)) = keys.get(other).zip(forecast.worktree(other)) else {
                continue;
            };
            let rival = ConflictingWorktree {
                dir: other.clone(),
                branch: worktree.branch.clone(),
                paths: paths.to_vec(),
            };
            let stamp = stamp_of_both(dir.path(), &rival).settled_by(began);
            recorded.push(RecordedConflict { rival, own: *own, rivals_head: theirs.head, stamp });
        }
        context.cache.put(kinds::PROMPT_CONFLICTS, dir, &recorded);
    }
    Ok(())
}
