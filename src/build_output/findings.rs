//! Where each file of a worktree's build output came from, as far as that can be proved.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::times::{self, Finish, Runs};
use crate::disk::{File, FileEntry, Folder, Inventory};
use crate::os::{Deadline, Stat, files};

/// A record is read into memory. Ninja's rules for a large project take some tens of megabytes.
const LONGEST_RECORD: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// What tells a tool that the `Installed` files are there.
    Record,
    /// In a tool's own folder, and unchanged since the tool wrote it.
    Installed,
    /// Named by a build's record and unchanged since. It is of use to a worktree that stays.
    Built,
    /// A small file that a tool keeps for itself, such as `pyvenv.cfg`, with no proof.
    Housekeeping,
    /// In a tool's own folder, with no proof.
    Stranger,
    /// Anywhere else, with no proof.
    Output,
}

impl Origin {
    pub fn is_proved(self) -> bool {
        matches!(self, Origin::Record | Origin::Installed | Origin::Built)
    }
}

/// What the readers in `records` read from, and write their findings to. Paths are relative to the worktree.
pub struct Findings<'a> {
    pub root: &'a Path,
    pub inventory: &'a Inventory,
    pub deadline: &'a Deadline,
    /// The tools' own folders. In the end, only those from which something is deleted.
    pub own: BTreeSet<&'a Path>,
    origins: HashMap<*const File, Origin>,
    spared: HashSet<&'a Path>,
    runs: OnceCell<Runs>,
}

impl<'a> Findings<'a> {
    pub fn none(
        spared: &'a [PathBuf],
        root: &'a Path,
        inventory: &'a Inventory,
        deadline: &'a Deadline,
    ) -> Findings<'a> {
        let spared = spared.iter().map(PathBuf::as_path).collect();
        let (own, origins, runs) = Default::default();
        Findings { root, inventory, deadline, own, origins, spared, runs }
    }

    pub fn is_marked(&self, file: &File) -> bool {
        self.origins.contains_key(&key(file))
    }

    pub fn origin(&self, file: &File) -> Origin {
        self.origins.get(&key(file)).copied().unwrap_or(Origin::Output)
    }

    pub fn own_folder_of(&self, folder: &'a Folder) -> Option<&'a Path> {
        folder.path.ancestors().find(|above| self.own.contains(above))
    }

    pub fn may_change(&self, folder: &Folder) -> bool {
        files::may_change(&self.root.join(&folder.path), &folder.stat)
    }

    pub fn mark(&mut self, (_, file): FileEntry, origin: Origin) {
        self.origins.insert(key(file), origin);
    }

    pub fn mark_all(&mut self, entries: impl IntoIterator<Item = FileEntry<'a>>, origin: Origin) {
        entries.into_iter().for_each(|entry| self.mark(entry, origin));
    }

    /// The folder at `top` and those below it, less those that are spared.
    pub fn folders(&self, top: &Path) -> impl Iterator<Item = &'a Folder> + use<'a, '_> {
        let is_spared = |folder: &Folder| folder.path.ancestors().any(|above| self.spared.contains(above));
        self.inventory.within(top).iter().filter(move |folder| self.spared.is_empty() || !is_spared(folder))
    }

    pub fn files_in(&self, folder: &'a Folder) -> impl Iterator<Item = FileEntry<'a>> + use<'a, '_> {
        folder
            .each_file()
            .filter(|(folder, file)| self.spared.is_empty() || !self.spared.contains(&*folder.path_of(file)))
    }

    pub fn files(&self, top: &Path) -> impl Iterator<Item = FileEntry<'a>> + use<'a, '_> {
        self.folders(top).flat_map(|folder| self.files_in(folder))
    }

    /// The files below `top` that were written where they are, in the tool's folder `own`. To move a folder changes
    /// no time of the files in it, so those can look as old as an install. The tool had moved its own by `settled`.
    pub fn unmoved(&self, top: &Path, own: &Path, settled: Option<i64>) -> Vec<FileEntry<'a>> {
        let (made, mut moved, mut files) = (self.born_at(own), Vec::<&Folder>::new(), Vec::new());
        for folder in self.folders(top) {
            moved.retain(|above| folder.path.starts_with(&above.path));
            moved.extend((folder.path != own && !times::is_as_written(&folder.stat)).then_some(folder));
            let moved_at = moved.iter().map(|above| above.stat.changed).max();
            files.extend(self.files_in(folder).filter(|(_, file)| {
                let end = || self.runs().end(file.stat.changed).max(settled.unwrap_or_default());
                made.is_none_or(|made| made <= file.stat.changed)
                    && moved_at.is_none_or(|at| at <= end().saturating_add(times::PAUSE))
            }));
        }
        files
    }

    pub fn born_at(&self, path: &Path) -> Option<i64> {
        let born = self.root.join(path).metadata().ok()?.created().ok()?;
        born.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
    }

    pub fn path_on_disk(&self, (folder, file): FileEntry) -> PathBuf {
        self.root.join(folder.path_of(file))
    }

    /// A record that cannot be read proves nothing, so it needs no error.
    pub fn read(&self, entry: FileEntry) -> Option<String> {
        let mut text = String::new();
        let file =
            files::open_without_waiting(&self.path_on_disk(entry), std::fs::File::options().read(true));
        let stat = &entry.1.stat;
        file.ok()
            .filter(|_| stat.is_file() && stat.length <= LONGEST_RECORD)?
            .read_to_string(&mut text)
            .ok()
            .map(|_| text)
    }

    pub fn runs(&self) -> &Runs {
        self.runs.get_or_init(|| Runs::of(self.inventory))
    }

    /// When the newest of these files was written.
    pub fn finish<'s>(&self, written_last: impl IntoIterator<Item = &'s Stat>) -> Option<Finish> {
        let newest = written_last.into_iter().max_by_key(|stat| (stat.modified, stat.changed))?;
        Some(Finish::of(newest, || self.runs()))
    }
}

fn key(file: &File) -> *const File {
    file
}

pub fn relative<'p>(path: &'p Path, top: &Path) -> &'p Path {
    path.strip_prefix(top).unwrap_or(path)
}
