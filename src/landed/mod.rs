//! Which of a branch's commits have landed on its base. docs/landed.md has the definition.
//!
//! `search` picks the changes to look for and `proof` proves one, file by file, against the base's
//! `timeline`. Hashed `lines` rule candidates out, and only a clean three-way merge rules one in.

mod arrival;
mod branch;
mod claims;
mod drafts;
mod facts;
mod lines;
mod proof;
mod reverts;
mod search;
mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use self::branch::Branch;
use self::facts::Facts;
use self::proof::Prover;
use self::search::Search;
use self::timeline::Timeline;
use crate::error::Result;
use crate::git::{Git, Logged};
use crate::model::{Oid, OsText};
use crate::os::parallel::lock;
use crate::store::Cache;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Landings {
    pub landed: BTreeSet<Oid>,
    /// Newest first.
    pub landed_in: Vec<Oid>,
    watched: BTreeSet<OsText>,
}

/// One for a repository. Its worktrees share the timeline of each base.
pub struct LandingFinder {
    git: Git,
    cache: Arc<Cache>,
    timelines: Mutex<HashMap<Oid, Arc<Timeline>>>,
}

impl LandingFinder {
    pub fn new(git: Git, cache: Arc<Cache>) -> LandingFinder {
        LandingFinder { git, cache, timelines: Mutex::default() }
    }

    /// `commits` are those that the branch holds and `base` does not, children first.
    pub fn find(&self, commits: &[Logged], base: Oid) -> Result<Landings> {
        let facts = Facts::new(&self.git, &self.cache);
        let branch = Branch::load(&facts, commits)?;
        let mut timeline = Arc::default();
        for fork in branch.boundary() {
            timeline = self.timeline(&facts, base, fork)?;
        }
        let search = Search::run(
            Prover { facts, timeline: &timeline, branch: &branch, watched: BTreeSet::new() },
            base,
        )?;
        Ok(Landings {
            landed: commits
                .iter()
                .zip(search.landed)
                .filter(|(_, landed)| *landed)
                .map(|(commit, _)| commit.id)
                .collect(),
            landed_in: search.landings.iter().rev().map(|at| timeline.landings[*at].commit).collect(),
            watched: search.prover.watched,
        })
    }

    /// The paths that `commits` change since they forked from `base`, sorted. It reads no blob.
    pub fn changed_paths(&self, commits: &[Logged], base: Oid) -> Result<Vec<OsText>> {
        let facts = Facts::new(&self.git, &self.cache);
        Branch::load(&facts, commits)?.changed_paths(&facts, base)
    }

    /// If a verdict reached against `old_base` holds for `base` too, the commits that `base` has gained.
    pub fn still_holds(&self, verdict: &Landings, old_base: Oid, base: Oid) -> Result<Option<Vec<Oid>>> {
        let timeline = self.timeline(&Facts::new(&self.git, &self.cache), base, old_base)?;
        let Some(old) = timeline.fork(old_base).filter(|fork| fork.first_parent) else { return Ok(None) };
        let gained = &timeline.landings[old.start..];
        let matters = gained.iter().any(|landing| {
            !landing.claims.is_empty()
                || landing.changes.iter().any(|change| verdict.watched.contains(&change.path))
        });
        let commits = gained
            .iter()
            .flat_map(|landing| landing.members.iter().map(|(id, _)| id).chain([&landing.commit]));
        Ok((!matters).then(|| commits.copied().collect()))
    }

    /// The longest timeline of `base` so far, made to reach `floor` if that is on the base.
    fn timeline(&self, facts: &Facts, base: Oid, floor: Oid) -> Result<Arc<Timeline>> {
        let mut timelines = lock(&self.timelines);
        let known = timelines.entry(base).or_default();
        if known.fork(floor).is_none() {
            let longer = Timeline::load(facts, base, floor)?;
            if longer.fork(floor).is_some() {
                *known = Arc::new(longer);
            }
        }
        Ok(known.clone())
    }
}
