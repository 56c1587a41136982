use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Agents;
use crate::context::Context;
use crate::error::Result;
use crate::launcher::{self, launch};
use crate::model::{AgentState, Timestamp};
use crate::ops::{Effect, Operation, Service};
use crate::trash::Trash;

/// Make archived agents live again, and start their workflows' commands in new panes.
///
/// Call this to resume work in an archived agent's worktree. The setup is not run again.
#[derive(Args, Deserialize, JsonSchema)]
pub struct RestoreAgents {
    /// The agents' ids. If one is unknown, none is restored.
    #[arg(long, value_name = "ID", required = true)]
    pub ids: Vec<String>,
}

impl Operation for RestoreAgents {
    const VERB: &str = "restore-agents";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Sets;
    const EXAMPLE: &str = "--ids 5be1c0de";
    type Response = Agents;

    fn run(self, context: &Context) -> Result<Agents> {
        let no_removal = Trash::hold_off(context)?;
        let rows = launcher::find(&context.renewed(), &self.ids)?;
        let archived: Vec<&str> =
            rows.iter().filter(|row| !row.is_live()).map(|row| row.id.as_str()).collect();
        let restored = context
            .store
            .update_agents(&archived, |row| (row.archived_at, row.changed_at) = (None, Timestamp::now()))?;
        drop(no_removal);
        // One that never finished its setup needs a retry, and one that is being set up needs nothing.
        for row in restored
            .iter()
            .filter(|row| !matches!(row.state, AgentState::FailedToCreate | AgentState::SettingUp))
        {
            launch::launch(context, row, launcher::claim(&context.renewed(), &row.id)?, |_, _| Ok(()))?;
        }
        Ok(launcher::find(&context.renewed(), &self.ids)?.into())
    }
}
