//! Coding agents' sessions that are live in the worktree.

use crate::model::{AgentState, Risk, RiskKind, WorktreeSession};
use crate::sessions::InWorktree;

pub fn check(sessions: &InWorktree) -> Vec<Risk> {
    let live = sessions.shown.iter().filter(|session| session.live == Some(true));
    let unchecked = sessions.unknown.iter().map(|cause| RiskKind::Unchecked.with(cause, Vec::new()));
    live.map(in_use).chain(unchecked).collect()
}

fn in_use(WorktreeSession { id, provider, state, subagents, .. }: &WorktreeSession) -> Risk {
    let doing = match state {
        Some(AgentState::Thinking) => "is working",
        Some(AgentState::Waiting) => "is waiting for you",
        _ => "is live",
    };
    let through =
        subagents.first().map(|first| format!(", with its subagent {}", first.id)).unwrap_or_default();
    RiskKind::InUse
        .with(format!("the {provider} session {id} {doing} here{through}; end it first"), Vec::new())
}
