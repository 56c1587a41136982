use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{DiskPath, RefName, Timestamp};

/// An agent, as a worktree's row shows it.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorktreeAgent {
    /// The id that the agent operations take.
    pub id: String,
    /// The name that listings show.
    pub name: String,
    /// What it was doing when it was last looked at.
    pub state: AgentState,
    /// When it was archived. Left out while it is live.
    pub archived_at: Option<Timestamp>,
    /// Whether its branch existed before it did. Such a branch is never deleted.
    pub adopted: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    #[serde(flatten)]
    pub summary: WorktreeAgent,
    /// The worktree that it works in.
    pub dir: DiskPath,
    /// The branch that it was put on. Empty if HEAD was detached.
    pub branch: RefName,
    /// The base that its worktree is measured against. Empty if there was none to record.
    pub base: RefName,
    /// The workflow that it was started with.
    pub workflow: String,
    /// Whether it works in another agent's worktree.
    pub occupant: bool,
    /// Why it failed or why its pane cannot be read, or empty.
    pub error: String,
    /// The shell command that attaches a terminal to its pane. Left out when it has none.
    pub attach: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum AgentState {
    #[serde(rename = "AGENT_STATE_IDLE")]
    Idle,
    #[serde(rename = "AGENT_STATE_THINKING")]
    Thinking,
    #[serde(rename = "AGENT_STATE_WAITING")]
    Waiting,
    #[serde(rename = "AGENT_STATE_SETTING_UP")]
    SettingUp,
    #[serde(rename = "AGENT_STATE_FAILED_TO_CREATE")]
    FailedToCreate,
    #[serde(rename = "AGENT_STATE_FAILED_TO_CLEANUP")]
    FailedToCleanup,
    #[serde(rename = "AGENT_STATE_UNCERTAIN")]
    Uncertain,
}
