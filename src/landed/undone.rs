//! Work that the base took back, as it is reported and kept.

use serde::{Deserialize, Serialize};

use super::mainline::Mainline;
use super::reverts::Undoing;
use crate::model::Oid;

/// A landing, after how many others follow it, so that the newest sorts first.
type Place = (usize, Oid);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    landed_in: Place,
    undone_by: Place,
    /// Where the base holds the very commits, the last of them.
    held_up_to: Option<Oid>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Undone(Vec<Entry>);

impl Undone {
    pub(super) fn add(&mut self, mainline: &Mainline, undoings: &[Undoing], held_up_to: Option<Oid>) {
        let place = |at: usize| (mainline.landings.len() - at, mainline.landings[at].commit);
        self.0.extend(undoings.iter().map(|undoing| Entry {
            landed_in: place(undoing.landed_at),
            undone_by: place(undoing.undone_at),
            held_up_to,
        }));
    }

    /// The commits that had brought the work, newest first.
    pub fn landed_in(&self) -> Vec<Oid> {
        self.newest_first(|entry| entry.landed_in)
    }

    /// The commits that took it back, newest first.
    pub fn by(&self) -> Vec<Oid> {
        self.newest_first(|entry| entry.undone_by)
    }

    fn newest_first(&self, part: fn(&Entry) -> Place) -> Vec<Oid> {
        let mut places: Vec<Place> = self.0.iter().map(part).collect();
        places.sort_unstable();
        places.dedup();
        places.into_iter().map(|(_, commit)| commit).collect()
    }

    /// Whether any of the work is in commits that the base holds.
    pub fn has_held_commits(&self) -> bool {
        self.0.iter().any(|entry| entry.held_up_to.is_some())
    }

    /// Leaves out the held commits that `is_others` takes for someone else's, by the last of them.
    pub fn disown(&mut self, is_others: impl Fn(Oid) -> bool) {
        self.0.retain(|entry| !entry.held_up_to.is_some_and(&is_others));
    }
}
