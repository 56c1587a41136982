//! Paths as callers give them.

use std::path::{Path, PathBuf};

use crate::error::{Code, IoContext, Result};
use crate::os::files;

/// The canonical form of a directory that exists.
pub fn canonical(path: &Path) -> Result<PathBuf> {
    if path.as_os_str().is_empty() {
        return Err(Code::InvalidArgument.with("the directory's path is empty"));
    }
    let found = files::optional(path.canonicalize()).cannot("look at", path)?;
    match found.or_else(|| with_real_bytes(path)?.canonicalize().ok()) {
        Some(dir) if dir.is_dir() => Ok(dir),
        Some(_) => Err(Code::NotFound.with(format!("{} is not a directory", path.display()))),
        None => Err(Code::NotFound.with(format!("{} does not exist", path.display()))),
    }
}

/// JSON spells bytes that are not UTF-8 as U+FFFD, and callers hand those spellings back. This finds
/// the one path that is spelled so.
fn with_real_bytes(path: &Path) -> Option<PathBuf> {
    let name = path.file_name().filter(|_| path.to_string_lossy().contains('\u{fffd}'));
    let (Some(name), Some(parent)) = (name, path.parent()) else { return Some(Path::new(".").join(path)) };
    let siblings = files::children(&with_real_bytes(parent)?).ok()?;
    let mut alike = siblings
        .into_iter()
        .filter(|path| path.file_name().is_some_and(|own| *own.to_string_lossy() == *name));
    alike.next().filter(|_| alike.next().is_none())
}

/// The innermost directory at or above `dir` that has a `.git`.
pub fn worktree_around(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}
