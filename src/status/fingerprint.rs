//! The names of every entry that `git status` looks at, with their stamps.
//!
//! A folder's change time moves when it gains or loses a name, so a fingerprint is checked with one
//! `lstat` for each entry, and no folder is read again.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use walkdir::cursor::Dir;

use crate::cache::{Stamp, digest_of};
use crate::disk::{File, Folder};
use crate::model::RawText;
use crate::os::{Stat, parallel};

const PARTS_WORTH_THREADS: usize = 16;

#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The first that differs ends a check.
    pub parts: Vec<Part>,
    pub has_hard_links: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Part {
    /// For each folder its path and a slash, then the names of its files. Each ends in a NUL.
    pub names: RawText,
    pub digest: u128,
}

impl Fingerprint {
    pub fn digest(&self) -> u128 {
        digest_of(&self.parts.iter().map(|part| part.digest).collect::<Vec<_>>())
    }

    pub fn matches(&self, dir: &Path) -> bool {
        let Ok(top) = Dir::open(dir) else { return false };
        if self.parts.len() < PARTS_WORTH_THREADS {
            return self.parts.iter().all(|part| part.matches(&top, |_, _| ()));
        }
        let matches = AtomicBool::new(true);
        parallel::map(&self.parts, |part| {
            matches.load(Ordering::Relaxed)
                && matches.fetch_and(part.matches(&top, |_, _| ()), Ordering::Relaxed)
        });
        matches.into_inner()
    }

    /// If it matches, all that the check saw.
    pub fn folders(&self, dir: &Path) -> Option<Vec<Folder>> {
        let (top, mut folders) = (Dir::open(dir).ok()?, Vec::<Folder>::new());
        let mut add = |path: &Path, stat: Stat| match (folders.last_mut(), path.file_name()) {
            (Some(folder), Some(name)) if !stat.is_folder() => {
                folder.files.push(File { name: name.into(), stat, shared: Default::default() })
            }
            (_, name) => folders.push(Folder {
                path: name.map(|_| path.into()).unwrap_or_default(),
                stat,
                files: Vec::new(),
            }),
        };
        self.parts.iter().all(|part| part.matches(&top, &mut add)).then_some(folders)
    }

    /// The folders, and the other entries.
    pub fn paths(&self, dir: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
        let (mut folders, mut files) = (Vec::new(), Vec::new());
        for part in &self.parts {
            part.each(|path, is_folder| {
                let list = if is_folder { &mut folders } else { &mut files };
                list.push(if path == Path::new(".") { dir.to_owned() } else { dir.join(path) });
                true
            });
        }
        (folders, files)
    }
}

impl Part {
    /// Gives `visit` each path and whether it is a folder's, until it says no.
    fn each(&self, mut visit: impl FnMut(&Path, bool) -> bool) -> bool {
        let (mut path, mut folder_length) = (Vec::new(), 0);
        self.names.bytes().split_str("\0").filter(|name| !name.is_empty()).all(|name| {
            let is_folder = name.ends_with(b"/");
            path.truncate(if is_folder { 0 } else { folder_length });
            path.extend_from_slice(name);
            if is_folder {
                folder_length = name.len();
            }
            // With its slash, a symlink that has taken a folder's place would be followed.
            visit(&path[..path.len() - usize::from(is_folder)].to_path_lossy(), is_folder)
        })
    }

    fn matches(&self, top: &Dir, mut seen: impl FnMut(&Path, Stat)) -> bool {
        let mut stamp = Stamp::default();
        let all_there = self.each(|path, _| {
            let stat = Stat::of_child(top, path);
            stat.inspect(|stat| stamp.add(stat)).map(|stat| seen(path, stat)).is_ok()
        });
        all_there && stamp.digest() == self.digest
    }
}
