//! The parallel walk behind every size. It counts as `du -sxB1` does.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use walkdir::cursor::{Dir, ReadDir, ReadDirBuffer};

use super::{File, Folder, Inventory, SharedFile};
use crate::error::{Error, Result};
use crate::model::Entry;
use crate::os::blocks::{self, SharedBlocks};
use crate::os::entries::open_child;
use crate::os::files::optional;
use crate::os::{Deadline, Stat, parallel};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub size_bytes: i64,
    /// Leaves out what a hard link outside the tree would keep on the disk, and blocks that a copy shares.
    pub reclaimable_bytes: i64,
}

pub struct Walk {
    /// The total, or why part of the tree could not be read.
    pub usage: Result<Usage, String>,
    /// Biggest first, then by name.
    pub entries: Vec<Entry>,
    pub landmarks: Landmarks,
    /// The files that have a name outside the tree too, by inode, and then the shared blocks.
    pub shared: Vec<SharedFile>,
}

/// What the walk noticed on its way that bears on deleting the tree. Paths are relative and sorted.
#[derive(Default)]
pub struct Landmarks {
    /// Folders below the top that hold a `.git`.
    pub with_dot_git: Vec<PathBuf>,
    /// Folders laid out as a git directory: `HEAD`, `objects` and `refs`.
    pub git_dirs: Vec<PathBuf>,
    /// Entries on another file system, which were not entered.
    pub mounted: Vec<PathBuf>,
}

/// A folder that is yet to be read. `entry` is the index of the top-level entry that it counts for.
struct WalkJob {
    parent: Arc<Dir>,
    path: PathBuf,
    stat: Stat,
    entry: u32,
}

/// One sighting of a file that has several names.
struct HardLink {
    inode: u64,
    bytes: i64,
    entry: u32,
    names: u32,
}

/// One thread's findings.
#[derive(Default)]
struct Tally {
    bytes_by_entry: Vec<i64>,
    links: Vec<HardLink>,
    shared_blocks: Vec<SharedFile>,
    failures: Vec<(u32, String)>,
    landmarks: Landmarks,
    folders: Vec<Folder>,
}

struct Walker<'a> {
    root: &'a Path,
    device: u64,
    shares_blocks: bool,
    deadline: &'a Deadline,
    /// Whether to keep every name, and the folders not to enter when doing so.
    listing: Option<HashSet<&'a Path>>,
    /// Folders that are counted from here, with all below them, and not read.
    known: Inventory,
}

/// Fails only when the deadline passes. What cannot be read is reported in `usage`.
pub fn walk(root: &Path, deadline: &Deadline) -> Result<Walk> {
    Ok(run(root, deadline, None, Inventory::default())?.0)
}

/// The same walk, which also keeps every name. It leaves out the folders in `skipped`, which are relative.
pub fn walk_and_list(root: &Path, skipped: &[&Path], deadline: &Deadline) -> Result<(Walk, Inventory)> {
    run(root, deadline, Some(skipped.iter().copied().collect()), Inventory::default())
}

/// As `walk_and_list`, for a caller that has just looked at some folders, and at all below them.
pub fn walk_and_list_beside(
    root: &Path,
    known: Vec<Folder>,
    deadline: &Deadline,
) -> Result<(Walk, Inventory)> {
    run(root, deadline, Some(HashSet::new()), Inventory::of(known))
}

