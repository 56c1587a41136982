//! The base as a line of *landings*: its first-parent commits, each with the commits that it merged.
//!
//! ```text
//! F - A - M - B      The landings after F are A, M and B, at positions 0, 1 and 2.
//!   \ p - q /        p and q are the members of M.
//! ```

use std::collections::{HashMap, HashSet};

use super::numbers::pull_request_number_in;
use super::revert_messages::{RevertTarget, revert_targets_in};
use crate::error::Result;
use crate::git::{Git, Logged};
use crate::model::{Oid, Timestamp};

pub struct Landing {
    pub commit: Oid,
    pub parents: Vec<Oid>,
    pub subject: String,
    /// The subjects of the commits that it squashed, as a forge lists them.
    pub listed: Vec<String>,
    pub author: String,
    pub committed_at: Timestamp,
    /// The pull request that its message names.
    pub number: Option<u64>,
    /// For a merge, the commits that came with it.
    pub members: Vec<Member>,
}

pub struct Member {
    pub id: Oid,
    /// `None` for a merge or a root.
    pub sole_parent: Option<Oid>,
    subject: String,
}

/// One of the base's commits, as a place to build on.
#[derive(Clone, Copy)]
pub struct Fork {
    pub commit: Oid,
    /// The position of the first landing that could have brought work built on this commit. For a
    /// member of a merge, that is the merge.
    pub start: usize,
    pub first_parent: bool,
}

#[derive(Default)]
pub struct Mainline {
    /// Oldest first. A landing's index here is its position.
    pub landings: Vec<Landing>,
    forks: HashMap<Oid, Fork>,
    /// The positions of the landings that say, or whose members say, that they revert something.
    targets: Vec<(usize, Vec<RevertTarget>)>,
}

impl Member {
    fn of(commit: &Logged) -> Member {
        let sole_parent = commit.parents.first().copied().filter(|_| commit.parents.len() == 1);
        Member { id: commit.id, sole_parent, subject: commit.subject().to_owned() }
    }
}

impl Landing {
    pub fn commits(&self) -> impl Iterator<Item = Oid> {
        self.members.iter().map(|member| member.id).chain([self.commit])
    }

    /// Whether it, or a commit that came with it, has this subject. A forge may have added ` (#12)`.
    pub fn is_named_after(&self, subject: &str) -> bool {
        let mut own = self.members.iter().map(|member| &member.subject).chain([&self.subject]);
        own.any(|own| {
            own.strip_prefix(subject).is_some_and(|rest| rest.is_empty() || rest.starts_with(" (#"))
        })
    }

    pub fn may_be_meant(&self, target: &RevertTarget) -> bool {
        target.suggests(self.commit, &self.subject)
            || self.members.iter().any(|member| target.suggests(member.id, &member.subject))
    }
}

impl Mainline {
    /// The landings that lead to `tip`, from the first that merges `fork_point` or follows it.
    /// With a fork point that `tip` does not contain, there are none.
    pub fn load(git: &Git, tip: Oid, fork_point: Oid) -> Result<Mainline> {
        let log = if tip == fork_point { Vec::new() } else { git.log(&[tip], fork_point)? };
        let mainline = Mainline::arrange(&log, tip, fork_point);
        match (mainline.fork(fork_point), mainline.landings.first()) {
            // The log has left out the members of that merge from the fork point down.
            (Some(Fork { first_parent: false, .. }), Some(merge)) => {
                let fork_point = merge.parents[0];
                Ok(Mainline::arrange(&git.log(&[tip], fork_point)?, tip, fork_point))
            }
            _ => Ok(mainline),
        }
    }

    /// As `load`, but each merge above `via` takes for its first parent the one that leads there.
    pub fn load_through(git: &Git, tip: Oid, fork_point: Oid, via: Oid) -> Result<Mainline> {
        let (mut log, mut above) = (git.log(&[tip], fork_point)?, HashSet::from([via]));
        for commit in log.iter_mut().rev() {
            if let Some(toward) = commit.parents.iter().position(|parent| above.contains(parent)) {
                commit.parents.swap(0, toward);
                above.insert(commit.id);
            }
        }
        Ok(Mainline::arrange(&log, tip, fork_point))
    }

    fn arrange(log: &[Logged], tip: Oid, fork_point: Oid) -> Mainline {
        let mut unplaced: HashMap<Oid, &Logged> = log.iter().map(|commit| (commit.id, commit)).collect();
        let (mut line, mut next) = (Vec::new(), Some(tip));
        while let Some(commit) = next.and_then(|id| unplaced.remove(&id)) {
            line.push(commit);
            next = commit.parents.first().copied();
        }
        let mut mainline = Mainline::default();
        if next == Some(fork_point) {
            mainline.place(fork_point, 0, true);
        }
        for commit in line.into_iter().rev() {
            let at = mainline.landings.len();
            let mut members: Vec<&Logged> = Vec::new();
            let mut pending: Vec<Oid> = commit.parents.iter().skip(1).copied().collect();
            while let Some(id) = pending.pop() {
                if id == fork_point && mainline.forks.is_empty() {
                    mainline.place(fork_point, at, false);
                }
                if let Some(member) = unplaced.remove(&id) {
                    pending.extend(&member.parents);
                    members.push(member);
                }
            }
            if commit.parents.is_empty() || mainline.forks.is_empty() {
                continue;
            }
            mainline.place(commit.id, at + 1, true);
            members.iter().for_each(|member| mainline.place(member.id, at, false));
            let messages = members.iter().chain([&commit]).map(|commit| &commit.message);
            let targets: Vec<RevertTarget> =
                messages.flat_map(|message| revert_targets_in(message)).collect();
            mainline.targets.extend((!targets.is_empty()).then_some((at, targets)));
            mainline.landings.push(Landing {
                commit: commit.id,
                parents: commit.parents.clone(),
                subject: commit.subject().to_owned(),
                listed: commit
                    .message
                    .lines()
                    .filter_map(|line| line.strip_prefix("* "))
                    .map(String::from)
                    .collect(),
                author: commit.author.clone(),
                committed_at: commit.committed_at,
                number: pull_request_number_in(&commit.message),
                members: members.iter().map(|member| Member::of(member)).collect(),
            });
        }
        mainline
    }

    fn place(&mut self, commit: Oid, start: usize, first_parent: bool) {
        self.forks.insert(commit, Fork { commit, start, first_parent });
    }

    /// `None` for a commit that this line does not reach back to.
    pub fn fork(&self, commit: Oid) -> Option<Fork> {
        self.forks.get(&commit).copied()
    }

    /// The commits of the landings from `start` on.
    pub fn commits_from(&self, start: usize) -> impl Iterator<Item = Oid> {
        self.landings[start..].iter().flat_map(Landing::commits)
    }

    /// What the landings from `start` on say that they revert, by position.
    pub fn revert_targets_from(&self, start: usize) -> impl Iterator<Item = (usize, &[RevertTarget])> {
        let later = &self.targets[self.targets.partition_point(|(at, _)| *at < start)..];
        later.iter().map(|(at, targets)| (*at, &targets[..]))
    }

    /// The positions of the landings that name one of `commits` as what they revert.
    pub fn naming_any(&self, commits: &[Oid]) -> Vec<usize> {
        let names_one = |target: &RevertTarget| commits.iter().any(|commit| target.names(*commit));
        self.revert_targets_from(0)
            .filter(|(_, targets)| targets.iter().any(names_one))
            .map(|(at, _)| at)
            .collect()
    }
}
