//! Deletes trees in parallel, by directory handle.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::cursor::{Dir, ReadDirBuffer};

use crate::error::{Code, Error, IoContext, Result};
use crate::os::entries::{open_child, remove_leaf, set_child_permissions};
use crate::os::files::{self, optional};
use crate::os::{Stat, parallel, platform};

/// An open folder. It is removed when the last job below it lets go of it.
struct OpenFolder {
    dir: Dir,
    path: PathBuf,
    /// `None` for a folder that is only being passed through.
    parent: Option<Arc<OpenFolder>>,
}

impl Drop for OpenFolder {
    fn drop(&mut self) {
        // If this fails, the top folder stays too, and that is reported.
        if let (Some(parent), Some(name)) = (&self.parent, self.path.file_name()) {
            let _ = parent.dir.remove_dir(name);
        }
    }
}

type DeleteJob = (Arc<OpenFolder>, OsString);

/// A path that is not there is no failure.
pub fn delete_tree(path: &Path) -> Result<()> {
    let (Some(above), Some(name), true) = (path.parent(), path.file_name(), files::exists(path)?) else {
        return Ok(());
    };
    let dir = Dir::open(above).cannot("open", above)?;
    let device = Stat::of_folder(&dir).cannot("look at", above)?.device;
    let mounts = platform::mounts_under(path).cannot("list the mounts in", path)?;
    let top = (Arc::new(OpenFolder { dir, path: above.to_owned(), parent: None }), name.to_owned());
    let failures = parallel::drain(
        vec![top],
        |(parent, name): DeleteJob, (failure, buffer): &mut (Option<Error>, ReadDirBuffer), jobs| {
            let path = parent.path.join(&name);
            let deleted = if mounts.contains(&path) {
                Err(mounted())
            } else {
                delete(parent, &name, device, buffer, jobs)
            };
            if let Err(error) = optional(deleted) {
                failure.get_or_insert_with(|| Error::io("delete", &path, &error));
            }
        },
    );
    failures.into_iter().find_map(|(failure, _)| failure).map_or(Ok(()), Err)?;
    if files::exists(path)? {
        return Err(Code::FailedPrecondition.with(format!("cannot delete all of {}", path.display())));
    }
    Ok(())
}

fn mounted() -> io::Error {
    io::Error::other("a file system is mounted there")
}

fn delete(
    parent: Arc<OpenFolder>,
    name: &OsStr,
    device: u64,
    buffer: &mut ReadDirBuffer,
    jobs: &mut Vec<DeleteJob>,
) -> io::Result<()> {
    let stat = Stat::of_child(&parent.dir, name)?;
    if !stat.is_folder() {
        return remove_leaf(&parent.dir, name);
    }
    if stat.device != device {
        return Err(mounted());
    }
    // Go's module cache and Bazel's output are read-only.
    if stat.mode & 0o700 != 0o700 {
        set_child_permissions(&parent.dir, name, 0o700)?;
    }
    let dir = open_child(&parent.dir, name)?;
    let folder = Arc::new(OpenFolder { dir, path: parent.path.join(name), parent: Some(parent) });
    // It is closed first. On Windows a folder goes only with its last handle, and its parent would not be empty.
    let mut listing = folder.dir.try_clone()?.read_dir(buffer)?;
    while let Some(child) = listing.next() {
        let child = child?;
        if child.file_type().is_dir() {
            jobs.push((folder.clone(), child.file_name().to_owned()));
        } else {
            optional(remove_leaf(&folder.dir, child.file_name()))?;
        }
    }
    Ok(())
}
