//! Live agents and processes in the worktree.

use crate::error::Result;
use crate::model::{Risk, RiskKind};
use crate::presence::Presence;
use crate::store::AgentRow;

pub fn agents(agents: &[AgentRow]) -> Vec<Risk> {
    let risk = |AgentRow { id, name, .. }: &AgentRow| {
        let message =
            format!("the agent '{name}' works here; archive it with `komrad rpc archive-agents --ids {id}`");
        RiskKind::Occupied.with(message, Vec::new())
    };
    agents.iter().filter(|agent| agent.is_live()).map(risk).collect()
}

pub fn processes(presence: &Presence) -> Result<Vec<Risk>> {
    let visitors = presence.processes.as_ref().map_err(Clone::clone)?;
    let paths = visitors.iter().map(|visitor| visitor.path.clone()).collect();
    let names: Vec<String> =
        visitors.iter().map(|visitor| format!("{} (pid {})", visitor.name, visitor.pid)).collect();
    Ok(super::about(RiskKind::InUse, paths, |_, _| {
        let more = if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
        format!(
            "it is the working directory of {}{more}; end that, or cd elsewhere",
            names[..names.len().min(3)].join(", ")
        )
    }))
}
