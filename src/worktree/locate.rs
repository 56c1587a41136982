//! From the path that a caller gave to the worktree that it names.

use std::path::{Path, PathBuf};

use super::discover;
use super::link::{Link, LocatedWorktree};
use super::paths::{canonical, worktree_around};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::os::Stat;

/// A directory with its own `.git`, or one that a listing reports.
pub fn locate(context: &Context, path: &Path) -> Result<LocatedWorktree> {
    let located = LocatedWorktree::read(&canonical(path)?)?;
    // A bind mount is the same directory under another name, and no copy.
    if let Link::Borrowed { owner, .. } = &located.link
        && let (Ok(ours), Ok(theirs)) = (Stat::of(&located.dir), Stat::of(owner))
        && ours.is_same_entry(&theirs)
    {
        return LocatedWorktree::read(owner);
    }
    if !matches!(located.link, Link::Absent)
        || located.dir.join(".git").exists()
        || discover::lists_one_of(context, &[&located.dir])?.is_some()
    {
        return Ok(located);
    }
    let dir = located.dir.display();
    Err(Code::NotFound.with(match worktree_around(&located.dir) {
        Some(worktree) => {
            format!("{dir} is not the top of a worktree; the worktree around it is {}", worktree.display())
        }
        None => format!("{dir} is not a git worktree: it has no .git"),
    }))
}

/// The worktree that `path` is, or is a folder of.
pub fn enclosing(context: &Context, path: &Path) -> Result<PathBuf> {
    let dir = canonical(path)?;
    let around = worktree_around(&dir);
    // An orphan with no `.git` can lie inside another worktree, which must not answer for it.
    let between: Vec<&Path> = dir.ancestors().take_while(|above| Some(*above) != around).collect();
    let orphan = if between.is_empty() { None } else { discover::lists_one_of(context, &between)? };
    match orphan.or(around) {
        Some(worktree) => Ok(worktree.to_owned()),
        None => Err(Code::NotFound.with(format!("{} is not a git worktree: it has no .git", dir.display()))),
    }
}
