//! Finds, file by file, the landing at which the base came to contain a change.
//!
//! Say that the branch changes a file from version 1 to 2, and the base takes it through 1, 3 and 4. The
//! step from 3 to 4 is the arrival if merging the change into 3 gives 4, or if merging it changes 3 and
//! leaves 4 as it is. Line hashes pick the few steps that are worth those merges.

use std::collections::{BTreeSet, HashMap};

use super::history::branch::NetChange;
use super::history::objects::{FileMerge, Merge, Objects};
use super::history::timeline::{FileStep, Timeline};
use crate::error::Result;
use crate::git::FileChange;
use crate::model::RepoPath;

/// One file of the change that is looked for, and all that the base has done to that file.
pub struct Track<'a> {
    pub change: &'a FileChange,
    pub steps: Vec<FileStep>,
    /// The first step that has not been ruled out.
    next: usize,
    /// The step after which the base contained the change.
    pub arrival: Option<usize>,
}

/// One landing's share in one file: (track, step).
pub type TrackStep = (usize, usize);

#[derive(Clone, Copy, PartialEq)]
pub enum Match {
    /// The base ends up with the change, by whatever steps.
    Outcome,
    /// One step adds and removes all the lines that the change does.
    Patch,
}

impl<'a> Track<'a> {
    pub fn new(change: &'a FileChange, steps: Vec<FileStep>) -> Track<'a> {
        Track { change, steps, next: 0, arrival: None }
    }

    /// The landing at `at` took the change away again, so only a later one can have brought it.
    pub fn lost_at(&mut self, at: usize) {
        self.next = self.steps.partition_point(|step| step.at <= at);
        self.arrival = None;
    }

    /// Whether every step has been ruled out.
    pub fn is_hopeless(&self) -> bool {
        self.arrival.is_none() && self.next == self.steps.len()
    }

    pub fn step_at(&self, at: usize) -> Option<&FileStep> {
        self.steps.binary_search_by_key(&at, |step| step.at).ok().map(|index| &self.steps[index])
    }

    pub fn is_the_change(&self, step: &FileStep) -> bool {
        (step.old, step.new) == (self.change.old, self.change.new)
    }

    /// The steps before `end` that share enough lines with the change to be worth a merge.
    fn candidates(&self, objects: &mut Objects, end: usize, wanted: Match) -> Result<Vec<usize>> {
        let whole = objects.delta(self.change.old, self.change.new)?;
        let distinctive = whole.distinctive();
        let deltas = self.steps[..end]
            .iter()
            .map(|step| objects.delta(step.old, step.new))
            .collect::<Result<Vec<_>>>()?;
        let mostly_there = distinctive.additions().mostly_made_by(&deltas).unwrap_or(end);
        let promising = |&index: &usize| match wanted {
            _ if deltas[index].is_sample() => true,
            // A change that only reorders lines leaves no trace in their counts.
            Match::Patch if whole.is_empty() => deltas[index].is_empty(),
            Match::Patch if self.change.new.is_none() => self.steps[index].new.is_none(),
            Match::Patch => distinctive.is_within(&deltas[index]),
            Match::Outcome if whole.is_empty() || self.steps[index].new == self.change.new => true,
            Match::Outcome => index >= mostly_there && whole.overlaps(&deltas[index]),
        };
        Ok((self.next..end).filter(promising).collect())
    }

    /// The change merged into the file before the step, and into the file after it.
    fn merges(&self, step: &FileStep) -> [Merge; 2] {
        [step.old, step.new].map(|version| [self.change.old, version, self.change.new])
    }

    /// Either the step is what merging the change gives, or the file contains the change after it and
    /// did not before.
    fn is_brought_by(&self, objects: &mut Objects, step: &FileStep) -> Result<bool> {
        let [before, after] = self.merges(step);
        let replayed = objects.merge(before)?;
        let arrived = FileMerge::Clean(step.new);
        Ok(replayed != FileMerge::Clean(step.old)
            && (replayed == arrived || objects.merge(after)? == arrived))
    }
}

/// Each file of the change, with what the base has done to it from `start` on.
pub fn tracks<'c>(
    objects: &Objects,
    timeline: &Timeline,
    change: &'c NetChange,
    start: usize,
    watched: &mut BTreeSet<RepoPath>,
) -> Result<Vec<Track<'c>>> {
    // A rename that the change itself makes, or its undoing, is two tracks and not one that moves.
    let paths =
        |wanted: fn(&&FileChange) -> bool| change.files().filter(wanted).map(|file| &file.path).collect();
    let (added, deleted): (BTreeSet<&RepoPath>, BTreeSet<&RepoPath>) =
        (paths(|file| file.old.is_none()), paths(|file| file.new.is_none()));
    let mut tracks = Vec::new();
    for file in change.files() {
        let is_other_half = |target: &RepoPath| {
            (file.new.is_none() && added.contains(target)) || (file.old.is_none() && deleted.contains(target))
        };
        let steps = timeline.lineage(objects, &file.path, start, |target| !is_other_half(target), watched)?;
        tracks.push(Track::new(file, steps));
    }
    Ok(tracks)
}

