//! Compares two commits: ahead, behind and landed. The answer depends on the two hashes alone, so it
//! is cached, and carried forward when the base moves in a way that cannot change it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Repository;
use super::ancestry::TipAndBase;
use super::base::{Base, Unmeasurable};
use crate::cache::{Cache, kinds};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::git::Logged;
use crate::landed::{Divergence, Landings};
use crate::model::{Commit, Landed, Oid, RefName, RepoPath, Timestamp};
use crate::os::parallel::{self, lock};

/// So many branches are examined at once. Most wait for a git that they share, so the more, the fewer gits.
const AT_ONCE: usize = 32;
const COMMITS_SHOWN: usize = 50;

pub type Compared = Result<Comparison, Unmeasurable>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub ahead: i32,
    pub behind: i32,
    /// All the commits that `ahead` counts, newest first.
    ids: Vec<Oid>,
    /// Subject and date of the first of them.
    shown: Vec<(String, Timestamp)>,
    changed: Option<Vec<RepoPath>>,
    verdict: Result<Landings, String>,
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

/// As `compare`, for a tip that is a local branch's. Its reflog tells which of the commits that the base
/// contains are its own work: hashes cannot tell a fast-forward from a branch that was only just cut.
pub fn compare_branch(
    context: &Context,
    repository: &Repository,
    branch: Option<&RefName>,
    head: Oid,
    base: &Base,
) -> Result<Compared> {
    let mut compared = compare(context, repository, head, base.commit)?;
    if let (Ok(Comparison { verdict: Ok(landings), .. }), Some(branch)) = (&mut compared, branch) {
        if base.branch.as_ref() == Some(branch) {
            landings.undone.disown(|_| true);
        } else {
            // Without a reflog, the answer from the hashes stands.
            contain(repository.landings.consult_reflog(landings, branch, head, base.commit))?.ok();
        }
    }
    Ok(compared)
}

pub fn compare(context: &Context, repository: &Repository, head: Oid, base: Oid) -> Result<Compared> {
    if head == base {
        return Ok(Ok(Comparison::level()));
    }
    repository.prepare_comparisons(context, &[(head, base)])?;
    lock(&repository.comparisons)[&(head, base)].clone()
}

impl Repository {
    /// Works out together what `compare` would work out one by one, with far fewer gits.
    pub fn prepare_comparisons(&self, context: &Context, pairs: &[TipAndBase]) -> Result<()> {
        let mut heads_by_base: BTreeMap<Oid, BTreeSet<Oid>> = BTreeMap::new();
        for pair @ (head, base) in pairs {
            if head != base && !lock(&self.comparisons).contains_key(pair) {
                heads_by_base.entry(*base).or_default().insert(*head);
            }
        }
        for (base, heads) in heads_by_base {
            let comparer = Comparer {
                cache: &context.cache,
                repository: self,
                boundary: self.shallow_boundary()?,
                base,
            };
            let compared = comparer.compare_all(Vec::from_iter(heads));
            lock(&self.comparisons).extend(compared.into_iter().map(|(head, it)| ((head, base), it)));
        }
        Ok(())
    }
}

/// Compares heads with one base.
struct Comparer<'a> {
    cache: &'a Cache,
    repository: &'a Repository,
    boundary: Option<BTreeSet<Oid>>,
    base: Oid,
}

