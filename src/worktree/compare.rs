//! Compares two commits: ahead, behind and landed. The answer depends on the two hashes alone, so it
//! is cached, and carried forward when the base moves in a way that cannot change it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use super::comparison::{Compared, Comparison};
use super::fork::{Base, TipAndBase};
use super::{BranchLog, Repository};
use crate::cache::{Cache, kinds};
use crate::context::Context;
use crate::error::{Code, Result, contain};
use crate::git::Logged;
use crate::landed::{Divergence, Landings};
use crate::model::{Oid, RefName};
use crate::os::parallel::{self, lock};

/// So many branches are examined at once. Most wait for a git that they share, so the more, the fewer gits.
const AT_ONCE: usize = 32;
const COMMITS_SHOWN: usize = 50;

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
    let (Ok(Comparison { ahead, verdict: Ok(landings), .. }), Some(branch)) = (&mut compared, branch) else {
        return Ok(compared);
    };
    if base.branch.as_ref() == Some(branch) {
        landings.undone.disown(|_| true);
        return Ok(compared);
    }
    // Without a reflog, the answer from the hashes stands.
    let log = contain(repository.branch_log(branch))?.unwrap_or_default();
    let cut_from = log.cut_from(branch);
    landings.undone.disown(|tip| Some(tip) == cut_from);
    contain(add_earlier_merges(context, repository, &log, base.commit, landings))?.ok();
    if *ahead == 0 {
        contain(add_own_runs(context, repository, &log, head, base.commit, landings))?.ok();
    }
    Ok(compared)
}

/// For a branch that the base fast-forwarded to, or that has pulled the base since its work landed.
fn add_own_runs(
    context: &Context,
    repository: &Repository,
    log: &BranchLog,
    head: Oid,
    base: Oid,
    landings: &mut Landings,
) -> Result<()> {
    let (runs, own) = (log.last_work(head), Vec::from_iter(log.own_commits()));
    let Some(&last) = own.last().filter(|_| !runs.is_empty()) else { return Ok(()) };
    if let Ok(Comparison { ahead: 0, verdict: Ok(merged), .. }) = compare(context, repository, last, base)?
        && merged.came_by_merge
    {
        if last != head {
            landings.undone.extend(&merged.undone, &own);
        }
        return Ok(());
    }
    for (start, tip) in runs.into_iter().filter(|(_, tip)| *tip != base) {
        let find = || repository.landings.undone_between(start, tip, base);
        landings.undone.extend(&repository.cached(kinds::UNDONE_BETWEEN, &(start, tip, base), find)?, &own);
    }
    Ok(())
}

/// A branch that is merged again brings only its new commits. What a revert took of the earlier ones stays away,
/// which is no loss if the branch itself brought that revert.
fn add_earlier_merges(
    context: &Context,
    repository: &Repository,
    log: &BranchLog,
    base: Oid,
    landings: &mut Landings,
) -> Result<()> {
    let (mut below, mut own) = (landings.merged_above, landings.landed_in.clone());
    if landings.undone.has_merged_commits() {
        let undone = std::mem::take(&mut landings.undone);
        landings.undone.extend(&undone, &own);
    }
    while let Some((commit, merge)) = below
        && log.own_commits().any(|made| made == commit)
        && let Ok(Comparison { verdict: Ok(earlier), .. }) = compare(context, repository, commit, base)?
    {
        own.push(merge);
        landings.undone.extend(&earlier.undone, &own);
        below = earlier.merged_above;
    }
    Ok(())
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
