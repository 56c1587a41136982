//! Copies a tree for use in another place: in parallel, by shared blocks where it can, and never by a link.
//!
//! The copy is of one moment. Each entry is looked at after it has been read, and one that has changed since that
//! moment fails the copy.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::{Code, Error, IoContext, Result};
use crate::os::clone::{Cloner, OpenFolder};
use crate::os::{Stat, parallel};

/// A larger file is no script or setting, and is copied as it is.
const LARGEST_EDITED: u64 = 16 << 20;
/// The files of a larger folder are shared out among the threads.
const FILES_PER_JOB: usize = 256;

/// What a copy leaves out or changes. Paths are relative to the top of the tree.
pub trait CloneRules: Sync {
    fn takes(&self, path: &Path) -> bool;

    /// Whether the file goes through `edit`.
    fn edits(&self, _path: &Path) -> bool {
        false
    }

    fn edit(&self, _path: &Path, content: Vec<u8>) -> Result<Vec<u8>> {
        Ok(content)
    }

    /// Where the copy of the symlink at `path` leads.
    fn retarget(&self, path: &Path, target: PathBuf) -> PathBuf;
}

pub struct TreeClone<'a> {
    pub from: &'a Path,
    /// An empty folder.
    pub to: &'a Path,
    pub rules: &'a dyn CloneRules,
    /// The moment that is copied, as a change time.
    pub as_of: i64,
    /// Asked between folders. An error ends the copy.
    pub go_on: &'a (dyn Fn() -> Result<()> + Sync),
}

/// A folder and its copy.
type Ends = (OpenFolder, OpenFolder);

enum CloneJob {
    Folder(PathBuf),
    Files(PathBuf, Vec<Leaf>),
}

struct Leaf {
    name: OsString,
    is_symlink: bool,
}

