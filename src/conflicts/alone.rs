//! One worktree against its base, for which no other is looked at.

use super::submodules;
use super::trial_merge::TrialMerges;
use super::work::Question;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::OsText;
use crate::worktree::OpenedWorktree;

/// The paths at which it conflicts with its base, or why that is unknown.
pub fn conflicts_with_base(
    context: &Context,
    opened: &OpenedWorktree,
    question: &Question,
) -> Result<Result<Vec<OsText>, String>> {
    let judge = || {
        let (measured, uncommitted) = match question.survey(context, opened, &context.store.agents()?)? {
            // Merging it would be a fast-forward.
            Some((measured, _)) if measured.contains_base => return Ok(Vec::new()),
            Some(surveyed) => surveyed,
            None => return Ok(Vec::new()),
        };
        let works = [measured.into_work_alone(context, uncommitted)?];
        let prospect = TrialMerges::new(context, &works)?.prospects()?.remove(0)?;
        let mut paths = submodules::unsettled(&prospect.conflicts, &[&works[0]])?;
        match prospect.snapshot.take_doubtful(&mut paths) {
            Some(doubt) if paths.is_empty() => Err(doubt),
            _ => Ok(paths.into_iter().collect()),
        }
    };
    Ok(contain(judge())?.map_err(|error| error.message))
}
