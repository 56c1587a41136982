//! Which worktrees' work changes a file, or anything in a folder.

use std::path::Path;

use super::ConflictInput;
use super::lineage::Lineage;
use super::work::{uncommitted_in, unknown};
use crate::error::{Code, Result};
use crate::model::RepoPath;
use crate::os::files;
use crate::worktree;

/// As git does, this takes a path from the current folder. Outside a worktree it is from the top.
pub fn from_top(path: &Path) -> Result<RepoPath> {
    if path.as_os_str().len() > worktree::MAX_PATH_BYTES {
        return Err(Code::InvalidArgument.with("the path after --touching is too long"));
    }
    let current = worktree::canonical(Path::new("."))?;
    // A tracked symlink is changed under its own name.
    let whole = match (path.is_symlink(), path.parent(), path.file_name()) {
        (true, Some(parent), Some(name)) => files::resolve(&current.join(parent)).join(name),
        _ => files::resolve(path),
    };
    let inside = whole.strip_prefix(worktree::worktree_around(&whole).unwrap_or(&current));
    inside
        .ok()
        .and_then(|inside| RepoPath::from_relative(inside).ok())
        .ok_or_else(|| Code::InvalidArgument.with(format!("{} is not in a worktree", path.display())))
}

/// `path` is from the top of the worktree, and the empty path is all of it. Work that has landed does not count.
pub fn touches(ConflictInput { opened, status, base }: ConflictInput, path: &RepoPath) -> Result<bool> {
    let is_within = |changed: &RepoPath| changed.starts_with(path);
    let uncommitted = uncommitted_in(status.map_err(unknown)?)?;
    if uncommitted.modified.iter().chain(&uncommitted.untracked).any(is_within) {
        return Ok(true);
    }
    let (_, base, comparison) = base.map_err(unknown)?;
    let (repository, landed) = (&opened.repository, comparison.landed().map_err(unknown)?);
    let Some(head) = opened.head.commit.filter(|_| !landed.landed) else { return Ok(false) };
    if let Some(changed) = comparison.changed().filter(|_| landed.landed_commits == 0) {
        return Ok(changed.iter().any(is_within));
    }
    let by_hash = Lineage::of_each(repository, &[head], base)?.remove(0);
    let fork = by_hash.without_landed(repository, base, comparison)?.fork()?;
    Ok(repository.git.tree_changes(&[(fork, head)])?.concat().iter().any(|change| is_within(&change.path)))
}
