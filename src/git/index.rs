//! The index: what it lists, and what it hides from `git status`.

use std::collections::BTreeSet;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::diff::parse_blob;
use super::{Blob, Git, line, oids, records};
use crate::error::{IoContext, Result};
use crate::model::{DiskPath, Oid, OsText, RepoPath};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// Sorted.
    pub paths: Vec<RepoPath>,
    pub submodules: Vec<RepoPath>,
    /// The entries that `git status` does not look at.
    pub unwatched: Vec<Unwatched>,
    /// The sides of unresolved conflicts.
    pub conflicts: Vec<(RepoPath, Oid)>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Unwatched {
    pub path: RepoPath,
    pub blob: Blob,
    /// A sparse checkout leaves such files out on purpose. Otherwise the entry is assume-unchanged.
    pub skip_worktree: bool,
}

const SUBMODULE_MODE: u32 = 0o160000;

impl Git {
    pub fn index(&self) -> Result<Index> {
        self.call("ls-files -z -v --stage").parse(parse)
    }

    /// The hashes that these files would get from `git add`.
    pub fn hash_files(&self, paths: &[&RepoPath]) -> Result<Vec<Oid>> {
        self.hash_paths("hash-object --stdin-paths", paths)
    }

    /// The hashes of these files' bytes, with no filter and no change of line endings.
    pub fn hash_files_as_they_are(&self, paths: &[&DiskPath]) -> Result<Vec<Oid>> {
        self.hash_paths("hash-object --no-filters --stdin-paths", paths)
    }

    fn hash_paths<Kind>(&self, words: &'static str, paths: &[&OsText<Kind>]) -> Result<Vec<Oid>> {
        let mut input = Vec::new();
        for path in paths {
            input.push(b'"');
            for &byte in path.bytes() {
                match byte {
                    b'"' | b'\\' | ..b' ' => input.extend(format!("\\{byte:03o}").bytes()),
                    _ => input.push(byte),
                }
            }
            input.extend(b"\"\n");
        }
        self.call(words).input(input).parse(|output| oids(output).filter(|ids| ids.len() == paths.len()))
    }

    /// Those of `dirs` in which git would ignore a new file of any name.
    pub fn ignoring_everything(&self, dirs: Vec<RepoPath>) -> Result<Vec<RepoPath>> {
        let probe = |dir: &RepoPath| [b"./", dir.bytes(), b"/komrad-probe"].concat();
        let input = bstr::concat(dirs.iter().map(|dir| [probe(dir), vec![0]].concat()));
        let output =
            self.call("check-ignore --no-index -z --stdin").input(input).answer()?.unwrap_or_default();
        let ignored: BTreeSet<&[u8]> = records(&output).collect();
        Ok(dirs.into_iter().filter(|dir| ignored.contains(&probe(dir)[..])).collect())
    }

    pub fn hash_bytes(&self, bytes: &[u8]) -> Result<Oid> {
        self.call("hash-object --stdin").input(bytes).parse(|output| Oid::from_hex(line(output)))
    }

    /// The tree of the index file at `index_file`, and the blobs of its conflicts, resolved ones too. The work is
    /// done on a copy at `scratch`. The empty blob of a `git add -N` is in neither.
    pub fn objects_of_index(&self, index_file: &Path, scratch: &Path) -> Result<(Oid, Vec<Oid>)> {
        std::fs::copy(index_file, scratch).cannot("write", scratch)?;
        let on_copy = |words| {
            let call = self.call(words).env("GIT_INDEX_FILE", scratch);
            call.setting("core.splitIndex=false").without_hooks()
        };
        let sides = on_copy("ls-files -z -t --unmerged --resolve-undo").stdout()?;
        let (mut blobs, mut unresolved) = (Vec::new(), Vec::new());
        for (fields, path) in records(&sides).filter_map(|record| record.split_once_str("\t")) {
            let [tag, mode, id, _] = fields.split_str(" ").collect::<Vec<_>>()[..] else { continue };
            blobs.extend(parse_blob(mode, id).filter(|blob| blob.mode != SUBMODULE_MODE).map(|blob| blob.id));
            if tag != b"U" {
                unresolved.extend([path, b"\0"].concat());
            }
        }
        if !unresolved.is_empty() {
            on_copy("update-index --force-remove -z --stdin").input(unresolved).succeed()?;
        }
        Ok((on_copy("write-tree --missing-ok").parse(|output| Oid::from_hex(line(output)))?, blobs))
    }
}

fn parse(output: &[u8]) -> Option<Index> {
    let mut index = Index::default();
    for record in records(output) {
        let (fields, path) = record.split_once_str("\t")?;
        let path = RepoPath::from_bytes(path);
        let mut fields = fields.split(|byte| *byte == b' ');
        let (&[tag], blob, stage) =
            (fields.next()?, parse_blob(fields.next()?, fields.next()?)?, fields.next()?)
        else {
            return None;
        };
        if stage != b"0" {
            index.conflicts.push((path.clone(), blob.id));
        }
        if blob.mode == SUBMODULE_MODE {
            index.submodules.push(path.clone());
        } else if tag == b'S' || tag.is_ascii_lowercase() {
            index.unwatched.push(Unwatched {
                path: path.clone(),
                blob,
                skip_worktree: tag.eq_ignore_ascii_case(&b'S'),
            });
        }
        index.paths.push(path);
    }
    index.submodules.dedup();
    Some(index)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_path_survives(path in "[^\0]{1,20}", tag in "[HhSs]") {
            let index = parse(format!("{tag} 100644 {} 0\t{path}\0", "ab".repeat(32)).as_bytes()).unwrap();
            prop_assert_eq!(index.paths, [RepoPath::new(&path)]);
            let flags: Vec<bool> = index.unwatched.iter().map(|entry| entry.skip_worktree).collect();
            prop_assert_eq!(flags, if tag == "H" { vec![] } else { vec![tag != "h"] });
        }
    }
}
