//! Sets the stage for `git diff`, so that it sees untracked files, and the files of another worktree.

use std::ffi::OsString;
use std::path::Path;

use super::start::{Tree, scratch_for};
use super::{Start, untracked_files};
use crate::error::{Code, Result};
use crate::git::{DiffSources, Git, IndexCopy, Status};
use crate::model::{Oid, Uncommitted};
use crate::os::Deadline;
use crate::worktree::{OpenedWorktree, Repository};

/// A worktree, or a branch that has none.
pub struct Side<'a> {
    pub repository: &'a Repository,
    pub head: Oid,
    pub files: Option<(&'a OpenedWorktree, &'a Status)>,
}

/// Ready to be shown. It holds temporary files, and nothing of the call.
pub struct Diff {
    git: Git,
    old: Tree,
    /// `None` for the files of the checkout.
    new: Option<Oid>,
    index: Option<IndexCopy>,
    /// The user's, for git.
    arguments: Vec<OsString>,
}

impl Diff {
    /// Git runs in `folder`, which is one of `side`'s repository, so paths are taken from there.
    pub fn since(start: &Start, side: &Side, folder: &Path, arguments: Vec<OsString>) -> Result<Diff> {
        Diff::new(start.tree(side.repository)?, side, folder, arguments)
    }

    pub fn between(old: &Side, new: &Side, folder: &Path, arguments: Vec<OsString>) -> Result<Diff> {
        if old.head.is_sha256() != new.head.is_sha256() {
            return Err(Code::InvalidArgument.with("git cannot compare a SHA-1 with a SHA-256 repository"));
        }
        let uncommitted = old.files.map(|(opened, status)| {
            (opened, Uncommitted { modified: status.modified.clone(), untracked: untracked_files(status) })
        });
        let uncommitted = uncommitted.filter(|(_, paths)| paths.count() > 0);
        let needs_scratch = uncommitted.is_some() || old.repository.common_dir != new.repository.common_dir;
        let scratch = needs_scratch.then(|| scratch_for(old.repository, old.head)).transpose()?;
        let id = match scratch.as_ref().zip(uncommitted) {
            Some((scratch, (opened, paths))) => scratch.commit_uncommitted(&opened.dir, old.head, &paths)?.0,
            None => old.head,
        };
        Diff::new(Tree { id, scratch }, new, folder, arguments)
    }

    fn new(old: Tree, side: &Side, folder: &Path, arguments: Vec<OsString>) -> Result<Diff> {
        let mut options = arguments.iter().take_while(|word| *word != "--");
        let is_of_index = options.any(|word| word == "--cached" || word == "--staged");
        // `git diff` refreshes the index, so it gets a copy even where nothing is untracked.
        let index = side.files.map(|(opened, status)| {
            let untracked = if is_of_index { Vec::new() } else { untracked_files(status) };
            IndexCopy::of(&opened.git, &opened.registration.git_dir, &untracked, side.head)
        });
        let (git, new) =
            (Git::around(folder, &Deadline::default()), side.files.is_none().then_some(side.head));
        Ok(Diff { git, old, new, index: index.transpose()?, arguments })
    }

    /// Returns when the pager ends. Tells whether git succeeded.
    pub fn show(&self) -> Result<bool> {
        let objects = self.old.objects()?;
        let sources = DiffSources { objects: objects.as_deref(), index: self.index.as_ref() };
        self.git.show_diff((self.old.id, self.new), sources, &self.arguments)
    }
}
