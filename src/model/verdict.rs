use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{DiskPath, Landed, Oid, RefName, RiskKind, Timestamp};

/// Whether a worktree or a branch can go.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// Its work has landed, and nothing else holds it. Left out when that is unknown.
    pub finished: Option<bool>,
    /// Whether it was used within the last day, so that a clean-up leaves it by default. Only when it is finished.
    pub recent: Option<bool>,
    /// What holds it, the most lasting reason first. Empty when it is finished.
    pub stays_because: Vec<Reason>,
}

impl Verdict {
    pub fn is_finished(&self) -> bool {
        self.finished == Some(true)
    }
}

/// One reason why a worktree or a branch stays.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Reason {
    /// What sort of reason it is.
    pub kind: ReasonKind,
    /// The particulars, and what to do about them.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReasonKind {
    LongLived,
    Agent,
    Unlanded,
    Stash,
    Stacked,
    Recent,
    Unknown,
    #[serde(untagged)]
    Risk(RiskKind),
}

impl ReasonKind {
    /// Such a reason does not say that the work is unfinished, only that nobody can tell.
    pub fn is_doubt(self) -> bool {
        matches!(self, ReasonKind::Unknown | ReasonKind::Risk(RiskKind::Unverifiable))
    }

    pub fn with(self, message: impl Into<String>) -> Reason {
        Reason { kind: self, message: message.into() }
    }
}

impl fmt::Display for ReasonKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            ReasonKind::LongLived => "long-lived",
            ReasonKind::Agent => "agent",
            ReasonKind::Unlanded => "unlanded",
            ReasonKind::Stash => "stash",
            ReasonKind::Stacked => "stacked",
            ReasonKind::Recent => "recent",
            ReasonKind::Unknown => "unknown",
            ReasonKind::Risk(kind) => return kind.fmt(formatter),
        })
    }
}

/// One local branch.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    /// Without `refs/heads/`.
    pub name: RefName,
    /// The commit that it points to.
    pub sha: Oid,
    /// The worktree that has it checked out. Left out if none has.
    pub dir: Option<DiskPath>,
    /// Every worktree that has it checked out, or is rebasing or bisecting it.
    #[serde(skip)]
    pub held_by: Vec<DiskPath>,
    /// The date of its reflog's latest entry, or else of its commit.
    pub moved_at: Option<Timestamp>,
    /// The ref that it is measured against. Empty if it could not be measured.
    pub base_ref: RefName,
    /// Commits on the branch that are not on the base.
    pub ahead: Option<i32>,
    /// Commits on the base that are not on the branch.
    pub behind: Option<i32>,
    #[serde(flatten)]
    pub landed: Option<Landed>,
    /// How many of the commits counted by ahead no remote-tracking branch holds.
    pub unpushed: Option<i32>,
    /// Whether its upstream is configured and absent. Left out if no refspec fetches the upstream.
    pub upstream_gone: Option<bool>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

impl Branch {
    /// The reasons that would remain once the worktrees of `held_by` were gone.
    pub fn own_reasons(&self) -> impl Iterator<Item = &Reason> {
        self.verdict.stays_because.iter().filter(|reason| !matches!(reason.kind, ReasonKind::Risk(_)))
    }
}
