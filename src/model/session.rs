use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::{AgentState, DiskPath, Oid, RefName, Timestamp};
use crate::error::{Code, Result};

/// A GUID in lower case. Having been checked, it is safe as part of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl SessionId {
    pub const LENGTH: usize = Hyphenated::LENGTH;

    pub fn parse(text: &str) -> Result<SessionId> {
        if let Ok(guid) = text.trim().parse::<Hyphenated>() {
            return Ok(SessionId(guid.to_string()));
        }
        let shown: String = text.chars().take(60).collect();
        Err(Code::InvalidArgument
            .with(format!("'{shown}' is not a session id, which is a GUID of 8-4-4-4-12 hex digits")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// When it was made, if it is of the kind that says so.
    pub fn made_at(&self) -> Option<Timestamp> {
        let (seconds, _) = Uuid::try_parse(&self.0).ok()?.get_timestamp()?.to_unix();
        Some(Timestamp::from_seconds(seconds.try_into().ok()?))
    }
}

impl TryFrom<String> for SessionId {
    type Error = String;

    fn try_from(text: String) -> Result<SessionId, String> {
        SessionId::parse(&text).map_err(|error| error.message)
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// One record of `git worktree list`.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SessionWorktree {
    /// Its directory.
    pub path: DiskPath,
    /// The branch checked out there, or null.
    pub branch: Option<RefName>,
    /// The commit checked out there, or null.
    pub head: Option<Oid>,
    pub is_bare: bool,
    pub is_detached: bool,
    pub is_primary: bool,
    /// Whether the directory is still there.
    pub exists: bool,
}

/// A way in which a session's branch override and git disagree.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Advisory {
    pub kind: AdvisoryKind,
    pub message: String,
    /// The worktree that has the branch checked out, or null.
    pub suggested_path: Option<DiskPath>,
    /// That worktree's branch, or null.
    pub suggested_branch: Option<RefName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub enum AdvisoryKind {
    BranchNotFound,
    BranchInDifferentWorktree,
    NotARepository,
    GitUnavailable,
}

/// A coding agent's session, as a worktree's row shows it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeSession {
    pub id: SessionId,
    /// `claude`, `codex` or `copilot`.
    pub provider: String,
    /// Whether it is running now. Left out when that cannot be told.
    pub live: Option<bool>,
    /// What a live one is doing.
    pub state: Option<AgentState>,
    /// Its name, or the start of its first prompt.
    pub title: Option<String>,
    /// When its records were last written.
    pub used_at: Option<Timestamp>,
    /// The shell command that resumes it. Left out when there is nothing to resume.
    pub resume: Option<String>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_guid_passes_and_one_wrong_character_fails_it(guid in "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", at in 0..36usize, wrong in "[/.g%é\0]") {
            prop_assert_eq!(SessionId::parse(&guid).unwrap().0, guid.to_lowercase());
            let mut spoiled = guid;
            spoiled.replace_range(at..=at, &wrong);
            prop_assert!(SessionId::parse(&spoiled).is_err());
        }
    }
}
