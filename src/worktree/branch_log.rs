//! What reflogs say of a branch: where it started, which commits it made, and what was stashed on it.

use std::fs;

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_128;

use super::Repository;
use super::repository::BranchLogs;
use crate::cache::kinds;
use crate::error::{IoContext, Result};
use crate::git::{BranchMove, Stash};
use crate::model::{Oid, RefName, Timestamp};
use crate::os::files;

/// Oldest entry first. It is empty where reflogs are off or have expired.
#[derive(Default)]
pub struct BranchLog(Vec<BranchMove>);

impl BranchLog {
    /// Its first entry, and the start point as that was typed.
    pub fn creation(&self) -> Option<(&BranchMove, RefName)> {
        let first = self.0.first()?;
        Some((first, RefName::from_bytes(first.cause.bytes().strip_prefix(b"branch: Created from ")?)))
    }

    /// The places of the entries that created or reset it, each with its revision as that was typed.
    pub fn starts(&self) -> impl DoubleEndedIterator<Item = (usize, RefName)> {
        self.0.iter().enumerate().filter_map(|(at, entry)| {
            let causes = ["branch: Created from ", "branch: Reset to ", "reset: moving to "];
            let typed = causes.iter().find_map(|cause| entry.cause.bytes().strip_prefix(cause.as_bytes()))?;
            Some((at, RefName::from_bytes(typed)))
        })
    }

    /// If its last move was an amend, when that commit was first made here.
    pub fn amended_commit_made_at(&self) -> Option<Timestamp> {
        let amends =
            self.0.iter().rev().take_while(|it| it.cause.bytes().starts_with(b"commit (amend)")).count();
        self.0.iter().rev().nth(amends).filter(|_| amends > 0).map(|entry| entry.at)
    }

    /// The commits that were made on it, as against those that it was set to.
    pub fn own_commits(&self) -> impl Iterator<Item = Oid> {
        let makes_commit = |entry: &&BranchMove| {
            let cause = entry.cause.bytes();
            ["commit", "cherry-pick", "revert", "am:"].iter().any(|word| cause.starts_with(word.as_bytes()))
                || cause.contains_str(": Merge made by ")
                || (cause.contains_str("(finish): ") && !cause.ends_with(entry.to.to_string().as_bytes()))
        };
        self.0.iter().filter(makes_commit).map(|entry| entry.to)
    }

    /// Oldest first.
    pub fn moves(&self) -> &[BranchMove] {
        &self.0
    }

    fn was_called(&self, name: &RefName) -> bool {
        let renaming = [b"Branch: renamed refs/heads/", name.bytes(), b" to "].concat();
        self.0.iter().any(|entry| entry.cause.bytes().starts_with(&renaming))
    }

    /// Whether the stash is from an earlier branch that had the same name.
    fn is_younger_than(&self, stash: &Stash) -> bool {
        self.creation().is_some_and(|(first, _)| first.at > stash.at)
            && self.0.iter().all(|entry| entry.to == self.0[0].to || entry.to != stash.on)
    }
}

impl Repository {
    pub fn branch_log(&self, branch: &RefName) -> Result<BranchLog> {
        if let Some(logs) =
            self.reftable_logs.get_or_init(|| self.logs_in_reftable()).as_ref().map_err(Clone::clone)?
        {
            return Ok(BranchLog(logs.get(branch).cloned().unwrap_or_default()));
        }
        let log = self.read_log(&branch.with_prefix("refs/heads/"))?.unwrap_or_default();
        Ok(BranchLog(log.lines().filter_map(BranchMove::parse).collect()))
    }

    /// Whether a remote-tracking branch, such as `origin/main`, is known to have stood at the commit.
    pub fn remote_stood_at(&self, name: &RefName, commit: Oid) -> Result<bool> {
        let log = self.read_log(&name.with_prefix("refs/remotes/"))?.unwrap_or_default();
        Ok(log.contains_str(commit.to_string()))
    }

    /// The `N` of each `stash@{N}` that was made on the branch.
    pub fn stashes_on(&self, branch: &RefName) -> Result<Vec<usize>> {
        let stashes = self.stashes.get_or_init(|| self.read_stashes()).as_ref().map_err(Clone::clone)?;
        if stashes.is_empty() {
            return Ok(Vec::new());
        }
        let log = self.branch_log(branch)?;
        let is_its = |stash: &&Stash| {
            (stash.branch == *branch || log.was_called(&stash.branch)) && !log.is_younger_than(stash)
        };
        Ok(stashes.iter().filter(is_its).map(|stash| stash.number).collect())
    }

    /// `None` where refs are files.
    fn logs_in_reftable(&self) -> Result<Option<BranchLogs>> {
        let ask = |tables| self.cached(kinds::BRANCH_LOGS, &tables, || self.git.branch_logs());
        self.reftable_list()?.map(ask).transpose()
    }

    fn read_stashes(&self) -> Result<Vec<Stash>> {
        match self.reftable_list()?.or(self.read_log(&RefName::new("refs/stash"))?) {
            Some(state) => self.cached(kinds::STASHES, &xxh3_128(&state), || self.git.stashes()),
            None => Ok(Vec::new()),
        }
    }

    /// Every write to a reftable changes this list, whose names are partly random.
    fn reftable_list(&self) -> Result<Option<Vec<u8>>> {
        files::read_small(&self.common_dir.join("reftable/tables.list"))
    }

    fn read_log(&self, name: &RefName) -> Result<Option<Vec<u8>>> {
        let path = name.log_file(&self.common_dir);
        path.is_file().then(|| fs::read(&path).cannot("read", &path)).transpose()
    }
}
