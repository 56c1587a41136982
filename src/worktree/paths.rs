//! Paths as callers give them.

use std::path::{Path, PathBuf};

use crate::error::{Code, IoContext, Result};
use crate::os::files;

/// No system call takes a longer path.
pub const MAX_PATH_BYTES: usize = 4096;

/// The canonical form of a directory that exists.
pub fn canonical(path: &Path) -> Result<PathBuf> {
    if path.as_os_str().is_empty() {
        return Err(Code::InvalidArgument.with("the directory's path is empty"));
    }
    if path.as_os_str().len() > MAX_PATH_BYTES {
        let start: String = path.to_string_lossy().chars().take(60).collect();
        return Err(
            Code::InvalidArgument.with(format!("the path {start}… is longer than {MAX_PATH_BYTES} bytes"))
        );
    }
    let found = files::optional(files::canonical(path)).cannot("look at", path)?;
    match found.or_else(|| files::canonical(&with_real_bytes(path)?).ok()) {
        Some(dir) if dir.is_dir() => Ok(dir),
        Some(_) => Err(Code::NotFound.with(format!("{} is not a directory", path.display()))),
        None => Err(Code::NotFound.with(format!("{} does not exist", path.display()))),
    }
}

/// JSON spells bytes that are not UTF-8 as U+FFFD, and callers hand those spellings back. This finds
/// the one path that is spelled so.
fn with_real_bytes(path: &Path) -> Option<PathBuf> {
    let mut real = PathBuf::from(".");
    for component in path.components() {
        let name = component.as_os_str();
        if !name.to_string_lossy().contains('\u{fffd}') {
            real.push(name);
            continue;
        }
        let mut alike = files::children(&real).ok()?;
        alike.retain(|path| {
            path.file_name().is_some_and(|own| own.to_string_lossy() == name.to_string_lossy())
        });
        real = alike.pop().filter(|_| alike.is_empty())?;
    }
    Some(real)
}

/// The innermost directory at or above `dir` that has a `.git`.
pub fn worktree_around(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}
