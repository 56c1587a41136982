use std::fmt;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{DiskPath, Landed, Oid, PullRequest, RefName, RiskKind, Timestamp};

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
    /// Whether no reason says that its commits have not landed, or may not have.
    pub fn has_landed(&self) -> bool {
        !self.stays_because.iter().any(|reason| reason.kind == ReasonKind::Unlanded || reason.kind.is_doubt())
    }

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
    /// Why the work is over although it did not land. A clean-up with one of these in `also` passes this reason by.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub over: Vec<Over>,
}

/// How work can be over without having landed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Over {
    /// Its pull request has all of it, and was closed unmerged
    Closed,
    /// Its pull request was merged after a forced push had replaced its last commit
    Superseded,
    /// All of it is committed, it has no open pull request, and it was unused for 30 days
    Abandoned,
}

impl fmt::Display for Over {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReasonKind {
    LongLived,
    Agent,
    Unlanded,
    PullRequest,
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
        Reason { kind: self, message: message.into(), over: Vec::new() }
    }
}

impl fmt::Display for ReasonKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            ReasonKind::LongLived => "long-lived",
            ReasonKind::Agent => "agent",
            ReasonKind::Unlanded => "unlanded",
            ReasonKind::PullRequest => "pull-request",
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
    /// Every worktree that has it checked out or is rebasing or bisecting it, and that of its agent.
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
    /// Its pull request, as of the last fetch. Left out if none is known.
    pub pull_request: Option<PullRequest>,
    /// With fetch, why the pull requests could not be brought up to date. Git's own answers stand.
    pub forge_error: Option<String>,
    /// The reasons that would remain once the worktrees of `held_by` were gone.
    #[serde(skip)]
    pub own_reasons: Vec<Reason>,
    /// The worktrees of the work that is stacked on it, and is over too.
    #[serde(skip)]
    pub waits_for: Vec<DiskPath>,
    #[serde(flatten)]
    pub verdict: Verdict,
}
