use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::StartedAgent;
use super::prepare::Preparation;
use crate::context::Context;
use crate::create::Notes;
use crate::error::{Code, Result};
use crate::launcher::{self, launch};
use crate::model::AgentState;
use crate::ops::{Effect, Operation, Service};

/// Run an agent's setup and command again.
///
/// Call this for an agent in AGENT_STATE_FAILED_TO_CREATE, or one whose error says that its pane is
/// gone. An agent that is running is refused.
#[derive(Args, Deserialize, JsonSchema)]
pub struct RetryAgent {
    /// The agent's id.
    #[arg(long)]
    pub id: String,
    /// Another workflow of config.toml, which the agent keeps from now on.
    #[arg(long)]
    pub workflow: Option<String>,
    /// Copy no dependencies.
    #[arg(long)]
    #[serde(default)]
    pub bare: bool,
}

impl Operation for RetryAgent {
    const VERB: &str = "retry-agent";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--id 5be1c0de";
    type Response = StartedAgent;

    fn run(self, context: &Context) -> Result<StartedAgent> {
        let id = launcher::find_one(context, &self.id)?.id;
        let claim = launcher::claim(context, &id)?;
        // Read again: another retry may have ended while this one waited.
        let mut row = launcher::find_one(context, &id)?;
        if !row.is_live() {
            return Err(Code::FailedPrecondition
                .with(format!("the agent {id} is archived; restore-agents brings it back")));
        }
        if row.error.is_empty() && row.state != AgentState::SettingUp {
            return Err(Code::FailedPrecondition
                .with(format!("the agent {id} has not failed, so there is nothing to retry")));
        }
        launcher::refuse_if_out_of_reach(context, &row)?;
        if let Some(workflow) = self.workflow.filter(|name| !name.trim().is_empty()) {
            context.config.workflow(&workflow)?;
            context.store.update_agents(&[&id], |row| row.workflow.clone_from(&workflow))?;
            row.workflow = workflow;
        }
        let (notes, preparation) =
            (Notes::new(context), Preparation { start: None, bare: self.bare, again: true });
        launch::launch(context, &row, claim, |context, row| preparation.run(context, row, &notes))?;
        let agent = launcher::view(launcher::find_one(&context.renewed(), &id)?);
        Ok(StartedAgent { agent, notes: notes.into_vec() })
    }
}
