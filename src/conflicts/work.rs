//! What a worktree would bring to its base: the commits that have not landed, and what is uncommitted.

use std::collections::HashMap;
use std::path::Path;

use super::lineage::Lineage;
use crate::context::Context;
use crate::error::{Code, Error, Result};
use crate::git::Status;
use crate::model::{Detail, Landed, Oid, OsText, Uncommitted};
use crate::store::AgentRow;
use crate::worktree::base::Base;
use crate::worktree::sequence::Sequence;
use crate::worktree::{OpenedWorktree, detail, row};

/// What a caller wants of the base, and what it knows already.
#[derive(Default)]
pub struct Question<'a> {
    pub base: Option<&'a OsText>,
    pub fetch: bool,
    /// By directory, from a listing or `get-worktree`. Each spares a `git status`.
    pub details: HashMap<&'a Path, &'a Detail>,
}

/// A worktree against its base, before its commits have been traced.
pub struct Measured<'a> {
    pub opened: &'a OpenedWorktree,
    pub head: Oid,
    pub base: Base,
    pub landed: Landed,
    pub contains_base: bool,
}

pub struct Work<'a> {
    pub opened: &'a OpenedWorktree,
    pub head: Oid,
    pub base: Base,
    pub lineage: Lineage,
    pub uncommitted: Uncommitted,
}

/// Why one worktree cannot be judged.
pub fn unknown(reason: impl Into<String>) -> Error {
    Code::FailedPrecondition.with(reason)
}

impl<'q> Question<'q> {
    /// For a caller that has just read these `details` against `base`, and has fetched if it meant to.
    pub fn after(
        base: Option<&'q OsText>,
        details: impl IntoIterator<Item = (&'q Path, &'q Detail)>,
    ) -> Question<'q> {
        Question { base, fetch: false, details: details.into_iter().collect() }
    }

    pub(super) fn base_for(
        &self,
        context: &Context,
        opened: &OpenedWorktree,
        agents: &[AgentRow],
    ) -> Result<Base> {
        let owner = row::owner(agents.iter().filter(|agent| agent.dir.path() == opened.dir));
        detail::base_of(context, opened, owner, self.base, self.fetch)?.map_err(unknown)
    }

    /// Another repository or worktree that lies inside this one is no part of its work.
    pub(super) fn uncommitted(
        &self,
        context: &Context,
        opened: &OpenedWorktree,
    ) -> Result<(Uncommitted, Option<Sequence>)> {
        let settled = |detail: &&&Detail| detail.standing.as_ref().is_some_and(|it| !it.sequence_in_progress);
        let known = self.details.get(opened.dir.as_path()).filter(settled);
        let (mut paths, conflicted) = match known.and_then(|detail| detail.uncommitted.clone()) {
            Some(paths) => (paths, false),
            None => match crate::freshness::status(context, opened)? {
                Status { incomplete: Some(gap), .. } => return Err(unknown(gap)),
                Status { modified, untracked, conflicted, .. } => {
                    (Uncommitted { modified, untracked }, conflicted)
                }
            },
        };
        paths.untracked.retain(|path| !path.bytes().ends_with(b"/"));
        Ok((paths, Sequence::in_progress(&opened.git, &opened.registration.git_dir, conflicted)?))
    }

    /// `None` where there is nothing to land.
    pub(super) fn survey<'a>(
        &self,
        context: &Context,
        opened: &'a OpenedWorktree,
        agents: &[AgentRow],
    ) -> Result<Option<(Measured<'a>, Uncommitted)>> {
        let base = self.base_for(context, opened, agents)?;
        let (uncommitted, paused) = self.uncommitted(context, opened)?;
        if let Some(sequence) = paused {
            return Err(unknown(sequence.advice()));
        }
        let measured = Measured::new(context, opened, base)?;
        Ok((!measured.landed.landed || uncommitted.count() > 0).then_some((measured, uncommitted)))
    }
}

impl<'a> Measured<'a> {
    pub fn new(context: &Context, opened: &'a OpenedWorktree, base: Base) -> Result<Measured<'a>> {
        let (base, comparison) = detail::position(context, opened, Ok(base))?.map_err(unknown)?;
        Ok(Measured {
            opened,
            head: opened.head.commit.ok_or_else(|| unknown("HEAD names no commit"))?,
            base,
            landed: comparison.landed().map_err(unknown)?,
            contains_base: comparison.behind == 0,
        })
    }

    /// `by_hash` is its answer from `Lineage::of_each`.
    pub fn into_work(
        self,
        context: &Context,
        by_hash: Lineage,
        uncommitted: Uncommitted,
    ) -> Result<Work<'a>> {
        let Measured { opened, head, base, landed, .. } = self;
        let lineage = by_hash.without_landed(context, &opened.repository, base.commit, &landed)?;
        Ok(Work { opened, head, base, lineage, uncommitted })
    }

    pub fn into_work_alone(self, context: &Context, uncommitted: Uncommitted) -> Result<Work<'a>> {
        let by_hash =
            Lineage::of_each(context, &self.opened.repository, &[self.head], self.base.commit)?.remove(0);
        self.into_work(context, by_hash, uncommitted)
    }
}

impl Work<'_> {
    pub fn dir(&self) -> OsText {
        OsText::new(&self.opened.dir)
    }

    pub fn is_all_committed(&self) -> bool {
        self.uncommitted.count() == 0
    }
}
