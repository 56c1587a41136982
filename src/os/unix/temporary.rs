//! The lock on a temporary folder.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use crate::os::files;

pub fn create(builder: &mut tempfile::Builder) -> io::Result<PathBuf> {
    Ok(builder.permissions(Permissions::from_mode(0o700)).tempdir()?.keep())
}

/// `None` if a sweep has taken it.
pub fn hold(folder: &Path) -> io::Result<Option<File>> {
    let folder = files::optional(open(folder))?;
    Ok(folder.filter(|folder| !matches!(folder.try_lock(), Err(TryLockError::WouldBlock))))
}

/// The lock, if the folder is this user's and nobody holds it.
pub fn take_over(folder: &Path) -> Option<File> {
    let (folder, user) = (open(folder).ok()?, rustix::process::geteuid().as_raw());
    let is_own = folder.metadata().is_ok_and(|it| it.uid() == user && it.mode() & 0o077 == 0);
    (is_own && folder.try_lock().is_ok()).then_some(folder)
}

pub fn delete(folder: &Path, _lock: Option<File>) {
    let _ = fs::remove_dir_all(folder);
}

/// A thread that is still at work may create a deleted folder again, as the parent of a file.
pub fn before_deleting_all() {
    rustix::process::umask(Mode::RWXG | Mode::RWXO);
}

/// Follows no link, since any user can make one in `/tmp`.
fn open(folder: &Path) -> io::Result<File> {
    let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::open(folder, flags, Mode::empty())?.into())
}
