//! Questions about a repository's history whose answers depend on hashes alone, and so are cached.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bstr::ByteSlice;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_128;

use super::Repository;
use super::fork::{ForkPoint, TipAndBase};
use crate::cache::{Kind, kinds};
use crate::error::{IoContext, Result};
use crate::model::{Oid, RefName, Timestamp};
use crate::os::files;

impl Repository {
    pub fn fork_points(&self, tips: &[Oid], bases: &[Oid]) -> Result<HashMap<Oid, ForkPoint>> {
        self.cached_each(kinds::FORK_POINT, bases, tips, |tips| {
            let parents = self.git.parents_above(tips, bases)?;
            let fork_of = |tip: Oid| {
                let mut fork = ForkPoint { start: Some(tip), first_commit: None };
                while let Some(above) = fork.start.and_then(|commit| parents.get(&commit)) {
                    fork = ForkPoint { start: above.first().copied(), first_commit: fork.start };
                }
                fork
            };
            Ok(tips.iter().map(|tip| (*tip, fork_of(*tip))).collect())
        })
    }

    /// The parents of each commit that one of `tips` holds and `base` does not.
    pub fn parents_above(&self, tips: &BTreeSet<Oid>, base: Oid) -> Result<HashMap<Oid, Vec<Oid>>> {
        let tips = Vec::from_iter(tips.iter().copied());
        self.cached(kinds::PARENTS_ABOVE, &(&tips, base), || self.git.parents_above(&tips, &[base]))
    }

    pub fn ahead_behind(&self, tip: Oid, base: Oid) -> Result<(i32, i32)> {
        self.cached(kinds::AHEAD_BEHIND, &(tip, base), || self.git.ahead_behind(tip, base))
    }

    pub fn merge_bases(&self, one: Oid, other: Oid) -> Result<Vec<Oid>> {
        if one == other {
            return Ok(vec![one]);
        }
        self.cached(kinds::MERGE_BASES, &(one, other), || self.git.merge_bases(one, other))
    }

    pub fn commit_dates(&self, commits: &[Oid]) -> Result<HashMap<Oid, Timestamp>> {
        self.cached_each(kinds::COMMIT_DATE, (), commits, |commits| self.git.commit_dates(commits))
    }

    /// For each tip, how many commits it contains that neither its base nor a remote-tracking branch does.
    pub fn unpushed(&self, pairs: &[TipAndBase]) -> Result<HashMap<TipAndBase, i32>> {
        let refs = self.refs()?;
        let remotes: BTreeSet<Oid> = refs.under(&RefName::new("refs/remotes/")).map(|(_, tip)| tip).collect();
        let digest = xxh3_128(&bstr::concat(remotes.iter().map(Oid::raw)));
        let mut counts = HashMap::new();
        let mut tips_by_base: BTreeMap<Oid, Vec<Oid>> = BTreeMap::new();
        for &(tip, base) in pairs {
            if tip == base || remotes.contains(&tip) {
                counts.insert((tip, base), 0);
            } else {
                tips_by_base.entry(base).or_default().push(tip);
            }
        }
        for (base, tips) in tips_by_base {
            let others: Vec<Oid> = remotes.iter().copied().chain([base]).collect();
            let counted = self.cached_each(kinds::UNPUSHED, (digest, base), &tips, |tips| {
                self.git.count_each(tips, &others)
            })?;
            counts.extend(counted.into_iter().map(|(tip, count)| ((tip, base), count)));
        }
        Ok(counts)
    }

    /// Those of `branches` that have commits on no other branch, tag or remote-tracking branch.
    pub fn sole_holders(&self, branches: &[&RefName]) -> Result<BTreeSet<RefName>> {
        let refs = self.refs()?;
        let mut names_for: BTreeMap<Oid, usize> = BTreeMap::new();
        refs.direct.values().for_each(|target| *names_for.entry(*target).or_default() += 1);
        let tip_of = |branch: &&RefName| {
            Some((*refs.direct.get(&branch.with_prefix("refs/heads/"))?, (*branch).clone()))
        };
        let alone: HashMap<Oid, RefName> =
            branches.iter().filter_map(tip_of).filter(|(tip, _)| names_for[tip] == 1).collect();
        if alone.is_empty() {
            return Ok(BTreeSet::new());
        }
        let (tips, others): (Vec<Oid>, Vec<Oid>) =
            names_for.keys().partition(|target| alone.contains_key(target));
        // Git reads the commit of every ref for this, which with many tags is most of a call.
        let sole = self.cached(kinds::SOLE_TIPS, &(&tips, &others), || self.git.sole_tips(&tips, &others))?;
        Ok(sole.iter().filter_map(|tip| alone.get(tip).cloned()).collect())
    }

    /// A shallow clone's history changes as it is deepened, so this is part of every key. `None` for any other.
    pub(super) fn shallow_boundary(&self) -> Result<Option<BTreeSet<Oid>>> {
        let path = self.common_dir.join("shallow");
        let listed = files::optional(std::fs::read(&path)).cannot("read", &path)?;
        Ok(listed.map(|listed| listed.lines().filter_map(Oid::from_hex).collect()))
    }

    pub fn cached<V: Serialize + DeserializeOwned>(
        &self,
        kind: Kind,
        key: &impl Serialize,
        ask: impl FnOnce() -> Result<V>,
    ) -> Result<V> {
        let key = &(self.shallow_boundary()?, key);
        match self.cache.get(kind, key) {
            Some(known) => Ok(known),
            None => ask().inspect(|answer| self.cache.put(kind, key, answer)),
        }
    }

    /// An answer for each commit. Those that the cache lacks are asked for together.
    pub fn cached_each<V: Serialize + DeserializeOwned>(
        &self,
        kind: Kind,
        given: impl Serialize,
        commits: &[Oid],
        ask: impl FnOnce(&[Oid]) -> Result<HashMap<Oid, V>>,
    ) -> Result<HashMap<Oid, V>> {
        if commits.is_empty() {
            return Ok(HashMap::new());
        }
        let given = &(self.shallow_boundary()?, given);
        let keys: Vec<_> = commits.iter().map(|commit| (given, *commit)).collect();
        let known = commits.iter().zip(self.cache.get_all(kind, &keys));
        let mut answers: HashMap<Oid, V> =
            known.filter_map(|(commit, value)| Some((*commit, value?))).collect();
        let missing: Vec<Oid> =
            commits.iter().copied().filter(|commit| !answers.contains_key(commit)).collect();
        if !missing.is_empty() {
            for (commit, value) in ask(&missing)? {
                self.cache.put(kind, &(given, commit), &value);
                answers.insert(commit, value);
            }
        }
        Ok(answers)
    }
}
