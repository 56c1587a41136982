//! Temporary folders that no other user can enter, and that do not outlast komrad.
//!
//! A folder is locked while it is in use. The kernel releases the lock when its holder is killed, so a
//! later call knows which folders to delete.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{env, io, thread};

use super::parallel::lock;
use super::system::temporary as system;
use crate::error::{IoContext, Result};

const PREFIX: &str = "komrad-scratch-";
const RANDOM_CHARACTERS: usize = 12;
/// A call may make hundreds of folders, and a server runs for weeks.
const SWEEP_EVERY: Duration = Duration::from_secs(60);
/// How long an exit waits for its folders to be deleted. The rest is left for a sweep.
const EXIT_DELAY: Duration = Duration::from_millis(200);

static IN_USE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static LAST_SWEEP: Mutex<Option<Instant>> = Mutex::new(None);

/// A folder in `$TMPDIR`, deleted when this is dropped.
pub struct PrivateDir {
    path: PathBuf,
    lock: Option<File>,
}

impl PrivateDir {
    pub fn new() -> Result<PrivateDir> {
        sweep();
        PrivateDir::create().cannot("write in", env::temp_dir())
    }

    fn create() -> io::Result<PrivateDir> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).rand_bytes(RANDOM_CHARACTERS);
        let mut in_use = lock(&IN_USE);
        // Another komrad's sweep can take the folder in the instant before it is locked.
        loop {
            let path = system::create(&mut builder)?;
            if let Some(folder) = system::hold(&path)?
                && path.exists()
            {
                in_use.push(path.clone());
                return Ok(PrivateDir { path, lock: Some(folder) });
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for PrivateDir {
    fn drop(&mut self) {
        system::delete(&self.path, self.lock.take());
        lock(&IN_USE).retain(|other| *other != self.path);
    }
}

/// Deletes this user's folders that nobody has locked.
fn sweep() {
    {
        let mut last = lock(&LAST_SWEEP);
        if last.is_some_and(|last| last.elapsed() < SWEEP_EVERY) {
            return;
        }
        *last = Some(Instant::now());
    }
    for entry in fs::read_dir(env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_str().and_then(|name| name.strip_prefix(PREFIX)).map(str::len)
            == Some(RANDOM_CHARACTERS)
            && let Some(lock) = system::take_over(&entry.path())
        {
            system::delete(&entry.path(), Some(lock));
        }
    }
}

/// For a process that is about to exit while other threads work. It lets them make no more folders.
pub fn delete_all() {
    system::before_deleting_all();
    let (sender, deleted) = mpsc::channel();
    thread::spawn(move || {
        let in_use = lock(&IN_USE);
        in_use.iter().for_each(|path| drop(fs::remove_dir_all(path)));
        std::mem::forget(in_use);
        sender.send(())
    });
    let _ = deleted.recv_timeout(EXIT_DELAY);
}
