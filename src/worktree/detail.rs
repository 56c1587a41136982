//! A worktree's base, and its position against that.

use super::base::{self, Base, BaseOptions, Unmeasurable};
use super::compare::{Comparison, compare_branch};
use super::{OpenedWorktree, Repository, landed_as};
use crate::context::Context;
use crate::error::{Code, Error, Result, contain};
use crate::model::{Oid, RefName};
use crate::store::AgentRow;

/// A worktree against its base, or why it cannot be measured.
pub type Position = Result<(Base, Comparison), Unmeasurable>;

pub fn base_of(
    context: &Context,
    opened: &OpenedWorktree,
    agent: Option<&AgentRow>,
    requested: Option<&RefName>,
    fetch: bool,
) -> Result<Result<Base, Unmeasurable>> {
    let base_options = BaseOptions { requested, agents: agent.map(|agent| &agent.base), fetch };
    let (repository, settings) = (&opened.repository, opened.settings()?);
    match opened.head.commit {
        Some(tip) => {
            base::resolve_for(context, repository, settings, base_options, (opened.head.branch.as_ref(), tip))
        }
        None => base::resolve(context, repository, Some(settings), base_options),
    }
}

/// The commits of a release branch, or of `dev`, are no work that waits for the base.
pub fn is_to_land(context: &Context, opened: &OpenedWorktree, base: &Base) -> Result<bool> {
    let other = opened.head.branch.as_ref().filter(|branch| base.branch.as_ref() != Some(branch));
    other.map_or(Ok(true), |branch| Ok(!base::is_long_lived(context, opened.settings()?, branch)?))
}

/// Where the repository's base can be fetched, a failure to fetch another spoils only the rows that have that one.
pub fn unless_its_own(
    context: &Context,
    repository: &Repository,
    requested: Option<&RefName>,
    error: Error,
) -> Error {
    let usual = || {
        let options = BaseOptions { requested, agents: None, fetch: true };
        base::resolve(context, repository, Some(&repository.common_settings()?), options)
    };
    let is_its_own =
        error.message.starts_with(base::CANNOT_FETCH) && error.code == Code::Unavailable && usual().is_ok();
    if is_its_own { Code::FailedPrecondition.with(error.message) } else { error }
}

pub fn position(
    context: &Context,
    opened: &OpenedWorktree,
    base: Result<Base, Unmeasurable>,
) -> Result<Position> {
    match opened.head.commit {
        _ if opened.bare => Ok(Err("this is a bare repository, with no branch checked out".into())),
        None => Ok(Err("HEAD names a branch that has no commits, or that has been deleted".into())),
        Some(head) => position_of(context, &opened.repository, opened.head.branch.as_ref(), head, base),
    }
}

pub fn position_of(
    context: &Context,
    repository: &Repository,
    branch: Option<&RefName>,
    tip: Oid,
    base: Result<Base, Unmeasurable>,
) -> Result<Position> {
    let base = match base {
        Ok(base) => base,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut compared = compare_branch(context, repository, branch, tip, &base)?;
    if let Ok(comparison) = &mut compared {
        // Where the other branches cannot be read, the branch's own answer stands.
        contain(landed_as::add_to(context, repository, (branch, tip), base.commit, comparison))?.ok();
    }
    Ok(compared.map(|comparison| (base, comparison)))
}