fn run(
    root: &Path,
    deadline: &Deadline,
    listing: Option<HashSet<&Path>>,
    known: Inventory,
) -> Result<(Walk, Inventory)> {
    let (dir, own, names) = match list_top(root) {
        Ok(top) => top,
        Err(error) => {
            let usage = Err(Error::io("read", root, &error).message);
            let walk =
                Walk { usage, entries: Vec::new(), landmarks: Landmarks::default(), shared: Vec::new() };
            return Ok((walk, Inventory::default()));
        }
    };
    let walker = Walker {
        root,
        device: own.device,
        shares_blocks: blocks::can_be_shared(root),
        deadline,
        listing,
        known,
    };
    let (dir, mut top, mut jobs, mut entries) = (Arc::new(dir), Tally::default(), Vec::new(), Vec::new());
    let mut folder = Folder { path: PathBuf::new(), stat: own, files: Vec::new() };
    for name in names {
        let entry = entries.len() as u32;
        let is_dir = match walker.count(&dir, &mut folder, &name, entry, &mut top) {
            Met::Nothing => continue,
            Met::Leaf => false,
            Met::ClosedFolder => true,
            Met::Folder(stat) => {
                jobs.push(WalkJob { parent: dir.clone(), path: PathBuf::from(&name), stat, entry });
                true
            }
        };
        entries.push(Entry { path: name.into(), size_bytes: Some(0), dir: is_dir });
    }
    let tallies = parallel::drain(jobs, |job, (tally, buffer): &mut (Tally, ReadDirBuffer), jobs| {
        let mut folder = Folder { path: job.path, stat: job.stat, files: Vec::new() };
        if let Err(error) = optional(walker.read(job.parent, &mut folder, job.entry, tally, buffer, jobs)) {
            tally.failures.push((job.entry, Error::io("read", &root.join(&folder.path), &error).message));
        }
        tally.folders.extend(walker.listing.is_some().then_some(folder));
    });
    deadline.check().map_err(|error| error.prefixed(format!("measuring {}", root.display())))?;
    let mut tallies: Vec<Tally> = tallies.into_iter().map(|(tally, _)| tally).chain([top]).collect();
    let folders = tallies.iter_mut().flat_map(|tally| std::mem::take(&mut tally.folders)).chain([folder]);
    let inventory = walker.known.with(folders);
    Ok((sum(&own, entries, tallies), inventory))
}

fn list_top(root: &Path) -> io::Result<(Dir, Stat, Vec<OsString>)> {
    let dir = Dir::open(root)?;
    let names = std::fs::read_dir(root)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    let own = Stat::of_folder(&dir)?;
    Ok((dir, own, names))
}

enum Met {
    Nothing,
    Leaf,
    Folder(Stat),
    /// On another file system, skipped or known.
    ClosedFolder,
}

impl Walker<'_> {
    fn read(
        &self,
        parent: Arc<Dir>,
        folder: &mut Folder,
        entry: u32,
        tally: &mut Tally,
        buffer: &mut ReadDirBuffer,
        jobs: &mut Vec<WalkJob>,
    ) -> io::Result<()> {
        if self.deadline.check().is_err() {
            return Ok(());
        }
        let mut listing: ReadDir<_> =
            open_child(&parent, folder.path.file_name().unwrap_or_default())?.read_dir(buffer)?;
        drop(parent);
        let (mut handle, mut git_dir_parts) = (None, 0);
        while let Some(child) = listing.next() {
            let child = child?;
            let name = child.file_name();
            match name.as_encoded_bytes() {
                b".git" => tally.landmarks.with_dot_git.push(folder.path.clone()),
                b"HEAD" | b"objects" | b"refs" => git_dir_parts += 1,
                _ => {}
            }
            if let Met::Folder(stat) = self.count(child.parent(), folder, name, entry, tally) {
                let parent = match &handle {
                    Some(handle) => handle,
                    None => handle.insert(Arc::new(child.parent().try_clone()?)),
                };
                jobs.push(WalkJob { parent: Arc::clone(parent), path: folder.path.join(name), stat, entry });
            }
        }
        if git_dir_parts == 3 {
            tally.landmarks.git_dirs.push(folder.path.clone());
        }
        Ok(())
    }

    fn count(&self, dir: &Dir, folder: &mut Folder, name: &OsStr, entry: u32, tally: &mut Tally) -> Met {
        let stat = match optional(Stat::of_child(dir, name)) {
            Ok(Some(stat)) => stat,
            Ok(None) => return Met::Nothing,
            Err(error) => {
                tally.failures.push((
                    entry,
                    Error::io("read", &self.root.join(&folder.path).join(name), &error).message,
                ));
                return Met::Leaf;
            }
        };
        let shared =
            if self.shares_blocks { shared_blocks(dir, name, &stat) } else { SharedBlocks::default() };
        match &self.listing {
            Some(_) if !stat.is_folder() => folder.files.push(File { name: name.to_owned(), stat, shared }),
            Some(skipped) if skipped.contains(&*folder.path.join(name)) => return Met::ClosedFolder,
            _ => {}
        }
        if stat.device != self.device {
            tally.landmarks.mounted.push(folder.path.join(name));
            return if stat.is_folder() { Met::ClosedFolder } else { Met::Leaf };
        }
        if stat.is_folder()
            && !self.known.folders().is_empty()
            && let path = folder.path.join(name)
            && let known @ [top, ..] = self.known.within(&path)
            && top.path == path
        {
            for folder in known {
                tally.add(&folder.stat, entry);
                folder.files.iter().for_each(|file| tally.add(&file.stat, entry));
            }
            return Met::ClosedFolder;
        }
        tally.shared_blocks.extend((shared.bytes > 0).then_some(SharedFile::from(shared)));
        tally.add(&stat, entry);
        if stat.is_folder() { Met::Folder(stat) } else { Met::Leaf }
    }
}

