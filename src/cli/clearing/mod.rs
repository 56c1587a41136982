//! The commands that clear things away, and those that bring them back.

mod clean;
mod clean_page;
mod drop;
mod prune;
mod receipts;
mod remove;
mod restore;
mod trash;
mod undo;

use std::collections::HashMap;
use std::ops::ControlFlow;

use clap::Subcommand;

pub use self::clean_page::{draw as clean_page, drop_in_full, plan_in_full};
pub use self::undo::page_with_refusals as undo_page;
use super::arguments::current_repository;
use super::draw::{Progress, format};
use super::output::Exit;
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{Action, DiskPath, RawText, Worktree};
use crate::os::signals::{self, DeferredInterrupts};
use crate::worktree;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ClearingCommand {
    Clean(clean::CleanArgs),
    Drop(drop::DropArgs),
    Undo(undo::UndoArgs),
    #[command(visible_alias = "rm")]
    Remove(remove::RemoveArgs),
    Prune(prune::PruneArgs),
    Restore(restore::RestoreArgs),
    Trash(trash::TrashArgs),
}

impl ClearingCommand {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            ClearingCommand::Clean(clean) => clean.run(context),
            ClearingCommand::Drop(drop) => drop.run(context),
            ClearingCommand::Undo(undo) => undo.run(context),
            ClearingCommand::Remove(remove) => remove.run(context),
            ClearingCommand::Prune(prune) => prune.run(context),
            ClearingCommand::Restore(restore) => restore.run(context),
            ClearingCommand::Trash(trash) => trash.run(context),
        }
    }
}

/// The current repository, or with `all` none, which is every known one.
fn scope(context: &Context, all: bool) -> Result<Option<DiskPath>> {
    let no_repository =
        || Code::NotFound.with("this is not in a git repository; --all covers every known one");
    (!all).then(|| current_repository(context).ok_or_else(no_repository)).transpose()
}

/// What `list` calls each of these directories.
fn names_of(worktrees: &[Worktree]) -> HashMap<DiskPath, String> {
    worktrees
        .iter()
        .map(|worktree| worktree.dir.clone())
        .zip(worktree::labels(&Vec::from_iter(worktrees)))
        .collect()
}

/// What a step of a clean-up is doing to its target.
pub fn doing(action: Action) -> &'static str {
    match action {
        Action::RemoveWorktree => "removing",
        Action::DropRegistration => "dropping the record of",
        Action::DeleteBranch => "deleting the branch",
        Action::DeleteBuildOutput => "deleting the build output of",
    }
}

/// Shows the step that is being taken, and lets Ctrl-C stop the work before the next.
struct StepProgress {
    progress: Progress,
    interrupts: Option<DeferredInterrupts>,
}

impl StepProgress {
    fn start(acting: bool) -> StepProgress {
        StepProgress {
            progress: Progress::start("asking git"),
            interrupts: acting.then(signals::defer_interrupts),
        }
    }

    fn interrupted(&self) -> bool {
        self.interrupts.as_ref().is_some_and(DeferredInterrupts::interrupted)
    }

    fn before(&self, action: Action, target: &RawText) -> ControlFlow<()> {
        let doing = if self.interrupts.is_some() { doing(action) } else { "looking at" };
        self.progress.say(&format!("{doing} {}", format::path(target)));
        if self.interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
