//! Makes an agent's worktree, over whatever an earlier attempt left.

use super::delete;
use crate::cleanup::Remover;
use crate::context::Context;
use crate::error::{Code, IoContext, Result};
use crate::model::{AcceptedRisks, Oid};
use crate::os::files;
use crate::os::lock::Lock;
use crate::store::AgentRow;
use crate::worktree::{Repository, base, discover};

pub fn add_worktree(context: &Context, row: &AgentRow, start: Option<Oid>) -> Result<()> {
    let dir = row.dir.path();
    let gone = || Code::NotFound.with(format!("its repository {} is gone", row.git_dir));
    let repository = Repository::at(context, row.git_dir.path(), None)?.ok_or_else(gone)?;
    // Two `git worktree add` at once can each die on the other's half-written registration.
    let lock = format!("repository-{:x}", xxhash_rust::xxh3::xxh3_64(row.git_dir.bytes()));
    let _alone = Lock::acquire(&context.home.lock(&lock), &context.deadline)?;

    if clear_earlier_attempt(context, row)? == Attempt::Whole {
        return Ok(());
    }
    if !row.adopted && !repository.git.has_branch(&row.branch)? {
        let start = start.map_or_else(|| commit_of_base(context, &repository, row), Ok)?;
        repository.git.create_ref(&row.branch.with_prefix("refs/heads/"), start)?;
    }
    files::create_private_dir(&context.home.worktrees())?;
    repository.git.add_worktree(dir, &row.branch)
}

#[derive(PartialEq)]
enum Attempt {
    Whole,
    Cleared,
}

/// A checkout that got to its end is kept, whatever failed after it. Half of one cannot be told from
/// somebody's edits, so it goes to the trash.
fn clear_earlier_attempt(context: &Context, row: &AgentRow) -> Result<Attempt> {
    let dir = row.dir.path();
    if let Some(registration) = discover::registration_of(row.git_dir.path(), dir) {
        if files::exists(dir)? && files::exists(&registration.git_dir.join("index"))? {
            return Ok(Attempt::Whole);
        }
        // Git locks a worktree while it checks it out, and that git was killed.
        if registration.lock_reason()?.as_deref() == Some("initializing") {
            let lock = registration.git_dir.join("locked");
            std::fs::remove_file(&lock).cannot("delete", &lock)?;
        }
    } else if !files::exists(dir)? {
        return Ok(Attempt::Cleared);
    }
    let accepted = AcceptedRisks { force: true, allow: Vec::new() };
    match delete::remove_worktree(row, &accepted, |step| step.apply(&mut Remover::for_housekeeping(context)))
    {
        Ok(_) => Ok(Attempt::Cleared),
        Err(why) => Err(Code::FailedPrecondition.with(why.reason())),
    }
}

fn commit_of_base(context: &Context, repository: &Repository, row: &AgentRow) -> Result<Oid> {
    let base_options = base::BaseOptions { agents: Some(&row.base), ..base::BaseOptions::default() };
    let base = base::resolve(context, repository, None, base_options)?;
    Ok(base.map_err(|reason| Code::FailedPrecondition.with(reason))?.commit)
}
