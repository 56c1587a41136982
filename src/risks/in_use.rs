//! Live agents and processes in the worktree, and other worktrees that depend on it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::about;
use crate::disk::SharedFile;
use crate::error::Result;
use crate::model::{Risk, RiskKind};
use crate::presence::{Presence, Visitor};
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
    let (writing, standing): (Vec<&Visitor>, _) = visitors.iter().partition(|visitor| visitor.writes);
    let paths = |visitors: &[&Visitor]| visitors.iter().map(|visitor| visitor.path.clone()).collect();
    let mut risks = about(RiskKind::InUse, paths(&standing), |_, _| {
        format!("it is the working directory of {}; end that, or cd elsewhere", names(&standing))
    });
    risks.extend(about(RiskKind::InUse, paths(&writing), |_, examples| {
        format!("{} has {examples} open for writing; end that", names(&writing))
    }));
    Ok(risks)
}

pub fn writers_by_another_name(presence: &Presence, shared: &[SharedFile]) -> Vec<Risk> {
    let risk = |writer: &Visitor| {
        let message =
            format!("{} writes to one of its files through a hard link; end that", names(&[writer]));
        RiskKind::InUse.with(message, Vec::new())
    };
    presence.writing_to(shared).iter().map(risk).collect()
}

pub fn links(presence: &Presence, gone: &BTreeSet<PathBuf>) -> Vec<Risk> {
    let links =
        presence.links.iter().filter(|link| !link.path.parent().is_some_and(|from| gone.contains(from)));
    let message =
        |path: &PathBuf| format!("the symlink {} leads into it; point that elsewhere", path.display());
    links.map(|link| RiskKind::InUse.with(message(&link.path), Vec::new())).collect()
}

fn names(visitors: &[&Visitor]) -> String {
    let mut names: Vec<String> =
        visitors.iter().map(|visitor| format!("{} (pid {})", visitor.name, visitor.pid)).collect();
    names.dedup();
    let more = if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
    format!("{}{more}", names[..names.len().min(3)].join(", "))
}
