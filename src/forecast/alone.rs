//! Questions about one worktree, for which no other is looked at.

use std::path::Path;

use super::rehearsal::Rehearsal;
use super::submodules;
use super::work::{Measured, NO_RECORD, Question, unknown};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{Detail, OsText};
use crate::worktree::{LocatedWorktree, OpenedWorktree};

fn open(context: &Context, dir: &Path) -> Result<OpenedWorktree> {
    OpenedWorktree::open(context, &LocatedWorktree::read(dir)?)?.ok_or_else(|| unknown(NO_RECORD))
}

/// The paths at which the worktree at `dir` conflicts with its base, or why that is unknown.
pub fn conflicts_with_base(
    context: &Context,
    dir: &Path,
    question: &Question,
) -> Result<Result<Vec<OsText>, String>> {
    let judge = || {
        let opened = open(context, dir)?;
        let (measured, uncommitted) = match question.survey(context, &opened, &context.store.agents()?)? {
            // Merging it would be a fast-forward.
            Some((measured, _)) if measured.holds_base => return Ok(Vec::new()),
            Some(surveyed) => surveyed,
            None => return Ok(Vec::new()),
        };
        let works = [measured.into_work_alone(context, uncommitted)?];
        let prospect = Rehearsal::new(context, &works)?.prospects()?.remove(0)?;
        let mut paths = submodules::unsettled(&prospect.conflicts, &[&works[0]])?;
        match prospect.snapshot.take_doubtful(&mut paths) {
            Some(doubt) if paths.is_empty() => Err(doubt),
            _ => Ok(paths.into_iter().collect()),
        }
    };
    Ok(contain(judge())?.map_err(|error| error.message))
}

/// Whether the unlanded or uncommitted work of the worktree at `dir` changes this file or folder, given from
/// the top. `detail` was measured against `base`, and git is asked only if the branch has partly landed.
pub fn touches(
    context: &Context,
    dir: &Path,
    detail: &Detail,
    base: Option<&OsText>,
    path: &Path,
) -> Result<Option<bool>> {
    let is_within = |changed: &OsText| changed.path().starts_with(path);
    let ever = detail.touches(path);
    let landed = detail.standing.as_ref().and_then(|standing| standing.landed.as_ref());
    let (Some(true), Some(landed), Some(uncommitted)) = (ever, landed, &detail.uncommitted) else {
        return Ok(ever);
    };
    if uncommitted.modified.iter().chain(&uncommitted.untracked).any(is_within) {
        return Ok(Some(true));
    }
    if landed.landed || landed.landed_commits == 0 {
        return Ok(Some(!landed.landed));
    }
    let since_landing = || {
        let opened = open(context, dir)?;
        let base =
            Question { base, ..Question::default() }.base_for(context, &opened, &context.store.agents()?)?;
        let work = Measured::new(context, &opened, base)?.into_work_alone(context, uncommitted.clone())?;
        opened.git.tree_changes(&[(work.lineage.fork()?, work.head)])
    };
    Ok(contain(since_landing())?
        .ok()
        .map(|changes| changes.iter().flatten().any(|file| is_within(&file.path))))
}
