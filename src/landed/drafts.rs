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
use crate::model::OsText;

pub struct Drafts {
    /// The file before and after the commits.
    first: Version,
    last: Version,
    between: Vec<Version>,
    /// What merges made of a file that the commits leave unchanged. Nearly all of these are the base's
    /// own older versions, so only an exact match counts.
    merged: Vec<Version>,
}

/// For each file, the versions that `commits` (newest first) went through and left behind.
pub fn collect<'a>(branch: &'a Branch, commits: &[usize], tracks: &[Track]) -> BTreeMap<&'a OsText, Drafts> {
    let net: BTreeMap<&OsText, _> = tracks.iter().map(|track| (&track.change.path, track.change)).collect();
    let mut drafts = BTreeMap::new();
    for &commit in commits {
        for change in &branch.own[commit] {
            let (first, last) =
                net.get(&change.path).map_or((change.new, change.new), |net| (net.old, net.new));
            let file = drafts.entry(&change.path).or_insert(Drafts {
                first,
                last,
                between: Vec::new(),
                merged: Vec::new(),
            });
            if change.new != file.first && change.new != file.last {
                let only_merged = branch.is_merge(commit) && !net.contains_key(&change.path);
                (if only_merged { &mut file.merged } else { &mut file.between }).push(change.new);
            }
        }
    }
    drafts.retain(|_, file| !file.between.is_empty() || !file.merged.is_empty());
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
        if landed.is_empty() || self.between.is_empty() { Vec::new() } else { drafts.chain(landed).collect() }
    }

    /// Whether `landing`, the steps around the arrival, brought a draft that the base still has at
    /// its `tip`.
    pub fn linger(&self, facts: &mut Facts, landing: &[Step], tip: Version) -> Result<bool> {
        for step in self.differing(landing) {
            for &draft in self.between.iter().chain(self.merged.iter().filter(|merged| **merged == step.new))
            {
                if self.is_in(facts, draft, step.new)?
                    && !self.dropped_later(facts, draft, landing, step.at, tip)?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether going from the draft to the branch's last version would still change `version`.
    fn is_in(&self, facts: &mut Facts, draft: Version, version: Version) -> Result<bool> {
        if version == draft {
            return Ok(true);
        }
        let (beyond_last, extra) = (facts.delta(self.last, draft)?, facts.delta(self.last, version)?);
        let dropped = facts.delta(self.first, draft)?.common(&beyond_last).telling();
        if !beyond_last.is_empty() && !dropped.overlaps(&extra) {
            return Ok(false);
        }
        Ok(match facts.merge([draft, version, self.last])? {
            Merged::Clean(merged) => merged != version,
            Merged::Conflict => !dropped.is_empty() && dropped.is_within(&extra),
        })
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
