//! The commands for people. Each calls the operations and draws the result.

mod check;
mod list;
mod overview;
mod prune;
mod receipts;
mod remove;
mod restore;
mod sessions;
mod show;
mod trash;
mod verdict;

use std::path::Path;

use clap::{Args, Subcommand, ValueHint};

use super::output::{self, Exit};
use crate::context::Context;
use crate::error::Result;
use crate::model::OsText;
use crate::ops::Operation;
use crate::ops::worktree::{GetWorktree, WorktreeAnswer};
use crate::os::Deadline;
use crate::worktree::{self, Repository};

/// Why nothing is known of an orphan, whose answer gives no cause.
const NO_RECORD: &str = "git has no record of this directory";

#[derive(Subcommand)]
pub enum Command {
    List(list::List),
    Show(show::Show),
    Check(check::Check),
    Remove(remove::Remove),
    Prune(prune::Prune),
    Restore(restore::Restore),
    Trash(trash::Trash),
    Sessions(sessions::Sessions),
}

impl Default for Command {
    fn default() -> Command {
        Command::List(list::List::default())
    }
}

impl Command {
    pub fn run(self, deadline: Deadline) -> Result<Exit> {
        let is_check = matches!(self, Command::Check(_));
        let outcome = Context::open(deadline).and_then(|context| match self {
            Command::List(list) => list.run(&context),
            Command::Show(show) => show.run(&context),
            Command::Check(check) => check.run(&context),
            Command::Remove(remove) => remove.run(&context),
            Command::Prune(prune) => prune.run(&context),
            Command::Restore(restore) => restore.run(&context),
            Command::Trash(trash) => trash.run(&context),
            Command::Sessions(sessions) => sessions.run(&context),
        });
        match outcome {
            // A script must be able to tell "no" from "could not look".
            Err(error) if is_check => {
                output::report(&error);
                Ok(Exit::CannotTell)
            }
            other => other,
        }
    }
}

#[derive(Default, Args)]
struct Against {
    /// Measure against this branch or revision
    #[arg(long)]
    base: Option<OsText>,
    /// Fetch the base from origin first
    #[arg(long)]
    fetch: bool,
}

#[derive(Args)]
struct OneWorktree {
    /// The worktree, or any folder in it [default: the current one]
    #[arg(value_hint = ValueHint::DirPath)]
    dir: Option<OsText>,
    #[command(flatten)]
    against: Against,
}

impl OneWorktree {
    fn read(self, context: &Context) -> Result<WorktreeAnswer> {
        let given = worktree::canonical(self.dir.as_ref().map_or(Path::new("."), OsText::path))?;
        // An orphan with no `.git` can lie inside another worktree, and is itself what was meant.
        let dir = match worktree::worktree_around(&given) {
            Some(around) if around != given && worktree::locate(context, &given).is_err() => around,
            _ => &given,
        };
        GetWorktree { dir: OsText::new(dir), fetch: self.against.fetch, base: self.against.base }
            .call(context)
    }
}

/// The `repo` of a listing that is to cover the current repository, if there is one.
fn current_repository(context: &Context) -> Option<OsText> {
    Repository::around(context, Path::new(".")).is_ok().then(|| OsText::new("."))
}
