use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Agents;
use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::ops::{Effect, Operation, Service};

/// List the live agents, oldest first, each with its state as it is now.
///
/// Call this to find an agent's id, or the agents that are idle or waiting for a person.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListAgents {
    /// List the archived agents instead.
    #[arg(long)]
    pub archived: bool,
}

impl Operation for ListAgents {
    const VERB: &str = "list-agents";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = r#"| jq '.agents[] | select(.state == "AGENT_STATE_WAITING")'"#;
    type Response = Agents;

    fn run(self, context: &Context) -> Result<Agents> {
        Ok(launcher::observe(context, |row| row.is_live() != self.archived)?.into())
    }
}
