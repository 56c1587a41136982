//! Which branch is built on which, also after the lower one has moved on or been rewritten.
//!
//! Say that `upper` is built on the commit x of `lower`, which then amends x to x'. A plain merge of the
//! two would find x in conflict with x'. But lower's reflog has x, and x' has the same author's date. So
//! `lower` lands first, and only what `upper` has done since x is merged.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use super::rewrites::has_rewritten;
use super::work::WorkToMerge;
use crate::git::tree_merge::Authored;
use crate::model::Oid;
use crate::worktree::BranchLog;

/// Two works, in the order in which they land.
#[derive(Clone, Copy)]
pub struct Succession {
    pub first: usize,
    pub second: usize,
    /// A commit of the second's that the first stands for, although it does not contain it.
    pub rewritten: Option<Oid>,
}

/// Works are known by their index. An unordered pair has the lower number first.
#[derive(Default)]
pub struct Stacks {
    /// (lower, upper)
    pub layers: BTreeSet<(usize, usize)>,
    /// The pairs that contain some of the same commits.
    pub related: BTreeSet<(usize, usize)>,
    /// The pairs of which one contains all the work of the other.
    contained: BTreeSet<(usize, usize)>,
    rewritten: BTreeMap<(usize, usize), Succession>,
}

/// Which works contain each commit.
struct CommitIndex<'a> {
    works: &'a [WorkToMerge<'a>],
    owners: HashMap<Oid, Vec<(usize, &'a Authored)>>,
    reflogs: Vec<OnceLock<BranchLog>>,
}

fn unordered(one: usize, other: usize) -> (usize, usize) {
    (one.min(other), one.max(other))
}

impl Stacks {
    pub fn find(works: &[WorkToMerge]) -> Stacks {
        let (branches, mut stacks) = (CommitIndex::new(works), Stacks::default());
        stacks.related = branches.sharing_commits();
        for &(one, other) in &stacks.related {
            for (lower, upper) in [(one, other), (other, one)] {
                if branches.contains(upper, works[lower].head) && works[lower].is_all_committed() {
                    stacks.contained.insert((one, other));
                }
                if branches.is_below(lower, upper) {
                    stacks.layers.insert((lower, upper));
                }
            }
        }
        for succession in
            (0..works.len()).filter(|_| works.len() > 1).flat_map(|work| branches.rewritten_by(work))
        {
            let Succession { first, second, .. } = succession;
            if let Entry::Vacant(entry) = stacks.rewritten.entry(unordered(first, second)) {
                entry.insert(succession);
                stacks.layers.remove(&(second, first));
                stacks.layers.insert((first, second));
            }
        }
        stacks.related.extend(stacks.rewritten.keys());
        stacks
    }

    /// The orders in which an unordered pair could land.
    pub fn successions(&self, pair @ (one, other): (usize, usize)) -> Vec<Succession> {
        let plain = |(first, second)| Succession { first, second, rewritten: None };
        match self.rewritten.get(&pair) {
            _ if self.contained.contains(&pair) => Vec::new(),
            Some(succession) => vec![*succession],
            None => [(one, other), (other, one)].map(plain).into(),
        }
    }
}

impl<'a> CommitIndex<'a> {
    fn new(works: &'a [WorkToMerge<'a>]) -> CommitIndex<'a> {
        let mut owners: HashMap<Oid, Vec<_>> = HashMap::new();
        for (number, work) in works.iter().enumerate() {
            work.lineage
                .commits
                .iter()
                .for_each(|commit| owners.entry(commit.id).or_default().push((number, commit)));
        }
        CommitIndex { works, owners, reflogs: works.iter().map(|_| OnceLock::new()).collect() }
    }

    fn owners_of(&self, commit: Oid) -> &[(usize, &'a Authored)] {
        self.owners.get(&commit).map_or(&[], Vec::as_slice)
    }

    fn contains(&self, work: usize, commit: Oid) -> bool {
        self.owners_of(commit).binary_search_by_key(&work, |(owner, _)| *owner).is_ok()
    }

    /// A branch without a reflog is judged by its commits alone.
    fn reflog(&self, work: usize) -> &BranchLog {
        let opened = self.works[work].opened;
        let read = || opened.repository.branch_log(opened.head.branch.as_ref()?).ok();
        self.reflogs[work].get_or_init(|| read().unwrap_or_default())
    }

    fn sharing_commits(&self) -> BTreeSet<(usize, usize)> {
        let company = |owners: &Vec<(usize, &Authored)>| owners.iter().map(|(work, _)| *work).collect();
        let companies: BTreeSet<Vec<usize>> = self.owners.values().map(company).collect();
        let mut pairs = BTreeSet::new();
        for company in companies {
            for (place, one) in company.iter().enumerate() {
                pairs.extend(company[place + 1..].iter().map(|other| (*one, *other)));
            }
        }
        pairs
    }

    /// Of two that share commits. Where each has its own on top, the upper one was started from the lower.
    fn is_below(&self, lower: usize, upper: usize) -> bool {
        let (lower_head, upper_head) = (self.works[lower].head, self.works[upper].head);
        match (self.contains(upper, lower_head), self.contains(lower, upper_head)) {
            (true, false) => true,
            (false, true) => false,
            _ => match self.reflog(lower).moves() {
                [_, later @ ..] => self.reflog(upper).moves().first().is_some_and(|start| {
                    self.contains(upper, start.to) && later.iter().any(|it| it.to == start.to)
                }),
                [] => false,
            },
        }
    }

    /// Finds the others that still contain a commit which `work` has rewritten. Its reflog says so, or has the
    /// commit while `work` now has a twin of it, with the same author's date.
    fn rewritten_by(&self, work: usize) -> Vec<Succession> {
        let (log, mut found, mut seen) = (self.reflog(work), Vec::new(), HashSet::new());
        let repository = &self.works[work].opened.repository;
        for former in log.moves().iter().rev().map(|entry| entry.to).filter(|it| !self.contains(work, *it)) {
            for &(other, original) in self.owners_of(former) {
                let is_twin = |commit: &&Authored| {
                    commit.written_at == original.written_at && !self.contains(other, commit.id)
                };
                let (first, second, rewritten) = match self.works[work].lineage.commits.iter().rfind(is_twin)
                {
                    Some(twin) if log.moves()[0].to == former => (other, work, twin.id),
                    None if seen.contains(&other) || !has_rewritten(repository, log, former) => continue,
                    _ => (work, other, former),
                };
                // With nothing built on it, one version of a commit is the rival of the other.
                let upper = &self.works[second];
                if (upper.head != rewritten || !upper.is_all_committed()) && seen.insert(other) {
                    found.push(Succession { first, second, rewritten: Some(rewritten) });
                }
            }
        }
        found
    }
}
