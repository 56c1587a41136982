//! The commits of a branch that are still to land, and what they are built on.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::cache::kinds;
use crate::error::{Code, Result};
use crate::git::tree_merge::Authored;
use crate::model::Oid;
use crate::worktree::Repository;
use crate::worktree::compare::Comparison;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lineage {
    /// Children first.
    pub commits: Vec<Authored>,
    /// The merge bases of the branch and its base: one, except after a criss-cross merge.
    pub forks: Vec<Oid>,
    /// The newest of its commits that have landed under other hashes. A merge must start from these, as
    /// `git rebase --onto` would, or it blames the branch for what the base did to those lines afterwards.
    pub landed_tips: Vec<Oid>,
    has_landed_commits: bool,
}

impl Lineage {
    /// For each head, all the commits that `base` lacks by hash. One git serves them all.
    pub fn of_each(repository: &Repository, heads: &[Oid], base: Oid) -> Result<Vec<Lineage>> {
        let trace_all = |heads: &[Oid]| {
            let all = repository.git.commits_beyond(heads, base)?;
            let places: HashMap<Oid, usize> =
                all.iter().enumerate().map(|(place, commit)| (commit.id, place)).collect();
            let trace = |&head: &Oid| {
                let (mut reached, mut waiting) = (BTreeSet::new(), vec![head]);
                while let Some(commit) = waiting.pop() {
                    if let Some(&place) = places.get(&commit)
                        && reached.insert(place)
                    {
                        waiting.extend(&all[place].parents);
                    }
                }
                let commits = reached.into_iter().map(|place| all[place].clone()).collect();
                Ok((head, Lineage::new(repository, head, base, commits, Vec::new())?))
            };
            heads.iter().map(trace).collect()
        };
        let lineages = repository.cached_each(kinds::LINEAGE, base, heads, trace_all)?;
        Ok(heads.iter().map(|head| lineages[head].clone()).collect())
    }

    /// Leaves out the commits that have landed along with all those before them.
    pub fn without_landed(
        self,
        repository: &Repository,
        base: Oid,
        comparison: &Comparison,
    ) -> Result<Lineage> {
        let Some(head) = self.commits.first().map(|commit| commit.id) else { return Ok(self) };
        let landings = comparison.landings().map_err(|reason| Code::FailedPrecondition.with(reason))?;
        if landings.landed.len() == self.commits.len() {
            let (forks, landed_tips) = (vec![head], vec![head]);
            return Ok(Lineage { commits: Vec::new(), forks, landed_tips, has_landed_commits: true });
        }
        let Some(last_landing) = landings.landed_in.first() else { return Ok(self) };
        repository.cached(
            kinds::LINEAGE_WITHOUT_LANDED,
            &(head, base, &landings.landed, last_landing),
            || {
                let (done, commits) = self.split(&landings.landed);
                let built_on: HashSet<&Oid> = done.iter().flat_map(|commit| &commit.parents).collect();
                let mut tips: Vec<Oid> =
                    done.iter().map(|commit| commit.id).filter(|id| !built_on.contains(id)).collect();
                // A branch that has pulled the base since then has a later fork than any of them.
                if repository.git.descends_from(head, *last_landing)? {
                    tips.clear();
                }
                let lineage = Lineage::new(repository, head, base, commits, tips)?;
                Ok(Lineage { has_landed_commits: !done.is_empty(), ..lineage })
            },
        )
    }

    /// Leaves out `tip`, which is one of the commits, and all below it.
    pub fn above(self, repository: &Repository, base: Oid, tip: Oid) -> Result<Lineage> {
        let (head, mut below) = (self.commits[0].id, BTreeSet::from([tip]));
        for commit in &self.commits {
            if below.contains(&commit.id) {
                below.extend(&commit.parents);
            }
        }
        let lineage = Lineage::new(repository, head, base, self.split(&below).1, vec![tip])?;
        Ok(Lineage { has_landed_commits: true, ..lineage })
    }

    /// The commits that are `landed` and have only landed ones below them, and the others.
    fn split(self, landed: &BTreeSet<Oid>) -> (Vec<Authored>, Vec<Authored>) {
        let mut open = HashSet::new();
        for commit in self.commits.iter().rev() {
            if !landed.contains(&commit.id) || commit.parents.iter().any(|parent| open.contains(parent)) {
                open.insert(commit.id);
            }
        }
        self.commits.into_iter().partition(|commit| !open.contains(&commit.id))
    }

    fn new(
        repository: &Repository,
        head: Oid,
        base: Oid,
        commits: Vec<Authored>,
        landed_tips: Vec<Oid>,
    ) -> Result<Lineage> {
        let own: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
        let parents = commits.iter().flat_map(|commit| &commit.parents);
        let below: BTreeSet<Oid> = parents.filter(|parent| !own.contains(parent)).copied().collect();
        let forks = match below.len() {
            _ if commits.is_empty() => vec![head],
            0 | 1 => below.into_iter().collect(),
            _ => repository.git.merge_bases_with_all(head, &[&[base], &landed_tips[..]].concat())?,
        };
        Ok(Lineage { commits, forks, landed_tips, has_landed_commits: false })
    }

    /// Whether it has one merge base, which stays the same when unrelated work lands first.
    pub fn has_plain_fork(&self) -> bool {
        self.forks.len() == 1 && !self.has_landed_commits
    }

    pub fn fork(&self) -> Result<Oid> {
        let unrelated = || Code::FailedPrecondition.with("HEAD and the base have no history in common");
        self.forks.first().copied().ok_or_else(unrelated)
    }
}
