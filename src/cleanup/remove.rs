//! Removes the worktrees that a caller names.

use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::agent::delete::delete;
use crate::context::Context;
use crate::error::Result;
use crate::model::AcceptedRisks;
use crate::os::files;
use crate::presence::agents;
use crate::removal::{Outcome, Removed, Remover, Terms};
use crate::worktree::{self, LocatedWorktree, row};

/// An agent's worktree is refused.
pub fn unowned(remover: &mut Remover, dirs: &[PathBuf], accepted: &AcceptedRisks) -> Vec<(PathBuf, Outcome)> {
    remover.worktrees(&distinct(dirs), &Terms::accepting(accepted), &|_| ControlFlow::Continue(()))
}

/// An archived agent goes with its worktree.
pub fn by_fate(
    context: &Context,
    remover: &mut Remover,
    dirs: &[PathBuf],
    accepted: &AcceptedRisks,
) -> Result<Vec<(PathBuf, Outcome)>> {
    let (mut without_agent, mut with_agent) = (Vec::new(), Vec::new());
    for dir in distinct(dirs) {
        // Deleting the agent of a primary checkout removes no directory, so that is left to be refused.
        let is_linked = LocatedWorktree::read(&dir).is_ok_and(|located| !located.is_primary());
        match row::owner(&agents::in_dir(context, &dir)?).filter(|agent| is_linked && !agent.is_live()) {
            Some(agent) => with_agent.push((dir, agent.id.clone())),
            None => without_agent.push(dir),
        }
    }
    let mut outcomes = unowned(remover, &without_agent, accepted);
    for (dir, id) in with_agent {
        let outcome = delete(&context.renewed(), remover, &id, accepted);
        let outcome = outcome
            .map(|removed| removed.unwrap_or_else(|| Removed { dir: dir.clone(), ..Removed::default() }));
        outcomes.push((dir, outcome));
    }
    Ok(outcomes)
}

/// All are resolved before any goes, since the current directory may be among them.
fn distinct(dirs: &[PathBuf]) -> Vec<PathBuf> {
    let mut resolved = Vec::new();
    for dir in dirs.iter().map(|dir| worktree::canonical(dir).unwrap_or_else(|_| files::resolve(dir))) {
        resolved.extend((!resolved.contains(&dir)).then_some(dir));
    }
    resolved
}
