//! The commands that show what is there.

mod branches;
mod cells;
mod check;
mod footer;
mod list;
mod notes;
mod overview;
mod show;

use clap::Subcommand;

pub use list::ListArgs;
pub use overview::{Overview, attendees};
pub use show::page as show_page;

use super::output::Exit;
use crate::context::Context;
use crate::error::Result;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum ReadingCommand {
    #[command(visible_alias = "ls")]
    List(list::ListArgs),
    Branches(branches::BranchesArgs),
    Show(show::ShowArgs),
    Check(check::CheckArgs),
}

impl ReadingCommand {
    /// A script must be able to tell the "no" of `check` from "could not look".
    pub fn exit_on_error(&self) -> Exit {
        if matches!(self, ReadingCommand::Check(_)) { Exit::CannotTell } else { Exit::Failure }
    }

    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            ReadingCommand::List(list) => list.run(context),
            ReadingCommand::Branches(branches) => branches.run(context),
            ReadingCommand::Show(show) => show.run(context),
            ReadingCommand::Check(check) => check.run(context),
        }
    }
}
