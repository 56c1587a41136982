//! Copies a tree faithfully, for when it cannot be renamed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};
use crate::os::entries::{self, copy_attributes, copy_leaf, set_permissions_and_time};
use crate::os::{Attributes, Stat, files};

/// Keeps modes, times, owners, extended attributes, holes, symlinks, FIFOs and the hard links within
/// the tree. The relative paths in `skipped` are left behind.
pub fn copy_tree(from: &Path, to: &Path, skipped: &[PathBuf]) -> Result<()> {
    fill(from, to, skipped, false).map(drop)
}

/// Gives each file a second name under `to`, which takes no disk, and copies those that no hard link reaches.
/// The new tree is on the disk when this returns.
pub fn link_tree(from: &Path, to: &Path) -> Result<()> {
    if fill(from, to, &[], true)? { entries::sync_tree(to) } else { entries::sync_folders(to) }
        .cannot("write", to)
}

/// By a hard link where one reaches, and else by a copy. A file that is already at `to` is left as it is.
pub fn link_file(from: &Path, to: &Path) -> Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder).cannot("create", folder)?;
    if files::exists(to)? || fs::hard_link(from, to).is_ok() {
        return Ok(());
    }
    let copy = || -> std::io::Result<()> {
        let copy = tempfile::NamedTempFile::new_in(folder)?;
        fs::copy(from, copy.path())?;
        copy.persist(to)?.sync_all()
    };
    copy().cannot("write", to)
}

/// Makes what is missing of `folder` under `to`, each part with the attributes and mode of its twin under `from`.
pub fn create_folders_like(from: &Path, to: &Path, folder: &Path) -> Result<()> {
    let missing: Vec<&Path> = folder.ancestors().take_while(|part| !to.join(part).is_dir()).collect();
    for part in missing.into_iter().rev() {
        let (source, target) = (from.join(part), to.join(part));
        let stat = Stat::of(&source).cannot("read", &source)?;
        fs::create_dir(&target).cannot("create", &target)?;
        Attributes::of(&source, &stat).unwrap_or_else(|_| Attributes::owners_of(&stat)).give_to(&target);
        // It has yet to be filled.
        set_permissions_and_time(&target, stat.permissions() | 0o700, stat.modified)
            .cannot("create", &target)?;
    }
    Ok(())
}

/// Returns whether it copied any file.
fn fill(from: &Path, to: &Path, skipped: &[PathBuf], by_links: bool) -> Result<bool> {
    let skipped: HashSet<PathBuf> = skipped.iter().map(|path| from.join(path)).collect();
    let (mut folders, mut linked, mut has_copied) = (Vec::new(), HashMap::new(), false);
    let mut waiting = vec![from.to_owned()];
    while let Some(source) = &waiting.pop() {
        let target: PathBuf = to.join(source.strip_prefix(from).unwrap_or(source)).components().collect();
        let stat = Stat::of(source).cannot("read", source)?;
        if stat.is_folder() {
            files::create_private_dir(&target)?;
            // Before it is listed, which moves its time of access.
            folders.push((source.clone(), target, files::metadata(source).cannot("read", source)?));
            waiting.extend(files::children(source)?.into_iter().filter(|child| !skipped.contains(child)));
        } else if let Some(first) = linked.get(&stat.inode) {
            fs::hard_link(first, &target).cannot("create", &target)?;
        } else if !(by_links && stat.is_file() && fs::hard_link(source, &target).is_ok()) {
            files::metadata(source)
                .and_then(|own| copy_leaf(source, &target, &own))
                .cannot("copy", source)?;
            has_copied = true;
            if stat.links > 1 {
                linked.insert(stat.inode, target);
            }
        }
    }
    // Last and innermost first, since filling a folder changes its time and needs it writable.
    folders.iter().rev().try_for_each(|(source, target, metadata)| {
        copy_attributes(source, target, metadata).cannot("copy", source)
    })?;
    Ok(has_copied)
}
