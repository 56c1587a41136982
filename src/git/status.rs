//! `git status --porcelain=v2`, with every setting that could hide work overruled.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::run::{Call, unintelligible};
use super::{Git, records};
use crate::error::{Code, Result};
use crate::model::{Oid, RepoPath};
use crate::os::parallel;
use crate::os::process::Output;

/// Each list is sorted. A folder's name ends in a slash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub modified: Vec<RepoPath>,
    pub untracked: Vec<RepoPath>,
    /// `None` where git was not asked for them.
    ignored: Option<Vec<RepoPath>>,
    /// Those of `modified` that are clean submodules at another commit than the one given here, which
    /// both HEAD and the index record.
    pub moved_submodules: BTreeMap<RepoPath, Oid>,
    pub conflicted: bool,
    /// Git exits with 0 after skipping what it could not read. This is its warning.
    pub incomplete: Option<String>,
}

impl Status {
    pub fn ignored(&self) -> Result<&[RepoPath]> {
        self.ignored.as_deref().ok_or_else(|| Code::Internal.with("git was not asked what it ignores"))
    }

    /// The untracked paths, less those that Finder and Explorer leave in a folder which they have shown.
    pub fn untracked_work(&self) -> impl Iterator<Item = &RepoPath> {
        let is_litter = |path: &RepoPath| {
            matches!(path.bytes().rsplit_str("/").next(), Some(b".DS_Store" | b"Thumbs.db"))
        };
        self.untracked.iter().filter(move |path| !is_litter(path))
    }
}

/// What git says of the files of one checkout.
pub struct Tracked {
    pub status: Status,
    pub index: super::Index,
}

impl Git {
    pub fn tracked(&self) -> Result<Tracked> {
        let (status, index) = parallel::both(|| self.status(), || self.index());
        Ok(Tracked { status: status?, index: index? })
    }

    pub fn status(&self) -> Result<Status> {
        read(&self.whole_status_call().succeed()?)
    }

    /// `git status` compares the tracked files and then reads the folders. Here two gits do that at once.
    /// Each reads the index for itself, so a file that is added meanwhile can be missed by both.
    pub fn status_without_ignored(&self) -> Result<Status> {
        let (others, tracked) = parallel::both(
            || self.call("ls-files -z --others --exclude-standard --full-name -- :/").succeed(),
            || self.status_call().arg("--untracked-files=no").succeed(),
        );
        let (status, others) = (read(&tracked?)?, others?);
        let mut untracked = Vec::from_iter(records(&others.stdout).map(RepoPath::from_bytes));
        untracked.sort();
        Ok(Status { untracked, ignored: None, incomplete: gap_in(&others).or(status.incomplete), ..status })
    }

    /// With the commit that git found at HEAD. Where many run at once, git gets no threads of its own.
    pub fn status_and_head(&self, is_one_of_many: bool) -> Result<(Status, Option<Oid>)> {
        let mut call = self.whole_status_call();
        if is_one_of_many {
            call = call.setting("core.preloadIndex=false");
        }
        let output = call.arg("--branch").arg("--no-ahead-behind").succeed()?;
        let head = records(&output.stdout).find_map(|record| record.strip_prefix(b"# branch.oid "));
        Ok((read(&output)?, head.and_then(Oid::from_hex)))
    }

    fn whole_status_call(&self) -> Call<'_> {
        self.status_call().arg("--untracked-files=all").arg("--ignored=matching")
    }

    fn status_call(&self) -> Call<'_> {
        self.call("status --porcelain=v2 -z --no-renames --ignore-submodules=none")
            // Options do not reach the `git status` that runs in each submodule; settings do.
            .setting("status.showUntrackedFiles=normal")
            .setting("diff.ignoreSubmodules=none")
            .setting("core.untrackedCache=false")
    }
}

fn read(output: &Output) -> Result<Status> {
    let status = parse(&output.stdout).ok_or_else(|| unintelligible("git status"))?;
    Ok(Status { incomplete: gap_in(output), ..status })
}

fn gap_in(output: &Output) -> Option<String> {
    let line = output.stderr.lines().find(|line| reports_a_gap(line))?;
    Some(format!("git status skipped something: {line}"))
}

/// Filters chatter on standard error too, and an unreadable ignore file only makes more files show.
fn reports_a_gap(line: &str) -> bool {
    const CAUSES: [&str; 7] = [
        "Permission denied",
        "Operation not permitted",
        "File name too long",
        "Input/output error",
        "Stale file handle",
        "Too many open files",
        "Too many levels of symbolic links",
    ];
    let vanished = line.ends_with("No such file or directory");
    let failed = line.starts_with("warning: could not open directory") || line.starts_with("error:");
    (failed || CAUSES.iter().any(|cause| line.ends_with(cause)))
        && !vanished
        && !line.contains("unable to access")
}

fn parse(output: &[u8]) -> Option<Status> {
    let (mut status, mut ignored) = (Status::default(), Vec::new());
    for record in records(output) {
        if let [b"1", b".M", b"SC..", _, _, _, _, recorded, path] =
            record.splitn_str(9, " ").collect::<Vec<_>>()[..]
        {
            status.moved_submodules.insert(RepoPath::from_bytes(path), Oid::from_hex(recorded)?);
        }
        let (list, fields_before_path) = match record.first()? {
            b'1' => (&mut status.modified, 8),
            b'u' => {
                status.conflicted = true;
                (&mut status.modified, 10)
            }
            b'?' => (&mut status.untracked, 1),
            b'!' => (&mut ignored, 1),
            b'#' => continue,
            _ => return None,
        };
        list.push(RepoPath::from_bytes(
            record.splitn_str(fields_before_path + 1, " ").nth(fields_before_path)?,
        ));
    }
    for list in [&mut status.modified, &mut status.untracked, &mut ignored] {
        list.sort();
        list.dedup();
    }
    Some(Status { ignored: Some(ignored), ..status })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::fixture;

    #[test]
    fn reads_every_kind_of_record() {
        let names = |names: &[&str]| names.iter().map(RepoPath::new).collect();
        let expected = Status {
            modified: names(&["conflict", "intended", "new name", "old name"]),
            untracked: names(&["nested/", "new\nline"]),
            ignored: Some(names(&["out/"])),
            conflicted: true,
            ..Status::default()
        };
        assert_eq!(parse(&fixture("git/status")), Some(expected));
    }

    #[test]
    fn only_a_skipped_path_makes_the_answer_incomplete() {
        assert!(reports_a_gap("warning: could not open directory 'a/': Permission denied"));
        assert!(reports_a_gap("a/b.txt: Permission denied"));
        assert!(!reports_a_gap("warning: could not open directory 'a/': No such file or directory"));
        assert!(!reports_a_gap("warning: unable to access '/h/.config/git/ignore': Permission denied"));
        assert!(!reports_a_gap("cleaning notebook.ipynb"));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_path_survives(path in prop::collection::vec(prop_oneof![Just(b' '), 1..=255u8], 1..30)) {
            let output = [b"1 .M N... 100644 100644 100644 aa bb ", &path[..], b"\0? ", &path[..], b"\0"].concat();
            let status = parse(&output).unwrap();
            prop_assert_eq!(&status.modified, &[RepoPath::from_bytes(&path)]);
            prop_assert_eq!(status.untracked, status.modified);
        }
    }
}
