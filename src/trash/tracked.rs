//! Leaves out of an item the files that git holds byte for byte, and writes them again for a restore.
//!
//! The item's `tracked` lists them and all its folders, as `MODE TIME BLOB PATH` ended by a NUL. The mode
//! is octal, the time is in nanoseconds, and a folder's blob is `-`. A record `@ OWNER GROUP NAME:VALUE...`
//! gives the attributes of those that follow it, with the extended ones in base64.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bstr::ByteSlice;

use super::manifest::GitState;
use super::{Committed, Item, submodules};
use crate::disk::{self, File, FileEntry, Folder, Inventory};
use crate::error::{Code, IoContext, Result};
use crate::git::Git;
use crate::model::text::path_from_bytes;
use crate::model::{DiskPath, Oid, RepoPath};
use crate::os::{Attributes, Deadline, Stat, entries, files, parallel, platform};

#[derive(Clone, Debug, PartialEq)]
struct TrackedEntry {
    permissions: u32,
    modified: i64,
    blob: Option<Oid>,
    path: PathBuf,
    /// Format 2 did not record them.
    attributes: Option<Arc<Attributes>>,
}

/// Those of `committed` that may be left out. A file that a filter or a line ending has changed has another
/// length than its blob, as a rule. One with a second name or another owner could not be made again.
pub fn candidates<'a, 'c>(
    inventory: &'a Inventory,
    committed: &'c [Committed],
) -> impl Iterator<Item = (&'c Committed, FileEntry<'a>)> {
    let owner = inventory.folders().first().map(|top| top.stat.owner);
    let folders: HashMap<_, _> = inventory.folders().iter().map(|it| (it.path.as_os_str(), it)).collect();
    let mut last: (&[u8], _) = (b"", inventory.folders().first());
    committed.iter().filter_map(move |entry @ (path, _, length)| {
        let (above, name) = path.bytes().rsplit_once_str("/").unwrap_or((b"", path.bytes()));
        if above != last.0 {
            last = (above, folders.get(RepoPath::from_bytes(above).on_disk("").as_os_str()).copied());
        }
        let found @ (_, File { stat, .. }) = last.1?.file(name.to_os_str().ok()?)?;
        (stat.is_file() && stat.length == *length && stat.links == 1 && Some(stat.owner) == owner)
            .then_some((entry, found))
    })
}

/// About the disk that the list takes.
pub fn size_of_list(inventory: &Inventory, files: &[(&Folder, &File)]) -> i64 {
    let files = files.iter().map(|(folder, file)| folder.path.as_os_str().len() + file.name.len() + 67);
    files.chain(inventory.folders().iter().map(|folder| folder.path.as_os_str().len() + 27)).sum::<usize>()
        as i64
}

impl Item {
    pub(super) fn tracked(&self) -> PathBuf {
        self.folder.join("tracked")
    }

    /// Each file is hashed where it lies now, out of everybody's reach, and the list is on the disk first.
    pub(super) fn leave_out_tracked(&self, state: &GitState, committed: &[Committed]) -> Result<()> {
        let (root, git) = (self.files(), state.git());
        let in_submodules = submodules::committed(&self.registration(), &state.submodules, git.deadline())?;
        let (_, inventory) = disk::walk_and_list(&root, &[], &Deadline::default())?;
        let candidates: Vec<_> =
            candidates(&inventory, committed).chain(candidates(&inventory, &in_submodules)).collect();
        let shares: Vec<_> =
            candidates.chunks(candidates.len().div_ceil(parallel::cores()).max(100)).collect();
        let equal = parallel::map(&shares, |share| {
            let paths: Vec<DiskPath> =
                share.iter().map(|((path, ..), _)| DiskPath::new(path.on_disk(&root))).collect();
            let hashes = git.hash_files_as_they_are(&Vec::from_iter(&paths))?;
            let equal = share.iter().zip(hashes).filter(|(((_, blob, _), _), hash)| blob == hash);
            // A file whose attributes cannot be read stays, and keeps them.
            Ok(Vec::from_iter(equal.filter_map(|(((path, ..), found @ (_, file)), blob)| {
                let record = TrackedEntry::of(&root, &path.on_disk(""), &file.stat, Some(blob));
                record.attributes.is_some().then_some((record, *found))
            })))
        });
        let (records, equal): (Vec<TrackedEntry>, _) =
            equal.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().unzip();

        let folders = inventory
            .folders()
            .iter()
            .map(|folder| TrackedEntry::of(&root, &folder.path, &folder.stat, None));
        files::write_atomically(&self.tracked(), &write_list(folders.chain(records)))?;
        inventory.select(equal, inventory.folders().iter().collect()).delete(&root)
    }

    /// Returns how many files it could not write for want of their blobs. It can be run again, and replaces nothing.
    pub(super) fn write_tracked(&self, state: &GitState, repository: Option<&Git>) -> Result<usize> {
        let (root, path) = (self.files(), self.tracked());
        let Some(list) = files::optional(fs::read(&path)).cannot("read", &path)? else { return Ok(0) };
        let records = parse_list(&list)
            .ok_or_else(|| Code::FailedPrecondition.with(format!("{} is damaged", path.display())))?;
        let (files, folders): (Vec<&TrackedEntry>, Vec<&TrackedEntry>) =
            records.iter().partition(|record| record.blob.is_some());
        for folder in &folders {
            let path = root.join(&folder.path);
            fs::create_dir_all(&path)
                .and_then(|()| entries::set_permissions_and_time(&path, 0o700, 0))
                .cannot("create", &path)?;
        }
        let mut by_submodule: BTreeMap<Option<&Path>, Vec<&TrackedEntry>> = BTreeMap::new();
        for record in files.into_iter().filter(|record| root.join(&record.path).symlink_metadata().is_err()) {
            // An inner submodule is listed after the one around it.
            let around =
                state.submodules.iter().rfind(|(path, _)| record.path.starts_with(path.0.on_disk("")));
            by_submodule.entry(around.map(|(_, git_dir)| git_dir.path())).or_default().push(record);
        }
        let mut unwritten = 0;
        for (submodule, missing) in by_submodule {
            let own = submodule
                .map(|git_dir| Git::in_git_dir(&self.registration().join(git_dir), &Deadline::default()));
            unwritten += missing.len();
            if let Some(git) = own.as_ref().or(repository) {
                unwritten -= self.write_blobs(git, missing)?;
            }
        }
        // Last and innermost first, since filling a folder changes its time.
        folders
            .iter()
            .rev()
            .try_for_each(|folder| folder.stamp(&root.join(&folder.path)))
            .cannot("write in", &root)?;
        platform::sync_large_tree(&root).cannot("write in", &root).map(|()| unwritten)
    }

