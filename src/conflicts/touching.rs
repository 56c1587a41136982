//! Which worktrees' work changes a file, or anything in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Question;
use super::lineage::Lineage;
use super::work::{uncommitted_in, unknown};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::model::{ListingRow, OsText};
use crate::os::{files, parallel};
use crate::worktree::{self, OpenedWorktree, discover};

/// Narrows the `rows` of a listing of `repo`. A worktree whose work is unknown may touch the path, so it stays.
pub fn keep_touching(
    context: &Context,
    rows: &mut Vec<ListingRow>,
    repo: Option<&Path>,
    base: Option<&OsText>,
    path: &Path,
) -> Result<()> {
    let path = from_top(path)?;
    let found = discover::within(context, repo)?.found;
    let details = rows.iter().filter_map(|row| Some((row.worktree.dir.path(), row.detail.as_ref()?)));
    let question = Question::after(base, details);
    let opened: Vec<_> = found.iter().filter_map(|found| found.opened()).collect();
    let answers = parallel::map(&opened, |opened| contain(touches(context, opened, &question, &path)));
    let mut untouched = HashSet::new();
    for (opened, touches) in opened.iter().zip(answers) {
        if matches!(touches?, Ok(false)) {
            untouched.insert(opened.dir.as_path());
        }
    }
    rows.retain(|row| !untouched.contains(row.worktree.dir.path()));
    Ok(())
}

/// As git does, this takes a path from the current folder. Outside a worktree it is from the top.
fn from_top(path: &Path) -> Result<PathBuf> {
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
        .map(Path::to_owned)
        .map_err(|_| Code::InvalidArgument.with(format!("{} is not in a worktree", path.display())))
}

/// `path` is from the top of the worktree, and the empty path is all of it. Work that has landed does not count.
fn touches(context: &Context, opened: &OpenedWorktree, question: &Question, path: &Path) -> Result<bool> {
    let is_within = |changed: &OsText| changed.path().starts_with(path);
    let (status, position) = question.read(context, opened, &context.store.agents()?)?;
    let uncommitted = uncommitted_in(&status?)?;
    if uncommitted.modified.iter().chain(&uncommitted.untracked).any(is_within) {
        return Ok(true);
    }
    let (base, comparison) = position.map_err(unknown)?;
    let (repository, landed) = (&opened.repository, comparison.landed().map_err(unknown)?);
    let Some(head) = opened.head.commit.filter(|_| !landed.landed) else { return Ok(false) };
    if let Some(changed) = comparison.changed().filter(|_| landed.landed_commits == 0) {
        return Ok(changed.iter().any(is_within));
    }
    let by_hash = Lineage::of_each(repository, &[head], base.commit)?.remove(0);
    let fork = by_hash.without_landed(repository, base.commit, &comparison)?.fork()?;
    Ok(repository.git.tree_changes(&[(fork, head)])?.concat().iter().any(|change| is_within(&change.path)))
}
