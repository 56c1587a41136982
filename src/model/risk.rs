use std::fmt;

use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::RepoPath;

/// Something that deleting a directory would destroy or disturb.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Risk {
    /// What sort of risk it is.
    pub kind: RiskKind,
    /// What is at stake, and what to do about it.
    pub message: String,
    /// The paths concerned, relative to the worktree.
    pub paths: Vec<RepoPath>,
    /// It is not known to be there, and cannot be ruled out.
    #[serde(skip)]
    pub is_doubt: bool,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    Uncommitted,
    HiddenEdits,
    IgnoredFiles,
    UnreferencedCommits,
    Sequence,
    Unverifiable,
    NestedRepository,
    InUse,
    #[value(hide = true)]
    Occupied,
    #[value(hide = true)]
    NestedWorktree,
    #[value(hide = true)]
    Unchecked,
    #[value(hide = true)]
    Locked,
    #[value(hide = true)]
    Primary,
}

impl RiskKind {
    pub fn with(self, message: impl Into<String>, paths: Vec<RepoPath>) -> Risk {
        Risk { kind: self, message: message.into(), paths, is_doubt: false }
    }

    /// The kinds whose loss the trash can undo.
    pub fn yields_to_force(self) -> bool {
        use RiskKind::*;
        matches!(
            self,
            Uncommitted
                | HiddenEdits
                | IgnoredFiles
                | UnreferencedCommits
                | Sequence
                | Unverifiable
                | NestedRepository
        )
    }

    /// The kinds that keep a worktree's build output too, since somebody may be running it.
    pub fn keeps_build_output(self) -> bool {
        use RiskKind::*;
        matches!(self, InUse | Occupied | Locked | Primary | Unverifiable | Unchecked)
    }

    pub fn yields_to_allow(self) -> bool {
        self.yields_to_force() || self == RiskKind::InUse
    }
}

impl fmt::Display for RiskKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

// The risks that the caller of a removal accepts. Not a doc comment: clap and schemars would put it in
// place of the description of each request that includes this.
#[derive(Clone, Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AcceptedRisks {
    /// Accept this kind of risk.
    #[arg(long, value_name = "KIND", value_delimiter = ',', ignore_case = true)]
    pub allow: Vec<RiskKind>,
    /// Accept every risk that the trash can undo: all that allow takes but in-use.
    #[arg(long)]
    pub force: bool,
    /// The caller's shell may stand in it, and will go elsewhere.
    #[arg(skip)]
    #[serde(skip)]
    pub own_shell: bool,
}

impl AcceptedRisks {
    pub fn accepts(&self, kind: RiskKind) -> bool {
        (self.force && kind.yields_to_force()) || (kind.yields_to_allow() && self.allow.contains(&kind))
    }
}
