use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::conflicts::Forecast;
use crate::context::Context;
use crate::error::Result;
use crate::model::{DiskPath, RefName};
use crate::ops::{Effect, Operation, Service};
use crate::report::{Report, ReportOptions};

/// Find the worktrees that will conflict, with the base or with each other, and an order to land them in.
///
/// Call this before merging the work of several worktrees, or before starting on files that others may
/// be changing. Uncommitted and untracked files count. Git's own merge decides, away from the
/// repository. Work that merges cleanly can still fail to build.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ForecastConflicts {
    /// Any directory of one repository. Left out: every known repository, each by itself.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
    /// Merge into this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch the base and the pull requests first.
    #[arg(long)]
    pub fetch: bool,
}

impl Operation for ForecastConflicts {
    const VERB: &str = "forecast-conflicts";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--repo . | jq -r '.order[]'";
    type Response = Forecast;

    fn run(self, context: &Context) -> Result<Forecast> {
        let repo = self.repo.as_ref().filter(|repo| !repo.is_empty());
        let options = ReportOptions::against(self.base.as_ref(), self.fetch);
        Report::of_all(context, repo.map(DiskPath::path), options)?.forecast(None)
    }
}
