//! Guards against a branch that withdrew something which the base has.
//!
//! Say that two commits are squashed, and a third then deletes a file that they added. What the
//! three add up to is on the base, yet the deletion is not. So whatever one commit did and a later one
//! took back is looked for in all that the base has done since the fork.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::withdrawn_matches::{self, FileHistory, MatchStrength, WithdrawnMatch};
use crate::error::Result;
use crate::landed::arrival::Track;
use crate::landed::history::branch::BranchCommits;
use crate::landed::history::objects::{FileMerge, Objects};
use crate::landed::history::timeline::{FileStep, Timeline};
use crate::landed::text::contents::Version;
use crate::model::RepoPath;

/// A file that went through other versions on its way from `first` to `last`.
pub struct RevisedFile {
    first: Version,
    last: Version,
    /// What each commit did to it: (old, new).
    patches: Vec<(Version, Version)>,
    /// The commit that made each patch.
    commits: Vec<usize>,
}

/// The files revised by `commits` (newest first), which fork from the base at `start`.
pub fn revised_files<'a>(
    branch: &'a BranchCommits,
    commits: &[usize],
    tracks: &[Track],
    timeline: &Timeline,
    start: usize,
) -> BTreeMap<&'a RepoPath, RevisedFile> {
    let net: HashMap<&RepoPath, _> = tracks.iter().map(|track| (&track.change.path, track.change)).collect();
    let mut revised_files = BTreeMap::new();
    let mut of_the_base: HashMap<&RepoPath, HashSet<Version>> = HashMap::new();
    for &commit in commits {
        for change in &branch.own[commit] {
            let path = &change.path;
            let (first, last) = net.get(path).map_or((change.new, change.new), |net| (net.old, net.new));
            let fresh = RevisedFile { first, last, patches: Vec::new(), commits: Vec::new() };
            let revised = revised_files.entry(path).or_insert(fresh);
            // A merge that brings in one of the base's own versions is no work of the branch's.
            let earlier_versions = || {
                let earlier = timeline.touching(path, 0).take_while(|(at, _)| *at < start);
                earlier.map(|(_, change)| change.new).collect()
            };
            let is_merged_in = branch.is_merge(commit)
                && of_the_base.entry(path).or_insert_with(earlier_versions).contains(&change.new);
            let leaves_the_way =
                [change.old, change.new].iter().any(|version| ![first, last].contains(version));
            if leaves_the_way && !is_merged_in {
                revised.patches.push((change.old, change.new));
                revised.commits.push(commit);
            }
        }
    }
    revised_files.retain(|_, revised| !revised.patches.is_empty());
    revised_files
}

/// Whether the base has kept something withdrawn. Each file comes with the base's steps since the fork,
/// and `landings` are the positions of those that brought the branch's work.
pub fn is_any_on_base(
    objects: &mut Objects,
    branch: &BranchCommits,
    timeline: &Timeline,
    mut files: Vec<(RevisedFile, Vec<FileStep>)>,
    landings: &[usize],
) -> Result<bool> {
    // A file that ends as the branch has it, or that the base has deleted, keeps nothing.
    files.retain(|(revised, steps)| {
        let withdrew_deletion =
            revised.first.is_some() && revised.patches.iter().any(|(_, new)| new.is_none());
        steps.last().is_some_and(|tip| tip.new != revised.last && (tip.new.is_some() || withdrew_deletion))
    });
    let history = |(revised, steps): &(RevisedFile, Vec<FileStep>)| FileHistory {
        first: revised.first,
        last: revised.last,
        patches: revised.patches.clone(),
        on_base: [steps[0].old].into_iter().chain(steps.iter().map(|step| step.new)).collect(),
    };
    let histories: Vec<_> = files.iter().map(history).collect();
    let matches = withdrawn_matches::find(objects, &histories)?;
    let repeated = files_repeated(&files, &matches);
    let is_pick = |commit: usize, at: usize| {
        repeated.get(&(commit, at)).is_some_and(|files| files.len() == branch.own[commit].len())
            || timeline.landing(at).is_named_after(branch.commits[commit].subject())
    };
    let mut suspects = Vec::new();
    for ((revised, steps), matches) in files.iter().zip(matches) {
        let with_the_work = |step: &FileStep| landings.binary_search(&step.at).is_ok();
        // A file that the branch added and deleted came with its work: no matter what has become of it.
        if revised.last.is_none() && steps.iter().any(|step| step.old.is_none() && with_the_work(step)) {
            return Ok(true);
        }
        let first_seen = suspects.len();
        for found in matches {
            let (commit, later) = (revised.commits[found.patch], &steps[found.step..]);
            // In the years after a landing, other work comes to repeat a part of almost anything.
            let is_after_the_work = landings.last().is_some_and(|last| later[0].at > *last);
            let needs_merge = match (found.strength, with_the_work(&later[0])) {
                (MatchStrength::Patch | MatchStrength::Replay, _) if is_pick(commit, later[0].at) => false,
                _ if is_after_the_work => continue,
                (MatchStrength::Patch | MatchStrength::Replay | MatchStrength::Whole, _)
                | (MatchStrength::Lines, true) => false,
                (MatchStrength::InPlace, _) | (_, true) => true,
                (_, false) => continue,
            };
            suspects.push((found.version, revised.last, later, needs_merge));
        }
        suspects[first_seen..].sort_by_key(|(.., needs_merge)| *needs_merge);
    }
    let merge_of = |&(withdrawn, last, later, _): &(_, _, &[FileStep], _)| [withdrawn, later[0].new, last];
    objects.prepare_merges(suspects.iter().filter(|(.., needs_merge)| *needs_merge).map(merge_of))?;
    for suspect @ &(withdrawn, last, later, needs_merge) in &suspects {
        // Withdrawing it once more would still change the base's file.
        let is_there = !needs_merge
            || matches!(objects.merge(merge_of(suspect))?, FileMerge::Clean(merged) if merged != later[0].new);
        if is_there && !is_withdrawn_on_base_too(objects, withdrawn, last, later, landings)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// For a commit and a landing's position, the files in which the landing repeats the commit's patch.
fn files_repeated(
    files: &[(RevisedFile, Vec<FileStep>)],
    matches: &[Vec<WithdrawnMatch>],
) -> HashMap<(usize, usize), HashSet<usize>> {
    let mut repeated: HashMap<_, HashSet<usize>> = HashMap::new();
    for (file, ((revised, steps), matches)) in files.iter().zip(matches).enumerate() {
        for found in matches.iter().filter(|found| found.strength == MatchStrength::Patch) {
            repeated.entry((revised.commits[found.patch], steps[found.step].at)).or_default().insert(file);
        }
    }
    repeated
}

/// A rebase brings a commit's work and then its withdrawal. The base can also follow suit later.
fn is_withdrawn_on_base_too(
    objects: &mut Objects,
    withdrawn: Version,
    last: Version,
    steps: &[FileStep],
    landings: &[usize],
) -> Result<bool> {
    let last_landing = steps.iter().rfind(|step| landings.binary_search(&step.at).is_ok());
    let versions: Vec<Version> = last_landing.into_iter().chain(steps.last()).map(|step| step.new).collect();
    objects.prepare_contains(versions.iter().map(|version| (*version, withdrawn, last)))?;
    for version in versions {
        if objects.contains(version, withdrawn, last)? {
            return Ok(true);
        }
    }
    Ok(false)
}
