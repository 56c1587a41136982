//! An agent's own base, which is often the branch below it in a stack, and so does not last.

use super::{Base, BaseOptions, Unmeasurable, fetch, is_long_lived, resolve};
use crate::context::Context;
use crate::error::{Result, contain};
use crate::git::Settings;
use crate::worktree::Repository;
use crate::worktree::compare::compare;

/// `None` once it has landed or gone. The repository's base then takes its place.
pub(super) fn while_it_lasts(
    context: &Context,
    repository: &Repository,
    settings: &Settings,
    options: BaseOptions,
) -> Result<Option<Result<Base, Unmeasurable>>> {
    let as_last_fetched = BaseOptions { fetch: false, ..options };
    let own = match resolve(context, repository, Some(settings), options) {
        // The remote has deleted it, or never had it. A local branch of that name is still the base.
        Err(error) if fetch::found_no_such_branch(&error) => {
            let refs = repository.refs()?;
            let own = resolve(context, repository, Some(settings), as_last_fetched)?.ok();
            own.filter(|own| own.branch.as_ref().is_some_and(|branch| refs.branch(branch).is_some()))
        }
        own => own?.ok(),
    };
    let usual =
        |fetch| resolve(context, repository, Some(settings), BaseOptions { fetch, ..BaseOptions::default() });
    let Some(own) = own else {
        // With no other base, the reason why this one is missing says the most.
        let stays = usual(false)?.is_err();
        return stays.then(|| resolve(context, repository, Some(settings), as_last_fetched)).transpose();
    };
    if let Some(branch) = &own.branch
        && !is_long_lived(context, settings, branch)?
        && usual(false)?.is_ok_and(|usual| usual.branch.as_ref() != Some(branch))
        && let Ok(usual) = usual(options.fetch)?
        && contain(has_landed(context, repository, &own, &usual))?.unwrap_or(false)
    {
        return Ok(None);
    }
    Ok(Some(Ok(own)))
}

/// A branch that was cut and has no commits yet has not landed.
fn has_landed(context: &Context, repository: &Repository, own: &Base, usual: &Base) -> Result<bool> {
    let Ok(comparison) = compare(context, repository, own.commit, usual.commit)? else { return Ok(false) };
    if comparison.ahead > 0 {
        return Ok(comparison.landed().is_ok_and(|landed| landed.landed));
    }
    let is_on_its_line =
        repository.fork_points(&[usual.commit], &[own.commit])?[&usual.commit].start == Some(own.commit);
    let log = own.branch.as_ref().map(|branch| repository.branch_log(branch)).transpose()?;
    Ok(!is_on_its_line || log.is_some_and(|log| log.own_commits().next().is_some()))
}
