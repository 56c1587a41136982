//! How a commit stands against a base: ahead, behind and landed.

use serde::{Deserialize, Serialize};

use super::fork::Unmeasurable;
use crate::landed::Landings;
use crate::model::{Commit, Landed, Oid, RepoPath, Timestamp};

pub type Compared = Result<Comparison, Unmeasurable>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub ahead: i32,
    pub behind: i32,
    /// All the commits that `ahead` counts, newest first.
    pub(super) ids: Vec<Oid>,
    /// Subject and date of the first of them.
    pub(super) shown: Vec<(String, Timestamp)>,
    pub(super) changed: Option<Vec<RepoPath>>,
    pub(super) verdict: Result<Landings, String>,
    pub(super) landed_as: Option<Oid>,
}

impl Comparison {
    /// Of a commit with itself.
    pub fn level() -> Comparison {
        let (ids, shown, changed, verdict) =
            (Vec::new(), Vec::new(), Some(Vec::new()), Ok(Landings::default()));
        Comparison { ahead: 0, behind: 0, ids, shown, changed, verdict, landed_as: None }
    }

    /// The commits that `ahead` counts, newest first.
    pub fn ids(&self) -> &[Oid] {
        &self.ids
    }

    /// Whether that is known.
    pub fn has_unlanded_commits(&self) -> bool {
        self.verdict.as_ref().is_ok_and(|verdict| verdict.landed.len() < self.ids.len())
    }

    pub(super) fn shares_a_path_with(&self, other: &Comparison) -> bool {
        let theirs = other.changed.as_deref().unwrap_or_default();
        self.changed.iter().flatten().any(|path| theirs.binary_search(path).is_ok())
    }

    /// Its commits that the other reverts, as after a trial on `staging`.
    pub(super) fn count_reverted_in(&self, other: &Comparison) -> usize {
        let (Ok(own), Ok(theirs)) = (&self.verdict, &other.verdict) else { return 0 };
        self.ids.iter().filter(|it| theirs.taken_back.contains(it) && !own.taken_back.contains(it)).count()
    }

    /// Counts those of its commits that have landed among the other's. Says whether any was new.
    pub(super) fn take_landed_from(&mut self, other: &Comparison) -> bool {
        let (Ok(own), Ok(theirs)) = (&mut self.verdict, &other.verdict) else { return false };
        let before = own.landed.len();
        own.landed.extend(self.ids.iter().filter(|commit| theirs.landed.contains(commit)));
        if own.landed.len() == before {
            return false;
        }
        own.landed_in.retain(|landing| !theirs.landed_in.contains(landing));
        own.landed_in.splice(..0, theirs.landed_in.iter().copied());
        if own.landed.len() == self.ids.len() {
            own.undone = Default::default();
        }
        true
    }

    pub fn commits(&self) -> Vec<Commit> {
        let landed = |sha: &Oid| self.verdict.as_ref().ok().map(|verdict| verdict.landed.contains(sha));
        let commit = |(sha, (subject, at)): (&Oid, &(String, Timestamp))| Commit {
            sha: *sha,
            subject: subject.clone(),
            committed_at: *at,
            landed: landed(sha),
        };
        self.ids.iter().zip(&self.shown).map(commit).collect()
    }

    /// The paths that the commits change since the fork, sorted. `None` if unknown.
    pub fn changed(&self) -> Option<Vec<RepoPath>> {
        self.changed.clone()
    }

    pub fn landings(&self) -> Result<&Landings, String> {
        self.verdict.as_ref().map_err(String::clone)
    }

    pub fn landed(&self) -> Result<Landed, String> {
        let verdict = self.landings()?;
        Ok(Landed {
            landed_commits: verdict.landed.len() as i32,
            landed: verdict.landed.len() == self.ids.len(),
            landed_as: self.landed_as,
            landed_in: verdict.landed_in.clone(),
            undone_by: verdict.undone.by(),
            had_landed_in: verdict.undone.landed_in(),
        })
    }
}
