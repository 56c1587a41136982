//! `komrad drop`. It is no operation, so neither a model nor the server can call it.

use std::collections::HashSet;
use std::path::Path;

use crate::cleanup::Plan;
use crate::context::Context;
use crate::error::Result;
use crate::launcher;
use crate::model::RawText;
use crate::ops::Operation;
use crate::ops::agent::ArchiveAgents;
use crate::store::AgentRow;
use crate::worktree::LocatedWorktree;
use crate::worktree::names::{Names, Target};

/// A name that means nothing fails it whole. `kill` ends the processes that use the worktrees.
pub fn plan_drop(context: &Context, words: &[RawText], kill: bool) -> Result<Plan> {
    let names = Names::new(context);
    let targets = words.iter().map(|word| names.to_drop(word)).collect::<Result<Vec<_>>>()?;
    let dirs: HashSet<&Path> = targets
        .iter()
        .filter_map(|target| if let Target::Worktree(dir) = target { Some(dir.as_path()) } else { None })
        .collect();
    // A launch that was interrupted is on record as under way, until somebody looks.
    launcher::observe(context, |agent| dirs.contains(agent.dir.path()) || !agent.dir.path().exists())?;
    Plan::drop(context, targets, kill, stop)
}

fn stop(context: &Context, dir: &Path, agents: &[AgentRow]) -> Result<()> {
    if !agents.is_empty() {
        ArchiveAgents { ids: agents.iter().map(|agent| agent.id.clone()).collect() }.call(context)?;
    }
    let located = LocatedWorktree::read(dir).ok().filter(|located| !located.is_primary());
    located.map_or(Ok(()), |located| launcher::stop::end_unattended(context, &located))
}
