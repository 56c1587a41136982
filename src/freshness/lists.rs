//! Lists that git gives of an index or a commit, kept for as long as that is the same.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest_of;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::git::Index;
use crate::model::{Oid, OsText};
use crate::os::{Stat, files};
use crate::worktree::OpenedWorktree;

pub fn index(context: &Context, opened: &OpenedWorktree) -> Result<Index> {
    of_index(context, opened, "index/1", || opened.git.index())
}

/// The index less its ordinary entries, which is quick to read back.
pub fn unwatched_entries(context: &Context, opened: &OpenedWorktree) -> Result<Index> {
    of_index(context, opened, "unwatched/2", || Ok(Index { paths: Vec::new(), ..opened.git.index()? }))
}

pub fn files_of(context: &Context, opened: &OpenedWorktree, commit: Oid) -> Result<Vec<(OsText, Oid, u64)>> {
    kept(context, opened, "committed/1", digest_of(&commit), || opened.git.files_of(commit))
}

/// Git replaces an index whenever it writes one.
fn of_index(
    context: &Context,
    opened: &OpenedWorktree,
    kind: &str,
    ask: impl FnOnce() -> Result<Index>,
) -> Result<Index> {
    let path = opened.registration.git_dir.join("index");
    match files::optional(Stat::of(&path)).cannot("look at", &path)? {
        Some(stat) => kept(context, opened, kind, digest_of(&(stat.version(), stat.changed)), ask),
        None => Ok(Index::default()),
    }
}

/// A worktree keeps one version of each kind.
fn kept<T: Serialize + DeserializeOwned>(
    context: &Context,
    opened: &OpenedWorktree,
    kind: &str,
    version: u128,
    ask: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let key = OsText::new(&opened.registration.git_dir);
    if let Some((_, list)) = context.cache.get::<(u128, T)>(kind, &key).filter(|known| known.0 == version) {
        return Ok(list);
    }
    let list = ask()?;
    context.cache.put(kind, &key, &(version, &list));
    Ok(list)
}
