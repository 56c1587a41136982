//! Coding agents' sessions that are live in the worktree.

use crate::model::{Risk, RiskKind};
use crate::presence::sessions::InWorktree;

pub fn check(sessions: &InWorktree) -> Vec<Risk> {
    let live = sessions.shown.iter().filter(|session| session.live == Some(true));
    let in_use = live.map(|session| {
        RiskKind::InUse.with(format!("the session {} is live here; end it", session.id), Vec::new())
    });
    in_use.chain(sessions.unknown.iter().map(|cause| RiskKind::Unchecked.with(cause, Vec::new()))).collect()
}
