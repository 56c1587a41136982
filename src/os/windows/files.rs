//! The names of files, and who may read them.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::GENERIC_WRITE;
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateDirectoryW, CreateFileW, FILE_ADD_FILE, FILE_ATTRIBUTE_NORMAL, FILE_SHARE_DELETE,
    FILE_SHARE_READ, FILE_SHARE_WRITE,
};

use super::access::{self, Descriptor};
pub use super::paths::verbatim as in_full;
use super::{check, own, paths, stat};
use crate::os::liveness::LockHolder;
use crate::os::{Stat, files};

/// The one spelling of a path that exists: with backslashes, long names, and the letter case of the disk.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(paths::plain)
}

/// Another program's spelling of an absolute path, made fit to compare. No link is resolved.
pub fn as_on_disk(path: &Path) -> PathBuf {
    if path.ancestors().any(Path::is_symlink) { path.components().collect() } else { files::resolve(path) }
}

/// No folder can hold a named pipe here.
pub fn open_without_waiting(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.open(path)
}

pub fn create_private_dirs(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|part| !part.is_dir()).collect();
    for folder in missing.into_iter().rev().filter(|folder| folder.file_name().is_some()) {
        let (name, private) = (paths::wide(folder)?, Descriptor::private()?);
        // SAFETY: the name ends in a NUL, and the descriptor outlives the call.
        match check(unsafe { CreateDirectoryW(name.as_ptr(), &private.for_a_new_entry()) }) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.is_dir() => {}
            created => created?,
        }
    }
    Ok(())
}

pub fn create_new_private(path: &Path) -> io::Result<File> {
    let (name, private) = (paths::wide(path)?, Descriptor::private()?);
    let (sharing, security) =
        (FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, private.for_a_new_entry());
    // SAFETY: the name ends in a NUL, the descriptor outlives the call, and the handle is new.
    let file = unsafe {
        own(CreateFileW(
            name.as_ptr(),
            GENERIC_WRITE,
            sharing,
            &security,
            CREATE_NEW,
            FILE_ATTRIBUTE_NORMAL,
            null_mut(),
        ))
    };
    file.map(File::from)
}

pub fn is_private(path: &Path) -> io::Result<bool> {
    access::is_private(&access::list_of(path)?)
}

/// Whether this user can change what is in the folder.
pub fn may_change(dir: &Path, _stat: &Stat) -> bool {
    stat::open(dir, FILE_ADD_FILE, stat::ITSELF).is_ok()
}

/// Windows tells of a lock only by refusing another, so for an instant this takes one. It never names the holder.
pub fn range_lock_holder(file: &File) -> io::Result<Option<LockHolder>> {
    match file.try_lock() {
        Ok(()) => file.unlock().map(|()| None),
        Err(TryLockError::WouldBlock) => Ok(Some(LockHolder { pid: None })),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
