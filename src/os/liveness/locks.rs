//! The locks of other programs. A lock goes with its process, so a reused pid cannot mislead.

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::lock_table::LockTable;
use super::system;
use crate::error::{Error, IoContext, Result};
use crate::os::files;
use crate::os::system::files::range_lock_holder;

#[derive(Clone, Copy)]
pub struct LockHolder {
    pub pid: Option<i32>,
}

/// The system's list of `flock`s, read when it is first needed.
#[derive(Default)]
pub struct Locks(OnceLock<Option<LockTable>>);

impl Locks {
    #[cfg(all(test, unix))]
    pub fn without_table() -> Locks {
        Locks(OnceLock::from(None))
    }

    fn table(&self) -> Option<&LockTable> {
        self.0.get_or_init(system::lock_table).as_ref()
    }

    /// Trying the lock could for an instant keep its owner from taking it, so that is done only where
    /// the list cannot tell.
    pub fn on(&self, path: &Path) -> Result<Option<LockHolder>> {
        let metadata = files::optional(path.metadata()).cannot("look at", path)?;
        let Some(metadata) = metadata.filter(|metadata| metadata.is_file()) else { return Ok(None) };
        if let Some(table) = self.table() {
            let listed = table.locks.iter().find(|lock| system::is_lock_on(lock, path, &metadata));
            if listed.is_some() || table.is_whole {
                return Ok(listed.map(|lock| LockHolder { pid: Some(lock.pid) }));
            }
        }
        let Some(file) = files::optional(File::open(path)).cannot("open", path)? else { return Ok(None) };
        match file.try_lock_shared() {
            Ok(()) => file.unlock().cannot("unlock", path).map(|()| None),
            Err(TryLockError::WouldBlock) => Ok(Some(LockHolder { pid: None })),
            Err(TryLockError::Error(error)) => Err(Error::io("try the lock on", path, &error)),
        }
    }

    /// The files below `dir` that this user's lock holders have open, which spares a search of
    /// thousands of folders. `None` where only a search can tell.
    pub fn held_under(&self, dir: &Path) -> Option<Vec<PathBuf>> {
        let (table, dir) = (self.table().filter(|table| table.is_whole)?, files::canonical(dir).ok()?);
        let holders: BTreeSet<i32> = table.locks.iter().map(|lock| lock.pid).collect();
        let open = holders.into_iter().filter_map(system::open_files).flatten();
        Some(open.filter(|path| path.starts_with(&dir)).collect())
    }
}

/// One of those who hold a lock on a part of the file, as SQLite's are.
pub fn range_lock_on(path: &Path) -> Result<Option<LockHolder>> {
    let file = files::optional(files::open_without_waiting(path, File::options().read(true)))
        .cannot("open", path)?;
    let Some(file) = file else { return Ok(None) };
    range_lock_holder(&file).cannot("look for locks on", path)
}
