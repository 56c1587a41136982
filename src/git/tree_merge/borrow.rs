//! Lets a scratch repository read another's objects, and leaves even their times alone.
//!
//! An alternate would not: when git is about to write an object that it can already read, it sets the
//! time of that file or pack instead, which keeps garbage from expiring and wakes backups. It spares
//! only cruft packs. So each pack is linked in and marked as cruft, and loose objects are copied.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bstr::ByteSlice;

use crate::error::{IoContext, Result};
use crate::model::text::path_from_bytes;
use crate::os::entries::link_file;
use crate::os::parallel::{self, lock};
use crate::os::{Deadline, files};

/// A loose object above this is seldom merged, and is not copied until it is missed.
const LARGE: u64 = 1 << 20;

pub struct Borrowed {
    /// The large objects, as (theirs, ours).
    put_off: Mutex<Vec<(PathBuf, PathBuf)>>,
}

impl Borrowed {
    pub fn from(common_dir: &Path, scratch: &Path, deadline: &Deadline) -> Result<Borrowed> {
        let (objects, mut put_off) = (scratch.join("objects"), Vec::new());
        for store in stores(common_dir)? {
            // Loose objects first: `git gc` packs one before it deletes it, so none is missed.
            let mut folders = files::children(&store)?;
            folders.retain(|folder| folder.file_name().is_some_and(|name| name.len() == 2));
            for large in parallel::map(&folders, |folder| copy_loose(folder, &objects, deadline)) {
                put_off.extend(large?);
            }
            link_packs(&store.join("pack"), &objects.join("pack"))?;
        }
        let shallow = common_dir.join("shallow");
        copy(&shallow, &scratch.join("shallow"))?;
        Ok(Borrowed { put_off: Mutex::new(put_off) })
    }

    pub fn is_whole(&self) -> bool {
        lock(&self.put_off).is_empty()
    }

    pub fn complete(&self) -> Result<()> {
        let mut put_off = lock(&self.put_off);
        put_off.drain(..).try_for_each(|(theirs, ours)| {
            // Other gits are reading meanwhile, and must not find half an object.
            let unfinished = ours.with_extension("part");
            copy(&theirs, &unfinished)?;
            files::optional(fs::rename(&unfinished, &ours)).map(drop).cannot("write", &ours)
        })
    }
}

/// The repository's own folder of objects, and those of its alternates and of theirs.
fn stores(common_dir: &Path) -> Result<BTreeSet<PathBuf>> {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![common_dir.join("objects")]);
    while let Some(store) = waiting.pop() {
        let store = files::resolve(&store);
        if found.insert(store.clone()) {
            let listed = files::read_small(&store.join("info/alternates"))?.unwrap_or_default();
            let named = listed.lines().filter(|line| !line.is_empty() && !line.starts_with(b"#"));
            waiting.extend(named.map(|line| store.join(path_from_bytes(line))));
        }
    }
    Ok(found)
}

/// Returns those that it left out for their size.
fn copy_loose(folder: &Path, objects: &Path, deadline: &Deadline) -> Result<Vec<(PathBuf, PathBuf)>> {
    deadline.check()?;
    let our_folder = objects.join(folder.file_name().unwrap_or_default());
    fs::create_dir_all(&our_folder).cannot("create", &our_folder)?;
    let mut large = Vec::new();
    for theirs in files::children(folder)? {
        let ours = our_folder.join(theirs.file_name().unwrap_or_default());
        match theirs.metadata() {
            Ok(metadata) if metadata.len() > LARGE => large.push((theirs, ours)),
            Ok(_) if !ours.exists() => copy(&theirs, &ours)?,
            _ => {}
        }
    }
    Ok(large)
}

fn copy(theirs: &Path, ours: &Path) -> Result<()> {
    files::optional(fs::copy(theirs, ours)).map(drop).cannot("copy", theirs)
}

fn link_packs(theirs: &Path, ours: &Path) -> Result<()> {
    let link = |index: &Path, our_index: &Path| -> io::Result<()> {
        // Git takes a pack for cruft if this file exists, and reads the file only to repack.
        fs::write(our_index.with_extension("mtimes"), "")?;
        link_file(index.with_extension("pack"), our_index.with_extension("pack"))?;
        link_file(index, our_index)
    };
    for index in files::children(theirs)? {
        let our_index = ours.join(index.file_name().unwrap_or_default());
        if index.extension().is_some_and(|extension| extension == "idx") && !files::exists(&our_index)? {
            link(&index, &our_index).cannot("write in", ours)?;
        }
    }
    Ok(())
}
