//! The facts about a worktree that lie in its repository, and not among its files.

use std::collections::{BTreeSet, HashMap};

use super::Against;
use super::finished::Work;
use super::work;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{Oid, OsText, Timestamp};
use crate::os::parallel;
use crate::store::AgentRow;
use crate::worktree::OpenedWorktree;
use crate::worktree::detail::{self, Position};

/// A worktree, and the agent that it was made for.
pub(super) type Owned<'a> = (&'a OpenedWorktree, Option<&'a AgentRow>);

pub struct History {
    pub(super) position: Position,
    pub(super) work: Work,
    pub(super) keeps_branch: bool,
    pub(super) unpushed: Option<i32>,
    pub(super) upstream_gone: Option<bool>,
    /// `Err` where the reflog cannot be read.
    pub(super) head_moved_at: Result<Option<Timestamp>>,
}

/// What other refs hold of the worktrees' commits. It is asked once for all those of a repository.
pub(super) struct Holders {
    sole: BTreeSet<OsText>,
    unpushed: HashMap<(Oid, Oid), i32>,
}

impl Holders {
    /// `worktrees` share one repository, and there is at least one.
    pub fn ask(context: &Context, worktrees: &[Owned], against: Against) -> Result<Holders> {
        // The bases come first, because what a fetch brings bears on both answers.
        let mut pairs = Vec::new();
        for (opened, owner) in worktrees {
            let base = contain(detail::base_of(context, opened, *owner, against.base, against.fetch))?;
            pairs.extend(opened.head.commit.zip(base.ok().and_then(|base| Some(base.ok()?.commit))));
        }
        let branches: Vec<&OsText> = worktrees.iter().filter_map(|owned| judged_branch(*owned)).collect();
        let repository = &worktrees[0].0.repository;
        // One worktree by itself is being compared already.
        if worktrees.len() > 1 {
            repository.prepare_comparisons(context, &pairs)?;
        }
        let (sole, unpushed) =
            parallel::both(|| repository.sole_holders(&branches), || repository.unpushed(&pairs));
        Ok(Holders { sole: sole?, unpushed: contain(unpushed)?.unwrap_or_default() })
    }
}

/// The branch that `keepsBranch` is about: the agent's, whatever HEAD names now.
fn judged_branch<'a>((opened, owner): Owned<'a>) -> Option<&'a OsText> {
    owner.map_or(opened.head.branch.as_ref(), |agent| Some(&agent.branch)).filter(|branch| !branch.is_empty())
}

impl History {
    /// For a worktree on its own.
    pub fn read(
        context: &Context,
        opened: &OpenedWorktree,
        owner: Option<&AgentRow>,
        against: Against,
    ) -> Result<History> {
        let owned = (opened, owner);
        let (history, holders) = parallel::both(
            || History::compare(context, owned, against),
            || Holders::ask(context, &[owned], against),
        );
        Ok(history?.with(owned, &holders?))
    }

    /// All but what `with` adds.
    pub(super) fn compare(context: &Context, (opened, owner): Owned, against: Against) -> Result<History> {
        let (repository, settings, branch) =
            (&opened.repository, opened.settings()?, opened.head.branch.as_ref());
        let base = detail::base_of(context, opened, owner, against.base, against.fetch)?;
        let is_long_lived =
            |branch| work::is_long_lived(context, repository, settings, branch, base.as_ref().ok());
        let long_lived = branch.map_or(Ok(false), is_long_lived)?;
        let position = detail::position(context, opened, base)?;
        Ok(History {
            work: work::gather(context, repository, branch, opened.head.commit, &position, long_lived)?,
            position,
            keeps_branch: false,
            unpushed: None,
            upstream_gone: work::upstream_gone(repository, settings, branch)?,
            head_moved_at: contain(opened.head_moved_at())?,
        })
    }

    pub(super) fn with(self, owned @ (opened, owner): Owned, holders: &Holders) -> History {
        let adopted = owner.is_some_and(|agent| agent.adopted);
        let pair = opened.head.commit.zip(self.position.as_ref().ok().map(|(base, _)| base.commit));
        History {
            keeps_branch: judged_branch(owned).is_some_and(|branch| adopted || holders.sole.contains(branch)),
            unpushed: pair.and_then(|pair| holders.unpushed.get(&pair).copied()),
            ..self
        }
    }
}
