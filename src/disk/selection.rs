//! Chosen files of an inventory, and their deletion. A file that has been written since the inventory was
//! taken is left where it is, and so is one that the inventory never saw.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::cursor::Dir;

use super::{File, FileEntry, Folder, Inventory, Share};
use crate::error::{IoContext, Result};
use crate::os::entries::{open_child, remove_leaf, set_child_permissions};
use crate::os::files::optional;
use crate::os::{Stat, parallel};

/// A deletion may wait for the disk, as where the file system passes each on to an SSD. So many run at once.
const THREADS: usize = 16;
const FILES_IN_A_JOB: usize = 32;

#[derive(Default)]
pub struct Selection<'a> {
    parts: Vec<FolderSelection<'a>>,
    /// Files of `parts` that are deleted before all others.
    first: Vec<FolderSelection<'a>>,
}

/// What goes of one folder.
struct FolderSelection<'a> {
    folder: &'a Folder,
    files: Vec<&'a File>,
    /// Whether nothing is left in or below it, so that it goes too.
    whole: bool,
}

impl Inventory {
    /// These files, and those of `emptiable` that would be empty without them.
    pub fn select<'a>(&'a self, files: Vec<FileEntry<'a>>, emptiable: Vec<&'a Folder>) -> Selection<'a> {
        let mut chosen: HashMap<*const Folder, Vec<&File>> = HashMap::new();
        files.into_iter().for_each(|(folder, file)| chosen.entry(folder).or_default().push(file));
        let emptiable: HashSet<*const Folder> = emptiable.into_iter().map(std::ptr::from_ref).collect();

        let (mut parts, mut hold_a_folder) = (Vec::new(), HashSet::new());
        for folder in self.folders().iter().rev() {
            let (key, path) = (std::ptr::from_ref(folder), folder.path.as_path());
            let files = chosen.remove(&key).unwrap_or_default();
            let is_emptied = files.len() == folder.files.len() && !hold_a_folder.contains(path.as_os_str());
            let whole = is_emptied && emptiable.contains(&key) && !path.as_os_str().is_empty();
            if !whole {
                hold_a_folder.extend(path.parent().map(Path::as_os_str));
            }
            if whole || !files.is_empty() {
                parts.push(FolderSelection { folder, files, whole });
            }
        }
        Selection { parts, first: Vec::new() }
    }
}

impl<'a> Selection<'a> {
    pub fn beginning_with(self, files: Vec<FileEntry<'a>>) -> Selection<'a> {
        let part = |files: &[FileEntry<'a>]| FolderSelection {
            folder: files[0].0,
            files: files.iter().map(|(_, file)| *file).collect(),
            whole: false,
        };
        Selection {
            first: files.chunk_by(|one, other| std::ptr::eq(one.0, other.0)).map(part).collect(),
            ..self
        }
    }

    pub fn files(&self) -> impl Iterator<Item = FileEntry<'a>> {
        self.parts.iter().flat_map(|part| part.files.iter().map(|file| (part.folder, *file)))
    }

    pub fn folders(&self) -> impl Iterator<Item = &'a Folder> {
        self.parts.iter().filter(|part| part.whole).map(|part| part.folder)
    }

    /// The folders that go whole, and the files that go from the others.
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = self.parts.iter().filter(|part| !part.whole);
        let files = files.flat_map(|part| part.files.iter().map(|file| part.folder.path_of(file)));
        files.chain(self.folders().map(|folder| folder.path.clone())).collect()
    }

    pub fn share(&self) -> Share {
        let mut share = Share::of(self.files().map(|(_, file)| file));
        share.own_bytes += self.folders().map(|folder| folder.stat.bytes).sum::<i64>();
        share
    }

    /// `root` is where the inventory's tree is now. It needs no free space, and goes on after a failure.
    pub fn delete<'s>(&'s self, root: &Path) -> Result<()> {
        let top = Dir::open(root).cannot("open", root)?;
        let mut by_depth: BTreeMap<usize, Vec<Job>> = BTreeMap::new();
        for folder in self.folders() {
            by_depth.entry(folder.path.iter().count()).or_default().push(Job::Folder(folder));
        }
        let files = [&self.first, &self.parts].map(|parts| {
            let shares = |part: &'s FolderSelection<'a>| {
                part.files.chunks(FILES_IN_A_JOB).map(|files| Job::Files(part.folder, files))
            };
            Vec::from_iter(parts.iter().flat_map(shares))
        });
        let run =
            |job: &Job| optional(job.run(&top)).map(drop).cannot("delete", root.join(&job.folder().path));
        let rounds = files.into_iter().chain(by_depth.into_values().rev());
        let outcomes: Vec<Result<()>> =
            rounds.flat_map(|jobs| parallel::map_on(THREADS, &jobs, run)).collect();
        outcomes.into_iter().collect()
    }
}

enum Job<'a> {
    Files(&'a Folder, &'a [&'a File]),
    /// It stays if anything is left in it.
    Folder(&'a Folder),
}

impl Job<'_> {
    fn folder(&self) -> &Folder {
        let (Job::Files(folder, _) | Job::Folder(folder)) = self;
        folder
    }

    fn run(&self, top: &Dir) -> io::Result<()> {
        let folder = self.folder();
        let (Some(above), Some(name)) = (folder.path.parent(), folder.path.file_name()) else {
            return if let Job::Files(_, files) = self { delete_files(top, files) } else { Ok(()) };
        };
        // Go's module cache and Bazel's output are read-only.
        let unlock = |parent: &Dir, name, dir: &Dir| match Stat::of_folder(dir)?.permissions() {
            permissions if permissions & 0o200 == 0 => {
                set_child_permissions(parent, name, permissions | 0o200)
            }
            _ => Ok(()),
        };
        let (mut grandparent, mut parent) = (None, top.try_clone()?);
        for step in above {
            let next = open_child(&parent, step)?;
            grandparent = Some((std::mem::replace(&mut parent, next), step));
        }
        let dir = open_child(&parent, name)?;
        if !Stat::of_folder(&dir)?.is_same_entry(&folder.stat) {
            return Ok(());
        }
        unlock(&parent, name, &dir)?;
        if let Job::Files(_, files) = self {
            return delete_files(&dir, files);
        }
        grandparent.map_or(Ok(()), |(grandparent, step)| unlock(&grandparent, step, &parent))?;
        match parent.remove_dir(name) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed,
        }
    }
}

fn delete_files(dir: &Dir, files: &[&File]) -> io::Result<()> {
    for file in files {
        let now = optional(Stat::of_child(dir, &file.name))?;
        // An edit can put the size and the time back. Only deleting another name of it moves `changed` too.
        let is_as_it_was = |now: Stat| {
            now.version() == file.stat.version() && (file.stat.links > 1 || now.changed == file.stat.changed)
        };
        if now.is_some_and(is_as_it_was) {
            optional(remove_leaf(dir, &file.name))?;
        }
    }
    Ok(())
}
