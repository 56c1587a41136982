use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::Oid;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Landed {
    /// How many of the commits counted by ahead have reached the base by a squash, rebase or pick.
    pub landed_commits: i32,
    /// Whether landedCommits equals ahead. Uncommitted work does not enter into it.
    pub landed: bool,
    /// Where they landed only as a part of more work, such as with a reviewer's commit: the last commit of that.
    pub landed_as: Option<Oid>,
    /// The base's commits that brought them, newest first.
    pub landed_in: Vec<Oid>,
    /// The base's commits that took back work which had landed, newest first.
    pub undone_by: Vec<Oid>,
    /// The base's commits that had brought the work which undoneBy took back, newest first.
    pub had_landed_in: Vec<Oid>,
}
