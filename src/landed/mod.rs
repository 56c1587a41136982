//! Which of a branch's commits have landed on its base. docs/landed.md has the definition.
//!
//! The base is a `mainline` of landings, and a `timeline` of what they did to each file. `search` picks
//! the changes to look for, and `proof` proves one, file by file: its `arrival`, that no `reverts`
//! followed, and that the base has kept nothing `withdrawn`. Hashed `lines` rule candidates out,
//! `passages` count against a landing, and only a clean three-way merge rules one in.

mod arrival;
mod bases;
mod branch;
mod claims;
mod contents;
mod facts;
mod held;
mod inverse;
mod lines;
mod mainline;
mod passages;
mod proof;
mod reflog;
mod restored;
mod reverts;
mod search;
mod sightings;
mod timeline;
mod undone;
mod withdrawn;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::bases::Bases;
use self::branch::Branch;
use self::facts::Facts;
use self::held::Held;
use self::mainline::Fork;
use self::proof::Prover;
use self::search::Search;
use self::undone::Undone;
use crate::error::{Code, Result};
use crate::git::{Git, Logged};
use crate::model::{Oid, OsText};
use crate::store::Cache;

/// A branch that is further ahead is not searched.
const MOST_COMMITS: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Landings {
    pub landed: BTreeSet<Oid>,
    /// Newest first.
    pub landed_in: Vec<Oid>,
    pub undone: Undone,
    /// Whether it rests on messages alone for want of files, and so must not be kept.
    pub provisional: bool,
    /// Whether the branch is on the base's own line, and a later revert reaches back that far.
    reverted_across: bool,
    watched: BTreeSet<OsText>,
}

/// A branch against its base.
#[derive(Clone, Copy)]
pub struct Divergence<'a> {
    pub head: Oid,
    pub base: Oid,
    /// Those that `head` holds and `base` does not, children first.
    pub commits: &'a [Logged],
}

impl Divergence<'_> {
    /// The base's commits that the branch is built on.
    fn floors(&self) -> Vec<Oid> {
        if self.commits.is_empty() { vec![self.head] } else { branch::built_on(self.commits) }
    }
}

/// One for a repository. Its worktrees share what has been read of each base.
pub struct LandingFinder {
    git: Git,
    cache: Arc<Cache>,
    bases: Bases,
}

impl LandingFinder {
    pub fn new(git: Git, cache: Arc<Cache>) -> LandingFinder {
        LandingFinder { git, cache, bases: Bases::default() }
    }

