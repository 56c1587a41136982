//! Guards against a branch that took back part of what landed.
//!
//! Say that two commits are squashed, and a third then deletes a file that they added. What the
//! three add up to is on the base, yet the deletion is not. It shows as a draft: something that an
//! earlier commit had, that the branch has since dropped, and that the base received.

use std::collections::BTreeMap;

use super::arrival::Track;
use super::branch::Branch;
use super::facts::{Facts, Merged, Version};
use super::timeline::Step;
use crate::error::Result;
use crate::model::Name;

pub struct Drafts {
    /// The file before and after the commits.
    first: Version,
    last: Version,
    between: Vec<Version>,
}

/// For each file, the versions that `commits` (newest first) went through and left behind.
pub fn collect<'a>(branch: &'a Branch, commits: &[usize], tracks: &[Track]) -> BTreeMap<&'a Name, Drafts> {
    let net: BTreeMap<&Name, _> = tracks.iter().map(|track| (&track.change.path, track.change)).collect();
    let mut drafts = BTreeMap::new();
    for &commit in commits {
        for change in &branch.own[commit] {
            let (first, last) =
                net.get(&change.path).map_or((change.new, change.new), |net| (net.old, net.new));
            let file = drafts.entry(&change.path).or_insert(Drafts { first, last, between: Vec::new() });
            if !branch.is_merge(commit) && change.new != file.first && change.new != file.last {
                file.between.push(change.new);
            }
        }
    }
    drafts.retain(|_, file| !file.between.is_empty());
    drafts
}

impl Drafts {
    /// The steps of the landing that leave the file in another state than the branch does.
    fn differing<'a>(&self, landing: &'a [Step]) -> impl Iterator<Item = &'a Step> {
        landing.iter().filter(|step| step.new != self.last)
    }

    pub fn deltas_needed(&self, landing: &[Step]) -> Vec<(Version, Version)> {
        let landed: Vec<_> = self.differing(landing).map(|step| (self.last, step.new)).collect();
        let drafts = self.between.iter().flat_map(|draft| [(self.first, *draft), (self.last, *draft)]);
        drafts.filter(|_| !landed.is_empty()).chain(landed.iter().copied()).collect()
    }

    /// Whether `landing`, the steps around the arrival, brought a draft that the base still has at
    /// its `tip`.
    pub fn linger(&self, facts: &mut Facts, landing: &[Step], tip: Version) -> Result<bool> {
        for step in self.differing(landing) {
            for &draft in &self.between {
                let dropped = facts.delta(self.first, draft)?.common(&*facts.delta(self.last, draft)?);
                let suspect =
                    step.new == draft || dropped.telling().overlaps(&*facts.delta(self.last, step.new)?);
                if !suspect {
                    continue;
                }
                let would_change = facts.merge([draft, step.new, self.last])?;
                if would_change != Merged::Conflict
                    && would_change != Merged::Clean(step.new)
                    && !self.dropped_later(facts, draft, landing, step.at, tip)?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn dropped_later(
        &self,
        facts: &mut Facts,
        draft: Version,
        landing: &[Step],
        at: usize,
        tip: Version,
    ) -> Result<bool> {
        for version in landing.iter().filter(|step| step.at > at).map(|step| step.new).chain([tip]) {
            if facts.holds(version, draft, self.last)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
