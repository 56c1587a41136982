//! Which worktrees' work changes a file, or anything in a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::work::{Measured, Question};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::model::{ListingRow, Oid, OsText};
use crate::os::{files, parallel};
use crate::worktree::{self, OpenedWorktree, discover};

const CHANGED: &str = "changed-paths/1";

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
    let (uncommitted, _) = question.uncommitted(context, opened)?;
    if uncommitted.modified.iter().chain(&uncommitted.untracked).any(is_within) {
        return Ok(true);
    }
    let base = question.base_for(context, opened, &context.store.agents()?)?;
    let measured = Measured::new(context, opened, base)?;
    if measured.landed.landed {
        return Ok(false);
    }
    let work = measured.into_work_alone(context, uncommitted)?;
    Ok(changed_paths(context, opened, work.lineage.fork()?, work.head)?.iter().any(is_within))
}

fn changed_paths(context: &Context, opened: &OpenedWorktree, fork: Oid, head: Oid) -> Result<Vec<OsText>> {
    if let Some(known) = context.cache.get(CHANGED, &(fork, head)) {
        return Ok(known);
    }
    let changes = opened.repository.git.tree_changes(&[(fork, head)])?.concat();
    let paths = changes.into_iter().map(|change| change.path).collect();
    context.cache.put(CHANGED, &(fork, head), &paths);
    Ok(paths)
}
