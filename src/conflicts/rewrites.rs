//! Tells from a branch's reflog which of its earlier commits it has put others in the place of.
//!
//! Such a commit will never land as it is. A branch that is built on it is merged from there, as
//! `git rebase --fork-point` would. A commit that was only dropped is work like any other.

use bstr::ByteSlice;

use super::work::WorkToMerge;
use crate::context::Context;
use crate::error::Result;
use crate::git::BranchMove;
use crate::model::{Oid, RefName};
use crate::worktree::base::{self, Base};
use crate::worktree::compare::compare;
use crate::worktree::{BranchLog, Repository, detail};

/// Whether the branch made `former`, which it no longer contains, and went on to amend, rebase or squash it.
pub fn has_rewritten(repository: &Repository, log: &BranchLog, former: Oid) -> bool {
    let Some(at) = log.moves().iter().rposition(|entry| entry.to == former) else { return false };
    let since = &log.moves()[at..];
    let is_reset = |entry: &BranchMove| {
        ["reset:", "branch: Reset"].iter().any(|it| entry.cause.bytes().starts_with(it.as_bytes()))
    };
    let rewrites =
        |entry: &BranchMove| ["(amend)", "(finish): "].iter().any(|it| entry.cause.bytes().contains_str(it));
    let reset = since.iter().skip(1).position(is_reset).map_or(since.len(), |at| at + 1);
    // `git reset --soft` and a commit squash a branch, and leave its files as they were.
    let files_are_back = || {
        let trees =
            Vec::from_iter(since[reset - 1..].iter().map(|it| RefName::new(format!("{}^{{tree}}", it.to))));
        repository
            .git
            .objects_named(&trees)
            .is_ok_and(|trees| trees[0].is_some() && trees[1..].contains(&trees[0]))
    };
    log.own_commits().any(|commit| commit == former)
        && (since[1..reset].iter().any(rewrites) || (reset < since.len() && files_are_back()))
}

/// The newest commit of `work` that another branch rewrote, and then landed.
pub fn landed_in_another_form(context: &Context, work: &WorkToMerge) -> Result<Option<Oid>> {
    let (repository, commits) = (&work.opened.repository, &work.lineage.commits);
    let mut newest = start_that_landed(context, work)?;
    for (branch, tip) in repository.refs()?.under(&RefName::new("refs/heads/")) {
        let log = repository.branch_log(&branch)?;
        let built_on = commits.iter().position(|commit| log.own_commits().any(|own| own == commit.id));
        let Some(at) = built_on.filter(|at| *at > 0 || !work.is_all_committed()) else { continue };
        if work.opened.head.branch.as_ref() != Some(&branch)
            && has_rewritten(repository, &log, commits[at].id)
            && let Ok((_, lower)) =
                detail::position_of(context, repository, Some(&branch), tip, Ok(Base::at(work.base)))?
            && lower.landed().is_ok_and(|landed| landed.landed)
        {
            newest = newest.into_iter().chain([at]).min();
        }
    }
    Ok(newest.map(|at| commits[at].id))
}

/// Where the lower branch is gone, or was a colleague's, no reflog of it is left. Then the place of the commit at which
/// `work` was cut from it, if the base has gained a namesake of that commit.
fn start_that_landed(context: &Context, work: &WorkToMerge) -> Result<Option<usize>> {
    let repository = &work.opened.repository;
    let Some(branch) = &work.opened.head.branch else { return Ok(None) };
    let log = repository.branch_log(branch)?;
    let Some((start, source)) = log.creation() else { return Ok(None) };
    let at = work.lineage.commits.iter().position(|commit| commit.id == start.to);
    let Some(at) = at.filter(|at| *at > 0 || !work.is_all_committed()) else { return Ok(None) };
    let (refs, source) = (repository.refs()?, base::branch_in(repository, work.opened.settings()?, &source)?);
    if source == *branch || refs.branch(&source).is_some() {
        return Ok(None);
    }
    let changed = compare(context, repository, start.to, work.base)?.ok().and_then(|lower| lower.changed());
    Ok(repository.landings.has_namesake(start.to, work.base, &changed.unwrap_or_default())?.then_some(at))
}
