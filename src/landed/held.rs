//! Finds reverts of work whose very commits the base holds, after a true merge or a fast-forward.

use std::collections::BTreeSet;

use super::arrival::Match;
use super::bases::Bases;
use super::branch::NetChange;
use super::claims::Claim;
use super::facts::Facts;
use super::mainline::{Fork, Mainline};
use super::reverts::{self, Finding, Undoing};
use super::{Landings, proof};
use crate::error::{Result, contain};
use crate::model::Oid;

pub struct Held<'a> {
    pub facts: Facts<'a>,
    pub bases: &'a Bases,
    pub base: Oid,
    /// The last of the commits.
    pub tip: Oid,
}

impl Held<'_> {
    /// For a tip that is a member of the merge at `at`.
    pub fn check_merged(&mut self, mainline: &Mainline, at: usize, landings: &mut Landings) -> Result<()> {
        let merge = &mainline.landings[at];
        let span = if merge.parents[1..] == [self.tip] {
            Some((merge.parents[0], merge.commit))
        } else {
            // The merge brought other work too.
            let forks = self.facts.git.merge_bases(self.tip, merge.parents[0])?;
            forks.first().map(|fork| (*fork, self.tip))
        };
        let followed = match span {
            Some((from, to)) => contain(self.check(from, to, landings))?.ok(),
            None => Some(false),
        };
        // The commits have landed whatever their files say, so where those cannot be read messages must do.
        if followed != Some(true) {
            let undoing =
                reverted_in_so_many_words(mainline, at).map(|undone_at| Undoing { landed_at: at, undone_at });
            landings.undone.add(mainline, undoing.as_slice(), Some(self.tip));
            landings.provisional |= followed.is_none();
        }
        Ok(())
    }

    /// Follows the change between two of the base's commits. False if its arrival cannot be found.
    pub fn check(&mut self, from: Oid, to: Oid, landings: &mut Landings) -> Result<bool> {
        let timeline = self.bases.timeline(&self.facts, self.base, &[from])?;
        let Some(fork) = timeline.fork(from) else { return Ok(false) };
        let mut change = NetChange::default();
        change.add(&self.facts.tree_changes(&[(from, to)])?.concat());
        let mut watched = BTreeSet::new();
        let mut tracks = proof::tracks(&self.facts, &timeline, &change, fork.start, &mut watched)?;
        landings.watched.append(&mut watched);
        let finding = reverts::follow(&mut self.facts, &timeline, &mut tracks, Vec::new, Match::Outcome)?;
        if let Finding::Reverted(undoings) = &finding {
            landings.undone.add(&timeline.mainline, undoings, Some(self.tip));
        }
        Ok(!matches!(finding, Finding::Absent))
    }
}

/// The position of the landing that says that it reverts the one at `at`, unless it is reverted in turn.
fn reverted_in_so_many_words(mainline: &Mainline, at: usize) -> Option<usize> {
    let revert_of = |at: &usize| {
        let landing = &mainline.landings[*at];
        let identifies = |claim: &Claim| claim.identifies(landing.commit, &landing.subject);
        mainline.claims_from(at + 1).find(|(_, claims)| claims.iter().any(identifies)).map(|(later, _)| later)
    };
    let chain: Vec<usize> = std::iter::successors(revert_of(&at), revert_of).collect();
    chain.last().copied().filter(|_| chain.len() % 2 == 1)
}

/// Whether a landing after `tip` is a `git revert` of it or of an earlier commit.
pub fn is_reverted_across(mainline: &Mainline, tip: Fork) -> bool {
    let is_earlier = |commit: Oid| mainline.fork(commit).is_none_or(|fork| fork.start <= tip.start);
    mainline.claims_from(tip.start).any(|(_, claims)| {
        // A squash can list reverts among its own commits, but it does not begin a line with one.
        let is_a_revert = claims.iter().any(|claim| matches!(claim, Claim::Subject(_)));
        claims
            .iter()
            .any(|claim| claim.names(tip.commit) || (is_a_revert && claim.commit().is_some_and(is_earlier)))
    })
}
