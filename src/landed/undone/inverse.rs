//! Finds the landing that undid a patch without saying so.
//!
//! Three signs are tried, cheapest first: the file is as it was; a merge shows the inverse patch; the
//! patch's passages are back as they were, which also sees through formatting, order and a file's
//! deletion and return.

use std::collections::HashMap;
use std::rc::Rc;

use super::restored::{self, LaterVersions};
use crate::error::Result;
use crate::landed::arrival::{Track, TrackStep};
use crate::landed::history::objects::{FileMerge, Merge, Objects};
use crate::landed::history::timeline::FileStep;
use crate::landed::text::contents::Version;
use crate::landed::text::lines::Delta;

/// A change to one file, the version in which it landed, and the steps that followed.
struct LandedPatch<'a> {
    old: Version,
    new: Version,
    landed: Version,
    later: &'a [FileStep],
}

pub struct InverseSearch<'a> {
    tracks: &'a [Track<'a>],
    /// By track, where all that the change does to the file was undone. Many parts can ask for that.
    whole: HashMap<usize, Option<usize>>,
}

impl<'a> InverseSearch<'a> {
    pub fn new(tracks: &'a [Track<'a>]) -> InverseSearch<'a> {
        InverseSearch { tracks, whole: HashMap::new() }
    }

    /// For each part, the position of the first landing that undid all that the part's landing did to
    /// the file; or, since that may have been a batch, all that the change does to it.
    pub fn first_reverts(
        &mut self,
        objects: &mut Objects,
        parts: &[TrackStep],
    ) -> Result<Vec<Option<usize>>> {
        let (mut patches, mut unasked) = (Vec::new(), Vec::new());
        for &(track, step) in parts {
            let steps = &self.tracks[track].steps;
            let FileStep { old, new, .. } = steps[step];
            patches.push(LandedPatch { old, new, landed: new, later: &steps[step + 1..] });
        }
        for &(index, _) in parts.iter().filter(|(index, _)| !self.whole.contains_key(index)) {
            let track @ Track { change, steps, arrival: Some(arrival), .. } = &self.tracks[index] else {
                continue;
            };
            if !track.is_the_change(&steps[*arrival]) {
                let (landed, later) = (steps[*arrival].new, &steps[arrival + 1..]);
                patches.push(LandedPatch { old: change.old, new: change.new, landed, later });
                unasked.push(index);
            }
        }
        let mut found = first_reverts(objects, patches)?;
        self.whole.extend(unasked.into_iter().zip(found.split_off(parts.len())));
        let earliest = |(own, (track, _)): (Option<usize>, &TrackStep)| {
            own.into_iter().chain(self.whole.get(track).copied().flatten()).min()
        };
        Ok(found.into_iter().zip(parts).map(earliest).collect())
    }
}

fn first_reverts(objects: &mut Objects, mut patches: Vec<LandedPatch>) -> Result<Vec<Option<usize>>> {
    let mut found = vec![None; patches.len()];
    // Each sign leaves to the next only the steps before the one that it has found.
    let mut settle = |index: usize, patch: &mut LandedPatch, step: usize| {
        found[index] = Some(patch.later[step].at);
        patch.later = &patch.later[..step];
    };
    for (index, patch) in patches.iter_mut().enumerate() {
        // Any file in the place of a deleted one undoes the deletion, and only a deletion undoes an addition.
        let restores = |step: &FileStep| step.new == patch.old || (patch.new.is_none() && step.new.is_some());
        if let Some(step) = patch.later.iter().position(restores) {
            settle(index, patch, step);
        }
    }
    let mut edits: Vec<(usize, LandedPatch)> = patches.into_iter().enumerate().collect();
    edits.retain(|(_, patch)| patch.old.is_some() && patch.new.is_some() && !patch.later.is_empty());
    objects.prepare_deltas(edits.iter().flat_map(|(_, patch)| {
        [(patch.old, patch.new)].into_iter().chain(patch.later.iter().map(|step| (step.old, step.new)))
    }))?;

    let suspects = edits.iter().map(|(_, patch)| patch.suspects(objects)).collect::<Result<Vec<_>>>()?;
    objects.prepare_merges(edits.iter().zip(&suspects).flat_map(|((_, patch), suspects)| {
        suspects.iter().take_while(|(_, evident)| !evident).flat_map(|(step, _)| patch.inverse_merges(*step))
    }))?;
    for ((index, patch), suspects) in edits.iter_mut().zip(suspects) {
        for (step, evident) in suspects {
            if evident || patch.is_inverted_by(objects, step)? {
                settle(*index, patch, step);
                break;
            }
        }
    }

    let (mut asked, mut questions) = (Vec::new(), Vec::new());
    for (index, patch) in edits {
        if let Some((first, later_versions)) = patch.later_versions(objects)? {
            asked.push((index, patch, first));
            questions.push(later_versions);
        }
    }
    for ((index, mut patch, first), step) in
        asked.into_iter().zip(restored::first_steps(objects, &questions)?)
    {
        if let Some(step) = step {
            settle(index, &mut patch, first + step);
        }
    }
    Ok(found)
}

impl LandedPatch<'_> {
    fn later_deltas(&self, objects: &mut Objects) -> Result<Vec<Rc<Delta>>> {
        objects.check_deadline()?;
        self.later.iter().map(|step| objects.delta(step.old, step.new)).collect()
    }

    /// The steps whose lines suggest the inverse patch, and whether they make it evident.
    fn suspects(&self, objects: &mut Objects) -> Result<Vec<(usize, bool)>> {
        let undo = objects.delta(self.old, self.new)?.inverse().distinctive();
        let (mut suspects, mut so_far) = (Vec::new(), Delta::default());
        for (index, own) in self.later_deltas(objects)?.into_iter().enumerate() {
            if self.later[index].new.is_none() || !(own.is_sample() || undo.overlaps(&own)) {
                continue;
            }
            so_far = so_far.plus(&undo.share_of(&own));
            // After an edit to the next line no merge is clean, and the lines must speak. Lines that are
            // only taken out may be being reworded, unless nothing is put in.
            let evident = undo.is_within(&own) && (undo.adds_lines() || !own.adds_lines());
            if evident || own.is_sample() || undo.is_mostly_within(&so_far) || undo.is_mostly_within(&own) {
                suspects.push((index, evident));
            }
        }
        Ok(suspects)
    }

    /// The inverse patch merged into the file before the step, and into the file after it.
    fn inverse_merges(&self, step: usize) -> [Merge; 2] {
        [self.later[step].old, self.later[step].new].map(|ours| [self.new, ours, self.old])
    }

    fn is_inverted_by(&self, objects: &mut Objects, step: usize) -> Result<bool> {
        for merge in self.inverse_merges(step) {
            if objects.merge(merge)? == FileMerge::Clean(self.later[step].new) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The versions in which the passages could be back, and the step that makes the first of them.
    /// While a line that the patch added is still there, untouched, none needs to be read.
    fn later_versions(&self, objects: &mut Objects) -> Result<Option<(usize, LaterVersions)>> {
        let patch = objects.delta(self.old, self.new)?.distinctive();
        let first = match patch.adds_lines() {
            true => patch.additions().inverse().wholly_made_by(&self.later_deltas(objects)?),
            false => (!self.later.is_empty()).then_some(0),
        };
        Ok(first.map(|first| {
            let versions = self.later[first..].iter().map(|step| step.new).collect();
            let LandedPatch { old, new, landed, .. } = *self;
            (first, LaterVersions { old, new, landed, before: self.later[first].old, versions })
        }))
    }
}
