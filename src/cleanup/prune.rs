//! Removes the finished worktrees whole, and nothing else.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{detail_of, survey};
use crate::context::Context;
use crate::error::Result;
use crate::model::{AcceptedRisks, ListingRow, RiskKind, Worktree};
use crate::removal::{Outcome, Remover, Terms};
use crate::verdict::Against;

type Outcomes = Vec<(PathBuf, Outcome)>;

/// Returns the rows that it went by too. Every one of them has an outcome, unless `before` stopped the work.
pub fn prune(
    context: &Context,
    remover: &mut Remover,
    repo: Option<&Path>,
    against: Against,
    terms: &Terms,
    before: &dyn Fn(&Path) -> ControlFlow<()>,
) -> Result<(Vec<Worktree>, Outcomes)> {
    let (_, rows) = survey(context, repo, against)?;
    let outcomes = remove_finished(remover, &Vec::from_iter(&rows), terms, before);
    Ok((rows.into_iter().map(|row| row.worktree).collect(), outcomes))
}

pub(super) fn remove_finished(
    remover: &mut Remover,
    rows: &[&ListingRow],
    terms: &Terms,
    before: &dyn Fn(&Path) -> ControlFlow<()>,
) -> Outcomes {
    let but_for_use =
        AcceptedRisks { allow: [&terms.accepted.allow[..], &[RiskKind::InUse]].concat(), ..*terms.accepted };
    let but_for_use = Terms { accepted: &but_for_use, ..*terms };
    let (mut dirs, mut in_use, mut staying) = (Vec::new(), Vec::new(), Vec::new());
    for row in rows {
        let dir = row.worktree.dir.path().to_owned();
        let admit = |terms: &Terms| detail_of(row).and_then(|detail| terms.admit(detail));
        match admit(terms) {
            Ok(()) => dirs.push(dir),
            Err(why) if admit(&but_for_use).is_ok() => in_use.push((dir, Err(why))),
            Err(why) => staying.push((dir, Err(why))),
        }
    }
    let mut outcomes = remover.worktrees(&dirs, terms, before);
    // What used a worktree may have been a link in one that has just gone.
    let mut has_changed = outcomes.iter().any(|(_, outcome)| outcome.is_ok());
    while has_changed && !in_use.is_empty() {
        let dirs: Vec<PathBuf> = in_use.iter().map(|(dir, _)| dir.clone()).collect();
        let removed;
        (removed, in_use) = remover
            .worktrees(&dirs, terms, before)
            .into_iter()
            .partition::<Outcomes, _>(|(_, outcome)| outcome.is_ok());
        has_changed = !removed.is_empty();
        outcomes.extend(removed);
    }
    outcomes.into_iter().chain(in_use).chain(staying).collect()
}
