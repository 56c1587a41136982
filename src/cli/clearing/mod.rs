//! The commands that clear things away, and those that bring them back.

mod prune;
mod receipts;
mod remove;
mod restore;
mod trash;

use clap::Subcommand;

use super::output::Exit;
use crate::context::Context;
use crate::error::Result;

#[derive(Subcommand)]
pub enum Command {
    Remove(remove::Remove),
    Prune(prune::Prune),
    Restore(restore::Restore),
    Trash(trash::Trash),
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Exit> {
        match self {
            Command::Remove(remove) => remove.run(context),
            Command::Prune(prune) => prune.run(context),
            Command::Restore(restore) => restore.run(context),
            Command::Trash(trash) => trash.run(context),
        }
    }
}
