//! Whether a worktree's work changes a file, or anything in a folder.

use std::path::Path;

use super::work::{Measured, Question};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{Oid, OsText};
use crate::worktree::OpenedWorktree;

const CHANGED: &str = "changed-paths/1";

/// `path` is from the top of the worktree, and the empty path is all of it. Work that has landed does not
/// count. The inner error says why it is unknown.
pub fn touches(
    context: &Context,
    opened: &OpenedWorktree,
    question: &Question,
    path: &Path,
) -> Result<Result<bool, String>> {
    let is_within = |changed: &OsText| changed.path().starts_with(path);
    let judge = || {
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
    };
    Ok(contain(judge())?.map_err(|error| error.message))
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
