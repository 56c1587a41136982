//! The git half of an answer: all that needs no walk of the disk.

use std::collections::BTreeSet;

use super::base::{self, Base, Unmeasurable, Wish};
use super::compare::{Comparison, compare};
use super::sequence::Sequence;
use super::{Link, LocatedWorktree, OpenedWorktree};
use crate::context::Context;
use crate::error::Result;
use crate::git::Status;
use crate::model::{Detail, OsText, Standing, Uncommitted};
use crate::store::AgentRow;

/// A worktree against its base, or why it cannot be measured.
pub type Position = Result<(Base, Comparison), Unmeasurable>;

pub fn base_of(
    context: &Context,
    opened: &OpenedWorktree,
    agent: Option<&AgentRow>,
    requested: Option<&OsText>,
    fetch: bool,
) -> Result<Result<Base, Unmeasurable>> {
    let wish = Wish {
        requested: requested.filter(|name| !name.is_empty()),
        agents: agent.map(|agent| &agent.base),
        fetch,
    };
    let own_settings = opened.registration.git_dir.join("config.worktree").exists();
    base::resolve(context, &opened.repository, own_settings.then_some(&opened.git), wish)
}

pub fn position(
    context: &Context,
    opened: &OpenedWorktree,
    base: Result<Base, Unmeasurable>,
) -> Result<Position> {
    let (head, base) = match (opened.head.commit, base) {
        _ if opened.bare => return Ok(Err("this is a bare repository, with no branch checked out".into())),
        (None, _) => {
            return Ok(Err("HEAD names a branch that has no commits, or that has been deleted".into()));
        }
        (_, Err(reason)) => return Ok(Err(reason)),
        (Some(head), Ok(base)) => (head, base),
    };
    Ok(compare(context, &opened.repository, head, base.commit)?.map(|comparison| (base, comparison)))
}

/// The branch that `keepsBranch` is about: the agent's, whatever HEAD names now.
pub fn judged_branch<'a>(opened: &'a OpenedWorktree, agent: Option<&'a AgentRow>) -> Option<&'a OsText> {
    agent.map_or(opened.head.branch.as_ref(), |agent| Some(&agent.branch)).filter(|branch| !branch.is_empty())
}

/// `sole_holders` is the repository's answer for at least this worktree's judged branch.
pub fn assemble(
    opened: &OpenedWorktree,
    agent: Option<&AgentRow>,
    status: Option<Status>,
    position: Position,
    sole_holders: &BTreeSet<OsText>,
) -> Result<Detail> {
    let conflicted = status.as_ref().is_some_and(|status| status.conflicted);
    let mut detail = Detail::default();
    match status {
        Some(Status { incomplete: Some(gap), .. }) => detail.status_error = Some(gap),
        Some(Status { modified, untracked, .. }) => {
            detail.uncommitted = Some(Uncommitted { modified, untracked })
        }
        None => {}
    }
    let (base, comparison) = match position {
        Ok(measured) => measured,
        Err(reason) => return Ok(Detail { base_error: Some(reason), ..detail }),
    };
    let adopted = agent.is_some_and(|agent| agent.adopted);
    let standing = Standing {
        ahead: comparison.ahead,
        behind: comparison.behind,
        landed: comparison.landed().ok(),
        landed_error: comparison.landed().err(),
        sequence_in_progress: Sequence::in_progress(&opened.git, &opened.registration.git_dir, conflicted)?
            .is_some_and(|found| found != Sequence::Bisect),
        keeps_branch: judged_branch(opened, agent)
            .is_some_and(|branch| adopted || sole_holders.contains(branch)),
        commits: comparison.commits(),
    };
    Ok(Detail {
        base_ref: base.reference,
        base_error: Some(String::new()),
        standing: Some(standing),
        ..detail
    })
}

/// For a directory that git cannot be asked about.
pub fn without_git(located: &LocatedWorktree) -> Detail {
    let base_error = match &located.link {
        Link::Borrowed { owner, .. } => {
            Some(format!("this is a copy; git's answers here are about {}", owner.display()))
        }
        _ => None,
    };
    Detail { base_error, ..Detail::default() }
}
