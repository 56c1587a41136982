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
#[command(defer = true)]
pub enum AgentCommand {
    Sessions(sessions::SessionsArgs),
    Start(start::StartArgs),
    Attach(named::AttachArgs),
    Stop(named::StopArgs),
    Path(named::PathArgs),
    Hook(hook::HookArgs),
}

impl AgentCommand {
    pub fn run(self, open: impl FnOnce() -> Result<Context>) -> Result<Exit> {
        match self {
            AgentCommand::Sessions(sessions) => sessions.run(&open()?),
            AgentCommand::Start(start) => start.run(&open()?),
            AgentCommand::Attach(attach) => attach.run(open()?),
            AgentCommand::Stop(stop) => stop.run(&open()?),
            AgentCommand::Path(path) => path.run(&open()?),
            AgentCommand::Hook(hook) => Ok(hook.run()),
        }
    }
}
