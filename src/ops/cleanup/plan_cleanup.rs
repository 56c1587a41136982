use std::ops::ControlFlow;
use std::time::Duration;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::cleanup::{Before, CleanOptions, Cleaned, Finished, Plan};
use crate::context::Context;
use crate::error::Result;
use crate::model::text::parse_size;
use crate::model::{DiskPath, Over, RawText, RefName, Span, Staying, Step};
use crate::ops::{Effect, Operation, Service};
use crate::verdict::DEFAULT_IDLE;

const DEFAULT_STALE: Duration = Duration::from_secs(7 * 86_400);

/// Plan a clean-up of finished worktrees, landed branches and unused build output.
///
/// Call this to learn what can go, what that frees, and why all else stays. It changes nothing;
/// apply_cleanup takes the same request.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PlanCleanup {
    /// Any directory of one repository. Left out: every known repository.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
    /// How long a finished worktree or branch must have been left alone. Left out: 1d.
    #[arg(long, value_name = "TIME")]
    pub idle: Option<Span>,
    /// How long a worktree that stays must have been unused for its build output to go. Left out: 7d.
    #[arg(long, value_name = "TIME")]
    pub stale: Option<Span>,
    /// Go on to newer build output, least recently used first, until this many bytes are freed.
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub free: Option<i64>,
    /// Also take work that is over in these ways, although it did not land.
    #[arg(long, value_name = "KINDS", value_delimiter = ',', ignore_case = true)]
    pub also: Vec<Over>,
    /// Measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch each base and the pull requests first.
    #[arg(long)]
    pub fetch: bool,
}

#[skip_serializing_none]
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CleanupPlan {
    pub steps: Vec<Step>,
    pub staying: Vec<Staying>,
    /// What all the steps free together.
    pub frees_bytes: i64,
    /// What they put in the trash, which comes back when that is emptied.
    pub trash_bytes: i64,
    /// Whether the file system may share blocks between copies, so that less may come back.
    pub up_to: bool,
    /// With fetch, why the pull requests could not be brought up to date.
    pub forge_error: Option<String>,
}

impl From<Cleaned> for CleanupPlan {
    fn from(cleaned: Cleaned) -> CleanupPlan {
        CleanupPlan {
            frees_bytes: cleaned.frees_bytes(),
            trash_bytes: cleaned.trash_bytes(),
            steps: cleaned.steps,
            staying: cleaned.staying,
            up_to: cleaned.up_to,
            forge_error: cleaned.forge_errors.into_iter().next(),
        }
    }
}

impl PlanCleanup {
    /// With targets in `only`, for those alone.
    pub fn plan(&self, context: &Context, only: &[RawText]) -> Result<Plan> {
        let options = CleanOptions {
            repo: self.repo.as_ref().filter(|repo| !repo.is_empty()).map(DiskPath::path),
            finished: Finished {
                idle: self.idle.map_or(DEFAULT_IDLE, |span| span.0),
                base: self.base.clone(),
                also: self.also.clone(),
            },
            fetch: self.fetch,
            stale: self.stale.map_or(DEFAULT_STALE, |span| span.0),
            free: self.free,
            only,
        };
        Plan::clean(context, &options)
    }

    /// Makes the plan, and previews or applies it.
    pub fn clean(
        &self,
        context: &Context,
        only: &[RawText],
        dry_run: bool,
        before: Before,
    ) -> Result<Cleaned> {
        let context = &context.for_a_change_unless(dry_run);
        let plan = self.plan(context, only)?;
        Ok(Cleaned::new(&plan, plan.preview_or_apply(context, dry_run, before)?))
    }
}

impl Operation for PlanCleanup {
    const VERB: &str = "plan-cleanup";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--repo . | jq .freesBytes";
    type Response = CleanupPlan;

    fn run(self, context: &Context) -> Result<CleanupPlan> {
        self.clean(context, &[], true, &|_, _| ControlFlow::Continue(())).map(CleanupPlan::from)
    }
}