impl Comparer<'_> {
    fn compare_all(&self, heads: Vec<Oid>) -> Vec<(Oid, Result<Compared>)> {
        let keys: Vec<_> = heads.iter().map(|head| (&self.boundary, head, self.base)).collect();
        let cached = self.cache.get_all(kinds::COMPARISON, &keys);
        let (mut known, uncached) = split(heads, cached);
        // The old base may have been pruned since, or be another repository's.
        let carried = parallel::map(&uncached, |head| self.carry_forward(*head).ok().flatten());
        let (carried, unknown) = split(uncached, carried);
        known.extend(carried);

        // If this fails, each head's own git says whose fault it was.
        let log = (unknown.len() > 1).then(|| self.repository.git.log(&unknown, self.base).ok()).flatten();
        let log = log.as_ref().map(|log| log.iter().map(|commit| (commit.id, commit)).collect());
        let measured = parallel::map_on(AT_ONCE, &unknown, |head| {
            self.measure(*head, log.as_ref().and_then(|log| line_below(*head, log)))
        });
        known
            .into_iter()
            .map(|(head, compared)| (head, Ok(compared)))
            .chain(unknown.into_iter().zip(measured))
            .collect()
    }

    fn remember(&self, head: Oid, compared: Compared) -> Compared {
        let cache = self.cache;
        cache.put(kinds::COMPARISON, &(&self.boundary, head, self.base), &compared);
        cache.put(kinds::LAST_BASE, &head, &self.base);
        compared
    }

    /// Not in a shallow clone, where the commits that the base has gained may lack their history.
    fn carry_forward(&self, head: Oid) -> Result<Option<Compared>> {
        let (cache, landings) = (self.cache, &self.repository.landings);
        let old_base = cache.get::<Oid>(kinds::LAST_BASE, &head).filter(|_| self.boundary.is_none());
        let Some(old_base) = old_base else { return Ok(None) };
        let old = cache.get::<Compared>(kinds::COMPARISON, &(&self.boundary, head, old_base));
        let Some(Ok(old)) = old else { return Ok(None) };
        let Ok(verdict) = &old.verdict else { return Ok(None) };
        let Some(gained) = landings.commits_gained_without_effect(verdict, old_base, self.base)? else {
            return Ok(None);
        };
        let own: HashSet<&Oid> = old.ids.iter().collect();
        if gained.iter().any(|commit| own.contains(commit)) {
            return Ok(None);
        }
        Ok(Some(self.remember(head, Ok(Comparison { behind: old.behind + gained.len() as i32, ..old }))))
    }

    /// Caches all but a failure that may pass, such as a blob that is yet to be fetched, or a full disk.
    fn measure(&self, head: Oid, commits: Option<Vec<Logged>>) -> Result<Compared> {
        let (Repository { git, landings: finder, .. }, base) = (self.repository, self.base);
        if let Some(boundary) = &self.boundary
            && git.symmetric_difference(head, base)?.iter().any(|commit| boundary.contains(commit))
        {
            let remedy = "run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`";
            let reason = format!("this shallow clone lacks the history between HEAD and the base; {remedy}");
            return Ok(self.remember(head, Err(reason)));
        }
        let commits = commits.map_or_else(|| finder.commits_ahead(head, base), Ok)?;
        let ids: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
        if !commits.is_empty()
            && commits.iter().flat_map(|commit| &commit.parents).all(|parent| ids.contains(parent))
        {
            return Ok(self.remember(head, Err("HEAD and the base have no history in common".into())));
        }
        let branch = Divergence { head, base, commits: &commits };
        let behind = finder.behind(branch)?;
        let (changed, verdict) =
            (contain(finder.changed_paths(branch))?.ok(), contain(finder.examine(branch))?);
        let is_final = changed.is_some()
            && verdict
                .as_ref()
                .map_or_else(|error| error.code == Code::LimitReached, |found| !found.provisional);
        let shown = commits.iter().take(COMMITS_SHOWN);
        let compared = Ok(Comparison {
            ahead: commits.len() as i32,
            behind,
            ids: commits.iter().map(|commit| commit.id).collect(),
            shown: shown.map(|commit| (commit.subject().to_owned(), commit.committed_at)).collect(),
            changed,
            verdict: verdict.map_err(|error| format!("cannot tell what has landed: {}", error.message)),
            landed_as: None,
        });
        Ok(if is_final { self.remember(head, compared) } else { compared })
    }
}

/// The heads that have an answer, with it, and the others.
fn split(heads: Vec<Oid>, answers: Vec<Option<Compared>>) -> (Vec<(Oid, Compared)>, Vec<Oid>) {
    let (mut answered, mut others) = (Vec::new(), Vec::new());
    for (head, answer) in heads.into_iter().zip(answers) {
        match answer {
            Some(answer) => answered.push((head, answer)),
            None => others.push(head),
        }
    }
    (answered, others)
}

/// The commits of `log` that `head` contains, children first. `None` unless they form one line, since the
/// order of parallel ones depends on the other heads in the log.
fn line_below(head: Oid, log: &HashMap<Oid, &Logged>) -> Option<Vec<Logged>> {
    let (mut line, mut next) = (Vec::new(), log.get(&head));
    while let Some(&commit) = next {
        let mut parents = commit.parents.iter().filter_map(|parent| log.get(parent));
        next = parents.next();
        if parents.next().is_some() {
            return None;
        }
        line.push(commit.clone());
    }
    Some(line)
}
