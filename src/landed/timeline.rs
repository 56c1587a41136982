//! The base as a line of landings: its first-parent commits, each with the files that it changed.

use std::collections::HashMap;

use super::claims::{Claim, claims_in};
use super::facts::{Facts, Version};
use crate::error::Result;
use crate::git::{FileChange, Logged};
use crate::model::{Oid, OsText, Timestamp};

pub struct Landing {
    pub commit: Oid,
    parent: Oid,
    pub subject: String,
    pub committed_at: Timestamp,
    /// For a merge, the commits that came with it, and their subjects.
    pub members: Vec<(Oid, String)>,
    /// What it, or one of its members, says that it reverts.
    pub claims: Vec<Claim>,
    pub changes: Vec<FileChange>,
}

/// What one landing did to one file.
#[derive(Clone, Debug)]
pub struct Step {
    /// The landing's position.
    pub at: usize,
    pub old: Version,
    pub new: Version,
    pub renamed_to: Option<OsText>,
}

#[derive(Clone, Copy)]
pub struct Fork {
    pub commit: Oid,
    /// The position of the first landing that could have brought work built on this commit.
    pub start: usize,
    pub first_parent: bool,
}

#[derive(Default)]
pub struct Timeline {
    /// Oldest first.
    pub landings: Vec<Landing>,
    forks: HashMap<Oid, Fork>,
    /// For each path, (position, index among that landing's changes).
    touches: HashMap<OsText, Vec<(usize, usize)>>,
}

impl Timeline {
    /// The landings that lead to `tip`, from the first that holds `floor` or follows it.
    /// With a floor that `tip` does not hold, there are none.
    pub fn load(facts: &Facts, tip: Oid, floor: Oid) -> Result<Timeline> {
        let log = if tip == floor { Vec::new() } else { facts.git.log(tip, floor)? };
        let mut timeline = Timeline::arrange(&log, tip, floor);
        let pairs: Vec<_> =
            timeline.landings.iter().map(|landing| (landing.parent, landing.commit)).collect();
        for (at, changes) in facts.tree_changes(&pairs)?.into_iter().enumerate() {
            for (index, change) in changes.iter().enumerate() {
                match timeline.touches.get_mut(&change.path) {
                    Some(touches) => touches.push((at, index)),
                    None => drop(timeline.touches.insert(change.path.clone(), vec![(at, index)])),
                }
            }
            timeline.landings[at].changes = changes;
        }
        Ok(timeline)
    }

    fn arrange(log: &[Logged], tip: Oid, floor: Oid) -> Timeline {
        let mut unplaced: HashMap<Oid, &Logged> = log.iter().map(|commit| (commit.id, commit)).collect();
        let (mut line, mut next) = (Vec::new(), Some(tip));
        while let Some(commit) = next.and_then(|id| unplaced.remove(&id)) {
            line.push(commit);
            next = commit.parents.first().copied();
        }
        let mut timeline = Timeline::default();
        if next == Some(floor) {
            timeline.place(floor, 0, true);
        }
        for commit in line.into_iter().rev() {
            let at = timeline.landings.len();
            let mut members: Vec<&Logged> = Vec::new();
            let mut pending: Vec<Oid> = commit.parents.iter().skip(1).copied().collect();
            while let Some(id) = pending.pop() {
                if id == floor && timeline.forks.is_empty() {
                    timeline.place(floor, at, false);
                }
                if let Some(member) = unplaced.remove(&id) {
                    pending.extend(&member.parents);
                    members.push(member);
                }
            }
            let Some(&parent) = commit.parents.first().filter(|_| !timeline.forks.is_empty()) else {
                continue;
            };
            timeline.place(commit.id, at + 1, true);
            members.iter().for_each(|member| timeline.place(member.id, at, false));
            timeline.landings.push(Landing {
                commit: commit.id,
                parent,
                subject: commit.subject().to_owned(),
                claims: members
                    .iter()
                    .chain([&commit])
                    .flat_map(|commit| claims_in(&commit.message))
                    .collect(),
                committed_at: commit.committed_at,
                members: members.iter().map(|member| (member.id, member.subject().to_owned())).collect(),
                changes: Vec::new(),
            });
        }
        timeline
    }

    fn place(&mut self, commit: Oid, start: usize, first_parent: bool) {
        self.forks.insert(commit, Fork { commit, start, first_parent });
    }

    /// `None` for a commit that this timeline does not reach back to.
    pub fn fork(&self, commit: Oid) -> Option<Fork> {
        self.forks.get(&commit).copied()
    }

    /// The landings from `start` on that changed `path`, with the change.
    pub fn touching(
        &self,
        path: &OsText,
        start: usize,
    ) -> impl Iterator<Item = (usize, &FileChange)> + use<'_> {
        let touches = self.touches.get(path).map_or(&[][..], Vec::as_slice);
        let later = &touches[touches.partition_point(|(at, _)| *at < start)..];
        later.iter().map(|(at, index)| (*at, &self.landings[*at].changes[*index]))
    }

    /// The history of the file that was at `path`, followed through the renames that `follow` accepts.
    pub fn lineage(
        &self,
        facts: &Facts,
        path: &OsText,
        start: usize,
        follow: impl Fn(&OsText) -> bool,
    ) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        let mut touches = self.touching(path, start);
        while let Some((at, change)) = touches.next() {
            let renamed = if change.new.is_none() { self.landings[at].renamed(facts, change)? } else { None };
            let mut new = change.new;
            if let Some(target) = renamed.filter(|target| follow(&target.path)) {
                new = target.new;
                touches = self.touching(&target.path, at + 1);
            }
            steps.push(Step {
                at,
                old: change.old,
                new,
                renamed_to: renamed.map(|target| target.path.clone()),
            });
        }
        Ok(steps)
    }
}

impl Landing {
    /// The addition that is the other half of `deletion`, if it was a rename.
    fn renamed(&self, facts: &Facts, deletion: &FileChange) -> Result<Option<&FileChange>> {
        let additions = || self.changes.iter().filter(|change| change.old.is_none());
        let mut identical = additions().filter(|addition| addition.new == deletion.old);
        if let (Some(only), None) = (identical.next(), identical.next()) {
            return Ok(Some(only));
        }
        if additions().next().is_none() {
            return Ok(None);
        }
        let renames = facts.renames(self.parent, self.commit)?;
        let target = renames.iter().find(|(from, _)| *from == deletion.path);
        Ok(target.and_then(|(_, to)| additions().find(|addition| addition.path == *to)))
    }
}
