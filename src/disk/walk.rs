//! The parallel walk behind every size. It counts as `du -sxB1` does.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use walkdir::Metadata;
use walkdir::cursor::{Dir, ReadDir, ReadDirBuffer};
use walkdir::os::unix::MetadataExt;

use super::open_child;
use crate::error::{Error, Result};
use crate::model::{Entry, OsText};
use crate::os::files::optional;
use crate::os::{Deadline, parallel};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub size_bytes: i64,
    /// Leaves out the files that another hard link, outside the tree, would keep on the disk.
    pub reclaimable_bytes: i64,
}

pub struct Walk {
    /// The total, or why part of the tree could not be read.
    pub usage: Result<Usage, String>,
    /// Biggest first, then by name.
    pub entries: Vec<Entry>,
    pub landmarks: Landmarks,
}

/// What the walk noticed on its way that bears on deleting the tree. Paths are relative and sorted.
#[derive(Default)]
pub struct Landmarks {
    /// Folders below the top that hold a `.git`.
    pub with_dot_git: Vec<PathBuf>,
    /// Folders laid out as a git directory: `HEAD`, `objects` and `refs`.
    pub git_dirs: Vec<PathBuf>,
    /// Folders that hold a `CACHEDIR.TAG`.
    pub caches: Vec<PathBuf>,
    /// Entries on another file system, which were not entered.
    pub mounted: Vec<PathBuf>,
}

/// A folder that is yet to be read. `entry` is the index of the top-level entry that it counts for.
struct Job {
    parent: Arc<Dir>,
    path: PathBuf,
    entry: u32,
}

/// One sighting of a file that has several names.
struct Link {
    inode: u64,
    bytes: i64,
    entry: u32,
    names: u32,
}

/// One thread's findings.
#[derive(Default)]
struct Tally {
    bytes_by_entry: Vec<i64>,
    links: Vec<Link>,
    failures: Vec<(u32, String)>,
    landmarks: Landmarks,
}

struct Walker<'a> {
    root: &'a Path,
    device: u64,
    deadline: &'a Deadline,
}

/// Fails only when the deadline passes. What cannot be read is reported in `usage`.
pub fn walk(root: &Path, deadline: &Deadline) -> Result<Walk> {
    let (dir, own, names) = match list_top(root) {
        Ok(top) => top,
        Err(error) => {
            let usage = Err(Error::io("read", root, &error).message);
            return Ok(Walk { usage, entries: Vec::new(), landmarks: Landmarks::default() });
        }
    };
    let walker = Walker { root, device: own.dev(), deadline };
    let (dir, mut top, mut jobs, mut entries) = (Arc::new(dir), Tally::default(), Vec::new(), Vec::new());
    for name in names {
        let entry = entries.len() as u32;
        let found = walker.count(&dir, Path::new(""), name.as_ref(), entry, &mut top);
        if found == Found::Folder {
            jobs.push(Job { parent: dir.clone(), path: name.path().to_owned(), entry });
        }
        if found != Found::Nothing {
            let is_dir = found == Found::Folder || found == Found::MountedFolder;
            entries.push(Entry { path: name, size_bytes: Some(0), dir: is_dir });
        }
    }
    let tallies = parallel::drain(jobs, |job, (tally, buffer): &mut (Tally, ReadDirBuffer), jobs| {
        let (entry, path) = (job.entry, job.path);
        if let Err(error) = optional(walker.read(job.parent, &path, entry, tally, buffer, jobs)) {
            tally.failures.push((entry, Error::io("read", &root.join(path), &error).message));
        }
    });
    deadline.check().map_err(|error| error.prefixed(format!("measuring {}", root.display())))?;
    Ok(sum(bytes_of(&own), entries, tallies.into_iter().map(|(tally, _)| tally).chain([top])))
}

