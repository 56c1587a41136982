//! What only one worktree, or only one repository inside it, holds.

use bstr::ByteSlice;

use super::{Git, count, lines_of};
use crate::error::Result;
use crate::model::{Oid, OsText};

impl Git {
    /// How many commits HEAD and this worktree's own refs hold that no branch, tag or remote does, and
    /// `excused` does not.
    pub fn count_unreferenced(&self, excused: Option<Oid>) -> Result<usize> {
        self.call("rev-list --count --ignore-missing --stdin HEAD --glob=refs/worktree --not --branches --tags --remotes --")
            .input(lines_of(excused.map(|commit| format!("^{commit}"))))
            .parse(count)
    }

    /// How many commits of HEAD and the refs are on no remote-tracking branch.
    pub fn count_unpushed(&self) -> Result<usize> {
        // A submodule's `core.worktree` may name a checkout that is gone, which git would die of.
        let call = self.call("rev-list --count --all --not --remotes --");
        call.env("GIT_WORK_TREE", ".").parse(count)
    }

    /// Whether somebody has made commits here that no remote has. A pin to a tag, or one fetched by its
    /// hash, is on no remote branch and yet is nobody's work: then the reflogs go back to the clone, and show
    /// nothing but checkouts and new branches since.
    pub fn holds_own_commits(&self) -> Result<bool> {
        if self.count_unpushed()? == 0 {
            return Ok(false);
        }
        let of_head = self.reflog_actions(&["HEAD", "refs/stash"])?;
        if !of_head.lines().next_back().is_some_and(|first| first.starts_with(b"clone:")) {
            return Ok(true);
        }
        // A branch can gain commits without HEAD, through a worktree that is gone by now.
        let of_branches = self.reflog_actions(&["--branches"])?;
        let is_fetched = |action: &[u8]| {
            ["clone:", "checkout:", "branch: Created from", "branch: Reset to"]
                .iter()
                .any(|start| action.starts_with_str(start))
        };
        Ok(!of_head.lines().chain(of_branches.lines()).all(is_fetched) || self.has_branch_head_never_saw()?)
    }

    /// What the reflogs of `refs` say was done, a line each, newest first.
    fn reflog_actions(&self, refs: &[&str]) -> Result<Vec<u8>> {
        let call = self.call("log --walk-reflogs --no-show-signature --ignore-missing --format=%gs");
        refs.iter().fold(call, |call, name| call.arg(name)).arg("--").env("GIT_WORK_TREE", ".").stdout()
    }

    /// Whether a branch holds commits that no remote, no tag and no earlier HEAD does.
    fn has_branch_head_never_saw(&self) -> Result<bool> {
        let visited = self.call("log --walk-reflogs --no-show-signature --format=^%H HEAD --");
        let call = self.call("rev-list --count --stdin --branches --not --remotes --tags --");
        let call = call.input(visited.env("GIT_WORK_TREE", ".").stdout()?);
        Ok(call.env("GIT_WORK_TREE", ".").parse(count)? > 0)
    }

    /// Whether `later` is here, and descends from `earlier`.
    pub fn precedes(&self, earlier: Oid, later: Oid) -> Result<bool> {
        let mut call = self.call("merge-base --is-ancestor").arg(earlier.to_string()).arg(later.to_string());
        Ok(call.output()?.status.success())
    }

    /// Whether some commit of HEAD's history had the submodule at `path` on `commit`.
    pub fn once_recorded(&self, path: &OsText, commit: Oid) -> Result<bool> {
        let call = self
            .call("log -n1 --no-show-signature --no-renames --ignore-submodules=none --format=%H")
            .env("GIT_LITERAL_PATHSPECS", "1");
        Ok(!call.arg(format!("--find-object={commit}")).arg("HEAD").arg("--").arg(path).stdout()?.is_empty())
    }
}
