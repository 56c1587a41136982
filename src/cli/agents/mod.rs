//! The commands about coding agents and their sessions.

mod sessions;

use clap::Subcommand;

use super::output::Exit;
use crate::context::Context;
use crate::error::Result;

#[derive(Subcommand)]
pub enum Command {
    Sessions(sessions::Sessions),
}

impl Command {
    pub fn run(self, open: impl FnOnce() -> Result<Context>) -> Result<Exit> {
        match self {
            Command::Sessions(sessions) => sessions.run(&open()?),
        }
    }
}
