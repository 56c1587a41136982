//! The names of files, and who may read them.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::process::{Flock, FlockType, fcntl_getlk};

use crate::os::Stat;
use crate::os::liveness::LockHolder;

/// The one spelling of a path that exists.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Another program's spelling of an absolute path, made fit to compare. No link is resolved.
pub fn as_on_disk(path: &Path) -> PathBuf {
    path.to_owned()
}

/// The path for a library that hands it to the system as it is.
pub fn in_full(path: &Path) -> io::Result<PathBuf> {
    Ok(path.to_owned())
}

/// Neither the opening nor a read waits for another process, whatever is in the file's place.
pub fn open_without_waiting(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    let flags = OFlags::NONBLOCK | OFlags::NOCTTY;
    let file = options.custom_flags(flags.bits().cast_signed()).open(path)?;
    // With no writer, one would read as an empty file.
    if file.metadata()?.file_type().is_fifo() {
        return Err(io::Error::other("it is a named pipe, not a file"));
    }
    Ok(file)
}

pub fn create_private_dirs(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_new_private(path: &Path) -> io::Result<File> {
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

pub fn is_private(path: &Path) -> io::Result<bool> {
    Ok(path.metadata()?.mode() & 0o077 == 0)
}

/// Whether this user can delete what is in the folder. Its owner can, after a `chmod`.
pub fn may_change(dir: &Path, stat: &Stat) -> bool {
    use rustix::fs::{Access, AtFlags, CWD, accessat};
    static USER: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| rustix::process::geteuid().as_raw());
    stat.owner == *USER || accessat(CWD, dir, Access::WRITE_OK | Access::EXEC_OK, AtFlags::EACCESS).is_ok()
}

/// Asking takes no lock, and works from inside a sandbox. It drops this process's own locks of that kind on the file.
pub fn range_lock_holder(file: &File) -> io::Result<Option<LockHolder>> {
    let lock = fcntl_getlk(file, &Flock::from(FlockType::WriteLock))?;
    Ok(lock.map(|lock| LockHolder { pid: lock.pid.map(|pid| pid.as_raw_nonzero().get()) }))
}
