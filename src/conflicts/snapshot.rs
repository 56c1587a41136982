//! A worktree's files as one commit, and a way to tell without git that they have not changed since.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::work::{WorkToMerge, unknown};
use crate::error::{Error, IoContext, Result};
use crate::model::{Oid, RepoPath};
use crate::os::files;

const MAX_FILE_MIB: u64 = 32;
const MAX_TOTAL_MIB: u64 = 256;
const MAX_FILES: usize = 20_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    /// HEAD itself where nothing is uncommitted. Any other exists only in a scratch repository.
    pub commit: Oid,
    /// Uncommitted files that are in it as they are on disk, where git would run a filter on them.
    pub unfiltered: Vec<RepoPath>,
}

impl Snapshot {
    /// A conflict in an unfiltered file proves nothing. This takes those out of `paths`, and says why.
    pub fn take_doubtful(&self, paths: &mut BTreeSet<RepoPath>) -> Option<Error> {
        let doubtful: Vec<&RepoPath> = self.unfiltered.iter().filter(|path| paths.remove(path)).collect();
        let path = doubtful.first()?;
        Some(unknown(format!(
            "{path} may conflict, but only its filter can say what git would store; commit it"
        )))
    }
}

/// Changes whenever the snapshot could. It goes by content, since times miss an edit within the same tick.
pub fn fingerprint(work: &WorkToMerge) -> Result<u128> {
    let (paths, dir) = (&work.uncommitted, &work.opened.dir);
    if paths.count() > MAX_FILES {
        return Err(unknown(format!(
            "over {MAX_FILES} files are uncommitted; commit them, or have git ignore them"
        )));
    }
    let mut hasher = Xxh3::new();
    let index = work.opened.registration.git_dir.join("index");
    let index = index.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()));
    hasher.update(format!("{dir:?} {} {index:?} {}", work.head, paths.modified.len()).as_bytes());

    // All the limits are checked before a file is read.
    let (mut total, mut found) = (0, Vec::new());
    for path in paths.modified.iter().chain(&paths.untracked) {
        work.opened.git.deadline().check()?;
        let file = path.on_disk(dir);
        let metadata = files::optional(file.symlink_metadata()).cannot("look at", &file)?;
        let size = metadata.as_ref().map_or(0, |metadata| metadata.len());
        total += size;
        if size > MAX_FILE_MIB << 20 {
            let remedy = "commit it, or have git ignore it";
            return Err(unknown(format!(
                "{path} is uncommitted and larger than {MAX_FILE_MIB} MiB; {remedy}"
            )));
        }
        if total > MAX_TOTAL_MIB << 20 {
            let remedy = "commit them, or have git ignore them";
            return Err(unknown(format!("the uncommitted files take over {MAX_TOTAL_MIB} MiB; {remedy}")));
        }
        found.push((path, file, metadata));
    }
    for (path, file, metadata) in found {
        work.opened.git.deadline().check()?;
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
