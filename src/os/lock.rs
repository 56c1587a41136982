//! Advisory file locks. The kernel releases one when its holder dies, so none goes stale.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::{Deadline, files};
use crate::error::{Error, IoContext, Result};

pub struct Lock(File);

impl Lock {
    pub fn acquire(path: &Path, deadline: &Deadline) -> Result<Lock> {
        files::create_private_dir(path.parent().unwrap_or(path))?;
        let file = files::open_without_waiting(path, File::options().create(true).read(true).append(true))
            .cannot("open", path)?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::Error(error)) => return Err(Error::io("lock", path, &error)),
                Err(TryLockError::WouldBlock) => {
                    deadline
                        .check()
                        .map_err(|error| error.prefixed("waiting for another komrad to finish"))?;
                    std::thread::sleep(Duration::from_millis(5));
                }
            }
        }
    }

    pub fn is_held(path: &Path) -> bool {
        files::open_without_waiting(path, File::options().read(true))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for Lock {
    /// Closing would not be enough while a child that is being started still shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
