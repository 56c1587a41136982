//! Gathers what history says of one commit, be it a branch's tip or a worktree's HEAD.

use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Settings;
use crate::model::text::shell_word;
use crate::model::{Landed, Oid, RefName};
use crate::verdict::{LandingProgress, MatchedPullRequest, Work};
use crate::worktree::Repository;
use crate::worktree::base::{self, Base, BaseOptions};
use crate::worktree::compare::Comparison;
use crate::worktree::detail::{self, Position};
use crate::worktree::pull_requests::{BranchNames, LocalWork};

/// The branch of the usual base is long-lived even when a caller or an agent names another `base`.
pub fn is_long_lived(
    context: &Context,
    repository: &Repository,
    settings: &Settings,
    branch: &RefName,
    base: Option<&Base>,
) -> Result<bool> {
    let usual = base::resolve(context, repository, Some(settings), BaseOptions::default())?.ok();
    Ok(usual.iter().chain(base).any(|base| base.branch.as_ref() == Some(branch))
        || base::is_long_lived(context, settings, branch)?)
}

/// All but `stacked`, which holds only a branch: its worktree can go.
pub fn gather(
    context: &Context,
    repository: &Repository,
    branch: Option<&RefName>,
    tip: Option<Oid>,
    position: &Position,
    long_lived: bool,
) -> Result<Work> {
    let stashes =
        branch.filter(|_| !long_lived).map_or(Ok(Vec::new()), |branch| repository.stashes_on(branch));
    let mut work = Work {
        long_lived: branch.filter(|_| long_lived).cloned(),
        on_base: progress(repository, position),
        on_local: None,
        stashes: contain(stashes)?.map_err(|error| error.message),
        stacked: Ok(Vec::new()),
        pull_request: match (tip, position) {
            (Some(tip), Ok((base, comparison))) => {
                pull_request(context, repository, branch, tip, base, comparison)?
            }
            _ => None,
        },
        forge_error: repository.forge_error.get().cloned(),
    };
    if let (Some(tip), Ok((base, _)), false) = (tip, position, long_lived)
        && !work.on_base.as_ref().is_ok_and(LandingProgress::is_complete)
    {
        let undone = work.on_base.as_ref().is_ok_and(|progress| !progress.undone_by.is_empty());
        work.on_local = contain(on_local(context, repository, branch, tip, base, undone))?.ok().flatten();
    }
    Ok(work)
}

/// As of the last fetch.
pub fn pull_request(
    context: &Context,
    repository: &Repository,
    branch: Option<&RefName>,
    tip: Oid,
    base: &Base,
    comparison: &Comparison,
) -> Result<Option<MatchedPullRequest>> {
    let known = repository.pull_requests();
    if known.records.is_empty() || !context.config.asks_forge() {
        return Ok(None);
    }
    let names = &BranchNames::of(repository.settings()?, branch, base.branch.as_ref());
    let stood_at = &|commit| {
        let log = branch.and_then(|branch| repository.branch_log(branch).ok());
        log.is_some_and(|log| log.moves().iter().any(|entry| entry.to == commit))
    };
    let found =
        known.of(&LocalWork { names, tip, commits: comparison.ids(), stood_at }, &*repository.refs()?);
    Ok(found.map(|(record, relation)| MatchedPullRequest {
        shown: record.shown(),
        relation,
        was_open_though_landed: known.open_though_landed.contains(&(record.url.clone(), tip)),
    }))
}

/// Work that was merged by hand has landed before it is pushed.
fn on_local(
    context: &Context,
    repository: &Repository,
    branch: Option<&RefName>,
    tip: Oid,
    base: &Base,
    undone: bool,
) -> Result<Option<LandingProgress>> {
    let refs = repository.refs()?;
    let Some(commit) = base.branch.as_ref().and_then(|branch| refs.branch(branch)) else { return Ok(None) };
    let shared = repository.merge_bases(commit, base.commit)?;
    // A local branch that has not seen the base undo the work would still seem to hold it.
    if shared.contains(&commit) || (undone && !shared.contains(&base.commit)) {
        return Ok(None);
    }
    // It was pushed, and a forced push has since taken it off the base.
    if repository.remote_stood_at(&base.reference, commit)? {
        return Ok(None);
    }
    let position =
        detail::position_of(context, repository, branch, tip, Ok(Base { commit, ..base.clone() }))?;
    Ok(progress(repository, &position).ok())
}

pub fn progress(repository: &Repository, position: &Position) -> Result<LandingProgress, String> {
    let (base, comparison) = position.as_ref().map_err(String::clone)?;
    let Landed { landed_commits, undone_by, .. } =
        comparison.landed().map_err(|cause| explained(repository, cause))?;
    Ok(LandingProgress { base: base.reference.clone(), ahead: comparison.ahead, landed_commits, undone_by })
}

/// In a partial clone git names the first object that it lacks, which helps nobody.
fn explained(repository: &Repository, cause: String) -> String {
    let remotes = repository.settings().into_iter().flat_map(|settings| &settings.remotes);
    let promisor = remotes.filter(|(_, remote)| remote.promisor).map(|(name, _)| name).next();
    let lacks_objects = ["does not hold", "promisor", "lazy fetch", "missing", "unable to read"]
        .iter()
        .any(|words| cause.contains(words));
    match promisor {
        Some(remote) if lacks_objects => format!(
            "cannot tell what has landed: this partial clone lacks old versions of files; \
             get them with `git fetch --refetch --no-filter {}`",
            shell_word(remote)
        ),
        _ => cause,
    }
}

/// `None` where no refspec fetches the upstream, so that its absence would say nothing.
pub fn upstream_gone(
    repository: &Repository,
    settings: &Settings,
    branch: Option<&RefName>,
) -> Result<Option<bool>> {
    let has_upstream = |branch: &&RefName| {
        settings
            .upstreams
            .get(branch)
            .is_some_and(|upstream| upstream.remote.is_some() && upstream.merge.is_some())
    };
    let Some(branch) = branch.filter(has_upstream) else { return Ok(Some(false)) };
    let refs = repository.refs()?;
    Ok(settings.tracking_ref(branch).map(|name| refs.get(&name).is_none()))
}
