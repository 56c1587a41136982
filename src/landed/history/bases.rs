//! What has been read of each base, shared by all the branches that are compared with it.
//!
//! A branch with an older fork makes it be read again. Each reading goes further than it must, so
//! that a thousand branches, in any order, cause few of them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::mainline::{Fork, Mainline};
use super::objects::Objects;
use super::timeline::Timeline;
use crate::error::Result;
use crate::git::Git;
use crate::model::Oid;
use crate::os::parallel::lock;

#[derive(Default)]
pub struct Bases {
    mainlines: Mutex<HashMap<Oid, Arc<Mainline>>>,
    /// (base, commit) where the base lacks the commit. After a force push, every branch asks for the old base.
    absent: Mutex<HashSet<(Oid, Oid)>>,
    timelines: Mutex<HashMap<Oid, Arc<Timeline>>>,
}

impl Bases {
    /// Where `commit` is on `base`, if what has been read so far says.
    pub fn known_fork(&self, base: Oid, commit: Oid) -> Option<Fork> {
        lock(&self.mainlines).get(&base)?.fork(commit)
    }

    /// The mainline of `base`, made to reach those of `fork_points` that are on it.
    pub fn mainline(&self, git: &Git, base: Oid, fork_points: &[Oid]) -> Result<Arc<Mainline>> {
        let mut mainlines = lock(&self.mainlines);
        let known = mainlines.entry(base).or_default();
        for &fork_point in fork_points {
            if known.fork(fork_point).is_some() || lock(&self.absent).contains(&(base, fork_point)) {
                continue;
            }
            let mut longer = Mainline::load(git, base, fork_point)?;
            if longer.fork(fork_point).is_none() {
                lock(&self.absent).insert((base, fork_point));
                continue;
            }
            let length = known.landings.len();
            if longer.landings.len() < length + length / 4 {
                let longest = Mainline::load(git, base, git.first_parent_ancestor(base, 2 * length)?)?;
                longer = if longest.fork(fork_point).is_some() { longest } else { longer };
            }
            *known = Arc::new(longer);
        }
        Ok(known.clone())
    }

    /// The timeline of `base`, made to reach those of `fork_points` that are on it.
    pub fn timeline(&self, objects: &Objects, base: Oid, fork_points: &[Oid]) -> Result<Arc<Timeline>> {
        let mut timelines = lock(&self.timelines);
        let known = timelines.entry(base).or_default();
        if fork_points.iter().any(|fork_point| known.fork(*fork_point).is_none()) {
            let mainline = self.mainline(objects.git, base, fork_points)?;
            let unreached = fork_points.iter().filter(|fork_point| known.fork(**fork_point).is_none());
            if let Some(start) =
                unreached.filter_map(|fork_point| Some(mainline.fork(*fork_point)?.start)).min()
            {
                let generous = mainline.landings.len().saturating_sub(known.len() + known.len() / 4);
                *known = Arc::new(Timeline::load(objects, mainline, start.min(generous))?);
            }
        }
        Ok(known.clone())
    }
}
