//! Finds what a worktree needs of its repository, so that `git gc` spares it once the registration,
//! which has been protecting it, is gone.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use walkdir::WalkDir;

use super::manifest::{Exact, GitState};
use crate::error::{IoContext, Result};
use crate::git::Git;
use crate::model::{Oid, OsText};
use crate::os::files;
use crate::risks::Submodule;
use crate::worktree::{OpenedWorktree, sequence};

/// In a reftable these are not files.
const SPECIAL_REFS: [&str; 8] = [
    "HEAD",
    "ORIG_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "REBASE_HEAD",
    "BISECT_HEAD",
    "AUTO_MERGE",
    "MERGE_AUTOSTASH",
];

pub fn git_state(
    git: &Git,
    opened: &OpenedWorktree,
    submodules: &[Submodule],
    agents_branch: Option<&OsText>,
) -> Result<GitState> {
    let registration = &opened.registration;
    let mut names: BTreeSet<OsText> = opened.head.branch.iter().chain(agents_branch).cloned().collect();
    names.extend(sequence::branches_awaited(&registration.git_dir)?);
    let refs = git.refs()?;
    Ok(GitState {
        common_dir: Exact::of(&registration.common_dir),
        git_dir: Exact::of(&registration.git_dir),
        keeper: None,
        head: git.head()?.commit,
        branch: opened.head.branch.clone().map(Exact),
        branches: names
            .into_iter()
            .filter_map(|name| refs.branch(&name).map(|tip| (Exact(name), tip)))
            .collect(),
        submodules: submodules
            .iter()
            .map(|module| (Exact::of(&module.path), Exact::of(&module.git_dir)))
            .collect(),
    })
}

/// Writes a commit that reaches every object that the registration refers to. `scratch` is a free path.
pub fn write_keeper(git: &Git, state: &GitState, scratch: &Path) -> Result<Oid> {
    let git_dir = state.git_dir.path();
    let mut ids: Vec<Oid> =
        state.branches.iter().map(|(_, tip)| *tip).chain(git.private_ref_targets()?).collect();
    if files::exists(&git_dir.join("index"))? {
        ids.extend(git.objects_of_index(&git_dir.join("index"), scratch)?);
        std::fs::remove_file(scratch).cannot("delete", scratch)?;
    }
    if state.head.is_some() && git_dir.join("reftable").exists() {
        ids.extend(git.head_reflog()?);
    }
    let mut revisions = hashes_in(git_dir)?;
    revisions.extend(ids.iter().map(Oid::to_string).chain(SPECIAL_REFS.map(String::from)));
    let mut objects = git.existing_objects(&Vec::from_iter(revisions))?;
    objects.sort();
    objects.dedup();
    git.write_keeper(&objects, "Keep a removed worktree restorable\n\nSee `komrad trash`.")
}

/// Every word that could be a hash, in the reflog and in the state of a rebase, a merge or a bisect.
/// Reading them all, and not the files that today's git is known to write, also covers tomorrow's.
fn hashes_in(git_dir: &Path) -> Result<BTreeSet<String>> {
    let is_elsewhere = |name: &[u8]| {
        [&b"modules"[..], b"reftable", b"index", b"FETCH_HEAD", b"lfs"].contains(&name)
            || name.starts_with(b"sharedindex.")
    };
    let mut hashes = BTreeSet::new();
    let entries = WalkDir::new(git_dir).into_iter();
    for entry in entries
        .filter_entry(|entry| entry.depth() != 1 || !is_elsewhere(entry.file_name().as_encoded_bytes()))
    {
        let entry = entry.cannot("read", git_dir)?;
        if entry.file_type().is_file() {
            let text = std::fs::read(entry.path()).cannot("read", entry.path())?;
            let is_hash =
                |word: &&[u8]| (4..=64).contains(&word.len()) && word.iter().all(u8::is_ascii_hexdigit);
            hashes.extend(
                text.split(u8::is_ascii_whitespace)
                    .filter(is_hash)
                    .map(|word| word.to_str_lossy().into_owned()),
            );
        }
    }
    Ok(hashes)
}
