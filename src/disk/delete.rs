//! Deletes trees in parallel, by directory handle.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::cursor::{Dir, ReadDirBuffer};
use walkdir::os::unix::{MetadataExt, PermissionsExt};

use super::open_child;
use crate::error::{Code, Error, IoContext, Result};
use crate::os::files::{self, optional};
use crate::os::{parallel, platform};

/// An open folder. It is removed when the last job below it lets go of it.
struct Folder {
    dir: Dir,
    path: PathBuf,
    /// `None` for a folder that is only being passed through.
    parent: Option<Arc<Folder>>,
}

impl Drop for Folder {
    fn drop(&mut self) {
        // If this fails, the top folder stays too, and that is reported.
        if let (Some(parent), Some(name)) = (&self.parent, self.path.file_name()) {
            let _ = parent.dir.remove_dir(name);
        }
    }
}

type Job = (Arc<Folder>, OsString);

pub fn delete_tree(path: &Path) -> Result<()> {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) if files::exists(path)? => delete_within(parent, &[name.into()]),
        _ => Ok(()),
    }
}

/// Deletes these relative paths below `base`. One that is not there, or lies behind a symlink, is skipped.
pub fn delete_within(base: &Path, paths: &[PathBuf]) -> Result<()> {
    let top = Dir::open(base).cannot("open", base)?;
    let device = top.self_metadata().cannot("look at", base)?.dev();
    let mounts = platform::mounts_under(base).cannot("list the mounts in", base)?;
    let mut doomed = Vec::new();
    // In groups, so that thousands of scattered `__pycache__` do not need a descriptor each at once.
    for group in paths.chunks(64) {
        let mut jobs = Vec::new();
        for path in group {
            let (Some(above), Some(name)) = (path.parent(), path.file_name()) else { continue };
            if let Ok(dir) =
                top.try_clone().and_then(|top| above.iter().try_fold(top, |dir, part| open_child(&dir, part)))
            {
                jobs.push((Arc::new(Folder { dir, path: base.join(above), parent: None }), name.to_owned()));
                doomed.push(base.join(path));
            }
        }
        let failures = parallel::drain(
            jobs,
            |(parent, name): Job, (failure, buffer): &mut (Option<Error>, ReadDirBuffer), jobs| {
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
    }
    match doomed.iter().find(|path| path.symlink_metadata().is_ok()) {
        Some(path) => Err(Code::FailedPrecondition.with(format!("cannot delete all of {}", path.display()))),
        None => Ok(()),
    }
}

fn mounted() -> io::Error {
    io::Error::other("a file system is mounted there")
}

fn delete(
    parent: Arc<Folder>,
    name: &OsStr,
    device: u64,
    buffer: &mut ReadDirBuffer,
    jobs: &mut Vec<Job>,
) -> io::Result<()> {
    let metadata = parent.dir.symlink_metadata(name)?;
    if !metadata.is_dir() {
        return parent.dir.remove_file(name);
    }
    if metadata.dev() != device {
        return Err(mounted());
    }
    // Go's module cache and Bazel's output are read-only.
    if metadata.mode() & 0o700 != 0o700 {
        parent.dir.set_permissions(name, walkdir::Permissions::from_mode(0o700))?;
    }
    let dir = open_child(&parent.dir, name)?;
    let mut listing = dir.try_clone()?.read_dir(buffer)?;
    let folder = Arc::new(Folder { dir, path: parent.path.join(name), parent: Some(parent) });
    while let Some(child) = listing.next() {
        let child = child?;
        if child.file_type().is_dir() {
            jobs.push((folder.clone(), child.file_name().to_owned()));
        } else {
            optional(folder.dir.remove_file(child.file_name()))?;
        }
    }
    Ok(())
}
