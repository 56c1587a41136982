//! Every name in a tree, as one walk found it.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use xxhash_rust::xxh3::Xxh3Default;

use crate::os::Stat;
use crate::os::blocks::SharedBlocks;

#[derive(Default)]
pub struct Inventory {
    /// Sorted, so that each is followed by those within it. The first is the top.
    folders: Vec<Folder>,
}

pub struct Folder {
    /// Relative to the top.
    pub path: PathBuf,
    pub stat: Stat,
    /// Sorted.
    pub files: Vec<File>,
}

/// Anything but a folder.
pub struct File {
    pub name: OsString,
    pub stat: Stat,
    pub shared: SharedBlocks,
}

pub type FileEntry<'a> = (&'a Folder, &'a File);

impl Folder {
    pub fn each_file(&self) -> impl Iterator<Item = (&Folder, &File)> {
        self.files.iter().map(move |file| (self, file))
    }

    pub fn file(&self, name: &OsStr) -> Option<FileEntry<'_>> {
        Some((self, &self.files[self.files.binary_search_by(|file| (*file.name).cmp(name)).ok()?]))
    }

    pub fn path_of(&self, file: &File) -> PathBuf {
        self.path.join(&file.name)
    }
}

impl Inventory {
    pub(super) fn of(folders: Vec<Folder>) -> Inventory {
        Inventory::default().with(folders)
    }

    pub(super) fn with(mut self, folders: impl IntoIterator<Item = Folder>) -> Inventory {
        for mut folder in folders {
            folder.files.sort_unstable_by(|one, other| one.name.cmp(&other.name));
            self.folders.push(folder);
        }
        self.folders.sort_by(|one, other| in_path_order(&one.path, &other.path));
        self
    }

    pub fn folders(&self) -> &[Folder] {
        &self.folders
    }

    /// The folder at `top`, and those below it.
    pub fn within(&self, top: &Path) -> &[Folder] {
        let rest = &self.folders[self.folders.partition_point(|folder| *folder.path < *top)..];
        &rest[..rest.partition_point(|folder| folder.path.starts_with(top))]
    }

    pub fn folder(&self, path: &Path) -> Option<&Folder> {
        Some(&self.folders[self.folders.binary_search_by(|folder| folder.path.as_path().cmp(path)).ok()?])
    }

    pub fn file(&self, path: &Path) -> Option<FileEntry<'_>> {
        self.folder(path.parent()?)?.file(path.file_name()?)
    }

    /// Differs once a file outside the `skipped` folders has been added, written or taken away.
    /// Moving the whole tree does not change it.
    pub fn fingerprint(&self, skipped: &[&Path], counts: impl Fn(&File) -> bool) -> u64 {
        let skipped: HashSet<*const Folder> =
            skipped.iter().flat_map(|top| self.within(top)).map(std::ptr::from_ref).collect();
        let mut hasher = Xxh3Default::new();
        for folder in self.folders.iter().filter(|folder| !skipped.contains(&std::ptr::from_ref(*folder))) {
            folder.path.hash(&mut hasher);
            for file in folder.files.iter().filter(|file| counts(file)) {
                (&file.name, file.stat.version()).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// As `Path::cmp`, for paths that a walk has spelled. It spares taking them apart.
fn in_path_order(one: &Path, other: &Path) -> Ordering {
    let [one, other] = [one, other].map(|path| path.as_os_str().as_encoded_bytes());
    let shared = one.iter().zip(other).take_while(|(ours, theirs)| ours == theirs).count();
    let next = |path: &[u8]| path.get(shared).map(|byte| (*byte != MAIN_SEPARATOR as u8, *byte));
    next(one).cmp(&next(other))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn folders_are_sorted_as_they_are_searched(paths in [(); 2].map(|()| prop::collection::vec("[a +-]{1,2}", 0..3))) {
            let [one, other] = paths.map(PathBuf::from_iter);
            prop_assert_eq!(in_path_order(&one, &other), one.cmp(&other));
        }
    }
}
