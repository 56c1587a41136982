//! Chooses which changes to try to prove, and keeps count of the commits that they cover.
//!
//! For a branch `F - x - y - z` it tries F..z, F..y and F..x, each as a squash. If only F..x has landed,
//! it tries x..z and x..y, as the later squash of a stack's upper branch. Each commit that is left is
//! then tried alone, as a cherry-pick.

use std::collections::{BTreeSet, HashSet};

use super::prover::{Commits, Prover};
use crate::error::Result;
use crate::git::FileChange;
use crate::landed::arrival::Match;
use crate::landed::history::branch::{BranchCommits, NetChange};
use crate::landed::history::mainline::Fork;
use crate::landed::undone::reverts::{ChangeFate, Revert};
use crate::model::Oid;

pub struct Search<'a> {
    pub prover: Prover<'a>,
    branch: &'a BranchCommits<'a>,
    forks: Vec<Option<Fork>>,
    /// By the branch's commit.
    pub landed: Vec<bool>,
    pub landings: BTreeSet<usize>,
    /// Changes that landed and were taken back, with the commits that make them.
    reverted: Vec<(Commits, Vec<Revert>)>,
}

impl<'a> Search<'a> {
    pub fn run(prover: Prover<'a>, base: Oid) -> Result<Search<'a>> {
        let branch = prover.branch;
        let forks = branch.forks(&prover.objects, prover.timeline, base)?;
        let landed = vec![false; forks.len()];
        let mut search =
            Search { prover, branch, landed, forks, landings: BTreeSet::new(), reverted: Vec::new() };
        search.squashes()?;
        let same_patch = search.with_same_patch_on_base()?;
        for commit in (0..branch.commits.len()).rev() {
            search.prover.objects.check_deadline()?;
            let Some(fork) = search.forks[commit] else { continue };
            if !search.landed[commit]
                && branch.sole_parent(commit).is_some_and(|parent| search.landed[parent])
            {
                search.later_squash(commit, fork)?;
            }
            if !search.landed[commit] && branch.is_merge(commit) {
                search.landed[commit] = search.only_catches_up(commit, fork)?;
            } else if !search.landed[commit] {
                search.pick(commit, fork, same_patch.contains(&branch.commits[commit].id))?;
            }
        }
        Ok(search)
    }

    /// What took back work that has not landed again since.
    pub fn reverts(&self) -> Vec<Revert> {
        let mut reverts = BTreeSet::new();
        for (commits, found) in &self.reverted {
            let is_news = found.iter().any(|revert| !reverts.contains(revert));
            if is_news && commits.list(self.branch).iter().any(|commit| !self.landed[*commit]) {
                reverts.extend(found);
            }
        }
        reverts.into_iter().collect()
    }

    fn record(&mut self, commits: Commits, fate: ChangeFate) {
        match fate {
            ChangeFate::Landed(landings) => {
                commits.list(self.branch).into_iter().for_each(|commit| self.landed[commit] = true);
                self.landings.extend(landings);
            }
            ChangeFate::Reverted { reverts, .. } => self.reverted.push((commits, reverts)),
            ChangeFate::Absent => {}
        }
    }

    fn change_since(&self, fork: Fork, commit: usize) -> Result<NetChange> {
        let mut net = NetChange::default();
        net.add(
            &self.prover.objects.tree_changes(&[(fork.commit, self.branch.commits[commit].id)])?.concat(),
        );
        Ok(net)
    }

    /// All that a commit changed since its fork. `previous` is the last such answer, from which its
    /// parent's follows.
    fn net(&self, commit: usize, fork: Fork, previous: Option<(usize, NetChange)>) -> Result<NetChange> {
        match previous {
            Some((child, mut net)) if self.branch.sole_parent(child) == Some(commit) => {
                net.take_back(&self.branch.own[child]);
                Ok(net)
            }
            _ if self.branch.commits[commit..].iter().all(|commit| commit.parents.len() == 1) => {
                Ok(self.branch.sum(self.branch.ancestry(commit).into_iter()))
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
            if self.prover.is_possible(&net, fork.start) {
                let mut fate = self.prover.prove(&net, &Commits::UpTo(commit), fork.start, Match::Outcome)?;
                if matches!(fate, ChangeFate::Landed(_))
                    && let Some(reverts) = self.earlier_landing_reverted(commit, fork)?
                {
                    fate = ChangeFate::Reverted { reverts, is_whole: false };
                }
                self.record(Commits::UpTo(commit), fate);
            }
            previous = Some((commit, net));
        }
        Ok(())
    }

    /// Merging the base in moves the fork past any commits up to `last` that had landed by then. They
    /// are then no part of the change since that fork, and proving it says nothing of a revert of theirs.
    fn earlier_landing_reverted(&mut self, last: usize, moved: Fork) -> Result<Option<Vec<Revert>>> {
        let (timeline, mut previous) = (self.prover.timeline, None);
        for commit in self.branch.ancestry(last) {
            let Some(fork) = self.forks[commit].filter(|fork| fork.start < moved.start) else { continue };
            let net = self.net(commit, fork, previous.take())?;
            let touched_by_then = |file: &FileChange| {
                timeline.touching(&file.path, fork.start).next().is_some_and(|(at, _)| at < moved.start)
            };
            if net.files().next().is_some()
                && net.files().all(touched_by_then)
                && let ChangeFate::Reverted { reverts, .. } =
                    self.prover.prove(&net, &Commits::UpTo(commit), fork.start, Match::Outcome)?
            {
                return Ok(Some(reverts));
            }
            previous = Some((commit, net));
        }
        Ok(None)
    }

    /// The upper branch of a stack lands after the lower one, whose lines the base may have edited in
    /// between. Then the two are never on the base together, and each is proved by itself.
    fn later_squash(&mut self, first: usize, fork: Fork) -> Result<()> {
        let run = self.branch.run_from(first);
        let mut net = self.branch.sum(run.iter().copied());
        for last in run {
            if self.prover.is_possible(&net, fork.start) {
                let commits = Commits::Run { first, last };
                let fate = self.prover.prove(&net, &commits, fork.start, Match::Outcome)?;
                if !self.is_overwritten_from_below(&net, &fate)? {
                    self.record(commits, fate);
                }
            }
            if self.landed[first] {
                break;
            }
            net.take_back(&self.branch.own[last]);
        }
        Ok(())
    }

    /// Whether a commit below the run landed after it, and so brought back what the run had replaced.
    fn is_overwritten_from_below(&mut self, run: &NetChange, fate: &ChangeFate) -> Result<bool> {
        let ChangeFate::Landed(own) = fate else { return Ok(false) };
        let start = own.last().map_or(0, |last| last + 1);
        for file in run.files() {
            let later = self.prover.timeline.touching(&file.path, start);
            for (_, step) in later.filter(|(at, _)| self.landings.contains(at)) {
                if !self.prover.objects.contains(step.new, file.old, file.new)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The commits that `git cherry` marks. It reads every commit up to the one it is given, so it is
    /// asked only as far as the last landing that changed the very files that one of ours did.
    fn with_same_patch_on_base(&self) -> Result<HashSet<Oid>> {
        let timeline = self.prover.timeline;
        let last_alike = |commit: usize| {
            let (own, fork) = (&self.branch.own[commit], self.forks[commit]?);
            let same_files = |at: &usize| {
                timeline.changes(*at).iter().map(|file| &file.path).eq(own.iter().map(|file| &file.path))
            };
            timeline.touching(&own.first()?.path, fork.start).map(|(at, _)| at).rfind(same_files)
        };
        let open =
            (0..self.landed.len()).filter(|commit| !self.landed[*commit] && !self.was_tried_alone(*commit));
        let Some(at) = open.filter_map(last_alike).max() else { return Ok(HashSet::new()) };
        let marked =
            self.prover.objects.git.cherry(timeline.landing(at).commit, self.branch.commits[0].id)?;
        Ok(marked.into_iter().collect())
    }

    /// Whether its own change has been, or will be, looked for as a squash.
    fn was_tried_alone(&self, commit: usize) -> bool {
        self.branch.parents(commit).all(|parent| self.landed[parent])
    }

    /// A pick must repeat the commit's patch. `git cherry` vouches for that where the context is the
    /// same; elsewhere the lines do. Either way a merge has the last word, on white space too.
    fn pick(&mut self, commit: usize, fork: Fork, same_patch: bool) -> Result<()> {
        let own = self.branch.sum([commit].into_iter());
        if !self.was_tried_alone(commit) && self.prover.is_possible(&own, fork.start) {
            let wanted = if same_patch { Match::Outcome } else { Match::Patch };
            let commits = Commits::Run { first: commit, last: commit };
            let fate = self.prover.prove(&own, &commits, fork.start, wanted)?;
            self.record(commits, fate);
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
