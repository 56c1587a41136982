use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{DiskPath, RepoPath};

/// What an item of the trash brings back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ItemKind {
    // In the order in which they are restored.
    Branch,
    #[default]
    Worktree,
    Registration,
    BuildOutput,
}

/// What one removal did.
#[skip_serializing_none]
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// Its id in the trash.
    pub id: String,
    /// Where it was.
    pub dir: DiskPath,
    /// How much less disk its files take now, in bytes.
    pub freed_bytes: Option<i64>,
    /// The disk that it takes in the trash, in bytes.
    pub size_bytes: Option<i64>,
    /// The build output that no restore brings back, relative to dir.
    pub deleted_for_good: Vec<RepoPath>,
    /// What could not be tidied away. The worktree is gone from its place and can be restored.
    pub leftover: Option<String>,
}
