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
        let is_own =
            |entry: &&BranchMove| is_commit(entry) || is_merge(entry) || rebased_onto(entry).is_some();
        self.0
            .iter()
            .filter(is_own)
            .filter(|entry| rebased_onto(entry) != Some(entry.to))
            .map(|entry| entry.to)
    }

    /// The commit that it was cut from, unless that was the same branch on a remote.
    pub fn cut_from(&self, branch: &RefName) -> Option<Oid> {
        let (first, source) = self.creation()?;
        (!source.bytes().ends_with(branch.with_prefix("/").bytes())).then_some(first.to)
    }

    /// What it last made on its way to `head`, as the start and the tip of each run of commits, newest first.
    /// A merge brings the work of others, and so parts two runs. Pulling afterwards takes nothing away.
    pub fn last_work(&self, head: Oid) -> Vec<(Oid, Oid)> {
        let is_pull = |entry: &&BranchMove| {
            entry.cause.bytes().ends_with(b": Fast-forward") || rebased_onto(entry) == Some(entry.to)
        };
        // Renaming a branch is an entry too.
        let moves = self.0.iter().rev().filter(|entry| !entry.cause.bytes().starts_with(b"Branch: "));
        let (mut runs, mut tip) = (Vec::new(), None);
        for entry in moves.filter(|_| self.0.last().is_some_and(|last| last.to == head)).skip_while(is_pull) {
            let end = *tip.get_or_insert(entry.to);
            if is_commit(entry) && !is_merge(entry) {
                continue;
            }
            let start = rebased_onto(entry).unwrap_or(entry.to);
            runs.extend((start != end).then_some((start, end)));
            if !is_merge(entry) {
                break;
            }
            tip = None;
        }
        runs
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

fn is_commit(entry: &BranchMove) -> bool {
    ["commit", "cherry-pick", "revert", "am:"]
        .iter()
        .any(|word| entry.cause.bytes().starts_with(word.as_bytes()))
}

fn is_merge(entry: &BranchMove) -> bool {
    entry.cause.bytes().starts_with(b"commit (merge)") || entry.cause.bytes().contains_str(": Merge made by ")
}

fn rebased_onto(entry: &BranchMove) -> Option<Oid> {
    Oid::from_hex(entry.cause.bytes().split_once_str("(finish): ")?.1.rsplit_once_str(" onto ")?.1)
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
        let name = name.with_prefix("refs/remotes/");
        if self.refs()?.get(&name).is_none() {
            return Ok(false);
        }
        let Some(tables) = self.reftable_list()? else {
            return Ok(self.read_log(&name)?.unwrap_or_default().contains_str(commit.to_string()));
        };
        let ask = || {
            let mut tips = Vec::from_iter(self.git.reflog(&name)?.iter().map(|entry| entry.commit));
            // A clone logs no entry, so its tip is only what the first one moved from.
            let before =
                RefName::from_bytes(&[name.bytes(), format!("@{{{}}}", tips.len()).as_bytes()].concat());
            tips.extend(self.git.commit_named(&before).ok().flatten());
            Ok(tips)
        };
        Ok(self.cached(kinds::REMOTE_LOG, &(tables, &name), ask)?.contains(&commit))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::RawText;

    const CREATED: &str = "branch: Created from main";

    fn id(digit: usize) -> Oid {
        Oid::from_hex(&[b'0' + digit as u8; 40]).unwrap()
    }

    /// The Nth cause moves the branch to the commit `id(N)`.
    fn log(causes: &[&str]) -> BranchLog {
        let entry =
            |(number, cause)| BranchMove { to: id(number), at: Timestamp(0), cause: RawText::new(cause) };
        BranchLog(causes.iter().copied().enumerate().map(entry).collect())
    }

    #[test]
    fn a_branch_that_continues_its_remote_twin_was_not_cut_from_it() {
        let source = |cause| log(&[cause, "commit: x"]).cut_from(&RefName::new("fix"));
        assert_eq!(source(CREATED), Some(id(0)));
        assert_eq!(source("branch: Created from refs/remotes/origin/fix"), None);
    }

    #[test]
    fn its_last_work_starts_at_a_reset_or_a_rebase_and_leaves_out_merges() {
        let (rebased, pull) =
            (format!("rebase (finish): refs/heads/fix onto {}", id(9)), "pull: Fast-forward");
        let cases: [(&[&str], &[_]); 6] = [
            (&[CREATED, pull], &[]),
            (&[CREATED, "commit: x", "reset: moving to main", "commit: y"], &[(2, 3)]),
            (&[CREATED, "commit: x", &rebased], &[(9, 2)]),
            (&[CREATED, "commit: x", pull, "commit: y", "commit (amend): y", pull, pull], &[(2, 4)]),
            (&[CREATED, "commit: x", "commit (merge): m", "commit: y"], &[(2, 3), (0, 1)]),
            (&[CREATED, "commit: x", "merge main: Merge made by the 'ort' strategy."], &[(0, 1)]),
        ];
        for (causes, runs) in cases {
            let runs = Vec::from_iter(runs.iter().map(|(start, tip)| (id(*start), id(*tip))));
            assert_eq!(log(causes).last_work(id(causes.len() - 1)), runs, "{causes:?}");
        }
        assert_eq!(log(&[CREATED, "commit: x"]).last_work(id(7)), []);
    }
}