impl Tally {
    fn add(&mut self, stat: &Stat, entry: u32) {
        if stat.links > 1 && !stat.is_folder() {
            return self.links.push(HardLink {
                inode: stat.inode,
                bytes: stat.bytes,
                entry,
                names: stat.links,
            });
        }
        if self.bytes_by_entry.len() <= entry as usize {
            self.bytes_by_entry.resize(entry as usize + 1, 0);
        }
        self.bytes_by_entry[entry as usize] += stat.bytes;
    }
}

/// Closing a file drops all of this process's locks on it, so a database that may be komrad's own is not opened.
fn shared_blocks(dir: &Dir, name: &OsStr, stat: &Stat) -> SharedBlocks {
    let is_database =
        [&b"komrad.db"[..], b"cache.sqlite"].iter().any(|own| name.as_encoded_bytes().starts_with(own));
    if !stat.is_file() || stat.bytes == 0 || stat.links > 1 || is_database {
        return SharedBlocks::default();
    }
    let shared = blocks::shared(dir, name);
    SharedBlocks { bytes: shared.bytes.min(stat.bytes), ..shared }
}

fn sum(own: &Stat, mut entries: Vec<Entry>, tallies: Vec<Tally>) -> Walk {
    let mut sizes = vec![0; entries.len()];
    let (mut links, mut failures, mut landmarks) = (Vec::new(), Vec::new(), Landmarks::default());
    let mut blocks = Vec::new();
    for tally in tallies {
        blocks.extend(tally.shared_blocks);
        sizes.iter_mut().zip(tally.bytes_by_entry).for_each(|(size, bytes)| *size += bytes);
        links.extend(tally.links);
        failures.extend(tally.failures);
        landmarks.with_dot_git.extend(tally.landmarks.with_dot_git);
        landmarks.git_dirs.extend(tally.landmarks.git_dirs);
        landmarks.mounted.extend(tally.landmarks.mounted);
    }
    for paths in [&mut landmarks.with_dot_git, &mut landmarks.git_dirs, &mut landmarks.mounted] {
        paths.sort();
    }

    // Entries are numbered by name, so the first by name pays, whichever thread got there first.
    links.sort_unstable_by_key(|link| (link.inode, link.entry));
    let mut shared = Vec::new();
    for sightings in links.chunk_by(|one, other| one.inode == other.inode) {
        let first = &sightings[0];
        sizes[first.entry as usize] += first.bytes;
        if sightings.len() < first.names as usize {
            shared.push(SharedFile {
                inode: first.inode,
                bytes: first.bytes,
                names: first.names,
                names_here: sightings.len() as u32,
            });
        }
    }

    blocks.sort_unstable_by_key(|blocks| blocks.inode);
    shared.append(&mut blocks);

    let linked_outside: i64 = shared.iter().map(|file| file.bytes).sum();
    let size_bytes = own.bytes + sizes.iter().sum::<i64>();
    entries.iter_mut().zip(sizes).for_each(|(entry, size)| entry.size_bytes = Some(size));
    for (entry, _) in &failures {
        entries[*entry as usize].size_bytes = None;
    }
    entries.sort_by_key(|entry| Reverse(entry.size_bytes));
    let usage = match failures.into_iter().min() {
        Some((_, failure)) => Err(failure),
        None => Ok(Usage { size_bytes, reclaimable_bytes: size_bytes - linked_outside }),
    };
    Walk { usage, entries, landmarks, shared }
}
