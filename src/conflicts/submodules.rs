//! Two moves of one submodule merge if one continues the other, which only its own history can say.

use std::collections::BTreeSet;
use std::path::Path;

use super::work::WorkToMerge;
use crate::error::{Result, contain};
use crate::git::Git;
use crate::git::tree_merge::Conflict;
use crate::model::RepoPath;
use crate::os::Deadline;

pub fn checked_out(dir: &Path, deadline: &Deadline) -> Option<Git> {
    dir.join(".git").exists().then(|| Git::in_checkout(dir, deadline))
}

/// The paths of the conflicts that stand. Where no checkout has the commits, git's own merge fails too.
pub fn unsettled(conflicts: &[Conflict], sides: &[&WorkToMerge]) -> Result<BTreeSet<RepoPath>> {
    let mut paths = BTreeSet::new();
    for conflict in conflicts {
        if !settles(conflict, sides)? {
            paths.insert(conflict.path.clone());
        }
    }
    Ok(paths)
}

fn settles(conflict: &Conflict, sides: &[&WorkToMerge]) -> Result<bool> {
    let Some([old, ours, theirs]) = conflict.submodule else { return Ok(false) };
    let opened = sides[0].opened;
    let checkouts = sides.iter().map(|work| work.opened.dir.clone()).chain([opened.repository.dir()?]);
    for git in checkouts.filter_map(|dir| checked_out(&conflict.path.on_disk(dir), opened.git.deadline())) {
        let in_line = |middle, last| Ok(git.descends_from(middle, old)? && git.descends_from(last, middle)?);
        let forward = || Ok(in_line(ours, theirs)? || in_line(theirs, ours)?);
        if let Ok(answer) = contain(forward())? {
            return Ok(answer);
        }
    }
    Ok(false)
}
