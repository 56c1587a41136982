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
            return self.parts.iter().all(|part| part.matches(&top));
        }
        let matches = AtomicBool::new(true);
        parallel::map(&self.parts, |part| {
            matches.load(Ordering::Relaxed) && matches.fetch_and(part.matches(&top), Ordering::Relaxed)
        });
        matches.into_inner()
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

    fn matches(&self, top: &Dir) -> bool {
        let mut stamp = Stamp::default();
        let all_there = self
            .each(|path, _| top.symlink_metadata(path).map(|found| stamp.add(&Stat::from(&found))).is_ok());
        all_there && stamp.digest() == self.digest
    }
}
