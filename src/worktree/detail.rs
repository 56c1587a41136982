//! A worktree's base, and its position against that.

use super::base::{self, Base, BaseOptions, Unmeasurable};
use super::compare::{Comparison, compare_branch};
use super::{OpenedWorktree, Repository};
use crate::context::Context;
use crate::error::Result;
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
    match base {
        Ok(base) => {
            Ok(compare_branch(context, repository, branch, tip, &base)?.map(|comparison| (base, comparison)))
        }
        Err(reason) => Ok(Err(reason)),
    }
}