    fn facts(&self) -> Facts<'_> {
        Facts::new(&self.git, &self.cache)
    }

    fn held(&self, tip: Oid, base: Oid) -> Held<'_> {
        Held { facts: self.facts(), bases: &self.bases, base, tip }
    }

    /// The commits that `head` holds and `base` does not, children first.
    pub fn commits_ahead(&self, head: Oid, base: Oid) -> Result<Vec<Logged>> {
        match self.bases.known_fork(base, head) {
            Some(_) => Ok(Vec::new()),
            None => self.git.log(head, base),
        }
    }

    /// The branch's merge base, if all that it is built on lies on the base's own line, and how many
    /// commits the base has gained since.
    fn plain_fork(&self, branch: Divergence) -> Result<Option<(Oid, usize)>> {
        let floors = branch.floors();
        let mainline = self.bases.mainline(&self.git, branch.base, &floors)?;
        let on_the_line = |floor: &Oid| mainline.fork(*floor).filter(|fork| fork.first_parent);
        let forks: Option<Vec<Fork>> = floors.iter().map(on_the_line).collect();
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
    pub fn changed_paths(&self, branch: Divergence) -> Result<Vec<OsText>> {
        let facts = self.facts();
        if branch.commits.len() <= MOST_COMMITS
            && let Some(change) = Branch::load(&facts, branch.commits)?.linear_change()
        {
            return Ok(change.files().map(|file| file.path.clone()).collect());
        }
        let forks = match self.plain_fork(branch)? {
            Some((fork, _)) => vec![fork],
            None => self.git.merge_bases(branch.head, branch.base)?,
        };
        let pairs: Vec<_> = forks.into_iter().map(|fork| (fork, branch.head)).collect();
        let mut counts: BTreeMap<OsText, usize> = BTreeMap::new();
        for change in facts.tree_changes(&pairs)?.into_iter().flatten() {
            *counts.entry(change.path).or_default() += 1;
        }
        counts.retain(|_, count| *count == pairs.len());
        Ok(counts.into_keys().collect())
    }

    /// What has landed and what was undone, of the commits ahead and of those that a merge brought.
    pub fn examine(&self, branch: Divergence) -> Result<Landings> {
        let mut landings = self.find(branch.commits, branch.base)?;
        // The oldest floor is where the branch's history leaves the base: what lies below may be its own
        // work, merged. The others are the base, merged into the branch.
        let Some(&floor) = branch.floors().first() else { return Ok(landings) };
        let mainline = self.bases.mainline(&self.git, branch.base, &[floor])?;
        match mainline.fork(floor) {
            Some(fork) if !fork.first_parent => {
                self.held(floor, branch.base).check_merged(&mainline, fork.start, &mut landings)?
            }
            Some(fork) if branch.commits.is_empty() => {
                landings.reverted_across = held::is_reverted_across(&mainline, fork)
            }
            _ => {}
        }
        Ok(landings)
    }

    /// `commits` are those that a branch holds and `base` does not, children first.
    pub fn find(&self, commits: &[Logged], base: Oid) -> Result<Landings> {
        if commits.is_empty() {
            return Ok(Landings::default());
        }
        if commits.len() > MOST_COMMITS {
            return Err(Code::ResourceExhausted.with(format!("it is over {MOST_COMMITS} commits ahead")));
        }
        let facts = self.facts();
        let branch = Branch::load(&facts, commits)?;
        let timeline = self.bases.timeline(&facts, base, &branch::built_on(commits))?;
        let search = Search::run(Prover::new(facts, &timeline, &branch), base)?;
        let mut undone = Undone::default();
        undone.add(&timeline.mainline, &search.undoings(), None);
        let landed = commits.iter().zip(search.landed).filter(|(_, landed)| *landed);
        Ok(Landings {
            landed: landed.map(|(commit, _)| commit.id).collect(),
            landed_in: search.landings.iter().rev().map(|at| timeline.landing(*at).commit).collect(),
            undone,
            watched: search.prover.watched,
            ..Landings::default()
        })
    }

    /// Corrects what was found for a commit by what the reflog of the branch `name` says: commits that
    /// it was cut from are not its work, and those that it made and the base fast-forwarded to are.
    pub fn consult_reflog(&self, landings: &mut Landings, name: &OsText, head: Oid, base: Oid) -> Result<()> {
        if !landings.reverted_across && !landings.undone.has_held_commits() {
            return Ok(());
        }
        let moves = self.git.branch_moves(name)?;
        let cut_from = reflog::cut_from(&moves, name);
        landings.undone.disown(|tip| Some(tip) == cut_from);
        if landings.reverted_across
            && moves.first().is_some_and(|latest| latest.to == head)
            && let Some(start) = reflog::built_on(&moves)
        {
            self.held(head, base).check(start, head, landings)?;
        }
        Ok(())
    }

    /// If what was found against `old_base` holds for `base` too, the commits that `base` has gained.
    pub fn commits_gained_without_effect(
        &self,
        found: &Landings,
        old_base: Oid,
        base: Oid,
    ) -> Result<Option<Vec<Oid>>> {
        let mainline = self.bases.mainline(&self.git, base, &[old_base])?;
        let Some(old) = mainline.fork(old_base).filter(|fork| fork.first_parent) else { return Ok(None) };
        if mainline.claims_from(old.start).next().is_some() {
            return Ok(None);
        }
        if !found.watched.is_empty() {
            let timeline = self.bases.timeline(&self.facts(), base, &[old_base])?;
            let Some(old) = timeline.fork(old_base) else { return Ok(None) };
            if found.watched.iter().any(|path| timeline.touching(path, old.start).next().is_some()) {
                return Ok(None);
            }
        }
        Ok(Some(mainline.commits_from(old.start).collect()))
    }
}
