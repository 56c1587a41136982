//! From the path that a caller gave to the worktree that it names.

use std::path::Path;

use super::discover;
use super::link::{Link, LocatedWorktree};
use super::paths::{canonical, worktree_around};
use crate::context::Context;
use crate::error::{Code, Result};

/// A directory with its own `.git`, or one that a listing reports.
pub fn locate(context: &Context, path: &Path) -> Result<LocatedWorktree> {
    let located = LocatedWorktree::read(&canonical(path)?)?;
    if !matches!(located.link, Link::Absent)
        || located.dir.join(".git").exists()
        || discover::lists(context, &located.dir)?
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
