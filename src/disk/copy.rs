//! Copies a tree faithfully, for when it cannot be renamed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::error::{IoContext, Result};
use crate::os::entries::{copy_attributes, copy_leaf};
use crate::os::{Stat, files};

/// Keeps modes, times, owners, extended attributes, holes, symlinks, FIFOs and the hard links within
/// the tree. The relative paths in `skipped` are left behind.
pub fn copy_tree(from: &Path, to: &Path, skipped: &[PathBuf]) -> Result<()> {
    let skipped: HashSet<PathBuf> = skipped.iter().map(|path| from.join(path)).collect();
    let (mut folders, mut linked) = (Vec::new(), HashMap::new());
    for entry in WalkDir::new(from).into_iter().filter_entry(|entry| !skipped.contains(entry.path())) {
        let entry = entry.cannot("read", from)?;
        let source = entry.path();
        let target: PathBuf = to.join(source.strip_prefix(from).unwrap_or(source)).components().collect();
        let metadata = source.symlink_metadata().cannot("read", source)?;
        let stat = Stat::from(&metadata);
        if stat.is_folder() {
            files::create_private_dir(&target)?;
            folders.push((source.to_owned(), target, metadata));
        } else if let Some(first) = linked.get(&stat.inode) {
            fs::hard_link(first, &target).cannot("create", &target)?;
        } else {
            copy_leaf(source, &target, &metadata).cannot("copy", source)?;
            if stat.links > 1 {
                linked.insert(stat.inode, target);
            }
        }
    }
    // Last and innermost first, since filling a folder changes its time and needs it writable.
    folders.iter().rev().try_for_each(|(source, target, metadata)| {
        copy_attributes(source, target, metadata).cannot("copy", source)
    })
}
