use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Agents;
use crate::context::Context;
use crate::error::Result;
use crate::launcher::{self, prompt, stop};
use crate::model::{AgentState, Timestamp};
use crate::ops::{Effect, Operation, Service};

/// Put agents away: close their panes, and keep their worktrees and branches.
///
/// Call this when an agent's work is done. It ends the agent's running command, its sessions in the
/// background, and what it has left running in its worktree. Only an archived agent can be deleted.
#[derive(Args, Deserialize, JsonSchema)]
pub struct ArchiveAgents {
    /// The agents' ids. If one is unknown, none is archived.
    #[arg(long, value_name = "ID", required = true)]
    pub ids: Vec<String>,
}

impl Operation for ArchiveAgents {
    const VERB: &str = "archive-agents";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Removes;
    const EXAMPLE: &str = "--ids 5be1c0de --ids 77aa01f3";
    type Response = Agents;

    fn run(self, context: &Context) -> Result<Agents> {
        let mut archived = Vec::new();
        for row in launcher::find(context, &self.ids)? {
            // The pane goes first: an archived agent's worktree may be deleted, so it must not be running.
            if row.pane.is_some() || row.state == AgentState::FailedToCreate {
                stop::close_pane(&context.renewed(), &row)?;
            }
            prompt::forget(context, &row.id);
            let mut late_pane = None;
            archived.extend(context.store.update_agents(&[&row.id], |now| {
                if now.pane.is_some() {
                    late_pane = (now.pane != row.pane).then(|| now.clone());
                    now.pane = None;
                    now.enter(AgentState::Idle, "");
                }
                now.archived_at = now.archived_at.or(Some(Timestamp::now()));
            })?);
            // A launch that was under way has ended in between.
            late_pane.map_or(Ok(()), |row| stop::close_pane(&context.renewed(), &row))?;
        }
        Ok(archived.into())
    }
}
