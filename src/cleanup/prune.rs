//! Removes the finished worktrees whole, and nothing else.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::{detail_of, survey};
use crate::context::Context;
use crate::error::Result;
use crate::model::{ListingRow, Worktree};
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
    let (mut dirs, mut staying) = (Vec::new(), Vec::new());
    for row in rows {
        let dir = row.worktree.dir.path().to_owned();
        match detail_of(row).and_then(|detail| terms.admit(detail)) {
            Ok(()) => dirs.push(dir),
            Err(why) => staying.push((dir, Err(why))),
        }
    }
    remover.worktrees(&dirs, terms, before).into_iter().chain(staying).collect()
}
