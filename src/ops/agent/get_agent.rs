use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::OneAgent;
use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::ops::{Effect, Operation, Service};

/// Read one agent, with its state as its session's records or its pane show it now.
///
/// Call this to learn whether an agent is working, idle, or waiting for a person.
#[derive(Args, Deserialize, JsonSchema)]
pub struct GetAgent {
    /// The agent's id.
    #[arg(long)]
    pub id: String,
}

impl Operation for GetAgent {
    const VERB: &str = "get-agent";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--id 5be1c0de | jq -r .agent.state";
    type Response = OneAgent;

    fn run(self, context: &Context) -> Result<OneAgent> {
        Ok(launcher::find_one(context, &self.id)?.into())
    }
}
