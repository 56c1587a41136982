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

pub use list::List;
pub use overview::{Overview, attendees};
pub use show::page as show_page;

use super::output::Exit;
use crate::context::Context;
use crate::error::Result;

#[derive(Subcommand)]
pub enum Command {
    #[command(visible_alias = "ls")]
    List(list::List),
    Branches(branches::Branches),
    Show(show::Show),
    Check(check::Check),
}

impl Command {
    /// A script must be able to tell the "no" of `check` from "could not look".
    pub fn exit_on_error(&self) -> Exit {
        if matches!(self, Command::Check(_)) { Exit::CannotTell } else { Exit::Failure }
    }

    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Command::List(list) => list.run(context),
            Command::Branches(branches) => branches.run(context),
            Command::Show(show) => show.run(context),
            Command::Check(check) => check.run(context),
        }
    }
}
