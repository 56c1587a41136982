//! Hashes uncommitted files as `git add` would, except that no filter runs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use bstr::ByteSlice;

use super::{Draft, MergeRepository};
use crate::error::{IoContext, Result};
use crate::git::diff::parse_blob;
use crate::git::{Blob, Git, records};
use crate::model::{Oid, RawText, RepoPath, Uncommitted};
use crate::os::files;

/// Without `--sparse`, git would expand a sparse index, and write its trees to the repository.
const LIST_INDEX: &str = "ls-files -z -t --stage --sparse";

struct Staged {
    blob: Blob,
    /// A sparse checkout leaves the file out on purpose.
    skipped: bool,
}

impl MergeRepository {
    /// The commit that `git add --all` and `git commit` would put on `head` in the checkout at `dir`, and
    /// the paths in it that are not as git would store them, since a filter was left out.
    pub fn commit_uncommitted(
        &self,
        dir: &Path,
        head: Oid,
        paths: &Uncommitted,
    ) -> Result<(Oid, Vec<RepoPath>)> {
        let checkout = self.git_in(dir);
        let mut index = self.staged(&checkout, &paths.modified)?;
        let (mut kept, mut to_hash) = (Vec::new(), BTreeSet::from_iter(&paths.untracked));
        for path in &paths.modified {
            let Some(Staged { blob, skipped }) = index.remove(path) else { continue };
            let present = is_present(dir, path, blob)?;
            if present || skipped {
                kept.push((path, blob));
            }
            if present {
                to_hash.insert(path);
            }
        }
        let hashed = self.with_every_object(|| self.hash(&checkout, &kept, &to_hash))?;
        let deleted = paths.modified.iter().filter(|path| !hashed.contains_key(path));
        let edits = deleted
            .map(|path| (path.clone(), None))
            .chain(hashed.iter().map(|(path, staged)| (path.clone(), Some(staged.blob))))
            .collect();
        let commit = self.commit(&[Draft { parents: vec![head], tree: None, edits }])?[0];
        Ok((commit, self.filtered(&checkout, &to_hash)?))
    }

    /// The checkout's index, or as much of it as has the `wanted` paths.
    fn staged(&self, checkout: &Git, wanted: &[RepoPath]) -> Result<BTreeMap<RepoPath, Staged>> {
        if wanted.is_empty() {
            return Ok(BTreeMap::new());
        }
        let mut index = checkout.call(LIST_INDEX).parse(parse_index)?;
        // A sparse index has one entry, which ends in a slash, for a whole folder that it leaves out.
        for path in wanted.iter().map(RepoPath::bytes) {
            for folder in path.find_iter("/").map(|slash| &path[..=slash]) {
                let Some(tree) = index.remove(&RepoPath::from_bytes(folder)) else { continue };
                for (inner, blob) in self.files(tree.blob.id)? {
                    let path = RepoPath::from_bytes(&[folder, inner.bytes()].concat());
                    index.insert(path, Staged { blob, skipped: true });
                }
            }
        }
        Ok(index)
    }

    /// The index starts with the `staged` entries, since git takes from them the mode where the file system
    /// has none, and whether a file's line endings are to be left alone.
    fn hash(
        &self,
        checkout: &Git,
        staged: &[(&RepoPath, Blob)],
        paths: &BTreeSet<&RepoPath>,
    ) -> Result<BTreeMap<RepoPath, Staged>> {
        let index_file = self.unused_path();
        let call = |words| self.call_in(checkout, words).env("GIT_INDEX_FILE", &index_file);
        if !staged.is_empty() {
            let entry =
                |(path, Blob { mode, id }): &(&RepoPath, Blob)| path.after(&format!("{mode:o} {id}\t"));
            call("update-index -z --index-info").input(terminated(staged.iter().map(entry))).succeed()?;
        }
        let paths = terminated(paths);
        call("update-index --add --remove --replace -z --stdin").input(paths).succeed()?;
        call(LIST_INDEX).parse(parse_index)
    }

    fn filtered(&self, checkout: &Git, paths: &BTreeSet<&RepoPath>) -> Result<Vec<RepoPath>> {
        if self.rules.filters.is_empty() {
            return Ok(Vec::new());
        }
        let call = self.call_in(checkout, "check-attr -z --stdin filter");
        let output = call.input(terminated(paths)).stdout()?;
        let fields: Vec<RawText> = records(&output).map(RawText::from_bytes).collect();
        let filtered =
            fields.as_chunks().0.iter().filter(|[_, _, filter]| self.rules.filters.contains(filter));
        Ok(filtered.map(|[path, ..]| RepoPath::from_bytes(path.bytes())).collect())
    }
}

/// A file counts as gone when a folder has taken its place, or a symlink that of a folder above it.
fn is_present(dir: &Path, path: &RepoPath, staged: Blob) -> Result<bool> {
    if path.ancestors().skip(1).any(|folder| !folder.is_empty() && folder.on_disk(dir).is_symlink()) {
        return Ok(false);
    }
    let file = path.on_disk(dir);
    let found = files::optional(file.symlink_metadata()).cannot("look at", &file)?;
    let is_submodule = staged.mode == 0o160000;
    Ok(found.is_some_and(|metadata| is_submodule || !metadata.is_dir()))
}

fn terminated(records: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Vec<u8> {
    bstr::concat(records.into_iter().map(|record| [record.as_ref().as_encoded_bytes(), b"\0"].concat()))
}

fn parse_index(output: &[u8]) -> Option<BTreeMap<RepoPath, Staged>> {
    let entry = |record: &[u8]| {
        let (fields, path) = record.split_once_str("\t")?;
        let [tag, mode, id, _] = fields.split_str(" ").collect::<Vec<_>>()[..] else { return None };
        Some((RepoPath::from_bytes(path), Staged { blob: parse_blob(mode, id)?, skipped: tag == b"S" }))
    };
    records(output).map(entry).collect()
}
