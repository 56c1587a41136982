use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::{DiskPath, Over, RawText, Reason, RepoPath};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    RemoveWorktree,
    DropRegistration,
    DeleteBranch,
    DeleteBuildOutput,
}

/// One thing that a clean-up does.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub action: Action,
    /// The primary checkout or bare repository.
    pub repo: DiskPath,
    /// A worktree's directory, or a branch's name.
    pub target: RawText,
    /// The disk that comes back. A hard-linked file counts for the step that deletes its last name.
    pub frees_bytes: i64,
    /// The disk that waits in the trash, and comes back when that is emptied.
    pub trash_bytes: i64,
    /// The folders from which files are deleted that no undo brings back, relative to target.
    pub deleted_for_good: Vec<RepoPath>,
    /// The files and folders that may exist nowhere else, relative to target. The trash keeps them.
    pub kept_in_trash: Vec<RepoPath>,
    /// The agents and processes that `komrad drop` ends first. No undo starts them again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    pub ended: Vec<String>,
}

/// A worktree or a branch that a clean-up leaves.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Staying {
    /// What is not done to it.
    pub action: Action,
    /// The primary checkout or bare repository.
    pub repo: DiskPath,
    /// A worktree's directory, or a branch's name.
    pub target: RawText,
    pub stays_because: Vec<Reason>,
    /// Whether that is because git or the disk failed.
    pub failed: bool,
}

impl Staying {
    /// The kinds that `also` would need for it to go, if nothing else holds it.
    pub fn goes_with(&self) -> Option<BTreeSet<Over>> {
        self.stays_because.iter().map(|reason| reason.over.first().copied()).collect()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RefusedTarget {
    /// A worktree's directory, or a branch's name.
    pub target: RawText,
    /// One line for each cause.
    pub reason: String,
    /// Whether git or the disk failed.
    pub failed: bool,
}