fn list_top(root: &Path) -> io::Result<(Dir, Metadata, Vec<OsText>)> {
    let dir = Dir::open(root)?;
    let names = std::fs::read_dir(root)?.map(|entry| Ok(OsText::from(entry?.file_name())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let own = dir.self_metadata()?;
    Ok((dir, own, names))
}

fn bytes_of(metadata: &Metadata) -> i64 {
    metadata.blocks().cast_signed() * 512
}

#[derive(PartialEq)]
enum Found {
    Nothing,
    Leaf,
    Folder,
    MountedFolder,
}

impl Walker<'_> {
    fn read(
        &self,
        parent: Arc<Dir>,
        path: &Path,
        entry: u32,
        tally: &mut Tally,
        buffer: &mut ReadDirBuffer,
        jobs: &mut Vec<Job>,
    ) -> io::Result<()> {
        if self.deadline.check().is_err() {
            return Ok(());
        }
        let mut listing: ReadDir<_> =
            open_child(&parent, path.file_name().unwrap_or_default())?.read_dir(buffer)?;
        drop(parent);
        let (mut handle, mut git_dir_parts) = (None, 0);
        while let Some(child) = listing.next() {
            let child = child?;
            let name = child.file_name();
            match name.as_bytes() {
                b".git" => tally.landmarks.with_dot_git.push(path.to_owned()),
                b"CACHEDIR.TAG" => tally.landmarks.caches.push(path.to_owned()),
                b"HEAD" | b"objects" | b"refs" => git_dir_parts += 1,
                _ => {}
            }
            if self.count(child.parent(), path, name, entry, tally) == Found::Folder {
                let parent = match &handle {
                    Some(handle) => handle,
                    None => handle.insert(Arc::new(child.parent().try_clone()?)),
                };
                jobs.push(Job { parent: Arc::clone(parent), path: path.join(name), entry });
            }
        }
        if git_dir_parts == 3 {
            tally.landmarks.git_dirs.push(path.to_owned());
        }
        Ok(())
    }

    fn count(&self, dir: &Dir, dir_path: &Path, name: &OsStr, entry: u32, tally: &mut Tally) -> Found {
        let metadata = match optional(dir.symlink_metadata(name)) {
            Ok(Some(metadata)) => metadata,
            Ok(None) => return Found::Nothing,
            Err(error) => {
                tally
                    .failures
                    .push((entry, Error::io("read", &self.root.join(dir_path).join(name), &error).message));
                return Found::Leaf;
            }
        };
        if metadata.dev() != self.device {
            tally.landmarks.mounted.push(dir_path.join(name));
            return if metadata.is_dir() { Found::MountedFolder } else { Found::Leaf };
        }
        let bytes = bytes_of(&metadata);
        if metadata.nlink() > 1 && !metadata.is_dir() {
            let names = metadata.nlink().try_into().unwrap_or(u32::MAX);
            tally.links.push(Link { inode: metadata.ino(), bytes, entry, names });
            return Found::Leaf;
        }
        if tally.bytes_by_entry.len() <= entry as usize {
            tally.bytes_by_entry.resize(entry as usize + 1, 0);
        }
        tally.bytes_by_entry[entry as usize] += bytes;
        if metadata.is_dir() { Found::Folder } else { Found::Leaf }
    }
}

fn sum(own_bytes: i64, mut entries: Vec<Entry>, tallies: impl Iterator<Item = Tally>) -> Walk {
    let mut sizes = vec![0; entries.len()];
    let (mut links, mut failures, mut landmarks) = (Vec::new(), Vec::new(), Landmarks::default());
    for tally in tallies {
        sizes.iter_mut().zip(tally.bytes_by_entry).for_each(|(size, bytes)| *size += bytes);
        links.extend(tally.links);
        failures.extend(tally.failures);
        landmarks.with_dot_git.extend(tally.landmarks.with_dot_git);
        landmarks.git_dirs.extend(tally.landmarks.git_dirs);
        landmarks.caches.extend(tally.landmarks.caches);
        landmarks.mounted.extend(tally.landmarks.mounted);
    }
    for paths in
        [&mut landmarks.with_dot_git, &mut landmarks.git_dirs, &mut landmarks.caches, &mut landmarks.mounted]
    {
        paths.sort();
    }

    // Entries are numbered by name, so the first by name pays, whichever thread got there first.
    links.sort_unstable_by_key(|link| (link.inode, link.entry));
    let mut linked_outside = 0;
    for sightings in links.chunk_by(|one, other| one.inode == other.inode) {
        let first = &sightings[0];
        sizes[first.entry as usize] += first.bytes;
        if sightings.len() < first.names as usize {
            linked_outside += first.bytes;
        }
    }

    let size_bytes = own_bytes + sizes.iter().sum::<i64>();
    entries.iter_mut().zip(sizes).for_each(|(entry, size)| entry.size_bytes = Some(size));
    for (entry, _) in &failures {
        entries[*entry as usize].size_bytes = None;
    }
    entries.sort_by_key(|entry| Reverse(entry.size_bytes));
    let usage = match failures.into_iter().min() {
        Some((_, failure)) => Err(failure),
        None => Ok(Usage { size_bytes, reclaimable_bytes: size_bytes - linked_outside }),
    };
    Walk { usage, entries, landmarks }
}
