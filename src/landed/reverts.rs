//! Decides whether a change that arrived has been taken away again.

use std::collections::BTreeMap;

use super::arrival::{self, Match, Track};
use super::facts::{Facts, Merged};
use super::timeline::{Step, Timeline};
use crate::error::Result;
use crate::model::Oid;

/// One landing's share in one file: (track, step).
type Part = (usize, usize);

/// A track, and the position of the landing that took a part of it away.
type Loss = (usize, usize);

/// The positions of the landings that brought the change and still stand, or `None` if it is not on
/// the base. `commits` are the branch's commits that make the change.
pub fn standing_landings(
    facts: &mut Facts,
    timeline: &Timeline,
    tracks: &mut [Track],
    commits: &[Oid],
    wanted: Match,
) -> Result<Option<Vec<usize>>> {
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
            return Ok(Some(standing));
        }
        lost.sort_unstable();
        lost.into_iter().for_each(|(track, at): Loss| tracks[track].lost_at(at));
    }
    Ok(None)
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
        let earlier = whole.common(&whole.plus(&last.inverse())).telling();
        for (step, Step { at, old, new, .. }) in track.steps[..arrival].iter().enumerate() {
            if earlier.overlaps(&*facts.delta(*old, *new)?) {
                parts.entry(*at).or_default().push((index, step));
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
            claim.quotes(&landing.subject)
                || landing.members.iter().chain(commits).any(|commit| claim.names(*commit))
        });
        if !identified && !suspected {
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

/// A landing is reverted once each of its parts has been undone. Undoing only some is an edit.
fn reverted_by_patch(facts: &mut Facts, tracks: &[Track], parts: &[Part]) -> Result<Vec<Loss>> {
    // One part that stands settles it, so the quietest file is looked at first.
    let mut parts = parts.to_vec();
    parts.sort_by_key(|(track, step)| tracks[*track].steps.len() - step);
    let mut losses = Vec::new();
    for (index, step) in parts {
        let Some(at) = first_undoing(facts, &tracks[index], step)? else { return Ok(Vec::new()) };
        losses.push((index, at));
    }
    Ok(losses)
}

fn first_undoing(facts: &mut Facts, track: &Track, step: usize) -> Result<Option<usize>> {
    let (part, later) = (&track.steps[step], &track.steps[step + 1..]);
    let restored = later.iter().position(|step| step.new == part.old);
    let earlier = &later[..restored.unwrap_or(later.len())];
    // The only way to undo an addition or a deletion is to restore what was there.
    if !earlier.is_empty() && part.old.is_some() && part.new.is_some() {
        let (old, new) = (track.change.old, track.change.new);
        let steps = [part].into_iter().chain(earlier).map(|step| (step.old, step.new));
        facts.prepare_deltas([(old, new)].into_iter().chain(steps))?;
        let undo = facts.delta(old, new)?.common(&*facts.delta(part.old, part.new)?).telling().inverse();
        let mut suspects = Vec::new();
        for step in earlier.iter().filter(|step| step.new.is_some() && step.old != step.new) {
            if undo.is_mostly_within([&*facts.delta(step.old, step.new)?]) {
                // The landing's inverse, replayed or held; or the inverse of our share in a batch.
                let merges =
                    [[part.new, step.old, part.old], [part.new, step.new, part.old], [new, step.new, old]];
                suspects.extend(merges.map(|merge| (step, merge)));
            }
        }
        facts.prepare_merges(suspects.iter().map(|(_, merge)| *merge))?;
        for (step, merge) in suspects {
            if facts.merge(merge)? == Merged::Clean(step.new) {
                return Ok(Some(step.at));
            }
        }
    }
    Ok(restored.map(|index| later[index].at))
}