/// Sets every track's arrival, or says that one has none.
///
/// Work usually lands within a few steps of the fork, and most branches that have not landed have
/// one quiet file that shows it. So the tracks advance together, through ever wider windows, and the
/// long history of a busy file is seldom read.
pub fn find(objects: &mut Objects, tracks: &mut [Track], wanted: Match) -> Result<bool> {
    carry_edits_across_renames(objects, tracks)?;
    let mut window = 4;
    loop {
        let mut open = Vec::new();
        for track in tracks.iter_mut().filter(|track| track.arrival.is_none()) {
            match track.steps.get(track.next) {
                None => return Ok(false),
                Some(step) if track.is_the_change(step) => track.arrival = Some(track.next),
                Some(_) => open.push((track.steps.len().min(track.next + window), track)),
            }
        }
        if open.is_empty() {
            return Ok(true);
        }
        objects.prepare_deltas(open.iter().flat_map(|(end, track)| {
            let steps = track.steps[..*end].iter().map(|step| (step.old, step.new));
            [(track.change.old, track.change.new)].into_iter().chain(steps)
        }))?;
        let (mut candidates, mut hopeless) = (Vec::new(), false);
        for (end, track) in &mut open {
            objects.check_deadline()?;
            let steps = track.candidates(objects, *end, wanted)?;
            if steps.is_empty() {
                track.next = *end;
                hopeless |= track.is_hopeless();
            }
            candidates.push(steps);
        }
        if hopeless {
            return Ok(false);
        }
        let tried = open.iter().zip(&candidates);
        objects.prepare_merges(tried.flat_map(|((_, track), steps)| {
            steps.iter().flat_map(|step| track.merges(&track.steps[*step]))
        }))?;
        for ((end, track), steps) in open.into_iter().zip(candidates) {
            track.next = end;
            for step in steps {
                if track.is_brought_by(objects, &track.steps[step])? {
                    track.arrival = Some(step);
                    break;
                }
            }
        }
        window *= 4;
    }
}

/// Where the branch renames a file that the base has edited, before or in the same batch, what lands
/// under the new name is not the branch's blob but the merge of the two.
fn carry_edits_across_renames(objects: &mut Objects, tracks: &mut [Track]) -> Result<()> {
    let by_path: HashMap<&RepoPath, usize> =
        tracks.iter().enumerate().map(|(index, track)| (&track.change.path, index)).collect();
    let mut renames = Vec::new();
    for source in tracks.iter().filter(|track| track.change.new.is_none()) {
        for (leaving, &target) in
            source.steps.iter().filter_map(|step| Some((step, by_path.get(step.renamed_to.as_ref()?)?)))
        {
            let Track { change, steps, next, arrival: None } = &tracks[target] else { continue };
            if let Some(step) = (*next..steps.len()).find(|step| steps[*step].at == leaving.at) {
                let merges = [leaving.old, steps[step].new].map(|ours| [source.change.old, ours, change.new]);
                renames.extend(merges.map(|merge| (target, step, merge)));
            }
        }
    }
    objects.prepare_merges(renames.iter().map(|(.., merge)| *merge))?;
    for (target, step, merge) in renames {
        let track = &mut tracks[target];
        if track.arrival.is_none() && objects.merge(merge)? == FileMerge::Clean(track.steps[step].new) {
            track.arrival = Some(step);
        }
    }
    Ok(())
}
