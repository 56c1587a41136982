//! Leaves out of an item the files that git holds byte for byte, and writes them again for a restore.
//!
//! The item's `tracked` lists them and all its folders, as `MODE TIME BLOB PATH` ended by a NUL. The mode
//! is octal, the time is in nanoseconds, and a folder's blob is `-`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Item;
use crate::disk::{self, File, Folder, Inventory};
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::path_from_bytes;
use crate::model::{Oid, OsText};
use crate::os::{Deadline, entries, files, parallel, platform};

/// A file of HEAD: its path, its blob and the blob's length.
pub type Committed = (OsText, Oid, u64);

#[derive(Debug, PartialEq)]
struct Record {
    permissions: u32,
    modified: i64,
    blob: Option<Oid>,
    path: PathBuf,
}

/// Those of `committed` that may be left out. A file that a filter or a line ending has changed has another
/// length than its blob, as a rule. One with a second name or another owner could not be made again.
pub fn candidates<'a>(
    inventory: &'a Inventory,
    committed: &'a [Committed],
) -> impl Iterator<Item = (&'a Committed, (&'a Folder, &'a File))> {
    let owner = inventory.folders().first().map(|top| top.stat.owner);
    committed.iter().filter_map(move |entry @ (path, _, length)| {
        let found @ (_, File { stat, .. }) = inventory.file(path.path())?;
        (stat.is_file() && stat.length == *length && stat.links == 1 && Some(stat.owner) == owner)
            .then_some((entry, found))
    })
}

/// About the disk that the list takes.
pub fn size_of_list(inventory: &Inventory, committed: &[Committed]) -> i64 {
    let files = committed.iter().map(|(path, ..)| path.bytes().len() + 66);
    files.chain(inventory.folders().iter().map(|folder| folder.path.as_os_str().len() + 27)).sum::<usize>()
        as i64
}

impl Item {
    fn tracked(&self) -> PathBuf {
        self.folder.join("tracked")
    }

    pub(super) fn lacks_tracked_files(&self) -> bool {
        self.tracked().exists()
    }

    /// Each file is hashed where it lies now, out of everybody's reach, and the list is on the disk first.
    pub(super) fn leave_out_tracked(&self, git: &Git, committed: &[Committed]) -> Result<()> {
        let root = self.files();
        let (_, inventory) = disk::walk_and_list(&root, &[], &Deadline::default())?;
        let mut candidates: Vec<_> = candidates(&inventory, committed).collect();
        candidates.retain(|((path, ..), _)| !entries::has_own_attributes(&root.join(path)));
        let paths: Vec<OsText> =
            candidates.iter().map(|((path, ..), _)| OsText::new(root.join(path))).collect();
        let shares: Vec<&[OsText]> = paths.chunks(paths.len().div_ceil(parallel::cores()).max(100)).collect();
        let hashes = parallel::map(&shares, |share| git.hash_files_as_they_are(&Vec::from_iter(*share)));
        let hashes = hashes.into_iter().collect::<Result<Vec<_>>>()?.concat();

        let (mut list, mut equal) = (Vec::new(), Vec::new());
        for folder in inventory.folders() {
            Record {
                permissions: folder.stat.permissions(),
                modified: folder.stat.modified,
                blob: None,
                path: folder.path.clone(),
            }
            .write(&mut list);
        }
        for (((path, blob, _), found @ (_, file)), _) in
            candidates.into_iter().zip(hashes).filter(|(((_, blob, _), _), hash)| blob == hash)
        {
            Record {
                permissions: file.stat.permissions(),
                modified: file.stat.modified,
                blob: Some(*blob),
                path: path.path().to_owned(),
            }
            .write(&mut list);
            equal.push(found);
        }
        files::write_atomically(&self.tracked(), &list)?;
        inventory.select(equal, inventory.folders().iter().collect()).delete(&root)
    }

    /// It can be run again, and replaces nothing.
    pub(super) fn write_tracked(&self, git: &Git) -> Result<()> {
        let (root, path) = (self.files(), self.tracked());
        let Some(list) = files::optional(fs::read(&path)).cannot("read", &path)? else { return Ok(()) };
        let records: Option<Vec<Record>> =
            list.split_inclusive(|byte| *byte == 0).map(Record::parse).collect();
        let records =
            records.ok_or_else(|| Code::FailedPrecondition.with(format!("{} is damaged", path.display())))?;
        let (mut missing, folders): (Vec<&Record>, Vec<&Record>) =
            records.iter().partition(|record| record.blob.is_some());
        for folder in &folders {
            let path = root.join(&folder.path);
            fs::create_dir_all(&path)
                .and_then(|()| entries::set_permissions_and_time(&path, 0o700, 0))
                .cannot("create", &path)?;
        }
        missing.retain(|record| root.join(&record.path).symlink_metadata().is_err());
        let unnamed = self.partial();
        disk::delete_tree(&unnamed)?;
        git.each_blob(&Vec::from_iter(missing.iter().filter_map(|record| record.blob)), |index, content| {
            io::copy(content, &mut fs::File::create_new(&unnamed)?)?;
            missing[index].stamp(&unnamed)?;
            entries::rename_new(&unnamed, &root.join(&missing[index].path))
        })?;
        // Last and innermost first, since filling a folder changes its time.
        folders
            .iter()
            .rev()
            .try_for_each(|folder| folder.stamp(&root.join(&folder.path)))
            .cannot("write in", &root)?;
        platform::sync_large_tree(&root).cannot("write in", &root)
    }
}

impl Record {
    fn stamp(&self, path: &Path) -> io::Result<()> {
        entries::set_permissions_and_time(path, self.permissions, self.modified)
    }

    fn write(&self, list: &mut Vec<u8>) {
        let blob = self.blob.map_or_else(|| "-".to_owned(), |blob| blob.to_string());
        list.extend(format!("{:o} {} {blob} ", self.permissions, self.modified).bytes());
        list.extend(self.path.as_os_str().as_encoded_bytes());
        list.push(0);
    }

    fn parse(text: &[u8]) -> Option<Record> {
        let [permissions, modified, blob, path] =
            text.strip_suffix(b"\0")?.splitn_str(4, " ").collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Record {
            permissions: u32::from_str_radix(permissions.to_str().ok()?, 8).ok()?,
            modified: modified.to_str().ok()?.parse().ok()?,
            blob: if blob == b"-" { None } else { Some(Oid::from_hex(blob)?) },
            path: path_from_bytes(path),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_record_survives(permissions in 0..0o7777u32, modified: i64, is_file: bool, path in prop::collection::vec(prop_oneof![Just(b' '), 1..=255u8], 0..20)) {
            let blob = Oid::from_hex(&[b'c'; 40]).filter(|_| is_file);
            let (record, mut list) = (Record { permissions, modified, blob, path: path_from_bytes(&path) }, Vec::new());
            record.write(&mut list);
            prop_assert_eq!(Record::parse(&list), Some(record));
            prop_assert_eq!(Record::parse(&list[..list.len() - 1]), None);
        }
    }
}
