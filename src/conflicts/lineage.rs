//! The commits of a branch that are still to land, and what they are built on.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::error::{Code, Result};
use crate::git::tree_merge::Authored;
use crate::model::{Landed, Oid};
use crate::os::files;
use crate::worktree::Repository;

const BY_HASH: &str = "lineage/1";
const WITHOUT_LANDED: &str = "lineage-without-landed/1";

#[derive(Clone, Serialize, Deserialize)]
pub struct Lineage {
    /// Children first.
    pub commits: Vec<Authored>,
    /// The merge bases of the branch and its base: one, except after a criss-cross merge.
    pub forks: Vec<Oid>,
    /// The newest of its commits that have landed under other hashes. A merge must start from these, as
    /// `git rebase --onto` would, or it blames the branch for what the base did to those lines afterwards.
    pub landed_tips: Vec<Oid>,
}

impl Lineage {
    /// For each head, all the commits that `base` lacks by hash. One git serves them all.
    pub fn of_each(
        context: &Context,
        repository: &Repository,
        heads: &[Oid],
        base: Oid,
    ) -> Result<Vec<Lineage>> {
        let keys: Vec<(Oid, Oid)> = heads.iter().map(|head| (*head, base)).collect();
        let known: Vec<Option<Lineage>> = context.cache.get_all(BY_HASH, &keys);
        let missing: Vec<Oid> =
            heads.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(head, _)| *head).collect();
        let all =
            if missing.is_empty() { Vec::new() } else { repository.git.commits_beyond(&missing, base)? };
        let places: HashMap<Oid, usize> =
            all.iter().enumerate().map(|(place, commit)| (commit.id, place)).collect();
        // A shallow clone's history changes as it is deepened.
        let lasts = !files::exists(&repository.shallow_file())?;

        let trace = |head: Oid| -> Result<Lineage> {
            let (mut reached, mut waiting) = (BTreeSet::new(), vec![head]);
            while let Some(commit) = waiting.pop() {
                if let Some(&place) = places.get(&commit)
                    && reached.insert(place)
                {
                    waiting.extend(&all[place].parents);
                }
            }
            let commits = reached.into_iter().map(|place| all[place].clone()).collect();
            let lineage = Lineage::new(repository, head, base, commits, Vec::new())?;
            if lasts {
                context.cache.put(BY_HASH, &(head, base), &lineage);
            }
            Ok(lineage)
        };
        heads.iter().zip(known).map(|(head, known)| known.map_or_else(|| trace(*head), Ok)).collect()
    }

    /// Leaves out the commits that have landed along with all those before them.
    pub fn without_landed(
        self,
        context: &Context,
        repository: &Repository,
        base: Oid,
        landed: &Landed,
    ) -> Result<Lineage> {
        let Some(head) = self.commits.first().map(|commit| commit.id) else { return Ok(self) };
        if landed.landed {
            return Ok(Lineage { commits: Vec::new(), forks: vec![head], landed_tips: vec![head] });
        }
        let Some(last_landing) = landed.landed_in.first() else { return Ok(self) };
        let key = (head, base, landed.landed_commits, &landed.landed_in);
        if let Some(known) = context.cache.get(WITHOUT_LANDED, &key) {
            return Ok(known);
        }
        let git = &repository.git;
        let (done, commits) = self.split(&repository.landings.find(&git.log(head, base)?, base)?.landed);
        let built_on: HashSet<&Oid> = done.iter().flat_map(|commit| &commit.parents).collect();
        let mut tips: Vec<Oid> =
            done.iter().map(|commit| commit.id).filter(|id| !built_on.contains(id)).collect();
        // A branch that has pulled the base since then has a later fork than any of them.
        if git.descends_from(head, *last_landing)? {
            tips.clear();
        }
        let lineage = Lineage::new(repository, head, base, commits, tips)?;
        context.cache.put(WITHOUT_LANDED, &key, &lineage);
        Ok(lineage)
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
        Ok(Lineage { commits, forks, landed_tips })
    }

    pub fn fork(&self) -> Result<Oid> {
        let unrelated = || Code::FailedPrecondition.with("HEAD and the base have no history in common");
        self.forks.first().copied().ok_or_else(unrelated)
    }
}
