mod archive_agents;
pub mod by_name;
mod create_agent;
mod delete_agents;
mod get_agent;
mod list_agents;
mod prepare;
mod restore_agents;
mod retry_agent;
mod start;

use schemars::JsonSchema;
use serde::Serialize;

pub use archive_agents::ArchiveAgents;
pub use create_agent::CreateAgent;
pub use delete_agents::DeleteAgents;
pub use get_agent::GetAgent;
pub use list_agents::ListAgents;
pub use restore_agents::RestoreAgents;
pub use retry_agent::RetryAgent;
pub use start::start;

use crate::launcher;
use crate::model::Agent;
use crate::store::AgentRow;

#[derive(Serialize, JsonSchema)]
pub struct OneAgent {
    pub agent: Agent,
}

impl From<AgentRow> for OneAgent {
    fn from(row: AgentRow) -> OneAgent {
        OneAgent { agent: launcher::view(row) }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct StartedAgent {
    pub agent: Agent,
    /// Sentences for a person: where its worktree starts, what was copied, and the command that installs what was not.
    pub notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Agents {
    pub agents: Vec<Agent>,
}

impl From<Vec<AgentRow>> for Agents {
    fn from(rows: Vec<AgentRow>) -> Agents {
        Agents { agents: rows.into_iter().map(launcher::view).collect() }
    }
}
