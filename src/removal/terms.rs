//! What a caller asks of a worktree's removal.

use std::time::Duration;

use super::{NotRemoved, Outcome};
use crate::model::short_age;
use crate::model::{AcceptedRisks, Detail, OsText, Reason, ReasonKind, RiskKind, Timestamp};
use crate::store::AgentRow;
use crate::verdict;

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    pub accepted: &'a AcceptedRisks,
    /// The agent that it goes with. Any other's worktree is refused.
    pub agent: Option<&'a AgentRow>,
    /// Take it only if it is finished.
    pub finished: Option<Finished<'a>>,
    /// As `clean` does: a few small ignored files do not stop it, and the trash leaves to git what git holds.
    pub lean: bool,
}

#[derive(Clone, Copy)]
pub struct Finished<'a> {
    /// How long it must have been left alone.
    pub idle: Duration,
    pub base: Option<&'a OsText>,
}

impl Terms<'_> {
    pub fn accepting(accepted: &AcceptedRisks) -> Terms<'_> {
        Terms { accepted, agent: None, finished: None, lean: false }
    }

    /// Whether the verdict lets it go.
    pub fn admit(&self, detail: &Detail) -> Outcome<()> {
        let Some(finished) = self.finished else { return Ok(()) };
        let stands = |reason: &&Reason| match reason.kind {
            // Of an orphan nothing says that it has landed.
            ReasonKind::Risk(kind) => kind == RiskKind::Unverifiable || !self.accepted.accepts(kind),
            _ => true,
        };
        let reasons: Vec<Reason> = detail.verdict.stays_because.iter().filter(stands).cloned().collect();
        if reasons.is_empty() {
            finished.admit("used", detail.used_at)
        } else {
            Err(NotRemoved::Refused(reasons))
        }
    }
}

impl Finished<'_> {
    /// `verb` says what happened to it at `last`.
    pub(super) fn admit(&self, verb: &str, last: Option<Timestamp>) -> Outcome<()> {
        match last {
            _ if verdict::is_idle(last, self.idle) => Ok(()),
            Some(at) => {
                let message = format!(
                    "finished, but {verb} {} ago; --idle is {}",
                    short_age(at.age()),
                    short_age(self.idle)
                );
                Err(ReasonKind::Recent.with(message).into())
            }
            None => Err(ReasonKind::Unknown.with(format!("when it was last {verb} is unknown")).into()),
        }
    }
}
