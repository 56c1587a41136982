//! Whom a worktree's git directory names as its user. A session that makes a worktree in the middle of a turn
//! stays where it was, so its own records do not lead there.

use std::path::Path;

use crate::error::Result;
use crate::model::SessionId;
use crate::os::files;
use crate::providers::{Claim, PROVIDERS};
use crate::worktree::LocatedWorktree;

/// The file that names the session for which komrad made the worktree.
const MADE_FOR: &str = "komrad-session";

/// Makes the worktree in use for as long as this session is live.
pub fn record(dir: &Path, id: &SessionId) -> Result<()> {
    match LocatedWorktree::read(dir)?.registration() {
        Some(own) => files::write_atomically(&own.git_dir.join(MADE_FOR), id.as_str().as_bytes()),
        None => Ok(()),
    }
}

pub(super) fn on(located: &LocatedWorktree) -> Vec<Claim> {
    let Some(own) = located.registration().filter(|own| !own.is_primary()) else { return Vec::new() };
    let made_for = files::read_text(&own.git_dir.join(MADE_FOR)).ok().flatten();
    let made_for = made_for.and_then(|id| SessionId::parse(&id).ok()).map(Claim::Session);
    PROVIDERS.iter().filter_map(|provider| (provider.claim)(&own.git_dir)).chain(made_for).collect()
}
