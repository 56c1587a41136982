//! The commands that choose what to remove: `remove` by name, `prune` and `clean` by the verdict, and `undo`.

mod clean;
mod prune;
mod remove;
mod undo;

use std::collections::HashSet;
use std::path::Path;

pub use self::clean::{Cleaned, Wishes, clean};
pub use self::prune::prune;
pub use self::remove::{by_fate, unowned};
pub use self::undo::{Restored, choose_removal, items_meant, restore};
use crate::context::Context;
use crate::error::{Code, Result};
use crate::model::{Detail, ListingRow};
use crate::presence::{Census, Occasion, agents};
use crate::removal::Outcome;
use crate::verdict::{self, Against};
use crate::worktree::discover::{self, DiscoveredWorktree};

/// The worktrees of one repository or of all, each with its verdict. The caller's own shell counts as being in one.
fn survey(
    context: &Context,
    repo: Option<&Path>,
    against: Against,
) -> Result<(Vec<DiscoveredWorktree>, Vec<ListingRow>)> {
    let found = discover::within(context, repo)?.found;
    let dirs: HashSet<&Path> = found.iter().map(|found| found.located.dir.as_path()).collect();
    let mut agents = agents::followed(context, None)?;
    agents.retain(|agent| dirs.contains(agent.dir.path()));
    let (census, against) =
        (Census::take(context, Occasion::Removing), Against { among_many: repo.is_none(), ..against });
    let rows = verdict::rows(context, &found, &agents, &census, Some(against))?;
    Ok((found, rows))
}

/// A row has no detail only where git failed.
fn detail_of(row: &ListingRow) -> Outcome<&Detail> {
    row.detail
        .as_ref()
        .ok_or_else(|| Code::FailedPrecondition.with(row.worktree.error.clone().unwrap_or_default()).into())
}