impl TreeClone<'_> {
    /// The files at the top come last. An installer's record is among them, and `build_output` trusts it only
    /// about files that arrived before it.
    pub fn run(&self) -> Result<()> {
        let (cloner, failure, top, mut jobs) =
            (Cloner::default(), OnceLock::new(), Path::new(""), Vec::new());
        let top_ends = self.open(top)?;
        let last = self.list(&top_ends, top, &mut jobs)?;
        // A thread often waits for the journal, or for a lock of the file system.
        let threads = (2 * parallel::cores()).min(16);
        let unfinished = parallel::drain_on(threads, jobs, |job, unfinished: &mut Vec<PathBuf>, jobs| {
            let work = || match job {
                CloneJob::Files(folder, leaves) => {
                    self.copy_leaves(&cloner, &self.open(&folder)?, &folder, &leaves)
                }
                CloneJob::Folder(folder) => {
                    let ends = self.open(&folder)?;
                    let mut leaves = self.list(&ends, &folder, jobs)?;
                    if leaves.len() <= FILES_PER_JOB {
                        self.copy_leaves(&cloner, &ends, &folder, &leaves)?;
                        return self.finish(&ends, &folder);
                    }
                    while !leaves.is_empty() {
                        let share = leaves.split_off(leaves.len().saturating_sub(FILES_PER_JOB));
                        jobs.push(CloneJob::Files(folder.clone(), share));
                    }
                    unfinished.push(folder);
                    Ok(())
                }
            };
            if failure.get().is_none()
                && let Err(error) = (self.go_on)().and_then(|()| work())
            {
                failure.get_or_init(|| error);
            }
        })
        .concat();
        failure.into_inner().map_or(Ok(()), Err)?;
        unfinished.iter().try_for_each(|folder| self.finish(&self.open(folder)?, folder))?;
        self.copy_leaves(&cloner, &top_ends, top, &last)?;
        self.finish(&top_ends, top)
    }

    /// Makes the folders in `folder`, each with a job, and returns its other entries. Sockets and pipes hold nothing.
    fn list(&self, (_, copy): &Ends, folder: &Path, jobs: &mut Vec<CloneJob>) -> Result<Vec<Leaf>> {
        let (source, mut leaves) = (self.from.join(folder), Vec::new());
        for entry in fs::read_dir(&source).map_err(|error| self.unreadable(folder, &error))? {
            let entry = entry.cannot("list", &source)?;
            let (kind, name) = (entry.file_type().cannot("look at", entry.path())?, entry.file_name());
            let path = folder.join(&name);
            if !self.rules.takes(&path) {
                continue;
            }
            if kind.is_dir() {
                copy.create_folder(&name).cannot("copy", entry.path())?;
                jobs.push(CloneJob::Folder(path));
            } else if kind.is_file() || kind.is_symlink() {
                leaves.push(Leaf { name, is_symlink: kind.is_symlink() });
            }
        }
        Ok(leaves)
    }

    fn copy_leaves(&self, cloner: &Cloner, ends: &Ends, folder: &Path, leaves: &[Leaf]) -> Result<()> {
        leaves.iter().try_for_each(|Leaf { name, is_symlink }| match is_symlink {
            true => self.copy_link(ends, &folder.join(name), name),
            false => self.copy_file(cloner, ends, &folder.join(name), name),
        })
    }

    fn copy_link(&self, (from, to): &Ends, path: &Path, name: &OsStr) -> Result<()> {
        let failed = |error| self.unreadable(path, &error);
        let target = self.rules.retarget(path, from.read_link(name).map_err(failed)?);
        to.create_link(name, &target, &Stat::of(&self.from.join(path)).map_err(failed)?).map_err(failed)
    }

    fn copy_file(&self, cloner: &Cloner, (from, to): &Ends, path: &Path, name: &OsStr) -> Result<()> {
        let failed = |error| self.unreadable(path, &error);
        let source = from.open_file(name).map_err(failed)?;
        let stat_now = || Stat::of_file(&source).map_err(failed);
        let stat = stat_now()?;
        if stat.length <= LARGEST_EDITED && self.rules.edits(path) {
            let mut content = Vec::new();
            (&source).read_to_end(&mut content).map_err(failed)?;
            cloner.write(&self.rules.edit(path, content)?, &stat, to, name).map_err(failed)?;
        } else {
            cloner.copy(&source, &stat, to, name).map_err(failed)?;
        }
        self.check_unchanged(path, &stat_now()?)
    }

    fn finish(&self, (from, to): &Ends, folder: &Path) -> Result<()> {
        let stat = from.stat().map_err(|error| self.unreadable(folder, &error))?;
        self.check_unchanged(folder, &stat)?;
        to.finish(&stat).map_err(|error| self.unreadable(folder, &error))
    }

    /// The change time of a file in a package store moves whenever any project links it.
    fn check_unchanged(&self, path: &Path, stat: &Stat) -> Result<()> {
        let is_linked = stat.links > 1 && !stat.is_folder();
        if stat.changed > self.as_of && (!is_linked || stat.modified > self.as_of) {
            return Err(self.being_written(path));
        }
        Ok(())
    }

    fn open(&self, folder: &Path) -> Result<Ends> {
        let open =
            |top: &Path| OpenFolder::open(&top.join(folder)).map_err(|error| self.unreadable(folder, &error));
        Ok((open(self.from)?, open(self.to)?))
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> Error {
        match error.kind() {
            io::ErrorKind::NotFound => self.being_written(path),
            _ => Error::io("copy", &self.from.join(path), error),
        }
    }

    fn being_written(&self, path: &Path) -> Error {
        Code::Unavailable.with(format!("{} is being written", self.from.join(path).display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Does its work in the source just as `a/file` is copied.
    struct Meddler<'a>(&'a Path, fn(&Path) -> io::Result<()>);

    impl CloneRules for Meddler<'_> {
        fn takes(&self, _path: &Path) -> bool {
            true
        }

        fn edits(&self, path: &Path) -> bool {
            path == "a/file" && (self.1)(self.0).is_err()
        }

        fn retarget(&self, _path: &Path, target: PathBuf) -> PathBuf {
            target
        }
    }

    fn copied_during(work: fn(&Path) -> io::Result<()>) -> Result<String> {
        let (from, to) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (from, to) = (from.path(), to.path());
        fs::create_dir(from.join("a")).unwrap();
        fs::write(from.join("a/file"), "old").unwrap();
        fs::write(from.join("record"), "").unwrap();
        let changed = |path: &Path| Stat::of(path).unwrap().changed;
        let as_of = changed(&from.join("record"));
        // The clock of a file system moves in steps.
        while fs::write(to.join("clock"), "1").is_ok_and(|()| changed(&to.join("clock")) <= as_of) {}
        TreeClone { from, to, rules: &Meddler(from, work), as_of, go_on: &|| Ok(()) }.run()?;
        Ok(fs::read_to_string(to.join("a/file")).unwrap())
    }

    #[test]
    fn any_write_to_the_source_fails_the_copy() {
        assert_eq!(copied_during(|_| Ok(())).unwrap(), "old");
        let writes: [fn(&Path) -> io::Result<()>; 4] = [
            |top| fs::write(top.join("a/file"), "new"),
            |top| fs::write(top.join("a/more"), ""),
            |top| fs::write(top.join("record"), "new"),
            |top| fs::remove_file(top.join("record")),
        ];
        for write in writes {
            assert_eq!(copied_during(write).unwrap_err().code, Code::Unavailable);
        }
    }
}
