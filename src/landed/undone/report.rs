//! What was found of a branch, as it is reported and cached.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::reverts::Revert;
use crate::landed::history::mainline::Mainline;
use crate::model::{Oid, RepoPath};

/// What has landed of a branch's commits, and what was undone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Landings {
    pub landed: BTreeSet<Oid>,
    /// Newest first.
    pub landed_in: Vec<Oid>,
    pub undone: Undone,
    /// The branch's commits that a later one of them says it reverts.
    pub taken_back: BTreeSet<Oid>,
    /// Where the commits came by a merge, the one that they continue, and that merge.
    pub merged_above: Option<(Oid, Oid)>,
    /// Whether it rests on messages alone for want of files, and so must not be cached.
    pub provisional: bool,
    /// Whether the commits that it shares with the base came by a merge, whose fate has been followed.
    pub came_by_merge: bool,
    /// The paths that the answer rests on.
    pub(in crate::landed) watched: BTreeSet<RepoPath>,
}

/// A landing, after how many others follow it, so that the newest sorts first.
type RankedLanding = (usize, Oid);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct UndoneEntry {
    landed_in: RankedLanding,
    undone_by: RankedLanding,
    /// Where the base contains the very commits, the last of them.
    merged_up_to: Option<Oid>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Undone(Vec<UndoneEntry>);

impl Undone {
    pub(in crate::landed) fn add(
        &mut self,
        mainline: &Mainline,
        reverts: &[Revert],
        merged_up_to: Option<Oid>,
    ) {
        let place = |at: usize| (mainline.landings.len() - at, mainline.landings[at].commit);
        self.0.extend(reverts.iter().map(|revert| UndoneEntry {
            landed_in: place(revert.landed_at),
            undone_by: place(revert.undone_at),
            merged_up_to,
        }));
    }

    /// Adds what was undone of earlier work, unless one of the branch's `own` landings did that.
    pub fn extend(&mut self, earlier: &Undone, own: &[Oid]) {
        self.0.extend(earlier.0.iter().filter(|entry| !own.contains(&entry.undone_by.1)).cloned());
    }

    /// The commits that had brought the work, newest first.
    pub fn landed_in(&self) -> Vec<Oid> {
        self.newest_first(|entry| entry.landed_in)
    }

    /// The commits that took it back, newest first.
    pub fn by(&self) -> Vec<Oid> {
        self.newest_first(|entry| entry.undone_by)
    }

    fn newest_first(&self, part: fn(&UndoneEntry) -> RankedLanding) -> Vec<Oid> {
        let mut places: Vec<RankedLanding> = self.0.iter().map(part).collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|(_, commit)| commit).collect()
    }

    /// Whether any of the work is in commits that the base contains.
    pub fn has_merged_commits(&self) -> bool {
        self.0.iter().any(|entry| entry.merged_up_to.is_some())
    }

    /// Leaves out the merged commits that `is_others` takes for someone else's, by the last of them.
    pub fn disown(&mut self, is_others: impl Fn(Oid) -> bool) {
        self.0.retain(|entry| !entry.merged_up_to.is_some_and(&is_others));
    }
}
