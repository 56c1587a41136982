//! Chooses which changes to try to prove, and keeps count of the commits that they cover.

use std::collections::BTreeSet;

use super::arrival::Match;
use super::branch::{Branch, Net};
use super::proof::Prover;
use super::reverts::Finding;
use super::timeline::Fork;
use crate::error::Result;
use crate::git::FileChange;
use crate::model::Oid;

pub struct Search<'a> {
    pub prover: Prover<'a>,
    branch: &'a Branch<'a>,
    forks: Vec<Option<Fork>>,
    /// By the branch's commit.
    pub landed: Vec<bool>,
    pub landings: BTreeSet<usize>,
}

impl<'a> Search<'a> {
    pub fn run(prover: Prover<'a>, base: Oid) -> Result<Search<'a>> {
        let branch = prover.branch;
        let forks = branch.forks(&prover.facts, prover.timeline, base)?;
        let mut search =
            Search { prover, branch, landed: vec![false; forks.len()], forks, landings: BTreeSet::new() };
        search.squashes()?;
        let twins = search.twins()?;
        for commit in (0..branch.commits.len()).rev() {
            let Some(fork) = search.forks[commit] else { continue };
            if !search.landed[commit]
                && branch.sole_parent(commit).is_some_and(|parent| search.landed[parent])
            {
                search.later_squash(commit, fork)?;
            }
            if !search.landed[commit] && branch.is_merge(commit) {
                search.landed[commit] = search.only_catches_up(commit, fork)?;
            } else if !search.landed[commit] {
                search.pick(commit, fork, twins.contains(&branch.commits[commit].id))?;
            }
        }
        Ok(search)
    }

    fn record(&mut self, commits: &[usize], finding: Finding) {
        if let Finding::Landed(landings) = finding {
            commits.iter().for_each(|commit| self.landed[*commit] = true);
            self.landings.extend(landings);
        }
    }

    fn change_since(&self, fork: Fork, commit: usize) -> Result<Net> {
        let mut net = Net::default();
        net.add(&self.prover.facts.tree_changes(&[(fork.commit, self.branch.commits[commit].id)])?.concat());
        Ok(net)
    }

    /// All that a commit changed since its fork. `previous` is the last such answer, from which its
    /// parent's follows.
    fn net(&self, commit: usize, fork: Fork, previous: Option<(usize, Net)>) -> Result<Net> {
        match previous {
            Some((child, mut net)) if self.branch.sole_parent(child) == Some(commit) => {
                net.take_back(&self.branch.own[child]);
                Ok(net)
            }
            _ if self.branch.commits[commit..].iter().all(|commit| commit.parents.len() == 1) => {
                Ok(self.sum(&self.branch.ancestry(commit)))
            }
            _ => self.change_since(fork, commit),
        }
    }

    /// From the tip down: has all that this commit changed since the fork arrived?
    fn squashes(&mut self) -> Result<()> {
        let mut previous = None;
        for commit in 0..self.branch.commits.len() {
            let Some(fork) = self.forks[commit].filter(|_| !self.landed[commit]) else { continue };
            let net = self.net(commit, fork, previous.take())?;
            if self.prover.is_possible(net.files(), fork.start) {
                let commits = self.branch.ancestry(commit);
                let finding = self.prover.prove(net.files(), &commits, fork.start, Match::Outcome)?;
                if matches!(finding, Finding::Landed(_))
                    && !self.earlier_landing_was_reverted(&commits, fork)?
                {
                    self.record(&commits, finding);
                }
            }
            previous = Some((commit, net));
        }
        Ok(())
    }

    /// Merging the base in moves the fork past any of `commits` that had landed by then. They are then
    /// no part of the change since that fork, and proving it says nothing of a revert of theirs.
    fn earlier_landing_was_reverted(&mut self, commits: &[usize], moved: Fork) -> Result<bool> {
        let (timeline, mut previous) = (self.prover.timeline, None);
        for &commit in commits {
            let Some(fork) = self.forks[commit].filter(|fork| fork.start < moved.start) else { continue };
            let net = self.net(commit, fork, previous.take())?;
            let touched_by_then = |file: &FileChange| {
                timeline.touching(&file.path, fork.start).next().is_some_and(|(at, _)| at < moved.start)
            };
            if net.files().next().is_some()
                && net.files().all(touched_by_then)
                && self.prover.prove(
                    net.files(),
                    &self.branch.ancestry(commit),
                    fork.start,
                    Match::Outcome,
                )? == Finding::Reverted
            {
                return Ok(true);
            }
            previous = Some((commit, net));
        }
        Ok(false)
    }

    /// What a line of plain commits, newest first, adds up to.
    fn sum(&self, commits: &[usize]) -> Net {
        let mut net = Net::default();
        commits.iter().rev().for_each(|commit| net.add(&self.branch.own[*commit]));
        net
    }

    /// The upper branch of a stack lands after the lower one, whose lines the base may have edited in
    /// between. Then the two are never on the base together, and each is proved by itself.
    fn later_squash(&mut self, first: usize, fork: Fork) -> Result<()> {
        let run = self.branch.run_from(first);
        let mut net = self.sum(&run);
        for skipped in 0..run.len() {
            if self.prover.is_possible(net.files(), fork.start)
                && let found @ Finding::Landed(_) =
                    self.prover.prove(net.files(), &run[skipped..], fork.start, Match::Outcome)?
            {
                self.record(&run[skipped..], found);
                break;
            }
            net.take_back(&self.branch.own[run[skipped]]);
        }
        Ok(())
    }

    /// The commits that `git cherry` marks. It reads every commit up to the one it is given, so it is
    /// asked only as far as the last landing that changed the very files that one of ours did.
    fn twins(&self) -> Result<Vec<Oid>> {
        let timeline = self.prover.timeline;
        let last_twin = |commit: usize| {
            let (own, fork) = (&self.branch.own[commit], self.forks[commit]?);
            let same_files = |at: &usize| {
                timeline.landings[*at]
                    .changes
                    .iter()
                    .map(|file| &file.path)
                    .eq(own.iter().map(|file| &file.path))
            };
            timeline.touching(&own.first()?.path, fork.start).map(|(at, _)| at).filter(same_files).last()
        };
        let open =
            (0..self.landed.len()).filter(|commit| !self.landed[*commit] && !self.was_tried_alone(*commit));
        match open.filter_map(last_twin).max() {
            Some(at) => self.prover.facts.git.cherry(timeline.landings[at].commit, self.branch.commits[0].id),
            None => Ok(Vec::new()),
        }
    }

    /// Whether its own change has been, or will be, looked for as a squash.
    fn was_tried_alone(&self, commit: usize) -> bool {
        self.branch.parents(commit).all(|parent| self.landed[parent])
    }

    /// A pick must repeat the commit's patch. `git cherry` vouches for that where the context is the
    /// same; elsewhere the lines do. Either way a merge has the last word, on white space too.
    fn pick(&mut self, commit: usize, fork: Fork, has_twin: bool) -> Result<()> {
        let own = &self.branch.own[commit];
        if !self.was_tried_alone(commit) && self.prover.is_possible(own.iter(), fork.start) {
            let wanted = if has_twin { Match::Outcome } else { Match::Patch };
            let finding = self.prover.prove(own.iter(), &[commit], fork.start, wanted)?;
            self.record(&[commit], finding);
        }
        Ok(())
    }

    /// Pulling the base after a squash makes a merge that joins landed work to the base and has the
    /// base's own tree. There is nothing in it left to land.
    fn only_catches_up(&self, merge: usize, fork: Fork) -> Result<bool> {
        let joins_landed_work = self.branch.parents(merge).next().is_some() && self.was_tried_alone(merge);
        Ok(joins_landed_work && self.change_since(fork, merge)?.files().next().is_none())
    }
}
