//! Which of a branch's commits have landed on its base. docs/landed.md has the definition.
//!
//! ```text
//! base:    F - A - S - B        S squashes x and y, and B then edits a line of theirs
//! branch:  F - x - y - z
//! ```
//!
//! `history` reads A, S and B as *landings*, each with the files that it changed. `proof` tries the change
//! F..z, which has a file that no landing touched, and then F..y. `arrival` finds that each file of F..y
//! came with S. `undone` finds that B edits S but does not revert it. So x and y have landed, in S.
//!
//! Each of these imports only from those after it: `proof`, `undone`, `arrival`, `history`, `text`.
//! `detours` and `likely` only say where else to look.
//! Only equal blobs or a clean three-way merge prove a landing. The rules in `text` can only rule one out.

mod arrival;
mod detours;
mod history;
mod likely;
mod proof;
mod text;
mod undone;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::history::timeline::Timeline;

use self::history::bases::Bases;
use self::history::branch::{self, BranchCommits};
use self::history::mainline::{Fork, Mainline};
use self::history::objects::Objects;
use self::history::revert_messages::taken_back_among;
use self::history::rounds::Rounds;
use self::proof::prover::Prover;
use self::proof::search::Search;
use self::undone::merged_commits::MergedCommits;
pub use self::undone::report::{Landings, Undone};
use crate::cache::Cache;
use crate::error::{Code, Result};
use crate::git::{Git, Logged};
use crate::model::{Oid, RepoPath};

/// A branch that is further ahead is not searched.
const MOST_COMMITS: usize = 10_000;

/// A branch against its base.
#[derive(Clone, Copy)]
pub struct Divergence<'a> {
    pub head: Oid,
    pub base: Oid,
    /// Those that `head` contains and `base` does not, children first.
    pub commits: &'a [Logged],
}

impl Divergence<'_> {
    /// The base's commits that the branch is built on.
    fn fork_points(&self) -> Vec<Oid> {
        if self.commits.is_empty() { vec![self.head] } else { branch::built_on(self.commits) }
    }
}

/// One for a repository. Its worktrees share what has been read of each base.
pub struct LandingFinder {
    git: Git,
    cache: Arc<Cache>,
    rounds: Rounds,
    bases: Bases,
}

impl LandingFinder {
    pub fn new(git: Git, cache: Arc<Cache>) -> LandingFinder {
        LandingFinder { git, cache, rounds: Rounds::default(), bases: Bases::default() }
    }

