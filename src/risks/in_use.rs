//! Live agents and processes in the worktree, and what leads into it from outside.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::about;
use crate::disk::SharedFile;
use crate::error::Result;
use crate::model::{Risk, RiskKind};
use crate::os::platform::Use;
use crate::presence::{Presence, Reference, ReferenceKind, Visitor};
use crate::store::AgentRow;
use crate::worktree::OpenedWorktree;

pub fn agents(agents: &[AgentRow]) -> Vec<Risk> {
    let risk = |AgentRow { id, name, .. }: &AgentRow| {
        let message = format!("the agent '{name}' works here; end that with `komrad stop {id}`");
        RiskKind::Occupied.with(message, Vec::new())
    };
    agents.iter().filter(|agent| agent.is_live()).map(risk).collect()
}

pub fn processes(presence: &Presence) -> Result<Vec<Risk>> {
    let doubt = presence.hidden.map(|cause| {
        let message = format!("{cause}, so it cannot see whether a process is using this; run it outside");
        Risk { is_doubt: true, ..RiskKind::InUse.with(message, Vec::new()) }
    });
    let visitors = match &presence.processes {
        Err(_) if doubt.is_some() => &[][..],
        listed => listed.as_ref().map_err(Clone::clone)?,
    };
    let (mounting, visitors): (Vec<&Visitor>, Vec<_>) =
        visitors.iter().partition(|visitor| visitor.how == Use::Mounts);
    let (mut running, others): (Vec<&Visitor>, Vec<_>) =
        visitors.into_iter().partition(|visitor| visitor.how == Use::Runs);
    running.retain(|visitor| others.iter().all(|other| other.pid != visitor.pid));
    let (standing, writing): (Vec<&Visitor>, _) =
        others.iter().partition(|visitor| visitor.how == Use::WorkingDir);
    let paths = |visitors: &[&Visitor]| visitors.iter().map(|visitor| visitor.path.clone()).collect();
    let mut risks = about(RiskKind::InUse, paths(&standing), |_, _| {
        format!("it is the working directory of {}; end that, or cd elsewhere", names(&standing))
    });
    risks.extend(about(RiskKind::InUse, paths(&writing), |_, examples| {
        format!("{} has {examples} open for writing; end that", names(&writing))
    }));
    risks.extend(about(RiskKind::InUse, paths(&running), |_, examples| {
        format!("{} is running or has loaded {examples}; end that", names(&running))
    }));
    risks.extend(about(RiskKind::InUse, paths(&mounting), |_, _| {
        format!("it is mounted in the container or sandbox of {}; end that", names(&mounting))
    }));
    risks.extend(doubt);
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

/// One risk for each kind of reference. Those from a worktree that is `gone` do not count.
pub fn references(
    presence: &Presence,
    opened: Option<&OpenedWorktree>,
    gone: &BTreeSet<PathBuf>,
) -> Result<Vec<Risk>> {
    let mut references = presence.references(opened)?;
    references.retain(|reference| !reference.path.path().ancestors().any(|dir| gone.contains(dir)));
    let risk = |alike: &[Reference]| {
        let (what, remedy) = match alike[0].kind {
            ReferenceKind::Symlink => ("the symlink", "point that elsewhere"),
            ReferenceKind::Hook => ("the git hook", "install that again from another worktree"),
            ReferenceKind::HooksPath => {
                ("core.hooksPath for", "point that elsewhere with `git config core.hooksPath FOLDER`")
            }
            ReferenceKind::OwnHooksPath => (
                "core.hooksPath for",
                "point that elsewhere with `git config --worktree core.hooksPath` there",
            ),
            ReferenceKind::Package => ("the linked package", "unlink that, or link it from another worktree"),
            ReferenceKind::Command => ("the command", "delete that, or point it elsewhere"),
            ReferenceKind::GitSetting => ("a setting in", "point that elsewhere"),
            ReferenceKind::EditableInstall => {
                ("the editable install", "uninstall that package, or install it from another worktree")
            }
            ReferenceKind::Interpreter => {
                ("the interpreter of", "make that virtual environment again with another Python")
            }
        };
        let more = if alike.len() > 1 { format!(" (and {} more)", alike.len() - 1) } else { String::new() };
        RiskKind::InUse.with(format!("{what} {}{more} leads into it; {remedy}", alike[0].path), Vec::new())
    };
    Ok(references.chunk_by(|one, other| one.kind == other.kind).map(risk).collect())
}

fn names(visitors: &[&Visitor]) -> String {
    let mut names: Vec<String> =
        visitors.iter().map(|visitor| format!("{} (pid {})", visitor.name, visitor.pid)).collect();
    names.dedup();
    let more = if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
    format!("{}{more}", names[..names.len().min(3)].join(", "))
}
