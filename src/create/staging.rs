//! Where a copy is made before it gets its name, so that a failure leaves no half of a folder.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::context::Context;
use crate::disk::{self, CloneRules, TreeClone};
use crate::error::{Code, IoContext, Result};
use crate::os::signals::{self, DeferredInterrupts};
use crate::os::{Stat, entries, files};

/// In the worktree, since only a folder on its own file system can be renamed into it. `ecosystems.toml` knows it,
/// for a komrad that was killed.
const FOLDER: &str = ".komrad-copy";

/// It is deleted when this is dropped. Until then a first Ctrl-C only ends the copy.
pub struct Staging<'a> {
    context: &'a Context,
    worktree: &'a Path,
    began: i64,
    interrupts: DeferredInterrupts,
}

impl<'a> Staging<'a> {
    pub fn open(context: &'a Context, worktree: &'a Path) -> Result<Staging<'a>> {
        let mut staging = Staging { context, worktree, began: 0, interrupts: signals::defer_interrupts() };
        let (folder, ignore) = (worktree.join(FOLDER), worktree.join(FOLDER).join(".gitignore"));
        disk::delete_tree(&folder)?;
        files::create_dir_for_a_copy(&staging.path(Path::new("")))?;
        fs::write(&ignore, "*\n").cannot("write", &ignore)?;
        staging.began = Stat::of(&ignore).cannot("look at", &ignore)?.changed;
        Ok(staging)
    }

    /// Where the worktree's `inner` is staged.
    pub fn path(&self, inner: &Path) -> PathBuf {
        self.worktree.join(FOLDER).join("files").join(inner)
    }

    /// Copies the folder `inner` of the worktree `source`, as it was when this was opened.
    pub fn copy(&self, source: &Path, inner: &Path, rules: &dyn CloneRules) -> Result<()> {
        let (from, to) = (&source.join(inner), &self.path(inner));
        files::create_dir_for_a_copy(to)?;
        let go_on = || match self.interrupts.interrupted() {
            true => Err(Code::DeadlineExceeded.with("interrupted; `komrad setup` goes on from here")),
            false => self.context.deadline.check(),
        };
        TreeClone { from, to, rules, as_of: self.began, go_on: &go_on }.run().and_then(|()| go_on())
    }

    /// Moves it into the worktree. A folder that is there gains what it lacks, and all else that is there stays.
    pub fn publish(&self, inner: &Path) -> Result<()> {
        let (staged, place) = (self.path(inner), self.worktree.join(inner));
        let is_folder = |path: &Path| Stat::of(path).is_ok_and(|stat| stat.is_folder());
        if is_folder(&place) && is_folder(&staged) {
            let children = files::children(&staged)?;
            return children
                .iter()
                .flat_map(|child| child.file_name())
                .try_for_each(|name| self.publish(&inner.join(name)));
        }
        match entries::rename_new(&staged, &place) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            renamed => renamed.cannot("create", &place),
        }
    }

    /// Fails if anything is in its place by now, such as the folder of an installer that has started meanwhile.
    pub fn publish_whole(&self, inner: &Path) -> Result<()> {
        let place = self.worktree.join(inner);
        entries::rename_new(&self.path(inner), &place).cannot("create", &place)
    }

    /// Undoes `publish_whole`.
    pub fn withdraw(&self, inner: &Path) -> Result<()> {
        let place = self.worktree.join(inner);
        entries::rename_new(&place, &self.path(inner)).cannot("move", &place)
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // The next copy deletes what is left.
        let _ = disk::delete_tree(&self.worktree.join(FOLDER));
    }
}

/// Whether `inner` lies in the worktree itself. A branch can track a symlink in the place of a folder.
pub fn is_reached_without_links(worktree: &Path, inner: &Path) -> bool {
    let folders = inner.ancestors().skip(1).map(|folder| Stat::of(&worktree.join(folder)));
    folders.flatten().all(|stat| stat.is_folder())
}

/// A second try gets past a single write, such as that of a test run that makes a cache.
pub fn twice_if_being_written<T>(copy: impl Fn() -> Result<T>) -> Result<T> {
    match copy() {
        Err(error) if error.code == Code::Unavailable => copy(),
        other => other,
    }
}
