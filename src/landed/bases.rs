//! What has been read of each base, shared by all the branches that are compared with it.
//!
//! A branch with an older fork makes it be read again. Each reading goes further than it must, so
//! that a thousand branches, in any order, cause few of them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::facts::Facts;
use super::mainline::{Fork, Mainline};
use super::timeline::Timeline;
use crate::error::Result;
use crate::git::Git;
use crate::model::Oid;
use crate::os::parallel::lock;

#[derive(Default)]
pub struct Bases {
    mainlines: Mutex<HashMap<Oid, Arc<Mainline>>>,
    timelines: Mutex<HashMap<Oid, Arc<Timeline>>>,
}

impl Bases {
    /// Where `commit` is on `base`, if what has been read so far says.
    pub fn known_fork(&self, base: Oid, commit: Oid) -> Option<Fork> {
        lock(&self.mainlines).get(&base)?.fork(commit)
    }

    /// The mainline of `base`, made to reach those of `floors` that are on it.
    pub fn mainline(&self, git: &Git, base: Oid, floors: &[Oid]) -> Result<Arc<Mainline>> {
        let mut mainlines = lock(&self.mainlines);
        let known = mainlines.entry(base).or_default();
        for &floor in floors {
            if known.fork(floor).is_some() {
                continue;
            }
            let mut longer = Mainline::load(git, base, floor)?;
            if longer.fork(floor).is_none() {
                continue;
            }
            let length = known.landings.len();
            if longer.landings.len() < length + length / 4 {
                let longest = Mainline::load(git, base, git.first_parent_ancestor(base, 2 * length)?)?;
                longer = if longest.fork(floor).is_some() { longest } else { longer };
            }
            *known = Arc::new(longer);
        }
        Ok(known.clone())
    }

    /// The timeline of `base`, made to reach those of `floors` that are on it.
    pub fn timeline(&self, facts: &Facts, base: Oid, floors: &[Oid]) -> Result<Arc<Timeline>> {
        let mut timelines = lock(&self.timelines);
        let known = timelines.entry(base).or_default();
        if floors.iter().any(|floor| known.fork(*floor).is_none()) {
            let mainline = self.mainline(facts.git, base, floors)?;
            let unreached = floors.iter().filter(|floor| known.fork(**floor).is_none());
            if let Some(start) = unreached.filter_map(|floor| Some(mainline.fork(*floor)?.start)).min() {
                let generous = mainline.landings.len().saturating_sub(known.len() + known.len() / 4);
                *known = Arc::new(Timeline::load(facts, mainline, start.min(generous))?);
            }
        }
        Ok(known.clone())
    }
}
