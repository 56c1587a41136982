//! Proves that one change is on the base: it arrived, it was not reverted, and the base has nothing that
//! the branch withdrew.

use std::collections::{BTreeSet, HashMap};

use super::withdrawn;
use crate::error::Result;
use crate::git::FileChange;
use crate::landed::arrival::{self, Match, Track};
use crate::landed::history::branch::{BranchCommits, NetChange};
use crate::landed::history::objects::Objects;
use crate::landed::history::timeline::Timeline;
use crate::landed::undone::reverts::{self, ChangeFate};
use crate::model::RepoPath;

/// Some of the branch's commits. Most changes are dismissed before anyone needs the list.
pub enum Commits {
    /// This one and its ancestors.
    UpTo(usize),
    /// A line of plain commits.
    Run { first: usize, last: usize },
}

impl Commits {
    /// Newest first.
    pub fn list(&self, branch: &BranchCommits) -> Vec<usize> {
        match *self {
            Commits::UpTo(last) => branch.ancestry(last),
            Commits::Run { first, last } => {
                let below = |commit: &usize| branch.sole_parent(*commit).filter(|_| *commit != first);
                std::iter::successors(Some(last), below).collect()
            }
        }
    }
}

pub struct Prover<'a> {
    pub objects: Objects<'a>,
    pub timeline: &'a Timeline,
    pub branch: &'a BranchCommits<'a>,
    /// Every path that an answer rested on. A landing that touches none of them changes no answer.
    pub watched: BTreeSet<RepoPath>,
    /// Changes to single files that the base lacks from a position on. The changes that are tried in a
    /// row differ by one commit, so what defeated one usually defeats the next.
    obstacles: Vec<(FileChange, usize)>,
}

impl<'a> Prover<'a> {
    pub fn new(objects: Objects<'a>, timeline: &'a Timeline, branch: &'a BranchCommits<'a>) -> Prover<'a> {
        Prover { objects, timeline, branch, watched: BTreeSet::new(), obstacles: Vec::new() }
    }

    /// Whether the change is worth a proof. A file that the base has not touched dismisses most
    /// branches, before a single blob is read.
    pub fn is_possible(&mut self, change: &NetChange, start: usize) -> bool {
        while let Some((file, from)) = self.obstacles.last() {
            if *from == start && change.includes(file) {
                return false;
            }
            self.obstacles.pop();
        }
        let untouched =
            change.files().filter(|file| self.timeline.touching(&file.path, start).next().is_none());
        self.obstacles.extend(untouched.map(|file| (file.clone(), start)));
        self.watched.extend(self.obstacles.iter().map(|(file, _)| file.path.clone()));
        self.obstacles.is_empty() && change.files().next().is_some()
    }

    /// `commits` add up to `change`.
    pub fn prove(
        &mut self,
        change: &NetChange,
        commits: &Commits,
        start: usize,
        wanted: Match,
    ) -> Result<ChangeFate> {
        self.objects.check_deadline()?;
        let mut tracks = arrival::tracks(&self.objects, self.timeline, change, start, &mut self.watched)?;
        let branch = self.branch;
        let ids = || commits.list(branch).into_iter().map(|commit| branch.commits[commit].id).collect();
        let fate = reverts::follow(&mut self.objects, self.timeline, &mut tracks, ids, wanted)?;
        if let ChangeFate::Landed(landings) = &fate
            && self.base_has_withdrawn_work(&tracks, &commits.list(branch), start, landings)?
        {
            return Ok(ChangeFate::Absent);
        }
        // Half of a rename can fare differently in a change that lacks the other half.
        let deletes = tracks.iter().any(|track| track.change.new.is_none());
        let stands_alone =
            |track: &&Track| !deletes || (track.change.old.is_some() && track.change.new.is_some());
        if wanted == Match::Outcome {
            let hopeless = tracks.iter().filter(|track| track.is_hopeless()).filter(stands_alone);
            self.obstacles.extend(hopeless.map(|track| (track.change.clone(), start)));
        }
        Ok(fate)
    }

    fn base_has_withdrawn_work(
        &mut self,
        tracks: &[Track],
        commits: &[usize],
        start: usize,
        landings: &[usize],
    ) -> Result<bool> {
        let by_path: HashMap<_, _> = tracks.iter().map(|track| (&track.change.path, track)).collect();
        let is_elsewhere = |target: &RepoPath| !by_path.contains_key(target);
        let mut files = Vec::new();
        for (path, revised) in withdrawn::revised_files(self.branch, commits, tracks, self.timeline, start) {
            let steps = match by_path.get(path) {
                Some(track) => track.steps.clone(),
                None => self.timeline.lineage(&self.objects, path, start, is_elsewhere, &mut self.watched)?,
            };
            files.push((revised, steps));
        }
        withdrawn::is_any_on_base(&mut self.objects, self.branch, self.timeline, files, landings)
    }
}
