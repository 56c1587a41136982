use std::path::Path;
use std::sync::Arc;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::Result;
use crate::model::{Branch, DiskPath, RefName};
use crate::ops::{Effect, Operation, Service};
use crate::report::{self, ReportOptions};
use crate::worktree::Repository;

/// List a repository's local branches, with what has landed of each.
///
/// Call this to learn which branches are finished, whether or not they have a worktree. Squash merges
/// and rebases count as landed.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListBranches {
    /// Any directory of the repository. Left out: the current one.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<DiskPath>,
    /// Measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<RefName>,
    /// Fetch the base and the pull requests first.
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Branches {
    /// Sorted by name.
    pub branches: Vec<Branch>,
}

impl Operation for ListBranches {
    const VERB: &str = "list-branches";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--repo . | jq -r '.branches[] | select(.finished) | .name'";
    type Response = Branches;

    fn run(self, context: &Context) -> Result<Branches> {
        let path = self.repo.as_ref().filter(|repo| !repo.is_empty()).map_or(Path::new("."), DiskPath::path);
        let repository = Arc::new(Repository::around(context, path)?);
        repository.remember(context)?;
        let options = ReportOptions::against(self.base.as_ref(), self.fetch);
        Ok(Branches { branches: report::branches(context, &repository, &options, None)? })
    }
}
