//! Counts the commits that have landed as a part of another branch.
//!
//! ```text
//! base:      F - S            S squashes x and r
//! upstream:  F - x - r        r is a reviewer's edit of a line of x
//! branch:    F - x
//! ```
//!
//! The change F..x never reached the base as it is. But r descends from x and has landed, so x has *landed as* r.
//! The proof is the usual one. This module only chooses the commits to try it on.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::Repository;
use super::base::is_release;
use super::compare::{Comparison, compare};
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{Result, contain};
use crate::model::{Oid, RefName};

/// How many of the branches that share commits with a tip are tried, the nearest first.
const MOST_RELATIVES: usize = 8;

/// Adds to `own`, which compares `tip` with `base`, what the pull requests and the other branches prove.
pub fn add_to(
    context: &Context,
    repository: &Repository,
    (branch, tip): (Option<&RefName>, Oid),
    base: Oid,
    own: &mut Comparison,
) -> Result<()> {
    if !own.has_unlanded_commits() {
        return Ok(());
    }
    let (refs, settings) = (repository.refs()?, repository.settings()?);
    let upstream = branch.and_then(|branch| refs.get(&settings.tracking_ref(branch)?));
    let relatives = repository.relatives(base)?;
    let relatives = relatives.get(&tip).map_or(&[][..], Vec::as_slice);
    // What a reviewer makes of the work is still that work. Another branch may merely have started from it.
    let mut reviewed: Vec<Oid> = repository.pull_requests().heads_with_any(own.ids()).collect();
    reviewed.extend(upstream.filter(|upstream| relatives.contains(upstream)));
    let mut tried: HashSet<Oid> = own.ids().iter().copied().collect();
    for &other in reviewed.iter().chain(relatives).filter(|other| tried.insert(**other)) {
        // `git gc` may have taken a pull request's head.
        let Ok(Ok(theirs)) = contain(compare(context, repository, other, base))? else { continue };
        let reverted = own.count_reverted_in(&theirs);
        let counts = match reviewed.contains(&other) {
            true => reverted < own.ids().len(),
            false => reverted == 0 && own.shares_a_path_with(&theirs),
        };
        if counts && own.take_landed_from(&theirs) && !own.has_unlanded_commits() {
            own.landed_as = newest_landed_above(context, repository, tip, base, &theirs)?;
            break;
        }
    }
    Ok(())
}

/// The newest of `theirs` that descends from `tip` and has landed whole. Their branch may have gone on since.
fn newest_landed_above(
    context: &Context,
    repository: &Repository,
    tip: Oid,
    base: Oid,
    theirs: &Comparison,
) -> Result<Option<Oid>> {
    let has_landed = |commit: &&Oid| theirs.landings().is_ok_and(|found| found.landed.contains(commit));
    for &commit in theirs.ids().iter().take_while(|commit| **commit != tip).filter(has_landed).take(3) {
        if let Ok(Ok(whole)) = contain(compare(context, repository, commit, base))?
            && whole.landed().is_ok_and(|landed| landed.landed)
            && whole.ids().contains(&tip)
        {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

impl Repository {
    /// The tips of local branches and the worktrees' HEADs.
    pub fn local_tips(&self) -> Result<BTreeSet<Oid>> {
        let heads = self.worktrees()?.iter().filter_map(|listed| listed.head.commit);
        Ok(self.refs()?.under(&RefName::new("refs/heads/")).map(|(_, tip)| tip).chain(heads).collect())
    }

    /// For each local tip, the other tips that share with it a commit which `base` lacks. One git serves all.
    fn relatives(&self, base: Oid) -> Result<Arc<HashMap<Oid, Vec<Oid>>>> {
        self.relatives.once(base, || {
            let (local, refs, prefix) = (self.local_tips()?, self.refs()?, RefName::new("refs/remotes/"));
            // A release branch never lands, and can be many thousands of commits long.
            let is_work = |(name, _): &(RefName, Oid)| {
                !name.to_string().split_once('/').is_some_and(|(_, name)| is_release(&RefName::new(name)))
            };
            let fetched = refs.under(&prefix).filter(is_work).map(|(_, tip)| tip);
            let all: BTreeSet<Oid> =
                fetched.chain(local.iter().copied()).filter(|tip| *tip != base).collect();
            if all.len() < 2 {
                return Ok(Arc::default());
            }
            let find = || {
                let parents = self.git.parents_above(&Vec::from_iter(all.iter().copied()), &[base])?;
                Ok(nearest_tips(&parents, &local, &all))
            };
            self.cached(kinds::RELATIVES, &(&local, &all, base), find).map(Arc::new)
        })
    }
}

/// From each start: up through its descendants, and then from each of its ancestors in turn.
fn nearest_tips(
    parents: &HashMap<Oid, Vec<Oid>>,
    starts: &BTreeSet<Oid>,
    tips: &BTreeSet<Oid>,
) -> HashMap<Oid, Vec<Oid>> {
    let mut children: HashMap<Oid, BTreeSet<Oid>> = HashMap::new();
    for (child, parents) in parents {
        parents.iter().for_each(|parent| children.entry(*parent).or_default().extend([*child]));
    }
    let nearest = |start: Oid| {
        let (mut found, mut seen, mut below) = (Vec::new(), HashSet::from([start]), VecDeque::from([start]));
        while let Some(ancestor) = below.pop_front().filter(|_| found.len() < MOST_RELATIVES) {
            let own_parents = parents[&ancestor].iter().filter(|parent| parents.contains_key(parent));
            below.extend(own_parents.filter(|parent| seen.insert(**parent)));
            let mut above = VecDeque::from([ancestor]);
            while let Some(commit) = above.pop_front().filter(|_| found.len() < MOST_RELATIVES) {
                found.extend((commit != ancestor && tips.contains(&commit)).then_some(commit));
                above
                    .extend(children.get(&commit).into_iter().flatten().filter(|child| seen.insert(**child)));
            }
        }
        (start, found)
    };
    let unmerged = starts.iter().filter(|start| parents.contains_key(start));
    unmerged.map(|start| nearest(*start)).filter(|(_, found)| !found.is_empty()).collect()
}
