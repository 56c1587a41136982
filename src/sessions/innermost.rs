//! A session belongs to the innermost worktree around its directory.

use std::path::Path;

use crate::os::files;
use crate::worktree::LocatedWorktree;

/// Whether a session in `dir` is this worktree's.
pub fn holds(located: &LocatedWorktree, dir: &Path) -> bool {
    let resolved = files::resolve(dir);
    dir.is_absolute() && resolved.starts_with(&located.dir) && is_innermost(located, &resolved)
}

/// A submodule or a clone inside a linked worktree would be removed with it, so a session there is
/// that worktree's too.
pub fn is_innermost(located: &LocatedWorktree, dir: &Path) -> bool {
    let is_linked = |dir: &Path| {
        LocatedWorktree::read(dir)
            .is_ok_and(|inner| inner.registration().is_some_and(|own| !own.is_primary()))
    };
    let mut between = dir.ancestors().take_while(|above| *above != located.dir);
    !between.any(|above| above.join(".git").exists() && (located.is_primary() || is_linked(above)))
}
