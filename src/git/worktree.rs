//! `git worktree list`.

use std::path::PathBuf;
use std::time::Duration;

use bstr::ByteSlice;

use super::run::unintelligible;
use super::{Git, records};
use crate::error::Result;
use crate::model::text::path_from_bytes;
use crate::model::{Oid, RefName};

/// One record of `git worktree list --porcelain`. The first is the repository's own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorktreeRecord {
    pub path: PathBuf,
    pub head: Head,
    pub bare: bool,
    pub detached: bool,
    /// The reason given to `git worktree lock`, which may be empty.
    pub locked: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    /// `None` before the first commit, or when the branch has been deleted.
    pub commit: Option<Oid>,
    /// Without `refs/heads/`. `None` when detached.
    pub branch: Option<RefName>,
}

impl Git {
    /// It needs no files, so it answers for a worktree whose directory is gone. With no HEAD, all is staged.
    pub fn has_staged_changes(&self) -> Result<bool> {
        Ok(!self.call("diff-index --cached --quiet HEAD --").output()?.status.success())
    }

    pub fn worktrees(&self) -> Result<Vec<WorktreeRecord>> {
        let mut patience = 20;
        loop {
            let mut call = self.call("worktree list --porcelain -z");
            let output = call.output()?;
            if output.status.success() {
                return parse(&output.stdout).ok_or_else(|| unintelligible("git worktree list"));
            }
            // Git dies on a registration that another git is still writing or deleting.
            if patience == 0
                || !(output.stderr.contains("/worktrees/") && output.stderr.contains("failed to read"))
            {
                return Err(call.failure(&output));
            }
            patience -= 1;
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// `None` where git says that this is in no repository.
    pub fn worktrees_if_any(&self) -> Result<Option<Vec<WorktreeRecord>>> {
        match self.worktrees() {
            // The shorter "not a git repository: PATH" is about a broken link, which is another matter.
            Err(error) if error.message.contains("not a git repository (or any") => Ok(None),
            listed => listed.map(Some),
        }
    }
}

fn parse(output: &[u8]) -> Option<Vec<WorktreeRecord>> {
    let mut list: Vec<WorktreeRecord> = Vec::new();
    for line in records(output).filter(|line| !line.is_empty()) {
        let (key, value) = line.split_once_str(" ").unwrap_or((line, b""));
        if key == b"worktree" {
            list.push(WorktreeRecord { path: path_from_bytes(value), ..WorktreeRecord::default() });
        }
        let listed = list.last_mut()?;
        match key {
            b"HEAD" => listed.head.commit = Some(Oid::from_hex(value)?).filter(|commit| !commit.is_zero()),
            b"branch" => {
                listed.head.branch =
                    Some(RefName::from_bytes(value.strip_prefix(b"refs/heads/").unwrap_or(value)))
            }
            b"bare" => listed.bare = true,
            b"detached" => listed.detached = true,
            b"locked" => listed.locked = Some(value.to_str_lossy().into()),
            _ => {}
        }
    }
    (!list.is_empty()).then_some(list)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::DiskPath;
    use crate::testing::fixture;

    #[test]
    fn reads_every_kind_of_record() {
        let list = parse(&fixture("git/worktree-list")).unwrap();
        let paths: Vec<_> = list.iter().map(|listed| listed.path.to_str().unwrap()).collect();
        assert_eq!(
            paths,
            ["/example/bare.git", "/example/detached", "/example/new\nline", "/example/unborn"]
        );
        assert!(list[0].bare && list[0].head == Head::default());
        assert!(list[1].detached && list[1].head.commit.is_some());
        assert_eq!(list[2].locked.as_deref(), Some("on a\nstick"));
        assert_eq!(list[2].head.branch, Some(RefName::new("fix/é")));
        assert_eq!(list[3].head, Head { commit: None, branch: Some(RefName::new("unborn")) });
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_path_survives(paths in prop::collection::vec(prop::collection::vec(1..=255u8, 1..30), 1..5)) {
            let output = bstr::concat(paths.iter().map(|path| [b"worktree ", &path[..], b"\0bare\0\0"].concat()));
            let parsed: Vec<DiskPath> = parse(&output).unwrap().iter().map(|listed| DiskPath::new(&listed.path)).collect();
            prop_assert_eq!(parsed, paths.iter().map(|path| DiskPath::from_bytes(path)).collect::<Vec<_>>());
        }
    }
}
