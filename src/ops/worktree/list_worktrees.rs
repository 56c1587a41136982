use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use clap::{Args, ValueHint};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent;
use crate::context::Context;
use crate::error::Result;
pub use crate::model::ListingRow;
use crate::model::OsText;
use crate::ops::{Effect, Operation, Service};
use crate::presence::{Census, Occasion};
use crate::verdict::{self, Against};
use crate::worktree::discover;

/// List worktrees with their branches, agents and last recorded sizes.
///
/// Call this first, to see which worktrees exist, orphaned directories among them. It walks no disk.
/// With detail, each row also says what is uncommitted, what has landed and whether it is finished.
#[derive(Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListWorktrees {
    /// Any directory of one repository. Left out: every known repository, and the roots.
    #[arg(long, value_hint = ValueHint::DirPath)]
    pub repo: Option<OsText>,
    /// Add to each row the fields of get-worktree that need no walk.
    #[arg(long)]
    pub detail: bool,
    /// With detail, measure against this branch or revision, in place of the usual base.
    #[arg(long)]
    pub base: Option<OsText>,
    /// With detail, fetch each base from its remote first.
    #[arg(long)]
    pub fetch: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// Sorted by dir.
    pub worktrees: Vec<ListingRow>,
    /// The roots that were searched.
    pub dirs: Vec<OsText>,
    /// The roots, folders and repositories that could not be read.
    pub unreadable_dirs: Vec<OsText>,
    /// The worktrees that git still lists, but whose directories were deleted or moved by hand.
    pub deleted_dirs: Vec<OsText>,
}

impl Operation for ListWorktrees {
    const VERB: &str = "list-worktrees";
    const SERVICE: Service = Service::Worktree;
    const EFFECT: Effect = Effect::Reads;
    const EXAMPLE: &str = "--detail | jq -r '.worktrees[] | select(.detail.finished) | .dir'";
    type Response = Listing;

    fn run(self, context: &Context) -> Result<Listing> {
        let repo = self.repo.as_ref().filter(|repo| !repo.is_empty());
        let discovery = discover::within(context, repo.map(OsText::path))?;
        let dirs: HashSet<&Path> = discovery.found.iter().map(|found| found.located.dir.as_path()).collect();
        let agents = agent::observe(context, |agent| dirs.contains(agent.dir.path()))?;
        let census = Census::take(context, Occasion::Reading);
        let against = Against { base: self.base.as_ref(), fetch: self.fetch, among_many: repo.is_none() };
        let names = |dirs: &BTreeSet<_>| dirs.iter().map(OsText::new).collect();
        Ok(Listing {
            worktrees: verdict::rows(
                context,
                &discovery.found,
                &agents,
                &census,
                self.detail.then_some(against),
            )?,
            dirs: names(&discovery.searched),
            unreadable_dirs: names(&discovery.unreadable),
            deleted_dirs: discovery.deleted.iter().map(|listed| OsText::new(&listed.path)).collect(),
        })
    }
}
