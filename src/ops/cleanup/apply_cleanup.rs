use std::ops::ControlFlow;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::PlanCleanup;
use crate::cleanup::Cleaned;
use crate::context::Context;
use crate::error::Result;
use crate::model::{RawText, RefusedTarget, Staying, Step};
use crate::ops::{Effect, Operation, Service};

/// Carry out a clean-up: remove finished worktrees, landed branches and unused build output.
///
/// Call plan_cleanup first to see what that is. Each step is judged again as it is taken, and no risk is
/// accepted. undo_removal brings back all but what a tool can make again.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ApplyCleanup {
    #[command(flatten)]
    #[serde(flatten)]
    pub plan: PlanCleanup,
    /// Take only the steps for these targets: directories, and branches' names.
    #[arg(long, value_name = "TARGET")]
    pub only: Vec<RawText>,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CleanupResult {
    /// What undo-removal takes.
    pub id: String,
    pub done: Vec<Step>,
    /// The steps that failed or that had ceased to be safe, and the targets of `only` that had no step.
    pub refused: Vec<RefusedTarget>,
    /// All that is still there, as a plan has it.
    pub staying: Vec<Staying>,
    pub freed_bytes: i64,
    /// What went to the trash, and comes back when that is emptied.
    pub trash_bytes: i64,
    /// Whether the file system may share blocks between copies, so that less may have come back.
    pub up_to: bool,
    /// With fetch, why the pull requests could not be brought up to date.
    pub forge_error: Option<String>,
}

impl From<Cleaned> for CleanupResult {
    fn from(cleaned: Cleaned) -> CleanupResult {
        CleanupResult {
            id: cleaned.id.clone().unwrap_or_default(),
            freed_bytes: cleaned.frees_bytes(),
            trash_bytes: cleaned.trash_bytes(),
            done: cleaned.steps,
            refused: cleaned.refused,
            staying: cleaned.staying,
            up_to: cleaned.up_to,
            forge_error: cleaned.forge_errors.into_iter().next(),
        }
    }
}

impl Operation for ApplyCleanup {
    const VERB: &str = "apply-cleanup";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Removes;
    const EXAMPLE: &str = "--repo . --only ../fix-login --only fix-login";
    const NEEDS_RECORDS: bool = false;
    type Response = CleanupResult;

    fn run(self, context: &Context) -> Result<CleanupResult> {
        self.plan
            .clean(context, &self.only, false, &|_, _| ControlFlow::Continue(()))
            .map(CleanupResult::from)
    }
}
