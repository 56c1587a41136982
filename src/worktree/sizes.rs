//! Keeps the recorded sizes that a listing shows from going stale.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use crate::cache::Measurement;
use crate::context::Context;
use crate::disk::{self, Ledger, Share, Usage};
use crate::error::Result;
use crate::model::{Timestamp, Worktree};
use crate::os::{Deadline, Stat, files, parallel, platform};

const FRESH_FOR: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Normal,
    Low,
}

/// The unmeasured first, then those measured over an hour ago or before a first install, oldest first.
pub fn due<'a>(context: &Context, dirs: &[&'a Path]) -> Vec<&'a Path> {
    let is_due = |measurement: &Measurement, dir: &Path| {
        let lacks_shared_files =
            measurement.usage.as_ref().is_ok_and(|usage| context.cache.shared_files(dir, *usage).is_none());
        measurement.at.age() > FRESH_FOR || lacks_shared_files || has_gained_a_folder(dir, measurement.at)
    };
    let mut due: Vec<_> = context.cache.measurements(dirs).into_iter().zip(dirs).collect();
    due.retain(|(measurement, dir)| measurement.as_ref().is_none_or(|measurement| is_due(measurement, dir)));
    due.sort_by_key(|(measurement, dir)| (measurement.as_ref().map(|measurement| measurement.at), **dir));
    due.into_iter().map(|(_, dir)| *dir).collect()
}

/// Such as `node_modules` or `target`, which can be nearly all of its size.
fn has_gained_a_folder(dir: &Path, since: Timestamp) -> bool {
    let is_new = |entry: std::fs::DirEntry| {
        let born = entry.metadata().ok().filter(|it| it.is_dir()).and_then(|it| it.created().ok());
        born.is_some_and(|born| Timestamp::from(born) > since)
    };
    files::modified_at(dir) > Some(since) && dir.read_dir().into_iter().flatten().flatten().any(is_new)
}

/// The recorded sizes of several worktrees, with a file that they share counted once.
pub struct Together {
    pub usage: Usage,
    /// Otherwise some were not measured, and `usage` is that of the others.
    pub is_whole: bool,
}

pub fn together(context: &Context, worktrees: &[&Worktree]) -> Together {
    let dirs: HashSet<&Path> = worktrees.iter().map(|worktree| worktree.dir.path()).collect();
    let (mut ledger, mut reclaimable_bytes, mut is_whole) = (Ledger::default(), 0, true);
    // A worktree inside another, as under `.claude/worktrees`, is already part of that one's size.
    for worktree in worktrees
        .iter()
        .filter(|inner| !inner.dir.path().ancestors().skip(1).any(|above| dirs.contains(above)))
    {
        let share = || {
            let usage =
                Usage { size_bytes: worktree.size_bytes?, reclaimable_bytes: worktree.reclaimable_bytes? };
            let shared = context.cache.shared_files(worktree.dir.path(), usage)?;
            Some(Share {
                device: Stat::of(worktree.dir.path()).ok()?.device,
                own_bytes: usage.reclaimable_bytes,
                shared,
            })
        };
        match share() {
            Some(share) => reclaimable_bytes += ledger.add(&share),
            None => is_whole = false,
        }
    }
    Together { usage: Usage { size_bytes: ledger.total_bytes, reclaimable_bytes }, is_whole }
}

pub fn measure(
    context: &Context,
    dir: &Path,
    deadline: &Deadline,
    priority: Priority,
) -> Result<Measurement> {
    // Only the walk's own thread is slowed: this one goes on to take a lock that others wait for.
    let walk = || {
        if priority == Priority::Low {
            platform::lower_thread_priority();
        }
        disk::walk(dir, deadline)
    };
    let walk = parallel::both(|| (), walk).1?;
    walk.usage.iter().for_each(|usage| context.cache.record_shared_files(dir, *usage, &walk.shared));
    let measurement = context.cache.record_walk(dir, walk.usage);
    context.cache.flush();
    Ok(measurement)
}
