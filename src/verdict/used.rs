//! The last sign of a person or an agent in a worktree. Git's housekeeping and komrad's reads leave none.

use std::path::Path;

use super::Subject;
use crate::git::Status;
use crate::model::Timestamp;

pub fn used_at(
    subject: &Subject,
    status: Option<&Status>,
    head_moved_at: Option<Timestamp>,
) -> Option<Timestamp> {
    let (dir, presence) = (&subject.located.dir, subject.presence);
    // A `.git` file is written when the worktree is made, moved or restored.
    let link = dir.join(".git").symlink_metadata().ok().filter(|link| link.is_file());
    let made_at = link.and_then(|link| link.modified().ok()).map(Timestamp::from);
    let orphan_changed_at = subject.opened.is_none().then(|| written_at(dir)).flatten();

    let uncommitted = status.into_iter().flat_map(|status| status.modified.iter().chain(&status.untracked));
    // The deletion of a file shows in the folder that held it.
    let edits = uncommitted.filter_map(|path| dir.join(path).ancestors().find_map(written_at));
    let agents =
        presence.agents.iter().flat_map(|agent| agent.archived_at.into_iter().chain([agent.changed_at]));
    let others = [made_at.or(orphan_changed_at), head_moved_at, presence.sessions.used_at];
    others.into_iter().flatten().chain(edits).chain(agents).max()
}

fn written_at(path: &Path) -> Option<Timestamp> {
    path.symlink_metadata().and_then(|metadata| metadata.modified()).ok().map(Timestamp::from)
}
