//! What a caller asks of a removal.

use std::time::Duration;

use super::{NotRemoved, Outcome};
use crate::model::{AcceptedRisks, Over, Reason, ReasonKind, RefName, Timestamp, short_age};
use crate::store::AgentRow;
use crate::verdict;

#[derive(Clone, Default)]
pub struct RemoveOptions {
    pub accepted: AcceptedRisks,
    /// The agent that the worktree goes with. Its record is the caller's to delete.
    pub agent: Option<AgentRow>,
    pub other_agents: TakenAgents,
    /// Take it only if it is finished.
    pub finished: Option<Finished>,
    /// As `clean` does: a few small ignored files do not stop it, and the trash leaves to git what git holds.
    pub lean: bool,
}

/// The agents that go to the trash with a worktree. Any other refuses it.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TakenAgents {
    #[default]
    None,
    NotAtWork,
    /// For a preview of what can go once they have been stopped.
    All,
}

#[derive(Clone)]
pub struct Finished {
    /// How long it must have been left alone.
    pub idle: Duration,
    pub base: Option<RefName>,
    /// Work that is over in one of these ways counts as finished.
    pub also: Vec<Over>,
}

impl Finished {
    /// Whether it may go, given the `reasons` that hold it. `verb` says what happened to it at `last`.
    pub(super) fn admit(&self, mut reasons: Vec<Reason>, verb: &str, last: Option<Timestamp>) -> Outcome<()> {
        reasons.retain(|reason| !reason.over.iter().any(|over| self.also.contains(over)));
        let reason = match last {
            _ if !reasons.is_empty() => return Err(NotRemoved::Refused(reasons)),
            _ if verdict::is_idle(last, self.idle) => return Ok(()),
            Some(at) => ReasonKind::Recent.with(format!(
                "finished, but {verb} {} ago; --idle is {}",
                short_age(at.age()),
                short_age(self.idle)
            )),
            None => ReasonKind::Unknown.with(format!("when it was last {verb} is unknown")),
        };
        Err(reason.into())
    }
}
