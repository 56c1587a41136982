//! Finds reverts of work whose very commits the base contains, after a true merge or a fast-forward.

use std::collections::{BTreeSet, HashMap};

use super::report::Landings;
use super::reverts::{self, ChangeFate, Revert};
use crate::error::{Code, Result, contain};
use crate::landed::arrival::{self, Match};
use crate::landed::history::bases::Bases;
use crate::landed::history::branch::NetChange;
use crate::landed::history::mainline::{Landing, Mainline};
use crate::landed::history::objects::Objects;
use crate::landed::history::revert_messages::{RevertTarget, taken_back_among};
use crate::model::Oid;

pub struct MergedCommits<'a> {
    pub objects: Objects<'a>,
    pub bases: &'a Bases,
    pub base: Oid,
    /// The last of the commits.
    pub tip: Oid,
}

impl MergedCommits<'_> {
    /// For a tip that is a member of the merge at `at`.
    pub fn check_merged(&mut self, mainline: &Mainline, at: usize, landings: &mut Landings) -> Result<()> {
        let merge = &mainline.landings[at];
        landings.merged_above = line_below(merge, self.tip).map(|below| (below, merge.commit));
        landings.came_by_merge = true;
        let followed = contain(self.follow_merge(mainline, at, landings))?;
        // The commits have landed whatever their files say, so where those cannot be read messages must do.
        if !matches!(followed, Ok(true)) {
            // Work that was merged into `develop` and reverted there comes with its own revert.
            let has_reverts = mainline.revert_targets_from(at).next().is_some_and(|(first, _)| first == at);
            let came_undone = has_reverts
                && taken_back_among(&self.objects.git.log(&[merge.commit], merge.parents[0])?)
                    .contains(&self.tip);
            let undone_at = came_undone.then_some(at).or_else(|| reverted_by_message(mainline, at));
            let revert = undone_at.map(|undone_at| Revert { landed_at: at, undone_at });
            landings.undone.add(mainline, revert.as_slice(), Some(self.tip));
            landings.provisional |= followed.is_err_and(|error| error.code != Code::LimitReached);
        }
        Ok(())
    }

    /// False if the arrival of the work cannot be found.
    fn follow_merge(&mut self, mainline: &Mainline, at: usize, landings: &mut Landings) -> Result<bool> {
        let merge = &mainline.landings[at];
        if merge.parents[1..] == [self.tip] && !self.is_empty(merge.parents[0], merge.commit)? {
            return self.check(merge.parents[0], merge.commit, landings);
        }
        // The merge brought other work too, or nothing.
        let Some(&fork) = self.objects.git.merge_bases(self.tip, merge.parents[0])?.first() else {
            return Ok(false);
        };
        if self.check(fork, self.tip, landings)? {
            return Ok(true);
        }
        // `git merge -s ours` takes the commits and drops their work, on the base or on the way to it.
        let brought = self.objects.git.log(&[merge.commit], merge.parents[0])?;
        let own_merge = brought.iter().find(|commit| commit.parents.get(1..) == Some(&[self.tip]));
        let is_dropped = own_merge.map_or(Ok(false), |own| self.is_empty(own.parents[0], own.id))?;
        let revert = is_dropped.then_some(Revert { landed_at: at, undone_at: at });
        landings.undone.add(mainline, revert.as_slice(), Some(self.tip));
        Ok(is_dropped)
    }

    fn is_empty(&self, from: Oid, to: Oid) -> Result<bool> {
        Ok(self.objects.tree_changes(&[(from, to)])?[0].is_empty())
    }

    /// Follows the change between two of the base's commits. False if its arrival cannot be found.
    pub fn check(&mut self, from: Oid, to: Oid, landings: &mut Landings) -> Result<bool> {
        let timeline = self.bases.timeline(&self.objects, self.base, &[from])?;
        let Some(fork) = timeline.fork(from) else { return Ok(false) };
        let mut change = NetChange::default();
        change.add(&self.objects.tree_changes(&[(from, to)])?.concat());
        let mut watched = BTreeSet::new();
        let mut tracks = arrival::tracks(&self.objects, &timeline, &change, fork.start, &mut watched)?;
        landings.watched.append(&mut watched);
        let fate = reverts::follow(&mut self.objects, &timeline, &mut tracks, Vec::new, Match::Outcome)?;
        // After a fast-forward each commit is a landing. To undo only some of them without a word is an edit.
        let says_so = |revert: &Revert| {
            timeline
                .mainline
                .revert_targets_from(revert.undone_at)
                .next()
                .is_some_and(|(at, _)| at == revert.undone_at)
        };
        if let ChangeFate::Reverted { reverts, is_whole } = &fate
            && (*is_whole || reverts.iter().any(says_so))
        {
            landings.undone.add(&timeline.mainline, reverts, Some(self.tip));
        }
        Ok(!matches!(fate, ChangeFate::Absent))
    }
}

/// The commit below those members of `merge` that lead to `tip`, if none of them is a merge.
fn line_below(merge: &Landing, tip: Oid) -> Option<Oid> {
    let parents: HashMap<Oid, Option<Oid>> = merge.members.iter().map(|it| (it.id, it.sole_parent)).collect();
    let mut commit = (*parents.get(&tip)?)?;
    while let Some(parent) = parents.get(&commit) {
        commit = (*parent)?;
    }
    Some(commit)
}

/// The position of the landing that says that it reverts the one at `at`, unless it is reverted in turn.
fn reverted_by_message(mainline: &Mainline, at: usize) -> Option<usize> {
    let revert_of = |at: &usize| {
        let landing = &mainline.landings[*at];
        let identifies = |target: &RevertTarget| target.identifies(landing.commit, &landing.subject);
        mainline
            .revert_targets_from(at + 1)
            .find(|(_, targets)| targets.iter().any(identifies))
            .map(|(later, _)| later)
    };
    let chain: Vec<usize> = std::iter::successors(revert_of(&at), revert_of).collect();
    chain.last().copied().filter(|_| chain.len() % 2 == 1)
}
