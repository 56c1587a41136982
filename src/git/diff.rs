//! `git diff-tree`: which files differ between two commits. No setting of the user's reaches it.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::run::unintelligible;
use super::{Git, lines_of, records};
use crate::error::Result;
use crate::model::{Oid, RepoPath};

/// What a tree contains at a path: a file, a symlink or a submodule's commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub mode: u32,
    pub id: Oid,
}

impl Blob {
    pub fn is_file(&self) -> bool {
        self.mode & 0o170000 == 0o100000
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: RepoPath,
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// A file that keeps its content or its name is paired off at once. Git compares each of the others
/// with each, and gives up if that takes more comparisons than this number squared.
pub const MOST_RENAMES_GUESSED: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Renames {
    /// (old path, new path)
    pub found: Vec<(RepoPath, RepoPath)>,
    /// False where git gave up.
    pub complete: bool,
}

impl Git {
    /// For each pair of commits (old, new), the files that differ. A rename is a deletion and an addition.
    pub fn tree_changes(&self, pairs: &[(Oid, Oid)]) -> Result<Vec<Vec<FileChange>>> {
        self.call("diff-tree --stdin --always -r -z --raw --no-abbrev --no-renames --ignore-submodules=none")
            .input(lines_of(pairs.iter().map(|(old, new)| format!("{new} {old}"))))
            .parse(|output| parse_changes(output).filter(|changes| changes.len() == pairs.len()))
    }

    /// The files that were renamed between two commits.
    pub fn renames(&self, old: Oid, new: Oid) -> Result<Renames> {
        let call = self.call("diff-tree -r -z --name-status --find-renames --diff-filter=R");
        let call = call.arg(format!("-l{MOST_RENAMES_GUESSED}")).arg(old.to_string()).arg(new.to_string());
        let output = call.arg("--").succeed()?;
        let fields: Vec<&[u8]> = records(&output.stdout).collect();
        let (renames, []) = fields.as_chunks() else { return Err(unintelligible("git diff-tree")) };
        let names =
            renames.iter().map(|[_, from, to]| (RepoPath::from_bytes(from), RepoPath::from_bytes(to)));
        Ok(Renames { found: names.collect(), complete: !output.stderr.contains("detection was skipped") })
    }
}

pub(super) fn parse_blob(mode: &[u8], id: &[u8]) -> Option<Blob> {
    Some(Blob { mode: u32::from_str_radix(mode.to_str().ok()?, 8).ok()?, id: Oid::from_hex(id)? })
}

fn parse_changes(output: &[u8]) -> Option<Vec<Vec<FileChange>>> {
    let mut commits: Vec<Vec<FileChange>> = Vec::new();
    let mut fields = records(output);
    while let Some(field) = fields.next() {
        let Some(raw) = field.strip_prefix(b":") else {
            commits.push(Vec::new());
            continue;
        };
        let [old_mode, new_mode, old_id, new_id, _] = raw.split_str(" ").collect::<Vec<_>>()[..] else {
            return None;
        };
        let side = |mode, id| parse_blob(mode, id).map(|blob| (blob.mode != 0).then_some(blob));
        let path = RepoPath::from_bytes(fields.next()?);
        commits.last_mut()?.push(FileChange {
            path,
            old: side(old_mode, old_id)?,
            new: side(new_mode, new_id)?,
        });
    }
    Some(commits)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn a_path_is_never_taken_for_a_header(paths in prop::collection::vec(prop::collection::vec(":?[0-9a-f \n]{1,40}", 0..3), 1..4)) {
            let (hash, zero) = ("ab".repeat(20), "0".repeat(40));
            let added = |path: &String| format!(":000000 100644 {zero} {hash} A\0{path}\0");
            let output: String = paths.iter().map(|commit| format!("{hash}\0{}", commit.iter().map(added).collect::<String>())).collect();
            let parsed = parse_changes(output.as_bytes()).unwrap();
            prop_assert!(parsed.iter().flatten().all(|change| change.old.is_none() && change.new.is_some()));
            let names = |changes: &Vec<FileChange>| changes.iter().map(|change| change.path.to_string()).collect();
            prop_assert_eq!(parsed.iter().map(names).collect::<Vec<Vec<String>>>(), paths);
        }
    }
}
