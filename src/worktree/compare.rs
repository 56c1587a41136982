//! Compares two commits: ahead, behind and landed. The answer depends on the two hashes alone, so it
//! is cached, and carried forward when the base moves in a way that cannot change it.

use std::collections::HashSet;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::Repository;
use super::base::{Base, Unmeasurable};
use crate::cache::kinds;
use crate::context::Context;
use crate::error::{IoContext, Result, contain};
use crate::landed::{Divergence, Landings};
use crate::model::{Commit, Landed, Oid, OsText, Timestamp};
use crate::os::files;

const COMMITS_SHOWN: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub ahead: i32,
    pub behind: i32,
    /// All the commits that `ahead` counts, newest first.
    ids: Vec<Oid>,
    /// Subject and date of the first of them.
    shown: Vec<(String, Timestamp)>,
    changed: Option<Vec<OsText>>,
    verdict: Result<Landings, String>,
}

impl Comparison {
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
    pub fn changed(&self) -> Option<Vec<OsText>> {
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
    branch: Option<&OsText>,
    head: Oid,
    base: &Base,
) -> Result<Result<Comparison, Unmeasurable>> {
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

pub fn compare(
    context: &Context,
    repository: &Repository,
    head: Oid,
    base: Oid,
) -> Result<Result<Comparison, Unmeasurable>> {
    if head == base {
        return Ok(Ok(Comparison {
            ahead: 0,
            behind: 0,
            ids: Vec::new(),
            shown: Vec::new(),
            changed: Some(Vec::new()),
            verdict: Ok(Landings::default()),
        }));
    }
    // A shallow clone's history changes as it is deepened, so its answers are neither cached nor reused.
    if let Some(boundary) = shallow_boundary(repository)? {
        if repository.git.symmetric_difference(head, base)?.iter().any(|commit| boundary.contains(commit)) {
            let remedy = "run `git fetch --unshallow`, or in GitHub Actions check out with `fetch-depth: 0`";
            return Ok(Err(format!(
                "this shallow clone lacks the history between HEAD and the base; {remedy}"
            )));
        }
        return measure(repository, head, base);
    }
    let cache = &context.cache;
    if let Some(known) = cache.get(kinds::COMPARISON, &(head, base)) {
        return Ok(Ok(known));
    }
    let comparison = match contain(carry_forward(context, repository, head, base))? {
        Ok(Some(carried)) => Ok(carried),
        // The old base may have been pruned since, or be another repository's.
        Ok(None) | Err(_) => measure(repository, head, base)?,
    };
    if let Ok(whole @ Comparison { verdict: Ok(landings), changed: Some(_), .. }) = &comparison
        && !landings.provisional
    {
        cache.put(kinds::COMPARISON, &(head, base), whole);
        cache.put(kinds::LAST_BASE, &head, &base);
    }
    Ok(comparison)
}

fn shallow_boundary(repository: &Repository) -> Result<Option<HashSet<Oid>>> {
    let path = repository.shallow_file();
    let listed = files::optional(std::fs::read(&path)).cannot("read", &path)?;
    Ok(listed.map(|listed| listed.lines().filter_map(Oid::from_hex).collect()))
}

fn carry_forward(
    context: &Context,
    repository: &Repository,
    head: Oid,
    base: Oid,
) -> Result<Option<Comparison>> {
    let Some(old_base) = context.cache.get::<Oid>(kinds::LAST_BASE, &head) else { return Ok(None) };
    let Some(old) = context.cache.get::<Comparison>(kinds::COMPARISON, &(head, old_base)) else {
        return Ok(None);
    };
    let Ok(verdict) = &old.verdict else { return Ok(None) };
    let Some(gained) = repository.landings.commits_gained_without_effect(verdict, old_base, base)? else {
        return Ok(None);
    };
    let own: HashSet<&Oid> = old.ids.iter().collect();
    let took_ours = gained.iter().any(|commit| own.contains(commit));
    Ok((!took_ours).then(|| Comparison { behind: old.behind + gained.len() as i32, ..old }))
}

fn measure(repository: &Repository, head: Oid, base: Oid) -> Result<Result<Comparison, Unmeasurable>> {
    let finder = &repository.landings;
    let commits = finder.commits_ahead(head, base)?;
    let ids: HashSet<Oid> = commits.iter().map(|commit| commit.id).collect();
    if !commits.is_empty()
        && commits.iter().flat_map(|commit| &commit.parents).all(|parent| ids.contains(parent))
    {
        return Ok(Err("HEAD and the base have no history in common".into()));
    }
    let branch = Divergence { head, base, commits: &commits };
    let shown = commits.iter().take(COMMITS_SHOWN);
    Ok(Ok(Comparison {
        ahead: commits.len() as i32,
        behind: finder.behind(branch)?,
        ids: commits.iter().map(|commit| commit.id).collect(),
        shown: shown.map(|commit| (commit.subject().to_owned(), commit.committed_at)).collect(),
        changed: contain(finder.changed_paths(branch))?.ok(),
        verdict: contain(finder.examine(branch))?
            .map_err(|error| format!("cannot tell what has landed: {}", error.message)),
    }))
}
