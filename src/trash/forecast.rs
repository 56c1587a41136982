//! What a removal will leave to git, and what it will add to the disk, for a plan's promise.

use super::submodules::{self, Reduction};
use super::{TrashInput, keep, tracked};
use crate::cache::kinds;
use crate::context::Context;
use crate::disk::FileEntry;
use crate::error::{Result, contain};
use crate::git::{Git, Range};
use crate::model::Oid;

/// About what an item's own folders and small files take, with its ref.
const OVERHEAD: i64 = 32 << 10;

pub struct LeftToGit<'a> {
    pub files: Vec<FileEntry<'a>>,
    /// Less what the submodules' repositories give back, so it can be negative.
    pub overhead: i64,
}

pub fn forecast<'a>(context: &Context, worktree: &'a TrashInput) -> Result<LeftToGit<'a>> {
    let mut left = LeftToGit { files: Vec::new(), overhead: OVERHEAD };
    let Some((registration, _)) = &worktree.registration else { return Ok(left) };
    let git = Git::in_git_dir(&registration.git_dir, &context.deadline);
    let mut wanted: Vec<Oid> = keep::hashes_in(&registration.git_dir)?
        .iter()
        .filter_map(|hash| Oid::from_hex(hash.bytes()))
        .collect();
    wanted.retain(|id| !id.is_zero());
    wanted.extend(worktree.head);
    let key = (wanted.clone(), worktree.base);
    left.overhead += match context.cache.get(kinds::PACK_SIZE, &key) {
        Some(bytes) => bytes,
        None => git
            .disk_usage(&Range { wanted, base: worktree.base, ..Range::default() })
            .inspect(|bytes| context.cache.put(kinds::PACK_SIZE, &key, bytes))?,
    };
    if worktree.committed.is_empty() {
        return Ok(left);
    }

    let (inventory, modules) = (&worktree.inventory, worktree.submodule_paths());
    let in_submodules = submodules::committed(&registration.git_dir, &modules, &context.deadline)?;
    for committed in [&worktree.committed, &in_submodules] {
        left.files.extend(tracked::candidates(inventory, committed).map(|(_, found)| found));
    }
    left.overhead += tracked::size_of_list(inventory, &left.files);
    for (_, within) in &modules {
        let (git_dir, lasting) =
            (registration.git_dir.join(within.path()), registration.common_dir.join(within.path()));
        if let Ok(Some(reduction)) = contain(Reduction::plan(context, &git_dir, &lasting))? {
            left.overhead -= reduction.frees_bytes()?;
        }
    }
    Ok(left)
}
