//! Lists that git gives of an index or a commit, kept for as long as that is the same.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::{Kind, Moment, Stamp, digest_of, kinds};
use crate::context::Context;
use crate::error::Result;
use crate::git::{Index, index_file};
use crate::model::{DiskPath, Oid, RepoPath};
use crate::worktree::OpenedWorktree;

pub fn index(context: &Context, opened: &OpenedWorktree) -> Result<Index> {
    cached(context, opened, kinds::INDEX, index_version(opened), || opened.git.index())
}

/// The index less its ordinary entries. Most have no other, which takes no git to tell.
pub fn unwatched_entries(context: &Context, opened: &OpenedWorktree) -> Result<Index> {
    cached(context, opened, kinds::UNWATCHED_ENTRIES, index_version(opened), || {
        let path = opened.registration.git_dir.join("index");
        if opened.head.commit.is_some_and(|head| index_file::is_ordinary(&path, head.is_sha256())) {
            return Ok(Index::default());
        }
        Ok(Index { paths: Vec::new(), ..opened.git.index()? })
    })
}

pub fn files_of(
    context: &Context,
    opened: &OpenedWorktree,
    commit: Oid,
) -> Result<Vec<(RepoPath, Oid, u64)>> {
    cached(context, opened, kinds::COMMITTED_FILES, Some(digest_of(&commit)), || opened.git.files_of(commit))
}

fn index_version(opened: &OpenedWorktree) -> Option<u128> {
    let now = Moment::now();
    Stamp::of([opened.registration.git_dir.join("index")]).settled_by(now)
}

/// A worktree keeps one version of each kind.
fn cached<T: Serialize + DeserializeOwned>(
    context: &Context,
    opened: &OpenedWorktree,
    kind: Kind,
    version: Option<u128>,
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some(version) = version else { return ask() };
    let key = DiskPath::new(&opened.registration.git_dir);
    if let Some((_, list)) = context.cache.get::<(u128, T)>(kind, &key).filter(|known| known.0 == version) {
        return Ok(list);
    }
    ask().inspect(|list| context.cache.put(kind, &key, &(version, list)))
}