    /// Writes those that `git` has, and counts them.
    fn write_blobs(&self, git: &Git, mut records: Vec<&TrackedEntry>) -> Result<usize> {
        let present = git.present_or_fetched(records.iter().filter_map(|record| record.blob))?;
        records.retain(|record| record.blob.is_some_and(|blob| present.contains(&blob)));
        let (root, unnamed) = (self.files(), self.partial());
        disk::delete_tree(&unnamed)?;
        git.each_blob(&Vec::from_iter(records.iter().filter_map(|record| record.blob)), |index, content| {
            io::copy(content, &mut fs::File::create_new(&unnamed)?)?;
            records[index].stamp(&unnamed)?;
            entries::rename_new(&unnamed, &root.join(&records[index].path))
        })?;
        Ok(records.len())
    }
}

impl TrackedEntry {
    fn of(root: &Path, path: &Path, stat: &Stat, blob: Option<Oid>) -> TrackedEntry {
        let attributes = Attributes::of(&root.join(path), stat).ok().map(Arc::new);
        TrackedEntry {
            permissions: stat.permissions(),
            modified: stat.modified,
            blob,
            path: path.to_owned(),
            attributes,
        }
    }

    fn stamp(&self, path: &Path) -> io::Result<()> {
        self.attributes.iter().for_each(|attributes| attributes.give_to(path));
        entries::set_permissions_and_time(path, self.permissions, self.modified)
    }

    fn parse(text: &[u8], attributes: Option<Arc<Attributes>>) -> Option<TrackedEntry> {
        let [permissions, modified, blob, path] = text.splitn_str(4, " ").collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(TrackedEntry {
            permissions: u32::from_str_radix(permissions.to_str().ok()?, 8).ok()?,
            modified: modified.to_str().ok()?.parse().ok()?,
            blob: if blob == b"-" { None } else { Some(Oid::from_hex(blob)?) },
            path: path_from_bytes(path),
            attributes,
        })
    }
}

fn write_list(records: impl Iterator<Item = TrackedEntry>) -> Vec<u8> {
    let (mut list, mut current) = (Vec::new(), None);
    for TrackedEntry { permissions, modified, blob, path, attributes } in records {
        if let Some(attributes) = attributes.filter(|attributes| current.as_ref() != Some(attributes)) {
            list.extend(format!("@ {} {}", attributes.owner, attributes.group).bytes());
            for (name, value) in &attributes.extended {
                list.extend(format!(" {}:{}", STANDARD.encode(name), STANDARD.encode(value)).bytes());
            }
            list.push(0);
            current = Some(attributes);
        }
        let blob = blob.map_or_else(|| "-".to_owned(), |blob| blob.to_string());
        list.extend(format!("{permissions:o} {modified} {blob} ").bytes());
        list.extend(path.as_os_str().as_encoded_bytes());
        list.push(0);
    }
    list
}

fn parse_list(list: &[u8]) -> Option<Vec<TrackedEntry>> {
    let (mut records, mut current) = (Vec::new(), None);
    for text in list.split_inclusive(|byte| *byte == 0) {
        let text = text.strip_suffix(b"\0")?;
        match text.strip_prefix(b"@ ") {
            Some(attributes) => current = Some(Arc::new(parse_attributes(attributes.to_str().ok()?)?)),
            None => records.push(TrackedEntry::parse(text, current.clone())?),
        }
    }
    Some(records)
}

fn parse_attributes(text: &str) -> Option<Attributes> {
    let extended = |word: &str| {
        let (name, value) = word.split_once(':')?;
        STANDARD.decode(name).ok().zip(STANDARD.decode(value).ok())
    };
    let mut words = text.split(' ');
    let (owner, group) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    Some(Attributes { owner, group, extended: words.map(extended).collect::<Option<_>>()? })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn any_record() -> impl Strategy<Value = TrackedEntry> {
        let extended = vec((vec(1..=255u8, 1..4), vec(any::<u8>(), 0..4)), 0..2);
        let path = vec(prop_oneof![Just(b' '), Just(b'@'), 1..=255u8], 0..20);
        (0..0o7777u32, any::<i64>(), any::<bool>(), path, 0..2u32, extended).prop_map(
            |(permissions, modified, is_file, path, owner, extended)| TrackedEntry {
                permissions,
                modified,
                blob: Oid::from_hex(&[b'c'; 40]).filter(|_| is_file),
                path: path_from_bytes(&path),
                attributes: Some(Arc::new(Attributes { owner, group: 7, extended })),
            },
        )
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_list_survives(records in vec(any_record(), 1..5)) {
            let list = write_list(records.iter().cloned());
            prop_assert_eq!(parse_list(&list), Some(records));
            prop_assert_eq!(parse_list(&list[..list.len() - 1]), None);
        }
    }
}