    fn objects(&self) -> Objects<'_> {
        Objects::new(&self.git, &self.cache, &self.rounds)
    }

    fn merged_commits(&self, tip: Oid, base: Oid) -> MergedCommits<'_> {
        MergedCommits { objects: self.objects(), bases: &self.bases, base, tip }
    }

    /// The commits that `head` contains and `base` does not, children first.
    pub fn commits_ahead(&self, head: Oid, base: Oid) -> Result<Vec<Logged>> {
        match self.bases.known_fork(base, head) {
            Some(_) => Ok(Vec::new()),
            None => self.git.log(&[head], base),
        }
    }

    /// The branch's merge base, if all that it is built on lies on the base's own line, and how many
    /// commits the base has gained since.
    fn plain_fork(&self, branch: Divergence) -> Result<Option<(Oid, usize)>> {
        let fork_points = branch.fork_points();
        let mainline = self.bases.mainline(&self.git, branch.base, &fork_points)?;
        let on_the_line = |fork_point: &Oid| mainline.fork(*fork_point).filter(|fork| fork.first_parent);
        let forks: Option<Vec<Fork>> = fork_points.iter().map(on_the_line).collect();
        let latest = forks.and_then(|forks| forks.into_iter().max_by_key(|fork| fork.start));
        Ok(latest.map(|fork| (fork.commit, mainline.commits_from(fork.start).count())))
    }

    pub fn behind(&self, branch: Divergence) -> Result<i32> {
        match self.plain_fork(branch)? {
            Some((_, gained)) => Ok(gained as i32),
            None => Ok(self.git.ahead_behind(branch.head, branch.base)?.1),
        }
    }

    /// The paths that the branch changes since its fork, sorted. It reads no blob. Where there are
    /// several merge bases, a path counts if it differs from each of them.
    pub fn changed_paths(&self, branch: Divergence) -> Result<Vec<RepoPath>> {
        let objects = self.objects();
        if branch.commits.len() <= MOST_COMMITS
            && let Some(change) = BranchCommits::load(&objects, branch.commits)?.linear_change()
        {
            return Ok(change.files().map(|file| file.path.clone()).collect());
        }
        let forks = match self.plain_fork(branch)? {
            Some((fork, _)) => vec![fork],
            None => self.git.merge_bases(branch.head, branch.base)?,
        };
        let pairs: Vec<_> = forks.into_iter().map(|fork| (fork, branch.head)).collect();
        let mut counts: BTreeMap<RepoPath, usize> = BTreeMap::new();
        for change in objects.tree_changes(&pairs)?.into_iter().flatten() {
            *counts.entry(change.path).or_default() += 1;
        }
        counts.retain(|_, count| *count == pairs.len());
        Ok(counts.into_keys().collect())
    }

    /// What has landed and what was undone, of the commits ahead and of those that a merge brought.
    pub fn examine(&self, branch: Divergence) -> Result<Landings> {
        let mut landings = self.find(branch.commits, branch.base)?;
        landings.taken_back = taken_back_among(branch.commits);
        // The oldest fork point is where the branch's history leaves the base: what lies below may be its own
        // work, merged. The others are the base, merged into the branch.
        let Some(&fork_point) = branch.fork_points().first() else { return Ok(landings) };
        let mainline = self.bases.mainline(&self.git, branch.base, &[fork_point])?;
        if let Some(fork) = mainline.fork(fork_point).filter(|fork| !fork.first_parent) {
            self.merged_commits(fork_point, branch.base).check_merged(
                &mainline,
                fork.start,
                &mut landings,
            )?;
        }
        Ok(landings)
    }

    /// `commits` are those that a branch contains and `base` does not, children first.
    fn find(&self, commits: &[Logged], base: Oid) -> Result<Landings> {
        if commits.is_empty() {
            return Ok(Landings::default());
        }
        if commits.len() > MOST_COMMITS {
            return Err(Code::LimitReached.with(format!("it is over {MOST_COMMITS} commits ahead")));
        }
        let mut objects = self.objects();
        let (branch, fork_points) = (BranchCommits::load(&objects, commits)?, branch::built_on(commits));
        let timeline = self.bases.timeline(&objects, base, &fork_points)?;
        let mut found = self.search(&timeline, &branch, base)?;
        let oldest = fork_points.first().and_then(|oldest| timeline.fork(*oldest));
        let Some(oldest) = oldest.filter(|_| found.landed.len() < commits.len()) else { return Ok(found) };
        if timeline.mainline.landings[oldest.start..].iter().all(|landing| landing.members.len() < 2) {
            return Ok(found);
        }
        let newest = fork_points.iter().filter_map(|it| timeline.fork(*it)).max_by_key(|fork| fork.start);
        let whole = objects.tree_changes(&[(newest.unwrap_or(oldest).commit, commits[0].id)])?;
        let changes = Vec::from_iter(whole.iter().chain(&branch.own).map(Vec::as_slice));
        for via in detours::find(&mut objects, &timeline, oldest.start, &changes)? {
            let mainline = Mainline::load_through(&self.git, base, oldest.commit, via)?;
            let mut other = self.search(&Timeline::load(&objects, mainline.into(), 0)?, &branch, base)?;
            let watched = found.watched.union(&other.watched).cloned().collect();
            if (other.landed.len(), other.undone.by().len()) > (found.landed.len(), found.undone.by().len()) {
                std::mem::swap(&mut found, &mut other);
            }
            found.watched = watched;
        }
        Ok(found)
    }

    fn search(&self, timeline: &Timeline, branch: &BranchCommits, base: Oid) -> Result<Landings> {
        let search = Search::run(Prover::new(self.objects(), timeline, branch), base)?;
        let mut undone = Undone::default();
        undone.add(&timeline.mainline, &search.reverts(), None);
        let landed = branch.commits.iter().zip(search.landed).filter(|(_, landed)| *landed);
        Ok(Landings {
            landed: landed.map(|(commit, _)| commit.id).collect(),
            landed_in: search.landings.iter().rev().map(|at| timeline.landing(*at).commit).collect(),
            undone,
            watched: search.prover.watched,
            ..Landings::default()
        })
    }

    /// The pull requests that may have taken `head` further, by the numbers in the messages of `base`.
    pub fn likely_numbers(&self, head: Oid, base: Oid, changed: &[RepoPath]) -> Result<Vec<u64>> {
        let commits = self.commits_ahead(head, base)?;
        let fork_points = branch::built_on(&commits);
        let timeline = self.bases.timeline(&self.objects(), base, &fork_points)?;
        let start = fork_points.iter().filter_map(|it| Some(timeline.fork(*it)?.start)).min();
        Ok(start.map_or_else(Vec::new, |start| likely::numbers(&timeline, start, &commits, changed)))
    }

    /// What `base` has taken back of the change from `start` to `tip`, which are both among its commits.
    pub fn undone_between(&self, start: Oid, tip: Oid, base: Oid) -> Result<Undone> {
        let mut landings = Landings::default();
        match self.merged_commits(tip, base).check(start, tip, &mut landings) {
            Err(error) if error.code != Code::LimitReached => Err(error),
            _ => Ok(landings.undone),
        }
    }

    /// Whether `base` has gained a commit that is, or lists, one with the subject of `head`, and that changes all
    /// the paths which `head` does since its fork. That is no proof: it may be `head` as someone rewrote it.
    pub fn has_namesake(&self, head: Oid, base: Oid, changed: &[RepoPath]) -> Result<bool> {
        let commits = self.commits_ahead(head, base)?;
        let fork_points = branch::built_on(&commits);
        let timeline = self.bases.timeline(&self.objects(), base, &fork_points)?;
        let start = fork_points.iter().filter_map(|it| Some(timeline.fork(*it)?.start)).max();
        let (Some(start), Some(tip), Some(path)) = (start, commits.first(), changed.first()) else {
            return Ok(false);
        };
        Ok(timeline.touching(path, start).any(|(at, _)| {
            let landing = timeline.landing(at);
            let touches = |path| timeline.touching(path, at).next().is_some_and(|(first, _)| first == at);
            (landing.is_named_after(tip.subject()) || landing.listed.iter().any(|it| it == tip.subject()))
                && changed.iter().all(touches)
        }))
    }

    /// If what was found against `old_base` is true of `base` too, the commits that `base` has gained.
    pub fn commits_gained_without_effect(
        &self,
        found: &Landings,
        old_base: Oid,
        base: Oid,
    ) -> Result<Option<Vec<Oid>>> {
        let mainline = self.bases.mainline(&self.git, base, &[old_base])?;
        let Some(old) = mainline.fork(old_base).filter(|fork| fork.first_parent) else { return Ok(None) };
        if mainline.revert_targets_from(old.start).next().is_some() {
            return Ok(None);
        }
        if !found.watched.is_empty() {
            let timeline = self.bases.timeline(&self.objects(), base, &[old_base])?;
            let Some(old) = timeline.fork(old_base) else { return Ok(None) };
            if found.watched.iter().any(|path| timeline.touching(path, old.start).next().is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(mainline.commits_from(old.start).collect()))
    }
}
