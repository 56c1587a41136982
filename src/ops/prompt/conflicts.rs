//! Caches the forecast's findings beside what they rest on, so that a prompt can tell with a few `lstat`s
//! whether they still hold.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::cache::{Moment, Stamp, kinds};
use crate::context::Context;
use crate::error::Result;
use crate::git::WorktreeRecord;
use crate::model::{ConflictingWorktree, DiskPath, Oid, Timestamp};
use crate::report::{Report, ReportOptions};
use crate::worktree::{LocatedWorktree, OpenedWorktree};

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

#[derive(Serialize, Deserialize)]
struct RecordedConflict {
    rival: ConflictingWorktree,
    own: ConflictKey,
    rivals_head: Oid,
    /// Of the conflicting files and their attributes, in both worktrees. `None` if one was written during the forecast.
    stamp: Option<u128>,
}

fn stamp_of_both(dir: &Path, rival: &ConflictingWorktree) -> Stamp {
    let paths = Vec::from_iter(rival.paths.iter().map(|path| path.on_disk("")));
    let folders = paths.iter().flat_map(|path| path.ancestors().skip(1));
    let attributes: BTreeSet<PathBuf> = folders.map(|folder| folder.join(".gitattributes")).collect();
    Stamp::of(paths.iter().chain(&attributes).flat_map(|path| [dir.join(path), rival.dir.path().join(path)]))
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
        context.cache.get(kinds::PROMPT_CONFLICTS, &DiskPath::new(&opened.dir)).unwrap_or_default();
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
        .get::<(Timestamp, Duration)>(kinds::LAST_FORECAST, &DiskPath::new(&repository.common_dir));
    Ok((rivals, last.is_none_or(|(at, took)| at.age() > least.max(took * times))))
}

/// Forecasts the whole repository, for the prompts of all its worktrees. One that fails rests as long as any other.
pub fn record(context: &Context, located: &LocatedWorktree) {
    let (start, began) = (Instant::now(), Moment::now());
    let recorded = Report::of_all(context, Some(&located.dir), ReportOptions::default()).and_then(|report| {
        // The prompt that asked does not wait for the other worktrees' pairs.
        record_from(&report, Some(&located.dir), began)?;
        context.cache.flush();
        record_from(&report, None, began)
    });
    if let Err(error) = recorded {
        tracing::debug!("no forecast: {error}");
    }
    let repository = located.common_dir().map(DiskPath::new).unwrap_or_default();
    context.cache.put(kinds::LAST_FORECAST, &repository, &(Timestamp::now(), start.elapsed()));
}

fn record_from(report: &Report, only: Option<&Path>, began: Moment) -> Result<()> {
    let mut keys = HashMap::new();
    for worktree in &report.worktrees {
        if let (Ok(Some(opened)), Some((head, base))) = (worktree.opened(), worktree.head_and_base()) {
            keys.insert(DiskPath::new(worktree.dir()), ConflictKey::new(opened, head, base)?);
        }
    }
    for (dir, conflicts) in report.conflicts(only) {
        let record = |rival: ConflictingWorktree| {
            let stamp = stamp_of_both(dir.path(), &rival).settled_by(began);
            Some(RecordedConflict {
                own: *keys.get(&dir)?,
                rivals_head: keys.get(&rival.dir)?.head,
                rival,
                stamp,
            })
        };
        let recorded: Vec<RecordedConflict> =
            conflicts.with_worktrees.into_iter().filter_map(record).collect();
        report.reporter.context.cache.put(kinds::PROMPT_CONFLICTS, &dir, &recorded);
    }
    Ok(())
}
