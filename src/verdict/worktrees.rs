//! Puts a worktree's `Detail` together: all that needs no walk of the disk, and the verdict on it.

use super::finished::{Facts, judge};
use super::{History, used};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Status;
use crate::model::{Detail, Risk, RiskKind, Standing, Uncommitted};
use crate::presence::Presence;
use crate::risks;
use crate::status;
use crate::worktree::sequence::Sequence;
use crate::worktree::{Link, LocatedWorktree, OpenedWorktree, row};

/// A worktree that is to be judged, and who is in it.
pub struct Subject<'a> {
    pub located: &'a LocatedWorktree,
    /// `None` where it has no registration of its own.
    pub opened: Option<&'a OpenedWorktree>,
    pub presence: &'a Presence,
}

pub(super) fn status_of(context: &Context, opened: &OpenedWorktree) -> Result<Option<Status>> {
    (!opened.bare).then(|| status::of(context, opened)).transpose()
}

impl Subject<'_> {
    pub fn detail(
        &self,
        context: &Context,
        status: Option<Status>,
        history: Option<History>,
    ) -> Result<Detail> {
        let risks = self.risks(context, status.as_ref())?;
        let archived = row::owner(&self.presence.agents).filter(|agent| !agent.is_live());
        let facts = Facts {
            risks: &risks,
            agent: archived.map(|agent| agent.name.as_str()),
            work: history.as_ref().map(|history| &history.work),
        };
        let sequence = self.sequence(&risks, status.as_ref())?;
        let head_moved_at = history.as_ref().map_or(Ok(None), |history| history.head_moved_at.clone());
        let mut detail = Detail {
            verdict: judge(&facts),
            used_at: head_moved_at.ok().and_then(|moved_at| used::used_at(self, status.as_ref(), moved_at)),
            part_way: sequence.map(Sequence::advice),
            ..Detail::default()
        };
        if let Some(status) = status {
            add_status(&mut detail, status);
        }
        match (history, &self.located.link) {
            (Some(history), _) => add_history(&mut detail, history, sequence),
            (None, Link::Borrowed { owner, .. }) => {
                detail.base_error =
                    Some(format!("this is a copy; git's answers here are about {}", owner.display()))
            }
            (None, _) => {}
        }
        Ok(detail)
    }

    fn risks(&self, context: &Context, status: Option<&Status>) -> Result<Vec<Risk>> {
        let found = contain(risks::without_walk(context, self.located, self.opened, status, self.presence))?;
        let mut risks =
            found.unwrap_or_else(|error| vec![RiskKind::Unchecked.with(error.message, Vec::new())]);
        if let Some(damage) = self.located.damage() {
            risks.retain(|risk| risk.kind != RiskKind::Unverifiable);
            risks.push(RiskKind::Unverifiable.with(damage, Vec::new()));
        }
        Ok(risks)
    }

    /// The risks have looked already, which in a reftable costs gits. They do not say what they found.
    fn sequence(&self, risks: &[Risk], status: Option<&Status>) -> Result<Option<Sequence>> {
        let may_have_one =
            risks.iter().any(|risk| matches!(risk.kind, RiskKind::Sequence | RiskKind::Unchecked));
        match self.opened.zip(status).filter(|_| may_have_one) {
            Some((opened, status)) => {
                Sequence::in_progress(&opened.git, &opened.registration.git_dir, status.conflicted)
            }
            None => Ok(None),
        }
    }
}

pub(super) fn add_status(detail: &mut Detail, Status { modified, untracked, incomplete, .. }: Status) {
    match incomplete {
        Some(gap) => detail.status_error = Some(gap),
        None => detail.uncommitted = Some(Uncommitted { modified, untracked }),
    }
}

fn add_history(detail: &mut Detail, history: History, sequence: Option<Sequence>) {
    detail.upstream_gone = history.upstream_gone;
    let (base, comparison) = match history.position {
        Ok(measured) => measured,
        Err(reason) => return detail.base_error = Some(reason),
    };
    detail.base_ref = base.reference;
    detail.base_error = Some(String::new());
    detail.unpushed = history.unpushed;
    detail.changed = comparison.changed();
    detail.standing = Some(Standing {
        ahead: comparison.ahead,
        behind: comparison.behind,
        landed: comparison.landed().ok(),
        landed_error: history.work.on_base.err(),
        sequence_in_progress: sequence.is_some_and(|found| found != Sequence::Bisect),
        keeps_branch: history.keeps_branch,
        commits: comparison.commits(),
    });
}
