//! Finds, file by file, the landing at which the base came to hold a change.

use std::collections::HashMap;

use super::facts::{Facts, Merge, Merged};
use super::timeline::Step;
use crate::error::Result;
use crate::git::FileChange;
use crate::model::OsText;

/// One file of the change that is looked for, and all that the base has done to that file.
pub struct Track<'a> {
    pub change: &'a FileChange,
    pub steps: Vec<Step>,
    /// The first step that has not been ruled out.
    next: usize,
    /// The step after which the base held the change.
    pub arrival: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Match {
    /// The base ends up with the change, by whatever steps.
    Outcome,
    /// One step adds and removes all the lines that the change does.
    Patch,
}

impl<'a> Track<'a> {
    pub fn new(change: &'a FileChange, steps: Vec<Step>) -> Track<'a> {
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

    pub fn step_at(&self, at: usize) -> Option<&Step> {
        self.steps.binary_search_by_key(&at, |step| step.at).ok().map(|index| &self.steps[index])
    }

    pub fn is_the_change(&self, step: &Step) -> bool {
        (step.old, step.new) == (self.change.old, self.change.new)
    }

    /// The steps before `end` that share enough lines with the change to be worth a merge.
    fn candidates(&self, facts: &mut Facts, end: usize, wanted: Match) -> Result<Vec<usize>> {
        let whole = facts.delta(self.change.old, self.change.new)?;
        let distinctive = whole.distinctive();
        let deltas = self.steps[..end]
            .iter()
            .map(|step| facts.delta(step.old, step.new))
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
    fn merges(&self, step: &Step) -> [Merge; 2] {
        [step.old, step.new].map(|version| [self.change.old, version, self.change.new])
    }

    /// Either the step is what merging the change gives, or the file holds the change after it and
    /// did not before.
    fn is_brought_by(&self, facts: &mut Facts, step: &Step) -> Result<bool> {
        let [before, after] = self.merges(step);
        let replayed = facts.merge(before)?;
        let arrived = Merged::Clean(step.new);
        Ok(replayed != Merged::Clean(step.old) && (replayed == arrived || facts.merge(after)? == arrived))
    }
}

/// Sets every track's arrival, or says that one has none.
///
/// Work usually lands within a few steps of the fork, and most branches that have not landed have
/// one quiet file that shows it. So the tracks advance together, through ever wider windows, and the
/// long history of a busy file is seldom read.
pub fn find(facts: &mut Facts, tracks: &mut [Track], wanted: Match) -> Result<bool> {
    carry_edits_across_renames(facts, tracks)?;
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
        facts.prepare_deltas(open.iter().flat_map(|(end, track)| {
            let steps = track.steps[..*end].iter().map(|step| (step.old, step.new));
            [(track.change.old, track.change.new)].into_iter().chain(steps)
        }))?;
        let (mut candidates, mut hopeless) = (Vec::new(), false);
        for (end, track) in &mut open {
            facts.check_deadline()?;
            let steps = track.candidates(facts, *end, wanted)?;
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
        facts.prepare_merges(tried.flat_map(|((_, track), steps)| {
            steps.iter().flat_map(|step| track.merges(&track.steps[*step]))
        }))?;
        for ((end, track), steps) in open.into_iter().zip(candidates) {
            track.next = end;
            for step in steps {
                if track.is_brought_by(facts, &track.steps[step])? {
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
fn carry_edits_across_renames(facts: &mut Facts, tracks: &mut [Track]) -> Result<()> {
    let by_path: HashMap<&OsText, usize> =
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
    facts.prepare_merges(renames.iter().map(|(.., merge)| *merge))?;
    for (target, step, merge) in renames {
        let track = &mut tracks[target];
        if track.arrival.is_none() && facts.merge(merge)? == Merged::Clean(track.steps[step].new) {
            track.arrival = Some(step);
        }
    }
    Ok(())
}
