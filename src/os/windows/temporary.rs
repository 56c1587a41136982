//! The lock on a temporary folder: a handle that lets nobody delete it.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_LIST_DIRECTORY, FILE_SHARE_READ, FILE_SHARE_WRITE,
};

use super::access::Descriptor;
use super::{files as private, is_error, stat};
use crate::os::{Stat, files};

/// It is still empty when it becomes private.
pub fn create(builder: &mut tempfile::Builder) -> io::Result<PathBuf> {
    let folder = builder.tempdir()?;
    Descriptor::private()?.give_to(folder.path())?;
    Ok(folder.keep())
}

/// `None` if a sweep has taken it.
pub fn hold(folder: &Path) -> io::Result<Option<File>> {
    let mut options = File::options();
    options.access_mode(FILE_LIST_DIRECTORY).share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE);
    match options.custom_flags(stat::ITSELF).open(folder) {
        Err(error) if is_error(&error, &[ERROR_SHARING_VIOLATION]) => Ok(None),
        Err(error) if is_error(&error, &[ERROR_ACCESS_DENIED]) && !folder.exists() => Ok(None),
        opened => files::optional(opened),
    }
}

/// The lock, if the folder is this user's and nobody holds it.
pub fn take_over(folder: &Path) -> Option<File> {
    let is_own = Stat::of(folder).ok()?.is_folder() && private::is_private(folder).ok()?;
    stat::open(folder, DELETE, stat::ITSELF).ok().filter(|_| is_own)
}

pub fn delete(folder: &Path, lock: Option<File>) {
    // A sweep's handle allows the deletion, and keeps others off until it is done. The holder's does not.
    if fs::remove_dir_all(folder).is_err() {
        drop(lock);
        let _ = fs::remove_dir_all(folder);
    }
}

/// A folder that is held cannot go. The next sweep takes it.
pub fn before_deleting_all() {}
