use std::ops::ControlFlow;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cleanup::Plan;
use crate::context::Context;
use crate::error::Result;
use crate::launcher::{self, delete::DeleteAgent};
use crate::model::{AcceptedRisks, Action, DiskPath, RawText, Receipt};
use crate::ops::{Effect, Operation, Service};

/// Delete archived agents, and move their worktrees to the trash.
///
/// Call this once an archived agent's work has landed or is not wanted. A worktree with risks is
/// refused. The branch is deleted only if the agent made it and another ref holds all its commits.
/// restore_worktrees brings back the worktree and the branch, though not the agent.
#[derive(Args, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DeleteAgents {
    /// The agents' ids. If one is unknown, none is deleted.
    #[arg(long, value_name = "ID", required = true)]
    pub ids: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub accepted: AcceptedRisks,
    /// Judge the risks and answer, but delete nothing.
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Deletion {
    /// Whether nothing was done.
    pub dry_run: bool,
    /// The ids of the agents that were deleted, or in a dry run would be.
    pub deleted: Vec<String>,
    pub refused: Vec<RefusedAgent>,
    /// One for each worktree that went to the trash.
    pub trashed: Vec<Receipt>,
    /// The build output that no restore brings back.
    pub deleted_for_good: Vec<DiskPath>,
}

#[derive(Serialize, JsonSchema)]
pub struct RefusedAgent {
    pub id: String,
    /// One line for each cause.
    pub reason: String,
    /// Whether git or the disk failed.
    pub failed: bool,
}

impl Operation for DeleteAgents {
    const VERB: &str = "delete-agents";
    const SERVICE: Service = Service::Agent;
    const EFFECT: Effect = Effect::Removes;
    const EXAMPLE: &str = "--ids 5be1c0de --allow ignored-files";
    type Response = Deletion;

    fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    fn run(self, context: &Context) -> Result<Deletion> {
        let mut deletion = Deletion { dry_run: self.dry_run, ..Deletion::default() };
        let mut plan = Plan::default();
        for row in launcher::find(context, &self.ids)? {
            let (target, step) =
                (RawText::new(&row.id), DeleteAgent { id: row.id, accepted: self.accepted.clone() });
            plan.add(Action::RemoveWorktree, &DiskPath::default(), target, step);
        }
        for step in plan.preview_or_apply(context, self.dry_run, &|_, _| ControlFlow::Continue(()))?.steps {
            let id = step.name.target.to_string();
            match step.outcome {
                Ok(removed) => {
                    deletion.deleted.push(id);
                    deletion.deleted_for_good.extend(removed.paths_deleted_for_good());
                    deletion.trashed.extend(removed.receipt);
                }
                Err(why) => {
                    deletion.refused.push(RefusedAgent { id, reason: why.reason(), failed: why.failed() })
                }
            }
        }
        Ok(deletion)
    }
}
