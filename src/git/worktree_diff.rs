//! Compares a tree with the files of a checkout, untracked ones too, and writes nothing in the repository.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::run::Call;
use super::{Git, MOST_RENAMES_GUESSED, lines_of, records};
use crate::error::{IoContext, Result};
use crate::model::{DiskPath, Oid, RepoPath};
use crate::os::files;
use crate::os::temporary::PrivateDir;

/// One line of `--numstat`. A binary file has no lines, and a renamed one goes by its new path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineCounts {
    pub path: RepoPath,
    pub added: u64,
    pub deleted: u64,
}

/// What a diff reads besides the repository.
#[derive(Clone, Copy, Default)]
pub struct DiffSources<'a> {
    /// A scratch repository's folder of objects.
    pub objects: Option<&'a Path>,
    pub index: Option<&'a IndexCopy>,
}

/// A copy of a checkout's index that has the untracked files too, since git compares no others.
pub struct IndexCopy {
    dir: PrivateDir,
}

impl IndexCopy {
    /// `sample` is any hash of the repository.
    pub fn of(git: &Git, git_dir: &Path, untracked: &[RepoPath], sample: Oid) -> Result<IndexCopy> {
        let (copy, original) = (IndexCopy { dir: PrivateDir::new()? }, git_dir.join("index"));
        // By the index's own time git tells which files changed too soon after it to be trusted.
        let copied = original.metadata().and_then(|metadata| {
            fs::copy(&original, copy.path())?;
            File::options().write(true).open(copy.path())?.set_modified(metadata.modified()?)
        });
        files::optional(copied).cannot("copy", &original)?;
        if !untracked.is_empty() {
            // An entry with no times is never up to date, so git reads the file and ignores the hash.
            // `git add --intent-to-add` would write an object.
            let entry = format!("100644 {}\t", if sample.is_sha256() { EMPTY_SHA256 } else { EMPTY_SHA1 });
            let entries = untracked.iter().map(|path| [entry.as_bytes(), path.bytes(), b"\0"].concat());
            let sources = DiffSources { index: Some(&copy), ..DiffSources::default() };
            sources.apply(git.call("update-index -z --index-info")).input(bstr::concat(entries)).succeed()?;
        }
        Ok(copy)
    }

    fn path(&self) -> PathBuf {
        self.dir.path().join("index")
    }
}

/// The blob of an empty file.
const EMPTY_SHA1: &str = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const EMPTY_SHA256: &str = "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813";

impl DiffSources<'_> {
    fn apply(self, mut call: Call) -> Call {
        if let Some(objects) = self.objects {
            let path = objects.as_os_str().as_encoded_bytes().replace("\\", r"\\").replace("\"", "\\\"");
            let quoted = DiskPath::from_bytes(&[b"\"", &path[..], b"\""].concat());
            call = call.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted);
        }
        let Some(index) = self.index else { return call };
        // With a split or a sparse index, git writes part of it in the repository.
        let call = call.setting("core.splitIndex=false").setting("index.sparse=false");
        call.without_hooks().env("GIT_INDEX_FILE", index.path())
    }
}

impl Git {
    /// For each pair of commits (old, new).
    pub fn line_counts(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<LineCounts>>> {
        counting(self.call("diff-tree --stdin --always -r"))
            .input(lines_of(pairs.iter().map(|(old, new)| format!("{new} {old}"))))
            .parse(|output| parse(output).filter(|lists| lists.len() == pairs.len()))
    }

    /// From a tree to the checkout's files. `paths` spares git a look at the others.
    pub fn line_counts_since(
        &self,
        tree: Oid,
        paths: Option<&[&RepoPath]>,
        sources: DiffSources,
    ) -> Result<Vec<LineCounts>> {
        // Git LFS stores each file that git has it filter.
        let lfs = PrivateDir::new()?;
        let call = counting(sources.apply(self.call("diff-index")))
            .setting(DiskPath::new(lfs.path()).after("lfs.storage="))
            .setting("core.preloadIndex=false")
            .env("GIT_LITERAL_PATHSPECS", "1");
        let call = paths.into_iter().flatten().fold(call.arg(tree.to_string()).arg("--"), Call::arg);
        call.parse(|output| Some(parse(output)?.concat()))
    }

    /// Runs `git diff` on the terminal, from `old` to `new` or else to the checkout's files. Tells whether git
    /// succeeded; if not, it has said why.
    pub fn show_diff(
        &self,
        (old, new): (Oid, Option<Oid>),
        sources: DiffSources,
        arguments: &[OsString],
    ) -> Result<bool> {
        let trees = [old].into_iter().chain(new).map(|tree| tree.to_string());
        arguments
            .iter()
            .fold(trees.fold(sources.apply(self.call("diff")), Call::arg), Call::arg)
            .on_terminal()
    }
}

fn counting(call: Call) -> Call {
    let options = ["-z", "--numstat", "--find-renames", "--ignore-submodules=none"];
    options.into_iter().fold(call, Call::arg).arg(format!("-l{MOST_RENAMES_GUESSED}"))
}

/// A record with no tab is a commit's hash, and begins that commit's list.
fn parse(output: &[u8]) -> Option<Vec<Vec<LineCounts>>> {
    let (mut lists, mut fields): (Vec<Vec<LineCounts>>, _) = (Vec::new(), records(output));
    let number = |text: &[u8]| if text == b"-" { Some(0) } else { text.to_str().ok()?.parse().ok() };
    while let Some(field) = fields.next() {
        let [added, deleted, path] = field.splitn_str(3, "\t").collect::<Vec<_>>()[..] else {
            Oid::from_hex(field)?;
            lists.push(Vec::new());
            continue;
        };
        // A rename has its two paths in records of their own.
        let path = RepoPath::from_bytes(if path.is_empty() { fields.nth(1)? } else { path });
        if lists.is_empty() {
            lists.push(Vec::new());
        }
        lists.last_mut()?.push(LineCounts { path, added: number(added)?, deleted: number(deleted)? });
    }
    Some(lists)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_binary_files_and_tabs_in_names_are_read() {
        let output = format!("{EMPTY_SHA1}\0{EMPTY_SHA1}\x001\t2\t\0old\0new\0-\t-\ta\tb\0");
        let counts = |path, added, deleted| LineCounts { path: RepoPath::new(path), added, deleted };
        assert_eq!(
            parse(output.as_bytes()),
            Some(vec![vec![], vec![counts("new", 1, 2), counts("a\tb", 0, 0)]])
        );
        assert_eq!(parse(b"1\t2\t\0old\0"), None);
    }
}
