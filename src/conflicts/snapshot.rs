//! A worktree's files as one commit, and a way to tell without git that they have not changed since.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::work::WorkToMerge;
use crate::error::{IoContext, Result};
use crate::model::{Oid, RepoPath};
use crate::os::files;

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    /// HEAD itself where nothing is uncommitted. Any other exists only in a scratch repository.
    pub commit: Oid,
    /// Uncommitted files that are in it as they are on disk, where git would run a filter on them.
    pub unfiltered: Vec<RepoPath>,
}

/// Changes whenever the snapshot could. It goes by content, since times miss an edit within the same tick.
pub fn fingerprint(work: &WorkToMerge) -> Result<u128> {
    let (paths, dir) = (&work.uncommitted, &work.opened.dir);
    let mut hasher = Xxh3::new();
    let index = work.opened.registration.git_dir.join("index");
    let index = index.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    hasher.update(format!("{dir:?} {} {index:?} {}", work.head, paths.modified.len()).as_bytes());

    for path in paths.modified.iter().chain(&paths.untracked) {
        work.opened.git.deadline().check()?;
        let file = path.on_disk(dir);
        let metadata = files::optional(file.symlink_metadata()).cannot("look at", &file)?;
        let state = metadata.map(|metadata| describe(work, &file, &metadata)).transpose()?;
        hasher.update(format!("{path:?} {state:?}").as_bytes());
    }
    Ok(hasher.digest128())
}

fn describe(work: &WorkToMerge, file: &Path, metadata: &fs::Metadata) -> Result<String> {
    if metadata.is_symlink() {
        return Ok(format!("link to {:?}", fs::read_link(file).ok()));
    }
    if metadata.is_file() {
        let content = files::optional(fs::read(file)).cannot("read", file)?;
        return Ok(format!("{:?} {:?}", metadata.permissions(), content.as_deref().map(xxh3_128)));
    }
    let submodule = super::submodules::checked_out(file, work.opened.git.deadline());
    Ok(format!("folder at {:?}", submodule.map(|git| git.head()).transpose()?.map(|head| head.commit)))
}
