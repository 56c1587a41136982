//! The commits that the branch alone contains, and the changes that they add up to.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::mainline::Fork;
use super::objects::Objects;
use super::timeline::Timeline;
use crate::error::Result;
use crate::git::{FileChange, Logged};
use crate::model::{Oid, RepoPath};

/// Commits are known by their index in `commits`, so a parent's is above its child's.
pub struct BranchCommits<'a> {
    pub commits: &'a [Logged],
    index: HashMap<Oid, usize>,
    linear: bool,
    /// What each changed from its first parent.
    pub own: Vec<Vec<FileChange>>,
}

impl<'a> BranchCommits<'a> {
    pub fn load(objects: &Objects, commits: &'a [Logged]) -> Result<BranchCommits<'a>> {
        // A root commit is compared with itself: it has no change that could be proved to have landed.
        let pairs: Vec<_> =
            commits.iter().map(|commit| (*commit.parents.first().unwrap_or(&commit.id), commit.id)).collect();
        let index = commits.iter().enumerate().map(|(index, commit)| (commit.id, index)).collect();
        let linear = commits.iter().all(|commit| commit.parents.len() == 1);
        Ok(BranchCommits { commits, index, linear, own: objects.tree_changes(&pairs)? })
    }

    /// What the commits change in all, if none is a merge or a root.
    pub fn linear_change(&self) -> Option<NetChange> {
        self.linear.then(|| self.sum(0..self.commits.len()))
    }

    /// What a line of plain commits, newest first, adds up to.
    pub fn sum(&self, commits: impl DoubleEndedIterator<Item = usize>) -> NetChange {
        let mut net = NetChange::default();
        commits.rev().for_each(|commit| net.add(&self.own[commit]));
        net
    }

    pub fn is_merge(&self, commit: usize) -> bool {
        self.commits[commit].parents.len() > 1
    }

    /// Its parents on the branch.
    pub fn parents(&self, commit: usize) -> impl Iterator<Item = usize> {
        self.commits[commit].parents.iter().filter_map(|parent| self.index.get(parent).copied())
    }

    pub fn sole_parent(&self, commit: usize) -> Option<usize> {
        self.parents(commit).next().filter(|_| !self.is_merge(commit))
    }

    /// The commit and its ancestors on the branch, newest first.
    pub fn ancestry(&self, commit: usize) -> Vec<usize> {
        let mut reached = vec![false; self.commits.len()];
        reached[commit] = true;
        for index in commit..reached.len() {
            if reached[index] {
                self.parents(index).for_each(|parent| reached[parent] = true);
            }
        }
        (commit..reached.len()).filter(|index| reached[*index]).collect()
    }

    /// The commit and the line of plain commits on top of it, newest first.
    pub fn run_from(&self, commit: usize) -> Vec<usize> {
        let mut run = vec![commit];
        for index in (0..commit).rev() {
            if self.sole_parent(index) == run.last().copied() {
                run.push(index);
            }
        }
        run.reverse();
        run
    }

    /// Where each commit forks from the base. Merging the base in moves that point. With no single
    /// such point, as after a criss-cross merge, there is no one change to look for.
    pub fn forks(&self, objects: &Objects, timeline: &Timeline, base: Oid) -> Result<Vec<Option<Fork>>> {
        let mut forks: Vec<Option<Fork>> = vec![None; self.commits.len()];
        for (index, commit) in self.commits.iter().enumerate().rev() {
            let of_parent =
                |parent: &Oid| self.index.get(parent).map_or_else(|| timeline.fork(*parent), |at| forks[*at]);
            let inherited: Option<Vec<Fork>> = commit.parents.iter().map(of_parent).collect();
            forks[index] = match inherited {
                Some(all) if all.len() < 2 || all.iter().all(|fork| fork.first_parent) => {
                    all.into_iter().max_by_key(|fork| fork.start)
                }
                _ if self.is_merge(index) => match objects.git.merge_bases(commit.id, base)?[..] {
                    [only] => timeline.fork(only),
                    _ => None,
                },
                _ => None,
            };
        }
        Ok(forks)
    }
}

/// The base's commits that `commits` (children first) are built on, oldest use first.
pub fn built_on(commits: &[Logged]) -> Vec<Oid> {
    let mut seen: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
    let parents = commits.iter().rev().flat_map(|commit| &commit.parents);
    parents.copied().filter(|parent| seen.insert(*parent)).collect()
}

/// The sum of consecutive changes. Taking commits back off it, newest first, gives each shorter sum
/// without asking git.
#[derive(Default)]
pub struct NetChange(BTreeMap<RepoPath, FileChange>);

impl NetChange {
    pub fn add(&mut self, changes: &[FileChange]) {
        for change in changes {
            let sum = self.0.entry(change.path.clone()).or_insert_with(|| change.clone());
            sum.new = change.new;
            if sum.old == sum.new {
                self.0.remove(&change.path);
            }
        }
    }

    pub fn take_back(&mut self, changes: &[FileChange]) {
        let inverse =
            |change: &FileChange| FileChange { path: change.path.clone(), old: change.new, new: change.old };
        self.add(&changes.iter().map(inverse).collect::<Vec<_>>());
    }

    pub fn includes(&self, change: &FileChange) -> bool {
        self.0.get(&change.path) == Some(change)
    }

    pub fn files(&self) -> impl Iterator<Item = &FileChange> + Clone {
        self.0.values()
    }
}
