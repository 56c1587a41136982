//! Makes a worktree and readies it for work. `new`, `start` and Claude Code's hook all come through here.
//!
//! Take `komrad new fix/cart` in a project with a `.env` and a `node_modules`:
//!
//! 1. `start` finds that the branch is new, and says if the base is stale or leaves out unpushed commits.
//! 2. `checkout` adds the worktree, and marks it as not yet ready.
//! 3. `include` copies the `.env`, because the primary checkout's `.worktreeinclude` names it.
//! 4. `needs` finds that it has no `node_modules`, and `dependencies` copies that of a worktree with the same lock
//!    file, with `corrections`. Both copies are made in `staging`, and get their names only when they are whole.
//! 5. `setup` runs the user's command, and the mark goes.

mod checkout;
mod corrections;
mod dependencies;
mod include;
mod installs;
mod needs;
mod pull_request;
mod relocate;
mod setup;
mod staging;
mod start;

use std::cell::RefCell;
use std::path::Path;

pub use self::checkout::{check_out, is_unready, lock_repository, reserve_folder, unlock_if_cut_short};
pub use self::include::IncludeList;
pub use self::pull_request::branch_of_pull_request;
pub use self::start::{Start, choose_start};
use crate::context::{Context, ProgressEvent};
use crate::error::{Code, Result};
use crate::git::Git;
use crate::model::Borrow;
use crate::os::lock::Lock;
use crate::presence;
use crate::worktree::{LocatedWorktree, Repository};

/// What the person should know about a new worktree. Each note is shown at once, and kept for the response.
pub struct Notes<'a> {
    context: &'a Context,
    kept: RefCell<Vec<String>>,
}

impl Notes<'_> {
    pub fn new(context: &Context) -> Notes<'_> {
        Notes { context, kept: RefCell::default() }
    }

    pub fn add(&self, note: String) {
        self.context.report(ProgressEvent::Note(&note));
        self.kept.borrow_mut().push(note);
    }

    pub fn into_vec(self) -> Vec<String> {
        self.kept.into_inner()
    }
}

#[derive(Clone, Copy)]
pub struct ReadyOptions<'a> {
    pub workflow: &'a str,
    pub with_dependencies: bool,
    /// The id of the agent that the worktree is for.
    pub agent: Option<&'a str>,
    /// Whether to do nothing where an earlier call has readied it.
    pub only_if_unready: bool,
}

/// Brings all that a checkout lacks, and overwrites nothing. So it can be repeated after any failure.
pub fn ready(context: &Context, dir: &Path, options: ReadyOptions, notes: &Notes) -> Result<()> {
    let context = &context.uninterruptible();
    let _alone = lock_on(context, "worktree", dir)?;
    if options.only_if_unready && !is_unready(dir)? {
        return Ok(());
    }
    let (repository, git) = (Repository::around(context, dir)?, Git::in_checkout(dir, &context.deadline));
    let include = IncludeList::of(&repository)?;
    checkout::complete(context, &git, dir, notes)?;
    let sources = installs::Sources::around(context, &repository, dir)?;
    include.copy(context, &sources, notes)?;
    if options.with_dependencies {
        dependencies::bring(context, &sources, notes)?;
        IncludeList::of_hooks(&git, dir)?.copy(context, &sources, notes)?;
    }
    include.for_output().copy(context, &sources, notes)?;
    setup::run(context, &git, dir, options, notes)?;
    let borrows = presence::borrows(context, &LocatedWorktree::read(dir)?, git.ignored_entries()?.iter());
    Borrow::sentences(&borrows).into_iter().for_each(|sentence| notes.add(sentence));
    checkout::mark_ready(dir)
}

fn unfit<T>(cause: String) -> Result<T> {
    Err(Code::FailedPrecondition.with(cause))
}

/// With no state folder to hold a lock, work goes on without one.
fn lock_on(context: &Context, kind: &str, path: &Path) -> Result<Option<Lock>> {
    let name = format!("{kind}-{:x}", xxhash_rust::xxh3::xxh3_64(path.as_os_str().as_encoded_bytes()));
    match Lock::acquire(&context.home.lock(&name), &context.uninterruptible().deadline) {
        Err(_) if !context.store.is_durable() => Ok(None),
        locked => locked.map(Some),
    }
}
