//! Decides whether a change that arrived has been taken away again.

use std::collections::BTreeMap;

use super::arrival::{self, Match, Track};
use super::facts::{Facts, Merged, Version};
use super::lines::Delta;
use super::timeline::{Step, Timeline};
use crate::error::Result;
use crate::model::Oid;

/// One landing's share in one file: (track, step).
type Part = (usize, usize);

/// A track, and the position of the landing that took a part of it away.
type Loss = (usize, usize);

#[derive(PartialEq)]
pub enum Finding {
    /// With the positions of the landings that brought it and still stand.
    Landed(Vec<usize>),
    Reverted,
    Absent,
}

/// `commits` are the branch's commits that make the change.
pub fn follow(
    facts: &mut Facts,
    timeline: &Timeline,
    tracks: &mut [Track],
    commits: &[Oid],
    wanted: Match,
) -> Result<Finding> {
    let mut otherwise = Finding::Absent;
    while arrival::find(facts, tracks, wanted)? {
        let (mut standing, mut lost) = (Vec::new(), Vec::new());
        for (at, parts) in contributions(facts, tracks)? {
            let mut losses = reverted_by_message(facts, timeline, tracks, at, &parts, commits)?;
            if losses.is_empty() {
                losses = reverted_by_patch(facts, tracks, &parts)?;
            }
            // A loss before the file's arrival has been made good.
            let arrived_at = |track: &Track| track.arrival.map(|step| track.steps[step].at);
            lost.extend(losses.iter().filter(|(track, at)| arrived_at(&tracks[*track]) < Some(*at)));
            if losses.len() < parts.len() {
                standing.push(at);
            }
        }
        if lost.is_empty() {
            return Ok(Finding::Landed(standing));
        }
        otherwise = Finding::Reverted;
        lost.sort_unstable();
        lost.into_iter().for_each(|(track, at): Loss| tracks[track].lost_at(at));
    }
    Ok(otherwise)
}

/// The landings that brought some of the change, as after a rebase several do.
fn contributions(facts: &mut Facts, tracks: &[Track]) -> Result<BTreeMap<usize, Vec<Part>>> {
    let mut parts: BTreeMap<usize, Vec<Part>> = BTreeMap::new();
    for (index, track) in tracks.iter().enumerate() {
        let Some(arrival) = track.arrival else { continue };
        parts.entry(track.steps[arrival].at).or_default().push((index, arrival));
        let (old, new) = (track.change.old, track.change.new);
        if (track.steps[arrival].old, track.steps[arrival].new) == (old, new) {
            continue;
        }
        // Lines that the last step brought need no earlier source; a match there is a coincidence.
        let whole = facts.delta(old, new)?;
        let last = facts.delta(track.steps[arrival].old, track.steps[arrival].new)?;
        let earlier = whole.common(&whole.plus(&last.inverse()));
        for (index_of_step, step) in
            track.steps[..arrival].iter().enumerate().filter(|(_, step)| step.old != step.new)
        {
            let own = facts.delta(step.old, step.new)?;
            let shared = earlier.common(&own);
            // Moved lines and lone brackets say little, so for them a merge decides.
            let is_faint = own.is_empty() || !shared.is_empty();
            if shared.has_telling_lines() || (is_faint && facts.holds(new, step.old, step.new)?) {
                parts.entry(step.at).or_default().push((index, index_of_step));
            }
        }
    }
    Ok(parts)
}

fn reverted_by_message(
    facts: &mut Facts,
    timeline: &Timeline,
    tracks: &[Track],
    at: usize,
    parts: &[Part],
    commits: &[Oid],
) -> Result<Vec<Loss>> {
    let landing = &timeline.landings[at];
    for (later, revert) in timeline.landings.iter().enumerate().skip(at + 1) {
        let identified = revert.claims.iter().any(|claim| claim.identifies(landing.commit, &landing.subject));
        let suspected = revert.claims.iter().any(|claim| {
            claim.suggests(landing.commit, &landing.subject)
                || landing.members.iter().any(|(member, subject)| claim.suggests(*member, subject))
                || commits.iter().any(|commit| claim.names(*commit))
        });
        if !suspected {
            continue;
        }
        // A revert may spare some files, or the rest of a batch: those still hold their change.
        let (mut touched, mut losses) = (false, Vec::new());
        for &(index, _) in parts {
            let Track { change, .. } = tracks[index];
            let Some(step) = tracks[index].step_at(later) else { continue };
            touched = true;
            if !facts.holds(step.new, change.old, change.new)? {
                losses.push((index, later));
            }
        }
        if identified && !touched {
            losses.extend(parts.iter().map(|(index, _)| (*index, later)));
        }
        if !losses.is_empty() {
            return Ok(losses);
        }
    }
    Ok(Vec::new())
}

