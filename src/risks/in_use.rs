//! Who is in the worktree: live agents, and processes that have their working directory there.

use std::path::Path;

use super::Occasion;
use crate::error::{Code, IoContext, Result};
use crate::model::{OsText, Risk, RiskKind};
use crate::os::platform::{self, Process};
use crate::store::AgentRow;

const SHELLS: [&str; 9] = ["sh", "bash", "dash", "zsh", "fish", "ksh", "tcsh", "nu", "pwsh"];

pub fn agents(agents: &[AgentRow]) -> Vec<Risk> {
    let risk = |AgentRow { id, name, .. }: &AgentRow| {
        let message =
            format!("the agent '{name}' works here; archive it with `komrad rpc archive-agents --ids {id}`");
        RiskKind::Occupied.with(message, Vec::new())
    };
    agents.iter().filter(|agent| agent.is_live()).map(risk).collect()
}

/// The process and those above it, nearest first.
fn lineage(process: Process) -> impl Iterator<Item = Process> {
    std::iter::successors(Some(process), |process| platform::process(process.parent)).take(64)
}

pub fn processes(dir: &Path, occasion: Occasion) -> Result<Vec<Risk>> {
    let inside = platform::working_in(dir).cannot("find the processes that work in", dir)?;
    if inside.is_empty() {
        return Ok(Vec::new());
    }
    let own = platform::process(std::process::id().cast_signed());
    let own = own.ok_or_else(|| Code::FailedPrecondition.with("the table of processes cannot be read"))?;
    // Asking about the directory that one stands in is the usual thing, and no risk. Removing it is.
    let shell = lineage(own.clone())
        .find(|above| above.group != own.group)
        .filter(|above| SHELLS.contains(&&*above.name));
    let is_caller = |process: &Process| {
        process.group == own.group || shell.as_ref().is_some_and(|shell| shell.group == process.group)
    };

    let (mut users, mut paths) = (Vec::new(), Vec::new());
    for (pid, cwd) in inside {
        let Some(process) = platform::process(pid) else { continue };
        // Any komrad's gits are passing readers, this one's and a server's alike.
        let is_ours = lineage(process.clone()).any(|above| above.name == own.name);
        if !is_ours
            && (occasion == Occasion::Removing || !is_caller(&process))
            && platform::process(pid).is_some()
        {
            users.push(format!("{} (pid {pid})", process.name));
            paths.push(OsText::new(
                cwd.strip_prefix(dir).ok().filter(|path| *path != Path::new("")).unwrap_or(".".as_ref()),
            ));
        }
    }
    Ok(super::about(RiskKind::InUse, paths, |_, _| {
        let more = if users.len() > 3 { format!(" and {} more", users.len() - 3) } else { String::new() };
        format!(
            "it is the working directory of {}{more}; end that, or cd elsewhere",
            users[..users.len().min(3)].join(", ")
        )
    }))
}
