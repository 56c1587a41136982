//! Words that may also mean a branch which has no worktree.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::ByteSlice;

use super::Names;
use super::known::{awaited, is_called, is_named};
use crate::error::{Code, Result};
use crate::git::WorktreeRecord;
use crate::model::text::shell_word;
use crate::model::{DiskPath, Oid, RawText, RefName};
use crate::os::files;
use crate::worktree::{LocatedWorktree, Repository, locate};

pub enum Target {
    Worktree(PathBuf),
    /// One that no worktree has checked out, and its tip.
    Branch(Arc<Repository>, RefName, Oid),
}

/// A paused rebase or bisect detaches HEAD, and git still keeps the branch for that worktree.
pub fn holds(listed: &WorktreeRecord, branch: &RefName) -> bool {
    match &listed.head.branch {
        Some(own) => own == branch,
        None => LocatedWorktree::read(&listed.path).is_ok_and(|located| awaited(&located).contains(branch)),
    }
}

impl Names<'_> {
    /// A branch of the current repository comes before a worktree of another.
    pub fn worktree_or_branch(
        &self,
        word: &RawText,
        as_worktree: impl Fn(&RawText) -> Result<PathBuf>,
    ) -> Result<Target> {
        let here = || Some((self.here()?.clone(), RefName::from_bytes(word.bytes())));
        let Some((repository, name)) = self.in_named_repository(word)?.or_else(here) else {
            return as_worktree(word).map(Target::Worktree);
        };
        let Some(tip) = repository.refs()?.branch(&name) else {
            return as_worktree(word).map(Target::Worktree);
        };
        let mut holders = repository.worktrees()?.iter().filter(|listed| holds(listed, &name));
        if !holders.any(|listed| listed.path.exists()) {
            return Ok(Target::Branch(repository, name, tip));
        }
        // A branch called `docs` comes before the folder `docs`, unless that is a worktree too.
        let is_a_mere_folder = word.path().is_dir() && locate(self.context, word.path()).is_err();
        if is_a_mere_folder { self.exactly(word) } else { as_worktree(word) }.map(Target::Worktree)
    }

    /// `drop` accepts nearly every risk, so in a repository a bare name never means a worktree of another. `.` is
    /// the worktree around the current folder.
    pub fn to_drop(&self, word: &RawText) -> Result<Target> {
        let target = self.worktree_or_branch(word, |word| {
            if word.bytes() == b"." {
                return self.within(word);
            }
            let dir = self.exactly(word)?;
            let says_where = self.context.home.expand(word.path()).is_dir() || word.bytes().contains(&b':');
            let theirs = LocatedWorktree::read(&dir)?;
            match self.here().zip(theirs.common_dir()) {
                Some((here, theirs)) if !says_where && theirs != here.common_dir => {
                    Err(Code::NotFound.with(format!(
                        "this repository has no '{word}'; for another's, run `komrad drop {}`",
                        shell_word(&dir)
                    )))
                }
                _ => Ok(dir),
            }
        });
        match target {
            Err(error) if error.code == Code::NotFound => self.branch_left_behind(word).ok_or(error),
            target => target,
        }
    }

    /// For `shop:fix`, as `clean --all` prints it: the one known repository in a folder called `shop`, and `fix`.
    fn in_named_repository(&self, word: &RawText) -> Result<Option<(Arc<Repository>, RefName)>> {
        let Some((folder, name)) = word.bytes().rsplit_once_str(":") else { return Ok(None) };
        let known = self.context.store.repositories()?.into_iter().filter_map(|it| {
            Repository::at(self.context, it.git_dir.path(), it.checkout.as_ref().map(DiskPath::path)).ok()?
        });
        let mut fitting = Vec::from_iter(known.filter(|it| is_called(it, folder)));
        let only = fitting.pop().filter(|_| fitting.is_empty());
        Ok(only.map(|repository| (Arc::new(repository), RefName::from_bytes(name))))
    }

    /// The branch of a worktree that is gone, by its path or by its one agent, if no other worktree has that branch.
    fn branch_left_behind(&self, word: &RawText) -> Option<Target> {
        let (here, mut agents) = (self.here()?, self.context.store.agents().ok()?);
        agents.retain(|it| it.git_dir.path() == here.common_dir && is_named(it, word));
        let agent = agents.pop().filter(|agent| agents.is_empty() && !agent.dir.path().exists());
        let path = files::resolve(&self.context.home.expand(word.path()));
        let by_path =
            || here.worktrees().ok()?.iter().find(|listed| listed.path == path)?.head.branch.clone();
        let branch = agent.map(|agent| agent.branch).or_else(by_path)?;
        self.worktree_or_branch(&RawText::new(branch), |_| Err(Code::NotFound.with("it is in use"))).ok()
    }
}
