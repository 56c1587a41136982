//! What only one worktree, or only one repository inside it, holds.

use bstr::ByteSlice;

use super::run::Call;
use super::{Git, count, lines_of};
use crate::error::Result;
use crate::model::{Oid, RepoPath};

/// Prints the reflogs of the refs that follow it, for `moves` to parse.
const MOVES: &str = "log --walk-reflogs --no-show-signature --encoding=UTF-8 --format=%H%x20%gs";

/// One entry of a reflog.
struct Move {
    to: Oid,
    /// In git's words, such as `commit: Add a thing`.
    cause: String,
}

fn moves(output: &[u8]) -> Option<Vec<Move>> {
    let parse_one = |entry: &[u8]| {
        let (id, cause) = entry.split_once_str(" ")?;
        Some(Move { to: Oid::from_hex(id)?, cause: cause.to_str_lossy().into() })
    };
    ByteSlice::lines(output).map(parse_one).collect()
}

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
        self.call_without_checkout("rev-list --count --all --not --remotes --").parse(count)
    }

    /// Whether somebody has made commits here that no remote has. A pin to a tag, or one fetched by its
    /// hash, is on no remote branch and yet is nobody's work: then the reflogs go back to the clone, and show
    /// nothing but checkouts and new branches since.
    pub fn holds_own_commits(&self) -> Result<bool> {
        if self.count_unpushed()? == 0 {
            return Ok(false);
        }
        let reflogs = || self.call_without_checkout(MOVES).arg("--ignore-missing");
        let of_head = reflogs().arg("HEAD").arg("refs/stash").arg("--").parse(moves)?;
        let is_cloned = of_head.last().is_some_and(|first| first.cause.starts_with("clone:"));
        if !is_cloned || !of_head.iter().all(makes_no_commit) {
            return Ok(true);
        }
        // A branch can gain commits without HEAD, through a worktree that is gone by now.
        let of_branches = reflogs().arg("--branches").arg("--").parse(moves)?;
        Ok(!of_branches.iter().all(makes_no_commit) || self.count_on_branches_beyond(&of_head)? > 0)
    }

    /// How many commits the branches hold that no remote, no tag and none of `visited` does.
    fn count_on_branches_beyond(&self, visited: &[Move]) -> Result<usize> {
        self.call_without_checkout("rev-list --count --stdin --branches --not --remotes --tags --")
            .input(lines_of(visited.iter().map(|visit| format!("^{}", visit.to))))
            .parse(count)
    }

    /// A submodule's `core.worktree` may name a checkout that is gone, which git would die of.
    pub(super) fn call_without_checkout(&self, words: &'static str) -> Call<'_> {
        self.call(words).env("GIT_WORK_TREE", ".")
    }

    /// Whether `later` is here, and descends from `earlier`.
    pub fn precedes(&self, earlier: Oid, later: Oid) -> Result<bool> {
        let mut call = self.call("merge-base --is-ancestor").arg(earlier.to_string()).arg(later.to_string());
        Ok(call.output()?.status.success())
    }

    /// Whether some commit of HEAD's history had the submodule at `path` on `commit`.
    pub fn once_recorded(&self, path: &RepoPath, commit: Oid) -> Result<bool> {
        let call = self
            .call("log -n1 --no-show-signature --no-renames --ignore-submodules=none --format=%H")
            .env("GIT_LITERAL_PATHSPECS", "1");
        Ok(!call.arg(format!("--find-object={commit}")).arg("HEAD").arg("--").arg(path).stdout()?.is_empty())
    }
}

fn makes_no_commit(entry: &Move) -> bool {
    ["clone:", "checkout:", "branch: Created from", "branch: Reset to"]
        .iter()
        .any(|start| entry.cause.starts_with(start))
}
