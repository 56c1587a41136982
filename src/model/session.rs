use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::{AgentState, DiskPath, Oid, RefName, Timestamp};
use crate::error::{Code, Result};

/// A GUID in lower case, or another id of letters, digits, `_` and `-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl SessionId {
    pub const GUID_LENGTH: usize = Hyphenated::LENGTH;
    const LONGEST: usize = 128;

    /// What passes is safe as a file's name, as a word in a shell, and as an argument.
    pub fn parse(text: &str) -> Result<SessionId> {
        let id = text.trim();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if (1..=SessionId::LONGEST).contains(&id.len()) && id.bytes().all(is_plain) && !id.starts_with('-') {
            let is_guid = id.parse::<Hyphenated>().is_ok();
            return Ok(SessionId(if is_guid { id.to_ascii_lowercase() } else { id.to_owned() }));
        }
        let shown: String = text.chars().take(60).collect();
        Err(Code::InvalidArgument.with(format!(
            "'{shown}' is not a session id, which is a GUID, or up to 128 letters, digits, _ and -"
        )))
    }

    /// For the programs whose ids are all GUIDs.
    pub fn guid(text: &str) -> Option<SessionId> {
        text.trim().parse::<Hyphenated>().ok().map(|_| SessionId(text.trim().to_ascii_lowercase()))
    }

    pub fn is_guid(&self) -> bool {
        self.0.parse::<Hyphenated>().is_ok()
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
    /// Its program, such as `claude` or `opencode`.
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
    /// For a live one: what it asks while it waits, or the start of its last answer while it is idle.
    pub last_message: Option<String>,
    /// The subagents that it has at work. In a worktree's row, only those that work there.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<SessionSubagent>>")]
    pub subagents: Vec<SessionSubagent>,
}

/// A conversation that a session has started for a part of its work.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SessionSubagent {
    pub id: String,
    pub title: Option<String>,
    /// Left out when it works where its session does.
    pub directory: Option<DiskPath>,
}

impl fmt::Display for SessionSubagent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.title.as_ref().map_or(self.id.clone(), |title| format!("\"{title}\"")).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_guid_passes_and_one_wrong_character_fails_it(guid in "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", at in 0..36usize, wrong in "[/.$%é\0]") {
            prop_assert_eq!(SessionId::parse(&guid).unwrap().0, guid.to_lowercase());
            let mut spoiled = guid;
            spoiled.replace_range(at..=at, &wrong);
            prop_assert!(SessionId::parse(&spoiled).is_err());
        }
    }
}
