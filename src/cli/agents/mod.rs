//! The commands about coding agents and their sessions.

mod hook;
mod named;
mod sessions;
mod start;

use clap::Subcommand;

use super::output::Exit;
use crate::context::Context;
use crate::error::Result;

#[derive(Subcommand)]
pub enum Command {
    Sessions(sessions::Sessions),
    Start(start::Start),
    Attach(named::Attach),
    Stop(named::Stop),
    Path(named::PathOf),
    Hook(hook::Hook),
}

impl Command {
    pub fn run(self, open: impl FnOnce() -> Result<Context>) -> Result<Exit> {
        match self {
            Command::Sessions(sessions) => sessions.run(&open()?),
            Command::Start(start) => start.run(&open()?),
            Command::Attach(attach) => attach.run(open()?),
            Command::Stop(stop) => stop.run(&open()?),
            Command::Path(path) => path.run(&open()?),
            Command::Hook(hook) => Ok(hook.run()),
        }
    }
}
