//! Edits to files that `git status` has been told not to look at.

use std::fs;
use std::path::Path;

use super::{Scope, about};
use crate::error::{IoContext, Result};
use crate::git::Unwatched;
use crate::model::text::{counted, path_for_git};
use crate::model::{Risk, RiskKind};
use crate::os::{Stat, files};

pub fn check(dir: &Path, scopes: &[Scope]) -> Result<Vec<Risk>> {
    let mut edited = Vec::new();
    for scope in scopes {
        let mut present: Vec<&Unwatched> = Vec::new();
        for entry in &scope.index.unwatched {
            let path = scope.within(&entry.path).on_disk(dir);
            let changed = match files::optional(Stat::of(&path)).cannot("look at", &path)? {
                None => !entry.skip_worktree,
                Some(stat) if stat.is_symlink() => {
                    let target = fs::read_link(&path).cannot("read", &path)?;
                    scope.git.hash_bytes(&path_for_git(&target))? != entry.blob.id
                }
                Some(stat) if stat.is_file() => {
                    present.push(entry);
                    // A lost executable bit may be the file system's doing; a gained one is the user's.
                    stat.mode & 0o100 > entry.blob.mode & 0o100
                }
                Some(_) => true,
            };
            edited.extend(changed.then(|| scope.within(&entry.path)));
        }
        if !present.is_empty() {
            let hashes =
                scope.git.hash_files(&present.iter().map(|entry| &entry.path).collect::<Vec<_>>())?;
            let differing = present.iter().zip(hashes).filter(|(entry, hash)| entry.blob.id != *hash);
            edited.extend(differing.map(|(entry, _)| scope.within(&entry.path)));
        }
    }
    Ok(about(RiskKind::HiddenEdits, edited, |count, examples| {
        let files = counted(count, "file");
        format!("skip-worktree or assume-unchanged hides edits to {files} ({examples}); copy what you need")
    }))
}