/// A landing is reverted once each of its parts has been undone. Undoing only some is an edit, unless
/// the files of the rest are gone anyway.
fn reverted_by_patch(facts: &mut Facts, tracks: &[Track], parts: &[Part]) -> Result<Vec<Loss>> {
    // One part that stands settles it, so the quietest file is looked at first.
    let mut parts = parts.to_vec();
    parts.sort_by_key(|(track, step)| tracks[*track].steps.len() - step);
    let mut losses = Vec::new();
    for (index, step) in parts {
        let was_deleted = || tracks[index].steps[step + 1..].last().is_some_and(|last| last.new.is_none());
        match first_undoing(facts, &tracks[index], step)? {
            Some(at) => losses.push((index, at)),
            None if was_deleted() => {}
            None => return Ok(Vec::new()),
        }
    }
    Ok(losses)
}

fn first_undoing(facts: &mut Facts, track: &Track, step: usize) -> Result<Option<usize>> {
    let (part, later) = (&track.steps[step], &track.steps[step + 1..]);
    // Any file in the place of a deleted one undoes the deletion, and only a deletion undoes an addition.
    let restored =
        later.iter().position(|step| step.new == part.old || (part.new.is_none() && step.new.is_some()));
    let mut first = restored.map(|index| later[index].at);
    let earlier = &later[..restored.unwrap_or(later.len())];
    if !earlier.is_empty() && part.old.is_some() && part.new.is_some() {
        // All that the landing did to the file; or, where that was a batch, all that the change does.
        let mut patches = vec![(part.old, part.new), (track.change.old, track.change.new)];
        patches.dedup();
        facts
            .prepare_deltas(patches.iter().copied().chain(earlier.iter().map(|step| (step.old, step.new))))?;
        for (old, new) in patches {
            first = first.into_iter().chain(first_to_take_back(facts, earlier, old, new)?).min();
        }
    }
    Ok(first)
}

/// The position at which `steps` have taken back the patch from `old` to `new`.
fn first_to_take_back(
    facts: &mut Facts,
    steps: &[Step],
    old: Version,
    new: Version,
) -> Result<Option<usize>> {
    let undo = facts.delta(old, new)?.inverse().telling();
    let (mut suspects, mut so_far) = (Vec::new(), Delta::default());
    for step in steps.iter().filter(|step| step.new.is_some() && step.old != step.new) {
        let own = facts.delta(step.old, step.new)?;
        if undo.is_empty() || undo.overlaps(&own) {
            so_far = so_far.plus(&own);
            // After an edit to the next line no merge is clean, and the lines must speak. Lines that are
            // only taken out may be being reworded, unless nothing is put in.
            let plain = !undo.is_empty() && undo.is_within(&own) && (undo.adds_lines() || !own.adds_lines());
            if plain || undo.is_mostly_within([&so_far]) || undo.is_mostly_within([&*own]) {
                suspects.push((step, plain));
            }
        }
    }
    // The inverse patch, replayed or held.
    let merges = |step: &Step| [step.old, step.new].map(|ours| [new, ours, old]);
    facts
        .prepare_merges(suspects.iter().take_while(|(_, plain)| !plain).flat_map(|(step, _)| merges(step)))?;
    for (step, plain) in suspects {
        for merge in merges(step) {
            if plain || facts.merge(merge)? == Merged::Clean(step.new) {
                return Ok(Some(step.at));
            }
        }
    }
    Ok(None)
}
