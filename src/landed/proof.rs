//! Proves that one change is on the base: it arrived, it was not reverted, and no draft of it lingers.

use std::collections::BTreeSet;

use super::arrival::{Match, Track};
use super::branch::Branch;
use super::facts::Facts;
use super::reverts::Finding;
use super::timeline::{Step, Timeline};
use super::{drafts, reverts};
use crate::error::Result;
use crate::git::FileChange;
use crate::model::{Oid, OsText};

pub struct Prover<'a> {
    pub facts: Facts<'a>,
    pub timeline: &'a Timeline,
    pub branch: &'a Branch<'a>,
    /// Every path that an answer rested on. A landing that touches none of them changes no answer.
    pub watched: BTreeSet<OsText>,
}

impl Prover<'_> {
    /// Whether the base has touched every file of the change. One that it has not dismisses most
    /// branches, before a single blob is read.
    pub fn is_possible<'c>(&mut self, change: impl Iterator<Item = &'c FileChange>, start: usize) -> bool {
        let mut change = change.peekable();
        let adds_up_to_something = change.peek().is_some();
        match change.find(|file| self.timeline.touching(&file.path, start).next().is_none()) {
            Some(untouched) => {
                self.watched.insert(untouched.path.clone());
                false
            }
            None => adds_up_to_something,
        }
    }

    /// `commits` (newest first) add up to `change`.
    pub fn prove<'c>(
        &mut self,
        change: impl Iterator<Item = &'c FileChange> + Clone,
        commits: &[usize],
        start: usize,
        wanted: Match,
    ) -> Result<Finding> {
        // A rename that the change itself makes, or its undoing, is two tracks and not one that moves.
        let paths =
            |wanted: fn(&&FileChange) -> bool| change.clone().filter(wanted).map(|file| &file.path).collect();
        let (added, deleted): (BTreeSet<&OsText>, BTreeSet<&OsText>) =
            (paths(|file| file.old.is_none()), paths(|file| file.new.is_none()));
        let mut tracks = Vec::new();
        for file in change {
            let is_other_half = |target: &OsText| {
                (file.new.is_none() && added.contains(target))
                    || (file.old.is_none() && deleted.contains(target))
            };
            tracks.push(Track::new(file, self.lineage(&file.path, start, |target| !is_other_half(target))?));
        }
        let ids: Vec<Oid> = commits.iter().map(|commit| self.branch.commits[*commit].id).collect();
        match reverts::follow(&mut self.facts, self.timeline, &mut tracks, &ids, wanted)? {
            Finding::Landed(landings) if self.a_draft_lingers(&tracks, commits, start, &landings)? => {
                Ok(Finding::Absent)
            }
            finding => Ok(finding),
        }
    }

    fn lineage(
        &mut self,
        path: &OsText,
        start: usize,
        follow: impl Fn(&OsText) -> bool,
    ) -> Result<Vec<Step>> {
        let steps = self.timeline.lineage(&self.facts, path, start, follow)?;
        self.watched.insert(path.clone());
        self.watched.extend(steps.iter().filter_map(|step| step.renamed_to.clone()));
        Ok(steps)
    }

    /// Looks at all that landed before the last of the commits was made, and as many landings past
    /// the change's own as a rebase of the commits would take. What comes later is other work, even if
    /// it revives an idea of this branch's.
    fn a_draft_lingers(
        &mut self,
        tracks: &[Track],
        commits: &[usize],
        start: usize,
        landings: &[usize],
    ) -> Result<bool> {
        let end = landings.last().unwrap_or(&start) + commits.len();
        let made_at = self.branch.commits[commits[0]].committed_at;
        let mut files = Vec::new();
        for (path, drafts) in drafts::collect(self.branch, commits, tracks) {
            let mut steps = match tracks.iter().find(|track| track.change.path == *path) {
                Some(track) => track.steps[track.arrival.unwrap_or_default()..].to_vec(),
                None => self.lineage(path, start, |_| true)?,
            };
            let Some(tip) = steps.last().map(|step| step.new) else { continue };
            steps.retain(|step| step.at < end || self.timeline.landings[step.at].committed_at <= made_at);
            files.push((drafts, steps, tip));
        }
        self.facts.prepare_deltas(files.iter().flat_map(|(drafts, steps, _)| drafts.deltas_needed(steps)))?;
        for (drafts, steps, tip) in files {
            if drafts.linger(&mut self.facts, &steps, tip)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
