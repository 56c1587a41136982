//! Decides whether a change that arrived has been taken away again.
//!
//! Say that a change to two files arrived with S. A later commit reverts it if its message names S and a
//! file no longer contains the change, or if both files are undone, whatever the message says. Undoing
//! one file without a word is an edit. After a revert, the search goes on for a second arrival.

use std::collections::BTreeMap;

use super::inverse;
use crate::error::Result;
use crate::landed::arrival::{self, Match, Track, TrackStep};
use crate::landed::history::objects::Objects;
use crate::landed::history::timeline::Timeline;
use crate::model::Oid;

/// A track, and the position of the landing that took a part of it away.
type Loss = (usize, usize);

/// The positions of a landing that brought work, and of one that took it back.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Revert {
    pub landed_at: usize,
    pub undone_at: usize,
}

pub enum ChangeFate {
    /// With the positions of the landings that brought it and still stand.
    Landed(Vec<usize>),
    /// `is_whole` if none of those landings stands.
    Reverted {
        reverts: Vec<Revert>,
        is_whole: bool,
    },
    Absent,
}

/// `commits` gives the branch's commits that make the change.
pub fn follow(
    objects: &mut Objects,
    timeline: &Timeline,
    tracks: &mut [Track],
    commits: impl Fn() -> Vec<Oid>,
    wanted: Match,
) -> Result<ChangeFate> {
    let mut otherwise = ChangeFate::Absent;
    while arrival::find(objects, tracks, wanted)? {
        let (mut standing, mut lost, mut reverts) = (Vec::new(), Vec::new(), Vec::new());
        let contributions = contributions(objects, tracks)?;
        let reverts_of_ours = timeline.mainline.naming_any(&commits());
        let mut by_patch = inverse::InverseSearch::new(tracks);
        for (landed_at, parts) in contributions {
            objects.check_deadline()?;
            let mut losses =
                reverted_by_message(objects, timeline, tracks, landed_at, &parts, &reverts_of_ours)?;
            if losses.is_empty() {
                losses = reverted_by_patch(objects, tracks, &mut by_patch, parts.clone())?;
            }
            if losses.len() < parts.len() {
                standing.push(landed_at);
            }
            // A loss before the file's arrival has been made good.
            let arrived_at = |track: &Track| track.arrival.map(|step| track.steps[step].at);
            losses.retain(|(track, at)| arrived_at(&tracks[*track]) < Some(*at));
            reverts.extend(losses.iter().map(|&(_, undone_at)| Revert { landed_at, undone_at }));
            lost.extend(losses);
        }
        if lost.is_empty() {
            return Ok(ChangeFate::Landed(standing));
        }
        reverts.sort_unstable();
        reverts.dedup();
        otherwise = ChangeFate::Reverted { reverts, is_whole: standing.is_empty() };
        lost.sort_unstable();
        lost.into_iter().for_each(|(track, at): Loss| tracks[track].lost_at(at));
    }
    Ok(otherwise)
}

/// The landings that brought some of the change, as after a rebase several do.
fn contributions(objects: &mut Objects, tracks: &[Track]) -> Result<BTreeMap<usize, Vec<TrackStep>>> {
    let mut parts: BTreeMap<usize, Vec<TrackStep>> = BTreeMap::new();
    let mut faint = Vec::new();
    let mut pairs = Vec::new();
    for (track, arrival) in tracks.iter().filter_map(|track| Some((track, track.arrival?))) {
        if !track.is_the_change(&track.steps[arrival]) {
            pairs.push((track.change.old, track.change.new));
            pairs.extend(track.steps[..=arrival].iter().map(|step| (step.old, step.new)));
        }
    }
    objects.prepare_deltas(pairs)?;
    for (index, track) in tracks.iter().enumerate() {
        let Some(arrival) = track.arrival else { continue };
        parts.entry(track.steps[arrival].at).or_default().push((index, arrival));
        let (old, new) = (track.change.old, track.change.new);
        if track.is_the_change(&track.steps[arrival]) {
            continue;
        }
        // Lines that the last step brought need no earlier source; a match there is a coincidence.
        let whole = objects.delta(old, new)?;
        let last = objects.delta(track.steps[arrival].old, track.steps[arrival].new)?;
        let earlier = whole.common(&whole.plus(&last.inverse()));
        for (index_of_step, step) in
            track.steps[..arrival].iter().enumerate().filter(|(_, step)| step.old != step.new)
        {
            let own = objects.delta(step.old, step.new)?;
            let shared = own.common(&earlier);
            if shared.has_distinctive_lines() {
                parts.entry(step.at).or_default().push((index, index_of_step));
            } else if own.is_empty() || !shared.is_empty() {
                faint.push(((index, index_of_step), step, new));
            }
        }
    }
    // Moved lines and lone brackets say little, so for them a merge decides.
    objects.prepare_contains(faint.iter().map(|(_, step, new)| (*new, step.old, step.new)))?;
    for (part, step, new) in faint {
        if objects.contains(new, step.old, step.new)? {
            parts.entry(step.at).or_default().push(part);
        }
    }
    Ok(parts)
}

/// `reverts_of_ours` are the positions of the landings that name one of the branch's own commits.
fn reverted_by_message(
    objects: &mut Objects,
    timeline: &Timeline,
    tracks: &[Track],
    at: usize,
    parts: &[TrackStep],
    reverts_of_ours: &[usize],
) -> Result<Vec<Loss>> {
    let landing = timeline.landing(at);
    for (later, targets) in timeline.mainline.revert_targets_from(at + 1) {
        objects.check_deadline()?;
        if reverts_of_ours.binary_search(&later).is_err()
            && !targets.iter().any(|target| landing.may_be_meant(target))
        {
            continue;
        }
        // A revert may spare some files, or the rest of a batch: those still contain their change.
        let mut touched = Vec::new();
        for &(index, _) in parts {
            let Track { change, .. } = tracks[index];
            touched
                .extend(tracks[index].step_at(later).map(|step| (index, (step.new, change.old, change.new))));
        }
        objects.prepare_contains(touched.iter().map(|(_, question)| *question))?;
        let mut losses = Vec::new();
        for &(index, (version, old, new)) in &touched {
            if !objects.contains(version, old, new)? {
                losses.push((index, later));
            }
        }
        if touched.is_empty()
            && targets.iter().any(|target| target.identifies(landing.commit, &landing.subject))
        {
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
fn reverted_by_patch(
    objects: &mut Objects,
    tracks: &[Track],
    search: &mut inverse::InverseSearch,
    mut parts: Vec<TrackStep>,
) -> Result<Vec<Loss>> {
    // One part that stands settles it, so the quietest file is looked at first, and by itself.
    parts.sort_by_key(|(track, step)| tracks[*track].steps.len() - step);
    let (mut losses, mut rest, mut count) = (Vec::new(), &parts[..], 1);
    while !rest.is_empty() {
        let (group, others) = rest.split_at(count.min(rest.len()));
        for (&(index, _), undone_at) in group.iter().zip(search.first_reverts(objects, group)?) {
            let was_deleted = tracks[index].steps.last().is_some_and(|last| last.new.is_none());
            match undone_at {
                Some(at) => losses.push((index, at)),
                None if was_deleted && tracks[index].change.new.is_some() => {}
                None => return Ok(Vec::new()),
            }
        }
        (rest, count) = (others, count * 8);
    }
    Ok(losses)
}
