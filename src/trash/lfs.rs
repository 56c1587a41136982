//! Git LFS keeps content outside git's objects, and `git lfs prune` deletes what no branch or index needs.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use walkdir::WalkDir;

use crate::disk::link_file;
use crate::error::{IoContext, Result};
use crate::git::{Git, Range};
use crate::model::Oid;
use crate::os::files;

/// LFS's own limit for a pointer file.
const LARGEST_POINTER: u64 = 1024;

fn store_of(git: &Git, common_dir: &Path) -> Result<PathBuf> {
    let storage = git.config_value("lfs.storage")?;
    Ok(common_dir.join(storage.as_ref().map_or(Path::new("lfs"), |storage| storage.path())).join("objects"))
}

/// Saves in `item` the content of the pointers in `range`.
pub fn keep(git: &Git, common_dir: &Path, range: &Range, item: &Path) -> Result<()> {
    let store = store_of(git, common_dir)?;
    if !files::exists(&store)? {
        return Ok(());
    }
    let mut pointed_at = Vec::new();
    git.each_blob(&git.small_blobs(range, LARGEST_POINTER)?, |_, content| {
        let mut text = Vec::new();
        content.read_to_end(&mut text).map(|_| pointed_at.extend(content_path(&text)))
    })?;
    let mut present = pointed_at.iter().filter(|path| store.join(path).exists());
    present.try_for_each(|path| link_file(&store.join(path), &item.join("lfs").join(path)))
}

pub fn give_back(git: &Git, common_dir: &Path, item: &Path) -> Result<()> {
    let kept = item.join("lfs");
    if !files::exists(&kept)? {
        return Ok(());
    }
    let store = store_of(git, common_dir)?;
    for entry in WalkDir::new(&kept) {
        let entry = entry.cannot("read", &kept)?;
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(&kept)) {
            link_file(entry.path(), &store.join(path))?;
        }
    }
    Ok(())
}

/// Where in the store the content is that this pointer names.
fn content_path(pointer: &[u8]) -> Option<PathBuf> {
    let hash =
        pointer.strip_prefix(b"version ")?.lines().find_map(|line| line.strip_prefix(b"oid sha256:"))?;
    let hash = Oid::from_hex(hash)?.to_string();
    Some([&hash[..2], &hash[2..4], &hash].iter().collect())
}
